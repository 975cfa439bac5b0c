"""Choosing the k best of many scored rows.

A candidate is one integer key: the smaller the key, the higher the score and, among equal
scores, the earlier the row. Kernels collect keys in a buffer and cut it by partition, which
beats a heap at every k unless the bound must be exact after each candidate.
Ordering the winners is left to NumPy's vectorised sort.
"""

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import bits_float, float_bits, signed, unsigned
from vicinal.kernels.types import F32, I64

NO_KEY = (1 << 63) - 1  # sorts after every candidate


def split_keys(keys: I64) -> tuple[I64, F32]:
    """The rows and scores of keys, in their shape."""
    scores = np.empty(keys.shape, np.float32)
    _read_scores(keys.ravel(), scores.reshape(-1))
    return keys & 0xFFFFFFFF, scores


@kernel
def _read_scores(keys: I64, scores: F32) -> None:
    for i in range(len(keys)):
        scores[i] = key_score(keys[i])


@helper
def make_key(score: float, row: int) -> int:
    """The key of a row whose score is a float32."""
    bits = signed(np.int32(float_bits(score)))
    return ~(bits ^ bits >> 31 & 0x7FFFFFFF) << 32 | row  # negative floats sort backwards


@helper
def key_score(key: int) -> float:
    bits = ~(key >> 32)
    score: float = bits_float(bits ^ bits >> 31 & 0x7FFFFFFF)
    return score


@helper
def key_row(key: int) -> int:
    return key & 0xFFFFFFFF


@helper
def replace_worst(heap: I64, key: int) -> None:
    """For a search that prunes by the k-th best at every step: a heap with the worst key first."""
    at, child = 0, 1
    while child < len(heap):
        other = min(child + 1, len(heap) - 1)
        child += heap[unsigned(other)] > heap[unsigned(child)]
        if heap[unsigned(child)] <= key:
            break
        heap[unsigned(at)], at, child = heap[unsigned(child)], child, 2 * child + 1
    heap[unsigned(at)] = key


@helper
def keep_best(keys: I64, count: int, k: int) -> int:
    """Move the best `k` of `count` distinct keys to the front, and return the worst of those.

    Quickselect with Lomuto's partition, which needs no branch.
    """
    low, high = 0, count
    while high - low > 1:
        # A scattered choice of pivot keeps ordered input from taking quadratic time.
        chosen = low + (((keys[low] ^ high) * 40503 & 0xFFFF) * (high - low) >> 16)
        pivot = keys[chosen]
        keys[chosen] = keys[high - 1]
        split = low
        for i in range(low, high - 1):
            key = keys[unsigned(i)]
            keys[unsigned(i)] = keys[unsigned(split)]
            keys[unsigned(split)] = key
            split += key < pivot
        keys[high - 1] = keys[split]
        keys[split] = pivot
        if split < k:
            low = split + 1
        if split >= k - 1:
            high = split
    return signed(keys[k - 1])
