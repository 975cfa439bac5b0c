"""Exact top-k BM25 by MaxScore (Turtle and Flood, 1995), a window of passages at a time.

Terms are taken in descending order of their highest score. The *threshold* is a score that k
documents are known to reach. A term is *essential* if it and the terms after it could lift a
passage to the threshold; only essential terms bring in candidates. The others are looked up for
the candidates that can still make it. Scores are always summed in term order, so pruning
changes no bit of the result.
"""

import threading
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import count_ones, signed, single, unsigned, view
from vicinal.kernels.topk import NO_KEY, keep_best, key_row, key_score, make_key
from vicinal.kernels.types import F32, I64, U32, Mask
from vicinal.postings.scored import BITMAP, CEILING, FLOORS, RANKS, Arena, postings_at

#: In a run of lists, marks the end of a query.
END_OF_QUERY = -1

_WINDOW = 1 << 15
_SEARCH_COST = 16  # of a binary search, in postings swept
_ALMOST_ZERO = 1e-30  # marks a candidate, and vanishes in the first score added to it


class Scope(NamedTuple):
    """Which passages may be hits. An empty array sets no limit."""

    documents: Mask
    passages: U32  # ascending, then END; quicker than a mask when they are few


EVERYTHING = Scope(np.empty(0, np.bool_), np.empty(0, np.uint32))


class _Room(NamedTuple):
    sums: F32  # by passage of the window; zero but for candidates
    candidates: U32  # relative to the window
    keys: I64
    key_of: U32  # by document: where in `keys` it may be
    starts: I64  # the rest are by term
    cursors: I64
    weights: F32
    reach: F32  # the most that this term and those after it can add


class _Rooms(threading.local):
    """Scratch space, kept from one search to the next."""

    def __init__(self) -> None:
        self.sizes = (0, 0, 0)

    def get(self, terms: int, k: int, documents: int) -> _Room:
        if terms >= self.sizes[0] or k > self.sizes[1] or documents > self.sizes[2]:
            self.sizes = (2 * terms + 256, max(k, 1000), documents)
            self.room = _Room(
                np.zeros(_WINDOW, np.float32),
                np.empty(_WINDOW + 1, np.uint32),
                np.empty(2 * self.sizes[1] + 8, np.int64),
                np.zeros(documents, np.uint32),
                *np.empty((2, self.sizes[0]), np.int64),
                *np.empty((2, self.sizes[0]), np.float32),
            )
        return self.room


_ROOMS = _Rooms()


def top_keys(
    arena: Arena, passages: int, lists: list[int], queries: int, scope: Scope, k: int
) -> I64:
    """For each query a row of `k` keys, best first, padded with `NO_KEY`.

    `lists` holds the start of each query's lists and then `END_OF_QUERY`. Any other value below
    one is passed over. Each document appears once, as its best passage.
    """
    keys = np.empty((queries, k), np.int64)
    room = _ROOMS.get(len(lists), k, len(arena.owners))
    _top_keys(arena, passages, np.array(lists, np.int64), scope, room, keys)
    keys.sort()
    return keys


@kernel
def _top_keys(arena: Arena, passages: int, lists: I64, scope: Scope, room: _Room, out: I64) -> None:
    k, at = out.shape[1], signed(0)
    for query in range(len(out)):
        terms, at = _gather_terms(arena, lists, at, room)
        count = _search(arena, passages, terms, scope, room, k) if terms else 0
        for i in range(k):
            out[query, i] = room.keys[i] if i < count else NO_KEY


@helper
def _gather_terms(arena: Arena, lists: I64, at: int, room: _Room) -> tuple[int, int]:
    """Set up the query at `lists[at]`. Returns its count of distinct terms, and the next query."""
    starts, weights, terms = room.starts, room.weights, signed(0)
    while lists[at] != END_OF_QUERY:
        start, at = lists[at], at + 1
        if start > 0:
            starts[terms], weights[terms], term = start, 0, 0
            while starts[term] != start:
                term += 1
            weights[term] += 1
            terms += term == terms
    for term in range(terms):
        start, weight = starts[term], weights[term]
        ceiling = weight * arena.floats[start + CEILING]
        while term > 0 and room.reach[term - 1] < ceiling:
            starts[term], weights[term] = starts[term - 1], weights[term - 1]
            room.reach[term] = room.reach[term - 1]
            term -= 1
        starts[term], weights[term], room.reach[term] = start, weight, ceiling
    room.reach[terms] = 0
    for term in range(terms - 1, -1, -1):
        room.reach[term] += room.reach[term + 1]
        room.cursors[term] = 0
    return terms, at + 1


@helper
def _search(arena: Arena, passages: int, terms: int, scope: Scope, room: _Room, k: int) -> int:
    """Leave the best keys in `room.keys`, and return how many there are."""
    is_driven = len(scope.passages) > 0
    is_free = not is_driven and not len(scope.documents)
    slack = single(1 - (terms + 8) * 2.0**-22)  # covers the rounding of sums and bounds
    threshold = _first_threshold(arena, terms, room, k) * slack if is_free else single(0)
    count, worst, next_given = signed(0), signed(NO_KEY), signed(0)
    for base in range(0, passages, _WINDOW):
        found = signed(0)
        while is_driven and scope.passages[next_given] < base + _WINDOW:
            offset = signed(scope.passages[next_given]) - base
            room.candidates[found], room.sums[offset] = offset, _ALMOST_ZERO
            found, next_given = found + 1, next_given + 1
        for term in range(terms):
            if not is_driven and room.reach[term] >= threshold:
                found = _admit(arena, term, base, threshold - room.reach[term + 1], room, found)
            else:
                found = _prune(threshold - room.reach[term], room, found)
                if not found:
                    break
                _look_up(arena, term, base, room, found)
        count, worst = _collect(arena, scope, base, threshold, room, found, count, worst, k)
        if worst != NO_KEY:
            threshold = max(threshold, key_score(worst) * slack)
    if count > k:
        keep_best(room.keys, count, k)
    return min(count, k)


@helper
def _first_threshold(arena: Arena, terms: int, room: _Room, k: int) -> float:
    """A score that k documents reach on one term alone."""
    rank, threshold = 0, single(0)
    while rank < len(RANKS) and RANKS[rank] < k:
        rank += 1
    for term in range(terms if rank < len(RANKS) else 0):
        floor = arena.floats[room.starts[term] + FLOORS + rank]
        threshold = max(threshold, room.weights[term] * floor)
    return threshold


@helper
def _admit(arena: Arena, term: int, base: int, needed: float, room: _Room, found: int) -> int:
    """Add a term to the candidates, and make new ones of its postings that score `needed`."""
    passages, scores = _postings(arena, room, term)
    weight, i = room.weights[term], unsigned(room.cursors[term])
    while signed(passages[i]) < base + _WINDOW:
        offset = unsigned(signed(passages[i]) - base)
        before, score = room.sums[offset], weight * scores[i]
        is_new = (before == 0) & (score >= needed)
        room.sums[offset] = before + score * single(is_new | (before != 0))
        room.candidates[unsigned(found)] = offset
        found += is_new
        i += unsigned(1)
    room.cursors[term] = i
    return found


@helper
def _prune(needed: float, room: _Room, found: int) -> int:
    kept = signed(0)
    for i in range(found):
        room.candidates[unsigned(kept)] = offset = room.candidates[i]
        is_kept = room.sums[offset] >= needed
        room.sums[offset] *= single(is_kept)
        kept += is_kept
    return kept


@helper
def _look_up(arena: Arena, term: int, base: int, room: _Room, found: int) -> None:
    """Add a term to the candidates that have it, in the cheapest of three ways."""
    passages, scores = _postings(arena, room, term)
    weight = room.weights[term]
    bitmap = signed(arena.cells[room.starts[term] + BITMAP])
    if bitmap:
        cells = view(arena.cells, bitmap + 2 * (base >> 5), len(arena.cells))
        for i in range(found):
            offset = signed(room.candidates[i])
            bits, bit = signed(cells[unsigned(2 * (offset >> 5))]), offset & 31
            if bits >> bit & 1:
                before = signed(cells[unsigned(2 * (offset >> 5) + 1)])
                at = before + count_ones(bits & (1 << bit) - 1)
                room.sums[unsigned(offset)] += weight * scores[unsigned(at)]
        return
    first = lower_bound(passages, room.cursors[term], len(scores), base)
    room.cursors[term] = last = lower_bound(passages, first, len(scores), base + _WINDOW)
    if last - first < _SEARCH_COST * found:
        for i in range(first, last):
            place = unsigned(signed(passages[unsigned(i)]) - base)
            if room.sums[place] != 0:
                room.sums[place] += weight * scores[unsigned(i)]
        return
    for i in range(found):
        offset = signed(room.candidates[i])
        at = lower_bound(passages, first, last, base + offset)
        if passages[unsigned(at)] == base + offset:
            room.sums[unsigned(offset)] += weight * scores[unsigned(at)]


@helper
def _collect(
    arena: Arena,
    scope: Scope,
    base: int,
    threshold: float,
    room: _Room,
    found: int,
    count: int,
    worst: int,
    k: int,
) -> tuple[int, int]:
    """Turn the candidates into keys. Returns the new count, and the k-th best key known."""
    keys, owners = room.keys, arena.owners
    found = _prune(max(threshold, single(2 * _ALMOST_ZERO)), room, found)
    for i in range(found):
        offset = room.candidates[i]
        passage = base + signed(offset)
        key = make_key(room.sums[offset], passage)
        room.sums[offset] = 0
        document = signed(owners[passage]) if len(owners) else passage
        if key > worst or (len(scope.documents) and not scope.documents[document]):
            continue
        if len(owners):
            at = signed(room.key_of[document])
            if at < count and owners[key_row(keys[at])] == document:
                keys[at] = min(keys[at], key)
                continue
            room.key_of[document] = count
        keys[unsigned(count)] = key
        count += 1
        if count == 2 * k + 8:
            count, worst = k, _cut(owners, room, count, k)
    if count >= k + k // 4:
        count, worst = k, _cut(owners, room, count, k)
    return count, worst


@helper
def _cut(owners: U32, room: _Room, count: int, k: int) -> int:
    worst = keep_best(room.keys, count, k)
    for i in range(k if len(owners) else 0):
        room.key_of[owners[key_row(room.keys[i])]] = i
    return worst


@helper
def _postings(arena: Arena, room: _Room, term: int) -> tuple[U32, F32]:
    start = room.starts[term]
    return postings_at(arena, start, signed(arena.cells[start]))


@helper
def lower_bound(passages: U32, start: int, stop: int, target: int) -> int:
    """The first place in `[start, stop]` whose passage is at least `target`; `stop` if none is.

    Branch-free: the comparison is a coin toss, so a wrong guess costs more than the loads.
    """
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half & -signed(passages[unsigned(start + half - 1)] < target)
        size -= half
    return start + (size > 0 and passages[unsigned(start)] < target)
