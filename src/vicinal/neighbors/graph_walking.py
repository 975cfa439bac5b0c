"""Walking a graph towards a query, best node first."""

from typing import NamedTuple

from vicinal.kernels.compiler import kernel
from vicinal.kernels.machine import signed, unsigned, view
from vicinal.kernels.pinning import unpin
from vicinal.kernels.types import I64, U32
from vicinal.neighbors.beams import BLOCK, clear, first_open, node_of
from vicinal.neighbors.estimating import (
    MOST_FRESH,
    Scratch,
    begin,
    consider,
    fill_tables,
    nearest_cell,
    note_unseen,
)

_STARTS = 16


class Links(NamedTuple):
    edges: U32  # `degree` for each node. One to the node itself is a vacancy.
    degree: int
    entries: U32  # by cell: the node where walks start


@kernel
def walk(desk: int, graph: int, effort: int, beams: I64) -> None:
    """Fill each query's beam, until none of its first `effort` nodes is open."""
    scratch, links = unpin(Scratch, desk, 0), unpin(Links, graph, 0)
    fill_tables(scratch, len(beams))
    for number in range(len(beams)):
        beam, query = beams[number], begin(scratch, number)
        clear(beam)
        starts = view(scratch.fresh, MOST_FRESH, MOST_FRESH + min(_STARTS, len(links.entries)))
        for i in range(len(starts)):
            starts[i] = links.entries[nearest_cell(scratch.sketch, query, i, len(starts))]
        side, block = signed(0), signed(BLOCK)
        waiting = note_unseen(scratch, query, starts, side)
        while True:
            place, coming = first_open(beam, block), 0
            if place < min(BLOCK + effort, len(beam)):
                beam[unsigned(place)] -= 1
                first = node_of(beam[unsigned(place)]) * links.degree
                neighbours = view(links.edges, first, first + links.degree)
                coming = note_unseen(scratch, query, neighbours, side ^ MOST_FRESH)
            elif not waiting:
                break
            block = min(
                place & -BLOCK,
                consider(scratch, query, side, waiting, beam, links.edges, links.degree),
            )
            side, waiting = side ^ MOST_FRESH, coming
