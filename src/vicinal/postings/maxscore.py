"""Exact top-k BM25 by MaxScore (Turtle and Flood, 1995), a window of passages at a time.

The *threshold* is a score that k documents are known to reach. Terms are taken from the rarest,
and one is *essential* if it and those after it could lift a passage to the threshold. In a window:

1. essential terms are added to an array of sums, with no test of any kind;
2. other short lists are added only where there is a sum already;
3. the sums that can still reach the threshold become candidates, and all are cleared;
4. long lists, which have bitmaps, are looked up for those candidates alone.

Scores are always summed in term order, so pruning changes no bit of the result.
"""

import threading
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import aligned_zeros
from vicinal.kernels.machine import (
    bits_float,
    lowest_bit,
    signed,
    single,
    unsigned,
    view,
    which_reach,
)
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.topk import NO_KEY, keep_best, key_score, make_key
from vicinal.kernels.types import F32, I64, U32, Mask
from vicinal.postings.collecting import ALMOST_ZERO, Collector, Scope, collect
from vicinal.postings.lexicon import END_OF_QUERY
from vicinal.postings.scored import STRIDE, Lists, Postings, floor, place_in, postings_of

_WINDOW = 1 << 16
# The ways through a window: by a scope's few passages, by the postings, or by every sum.
_NARROW, _SPARSE, _WHOLE = range(3)
_CROWDED = 16  # with a posting for one passage in this many, the last is quickest
# A long list is looked up once its reach is this much of the threshold; until then there would
# be too many candidates. Adding a list is cheaper where the whole window is read anyway.
_LOOK_UP_BELOW = 0.9
_LOOK_UP_BELOW_IF_WHOLE = 0.55


class _Room(NamedTuple):
    sums: F32  # by passage of the window; all zero between windows
    candidates: U32
    partial: F32  # by candidate
    keys: I64
    key_of: U32
    terms: I64  # the rest are by rank in the query
    starts: I64  # where the window's postings do
    ends: I64
    weights: F32
    reach: F32  # the most that this term and those after it can add


class _Best(NamedTuple):
    keys: int  # how many are collected
    worst: int  # a key must be better than this
    threshold: float


class _Rooms(threading.local):
    """Scratch space, kept from one search to the next."""

    def __init__(self) -> None:
        self.terms = self.k = self.documents = 0

    def get(self, terms: int, k: int, documents: int) -> Pinned[_Room]:
        if terms >= self.terms or k > self.k or documents > self.documents:
            self.terms, self.k, self.documents = 2 * terms + 8192, max(k, 1000), documents
            room = _Room(
                aligned_zeros(_WINDOW, np.float32),
                np.empty(_WINDOW + 1, np.uint32),
                np.empty(_WINDOW + 1, np.float32),
                np.empty(2 * self.k + 8, np.int64),
                np.zeros(documents, np.uint32),
                *np.empty((3, self.terms), np.int64),
                *np.empty((2, self.terms), np.float32),
            )
            self.room = Pinned(room)
        return self.room


_ROOMS = _Rooms()


def weighted(terms: I64, weights: Collection[float]) -> I64:
    """One query for `top_keys`. A term's weight is in the high half of its number."""
    run = np.empty(len(terms) + 1, np.int64)
    run[:-1], run[-1] = terms, END_OF_QUERY
    run.view(np.float32)[1:-2:2] = list(weights)
    return run


def top_keys(lists: Pinned[Lists], terms: I64, queries: int, scope: Scope, k: int) -> I64:
    """For each query a row of `k` keys, best first, padded with `NO_KEY`.

    `terms` holds each query's terms and then `END_OF_QUERY`. A term weighs 1 unless `weighted`.
    """
    keys = np.empty((queries, k), np.int64)
    room = _ROOMS.get(len(terms), k, len(lists.records[0].owners))
    _top_keys(lists.address, terms, *scope, room.address, keys)
    keys.sort()
    return keys


@kernel
def _top_keys(
    lists_at: int, terms: I64, allowed: Mask, passages: U32, room_at: int, out: I64
) -> None:
    lists, room = unpin(Lists, lists_at, 0), unpin(_Room, room_at, 0)
    k, at = out.shape[1], signed(0)
    for query in range(len(out)):
        size, at = _rank_terms(lists, terms, at, room)
        count = _search(lists, Scope(allowed, passages), room, size, k) if size else 0
        if count > k:
            keep_best(room.keys, count, k)
        for i in range(k):
            out[query, i] = room.keys[i] if i < count else NO_KEY


@helper
def _rank_terms(lists: Lists, run: I64, at: int, room: _Room) -> tuple[int, int]:
    """Set up the query at `run[at]`. Returns its count of distinct terms, and the next query."""
    terms, weights, size = room.terms, room.weights, signed(0)
    while run[at] != END_OF_QUERY:
        term, weight = run[at] & 0xFFFFFFFF, bits_float(run[at] >> 32) or single(1)
        at += 1
        df, place, is_repeated = lists.frequencies[term], 0, False
        for rank in range(size):
            weights[rank] += weight * single(terms[rank] == term)
            is_repeated |= terms[rank] == term
            place += room.ends[rank] <= df
        if lists.sizes[term] and not is_repeated:
            for rank in range(size, place, -1):
                terms[rank], weights[rank] = terms[rank - 1], weights[rank - 1]
                room.ends[rank] = room.ends[rank - 1]
            terms[place], weights[place], room.ends[place], size = term, weight, df, size + 1
    room.reach[size] = 0
    for rank in range(size - 1, -1, -1):
        room.reach[rank] = room.reach[rank + 1] + weights[rank] * lists.ceilings[terms[rank]]
        room.ends[rank] = 0
    return size, at + 1


@helper
def _search(lists: Lists, scope: Scope, room: _Room, size: int, k: int) -> int:
    """Leave the best keys in `room.keys`, and return how many there are."""
    passages, is_narrow = lists.shelf.passages, len(scope.passages) > 0
    is_free = not is_narrow and not len(scope.documents)
    threshold = _first_threshold(lists, room, size, k) * _slack(size) if is_free else single(0)
    is_crowded = _essential_postings(lists, room, size, threshold) * _CROWDED > passages
    way = _NARROW if is_narrow else _WHOLE if is_crowded else _SPARSE
    into = Collector(room.keys, room.key_of, lists.owners, scope.documents, k)
    best, marked = _Best(signed(0), make_key(single(ALMOST_ZERO), signed(0)), threshold), signed(0)
    for base in range(0, passages, _WINDOW):
        sums, stop = view(room.sums, -base, _WINDOW), base + _WINDOW  # indexed by passage
        first_marked = marked
        while is_narrow and scope.passages[marked] < stop:
            sums[scope.passages[marked]], marked = ALMOST_ZERO, marked + 1
        given = view(scope.passages, first_marked, marked)
        added, essential = _add_terms(lists, room, size, sums, stop, best.threshold, way)
        at, end = base, min(stop, passages)
        while at < end:
            needed = max(best.threshold - room.reach[added], single(ALMOST_ZERO))
            if way == _WHOLE:
                # A few at a time, so that each lot raises the threshold for the next.
                found, at = _scan_sums(sums, at, end, needed, room, 2 * k)
            else:
                found, at = _revisit_sums(lists, room, essential, given, sums, needed), end
            if found:
                best = _finish(lists, room, added, size, found, into, best)
    return best.keys


@helper
def _add_terms(
    lists: Lists, room: _Room, size: int, sums: F32, stop: int, threshold: float, way: int
) -> tuple[int, int]:
    """Steps 1 and 2. Returns how many terms were added, and how many of those by step 1."""
    share = single(_LOOK_UP_BELOW_IF_WHOLE if way == _WHOLE else _LOOK_UP_BELOW)
    rank, essential = signed(0), signed(0)
    while rank < size:
        postings, weight = postings_of(lists, room.terms[rank]), room.weights[rank]
        if len(postings.bitmap) and (way == _NARROW or room.reach[rank] < threshold * share):
            break
        room.starts[rank] = start = room.ends[rank]
        if way == _WHOLE or (way == _SPARSE and room.reach[rank] >= threshold):
            room.ends[rank], essential = _add(sums, postings, weight, start, stop), essential + 1
        else:
            room.ends[rank] = _add_to_some(sums, postings, weight, start, stop)
        rank += 1
    return rank, essential


@helper
def _first_threshold(lists: Lists, room: _Room, size: int, k: int) -> float:
    """A score that k documents reach on one term alone."""
    threshold = single(0)
    for rank in range(size):
        term, weight = room.terms[rank], room.weights[rank]
        if lists.sizes[term] >= k and weight * lists.ceilings[term] > threshold:
            threshold = max(threshold, weight * floor(lists, term, k))
    return threshold


@helper
def _essential_postings(lists: Lists, room: _Room, size: int, threshold: float) -> int:
    postings = 0
    for rank in range(size):
        postings += signed(lists.sizes[room.terms[rank]]) * (room.reach[rank] >= threshold)
    return postings


@helper
def _slack(size: int) -> float:
    """Lowers a threshold by more than the rounding of sums and bounds can."""
    return single(1 - (size + 8) * 2.0**-22)


@helper
def _add(sums: F32, postings: Postings, weight: float, start: int, stop: int) -> int:
    """Add the postings from `start` that are before the passage `stop`; return where they end."""
    (passages, scores, _), i = postings, unsigned(start)
    while passages[i + unsigned(STRIDE - 1)] < stop:
        for _step in range(STRIDE):
            sums[passages[i]] += weight * scores[i]
            i += unsigned(1)
    while passages[i] < stop:
        sums[passages[i]] += weight * scores[i]
        i += unsigned(1)
    return signed(i)


@helper
def _add_to_some(sums: F32, postings: Postings, weight: float, start: int, stop: int) -> int:
    """`_add`, for the passages that have a sum."""
    (passages, scores, _), i = postings, unsigned(start)
    while passages[i] < stop:
        if sums[passages[i]] != 0:
            sums[passages[i]] += weight * scores[i]
        i += unsigned(1)
    return signed(i)


@helper
def _revisit_sums(
    lists: Lists, room: _Room, essential: int, given: U32, sums: F32, needed: float
) -> int:
    """Step 3, by the given passages and the essential postings. Returns the count of candidates."""
    found, passages = signed(0), given
    for rank in range(-1, essential):
        if rank >= 0:
            listed = postings_of(lists, room.terms[rank]).passages
            passages = view(listed, room.starts[rank], room.ends[rank])
        for i in range(len(passages)):
            room.candidates[unsigned(found)] = passage = passages[i]
            room.partial[unsigned(found)] = partial = sums[passage]
            sums[passage] = 0
            found += partial >= needed
    return found


@helper
def _scan_sums(
    sums: F32, at: int, end: int, needed: float, room: _Room, enough: int
) -> tuple[int, int]:
    """Step 3, by every sum from `at`. Returns the count of candidates, and where it stopped."""
    found = signed(0)
    while at < end and found < enough:
        reaching = which_reach(sums, at, needed)
        while reaching:
            room.candidates[unsigned(found)] = passage = at + lowest_bit(reaching)
            room.partial[unsigned(found)] = sums[unsigned(passage)]
            found, reaching = found + 1, reaching & reaching - 1
        for i in range(64):
            sums[unsigned(at + i)] = 0
        at += 64
    return found, at


@helper
def _finish(
    lists: Lists, room: _Room, first: int, size: int, found: int, into: Collector, best: _Best
) -> _Best:
    """Step 4: look up the terms from the rank `first` on, and collect the candidates that last."""
    candidates, partial = room.candidates, room.partial
    for rank in range(first, size):
        term, needed, kept = room.terms[rank], best.threshold - room.reach[rank + 1], signed(0)
        _, scores, bitmap = postings_of(lists, term)
        for i in range(found):
            score, place = partial[i], place_in(bitmap, signed(candidates[i]))
            if place >= 0:
                score += room.weights[rank] * scores[unsigned(place)]
            candidates[unsigned(kept)], partial[unsigned(kept)] = candidates[i], score
            kept += score >= needed
        found = kept
    count, worst = collect(into, best.keys, best.worst, view(candidates, 0, found), partial)
    return _Best(count, worst, max(best.threshold, key_score(worst) * _slack(size)))
