"""From the words of queries to their scored lists, for one snapshot.

Kernels number the words and terms that queries bring, so Python sees only a word that is new,
and only to stem it.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.hashing import StringSet, insert
from vicinal.kernels.machine import as_array, signed, view
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import (
    NEWLINE,
    PADDING,
    SEPARATOR,
    SEPARATOR_BYTE,
    find_byte,
)
from vicinal.kernels.types import I64, U8, U32
from vicinal.postings.occurrences import Occurrences
from vicinal.postings.reading import Reader
from vicinal.postings.scored import NO_ROOM, Lists, admit, make_list_of, make_lists
from vicinal.text.analyzer import PREFIX, STOP, Analyzer
from vicinal.text.characters import CODE
from vicinal.text.grouping import GROUPS_OVERHEAD, read_groups, write_groups
from vicinal.text.scanner import scan_keys, scan_words
from vicinal.utf8 import decode, encode

#: In a run of terms, marks the end of a query.
END_OF_QUERY = -1

_WORDS = 1 << 16
_BYTES_PER_WORD = 16
_CELLS = 1 << 27
_STOP_BYTE = ord(STOP)


class OutOfRoomError(Exception):
    """The lexicon is full. The work must start again with a new one."""


class Statistics(NamedTuple):
    """Those of a whole collection, for a shard to score with."""

    passages: int
    tokens: int
    terms: dict[str, tuple[int, float]]  # of each that is asked for: its df, and its bonus


def code_parts(term: str, analyzer: Analyzer) -> list[str]:
    """The terms whose highest scores make up a code's bonus. Other terms have none."""
    words = [] if term.isalnum() or term.startswith(PREFIX) else scan_words(term)
    is_code = words and words[-1][0] & CODE
    return [part for part in analyzer.terms(words[:-1]) if part[:1] != STOP] if is_code else []


class _Tables(NamedTuple):
    words: StringSet  # as `scan_words` gives them
    terms: StringSet
    counts: I64  # of words, and of terms
    kinds: U8  # by word
    meanings: I64  # likewise: its term, or the complement of that for a stop word
    new_words: I64  # those with no meaning yet, by kind
    spellings: U8  # their groups
    lists: int  # their address


class Lexicon:
    """Remembers each list that it has made. Safe for many threads."""

    def __init__(
        self,
        reader: Reader,
        occurrences: Occurrences,
        owners: U32,
        analyzer: Analyzer,
        statistics: Statistics | None,
        scale: int = 1,
    ) -> None:
        self._occurrences, self._statistics = occurrences, statistics
        totals = statistics[:2] if statistics else (reader.shelf.live, reader.shelf.tokens)
        self._reader, self._analyzer, self._lock = reader, analyzer, threading.Lock()
        count, size = _WORDS * scale, _WORDS * scale * _BYTES_PER_WORD
        words, terms = StringSet.with_room(count, size), StringSet.with_room(count, size)
        cells = min(8 * reader.shelf.tokens + _WORDS, _CELLS) * scale
        self.lists = Lists.with_room(reader.shelf, owners, terms.strings, cells, totals)
        self.pinned_lists = Pinned(self.lists)
        self._tables = _Tables(
            words,
            terms,
            np.zeros(2, np.int64),
            np.empty(count, np.uint8),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.empty(size + GROUPS_OVERHEAD, np.uint8),
            self.pinned_lists.address,
        )
        self._pinned = Pinned(self._tables)
        self._known_words, self._prefixes = 0, set[str]()
        self._segments = len(reader.shelf.bases)

    def query_terms(self, queries: Sequence[str]) -> I64:
        """The terms to score for each plain query, and then `END_OF_QUERY`. All have lists."""
        scanned, address = scan_keys(queries), self._pinned.address
        count = scanned.count(SEPARATOR)
        terms = np.empty(count + self._segments, np.int64)
        with self._lock:
            if size := _number_words(address, scanned, self._known_words, terms):
                self._learn(size)
        if (size := _choose_terms(address, terms, count)) < 0:
            self._check(size)
        return terms[:size]

    def named_terms(self, names: list[str]) -> I64:
        """The number of each term, stop words and prefixes too. All have lists."""
        for name in names:
            if name.startswith(PREFIX) and name not in self._prefixes:
                self._make_prefix_list(name)
        with self._lock:
            terms = self._number(map(encode, names))
            for name, term in zip(names, terms.tolist(), strict=True):
                if (self._statistics or not name.isalnum()) and not self.lists.is_ready(term):
                    self._prepare(name, term)
        return self._with_lists(terms)

    def _make_prefix_list(self, name: str) -> None:
        passages = self._occurrences.passages(name)  # which other searches should not wait for
        with self._lock:
            if name not in self._prefixes:
                self._prepare(name, term := self._number([encode(name)]).item())
                self._check(make_list_of(self.pinned_lists.address, term, passages))
                self._prefixes.add(name)

    def _prepare(self, name: str, term: int) -> None:
        """Set what a list is scored with, before it is made."""
        if self._statistics:
            self.lists.frequencies[term], self.lists.bonuses[term] = self._statistics.terms[name]
        else:
            self._favour_code(name, term)

    def _learn(self, size: int) -> None:
        self._check(size)
        groups = []
        for words, kind in read_groups(self._tables.spellings, size):
            groups.append(lines := self._analyzer.reduce(words, kind))
            if kind & CODE:
                for name, term in zip(
                    decode(lines).split("\n"), self._number([lines]), strict=True
                ):
                    self._favour_code(name, term)
        self._check(known := _give_meanings(self._pinned.address, b"\n".join([*groups, PADDING])))
        self._known_words = known

    def _number(self, names: Iterable[bytes]) -> I64:
        """The numbers of terms. A name may be several, one a line."""
        lines = b"\n".join([*names, b""])
        terms = np.empty(lines.count(b"\n"), np.int64)
        self._check(_number_terms(self._pinned.address, lines + PADDING, terms))
        return terms

    def _with_lists(self, terms: I64) -> I64:
        numbers = np.empty(self._segments, np.int64)
        self._check(make_lists(self.pinned_lists.address, terms, numbers))
        return terms

    def _favour_code(self, name: str, term: int) -> None:
        """Rank a passage with a whole code above any that has only its parts."""
        if parts := code_parts(name, self._analyzer):
            numbers = self._with_lists(self._number(map(encode, parts)))
            self.lists.bonuses[term] = sum(self.lists.ceilings[numbers].tolist())

    def _check(self, result: int) -> None:
        if result == NO_ROOM:
            raise OutOfRoomError
        self._reader.check(result)


@kernel
def _number_words(address: int, scanned: bytes, known: int, out: I64) -> int:
    """Write each query's words and then `END_OF_QUERY`. Returns the size of the new spellings."""
    tables, keys = unpin(_Tables, address, 0), as_array(scanned)
    at, start = 0, signed(0)
    while start < len(keys) - 8:
        end = find_byte(keys, start, SEPARATOR_BYTE)
        out[at] = END_OF_QUERY
        if end > start:
            out[at] = word = insert(tables.words, tables.counts[0], keys, start, end)
            if word < 0:
                return NO_ROOM
            tables.kinds[word] = keys[start]
            tables.counts[0] += word == tables.counts[0]
        at, start = at + 1, end + 1
    words, kinds, last = tables.words, tables.kinds, tables.counts[0]
    return write_groups(words, signed(1), kinds, known, last, tables.new_words, tables.spellings)


@kernel
def _number_terms(address: int, lines: bytes, out: I64) -> int:
    tables, start = unpin(_Tables, address, 0), signed(0)
    for i in range(len(out)):
        out[i], start = _number_term(tables, as_array(lines), start)
        if out[i] < 0:
            return NO_ROOM
    return 0


@kernel
def _give_meanings(address: int, lines: bytes) -> int:
    """Note the term of each new word, given a line each. Returns how many words are then known."""
    tables, data, start, count = unpin(_Tables, address, 0), as_array(lines), signed(0), 0
    while start < len(data) - 8:
        is_stop = data[start] == _STOP_BYTE
        term, start = _number_term(tables, data, start)
        if term < 0:
            return NO_ROOM
        tables.meanings[tables.new_words[count]], count = ~term if is_stop else term, count + 1
    return signed(tables.counts[0])


@helper
def _number_term(tables: _Tables, lines: U8, start: int) -> tuple[int, int]:
    """The number of the term on a line, or -1 if it has no room; and where the next line starts."""
    end = find_byte(lines, start, NEWLINE)
    term = insert(tables.terms, tables.counts[1], lines, start, end)
    if term == tables.counts[1]:
        admit(unpin(Lists, tables.lists, 0), term)
        tables.counts[1] += 1
    return term, end + 1


@kernel
def _choose_terms(address: int, run: I64, size: int) -> int:
    """Turn `size` words into terms with lists, and return how many there are, or an error.

    Stop words count only in a query that has nothing else. The rest of `run` is scratch space.
    """
    tables, first, kept = unpin(_Tables, address, 0), 0, 0
    while first < size:
        last, has_content = first, False
        while run[last] != END_OF_QUERY:
            has_content |= tables.meanings[run[last]] >= 0
            last += 1
        for i in range(first, last):
            meaning = tables.meanings[run[i]]
            run[kept] = max(meaning, ~meaning)
            kept += meaning >= 0 or not has_content
        run[kept], first, kept = END_OF_QUERY, last + 1, kept + 1
    return make_lists(tables.lists, view(run, 0, kept), view(run, size, len(run))) or kept
