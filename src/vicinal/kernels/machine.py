"""Machine operations that Numba has no name for. All are portable LLVM; none checks bounds."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from vicinal.kernels.compiler import Function

# Numba tests every signed index for wrap-around, and turns mixed signs into floats.
# So kernels count in signed integers and make an index unsigned where it is hot.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)
single = cast(Callable[[Any], float], np.float32)

_WORD = ir.IntType(64)


def _operation(define: Function) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(define))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """A pointer to `array[at]`, for an operation whose arguments start with those two."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


def _make_array(context: Any, builder: Any, kind: Any, data: Any, size: Any) -> Any:
    array, step = context.make_array(kind)(context, builder), _WORD(kind.dtype.bitwidth // 8)
    context.populate_array(
        array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
    )
    return array._getvalue()


@_operation
def load_word(_: Any, data: Any, at: Any) -> Any:
    """The eight bytes at `data[at]`, as a little-endian integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _WORD), align=1)

    return types.int64(data, types.int64), emit


@_operation
def store_word(_: Any, data: Any, at: Any, word: Any) -> Any:
    """Write the eight bytes at `data[at]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, _WORD), 1)

    return types.void(data, types.int64, types.int64), emit


@_operation
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading the cache line of `array[at]`. Harmless out of bounds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.int64), emit


@_operation
def count_ones(_: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@_operation
def bit_length(_: Any, word: Any) -> Any:
    """Python's `int.bit_length`, for a value that is not negative."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(_WORD(64), builder.ctlz(arguments[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@_operation
def float_bits(_: Any, value: Any) -> Any:
    """The bits of a float32. For values that are not negative, they sort as the values do."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(32)), _WORD)

    return types.int64(types.float32), emit


@_operation
def bits_float(_: Any, bits: Any) -> Any:
    """The inverse of `float_bits`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.trunc(arguments[0], ir.IntType(32)), ir.FloatType())

    return types.float32(types.int64), emit


@_operation
def array_at(_: Any, address: Any, size: Any, dtype: Any) -> Any:
    """The `size` items of `dtype` at `address`, as an array that does not own them."""
    result = types.Array(dtype.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.inttoptr(arguments[0], context.get_data_type(result.dtype).as_pointer())
        return _make_array(context, builder, result, data, arguments[1])

    return result(types.int64, types.int64, dtype), emit


@_operation
def view(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """`array[start:stop]` without the slice arithmetic, which is slow to run and to compile."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _address(context, builder, signature, arguments, context.get_data_type(array.dtype))
        return _make_array(context, builder, array, data, builder.sub(arguments[2], arguments[1]))

    return array(array, types.int64, types.int64), emit
