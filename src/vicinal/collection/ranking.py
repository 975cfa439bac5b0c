"""Running queries on a snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.collection.atlas import Atlas
from vicinal.collection.conditions import Condition
from vicinal.collection.encoded import OWN
from vicinal.collection.latent import Latent
from vicinal.collection.listing import Lister
from vicinal.collection.reranking import Reranking
from vicinal.collection.scoring import MODES, Manner, Question, Scorer
from vicinal.collection.segment import reader_of
from vicinal.collection.semantics import NO_VECTORS
from vicinal.collection.snapshot import Snapshot
from vicinal.errors import InputError, one_of
from vicinal.kernels.strings import bounds_of
from vicinal.kernels.types import F32, I64
from vicinal.postings.lexicon import Statistics
from vicinal.postings.passages import Passages
from vicinal.postings.searcher import Searcher
from vicinal.postings.syntax import without_syntax

_BY_WORDS, _BY_SYNTAX = Manner("keyword", False, False), Manner("keyword", True, False)


@dataclass(slots=True)
class Ranked:
    """The hits of some queries."""

    ranker: "Ranker"
    queries: Sequence[str]
    syntax: bool
    keys: I64  # a row for each query
    scores: F32  # likewise
    ids: bytes  # each followed by a zero byte
    ends: list[int]  # for each query, its number of hits and where its ids end


class Ranker:
    """What searching a snapshot needs beyond the snapshot. Safe for many threads."""

    def __init__(self, snapshot: Snapshot, statistics: Statistics | None = None) -> None:
        self.snapshot = snapshot
        segments = [part.segment for part in snapshot.parts]
        firsts = np.empty(0, np.uint32)
        if any(len(segment.index.lengths) != segment.size for segment in segments):
            firsts = bounds_of(np.concatenate([np.diff(segment.firsts) for segment in segments]))
        self.passages = Passages(firsts, int(snapshot.bases[-1]))
        self.searcher = Searcher(
            reader_of(snapshot.parts), self.passages, snapshot.analyzer, statistics
        )
        self.scorer = Scorer(snapshot, self.searcher, self.passages)
        self.lister = Lister(snapshot, self.passages)

    def manner(
        self,
        mode: str | None,
        syntax: bool,
        feedback: bool | None,
        has_vector: bool = False,
        reranking: Reranking | None = None,
    ) -> Manner:
        """What a user asked for, with the defaults filled in."""
        semantics = self.snapshot.semantics
        if mode is None and not (semantics or feedback or has_vector or reranking):
            return _BY_SYNTAX if syntax else _BY_WORDS
        if mode is None:
            is_hybrid = semantics and (has_vector or semantics.name != OWN)
            mode = "hybrid" if is_hybrid else "keyword"
        if (one_of("mode", mode, MODES) != "keyword" or has_vector) and not semantics:
            raise InputError(NO_VECTORS)
        if feedback is None:
            feedback = mode == "hybrid" and isinstance(semantics, Latent)
        return Manner(mode, syntax, feedback, reranking)

    def rank(
        self,
        queries: Sequence[str],
        k: int,
        condition: Condition | None,
        manner: Manner,
        vectors: F32 | None = None,
    ) -> Ranked:
        keys = self.keys_for(queries, k, condition, manner, vectors)
        return self._ranked(keys, queries, manner.syntax)

    def keys_for(
        self,
        queries: Sequence[str],
        k: int,
        condition: Condition | None,
        manner: Manner,
        vectors: F32 | None = None,
    ) -> I64:
        mode, syntax, feedback, reranking, threads = manner
        depth = min(max(k, reranking.depth), self.snapshot.size or 1) if reranking else k
        if mode == "keyword" and not feedback:
            keys = self.scorer.keyword_keys(queries, depth, condition, syntax)
        else:
            questions = self.scorer.ask_all(queries, vectors, condition, manner)
            keys = self.scorer.top_keys(questions, depth)
        if reranking:
            texts = map(without_syntax, queries) if syntax else queries
            rows = zip(texts, keys, strict=True)
            keys = np.array(
                [reranking.apply(*row, self.scorer.titled, threads)[:k] for row in rows]
            )
        return keys

    @cached_property
    def atlas(self) -> Atlas:
        return Atlas(self.snapshot, self.scorer)

    def answer(self, question: Question, k: int) -> Ranked:
        """For a question that has no words to highlight."""
        return self._ranked(self.scorer.top_keys([question], k), [""], False)

    def _ranked(self, keys: I64, queries: Sequence[str], syntax: bool) -> Ranked:
        return Ranked(self, queries, syntax, keys, *self.lister.ids_and_scores(keys))
