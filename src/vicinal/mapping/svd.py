"""The leading singular values and right vectors of a matrix that comes in chunks of rows.

The method is subspace iteration on AᵀA, shifted as in dashSVD (Feng, Yu, Xie and Tang, 2024).
Small Gram matrices stand in for QR wherever their rounding allows, as they are many times faster.
They square the condition number, so each use checks that, and otherwise factors the matrix itself.
"""

import operator
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from vicinal.errors import InputError
from vicinal.kernels.lanes import LANES
from vicinal.kernels.rows import Rows
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import Floats
from vicinal.mapping.products import (
    Matrix,
    Panel,
    add_gram_product,
    as_type,
    column_squares,
    multiply,
    parts_of,
    times,
)
from vicinal.spread import Spread

PASSES = 5
NO_ROWS = "the stream has no rows"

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


class _Survey(NamedTuple):
    squares: Floats  # their sum in each column
    dtype: np.dtype[Any]


class Solver(NamedTuple):
    k: int
    passes: int = PASSES
    seed: int = 0
    threads: int = 1

    def solve(self, chunks: Iterable[Matrix], start: Floats | None = None) -> Factors:
        """Reads the chunks once, then `passes` times, and once more if the spectrum is steep."""
        chunks = chunks if isinstance(chunks, Spread) else Spread(chunks)
        squares, dtype = chunks.fold(_survey, _add_surveys)
        size, norm = len(squares), float(np.sqrt(squares.sum()))
        if norm == 0:
            return Factors(np.empty(0), np.empty((size, 0), dtype))
        if not np.isfinite(norm):
            raise InputError("the values are too large: the sum of their squares overflows")
        if not _LEAST_NORM < norm < _MOST_NORM:
            values, vectors = self.solve(chunks.flat_map(partial(_scaled, 1 / norm)), start)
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
        _check_widths(len(old.vectors), len(new.vectors))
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

    def fold_in(
        self, size: int, decay: float, old: Factors | None, chunks: Iterable[Matrix]
    ) -> Factors:
        """In one pass: every `size` rows are decomposed, and merged with those before."""
        for part in (part for chunk in chunks for part in parts_of(chunk, size)):
            new = self.solve_used_columns(as_type(part, old.vectors.dtype) if old else part)
            old = self.merge(old, new, decay) if old else new
        if old is None:
            raise InputError(NO_ROWS)
        return old

    def _iterate(self, chunks: Spread[Matrix], basis: Panel) -> Panel:
        shift = 0.0
        for done in range(self.passes - 1):
            product = chunks.fold(partial(_gram_product, basis, self.threads), _add_panels)
            for cells in row_slices(len(basis.cells), 1 << 16) if shift else ():
                product.cells[cells] -= shift * basis.cells[cells]
            least = float(_orthonormalise(product.matrix, product.width)[-1])
            if done and least > shift:  # the random start tells nothing of the spectrum
                shift = (least + shift) / 2
            basis = product
        return basis

    def _rayleigh_ritz(self, chunks: Spread[Matrix], basis: Panel, norm: float) -> Factors:
        """The best factors within an orthonormal basis, which is overwritten."""
        matrix, k = basis.matrix, min(self.k, basis.width)
        gram = chunks.fold(partial(_mapped_gram, basis, self.threads), operator.add)
        squares, rotation = _eigenpairs(gram, k)
        if squares[-1] > squares[0] * np.finfo(matrix.dtype).eps ** 0.5:
            values = np.sqrt(squares)
        else:
            triangle = chunks.fold(partial(_mapped_triangle, basis, self.threads), _triangle)
            _, values, turned = linalg.svd(triangle, False, lapack_driver="gesvd")
            rank = _rank(values[:k], norm, matrix)
            values, rotation = values[:rank], turned[:rank].T
        _rotate(matrix, rotation)
        return Factors(values, matrix[:, : len(values)])


def _survey(chunks: Iterable[Matrix]) -> _Survey:
    with np.errstate(over="ignore"):
        surveys = (_Survey(column_squares(chunk), chunk.dtype) for chunk in chunks)
        if (first := next(surveys, None)) is None:
            raise InputError(NO_ROWS)
        return reduce(_add_surveys, surveys, first)


def _add_surveys(first: _Survey, second: _Survey) -> _Survey:
    _check_widths(len(first.squares), len(second.squares))
    with np.errstate(over="ignore"):
        return first._replace(squares=first.squares + second.squares)


def _check_widths(first: int, second: int) -> None:
    if first != second:
        raise InputError(f"some rows have {first} features, and others {second}")


def _scaled(factor: float, chunk: Matrix) -> Iterator[Matrix]:
    return (times(part, factor) for part in parts_of(chunk, 1 << 16))


def _gram_product(basis: Panel, threads: int, chunks: Iterable[Matrix]) -> Panel:
    product = basis.zeros_like()
    for chunk in chunks:
        add_gram_product(as_type(chunk, basis.cells.dtype), basis, product, threads)
    return product


def _add_panels(first: Panel, second: Panel) -> Panel:
    np.add(first.cells, second.cells, out=(total := first.zeros_like()).cells)
    return total


def _mapped(basis: Panel, threads: int, chunks: Iterable[Matrix]) -> Iterator[Floats]:
    parts = (part for chunk in chunks for part in parts_of(chunk, 1 << 15))
    return (multiply(as_type(part, basis.cells.dtype), basis, threads) for part in parts)


def _mapped_gram(basis: Panel, threads: int, chunks: Iterable[Matrix]) -> Floats:
    return sum(map(_gram, _mapped(basis, threads, chunks)), np.zeros((basis.width, basis.width)))


def _mapped_triangle(basis: Panel, threads: int, chunks: Iterable[Matrix]) -> Floats:
    return reduce(_triangle, _mapped(basis, threads, chunks), np.empty((0, basis.width)))


def _triangle(upper: Floats, lower: Floats) -> Floats:
    """The R of the QR factors of two matrices, stacked."""
    return np.asarray(np.linalg.qr(np.vstack([upper, lower]), "r"))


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
