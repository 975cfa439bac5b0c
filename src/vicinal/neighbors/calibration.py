"""Finding the effort that a recall takes, and queries to try it with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vicinal.kernels.types import I64, Floats, Mask
from vicinal.neighbors.contract import Index, Neighbors
from vicinal.neighbors.sketch import Sketch

#: Real queries miss up to this many times as often as rows do: questions are unlike answers.
STRANGENESS = 5

_QUERIES = 1000
_MOST_COPIES = _EFFORT = 128
_COPY = 0.4  # of the distance to the last of that many neighbours
_MOST_GONE = 0.1  # of the nodes
_GROWTH = 1.15
_DOUBT = 2  # standard errors


class HeldOut(NamedTuple):
    queries: Floats
    nodes: I64  # to do without
    allowed: Mask  # the rows of the others


def hold_out(index: Index, sketch: Sketch, vectors: Floats, threads: int | None) -> HeldOut:
    """Some rows as new ones. Their near-copies go with them, as those would be too easy to find."""
    size, node_of = len(sketch.firsts) - 1, np.empty(len(index), np.int64)
    node_of[sketch.rows] = np.arange(size).repeat(np.diff(sketch.firsts))
    nodes = np.random.default_rng(0).permutation(size)[:_QUERIES]
    queries = vectors[sketch.rows[sketch.firsts[nodes]]]
    gone = nodes[:, None]
    if index.metric != "inner-product":
        ids, distances = index.search(queries, min(_MOST_COPIES, size // 100 + 1), threads, _EFFORT)
        is_copy = distances < distances[:, -1:] * _COPY ** (2 if index.metric == "cosine" else 1)
        gone = np.column_stack([gone, np.where(is_copy, node_of[ids], gone)])
    sizes = (gone != gone[:, :1]).sum(axis=1) + 1
    count = int(sizes.cumsum().searchsorted(size * _MOST_GONE)) + 1
    nodes = np.unique(gone[:count])
    return HeldOut(queries[:count], nodes, ~np.isin(node_of, nodes))


def directions(queries: Floats) -> Floats:
    """For inner products, a query may point anywhere, however alike the rows are."""
    return np.asarray((queries - queries.mean(axis=0)) / 4)


def least_effort(search: Callable[[int], Neighbors], recall: float, enough: int) -> int:
    """By bisection on a scale of ratios. With `enough` effort, a search is exact."""
    if enough == 1 or recall == 1 or not (farthest := search(enough).distances[:, -1:]).size:
        return enough

    def suffices(effort: int) -> bool:
        shares = (search(effort).distances <= farthest).mean(axis=1)
        return bool(shares.mean() - _DOUBT * shares.std() / len(shares) ** 0.5 >= recall)

    low, high = 0, 8
    while high < enough and not suffices(high):
        low, high = high, 2 * high
    high = min(high, enough)
    while high > max(low * _GROWTH, low + 1):
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high
