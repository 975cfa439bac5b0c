"""Checking the vectors that users give, and putting them in the form that a metric needs."""

from typing import Any

import numpy as np

from vicinal.errors import InputError, describe
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import Floats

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


def on_sphere(vectors: Floats, width: int | None = None) -> Floats:
    """Unit vectors of the same type.

    A zero vector is at cosine distance 1 from all. So it goes to a further axis of its own, which
    is added if there is any, or if `width` asks for it.
    """
    is_zero, size = np.asarray(~vectors.any(axis=1)), vectors.shape[1]
    units = np.zeros((len(vectors), width or size + int(is_zero.any())), vectors.dtype)
    units[is_zero, size:] = 1
    for rows in row_slices(len(vectors), 1024):
        own = vectors[rows].astype(float)
        own /= abs(own).max(axis=1, keepdims=True) + is_zero[rows, None]  # squares stay in range
        units[rows, :size] = own / np.linalg.norm(own, axis=1, keepdims=True).clip(1)
    return units
