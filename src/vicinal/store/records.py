"""Many byte strings, compressed in blocks so that any one of them is quick to read."""

from functools import cached_property, partial
from itertools import pairwise

import lz4.block
import numpy as np

from vicinal.errors import DamagedError
from vicinal.kernels.compiler import kernel
from vicinal.kernels.machine import signed, view
from vicinal.kernels.pinning import Pinned, unpin
from vicinal.kernels.strings import PADDING, Strings, bounds_of
from vicinal.kernels.types import U8, U32
from vicinal.store.arrays import ArrayFile, Arrays
from vicinal.store.blocks import (
    BLOCK_BITS,
    BLOCK_PADDING,
    SCRATCH,
    Blocks,
    checksums_of,
    copy_stretch,
)


class RecordWriter:
    """Compresses records as they come."""

    def __init__(self, name: str) -> None:
        self._block_size = 1 << BLOCK_BITS[name]
        self._sizes: list[U32] = []
        self._blocks: list[bytes] = []
        self._rest = b""

    def add(self, records: Strings) -> None:
        self._sizes.append(np.diff(records.bounds))
        raw, at = records.data.data[: records.bounds[-1]], 0
        while (end := at + self._block_size - len(self._rest)) <= len(raw):
            self._blocks.append(_compress(self._rest + raw[at:end] if self._rest else raw[at:end]))
            self._rest, at = b"", end
        self._rest += raw[at:]

    def arrays(self) -> Arrays:
        blocks = [*self._blocks, _compress(self._rest)] if self._rest else self._blocks
        data = np.frombuffer(bytearray().join([*blocks, bytes(BLOCK_PADDING)]), np.uint8)
        block_bounds = bounds_of([len(block) for block in blocks])
        return {
            "bounds": bounds_of(np.concatenate(self._sizes)),
            "blocks": data,
            "block_bounds": block_bounds,
            "checksums": checksums_of(data, block_bounds),
        }


_compress = partial(lz4.block.compress, store_size=False)


class Records:
    """Reads what a `RecordWriter` made. Each block is verified when it is first read."""

    def __init__(self, file: ArrayFile, name: str, count: int) -> None:
        self._file, self._name, data = file, name, file.array(f"{name}.blocks", np.uint8)
        bounds, block_bounds, checksums = (
            file.array(f"{name}.{part}", np.uint32)
            for part in ("bounds", "block_bounds", "checksums")
        )
        file.require(len(bounds) == count + 1, f"{name} has a wrong length")
        self.size, bits = bounds.item(-1), BLOCK_BITS[name]
        blocks = -(-self.size >> bits)
        is_whole = len(checksums) == len(block_bounds) - 1 == blocks and len(data) >= BLOCK_PADDING
        file.require(is_whole, f"{name} lacks blocks")
        is_verified = np.zeros(blocks, np.bool_)
        self.blocks = Blocks(bounds, self.size, bits, data, block_bounds, checksums, is_verified)

    def __getitem__(self, number: int) -> bytes:
        start, end = self.blocks.bounds.item(number), self.blocks.bounds.item(number + 1)
        if start == end:
            return b""
        if start < end <= self.size:
            out = np.empty(end - start + SCRATCH, np.uint8)
            if _read(self._pinned.address, start, end, out):
                return out[:-SCRATCH].tobytes()
        raise self.damage()

    def read_all(self) -> Strings:
        bounds, size, bits, data, block_bounds, checksums, _ = self.blocks
        is_in_order = (bounds[:-1] <= bounds[1:]).all()
        if not is_in_order or (checksums_of(data, block_bounds) != checksums).any():
            raise self.damage()
        blocks = [data.data[start:end] for start, end in pairwise(block_bounds.tolist())]
        try:
            raw = bytearray().join([*(lz4.block.decompress(b, 1 << bits) for b in blocks), PADDING])
        except lz4.block.LZ4BlockError as error:
            raise self.damage() from error
        if len(raw) != size + len(PADDING):
            raise self.damage()
        return Strings(np.frombuffer(raw, np.uint8), bounds)

    def damage(self) -> DamagedError:
        reason = f"a block of its {self._name} fails its checksum, or makes no sense"
        return DamagedError(self._file.name, reason)

    @cached_property
    def _pinned(self) -> Pinned[Blocks]:
        return Pinned(self.blocks)


@kernel
def _read(address: int, start: int, end: int, out: U8) -> bool:
    blocks, raw = unpin(Blocks, address, 0), view(out, end - start, len(out))
    return copy_stretch(blocks, start, end, raw, signed(0), out, signed(0)) >= 0
