"""The file with the vectors of one segment's passages, in the index that suits their number."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.types import F32, I64
from vicinal.neighbors import Flat, Graph
from vicinal.store.files import FileEntry, read_file, write_file
from vicinal.store.folders import Folder

#: Fewer passages than this are scanned in a fifth of a millisecond, so a graph would not pay.
GRAPH_SIZE = 20_000

_BUILD_EFFORT = 64  # low, as each refit of the model builds every graph again


class Stored(NamedTuple):
    neighbours: Flat | Graph
    vectors: F32  # perhaps with one more column, for the blank ones
    blank: I64  # the rows that are zero


class Vectors:
    def __init__(self, folder: Folder, entry: FileEntry) -> None:
        self.entry, self._file = entry, read_file(folder, entry)
        self._stored: Stored | None = None

    @classmethod
    def write(cls, folder: Folder, vectors: F32, threads: int) -> "Vectors":
        index: Flat | Graph
        if len(vectors) < GRAPH_SIZE:
            index = Flat.build(vectors, "cosine", threads=threads)
        else:
            index = Graph.build(vectors, "cosine", build_effort=_BUILD_EFFORT, threads=threads)
        arrays, notes = index.contents()
        arrays = {**arrays, "blank": np.flatnonzero(~vectors.any(axis=1))}
        notes["kind"] = type(index).__name__
        return cls(folder, write_file(folder, "vectors", arrays, notes))

    def read(self, passages: int, dimensions: int) -> Stored:
        if self._stored is None:
            file = self._file
            index = (Graph if file.notes.get("kind") == "Graph" else Flat).from_file(file)
            vectors, blank = file.array("vectors", np.float32, 2), file.array("blank", np.int64)
            file.require(
                (len(index), len(vectors), index.dimensions) == (passages, passages, dimensions)
                and vectors.shape[1] >= dimensions
                and ((blank >= 0) & (blank < passages)).all(),
                "it does not fit its segment",
            )
            self._stored = Stored(index, vectors, blank)
        return self._stored
