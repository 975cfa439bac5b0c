"""Scanning sparse rows exactly, by their columns: a query reads only the columns that it has."""

from typing import Any, NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import unsigned
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F64, I64, Mask
from vicinal.neighbors.contract import Request
from vicinal.neighbors.metrics import COSINE, INNER_PRODUCT, bound, offer
from vicinal.store.arrays import ArrayFile, Arrays, prefixed

_QUERIES = 32  # to a task
_CANCELLING = 2.0**-20  # a difference this small has lost too many digits, and is measured again


class SparseScan(NamedTuple):
    rows: Rows
    columns: Rows  # the transpose
    squares: F64  # of each row's length

    @classmethod
    def of(cls, matrix: Any, metric: int) -> "SparseScan":
        rows, squares = _prepared(matrix, metric)
        prepared = type(matrix)((rows.values, rows.columns, rows.starts), matrix.shape)
        return cls(rows, Rows.of(prepared.T.tocsr()), squares)

    def to_arrays(self) -> Arrays:
        arrays: dict[str, Any] = {"squares": self.squares}
        for name, (starts, places, values, _) in (("rows", self.rows), ("columns", self.columns)):
            arrays |= prefixed(name, {"starts": starts, "places": places, "values": values})
        return arrays

    @classmethod
    def from_file(cls, file: ArrayFile, size: int, dimensions: int, metric: int) -> "SparseScan":
        file.require(len(squares := file.array("squares", np.float64)) == size, "it lacks rows")
        return cls(
            _read(file, "rows", size, dimensions), _read(file, "columns", dimensions, size), squares
        )

    def fill(self, request: Request, metric: int) -> None:
        from scipy.sparse import csr_array

        queries, squares = _prepared(csr_array(request.queries), metric)

        def work(block: slice) -> None:
            part, products = queries.part(block.start, block.stop), np.zeros(len(self.squares))
            _scan(
                self, part, squares[block], products, request.allowed, metric, request.heaps[block]
            )

        map_threads(work, row_slices(len(squares), _QUERIES), request.threads)


def _read(file: ArrayFile, name: str, count: int, width: int) -> Rows:
    starts, places = file.array(f"{name}.starts", np.int64), file.array(f"{name}.places", np.int32)
    values = file.array(f"{name}.values", np.float64)
    file.require(
        (len(starts), len(values)) == (count + 1, len(places))
        and (np.diff(starts, prepend=0, append=len(places)) >= 0).all()
        and (starts >= 0).all()
        and ((places >= 0) & (places < width)).all(),
        f"its {name} make no sense",
    )
    return Rows(starts, places, values, width)


def _prepared(matrix: Any, metric: int) -> tuple[Rows, F64]:
    """Rows in float64, and their squared lengths. For cosines, all count as of length one."""
    rows = Rows.of(matrix)._replace(values=matrix.data.astype(float))
    squares = rows.sums(rows.values**2).astype(float)
    if metric != COSINE:
        return rows, squares
    rows.values[:] /= np.repeat(np.sqrt(np.where(squares, squares, 1)), np.diff(rows.starts))
    return rows, np.ones(len(squares))


@kernel
def _scan(
    scan: SparseScan,
    queries: Rows,
    squares: F64,
    products: F64,
    allowed: Mask,
    metric: int,
    heaps: I64,
) -> None:
    starts, rows, values, _ = scan.columns
    for query in range(len(heaps)):
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            column, weight = queries.columns[entry], queries.values[entry]
            for i in range(starts[column], starts[column + 1]):
                products[unsigned(rows[unsigned(i)])] += weight * values[unsigned(i)]
        most = bound(heaps[query], metric)
        for row in range(len(products)):
            measure, products[row] = -products[row], 0
            if metric != INNER_PRODUCT:
                both = scan.squares[row] + squares[query]
                measure = both + 2 * measure
                if measure < both * _CANCELLING:
                    measure = _squared_distance(scan.rows, row, queries, query)
            if measure <= most and (not len(allowed) or allowed[row]):
                most = offer(heaps[query], metric, measure, row)


@helper
def _squared_distance(left: Rows, row: int, right: Rows, other: int) -> float:
    i, j, total = left.starts[row], right.starts[other], 0.0
    while i < left.starts[row + 1] or j < right.starts[other + 1]:
        mine = left.columns[i] if i < left.starts[row + 1] else 1 << 32
        theirs = right.columns[j] if j < right.starts[other + 1] else 1 << 32
        gap = (left.values[i] if mine <= theirs else 0) - (right.values[j] if theirs <= mine else 0)
        i, j, total = i + (mine <= theirs), j + (theirs <= mine), total + gap * gap
    return total
