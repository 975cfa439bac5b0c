"""Numbering distinct strings: one hash table for words, terms and document ids.

The table is open-addressed with linear probing. A slot holds a string's number plus one in its
low bits and spare bits of its hash above them, so that most mismatches are seen without reading
the string. Tables are stored in segments, which makes the hash function part of the format.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import bit_length, load_word, signed, unsigned
from vicinal.kernels.strings import PADDING, Spans, Strings, append_bytes
from vicinal.kernels.types import I64, U8, U32

_MULTIPLIER = 0x2545F4914F6CDD1D


class StringSet(NamedTuple):
    """Distinct strings, numbered in order of first appearance, and their hash table."""

    data: U8
    bounds: U32
    slots: U32

    @property
    def strings(self) -> Strings:
        return Strings(self.data, self.bounds)

    @classmethod
    def with_room(cls, count: int, size: int) -> "StringSet":
        """An empty set that can take `count` strings of `size` bytes in all."""
        slots = np.zeros(count + count // 2 + 1, np.uint32)
        return cls(np.empty(size + len(PADDING), np.uint8), np.zeros(count + 1, np.uint32), slots)

    def first(self, count: int) -> "StringSet":
        """The set without its spare room, given how many strings it has."""
        data = np.append(self.data[: self.bounds[count]], np.frombuffer(PADDING, np.uint8))
        return StringSet(data, self.bounds[: count + 1], self.slots)


def number_strings(spans: Spans, expected: int | None = None) -> tuple[U32, StringSet]:
    """Each string's number, and the distinct strings. `expected` guesses how many those are."""
    total = len(spans.starts)
    room = total if expected is None else min(expected, total)
    numbers = np.empty(total, np.uint32)
    size = int(spans.ends.sum()) - int(spans.starts.sum())
    while True:
        found = StringSet.with_room(room, size)
        if (count := _number_strings(spans, found, numbers)) >= 0:
            return numbers, found.first(count)
        room = min(4 * room + 1, total)


def find_strings(known: StringSet, wanted: Strings) -> I64:
    """The number of each wanted string, or -1."""
    numbers = np.empty(wanted.size, np.int64)
    _find_strings(known, wanted, numbers)
    return numbers


@kernel
def _number_strings(spans: Spans, found: StringSet, numbers: U32) -> int:
    """Fill `found` and `numbers`. Returns the count of distinct strings, or -1 if out of room."""
    count = signed(0)
    for i in range(len(numbers)):
        start, end = signed(spans.starts[i]), signed(spans.ends[i])
        numbers[i] = number = insert(found, count, spans.data, start, end)
        if number < 0:
            return -1
        count += number == count
    return count


@kernel
def _find_strings(known: StringSet, wanted: Strings, numbers: I64) -> None:
    for i in range(len(numbers)):
        start, end = signed(wanted.bounds[i]), signed(wanted.bounds[i + 1])
        hashed = hash_bytes(wanted.data, start, end)
        numbers[i] = max(find(known, wanted.data, start, end, hashed), -1)


@helper
def insert(known: StringSet, count: int, data: U8, start: int, end: int) -> int:
    """The number of `data[start:end]`, which is `count` if it is new; -1 if it has no room."""
    hashed = hash_bytes(data, start, end)
    number = find(known, data, start, end, hashed)
    if number >= 0:
        return number
    at = signed(known.bounds[count])
    if count + 1 == len(known.bounds) or at + end - start + 8 > len(known.data):
        return -1
    known.bounds[count + 1] = append_bytes(known.data, at, data, start, end)
    known.slots[~number] = hashed & ~_number_mask(known) | count + 1
    return count


@helper
def first_slot(known: StringSet, hashed: int) -> int:
    return (hashed >> 32 & 0xFFFFFFFF) * len(known.slots) >> 32


@helper
def find(known: StringSet, data: U8, start: int, end: int, hashed: int) -> int:
    """The number of `data[start:end]` or, if it is absent, the complement of its free slot."""
    size, mask = len(known.slots), _number_mask(known)
    slot = first_slot(known, hashed)
    for _ in range(size):  # a damaged table may have no free slot
        entry = signed(known.slots[unsigned(slot)])
        if entry == 0:
            break
        after = entry & mask
        if (entry ^ hashed) & 0xFFFFFFFF <= mask and 0 < after < len(known.bounds):
            at = signed(known.bounds[unsigned(after - 1)])
            same_size = signed(known.bounds[unsigned(after)]) - at == end - start
            if same_size and _same_bytes(known.data, at, data, start, end - start):
                return after - 1
        slot = slot + 1 if slot + 1 < size else 0
    return ~slot


@helper
def hash_bytes(data: U8, start: int, end: int) -> int:
    hashed = end - start
    while end - start > 8:
        hashed = _mix(hashed ^ load_word(data, start))
        start += 8
    return _mix(_mix(hashed ^ _first_bytes(load_word(data, start), end - start)))


@helper
def _mix(word: int) -> int:
    product = unsigned(word) * unsigned(_MULTIPLIER)
    return signed(product ^ product >> unsigned(32))


@helper
def _first_bytes(word: int, count: int) -> int:
    return word & ~(-1 << 4 * count << 4 * count)  # in two steps, as a shift by 64 is undefined


@helper
def _same_bytes(left: U8, left_at: int, right: U8, right_at: int, size: int) -> bool:
    done = 0
    while size - done > 8:
        if load_word(left, left_at + done) != load_word(right, right_at + done):
            return False
        done += 8
    difference = load_word(left, left_at + done) ^ load_word(right, right_at + done)
    return _first_bytes(difference, size - done) == 0


@helper
def _number_mask(known: StringSet) -> int:
    return (1 << signed(bit_length(len(known.slots)))) - 1
