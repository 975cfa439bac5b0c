"""Estimating how far the nodes of a sketch are from queries, and keeping the nearest in beams."""

from collections import deque
from typing import NamedTuple

import numpy as np

from vicinal.kernels.byte_products import SUMS, add_byte_products, add_up_each, nibbles, zero_sums
from vicinal.kernels.compiler import helper, kernel, routine
from vicinal.kernels.lanes import (
    LANES,
    LINE,
    add_product,
    aligned_zeros,
    fetch_all,
    load_doubles,
    load_lanes,
    store_lanes,
    which_at_most,
    zero_doubles,
)
from vicinal.kernels.machine import (
    bits_float,
    float_bits,
    load_single,
    load_word,
    lowest_bit,
    prefetch,
    signed,
    single,
    unsigned,
    view,
)
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.topk import NO_KEY, key_row, make_key
from vicinal.kernels.types import F32, F64, I8, I32, I64, U8, U32
from vicinal.neighbors.beams import beam_size, insert, measure_in
from vicinal.neighbors.heads import TRAILER, project
from vicinal.neighbors.panels import multiply
from vicinal.neighbors.sketch import MIDDLE, MOST_CELLS, Sketch

QUERIES = 64  # at a time
MOST_FRESH = 64  # nodes that are estimated together


class Scratch(NamedTuple):
    sketch: Sketch
    spare: F32
    heads: F32  # by query
    tables: F32  # by query and cell: the centre's part of an estimate
    code: I8  # of the query in hand
    seen: U8  # by node, the mark of the last query that saw it; at the end, that of this one
    fresh: U32  # two lists of nodes just seen. While one is estimated, the other's codes load.
    sums: I32  # these four are for the nodes of one list
    scales: F32
    offsets: F32
    estimates: F64


class Desk:
    """All that one thread needs to search a sketch. Kernels take its `address`."""

    def __init__(self, sketch: Sketch) -> None:
        self.scratch = Scratch(
            sketch,
            np.empty(QUERIES * len(sketch.projection.mean), np.float32),
            aligned_zeros(QUERIES * sketch.width, np.float32),
            # With room for any cell that a damaged code may name.
            aligned_zeros(QUERIES * len(sketch.centres.steps) + MOST_CELLS, np.float32),
            aligned_zeros(sketch.width, np.int8),
            np.zeros(len(sketch.firsts), np.uint8),
            aligned_zeros(2 * MOST_FRESH, np.uint32),
            aligned_zeros(MOST_FRESH * SUMS, np.int32),
            aligned_zeros(MOST_FRESH, np.float32),
            aligned_zeros(MOST_FRESH, np.float32),
            aligned_zeros(SUMS, float),
        )
        self._pinned, self._keys = Pinned(self.scratch), np.empty(0, np.int64)
        self.address = self._pinned.address

    def beams(self, count: int, places: int) -> I64:
        """They last until the next call."""
        if len(self._keys) < (size := count * beam_size(places)):
            self._keys = aligned_zeros(size, np.int64)
        return self._keys[:size].reshape(count, -1)


class Desks(deque[Desk]):
    """Those that no thread is using. `take` one, and `append` it when done."""

    def __init__(self, sketch: Sketch) -> None:
        self._sketch = sketch

    def take(self) -> Desk:
        try:
            return self.pop()
        except IndexError:
            return Desk(self._sketch)


class Query(NamedTuple):
    head: F32
    table: F32
    step: float  # these two turn a sum of byte products into a part of an estimate
    bias: float
    mark: int


@kernel
def take_points(address: int, points: F64, is_direction: bool) -> None:
    """Make these the desk's queries."""
    scratch = unpin(Scratch, address, 0)
    project(scratch.sketch.projection, points, is_direction, scratch.spare, scratch.heads)


@helper
def fill_tables(scratch: Scratch, count: int) -> None:
    multiply(scratch.heads, count, scratch.sketch.centres, scratch.tables)


@helper
def begin(scratch: Scratch, number: int) -> Query:
    """Turn to one of the desk's queries."""
    width, seen = scratch.sketch.width, scratch.seen
    head = view(scratch.heads, number * width, (number + 1) * width)
    table = view(scratch.tables, number * len(scratch.sketch.centres.steps), len(scratch.tables))
    for i in range(len(seen) if seen[-1] == 255 else 0):
        seen[i] = 0
    seen[-1] += 1
    step, total = _quantise(head, scratch.code)
    return Query(head, table, -2 * step, single(2 * MIDDLE * step * total), seen[-1])


@routine
def _quantise(head: F32, code: I8) -> tuple[float, int]:
    largest, total = np.int32(0), np.int32(0)
    for i in range(len(head)):
        largest = max(largest, np.int32(float_bits(abs(head[i]))))  # integers vectorise
    step = bits_float(largest) / single(127) + single(1e-30)
    for i in range(len(head)):
        code[i] = level = np.int32(np.rint(head[i] * (single(1) / step)))
        total = np.int32(total + level)
    return step, signed(total)


@helper
def nearest_cell(sketch: Sketch, query: Query, first: int, stride: int) -> int:
    """Of every `stride`-th cell from `first` on."""
    least = NO_KEY
    for cell in range(first, len(sketch.squares), stride):
        at = unsigned(cell)
        least = min(least, make_key(-(query.table[at] + sketch.squares[at]), cell))
    return key_row(least)


@helper
def note_unseen(scratch: Scratch, query: Query, nodes: U32, side: int) -> int:
    """List those of the nodes that are new to a query, and start loading their codes."""
    sketch, seen, bits, count = scratch.sketch, scratch.seen, 0, 0
    for i in range(len(nodes)):
        node = nodes[i]
        bits |= signed(seen[node] != query.mark) << i
        seen[node] = query.mark
    while bits:
        scratch.fresh[unsigned(side + count)] = node = nodes[unsigned(lowest_bit(bits))]
        for at in range(0, sketch.width >> 1, LINE):
            prefetch(sketch.codes, signed(node) * (sketch.width >> 1) + at)
        bits, count = bits & bits - 1, count + 1
    return count


@helper
def consider(
    scratch: Scratch, query: Query, side: int, count: int, beam: I64, edges: U32, degree: int
) -> int:
    """Offer a list of nodes to a beam. Returns the first block that changed, or its end.

    It starts loading the `edges` of those that get in, of which each node has `degree`.
    """
    fresh, first = view(scratch.fresh, side, side + count), len(beam)
    for i in range(count):
        _meet(scratch, query, signed(fresh[i]), i)
    for at in range(0, count, SUMS):
        products = add_up_each(scratch.sums, at * SUMS)
        products = add_product(zero_doubles(), load_doubles(scratch.scales, at), products)
        estimates = add_product(load_doubles(scratch.offsets, at), query.step, products)
        store_lanes(scratch.estimates, 0, estimates)
        bits = which_at_most(estimates, measure_in(beam[-1])) & (1 << min(count - at, SUMS)) - 1
        while bits:
            i, bits = lowest_bit(bits), bits & bits - 1
            measure, node = single(scratch.estimates[unsigned(i)]), signed(fresh[unsigned(at + i)])
            fetch_all(view(edges, node * degree, (node + 1) * degree))
            first = min(first, insert(beam, measure, node))
    return first


@helper
def _meet(scratch: Scratch, query: Query, node: int, i: int) -> None:
    """The parts of a node's estimate, which is its measure but for a term that all nodes share."""
    codes, size = scratch.sketch.codes, scratch.sketch.width >> 1
    start, sums, at = node * size, zero_sums(), 0
    while True:
        low, high = nibbles(load_lanes(codes, start + at))
        sums = add_byte_products(sums, low, load_lanes(scratch.code, 2 * at))
        sums = add_byte_products(sums, high, load_lanes(scratch.code, 2 * at + LANES))
        at += LANES
        if at >= size:
            break
    store_lanes(scratch.sums, i * SUMS, sums)
    trailer = start + size - TRAILER
    scale, cell = load_single(codes, trailer), load_word(codes, trailer) & MOST_CELLS - 1
    offset = load_single(codes, trailer + 4) + query.table[unsigned(cell)]
    scratch.scales[unsigned(i)], scratch.offsets[unsigned(i)] = scale, offset + query.bias * scale
