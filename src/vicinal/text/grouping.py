"""Words by kind, as `Analyzer.reduce` takes them, so that Python has no step for each word."""

from collections.abc import Iterator

from vicinal.kernels.compiler import helper
from vicinal.kernels.hashing import StringSet
from vicinal.kernels.machine import lowest_bit, signed
from vicinal.kernels.strings import NEWLINE, SEPARATOR, SEPARATOR_BYTE, append_bytes
from vicinal.kernels.types import I64, U8

#: The bytes that groups may need beyond those of their words and one for each.
GROUPS_OVERHEAD = 256


def read_groups(groups: U8, size: int) -> Iterator[tuple[bytes, int]]:
    """The lines of each group, and its kind."""
    for group in groups[: size - 1].tobytes().split(SEPARATOR):
        yield group[1:], group[0]


@helper
def write_groups(
    words: StringSet, skip: int, kinds: U8, first: int, last: int, order: I64, out: U8
) -> int:
    """Write some words, less the first `skip` bytes of each, and note the order. Returns the size.

    A group is its kind, its words a line each, and a separator.
    """
    met, at, count = 0, signed(0), 0
    for word in range(first, last):
        met |= 1 << signed(kinds[word])
    while met:
        out[at] = kind = lowest_bit(met)
        at, met = at + 1, met & met - 1
        for word in range(first, last):
            if kinds[word] == kind:
                start, end = signed(words.bounds[word]) + skip, signed(words.bounds[word + 1])
                at = append_bytes(out, at, words.data, start, end) + 1
                out[at - 1], order[count], count = NEWLINE, word, count + 1
        out[at - 1] = SEPARATOR_BYTE
    return at
