"""What the mappings share that know their objects only by a distance."""

from abc import abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from vicinal.distances import Distance, Meter, Metric, Objects, as_distance
from vicinal.errors import InputError, MismatchError, positive
from vicinal.kernels.threads import row_slices, thread_count
from vicinal.kernels.types import F64
from vicinal.mapping.contract import Mapper, Mapping
from vicinal.store.arrays import ArrayFile, Arrays

_OBJECTS_AT_ONCE = 8192


class MetricMapping(ClassNamePrefixFeaturesOutMixin, Mapping):  # type: ignore[misc]
    """An object's coordinates come from its distances to a few *references*."""

    #: What else fitting learns: arrays of float64, each with its number of dimensions.
    _LEARNT: tuple[tuple[str, int], ...] = ()
    _references: Objects
    _meter: Meter

    def __init__(
        self,
        n_components: int = 16,
        metric: Metric = "euclidean",
        *,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.n_components, self.metric = n_components, metric
        self.random_state, self.threads = random_state, threads

    def fit(self, X: Any, y: object = None) -> Self:
        """Choose the references among these objects."""
        self._fit_objects(self.true_distance().collect("objects", X))
        return self

    def fit_transform(self, X: Any, y: object = None) -> F64:
        """`fit` and `transform`, in fewer calls of the distance."""
        return self._fit_and_map(self.true_distance().collect("objects", X))

    def transform(self, X: Any) -> F64:
        """A row of coordinates for each object."""
        check_is_fitted(self)
        return self._map_all(self._meter.distance.collect("objects", X, self._references))

    def fitted_to(self, objects: Objects) -> F64:
        if not self.__sklearn_is_fitted__():
            return self._fit_and_map(objects)
        if self._meter.distance != self.true_distance():
            raise MismatchError("its metric has changed since it was fitted; fit it again")
        self._meter = copy(self._meter)  # which a copy of this mapping may share
        return self.exact_mapper()(objects)

    def _fit_and_map(self, objects: Objects) -> F64:
        mapped = self._fit_objects(objects)
        return self._map_all(objects) if mapped is None else mapped

    def _fit_objects(self, objects: Objects) -> F64 | None:
        """Returns their coordinates, if it has had to work them out."""
        if not len(objects):
            raise InputError("there are no objects to fit to")
        with self._fitting():
            self._n_features_out = positive("n_components", self.n_components)
            self._meter = Meter(as_distance(self.metric), thread_count(self.threads))
            return self._fit(objects, np.random.default_rng(self._seed()))

    @property
    def distance_calls(self) -> int:
        return self._meter.calls if hasattr(self, "_meter") else 0

    def true_distance(self, metric: Metric | None = None) -> Distance:
        own = as_distance(self.metric)
        if metric is not None and as_distance(metric) != own:
            raise InputError(f"this {type(self).__name__} has another metric, {own}")
        return own

    def is_contractive(self, metric: Metric | None = None) -> bool:
        own = self.true_distance()
        return (metric is None or as_distance(metric) == own) and self._contracts(own)

    def exact_mapper(self) -> Mapper:
        check_is_fitted(self)
        return lambda objects: self._map_all(
            self._meter.distance.conformed(objects, self._references)
        )

    @abstractmethod
    def _fit(self, objects: Objects, random: np.random.Generator) -> F64 | None: ...

    @abstractmethod
    def _map(self, objects: Objects) -> F64: ...

    @abstractmethod
    def _is_sound(self) -> bool:
        """Whether what a file gave fits together."""

    def _map_all(self, objects: Objects) -> F64:
        out = np.empty((len(objects), self._n_features_out))
        for rows in row_slices(len(objects), _OBJECTS_AT_ONCE):
            out[rows] = self._map(objects[rows])
        return out

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_references")

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        check_is_fitted(self)
        arrays = {name.strip("_"): getattr(self, name) for name, _ in self._LEARNT}
        settings = {"metric": self._meter.distance.to_json(), "n_components": self._n_features_out}
        return arrays | dict(self._references.to_arrays("references")), {"settings": settings}

    def _restore(self, file: ArrayFile) -> None:
        self._meter = Meter(distance := as_distance(self.metric), thread_count(self.threads))
        if distance.to_json() != file.notes["settings"]["metric"]:
            raise MismatchError(f"{file.name} was fitted with another metric")
        self._n_features_out = positive("n_components", self.n_components)
        self._references = distance.restored(file, "references")
        for name, dimensions in self._LEARNT:
            setattr(self, name, file.array(name.strip("_"), np.float64, dimensions))
        file.require(self._is_sound(), "its parts differ in length")


def sample_of(objects: Objects, count: int, random: np.random.Generator) -> Objects:
    return objects[random.permutation(len(objects))[:count]]
