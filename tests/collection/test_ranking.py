"""The pruned, segmented engine against the plain model."""

import random
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from vicinal import Collection

from oracle import Model, assert_top

WORDS = ["owl", "owls", "own", "fox", "foxes", "the", "of", "ёж", "ежи", "刺猬", "猬", "42", "nest"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join)
IDS = st.sampled_from("abcdefghijkl")
DOCUMENTS = st.one_of(
    st.fixed_dictionaries({"id": IDS, "text": TEXTS, "n": st.integers(0, 3)}),
    st.fixed_dictionaries(
        {"id": IDS, "title": TEXTS, "passages": st.lists(TEXTS, min_size=1, max_size=3)}
    ),
)
STEPS = st.one_of(
    st.tuples(st.just("add"), st.lists(DOCUMENTS, max_size=6)),
    st.tuples(st.just("delete"), st.lists(IDS, max_size=3)),
    st.just(("compact",)),
)


def build(steps):
    docs = Collection.create(language="en")
    model = Model(docs.analyzer)
    for name, *arguments in steps:
        getattr(docs, name)(*arguments)
        if arguments:
            getattr(model, name)(*arguments)
    return docs, model


@given(st.lists(STEPS, max_size=14), st.lists(TEXTS, min_size=1, max_size=4), st.integers(1, 14))
def test_after_any_changes_scores_are_those_of_a_fresh_build(steps, queries, k):
    docs, model = build(steps)
    fresh, _ = build([("add", list(model.documents.values()))])
    assert [document.id for document in docs] == list(model.documents)
    assert len(docs) == len(model.documents)
    for query, hits in zip(queries, docs.search_many(queries, k), strict=True):
        assert_top(hits, model.scores(model.terms(query)), k)
        assert hits == fresh.search(query, k) == docs.search(query, k)
        assert [docs.explain(query, hit.id).score for hit in hits] == list(hits.scores)


class Life(RuleBasedStateMachine):
    """A collection on disk, with a second handle that only ever reads."""

    def __init__(self):
        super().__init__()
        self.docs = Collection.create(tempfile.mkdtemp(dir="."), "en")
        self.reader, self.model = Collection.open(self.docs.path), Model(self.docs.analyzer)

    @rule(documents=st.lists(DOCUMENTS, max_size=4))
    def add(self, documents):
        self.docs.add(documents)
        self.model.add(documents)

    @rule(ids=st.lists(IDS, max_size=3))
    def delete(self, ids):
        assert self.docs.delete(ids) == len(self.model.documents.keys() & ids)
        self.model.delete(ids)

    @rule()
    def compact(self):
        self.docs.compact()
        assert self.docs.info()["deleted"] == 0

    @rule()
    def reopen(self):
        self.docs = Collection.open(self.docs.path)
        assert self.docs.check() == []

    @rule(query=TEXTS, k=st.integers(1, 14))
    def search(self, query, k):
        for docs in (self.docs, self.reader):
            assert_top(docs.search(query, k), self.model.scores(self.model.terms(query)), k)

    @invariant()
    def holds_the_model_s_documents(self):
        assert [document.id for document in self.docs] == list(self.model.documents)


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=25, stateful_step_count=40)


@given(st.lists(STEPS, max_size=8), TEXTS, TEXTS, st.sampled_from(WORDS), st.integers(0, 3))
def test_phrases_and_exclusions_and_filters_constrain_the_hits(steps, words, phrase, unwanted, n):
    docs, model = build(steps)
    phrase = " ".join(phrase.split()[:2]) or "the"
    terms = model.terms(phrase, with_stop_words=True) + [t for t in model.terms(words) if not t[1]]
    expected = {
        id_: score
        for id_, score in model.scores(terms).items()
        if model.has_phrase(id_, phrase) and not model.has_phrase(id_, unwanted)
        if model.documents[id_].get("n") != n
    }
    query = f'{words} "{phrase}" -"{unwanted}"'
    assert_top(docs.search(query, 5, where={"n": {"!=": n}}, syntax=True), expected, 5)


@settings(max_examples=50)
@given(st.lists(STEPS, max_size=8), st.sampled_from(["o", "ow", "owls", "foxe", "еж", "z", "4"]))
def test_a_prefix_is_one_term_for_the_words_as_written(steps, prefix):
    docs, model = build(steps)
    expected = model.scores([prefix, *model.terms("nest")])
    assert_top(docs.search(f"{prefix}* nest", syntax=True), expected, 10)


@pytest.fixture(scope="module", params=[1, 3], ids=["documents", "passages"])
def large(request):
    """Enough passages for several windows, with Zipf's law, segments and deletions."""
    rng, size = random.Random(request.param), 75_000 // request.param
    words, weights = [f"w{rank}" for rank in range(3000)], [1 / (n + 1) for n in range(3000)]
    drawn = iter(rng.choices(words, weights, k=2_000_000))

    def text(length):
        return " ".join(next(drawn) for _ in range(length))

    documents = [
        {"id": str(n), "n": n, "passages": [text(rng.randint(1, 12)) for _ in range(request.param)]}
        for n in range(size)
    ]
    deleted = [str(n) for n in rng.sample(range(size), size // 20)]
    docs = Collection.create(language="en")
    for start in range(0, size, size // 3):
        docs.add(documents[start : start + size // 3])
    docs.delete(deleted)
    model = Model(docs.analyzer, [documents[n] for n in range(size) if str(n) in docs])
    queries = [text(length) for length in (1, 2, 3, 4, 6, 9, 15, 40) for _ in range(3)]
    queries += [" ".join(rng.sample(words, length)) for length in (1, 2, 5, 30, 400)]
    return docs, {query: model.scores(model.terms(query)) for query in queries}


@pytest.mark.parametrize("k", [1, 10, 137, 1000, 20_000])
def test_pruning_changes_no_answer(large, k):
    docs, expected = large
    for hits, scores in zip(docs.search_many(expected, k), expected.values(), strict=True):
        assert_top(hits, scores, k)


@pytest.mark.parametrize("kept", [range(0, 75_000, 2), range(5, 75_000, 97), range(20_000, 20_003)])
def test_wide_and_narrow_filters_give_the_best_of_what_they_keep(large, kept):
    docs, expected = large
    results = docs.search_many(expected, 10, where={"n": kept})
    for hits, scores in zip(results, expected.values(), strict=True):
        assert_top(hits, {id_: score for id_, score in scores.items() if int(id_) in kept}, 10)


def test_threads_change_no_answer(large):
    docs, expected = large
    queries = [*expected, *(f"w{n} w{n + 1000} w{n % 50}" for n in range(2000))]
    docs.add({"id": "new", "text": "starts a snapshot with no list decoded"})
    together = docs.search_many(queries, threads=4)
    assert together == [docs.search(query) for query in queries]
    docs.delete("new")


@pytest.mark.parametrize("limit", ["_CELLS", "_WORDS"])
def test_answers_hold_when_the_lexicon_fills_up(monkeypatch, limit):
    monkeypatch.setattr(f"vicinal.postings.lexicon.{limit}", 8)
    documents = [{"id": str(n), "text": f"w{n % 7} w{n % 31} v{n}"} for n in range(300)]
    docs, model = build([("add", documents)])
    queries = [f"w{n % 40} w{n % 3} v{n}" for n in range(600)]
    for query, hits in zip(queries, docs.search_many(queries, threads=3), strict=True):
        assert_top(hits, model.scores(model.terms(query)), 10)
