"""The modes of search: how keywords, meaning and feedback make a passage's score."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.collection import feedback
from vicinal.collection.conditions import Condition
from vicinal.collection.meaning import Meaning
from vicinal.collection.reranking import Reranking
from vicinal.collection.scopes import Scopes
from vicinal.collection.semantics import NO_VECTORS
from vicinal.collection.snapshot import Snapshot
from vicinal.collection.space import Space
from vicinal.errors import InputError
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.topk import NO_KEY, split_keys
from vicinal.kernels.types import F32, I64
from vicinal.postings.collecting import Scope, top_keys_of
from vicinal.postings.passages import Passages
from vicinal.postings.plans import NO_PLAN, Plan, plan_query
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
    condition: Condition | None = None
    vector: F32 | None = None
    keyword_share: float = 1
    meaning_share: float = 0
    lone_share: float = 0  # if any, the keyword share of a passage that has no vector
    without: int | None = None  # a document that must not be a hit


class Scorer:
    def __init__(self, snapshot: Snapshot, searcher: Searcher, passages: Passages) -> None:
        self._snapshot, self._searcher, self._passages = snapshot, searcher, passages
        self.scopes = Scopes(snapshot, searcher)

    @cached_property
    def meaning(self) -> Meaning:
        if not (semantics := self._snapshot.semantics):
            raise InputError(NO_VECTORS)
        space = Space(self._snapshot.parts, semantics.dimensions)
        return Meaning(self._snapshot, self._searcher, space)

    def ask_all(
        self,
        queries: Sequence[str],
        vectors: F32 | None,
        condition: Condition | None,
        manner: Manner,
    ) -> list[Question]:
        """Each step is taken for all the queries at once, as a cluster's answers are slow."""
        plans = [plan_query(query, manner.syntax, self._searcher.analyzer) for query in queries]
        questions = [Question(plan, condition) for plan in plans]
        if manner.mode == "keyword":
            return self._expanded(questions) if manner.feedback else questions
        if vectors is None:
            vectors = self.meaning.of_queries(queries, plans, manner.syntax, manner.threads)
        if manner.mode == "semantic":
            questions = [
                Question(p, condition, v, 0, 1) for p, v in zip(plans, vectors, strict=True)
            ]
            if not manner.feedback:
                return questions
        examples, scores = self._examples(questions)
        if manner.feedback:
            found = self.meaning.space.vectors_of(examples.ravel()).reshape(*examples.shape, -1)
            vectors = feedback.moved(vectors, found, feedback.example_weights(scores))
        if manner.mode == "semantic":
            return [q._replace(vector=v) for q, v in zip(questions, vectors, strict=True)]
        return [
            Question(plan, condition, vector, *self.meaning.shares(plan, best))
            for plan, vector, best in zip(plans, vectors, scores[:, 0].tolist(), strict=True)
        ]

    def _expanded(self, questions: list[Question]) -> list[Question]:
        def expanded(question: Question, examples: I64, weights: F32) -> Question:
            texts = ("\n".join(self.titled(passage)) for passage in examples[weights > 0].tolist())
            plan = feedback.expanded(question.plan, texts, weights[weights > 0], self._searcher)
            return question._replace(plan=plan)

        examples, scores = self._examples(questions)
        return list(map(expanded, questions, examples, feedback.example_weights(scores)))

    def _examples(self, questions: list[Question]) -> tuple[I64, F32]:
        """The passages and scores of each one's first hits; and zeros, where it has too few."""
        keys = self.top_keys(questions, feedback.EXAMPLES)
        passages, scores = split_keys(keys)
        passages[keys == NO_KEY] = scores[keys == NO_KEY] = 0
        return passages, scores

    def ask_like(self, document: int, condition: Condition | None) -> Question:
        """For the other documents that are most like this one."""
        question = Question(NO_PLAN, condition, without=document)
        if self._snapshot.semantics:
            vector = self.vectors_of(np.array([document]))[0]
            return question._replace(vector=vector, keyword_share=0, meaning_share=1)
        found = self._snapshot.document(document)
        texts, weights = [f"{found.title}\n{found.text}"], np.ones(1, np.float32)
        return question._replace(
            plan=Plan(feedback.heaviest_terms(texts, weights, self._searcher), [], [])
        )

    def vectors_of(self, documents: I64) -> F32:
        """The unit mean of each one's passages."""
        passages = self._passages.of_all(documents)
        vectors = self.meaning.space.vectors_of(passages)
        if len(passages) > len(documents):
            firsts = np.flatnonzero(np.diff(self._passages.owners_of(passages), prepend=-1))
            vectors = np.add.reduceat(vectors, firsts)
        return unit_rows(vectors)

    def keyword_keys(
        self, queries: Sequence[str], k: int, condition: Condition | None, syntax: bool
    ) -> I64:
        """`top_keys` by words alone, which needs no questions."""
        return self._searcher.top_keys(queries, k, self.scopes.filtered(condition), syntax)

    def top_keys(self, questions: Sequence[Question], k: int) -> I64:
        """For each a row of `k` keys, best first."""
        return np.array([self._top_keys(question, k) for question in questions])

    def scope_of(self, question: Question) -> Scope:
        scope = self.scopes.constrained(question.condition, question.plan)
        if question.without is None:
            return scope
        (allowed := self._passages.mask(scope))[question.without] = False
        return scope._replace(documents=allowed)

    def _top_keys(self, question: Question, k: int) -> I64:
        """This is Fagin's threshold algorithm. It scores the best by meaning and the best by words,
        and goes deeper into the latter until no other passage could beat the k-th.
        """
        plan, _, vector, keyword_share, meaning_share, *_ = question
        scope = self.scope_of(question)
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
        plan, _, vector, keyword_share, meaning_share, lone_share, _ = question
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

    def titled(self, passage: int) -> tuple[str, str]:
        """Its document's title, and its text."""
        number = self._passages.owner(passage)
        document = self._snapshot.document(number)
        return document.title, document.passages[passage - self._passages.of(number).start].text
