"""`FilterRefine`: search under a costly distance, through a mapping to cheap vectors."""

import copy
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np

from vicinal import mapping as mappings
from vicinal.distances import Distance, Lp, Metric, Objects
from vicinal.errors import InputError, MismatchError, describe, number, positive
from vicinal.kernels.threads import map_threads, row_slices, thread_count
from vicinal.kernels.topk import split_keys
from vicinal.kernels.types import F32, F64, I64, Mask
from vicinal.neighbors.contract import Neighbors, checked_mask
from vicinal.neighbors.filtering import Filter
from vicinal.neighbors.metrics import NO_ROW, key_within
from vicinal.neighbors.refining import refine, worst_of
from vicinal.store.arrays import Arrays, parsing
from vicinal.store.folders import PathLike
from vicinal.store.objects import open_object, save_object

if TYPE_CHECKING:
    from vicinal.mapping import Mapping

_LARGEST = 1e30
_QUERIES = 64  # to a task
_KEYS = 1 << 22  # that a task holds at once
_GROWTH = 32  # a later round is limited by a distance, so spare room costs little


class FilterRefine:
    """Exact through a contractive mapping. Make one with `build` or `load`.

    >>> from vicinal.mapping import PivotTable
    >>> index = FilterRefine.build(["owl", "hedgehog", "bowl"], PivotTable(2, "levenshtein"))
    >>> index.search("hedgehogs", k=1)
    Neighbors(ids=array([1]), distances=array([1.], dtype=float32))
    """

    def __init__(
        self,
        objects: Objects,
        mapping: "Mapping",
        distance: Distance,
        table: F32,
        approximate: bool,
    ) -> None:
        self.mapping, self.distance, self.approximate = mapping, distance, approximate
        self._calls = -mapping.distance_calls
        self._objects, self._mapper = objects, mapping.exact_mapper()
        self._rounding = mapping.rounding(objects).max(initial=0)
        self._has_bounds = mapping.is_contractive(distance)
        delta, is_whole = cast(Lp, mapping.mapped_distance(distance)), distance.is_whole
        self._filter = Filter(table, delta, mapping.stretch(), is_whole, thread_count(None))

    @classmethod
    def build(
        cls,
        objects: Any,
        mapping: "Mapping",
        metric: Metric | None = None,
        *,
        approximate: bool = False,
    ) -> Self:
        """It keeps a copy of the mapping, fitted to the objects unless it was fitted already.

        `metric` is the mapping's own by default, or else Euclidean.
        """
        if not isinstance(mapping, mappings.Mapping):
            raise InputError(f"mapping must be one of vicinal.mapping's, not {describe(mapping)}")
        distance = mapping.true_distance(metric)
        if not (approximate or mapping.is_contractive(distance)):
            raise InputError(
                f"{type(mapping).__name__} is not contractive under {distance}, so a search could "
                "miss neighbours. Choose another mapping, or pass approximate=True"
            )
        mapping, held = copy.copy(mapping), mapping.collect(objects, distance)
        table = _bounded(mapping.fitted_to(held)).astype(np.float32)
        return cls(Objects(held.items.copy()), mapping, distance, table, approximate)

    def search(
        self,
        queries: Any,
        k: int = 10,
        threads: int | None = None,
        effort: int | None = None,
        *,
        allowed: Any = None,
    ) -> Neighbors:
        """As `Index.search`. An approximate one measures `effort` candidates: by default 10 k."""
        mask = checked_mask(allowed, len(self))
        k = min(positive("k", k), len(self) if allowed is None else int(mask.sum()))
        count = 10 * k if effort is None else max(positive("effort", effort), k)
        count = count if self.approximate else 12 * k + 8
        batch = self._batch(queries)
        heaps = np.full((len(batch.points), k), key_within(np.inf))

        def work(rows: slice) -> int:
            return self._improve(batch, np.arange(rows.start, rows.stop), heaps, count, mask)

        self._run(work, len(heaps) if k else 0, threads)
        heaps.sort()
        return _neighbors(heaps[0] if self.distance.is_one(queries) else heaps)

    def within(
        self, queries: Any, radius: float, threads: int | None = None, *, allowed: Any = None
    ) -> Neighbors | list[Neighbors]:
        """As `Index.within`. An approximate one measures those whose δ is within the radius."""
        mask, batch = checked_mask(allowed, len(self)), self._batch(queries)
        radius = radius if radius == np.inf else number("radius", radius)
        found: list[Any] = [None] * len(batch.points)

        def work(rows: slice) -> int:
            calls = 0
            for query in range(rows.start, rows.stop):
                found[query], made = self._range(batch, query, radius, mask)
                calls += made
            return calls

        self._run(work, len(found), threads)
        return found[0] if self.distance.is_one(queries) else found

    @property
    def distance_calls(self) -> int:
        """The true distances that searches have measured, those to map their queries included."""
        return self._calls + self.mapping.distance_calls

    def save(self, path: PathLike) -> None:
        """Write it to a file, with its objects and its mapping, in one atomic step."""
        arrays: Arrays = {
            "mapping": self.mapping.packed(),
            "table": self._filter.table(),
            **self._objects.to_arrays("objects"),
        }
        notes = {"metric": self.distance.to_json(), "approximate": self.approximate}
        save_object(path, "FilterRefine", arrays, notes | {"mapping": type(self.mapping).__name__})

    @classmethod
    def load(cls, path: PathLike, metric: Metric | None = None) -> Self:
        """A function is never saved, so give such a metric again."""
        file = open_object(path, "FilterRefine")
        with parsing(file.name):
            inner = file.inner("mapping")
            given = {"metric": metric} if metric and "metric" in inner.notes["settings"] else {}
            mapping = getattr(mappings, file.notes["mapping"]).from_file(inner, **given)
            distance = mapping.true_distance(metric or file.notes["metric"])
            if distance.to_json() != file.notes["metric"]:
                raise MismatchError(f"{path} was built with another metric")
            objects, table = distance.restored(file, "objects"), file.array("table", np.float32, 2)
            shape = len(objects), mapping.exact_mapper()(objects[:0]).shape[1]
            file.require(table.shape == shape, "its parts differ in length")
            return cls(objects, mapping, distance, table, bool(file.notes["approximate"]))

    def __len__(self) -> int:
        return len(self._objects)

    def __repr__(self) -> str:
        return f"<FilterRefine of {len(self)} under {self.distance}, through {self.mapping!r}>"

    def _batch(self, queries: Any) -> "_Batch":
        held = self.distance.collect_any("queries", queries, self._objects)
        points = _bounded(self._mapper(held))
        return _Batch(
            held, points, self._filter.slacks(points, self.mapping.rounding(held) + self._rounding)
        )

    def _run(self, work: Any, count: int, threads: int | None) -> None:
        threads = thread_count(threads) if self.distance.allows_threads else 1
        calls = sum(
            map_threads(work, row_slices(count, min(-(-count // threads), _QUERIES) or 1), threads)
        )
        self._calls += calls

    def _improve(self, batch: "_Batch", pending: I64, heaps: I64, count: int, mask: Mask) -> int:
        """A query that runs out of candidates asks for more, within its k-th distance so far."""
        calls = seen = 0
        while len(pending):
            count, unfinished = min(count, len(self) + 1), []
            for some in (pending[part] for part in row_slices(len(pending), _KEYS // count or 1)):
                limits = -split_keys(heaps[some, 0])[1].astype(float)
                found = self._filter.nearest(
                    batch.points[some], batch.slacks[some], limits, count, mask
                )
                for query, (rows, bounds, is_all) in zip(some.tolist(), found, strict=True):
                    bounds, heap = (
                        bounds if self._has_bounds else np.zeros_like(bounds),
                        heaps[query],
                    )
                    calls += refine(
                        self.distance,
                        batch.queries,
                        query,
                        self._objects,
                        rows[seen:],
                        bounds[seen:],
                        heap,
                    )
                    if not (is_all or self.approximate or bounds[-1] > worst_of(heap)[0]):
                        unfinished.append(query)
            pending, seen, count = np.array(unfinished, np.int64), count, _GROWTH * count
        return calls

    def _range(
        self, batch: "_Batch", query: int, radius: float, mask: Mask
    ) -> tuple[Neighbors, int]:
        one, count, is_all = slice(query, query + 1), 64, False
        while not is_all:
            count = min(_GROWTH * count, len(self) + 1)
            ((rows, bounds, is_all),) = self._filter.nearest(
                batch.points[one], batch.slacks[one], np.array([float(radius)]), count, mask
            )
        heap = np.full(len(rows) + 1, key_within(radius))
        calls = refine(self.distance, batch.queries, query, self._objects, rows, bounds, heap)
        return _neighbors(np.sort(heap[heap & NO_ROW != NO_ROW])), calls


class _Batch(NamedTuple):
    queries: Objects
    points: F64
    slacks: F64


def _bounded(points: F64) -> F64:
    if not abs(points).max(initial=0) < _LARGEST:
        raise InputError("the mapping takes an object beyond float32; fit it to objects like these")
    return points


def _neighbors(keys: I64) -> Neighbors:
    rows, scores = split_keys(keys)
    return Neighbors(rows, 0 - scores)
