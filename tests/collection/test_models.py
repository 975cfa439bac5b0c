"""Collections whose vectors come from a neural model."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vicinal import Collection, VicinalError
from vicinal.collection import catching_up, supplying
from vicinal.ingest import sync
from vicinal.neural import Encoder, Reranker

ANIMALS = ["cat", "dog", "owl", "fox", "hen", "pig", "cow", "bee"]
ROWS = [{"id": f"{a}-{b}", "text": f"the {a} eats a {b}"} for a in ANIMALS for b in ANIMALS]
FACTS = {
    "sleep": "Hedgehogs hibernate under dry leaves from November until March.",
    "bread": "Knead the dough for ten minutes, then let it rise.",
    "train": "Tickets for the night express to Prague are sold at the station.",
}


@pytest.fixture
def encoded(monkeypatch):
    """Each text that a model is given to encode as a passage."""
    texts, usual = [], Encoder.encode_passages

    def note(self, titled, threads):
        texts.extend(text for _, text in titled)
        return usual(self, titled, threads)

    monkeypatch.setattr(Encoder, "encode_passages", note)
    return texts


@pytest.fixture
def slowly(monkeypatch):
    """Any but the least work is left pending, and is saved a few passages at a time."""
    monkeypatch.setattr(supplying, "AT_ONCE", 40)
    monkeypatch.setattr(catching_up, "CHECKPOINT_SECONDS", 0)


def stop_after(count):
    def on_progress(done, total):
        if done >= count:
            raise KeyboardInterrupt

    return on_progress


def test_it_finds_by_meaning_and_is_hybrid_by_default(english):
    Collection.create("docs", semantic="english").add(
        {"id": i, "text": t} for i, t in FACTS.items()
    )
    docs = Collection.open("docs")
    assert docs.search("baking a loaf", mode="keyword").ids == []
    assert docs.search("baking a loaf").ids[0] == "bread"
    assert docs.search("spiny animal in winter -leaves", syntax=True).ids[:1] != ["sleep"]
    assert docs.search("?!").ids == docs.search("").ids == []
    best = docs.search("railway tickets")[0]
    explained = docs.explain("railway tickets", best.id)
    assert explained.score == pytest.approx(best.score)
    assert explained.similarity == pytest.approx(
        docs.embed("railway tickets") @ docs.vector("train"), abs=1e-6
    )


def test_a_long_text_is_found_by_its_end(english):
    filler = "The committee met again to review the annual budget and its many appendices. " * 60
    docs = Collection.create(semantic=english)
    docs.add({"id": id_, "text": filler + f"{fact} " * 3} for id_, fact in FACTS.items())
    found = docs.search_many(["baking a loaf", "railway travel"], 1, "semantic")
    assert [hits.ids for hits in found] == [["bread"], ["train"]]


def test_reranking_orders_by_the_cross_encoder(english):
    docs, query = Collection.create(), "when do hedgehogs hibernate"
    texts = [
        "Hedgehogs, hedgehogs: do they hibernate?",
        FACTS["sleep"],
        "Bears hibernate.",
        "Hedgehogs eat.",
    ]
    docs.add({"id": i, "text": text} for i, text in enumerate(texts))
    scores = Reranker().score((query, text) for text in texts)
    hits = docs.search(query, rerank="english")
    assert hits.ids == list(map(str, np.argsort(-scores))) != docs.search(query).ids
    assert hits.scores.tolist() == sorted(scores, reverse=True)
    assert docs.search(query, 1, rerank="english").ids == ["1"]
    assert docs.search_many([query, "zebra"], rerank=Reranker()) == [hits, []]
    shallow = docs.search(query, rerank="english", rerank_depth=1)
    assert shallow.ids == docs.search(query).ids
    assert (np.diff(shallow.scores) < 0).all()


texts = st.lists(st.sampled_from(ANIMALS), max_size=70).map(" ".join)
changes = st.one_of(
    st.tuples(
        st.just("add"),
        st.dictionaries(
            st.sampled_from("abcdef"), st.lists(texts, min_size=1, max_size=2), max_size=4
        ),
    ),
    st.tuples(st.just("delete"), st.sets(st.sampled_from("abcdef"))),
    st.tuples(st.sampled_from(["compact", "catch_up"]), st.none()),
)


@settings(max_examples=40)
@given(st.lists(changes, max_size=12))
def test_any_history_scores_as_the_best_window_of_a_fresh_encoding(tiny, history):
    encoder, held = Encoder(tiny / "encoder"), {}
    docs = Collection.create(semantic=encoder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(supplying, "AT_ONCE", 300)
        for step, given_ in history:
            if step == "add":
                docs.add([{"id": i, "passages": each} for i, each in given_.items()], wait=False)
                held |= given_
            elif step == "delete":
                docs.delete(given_)
                held = {i: each for i, each in held.items() if i not in given_}
            else:
                getattr(docs, step)()
    docs.catch_up()
    expected = {}
    for id_, passages in held.items():
        if titled := [("", text) for text in passages if text]:
            vectors = encoder.encode_passages(titled, 1).vectors
            expected[id_] = max(vectors @ docs.embed("owl") / np.linalg.norm(vectors, axis=1))
    hits = docs.search("owl", mode="semantic")
    assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(expected, abs=1e-5)
    assert docs.check() == []


@pytest.mark.parametrize("has_pending", [False, True])
def test_the_first_hybrid_hits_are_those_of_a_full_ranking(tiny, slowly, has_pending):
    docs = Collection.create(semantic=tiny / "encoder")
    docs.add(ROWS[:40])
    docs.add(ROWS[40:], wait=not has_pending)
    assert docs.info()["pending"] == 24 * has_pending
    for query in ("cow", "bee pig", "cat zebra"):
        assert docs.search(query, 3) == docs.search(query, 64)[:3]


def test_unchanged_text_is_never_encoded_twice(tiny, encoded):
    docs = Collection.create("docs", semantic=tiny / "encoder")
    for row in ROWS[:20]:  # which merges segments
        docs.add(row)
    docs.add([row | {"year": 2020} for row in ROWS])
    docs.add([{"id": "long", "passages": [ROWS[0]["text"], "a new owl", "a new owl"]}])
    docs.delete([row["id"] for row in ROWS[:30]])
    docs.compact()
    docs.reindex("cs")
    shutil.copytree(tiny / "encoder", "moved")
    docs.reindex(semantic="moved")
    assert sorted(encoded) == sorted([*(row["text"] for row in ROWS), "a new owl"])


def test_a_file_that_is_renamed_and_edited_keeps_its_vectors(tiny, encoded):
    Path("notes").mkdir()
    Path("notes/a.jsonl").write_text(lines := "\n".join(json.dumps(row["text"]) for row in ROWS))
    Path("notes/other.jsonl").write_text('"the old elk"')
    sync(docs := Collection.create("docs", semantic=tiny / "encoder"), "notes")
    Path("notes/a.jsonl").unlink()
    Path("notes/b.jsonl").write_text(f'{lines}\n"a new owl"')
    sync(docs, "notes")
    assert len(encoded) == len(docs) == 66


def test_keywords_work_meanwhile_and_a_stopped_run_resumes(tiny, encoded, slowly, caplog):
    Collection.create("docs", semantic=tiny / "encoder").add(ROWS, wait=False)
    docs = Collection.open("docs")
    assert (docs.info()["pending"], encoded) == (64, [])
    assert docs.search("owl").ids == docs.search("owl", mode="keyword").ids != []
    assert "64 passages have no vectors yet" in caplog.text
    with pytest.raises(KeyboardInterrupt):
        docs.catch_up(on_progress=stop_after(30))
    assert 30 <= len(encoded) < 64
    assert docs.check() == []
    Collection.open("docs").add(ROWS)
    assert (docs.info()["pending"], len(encoded)) == (0, 64)
    assert len(list(Path("docs").glob("*.vectors"))) == 1


def test_others_may_write_while_it_encodes(tiny, slowly):
    docs = Collection.create("docs", semantic=tiny / "encoder")
    docs.add(ROWS, wait=False)
    doomed = [row["id"] for row in ROWS[:40]]

    def meddle(done, total):
        Collection.open("docs").delete([doomed.pop() for _ in range(5) if doomed])

    docs.catch_up(on_progress=meddle)
    assert set(docs.search("owl", 64, "semantic").ids) == {document.id for document in docs}
    assert len(docs) < 64


def test_compact_erases_the_vectors_of_deleted_text_even_while_others_are_pending(tiny, slowly):
    docs = Collection.create("docs", semantic=tiny / "encoder")
    docs.add({"id": "secret", "text": "the red elk"})
    secret = docs.vector("secret")

    def is_on_disk():
        files = Path("docs").glob("*.vectors")
        floats = np.frombuffer(b"".join(path.read_bytes() for path in files), np.float32)
        return all(((floats > value - 1e-6) & (floats < value + 1e-6)).any() for value in secret)

    docs.add(ROWS, wait=False)
    docs.delete("secret")
    assert is_on_disk()
    docs.compact()
    assert not is_on_disk()


def test_a_reopened_collection_uses_its_own_model_or_none(altered):
    model = altered({})
    docs = Collection.create("docs", semantic=Encoder(model, query_prefix="hen "))
    docs.add(ROWS)
    vector = Encoder(model).encode("hen owl")
    np.testing.assert_allclose(
        Collection.open("docs").embed("owl"), vector / np.linalg.norm(vector), atol=1e-6
    )
    (model / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    for call in (lambda docs: docs.search("owl"), lambda docs: docs.add("a new owl")):
        with pytest.raises(VicinalError, match="it has changed"):
            call(Collection.open("docs"))
    shutil.rmtree(model)
    with pytest.raises(VicinalError, match="it has gone"):
        Collection.open("docs").search("owl")
    docs = Collection.open("docs")
    docs.delete([row["id"] for row in ROWS[:30]])
    docs.compact()
    assert len(docs) == 34
    assert docs.search("owl", mode="keyword").ids
    assert docs.similar("bee-owl").ids


def test_another_model_makes_every_vector_again(tiny, altered, encoded):
    docs = Collection.create(semantic="lsi")
    docs.add(ROWS)
    docs.reindex(semantic=tiny / "encoder")
    docs.reindex(semantic=altered({"config_sentence_transformers.json": {"truncate_dim": 8}}))
    assert (len(encoded), len(docs.vector("cat-dog"))) == (128, 8)


def test_a_model_that_does_not_rank_by_cosine_is_refused(altered):
    model = altered({"config_sentence_transformers.json": {"similarity_fn_name": "dot"}})
    with pytest.raises(VicinalError, match="ranks by dot"):
        Collection.create("docs", semantic=model)
    assert not Path("docs").exists()


def test_vectors_made_elsewhere_spare_the_model(tiny, encoded):
    encoder = Encoder(tiny / "encoder")
    docs = Collection.create(semantic=encoder)
    docs.add(ROWS, vectors=encoder.encode(row["text"] for row in ROWS))
    assert docs.search(ROWS[5]["text"], 1, "semantic").ids == [ROWS[5]["id"]]
    assert encoded == []
    with pytest.raises(VicinalError, match=r"not what .* makes"):
        docs.add("an owl", vectors=-encoder.encode("an owl"))
    docs.add({"id": "blank", "text": ""}, vectors=np.ones(32))
    assert not docs.vector("blank").any()
