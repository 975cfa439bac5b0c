"""Reading from LZ4 blocks in compiled loops. It trusts no stored byte.

The LZ4 library decodes only whole blocks. Stopping where the wanted bytes end halves that work.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.hashing import hash_bytes
from vicinal.kernels.machine import copy_bytes, load_word, signed, store_word, unsigned
from vicinal.kernels.types import U8, U32, Mask

#: The bytes of a block before compression, as a power of two. A record may straddle blocks.
#: Larger ones compress better, and take longer to read one record from.
BLOCK_BITS = {"texts": 13, "metadata": 11, "layouts": 11}
BLOCK_PADDING = 24  # bytes after the last block, which a decoder may read

_LARGEST_BLOCK = 1 << max(BLOCK_BITS.values())
#: The room that a block is decoded in, as decoding may write past what it needs.
SCRATCH = _LARGEST_BLOCK + 64

_LONG = 15  # a length that goes on in the next bytes
_SHORTEST_MATCH = 4


class Blocks(NamedTuple):
    bounds: U32  # of the records, before compression
    size: int  # the last of those
    bits: int  # of a block's size
    data: U8
    block_bounds: U32
    checksums: U32
    is_verified: Mask


def checksums_of(data: U8, block_bounds: U32) -> U32:
    checksums = np.empty(len(block_bounds) - 1, np.uint32)
    _checksums(data, block_bounds, checksums)
    return checksums


@kernel
def _checksums(data: U8, block_bounds: U32, out: U32) -> None:
    for block in range(len(out)):
        out[block] = hash_bytes(data, *_extent(data, block_bounds, block))


@helper
def copy_stretch(blocks: Blocks, start: int, end: int, raw: U8, held: int, out: U8, at: int) -> int:
    """Copy some of the bytes to `out[at:]`, verifying each block on its first use.

    `raw` has a block decoded up to the byte `held`, or that is zero. Returns its new value, or -1.
    """
    while start < end:
        block = start >> blocks.bits
        first = block << blocks.bits
        stop = min(end, first + (1 << blocks.bits))
        if held < stop or held - 1 >> blocks.bits != block:
            held = stop
            if not _is_intact(blocks, block) or _decode(blocks, block, raw, stop - first) < 0:
                return -1
        copy_bytes(out, at, raw, start - first, stop - start)
        at, start = at + stop - start, stop
    return held


@helper
def _is_intact(blocks: Blocks, block: int) -> bool:
    if not blocks.is_verified[block]:
        checksum = hash_bytes(blocks.data, *_extent(blocks.data, blocks.block_bounds, block))
        blocks.is_verified[block] = checksum == blocks.checksums[block]
    return bool(blocks.is_verified[block])


@helper
def _extent(data: U8, block_bounds: U32, block: int) -> tuple[int, int]:
    stop = min(signed(block_bounds[block + 1]), len(data) - BLOCK_PADDING)
    return min(signed(block_bounds[block]), stop), stop


@routine
def _decode(blocks: Blocks, block: int, out: U8, needed: int) -> int:
    """Decode an LZ4 block until `needed` bytes are there. Returns 0, or -1 if they cannot be."""
    data, size = blocks.data, signed(0)
    at, stop = _extent(data, blocks.block_bounds, block)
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
    return -signed(size < needed)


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
