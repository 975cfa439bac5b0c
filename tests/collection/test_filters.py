import operator
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vicinal import Collection, VicinalError

METADATA = {
    "a": {"year": 2019, "tag": "news", "path": "drafts/a", "by": {"name": "Ann"}, "ok": True},
    "b": {"year": 2020.0, "tag": ["news", "blog"], "path": "final/b", "day": date(2024, 12, 31)},
    "c": {"year": 2021, "tag": "two words", "code": "007", "day": datetime(2024, 12, 31, 10)},
    "d": {"year": "unknown", "tag": None, "code": 7, "day": "2025-01-15", "ok": 1},
    "e": {},
}
METADATA["a"]["at"], METADATA["b"]["at"] = "2024-01-05T10:00:00+05:00", "2024-01-05 23:00:00"


@pytest.fixture(scope="module")
def docs():
    collection = Collection.create()
    for id_, fields in METADATA.items():
        collection.add({"id": id_, "text": "owl", **fields})
    return collection


@pytest.mark.parametrize(
    ("as_dict", "as_text", "ids"),
    [
        ({}, "", "abcde"),
        ({"year": 2020}, "year = 2020", "b"),
        ({"year": {"!=": 2020}}, "year != 2020", "acde"),
        ({"year": {">=": 2020}}, "year>=2020", "bc"),
        ({"year": {">": 2019, "<": 2021}}, "year > 2019 AND year < 2021", "b"),
        ({"tag": "news"}, "tag = news", "ab"),
        ({"tag": ["blog", "two words"]}, "tag in (blog, 'two words')", "bc"),
        ({"tag": {"not in": ["news"]}}, "tag not in (news)", "cde"),
        ({"path": {"prefix": "drafts/"}}, "path prefix drafts/", "a"),
        ({"tag": {"exists": True}}, "tag exists", "abc"),
        ({"tag": None}, "tag = null", "de"),
        ({"by.name": "Ann"}, "by.name = Ann", "a"),
        ({"ok": True}, "ok = true", "a"),
        ({"id": ["a", "e"]}, "id in (a, e)", "ae"),
        ({"code": "007"}, 'code = "007"', "c"),
        ({"code": ["007", 7]}, "code = 007", "cd"),
        ({"day": date(2024, 12, 31)}, "day = 2024-12-31", "bc"),
        ({"day": {">": "2025"}}, "day > 2024-12-31", "d"),
        ({"day": date(2025, 1, 15)}, "day = 2025-01-15", "d"),
        ({"at": {">": datetime(2024, 1, 5, 9)}}, "at > 2024-01-05T09:00:00Z", "b"),
        ({"nothing": 1}, "nothing = 1", ""),
        (
            {"or": [{"year": 2019}, {"and": [{"not": {"tag": "news"}}, {"year": {"<": 3000}}]}]},
            "year = 2019 or not tag = news and (year < 3000)",
            "ac",
        ),
    ],
)
def test_both_forms_of_a_filter(docs, as_dict, as_text, ids):
    assert docs.search("owl", where=as_dict).ids == list(ids)
    assert docs.search("owl", where=as_text).ids == list(ids)


def test_filters_that_python_finds_equal_are_not_confused(docs):
    assert [docs.search("owl", where={"ok": value}).ids for value in (True, 1)] == [["a"], ["d"]]


NUMBERS = st.integers(-3, 3) | st.integers() | st.floats(allow_nan=False)
OPERATORS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">": operator.gt}


@given(st.lists(NUMBERS), st.sampled_from(list(OPERATORS)), NUMBERS)
def test_numbers_compare_as_in_python(values, name, operand):
    docs = Collection.create()
    docs.add({"id": n, "text": "owl", "v": value} for n, value in enumerate(values))
    expected = [str(n) for n, value in enumerate(values) if OPERATORS[name](value, operand)]
    assert docs.search("owl", 999, where={"v": {name: operand}}).ids == expected


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (7, "dict or a string"),
        ({"year": {"~": 1}}, "no operator"),
        ({"$or": []}, "no operator"),
        ({"or": {"year": 1}}, "list of filters"),
        ({"year": {"in": 1}}, "takes a list"),
        ({"year": float("nan")}, "cannot be compared"),
        ("year >", "needs a value where it ends"),
        ("year 2020", "character 6"),
        ("tag = 'news", "quote that is closed"),
        ("(a = 1", r'needs "\)"'),
        ("a = 1 b = 2", '"and", "or" or the end'),
        ("(" * 9999, "nested more than 50"),
    ],
)
def test_a_bad_filter_names_the_cause(docs, where, cause):
    with pytest.raises(VicinalError, match=cause):
        docs.search("owl", where=where)
