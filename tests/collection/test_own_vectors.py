from pathlib import Path

import numpy as np
import pytest

from vicinal import Collection, VicinalError
from vicinal.ingest import sync

AXES = np.eye(30)


@pytest.fixture
def docs():
    """They all have one text, and are added one by one, so that segments merge."""
    docs = Collection.create("docs", semantic="own")
    for number, axis in enumerate(AXES):
        docs.add({"id": number, "text": "a picture"}, vectors=3 * axis)
    return docs


def test_they_outlast_merging_compacting_and_reindexing(docs):
    docs.delete(range(12))
    docs.compact()
    docs.reindex("cs", "own")
    docs = Collection.open("docs")
    assert np.array_equal([docs.vector(number) for number in range(12, 30)], AXES[12:])
    assert docs.search_vector(AXES[20], 1).ids == ["20"]
    assert docs.check() == []


def test_a_replaced_document_keeps_its_vector_only_with_its_text(docs):
    docs.add([{"id": 1, "text": "a picture", "year": 2020}, {"id": 2, "text": "another"}])
    docs.add([{"id": 3, "text": "a picture"}] * 2, vectors=AXES[[8, 9]])
    docs.delete(29)
    docs.add({"id": 29, "text": "a picture"})
    assert np.array_equal(
        [docs.vector(n) for n in (1, 2, 3, 29)], [AXES[1], 0 * AXES[2], AXES[9], 0 * AXES[0]]
    )


def test_a_query_is_hybrid_once_it_has_a_vector(docs):
    docs.add({"id": "words", "text": "an owl"})
    assert docs.search("picture", 2).ids == ["0", "1"]
    assert docs.search("picture", 1, vector=AXES[7]).ids == ["7"]
    assert docs.search("owl", vector=AXES[7]).ids == ["7", "words"]
    assert [hits.ids for hits in docs.search_many(["", ""], 1, vectors=AXES[4:6])] == [["4"], ["5"]]


def test_a_plain_collection_takes_them_and_each_passage_may_have_one():
    docs = Collection.create()
    docs.add("an old owl")
    docs.add({"id": "two", "passages": ["first", "second"]}, vectors=AXES[:2])
    assert docs.info()["semantic"] == "own"
    assert [hit.passage.text for hit in docs.search_vector(AXES[1])] == ["second"]


def test_an_empty_one_answers_with_nothing():
    docs = Collection.create(semantic="own")
    docs.add("an owl")
    assert docs.search_vector([1, 0]).ids == []
    assert len(docs.search("owl", vector=[1, 0])) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda docs: docs.add(["a", "b"], vectors=AXES[:1]), "more documents than vectors"),
        (lambda docs: docs.add(["a"], vectors=AXES[:2]), "more vectors than documents"),
        (lambda docs: docs.add(["a"], vectors=[[1, 2]]), "document 1: .* must have 30 values"),
        (
            lambda docs: docs.add(["a", "b"], vectors=[AXES[0], AXES[0] * np.nan]),
            "document 2: .*NaN",
        ),
        (lambda docs: docs.add(["a"], vectors=[AXES[:2]]), "2 vectors for 1 passages"),
        (lambda docs: docs.search("a", mode="semantic"), "a query needs one too"),
        (lambda docs: docs.search_many(["a"], vectors=AXES[:2]), "one vector for each query"),
        (lambda _: Collection.create(semantic="lsi").add("a", vectors=[1, 0]), "LSI makes its own"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(docs, call, cause):
    with pytest.raises(VicinalError, match=cause):
        call(docs)
    assert len(docs) == 30


def test_a_file_keeps_its_vector_through_syncs_and_moves():
    Path("notes").mkdir()
    for name in "ab":
        Path(f"notes/{name}.txt").write_text(f"an owl {name}")
    sync(docs := Collection.create("docs"), "notes")
    assert docs.set_vectors(["notes/a.txt", "notes/b.txt"], AXES[:2]) == 2
    Path("notes/a.txt").rename("notes/c.txt")
    assert sync(docs, "notes").problems == []
    assert np.array_equal([docs.vector(f"notes/{name}.txt") for name in "cb"], AXES[:2])
