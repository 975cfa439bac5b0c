"""A sparse matrix as kernels take it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from vicinal.kernels.types import I32, I64, Floats


class Rows(NamedTuple):
    """Compressed sparse rows: row `i` has the columns and values from `starts[i]`."""

    starts: I64
    columns: I32
    values: Floats
    width: int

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

    def sums(self, values: Floats) -> Floats:
        """For each row the sum of these values, which stand where its own do."""
        sums, is_filled = np.zeros(self.shape[0], values.dtype), np.diff(self.starts) > 0
        sums[is_filled] = np.add.reduceat(values, self.starts[:-1][is_filled])
        return sums


def stack(parts: Sequence[Rows], width: int, dtype: DTypeLike) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return Rows(
        np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum(),
        np.concatenate([np.empty(0, np.int32), *(part.columns for part in parts)]),
        np.concatenate([np.empty(0, dtype), *(part.values for part in parts)]),
        width,
    )
