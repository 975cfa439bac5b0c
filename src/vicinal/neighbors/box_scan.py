"""Scanning rows whose first coordinates vary most, as those of LSI and FastMap do.

Rows are put in a KD-tree's order, and each block of them gets a bounding box. A query starts at the
nearest box, which fills its heap with good rows at once, and stops at the first that is too far.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import F32, F64, I64, Mask
from vicinal.neighbors.dense_scan import TILE, DenseScan, Route
from vicinal.neighbors.kd_building import split_all
from vicinal.neighbors.metrics import EUCLIDEAN, NO_ROW

_BLOCK = 8 * TILE  # rows
_AXES = 8
_QUERIES = 8  # that share a route


class BoxScan(NamedTuple):
    scan: DenseScan
    rows: I64  # that each place in the scan holds
    lows: F64  # axes × blocks, as is the next
    highs: F64

    @classmethod
    def of(cls, vectors: F32, threads: int) -> "BoxScan":
        rows = split_all(vectors[:, :_AXES], TILE, False).rows.astype(np.int64)
        heads, firsts = vectors[rows, :_AXES].astype(float), np.arange(0, len(rows), _BLOCK)
        lows, highs = (end.reduceat(heads, firsts).T.copy() for end in (np.minimum, np.maximum))
        return cls(DenseScan.of(vectors[rows], EUCLIDEAN, threads), rows, lows, highs)

    def table(self) -> F32:
        return np.asarray(self.scan.vectors[self.rows.argsort()], np.float32)

    def fill(self, points: F64, allowed: Mask, heaps: I64) -> None:
        """Each heap ends up sorted."""
        floors = np.zeros((len(points), self.lows.shape[1]))
        _add_squared_gaps(self.lows, self.highs, points, floors)
        allowed = allowed[self.rows] if len(allowed) else allowed
        order = floors.argmin(axis=1).argsort()  # so that those that share a route are alike
        for queries in (order[part] for part in row_slices(len(order), _QUERIES)):
            least, some = floors[queries].min(axis=0), heaps[queries]
            blocks = least.argsort()
            route = Route(blocks * _BLOCK, least[blocks] * (1 - 2.0**-40), _BLOCK)
            self.scan.follow(route, points[queries], allowed, EUCLIDEAN, some)
            some.sort()
            _to_given_rows(self.rows, some.reshape(-1))
            heaps[queries] = some


@kernel
def _add_squared_gaps(lows: F64, highs: F64, points: F64, out: F64) -> None:
    for query in range(len(points)):
        for axis in range(len(lows)):
            value, low, high, totals = points[query, axis], lows[axis], highs[axis], out[query]
            for block in range(len(totals)):
                gap = max(low[block] - value, value - high[block], 0.0)
                totals[block] += gap * gap


@kernel
def _to_given_rows(rows: I64, keys: I64) -> None:
    for i in range(len(keys)):
        if keys[i] & NO_ROW != NO_ROW:
            keys[i] += rows[keys[i] & NO_ROW] - (keys[i] & NO_ROW)
