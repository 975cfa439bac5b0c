"""Mappings side by side, over several numbers of dimensions."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from vicinal import mapping
from vicinal.distances import Distance, Lp
from vicinal.errors import InputError, one_of
from vicinal.evaluate.mappings import Assessment, Yardstick

if TYPE_CHECKING:
    from vicinal.mapping import Mapping

#: These take vectors, and the rest any objects.
LINEAR: dict[str, Callable[[int, int], "Mapping"]] = {
    "lsi": lambda k, seed: mapping.LSI(k, random_state=seed),
    "gaussian": lambda k, seed: mapping.RandomProjection(k, random_state=seed),
    "sparse": lambda k, seed: mapping.RandomProjection(k, kind="sparse", random_state=seed),
    "sign": lambda k, seed: mapping.RandomProjection(k, kind="sign", random_state=seed),
    "selection": lambda k, _: mapping.CoordinateSelection(k),
}
METRIC: dict[str, tuple[str, dict[str, Any]]] = {
    "pivots": ("PivotTable", {}),
    "sparsemap": ("SparseMap", {}),
    "contractive-sparsemap": ("SparseMap", {"contractive": True}),
    "fastmap": ("FastMap", {}),
    "metricmap": ("MetricMap", {}),
}
METHODS = (*LINEAR, *METRIC)


class Trial(NamedTuple):
    """One method at one size, and what it cost."""

    method: str
    dimensions: int
    is_contractive: bool
    seconds: float  # to fit, and to map all the objects
    distance_calls: int
    assessment: Assessment


def mapping_for(method: str, dimensions: int, distance: Distance, seed: int = 0) -> "Mapping":
    if one_of("a method", method, METHODS) in METRIC:
        name, settings = METRIC[method]
        made: Mapping = getattr(mapping, name)(dimensions, distance, random_state=seed, **settings)
        return made
    if type(distance) is not Lp:
        raise InputError(
            f"{method} maps vectors; under {distance}, choose from {', '.join(METRIC)}"
        )
    return LINEAR[method](dimensions, seed)


def usual_methods(distance: Distance) -> list[str]:
    if distance == Lp(2):
        return ["lsi", "gaussian", "selection", "fastmap", "pivots"]
    return ["selection"] * (type(distance) is Lp) + list(METRIC)


def compare(
    yardstick: Yardstick, methods: Iterable[str], dimensions: Sequence[int], seed: int = 0
) -> Iterator[Trial]:
    """A method that selects coordinates skips the sizes that are more than there are."""
    objects, distance = yardstick.objects, yardstick.distance
    for method in methods:
        mapping_for(method, 1, distance, seed).fitted_to(objects[:2])  # which loads its kernels
        for size in dimensions:
            if method != "selection" or size <= objects.items.shape[1]:
                made, start = mapping_for(method, size, distance, seed), time.perf_counter()
                vectors, seconds = made.fitted_to(objects), time.perf_counter() - start
                found = yardstick.assess_vectors(vectors, made.mapped_distance(distance))
                yield Trial(
                    method, size, made.is_contractive(distance), seconds, made.distance_calls, found
                )


def smallest(trials: Iterable[Trial], recall: float) -> Trial | None:
    """Of those whose `neighbor_recall` is enough. Of two of one size, the one with the more."""
    enough = (trial for trial in trials if trial.assessment.neighbor_recall >= recall - 1e-12)
    return min(enough, key=lambda t: (t.dimensions, -t.assessment.neighbor_recall), default=None)
