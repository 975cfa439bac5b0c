"""BM25 with no index and no pruning, to hold the engine's answers against."""

from collections import Counter

import numpy as np
from scipy import sparse

from vicinal import Collection
from vicinal.kernels.weights import K1, B


class Exhaustive:
    def __init__(self, collection: Collection, documents: list[dict[str, str]]) -> None:
        self._analyzer = collection.analyzer
        self._row_of = {document["_id"]: row for row, document in enumerate(documents)}
        self._columns: dict[tuple[str, bool], int] = {}
        rows, columns, lengths = [], [], np.zeros(len(documents))
        for row, document in enumerate(documents):
            tokens = self._analyzer.tokens(document["text"])
            lengths[row] = sum(not token.is_stop for token in tokens)
            rows += [row] * len(tokens)
            columns += [
                self._columns.setdefault((t.term, t.is_stop), len(self._columns)) for t in tokens
            ]
        self._scores = scores = sparse.csc_array((np.ones(len(rows)), (rows, columns)))
        df = np.diff(scores.indptr)
        idf = np.repeat(np.log(1 + (len(documents) - df + 0.5) / (df + 0.5)), df)
        norms = K1 * (1 - B + B * lengths[scores.indices] / lengths.mean())
        scores.data = idf * scores.data * (K1 + 1) / (scores.data + norms)

    def agrees(self, query: str, k: int, ids: list[str], scores: np.ndarray) -> bool:
        """Whether these are the best k, with their scores, to the precision of float32."""
        tokens = self._analyzer.tokens(query)
        totals = np.zeros(len(self._row_of))
        scored = [token for token in tokens if not token.is_stop] or tokens
        for token, count in Counter(scored).items():
            rows, values = self._column(token)
            parts = [t for t in scored if t != token and token.start <= t.start < token.end]
            is_code = any(mark in token.term for mark in "-._")
            bonus = sum(self._column(part)[1].max(initial=0) for part in parts) if is_code else 0
            totals[rows] += count * (values + bonus)
        best = np.sort(totals[totals > 0])[::-1][:k]
        own = totals[[self._row_of[id_] for id_ in ids]]
        return len(set(ids)) == len(best) and np.allclose([best, own], scores, rtol=1e-5)

    def _column(self, token) -> tuple[np.ndarray, np.ndarray]:
        column = self._columns.get((token.term, token.is_stop))
        span = slice(0) if column is None else slice(*self._scores.indptr[column : column + 2])
        return self._scores.indices[span], self._scores.data[span]
