"""A *sketch* of some vectors: four bits a dimension, from which to estimate their distances.

Heads are grouped into *cells* by k-means, and what is coded is a head less its cell's centre. A
code is scaled so that its error is at right angles to what it codes, as in RaBitQ (Gao and Long,
2024). An estimate then has no bias, and its noise shrinks with the distance.

Equal rows are one *node*. Nodes are numbered cell by cell, so near ones are near in memory.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from vicinal.kernels.compiler import kernel
from vicinal.kernels.lanes import LANES, aligned_zeros
from vicinal.kernels.machine import bits_float, float_bits, single, store_word, unsigned
from vicinal.kernels.strings import bounds_of
from vicinal.kernels.threads import map_threads, row_slices
from vicinal.kernels.types import F32, F64, I64, U8, U32, Floats
from vicinal.neighbors.grouping import distinct_rows, find_centres, nearest_centres
from vicinal.neighbors.heads import STEP, TRAILER, Projection, aligned_rows, head_product
from vicinal.neighbors.panels import Panels
from vicinal.store.arrays import ArrayFile, Arrays, prefixed

MOST_CELLS = 1024
MIDDLE = 7.5  # of the sixteen levels

_LEVEL = 0.335  # standard deviations between the levels that suit a normal distribution best


class Sketch(NamedTuple):
    """A code's trailer has two float32: its scale, whose low bits are its cell, and its offset."""

    projection: Projection
    centres: Panels  # a column for each cell, of minus twice its centre
    squares: F32  # of each centre's length
    codes: U8  # in a line, the low halves of the bytes come before the high
    rows: U32  # by node, and then ascending
    firsts: U32  # where each node's rows start, and then their total
    width: int  # of a head, and twice the size of a code

    def to_arrays(self) -> Arrays:
        """All but the mean, which a scan has too."""
        _, scale, axes = self.projection
        own = {name: getattr(self, name) for name in ("squares", "codes", "rows", "firsts")}
        panels = prefixed("axes", axes._asdict()) | prefixed("centres", self.centres._asdict())
        return prefixed("sketch", own | {"scale": scale}) | panels

    @classmethod
    def from_file(cls, file: ArrayFile, size: int, mean: F64) -> "Sketch":
        scale, codes = file.array("sketch.scale", np.float64), file.array("sketch.codes", np.uint8)
        rows, firsts = (file.array(f"sketch.{name}", np.uint32) for name in ("rows", "firsts"))
        axes = Panels.from_file(file, "axes", len(mean))
        squares = file.array("sketch.squares", np.float32)
        centres = Panels.from_file(file, "centres", width := len(axes.steps))
        file.require(
            (len(scale), width % STEP) == (1, 0)
            and 0 < len(squares) <= len(centres.steps) <= MOST_CELLS
            and len(codes) == (len(firsts) - 1) * width // 2 > 0
            and len(rows) == size == firsts[-1] > rows.max(initial=0)
            and (firsts[:-1] < firsts[1:]).all(),
            "its sketch makes no sense",
        )
        return cls(Projection(mean, scale, axes), centres, squares, codes, rows, firsts, width)

    def for_inner_products(self) -> "Sketch":
        """In place. A row's length then has no part in an estimate."""
        self.squares[:] = self.codes.view(np.float32).reshape(-1, self.width // 8)[:, -1] = 0
        return self


class Draft(NamedTuple):
    """A sketch, with what is needed to build on it."""

    sketch: Sketch
    heads: F32  # by node
    entries: U32  # by cell: the node that is nearest its centre

    @classmethod
    def of(cls, vectors: Floats, mean: F64, rng: np.random.Generator, threads: int) -> "Draft":
        originals, group_of = distinct_rows(vectors)
        projection = Projection.fit(vectors, mean, rng)
        heads = projection.heads(vectors, originals, threads)
        centres = find_centres(heads, min(isqrt(len(heads)) // 2 + 1, MOST_CELLS), rng, threads)
        cells, measures = nearest_centres(heads, centres, threads)
        used, cells = np.unique(cells, return_inverse=True)
        order = np.lexsort((measures, cells))
        heads = heads.take(order, 0, aligned_rows(*heads.shape), "clip")
        centres, cells, node_of = centres[used], cells[order], np.argsort(order)[group_of]
        sketch = Sketch(
            projection,
            Panels.of(-2 * centres.T),
            np.einsum("ij,ij->i", centres, centres),
            _codes(heads, centres, cells, threads),
            np.argsort(node_of, kind="stable").astype(np.uint32),
            bounds_of(np.bincount(node_of).astype(np.uint32)),
            heads.shape[1],
        )
        return cls(sketch, heads, cells.searchsorted(range(len(used))).astype(np.uint32))


def _codes(heads: F32, centres: F32, cells: I64, threads: int) -> U8:
    codes: U8 = aligned_zeros(heads.size // 2, np.uint8)

    def work(nodes: slice) -> None:
        own = codes.reshape(len(heads), -1)[nodes]
        residual, levels = aligned_rows(2, heads.shape[1])
        _encode(heads[nodes], centres, cells[nodes], residual, levels, own)

    map_threads(work, row_slices(len(heads)), threads)
    return codes


@kernel
def _encode(heads: F32, centres: F32, cells: I64, residual: F32, levels: F32, codes: U8) -> None:
    for node in range(len(heads)):
        head, centre, code = heads[node], centres[cells[node]], codes[node]
        for i in range(len(head)):
            residual[i] = head[i] - centre[i]
        squares = head_product(residual, residual)
        per_level = single(1 / (_LEVEL * np.sqrt(squares / (len(head) - 2 * TRAILER) + 1e-36)))
        for i in range(len(head)):
            level = np.floor(residual[i] * per_level) + single(0.5)
            levels[i] = min(max(level, single(-MIDDLE)), single(MIDDLE))
        for at in range(0, len(code), LANES):
            for i in range(LANES):
                low, high = levels[unsigned(2 * at + i)], levels[unsigned(2 * at + LANES + i)]
                code[unsigned(at + i)] = low + single(16) * high + single(17 * MIDDLE)
        scale = squares / (head_product(residual, levels) + single(1e-36))
        bits = float_bits(scale) & -MOST_CELLS | cells[node]
        offset = head_product(centre, centre) + squares
        offset += single(2) * bits_float(bits) * head_product(centre, levels)
        store_word(code, len(code) - TRAILER, float_bits(offset) << 32 | bits)
