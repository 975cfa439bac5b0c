"""Counting terms: over a corpus, to choose a vocabulary, and in each document."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.hashing import GrowingSet, StringSet, number_strings
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.ordered import order_strings
from vicinal.kernels.rows import Rows
from vicinal.kernels.strings import Spans, take
from vicinal.kernels.types import I32, I64, U32, Floats

#: In place of a term's column. An unknown term counts towards a document's length.
UNKNOWN, IGNORED = -1, -2

_KEYS = 1 << 15  # tokens that are sorted at a time


class Vocabulary(NamedTuple):
    terms: StringSet  # in code-point order
    df: I64
    columns: I64  # for each term of the tally that it was chosen from


class Tally:
    """How many documents have each term, and how often it occurs."""

    def __init__(self) -> None:
        self._terms = GrowingSet()
        self.df, self.occurrences = np.zeros((2, 0), np.int64)

    def add(self, terms: Spans, df: I64, occurrences: I64) -> U32:
        """Count distinct terms in, and return their numbers."""
        numbers = self._terms.add(terms)
        more = (0, self._terms.count - len(self.df))
        self.df, self.occurrences = np.pad(self.df, more), np.pad(self.occurrences, more)
        self.df[numbers] += df
        self.occurrences[numbers] += occurrences
        return numbers

    def joined(self, other: "Tally") -> "Tally":
        both = Tally()
        for tally in (self, other):
            both.add(tally._terms.strings.spans, tally.df, tally.occurrences)
        return both

    def vocabulary(self, low: float, high: float, most: int | None, by: I64) -> Vocabulary:
        """The terms whose df is from `low` to `high`; of those, the `most` that lead `by`."""
        spans = self._terms.strings.spans
        kept = np.flatnonzero((self.df >= max(low, 1)) & (self.df <= high))
        if most is not None and most < len(kept):  # a first cut, as ordering strings is slow
            kept = kept[by[kept] >= np.partition(by[kept], -most)[-most]]
        kept = kept[order_strings(spans.pick(kept))]
        if most is not None and most < len(kept):
            kept = kept[np.sort(np.argsort(-by[kept], kind="stable")[:most])]
        columns = np.full(len(self.df), UNKNOWN)
        columns[kept] = np.arange(len(kept))
        _, terms = number_strings(take(spans, kept.astype(np.uint32)).spans)
        return Vocabulary(terms, self.df[kept], columns)


def frequencies(tokens: U32, bounds: U32, terms: int) -> tuple[I64, I64]:
    """For each term, how many documents have it and how often it occurs."""
    found = np.zeros((terms, 4), np.uint32)
    _frequencies(tokens, bounds, found)
    return found[:, 0].astype(np.int64), found[:, 1].astype(np.int64)


def count_terms(tokens: U32, bounds: U32, columns: I64, width: int, dtype: str) -> tuple[Rows, I64]:
    """Each document's counts by column, and its length."""
    documents, narrow = len(bounds) - 1, columns.astype(np.int32)
    starts, lengths = np.zeros(documents + 1, np.int64), np.empty(documents, np.int64)
    found, counts = np.empty(len(tokens), np.int32), np.empty(len(tokens), dtype)
    first = 0
    while first < documents:
        # NumPy sorts a few thousand keys faster than a kernel sorts each document.
        last = max(int(bounds.searchsorted(int(bounds[first]) + _KEYS, "right")) - 1, first + 1)
        keys = np.empty(bounds[last] - bounds[first], np.int64)
        keys = keys[: _make_keys(tokens, bounds[first : last + 1], narrow, keys, lengths[first:])]
        keys.sort()
        _count_keys(keys, starts[first : last + 1], found, counts)
        first = last
    return Rows(starts, found[: starts[-1]], counts[: starts[-1]], width), lengths


@kernel
def _frequencies(tokens: U32, bounds: U32, found: U32) -> None:
    """A term's row holds its two counts, and the last document that had it."""
    for document in range(1, len(bounds)):
        for i in range(signed(bounds[document - 1]), signed(bounds[document])):
            term = tokens[unsigned(i)]
            found[term, 0] += found[term, 2] != document
            found[term, 1] += 1
            found[term, 2] = document


@kernel
def _make_keys(tokens: U32, bounds: U32, columns: I32, keys: I64, lengths: I64) -> int:
    size = 0
    for document in range(len(bounds) - 1):
        length = 0
        for i in range(signed(bounds[document]), signed(bounds[document + 1])):
            column = signed(columns[tokens[unsigned(i)]])
            keys[unsigned(size)] = document << 32 | column
            size += column >= 0
            length += column != IGNORED
        lengths[document] = length
    return size


@kernel
def _count_keys(keys: I64, starts: I64, columns: I32, counts: Floats) -> None:
    """Fill the rows from `starts[0]` on. The other starts are zero so far."""
    at, count, previous = starts[0] - 1, 0, -1
    for key in keys:
        is_new = key != previous
        at, count, previous = at + is_new, count * (1 - is_new) + 1, key
        columns[unsigned(at)], counts[unsigned(at)] = key, count
        starts[unsigned((key >> 32) + 1)] = at + 1
    for document in range(1, len(starts)):
        starts[document] = max(starts[document], starts[document - 1])
