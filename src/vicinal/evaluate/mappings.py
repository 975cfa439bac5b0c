"""What a mapping does to distances, and to the answers of searches."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vicinal.distances import Distance, Metric, Objects, as_distance
from vicinal.distances.contract import random_pairs
from vicinal.errors import InputError, number, positive
from vicinal.kernels.threads import row_slices, thread_count
from vicinal.kernels.types import F64, I64

if TYPE_CHECKING:
    from vicinal.mapping import Mapping

_CELLS = 1 << 24  # distances that are held at once
_TIE = 1e-9  # of a distance: a gap that is only rounding
_NOISE = 1e-7  # of the largest distance: one that is only rounding


class Assessment(NamedTuple):
    """All but the first two are means over queries."""

    stress: float
    distortion: float
    neighbor_recall: float  # the share of the k nearest that are among the k nearest when mapped
    false_hits: float  # of a range query: only in the mapped answer
    false_drops: float  # only in the true one
    precision: float
    recall: float


def stress(true: Any, mapped: Any) -> float:
    """Σ(δ − d)² / Σd², given the distances of the same pairs before and after.

    >>> stress([3, 4], [3, 3])
    0.04
    """
    d, delta = _both(true, mapped)
    error, total = np.square(delta - d).sum(), np.square(d).sum()
    return float(error / total) if total else np.inf if error else 0.0


def distortion(true: Any, mapped: Any) -> float:
    """max(δ / d) × max(d / δ). It is infinite if distinct objects meet, or equal ones part."""
    d, delta = _both(true, mapped)
    is_apart = d > 0
    if (delta[~is_apart] > _NOISE * delta.max(initial=0)).any() or not delta[is_apart].all():
        return np.inf
    ratios = delta[is_apart] / d[is_apart]
    return float(ratios.max() / ratios.min()) if len(ratios) else 1.0


def _both(true: Any, mapped: Any) -> tuple[F64, F64]:
    try:
        d, delta = both = np.array([true, mapped], float).reshape(2, -1)
    except (TypeError, ValueError):
        raise InputError(
            "the true and the mapped distances must be numbers, equally many"
        ) from None
    if not (np.isfinite(both) & (both >= 0)).all():
        raise InputError("distances must be finite, and not negative")
    return d, delta


class Yardstick:
    """Some true distances and answers, measured once for any number of mappings.

    It samples `pairs` pairs, and `queries` of the objects, each of which is searched for among
    all the others. A query's `radius` is by default the distance of its k-th nearest.
    """

    def __init__(
        self,
        objects: Any,
        metric: Metric = "euclidean",
        *,
        k: int = 10,
        radius: float | None = None,
        pairs: int = 20_000,
        queries: int = 200,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.distance, self._threads = as_distance(metric), thread_count(threads)
        self.objects = self.distance.collect("objects", objects)
        if (size := len(self.objects)) < 2:
            raise InputError(f"there must be two objects or more to compare, not {size}")
        self.k, random = min(positive("k", k), size - 1), np.random.default_rng(seed)
        self._lefts, self._rights = random_pairs(size, positive("pairs", pairs), random)
        self._true = self.distance.paired(self.objects, self._lefts, self.objects, self._rights)
        self._queries = random.permutation(size)[: positive("queries", queries)]
        #: For each query: its k nearest and their ties, its radius, and the rows in that.
        self._answers = list[tuple[I64, float, I64]]()
        for row in self._from_queries(self.distance, self.objects):
            kth = float(np.partition(row, self.k - 1)[self.k - 1])
            limit = kth if radius is None else number("radius", radius, 0)
            self._answers.append((_within(row, kth), limit, _within(row, limit)))

    def assess(self, mapping: "Mapping") -> Assessment:
        """It is fitted to the objects, unless it was fitted already."""
        mapping.true_distance(self.distance)  # which refuses another metric than its own
        return self.assess_vectors(
            mapping.fitted_to(self.objects), mapping.mapped_distance(self.distance)
        )

    def assess_vectors(self, vectors: Any, metric: Metric = "euclidean") -> Assessment:
        """For vectors from anywhere, one for each object, that are compared by `metric`."""
        delta = as_distance(metric)
        if len(points := delta.collect("vectors", vectors)) != len(self.objects):
            raise InputError(f"there are {len(points)} vectors for {len(self.objects)} objects")
        mapped, counts = delta.paired(points, self._lefts, points, self._rights), []
        for row, (near, radius, wanted) in zip(
            self._from_queries(delta, points), self._answers, strict=True
        ):
            candidates = _within(row, np.partition(row, self.k - 1)[self.k - 1])
            nearest = candidates[row[candidates].argsort(stable=True)[: self.k]]
            found = _within(row, radius)
            right = len(np.intersect1d(found, wanted, assume_unique=True))
            shares = (right / len(each) if len(each) else 1 for each in (found, wanted))
            counts.append(
                [np.isin(nearest, near).mean(), len(found) - right, len(wanted) - right, *shares]
            )
        means = np.mean(counts, axis=0).tolist()
        return Assessment(stress(self._true, mapped), distortion(self._true, mapped), *means)

    def _from_queries(self, distance: Distance, objects: Objects) -> Iterator[F64]:
        """Each query's distance from every object but itself."""
        for part in row_slices(len(self._queries), _CELLS // len(objects) or 1):
            queries = self._queries[part]
            distances = distance.matrix(objects, objects[queries], self._threads)
            distances[queries, np.arange(len(queries))] = np.inf
            yield from np.ascontiguousarray(distances.T)


def assess(
    mapping: "Mapping", objects: Any, metric: Metric | None = None, **settings: Any
) -> Assessment:
    """A mapping, under its own metric or else the Euclidean one. The settings are `Yardstick`'s."""
    return Yardstick(objects, mapping.true_distance(metric), **settings).assess(mapping)


def _within(distances: F64, radius: float) -> I64:
    return np.flatnonzero(distances <= radius * (1 + _TIE))
