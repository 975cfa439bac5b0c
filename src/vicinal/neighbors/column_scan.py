"""Scanning a few coordinates under any Lp distance. By column, the loops vectorise across rows."""

from typing import NamedTuple

import numpy as np

from vicinal.distances import Lp
from vicinal.distances.vectors import WeightedLp
from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import single
from vicinal.kernels.topk import key_score, make_key, replace_worst
from vicinal.kernels.types import F32, F64, I64, Mask
from vicinal.neighbors.metrics import with_margin

_BLOCK = 512  # rows


class ColumnScan(NamedTuple):
    columns: F32
    weights: F64
    p: float

    @classmethod
    def of(cls, vectors: F32, distance: Lp) -> "ColumnScan":
        weights = (
            distance.weights if isinstance(distance, WeightedLp) else np.ones(vectors.shape[1])
        )
        return cls(np.ascontiguousarray(vectors.T), weights, float(distance.p))

    def table(self) -> F32:
        return self.columns.T

    def fill(self, points: F64, allowed: Mask, heaps: I64) -> None:
        """Each heap ends up sorted."""
        _scan(self, points, allowed, np.empty(_BLOCK), heaps)
        heaps.sort()


@kernel
def _scan(scan: ColumnScan, points: F64, allowed: Mask, spare: F64, heaps: I64) -> None:
    size = scan.columns.shape[1]
    for first in range(0, size, _BLOCK):
        totals = spare[: min(size - first, _BLOCK)]
        for query in range(len(points)):
            heap = heaps[query]
            _measure(scan, first, points[query], totals)
            limit = with_margin(-np.float64(key_score(heap[0])))
            for i in range(len(totals)):
                if totals[i] <= limit and (not len(allowed) or allowed[first + i]):
                    key = make_key(-single(totals[i]), first + i)
                    if key < heap[0]:
                        replace_worst(heap, key)


@helper
def _measure(scan: ColumnScan, first: int, point: F64, totals: F64) -> None:
    """For an unusual p the largest gap comes first: scaled by it, no power overflows."""
    p, size = scan.p, len(totals)
    for i in range(size):
        totals[i] = 0
    for axis in range(len(point)):
        column, value, weight = (
            scan.columns[axis, first : first + size],
            point[axis],
            scan.weights[axis],
        )
        if p == 2:
            for i in range(size):
                totals[i] += weight * (column[i] - value) ** 2
        elif p == 1:
            for i in range(size):
                totals[i] += weight * abs(column[i] - value)
        else:
            for i in range(size):
                gap = abs(column[i] - value)
                totals[i] = gap if gap > totals[i] else totals[i]
    if p == 2:
        for i in range(size):
            totals[i] = np.sqrt(max(totals[i], 0))
    elif p != 1 and p != np.inf:
        for i in range(size):
            total, largest = 0.0, max(totals[i], 1e-300)
            for axis in range(len(point)):
                total += (
                    scan.weights[axis]
                    * (abs(scan.columns[axis, first + i] - point[axis]) / largest) ** p
                )
            totals[i] *= total ** (1 / p)
