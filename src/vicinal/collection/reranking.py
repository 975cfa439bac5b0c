"""Ordering the first hits again, with a model that reads the query and each passage together."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from vicinal.errors import positive
from vicinal.kernels.topk import NO_KEY, split_keys
from vicinal.kernels.types import I64
from vicinal.postings.collecting import top_keys_of
from vicinal.store.folders import PathLike

if TYPE_CHECKING:
    from vicinal.neural import Reranker

Rerank: TypeAlias = "PathLike | Reranker | None"

DEPTH = 30  # hits


class Reranking(NamedTuple):
    model: "Reranker"
    depth: int

    @classmethod
    def of(cls, model: Rerank, depth: int | None, k: int) -> "Reranking | None":
        if model is None:
            return None
        from vicinal.neural import Reranker

        depth = max(k, DEPTH) if depth is None else positive("rerank_depth", depth)
        return cls(model if isinstance(model, Reranker) else Reranker(model), depth)

    def apply(
        self, query: str, keys: I64, titled: Callable[[int], tuple[str, str]], threads: int | None
    ) -> I64:
        """Hits beyond the depth keep their order, each a point below the last."""
        passages, _ = split_keys(keys[keys != NO_KEY])
        if not len(passages) or not query.strip():
            return keys
        texts: Sequence[tuple[str, str]] = list(map(titled, passages[: self.depth].tolist()))
        scores = self.model.score_passages([query] * len(texts), texts, threads)
        rest = scores.min() - np.arange(1, len(passages) - len(texts) + 1, dtype=np.float32)
        return top_keys_of(passages, np.append(scores, rest), np.empty(0, np.uint32), len(keys))
