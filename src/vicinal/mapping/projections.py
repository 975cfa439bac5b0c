"""Mappings that are cheaper than LSI: onto random directions, or onto some of the axes."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.sparsefuncs import mean_variance_axis

from vicinal.distances import Distance, Lp, Metric
from vicinal.errors import InputError, describe, one_of, positive
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import Floats
from vicinal.mapping.linear import LinearMapping, VectorMapping, as_matrix
from vicinal.mapping.products import Panel
from vicinal.store.arrays import ArrayFile, Arrays

_Draw = Callable[[np.random.Generator, tuple[int, int]], Floats]


def _one_of(*values: float) -> _Draw:
    table = np.array(values, np.float32)
    return lambda random, shape: table[random.integers(len(table), size=shape, dtype=np.uint8)]


#: Each has mean 0 and variance 1. The last two are from Achlioptas (2003).
KINDS: dict[str, _Draw] = {
    "gaussian": lambda random, shape: random.standard_normal(shape, np.float32),
    "sparse": _one_of(-(3**0.5), 0, 0, 0, 0, 3**0.5),
    "sign": _one_of(-1, 1),
}


class RandomProjection(LinearMapping):
    """Maps x to Rᵀx / √k, which keeps every distance about the same.

    `kind` is how R's entries are drawn: `"gaussian"`; `"sparse"`, which is √3 × {-1, 0, 1} with
    chances 1/6, 2/3 and 1/6; or `"sign"`, which is ±1. Fitting looks only at the shape.
    """

    def __init__(
        self,
        n_components: int = 200,
        *,
        kind: str = "gaussian",
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_components, self.kind = n_components, kind
        self.random_state, self.threads = random_state, threads

    def fit(self, X: Any, y: object = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        return self._map(as_matrix(self._fit(X)))

    def _fit(self, X: Any) -> Any:
        with self._fitting():
            self._panel = self._draw(X := self._validated(X, reset=True))
        return X

    def _draw(self, X: Any) -> Panel:
        k = positive("n_components", self.n_components)
        draw = KINDS[one_of("kind", self.kind, KINDS)]
        random, panel = np.random.default_rng(self._seed()), Panel.zeros(X.shape[1], k, X.dtype)
        for rows in row_slices(X.shape[1], 512):
            np.multiply(draw(random, (rows.stop - rows.start, k)), k**-0.5, out=panel.matrix[rows])
        return panel


class CoordinateSelection(VectorMapping):
    """Keeps the given `coordinates` or else the `n_components` that vary most, most first.

    Sparse rows stay sparse. No distance grows, under any Lp norm.
    """

    contractive_under = "any Lp distance"

    def __init__(self, n_components: int = 2, *, coordinates: Sequence[int] | None = None) -> None:
        self.n_components, self.coordinates = n_components, coordinates

    def fit(self, X: Any, y: object = None) -> Self:
        with self._fitting():
            self.coordinates_ = self._choose(self._validated(X, reset=True))
        return self

    def transform(self, X: Any) -> Any:
        return self._checked(X)[:, self.coordinates_]

    @property
    def components_(self) -> sparse.csr_matrix:
        """A row for each new coordinate, with a 1 for the feature that it keeps."""
        return sparse.identity(self.n_features_in_, format="csr")[self.coordinates_]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)[self.coordinates_]

    def mapped_distance(self, metric: Metric | None = None) -> Distance:
        return distance if self._contracts(distance := self.true_distance(metric)) else Lp(2)

    def _contracts(self, distance: Distance) -> bool:
        return type(distance) is Lp

    def _choose(self, X: Any) -> NDArray[np.int64]:
        if self.coordinates is not None:
            return _distinct_axes(self.coordinates, X.shape[1])
        if (k := positive("n_components", self.n_components)) > X.shape[1]:
            raise InputError(f"n_components is {k}, and there are {X.shape[1]} feature(s)")
        if sparse.issparse(X):
            _, variances = mean_variance_axis(X.astype(float), 0)
        else:
            mean = X.mean(axis=0, dtype=float)
            variances = sum(np.square(X[rows] - mean).sum(axis=0) for rows in row_slices(len(X)))
        return np.argsort(-variances, kind="stable")[:k].astype(np.int64)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coordinates_")

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        _, notes = super()._state()
        return {"coordinates": self.coordinates_}, notes

    def _restore(self, file: ArrayFile) -> None:
        super()._restore(file)
        self.coordinates_ = _distinct_axes(file.array("coordinates", np.int64), self.n_features_in_)


def _distinct_axes(given: Any, width: int) -> NDArray[np.int64]:
    axes = np.asarray(given)
    is_list = axes.ndim == 1 and axes.dtype.kind in "iu" and 0 < len(axes) == len(np.unique(axes))
    if not is_list or axes.min() < 0 or axes.max() >= width:
        raise InputError(
            f"coordinates must be distinct numbers from 0 to {width - 1}, not {describe(given)}"
        )
    return axes.astype(np.int64)
