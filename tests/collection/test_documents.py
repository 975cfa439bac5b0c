"""Adding, replacing, deleting, and getting back what was given."""

import json
import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vicinal import Collection, Document, VicinalError
from vicinal.interchange.jsonl import lines_of

ANY_TEXT = st.text(st.characters())
SCALARS = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), ANY_TEXT, st.binary()),
    *(st.dates(), st.datetimes(timezones=st.none() | st.just(UTC)), st.decimals(allow_nan=False)),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(ANY_TEXT, inner),
    max_leaves=6,
)


@given(ANY_TEXT, ANY_TEXT, VALUES)
def test_a_document_comes_back_unchanged(title, text, value):
    docs = Collection.create()
    docs.add({"id": "007", "title": title, "text": text, "value": value})
    found = docs.get("007")
    assert (found.title, found.text, found.metadata) == (title, text, {"value": value})
    assert type(found.metadata["value"]) is type(value)


def test_numpy_and_other_values_are_stored_as_plain_ones():
    docs = Collection.create()
    moment = np.datetime64("2024-12-31T10:00", "ns")
    docs.add({"_id": np.int64(7), "text": np.str_("a"), "v": [np.arange(2), moment, Decimal(1)]})
    assert docs.get(7).metadata == {"v": [[0, 1], datetime(2024, 12, 31, 10), Decimal(1)]}
    assert len(docs.search("a", where={"id": [7], "v": moment})) == 1
    assert len(docs.search("a", where={"v": np.datetime64("2024-12-31")})) == 1
    assert docs.delete(np.int64(7)) == 1


def test_documents_with_no_id_replace_only_their_twins():
    docs = Collection.create()
    docs.add(["owl", "owl", "fox", {"text": "owl", "day": date(2024, 1, 1)}])
    docs.add("owl")
    assert len(docs) == 3


def test_documents_can_be_copied_to_another_collection():
    docs, other = Collection.create(), Collection.create()
    docs.add([{"id": "a", "title": "T", "text": "An owl. " * 999, "n": 1}, "fox"], split=True)
    other.add(docs)
    assert list(other) == list(docs)
    assert len(other.get("a").passages) > 4


def test_a_deleted_document_is_gone_everywhere_and_then_off_the_disk():
    docs = Collection.create("docs")
    docs.add([{"id": "a", "text": "swordfish", "tag": "xylophone"}, *"bcdefgh"])
    assert docs.delete(["a", "unknown", "a"]) == 1
    assert docs.get("a") is None
    for query in ("swordfish", "sword*", '"swordfish"'):
        assert docs.search(query, syntax=True) == docs.search(query, where="tag exists") == []
    assert b"swordfish" in stored()
    docs.compact()
    assert b"swordfish" not in stored()
    assert b"xylophone" not in stored()
    assert len(Collection.open("docs")) == 7


def stored():
    return b"".join(path.read_bytes() for path in sorted(Path("docs").iterdir()))


def test_hits_show_the_collection_as_it_was_when_searched():
    docs = Collection.create("docs")
    docs.add({"id": "a", "text": "old owl"})
    (hit,) = docs.search("owl")
    docs.add({"id": "a", "text": "new owl"})
    docs.compact()
    assert (hit.text, hit.snippet) == ("old owl", "old owl")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (7, "string or a dict, not int 7"),
        ({"body": "a"}, 'no "text" field. Its other fields: body'),
        ({"text": 7}, "text must be a string"),
        ({"text": b"a"}, "text must be a string"),
        ({"text": "a", "title": 7}, "title must be a string"),
        ({"text": "a", "id": 1.5}, "id must be a string or a whole number"),
        ({"text": "a", "id": ""}, "its id must have"),
        ({"text": "a", "id": "a\0"}, "its id must have"),
        ({"text": "a", "title": "t" * 20_000}, "its title has"),
        ({"text": "a", "v": object()}, "cannot be stored"),
        ({"text": "a", "v": reduce(lambda v, _: [v], range(5000), [])}, "levels deep"),
        ({"text": "a", "passages": ["b"]}, "not in its text"),
        (Document("m", "a", metadata=[1]), "metadata must be a dict"),
        ({"passages": "a"}, "passages must be a list"),
        ({"passages": [{"text": "a", "page": "x"}]}, "page must be a whole number"),
    ],
)
def test_a_bad_document_is_named_and_changes_nothing(bad, cause, monkeypatch):
    monkeypatch.setattr("vicinal.collection.building.SEGMENT_SIZE", 1)
    docs = Collection.create("docs")
    docs.add({"id": "a", "text": "old"})
    before = stored()
    with pytest.raises(VicinalError, match=f"document 3: .*{cause}"):
        docs.add([{"id": "a", "text": "new"}, "fine", bad])
    assert stored() == before


@pytest.mark.parametrize("segment_size", [1, 1 << 20])
def test_the_later_of_two_equal_ids_wins_unless_they_must_be_unique(segment_size, monkeypatch):
    monkeypatch.setattr("vicinal.collection.building.SEGMENT_SIZE", segment_size)
    docs = Collection.create()
    twins = [{"id": 1, "text": "old"}, {"id": "x", "text": ""}, {"id": "1", "text": "new"}]
    with pytest.raises(VicinalError, match="two documents have the id '1'"):
        docs.add(twins, unique=True)
    assert docs.add(twins) == 2
    assert [document.text for document in docs] == ["", "new"]


def test_a_stream_is_added_in_bounded_memory(monkeypatch):
    monkeypatch.setattr("vicinal.collection.building.SEGMENT_SIZE", 1 << 18)
    monkeypatch.setattr("vicinal.collection.merging.SEGMENT_SIZE", 1 << 18)

    def peak(count):
        docs = Collection.create(f"docs{count}", "en")
        tracemalloc.start()
        docs.add((f"{n} " + "owl fox " * 500 for n in range(count)), threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(docs) == count
        return most

    assert peak(3000) < 1.5 * peak(300)


def test_many_small_adds_leave_few_segments():
    docs = Collection.create(language="en")
    for n in range(300):
        docs.add({"id": n, "text": f"owl {n} " * 20})
    assert docs.info()["segments"] < 16
    assert docs.search("owl", 300).ids == list(map(str, range(300)))


def test_reindexing_changes_only_the_settings_given():
    docs = Collection.create("docs", "en", stop_words=["fox"])
    docs.add({"id": "a", "text": "hradech fox mice"})
    assert docs.search("hrad") == []
    docs.reindex("cs")
    assert Collection.open("docs").search("hrad").ids == ["a"]
    assert docs.analyzer.stop_words == {"fox"}
    docs.reindex("en", lemmas=True)
    assert docs.search("mouse").ids == ["a"]


def test_metadata_may_be_a_hundred_levels_deep_and_no_more():
    docs, value = Collection.create(), json.loads("[" * 99 + "]" * 99)
    docs.add({"id": "a", "text": "owl", "deep": value})
    assert json.loads(next(lines_of(docs)))["deep"] == value
    with pytest.raises(VicinalError, match="over 100 levels"):
        docs.add({"text": "owl", "deep": [value]})
