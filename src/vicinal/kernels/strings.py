"""Many strings in one buffer, as kernels read them.

Every buffer ends in `PADDING` spare bytes, so that a kernel may move eight bytes at a time.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import load_word, signed, store_word, unsigned
from vicinal.kernels.types import I64, U8, U32, Mask

PADDING = bytes(8)
NEWLINE = 0x0A
SEPARATOR_BYTE = 0xFF  # which UTF-8 never uses
SEPARATOR = bytes([SEPARATOR_BYTE])


class Spans(NamedTuple):
    """String `i` is `data[starts[i]:ends[i]]`. Strings may overlap and come in any order."""

    data: U8
    starts: U32
    ends: U32

    def pick(self, chosen: U32 | I64 | Mask) -> "Spans":
        return Spans(self.data, self.starts[chosen], self.ends[chosen])

    def total_size(self) -> int:
        return int(self.ends.sum()) - int(self.starts.sum())


class Strings(NamedTuple):
    """String `i` is `data[bounds[i]:bounds[i + 1]]`."""

    data: U8
    bounds: U32

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def spans(self) -> Spans:
        return Spans(self.data, self.bounds[:-1], self.bounds[1:])

    def lengths(self) -> U32:
        """Of each string, in characters."""
        before = bounds_of(self.data & 0xC0 != 0x80)
        return np.diff(before[self.bounds])

    def at(self, number: int) -> bytes:
        return self.data[self.bounds[number] : self.bounds[number + 1]].tobytes()

    def to_list(self) -> list[bytes]:
        whole = self.data.tobytes()
        return [whole[start:end] for start, end in pairwise(self.bounds.tolist())]


def padded(data: bytes) -> U8:
    # Writable, like every array given to a kernel: a read-only one would be compiled for anew.
    return np.frombuffer(bytearray(data + PADDING), np.uint8)


def bounds_of(sizes: Sequence[int] | U32 | I64 | Mask) -> U32:
    bounds = np.zeros(len(sizes) + 1, np.uint32)
    np.add.accumulate(sizes, dtype=np.uint32, out=bounds[1:])
    return bounds


def ranges(firsts: I64, sizes: I64) -> I64:
    """The numbers of several ranges, one range after another."""
    shifts: I64 = np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
    return np.arange(len(shifts)) + shifts


def pack(items: Sequence[bytes]) -> Strings:
    data = np.frombuffer(bytearray().join([*items, PADDING]), np.uint8)
    if len(data) == len(PADDING):
        return Strings(data, np.zeros(len(items) + 1, np.uint32))
    return Strings(data, bounds_of(np.fromiter(map(len, items), np.uint32, len(items))))


def split_lines(lines: bytes) -> Spans:
    """The lines of a text in which every line ends in a newline."""
    data = padded(lines)
    ends = np.flatnonzero(data == NEWLINE).astype(np.uint32)
    return Spans(data, np.append(np.uint32(0), ends + 1)[:-1], ends)


def take(spans: Spans, chosen: U32) -> Strings:
    """The chosen strings, copied side by side."""
    return _copy(spans, chosen, 0)


def take_lines(spans: Spans, chosen: U32) -> bytes:
    """The chosen strings, each followed by a newline."""
    return _copy(spans, chosen, 1).data[: -len(PADDING)].tobytes()


def _copy(spans: Spans, chosen: U32, gap: int) -> Strings:
    picked = spans.pick(chosen)
    bounds = bounds_of(picked.ends - picked.starts + np.uint32(gap))
    strings = Strings(np.zeros(int(bounds[-1]) + len(PADDING), np.uint8), bounds)
    _copy_spans(picked, strings)
    return strings


@kernel
def _copy_spans(spans: Spans, out: Strings) -> None:
    for i in range(len(spans.starts)):
        start, end = signed(spans.starts[i]), signed(spans.ends[i])
        at = append_bytes(out.data, signed(out.bounds[i]), spans.data, start, end)
        out.data[at] = NEWLINE  # which the next string covers unless a gap was left
    store_word(out.data, len(out.data) - 8, 0)


@helper
def find_byte(data: U8, at: int, byte: int) -> int:
    """The first place from `at` that holds `byte`. There must be one."""
    while data[unsigned(at)] != byte:
        at += 1
    return at


@helper
def append_bytes(out: U8, at: int, data: U8, start: int, end: int) -> int:
    """Copy `data[start:end]` to `out[at:]` and return where it ends. May spill seven bytes."""
    done = 0
    while done < end - start:
        store_word(out, at + done, load_word(data, start + done))
        done += 8
    return at + end - start
