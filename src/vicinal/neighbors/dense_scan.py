"""Scanning dense rows exactly: filter on one byte a dimension, and measure only what passes.

A row, less the mean row, is `scale × code + residual`. By Cauchy and Schwarz, its product with a
query q is within ‖q‖ ‖residual‖ of the code's. That bounds its distance from below, and a row
whose bound is beyond the k-th nearest so far is never read.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.distances import inner_product, squared_distance
from vicinal.kernels.lanes import (
    LANES,
    add_product,
    load_lanes,
    load_widened,
    sum_lanes,
    zero_lanes,
)
from vicinal.kernels.machine import prefetch, signed, unsigned, view
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F32, F64, I8, I64, Floats, Mask
from vicinal.neighbors.contract import Request
from vicinal.neighbors.metrics import COSINE, INNER_PRODUCT, bound, offer
from vicinal.neighbors.vectors import dense, on_sphere
from vicinal.store.arrays import ArrayFile, Arrays

_ROWS = 256  # at a time, so that their products with a block of queries stay in the cache
_QUERIES = 1024
_FEW_QUERIES = 6  # up to here, reading the codes for each beats widening them for BLAS
_AHEAD = 2048  # bytes of codes


class _Queries(NamedTuple):
    exact: F64
    unit: F32  # less the mean row, or as given for inner products; then of length one
    lengths: F64  # before that scaling
    offsets: F64  # the part of a measure that depends on the query alone


class DenseScan(NamedTuple):
    vectors: Floats
    mean: F64
    codes: I8  # row after row, and then `LANES` zeros
    scales: F64  # the rest are by row
    errors: F64  # the most that a code's product with a unit vector can be off
    offsets: F64  # the part of a measure that depends on the row alone

    @classmethod
    def of(cls, matrix: Floats, metric: int) -> "DenseScan":
        vectors = on_sphere(matrix) if metric == COSINE else np.array(matrix, order="C")
        (size, width), mean = vectors.shape, vectors.sum(axis=0, dtype=float) / (len(vectors) or 1)
        codes = np.zeros(size * width + LANES, np.int8)
        scales, errors, offsets = np.zeros((3, size))
        for rows in row_slices(size, _ROWS):
            centred = vectors[rows] - mean
            scales[rows] = abs(centred).max(axis=1) / 127
            steps = np.rint(centred / np.where(scales[rows], scales[rows], 1)[:, None])
            codes[rows.start * width : rows.stop * width] = steps.ravel()
            squares = np.einsum("ij,ij->i", centred, centred)
            rounding = (width + 8) * 2.0**-22 * np.sqrt(squares)  # of the product, in float32
            errors[rows] = np.linalg.norm(centred - steps * scales[rows, None], axis=1) + rounding
            offsets[rows] = 0 if metric == INNER_PRODUCT else squares * (1 - 2.0**-30)
        return cls(vectors, mean, codes, scales, errors, offsets)

    def to_arrays(self) -> Arrays:
        return self._asdict()

    @classmethod
    def from_file(cls, file: ArrayFile, size: int, dimensions: int, metric: int) -> "DenseScan":
        vectors, codes = file.floats("vectors", 2), file.array("codes", np.int8)
        mean, *by_row = (file.array(name, np.float64) for name in ("mean", *cls._fields[3:]))
        file.require(
            vectors.shape == (size, len(mean))
            and 0 <= len(mean) - dimensions <= (metric == COSINE)
            and len(codes) == vectors.size + LANES
            and all(len(values) == size for values in by_row),
            "its parts differ in length",
        )
        return cls(vectors, mean, codes, *by_row)

    def fill(self, request: Request, metric: int) -> None:
        def few(row: slice) -> None:
            queries = self._prepare(request.queries[row], metric)
            padded = np.append(queries.unit, np.zeros(LANES, np.float32))
            products = np.empty((1, len(self.vectors)), np.float32)
            _multiply_codes(self.codes, len(self.mean), padded, products[0])
            _refine(self, 0, products, queries, request.allowed, metric, request.heaps[row])

        if len(request.heaps) <= _FEW_QUERIES:
            map_threads(few, row_slices(len(request.heaps), 1), request.threads)
            return
        codes = self.codes[:-LANES].reshape(self.vectors.shape)
        for block in row_slices(len(request.heaps), _QUERIES):
            queries, heaps = self._prepare(request.queries[block], metric), request.heaps[block]
            for rows in row_slices(len(codes), _ROWS):
                products = queries.unit @ codes[rows].astype(np.float32).T
                _refine(self, rows.start, products, queries, request.allowed, metric, heaps)

    def _prepare(self, given: object, metric: int) -> _Queries:
        exact = np.array(dense(given), float, order="C")
        if metric == COSINE:
            exact = on_sphere(exact, len(self.mean)).astype(self.vectors.dtype).astype(float)
        moved = exact if metric == INNER_PRODUCT else exact - self.mean
        lengths = np.linalg.norm(moved, axis=1)
        offsets = lengths**2 * (1 - 2.0**-30)
        if metric == INNER_PRODUCT:
            offsets = -exact @ self.mean - 2.0**-30 * lengths * np.linalg.norm(self.mean)
        unit = (moved / np.where(lengths, lengths, 1)[:, None]).astype(np.float32)
        return _Queries(exact, unit, lengths, offsets)


@kernel
def _multiply_codes(codes: I8, width: int, query: F32, out: F32) -> None:
    """The query is padded with zeros, so a load may run on into the next row."""
    for row in range(len(out)):
        total = zero_lanes(query)
        for at in range(0, width, LANES):
            prefetch(codes, row * width + at + _AHEAD)
            total = add_product(total, load_widened(codes, row * width + at), load_lanes(query, at))
        out[row] = sum_lanes(total)


@kernel
def _refine(
    scan: DenseScan,
    first: int,
    products: F32,
    queries: _Queries,
    allowed: Mask,
    metric: int,
    heaps: I64,
) -> None:
    """Measure those of the rows from `first` on whose codes' products leave them a chance."""
    count = products.shape[1]
    scales = view(scan.scales, first, first + count)
    errors = view(scan.errors, first, first + count)
    offsets = view(scan.offsets, first, first + count)
    for query in range(len(heaps)):
        heap, exact, own = heaps[query], queries.exact[query], products[query]
        factor = queries.lengths[query] * (1 if metric == INNER_PRODUCT else 2)
        most = bound(heap, metric) - queries.offsets[query]
        for start in range(0, count, LANES):
            # First a count, which is vectorised and seldom above zero.
            passing, stop = 0, min(start + LANES, count)
            for i in range(start, stop):
                at = unsigned(i)
                passing += offsets[at] - factor * (scales[at] * own[at] + errors[at]) <= most
            for i in range(start, stop if passing else start):
                least, row = offsets[i] - factor * (scales[i] * own[i] + errors[i]), first + i
                if least <= most and (not len(allowed) or allowed[row]):
                    if metric == INNER_PRODUCT:
                        measure = -inner_product(scan.vectors[row], exact)
                    else:
                        measure = squared_distance(scan.vectors[row], exact)
                    most = offer(heap, metric, measure, signed(row)) - queries.offsets[query]
