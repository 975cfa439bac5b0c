"""Searching all trees through one queue, in which a branch ranks by its path's least margin."""

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.machine import signed, single, unsigned, view
from vicinal.kernels.pinning import unpin
from vicinal.kernels.topk import key_row, key_score, make_key, replace_worst
from vicinal.kernels.types import F32, I64
from vicinal.neighbors.beams import clear
from vicinal.neighbors.estimating import (
    MOST_FRESH,
    Scratch,
    begin,
    consider,
    fill_tables,
    note_unseen,
)
from vicinal.neighbors.forest_building import Trees
from vicinal.neighbors.heads import head_product


@kernel
def read_leaves(desk: int, forest: int, effort: int, queue: I64, beams: I64) -> None:
    """Fill each query's beam from its `effort` most promising leaves.

    The queue is a heap of complemented keys, so its top is the best. It has room for all forks
    and roots.
    """
    scratch, trees = unpin(Scratch, desk, 0), unpin(Trees, forest, 0)
    no_edges = trees.nodes, signed(0)
    roots = len(trees.forks) - 2 * len(trees.offsets)
    fill_tables(scratch, len(beams))
    for number in range(len(beams)):
        beam, query = beams[number], begin(scratch, number)
        clear(beam)
        for root in range(roots):
            queue[root] = ~make_key(single(np.inf), root)
        size, side, waiting = roots, signed(0), signed(0)
        for _ in range(min(effort, len(queue))):
            key, size = ~queue[0], size - 1
            replace_worst(view(queue, 0, size), queue[size])
            leaf, size = _descend(trees, roots, query.head, key, queue, size)
            nodes = view(trees.nodes, trees.firsts[leaf], trees.lasts[leaf])
            coming = note_unseen(scratch, query, nodes, side ^ MOST_FRESH)
            consider(scratch, query, side, waiting, beam, *no_edges)
            side, waiting = side ^ MOST_FRESH, coming
        consider(scratch, query, side, waiting, beam, *no_edges)


@helper
def _descend(
    trees: Trees, roots: int, head: F32, key: int, queue: I64, size: int
) -> tuple[int, int]:
    """Go down the near sides to a leaf, and queue the far ones. Returns it and the queue's size."""
    branch = key_row(key)
    while trees.forks[unsigned(branch)] >= 0:
        fork = trees.forks[unsigned(branch)]
        normal = view(trees.normals, fork * len(head), (fork + 1) * len(head))
        margin = head_product(normal, head) + trees.offsets[unsigned(fork)]
        branch, far = roots + 2 * fork + (margin > 0), roots + 2 * fork + (not margin > 0)
        _push(queue, size, ~make_key(min(key_score(key), -abs(margin)), far))
        size += 1
    return branch, size


@helper
def _push(heap: I64, at: int, key: int) -> None:
    while at and heap[unsigned(at - 1 >> 1)] < key:
        heap[unsigned(at)], at = heap[unsigned(at - 1 >> 1)], at - 1 >> 1
    heap[unsigned(at)] = key
