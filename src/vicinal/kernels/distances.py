"""Comparing dense vectors. A pair gives the same bits wherever it stands in a batch."""

import numpy as np

from vicinal.kernels.compiler import reduction
from vicinal.kernels.types import F32, F64, Floats

_SHORTEST = 1e-4


def unit_rows(vectors: F32) -> F32:
    """In place. A row that is nothing but rounding becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > _SHORTEST, lengths, np.inf).astype(np.float32)[:, None]
    return vectors


@reduction
def squared_distance(vector: Floats, query: F64) -> float:
    total = 0.0
    for i in range(len(query)):
        total += (vector[i] - query[i]) * (vector[i] - query[i])
    return total


@reduction
def inner_product(vector: Floats, query: F64) -> float:
    total = 0.0
    for i in range(len(query)):
        total += vector[i] * query[i]
    return total


@reduction
def lp_distance(one: Floats, other: Floats, p: float) -> float:
    total = largest = 0.0
    if p == 2:
        for i in range(len(one)):
            total += (np.float64(one[i]) - other[i]) ** 2
        return float(np.sqrt(total))
    if p == 1:
        for i in range(len(one)):
            total += abs(np.float64(one[i]) - other[i])
        return total
    for i in range(len(one)):
        largest = max(largest, abs(np.float64(one[i]) - other[i]))
    if p == np.inf or largest == 0:
        return largest
    for i in range(len(one)):  # scaled, or a high power would overflow
        total += (abs(np.float64(one[i]) - other[i]) / largest) ** p
    return float(largest * total ** (1 / p))
