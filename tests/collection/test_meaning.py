"""Semantic and hybrid search."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vicinal import Collection, VicinalError
from vicinal.evaluate import measure, read_beir, run_queries
from vicinal.features import Vectorizer
from vicinal.mapping import LSI
from vicinal.readers import read_documents

MODES = ["keyword", "semantic", "hybrid"]
THEMES = {
    name: [name, *(f"{name}{letter}x" for letter in "bcdfghjklmnpqrtvwz")]
    for name in ("car", "bread", "owl")
}


def themed(count, seed=0):
    rng = random.Random(seed)
    return [
        {"id": f"{theme}{n}", "text": " ".join(rng.choices(words, k=6)), "theme": theme, "n": n}
        for n in range(count)
        for theme, words in THEMES.items()
    ]


@pytest.fixture
def docs():
    collection = Collection.create("docs", "en", "lsi")
    collection.add([*themed(12), {"id": "empty", "text": ""}])
    return collection


def test_vectors_are_those_of_the_toolkit_and_the_scan_is_exact(docs):
    texts = [document.text for document in docs]
    vectorizer = Vectorizer(language="en", tf="log1p", idf="bm25")
    lsi = LSI(len(texts) // 3).fit(vectorizer.fit_transform(texts))
    vectors = lsi.transform(vectorizer.transform([*texts[:-1], "car car owlbx"]))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = dict(
        zip([document.id for document in docs], vectors[:-1] @ vectors[-1], strict=False)
    )
    hits = docs.search("car car owlbx", 99, "semantic")
    assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(expected, abs=1e-4)
    assert list(hits.scores) == sorted(hits.scores, reverse=True)
    assert docs.search_vector(7 * docs.embed("car car owlbx"), 5).ids == hits.ids[:5]


def test_hybrid_is_the_default_and_finds_the_theme_beyond_the_word(docs):
    by_word, hits = docs.search("car", 99, "keyword"), docs.search("car", 99)
    assert hits == docs.search("car", 99, "hybrid", feedback=True)
    assert set(hits.ids[: len(by_word)]) == set(by_word.ids) < set(hits.ids)
    assert {hit.metadata["theme"] for hit in hits} == {"car"}
    assert 0 < hits.scores[-1] < hits.scores[0] <= 1


def test_a_hybrid_score_is_a_fixed_blend(docs):
    def scores(mode):
        hits = docs.search("car breadbx", 99, mode, feedback=False)
        return dict(zip(hits.ids, hits.scores, strict=True))

    words, meaning = scores("keyword"), scores("semantic")
    expected = {
        id_: 0.55 * words.get(id_, 0) / max(words.values()) + 0.45 * max(cosine, 0)
        for id_, cosine in meaning.items()
        if id_ in words or cosine >= 0.1
    }
    assert scores("hybrid") == pytest.approx(expected, abs=1e-6)


def test_keyword_feedback_and_similar_need_no_vectors():
    docs = Collection.create(language="en")
    docs.add(themed(12))
    plain, refined = docs.search("car", 99), docs.search("car", 99, feedback=True)
    assert set(plain.ids) < set(refined.ids)
    for hits in (refined, docs.similar("car0", 99)):
        assert {hit.metadata["theme"] for hit in hits} == {"car"}
    assert "car0" not in docs.similar("car0", 99).ids


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_keeps_the_promises_of_search(docs, mode, feedback):
    def search(query, **options):
        return docs.search(query, 99, mode, syntax=True, feedback=feedback, **options)

    docs.add({"id": "long", "title": "car", "passages": ["owl owlbx", "carbx carcx", "bread"]})
    docs.delete("car1")
    assert search("") == search("zzzz") == search("-car") == search("car", where="n = 99") == []
    assert not {"empty", "car1"} & set(search("car owl bread carbx").ids)
    assert all(
        "carbx" in hit.text and "carcx" not in hit.text for hit in search("car +carbx -carcx")
    )
    assert search('car "carbx carcx"', where={"n": None}).ids == ["long"]
    assert search("carbx carcx", where={"id": "long"})[0].passages[0].text == "carbx carcx"
    assert search("brea*")[0].metadata.get("theme", "bread") == "bread"
    queries = [f"{word} owl" for word in THEMES["car"]] * 2
    results = docs.search_many(queries, 99, mode, feedback=feedback, threads=2)
    assert results == list(map(search, queries))
    for hit in results[0]:
        explanation = docs.explain(queries[0], hit.id, mode, feedback=feedback)
        parts = explanation.similarity_score + sum(term.score for term in explanation.terms)
        assert (explanation.score, parts) == (hit.score, pytest.approx(hit.score, abs=1e-6))


def test_a_narrow_filter_gives_all_that_it_keeps(docs):
    assert len(docs.search_vector(docs.embed("car"), where="n = 3")) == 3


def test_similar_documents_share_the_theme_and_a_deleted_one_is_gone(docs):
    nearest = docs.similar("owl0", 3)
    assert {hit.metadata["theme"] for hit in nearest} == {"owl"}
    docs.delete(nearest.ids[0])
    assert docs.similar("owl0", 2).ids == nearest.ids[1:]
    assert docs.similar("empty") == docs.search_vector(np.zeros(192)) == []


def test_a_new_document_is_folded_in_at_once_and_its_new_words_still_find_it(docs):
    (model,) = Path("docs").glob("*.model")
    docs.add({"id": "new", "text": "carbx carcx zeppelin"})
    assert model.exists()
    assert docs.search("carbx carcx", 1, "semantic").ids == ["new"]
    assert docs.search("zeppelin").ids[0] == "new"
    assert docs.search("zeppelin", mode="semantic") == []
    docs.add(themed(14, seed=1)[-6:])
    assert docs.search("zeppelin", 1, "semantic").ids == ["new"]


def test_compacting_erases_deleted_words_from_the_model(docs):
    docs.add({"id": "secret", "text": "swordfish car"})
    docs.reindex()
    docs.delete("secret")
    docs.compact()
    assert not any(b"swordfish" in path.read_bytes() for path in Path("docs").iterdir())


def test_meaning_can_be_turned_on_and_off(docs):
    expected, other = docs.search("car"), Collection.create("other", "en")
    other.add(docs)
    other.reindex(semantic="lsi")
    assert Collection.open("other").search("car") == expected
    other.reindex(semantic=None)
    assert other.search("car") == docs.search("car", mode="keyword")
    assert {path.suffix for path in Path("other").iterdir()} <= {".segment", ".json", ".lock"}


def test_topics_are_the_themes_in_words_not_stems():
    docs = Collection.create(semantic="lsi")
    assert docs.topics() == docs.search("owl") == []
    docs.add(["universities studies", "university studying", "studies at a university", "ежами"])
    first, second = docs.topics(2)
    assert [[word for word, _ in topic.terms] for topic in (first, second)] == [
        ["studies", "university"],
        ["ежами"],
    ]


WORDS = st.lists(st.sampled_from(["owl", "fox", "the", "ёж", "刺猬"]), max_size=3).map(" ".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 5), st.none() | WORDS), max_size=10))
def test_after_any_changes_a_text_finds_its_own_document(steps):
    docs = Collection.create(language="en", semantic="lsi")
    for id_, text in steps:
        docs.delete(id_) if text is None else docs.add({"id": id_, "text": text})
    for document in docs:
        found = docs.search(document.text, 9, "semantic")
        assert set(found.ids) <= {document.id for document in docs}
        if docs.analyzer(document.text):
            assert found.scores[found.ids.index(document.id)] == pytest.approx(1, abs=1e-5)


def test_a_large_collection_is_fitted_to_a_sample(monkeypatch):
    monkeypatch.setattr("vicinal.collection.fitting._MOST_POSTINGS", 250)
    docs = Collection.create(language="en", semantic="lsi")
    docs.add(sorted(themed(60), key=lambda document: document["id"]))
    assert sum(topic.singular_value**2 for topic in docs.topics(99)) <= 45
    assert {hit.metadata["theme"] for hit in docs.similar("owl7")} == {"owl"}


@pytest.mark.parametrize("pattern", ["*.model", "*.vectors"])
def test_no_damage_crashes_a_search(docs, pattern):
    (path,), rng, refused = Path("docs").glob(pattern), random.Random(0), 0
    whole = path.read_bytes()
    for place in [*range(0, 600, 3), *rng.sample(range(len(whole)), 150)]:
        path.unlink()
        path.write_bytes(whole[:place] + b"\x7f" + whole[place + 1 :])
        try:
            with np.errstate(all="ignore"):
                assert len(Collection.open("docs").search("car owl")) <= 10
        except VicinalError as error:
            refused += path.name in str(error)
    assert refused > 20


def test_searching_imports_neither_scipy_s_algebra_nor_scikit_learn(docs):
    docs.search("car")
    script = (
        "import sys, vicinal; vicinal.Collection.open('docs').search('car');"
        "sys.exit(bool({'scipy.linalg', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda docs: docs.search_vector([1, 2]), "must have 192 values"),
        (lambda docs: docs.search_vector(np.full(192, np.nan)), "NaN"),
        (lambda docs: docs.search_vector("car"), "must hold numbers"),
        (lambda docs: docs.similar("unknown"), "no document has the id"),
        (lambda docs: docs.reindex(semantic="lda"), "semantic must be"),
        (lambda _: Collection.create().search_vector(np.ones(192)), "needs vectors"),
        (lambda _: Collection.create().topics(), "needs vectors"),
    ],
)
def test_bad_input_names_the_cause(docs, call, cause):
    with pytest.raises(VicinalError, match=cause):
        call(docs)


def test_many_small_adds_rank_as_well_as_one_and_better_than_keywords(data):
    judged = read_beir(data / "retrieval/med")
    documents = [document for _, document in read_documents(judged.corpus)]
    at_once, in_steps = (Collection.create(semantic="lsi") for _ in range(2))
    at_once.add(documents)
    for first in range(0, len(documents), 20):
        in_steps.add(documents[first : first + 20])

    def quality(docs, mode):
        return measure(run_queries(docs, judged.queries, mode), judged.judgements)["nDCG@10"]

    assert quality(in_steps, "hybrid") >= quality(at_once, "hybrid") - 0.01
    assert quality(in_steps, "semantic") >= quality(at_once, "semantic") - 0.02
    assert quality(at_once, "hybrid") >= quality(at_once, "keyword") + 0.02


def rambling(count, seed):
    """Documents of up to three passages, whose words are near one another on a ring."""
    rng = random.Random(seed)

    def passage():
        centre = rng.randrange(400)
        return " ".join(f"w{round(rng.gauss(centre, 9)) % 400}" for _ in range(rng.randint(0, 9)))

    return [
        {"id": f"{seed}-{n}", "passages": [passage() for _ in range(rng.randint(1, 3))], "n": n}
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def rambles():
    docs = Collection.create(language="en", semantic="lsi")
    for count in (300, 9, 8):
        docs.add(rambling(count, count))
    docs.delete([f"300-{n}" for n in range(0, 300, 50)])
    return docs


@given(
    words=st.lists(st.integers(0, 405), min_size=1, max_size=4),
    k=st.sampled_from([1, 3, 20]),
    mode=st.sampled_from(MODES[1:]),
    where=st.sampled_from([None, "n > 100", "n < 9"]),
)
def test_the_best_few_are_those_of_scoring_everything(rambles, words, k, mode, where):
    query = " ".join(f"w{word}" for word in words)
    few, everything = (rambles.search(query, count, mode, where) for count in (k, 999))
    assert list(few.scores) == pytest.approx(list(everything.scores[:k]), abs=2e-7)
    assert len(set(few.ids)) == len(few)


def test_a_large_segment_gets_a_graph_that_respects_deletions_and_filters(monkeypatch):
    documents, queries = rambling(6000, 0), [f"w{n} w{n + 5}" for n in range(0, 390, 10)]
    scanned, linked = (Collection.create(name, "en", "lsi") for name in ("scanned", "linked"))
    scanned.add(documents)
    monkeypatch.setattr("vicinal.collection.vectors.GRAPH_SIZE", 1000)
    linked.add(documents)
    assert b'"kind":"Graph"' in next(Path("linked").glob("*.vectors")).read_bytes()[:999]
    gone = [hits.ids[0] for hits in linked.search_many(queries, 1, "semantic")]
    assert scanned.delete(gone) == linked.delete(gone) > 30
    for where, least in ((None, 0.95), ("n < 3000", 0.95), ("n < 40", 1)):
        for mode in MODES[1:]:
            found, exact = (d.search_many(queries, 10, mode, where) for d in (linked, scanned))
            shared = [len({*a.ids} & {*b.ids}) for a, b in zip(found, exact, strict=True)]
            assert sum(shared) >= least * sum(map(len, exact)) > 0
            assert not {id_ for hits in found for id_ in hits.ids} & set(gone)
