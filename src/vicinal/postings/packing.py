"""Bit-packing: integers in blocks of 128, each block one byte of width and then its values."""

from vicinal.kernels.compiler import helper, routine
from vicinal.kernels.machine import bit_length, load_word, signed, store_word, unsigned
from vicinal.kernels.types import I64, U8, U32

BLOCK = 128
_WIDEST = 56  # a value then fits one eight-byte load at any bit offset


@routine
def pack(values: I64, count: int, out: U8, at: int) -> int:
    """Write `values[:count]` to `out[at:]` and return where they end. May spill eight bytes."""
    first = 0
    while first < count:
        last = min(first + BLOCK, count)
        any_bit = 0
        for i in range(first, last):
            any_bit |= values[unsigned(i)]
        width = bit_length(any_bit)
        out[at] = width
        at += 1
        pending, filled = 0, 0
        for i in range(first, last):
            pending |= values[unsigned(i)] << filled
            filled += width
            store_word(out, at, pending)
            at += filled >> 3
            pending >>= filled & ~7
            filled &= 7
        at += filled > 0
        first = last
    return at


@routine
def unpack(data: U8, at: int, values: I64 | U32, count: int) -> int:
    """Read `count` values from `data[at:]` and return where they end.

    Returns -1, and passes an `at` of -1 on, where the data or `values` is too short.
    """
    if at < 0 or count > len(values):
        return -1
    first = 0
    while first < count:
        size = min(BLOCK, count - first)
        width = signed(data[at]) if at < len(data) else _WIDEST + 1
        end = at + 1 + (size * width + 7 >> 3)
        if width > _WIDEST or end + 8 > len(data):
            return -1
        bit, mask = 8 * (at + 1), (1 << width) - 1
        in_fours = size & -4 if 4 * width <= _WIDEST else 0
        for i in range(first, first + in_fours, 4):
            word = load_word(data, bit >> 3) >> (bit & 7)
            for j in range(4):
                values[unsigned(i + j)] = word >> j * width & mask
            bit += 4 * width
        for i in range(first + in_fours, first + size):
            values[unsigned(i)] = load_word(data, bit >> 3) >> (bit & 7) & mask
            bit += width
        first += size
        at = end
    return at


@helper
def pass_block(data: U8, at: int) -> int:
    """Where a full block ends. Whether it is there at all is for the next `unpack` to find."""
    return at + 1 + BLOCK // 8 * signed(data[at]) if 0 <= at < len(data) else -1


@helper
def unpack_pair(data: U8, at: int) -> tuple[int, int, int]:
    """`unpack` for two values of at most 28 bits, which are returned before where they end."""
    if at + 9 > len(data) or data[at] > _WIDEST // 2:
        return 0, 0, -1
    word, width = load_word(data, at + 1), signed(data[at])
    mask = (1 << width) - 1
    return word & mask, word >> width & mask, at + 1 + (2 * width + 7 >> 3)
