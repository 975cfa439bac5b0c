"""`KDTree`: exact search in few dimensions (Bentley, 1975)."""

from typing import Any, NamedTuple, Self

import numpy as np

from vicinal.errors import InputError, one_of, positive
from vicinal.kernels.lanes import DOUBLES
from vicinal.kernels.matrices import dense
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F64, I64
from vicinal.neighbors.contract import Index, Neighbors, Request, checked_mask, checked_rows
from vicinal.neighbors.kd_building import Tree, node_count, split_all
from vicinal.neighbors.kd_searching import backtrack, find_leaves, scan_leaves
from vicinal.neighbors.metrics import COSINE, key_within
from vicinal.neighbors.vectors import as_points, on_sphere
from vicinal.store.arrays import ArrayFile, Arrays

_QUERIES = 1024  # to a task


class Node(NamedTuple):
    """Of a tree that has one point a node."""

    row: int
    left: "Node | None"
    right: "Node | None"


class KDTree(Index):
    """Exact, and much faster than `Flat` up to about ten dimensions. Not for inner products.

    >>> KDTree.build([[2, 3], [5, 4], [9, 6]]).search([8, 8], k=1).ids
    array([2])
    """

    _tree: Tree

    @classmethod
    def build(
        cls,
        vectors: Any,
        metric: str = "euclidean",
        *,
        leaf_size: int = 32,
        split: str = "variance",
    ) -> Self:
        """Each node splits at the median of one axis, until `leaf_size` points or fewer are left.

        `split` takes the axis of largest `"variance"`, or each in `"rotation"`. With a `leaf_size`
        of 1, each node holds one point: its median.
        """
        points = dense(checked_rows(vectors))
        index = cls(one_of("a KD-tree's metric", metric, ["euclidean", "cosine"]), *points.shape)
        is_rotating = one_of("split", split, ["variance", "rotation"]) == "rotation"
        points = on_sphere(points) if index._metric == COSINE else points
        index._tree = split_all(points, positive("leaf_size", leaf_size), is_rotating)
        return index

    def descend(self, queries: Any) -> Neighbors:
        """The nearest row of the one leaf that a query falls in: quick, but approximate."""
        points = self._points(matrix := self._queries(queries))
        heaps = np.full((len(points), min(self._size, 1)), key_within(np.inf))
        if heaps.size:
            leaves, measures = self._leaves(points), np.empty(DOUBLES)
            scan_leaves(
                self._tree,
                points,
                leaves,
                checked_mask(None, self._size),
                self._metric,
                measures,
                heaps,
            )
        self._answer_zero_queries(matrix, heaps, checked_mask(None, self._size), np.inf)
        return self._shaped(heaps, queries)

    @property
    def root(self) -> Node | None:
        """The shape of a tree that has one point a node."""
        if self._tree.leaf_size != 1:
            raise InputError("only a tree built with leaf_size=1 has a point in each node")

        def node(first: int, last: int) -> Node | None:
            if first == last:
                return None
            middle = (first + last) // 2
            return Node(int(self._tree.rows[middle]), node(first, middle), node(middle + 1, last))

        return node(0, self._size)

    def _fill(self, request: Request) -> None:
        points = self._points(request.queries)
        # In the order of their leaves, queries find in the cache what the last one read.
        order = np.argsort(self._leaves(points)[:, 0])

        def work(block: slice) -> None:
            stack, measures = np.empty((64, 4)), np.empty(DOUBLES)
            chosen, (_, heaps, allowed, *_) = order[block], request
            backtrack(self._tree, points, chosen, allowed, self._metric, stack, measures, heaps)

        map_threads(work, row_slices(len(order), _QUERIES), request.threads)

    def _points(self, queries: Any) -> F64:
        axes = self._tree.axes
        return as_points(queries, self._metric == COSINE, axes.dtype, len(axes))

    def _leaves(self, points: F64) -> I64:
        leaves = np.empty((len(points), 2), np.int64)
        find_leaves(self._tree, points, leaves)
        return leaves

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        axes, rows, nodes, leaf_size = self._tree
        return {"axes": axes, "rows": rows, "nodes": nodes}, {"leaf_size": leaf_size}

    def _restore(self, file: ArrayFile) -> None:
        axes, rows = file.floats("axes", 2), file.array("rows", np.uint32)
        nodes, leaf_size = file.array("nodes", np.float64, 2), int(file.notes["leaf_size"])
        file.require(
            0 < leaf_size <= max(self._size, 1)
            and (len(rows), axes.shape[1]) == (self._size, self._size + DOUBLES)
            and 0 <= len(axes) - self.dimensions <= (self._metric == COSINE)
            and nodes.shape == (node_count(self._size, leaf_size), 4)
            and ((nodes[:, 0] >= 0) & (nodes[:, 0] < len(axes))).all()
            and (rows < self._size).all(),
            "its tree makes no sense",
        )
        self._tree = Tree(axes, rows, nodes, leaf_size)
