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

WORD = ir.IntType(64)


def operation(define: Function) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(define))


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """A pointer to `array[at]`, for an operation whose arguments start with those two."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


def repeated(builder: Any, value: Any, lanes: int) -> Any:
    empty, index = ir.Constant(ir.VectorType(value.type, lanes), None), ir.IntType(32)
    first = builder.insert_element(empty, value, index(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(index, lanes), None))


def make_array(context: Any, builder: Any, kind: Any, data: Any, size: Any) -> Any:
    """The array of `size` items at an address or pointer, which does not own them."""
    item = context.get_data_type(kind.dtype)
    array, step = context.make_array(kind)(context, builder), WORD(context.get_abi_sizeof(item))
    data = builder.inttoptr(data, item.as_pointer()) if data.type == WORD else data
    context.populate_array(
        array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
    )
    return array._getvalue()


@operation
def load_word(_: Any, data: Any, at: Any) -> Any:
    """The eight bytes at `data[at]`, as a little-endian integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address_of(context, builder, signature, arguments, WORD), align=1)

    return types.int64(data, types.int64), emit


@operation
def store_word(_: Any, data: Any, at: Any, word: Any) -> Any:
    """Write the eight bytes at `data[at]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], address_of(context, builder, signature, arguments, WORD), 1)

    return types.void(data, types.int64, types.int64), emit


@operation
def copy_bytes(_: Any, out: Any, at: Any, data: Any, start: Any, count: Any) -> Any:
    """`out[at:][:count] = data[start:][:count]`, where those do not overlap. It suits long runs."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source = (
            builder.gep(
                context.make_array(kind)(context, builder, arguments[i]).data, [arguments[i + 1]]
            )
            for kind, i in ((out, 0), (data, 2))
        )
        cgutils.raw_memcpy(builder, target, source, arguments[4], 1)

    return types.void(out, types.int64, data, types.int64, types.int64), emit


@operation
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading the cache line of `array[at]`. Harmless out of bounds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, ir.IntType(8))
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.int64), emit


@operation
def count_ones(_: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@operation
def bit_length(_: Any, word: Any) -> Any:
    """Python's `int.bit_length`, for a value that is not negative."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(WORD(64), builder.ctlz(arguments[0], cgutils.false_bit))

    return types.int64(types.int64), emit


@operation
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@operation
def which_reach(_: Any, values: Any, at: Any, least: Any) -> Any:
    """A bit for each of the 64 float32 `values` from `at`: whether it is `least` or more."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 64)
        loaded = builder.load(address_of(context, builder, signature, arguments, vector), align=4)
        limits = repeated(builder, arguments[2], 64)
        return builder.bitcast(builder.fcmp_ordered(">=", loaded, limits), WORD)

    return types.int64(values, types.int64, types.float32), emit


@operation
def load_shared(_: Any, words: Any, at: Any) -> Any:
    """`words[at]`, and with it all that another thread wrote before it changed that word."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, WORD)
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(words, types.int64), emit


@operation
def add_shared(_: Any, words: Any, at: Any, amount: Any) -> Any:
    """Add to `words[at]` in one step, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, WORD)
        return builder.atomic_rmw("add", address, arguments[2], "seq_cst")

    return types.int64(words, types.int64, types.int64), emit


@operation
def swap_shared(_: Any, words: Any, at: Any, expected: Any, new: Any) -> Any:
    """Change `words[at]` in one step if it is as expected, and say whether it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, WORD)
        return builder.extract_value(builder.cmpxchg(address, *arguments[2:], "seq_cst"), 1)

    return types.boolean(words, types.int64, types.int64, types.int64), emit


@operation
def float_bits(_: Any, value: Any) -> Any:
    """The bits of a float32. For values that are not negative, they sort as the values do."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(32)), WORD)

    return types.int64(types.float32), emit


@operation
def bits_float(_: Any, bits: Any) -> Any:
    """The inverse of `float_bits`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.trunc(arguments[0], ir.IntType(32)), ir.FloatType())

    return types.float32(types.int64), emit


@operation
def as_array(_: Any, data: Any) -> Any:
    """A `bytes` argument as an array, to be read only. It is quicker to pass than an array is."""
    result = types.Array(types.uint8, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = context.make_array(data)(context, builder, arguments[0])
        return make_array(context, builder, result, given.data, given.nitems)

    return result(data), emit


@operation
def local_cells(_: Any) -> Any:
    """An array of 256 uint32 that lasts until the calling function returns."""
    result = types.Array(types.uint32, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            cells = builder.alloca(ir.IntType(32), 256)
        return make_array(context, builder, result, cells, WORD(256))

    return result(), emit


@operation
def view(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """`array[start:stop]` without the slice arithmetic, which is slow to run and to compile."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = address_of(
            context, builder, signature, arguments, context.get_data_type(array.dtype)
        )
        return make_array(context, builder, array, data, builder.sub(arguments[2], arguments[1]))

    return array(array, types.int64, types.int64), emit


@operation
def load_single(_: Any, data: Any, at: Any) -> Any:
    """The four bytes at `data[at]`, as a float32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, ir.FloatType())
        return builder.load(address, align=1)

    return types.float32(data, types.int64), emit
