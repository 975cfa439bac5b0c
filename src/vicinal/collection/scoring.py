"""The modes of search: how keywords, meaning and feedback make a passage's score."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.collection import feedback
from vicinal.collection.snapshot import Snapshot
from vicinal.collection.space import Space
from vicinal.errors import InputError
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.topk import NO_KEY, split_keys
from vicinal.kernels.types import F32, I64
from vicinal.postings.collecting import Scope, top_keys_of
from vicinal.postings.passages import Passages
from vicinal.postings.plans import Plan
from vicinal.postings.searcher import Searcher
from vicinal.text.analyzer import PREFIX
from vicinal.utf8 import encode

MODES = ("keyword", "semantic", "hybrid")
NO_VECTORS = "this needs vectors, and the collection has none; reindex it with semantic lsi"

_MEANING_SHARE = 0.45  # of a hybrid score
_LEAST_SIMILARITY = 0.1  # of a hybrid hit that has no word of the query
_DEEPER = 8
_ROUNDING = 1e-6


class Manner(NamedTuple):
    mode: str
    syntax: bool
    feedback: bool


class Question(NamedTuple):
    """A query, ready to score. A passage gets `keyword_share × BM25 + meaning_share × cosine`."""

    plan: Plan
    scope: Scope
    vector: F32 | None = None
    keyword_share: float = 1
    meaning_share: float = 0


class Scorer:
    def __init__(self, snapshot: Snapshot, searcher: Searcher, passages: Passages) -> None:
        self._snapshot, self._searcher, self._passages = snapshot, searcher, passages

    @cached_property
    def space(self) -> Space:
        if not self._snapshot.semantics:
            raise InputError(NO_VECTORS)
        return Space(self._snapshot.semantics.model, self._snapshot.parts)

    def ask(self, plan: Plan, scope: Scope, manner: Manner) -> Question:
        question = Question(plan, self._searcher.constrain(plan, scope))
        if manner.mode == "keyword":
            if not manner.feedback:
                return question
            examples, weights, _ = self._examples(question)
            texts = map(self.text_of, examples.tolist())
            return question._replace(plan=feedback.expanded(plan, texts, weights, self._searcher))
        vector = self.space.vector_of_terms(self._spelled_out(plan.terms))
        if manner.mode == "semantic":
            question = Question(plan, question.scope, vector, 0, 1)
            if not manner.feedback:
                return question
        examples, weights, best = self._examples(question)
        if manner.feedback:
            vector = feedback.moved(vector, self.space.vectors_of(examples), weights)
        if manner.mode == "semantic":
            return question._replace(vector=vector)
        keyword_share = (1 - _MEANING_SHARE) / (best or 1)
        return Question(plan, question.scope, vector, keyword_share, _MEANING_SHARE)

    def ask_like(self, document: int, scope: Scope) -> Question:
        """For the other documents that are most like this one."""
        allowed = self._passages.mask(scope)
        allowed[document] = False
        scope, plan = scope._replace(documents=allowed), Plan({}, [], [])
        if self._snapshot.semantics:
            total = self.space.vectors_of(self._passages.of(document)).sum(axis=0, keepdims=True)
            return Question(plan, scope, unit_rows(total)[0], 0, 1)
        found = self._snapshot.document(document)
        texts, weights = [f"{found.title}\n{found.text}"], np.ones(1, np.float32)
        terms = feedback.heaviest_terms(texts, weights, self._searcher)
        return Question(plan._replace(terms=terms), scope)

    def top_keys(self, question: Question, k: int) -> I64:
        """`k` keys, best first.

        This is Fagin's threshold algorithm. It scores the best by meaning and the best by words,
        and goes deeper into the latter until no other passage could beat the k-th.
        """
        plan, scope, vector, keyword_share, meaning_share = question
        if vector is None:
            return self._searcher.run_plan(plan, k, scope)
        near, depth = self._nearest(vector, k, scope), k
        most = meaning_share * self.space.cosines(vector, near[-1:]).max(initial=0) + _ROUNDING
        while True:
            depth = min(_DEEPER * depth, self._passages.documents + 1)
            found, bm25 = self.hits(plan, depth, scope) if keyword_share else (near[:0], near[:0])
            passages = np.union1d(near, self._passages.of_all(self._passages.owners_of(found)))
            keys = top_keys_of(passages, self.scores(question, passages), self._passages.owners, k)
            if len(found) < depth or most + keyword_share * bm25[-1] < split_keys(keys)[1][-1]:
                return keys

    def scores(self, question: Question, ascending: I64) -> F32:
        """The scores of some passages, or -inf for one that is no hit."""
        plan, _, vector, keyword_share, meaning_share = question
        if vector is None:
            return self._searcher.scores(plan, ascending)
        cosines = self.space.cosines(vector, ascending)
        if not keyword_share:
            return cosines
        bm25 = self._searcher.scores(plan, ascending)
        blend = meaning_share * np.fmax(cosines, 0) + keyword_share * bm25
        return np.where((bm25 != 0) | (cosines >= _LEAST_SIMILARITY), blend, -np.inf)

    def _nearest(self, vector: F32, k: int, scope: Scope) -> I64:
        """The nearest passages, in order, and enough of them to come from `k` documents."""
        allowed, count = self._passages.passage_mask(scope), k
        while True:
            near = self.space.nearest(vector, count, allowed)
            if len(near) < count or len(set(self._passages.owners_of(near).tolist())) >= k:
                return near
            count *= 4

    def hits(self, plan: Plan, k: int, scope: Scope) -> tuple[I64, F32]:
        """The best passages by words alone, and their scores."""
        keys = self._searcher.run_plan(plan, k, scope)
        return split_keys(keys[keys != NO_KEY])

    def _spelled_out(self, terms: dict[str, float]) -> dict[str, float]:
        """With each prefix's weight shared among the terms that it stands for."""
        found = dict(terms)
        for prefix in (term for term in terms if term.startswith(PREFIX)):
            meant = self._searcher.reader.terms_starting(encode(prefix[1:]))
            for term in (term.decode(errors="replace") for term in meant):
                found[term] = found.get(term, 0) + terms[prefix] / len(meant)
        return found

    def _examples(self, question: Question) -> tuple[I64, F32, float]:
        """The first hits' passages, how much each counts as an example, and the best score."""
        keys = self.top_keys(question, feedback.EXAMPLES)
        passages, scores = split_keys(keys[keys != NO_KEY])
        return passages, feedback.example_weights(scores), float(scores.max(initial=0))

    def text_of(self, passage: int) -> str:
        number = self._passages.owner(passage)
        document = self._snapshot.document(number)
        text = document.passages[passage - self._passages.of(number).start].text
        return f"{document.title}\n{text}"
