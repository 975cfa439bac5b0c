"""Sums of products of bytes, which most processors make several times as fast as those of floats.

These alone of our operations name instructions. Each has a portable twin, chosen when compiling,
and all give the same sums.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from vicinal.kernels.lanes import LANES, Lanes, join_vectors, pick_lanes, split_vector, zeros_of
from vicinal.kernels.machine import address_of, operation, repeated

FOUR = 4  # products in each sum of a step
SUMS = LANES // FOUR
GROUP = 8  # of queries, whose sums fill the registers

_BYTE, _SHORT, _INT = map(ir.IntType, (8, 16, 32))


@operation
def zero_sums(_: Any) -> Any:
    return zeros_of(Lanes(types.int32, SUMS))


@operation
def zero_group_sums(_: Any) -> Any:
    return zeros_of(Lanes(types.int32, GROUP * SUMS))


@operation
def add_byte_products(_: Any, sums: Any, small: Any, signed: Any) -> Any:
    """To each sum, add the products of four neighbouring bytes.

    `small` bytes are from 0 to 127, or AVX2 would saturate. For a group's sums, the same `signed`
    bytes meet each query's part of them.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        features = context.codegen().magic_tuple()[2].split(",")
        step, size = next(way for feature, way in _WAYS if feature is None or feature in features)
        totals = split_vector(builder, arguments[0], size // FOUR)
        lefts, rights = (split_vector(builder, vector, size) for vector in arguments[1:])
        steps = zip(totals, lefts, rights * (sums.count // SUMS), strict=True)
        return join_vectors(builder, [step(builder, *operands) for operands in steps])

    return sums(sums, Lanes(types.uint8, FOUR * sums.count), Lanes(types.int8)), emit


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _by_vnni(builder: Any, total: Any, small: Any, signed: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{8 * small.type.count}"
    return _call(builder, name, total.type, total, small, signed)


def _by_avx2(builder: Any, total: Any, small: Any, signed: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 16)
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, small, signed)
    fours = _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, pairs, shorts([1] * 16))
    return builder.add(total, fours)


def _portably(builder: Any, total: Any, small: Any, signed: Any) -> Any:
    shorts, ints = ir.VectorType(_SHORT, 16), ir.VectorType(_INT, 8)
    products = builder.mul(builder.sext(small, shorts), builder.sext(signed, shorts))
    pairs = builder.sext(_pair_sums(builder, products), ints)
    return builder.add(total, _pair_sums(builder, pairs))


def _pair_sums(builder: Any, vector: Any) -> Any:
    size = vector.type.count
    return builder.add(*(pick_lanes(builder, vector, range(at, size, 2)) for at in (0, 1)))


#: For the first feature that the processor has: a step, and the bytes that it takes.
_WAYS = [
    ("+avx512vnni", (_by_vnni, 64)),
    ("+avxvnni", (_by_vnni, 32)),
    ("+avx2", (_by_avx2, 32)),
    (None, (_portably, 16)),
]


@operation
def spread_fours(_: Any, array: Any, at: Any, stride: Any, sums: Any) -> Any:
    """For each query that `sums` has, `stride` bytes apart: four bytes, over and over."""
    result = Lanes(types.uint8, FOUR * sums.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts, (data, place, step, _) = [], arguments
        for _ in range(sums.count // SUMS):
            address = address_of(context, builder, signature, [data, place], _INT)
            fours = repeated(builder, builder.load(address, align=1), SUMS)
            parts.append(builder.bitcast(fours, ir.VectorType(_BYTE, LANES)))
            place = builder.add(place, step)
        return join_vectors(builder, parts)

    return result(array, types.int64, types.int64, sums), emit


@operation
def nibbles(_: Any, lanes: Any) -> Any:
    """The low four bits of each byte, and the high four."""
    result = types.UniTuple(lanes, 2)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        low = builder.and_(arguments[0], kind([15] * LANES))
        high = builder.lshr(arguments[0], kind([4] * LANES))
        return context.make_tuple(builder, result, [low, high])

    return result(lanes), emit


@operation
def add_up_each(_: Any, stored: Any, at: Any) -> Any:
    """The totals of `SUMS` stored sums in a row, as float64. Far quicker than one at a time."""
    result = Lanes(types.float64, SUMS)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, ir.VectorType(_INT, SUMS))
        vectors = [builder.load(builder.gep(address, [_INT(i)]), align=4) for i in range(SUMS)]
        while len(vectors) > 1:
            pairs = zip(vectors[::2], vectors[1::2], strict=True)
            vectors = [_pair_sums(builder, join_vectors(builder, list(pair))) for pair in pairs]
        return builder.sitofp(vectors[0], context.get_value_type(result))

    return result(stored, types.int64), emit
