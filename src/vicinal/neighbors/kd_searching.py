"""Searching a KD-tree. A cell's distance is kept up to date as Arya and Mount (1993) do."""

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import (
    DOUBLES,
    add_squared_gaps,
    load_doubles,
    store_lanes,
    which_at_most,
    zero_doubles,
)
from vicinal.kernels.machine import lowest_bit, signed, unsigned
from vicinal.kernels.types import F64, I64, Mask
from vicinal.neighbors.kd_building import AXIS, HIGH, LOW, SPLIT, Tree, right_start
from vicinal.neighbors.metrics import bound, offer


@kernel
def find_leaves(tree: Tree, queries: F64, out: I64) -> None:
    """Where each query's descent ends: at the points of a leaf, or of a node with no child."""
    for query in range(len(queries)):
        node, first, last = 1, 0, len(tree.rows)
        while last - first > tree.leaf_size:
            axis = unsigned(tree.nodes[unsigned(node), AXIS])
            right = right_start(first, last, tree.leaf_size)
            is_right = queries[query, axis] > tree.nodes[unsigned(node), SPLIT]
            node, last = 2 * node + is_right, last if is_right else first + last >> 1
            first = min(right, last - 1) if is_right else first
        out[query, 0], out[query, 1] = first, last


@kernel
def backtrack(
    tree: Tree,
    queries: F64,
    chosen: I64,
    allowed: Mask,
    metric: int,
    stack: F64,
    measures: F64,
    heaps: I64,
) -> None:
    """Take the near side of each node first, and the far side if it is near enough."""
    nodes = tree.nodes
    for number in chosen:
        query, heap = queries[number], heaps[number]
        most, depth = bound(heap, metric), 1
        _put(stack[0], 0.0, signed(1), signed(0), len(tree.rows))
        while depth:
            depth -= 1
            cell = stack[unsigned(depth)]
            reach, node, first, last = cell[0], signed(cell[1]), signed(cell[2]), signed(cell[3])
            if reach > most:
                continue
            while last - first > tree.leaf_size:
                at, middle = unsigned(node), first + last >> 1
                right = right_start(first, last, tree.leaf_size)
                if right > middle:
                    most = _scan(tree, query, middle, right, allowed, metric, measures, heap, most)
                value = query[unsigned(nodes[at, AXIS])]
                gap = value - nodes[at, SPLIT]
                outside = max(nodes[at, LOW] - value, value - nodes[at, HIGH], 0.0)
                far_reach, is_right = reach + (gap * gap - outside * outside), gap > 0
                far_first, far_last = first if is_right else right, middle if is_right else last
                _put(
                    stack[unsigned(depth)], far_reach, 2 * node + 1 - is_right, far_first, far_last
                )
                depth += far_reach <= most
                node = 2 * node + is_right
                first, last = right if is_right else first, last if is_right else middle
            most = _scan(tree, query, first, last, allowed, metric, measures, heap, most)


@helper
def _put(cell: F64, reach: float, node: int, first: int, last: int) -> None:
    """Note a node to come back to: how near its cell comes, and its run of points."""
    cell[0], cell[1], cell[2], cell[3] = reach, node, first, last


@helper
def _scan(
    tree: Tree,
    query: F64,
    first: int,
    last: int,
    allowed: Mask,
    metric: int,
    measures: F64,
    heap: I64,
    most: float,
) -> float:
    """Offer a run of points to the heap, and return its new bound."""
    while first < last:
        total = zero_doubles()
        for axis in range(len(query)):
            total = add_squared_gaps(total, load_doubles(tree.axes[axis], first), query[axis])
        near = which_at_most(total, most) & (1 << min(last - first, DOUBLES)) - 1
        store_lanes(measures, 0, total)
        while near:
            i, near = unsigned(lowest_bit(near)), near & near - 1
            row = tree.rows[unsigned(first) + i]
            if measures[i] <= most and (not len(allowed) or allowed[row]):
                most = offer(heap, metric, measures[i], signed(row))
        first += DOUBLES
    return most


@kernel
def scan_leaves(
    tree: Tree, queries: F64, leaves: I64, everything: Mask, metric: int, measures: F64, heaps: I64
) -> None:
    for i in range(len(queries)):
        first, last, most = leaves[i, 0], leaves[i, 1], bound(heaps[i], metric)
        _scan(tree, queries[i], first, last, everything, metric, measures, heaps[i], most)
