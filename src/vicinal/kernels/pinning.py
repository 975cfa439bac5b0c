"""Handing a kernel a whole structure as one integer.

Numba inspects every array of every call, which takes longer than a short search does. So a record,
a named tuple of arrays, integers and other records, is written to memory once, and a kernel reads
it back from its address. That also lets a kernel take the records of any number of segments.
"""

from functools import cache
from itertools import count
from typing import Any, Generic, NoReturn, Protocol, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from vicinal.kernels.machine import WORD, make_array
from vicinal.kernels.types import ITEM_TYPES

Record = TypeVar("Record", bound=tuple[Any, ...])


class Pinned(Generic[Record]):
    """Records of one kind. Their `address` is good for as long as this object lives."""

    def __init__(self, *records: Record) -> None:
        self.records = records
        cells = list[int]()
        for record in records:
            _append_cells(record, type(record), cells)
        self._cells = np.array(cells, np.int64)
        self.address: int = self._cells.ctypes.data

    def __reduce__(self) -> NoReturn:
        raise TypeError("a copy of this would point into the memory of the original")


def _append_cells(record: Any, kind: Any, cells: list[int]) -> None:
    for value, (its_kind, dtype) in zip(record, _fields(kind), strict=True):
        if its_kind is int:
            cells.append(value)
        elif dtype is None:
            _append_cells(value, its_kind, cells)
        else:
            assert (value.dtype, value.ndim, value.flags.c_contiguous) == (dtype, 1, True)
            cells += value.ctypes.data, len(value)


@cache
def _fields(kind: Any) -> list[tuple[Any, np.dtype[Any] | None]]:
    """Hashing an array's annotation takes longer than all the rest."""
    return [(each, ITEM_TYPES.get(each)) for each in kind.__annotations__.values()]


def _describe(kind: Any) -> tuple[Any, int]:
    """Numba's type for an annotation, and how many cells a value takes."""
    if kind is int:
        return types.int64, 1
    if kind in ITEM_TYPES:
        return types.Array(numba.from_dtype(ITEM_TYPES[kind]), 1, "C"), 2
    fields, sizes = zip(*map(_describe, kind.__annotations__.values()), strict=True)
    return types.BaseTuple.from_types(fields, kind), sum(sizes)


def _unpin(_: Any, kind: Any, address: Any, number: Any) -> Any:
    result, size = _describe(kind.instance_class)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = builder.inttoptr(arguments[1], WORD.as_pointer())
        row = builder.gep(table, [builder.mul(arguments[2], WORD(size))])
        cells = (builder.load(builder.gep(row, [WORD(cell)])) for cell in count())

        def read(wanted: Any) -> Any:
            if isinstance(wanted, types.BaseTuple):
                return context.make_tuple(builder, wanted, list(map(read, wanted)))
            if isinstance(wanted, types.Array):
                return make_array(context, builder, wanted, next(cells), next(cells))
            return next(cells)

        return read(result)

    return result(kind, types.int64, types.int64), emit


class _Unpin(Protocol):
    def __call__(self, kind: type[Record], address: int, number: int) -> Record: ...


#: In a kernel, `unpin(Kind, address, n)` is the n-th of the records that are pinned there.
unpin = cast(_Unpin, intrinsic(_unpin))
