"""The one file format: named arrays behind a JSON header, laid out to be memory-mapped.

A file is `MAGIC`, the header's size in eight bytes, the header, and then the arrays. Each array
starts on a 64-byte boundary. All numbers are little-endian.
"""

import json
from collections.abc import Mapping
from mmap import mmap
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vicinal.errors import DamagedError, MismatchError
from vicinal.kernels.hashing import StringSet
from vicinal.kernels.strings import PADDING, Strings
from vicinal.kernels.types import Floats

MAGIC = b"vicinal\n"
_ALIGNMENT = 64
_HEADER_START = len(MAGIC) + 8
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)

Arrays = Mapping[str, NDArray[Any]]
Number = TypeVar("Number", bound=np.generic)


def lay_out(arrays: Arrays, notes: Mapping[str, Any]) -> list[bytes | memoryview]:
    """The pieces of a file that holds `arrays` and the JSON values in `notes`."""
    places, body, at = {}, list[bytes | memoryview](), 0
    for name, array in arrays.items():
        places[name] = {"type": array.dtype.str, "shape": array.shape, "at": at}
        gap = -array.nbytes % _ALIGNMENT
        body += [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, bytes(gap)]
        at += array.nbytes + gap
    header = json.dumps({"notes": notes, "arrays": places}, separators=(",", ":")).encode()
    header += b" " * (-(_HEADER_START + len(header)) % _ALIGNMENT)
    return [MAGIC, len(header).to_bytes(8, "little"), header, *body]


def prefixed(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


class parsing:  # noqa: N801  (a class enters five times as fast as a generator does)
    """Report as damage whatever goes wrong while making sense of a stored structure."""

    def __init__(self, file: str) -> None:
        self._file = file

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, _NONSENSE) and not isinstance(error, MismatchError):
            reason = f"its structure is not readable ({error!r:.80})"
            raise DamagedError(self._file, reason) from error


class ArrayFile:
    """The arrays of a file, as views of its content. Their values are not yet checked."""

    def __init__(self, name: str, content: mmap | bytearray) -> None:
        self.name = name
        self.content = content
        self.require(content[: len(MAGIC)] == MAGIC, "it does not start as a vicinal file does")
        self._body = _HEADER_START + int.from_bytes(content[len(MAGIC) : _HEADER_START], "little")
        with parsing(name):
            header = json.loads(bytes(content[_HEADER_START : self._body]))
            self.notes: dict[str, Any] = dict(header["notes"])
            self._places = dict(header["arrays"])

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def array(self, name: str, dtype: type[Number], dimensions: int = 1) -> NDArray[Number]:
        with parsing(self.name):
            place = self._places[name]
            shape, at = place["shape"], self._body + place["at"]
            is_expected = place["type"] == np.dtype(dtype).str and len(shape) == dimensions
            if not is_expected or at % _ALIGNMENT or at < 0:
                raise DamagedError(self.name, f"{name} has a wrong layout")
            return np.ndarray(shape, dtype, self.content, at)

    def floats(self, name: str, dimensions: int) -> Floats:
        with parsing(self.name):
            is_single = self._places[name]["type"] == np.dtype(np.float32).str
        return self.array(name, np.float32 if is_single else np.float64, dimensions)

    def strings(self, name: str, is_for_kernels: bool = True) -> Strings:
        """Strings that were saved with `prefixed`, checked if kernels are to read them."""
        data, bounds = self.array(f"{name}.data", np.uint8), self.array(f"{name}.bounds", np.uint32)
        self.require(
            len(bounds)
            and bounds.item(-1) + len(PADDING) <= len(data)
            and (not is_for_kernels or (bounds[:-1] <= bounds[1:]).all()),
            f"the bounds of its {name} are out of order",
        )
        return Strings(data, bounds)

    def string_set(self, name: str, is_for_kernels: bool = True) -> StringSet:
        """Likewise. Looking strings up in it is safe without the check."""
        strings, slots = self.strings(name, is_for_kernels), self.array(f"{name}.slots", np.uint32)
        self.require(len(slots) > strings.size, f"the table of its {name} is too small")
        return StringSet(*strings, slots)

    def inner(self, name: str) -> "ArrayFile":
        """A file that is one of its arrays."""
        return ArrayFile(self.name, bytearray(self.array(name, np.uint8).data))

    def require(self, condition: object, reason: str) -> None:
        if not condition:
            raise DamagedError(self.name, reason)
