"""BM25 (Robertson and Zaragoza, 2009). As plain Python these take arrays too."""

from typing import Any

import numpy as np

from vicinal.kernels.compiler import helper

K1 = 1.5
B = 0.75


@helper
def bm25_idf(df: Any, total: int) -> Any:
    """The rarity of a term found in `df` of `total` passages. Always above zero."""
    return np.log1p((total - df + 0.5) / (df + 0.5))


@helper
def bm25_saturation(count: Any, relative_length: Any, k1: float, b: float) -> Any:
    """What `count` occurrences are worth in a passage of that length over the mean length."""
    one = np.float32(1)  # a plain 1 would turn float32 into float64
    return count * (k1 + one) / (count + k1 * (one - b + b * relative_length))
