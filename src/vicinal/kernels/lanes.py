"""`LANES` numbers as one value, which a kernel keeps in the processor's vector registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, register_model
from numpy.typing import DTypeLike, NDArray

from vicinal.kernels.compiler import helper
from vicinal.kernels.machine import WORD, address_of, operation, prefetch, repeated

LINE = 64  # bytes in a cache line
LANES = 64
DOUBLES = 16  # the lanes of a shorter value, of float64


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Numbers that start on a cache line."""
    cells = np.zeros(size + LINE, dtype)
    return cells[-cells.ctypes.data % LINE // cells.itemsize :][:size]


@helper
def fetch_all(array: NDArray[Any]) -> None:
    """Start loading it into the cache."""
    for at in range(0, len(array), LINE // array.itemsize):
        prefetch(array, at)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, count: int = LANES) -> None:
        self.item, self.count = item, count
        super().__init__(f"Lanes({item}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        item = manager.lookup(kind.item).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.count))


def pick_lanes(builder: Any, first: Any, places: range, second: Any = None) -> Any:
    """Some lanes of a vector, or of two in a row."""
    picks = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return builder.shuffle_vector(first, first if second is None else second, picks)


def split_vector(builder: Any, vector: Any, size: int) -> list[Any]:
    starts = range(0, vector.type.count, size)
    return [pick_lanes(builder, vector, range(at, at + size)) for at in starts]


def join_vectors(builder: Any, vectors: list[Any]) -> Any:
    """The inverse of `split_vector`, for a power of two of them."""
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [pick_lanes(builder, a, range(2 * a.type.count), b) for a, b in pairs]
    return vectors[0]


@operation
def zero_lanes(_: Any, like: Any) -> Any:
    """Zeros, of the type of an array's items."""
    return zeros_of(Lanes(like.dtype), like)


@operation
def zero_few(_: Any, like: Any) -> Any:
    """Likewise, but only `DOUBLES` of them."""
    return zeros_of(Lanes(like.dtype, DOUBLES), like)


def zeros_of(kind: Lanes, *arguments: Any) -> Any:
    """What an operation returns, to give zeros."""
    return kind(*arguments), lambda context, *_: ir.Constant(context.get_value_type(kind), None)


@operation
def load_lanes(_: Any, array: Any, at: Any) -> Any:
    return _load(array, Lanes(array.dtype))


@operation
def load_few(_: Any, array: Any, at: Any) -> Any:
    return _load(array, Lanes(array.dtype, DOUBLES))


def _load(array: Any, result: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(result)
        return builder.load(address_of(context, builder, signature, arguments, vector), align=4)

    return result(array, types.int64), emit


def _converting_load(array: Any, result: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), result.count)
        loaded = builder.load(address_of(context, builder, signature, arguments, stored), align=1)
        widen = builder.fpext if isinstance(array.dtype, types.Float) else builder.sitofp
        return widen(loaded, context.get_value_type(result))

    return result(array, types.int64), emit


@operation
def load_like(_: Any, array: Any, at: Any, like: Any) -> Any:
    """Signed bytes, or numbers of its own type, as lanes like some others."""
    _, emit = (_load if array.dtype == like.item else _converting_load)(array, like)
    return like(array, types.int64, like), emit


@operation
def zero_strip(_: Any) -> Any:
    """As many float32 zeros as the processor can hold four times over, with registers to spare."""
    is_wide = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return zeros_of(Lanes(types.float32, LANES if is_wide else LANES // 4))


@operation
def count_lanes(_: Any, lanes: Any) -> Any:
    return types.int64(lanes), lambda *_: WORD(lanes.count)


@operation
def load_doubles(_: Any, array: Any, at: Any) -> Any:
    """`DOUBLES` floats or signed integers, as float64."""
    return _converting_load(array, Lanes(types.float64, DOUBLES))


@operation
def store_lanes(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], address, 4)

    return types.void(array, types.int64, Lanes(array.dtype, lanes.count)), emit


@operation
def add_product(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """`total + factor * lanes`, where the factor is lanes too, or one number."""
    is_number = not isinstance(factor, Lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, left, right = arguments
        name = f"llvm.fmuladd.v{total.count}f{total.item.bitwidth}"
        kind = ir.FunctionType(start.type, [start.type] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(
            function, [repeated(builder, left, total.count) if is_number else left, right, start]
        )

    return total(total, total.item if is_number else total, total), emit


@operation
def sum_lanes(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        while (half := total.type.count // 2) > 0:
            total = builder.fadd(*split_vector(builder, total, half))
        return builder.extract_element(total, ir.IntType(32)(0))

    return lanes.item(lanes), emit


@operation
def zero_doubles(_: Any) -> Any:
    return zeros_of(Lanes(types.float64, DOUBLES))


@operation
def add_squared_gaps(_: Any, total: Any, lanes: Any, value: Any) -> Any:
    """`total + (lanes - value) ** 2`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        gaps = builder.fsub(arguments[1], repeated(builder, arguments[2], total.count))
        return builder.fadd(arguments[0], builder.fmul(gaps, gaps))

    return total(total, total, total.item), emit


@operation
def which_at_most(_: Any, lanes: Any, limit: Any) -> Any:
    """A bit for each lane: whether it is `limit` or less."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        passed = builder.fcmp_ordered(
            "<=", arguments[0], repeated(builder, arguments[1], lanes.count)
        )
        return builder.zext(builder.bitcast(passed, ir.IntType(lanes.count)), WORD)

    return types.int64(lanes, lanes.item), emit


@operation
def shift_in(_: Any, keys: Any, at: Any, key: Any) -> Any:
    """Make `DOUBLES` ascending `keys` from `at` what they are once `key` has gone in among all.

    It reads the key before them, so a longer run is done from its end.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(WORD, DOUBLES)
        before = [arguments[0], builder.sub(arguments[1], WORD(1))]
        address = address_of(context, builder, signature, arguments, vector)
        old, new = builder.load(address, align=8), repeated(builder, arguments[2], DOUBLES)
        last = builder.load(address_of(context, builder, signature, before, WORD))
        places = range(DOUBLES - 1, 2 * DOUBLES - 1)
        moved = pick_lanes(builder, repeated(builder, last, DOUBLES), places, old)
        new = builder.select(builder.icmp_signed("<", old, new), old, new)
        builder.store(builder.select(builder.icmp_signed(">", moved, new), moved, new), address, 8)

    return types.void(keys, types.int64, types.int64), emit


@operation
def which_odd(_: Any, keys: Any, at: Any) -> Any:
    """A bit for each of `DOUBLES` integers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, ir.VectorType(WORD, DOUBLES))
        bits = builder.trunc(builder.load(address, align=8), ir.VectorType(ir.IntType(1), DOUBLES))
        return builder.zext(builder.bitcast(bits, ir.IntType(DOUBLES)), WORD)

    return types.int64(keys, types.int64), emit
