"""Distances between vectors, dense or sparse."""

from typing import Any

import numpy as np

from vicinal.distances.contract import Distance
from vicinal.distances.objects import Objects
from vicinal.errors import InputError, number
from vicinal.kernels.compiler import kernel
from vicinal.kernels.distances import inner_product, lp_distance
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.matrices import checked, dense, is_sparse
from vicinal.kernels.rows import Rows
from vicinal.kernels.types import F64, I64, Floats

LP_NAMES = {"manhattan": 1.0, "euclidean": 2.0, "chebyshev": np.inf}


class Lp(Distance):
    """(Σ |xᵢ − yᵢ|ᵖ)^(1/p), for a p from 1 to infinity.

    >>> Lp(1)([0, 0], [3, 4]), Lp(2)([0, 0], [3, 4])
    (7.0, 5.0)
    """

    def __init__(self, p: float = 2) -> None:
        self.p = np.inf if p == np.inf else number("p", p, 1)
        self.is_euclidean = self.p == 2

    def collect(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        if like is not None and isinstance(given, list) and not given:
            return like[:0]
        objects = Objects(checked(name, given))
        return objects if like is None else self.conformed(objects, like)

    def conformed(self, objects: Objects, like: Objects) -> Objects:
        check_width(matrix := objects.items, like.items.shape[1])
        if is_sparse(matrix) == is_sparse(like.items):
            return objects
        return Objects(dense(matrix) if is_sparse(matrix) else type(like.items)(matrix))

    def _can_measure(self, objects: Objects) -> bool:
        return bool(objects.items.ndim == 2)

    def is_one(self, given: Any) -> bool:
        if isinstance(given, list | tuple):
            return bool(given) and np.isscalar(given[0])
        return getattr(given, "ndim", 0) == 1

    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        out = np.empty(len(lefts))
        if is_sparse(left.items):
            longest = left.longest + right.longest
            _sparse_pairs(left.rows, lefts, right.rows, rights, self.p, np.zeros((2, longest)), out)
        else:
            _dense_pairs(left.items, lefts, right.items, rights, self.p, out)
        return out

    def to_json(self) -> Any:
        return next((name for name, p in LP_NAMES.items() if p == self.p), f"l{self.p!r}")


class QuadraticForm(Lp):
    """√((x − y)ᵀ A (x − y)), where A is symmetric and positive semi-definite.

    Vectors are multiplied once by a root of A, and after that the distance is Euclidean.
    """

    def __init__(self, matrix: Any) -> None:
        super().__init__(2)
        self._form = form = np.array(dense(checked("matrix", matrix)), float)
        tolerance = 1e-6 * abs(form).max(initial=0)
        if form.shape[0] != form.shape[1] or abs(form - form.T).max() > tolerance:
            raise InputError("a quadratic form's matrix must be square and symmetric")
        values, vectors = np.linalg.eigh(form)
        if values[0] < -tolerance:
            raise InputError("a quadratic form's matrix must have no negative eigenvalue")
        # A symmetric root is the same whichever eigenvectors a machine's LAPACK picks.
        self._root = np.ascontiguousarray(vectors * values.clip(0) ** 0.5 @ vectors.T)

    def collect(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        matrix = dense(super().collect(name, given, like).items)
        check_width(matrix, len(self._root))
        _multiply(matrix, self._root, out := np.empty(matrix.shape))
        return Objects(out)

    def to_json(self) -> Any:
        return {"quadratic form": self._form.tolist()}

    def __repr__(self) -> str:
        return f"a quadratic form of {len(self._form)} dimensions"


class WeightedLp(Lp):
    """The distance of some mappings' vectors. A sum that weights make negative counts as zero."""

    def __init__(self, p: float, weights: F64) -> None:
        super().__init__(p)
        self.weights, self.is_euclidean = weights, False

    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        gaps = abs(np.subtract(left.items[lefts], right.items[rights], dtype=float))
        largest = gaps.max(axis=1, keepdims=True).clip(1e-300)
        return np.asarray(
            ((gaps / largest) ** self.p @ self.weights).clip(0) ** (1 / self.p) * largest[:, 0]
        )

    def to_json(self) -> Any:
        return {"p": self.p, "weights": self.weights.tolist()}

    def __repr__(self) -> str:
        if self.weights.min() < 0:
            imaginary = np.flatnonzero(self.weights < 0).tolist()
            return f"a Euclidean distance that subtracts the axes {imaginary}"
        return f"{Lp(self.p)} × {self.weights[0] ** (1 / self.p):.4g}"


def check_width(matrix: Any, width: int) -> None:
    if matrix.shape[1] != width:
        raise InputError(f"a vector has {matrix.shape[1]} dimensions, and must have {width}")


@kernel
def _dense_pairs(left: Floats, lefts: I64, right: Floats, rights: I64, p: float, out: F64) -> None:
    for i in range(len(out)):
        out[i] = lp_distance(left[lefts[i]], right[rights[i]], p)


@kernel
def _sparse_pairs(
    left: Rows, lefts: I64, right: Rows, rights: I64, p: float, spare: F64, out: F64
) -> None:
    """Merging two rows gives their gaps, in the first row of `spare`. The second stays zero."""
    gaps = spare[0]
    for pair in range(len(out)):
        i, i_end = left.starts[lefts[pair]], left.starts[lefts[pair] + 1]
        j, j_end = right.starts[rights[pair]], right.starts[rights[pair] + 1]
        size = signed(0)
        while i < i_end and j < j_end:
            ours, theirs = left.columns[unsigned(i)], right.columns[unsigned(j)]
            is_ours, is_theirs = ours <= theirs, theirs <= ours
            gap = left.values[unsigned(i)] * is_ours - right.values[unsigned(j)] * is_theirs
            gaps[unsigned(size)], i, j, size = gap, i + is_ours, j + is_theirs, size + 1
        for at in range(i, i_end):
            gaps[size], size = left.values[at], size + 1
        for at in range(j, j_end):
            gaps[size], size = right.values[at], size + 1
        out[pair] = lp_distance(gaps[:size], spare[1, :size], p)


@kernel
def _multiply(rows: Floats, symmetric: F64, out: F64) -> None:
    """Unlike BLAS, it gives equal rows equal results."""
    for row in range(len(rows)):
        for column in range(len(symmetric)):
            out[row, column] = inner_product(rows[row], symmetric[column])
