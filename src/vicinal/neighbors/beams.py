"""A *beam*: the keys of the nodes that seem nearest to a query so far, in order.

Its places are whole blocks, and start at `BLOCK`, behind a key that none can pass. The low bit of
a key says that its node is *open*: it is still to be looked at.
"""

import numpy as np

from vicinal.kernels.compiler import helper
from vicinal.kernels.lanes import DOUBLES, aligned_zeros, shift_in, which_odd
from vicinal.kernels.machine import lowest_bit, signed, unsigned
from vicinal.kernels.topk import NO_KEY, key_row, key_score, make_key
from vicinal.kernels.types import I64

BLOCK = DOUBLES
VACANT = 0x7F800000_FFFFFFFE  # infinitely far, and not open


def beam_size(places: int) -> int:
    return BLOCK + -(-places // BLOCK) * BLOCK


def new_beam(places: int) -> I64:
    return aligned_zeros(beam_size(places), np.int64)


@helper
def clear(beam: I64) -> None:
    for i in range(len(beam)):
        beam[i] = VACANT
    beam[BLOCK - 1] = ~NO_KEY


@helper
def node_of(key: int) -> int:
    return key_row(key) >> 1


@helper
def measure_in(key: int) -> float:
    return -key_score(key)


@helper
def insert(beam: I64, measure: float, node: int) -> int:
    """The worst key drops out. Returns the start of the block where this one went."""
    at, key = len(beam), make_key(-measure, node << 1 | 1)
    while True:
        at -= BLOCK
        shift_in(beam, at, key)
        if beam[unsigned(at - 1)] <= key:
            return at


@helper
def first_open(beam: I64, at: int) -> int:
    """The first place with an open node, from the block at `at` on; or else the beam's end."""
    while at < len(beam):
        bits = which_odd(beam, at)
        if bits:
            return at + signed(lowest_bit(bits))
        at += BLOCK
    return at
