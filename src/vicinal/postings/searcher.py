"""Keyword search over one snapshot's indexes."""

import threading
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from vicinal.kernels.topk import NO_KEY
from vicinal.kernels.types import F32, I64, U32, Mask
from vicinal.postings.lexicon import STOP_WORD, Lexicon
from vicinal.postings.maxscore import END_OF_QUERY, EVERYTHING, Scope, top_keys
from vicinal.postings.plans import Pattern, Plan, plan_query
from vicinal.postings.reading import Reader
from vicinal.postings.scored import END
from vicinal.postings.syntax import has_syntax
from vicinal.text.analyzer import Analyzer
from vicinal.text.scanner import scan_words

_NARROW = 16  # a filter is narrow if it keeps at most one document in this many

Numbers = TypeVar("Numbers", I64, U32)


class TermScores(NamedTuple):
    """A query term's share in the scores of a run of passages."""

    term: str
    df: int
    scores: F32


class Searcher:
    def __init__(self, reader: Reader, firsts: U32, analyzer: Analyzer) -> None:
        """`firsts` holds the number of each document's first passage, and then their total."""
        self.reader, self.analyzer = reader, analyzer
        self._firsts, self._documents, self._passages = firsts, len(firsts) - 1, int(firsts[-1])
        #: The document of each passage; empty if each document has one passage.
        self.owners = np.empty(0, np.uint32)
        if self._documents != self._passages:
            self.owners = np.repeat(np.arange(self._documents, dtype=np.uint32), np.diff(firsts))
        self._lock = threading.Lock()
        self._lexicon = Lexicon(reader, self.owners, analyzer, self._lock)

    def scope(self, documents: Mask) -> Scope:
        """The form of a filter that searches fastest."""
        if np.count_nonzero(documents) * _NARROW > len(documents):
            return EVERYTHING._replace(documents=documents)
        return self._narrow_scope(np.flatnonzero(documents))

    def top_keys(self, queries: Sequence[str], k: int, scope: Scope, syntax: bool) -> I64:
        """For each query a row of `k` keys (see `kernels.topk`) whose rows are passages."""
        lexicon = self._current_lexicon()
        special = [i for i, query in enumerate(queries) if has_syntax(query)] if syntax else []
        plain = ["" if has_syntax(query) else query for query in queries] if special else queries
        lists = lexicon.word_lists(scan_words(plain))
        keys = top_keys(lexicon.lists.arena, self._passages, lists, len(queries), scope, k)
        if STOP_WORD in lists and keys.item(keys[:, 0].argmax(), 0) == NO_KEY:
            special += _only_stop_words(lists)
        for i in special:
            keys[i] = self._run(lexicon, plan_query(queries[i], syntax, self.analyzer), k, scope)
        return keys

    def term_scores(self, plan: Plan, passages: range) -> list[TermScores]:
        """What each term of a plan adds to each of these passages, in the order of summing."""
        lexicon = self._current_lexicon()
        lexicon.word_lists(plan.words)
        found = []
        for term in dict.fromkeys(plan.terms):
            start, weight = lexicon.term_list(term), np.float32(plan.terms.count(term))
            listed, scores = lexicon.lists.passages(start), np.zeros(len(passages), np.float32)
            part = slice(*listed.searchsorted(np.array([passages.start, passages.stop], np.uint32)))
            scores[listed[part] - passages.start] = weight * lexicon.lists.scores(start)[part]
            ceiling = weight * np.float32(lexicon.lists.ceiling(start))
            found.append((ceiling, TermScores(term, len(listed), scores)))
        return [share for _, share in sorted(found, key=lambda pair: -pair[0])]

    def count(self, term: str, passage: int) -> int:
        """How often a term occurs in a passage."""
        places = self._current_lexicon().places(term)
        return int(places.searchsorted(passage + 1 << 32) - places.searchsorted(passage << 32))

    def admits(self, plan: Plan, document: int) -> bool:
        """Whether a document has what a plan requires, and nothing that it excludes."""
        lexicon = self._current_lexicon()
        lexicon.word_lists(plan.words)
        return all(document in self._having(lexicon, p) for p in plan.required) and not any(
            document in self._having(lexicon, p) for p in plan.excluded
        )

    def _current_lexicon(self) -> Lexicon:
        if self._lexicon.is_full:
            self._lexicon = Lexicon(self.reader, self.owners, self.analyzer, self._lock)
        return self._lexicon

    def _run(self, lexicon: Lexicon, plan: Plan, k: int, scope: Scope) -> I64:
        lexicon.word_lists(plan.words)
        lists = [*map(lexicon.term_list, plan.terms), END_OF_QUERY]
        allowed = scope.documents
        if plan.excluded:
            allowed = allowed.copy() if len(allowed) else np.ones(self._documents, np.bool_)
            for pattern in plan.excluded:
                allowed[self._having(lexicon, pattern)] = False
        passages = scope.passages
        if plan.required:
            having = sorted((self._having(lexicon, pattern) for pattern in plan.required), key=len)
            passages = self._narrow_scope(_common(having)).passages
            if len(scope.passages):
                passages = _common([passages, scope.passages])
        scope = Scope(allowed, passages)
        return top_keys(lexicon.lists.arena, self._passages, lists, 1, scope, k)

    def _having(self, lexicon: Lexicon, pattern: Pattern) -> U32:
        """The documents in which a pattern occurs, ascending."""
        if len(pattern) == 1:
            passages = lexicon.lists.passages(lexicon.term_list(pattern[0][0]))
        else:
            parts = sorted(((lexicon.places(t), at) for t, at in pattern), key=lambda p: len(p[0]))
            starts = parts[0][0] - parts[0][1]
            for places, at in parts[1:]:
                starts = _common([starts + at, places]) - at
            passages = (starts >> 32).astype(np.uint32)
        documents = self.owners[passages] if len(self.owners) else passages
        is_first: Mask = np.append(True, documents[1:] != documents[:-1])[: len(documents)]
        return documents[is_first]

    def _narrow_scope(self, documents: I64 | U32) -> Scope:
        passages = documents
        if len(self.owners):
            firsts = self._firsts[documents].astype(np.int64)
            passages = spread(firsts, self._firsts[documents + 1] - firsts)
        return EVERYTHING._replace(passages=np.append(passages, END).astype(np.uint32))


def spread(firsts: I64, sizes: I64) -> I64:
    """The numbers of all the ranges `[first, first + size)`."""
    shifts: I64 = np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
    return np.arange(len(shifts)) + shifts


def _common(ascending: Sequence[Numbers]) -> Numbers:
    """The intersection of sorted arrays. Quick when the first is short."""
    common = ascending[0]
    for other in ascending[1:]:
        if not len(other):
            return other
        common = common[other.take(other.searchsorted(common), mode="clip") == common]
    return common


def _only_stop_words(lists: list[int]) -> list[int]:
    """Which queries have stop words and nothing else."""
    found, query, seen = [], 0, set[int]()
    for start in lists:
        if start != END_OF_QUERY:
            seen.add(start)
            continue
        if seen == {STOP_WORD}:
            found.append(query)
        query, seen = query + 1, set()
    return found
