"""What people type, and what they get back."""

import itertools
import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vicinal import Collection, Passage, VicinalError

TEXTS = {
    "hamlet": "To be, or not to be, that is the question",
    "queen": "The Queen of the Netherlands opened a university",
    "url": "See https://example.org/a?b=c (draft): std::vector [sic]",
    "universe": "The universe has no queen, and the Netherlands has tulips",
    "clause": "北京大学的学生在图书馆里看书",
    "kana": "はりねずみは冬に眠る",
    "thai": "เม่นนอนหลับในฤดูหนาว",
    "tree": "Зелёная ёлка стоит в café",
    "code": "The printer shows ERR-1042 now and then, among a great many other messages it knows",
    "parts": "err err 1042 1042 err 1042",
    "empty": "",
}


@pytest.fixture(scope="module")
def docs():
    collection = Collection.create(language="en")
    collection.add({"id": id_, "text": text} for id_, text in TEXTS.items())
    return collection


@pytest.mark.parametrize("syntax", [False, True])
@pytest.mark.parametrize("query", ["", "   ", "zzzz qqqq", "?!…", '"', "+", "- *", '""', "\0"])
def test_nothing_to_find_gives_no_hits(docs, query, syntax):
    hits = docs.search(query, syntax=syntax)
    assert (hits, hits.ids, len(hits.scores)) == ([], [], 0)


def test_only_matches_come_back_however_large_k_is(docs):
    assert sorted(docs.search("queen", k=10**12).ids) == ["queen", "universe"]


def test_an_empty_collection_has_no_hits():
    assert Collection.create().search_many(["owl", '"a b" c*'], syntax=True) == [[], []]


@pytest.mark.parametrize("syntax", [False, True])
@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("https://example.org/a?b=c", "url"),
        ("std::vector", "url"),
        ("title:draft (sic", "url"),
        ('[sic] "draft', "url"),
        ("to be or not to be", "hamlet"),
        ("图书馆", "clause"),
        ("书", "clause"),
        ("ねずみ", "kana"),
        ("ฤดูหนาว", "thai"),
        ("зеленые елки", "tree"),
        (unicodedata.normalize("NFD", "CAFÉ"), "tree"),
        ("ｔｕｌｉｐ", "universe"),
        ("ERR-1042", "code"),
        ("printer error err-1042?", "code"),
    ],
)
def test_a_query_finds_its_document(docs, query, best, syntax):
    assert docs.search(query, syntax=syntax).ids[0] == best


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ('"queen of the netherlands"', {"queen"}),
        ("«queen of the netherlands»", {"queen"}),
        ('"queen netherlands"', set()),
        ('"not to be"', {"hamlet"}),
        ("queen +tulips", {"universe"}),
        ("queen -tulips", {"queen"}),
        ("-tulips", set()),
        ('queen -"of the"', {"universe"}),
        ("univers*", {"queen", "universe"}),
        ("universit*", {"queen"}),
        ("ЗЕЛЁН*", {"tree"}),
        ("err-10*", {"code", "parts"}),
        ("+err-10*", {"code"}),
        ('"北京大学"', {"clause"}),
        ('"北京学生"', set()),
        ("tulips -1042", {"universe", "code", "parts"}),
    ],
)
def test_syntax(docs, query, ids):
    assert set(docs.search(query, syntax=True).ids) == ids


def test_a_code_is_required_and_excluded_inside_a_longer_one():
    docs = Collection.create()
    docs.add(
        [{"id": "in", "text": "COVID-19-related care"}, {"id": "out", "text": "19 covid care"}]
    )
    queries = ['"COVID-19"', "care +covid-19", "care -covid-19"]
    assert [hits.ids for hits in docs.search_many(queries, syntax=True)] == [
        ["in"],
        ["in"],
        ["out"],
    ]


def test_without_syntax_signs_are_text(docs):
    assert docs.search('queen -tulips "x y"').ids == docs.search("queen tulips").ids


@given(st.lists(st.sampled_from([*"\"+-*«»“ '.", "queen", "the", "图书", "err", "1042", "\ud800"])))
def test_no_query_is_a_syntax_error(docs, pieces):
    for hit in docs.search("".join(pieces), syntax=True):
        assert hit.score > 0
        assert hit.snippet.highlights


def test_an_empty_document_is_kept_and_never_found(docs):
    assert docs.get("empty").text == ""
    assert "empty" not in docs.search(" ".join(TEXTS.values()), k=99).ids


def test_equal_scores_rank_in_the_order_of_insertion():
    docs = Collection.create()
    for id_ in "cabd":
        docs.add({"id": id_, "text": "owl"})
    docs.add({"id": "a", "text": "owl"})
    assert docs.search("owl", k=3).ids == ["c", "b", "d"]


def test_a_document_is_one_hit_with_its_matching_passages():
    passages = [Passage("an owl", "Birds", 1, 4), Passage("a fox"), Passage("owl nests", page=3)]
    docs = Collection.create()
    docs.add({"id": "a", "title": "Woods", "passages": passages})
    (hit,) = docs.search("owl nest")
    assert (hit.passage, hit.passages) == (passages[2], [passages[2], passages[0]])
    assert docs.search('"woods an"', syntax=True) == docs.search('"fox owl"', syntax=True) == []


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Owls hunt;\n\nthe OWL sleeps", "the owl", ["Owls", "OWL"]),
        ("😀 " * 300 + "Ёжики спят" + " я" * 300, "ежик", ["Ёжики"]),
        ("北京大学的学生在图书馆里看书", "图书馆", ["图书馆", "书"]),
        ("it shows ERR-1042.", "err-1042", ["ERR-1042"]),
        ("university or universe", "universi*", ["university"]),
    ],
)
def test_a_snippet_marks_the_matches(text, query, marked):
    docs = Collection.create(language="en")
    docs.add(text)
    snippet = docs.search(query, syntax=True)[0].snippet
    assert [snippet[start:end] for start, end in snippet.highlights] == marked
    assert len(snippet) <= 202
    assert "\n" not in snippet


def test_an_explanation_adds_up(docs):
    explanation = docs.explain("the queen tulip zzz", "universe")
    shares = {share.term: (share.tf, share.df) for share in explanation.terms}
    assert shares == {"queen": (1, 2), "tulip": (1, 1), "zzz": (0, 0)}
    assert sum(share.score for share in explanation.terms) == pytest.approx(explanation.score)
    assert docs.explain("queen -tulips", "universe", syntax=True).score == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"query": None}, "must be a string"),
        ({"query": "a" * 50_001}, "limit is 50000"),
        ({"query": "a", "k": 0}, "k must be"),
        ({"query": "a", "k": 2.5}, "float 2.5"),
        ({"query": "a", "mode": "fuzzy"}, "fuzzy"),
        ({"query": "a", "mode": "semantic"}, "needs vectors"),
    ],
)
def test_a_bad_search_names_the_cause(docs, arguments, cause):
    with pytest.raises(VicinalError, match=cause):
        docs.search(**arguments)


def test_one_string_is_not_taken_for_many_queries(docs):
    with pytest.raises(VicinalError, match="queries must be a list"):
        docs.search_many("queen")


@pytest.mark.parametrize("prefix", ["inter", "internat", "internatb", "internatbcd", "intern1"])
def test_a_prefix_of_many_long_words_in_several_segments(prefix):
    words = [f"internat{''.join(end)}" for end in itertools.product("abcdefgh", repeat=3)]
    texts = [
        f"{words[i % 512]} {words[i * 7 % 512]} interior {'intern' * (i % 2)}" for i in range(3000)
    ]
    docs = Collection.create(language="en")
    for first in (0, 1000, 2000):
        docs.add({"id": i, "text": texts[i]} for i in range(first, first + 1000))
    docs.delete(range(0, 3000, 5))
    wanted = {str(i) for i in range(3000) if i % 5 and f" {prefix}" in f" {texts[i]}"}
    assert set(docs.search(f"{prefix}*", 3000, syntax=True).ids) == wanted


def test_phrases_of_common_words_whether_read_in_part_or_whole():
    choose, words = random.Random(0), ["owl", "owls", "the", "fox", "hen", "elk", "bee"]
    texts = [
        " ".join(choose.choices(words, [40, 40, 90, 20, 2, 0.3, 0.1], k=choose.randint(1, 60)))
        for _ in range(4000)
    ]
    docs = Collection.create(language="en")
    for first in (0, 1500, 3000):
        docs.add(
            {"id": i, "text": text} for i, text in list(enumerate(texts))[first : first + 1500]
        )
    docs.delete(range(0, 4000, 7))
    for phrase in ["bee owl", "the elk", "owl hen the", "fox the owl", "elk elk", "owl owl"] * 4:
        wanted = {i for i, t in enumerate(texts) if i % 7 and phrase in t.replace("owls", "owl")}
        assert set(map(int, docs.search(f'"{phrase}"', 4000, syntax=True).ids)) == wanted
