"""From the words of queries to their scored lists, for one snapshot."""

import threading

import numpy as np

from vicinal.kernels.strings import decode, encode
from vicinal.kernels.types import I64, U32
from vicinal.postings.maxscore import END_OF_QUERY
from vicinal.postings.reading import Reader
from vicinal.postings.scored import NO_LIST, ScoredLists
from vicinal.text.analyzer import PREFIX, STOP, Analyzer
from vicinal.text.characters import CODE
from vicinal.text.scanner import scan_words

#: Given in place of a stop word's list, which is long and seldom needed.
STOP_WORD = -2

_MOST_WORDS = 500_000
_MOST_PLACES = 1 << 24


class Lexicon:
    """Remembers each list that it has made. Safe for many threads."""

    def __init__(self, reader: Reader, owners: U32, analyzer: Analyzer, lock: threading.Lock):
        self.lists = ScoredLists(reader, owners)
        self._reader, self._analyzer, self._lock = reader, analyzer, lock
        self._by_word = {b"": END_OF_QUERY}
        self._by_term: dict[str, int] = {}
        self._places: dict[str, I64] = {}
        #: Whether it is time to start a new one.
        self.is_full = False

    def word_lists(self, words: list[bytes]) -> list[int]:
        """The list of each word from `scan_words`."""
        known = self._by_word
        if new := set(words).difference(known):
            with self._lock:
                self._learn(list(new))
        return [known[word] for word in words]

    def term_list(self, term: str) -> int:
        """The list of a stop word, a prefix, or a term whose word was given to `word_lists`."""
        if term not in self._by_term:
            with self._lock:
                if term.startswith(PREFIX):
                    places = self._reader.prefix_places(encode(term[1:]))
                    self._by_term[term] = self.lists.add_counts(*_passage_counts(places))
                else:
                    self._by_term[term] = self.lists.add_terms([encode(term)])[0]
                self._note_growth()
        return self._by_term[term]

    def places(self, term: str) -> I64:
        """Every live occurrence of a term, in order, as `passage << 32 | position`."""
        if (places := self._places.get(term)) is None:
            with self._lock:
                if term.startswith(PREFIX):
                    places = np.sort(self._reader.prefix_places(encode(term[1:])))
                else:
                    places = self._reader.term_places(encode(term))
                if sum(map(len, self._places.values())) > _MOST_PLACES or len(self._places) > 2000:
                    self._places = {}
                self._places[term] = places
        return places

    def _learn(self, words: list[bytes]) -> None:
        terms, known = self._analyzer.terms(words), self._by_term
        new = [term for term in set(terms).difference(known) if not term.startswith(STOP)]
        made = dict(zip(new, self.lists.add_terms(list(map(encode, new))), strict=True))
        for word, term in zip(words, terms, strict=True):
            if word[0] & CODE and made.get(term):
                self._favour_code(decode(word[1:]), made)
                known[term] = made.pop(term)
        known.update(made)
        self._by_word.update(
            (word, STOP_WORD if term.startswith(STOP) else known[term])
            for word, term in zip(words, terms, strict=True)
        )
        self._note_growth()

    def _favour_code(self, code: str, made: dict[str, int]) -> None:
        """Rank a passage with the whole code above any that has only its parts."""
        *parts, term = self._analyzer.terms(scan_words([code])[:-1])
        lists = [
            made.get(part) or self._by_term.get(part, NO_LIST)
            for part in parts
            if not part.startswith(STOP)
        ]
        self.lists.raise_scores(made[term], sum(map(self.lists.ceiling, lists)))

    def _note_growth(self) -> None:
        self.is_full = self.lists.is_full or len(self._by_word) + len(self._by_term) > _MOST_WORDS


def _passage_counts(places: I64) -> tuple[I64, I64]:
    passages, counts = np.unique((places >> 32).astype(np.uint32), return_counts=True)
    return passages.astype(np.int64), counts
