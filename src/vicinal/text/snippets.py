"""The stretch of a text that best shows why it matched."""

import threading
import weakref
from collections.abc import Collection, Sequence
from itertools import starmap

import numpy as np

from vicinal.kernels.strings import Strings, pack
from vicinal.kernels.types import U32
from vicinal.text.analyzer import PREFIX, Analyzer
from vicinal.text.corpus import CorpusReader
from vicinal.text.excerpting import MARK_BITS, Excerpts, Wanted, write_excerpts
from vicinal.text.folding import fold
from vicinal.utf8 import decode

_MARK = (1 << MARK_BITS) - 1
_MOST_WORDS = 400_000  # that are remembered
_LARGE = 1 << 18  # bytes of text, which other threads should not wait for


class Snippet(str):
    """Plain text on one line. `highlights` holds the (start, end) of each match in it."""

    highlights: tuple[tuple[int, int], ...] = ()

    def pieces(self) -> list[tuple[str, bool]]:
        """The text in order, each piece with whether it is a match."""
        edges = [0, *(edge for span in self.highlights for edge in span), len(self)]
        cut = [(self[edges[i] : edges[i + 1]], i % 2 == 1) for i in range(len(edges) - 1)]
        return [piece for piece in cut if piece[0]]


def make_snippet(text: bytes, terms: Collection[str], analyzer: Analyzer) -> Snippet:
    (shown,), (spans,) = make_excerpts(pack([text]), [0], [terms], analyzer)
    snippet = Snippet(shown)
    snippet.highlights = tuple((start, end) for start, end in spans)
    return snippet


def make_excerpts(
    texts: Strings, askers: list[int], terms: Sequence[Collection[str]], analyzer: Analyzer
) -> Excerpts:
    """About two lines of each text, around the place with the most of its query's terms.

    `askers` holds the query of each text, ascending.
    """
    if len(texts.data) > _LARGE:
        return _Words().excerpts(texts, askers, terms, analyzer)
    if (words := _REMEMBERED.get(key := id(analyzer))) is None:
        weakref.finalize(analyzer, _REMEMBERED.pop, key, None)
    if words is None or words.count > _MOST_WORDS:
        words = _REMEMBERED[key] = _Words()
    with words.lock:
        return words.excerpts(texts, askers, terms, analyzer)


class _Words:
    """The mark of each word that has been met, so that a word is stemmed only once."""

    def __init__(self) -> None:
        self.lock, self.count = threading.Lock(), 0
        self._reader = CorpusReader(with_positions=False)
        self._marks = np.empty(0, np.int64)

    def excerpts(
        self,
        texts: Strings,
        askers: list[int],
        terms: Sequence[Collection[str]],
        analyzer: Analyzer,
    ) -> Excerpts:
        scanned = self._reader.scan(texts)
        if self._reader.word_count > self.count:
            self._learn(analyzer)
        wanted = set[int]()
        for asker in dict.fromkeys(askers):
            marks = [hash(term) & _MARK for term in terms[asker]]
            if prefixes := tuple([term[1:] for term in terms[asker] if term[:1] == PREFIX]):
                texts_asked = np.searchsorted(askers, [asker, asker + 1])
                first, last = np.append(0, scanned.bounds)[texts_asked]
                marks += self._marks_starting(scanned.words[first:last], prefixes)
            wanted.update([asker << MARK_BITS | mark for mark in marks])
        listed = np.array(sorted(wanted), np.int64)
        return write_excerpts(
            texts, scanned, Wanted(np.array(askers, np.int64), listed, self._marks)
        )

    def _marks_starting(self, words: U32, prefixes: tuple[str, ...]) -> list[int]:
        met = np.unique(words).tolist()
        starting = [w for w in met if fold(decode(self._reader.word(w))).startswith(prefixes)]
        return list(self._marks[starting].tolist())

    def _learn(self, analyzer: Analyzer) -> None:
        if (count := self._reader.word_count) > len(self._marks):
            self._marks = np.resize(self._marks, 2 * count)
        order, groups = self._reader.groups_from(self.count)
        terms = decode(b"\n".join(starmap(analyzer.reduce, groups))).split("\n")
        self._marks[order] = np.fromiter(map(hash, terms), np.int64, len(order)) & _MARK
        self.count = count


_REMEMBERED = dict[int, _Words]()  # by identity, as hashing an analyzer is slow
