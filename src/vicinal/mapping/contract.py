"""`Mapping`: what every mapping does, and what it promises about distances."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state

from vicinal.distances import Distance, Lp, Metric, Objects, as_distance
from vicinal.errors import InputError
from vicinal.kernels.types import F64
from vicinal.store.objects import Saveable

Mapper = Callable[[Objects], F64]


class Mapping(TransformerMixin, BaseEstimator, Saveable, ABC):  # type: ignore[misc]
    """Maps objects at a distance d to vectors at a distance δ. If δ ≤ d, it is *contractive*."""

    #: The distances under which it is contractive, in words; or None.
    contractive_under: str | None = None
    random_state: Any

    def is_contractive(self, metric: Metric | None = None) -> bool:
        """Under this distance of the objects; by default its own, or else the Euclidean one."""
        return self._contracts(self.true_distance(metric))

    def true_distance(self, metric: Metric | None = None) -> Distance:
        """d."""
        return as_distance("euclidean" if metric is None else metric)

    def mapped_distance(self, metric: Metric | None = None) -> Distance:
        """δ, where d is `metric`."""
        return Lp(2)

    @property
    def distance_calls(self) -> int:
        """How many distances it has measured, in fitting and since."""
        return 0

    def collect(self, given: Any, distance: Distance) -> Objects:
        """Objects that both it and the distance take."""
        return distance.collect("objects", given)

    @abstractmethod
    def fitted_to(self, objects: Objects) -> F64:
        """Their coordinates. It is fitted to them, unless it was fitted already."""

    @abstractmethod
    def exact_mapper(self) -> Mapper:
        """Like `transform`, but of objects that are checked already, and in float64."""

    def stretch(self) -> float:
        """By how much rounding in what was fitted may let δ exceed d."""
        return 1.0

    def rounding(self, objects: Objects) -> F64:
        """How far rounding may put each from its true place, beyond a tiny share of its image."""
        return np.zeros(len(objects))

    def _contracts(self, distance: Distance) -> bool:
        return False

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """If fitting fails, the mapping stays as it was."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _seed(self) -> int:
        with as_input_error():
            return int(check_random_state(self.random_state).randint(1 << 31))


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
