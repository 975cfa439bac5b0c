"""Reading stretches of many records in one compiled call, as a list of hits needs.

The LZ4 library decodes only whole blocks. Stopping at a stretch's end halves that work.
"""

from collections.abc import Sequence

import numpy as np

from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.lanes import LINE, fetch_all
from vicinal.kernels.machine import (
    copy_bytes,
    load_word,
    prefetch,
    signed,
    store_word,
    unsigned,
    view,
)
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, Strings
from vicinal.kernels.types import I64, U8, U32
from vicinal.store.records import BLOCK_BITS, BLOCK_PADDING, Blocks, Records

#: The columns of a stretch: which `Records` it is in, and its bytes there.
TABLE, START, END = range(3)

_VERIFIED, _UNVERIFIED = -1, -2  # the checksums of the blocks that were read
_LARGEST_BLOCK = 1 << max(BLOCK_BITS.values())
_SCRATCH = _LARGEST_BLOCK + 64  # as decoding may write past what it needs
_LONG = 15  # a length that goes on in the next bytes
_SHORTEST_MATCH = 4


class Gatherer:
    def __init__(self, tables: Sequence[Records]) -> None:
        self._tables, self._blocks = tables, Pinned(*(table.blocks for table in tables))
        self.address = self._blocks.address

    def read(self, wanted: I64, size: int) -> Strings:
        """The stretches `wanted[row, column]`, a row after another. They have `size` bytes in all.

        A column's are read in turn, and may then share a block.
        """
        data = np.empty(size + len(PADDING) + _SCRATCH, np.uint8)
        bounds = np.empty(wanted.size // 3 + 1, np.uint32)
        if (outcome := _gather(self.address, wanted, data, bounds)) != _VERIFIED:
            for number, (table, start, end) in enumerate(wanted.reshape(-1, 3).tolist()):
                if start != end or number == outcome:
                    self._tables[table].verify(start, end, is_readable=number != outcome)
        return Strings(data[: size + len(PADDING)], bounds)


@helper
def note_record(address: int, table: int, number: int, stretch: I64) -> int:
    """Make a stretch of a whole record, and return its size. Damage is left for `read` to find."""
    blocks = unpin(Blocks, address, table)
    start, end = signed(blocks.bounds[number]), signed(blocks.bounds[number + 1])
    stretch[TABLE], stretch[START], stretch[END] = table, start, end
    return end - start if start <= end <= blocks.size else 0


@kernel
def _gather(address: int, wanted: I64, out: U8, bounds: U32) -> int:
    """Returns `_VERIFIED`, `_UNVERIFIED`, or the number of a stretch that makes no sense."""
    (rows, columns, _), room, bounds[0] = wanted.shape, len(out) - _SCRATCH, 0
    for i in range(rows * columns):
        stretch = wanted[i // columns, i % columns]
        blocks, start, end = unpin(Blocks, address, stretch[TABLE]), stretch[START], stretch[END]
        if not start <= end <= blocks.size:
            return i
        bounds[i + 1] = bounds[i] + end - start
        prefetch(blocks.block_bounds, start >> blocks.bits)
    raw, held, size, outcome = view(out, room, len(out)), -1, signed(0), _VERIFIED
    for column in range(columns):
        for row in range(rows):
            _expect(address, wanted[row, min(column + 1, columns - 1)])
            stretch, at = wanted[row, column], signed(bounds[row * columns + column])
            blocks, start = unpin(Blocks, address, stretch[TABLE]), stretch[START]
            while start < stretch[END]:
                block, offset = start >> blocks.bits, start & (1 << blocks.bits) - 1
                needed = min(offset + stretch[END] - start, 1 << blocks.bits)
                if held != stretch[TABLE] << 32 | block or size < needed:
                    held, size = stretch[TABLE] << 32 | block, _decode(blocks, block, raw, needed)
                if size < needed:
                    return signed(row * columns + column)
                outcome = outcome if blocks.is_verified[block] else _UNVERIFIED
                copy_bytes(out, at, raw, offset, needed - offset)
                at, start = at + needed - offset, start + needed - offset
    store_word(out, room - 8, 0)
    return outcome


@helper
def _expect(address: int, stretch: I64) -> None:
    """Start loading about as much of a stretch's first block as will be decoded."""
    if stretch[START] < stretch[END]:
        blocks = unpin(Blocks, address, stretch[TABLE])
        block, whole = stretch[START] >> blocks.bits, 1 << blocks.bits
        start, stop = signed(blocks.block_bounds[block]), signed(blocks.block_bounds[block + 1])
        size = min(stop - start, whole) * min(stretch[END] - block * whole, whole) >> blocks.bits
        fetch_all(view(blocks.data, start, start + size + LINE))


@routine
def _decode(blocks: Blocks, block: int, out: U8, needed: int) -> int:
    """Decode an LZ4 block until `needed` bytes are there, and return how many are, or -1."""
    data, at, size = blocks.data, signed(blocks.block_bounds[block]), signed(0)
    stop = min(signed(blocks.block_bounds[block + 1]), len(data) - BLOCK_PADDING)
    while size < needed and at < stop:
        token = signed(data[unsigned(at)])
        literals, matched = token >> 4, (token & _LONG) + _SHORTEST_MATCH
        back = load_word(data, at + 1 + literals) & 0xFFFF
        is_short = (literals < _LONG) & (token & _LONG < _LONG) & (at + literals + 3 <= stop)
        if is_short & (back >= 8) & (back <= size + literals):
            # As most are. Copying a fixed number of bytes spares the branches.
            _copy_words(out, size, data, at + 1, 2)
            _copy_words(out, size + literals, out, size + literals - back, 3)
            at, size = at + literals + 3, size + literals + matched
        else:
            at, size = _any_sequence(data, at, stop, out, size, needed)
    return size


@helper
def _any_sequence(data: U8, at: int, stop: int, out: U8, size: int, needed: int) -> tuple[int, int]:
    """Decode some literals and then a match. Returns the new `at` and `size`."""
    token = signed(data[unsigned(at)])
    at, count = _length(data, at + 1, stop, token >> 4)
    if at + count > stop or size + count > _LARGEST_BLOCK:
        return stop, -1
    copy_bytes(out, size, data, at, count)
    at, size = at + count, size + count
    if at + 2 > stop:  # the last sequence has no match
        return stop, size
    start = size - (load_word(data, at) & 0xFFFF)
    at, count = _length(data, at + 2, stop, token & _LONG)
    if not 0 <= start < size:
        return stop, -1
    end = min(size + count + _SHORTEST_MATCH, needed)
    while size < end:  # a match may repeat itself, and then each copy is twice the last
        count = min(size - start, end - size)
        copy_bytes(out, size, out, start, count)
        size += count
    return at, size


@helper
def _length(data: U8, at: int, stop: int, length: int) -> tuple[int, int]:
    """Where a length ends, and the length."""
    goes_on = length == _LONG
    while goes_on and at < stop:
        byte = signed(data[unsigned(at)])
        at, length, goes_on = at + 1, length + byte, byte == 255
    return at, length


@helper
def _copy_words(out: U8, at: int, data: U8, start: int, count: int) -> None:
    for word in range(count):
        store_word(out, at + 8 * word, load_word(data, start + 8 * word))
