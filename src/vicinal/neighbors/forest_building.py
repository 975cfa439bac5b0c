"""Growing trees as Annoy does: each fork is the plane halfway between two means."""

from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import aligned_zeros, fetch_all
from vicinal.kernels.machine import signed, single, view
from vicinal.kernels.threads import map_threads
from vicinal.kernels.types import F32, I64, U32
from vicinal.neighbors.estimating import MOST_FRESH
from vicinal.neighbors.heads import aligned_rows, head_distance, head_product

LEAF_SIZE = MOST_FRESH

_DRAWS = 200
_TRIES = 3
_LOPSIDED = 0.95  # of the nodes on one side: try again
_HOPELESS = 0.99  # split anywhere
_AHEAD = 4  # heads


class Trees(NamedTuple):
    """A *branch* is a run of `nodes`. The first are the roots; then come each fork's two."""

    nodes: U32  # all of them, once for each tree
    firsts: I64  # by branch
    lasts: I64
    forks: I64  # by branch: that which splits it, or -1 for a leaf
    normals: F32  # by fork, of length one
    offsets: F32


def grow(heads: F32, count: int, rng: np.random.Generator, threads: int) -> Trees:
    """All trees together, a level at a time."""
    nodes = np.tile(np.arange(len(heads), dtype=np.uint32), count)
    bounds = np.arange(count + 1) * len(heads)
    level, levels, normals, offsets = np.column_stack([bounds[:-1], bounds[1:]]), [], [], []
    while len(level):
        levels.append(level)
        runs = level[level[:, 1] - level[:, 0] > LEAF_SIZE]
        forks = _Forks.of(runs, heads.shape[1], rng)

        def work(some: I64, forks: _Forks = forks) -> None:
            _split_all(heads, nodes, forks, some, aligned_rows(2, heads.shape[1]))

        map_threads(work, np.array_split(np.arange(len(runs)), 8 * threads), threads)
        level = np.column_stack([runs[:, 0], forks.middles, forks.middles, runs[:, 1]])
        level = level.reshape(-1, 2)
        normals.append(forks.normals.ravel())
        offsets.append(forks.offsets)
    firsts, lasts = np.concatenate(levels).T.copy()
    is_split = lasts - firsts > LEAF_SIZE
    planes = np.concatenate(normals, out=aligned_zeros(sum(map(len, normals)), np.float32))
    numbers = np.where(is_split, is_split.cumsum() - 1, -1)
    return Trees(nodes, firsts, lasts, numbers, planes, np.concatenate(offsets))


class _Forks(NamedTuple):
    runs: I64
    seeds: I64
    normals: F32
    offsets: F32
    middles: I64

    @classmethod
    def of(cls, runs: I64, width: int, rng: np.random.Generator) -> "_Forks":
        count, seeds = len(runs), rng.integers(1 << 62, size=len(runs))
        return cls(
            runs, seeds, aligned_rows(count, width), np.zeros(count, np.float32), seeds.copy()
        )


@kernel
def _split_all(heads: F32, nodes: U32, forks: _Forks, chosen: I64, means: F32) -> None:
    for fork in chosen:
        run = view(nodes, forks.runs[fork, 0], forks.runs[fork, 1])
        normal, seed, count, larger = forks.normals[fork], forks.seeds[fork], 0, 1.0
        for _ in range(_TRIES):
            seed = _find_means(heads, run, seed, means)
            forks.offsets[fork] = _bisect(means[0], means[1], normal)
            count = _partition(heads, run, normal, forks.offsets[fork])
            larger = max(count, len(run) - count) / len(run)
            if larger < _LOPSIDED:
                break
        if larger > _HOPELESS:
            count, forks.offsets[fork] = len(run) // 2, 0
            for i in range(len(normal)):
                normal[i] = 0
        forks.middles[fork] = forks.runs[fork, 0] + count


@helper
def _find_means(heads: F32, run: U32, seed: int, means: F32) -> int:
    """Each head drawn joins the mean with the smaller count × squared distance. Returns a seed."""
    left = right = 0
    for draw in range(2 + _DRAWS):
        seed = seed * 6364136223846793005 + 1442695040888963407  # Knuth's generator
        head = heads[run[(seed >> 33 & 0x7FFFFFFF) * len(run) >> 31]]
        is_right = draw == 1
        if draw > 1:
            is_right = right * head_distance(head, means[1]) < left * head_distance(head, means[0])
        left, right = left + (not is_right), right + is_right
        mean, share = means[signed(is_right)], single(1 / (right if is_right else left))
        for i in range(len(mean)):
            mean[i] = mean[i] * (single(1) - share) + head[i] * share
    return seed


@helper
def _bisect(left: F32, right: F32, normal: F32) -> float:
    """Write the normal, which points right, and return the offset."""
    scale = single(1 / (np.sqrt(head_distance(left, right)) + 1e-18))
    for i in range(len(normal)):
        normal[i] = (right[i] - left[i]) * scale
    return (head_product(normal, left) + head_product(normal, right)) * single(-0.5)


@helper
def _partition(heads: F32, run: U32, normal: F32, offset: float) -> int:
    """Put the nodes that are left of a plane first, and count them."""
    count = 0
    for i in range(len(run)):
        fetch_all(heads[run[min(i + _AHEAD, len(run) - 1)]])
        node = run[i]
        run[i], run[count] = run[count], node
        count += head_product(normal, heads[node]) + offset <= 0
    return count
