"""Numbering distinct strings: one hash table for words, terms and document ids.

The table is open-addressed with linear probing. A slot holds a string's number plus one in its
low bits and spare bits of its hash above them, so that most mismatches are seen without reading
the string. Tables are stored in segments, which makes the hash function part of the format.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import bit_length, load_word, prefetch, signed, unsigned
from vicinal.kernels.strings import PADDING, Spans, Strings, append_bytes
from vicinal.kernels.types import I64, U8, U32

_AHEAD = 12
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

    def enlarged(self, count: int, room: int, size: int) -> "StringSet":
        """A set with these `count` strings, and the room that `with_room` gives."""
        larger = self.with_room(room, size)
        insert_all(larger, 0, self.strings.spans, np.empty(count, np.uint32))
        return larger

    def first(self, count: int) -> "StringSet":
        """The set without its spare room, given how many strings it has."""
        data = np.append(self.data[: self.bounds[count]], np.frombuffer(PADDING, np.uint8))
        return StringSet(data, self.bounds[: count + 1], self.slots)


class GrowingSet:
    """Numbers strings that come a lot at a time."""

    def __init__(self) -> None:
        self._known, self.count = StringSet.with_room(0, 0), 0

    @property
    def strings(self) -> Strings:
        return Strings(self._known.data, self._known.bounds[: self.count + 1])

    def find(self, wanted: Strings) -> I64:
        return find_strings(self._known, wanted)

    def add(self, spans: Spans) -> U32:
        numbers = np.empty(len(spans.starts), np.uint32)
        room = self.count + len(numbers)
        size = int(self._known.bounds[self.count]) + spans.total_size()
        if room >= len(self._known.bounds) or size + len(PADDING) > len(self._known.data):
            self._known = self._known.enlarged(self.count, 2 * room, 2 * size)
        self.count, _ = insert_all(self._known, self.count, spans, numbers)
        return numbers


def number_strings(spans: Spans) -> tuple[U32, StringSet]:
    """Each string's number, and the distinct strings."""
    numbers = np.empty(len(spans.starts), np.uint32)
    found = StringSet.with_room(len(numbers), spans.total_size())
    count, _ = insert_all(found, 0, spans, numbers)
    return numbers, found.first(count)


def find_strings(known: StringSet, wanted: Strings) -> I64:
    """The number of each wanted string, or -1."""
    numbers = np.empty(wanted.size, np.int64)
    _find_strings(known, wanted, numbers)
    return numbers


@kernel
def insert_all(known: StringSet, count: int, spans: Spans, numbers: U32) -> tuple[int, int]:
    """`insert` each string. Returns the new count, and how many strings there was room for."""
    for i in range(len(numbers)):
        numbers[i] = hash_bytes(spans.data, signed(spans.starts[i]), signed(spans.ends[i]))
    for i in range(len(numbers)):
        prefetch(
            known.slots, first_slot(known, numbers[unsigned(min(i + _AHEAD, len(numbers) - 1))])
        )
        start, end = signed(spans.starts[i]), signed(spans.ends[i])
        numbers[i] = number = _insert(known, count, spans.data, start, end, signed(numbers[i]))
        if number < 0:
            return count, i
        count += number == count
    return count, len(numbers)


@kernel
def _find_strings(known: StringSet, wanted: Strings, numbers: I64) -> None:
    for i in range(len(numbers)):
        start, end = signed(wanted.bounds[i]), signed(wanted.bounds[i + 1])
        hashed = hash_bytes(wanted.data, start, end)
        numbers[i] = max(find(known, wanted.data, start, end, hashed), -1)


@helper
def insert(known: StringSet, count: int, data: U8, start: int, end: int) -> int:
    """The number of `data[start:end]`, which is `count` if it is new; -1 if it has no room."""
    return _insert(known, count, data, start, end, hash_bytes(data, start, end))


@helper
def _insert(known: StringSet, count: int, data: U8, start: int, end: int, hashed: int) -> int:
    number = find(known, data, start, end, hashed)
    if number >= 0:
        return number
    at = signed(known.bounds[count])
    if count + 1 == len(known.bounds) or at + end - start + 8 > len(known.data):
        return -1
    known.bounds[count + 1] = append_bytes(known.data, at, data, start, end)
    known.slots[~number] = hashed << _number_bits(known) | count + 1
    return count


@helper
def first_slot(known: StringSet, hashed: int) -> int:
    return signed(hashed) * len(known.slots) >> 32


@helper
def find(known: StringSet, data: U8, start: int, end: int, hashed: int) -> int:
    """The number of `data[start:end]` or, if it is absent, the complement of its free slot.

    It trusts neither the slots nor the bounds, so a stored set needs no check.
    """
    size, mask = len(known.slots), (1 << _number_bits(known)) - 1
    mark = hashed << _number_bits(known) & 0xFFFFFFFF
    slot = first_slot(known, hashed)
    for _ in range(size):  # a damaged table may have no free slot
        entry = signed(known.slots[unsigned(slot)])
        if entry == 0:
            break
        after = entry & mask
        if entry ^ mark <= mask and 0 < after < len(known.bounds):
            at = signed(known.bounds[unsigned(after - 1)])
            stop = signed(known.bounds[unsigned(after)])
            may_be = stop - at == end - start and stop + 8 <= len(known.data)
            if may_be and _same_bytes(known.data, at, data, start, end - start):
                return after - 1
        slot = slot + 1 if slot + 1 < size else 0
    return ~slot


@helper
def hash_bytes(data: U8, start: int, end: int) -> int:
    """32 bits. Like `_same_bytes`, it takes no branch on the length of a short string."""
    head, tail = _ends(data, start, end - start)
    hashed = _mix(head ^ end - start << 56)
    while end - start > 16:
        start += 8
        hashed = _mix(hashed ^ load_word(data, start))
    return signed(unsigned(_mix(hashed ^ tail) * _MULTIPLIER) >> unsigned(32))


@helper
def _same_bytes(left: U8, left_at: int, right: U8, right_at: int, size: int) -> bool:
    head, tail = _ends(left, left_at, size)
    other_head, other_tail = _ends(right, right_at, size)
    difference = head ^ other_head | tail ^ other_tail
    while size > 16:
        size -= 8
        difference |= load_word(left, left_at + size - 8) ^ load_word(right, right_at + size - 8)
    return difference == 0


@helper
def _ends(data: U8, at: int, size: int) -> tuple[int, int]:
    """A string's first and last eight bytes, or all of it twice."""
    part = min(size, 8)
    mask = ~(-1 << 4 * part << 4 * part)  # in two steps, as a shift by 64 is undefined
    return load_word(data, at) & mask, load_word(data, at + size - part) & mask


@helper
def _mix(word: int) -> int:
    product = unsigned(word) * unsigned(_MULTIPLIER)
    return signed(product ^ product >> unsigned(32))


@helper
def _number_bits(known: StringSet) -> int:
    return signed(bit_length(len(known.slots)))
