"""Linking nodes so that a greedy walk finds the near ones.

This is Vamana (Subramanya and others, 2019), with nodes going in by batches. A batch reads the
graph only as the last one left it, so threads have no say in the result.
"""

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import aligned_zeros, fetch_all
from vicinal.kernels.machine import signed, view
from vicinal.kernels.pinning import Pinned
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F32, I64, U32
from vicinal.neighbors.beams import BLOCK, VACANT, clear, insert, measure_in, new_beam, node_of
from vicinal.neighbors.estimating import QUERIES, Desks
from vicinal.neighbors.graph_walking import Links, walk
from vicinal.neighbors.heads import head_distance
from vicinal.neighbors.sketch import Draft

DEGREE = 32

_ROOM = 48  # edges that a node may gather before they are pruned again
_LENIENCES = (1.0, 1.2, 2.0)  # of each round of pruning, on squared distances
_BATCHES = 40  # at the least
_AHEAD = 3  # heads


def link(draft: Draft, effort: int, rng: np.random.Generator, threads: int) -> Links:
    builder, size = _Builder(draft, effort, threads), len(draft.heads)
    entries = draft.entries.astype(np.int64)
    builder.add_edges(entries.repeat(len(entries)) << 32 | np.tile(entries, len(entries)), DEGREE)
    order, done = rng.permutation(size), 0
    while done < size:
        count = max(min((done + len(entries)) // 8, size // _BATCHES), 1)
        builder.insert(np.sort(order[done : done + count]))
        done += count
    builder.add_edges(np.arange(size) * (1 + (1 << 32)), DEGREE)
    edges = aligned_zeros(size * DEGREE, np.uint32)
    edges.reshape(size, DEGREE)[:] = builder.edges[:, :DEGREE]
    return Links(edges, DEGREE, draft.entries)


class _Builder:
    """An edge is one integer: the node that it leaves, shifted, and the one that it leads to."""

    def __init__(self, draft: Draft, effort: int, threads: int) -> None:
        self._heads, self._effort, self._threads = draft.heads, effort, threads
        self.edges = aligned_zeros(len(draft.heads) * _ROOM, np.uint32).reshape(-1, _ROOM)
        self.edges[:] = np.arange(len(draft.heads))[:, None]
        self._links = Pinned(Links(self.edges.ravel(), _ROOM, draft.entries))
        self._desks = Desks(draft.sketch)

    def insert(self, nodes: I64) -> None:
        parts = [nodes[part] for part in row_slices(len(nodes), QUERIES)]
        self.edges[nodes] = new = np.concatenate(map_threads(self._edges_for, parts, self._threads))
        backwards = new.astype(np.int64) << 32 | nodes[:, None]
        self.add_edges(np.sort(backwards[new != nodes[:, None]]), _ROOM)

    def add_edges(self, ascending: I64, most: int) -> None:
        """A node that would have more than `most` is pruned."""
        bounds = np.flatnonzero(np.diff(ascending >> 32, prepend=-1, append=-1))
        others = ascending.astype(np.uint32)

        def work(part: slice) -> None:
            nodes, ends = ascending[bounds[part]] >> 32, bounds[part.start : part.stop + 1]
            own = self.edges[nodes]
            _add(self._heads, nodes, own, others, ends, most, new_beam(3 * _ROOM))
            self.edges[nodes] = own

        map_threads(work, row_slices(len(bounds) - 1, 1024), self._threads)

    def _edges_for(self, nodes: I64) -> U32:
        desk, own = self._desks.take(), self.edges[nodes]
        desk.scratch.heads[: len(nodes) * self._heads.shape[1]] = self._heads[nodes].ravel()
        beams = desk.beams(len(nodes), self._effort)
        walk(desk.address, self._links.address, self._effort, beams)
        keys = beams[:, BLOCK:]
        found = np.where(keys == VACANT, nodes[:, None], keys.astype(np.uint32) >> 1)
        self._desks.append(desk)
        ends, beam = np.arange(len(nodes) + 1) * keys.shape[1], new_beam(self._effort + _ROOM)
        _add(self._heads, nodes, own, found.astype(np.uint32).ravel(), ends, 0, beam)
        return own


@kernel
def _add(heads: F32, nodes: I64, edges: U32, others: U32, ends: I64, most: int, beam: I64) -> None:
    """Give each node, whose edges are a row of `edges`, its run of `others`."""
    for i in range(len(nodes)):
        node, own, new, count = nodes[i], edges[i], view(others, ends[i], ends[i + 1]), 0
        for other in own:
            count += other != node
        if count + len(new) > most:
            clear(beam)
            _measure(heads, node, view(own, 0, count), beam)
            _measure(heads, node, new, beam)
            for at in range(_prune(heads, beam, own), len(own)):
                own[at] = node
            continue
        for other in new:
            is_known = other == node
            for at in range(count):
                is_known |= own[at] == other
            if not is_known:
                own[count], count = other, count + 1


@helper
def _measure(heads: F32, node: int, others: U32, beam: I64) -> None:
    for i in range(-_AHEAD, len(others)):
        if i + _AHEAD < len(others):
            fetch_all(heads[others[i + _AHEAD]])
        if i >= 0 and others[i] != node:
            insert(beam, head_distance(heads[node], heads[others[i]]), signed(others[i]))


@helper
def _prune(heads: F32, beam: I64, chosen: U32) -> int:
    """Choose, nearest first, the nodes that none chosen already is nearer to. Returns how many.

    Those edges lead in all directions. Later rounds fill what room is left with those that
    failed most narrowly.
    """
    count = 0
    for lenience in _LENIENCES:
        for place in range(BLOCK, len(beam)):
            if count == DEGREE:
                break
            if not beam[place] & 1:
                continue
            node, distance = node_of(beam[place]), measure_in(beam[place])
            for i in range(count):
                gap = head_distance(heads[node], heads[chosen[i]])
                if lenience * gap <= distance:
                    beam[place] -= _LENIENCES[-1] * gap <= distance
                    break
            else:
                chosen[count], beam[place], count = node, beam[place] - 1, count + 1
    return count
