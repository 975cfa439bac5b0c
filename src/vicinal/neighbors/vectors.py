"""Checking the vectors that users give, and putting them in the form that a metric needs."""

from typing import Any

import numpy as np

from vicinal.errors import InputError, describe
from vicinal.kernels.compiler import kernel, reduction
from vicinal.kernels.types import F64, Floats

LARGEST_VALUE = 1e15  # so that any distance fits float32


def is_sparse(vectors: object) -> bool:
    return hasattr(vectors, "tocsr")  # which spares importing SciPy


def checked(name: str, given: Any) -> Any:
    """A matrix of finite float32 or float64, dense or CSR. One vector becomes one row."""
    try:
        matrix: Any = _canonical(given) if is_sparse(given) else np.atleast_2d(given)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise ValueError
    except ValueError:
        raise InputError(f"{name} must be rows of numbers, not {describe(given)}") from None
    if matrix.shape[1] == 0:
        raise InputError(f"{name} must have at least one dimension")
    matrix = matrix.astype(np.result_type(matrix.dtype, np.float32), copy=False)
    values = matrix.data if is_sparse(matrix) else matrix
    if values.size and not -LARGEST_VALUE <= values.min() <= values.max() <= LARGEST_VALUE:
        place = np.argwhere(~(abs(values) <= LARGEST_VALUE))[0][0]
        row = matrix.indptr.searchsorted(place, "right") - 1 if is_sparse(matrix) else place
        raise InputError(f"row {row} of the {name} has NaN, or a value beyond {LARGEST_VALUE:g}")
    return matrix if matrix.dtype == np.float32 else matrix.astype(float, copy=False)


def _canonical(given: Any) -> Any:
    matrix = (given.reshape(1, -1) if given.ndim == 1 else given).tocsr(copy=True)
    matrix.check_format()
    matrix.sum_duplicates()
    return matrix


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def as_points(queries: Any, is_cosine: bool, stored: np.dtype[Any], width: int) -> F64:
    """Queries in float64. One that equals a row gets the very values that were stored for it."""
    matrix = np.require(dense(queries), requirements=["C", "W"])
    if is_cosine:
        _scale_rows(matrix, matrix := np.zeros((len(matrix), width), stored))
    return matrix.astype(float, copy=False)


def on_sphere(vectors: Floats) -> Floats:
    """Unit vectors of the same type.

    A zero vector is at cosine distance 1 from all. So it goes to a further axis of its own, which
    is added if there is any.
    """
    width = vectors.shape[1] + (not vectors.any(axis=1).all())
    units = np.zeros((len(vectors), width), vectors.dtype)
    _scale_rows(np.require(vectors, requirements=["C", "W"]), units)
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
