"""Products of a matrix, sparse or dense, with a tall and thin one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import (
    LANES,
    add_product,
    aligned_zeros,
    load_lanes,
    store_lanes,
    zero_lanes,
)
from vicinal.kernels.machine import prefetch, signed, unsigned
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import Floats

Matrix = Rows | Floats

_LINE = 16  # float32 in a cache line
_AHEAD = 8
_ROWS_AT_A_TIME = 4096


class Panel(NamedTuple):
    """A tall matrix as the kernels read it: each row starts a cache line, and has whole `LANES`.

    One spare line a row keeps a block of columns from crowding a few sets of the cache.
    """

    cells: Floats
    stride: int
    width: int

    @classmethod
    def zeros(cls, height: int, width: int, dtype: DTypeLike) -> "Panel":
        stride = -(-width // LANES) * LANES + _LINE
        return cls(aligned_zeros(height * stride, dtype), stride, width)

    @classmethod
    def of(cls, matrix: Floats, width: int | None = None) -> "Panel":
        """A copy of a matrix, with columns of zeros up to `width`."""
        panel = cls.zeros(len(matrix), width or matrix.shape[1], matrix.dtype)
        panel.matrix[:, : matrix.shape[1]] = matrix
        return panel

    def __reduce__(self) -> tuple[Any, ...]:
        return Panel.of, (self.matrix,)  # a copy is aligned anew, and travels without the padding

    def zeros_like(self) -> "Panel":
        return self.zeros(len(self.matrix), self.width, self.cells.dtype)

    @property
    def matrix(self) -> Floats:
        return self.cells.reshape(-1, self.stride)[:, : self.width]


def as_type(matrix: Matrix, dtype: np.dtype[Any]) -> Matrix:
    if isinstance(matrix, Rows):
        return matrix._replace(values=matrix.values.astype(dtype, copy=False))
    return matrix.astype(dtype, copy=False)


def times(matrix: Matrix, factor: float) -> Matrix:
    if isinstance(matrix, Rows):
        return matrix._replace(values=np.asarray(times(matrix.values, factor)))
    return np.multiply(matrix, factor, dtype=float).astype(matrix.dtype)


def parts_of(matrix: Matrix, size: int = _ROWS_AT_A_TIME) -> Iterator[Matrix]:
    for rows in row_slices(matrix.shape[0], size):
        yield matrix.part(rows.start, rows.stop) if isinstance(matrix, Rows) else matrix[rows]


def multiply(matrix: Matrix, panel: Panel, threads: int) -> Floats:
    """`matrix @ panel`."""
    if not isinstance(matrix, Rows):
        return matrix @ panel.matrix
    assert (matrix.width, matrix.dtype) == (len(panel.matrix), panel.cells.dtype)
    out = np.empty((matrix.shape[0], panel.width), panel.cells.dtype)

    def fill(rows: slice) -> None:
        spare = np.empty(LANES, out.dtype)
        _multiply(matrix, rows.start, rows.stop, panel, out.reshape(-1), spare)

    map_threads(fill, row_slices(len(out)), threads)
    return out


def add_gram_product(matrix: Matrix, panel: Panel, out: Panel, threads: int) -> None:
    """`out += matrix.T @ matrix @ panel`, with nothing in between that grows with the rows."""
    if isinstance(matrix, Rows):
        assert matrix.width == len(panel.matrix) == len(out.matrix)
        blocks = range(0, panel.width, LANES)
        map_threads(lambda first: _add_gram_block(matrix, panel, out.cells, first), blocks, threads)
        return
    for rows in row_slices(len(matrix)):
        out.matrix[:] += matrix[rows].T @ (matrix[rows] @ panel.matrix)


def column_squares(matrix: Matrix) -> Floats:
    """The sum of squares of each column."""
    total = np.zeros(matrix.shape[1])
    for part in parts_of(matrix, 1 << 16 if isinstance(matrix, Rows) else _ROWS_AT_A_TIME):
        if isinstance(part, Rows):
            total += np.bincount(part.columns, np.square(part.values, dtype=float), part.width)
        else:
            total += np.square(part, dtype=float).sum(axis=0)
    return total


@kernel
def _multiply(rows: Rows, first: int, last: int, panel: Panel, out: Floats, spare: Floats) -> None:
    for row in range(first, last):
        for block in range(0, panel.width, LANES):
            product = _row_times(rows, row, panel, block, panel.cells)
            at = row * panel.width + block
            if block + LANES <= panel.width:
                store_lanes(out, at, product)
                continue
            store_lanes(spare, 0, product)
            for i in range(panel.width - block):
                out[unsigned(at + i)] = spare[i]


@kernel
def _add_gram_block(rows: Rows, panel: Panel, out: Floats, block: int) -> None:
    for row in range(len(rows.starts) - 1):
        product = _row_times(rows, row, panel, block, out)
        for i in range(rows.starts[row], rows.starts[row + 1]):
            at = signed(rows.columns[unsigned(i)]) * panel.stride + block
            store_lanes(
                out, at, add_product(load_lanes(out, at), rows.values[unsigned(i)], product)
            )


@helper
def _row_times(rows: Rows, row: int, panel: Panel, block: int, next_needed: Floats) -> object:
    """A row times one block of columns. Starts loading what the coming entries will need."""
    product = zero_lanes(panel.cells)
    for i in range(rows.starts[row], rows.starts[row + 1]):
        coming = rows.columns[unsigned(min(i + _AHEAD, len(rows.columns) - 1))]
        for line in range(0, LANES, _LINE):
            prefetch(panel.cells, signed(coming) * panel.stride + block + line)
            prefetch(next_needed, signed(coming) * panel.stride + block + line)
        lanes = load_lanes(panel.cells, signed(rows.columns[unsigned(i)]) * panel.stride + block)
        product = add_product(product, rows.values[unsigned(i)], lanes)
    return product
