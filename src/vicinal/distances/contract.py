"""`Distance`: what every distance does. `Meter`: counting its calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from vicinal.distances.objects import Objects
from vicinal.kernels.matrices import is_sparse
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F64, I64
from vicinal.store.arrays import ArrayFile

#: From a row, and a limit beyond which any greater number will do, to its distance.
Measure = Callable[[int, float], float]

_PAIRS_PER_TASK = 8192


class Distance(ABC):
    is_euclidean = False  # whether the objects are, in effect, points of a Euclidean space
    is_whole = False  # whether it is always a whole number
    allows_threads = True

    @abstractmethod
    def collect(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        """A user's objects, checked, and fit to be compared with `like`."""

    @abstractmethod
    def is_one(self, given: Any) -> bool:
        """Whether this is an object, and not several."""

    @abstractmethod
    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        """The distance of each of `left`'s rows from the corresponding one of `right`'s."""

    @abstractmethod
    def to_json(self) -> Any:
        """What `as_distance` makes it from again."""

    def matrix(self, left: Objects, right: Objects, threads: int) -> F64:
        """It is quickest with the fewer objects on the right."""
        out, width = np.empty((len(left), len(right))), len(right)

        def fill(rows: slice) -> None:
            lefts, rights = np.divmod(np.arange(rows.start * width, rows.stop * width), width)
            out[rows] = self.paired(left, lefts, right, rights).reshape(-1, width)

        tasks = row_slices(len(left) if width else 0, _PAIRS_PER_TASK // (width or 1) or 1)
        map_threads(fill, tasks, threads if self.allows_threads else 1)
        return out

    def measure_from(self, queries: Objects, query: int, objects: Objects) -> Measure:
        lefts = np.array([query])
        return lambda row, _: float(self.paired(queries, lefts, objects, np.array([row]))[0])

    def conformed(self, objects: Objects, like: Objects) -> Objects:
        """Collected objects, made fit to be compared with others."""
        return objects

    def restored(self, file: ArrayFile, name: str) -> Objects:
        objects = Objects.from_file(file, name)
        file.require(self._can_measure(objects), f"its {name} do not suit its distance")
        return objects

    def _can_measure(self, objects: Objects) -> bool:
        return True

    def collect_any(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        """One object, or several."""
        is_bare = self.is_one(given) and not is_sparse(given)
        return self.collect(name, [given] if is_bare else given, like)

    def __call__(self, one: Any, other: Any) -> float:
        left = self.collect_any("objects", one)
        return float(self.matrix(left, self.collect_any("objects", other, left), 1).item())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Distance) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return str(self.to_json())


class Meter:
    def __init__(self, distance: Distance, threads: int) -> None:
        self.distance, self.threads, self.calls = distance, threads, 0

    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        self.calls += len(lefts)
        return self.distance.paired(left, lefts, right, rights)

    def matrix(self, left: Objects, right: Objects) -> F64:
        self.calls += len(left) * len(right)
        return self.distance.matrix(left, right, self.threads)

    def among(self, objects: Objects) -> F64:
        """The matrix of some objects with themselves, in half the calls."""
        out, (lefts, rights) = np.zeros((len(objects),) * 2), np.triu_indices(len(objects), 1)
        out[lefts, rights] = out[rights, lefts] = self.paired(objects, lefts, objects, rights)
        return out


def random_pairs(count: int, most: int, random: np.random.Generator) -> tuple[Any, Any]:
    """Of `count` rows: all pairs, or a sample of them."""
    if count * (count - 1) // 2 <= most:
        lefts, rights = np.triu_indices(count, 1)
        return lefts, rights
    lefts = random.integers(count, size=most)
    return lefts, (lefts + random.integers(1, count, most)) % count
