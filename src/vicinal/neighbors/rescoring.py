"""From a beam of estimates to the nearest rows, measured exactly."""

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import fetch_all
from vicinal.kernels.machine import prefetch, signed, view
from vicinal.kernels.pinning import unpin
from vicinal.kernels.types import F64, I64, Floats, Mask
from vicinal.neighbors.beams import BLOCK, VACANT, node_of
from vicinal.neighbors.estimating import Scratch
from vicinal.neighbors.metrics import bound, measure_of, offer
from vicinal.neighbors.sketch import Sketch

_AHEAD = 4  # vectors
_LEAST_PATIENCE = 4


@kernel
def rescore(
    address: int,
    vectors: Floats,
    points: F64,
    beams: I64,
    allowed: Mask,
    metric: int,
    effort: int,
    heaps: I64,
) -> int:
    """Measure each beam's nodes in order, until several in a row are none of the nearest.

    A beam with too few allowed nodes for the `effort` is not to be trusted. Returns a bit for each
    query that has one; its heap is left as it was.
    """
    sketch, failed = unpin(Scratch, address, 0).sketch, 0
    for query in range(len(beams)):
        count = _allowed_nodes(sketch, beams[query], allowed)
        if count < max(heaps.shape[1], effort // 2):
            failed, count = failed | 1 << query, 0
        beams[query, -1] = count  # kept for the next loop, in a place that is free by now
    for query in range(len(beams)):
        following = beams[min(query + 1, len(beams) - 1)]
        for i in range(min(following[-1], _AHEAD)):
            fetch_all(vectors[_row_of(sketch, following[i])])
        nodes, patience = view(beams[query], 0, beams[query, -1]), _LEAST_PATIENCE + effort // 16
        _measure(sketch, vectors, points[query], nodes, allowed, metric, patience, heaps[query])
    return failed


@helper
def _allowed_nodes(sketch: Sketch, beam: I64, allowed: Mask) -> int:
    """Overwrite the start of a beam with its nodes that have an allowed row, and count them."""
    count = 0
    for i in range(BLOCK, len(beam)):
        if beam[i] == VACANT:
            break
        node, is_allowed = node_of(beam[i]), not len(allowed)
        if len(allowed) or count < BLOCK + _AHEAD:
            place, end = sketch.firsts[node], sketch.firsts[node + 1]
            prefetch(sketch.rows, place)
            while not is_allowed and place < end:
                is_allowed, place = allowed[sketch.rows[place]], place + 1
        beam[count] = node
        count += is_allowed
    return count


@helper
def _measure(
    sketch: Sketch,
    vectors: Floats,
    point: F64,
    nodes: I64,
    allowed: Mask,
    metric: int,
    patience: int,
    heap: I64,
) -> None:
    most, misses, fetched = bound(heap, metric), 0, _AHEAD
    for i in range(len(nodes)):
        while fetched < min(i + min(_AHEAD, patience - misses), len(nodes)):
            fetch_all(vectors[_row_of(sketch, nodes[fetched])])
            fetched += 1
        measure = measure_of(vectors[_row_of(sketch, nodes[i])], point, metric)
        misses = misses + 1 if measure > most else 0
        if misses == patience:
            return
        place, end, room = sketch.firsts[nodes[i]], sketch.firsts[nodes[i] + 1], len(heap)
        while place < end and room and measure <= most:
            row, place = signed(sketch.rows[place]), place + 1
            if not len(allowed) or allowed[row]:
                most, room = offer(heap, metric, measure, row), room - 1


@helper
def _row_of(sketch: Sketch, node: int) -> int:
    return signed(sketch.rows[sketch.firsts[node]])
