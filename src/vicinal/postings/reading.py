"""Reading postings from all segments as if from one.

This is the one place where stored lists are decoded, and it trusts none of their bytes.
Passages are numbered through the segments in order, and deleted ones are left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vicinal.errors import DamagedError
from vicinal.kernels.addresses import address_table
from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.hashing import StringSet, find, hash_bytes
from vicinal.kernels.machine import array_at, signed, unsigned, view
from vicinal.kernels.strings import bounds_of, padded
from vicinal.kernels.types import I64, U8, U32
from vicinal.postings.index import Index
from vicinal.postings.packing import BLOCK, unpack

DELETED = 0xFFFFFFFF  # in place of a passage's length


class Shelf(NamedTuple):
    """The segments as kernels see them, and room to decode one list."""

    addresses: I64
    bases: U32  # the number of each segment's first passage
    lengths: U32  # by passage
    passages: I64
    counts: I64


class Reader:
    """For one thread at a time."""

    def __init__(self, indexes: Sequence[Index], files: Sequence[str], deleted: I64) -> None:
        self._indexes, self._files = indexes, files
        lengths = np.concatenate([np.empty(0, np.uint32), *(index.lengths for index in indexes)])
        lengths[deleted] = 0
        self.live = len(lengths) - len(deleted)
        self.mean_length = int(lengths.sum()) / max(self.live, 1) or 1.0
        lengths[deleted] = DELETED
        self.shelf = Shelf(
            address_table([(*index.terms, index.lists, index.list_bounds) for index in indexes], 5),
            bounds_of([len(index.lengths) for index in indexes]),
            lengths,
            *np.empty((2, len(lengths) + 2), np.int64),
        )

    def term_places(self, term: bytes) -> I64:
        """Every occurrence of a term, in order, as `passage << 32 | position`."""
        wanted = np.empty((len(self._indexes), 3), np.int64)
        return self._places(wanted[: _locate(self.shelf, padded(term), wanted)])

    def prefix_places(self, prefix: bytes) -> I64:
        """Every occurrence of a word that starts with `prefix`, in no order."""
        rows = [np.empty((0, 3), np.int64)]
        for segment, index in enumerate(self._indexes):
            words = index.words_starting(prefix)
            terms, forms = index.word_terms[words], index.word_forms[words]
            found = np.column_stack([np.full(len(words), segment, np.int64), terms, forms])
            rows.append(found[np.argsort(terms)])
        return self._places(np.concatenate(rows))

    def check(self, result: int) -> None:
        """Kernels report a list that makes no sense as the complement of its segment's number."""
        if result < 0:
            raise DamagedError(self._files[~result], "a posting list makes no sense")

    def _places(self, wanted: I64) -> I64:
        places, block = np.empty(1 << 16, np.int64), np.empty(BLOCK, np.int64)
        while True:
            chosen = np.zeros(1 << 16, np.uint8)
            size = _read_places(self.shelf, wanted, chosen, block, places)
            self.check(size)
            if size < len(places):
                return places[:size].copy()
            places = np.empty(8 * size, np.int64)


@helper
def read_term(shelf: Shelf, data: U8, start: int, end: int) -> int:
    """Put the live postings of the term `data[start:end]` on the shelf, and return their count."""
    hashed, size = hash_bytes(data, start, end), signed(0)
    for segment in range(len(shelf.addresses)):
        term = find(_terms_of(shelf, segment), data, start, end, hashed)
        if term < 0:
            continue
        df, _, at = _open_list(shelf, segment, term, size)
        if at < 0:
            return ~segment
        for i in range(size, size + df):
            shelf.passages[unsigned(size)] = passage = shelf.passages[unsigned(i)]
            shelf.counts[unsigned(size)] = shelf.counts[unsigned(i)] + 1
            size += shelf.lengths[unsigned(passage)] != DELETED
    return size


@routine
def _open_list(shelf: Shelf, segment: int, term: int, first: int) -> tuple[int, int, int]:
    """Put a list's passages and stored counts on the shelf, from `first` on.

    Returns its length, its number of forms, and where its occurrences start, or -1 for that.
    """
    data, bounds = _lists_of(shelf, segment)
    passages = view(shelf.passages, first, len(shelf.passages))
    at = signed(bounds[term]) if term < len(bounds) else -1
    at = unpack(data, at, passages, signed(2))
    df, forms = passages[0], passages[1]
    at = unpack(data, at, passages, df)
    at = unpack(data, at, view(shelf.counts, first, len(shelf.counts)), df)
    passage, any_gap = signed(shelf.bases[segment]) - 1, 0
    for i in range(df if at >= 0 else 0):
        any_gap |= passages[i]
        passages[i] = passage = passage + passages[i] + 1
    is_sound = any_gap < 1 << 24 and passage < shelf.bases[segment + 1] and 0 < forms <= 1 << 16
    return df, forms, at if is_sound else -1


@kernel
def _locate(shelf: Shelf, data: U8, wanted: I64) -> int:
    """List the segments that have a term, as rows for `_read_places`."""
    start, end, count = signed(0), len(data) - 8, 0
    hashed = hash_bytes(data, start, end)
    for segment in range(len(shelf.addresses)):
        term = find(_terms_of(shelf, segment), data, start, end, hashed)
        wanted[count, 0], wanted[count, 1], wanted[count, 2] = segment, term, -1
        count += term >= 0
    return count


@kernel
def _read_places(shelf: Shelf, wanted: I64, chosen: U8, block: I64, places: I64) -> int:
    """Collect the live occurrences of the rows (segment, term, form) of `wanted`.

    A form of -1 stands for all, and rows of one term are adjacent. Stops if `places` is full.
    """
    size, row = 0, 0
    while row < len(wanted):
        segment, term, first_row = wanted[row, 0], wanted[row, 1], row
        while row < len(wanted) and wanted[row, 0] == segment and wanted[row, 1] == term:
            chosen[wanted[row, 2] & 0xFFFF] = 1
            row += 1
        df, forms, at = _open_list(shelf, segment, term, signed(0))
        left, used = 0, BLOCK
        for i in range(df if at >= 0 else 0):
            left += shelf.counts[i] + 1
        for i in range(df if at >= 0 else 0):
            passage, position = shelf.passages[i], 0
            is_live = shelf.lengths[unsigned(passage)] != DELETED
            for _ in range(shelf.counts[i] + 1):
                if used == BLOCK:
                    at = unpack(_lists_of(shelf, segment)[0], at, block, min(left, BLOCK))
                    left, used = left - BLOCK, 0
                if at < 0 or size == len(places):
                    return ~segment if at < 0 else size
                step, form = (block[used], 0) if forms == 1 else divmod(block[used], forms)
                used += 1
                position += step
                places[unsigned(size)] = passage << 32 | position & 0x7FFFFFFF
                size += is_live and (wanted[first_row, 2] < 0 or chosen[form & 0xFFFF] != 0)
        if at < 0:
            return signed(~segment)
        for i in range(first_row, row):
            chosen[wanted[i, 2] & 0xFFFF] = 0
    return size


@helper
def _terms_of(shelf: Shelf, segment: int) -> StringSet:
    table = shelf.addresses
    return StringSet(
        array_at(table[segment, 0], table[segment, 1], np.uint8),
        array_at(table[segment, 2], table[segment, 3], np.uint32),
        array_at(table[segment, 4], table[segment, 5], np.uint32),
    )


@helper
def _lists_of(shelf: Shelf, segment: int) -> tuple[U8, U32]:
    table = shelf.addresses
    return (
        array_at(table[segment, 6], table[segment, 7], np.uint8),
        array_at(table[segment, 8], table[segment, 9], np.uint32),
    )
