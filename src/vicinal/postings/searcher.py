"""Keyword search over one snapshot's indexes."""

from collections.abc import Callable, Collection, Sequence
from functools import partial, reduce
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vicinal.kernels.compiler import kernel, plain
from vicinal.kernels.machine import signed
from vicinal.kernels.ordered import lower_bound
from vicinal.kernels.types import F32, I64, U32, Floats, Mask
from vicinal.kernels.weights import bm25_idf
from vicinal.postings.collecting import EVERYTHING, Scope
from vicinal.postings.lexicon import Lexicon, OutOfRoomError, Statistics
from vicinal.postings.maxscore import top_keys, weighted
from vicinal.postings.occurrences import Occurrences, followed
from vicinal.postings.passages import Passages
from vicinal.postings.plans import Pattern, Plan, plan_query
from vicinal.postings.reading import Reader
from vicinal.postings.scored import END
from vicinal.postings.syntax import has_syntax
from vicinal.text.analyzer import Analyzer

_NARROW = 16  # a filter is narrow if it keeps at most one document in this many

Result = TypeVar("Result")


class TermScores(NamedTuple):
    """A query term's share in the scores of some passages."""

    term: str
    df: int
    scores: F32


class Searcher:
    def __init__(
        self,
        reader: Reader,
        passages: Passages,
        analyzer: Analyzer,
        statistics: Statistics | None = None,
    ) -> None:
        self.reader, self.analyzer = reader, analyzer
        self._passages, self.occurrences = passages, Occurrences(reader)
        self._new_lexicon = partial(
            Lexicon, reader, self.occurrences, passages.owners, analyzer, statistics
        )
        self._lexicon = self._new_lexicon()

    def scope(self, documents: Mask) -> Scope:
        """The form of a filter that searches fastest."""
        if np.count_nonzero(documents) * _NARROW > len(documents):
            return Scope(documents, EVERYTHING.passages)
        return Scope(EVERYTHING.documents, self._passages_of(np.flatnonzero(documents)))

    def top_keys(self, queries: Sequence[str], k: int, scope: Scope, syntax: bool) -> I64:
        """For each query a row of `k` keys (see `kernels.topk`) whose rows are passages."""
        if not syntax or not (marked := [i for i, q in enumerate(queries) if has_syntax(q)]):
            return self._with_room(_run_plain, queries, k, scope)
        if len(marked) == len(queries):
            keys = np.empty((len(queries), k), np.int64)
        else:
            keys = self._with_room(
                _run_plain, ["" if has_syntax(q) else q for q in queries], k, scope
            )
        for i in marked:
            plan = plan_query(queries[i], syntax, self.analyzer)
            keys[i] = self.run_plan(plan, k, self.constrain(plan, scope))
        return keys

    def matches(self, plan: Plan, scope: Scope) -> Mask:
        """Which documents have a term of a plan, in a scope that is constrained already."""
        found = np.zeros(self._passages.documents, np.bool_)
        for _, _, passages, _ in self._with_room(_lists, plan.terms):
            self._passages.mark_owners(passages, found)
        return self._passages.within(scope, found)

    def constrain(self, plan: Plan, scope: Scope) -> Scope:
        """A scope, less the documents that lack what a plan requires or have what it excludes."""
        allowed, passages = scope
        if plan.excluded:
            allowed = self._passages.mask(scope)
            for pattern in plan.excluded:
                allowed[self._having(pattern)] = False
        if plan.required:
            having = sorted(map(self._having, plan.required), key=len)
            if len(passages):
                having.append(self._passages.owners_of(passages[:-1]).astype(np.int64))
            passages = self._passages_of(reduce(partial(followed, distance=0), having))
        return Scope(allowed, passages)

    def run_plan(self, plan: Plan, k: int, scope: Scope) -> I64:
        """`k` keys for a plan's terms, in a scope that is constrained already."""
        return self._with_room(_run_weighted, plan.terms, k, scope).reshape(-1)

    def term_scores(self, plan: Plan, passages: I64) -> list[TermScores]:
        """What each term of a plan adds to each of these passages, in the order of summing."""
        found, wanted = [], passages.astype(np.uint32)
        for term, df, listed, scores in self._with_room(_lists, plan.terms):
            shares = np.zeros(len(wanted), np.float32)
            _look_up(listed, scores, wanted, shares)
            found.append(TermScores(term, df, plan.terms[term] * shares))
        return found

    def scores(self, plan: Plan, passages: I64) -> F32:
        shares = (share.scores for share in self.term_scores(plan, passages))
        return sum(shares, np.zeros(len(passages), np.float32))

    def frequencies(self, terms: list[str]) -> NDArray[Any]:
        """How many live passages have each term."""
        df = self._with_room(lambda lexicon: lexicon.lists.sizes[lexicon.named_terms(terms)])
        return np.asarray(df)

    def ceilings(self, terms: list[str]) -> F32:
        """The highest score of each term."""
        return self._with_room(
            lambda lexicon: np.asarray(lexicon.lists.ceilings[lexicon.named_terms(terms)])
        )

    def idf(self, terms: list[str]) -> Floats:
        df = self.frequencies(terms).astype(float)
        return np.asarray(plain(bm25_idf)(df, self.reader.shelf.live))

    def count(self, term: str, passage: int) -> int:
        """How often a term occurs in a passage."""
        places = self.occurrences.matches([(term, 0)])
        return int(places.searchsorted(passage + 1 << 32) - places.searchsorted(passage << 32))

    def _with_room(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Work with the lexicon or, once that is full, with a new one that is large enough."""
        lexicon, scale = self._lexicon, 1
        while True:
            try:
                return work(lexicon, *arguments)
            except OutOfRoomError:
                lexicon = self._lexicon = self._new_lexicon(scale)
                scale *= 2

    def _having(self, pattern: Pattern) -> I64:
        """The documents in which a pattern occurs, ascending."""
        if len(pattern) == 1:
            ((_, _, listed, _),) = self._with_room(_lists, [pattern[0][0]])
            return self._passages.distinct_owners(listed.astype(np.int64) << 32)
        return self._passages.distinct_owners(self.occurrences.matches(pattern))

    def _passages_of(self, documents: I64) -> U32:
        passages = self._passages.of_all(documents)
        listed = np.empty(len(passages) + 1, np.uint32)
        listed[:-1], listed[-1] = passages, END
        return listed


@kernel
def _look_up(listed: U32, scores: F32, wanted: U32, out: F32) -> None:
    for i in range(len(wanted)):
        at = lower_bound(listed, signed(0), signed(wanted[i]))
        if at < len(listed) and listed[at] == wanted[i]:
            out[i] = scores[at]


def _run_plain(lexicon: Lexicon, queries: Sequence[str], k: int, scope: Scope) -> I64:
    return top_keys(lexicon.pinned_lists, lexicon.query_terms(queries), len(queries), scope, k)


def _run_weighted(lexicon: Lexicon, terms: dict[str, float], k: int, scope: Scope) -> I64:
    run = weighted(lexicon.named_terms(list(terms)), terms.values())
    return top_keys(lexicon.pinned_lists, run, 1, scope, k)


def _lists(lexicon: Lexicon, names: Collection[str]) -> list[tuple[str, int, U32, F32]]:
    """Each term's df, passages and scores, in the order of summing."""
    lists, numbered = lexicon.lists, zip(names, lexicon.named_terms(list(names)), strict=True)
    found = [
        (name, lists.frequencies.item(t), lists.passages(t), lists.scores(t))
        for name, t in numbered
    ]
    return sorted(found, key=itemgetter(1))
