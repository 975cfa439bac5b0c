"""Putting vectors in the form that a metric needs."""

from typing import Any

import numpy as np

from vicinal.kernels.compiler import kernel, reduction
from vicinal.kernels.matrices import dense, is_sparse
from vicinal.kernels.types import F64, Floats, Mask


def which_are_zero(matrix: Any) -> Mask | None:
    """Which rows are all zeros, if any are."""
    if is_sparse(matrix):
        counts = matrix.count_nonzero(axis=1)
    elif np.count_nonzero(matrix[:, 0]) == len(matrix):
        return None
    else:
        counts = matrix.any(axis=1)
    return None if counts.all() else np.asarray(counts == 0)


def as_points(queries: Any, is_cosine: bool, stored: np.dtype[Any], width: int) -> F64:
    """Queries in float64. One that equals a row gets the very values that were stored for it."""
    matrix = dense(queries)
    if is_cosine:
        units = np.zeros((len(matrix), width), stored)
        _scale_rows(matrix, units)
        matrix = units
    return matrix.astype(float, copy=False)


def on_sphere(vectors: Floats) -> Floats:
    """Unit vectors of the same type.

    A zero vector is at cosine distance 1 from all. So it goes to a further axis of its own, which
    is added if there is any.
    """
    width = vectors.shape[1] + (which_are_zero(vectors) is not None)
    units = np.zeros((len(vectors), width), vectors.dtype)
    _scale_rows(vectors, units)
    return units


@kernel
def _scale_rows(vectors: Floats, units: Floats) -> None:
    for row in range(len(vectors)):
        vector, unit, boost = vectors[row], units[row], 1.0
        squares = _squares(vector, boost)
        if squares < 2.0**-900:  # some may have vanished
            boost = 2.0**600
            squares = _squares(vector, boost)
        factor = 1 / np.sqrt(squares) if squares else 0
        for i in range(len(vector)):
            unit[i] = vector[i] * boost * factor
        if len(unit) > len(vector):
            unit[len(vector)] = not squares


@reduction
def _squares(vector: Floats, boost: float) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += (vector[i] * boost) ** 2
    return total
