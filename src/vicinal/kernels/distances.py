"""Comparing dense vectors. A pair gives the same bits wherever it stands in a batch."""

import numpy as np

from vicinal.kernels.compiler import kernel, reduction
from vicinal.kernels.lanes import LANES, add_product, load_lanes, sum_lanes, zero_lanes
from vicinal.kernels.types import F32, F64, Floats

_SHORTEST = 1e-4


def unit_rows(vectors: F32) -> F32:
    """In place. A row that is nothing but rounding becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > _SHORTEST, lengths, np.inf).astype(np.float32)[:, None]
    return vectors


def inner_products(queries: F32, vectors: F32, out: F32, first: int) -> None:
    """Write `queries @ vectors.T` to `out[:, first:]`. Rows must be whole `LANES` long."""
    width = queries.shape[1]
    assert (vectors.shape[1], width % LANES, len(out)) == (width, 0, len(queries))
    assert out.shape[1] >= first + len(vectors)
    _inner_products(queries.reshape(-1), vectors.reshape(-1), width, out, first)


@kernel
def _inner_products(queries: F32, vectors: F32, width: int, out: F32, first: int) -> None:
    for row in range(len(vectors) // width):
        for query in range(len(out)):
            total = zero_lanes(vectors)
            for at in range(0, width, LANES):
                lanes = load_lanes(vectors, row * width + at)
                total = add_product(total, lanes, load_lanes(queries, query * width + at))
            out[query, first + row] = sum_lanes(total)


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
