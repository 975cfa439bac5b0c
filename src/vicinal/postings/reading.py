"""Reading postings from all segments as if from one.

Stored lists are decoded only here and in `occurrences`, and none of their bytes is trusted.
Passages are numbered through the segments in order. A kernel reports a list that makes no sense
as the complement of its segment's number.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vicinal.errors import DamagedError
from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.hashing import StringSet, find, first_slot, hash_bytes
from vicinal.kernels.machine import prefetch, signed, unsigned, view
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.rows import Rows
from vicinal.kernels.strings import bounds_of, padded
from vicinal.kernels.types import I64, U8, U32
from vicinal.postings.index import Index
from vicinal.postings.packing import unpack, unpack_pair

DELETED = 0xFFFFFFFF  # in place of a passage's length

_MOST_TOKENS = 1 << 53  # which only a damaged count exceeds


class Stored(NamedTuple):
    terms: StringSet
    lists: U8
    list_bounds: U32
    lengths: U32  # by passage


class Shelf(NamedTuple):
    """The segments as kernels see them."""

    segments: int  # their address
    bases: U32  # the number of each segment's first passage, and then their total
    passages: int
    live: int  # of those
    tokens: int  # the sum of their lengths


class Lengths(NamedTuple):
    """Those of one segment's passages."""

    of: U32  # by their numbers on the shelf
    stop: int  # where those end


class Reader:
    def __init__(
        self, indexes: Sequence[Index], files: Sequence[str], deleted: Sequence[U32 | I64]
    ) -> None:
        self.indexes, self._files = indexes, files
        stored, tokens = [], sum(index.total_length.item() for index in indexes)
        for index, passages in zip(indexes, deleted, strict=True):
            lengths = index.lengths
            if len(passages):
                tokens -= int(lengths[passages].sum())
                (lengths := lengths.copy())[passages] = DELETED
            stored.append(Stored(index.terms, index.lists, index.list_bounds, lengths))
        self._segments, sizes = Pinned(*stored), [len(index.lengths) for index in indexes]
        #: The most passages of a segment.
        self.longest = max(sizes, default=0)
        live = sum(sizes) - sum(map(len, deleted))
        tokens = min(max(tokens, 0), _MOST_TOKENS)
        self.shelf = Shelf(self._segments.address, bounds_of(sizes), sum(sizes), live, tokens)

    def length(self, passage: int) -> int:
        segment = int(self.shelf.bases.searchsorted(passage, "right")) - 1
        return int(self.indexes[segment].lengths[passage - self.shelf.bases[segment]])

    def frequency(self, term: bytes) -> int:
        """How many live passages have a term. Unless some are deleted, it decodes no list."""
        passages, counts = np.empty((2, self.shelf.passages), np.uint32)
        numbers = np.empty(len(self.indexes), np.int64)
        self.check(df := _frequency(self.shelf, padded(term), numbers, passages, counts))
        return df

    def frequencies(self) -> I64:
        """For a reader of one segment: how many live passages have each of its terms."""
        terms = np.arange(self.indexes[0].terms.strings.size)
        return self._count(terms, Rows.empty())[1]

    def count_matrix(self, terms: I64) -> Rows:
        """For a reader of one segment: how often each passage has each of these terms."""
        sizes, _ = self._count(terms, Rows.empty())
        starts = np.append(0, sizes.cumsum())
        rows = Rows(
            starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32), len(terms)
        )
        self._count(terms, rows)
        return rows

    def _count(self, terms: I64, out: Rows) -> tuple[I64, I64]:
        sizes, df = np.zeros(self.shelf.passages, np.int64), np.empty(len(terms), np.int64)
        passages, counts = np.empty((2, len(sizes)), np.uint32)
        self.check(_transpose(self.shelf, terms, passages, counts, sizes, df, out))
        return sizes, df

    def check(self, result: int) -> None:
        if result < 0:
            raise DamagedError(self._files[~result], "a posting list makes no sense")


@helper
def expect_term(shelf: Shelf, data: U8, start: int, end: int) -> None:
    """Start loading what `locate_term` will need first."""
    hashed = hash_bytes(data, start, end)
    for segment in range(len(shelf.bases) - 1):
        terms = unpin(Stored, shelf.segments, segment).terms
        prefetch(terms.slots, first_slot(terms, hashed))


@helper
def locate_term(shelf: Shelf, data: U8, start: int, end: int, numbers: I64) -> int:
    """Note the number of `data[start:end]` in each segment, and return its count of postings.

    The first loop asks for the memory of the second, so the segments wait for theirs side by side.
    """
    hashed, segments, total = hash_bytes(data, start, end), len(shelf.bases) - 1, signed(0)
    for segment in range(segments):
        stored = unpin(Stored, shelf.segments, segment)
        numbers[segment] = number = find(stored.terms, data, start, end, hashed)
        if number >= 0:
            prefetch(stored.lists, signed(stored.list_bounds[number]))
    for segment in range(segments):
        if numbers[segment] >= 0:
            df, _, at = open_list(shelf, segment, numbers[segment])
            if at < 0:
                return ~segment
            total += df
    return total


@helper
def read_term(shelf: Shelf, numbers: I64, passages: U32, counts: U32) -> int:
    """Decode the live postings of a located term, and return how many there are."""
    size = signed(0)
    for segment in range(len(shelf.bases) - 1):
        if numbers[segment] >= 0:
            df, _, at = open_list(shelf, segment, numbers[segment])
            part, its_counts = view(passages, size, size + df), view(counts, size, size + df)
            if read_postings(shelf, segment, at, part, its_counts) < 0:
                return ~segment
            is_all_live = shelf.live == shelf.passages
            size += df if is_all_live else _keep_live(shelf, segment, part, its_counts)
    return size


@helper
def _keep_live(shelf: Shelf, segment: int, passages: U32, counts: U32) -> int:
    lengths, live = lengths_in(shelf, segment).of, signed(0)
    for i in range(len(passages)):
        passages[unsigned(live)], counts[unsigned(live)] = passages[i], counts[i]
        live += lengths[passages[i]] != DELETED
    return live


@helper
def lengths_in(shelf: Shelf, segment: int) -> Lengths:
    lengths, base = unpin(Stored, shelf.segments, segment).lengths, signed(shelf.bases[segment])
    return Lengths(view(lengths, -base, len(lengths)), base + len(lengths))


@helper
def open_list(shelf: Shelf, segment: int, term: int) -> tuple[int, int, int]:
    """A list's length, its number of forms, and where its postings start, or -1 for that."""
    stored = unpin(Stored, shelf.segments, segment)
    if term >= len(stored.list_bounds):
        return 0, 0, -1
    df, forms, at = unpack_pair(stored.lists, signed(stored.list_bounds[term]))
    size = signed(shelf.bases[segment + 1]) - signed(shelf.bases[segment])
    return (df, forms, at) if df <= size and 0 < forms <= 1 << 16 else (0, 0, -1)


@routine
def read_postings(shelf: Shelf, segment: int, at: int, passages: U32, counts: U32) -> int:
    """Fill `passages`, and `counts` less one. Returns where the occurrences start, or -1."""
    data = unpin(Stored, shelf.segments, segment).lists
    at = unpack(data, at, passages, len(passages))
    at = unpack(data, at, counts, len(counts))
    passage = signed(shelf.bases[segment]) - 1
    for i in range(len(passages)):
        passages[i] = passage = passage + (signed(passages[i]) + 1)
    return at if passage < shelf.bases[segment + 1] else -1


@kernel
def _frequency(shelf: Shelf, term: U8, numbers: I64, passages: U32, counts: U32) -> int:
    df = locate_term(shelf, term, signed(0), len(term) - 8, numbers)
    is_final = df <= 0 or shelf.live == shelf.passages
    return df if is_final else read_term(shelf, numbers, passages, counts)


@kernel
def _transpose(
    shelf: Shelf, terms: I64, passages: U32, counts: U32, sizes: I64, df: I64, out: Rows
) -> int:
    """Count the terms of each passage and the passages of each term; fill `out` if it has rows."""
    for column in range(len(terms)):
        df[column] = read_term(shelf, view(terms, column, column + 1), passages, counts)
        if df[column] < 0:
            return signed(df[column])
        for i in range(df[column]):
            if len(out.values):
                at = unsigned(out.starts[passages[i]] + sizes[passages[i]])
                out.columns[at], out.values[at] = column, counts[i] + 1
            sizes[passages[i]] += 1
    return 0
