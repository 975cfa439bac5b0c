"""The leading singular values and right vectors of a matrix that comes in chunks of rows.

The method is subspace iteration on AᵀA, shifted as in dashSVD (Feng, Yu, Xie and Tang, 2024).
Small Gram matrices stand in for QR wherever their rounding allows, as they are many times faster.
They square the condition number, so each use checks that, and otherwise factors the matrix itself.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from vicinal.errors import InputError
from vicinal.kernels.lanes import LANES
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import Floats
from vicinal.lazy import Repeatable
from vicinal.mapping.products import (
    Matrix,
    Panel,
    add_gram_product,
    column_squares,
    multiply,
    parts_of,
    times,
)

PASSES = 5

_FEWEST_SPARE = 10  # columns beyond k, which speed up convergence
_LEAST_NORM, _MOST_NORM = 1e-2, 1e7  # beyond these, fourth powers might not fit float32


class Factors(NamedTuple):
    """Singular values above zero, descending, and a column of `vectors` for each."""

    values: Floats
    vectors: Floats

    def with_fixed_signs(self) -> "Factors":
        """In place: each vector's largest entry becomes positive."""
        highest, lowest = self.vectors.max(axis=0, initial=0), self.vectors.min(axis=0, initial=0)
        self.vectors[:] *= np.where(highest >= -lowest * (1 - 1e-5), 1, -1).astype(highest.dtype)
        return self


class Solver(NamedTuple):
    k: int
    passes: int = PASSES
    seed: int = 0
    threads: int = 1

    def solve(self, chunks: Iterable[Matrix], start: Floats | None = None) -> Factors:
        """Reads the chunks once, then `passes` times, and once more if the spectrum is steep."""
        squares, dtype = np.zeros(1), np.dtype(np.float32)
        for chunk in chunks:
            with np.errstate(over="ignore"):
                squares, dtype = squares + column_squares(chunk), chunk.dtype
        size, norm = len(squares), float(np.sqrt(squares.sum()))
        if norm == 0:
            return Factors(np.empty(0), np.empty((size, 0), dtype))
        if not np.isfinite(norm):
            raise InputError("the values are too large: the sum of their squares overflows")
        if not _LEAST_NORM < norm < _MOST_NORM:
            values, vectors = self.solve(Repeatable(partial(_scaled, chunks, 1 / norm)), start)
            return Factors(values * norm, vectors)
        width = -(-(self.k + max(self.k // 5, _FEWEST_SPARE)) // LANES) * LANES
        if size <= 2 * width:
            return self._rayleigh_ritz(chunks, Panel.of(np.eye(size, dtype=dtype)), norm)
        basis = Panel.zeros(size, width, dtype)
        random = np.random.default_rng(self.seed)
        for rows in row_slices(size):
            # Heavy columns lead the singular vectors, so they lead the start too.
            noise = random.random((rows.stop - rows.start, width), np.float32) - np.float32(0.5)
            basis.matrix[rows] = noise * (np.sqrt(squares[rows, None]) / norm).astype(dtype)
        if start is not None:
            basis.matrix[:, : start.shape[1]] = start
        return self._rayleigh_ritz(chunks, self._iterate(chunks, basis), norm)

    def solve_used_columns(self, chunk: Matrix) -> Factors:
        """`solve` for one chunk, which is quicker without the columns that it leaves empty."""
        if not isinstance(chunk, Rows):
            return self.solve([chunk])
        narrow, used = chunk.without_empty_columns()
        values, found = self.solve([narrow])
        vectors = np.zeros((chunk.width, len(values)), chunk.dtype)
        vectors[used] = found
        return Factors(values, vectors)

    def merge(self, old: Factors, new: Factors, decay: float = 1) -> Factors:
        """The factors of both matrices stacked, the old one times `decay` (Řehůřek, 2011)."""
        weights = np.concatenate([decay * old.values, new.values])
        if not len(weights):
            return new
        coarser = min(old.vectors, new.vectors, key=lambda vectors: vectors.itemsize)
        both = np.hstack([old.vectors, new.vectors], dtype=old.vectors.dtype)
        unit = float(weights.max()) or 1.0
        both *= (weights / unit).astype(both.dtype)
        values = _orthonormalise(both, min(self.k, *both.shape))
        rank = _rank(values, float(np.linalg.norm(weights / unit)), coarser)
        return Factors(values[:rank] * unit, both[:, :rank].copy())

    def _iterate(self, chunks: Iterable[Matrix], basis: Panel) -> Panel:
        product, shift = basis.zeros_like(), 0.0
        for done in range(self.passes - 1):
            np.multiply(basis.cells, -shift, out=product.cells)
            for chunk in chunks:
                add_gram_product(chunk, basis, product, self.threads)
            least = float(_orthonormalise(product.matrix, product.width)[-1])
            if done and least > shift:  # the random start tells nothing of the spectrum
                shift = (least + shift) / 2
            basis, product = product, basis
        return basis

    def _rayleigh_ritz(self, chunks: Iterable[Matrix], basis: Panel, norm: float) -> Factors:
        """The best factors within an orthonormal basis, which is overwritten."""
        matrix, k = basis.matrix, min(self.k, basis.width)

        def mapped() -> Iterator[Floats]:
            parts = (part for chunk in chunks for part in parts_of(chunk, 1 << 15))
            return (multiply(part, basis, self.threads) for part in parts)

        gram = sum(map(_gram, mapped()), np.zeros((basis.width, basis.width)))
        squares, rotation = _eigenpairs(gram, k)
        if squares[-1] > squares[0] * np.finfo(matrix.dtype).eps ** 0.5:
            values = np.sqrt(squares)
        else:
            triangle = np.empty((0, basis.width))
            for part in mapped():
                triangle = np.asarray(np.linalg.qr(np.vstack([triangle, part]), "r"))
            _, values, turned = linalg.svd(triangle, False, lapack_driver="gesvd")
            rank = _rank(values[:k], norm, matrix)
            values, rotation = values[:rank], turned[:rank].T
        _rotate(matrix, rotation)
        return Factors(values, matrix[:, : len(values)])


def _scaled(chunks: Iterable[Matrix], factor: float) -> Iterator[Matrix]:
    return (times(part, factor) for chunk in chunks for part in parts_of(chunk, 1 << 16))


def _orthonormalise(matrix: Floats, k: int) -> Floats:
    """Overwrite a matrix's first columns with its `k` leading left singular vectors.

    Returns their singular values.
    """
    gram, precision = _gram(matrix), float(np.finfo(matrix.dtype).eps)
    squares, vectors = _eigenpairs(gram, k)
    # Rounding in each entry is relative to the lengths of its two columns.
    noise = precision * (np.diag(gram) @ vectors**2) + np.finfo(float).eps * squares[0]
    if (noise < squares * precision**0.5).all():
        _rotate(matrix, vectors / np.sqrt(squares))
        return np.sqrt(squares)
    basis, triangle = linalg.qr(matrix, mode="economic", check_finite=False)
    left, values, _ = linalg.svd(triangle.astype(float), False, lapack_driver="gesvd")
    matrix[:, :k] = basis @ left[:, :k].astype(matrix.dtype)
    return np.asarray(values[:k])


def _gram(matrix: Floats) -> Floats:
    """`matrix.T @ matrix`, summed in float64."""
    total = np.zeros((matrix.shape[1], matrix.shape[1]))
    for rows in row_slices(len(matrix)):
        total += matrix[rows].T @ matrix[rows]
    return total


def _eigenpairs(symmetric: Floats, k: int) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(symmetric)
    return values[::-1][:k], vectors[:, ::-1][:, :k]


def _rotate(matrix: Floats, rotation: Floats) -> None:
    rotation = np.ascontiguousarray(rotation, matrix.dtype)
    for rows in row_slices(len(matrix)):
        matrix[rows, : rotation.shape[1]] = matrix[rows] @ rotation


def _rank(values: Floats, norm: float, like: Floats) -> int:
    """How many singular values stand above the rounding of a matrix of this Frobenius norm."""
    return int(np.count_nonzero(values > 8 * np.finfo(like.dtype).eps * norm))
