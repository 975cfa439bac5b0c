"""`Index`: what every neighbour index does, and all of it that does not depend on the structure."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from vicinal.errors import DamagedError, InputError, describe, number, one_of, positive
from vicinal.kernels.matrices import checked, is_sparse
from vicinal.kernels.threads import thread_count
from vicinal.kernels.types import F32, I64, Mask
from vicinal.neighbors.metrics import COSINE, METRICS, NO_ROW, key_within, read_keys
from vicinal.neighbors.vectors import which_are_zero
from vicinal.store.arrays import ArrayFile, Arrays, lay_out, parsing
from vicinal.store.folders import PathLike
from vicinal.store.objects import open_object, save_object

EXACT = 1 << 32  # an effort that no index needs

_ALL = np.empty(0, np.bool_)
_FIRST_RANGE = 64  # hits that a range query makes room for at first


class Neighbors(NamedTuple):
    """Rows and their distances, nearest first, and equal distances in the order of the rows."""

    ids: I64
    distances: F32


class Request(NamedTuple):
    queries: Any  # checked, and of the index's dimensions
    heaps: I64  # for each query, keys to improve on
    allowed: Mask  # empty if all rows are
    threads: int
    effort: int | None


class Index(ABC):
    """Make one with `build` or `load`. Its rows never change, so threads may share it."""

    def __init__(self, metric: str, size: int, dimensions: int) -> None:
        self.metric, self.dimensions, self._size = metric, dimensions, size
        self._file_name = "the index"
        self._metric = METRICS.index(one_of("metric", metric, METRICS))

    def search(
        self,
        queries: Any,
        k: int = 10,
        threads: int | None = None,
        effort: int | None = None,
        *,
        allowed: Any = None,
    ) -> Neighbors:
        """The `k` nearest of the `allowed` rows, or all if they are fewer.

        A matrix of queries gives matrices, and one vector gives vectors. An exact index has no
        use for `effort`.
        """
        matrix, mask = self._queries(queries), checked_mask(allowed, self._size)
        k = min(positive("k", k), self._size if allowed is None else int(np.count_nonzero(mask)))
        effort = None if effort is None else min(positive("effort", effort), EXACT)
        return self._shaped(self._keys(matrix, k, np.inf, mask, threads, effort), queries)

    def within(
        self, queries: Any, radius: float, threads: int | None = None, *, allowed: Any = None
    ) -> Neighbors | list[Neighbors]:
        """The rows at a distance of `radius` or less: for one vector, or for each of many."""
        matrix, mask = self._queries(queries), checked_mask(allowed, self._size)
        radius = radius if radius == np.inf else number("radius", radius)
        limit = key_within(radius)
        found: dict[int, Neighbors] = {}
        pending, k = np.arange(matrix.shape[0]), _FIRST_RANGE
        while len(pending):
            room = min(k, self._size + 1)
            keys = self._keys(matrix[pending], room, radius, mask, threads, EXACT)
            is_whole = keys[:, -1] == limit
            for query, row in zip(pending[is_whole].tolist(), keys[is_whole], strict=True):
                found[query] = self._neighbors(row[row != limit])
            pending, k = pending[~is_whole], 16 * k
        return found[0] if np.ndim(queries) == 1 else [found[i] for i in range(len(found))]

    def save(self, path: PathLike) -> None:
        """Write the index to a file, in one atomic step."""
        save_object(path, type(self).__name__, *self.contents())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Verify a saved index, and map it into memory."""
        return cls.from_file(open_object(path, cls.__name__))

    def contents(self) -> tuple[Arrays, dict[str, Any]]:
        """The arrays and notes of a file that `from_file` reads."""
        arrays, notes = self._state()
        shape = {"metric": self.metric, "size": self._size, "dimensions": self.dimensions}
        return arrays, notes | shape

    @classmethod
    def from_file(cls, file: ArrayFile) -> Self:
        with parsing(file.name):
            index = cls(
                file.notes["metric"], int(file.notes["size"]), int(file.notes["dimensions"])
            )
            index._file_name = file.name
            index._restore(file)
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (type(self), b"".join(lay_out(*self.contents())))

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._size} × {self.dimensions}, {self.metric}>"

    @abstractmethod
    def _fill(self, request: Request) -> None:
        """Offer each query's nearest rows to its heap."""

    @abstractmethod
    def _state(self) -> tuple[Arrays, dict[str, Any]]: ...

    @abstractmethod
    def _restore(self, file: ArrayFile) -> None:
        """Take the state back, checking whatever a kernel will index with."""

    def _keys(
        self,
        matrix: Any,
        k: int,
        radius: float,
        mask: Mask,
        threads: int | None,
        effort: int | None,
    ) -> I64:
        heaps, threads = np.empty((matrix.shape[0], k), np.int64), thread_count(threads)
        heaps.fill(key_within(radius))
        if heaps.size and self._size:
            self._fill(Request(matrix, heaps, mask, threads, effort))
        heaps.sort()
        self._answer_zero_queries(matrix, heaps, mask, radius)
        return heaps

    def _answer_zero_queries(self, matrix: Any, keys: I64, mask: Mask, radius: float) -> None:
        """Under cosine, every row is at distance 1 from a zero vector."""
        if self._metric == COSINE and (is_zero := which_are_zero(matrix)) is not None:
            rows = np.flatnonzero(mask) if len(mask) else np.arange(self._size)
            first = rows[: keys.shape[1]] if radius >= 1 else rows[:0]
            keys[is_zero] = key_within(radius)
            keys[is_zero, : len(first)] = key_within(1.0) - NO_ROW + first

    def _shaped(self, keys: I64, queries: Any) -> Neighbors:
        """The answer to queries as they were given: one vector, or a matrix."""
        return self._neighbors(keys[0] if np.ndim(queries) == 1 else keys)

    def _neighbors(self, keys: I64) -> Neighbors:
        """The keys become the ids."""
        distances = np.empty(keys.shape, np.float32)
        if read_keys(keys.ravel(), distances.ravel()) >= self._size:
            raise DamagedError(self._file_name, "it has values that are no numbers")
        return Neighbors(keys, distances)

    def _queries(self, queries: Any) -> Any:
        matrix = checked("queries", queries)
        if matrix.shape[1] != self.dimensions:
            raise InputError(
                f"a query has {matrix.shape[1]} dimensions, and the index has {self.dimensions}"
            )
        return matrix


def checked_mask(allowed: Any, size: int) -> Mask:
    """It is empty if all rows are allowed."""
    if allowed is None:
        return _ALL
    with suppress(ValueError):  # which a ragged list gives
        if (mask := np.asarray(allowed)).dtype == np.bool_ and mask.shape == (size,):
            return mask if mask.flags.carray else mask.copy()
    given = (
        f"{allowed.dtype} of shape {allowed.shape}"
        if isinstance(allowed, np.ndarray)
        else describe(allowed)
    )
    raise InputError(f"allowed must be {size} booleans, not {given}")


def _from_bytes(kind: type[Index], content: bytes) -> Index:
    return kind.from_file(ArrayFile("a copy of an index", bytearray(content)))


def checked_rows(vectors: Any) -> Any:
    """The vectors to build an index of."""
    matrix = checked("vectors", vectors)
    if not is_sparse(vectors) and np.ndim(vectors) != 2:
        raise InputError("vectors must be a matrix, with a row for each")
    return matrix
