"""*Heads*: vectors in the dimensions that tell neighbours apart, in float32.

The leading principal axes are kept, and turned at random so that all dimensions vary alike.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import (
    LANES,
    add_product,
    aligned_zeros,
    load_lanes,
    sum_lanes,
    zero_lanes,
)
from vicinal.kernels.machine import view
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F32, F64, I64, Floats
from vicinal.neighbors.panels import Panels, multiply

STEP = 2 * LANES  # a head's width is a multiple of this, which is a cache line of its code
TRAILER = 8  # bytes at the end of a code. The two dimensions that each would hold stay zero.
ROWS = 256  # to a task

_WIDEST = 8 * STEP
_SAMPLE = 8192
_PAIRS = 512
_KEPT = 0.78  # of the squared distances between neighbours
_FARTHEST = 1e12  # so that squares fit float32


class Projection(NamedTuple):
    mean: F64
    scale: F64  # one number, which brings the rows' spread to about one
    axes: Panels

    @classmethod
    def fit(cls, vectors: Floats, mean: F64, rng: np.random.Generator) -> "Projection":
        chosen = vectors[rng.permutation(len(vectors))[:_SAMPLE]] - mean
        scale = 1 / max(np.sqrt(np.vdot(chosen, chosen) / len(chosen)), 1e-150)
        sample = (chosen * scale).astype(np.float32)
        axes = _principal_axes(sample, _WIDEST - 2 * TRAILER, rng)
        places = np.arange(width := _width_needed(sample, axes))
        used = places[(places < width - STEP) | (places % LANES < LANES - TRAILER)]
        axes, turned = axes[:, : len(used)], np.zeros((len(mean), width), np.float32)
        turned[:, used] = axes @ np.linalg.qr(rng.normal(size=(len(used), axes.shape[1])))[0].T
        return cls(mean, np.array([scale]), Panels.of(turned))

    def heads(self, vectors: Floats, rows: I64, threads: int) -> F32:
        heads = aligned_rows(len(rows), len(self.axes.steps))

        def work(part: slice) -> None:
            points = vectors[rows[part]].astype(float)
            project(self, points, False, np.empty(points.size, np.float32), heads[part].ravel())

        map_threads(work, row_slices(len(rows), ROWS), threads)
        return heads


def _principal_axes(sample: F32, most: int, rng: np.random.Generator) -> F32:
    if sample.shape[1] <= most:
        return np.asarray(np.linalg.eigh(sample.T @ sample)[1][:, ::-1], np.float32)
    start = rng.standard_normal((sample.shape[1], most), np.float32)
    basis: F32 = np.linalg.qr(sample.T @ (sample @ start))[0]
    return basis @ _principal_axes(sample @ basis, most, rng)


def _width_needed(sample: F32, axes: F32) -> int:
    """Judged on the gaps between neighbours, as what varies most may only part far clusters."""
    measures = np.einsum("ij,ij->i", sample, sample) - 2 * sample[:_PAIRS] @ sample.T
    np.fill_diagonal(measures, np.inf)
    gaps = sample[:_PAIRS] - sample[measures.argmin(axis=1)]
    kept = np.square(gaps @ axes).sum(axis=0).cumsum()
    needed = min(int(kept.searchsorted(_KEPT * np.vdot(gaps, gaps))) + 1, len(kept))
    return -(-(needed + 2 * TRAILER) // STEP) * STEP


def aligned_rows(count: int, width: int) -> F32:
    return aligned_zeros(count * width, np.float32).reshape(count, width)


@kernel
def project(projection: Projection, points: F64, is_direction: bool, spare: F32, out: F32) -> None:
    """Write the heads of points. For inner products only a query's direction counts."""
    (count, size), mean = points.shape, projection.mean
    for row in range(count):
        point, moved = points[row], view(spare, row * size, (row + 1) * size)
        largest = 1e-300
        for i in range(size if is_direction else 0):
            largest = max(largest, abs(point[i]))
        scale = 1 / largest if is_direction else projection.scale[0]
        for i in range(size):
            value = point[i] if is_direction else point[i] - mean[i]
            moved[i] = min(max(value * scale, -_FARTHEST), _FARTHEST)
    multiply(spare, count, projection.axes, out)


@helper
def head_product(first: F32, second: F32) -> float:
    total = zero_lanes(first)
    for at in range(0, len(first), LANES):
        total = add_product(total, load_lanes(first, at), load_lanes(second, at))
    product: float = sum_lanes(total)
    return product


@helper
def head_distance(first: F32, second: F32) -> float:
    """Squared."""
    total = zero_lanes(first)
    for at in range(0, len(first), LANES):
        gaps = add_product(load_lanes(first, at), -1, load_lanes(second, at))
        total = add_product(total, gaps, gaps)
    distance: float = sum_lanes(total)
    return distance
