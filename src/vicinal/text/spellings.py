"""Finding, among very many words, the few that may be spelled nearly as one is."""

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.strings import Strings, pack, take_lines
from vicinal.kernels.types import U32
from vicinal.utf8 import encode


class Spellings:
    """A slip changes a word's length by one at most, and so the letters that it has and lacks."""

    def __init__(self, words: Strings) -> None:
        self._words = words
        self._letters, self._lengths = _summaries(words)

    def near(self, word: str, slips: int) -> list[str]:
        letters, length = _summaries(pack([encode(word)]))
        is_near = np.bitwise_count(self._letters ^ letters) <= 2 * slips
        chosen = np.flatnonzero(is_near & (self._lengths - (length - slips) <= 2 * slips))
        return (
            take_lines(self._words.spans, chosen.astype(np.uint32)).decode(errors="replace").split()
        )


def _summaries(words: Strings) -> tuple[U32, U32]:
    letters, lengths = np.empty((2, words.size), np.uint32)
    _summarise(words, letters, lengths)
    return letters, lengths


@kernel
def _summarise(words: Strings, letters: U32, lengths: U32) -> None:
    """A letter's bit goes by its last byte, or its last two."""
    for word in range(len(letters)):
        bits = length = 0
        for at in range(words.bounds[word], words.bounds[word + 1]):
            byte = signed(words.data[unsigned(at)])
            bits |= (byte < 0xC0) << (byte & 31)
            length += byte & 0xC0 != 0x80
        letters[word], lengths[word] = bits, length
