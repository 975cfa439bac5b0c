"""A sparse matrix as kernels take it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from vicinal.kernels.types import I32, I64, Floats


class Rows(NamedTuple):
    """Compressed sparse rows: row `i` has the columns and values from `starts[i]`."""

    starts: I64
    columns: I32
    values: Floats
    width: int

    @classmethod
    def of(cls, matrix: Any) -> "Rows":
        """The rows of a SciPy CSR matrix, with which they may share memory."""
        starts = np.require(matrix.indptr, np.int64, ["C", "W"])
        columns = np.require(matrix.indices, np.int32, ["C", "W"])
        return cls(starts, columns, np.require(matrix.data, None, ["C", "W"]), matrix.shape[1])

    @classmethod
    def empty(cls, width: int = 0, dtype: DTypeLike = np.float32) -> "Rows":
        return cls(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, dtype), width)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.width

    @property
    def dtype(self) -> np.dtype[np.floating]:
        return self.values.dtype

    def part(self, first: int, last: int) -> "Rows":
        starts = self.starts[first : last + 1]
        held = slice(starts[0], starts[-1])
        return Rows(starts - starts[0], self.columns[held], self.values[held], self.width)

    def take(self, rows: I64) -> "Rows":
        """These rows, which are ascending."""
        sizes, is_taken = np.diff(self.starts), np.zeros(self.shape[0], np.bool_)
        is_taken[rows] = True
        is_kept, starts = np.repeat(is_taken, sizes), np.append(0, sizes[rows].cumsum())
        return Rows(starts, self.columns[is_kept], self.values[is_kept], self.width)

    def without_empty_columns(self) -> tuple["Rows", I64]:
        """Narrower rows, and what their columns were."""
        if len(self.columns) * 16 < self.width:
            used, columns = np.unique(self.columns.astype(np.intp), return_inverse=True)
        else:
            is_used = np.bincount(self.columns, minlength=self.width) > 0
            used, columns = np.flatnonzero(is_used), (is_used.cumsum() - 1).take(self.columns)
        return Rows(self.starts, columns.astype(np.int32), self.values, len(used)), used.astype(
            np.int64
        )

    def sums(self, values: Floats) -> Floats:
        """For each row the sum of these values, which stand where its own do."""
        sums, is_filled = np.zeros(self.shape[0], values.dtype), np.diff(self.starts) > 0
        sums[is_filled] = np.add.reduceat(values, self.starts[:-1][is_filled])
        return sums


def stack(parts: Sequence[Rows], width: int, dtype: DTypeLike) -> Rows:
    if len(parts) < 2:
        return parts[0] if parts else Rows.empty(width, dtype)
    return Rows(
        np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum(),
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.values for part in parts]),
        width,
    )
