"""Analysing many texts at once: scan and number their words, then stem each distinct word once."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vicinal.kernels.compiler import kernel
from vicinal.kernels.hashing import StringSet, insert_all, number_strings
from vicinal.kernels.machine import signed, unsigned, view
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import Spans, Strings, split_lines, take_lines
from vicinal.kernels.types import I64, U8, U32, Mask
from vicinal.text.analyzer import STOP, Analyzer
from vicinal.text.characters import CHARACTERS, SCRIPT, UNUSUAL, Characters, CharacterTable, Script
from vicinal.text.folding import unaccent
from vicinal.text.grouping import GROUPS_OVERHEAD, read_groups, write_groups
from vicinal.text.scanner import Tokens, lower, scan_text
from vicinal.utf8 import decode, encode

Item = TypeVar("Item", bound=np.generic)

_LACKS_PAGES, _LACKS_ROOM = 1, 2


class Corpus(NamedTuple):
    """Texts as numbered words. The tokens of text `i` are those from `bounds[i]`."""

    tokens: U32  # the word of each token
    positions: U32
    bounds: U32
    words: Spans  # as written, but mostly in lower case
    kinds: U8  # of each word

    def scripts(self) -> list[Script]:
        counts = np.bincount(self.kinds & SCRIPT)
        return [Script(script) for script in np.flatnonzero(counts).tolist() if script]

    def sample(self, script: Script, most: int) -> tuple[int, U32]:
        """How many tokens are in `script`, and up to `most` of them, evenly spread."""
        is_wanted = self.kinds & SCRIPT == script
        # Where a stride still finds enough, the other tokens need not be looked at.
        stride = len(self.tokens) // (4 * most) | 1
        found = np.empty(len(self.tokens), np.uint32)
        if (count := _find_tokens(self.tokens, stride, is_wanted, found)) < most:
            stride, count = 1, _find_tokens(self.tokens, 1, is_wanted, found)
        size = min(most, count)
        return count * stride, found[np.arange(size) * count // size]

    def spell_out(self, tokens: U32) -> bytes:
        """These tokens as text, one a line."""
        return take_lines(self.words, self.tokens[tokens])


class Vocabulary(NamedTuple):
    """What the words of a corpus stand for."""

    terms: StringSet
    term_of_word: U32
    is_stop: Mask  # for each term
    spaced_words: U32  # those that a prefix can match,
    spellings: Spans  # and each of them folded


class Scanned(NamedTuple):
    """Tokens in their places. The arrays may be longer than needed, and soon are used again."""

    words: U32
    starts: U32
    ends: U32
    bounds: U32  # how many tokens there are, up to the end of each text


class _Reading(NamedTuple):
    table: Characters
    lowered: U8
    found: Tokens
    words: StringSet
    kinds: U8
    tokens: U32
    positions: U32
    counts: I64  # of words, and of tokens


class CorpusReader:
    """Makes a corpus of texts that come a chunk at a time, and so stay in the cache."""

    def __init__(self, table: CharacterTable | None = None, with_positions: bool = True) -> None:
        self._table, self._with_positions = table or CHARACTERS, with_positions
        self._bounds = [np.zeros(1, np.uint32)]
        no_bytes, no_tokens = np.empty(0, np.uint8), np.empty(0, np.uint32)
        self._room = _Reading(
            self._table.characters,
            no_bytes,
            Tokens.with_room(0),
            StringSet.with_room(0, 0),
            no_bytes,
            no_tokens,
            no_tokens,
            np.zeros(2, np.int64),
        )
        self._pinned = Pinned(self._room)

    def add(self, texts: Spans) -> None:
        self._bounds.append(self._read(texts, texts.total_size()))

    def scan(self, texts: Strings) -> Scanned:
        """For a reader that keeps its words, but no corpus."""
        self._room.counts[1] = 0
        bounds = self._read(texts.spans, len(texts.data))
        return Scanned(self._room.tokens, self._room.found.starts, self._room.found.ends, bounds)

    def word(self, number: int) -> bytes:
        return self._room.words.strings.at(number)

    @property
    def word_count(self) -> int:
        return int(self._room.counts.item(0))

    def groups_from(self, first: int) -> tuple[I64, Iterator[tuple[bytes, int]]]:
        """The order and the groups of the words from this one on. There must be some."""
        bounds, count = self._room.words.bounds, self.word_count
        order = np.empty(count - first, np.int64)
        size = bounds.item(count) - bounds.item(first) + len(order) + GROUPS_OVERHEAD
        groups = np.empty(size, np.uint8)
        return order, read_groups(groups, _group(self._pinned.address, first, order, groups))

    def _read(self, texts: Spans, size: int) -> U32:
        room, used = self._room, self._room.counts.item(1)
        if len(texts.data) + size > len(room.lowered):
            most = 2 * (len(texts.data) + size)
            self._change(lowered=np.empty(most, np.uint8), found=Tokens.with_room(most))
        if used + size > len(room.tokens):
            self._change(tokens=_enlarged(room.tokens[:used], 4 * (used + size)))
            if self._with_positions:
                self._change(positions=_enlarged(room.positions[:used], 4 * (used + size)))
        bounds = np.empty(len(texts.starts), np.uint32)
        while lack := _read(*texts, self._pinned.address, bounds):
            if lack == _LACKS_PAGES:
                self._table.fill_wanted()
            else:
                room, count = self._room, max(4 * len(self._room.kinds), 256 + size // 16)
                words = room.words.enlarged(room.counts.item(0), count, 16 * count)
                self._change(words=words, kinds=_enlarged(room.kinds, count))
        return bounds

    def _change(self, **larger: Any) -> None:
        self._room = self._room._replace(**larger)
        self._pinned = Pinned(self._room)

    def words(self) -> StringSet:
        return self._room.words.first(self.word_count)

    def corpus(self) -> Corpus:
        words, tokens = self._room.counts.tolist()
        return Corpus(
            self._room.tokens[:tokens],
            self._room.positions[:tokens],
            np.concatenate(self._bounds),
            self.words().strings.spans,
            self._room.kinds[:words],
        )


def _enlarged(array: NDArray[Item], size: int) -> NDArray[Item]:
    larger = np.empty(size, array.dtype)
    larger[: len(array)] = array
    return larger


class _Group(NamedTuple):
    """The words of one kind."""

    kind: int
    words: U32
    lines: bytes  # as the analyzer spells them, with no newline after the last


def terms_of_words(corpus: Corpus, analyzer: Analyzer) -> tuple[U32, StringSet, Mask]:
    """The term of each word, the terms, and which of them are stop words."""
    return _terms_of(_groups_of(corpus, analyzer), analyzer)


def make_vocabulary(corpus: Corpus, analyzer: Analyzer) -> Vocabulary:
    groups = _groups_of(corpus, analyzer)
    spaced = [group for group in groups if group.kind & SCRIPT < Script.HAN]
    folded = (encode(unaccent(decode(g.lines))) if g.kind & UNUSUAL else g.lines for g in spaced)
    term_of_word, terms, is_stop = _terms_of(groups, analyzer)
    return Vocabulary(terms, term_of_word, is_stop, _words_in(spaced), _spans_of(folded))


def _groups_of(corpus: Corpus, analyzer: Analyzer) -> list[_Group]:
    groups = []
    for kind in np.flatnonzero(np.bincount(corpus.kinds)).tolist():
        words = np.flatnonzero(corpus.kinds == kind).astype(np.uint32)
        lines = take_lines(corpus.words, words)[:-1]
        groups.append(_Group(kind, words, analyzer.spell(lines, kind) if kind & UNUSUAL else lines))
    return groups


def _terms_of(groups: list[_Group], analyzer: Analyzer) -> tuple[U32, StringSet, Mask]:
    reduced = (analyzer.reduce(group.lines, group.kind & ~UNUSUAL) for group in groups)
    numbers, terms = number_strings(_spans_of(reduced))
    term_of_word = np.empty_like(numbers)
    term_of_word[_words_in(groups)] = numbers
    return term_of_word, terms, terms.data[terms.bounds[:-1]] == ord(STOP)


def _words_in(groups: list[_Group]) -> U32:
    return np.concatenate([np.empty(0, np.uint32), *(group.words for group in groups)])


def _spans_of(lines: Iterable[bytes]) -> Spans:
    return split_lines(b"\n".join([*lines, b""]))


@kernel
def _find_tokens(tokens: U32, stride: int, is_wanted: Mask, out: U32) -> int:
    count = 0
    for token in range(0, len(tokens), stride):
        out[unsigned(count)] = token
        count += is_wanted[tokens[unsigned(token)]]
    return count


@kernel
def _group(address: int, first: int, order: I64, out: U8) -> int:
    read = unpin(_Reading, address, 0)
    return write_groups(read.words, signed(0), read.kinds, first, read.counts[0], order, out)


@kernel
def _read(data: U8, starts: U32, ends: U32, address: int, bounds: U32) -> int:
    """Add the words and tokens of some spans to a reading. Returns what it lacks for that, or 0."""
    out = unpin(_Reading, address, 0)
    table, lowered, found = out.table, out.lowered, out.found
    if not lower(data, table, lowered):
        return _LACKS_PAGES
    count, before = signed(0), out.counts[1]
    for text in range(len(bounds)):
        start, stop = signed(starts[text]), signed(ends[text])
        count = scan_text(lowered, start, stop, table, found, count)
        bounds[text] = before + count
    tokens = view(out.tokens, before, before + count)
    spans = Spans(lowered, found.starts, found.ends)
    known = out.counts[0]
    out.counts[0], done = insert_all(out.words, known, spans, tokens)
    for i in range(done):
        if tokens[i] == known:
            out.kinds[known], known = found.kinds[i], known + 1
    if done < count:
        return _LACKS_ROOM
    for i in range(count if len(out.positions) else 0):
        out.positions[unsigned(before + i)] = found.positions[i]
    out.counts[1] += count
    return 0
