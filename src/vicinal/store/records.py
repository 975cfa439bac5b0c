"""Many byte strings, compressed in blocks so that any one of them is quick to read."""

from functools import partial

import lz4.block
import numpy as np
import xxhash

from vicinal.errors import DamagedError
from vicinal.kernels.strings import Strings, bounds_of, padded
from vicinal.kernels.types import U32
from vicinal.store.arrays import ArrayFile, Arrays

_BLOCK = 1 << 13  # bytes before compression: a hit costs 3 µs. A record may straddle blocks.


class RecordWriter:
    """Compresses records as they come."""

    def __init__(self) -> None:
        self._sizes: list[U32] = []
        self._blocks: list[bytes] = []
        self._rest = b""

    def add(self, records: Strings) -> None:
        self._sizes.append(np.diff(records.bounds))
        raw, at = records.data.data[: records.bounds[-1]], 0
        while (end := at + _BLOCK - len(self._rest)) <= len(raw):
            self._blocks.append(_compress(self._rest + raw[at:end] if self._rest else raw[at:end]))
            self._rest, at = b"", end
        self._rest += raw[at:]

    def arrays(self) -> Arrays:
        blocks = [*self._blocks, _compress(self._rest)] if self._rest else self._blocks
        return {
            "bounds": bounds_of(np.concatenate(self._sizes)),
            "blocks": np.frombuffer(b"".join(blocks), np.uint8),
            "block_bounds": bounds_of([len(block) for block in blocks]),
            "checksums": np.array([xxhash.xxh32_intdigest(block) for block in blocks], np.uint32),
        }


_compress = partial(lz4.block.compress, store_size=False)


class Records:
    """Reads what a `RecordWriter` made. Each block is verified when it is first read."""

    def __init__(self, file: ArrayFile, name: str, count: int) -> None:
        self._file = file
        self.bounds = file.array(f"{name}.bounds", np.uint32)
        self._blocks = file.array(f"{name}.blocks", np.uint8).data
        self._block_bounds = file.array(f"{name}.block_bounds", np.uint32).data.cast("B").cast("I")
        self._checksums = file.array(f"{name}.checksums", np.uint32)
        file.require(len(self.bounds) == count + 1, f"{name} has a wrong length")
        self.size, self._ends = int(self.bounds[-1]), self.bounds.data.cast("B").cast("I")
        self._is_verified = bytearray(len(self._checksums))
        blocks = -(-self.size // _BLOCK)
        file.require(
            len(self._checksums) == len(self._block_bounds) - 1 == blocks, f"{name} lacks blocks"
        )

    def __getitem__(self, number: int) -> bytes:
        return self._read(self._ends[number], self._ends[number + 1])

    def pair(self, number: int) -> tuple[bytes, bytes]:
        """The records `number` and `number + 1`, in one read."""
        start, middle, end = self._ends[number : number + 3]
        both = self._read(start, end)
        return both[: middle - start], both[middle - start :]

    def read_all(self) -> Strings:
        self._file.require((self.bounds[:-1] <= self.bounds[1:]).all(), "its records overlap")
        return Strings(padded(self._read(0, self.size)), self.bounds)

    def _read(self, start: int, end: int) -> bytes:
        first, offset = divmod(start, _BLOCK)
        if not start < end <= self.size:
            self._file.require(start == end, "a record lies outside it")
            return b""
        if offset + end - start <= _BLOCK:
            raw = self._block(first)
        else:
            raw = b"".join(map(self._block, range(first, (end - 1) // _BLOCK + 1)))
        if len(record := raw[offset : offset + end - start]) < end - start:
            raise DamagedError(self._file.name, "a block is too short")
        return record

    def _block(self, number: int) -> bytes:
        block = self._blocks[self._block_bounds[number] : self._block_bounds[number + 1]]
        if not self._is_verified[number]:
            is_intact = xxhash.xxh32_intdigest(block) == self._checksums[number]
            self._file.require(is_intact, "a block fails its checksum")
            self._is_verified[number] = True
        try:
            raw: bytes = lz4.block.decompress(block, _BLOCK)
        except lz4.block.LZ4BlockError as error:
            raise DamagedError(self._file.name, "a block does not decompress") from error
        return raw
