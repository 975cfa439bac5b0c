"""Reading stretches of many records in one compiled call, as a list of hits needs."""

from collections.abc import Sequence

import numpy as np

from vicinal.kernels.compiler import helper, kernel
from vicinal.kernels.lanes import LINE, fetch_all
from vicinal.kernels.machine import prefetch, signed, store_word, view
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, Strings
from vicinal.kernels.types import I64, U8, U32
from vicinal.store.blocks import SCRATCH, Blocks, copy_stretch
from vicinal.store.records import Records

#: The columns of a stretch: which `Records` it is in, and its bytes there.
TABLE, START, END = range(3)


class Gatherer:
    def __init__(self, tables: Sequence[Records]) -> None:
        self._tables, self._blocks = tables, Pinned(*(table.blocks for table in tables))
        self.address = self._blocks.address

    def read(self, wanted: I64, size: int) -> Strings:
        """The stretches `wanted[row, column]`, a row after another. They have `size` bytes in all.

        A column's are read in turn, and may then share a block.
        """
        data = np.empty(size + len(PADDING) + SCRATCH, np.uint8)
        bounds = np.empty(wanted.size // 3 + 1, np.uint32)
        if (damaged := _gather(self.address, wanted, data, bounds)) >= 0:
            raise self._tables[damaged].damage()
        return Strings(data[: size + len(PADDING)], bounds)


@helper
def note_record(address: int, table: int, number: int, stretch: I64) -> int:
    """Make a stretch of a whole record, and return its size. Damage is left for `read` to find."""
    blocks = unpin(Blocks, address, table)
    start, end = signed(blocks.bounds[number]), signed(blocks.bounds[number + 1])
    stretch[TABLE], stretch[START], stretch[END] = table, start, end
    return end - start if start <= end <= blocks.size else 0


@kernel
def _gather(address: int, wanted: I64, out: U8, bounds: U32) -> int:
    """Returns -1, or the table of a stretch that cannot be read."""
    (rows, columns, _), room, bounds[0] = wanted.shape, len(out) - SCRATCH, 0
    for i in range(rows * columns):
        stretch = wanted[i // columns, i % columns]
        blocks, start, end = unpin(Blocks, address, stretch[TABLE]), stretch[START], stretch[END]
        if not start <= end <= blocks.size:
            return signed(stretch[TABLE])
        bounds[i + 1] = bounds[i] + end - start
        prefetch(blocks.block_bounds, start >> blocks.bits)
    raw, table, held = view(out, room, len(out)), signed(-1), signed(0)
    for column in range(columns):
        for row in range(rows):
            _expect(address, wanted[row, min(column + 1, columns - 1)])
            stretch, at = wanted[row, column], signed(bounds[row * columns + column])
            table, held = stretch[TABLE], held * (stretch[TABLE] == table)
            blocks = unpin(Blocks, address, table)
            held = copy_stretch(blocks, stretch[START], stretch[END], raw, held, out, at)
            if held < 0:
                return signed(table)
    store_word(out, room - 8, 0)
    return -1


@helper
def _expect(address: int, stretch: I64) -> None:
    """Start loading about as much of a stretch's first block as will be decoded."""
    if stretch[START] < stretch[END]:
        blocks = unpin(Blocks, address, stretch[TABLE])
        block, whole = stretch[START] >> blocks.bits, 1 << blocks.bits
        start, stop = signed(blocks.block_bounds[block]), signed(blocks.block_bounds[block + 1])
        size = min(stop - start, whole) * min(stretch[END] - block * whole, whole) >> blocks.bits
        fetch_all(view(blocks.data, start, start + size + LINE))
