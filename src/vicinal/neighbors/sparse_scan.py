"""Scanning sparse rows exactly, by their columns: a query reads only the columns that it has."""

from typing import Any, NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.machine import unsigned
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F64, I64, Mask
from vicinal.neighbors.contract import Request
from vicinal.neighbors.metrics import COSINE, INNER_PRODUCT, bound, offer
from vicinal.store.arrays import ArrayFile, Arrays

_QUERIES = 32  # to a task


class SparseScan(NamedTuple):
    columns: Rows  # the transpose
    squares: F64  # of each row's length

    @classmethod
    def of(cls, matrix: Any, metric: int) -> "SparseScan":
        rows, squares = _prepared(matrix, metric)
        prepared = type(matrix)((rows.values, rows.columns, rows.starts), matrix.shape)
        return cls(Rows.of(prepared.T.tocsr()), squares)

    def to_arrays(self) -> Arrays:
        starts, rows, values, _ = self.columns
        return {"starts": starts, "rows": rows, "values": values, "squares": self.squares}

    @classmethod
    def from_file(cls, file: ArrayFile, size: int, dimensions: int, metric: int) -> "SparseScan":
        starts, rows = file.array("starts", np.int64), file.array("rows", np.int32)
        values, squares = file.array("values", np.float64), file.array("squares", np.float64)
        file.require(
            (len(starts), len(squares), len(values)) == (dimensions + 1, size, len(rows))
            and (np.diff(starts, prepend=0, append=len(rows)) >= 0).all()
            and (starts >= 0).all()
            and ((rows >= 0) & (rows < size)).all(),
            "its columns make no sense",
        )
        return cls(Rows(starts, rows, values, size), squares)

    def fill(self, request: Request, metric: int) -> None:
        from scipy.sparse import csr_array

        queries, squares = _prepared(csr_array(request.queries), metric)

        def work(block: slice) -> None:
            part, products = queries.part(block.start, block.stop), np.zeros(len(self.squares))
            _scan(
                self, part, squares[block], products, request.allowed, metric, request.heaps[block]
            )

        map_threads(work, row_slices(len(squares), _QUERIES), request.threads)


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
                measure *= measure > both * 2.0**-46  # less is the rounding of equal vectors
            if measure <= most and (not len(allowed) or allowed[row]):
                most = offer(heaps[query], metric, measure, row)
