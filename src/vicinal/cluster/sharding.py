"""A collection whose searches run on shards. Scores, feedback and snippets are the usual code."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vicinal.cluster.link import Link, UnseenError
from vicinal.cluster.placing import Shards
from vicinal.cluster.shard import Shard, Terms
from vicinal.collection import Collection
from vicinal.collection.conditions import Condition
from vicinal.collection.ranking import Ranker
from vicinal.collection.scoring import Question, Scorer
from vicinal.collection.snapshot import Snapshot
from vicinal.kernels.topk import NO_KEY
from vicinal.kernels.types import I64
from vicinal.postings.lexicon import code_parts
from vicinal.postings.plans import plan_query
from vicinal.postings.searcher import Searcher
from vicinal.store.folders import Folder

_MOST_TERMS = 1 << 18  # whose statistics are remembered


class ShardedCollection(Collection):
    is_sharded = True

    def __init__(self, link: Link, folder: Folder) -> None:
        super().__init__(folder)
        self._link = link

    def _ranker(self) -> Ranker:
        while True:
            snapshot = self._snapshot()
            try:
                return super()._ranker()
            except UnseenError:
                if self._snapshot() is snapshot:  # so no commit has removed the file
                    raise

    def _new_ranker(self, snapshot: Snapshot) -> Ranker:
        return _Ranker(self._link, snapshot)


class _Ranker(Ranker):
    def __init__(self, link: Link, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        shelf = self.searcher.reader.shelf
        self.searcher = _Searcher(Shards(link, snapshot, (shelf.live, shelf.tokens)), self)
        self.scorer = _Scorer(self.searcher, self)


class _Searcher(Searcher):
    def __init__(self, shards: Shards, ranker: Ranker) -> None:
        super().__init__(ranker.searcher.reader, ranker.passages, ranker.snapshot.analyzer)
        self.shards = shards
        self._known: Terms = {}

    def frequencies(self, terms: list[str]) -> NDArray[Any]:
        found = self.statistics(terms)
        return np.array([found[term][0] for term in terms], np.uint32)

    def statistics(self, terms: Iterable[str]) -> Terms:
        known, wanted = self._known, set(terms)
        if len(known) > _MOST_TERMS:
            known = self._known = {}
        if new := [term for term in wanted if term not in known]:
            answers = self.shards.ask(Shard.frequencies, {}, new)
            for term, *counts in zip(new, *answers, strict=True):
                known[term] = sum(counts), self._bonus(term)
        return {term: known[term] for term in wanted}

    def _bonus(self, term: str) -> float:
        if not (parts := code_parts(term, self.analyzer)):
            return 0
        answers = self.shards.ask(Shard.ceilings, self.statistics(parts), parts)
        return float(sum(np.max([np.zeros(len(parts)), *answers], axis=0).tolist()))


class _Scorer(Scorer):
    def __init__(self, searcher: _Searcher, ranker: Ranker) -> None:
        super().__init__(ranker.snapshot, searcher, ranker.passages)
        self._sharded = searcher

    def keyword_keys(
        self, queries: Sequence[str], k: int, condition: Condition | None, syntax: bool
    ) -> I64:
        plans = (plan_query(query, syntax, self._searcher.analyzer) for query in queries)
        return self.top_keys([Question(plan, condition) for plan in plans], k)

    def top_keys(self, questions: Sequence[Question], k: int) -> I64:
        terms = self._sharded.statistics(term for each in questions for term in each.plan.named())
        answers = self._sharded.shards.ask(Shard.top_keys, terms, questions, k)
        return np.sort(np.hstack([np.full((len(questions), k), NO_KEY), *answers]))[:, :k].copy()
