"""Multiplying rows by a matrix of bytes, which is small enough to stay in the cache.

Unlike BLAS, this keeps to one thread, and no bit of a row's result depends on its batch.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import (
    LANES,
    add_product,
    aligned_zeros,
    count_lanes,
    load_like,
    store_lanes,
    zero_lanes,
    zero_strip,
)
from vicinal.kernels.machine import unsigned
from vicinal.kernels.types import F32, I8
from vicinal.store.arrays import ArrayFile


class Panels(NamedTuple):
    """A matrix, `LANES` columns at a time. Columns of zeros fill the last panel."""

    levels: I8
    steps: F32  # by column

    @classmethod
    def of(cls, matrix: F32) -> "Panels":
        """Each column is rounded to 255 levels."""
        padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % LANES)))
        steps, levels = abs(padded).max(axis=0) / 127 + 1e-30, aligned_zeros(padded.size, np.int8)
        levels[:] = np.rint(padded / steps).reshape(len(matrix), -1, LANES).swapaxes(0, 1).ravel()
        return cls(levels, steps)

    @classmethod
    def from_file(cls, file: ArrayFile, name: str, height: int) -> "Panels":
        levels = file.array(f"{name}.levels", np.int8)
        steps = file.array(f"{name}.steps", np.float32)
        is_sound = len(levels) == height * len(steps) > 0 and len(steps) % LANES == 0
        file.require(is_sound, f"its {name} have a wrong size")
        return cls(levels, steps)

    def columns(self, count: int) -> F32:
        """The first ones, as they were rounded: a row for each."""
        levels = self.levels.reshape(len(self.steps) // LANES, -1, LANES).swapaxes(1, 2)
        return (levels.reshape(len(self.steps), -1) * self.steps[:, None])[:count]


@kernel
def multiply(rows: F32, count: int, panels: Panels, out: F32) -> None:
    """`out = rows @ matrix`, for `count` rows that follow one another."""
    width = len(panels.steps)
    size = len(panels.levels) // width
    strip, whole = zero_strip(), zero_lanes(out)
    for column in range(0, width, count_lanes(strip)):
        first = column // LANES * LANES * size + column % LANES
        for row in range(0, count - 3, 4):
            a = b = c = d = strip
            for i in range(size):
                lanes, at = load_like(panels.levels, first + i * LANES, strip), row * size + i
                a = add_product(a, rows[unsigned(at)], lanes)
                b = add_product(b, rows[unsigned(at + size)], lanes)
                c = add_product(c, rows[unsigned(at + 2 * size)], lanes)
                d = add_product(d, rows[unsigned(at + 3 * size)], lanes)
            for i, lanes in enumerate((a, b, c, d)):
                _put(out, row + i, column, panels.steps, strip, lanes)
    for column in range(0, width, LANES):
        for row in range(count - count % 4, count):
            sums = whole
            for i in range(size):
                levels = load_like(panels.levels, column * size + i * LANES, whole)
                sums = add_product(sums, rows[unsigned(row * size + i)], levels)
            _put(out, row, column, panels.steps, whole, sums)


@helper
def _put(out: F32, row: int, column: int, steps: F32, zero: object, sums: object) -> None:
    scaled = add_product(zero, load_like(steps, column, zero), sums)
    store_lanes(out, row * len(steps) + column, scaled)
