"""From counts to weights: a term frequency, times an inverse document frequency, scaled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import plain
from vicinal.kernels.rows import Rows
from vicinal.kernels.types import I64, Floats
from vicinal.kernels.weights import K1, B, bm25_idf, bm25_saturation

#: By name, the weight of terms that `df` of `n` documents have.
IDF: dict[str, Callable[[Floats, int], Floats]] = {
    "none": lambda df, n: np.ones_like(df),
    "smooth": lambda df, n: np.log((1 + n) / (1 + df)) + 1,
    "log2": lambda df, n: np.log2(n / df),
    "inverse": lambda df, n: n / df,
    "odds": lambda df, n: np.log((n - df + 0.5) / (df + 0.5)),
    "bm25": plain(bm25_idf),
}
TF = ("count", "binary", "log", "log1p", "share", "share-of-known", "bm25")
SCALES = ("none", "l2", "l1", "min-max")


class Weighting(NamedTuple):
    tf: str
    idf: Floats  # by column
    scale: str
    k1: float = K1
    b: float = B
    mean_length: float = 1
    low: float = 0  # what min-max subtracts,
    span: float = 1  # and then divides by

    def apply(self, rows: Rows, lengths: I64 | None = None) -> Rows:
        """Turn counts into weights, in place. `lengths` counts unknown terms too."""
        values, sizes = rows.values, np.diff(rows.starts)
        if self.tf == "binary":
            values[:] = 1
        elif self.tf == "log":
            np.log(values, out=values)
            values += 1
        elif self.tf == "log1p":
            np.log1p(values, out=values)
        elif self.tf != "count":
            is_known = self.tf == "share-of-known" or lengths is None
            length = np.repeat(rows.sums(values) if is_known else np.asarray(lengths), sizes)
            if self.tf == "bm25":
                values[:] = plain(bm25_saturation)(
                    values, length / self.mean_length, *np.array([self.k1, self.b])
                )
            else:
                values /= length
        values *= self.idf.take(rows.columns)
        if self.scale == "min-max":
            values -= self.low
            values /= self.span
        elif self.scale != "none":
            norms = np.sqrt(rows.sums(values**2)) if self.scale == "l2" else rows.sums(abs(values))
            values /= np.repeat(np.where(norms > 0, norms, 1), sizes)
        return rows
