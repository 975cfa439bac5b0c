"""Where terms occur: for phrases and prefixes. Like `reading`, it trusts no stored byte.

A *place* is `passage << 32 | position`.
"""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import signed, unsigned, view
from vicinal.kernels.ordered import lower_bound
from vicinal.kernels.pinning import unpin
from vicinal.kernels.types import I64, U8, U32
from vicinal.postings.packing import BLOCK, pass_block, unpack
from vicinal.postings.plans import Pattern
from vicinal.postings.reading import (
    DELETED,
    Reader,
    Shelf,
    Stored,
    lengths_in,
    open_list,
    read_postings,
)
from vicinal.postings.sources import TERM_BITS, TERM_MASK, Finder, Sources
from vicinal.text.analyzer import PREFIX

_MOST_PLACES, _MOST_TERMS = 1 << 24, 2000  # that are remembered
_MOST_GLANCES = 3  # at parts of a term, which by then have cost as much as reading it all
_FEW_POSTINGS = 500  # which are read all at once
_EVERY_FORM, _SOME_FORMS, _ONLY_PASSAGES = range(3)
_ANYWHERE = np.empty(0, np.int64)


class _List(NamedTuple):
    """One whose postings have been read."""

    data: U8
    at: int  # where its occurrences start
    forms: int
    occurrences: int
    passages: U32
    counts: U32  # each less one


class Occurrences:
    """Safe for many threads."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._known, self._held = reader, dict[str, I64](), 0
        self._glances = Counter[str]()

    def matches(self, pattern: Pattern) -> I64:
        """A place in each live match of a pattern, in order. It starts from the rarest term."""
        parts = [(self._known.get(term), term, at) for term, at in pattern]
        found = [(self._finder.sources_of(t) if p is None else p, at) for p, t, at in parts]
        (rarest, first), *others = sorted(found, key=lambda part: _size(part[0]))
        starts = self._places(rarest, _ANYWHERE)
        for other, at in others:
            if len(starts):
                starts = followed(starts, self._places(other, starts), at - first)
        return starts

    def passages(self, prefix: str) -> U32:
        """The passage of each live occurrence, in order."""
        places = self._read(self._finder.sources_of(prefix), _ONLY_PASSAGES, _ANYWHERE)
        passages = places.view(np.uint32)[1::2].copy()
        passages.sort()
        return passages

    def terms_starting(self, prefix: str) -> list[bytes]:
        """The terms of the words that start so."""
        found = set[bytes]()
        for source in np.unique(self._finder.sources_of(PREFIX + prefix).listed >> 16).tolist():
            terms = self._reader.indexes[source >> TERM_BITS].terms.strings
            if (number := source & TERM_MASK) < terms.size:
                found.add(terms.at(number))
        return sorted(found)

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._reader)

    def _places(self, sources: Sources | I64, near: I64) -> I64:
        """In order: all of them, or at least those in the passages of `near`."""
        if not isinstance(sources, Sources):
            return sources
        term, is_prefix = sources.term, sources.term.startswith(PREFIX)
        if sources.postings <= _FEW_POSTINGS or self._glances[term] >= _MOST_GLANCES:
            near = _ANYWHERE
        places = self._read(sources, _SOME_FORMS if is_prefix else _EVERY_FORM, near)
        places = np.sort(places) if is_prefix else places
        if len(self._known) + len(self._glances) > _MOST_TERMS or self._held > _MOST_PLACES:
            self._known, self._held, self._glances = {}, 0, Counter()
        if len(near):
            self._glances[term] += 1
        else:
            self._known[term], self._held = places, self._held + len(places)
        return places

    def _read(self, sources: Sources, way: int, near: I64) -> I64:
        shelf, size = self._finder.shelf, 2 * sources.postings + BLOCK
        cells = np.empty(2 * min(sources.postings, self._reader.longest), np.uint32)
        while True:
            places = np.empty(BLOCK + size, np.int64)
            chosen = np.zeros(1 << 16 if way != _EVERY_FORM else 1, np.uint8)
            size = _read_places(shelf.address, sources.listed, way, near, cells, chosen, places)
            self._reader.check(size)
            if BLOCK + size <= len(places):
                return places[BLOCK : BLOCK + size]


def _size(part: Sources | I64) -> int:
    return part.postings if isinstance(part, Sources) else len(part)


def followed(starts: I64, places: I64, distance: int) -> I64:
    """Those of some places that have one of the others at a distance. Quick if they are few."""
    kept = np.empty(len(starts), np.int64)
    return kept[: _keep_followed(starts, places, distance, kept)]


@kernel
def _keep_followed(starts: I64, places: I64, distance: int, out: I64) -> int:
    count, at, stride = 0, signed(0), len(places) // max(len(starts), 1) + 1
    for start in starts:
        wanted, reach = start + distance, stride
        while at + reach < len(places) and places[at + reach] < wanted:
            at, reach = at + reach, 2 * reach
        at = lower_bound(view(places, 0, min(at + reach, len(places))), at, wanted)
        out[count] = start
        count += at < len(places) and places[at] == wanted
    return count


@kernel
def _read_places(
    shelf_at: int, sources: I64, way: int, near: I64, cells: U32, chosen: U8, out: I64
) -> int:
    """Write the sources' live places after the first `BLOCK` of `out`, which is scratch space.

    Returns how many there are or, once they may not fit, the room for another try.
    """
    shelf, size, row = unpin(Shelf, shelf_at, 0), signed(BLOCK), 0
    while row < len(sources):
        listed, first_row = sources[row] >> 16, row
        while row < len(sources) and sources[row] >> 16 == listed:
            row += 1
        segment, nearby = listed >> TERM_BITS, near
        if len(near):
            start = lower_bound(near, signed(0), signed(shelf.bases[segment]) << 32)
            stop = lower_bound(near, start, signed(shelf.bases[segment + 1]) << 32)
            nearby = view(near, start, stop)
            if start == stop:
                continue
        df, forms, at = open_list(shelf, segment, listed & TERM_MASK)
        passages, counts, total = view(cells, 0, df), view(cells, df, 2 * df), df
        at = read_postings(shelf, segment, at, passages, counts)
        data, lengths = unpin(Stored, shelf.segments, segment).lists, lengths_in(shelf, segment).of
        for i in range(df):
            total += signed(counts[i])
        if at < 0 or total > BLOCK * len(data):
            return signed(~segment)
        if size + total >= len(out):
            return 4 * (size + total)
        if way == _ONLY_PASSAGES and row - first_row == forms:
            size = _write_passages(lengths, passages, counts, out, size)
            continue
        wanted = view(chosen, 0, 0 if way == _EVERY_FORM else len(chosen))
        _choose(wanted, view(sources, first_row, row), signed(1))
        stored = _List(data, at, forms, total, passages, counts)
        size = _write_places(lengths, stored, wanted, nearby, out, size)
        _choose(wanted, view(sources, first_row, row), signed(0))
        if size < 0:
            return signed(~segment)
    return size - BLOCK


@helper
def _choose(wanted: U8, sources: I64, mark: int) -> None:
    for i in range(len(sources) if len(wanted) else 0):
        wanted[sources[i] & 0xFFFF] = mark


@helper
def _write_passages(lengths: U32, passages: U32, counts: U32, out: I64, size: int) -> int:
    for i in range(len(passages)):
        count, place = signed(counts[i]) + 1, signed(passages[i]) << 32
        out[unsigned(size)] = place
        for more in range(1, count):
            out[unsigned(size + more)] = place
        size += count * (lengths[passages[i]] != DELETED)
    return size


@helper
def _write_places(lengths: U32, stored: _List, wanted: U8, near: I64, out: I64, size: int) -> int:
    """Of the `wanted` forms and the passages of `near`, where those are given. -1 for nonsense."""
    data, at, forms, left, passages, counts = stored
    used, next_near = signed(BLOCK), 0  # `used` counts from the start of the block in `out`
    for i in range(len(passages)):
        passage, position, count = signed(passages[i]), 0, signed(counts[i]) + 1
        if len(near):
            while next_near + 1 < len(near) and near[unsigned(next_near)] >> 32 < passage:
                next_near += 1
            if near[unsigned(next_near)] >> 32 != passage:
                used += count
                continue
        is_live = lengths[unsigned(passage)] != DELETED
        for _ in range(count):
            if used >= BLOCK:
                while used >= 2 * BLOCK:
                    at, left, used = pass_block(data, at), left - BLOCK, used - BLOCK
                at, left, used = unpack(data, at, out, min(left, BLOCK)), left - BLOCK, used - BLOCK
                if at < 0:
                    return -1
            value, used = out[unsigned(used)], used + 1
            step = value if forms == 1 else signed(unsigned(value) // unsigned(forms))
            position += step
            out[unsigned(size)] = passage << 32 | position & 0x7FFFFFFF
            size += is_live and (not len(wanted) or wanted[value - step * forms & 0xFFFF] != 0)
    return size
