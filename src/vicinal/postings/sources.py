"""Finding the stored lists of a term or a prefix. It trusts no stored byte.

A *source* is one form of one term in one segment: `(segment << TERM_BITS | term) << 16 | form`.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.hashing import find, hash_bytes
from vicinal.kernels.machine import as_array, signed
from vicinal.kernels.ordered import HEAD
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, Strings
from vicinal.kernels.types import I64, U8, U16, U32
from vicinal.postings.reading import Reader, Shelf, Stored, open_list
from vicinal.text.analyzer import PREFIX
from vicinal.utf8 import encode

TERM_BITS = 28
TERM_MASK = (1 << TERM_BITS) - 1


class Sources(NamedTuple):
    term: str
    listed: I64  # ascending. Those of a whole term stand for all its forms.
    postings: int  # about how many they have


class _Words(NamedTuple):
    spellings: Strings
    terms: U32
    forms: U16


class Finder:
    def __init__(self, reader: Reader) -> None:
        self.shelf = Pinned(reader.shelf)
        self._words = Pinned(*(_Words(i.words, i.word_terms, i.word_forms) for i in reader.indexes))

    def sources_of(self, term: str) -> Sources:
        words = self._words.address if term.startswith(PREFIX) else 0
        spelled, size = encode(term.removeprefix(PREFIX)) + PADDING, 256
        while True:
            listed = np.empty(size, np.int64)
            size, postings = _find(self.shelf.address, words, spelled, listed)
            if size <= len(listed):
                (listed := listed[:size]).sort()
                return Sources(term, listed, postings)


@kernel
def _find(shelf_at: int, words_at: int, spelled: bytes, out: I64) -> tuple[int, int]:
    """Of a term or, given the words, of a prefix: how many there are, even if more than fit."""
    shelf, text = unpin(Shelf, shelf_at, 0), as_array(spelled)
    size, count, postings, previous = len(text) - 8, signed(0), 0, -1
    for segment in range(len(shelf.bases) - 1):
        if words_at:
            count = _note_words(unpin(_Words, words_at, segment), text, segment, out, count)
        else:
            terms = unpin(Stored, shelf.segments, segment).terms
            term = find(terms, text, signed(0), size, hash_bytes(text, signed(0), size))
            count = _note(out, count, segment, term, signed(0)) if term >= 0 else count
    for i in range(min(count, len(out))):
        if out[i] >> 16 != previous:
            previous = out[i] >> 16
            postings += open_list(shelf, previous >> TERM_BITS, previous & TERM_MASK)[0]
    return count, postings


@helper
def _note_words(words: _Words, text: U8, segment: int, out: I64, count: int) -> int:
    word, last, size = signed(0), len(words.terms), len(text) - 8
    while word < last:
        middle = (word + last) >> 1
        is_before = _compare(words.spellings, middle, text, min(size, HEAD)) < 0
        word, last = (middle + 1, last) if is_before else (word, middle)
    while word < len(words.terms):
        order = _compare(words.spellings, word, text, size)
        if order == 0:
            count = _note(out, count, segment, signed(words.terms[word]), signed(words.forms[word]))
        # Beyond their heads, words are in no order.
        word = len(words.terms) if 0 < order <= HEAD else word + 1
    return count


@helper
def _note(sources: I64, count: int, segment: int, term: int, form: int) -> int:
    if count < len(sources):
        sources[count] = (segment << TERM_BITS | min(term, TERM_MASK)) << 16 | form
    return count + 1


@helper
def _compare(words: Strings, word: int, text: U8, size: int) -> int:
    """Zero if it starts with `text[:size]`. Else how far in they part; negative if it is before."""
    start, end = signed(words.bounds[word]), min(signed(words.bounds[word + 1]), len(words.data))
    for i in range(size):
        byte = signed(words.data[start + i]) if start + i < end else -1
        if byte != text[i]:
            return i + 1 if byte > text[i] else -1 - i
    return 0
