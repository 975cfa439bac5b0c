"""A shard: some neighbouring segments, which a worker keeps open and searches."""

from collections.abc import Sequence

import numpy as np

from vicinal.cluster.link import seal, unseal
from vicinal.collection.ranking import Ranker
from vicinal.collection.scoring import Question
from vicinal.collection.snapshot import Snapshot
from vicinal.kernels.topk import NO_KEY
from vicinal.kernels.types import F32, I64
from vicinal.postings.lexicon import Statistics
from vicinal.text.analyzer import PREFIX
from vicinal.utf8 import encode

#: By term: its df in the whole collection, and its bonus.
Terms = dict[str, tuple[int, float]]


class Shard:
    """A Dask actor, which answers one request at a time."""

    def __init__(self, sealed: bytes) -> None:
        parts, analyzer, semantics, totals, (self._first, self._first_passage) = unseal(sealed)
        self._terms: Terms = {}
        statistics = Statistics._make([*totals, self._terms])
        self._ranker = Ranker(Snapshot(parts, analyzer, semantics), statistics)

    def answer(self, sealed: bytes) -> bytes:
        work, terms, arguments = unseal(sealed)
        self._terms.clear()
        self._terms.update(terms)
        return seal(work(self, *arguments))

    def frequencies(self, terms: list[str]) -> list[int]:
        searcher = self._ranker.searcher
        return [
            len(np.unique(searcher.occurrences.passages(term)))
            if term.startswith(PREFIX)
            else searcher.reader.frequency(encode(term))
            for term in terms
        ]

    def ceilings(self, terms: list[str]) -> F32:
        return self._ranker.searcher.ceilings(terms)

    def top_keys(self, questions: Sequence[Question], k: int) -> I64:
        """Documents and passages are numbered as in the whole collection."""
        ranker = self._ranker
        keys = ranker.scorer.top_keys(list(map(self._own, questions)), min(k, ranker.snapshot.size))
        keys = keys[:, : (keys != NO_KEY).sum(axis=1).max()]
        keys[keys != NO_KEY] += self._first_passage
        return keys

    def _own(self, question: Question) -> Question:
        if question.without is None:
            return question
        number = question.without - self._first
        return question._replace(
            without=number if 0 <= number < self._ranker.passages.documents else None
        )
