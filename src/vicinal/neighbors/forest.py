"""`Forest`: approximate search in random trees."""

from typing import Any, Self

import numpy as np

from vicinal.errors import one_of, positive
from vicinal.kernels.matrices import dense
from vicinal.kernels.pinning import Pinned
from vicinal.kernels.types import I64
from vicinal.neighbors.approximate import Approximate
from vicinal.neighbors.contract import checked_rows
from vicinal.neighbors.estimating import Desk
from vicinal.neighbors.forest_building import LEAF_SIZE, Trees, grow
from vicinal.neighbors.forest_searching import read_leaves
from vicinal.neighbors.sketch import Draft, Sketch
from vicinal.store.arrays import ArrayFile, Arrays, prefixed


class Forest(Approximate):
    """Annoy's kind of index. A step of `effort` reads one leaf. Not for inner products.

    >>> rows = np.random.default_rng(0).normal(size=(5000, 16))
    >>> Forest.build(rows, trees=8).search(rows[7], k=1).ids
    array([7])
    """

    _ROWS_PER_STEP = 160
    _trees: Pinned[Trees]

    @classmethod
    def build(
        cls,
        vectors: Any,
        metric: str = "euclidean",
        *,
        recall: float = 0.95,
        trees: int = 32,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Grow the trees, and `calibrate` to `recall`. More of them need less effort."""
        matrix = dense(checked_rows(vectors))
        index = cls(one_of("a forest's metric", metric, ["euclidean", "cosine"]), *matrix.shape)
        index._build(matrix, positive("trees", trees), recall, seed, threads)
        return index

    def _arrange(self, draft: Draft, rng: np.random.Generator, threads: int, richness: int) -> None:
        self._trees = Pinned(grow(draft.heads, richness, rng, threads))

    def _explore(self, desk: Desk, effort: int, beams: I64) -> None:
        trees = self._trees.records[0]
        queue = np.empty(len(trees.forks) - len(trees.offsets), np.int64)
        read_leaves(desk.address, self._trees.address, effort, queue, beams)

    def _structure(self) -> Arrays:
        return prefixed("trees", self._trees.records[0]._asdict())

    def _restore_structure(self, file: ArrayFile, sketch: Sketch) -> None:
        nodes = file.array("trees.nodes", np.uint32)
        firsts, lasts, forks = (file.array(f"trees.{n}", np.int64) for n in Trees._fields[1:4])
        normals, offsets = (file.array(f"trees.{n}", np.float32) for n in Trees._fields[4:])
        split, roots = np.flatnonzero(forks >= 0), len(forks) - 2 * len(offsets)
        file.require(
            len(firsts) == len(lasts) == len(forks) >= roots > 0
            and len(normals) == len(offsets) * sketch.width
            and np.array_equal(forks[split], range(len(offsets)))
            and (split < roots + 2 * forks[split]).all()
            and ((firsts >= 0) & (firsts <= lasts) & (lasts <= len(nodes))).all()
            and ((lasts - firsts > LEAF_SIZE) == (forks >= 0)).all()
            and (nodes < len(sketch.firsts) - 1).all(),
            "its trees make no sense",
        )
        self._trees = Pinned(Trees(nodes, firsts, lasts, forks, normals, offsets))
