"""`Graph`: approximate search by walking from neighbour to neighbour."""

from typing import Any, Self

import numpy as np

from vicinal.errors import positive
from vicinal.kernels.matrices import dense
from vicinal.kernels.pinning import Pinned
from vicinal.kernels.types import I64
from vicinal.neighbors.approximate import Approximate
from vicinal.neighbors.contract import checked_rows
from vicinal.neighbors.estimating import Desk
from vicinal.neighbors.graph_building import DEGREE, link
from vicinal.neighbors.graph_walking import Links, walk
from vicinal.neighbors.sketch import Draft, Sketch
from vicinal.store.arrays import ArrayFile, Arrays


class Graph(Approximate):
    """The fastest index for many dense rows. A step of `effort` looks at one row's neighbours.

    >>> rows = np.random.default_rng(0).normal(size=(5000, 16))
    >>> Graph.build(rows, "cosine", recall=0.99).search(rows[7], k=1).ids
    array([7])
    """

    _ROWS_PER_STEP = 64
    _links: Pinned[Links]

    @classmethod
    def build(
        cls,
        vectors: Any,
        metric: str = "euclidean",
        *,
        recall: float = 0.95,
        build_effort: int = 192,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Link the rows, and `calibrate` to `recall`.

        With less `build_effort` the graph is made sooner, and needs more effort to search.
        """
        matrix = dense(checked_rows(vectors))
        index, effort = cls(metric, *matrix.shape), positive("build_effort", build_effort)
        index._build(matrix, min(effort, len(matrix)), recall, seed, threads)
        return index

    def _arrange(self, draft: Draft, rng: np.random.Generator, threads: int, richness: int) -> None:
        self._links = Pinned(link(draft, richness, rng, threads))

    def _explore(self, desk: Desk, effort: int, beams: I64) -> None:
        walk(desk.address, self._links.address, effort, beams)

    def _bypassing(self, nodes: I64) -> Self:
        links, other = self._links.records[0], object.__new__(type(self))
        vars(other).update(vars(self))
        edges = links.edges.reshape(-1, DEGREE).copy()
        edges[nodes] = nodes[:, None]
        other._links = Pinned(links._replace(edges=edges.ravel()))
        return other

    def _structure(self) -> Arrays:
        edges, _, entries = self._links.records[0]
        return {"edges": edges, "entries": entries}

    def _restore_structure(self, file: ArrayFile, sketch: Sketch) -> None:
        edges, entries = file.array("edges", np.uint32), file.array("entries", np.uint32)
        nodes = len(sketch.firsts) - 1
        file.require(
            (len(edges), len(entries)) == (nodes * DEGREE, len(sketch.squares))
            and max(edges.max(), entries.max()) < nodes,
            "its graph makes no sense",
        )
        self._links = Pinned(Links(edges, DEGREE, entries))
