"""The metrics, and how a distance becomes a key.

Kernels compare *measures*: a squared Euclidean distance, or minus an inner product, in float64.
Cosine distance is half the squared distance of unit vectors. A distance is then rounded to
float32, so that rounding noise does not decide between rows that are equally far.
"""

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.distances import inner_product, squared_distance
from vicinal.kernels.machine import single
from vicinal.kernels.topk import key_row, key_score, make_key, replace_worst
from vicinal.kernels.types import F32, F64, I64, Floats

METRICS = ("euclidean", "cosine", "inner-product")
EUCLIDEAN, COSINE, INNER_PRODUCT = range(3)
NO_ROW = 0xFFFFFFFF


@kernel
def key_within(distance: float) -> int:
    """A key that is worse than those of just the rows within this distance."""
    return make_key(-single(distance + 0.0), NO_ROW)


@kernel
def read_keys(keys: I64, distances: F32) -> int:
    """Write their distances, and leave their rows in their place. Returns the last row."""
    last = -1
    for i in range(len(keys)):
        keys[i], distances[i] = key_row(keys[i]), 0 - key_score(keys[i])
        last = max(last, keys[i])
    return last


@helper
def measure_of(vector: Floats, point: F64, metric: int) -> float:
    if metric == INNER_PRODUCT:
        return -inner_product(vector, point)
    return squared_distance(vector, point)


@helper
def offer(heap: I64, metric: int, measure: float, row: int) -> float:
    """Keep a row if it is among the nearest so far. Returns the new `bound`."""
    distance = np.sqrt(measure) if metric == EUCLIDEAN else measure
    key = make_key(-single((distance / 2 if metric == COSINE else distance) + 0.0), row)
    if key < heap[0]:
        replace_worst(heap, key)
    return bound(heap, metric)


@helper
def with_margin(distance: float) -> float:
    """No less than any distance that rounds to this float32."""
    return distance + abs(distance) * 2.0**-22 + 2.0**-140


@helper
def bound(heap: I64, metric: int) -> float:
    """A measure above which no row can enter the heap."""
    worst = with_margin(-np.float64(key_score(heap[0])))
    return float(worst * worst if metric == EUCLIDEAN else 2 * worst if metric == COSINE else worst)
