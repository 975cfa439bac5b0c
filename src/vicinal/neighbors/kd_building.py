"""Building a KD-tree.

The points are put in an order in which each node covers a run of them, and splits it in the
middle. So the shape follows from their count, and node n has the children 2n and 2n + 1.
Equal values are ordered as a stable sort at each level would order them.
"""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import DOUBLES
from vicinal.kernels.machine import bit_length, signed, unsigned
from vicinal.kernels.types import F64, I64, U32, Floats

#: The columns of a node: its axis, where it splits, and the ends of its cell on that axis.
AXIS, SPLIT, LOW, HIGH = range(4)

_SAMPLE = 64  # from twice this many points, a sample shows which axis varies most


class Tree(NamedTuple):
    axes: Floats  # a row for each axis: the points in order, and then `DOUBLES` zeros
    rows: U32  # the row that each point was given as
    nodes: F64
    leaf_size: int


def node_count(points: int, leaf_size: int) -> int:
    """Room for every node that splits."""
    count = 1
    while points > leaf_size:
        count, points = 2 * count, (points + (leaf_size > 1)) // 2
    return count


def split_all(points: Floats, leaf_size: int, is_rotating: bool) -> Tree:
    points, (size, width) = np.require(points, requirements=["C", "W"]), points.shape
    leaf_size, rows = min(leaf_size, max(size, 1)), np.arange(size, dtype=np.uint32)
    nodes, stack = np.zeros((node_count(size, leaf_size), 4)), np.empty((64, 3), np.int64)
    _split_all(points, rows, nodes, leaf_size, is_rotating, np.empty(size), stack)
    axes = np.zeros((width, size + DOUBLES), points.dtype)
    axes[:, :size] = points.take(rows, axis=0).T
    return Tree(axes, rows, nodes, leaf_size)


@helper
def right_start(first: int, last: int, leaf_size: int) -> int:
    """Where a node's right child starts: after the middle point, if the node holds that."""
    return (first + last >> 1) + (leaf_size == 1)


@kernel
def _split_all(
    points: Floats,
    rows: U32,
    nodes: F64,
    leaf_size: int,
    is_rotating: bool,
    values: F64,
    stack: I64,
) -> None:
    stack[0, 0], stack[0, 1], stack[0, 2], depth = 1, 0, len(rows), 1
    while depth:
        depth -= 1
        node, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        while last - first > leaf_size:
            axis, middle = (bit_length(node) - 1) % points.shape[1], first + last >> 1
            if not is_rotating:
                axis = _widest_axis(points, rows, first, last)
            for i in range(first, last):
                values[unsigned(i)] = points[rows[unsigned(i)], unsigned(axis)]
            _select(points, nodes, node, rows, values, first, last, middle)
            _describe(nodes, node, axis, values[middle])
            stack[depth, 0], stack[depth, 2] = 2 * node + 1, last
            stack[depth, 1] = right_start(first, last, leaf_size)
            node, last, depth = 2 * node, middle, depth + 1


@helper
def _widest_axis(points: Floats, rows: U32, first: int, last: int) -> int:
    step, widest, most = max((last - first) // _SAMPLE, 1), 0, -1.0
    for axis in range(points.shape[1]):
        origin, total, squares, count = np.float64(points[rows[first], axis]), 0.0, 0.0, 0
        for i in range(first, last, step):
            gap = points[rows[unsigned(i)], axis] - origin
            total, squares, count = total + gap, squares + gap * gap, count + 1
        if squares * count - total * total > most:
            widest, most = axis, squares * count - total * total
    return widest


@helper
def _select(
    points: Floats, nodes: F64, node: int, rows: U32, values: F64, low: int, high: int, middle: int
) -> None:
    """Quickselect: put the point that belongs in the middle there, and the others on its sides."""
    while high - low > 1:
        chosen = _pivot(values, low, high)
        pivot, pivot_row = values[chosen], rows[chosen]
        values[chosen], rows[chosen], split = values[high - 1], rows[high - 1], low
        for i in range(low, high - 1):
            value, row = values[unsigned(i)], rows[unsigned(i)]
            values[unsigned(i)], rows[unsigned(i)] = values[unsigned(split)], rows[unsigned(split)]
            values[unsigned(split)], rows[unsigned(split)] = value, row
            if value == pivot:
                split += _came_first(points, nodes, node, row, pivot_row)
            else:
                split += value < pivot
        values[high - 1], rows[high - 1] = values[split], rows[split]
        values[split], rows[split] = pivot, pivot_row
        if split <= middle:
            low = split + 1
        if split >= middle:
            high = split


@helper
def _pivot(values: F64, low: int, high: int) -> int:
    """The median of three scattered places, so that no order of input is slow."""
    size = high - low
    a = low + ((low * 40503 + high * 9973 & 0xFFFF) * size >> 16)
    b, c = low + (a - low + size // 3) % size, low + (a - low + 2 * size // 3) % size
    if (values[a] < values[b]) == (values[b] < values[c]):
        return b
    return a if (values[b] < values[a]) == (values[a] < values[c]) else c


@helper
def _came_first(points: Floats, nodes: F64, node: int, row: int, other: int) -> bool:
    """Whether the sorts of the nodes above would have left one row before another."""
    while node > 1:
        node >>= 1
        axis = signed(nodes[node, AXIS])
        if points[row, axis] != points[other, axis]:
            return bool(points[row, axis] < points[other, axis])
    return row < other


@helper
def _describe(nodes: F64, node: int, axis: int, split: float) -> None:
    low, high, child = -np.inf, np.inf, node
    while child > 1:
        if nodes[child >> 1, AXIS] == axis:
            if child & 1:
                low = max(low, nodes[child >> 1, SPLIT])
            else:
                high = min(high, nodes[child >> 1, SPLIT])
        child >>= 1
    nodes[node, AXIS] = axis
    nodes[node, SPLIT] = split
    nodes[node, LOW] = low
    nodes[node, HIGH] = high
