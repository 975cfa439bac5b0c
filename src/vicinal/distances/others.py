"""Distances between Python objects: strings, or anything that a user's function takes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance.Levenshtein import distance as edits

from vicinal.distances.contract import Distance, Measure
from vicinal.distances.objects import Objects
from vicinal.errors import InputError, describe, iterable, strings
from vicinal.kernels.matrices import LARGEST_VALUE, is_sparse
from vicinal.kernels.types import F64, I64

FUNCTION = "a function"

_FEW = 4096  # pairs, for which starting threads costs more than it saves


class Levenshtein(Distance):
    """The fewest characters to insert, delete or replace."""

    is_whole = True

    def collect(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        return Objects.of(list(map(str, strings(name, given))))

    def is_one(self, given: Any) -> bool:
        return isinstance(given, str)

    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        ours, theirs = left.items[lefts].tolist(), right.items[rights].tolist()
        return np.asarray(process.cpdist(ours, theirs, scorer=edits), float)

    def matrix(self, left: Objects, right: Objects, threads: int) -> F64:
        workers = threads if len(left) * len(right) > _FEW else 1
        found = process.cdist(
            right.items.tolist(), left.items.tolist(), scorer=edits, workers=workers
        )
        return np.ascontiguousarray(found.T, float)

    def measure_from(self, queries: Objects, query: int, objects: Objects) -> Measure:
        text, texts = queries.items[query], objects.items
        return lambda row, limit: edits(text, texts[row], score_cutoff=int(min(limit, 1 << 30)))

    def _can_measure(self, objects: Objects) -> bool:
        return objects.items.ndim == 1 and all(type(item) is str for item in objects.items)

    def to_json(self) -> Any:
        return "levenshtein"


class Function(Distance):
    """A user's own. It is called from one thread, and is trusted to be a metric."""

    allows_threads = False

    def __init__(self, function: Callable[[Any, Any], float]) -> None:
        self._function = function

    def collect(self, name: str, given: Any, like: Objects | None = None) -> Objects:
        if isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype in ("f4", "f8"):
            return Objects(np.asarray(given))  # which can be saved
        return Objects.of(list(given.tocsr() if is_sparse(given) else iterable(name, given)))

    def is_one(self, given: Any) -> bool:
        if isinstance(given, np.ndarray) or is_sparse(given):
            return bool(given.ndim == 1 and given.dtype.kind in "biuf")
        return not isinstance(given, list | Iterator)

    def paired(self, left: Objects, lefts: I64, right: Objects, rights: I64) -> F64:
        ours, theirs = left.items, right.items
        pairs = zip(lefts.tolist(), rights.tolist(), strict=True)
        return np.array([self._call(ours[i], theirs[j]) for i, j in pairs], float)

    def measure_from(self, queries: Objects, query: int, objects: Objects) -> Measure:
        return lambda row, _: self._call(queries.items[query], objects.items[row])

    def _call(self, one: Any, other: Any) -> float:
        value = self._function(one, other)
        if not (hasattr(value, "__float__") and 0 <= float(value) <= LARGEST_VALUE):
            raise InputError(
                f"a distance must be a number from 0 to {LARGEST_VALUE:g}, and that of "
                f"{describe(one)} and {describe(other)} is {describe(value)}"
            )
        return float(value)

    def to_json(self) -> Any:
        return FUNCTION

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and self._function == other._function

    __hash__ = Distance.__hash__
