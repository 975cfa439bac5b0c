"""`MetricMap`, of Wang and others: the leading axes of a small sample's pseudo-Euclidean space."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from vicinal.distances import Distance, Lp, Metric, Objects
from vicinal.distances.vectors import WeightedLp
from vicinal.kernels.types import F64
from vicinal.mapping.metric import MetricMapping, sample_of

_NOISE = 1e-10  # of the largest eigenvalue


class MetricMap(MetricMapping):
    """Squared distances to 2k sampled objects give inner products, and those give k coordinates.

    Where the distance is not Euclidean some axes are imaginary, and have -1 in `signs_`: then
    δ² = Σ sign × difference², or zero if that is negative.
    """

    _LEARNT = (("_axes", 2), ("_to_origin", 1), ("signs_", 1))
    _axes: F64
    _to_origin: F64  # the squared distance of each reference from the first
    signs_: F64

    def mapped_distance(self, metric: Metric | None = None) -> Distance:
        check_is_fitted(self)
        return WeightedLp(2, self.signs_) if self.signs_.min() < 0 else Lp(2)

    def _fit(self, objects: Objects, random: np.random.Generator) -> None:
        self._references = sample_of(objects, 2 * self.n_components, random)
        squares = self._meter.among(self._references) ** 2
        self._to_origin = squares[0]
        values, vectors = np.linalg.eigh(self._products(squares))
        order = np.argsort(-abs(values), stable=True)[: self.n_components]
        order = order[abs(values[order]) > _NOISE * abs(values).max()]
        self._axes, self.signs_ = (
            np.zeros((len(squares), self.n_components)),
            np.ones(self.n_components),
        )
        self._axes[:, : len(order)] = vectors[:, order] / abs(values[order]) ** 0.5
        self.signs_[: len(order)] = np.sign(values[order])

    def _map(self, objects: Objects) -> F64:
        return self._products(self._meter.matrix(objects, self._references) ** 2) @ self._axes

    def _products(self, squares: F64) -> F64:
        """With each reference, the first being the origin."""
        return np.asarray((squares[:, :1] + self._to_origin - squares) / 2)

    def _is_sound(self) -> bool:
        shape = len(self._references), self._n_features_out
        return self._axes.shape == shape == (len(self._to_origin), len(self.signs_))
