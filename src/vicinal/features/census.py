"""What fitting a vectorizer needs to know of a corpus, whether that is here or on a cluster."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from vicinal.features.counting import Tally, frequencies
from vicinal.features.recipes import Recipe
from vicinal.features.tokenising import Batch, Tokeniser, checked_documents
from vicinal.kernels.types import I64, U32
from vicinal.spread import Spread
from vicinal.text.analyzer import Analyzer

#: A batch's tokens and bounds, and the number in the tally of each of its terms, or -1.
Counted = tuple[U32, U32, I64]


class Census(NamedTuple):
    tally: Tally
    documents: int
    analyzer: Analyzer  # with the languages that it chose
    is_sound: bool = True  # not if a part of the corpus was read as another language


def take_census(
    recipe: Recipe, analyzer: Analyzer, documents: Iterable[Any], kept: list[Counted] | None = None
) -> Census:
    tokeniser, tally, count = Tokeniser(recipe, analyzer), Tally(), 0
    for batch in tokeniser.batches(documents):
        numbers, count = _count_in(batch, tally), count + len(batch.bounds) - 1
        if kept is not None:
            kept.append((batch.tokens, batch.bounds, numbers))
    return Census(tally, count, tokeniser.analyzer)


def take_spread_census(recipe: Recipe, analyzer: Analyzer, chunks: Spread[Any]) -> Census:
    """The first chunks with a script choose its language. If others differ, all start again."""
    census = chunks.fold(partial(_of_chunks, recipe, analyzer), _joined)
    return census if census.is_sound else take_spread_census(recipe, census.analyzer, chunks)


def _of_chunks(recipe: Recipe, analyzer: Analyzer, chunks: Iterable[Any]) -> Census:
    return take_census(recipe, analyzer, chain.from_iterable(map(checked_documents, chunks)))


def _joined(first: Census, second: Census) -> Census:
    ours, theirs = first.analyzer, second.analyzer
    chosen = {s: each for s, each in theirs.languages.items() if s not in theirs.undecided}
    new = {script: language for script, language in chosen.items() if script in ours.undecided}
    analyzer = ours.choosing(new, new)
    is_sound = first.is_sound and second.is_sound and chosen.items() <= analyzer.languages.items()
    return Census(
        first.tally.joined(second.tally), first.documents + second.documents, analyzer, is_sound
    )


def _count_in(batch: Batch, tally: Tally) -> I64:
    kept, spans = batch.is_kept, batch.terms.strings.spans
    df, occurrences = frequencies(batch.tokens, batch.bounds, len(kept))
    numbers = np.full(len(kept), -1)
    numbers[kept] = tally.add(spans.pick(kept), df[kept], occurrences[kept])
    return numbers
