"""Posting lists with their final BM25 scores, made on a term's first use in a snapshot.

Stored scores would forbid updates, and scoring in the search loop would slow it. So a list is
decoded and scored once, across all segments and without deleted passages, and kept in an arena.
Search then costs the same however many segments and deletions there are.

A list is a run of 32-bit cells, known by where it starts:

- its length `df`, and where its bitmap starts, or 0 if it has none;
- its highest score; then, for each of `RANKS`, a score that so many documents reach;
- `df` passages, ascending, then `END`; then their `df` scores;
- for a long list, a bitmap: for every 32 passages, which are listed and how many were before.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import signed, single, unsigned, view
from vicinal.kernels.strings import SEPARATOR, SEPARATOR_BYTE, padded
from vicinal.kernels.types import F32, I64, U8, U32
from vicinal.kernels.weights import K1, B, bm25_idf, bm25_saturation
from vicinal.postings.reading import Reader, Shelf, read_term

RANKS = (1, 3, 5, 10, 20, 50, 100, 300, 1000, 10_000)
BITMAP, CEILING, FLOORS = 1, 2, 3
HEADER = FLOORS + len(RANKS)
END = 0xFFFFFFFF
NO_LIST = 0  # stands for a term that no live passage has

_DENSE = 64  # a list gets a bitmap if it holds one passage in this many
_BINS = 256
_BUDGET = 1 << 27  # cells; beyond it, searching starts on a new arena


class Arena(NamedTuple):
    """One array, seen as integers and as floats. Written cells never change."""

    cells: U32
    floats: F32
    owners: U32  # the document of each passage; empty if each document has one passage


class _Scoring(NamedTuple):
    passages: int  # that are live
    mean_length: float


class ScoredLists:
    """One thread at a time may add lists, while any number search those already made."""

    def __init__(self, reader: Reader, owners: U32) -> None:
        self._reader = reader
        self._scoring = _Scoring(reader.live, reader.mean_length)
        self._histogram = np.empty(_BINS + 1, np.uint32)
        passages = len(reader.shelf.lengths)
        self._longest = HEADER + 2 * passages + passages // 16 + 4
        tokens = int(reader.live * reader.mean_length)
        cells = np.empty(min(4 * tokens, _BUDGET) + 2 * self._longest, np.uint32)
        cells[:HEADER] = 0  # which makes NO_LIST a list of no length
        self.arena = Arena(cells, cells.view(np.float32), owners)
        self._used = HEADER

    @property
    def is_full(self) -> bool:
        return self._used > _BUDGET

    def add_terms(self, terms: list[bytes]) -> list[int]:
        starts: list[int] = []
        while terms:
            self._make_room()
            found = np.empty(len(terms) + 1, np.int64)
            done = _add_terms(
                self._reader.shelf,
                padded(SEPARATOR.join(terms)),
                self._scoring,
                self.arena,
                self._used,
                len(self.arena.cells) - self._longest,
                self._histogram,
                found,
            )
            self._reader.check(done)
            *made, self._used = found[: done + 1].tolist()
            starts += made
            terms = terms[done:]
        return starts

    def add_counts(self, passages: I64, counts: I64) -> int:
        """Make a list of live passages, ascending, as if one term occurred so often in each."""
        if not len(passages):
            return NO_LIST
        self._make_room()
        shelf, start = self._reader.shelf, self._used
        shelf.passages[: len(passages)], shelf.counts[: len(passages)] = passages, counts
        self._used = _add_list(
            shelf, len(passages), self._scoring, self.arena, start, self._histogram
        )
        return start

    def raise_scores(self, start: int, bonus: float) -> None:
        """Add to every score of a list that no search has been given yet."""
        self.scores(start)[:] += bonus
        summary = self.arena.floats[start + CEILING : start + HEADER]
        summary[summary > 0] += bonus

    def passages(self, start: int) -> U32:
        return self.arena.cells[start + HEADER :][: self.arena.cells[start]]

    def scores(self, start: int) -> F32:
        df = int(self.arena.cells[start])
        return self.arena.floats[start + HEADER + df + 1 :][:df]

    def ceiling(self, start: int) -> float:
        return float(self.arena.floats[start + CEILING])

    def _make_room(self) -> None:
        if self._used + self._longest > len(self.arena.cells):
            cells = np.empty(2 * len(self.arena.cells), np.uint32)
            cells[: self._used] = self.arena.cells[: self._used]
            self.arena = Arena(cells, cells.view(np.float32), self.arena.owners)


@kernel
def _add_terms(
    shelf: Shelf,
    terms: U8,
    scoring: _Scoring,
    arena: Arena,
    at: int,
    limit: int,
    histogram: U32,
    starts: I64,
) -> int:
    """Add lists from `at` until one would start past `limit`, and return how many.

    `starts` gets where each starts, and after those where the next would.
    """
    done, start = 0, signed(0)
    while done < len(starts) - 1 and at <= limit:
        end = start
        while end < len(terms) - 8 and terms[end] != SEPARATOR_BYTE:
            end += 1
        df = read_term(shelf, terms, start, end)
        if df < 0:
            return df
        starts[done] = at if df else NO_LIST
        if df:
            at = _add_list(shelf, df, scoring, arena, at, histogram)
        done, start = done + 1, end + 1
    starts[done] = at
    return done


@kernel
def _add_list(
    shelf: Shelf, df: int, scoring: _Scoring, arena: Arena, start: int, histogram: U32
) -> int:
    """Score the `df` postings on the shelf into a list at `start`, and return where it ends."""
    passages, scores = postings_at(arena, start, df)
    idf = single(bm25_idf(df, scoring.passages))
    per_token = single(1 / scoring.mean_length)
    for i in range(df):
        passages[i] = passage = shelf.passages[i]
        scores[i] = shelf.lengths[unsigned(passage)]
    passages[df] = END
    top = 0
    for i in range(df):
        count, length = single(shelf.counts[i]), scores[i] * per_token
        scores[i] = idf * bm25_saturation(count, length, single(K1), single(B))
    bits = view(arena.cells, start + HEADER + df + 1, start + HEADER + 2 * df + 1)
    for i in range(df):
        top = max(top, signed(bits[i]))  # as integers, for a maximum of floats is not vectorised
    end = start + HEADER + 2 * df + 1
    arena.cells[start], arena.cells[start + BITMAP], arena.cells[start + CEILING] = df, 0, top
    _write_floors(arena, start, df, histogram)
    if df * _DENSE < len(shelf.lengths):
        return end
    arena.cells[start + BITMAP] = end
    bitmap = view(arena.cells, end, end + 2 * (len(shelf.lengths) // 32 + 1))
    _write_bitmap(passages, df, bitmap)
    return end + len(bitmap)


@helper
def postings_at(arena: Arena, start: int, df: int) -> tuple[U32, F32]:
    """A list's passages, with `END`, and its scores."""
    middle = start + HEADER + df + 1
    return view(arena.cells, start + HEADER, middle), view(arena.floats, middle, middle + df)


@helper
def _write_floors(arena: Arena, start: int, df: int, histogram: U32) -> None:
    passages, scores = postings_at(arena, start, df)
    for bin_ in range(len(histogram)):
        histogram[bin_] = 0
    ceiling, previous = arena.floats[start + CEILING], -1
    for i in range(df):
        owner = signed(arena.owners[passages[i]]) if len(arena.owners) else i
        histogram[unsigned(min(signed(scores[i] * (_BINS / ceiling)), _BINS))] += owner != previous
        previous = owner
    bin_, reached = _BINS + 1, 0
    for i in range(len(RANKS)):
        while reached < RANKS[i] and bin_ > 0:
            bin_ -= 1
            reached += signed(histogram[bin_])
        arena.floats[start + FLOORS + i] = ceiling * bin_ / _BINS


@helper
def _write_bitmap(passages: U32, df: int, bitmap: U32) -> None:
    for i in range(len(bitmap)):
        bitmap[i] = 0
    for i in range(df - 1, -1, -1):
        passage = signed(passages[unsigned(i)])
        cell = 2 * (passage >> 5)
        bitmap[unsigned(cell)] |= 1 << (passage & 31)
        bitmap[unsigned(cell + 1)] = i
