"""`LANES` floats as one value, which a kernel keeps in the processor's vector registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model
from numpy.typing import DTypeLike

from vicinal.kernels.machine import WORD, address_of, operation, repeated
from vicinal.kernels.types import Floats

LANES = 64
DOUBLES = 16  # the lanes of a shorter value, of float64


def aligned_zeros(size: int, dtype: DTypeLike) -> Floats:
    """Floats that start on a cache line."""
    cells = np.zeros(size + 16, dtype)
    return cells[-cells.ctypes.data % 64 // cells.itemsize :][:size]


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, count: int = LANES) -> None:
        self.item, self.count = item, count
        super().__init__(f"Lanes({item}, {count})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        item = manager.lookup(kind.item).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.count))


@operation
def zero_lanes(_: Any, like: Any) -> Any:
    """Zeros, of the type of an array's items."""
    result = _Lanes(like.dtype)
    return result(like), lambda context, *_: ir.Constant(context.get_value_type(result), None)


@operation
def load_lanes(_: Any, array: Any, at: Any) -> Any:
    result = _Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(result)
        return builder.load(address_of(context, builder, signature, arguments, vector), align=4)

    return result(array, types.int64), emit


@operation
def load_widened(_: Any, codes: Any, at: Any) -> Any:
    """Signed bytes, as float32."""
    result = _Lanes(types.float32)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(
            context, builder, signature, arguments, ir.VectorType(ir.IntType(8), LANES)
        )
        return builder.sitofp(builder.load(address, align=1), context.get_value_type(result))

    return result(codes, types.int64), emit


@operation
def store_lanes(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], address, 4)

    return types.void(array, types.int64, _Lanes(array.dtype, lanes.count)), emit


@operation
def add_product(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """`total + factor * lanes`, where the factor is lanes too, or one number."""
    is_number = not isinstance(factor, _Lanes)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, left, right = arguments
        name = f"llvm.fmuladd.v{LANES}f{total.item.bitwidth}"
        kind = ir.FunctionType(start.type, [start.type] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(
            function, [repeated(builder, left, LANES) if is_number else left, right, start]
        )

    return total(total, total.item if is_number else total, total), emit


@operation
def sum_lanes(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, index = arguments[0], ir.IntType(32)
        while (half := total.type.count // 2) > 0:
            picks = (ir.VectorType(index, half)(list(range(at, at + half))) for at in (0, half))
            total = builder.fadd(*(builder.shuffle_vector(total, total, pick) for pick in picks))
        return builder.extract_element(total, index(0))

    return lanes.item(lanes), emit


@operation
def zero_doubles(_: Any) -> Any:
    result = _Lanes(types.float64, DOUBLES)
    return result(), lambda context, *_: ir.Constant(context.get_value_type(result), None)


@operation
def add_squared_gaps(_: Any, total: Any, array: Any, at: Any, value: Any) -> Any:
    """`total + (array[at : at + DOUBLES] - value) ** 2`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), DOUBLES)
        data = context.make_array(array)(context, builder, arguments[1]).data
        address = builder.bitcast(builder.gep(data, [arguments[2]]), stored.as_pointer())
        loaded = builder.fpext(builder.load(address, align=4), arguments[0].type)
        gaps = builder.fsub(loaded, repeated(builder, arguments[3], DOUBLES))
        return builder.fadd(arguments[0], builder.fmul(gaps, gaps))

    return total(total, array, types.int64, types.float64), emit


@operation
def which_at_most(_: Any, lanes: Any, limit: Any) -> Any:
    """A bit for each lane: whether it is `limit` or less."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        passed = builder.fcmp_ordered(
            "<=", arguments[0], repeated(builder, arguments[1], lanes.count)
        )
        return builder.zext(builder.bitcast(passed, ir.IntType(lanes.count)), WORD)

    return types.int64(lanes, lanes.item), emit
