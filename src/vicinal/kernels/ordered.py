"""Putting strings in order, and searching an array that is in order."""

import numpy as np
from numpy.typing import NDArray

from vicinal.kernels.compiler import helper
from vicinal.kernels.machine import signed, unsigned
from vicinal.kernels.strings import Spans, take
from vicinal.kernels.types import I64, U32

HEAD = 8  # bytes of a string that sort as one integer


def order_by_head(words: Spans) -> U32:
    return np.argsort(_heads(words)).astype(np.uint32)


def order_strings(words: Spans) -> U32:
    """Their order by bytes, which for UTF-8 is that of code points."""
    heads = _heads(words)
    order = np.argsort(heads).astype(np.uint32)
    is_like_next = np.diff(heads[order]) == 0
    tied = np.flatnonzero(np.append(is_like_next, False) | np.append(False, is_like_next))
    if len(words.starts):
        spelled = take(words, order[tied]).to_list()
        order[tied] = order[tied][sorted(range(len(tied)), key=spelled.__getitem__)]
    return order


def _heads(words: Spans) -> NDArray[np.uint64]:
    windows = np.ndarray(len(words.data) - HEAD + 1, ">u8", words.data, strides=(1,))
    beyond = 8 * (HEAD - np.minimum(words.ends - words.starts, HEAD)).astype(np.uint64)
    heads: NDArray[np.uint64] = windows[words.starts] >> beyond << beyond
    return heads


@helper
def lower_bound(values: U32 | I64, start: int, target: int) -> int:
    """The first place from `start` whose value is at least `target`, or the length if none is.

    Branch-free: the comparison is a coin toss, so a wrong guess costs more than the loads.
    """
    size = len(values) - start
    while size > 1:
        half = size >> 1
        start += half & -signed(values[unsigned(start + half - 1)] < target)
        size -= half
    return start + (size > 0 and values[unsigned(start)] < target)
