"""Scanning dense rows exactly: filter on one byte a dimension, and measure only what passes.

A row, less the mean row, is a code and a small residual, and so is a query. By Cauchy and
Schwarz, the residuals limit how far the product of the codes can be from the true one. That bounds
a row's distance from below, and a row whose bound is beyond the k-th nearest so far is never read.
"""

from typing import Any, NamedTuple

import numpy as np

from vicinal.kernels.byte_products import (
    FOUR,
    GROUP,
    SUMS,
    add_byte_products,
    spread_fours,
    zero_group_sums,
    zero_sums,
)
from vicinal.kernels.compiler import helper, kernel, reduction
from vicinal.kernels.lanes import (
    LANES,
    add_product,
    aligned_zeros,
    load_doubles,
    load_lanes,
    store_lanes,
    which_at_most,
    zero_doubles,
)
from vicinal.kernels.machine import lowest_bit, prefetch, signed, unsigned
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F64, I8, I32, I64, U8, Floats, Mask
from vicinal.neighbors.contract import Request
from vicinal.neighbors.metrics import COSINE, INNER_PRODUCT, bound, measure_of, offer
from vicinal.neighbors.vectors import as_points, on_sphere
from vicinal.store.arrays import ArrayFile, Arrays

TILE = SUMS  # rows, whose codes take turns four bytes at a time

_QUERIES = 256  # share one reading of the codes
_AHEAD = 2048  # bytes of codes
_SAMPLE = 2048
_OUTLIERS = 20  # one row in this many may be one
_ZERO = 64  # a query's codes must not be negative, so they count from here
_SLACK = 2.0**-30  # covers all rounding in float64

# What is known of a row or a query besides its code.
_STEP, _RESIDUAL, _LENGTH, _OFFSET, _BIAS = range(_FACTS := 5)


class Route(NamedTuple):
    """Blocks of rows in the order to scan them. Each starts a tile."""

    firsts: I64
    floors: F64  # ascending: the least measure that any query can have with a row of the block
    size: int


class DenseScan(NamedTuple):
    vectors: Floats
    mean: F64
    codes: I8  # by tile
    facts: F64  # by tile, and in it by fact

    @classmethod
    def of(cls, matrix: Floats, metric: int, threads: int) -> "DenseScan":
        vectors = on_sphere(matrix) if metric == COSINE else np.array(matrix, order="C")
        mean = _trimmed_mean(vectors)
        sizes = _sizes(*vectors.shape)
        scan = cls(vectors, mean, aligned_zeros(sizes[0], np.int8), np.zeros(sizes[1]))

        def work(rows: slice) -> None:
            code, facts = np.zeros(_padded(len(mean)), np.int8), np.empty(_FACTS)
            _encode_rows(scan, rows.start, rows.stop, metric, code, facts)

        map_threads(work, row_slices(len(vectors)), threads)
        return scan

    def to_arrays(self) -> Arrays:
        return self._asdict()

    @classmethod
    def from_file(cls, file: ArrayFile, size: int, dimensions: int, metric: int) -> "DenseScan":
        vectors, mean = file.floats("vectors", 2), file.array("mean", np.float64)
        codes, facts = file.array("codes", np.int8), file.array("facts", np.float64)
        file.require(
            vectors.shape == (size, len(mean))
            and 0 <= len(mean) - dimensions <= (metric == COSINE)
            and (len(codes), len(facts)) == _sizes(*vectors.shape),
            "its parts differ in length",
        )
        return cls(vectors, mean, codes, facts)

    def points(self, queries: Any, metric: int) -> F64:
        return as_points(queries, metric == COSINE, self.vectors.dtype, len(self.mean))

    def fill(self, request: Request, metric: int) -> None:
        route = Route(np.zeros(1, np.int64), np.full(1, -np.inf), len(self.vectors))

        def work(block: slice) -> None:
            points = self.points(request.queries[block], metric)
            self.follow(route, points, request.allowed, metric, request.heaps[block])

        share = -(-len(request.heaps) // request.threads)
        map_threads(work, row_slices(len(request.heaps), min(share, _QUERIES)), request.threads)

    def follow(self, route: Route, points: F64, allowed: Mask, metric: int, heaps: I64) -> None:
        codes = np.zeros((len(points) + GROUP, _padded(len(self.mean))), np.int8)
        facts, limits = np.empty((len(points), _FACTS)), np.empty(len(points))
        _encode_queries(self.mean, points, metric, codes, facts)
        queries = _Queries(points, codes.view(np.uint8).ravel(), facts, limits)
        _scan(self, route, queries, allowed, metric, np.empty(GROUP * TILE, np.int32), heaps)


class _Queries(NamedTuple):
    points: F64
    codes: U8  # query after query, and then room for a group
    facts: F64
    limits: F64  # on the measure of a row that is to count


def _trimmed_mean(vectors: Floats) -> F64:
    """Of a sample, and without its farthest rows: one outlier would make all codes coarse."""
    sample = vectors[:: len(vectors) // _SAMPLE + 1].astype(float)
    if len(sample) > _OUTLIERS:
        gaps = abs(sample - sample.mean(axis=0)).max(axis=1)
        sample = sample[gaps.argsort()[: len(sample) - len(sample) // _OUTLIERS]]
    return np.asarray(sample.sum(axis=0) / (len(sample) or 1))


def _padded(width: int) -> int:
    return -(-width // FOUR) * FOUR


def _sizes(size: int, width: int) -> tuple[int, int]:
    rows = -(-size // TILE) * TILE
    return rows * _padded(width), rows * _FACTS


@reduction
def _encode(vector: Floats, mean: F64, moved: float, levels: int, code: I8, facts: F64) -> None:
    """Round `vector - moved × mean` to whole steps, `levels` of them each way at the most."""
    largest = squares = residual = total = 0.0
    for i in range(len(mean)):
        largest = max(largest, abs(vector[i] - moved * mean[i]))
    step = max(largest / max(levels, 0.4), 1e-300)
    for i in range(len(mean)):
        value = vector[i] - moved * mean[i]
        level = np.rint(value * (1 / step))
        code[i], gap = level, value - level * step
        squares, residual, total = squares + value * value, residual + gap * gap, total + level
    facts[_STEP], facts[_LENGTH], facts[_BIAS] = step, np.sqrt(squares), total * -_ZERO
    facts[_RESIDUAL] = np.sqrt(residual) + _SLACK * facts[_LENGTH]
    facts[_OFFSET] = squares * (1 - _SLACK)


@kernel
def _encode_rows(scan: DenseScan, first: int, last: int, metric: int, code: I8, facts: F64) -> None:
    levels = min(127, ((1 << 31) - 1) // (127 * len(code)))  # so that sums fit int32
    for row in range(first, last):
        _encode(scan.vectors[row], scan.mean, 1.0, levels, code, facts)
        facts[_OFFSET] *= metric != INNER_PRODUCT
        start, lane = row - row % TILE, row % TILE
        for i in range(0, len(code), FOUR):
            for j in range(FOUR):
                at = start * len(code) + i * TILE + lane * FOUR + j
                scan.codes[unsigned(at)] = code[unsigned(i + j)]
        for fact in range(_FACTS):
            scan.facts[start * _FACTS + fact * TILE + lane] = facts[fact]


@kernel
def _encode_queries(mean: F64, points: F64, metric: int, codes: I8, facts: F64) -> None:
    """The facts become the factors of a row's in its bound, and then the bound's constant part."""
    factor = -1 if metric == INNER_PRODUCT else -2
    for query in range(len(points)):
        point, code, own = points[query], codes[query], facts[query]
        _encode(point, mean, 1.0 * (metric != INNER_PRODUCT), signed(_ZERO - 1), code, own)
        if metric == INNER_PRODUCT:
            own[_OFFSET] = 0
            for i in range(len(mean)):
                own[_OFFSET] -= point[i] * mean[i] + _SLACK * abs(point[i] * mean[i])
        for i in range(len(code)):
            code[i] += _ZERO
        residual, length = own[_RESIDUAL], own[_LENGTH]
        own[_RESIDUAL], own[_LENGTH] = factor * (length + residual), factor * residual
        own[_STEP] *= factor


@kernel
def _scan(
    scan: DenseScan,
    route: Route,
    queries: _Queries,
    allowed: Mask,
    metric: int,
    sums: I32,
    heaps: I64,
) -> None:
    for query in range(len(heaps)):
        queries.limits[query] = bound(heaps[query], metric)
    for block, first in enumerate(route.firsts):
        is_needed = False
        for limit in queries.limits:
            is_needed |= route.floors[block] <= limit
        if not is_needed:
            break
        for tile in range(first, min(first + route.size, len(scan.vectors)), TILE):
            wanted = _wanted_rows(allowed, tile, min(len(scan.vectors) - tile, TILE))
            _scan_tile(scan, tile, wanted, queries, metric, sums, heaps)


@helper
def _scan_tile(
    scan: DenseScan, tile: int, wanted: int, queries: _Queries, metric: int, sums: I32, heaps: I64
) -> None:
    width, limits = len(queries.codes) // (len(heaps) + GROUP), queries.limits
    for group in range(0, len(heaps) if wanted else 0, GROUP):
        if len(heaps) - group == 1:
            _multiply(scan.codes, tile, queries.codes, group, width, zero_sums(), sums)
        else:
            _multiply(scan.codes, tile, queries.codes, group, width, zero_group_sums(), sums)
        for query in range(group, min(group + GROUP, len(heaps))):
            own = queries.facts[query]
            least = _least(scan.facts, tile, sums, (query - group) * TILE, own)
            passing = which_at_most(least, limits[query] - own[_OFFSET]) & wanted
            while passing:
                row, passing = tile + lowest_bit(passing), passing & passing - 1
                measure = measure_of(scan.vectors[row], queries.points[query], metric)
                limits[query] = offer(heaps[query], metric, measure, row)


@helper
def _wanted_rows(allowed: Mask, first: int, count: int) -> int:
    """A bit for each."""
    if not len(allowed):
        return (1 << count) - 1
    bits = 0
    for i in range(count):
        bits |= signed(allowed[unsigned(first + i)]) << i
    return bits


@helper
def _multiply(
    codes: I8, tile: int, queries: U8, first: int, width: int, sums: Any, out: I32
) -> None:
    """The products of a tile's rows with as many queries as there are `sums` for."""
    for i in range(0, width, FOUR):
        at = tile * width + i * (LANES // FOUR)
        prefetch(codes, at + _AHEAD)
        spread = spread_fours(queries, first * width + i, width, sums)
        sums = add_byte_products(sums, spread, load_lanes(codes, at))
    store_lanes(out, 0, sums)


@helper
def _least(facts: F64, tile: int, sums: I32, first: int, query: F64) -> Any:
    """A bound on the measure of each row of a tile, but for the query's offset."""
    at = tile * _FACTS
    products = add_product(load_doubles(facts, at + _BIAS * TILE), 1.0, load_doubles(sums, first))
    products = add_product(zero_doubles(), load_doubles(facts, at + _STEP * TILE), products)
    least = add_product(load_doubles(facts, at + _OFFSET * TILE), query[_STEP], products)
    least = add_product(least, query[_RESIDUAL], load_doubles(facts, at + _RESIDUAL * TILE))
    return add_product(least, query[_LENGTH], load_doubles(facts, at + _LENGTH * TILE))
