"""The file with the vectors of one segment's passages, in the index that suits their number."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vicinal.kernels.strings import bounds_of
from vicinal.kernels.types import F32, I64
from vicinal.neighbors import Flat, Graph
from vicinal.store.arrays import Arrays
from vicinal.store.files import FileEntry, StoredFile, verify_file, write_file
from vicinal.store.folders import Folder

#: Fewer vectors than this are scanned in a fifth of a millisecond, so a graph would not pay.
GRAPH_SIZE = 20_000

_BUILD_EFFORT = 64  # low, as each refit of LSI builds every graph again


def index_for(vectors: F32, threads: int) -> Flat | Graph:
    if len(vectors) < GRAPH_SIZE:
        return Flat.build(vectors, "cosine", threads=threads)
    return Graph.build(vectors, "cosine", build_effort=_BUILD_EFFORT, threads=threads)


class Keyed(NamedTuple):
    """Vectors that are worth keeping. A passage has any number, and is known by a digest."""

    digests: I64
    firsts: I64  # each passage's first vector, and then their total
    vectors: F32
    order: I64  # of the digests

    @classmethod
    def of(cls, digests: I64, counts: I64, vectors: F32) -> "Keyed":
        return cls(
            digests, bounds_of(counts).astype(np.int64), vectors, digests.argsort(stable=True)
        )

    @classmethod
    def join(cls, parts: Sequence["Keyed"], dimensions: int) -> "Keyed":
        none = np.empty(0, np.int64)
        return cls.of(
            np.concatenate([none, *(part.digests for part in parts)]),
            np.concatenate([none, *(np.diff(part.firsts) for part in parts)]),
            np.concatenate([np.empty((0, dimensions), np.float32), *(p.vectors for p in parts)]),
        )

    def find(self, digests: I64) -> I64:
        """The last passage that has each digest, if that has vectors; or else -1."""
        if not len(self.order):
            return np.full(len(digests), -1)
        places = self.order[self.digests.searchsorted(digests, "right", self.order) - 1]
        has_vectors = self.firsts[places] < self.firsts[places + 1]
        return np.where((self.digests[places] == digests) & has_vectors, places, -1)


class Stored(NamedTuple):
    neighbours: Flat | Graph
    vectors: F32  # perhaps with one more column, for the blank ones
    blank: I64  # the rows that are zero
    firsts: I64  # as in `Keyed`


class Vectors(StoredFile):
    def __init__(self, folder: Folder, entry: FileEntry) -> None:
        super().__init__(folder, entry)
        self._stored: Stored | None = None
        self._is_verified = False

    @classmethod
    def write(cls, folder: Folder, given: F32 | Keyed, threads: int) -> "Vectors":
        vectors, keys = (
            (given.vectors, given._asdict()) if isinstance(given, Keyed) else (given, {})
        )
        index = index_for(vectors, threads)
        held, notes = index.contents()
        arrays: Arrays = {**keys, **held, "blank": np.flatnonzero(~vectors.any(axis=1))}
        notes["kind"] = type(index).__name__
        return cls(folder, write_file(folder, "vectors", arrays, notes))

    @classmethod
    def write_spare(cls, folder: Folder, keyed: Keyed) -> "Vectors":
        """With no index, as no segment owns them yet."""
        return cls(folder, write_file(folder, "vectors", keyed._asdict(), {}))

    @cached_property
    def keyed(self) -> Keyed:
        file = self.file
        digests, firsts, order = (file.array(n, np.int64) for n in ("digests", "firsts", "order"))
        vectors = file.array("vectors", np.float32, 2)
        file.require(
            len(digests) == len(order) == len(firsts) - 1
            and (firsts[0], firsts[-1]) == (0, len(vectors))
            and (firsts[:-1] <= firsts[1:]).all()
            and ((order >= 0) & (order < len(order))).all(),
            "its digests do not fit its vectors",
        )
        return Keyed(digests, firsts, vectors, order)

    def verify(self, dimensions: int) -> None:
        if not self._is_verified:
            verify_file(self.file, self.entry)
            self.file.require(self.keyed.vectors.shape[1] >= dimensions, "its vectors are short")
            self._is_verified = True

    def read(self, passages: int, dimensions: int) -> Stored:
        if self._stored is None:
            file = self.file
            index = (Graph if file.notes.get("kind") == "Graph" else Flat).from_file(file)
            vectors, blank = file.array("vectors", np.float32, 2), file.array("blank", np.int64)
            firsts = self.keyed.firsts if "digests" in file else np.arange(passages + 1)
            file.require(
                len(index) == len(vectors) == firsts[-1]
                and (len(firsts), index.dimensions) == (passages + 1, dimensions)
                and vectors.shape[1] >= dimensions
                and ((blank >= 0) & (blank < len(vectors))).all(),
                "it does not fit its segment",
            )
            self._stored = Stored(index, vectors, blank, firsts)
        return self._stored
