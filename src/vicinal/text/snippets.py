"""The stretch of a text that best shows why it matched."""

import threading
import weakref
from collections.abc import Collection, Sequence

import numpy as np

from vicinal.kernels.strings import Strings, pack
from vicinal.text.analyzer import PREFIX, Analyzer
from vicinal.text.corpus import CorpusReader
from vicinal.text.excerpting import write_excerpts
from vicinal.text.folding import fold
from vicinal.utf8 import decode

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


#: A snippet's text and its highlights, for where a `Snippet` would cost too much.
Excerpt = tuple[str, list[list[int]]]


def make_snippet(text: bytes, terms: Collection[str], analyzer: Analyzer) -> Snippet:
    ((shown, spans),) = make_excerpts([text], terms, analyzer)
    snippet = Snippet(shown)
    snippet.highlights = tuple((start, end) for start, end in spans)
    return snippet


def make_excerpts(
    texts: Sequence[bytes], terms: Collection[str], analyzer: Analyzer
) -> list[Excerpt]:
    """About two lines of each text, around the place with the most of these terms."""
    if len((packed := pack(texts)).data) > _LARGE:
        return _Words().excerpts(packed, terms, analyzer)
    if (words := _REMEMBERED.get(key := id(analyzer))) is None:
        weakref.finalize(analyzer, _REMEMBERED.pop, key, None)
    if words is None or words.count > _MOST_WORDS:
        words = _REMEMBERED[key] = _Words()
    with words.lock:
        return words.excerpts(packed, terms, analyzer)


class _Words:
    """The term of each word that has been met, so that a word is stemmed only once."""

    def __init__(self) -> None:
        self.lock, self.count = threading.Lock(), 0
        self._reader = CorpusReader(with_positions=False)
        self._numbers, self._term_of_word = dict[str, int](), np.empty(0, np.int64)

    def excerpts(self, texts: Strings, terms: Collection[str], analyzer: Analyzer) -> list[Excerpt]:
        scanned = self._reader.scan(texts)
        if keys := self._reader.keys_from(self.count):
            self._learn(analyzer.terms(keys))
        wanted = [self._numbers[term] for term in terms if term in self._numbers]
        if prefixes := tuple(term[1:] for term in terms if term.startswith(PREFIX)):
            met = np.unique(scanned.words[: scanned.bounds[-1:].sum()]).tolist()
            starting = [w for w in met if fold(decode(self._reader.word(w))).startswith(prefixes)]
            wanted += self._term_of_word[starting].tolist()
        return write_excerpts(
            texts, scanned, self._term_of_word, np.array(sorted(set(wanted)), np.int64)
        )

    def _learn(self, terms: list[str]) -> None:
        if (count := self.count + len(terms)) > len(self._term_of_word):
            self._term_of_word = np.resize(self._term_of_word, 2 * count)
        numbers = self._numbers
        self._term_of_word[self.count : count] = [
            numbers.setdefault(t, len(numbers)) for t in terms
        ]
        self.count = count


_REMEMBERED = dict[int, _Words]()  # by identity, as hashing an analyzer is slow
