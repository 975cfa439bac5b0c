"""Choosing the k best of many scored rows.

A candidate is one integer key: the smaller the key, the higher the score and, among equal
scores, the earlier the row. Kernels collect keys in a buffer and cut it by partition, which
beats a heap at every k. Ordering the winners is left to NumPy's vectorised sort.
"""

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import bits_float, float_bits, signed, unsigned
from vicinal.kernels.types import F32, I64

NO_KEY = (1 << 63) - 1  # sorts after every candidate


def read_keys(keys: I64) -> tuple[I64, F32]:
    """The rows and scores of those keys that are not `NO_KEY`."""
    keys = keys[keys != NO_KEY]
    scores = np.empty(len(keys), np.float32)
    _read_scores(keys, scores)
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
