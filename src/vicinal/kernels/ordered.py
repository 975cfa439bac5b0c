"""Searching an array that is in order."""

from vicinal.kernels.compiler import helper
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.types import U32


@helper
def lower_bound(values: U32, start: int, target: int) -> int:
    """The first place from `start` whose value is at least `target`, or the length if none is.

    Branch-free: the comparison is a coin toss, so a wrong guess costs more than the loads.
    """
    size = len(values) - start
    while size > 1:
        half = size >> 1
        start += half & -signed(values[unsigned(start + half - 1)] < target)
        size -= half
    return start + (size > 0 and values[unsigned(start)] < target)
