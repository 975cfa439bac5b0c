"""Where terms occur: for phrases and prefixes. Like `reading`, it trusts no stored byte.

A *place* is `passage << 32 | position`. A *source* is `segment << 44 | term << 16 | form`.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.hashing import find, hash_bytes
from vicinal.kernels.machine import as_array, signed, unsigned, view
from vicinal.kernels.ordered import HEAD, lower_bound
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, Strings
from vicinal.kernels.types import I64, U8, U16, U32
from vicinal.postings.packing import BLOCK, unpack
from vicinal.postings.reading import DELETED, Reader, Shelf, Stored, open_list, read_postings
from vicinal.text.analyzer import PREFIX
from vicinal.utf8 import encode

_TERM_BITS, _FORMS = 28, 1 << 16
_TERM_MASK, _SEGMENT_SHIFT = (1 << _TERM_BITS) - 1, _TERM_BITS + 16
_MOST_PLACES, _MOST_TERMS = 1 << 24, 2000  # that are remembered


class _Words(NamedTuple):
    spellings: Strings
    terms: U32
    forms: U16


class Occurrences:
    """Safe for many threads."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._known, self._held = reader, dict[str, I64](), 0

    def places(self, term: str) -> I64:
        """Every live one of a term or a prefix, in order."""
        if (places := self._known.get(term)) is None:
            places = self._read(term)
            places = np.sort(places) if term.startswith(PREFIX) else places.copy()
            if len(self._known) > _MOST_TERMS or self._held > _MOST_PLACES:
                self._known, self._held = {}, 0
            self._known[term], self._held = places, self._held + len(places)
        return places

    def passages(self, term: str) -> U32:
        """The passage of each of those, in order. They are not remembered."""
        passages = self._read(term).view(np.uint32)[1::2].copy()
        passages.sort()
        return passages

    def terms_starting(self, prefix: str) -> list[bytes]:
        """The terms of the words that start so."""
        found = set[bytes]()
        for source in np.unique(self._sources(PREFIX + prefix) >> 16).tolist():
            terms = self._reader.indexes[source >> _TERM_BITS].terms.strings
            if (number := source & _TERM_MASK) < terms.size:
                found.add(terms.at(number))
        return sorted(found)

    @cached_property
    def _pinned(self) -> tuple[Pinned[Shelf], Pinned[_Words], int]:
        """And the most passages of a segment."""
        indexes = self._reader.indexes
        words = Pinned(*(_Words(i.words, i.word_terms, i.word_forms) for i in indexes))
        return Pinned(self._reader.shelf), words, max((len(i.lengths) for i in indexes), default=0)

    def _sources(self, term: str) -> I64:
        shelf, words, _ = self._pinned
        is_prefix, size = term.startswith(PREFIX), 256
        spelled = encode(term.removeprefix(PREFIX)) + PADDING
        while True:
            sources = np.empty(size, np.int64)
            size = _find_sources(shelf.address, words.address * is_prefix, spelled, sources)
            if size <= len(sources):
                (sources := sources[:size]).sort()
                return sources

    def _read(self, term: str) -> I64:
        (shelf, _, longest), sources, size = self._pinned, self._sources(term), 1 << 12
        is_whole, cells = not term.startswith(PREFIX), np.empty(2 * longest, np.uint32)
        while True:
            places, chosen = np.empty(BLOCK + size, np.int64), np.zeros(_FORMS, np.uint8)
            size = _read_places(shelf.address, sources, is_whole, cells, chosen, places)
            self._reader.check(size)
            if BLOCK + size <= len(places):
                return places[BLOCK : BLOCK + size]


def followed(starts: I64, places: I64, distance: int) -> I64:
    """Those of some places that have one of the others at a distance. Quick if they are few."""
    kept = np.empty(len(starts), np.int64)
    return kept[: _keep_followed(starts, places, distance, kept)]


@kernel
def _keep_followed(starts: I64, places: I64, distance: int, out: I64) -> int:
    count, at, stride = 0, signed(0), len(places) // max(len(starts), 1) + 1
    for start in starts:
        wanted, reach = start + distance, stride
        while at + reach < len(places) and places[at + reach] < wanted:
            at, reach = at + reach, 2 * reach
        at = lower_bound(view(places, 0, min(at + reach, len(places))), at, wanted)
        out[count] = start
        count += at < len(places) and places[at] == wanted
    return count


@kernel
def _find_sources(shelf_at: int, words_at: int, spelled: bytes, out: I64) -> int:
    """Of a term or, given the words, of a prefix. Returns how many there are, even if more."""
    shelf, text = unpin(Shelf, shelf_at, 0), as_array(spelled)
    size, count = len(text) - 8, 0
    for segment in range(len(shelf.bases) - 1):
        if not words_at:
            terms = unpin(Stored, shelf.segments, segment).terms
            term = find(terms, text, signed(0), size, hash_bytes(text, signed(0), size))
            count = _note(out, count, segment, term, signed(0)) if term >= 0 else count
            continue
        words = unpin(_Words, words_at, segment)
        word, last = signed(0), len(words.terms)
        while word < last:
            if _compare(words.spellings, (word + last) >> 1, text, min(size, HEAD)) < 0:
                word = ((word + last) >> 1) + 1
            else:
                last = (word + last) >> 1
        while word < len(words.terms):
            order = _compare(words.spellings, word, text, size)
            if order == 0:
                term, form = signed(words.terms[word]), signed(words.forms[word])
                count = _note(out, count, segment, term, form)
            # Beyond their heads, words are in no order.
            word = len(words.terms) if 0 < order <= HEAD else word + 1
    return count


@helper
def _note(sources: I64, count: int, segment: int, term: int, form: int) -> int:
    if count < len(sources):
        sources[count] = segment << _SEGMENT_SHIFT | min(term, _TERM_MASK) << 16 | form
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


@kernel
def _read_places(
    shelf_at: int, sources: I64, is_whole: bool, cells: U32, chosen: U8, out: I64
) -> int:
    """Write the live places of the sources' forms, or of all forms, after the first `BLOCK`.

    Returns how many there are or, once they may not fit, enough room for another try.
    """
    shelf, size, row = unpin(Shelf, shelf_at, 0), signed(BLOCK), 0
    while row < len(sources):
        listed, first_row = sources[row] >> 16, row
        while row < len(sources) and sources[row] >> 16 == listed:
            chosen[sources[row] & 0xFFFF], row = 1, row + 1
        segment = listed >> _TERM_BITS
        df, forms, at = open_list(shelf, segment, listed & _TERM_MASK)
        passages, counts = view(cells, 0, df), view(cells, df, 2 * df)
        at = read_postings(shelf, segment, at, passages, counts)
        data, left, used = unpin(Stored, shelf.segments, segment).lists, signed(0), BLOCK
        for i in range(df):
            left += signed(counts[i]) + 1
        if at < 0 or left > BLOCK * len(data):
            return signed(~segment)
        if size + left >= len(out):
            return (size + left) * max(2, min(len(sources) // row, 16))
        for i in range(df):
            passage, position = signed(passages[i]), 0
            is_live = shelf.lengths[unsigned(passage)] != DELETED
            for _ in range(signed(counts[i]) + 1):
                if used == BLOCK:
                    at, left, used = unpack(data, at, out, min(left, BLOCK)), left - BLOCK, 0
                    if at < 0:
                        return signed(~segment)
                step, form = (out[used], 0) if forms == 1 else divmod(out[used], forms)
                used += 1
                position += step
                out[unsigned(size)] = passage << 32 | position & 0x7FFFFFFF
                size += is_live and (is_whole or chosen[form & 0xFFFF] != 0)
        for i in range(first_row, row):
            chosen[sources[i] & 0xFFFF] = 0
    return size - BLOCK
