"""`FastMap`, of Faloutsos and Lin: projecting on lines through far-apart objects."""

import numpy as np

from vicinal.distances import Distance, Objects
from vicinal.kernels.types import F64
from vicinal.mapping.metric import MetricMapping, sample_of

_SAMPLE = 2048  # among which the pivots are sought
_HOPS = 4
_NOISE = 1e-8  # of the first axis's squared length. A shorter axis would be rounding.


class FastMap(MetricMapping):
    """Each axis joins two far-apart pivots, in the distance that earlier axes leave unexplained.

    >>> FastMap(1).fit_transform([[0, 0], [3, 0], [6, 8]]).ravel()
    array([ 0. ,  1.8, 10. ])

    Mapping an object takes at most two calls a coordinate. Axes beyond the data's own are zero.
    """

    contractive_under = "the Euclidean distance, or a quadratic form"
    _LEARNT = (("_points", 2), ("_spans", 1))
    _points: F64  # the pivots' own coordinates. Axis i has pivots 2i and 2i + 1.
    _spans: F64  # each axis's squared length

    def rounding(self, objects: Objects) -> F64:
        """A coordinate is a difference of squares, which far from the pivots are much larger."""
        if not (self._meter.distance.is_euclidean and len(self._spans)):
            return super().rounding(objects)
        held = self._meter.distance.conformed(objects, self._references)
        reach = self._meter.distance.matrix(held, self._references[:1], self._meter.threads)[:, 0]
        squares = (reach + self._spans.max() ** 0.5) ** 2
        return np.asarray(2.0**-46 * squares * (self._spans**-0.5).sum())

    def _contracts(self, distance: Distance) -> bool:
        return distance.is_euclidean

    def _fit(self, objects: Objects, random: np.random.Generator) -> F64 | None:
        sample = objects if len(objects) <= _SAMPLE else sample_of(objects, _SAMPLE, random)
        points, squares = np.zeros((len(sample), self.n_components)), dict[int, F64]()
        pivots, spans = list[int](), list[float]()

        def left_from(row: int) -> F64:
            if row not in squares:
                squares[row] = self._meter.matrix(sample, sample[row : row + 1])[:, 0] ** 2
            return _unexplained(squares[row], points[:, : len(spans)], points[row, : len(spans)])

        while len(spans) < self.n_components:
            a = b = int(random.integers(len(sample)))
            for _ in range(_HOPS):
                if (farthest := int(left_from(b).argmax())) == a != b:
                    break
                a, b = b, farthest
            a, b = sorted((a, b))
            if (span := float(left_from(a)[b])) <= _NOISE * max(spans, default=0):
                break
            points[:, len(spans)] = _along(left_from(a), left_from(b), span)
            pivots += [a, b]
            spans.append(span)
        rows = np.array(pivots, np.int64)
        self._references, self._points, self._spans = sample[rows], points[rows], np.array(spans)
        return points if sample is objects else None

    def _map(self, objects: Objects) -> F64:
        squares = self._meter.matrix(objects, self._references) ** 2
        mapped = np.zeros((len(objects), self._n_features_out))
        for axis, span in enumerate(self._spans):
            to_a, to_b = (
                _unexplained(squares[:, pivot], mapped[:, :axis], self._points[pivot, :axis])
                for pivot in (2 * axis, 2 * axis + 1)
            )
            mapped[:, axis] = _along(to_a, to_b, span)
        return mapped

    def _is_sound(self) -> bool:
        count = len(self._references)
        return (
            self._points.shape == (count, self._n_features_out)
            and count == 2 * len(self._spans) <= 2 * self._n_features_out
        )


def _unexplained(squares: F64, points: F64, pivot: F64) -> F64:
    gaps = points - pivot
    return np.asarray((squares - np.einsum("ij,ij->i", gaps, gaps)).clip(0))


def _along(to_a: F64, to_b: F64, span: float) -> F64:
    """By the law of cosines, from squared distances."""
    return np.asarray((to_a + span - to_b) / (2 * span**0.5))
