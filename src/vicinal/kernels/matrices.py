"""Checking the vectors that users give, so that kernels may trust them."""

from typing import Any

import numpy as np

from vicinal.errors import InputError, describe
from vicinal.kernels.compiler import kernel
from vicinal.kernels.types import Floats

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


def _canonical(given: Any) -> Any:
    if given.format in ("csc", "bsr"):  # converting would trust their indices
        (given := given.copy()).check_format()
    matrix = (given.reshape(1, -1) if given.ndim == 1 else given).tocsr(copy=True)
    matrix.check_format()
    matrix.sum_duplicates()
    return matrix


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray("C") if is_sparse(matrix) else matrix)
