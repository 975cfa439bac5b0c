"""Putting rows in groups: those that are equal, and those that are near one another."""

import numpy as np

from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F32, I64, Floats
from vicinal.neighbors.heads import ROWS
from vicinal.neighbors.panels import Panels, multiply

_ROUNDS = 5
_SAMPLE = 32  # heads for each centre


def distinct_rows(vectors: Floats) -> tuple[I64, I64]:
    """One row of each group of equal ones, and the group of each row."""
    whole = vectors.view(f"V{vectors[0].nbytes}").ravel()
    order = np.argsort(whole)
    is_new, group_of = np.ones(len(order), np.bool_), np.empty(len(order), np.int64)
    for rows in row_slices(len(order) - 1):  # `np.unique` would copy the matrix twice
        is_new[1:][rows] = whole[order[1:][rows]] != whole[order[rows]]
    group_of[order] = is_new.cumsum() - 1
    return order[is_new], group_of


def find_centres(heads: F32, count: int, rng: np.random.Generator, threads: int) -> F32:
    """At most `count` of them, by k-means on a sample. `Panels` hold them without loss."""
    sample = heads[rng.permutation(len(heads))[: count * _SAMPLE]]
    centres = sample[:1]
    while len(centres) < count:  # far heads are likelier, as in k-means++, so no cluster is missed
        clocks = nearest_centres(sample, centres, threads)[1] / rng.exponential(size=len(sample))
        more = min(len(centres) // 4 + 1, count - len(centres))
        centres = np.concatenate([centres, sample[np.argsort(-clocks)[:more]]])
    for _ in range(_ROUNDS):
        cells = nearest_centres(sample, centres, threads)[0]
        order = np.argsort(cells, kind="stable")
        _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
        centres = (np.add.reduceat(sample[order], starts) / sizes[:, None]).astype(np.float32)
    return Panels.of(centres.T).columns(len(centres))


def nearest_centres(heads: F32, centres: F32, threads: int) -> tuple[I64, F32]:
    """The nearest of each head, and the squared distance to it."""
    panels, squares = Panels.of(-2 * centres.T), np.einsum("ij,ij->i", centres, centres)
    cells, measures = np.empty(len(heads), np.int64), np.einsum("ij,ij->i", heads, heads)

    def work(rows: slice) -> None:
        count = len(heads[rows])
        products = np.empty((count, len(panels.steps)), np.float32)
        multiply(heads[rows].ravel(), count, panels, products.ravel())
        table = products[:, : len(squares)] + squares
        cells[rows] = table.argmin(axis=1)
        measures[rows] += table[np.arange(count), cells[rows]]

    map_threads(work, row_slices(len(heads), ROWS), threads)
    return cells, measures
