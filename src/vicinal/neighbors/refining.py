"""Measuring candidates in the order of their bounds, until none can win (Seidl and Kriegel).

A candidate is measured only if its bound beats the k-th best so far, so no exact method that knows
only these bounds makes fewer calls. Dense vectors have a compiled twin of the loop.
"""

import numpy as np

from vicinal.distances import Distance, Lp, Objects
from vicinal.kernels.compiler import kernel, plain
from vicinal.kernels.distances import lp_distance
from vicinal.kernels.lanes import fetch_all
from vicinal.kernels.machine import single
from vicinal.kernels.matrices import is_sparse
from vicinal.kernels.topk import key_row, key_score, make_key, replace_worst
from vicinal.kernels.types import F32, I64, Floats
from vicinal.neighbors.metrics import with_margin


def refine(
    distance: Distance,
    queries: Objects,
    query: int,
    objects: Objects,
    rows: I64,
    bounds: F32,
    heap: I64,
) -> int:
    """Improve a heap of keys, and return the number of calls."""
    if isinstance(distance, Lp) and not is_sparse(objects.items):
        return _refine_vectors(objects.items, queries.items[query], distance.p, rows, bounds, heap)
    measure, calls = distance.measure_from(queries, query, objects), 0
    (worst, last), widened = worst_of(heap), plain(with_margin)
    for row, bound in zip(rows.tolist(), bounds.tolist(), strict=True):
        if bound > worst:
            break
        if bound < worst or row < last:
            calls += 1
            if (found := measure(row, worst)) <= widened(worst):
                worst, last = _keep(heap, float(found), row)
    return calls


@kernel
def worst_of(heap: I64) -> tuple[float, int]:
    """The distance and the row."""
    return -np.float64(key_score(heap[0])), key_row(heap[0])


@kernel
def _keep(heap: I64, distance: float, row: int) -> tuple[float, int]:
    """A row, if it is among the best. Returns the new worst."""
    key = make_key(-single(distance + 0.0), row)
    if key < heap[0]:
        replace_worst(heap, key)
    return worst_of(heap)


@kernel
def _refine_vectors(
    vectors: Floats, query: Floats, p: float, rows: I64, bounds: F32, heap: I64
) -> int:
    calls = 0
    for i in range(len(rows)):
        if bounds[i] > -key_score(heap[0]):
            break
        if make_key(-bounds[i], rows[i]) < heap[0]:
            fetch_all(vectors[rows[min(i + 1, len(rows) - 1)]])
            _keep(heap, lp_distance(vectors[rows[i]], query, p), rows[i])
            calls += 1
    return calls
