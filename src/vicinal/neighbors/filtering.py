"""The filter of `FilterRefine`: mapped objects, in the order of what their distance is at least."""

from typing import NamedTuple

import numpy as np

from vicinal.distances import Lp
from vicinal.kernels.topk import split_keys
from vicinal.kernels.types import F32, F64, I64, Mask
from vicinal.neighbors.box_scan import BoxScan
from vicinal.neighbors.column_scan import ColumnScan
from vicinal.neighbors.metrics import NO_ROW, key_within

_ROUNDING = 2.0**-21  # covers storing a coordinate, and then a distance, in float32
_UNDERFLOW = 2.0**-130


class Candidates(NamedTuple):
    rows: I64
    bounds: F32  # ascending
    is_all: bool  # whether no other is within the limit


class Filter:
    """Rounding must never lift a bound above the true distance, so each is lowered a little.

    An object at a distance d from a query is no larger than the query and d together. So its own
    rounding is covered by a share of each, and one huge object loosens no other's bound.
    """

    def __init__(
        self, table: F32, distance: Lp, stretch: float, is_whole: bool, threads: int
    ) -> None:
        is_euclidean = distance == Lp(2) and len(table)
        self._scan = BoxScan.of(table, threads) if is_euclidean else ColumnScan.of(table, distance)
        self._p, self._stretch, self._is_whole = distance.p, stretch * (1 + _ROUNDING), is_whole

    def table(self) -> F32:
        return self._scan.table()

    def slacks(self, points: F64, errors: F64) -> F64:
        """For queries that have these points, given what else the mapping may be off by."""
        norms = np.linalg.norm(points, self._p if self._p in (1, 2, np.inf) else 1, axis=1)
        return np.asarray(_ROUNDING * norms + errors + _UNDERFLOW)

    def nearest(
        self, points: F64, slacks: F64, limits: F64, count: int, allowed: Mask
    ) -> list[Candidates]:
        """For each query, up to `count` rows whose true distance may be within its limit."""
        heaps = np.empty((len(points), count), np.int64)
        for heap, limit in zip(
            heaps, (limits * (1 + _ROUNDING) + slacks) * self._stretch, strict=True
        ):
            heap.fill(key_within(limit * (1 + _ROUNDING)))
        self._scan.fill(points, allowed, heaps)
        rows, scores = split_keys(heaps)
        bounds = (scores / np.float64(-self._stretch) - slacks[:, None]).clip(0) + 0.0
        bounds = (np.ceil(bounds) if self._is_whole else bounds).astype(np.float32)
        sizes = (rows != NO_ROW).sum(axis=1).tolist()
        return [Candidates(rows[i, :n], bounds[i, :n], n < count) for i, n in enumerate(sizes)]
