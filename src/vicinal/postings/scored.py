"""Posting lists with their final BM25 scores, made on a term's first use in a snapshot.

Stored scores would forbid updates, and scoring in the search loop would slow it. So a list is
decoded and scored once, across all segments and without deleted passages, and kept in an arena.
Search then costs the same however many segments and deletions there are.

A list is a run of 32-bit cells:

- its passages, ascending, and then `END` for `STRIDE` cells;
- their scores;
- for a long list, a bitmap: for every 32 passages, which are listed and how many were before.

Threads make lists side by side: each claims a term, and takes cells, in one atomic step.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.machine import (
    add_shared,
    bits_float,
    count_ones,
    float_bits,
    load_shared,
    local_cells,
    signed,
    single,
    swap_shared,
    unsigned,
    view,
)
from vicinal.kernels.pinning import unpin
from vicinal.kernels.strings import Strings
from vicinal.kernels.types import F32, I64, ITEM_TYPES, U8, U32
from vicinal.kernels.weights import K1, B, bm25_idf, bm25_saturation
from vicinal.postings.reading import Lengths, Shelf, expect_term, lengths_in, locate_term, read_term

END = 0xFFFFFFFF
STRIDE = 4  # postings that a loop may take at a time
#: What a kernel returns when the arena or a table of words has no more room.
NO_ROOM = -(1 << 40)

_ABSENT, _CLAIMED, _READY = range(3)
_DENSE = 64  # a list gets a bitmap if it holds one passage in this many
_FLOOR_STEPS = 7
_AHEAD = 6


class Postings(NamedTuple):
    passages: U32
    scores: F32
    bitmap: U32  # empty for a short list


class Lists(NamedTuple):
    shelf: Shelf
    owners: U32  # the document of each passage; empty if each document has one passage
    cells: U32  # the arena
    floats: F32  # the same memory
    total: int  # the live passages of the collection, of which the shelf may be a shard
    tokens: int  # the sum of their lengths
    used: I64  # one number: how many cells are taken
    terms: Strings  # the rest are by term
    states: I64
    starts: I64
    score_starts: I64
    sizes: U32
    frequencies: U32  # in the collection; the size, unless it was set before
    ceilings: F32  # the highest score
    floors: I64  # the k that `floor` was last asked for, and its answer
    bonuses: F32  # added to every score

    @classmethod
    def with_room(
        cls, shelf: Shelf, owners: U32, terms: Strings, size: int, totals: tuple[int, int]
    ) -> "Lists":
        cells = np.empty(size, np.uint32)
        by_term = {name: np.empty(terms.size, dtype) for name, dtype in _BY_TERM.items()}
        used = np.zeros(1, np.int64)
        floats, (total, tokens) = cells.view(np.float32), totals
        return cls(shelf, owners, cells, floats, total, tokens, used, terms, **by_term)

    def is_ready(self, term: int) -> bool:
        return bool(self.states[term] == _READY)

    def passages(self, term: int) -> U32:
        return self.cells[self.starts[term] :][: self.sizes[term]]

    def scores(self, term: int) -> F32:
        return self.floats[self.score_starts[term] :][: self.sizes[term]]


_BY_TERM = {
    name: ITEM_TYPES[Lists.__annotations__[name]]
    for name in Lists._fields[Lists._fields.index("terms") + 1 :]
}


@helper
def admit(lists: Lists, term: int) -> None:
    """Start a new term's entries. Clearing all of them at first would slow opening."""
    lists.states[term], lists.frequencies[term] = _ABSENT, 0
    lists.floors[term], lists.bonuses[term] = 0, 0


@kernel
def make_lists(address: int, terms: I64, numbers: I64) -> int:
    """See to it that the terms have lists; negative ones are passed over. Returns 0 or an error.

    `numbers` is room for a value for each segment.
    """
    lists, is_waiting = unpin(Lists, address, 0), True
    while is_waiting:
        is_waiting = False
        for i in range(len(terms)):
            term, coming = terms[i], terms[min(i + _AHEAD, len(terms) - 1)]
            if coming >= 0 and lists.states[coming] == _ABSENT:
                expect_term(lists.shelf, *_spelling(lists, coming))
            if term < 0 or load_shared(lists.states, term) == _READY:
                continue
            if not swap_shared(lists.states, term, _ABSENT, _CLAIMED):
                is_waiting = True  # for another thread, which is microseconds from done
                continue
            data, start, end = _spelling(lists, term)
            df = locate_term(lists.shelf, data, start, end, numbers)
            if df >= 0:
                df = _take_cells(lists, term, df)
            if df >= 0:
                df = read_term(lists.shelf, numbers, *_unscored(lists, term, df))
            if df >= 0:
                _score(address, term, df)
            swap_shared(lists.states, term, _CLAIMED, _READY if df >= 0 else _ABSENT)
            if df < 0:
                return df
    return 0


@kernel
def make_list_of(address: int, term: int, occurrences: U32) -> int:
    """Give a term that no other thread knows a list, from the passage of each, ascending."""
    lists, df = unpin(Lists, address, 0), signed(0)
    for i in range(len(occurrences)):
        df += i == 0 or occurrences[i] != occurrences[i - 1]
    if _take_cells(lists, term, df) < 0:
        return NO_ROOM
    (listed, counts), at, count = _unscored(lists, term, df), -1, 0
    for i in range(len(occurrences)):
        is_new = i == 0 or occurrences[i] != occurrences[i - 1]
        at, count = at + is_new, 0 if is_new else count + 1
        listed[at], counts[at] = occurrences[i], count
    _score(address, term, df)
    lists.states[term] = _READY
    return 0


@helper
def postings_of(lists: Lists, term: int) -> Postings:
    start, middle, df = lists.starts[term], lists.score_starts[term], signed(lists.sizes[term])
    return Postings(
        view(lists.cells, start, start + df),
        view(lists.floats, middle, middle + df),
        view(lists.cells, middle + df, middle + df + _bitmap_size(lists, df)),
    )


@helper
def place_in(bitmap: U32, passage: int) -> int:
    """Where a passage is in the list of this bitmap, or -1."""
    cell, bit = 2 * (passage >> 5), passage & 31
    bits = signed(bitmap[unsigned(cell)])
    if not bits >> bit & 1:
        return -1
    return signed(bitmap[unsigned(cell + 1)]) + signed(count_ones(bits & (1 << bit) - 1))


@helper
def floor(lists: Lists, term: int, k: int) -> float:
    """A score that `k` documents reach on this term, found by bisection; or zero."""
    known = lists.floors[term]
    if known >> 32 != k:
        passages, scores, _ = postings_of(lists, term)
        low, step = single(0), lists.ceilings[term]
        for _ in range(_FLOOR_STEPS if len(scores) >= k else 0):
            step *= single(0.5)
            if _count_reaching(lists.owners, passages, scores, low + step) >= k:
                low += step
        lists.floors[term] = known = k << 32 | float_bits(low)
    score: float = bits_float(known)
    return score


@helper
def _count_reaching(owners: U32, passages: U32, scores: F32, least: float) -> int:
    count, previous = 0, -1
    if not len(owners):
        for i in range(len(scores)):
            count += scores[i] >= least
        return count
    for i in range(len(scores)):
        if scores[i] >= least:
            count += owners[passages[i]] != previous
            previous = signed(owners[passages[i]])
    return count


@helper
def _spelling(lists: Lists, term: int) -> tuple[U8, int, int]:
    return lists.terms.data, signed(lists.terms.bounds[term]), signed(lists.terms.bounds[term + 1])


@helper
def _take_cells(lists: Lists, term: int, df: int) -> int:
    """Make room for a list of at most `df` postings, and return that number, or `NO_ROOM`."""
    size = 2 * df + STRIDE + _bitmap_size(lists, df)
    start = add_shared(lists.used, 0, size)
    lists.starts[term], lists.score_starts[term] = start, start + df + STRIDE
    return df if start + size <= len(lists.cells) else NO_ROOM


@helper
def _unscored(lists: Lists, term: int, df: int) -> tuple[U32, U32]:
    """A list's passages, and the cells of its scores while they hold the counts less one."""
    start, middle = lists.starts[term], lists.score_starts[term]
    return view(lists.cells, start, start + df), view(lists.cells, middle, middle + df)


@routine
def _score(address: int, term: int, df: int) -> None:
    lists = unpin(Lists, address, 0)
    shelf, bonus = lists.shelf, lists.bonuses[term]
    passages, cells = _unscored(lists, term, df)
    lists.frequencies[term] = frequency = signed(lists.frequencies[term]) or df
    idf = single(bm25_idf(frequency, lists.total))
    per_token = single(lists.total / lists.tokens if lists.tokens else 1)
    lengths, top, segment = local_cells(), np.int32(0), signed(0)
    stored = Lengths(passages, signed(0))
    for first in range(0, df, len(lengths)):
        # Gathering the lengths apart lets the arithmetic be vectorised.
        size = min(len(lengths), df - first)
        listed, scores = view(passages, first, df), view(cells, first, df)
        for i in range(size):
            while listed[i] >= stored.stop:
                stored, segment = lengths_in(shelf, segment), segment + 1
            lengths[i] = stored.of[listed[i]]
        for i in range(size):
            count, length = single(scores[i]) + single(1), single(lengths[i]) * per_token
            score = idf * bm25_saturation(count, length, single(K1), single(B)) + bonus
            scores[i] = bits = np.int32(float_bits(score))
            top = max(top, bits)  # as integers, for a maximum of floats is not vectorised
    for i in range(STRIDE):
        passages[df + i] = END
    lists.sizes[term], lists.ceilings[term] = df, bits_float(top)
    if _bitmap_size(lists, df):
        _write_bitmap(passages, postings_of(lists, term).bitmap)


@helper
def _write_bitmap(passages: U32, bitmap: U32) -> None:
    for i in range(len(bitmap)):
        bitmap[i] = 0
    for i in range(len(passages) - 1, -1, -1):
        passage = signed(passages[unsigned(i)])
        cell = 2 * (passage >> 5)
        bitmap[unsigned(cell)] |= 1 << (passage & 31)
        bitmap[unsigned(cell + 1)] = i


@helper
def _bitmap_size(lists: Lists, df: int) -> int:
    passages = lists.shelf.passages
    return 2 * (passages // 32 + 1) if df * _DENSE >= passages else 0
