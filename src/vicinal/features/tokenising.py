"""Documents as numbered terms, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from vicinal.errors import DocumentError, InputError, describe, iterable
from vicinal.features.recipes import Recipe
from vicinal.kernels.hashing import StringSet, find_strings, number_strings
from vicinal.kernels.strings import bounds_of, pack
from vicinal.kernels.types import U32, Mask
from vicinal.text.analyzer import Analyzer
from vicinal.text.corpus import Corpus, CorpusReader, terms_of_words
from vicinal.text.guessing import ENOUGH_WORDS, guess_language
from vicinal.text.runs import RUNS, table_of
from vicinal.utf8 import decode, encode

LARGEST_TEXT = 1 << 28  # characters, or tokens

_CHUNK = 1 << 18
_BATCH = 1 << 26


class Batch(NamedTuple):
    """The tokens of document `i` are those from `bounds[i]`."""

    tokens: U32  # the term of each
    bounds: U32
    terms: StringSet
    is_kept: Mask  # by term; a stop word is not


class Tokeniser:
    """Reads texts as a recipe says. A document that is a list of tokens is taken as it is."""

    def __init__(self, recipe: Recipe, analyzer: Analyzer) -> None:
        self._recipe, self.analyzer = recipe, analyzer

    def batches(self, documents: Iterable[Any]) -> Iterator[Batch]:
        documents, split = checked_documents(documents), self._recipe.tokens
        if callable(split):
            documents = (list(iterable("what tokens returns", split(each))) for each in documents)
        chunks = _chunks(documents)
        for first in chunks:
            is_text = isinstance(first[0][0], str)
            batch = _up_to(_BATCH if is_text else _BATCH // 32, chain([first], chunks))
            yield self._from_texts(batch) if is_text else self._from_tokens(batch)

    def _from_texts(self, chunks: Iterable[list[str]]) -> Batch:
        rule = str(self._recipe.tokens)
        reader = CorpusReader(table_of(rule) if rule in RUNS else None, with_positions=False)
        for texts in chunks:
            lowered = map(str.lower, texts) if rule in RUNS else texts
            reader.add(pack([text.encode("utf-8", "surrogatepass") for text in lowered]).spans)
        corpus = reader.corpus()
        if rule in RUNS:
            words, tokens = reader.words(), corpus.tokens
            is_kept = self._not_listed(words) & RUNS[rule].keeps(words.strings)
        else:
            self._choose_languages(corpus)
            term_of_word, words, is_stop = terms_of_words(corpus, self.analyzer)
            tokens, is_kept = term_of_word.take(corpus.tokens), ~is_stop
        if self._recipe.min_length > 1:
            is_kept &= words.strings.lengths() >= self._recipe.min_length
        return Batch(tokens, corpus.bounds, words, is_kept)

    def _from_tokens(self, chunks: Iterable[list[Sequence[str]]]) -> Batch:
        documents = list(chain.from_iterable(chunks))
        tokens = list(chain.from_iterable(documents))
        try:
            packed = pack([str.encode(token, "utf-8", "surrogatepass") for token in tokens])
        except TypeError:
            wrong = next(token for token in tokens if not isinstance(token, str))
            raise InputError(f"a token must be a string, not {describe(wrong)}") from None
        numbers, terms = number_strings(packed.spans)
        return Batch(numbers, bounds_of(list(map(len, documents))), terms, self._not_listed(terms))

    def _not_listed(self, terms: StringSet) -> Mask:
        is_kept = np.ones(terms.strings.size + 1, np.bool_)  # the last stands for none
        listed = pack(list(map(encode, self.analyzer.stop_words or ())))
        is_kept[find_strings(terms, listed)] = False
        return is_kept[:-1]

    def _choose_languages(self, corpus: Corpus) -> None:
        # Terms that were counted cannot be made again, so the first sight of a script decides.
        for script in self.analyzer.undecided.intersection(corpus.scripts()):
            words = decode(corpus.spell_out(corpus.sample(script, ENOUGH_WORDS)[1])).splitlines()
            self.analyzer = self.analyzer.choosing(
                {script: guess_language(script, words)}, [script]
            )


def checked_documents(documents: Any) -> Iterable[Any]:
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,):
        raise InputError("the documents are a column, whose rows would be tokens; use .ravel()")
    return iterable("documents", documents)


def _up_to(limit: int, chunks: Iterable[tuple[list[Any], int]]) -> Iterator[list[Any]]:
    for chunk, size in chunks:
        yield chunk
        if (limit := limit - size) <= 0:
            return


def _chunks(documents: Iterable[Any]) -> Iterator[tuple[list[Any], int]]:
    """Runs of documents, and their sizes. Checks that all are texts, or all are lists of tokens."""
    chunk, size, kind = [], 0, None
    for number, document in enumerate(documents, 1):
        if type(document) is not kind:
            _check_kind(number, document, kind)
            kind = type(document)
        chunk.append(document)
        size += len(document) + 8
        if size >= _CHUNK:
            if len(document) > LARGEST_TEXT:
                raise DocumentError(number, f"it is longer than {LARGEST_TEXT:,} characters")
            yield chunk, size
            chunk, size = [], 0
    if chunk:
        yield chunk, size


def _check_kind(number: int, document: object, kind: type | None) -> None:
    if not isinstance(document, str | list | tuple | np.ndarray):
        reason = f"it must be a string or a list of tokens, not {describe(document)}"
        raise DocumentError(number, reason)
    if kind and issubclass(kind, str) != isinstance(document, str):
        raise DocumentError(number, "strings and lists of tokens cannot be mixed")
