"""The modes of search: how keywords, meaning and feedback make a passage's score."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.collection import feedback
from vicinal.collection.meaning import Meaning
from vicinal.collection.reranking import Reranking
from vicinal.collection.snapshot import Snapshot
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.topk import NO_KEY, split_keys
from vicinal.kernels.types import F32, I64
from vicinal.postings.collecting import Scope, top_keys_of
from vicinal.postings.passages import Passages
from vicinal.postings.plans import Plan, plan_query
from vicinal.postings.searcher import Searcher

MODES = ("keyword", "semantic", "hybrid")

_LEAST_SIMILARITY = 0.1  # of a hybrid hit that has no word of the query
_DEEPER = 8
_ROUNDING = 1e-6


class Manner(NamedTuple):
    mode: str
    syntax: bool
    feedback: bool
    reranking: Reranking | None = None
    threads: int | None = None  # for models


class Question(NamedTuple):
    """A query, ready. A passage gets `keyword_share × BM25 + meaning_share × closeness`."""

    plan: Plan
    scope: Scope
    vector: F32 | None = None
    keyword_share: float = 1
    meaning_share: float = 0
    lone_share: float = 0  # if any, the keyword share of a passage that has no vector


class Scorer:
    def __init__(self, snapshot: Snapshot, searcher: Searcher, passages: Passages) -> None:
        self._snapshot, self._searcher, self._passages = snapshot, searcher, passages

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self._snapshot, self._searcher)

    def ask_all(
        self, queries: Sequence[str], vectors: F32 | None, scope: Scope, manner: Manner
    ) -> Iterator[Question]:
        plans = [plan_query(query, manner.syntax, self._searcher.analyzer) for query in queries]
        if vectors is None and manner.mode != "keyword":
            vectors = self.meaning.of_queries(queries, plans, manner.syntax, manner.threads)
        for number, plan in enumerate(plans):
            question = Question(plan, self._searcher.constrain(plan, scope))
            if vectors is None or manner.mode == "keyword":
                yield self._expanded(question) if manner.feedback else question
            else:
                yield self._with_meaning(question, vectors[number], manner)

    def _expanded(self, question: Question) -> Question:
        examples, weights, _ = self._examples(question)
        texts = ("\n".join(self.titled(passage)) for passage in examples.tolist())
        return question._replace(
            plan=feedback.expanded(question.plan, texts, weights, self._searcher)
        )

    def _with_meaning(self, question: Question, vector: F32, manner: Manner) -> Question:
        plan, scope, *_ = question
        if manner.mode == "semantic":
            question = Question(plan, scope, vector, 0, 1)
            if not manner.feedback:
                return question
        examples, weights, best = self._examples(question)
        if manner.feedback:
            vector = feedback.moved(vector, self.meaning.space.vectors_of(examples), weights)
        if manner.mode == "semantic":
            return question._replace(vector=vector)
        return Question(plan, scope, vector, *self.meaning.shares(plan, best))

    def ask_like(self, document: int, scope: Scope) -> Question:
        """For the other documents that are most like this one."""
        allowed = self._passages.mask(scope)
        allowed[document] = False
        scope, plan = scope._replace(documents=allowed), Plan({}, [], [])
        if self._snapshot.semantics:
            return Question(plan, scope, self.vectors_of(np.array([document]))[0], 0, 1)
        found = self._snapshot.document(document)
        texts, weights = [f"{found.title}\n{found.text}"], np.ones(1, np.float32)
        terms = feedback.heaviest_terms(texts, weights, self._searcher)
        return Question(plan._replace(terms=terms), scope)

    def vectors_of(self, documents: I64) -> F32:
        """The unit mean of each one's passages."""
        passages = self._passages.of_all(documents)
        vectors = self.meaning.space.vectors_of(passages)
        if len(passages) > len(documents):
            firsts = np.flatnonzero(np.diff(self._passages.owners_of(passages), prepend=-1))
            vectors = np.add.reduceat(vectors, firsts)
        return unit_rows(vectors)

    def top_keys(self, question: Question, k: int) -> I64:
        """`k` keys, best first.

        This is Fagin's threshold algorithm. It scores the best by meaning and the best by words,
        and goes deeper into the latter until no other passage could beat the k-th.
        """
        plan, scope, vector, keyword_share, meaning_share, _ = question
        if vector is None:
            return self._searcher.run_plan(plan, k, scope)
        near, depth = self._nearest(vector, k, scope), k
        last = self.meaning.space.cosines(vector, near[-1:])
        most = meaning_share * (self.meaning.closeness(last) if keyword_share else last).max(
            initial=0
        )
        slope = max(keyword_share, question.lone_share)
        while True:
            depth = min(_DEEPER * depth, self._passages.documents + 1)
            found, bm25 = self.hits(plan, depth, scope) if keyword_share else (near[:0], near[:0])
            passages = np.union1d(near, self._passages.of_all(self._passages.owners_of(found)))
            keys = top_keys_of(passages, self.scores(question, passages), self._passages.owners, k)
            if len(found) < depth or most + slope * bm25[-1] + _ROUNDING < split_keys(keys)[1][-1]:
                return keys

    def scores(self, question: Question, ascending: I64) -> F32:
        """The scores of some passages, or -inf for one that is no hit."""
        plan, _, vector, keyword_share, meaning_share, lone_share = question
        if vector is None:
            return self._searcher.scores(plan, ascending)
        cosines = self.meaning.space.cosines(vector, ascending)
        if not keyword_share:
            return cosines
        bm25 = self._searcher.scores(plan, ascending)
        closeness = self.meaning.closeness(cosines)
        blend = meaning_share * closeness + keyword_share * bm25
        if lone_share:
            blend = np.where(np.isfinite(cosines), blend, lone_share * bm25)
        return np.where((bm25 != 0) | (closeness >= _LEAST_SIMILARITY), blend, -np.inf)

    def _nearest(self, vector: F32, k: int, scope: Scope) -> I64:
        """The nearest passages, in order, and enough of them to come from `k` documents."""
        allowed, count = self._passages.passage_mask(scope), k
        while True:
            near = self.meaning.space.nearest(vector, count, allowed)
            if len(near) < count or len(set(self._passages.owners_of(near).tolist())) >= k:
                return near
            count *= 4

    def hits(self, plan: Plan, k: int, scope: Scope) -> tuple[I64, F32]:
        """The best passages by words alone, and their scores."""
        keys = self._searcher.run_plan(plan, k, scope)
        return split_keys(keys[keys != NO_KEY])

    def _examples(self, question: Question) -> tuple[I64, F32, float]:
        """The first hits' passages, how much each counts as an example, and the best score."""
        keys = self.top_keys(question, feedback.EXAMPLES)
        passages, scores = split_keys(keys[keys != NO_KEY])
        return passages, feedback.example_weights(scores), float(scores.max(initial=0))

    def titled(self, passage: int) -> tuple[str, str]:
        """Its document's title, and its text."""
        number = self._passages.owner(passage)
        document = self._snapshot.document(number)
        return document.title, document.passages[passage - self._passages.of(number).start].text
