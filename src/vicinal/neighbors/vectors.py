"""Checking the vectors that users give, and putting them in the form that a metric needs."""

from typing import Any

import numpy as np

from vicinal.errors import InputError, describe
from vicinal.kernels.compiler import kernel, reduction
from vicinal.kernels.types import F64, Floats, Mask

LARGEST_VALUE = 1e15  # so that any distance fits float32


def is_sparse(vectors: object) -> bool:
    return hasattr(vectors, "tocsr")  # which spares importing SciPy


def checked(name: str, given: Any) -> Any:
    """A matrix of finite float32 or float64: CSR, or dense and fit for kernels.

    One vector becomes one row.
    """
    try:
        matrix: Any = _canonical(given) if is_sparse(given) else np.array(given, copy=None, ndmin=2)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise ValueError
    except ValueError as error:
        cause = f": {error}" if is_sparse(given) else ""
        raise InputError(f"{name} must be rows of numbers, not {describe(given)}{cause}") from None
    if matrix.shape[1] == 0:
        raise InputError(f"{name} must have at least one dimension")
    kind = np.float32 if np.promote_types(matrix.dtype, np.float32) == np.float32 else np.float64
    if is_sparse(matrix):
        matrix = matrix.astype(kind, copy=False)
        if (place := _first_bad(matrix.data)) < 0:
            return matrix
        row = matrix.indptr.searchsorted(place, "right") - 1
    else:
        matrix = matrix.astype(kind, "C", copy=not matrix.flags.behaved)
        if (row := _first_bad(matrix.ravel()) // matrix.shape[1]) < 0:
            return matrix
    raise InputError(f"row {row} of the {name} has NaN, or a value beyond {LARGEST_VALUE:g}")


@kernel
def _first_bad(values: Floats) -> int:
    """Or -1."""
    are_good = True
    for i in range(len(values)):  # vectorised, as it has no exit
        are_good &= abs(values[i]) <= LARGEST_VALUE
    for i in range(0 if are_good else len(values)):
        if not abs(values[i]) <= LARGEST_VALUE:
            return i
    return -1


def which_are_zero(matrix: Any) -> Mask | None:
    """Which rows are all zeros, if any are."""
    if is_sparse(matrix):
        counts = matrix.count_nonzero(axis=1)
    elif np.count_nonzero(matrix[:, 0]) == len(matrix):
        return None
    else:
        counts = matrix.any(axis=1)
    return None if counts.all() else np.asarray(counts == 0)


def _canonical(given: Any) -> Any:
    matrix = (given.reshape(1, -1) if given.ndim == 1 else given).tocsr(copy=True)
    matrix.check_format()
    matrix.sum_duplicates()
    return matrix


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray("C") if is_sparse(matrix) else matrix)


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
