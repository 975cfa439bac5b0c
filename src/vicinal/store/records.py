"""Many byte strings, compressed in blocks so that any one of them is quick to read."""

from functools import partial
from typing import NamedTuple

import lz4.block
import numpy as np
import xxhash

from vicinal.errors import DamagedError
from vicinal.kernels.strings import Strings, bounds_of, padded
from vicinal.kernels.types import U8, U32, Mask
from vicinal.store.arrays import ArrayFile, Arrays

#: The bytes of a block before compression, as a power of two. A record may straddle blocks.
#: Larger ones compress better, and take longer to read one record from.
BLOCK_BITS = {"texts": 13, "metadata": 11, "layouts": 11}
BLOCK_PADDING = 24  # bytes after the last block, which a decoder may read

_UNREADABLE = "a block does not decompress"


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
        return {
            "bounds": bounds_of(np.concatenate(self._sizes)),
            "blocks": np.frombuffer(bytearray().join([*blocks, bytes(BLOCK_PADDING)]), np.uint8),
            "block_bounds": bounds_of([len(block) for block in blocks]),
            "checksums": np.array([xxhash.xxh32_intdigest(block) for block in blocks], np.uint32),
        }


_compress = partial(lz4.block.compress, store_size=False)


class Blocks(NamedTuple):
    bounds: U32  # of the records, before compression
    size: int  # the last of those
    bits: int  # of a block's size
    data: U8
    block_bounds: U32
    is_verified: Mask


class Records:
    """Reads what a `RecordWriter` made. Each block is verified when it is first read."""

    def __init__(self, file: ArrayFile, name: str, count: int) -> None:
        self._file, self._checksums = file, file.array(f"{name}.checksums", np.uint32)
        bounds, data = (
            file.array(f"{name}.bounds", np.uint32),
            file.array(f"{name}.blocks", np.uint8),
        )
        block_bounds = file.array(f"{name}.block_bounds", np.uint32)
        file.require(len(bounds) == count + 1, f"{name} has a wrong length")
        self.size, self._block_size = int(bounds[-1]), 1 << BLOCK_BITS[name]
        blocks = -(-self.size // self._block_size)
        file.require(
            len(self._checksums) == len(block_bounds) - 1 == blocks, f"{name} lacks blocks"
        )
        self.blocks = Blocks(
            bounds, self.size, BLOCK_BITS[name], data, block_bounds, np.zeros(blocks, np.bool_)
        )
        # Python indexes these several times as fast as it does arrays.
        self._data, self._is_verified = data.data, self.blocks.is_verified.data.cast("B")
        self._ends, self._block_ends = (a.data.cast("B").cast("I") for a in (bounds, block_bounds))

    def __getitem__(self, number: int) -> bytes:
        return self._read(self._ends[number], self._ends[number + 1])

    def pair(self, number: int) -> tuple[bytes, bytes]:
        """The records `number` and `number + 1`, in one read."""
        start, middle, end = self._ends[number : number + 3]
        both = self._read(start, end)
        return both[: middle - start], both[middle - start :]

    def read_all(self) -> Strings:
        bounds = self.blocks.bounds
        self._file.require((bounds[:-1] <= bounds[1:]).all(), "its records overlap")
        return Strings(padded(self._read(0, self.size)), bounds)

    def verify(self, start: int, end: int, is_readable: bool) -> None:
        """Some bytes that a kernel has read, or has failed to."""
        for number in self._blocks_of(start, end):
            self._compressed(number)
        self._file.require(is_readable, _UNREADABLE)

    def _read(self, start: int, end: int) -> bytes:
        raw, offset = (
            b"".join(map(self._block, self._blocks_of(start, end))),
            start % self._block_size,
        )
        self._file.require(
            len(record := raw[offset : offset + end - start]) == end - start, _UNREADABLE
        )
        return record

    def _blocks_of(self, start: int, end: int) -> range:
        if start < end <= self.size:
            return range(start // self._block_size, (end - 1) // self._block_size + 1)
        self._file.require(start == end, "a record lies outside it")
        return range(0)

    def _compressed(self, number: int) -> memoryview:
        block = self._data[self._block_ends[number] : self._block_ends[number + 1]]
        if not self._is_verified[number]:
            is_intact = xxhash.xxh32_intdigest(block) == self._checksums[number]
            self._file.require(is_intact, "a block fails its checksum")
            self._is_verified[number] = True
        return block

    def _block(self, number: int) -> bytes:
        try:
            raw: bytes = lz4.block.decompress(self._compressed(number), self._block_size)
        except lz4.block.LZ4BlockError as error:
            raise DamagedError(self._file.name, _UNREADABLE) from error
        return raw
