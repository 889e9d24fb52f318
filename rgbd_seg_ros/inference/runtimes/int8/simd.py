"""Vectors and atomics for Numba kernels, which the compiler cannot find by itself.

Float32 vectors take `+ - * /`, and int32 ones `+ << & |`. Arrays are contiguous, indices are flat,
and no index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from rgbd_seg_ros.inference.resources import has_feature

_AVX512 = has_feature("avx512vnni")
_VNNI = _AVX512 or has_feature("avxvnni")

LANES = 32 if _AVX512 else 8
"""AVX-512 has registers enough for two to a vector, so that each broadcast serves twice."""
HIGHEST_BYTE = 255 if _VNNI else 127
"""Of `dot`'s unsigned side. Without VNNI, two products must fit in 16 bits."""

Lanes = Any
"""A vector, inside a kernel."""

_INT = ir.IntType(32)
_DATA = 4  # The place of the pointer in Numba's array structure.


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, element: Any) -> None:
        self.llvm = ir.VectorType(element, LANES)
        super().__init__(f"{dtype}x{LANES}")


_FLOATS, _INTS = _Vector(types.float32, ir.FloatType()), _Vector(types.int32, _INT)
_VECTOR_OF = {types.float32: _FLOATS, types.int32: _INTS}
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Makes a function of (builder, *values) callable in kernels. `result` maps types to a type."""

    def define(emit: Callable[..., Any]) -> Any:
        type_callable(emit)(lambda _: result)
        lower_builtin(emit, types.VarArg(types.Any))(
            lambda context, builder, signature, values: emit(builder, *values)
        )
        return emit

    return define


def _call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    kind = ir.FunctionType(result or values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _pick(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))([*lanes]))


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.gep(builder.extract_value(array, _DATA), [index])


def _vector_address(builder: Any, array: Any, index: Any) -> Any:
    address = _address(builder, array, index)
    return builder.bitcast(address, ir.VectorType(address.type.pointee, LANES).as_pointer())


@_operation(lambda array, index: _VECTOR_OF[array.dtype])
def load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_vector_address(builder, array, index), align=4)


@_operation(lambda array, index, vector: types.none)
def store(builder: Any, array: Any, index: Any, vector: Any) -> Any:
    """An array of bytes takes each lane's lowest."""
    address = _vector_address(builder, array, index)
    if address.type.pointee != vector.type:
        vector = builder.trunc(vector, address.type.pointee)
    builder.store(vector, address, align=1)
    return cgutils.voidptr_t(None)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
    return builder.shuffle_vector(first, first, _INTS.llvm(None))


@_operation(lambda value: _FLOATS if isinstance(value, types.Float) else _INTS)
def splat(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.IntType):
        return _splat(builder, builder.trunc(value, _INT))
    return _splat(builder, builder.fptrunc(value, ir.FloatType()))


@_operation(lambda array, index: _VECTOR_OF[array.dtype])
def broadcast(builder: Any, array: Any, index: Any) -> Any:
    return _splat(builder, builder.load(_address(builder, array, index)))


@_operation(lambda total, unsigned, signed: _INTS)
def dot(builder: Any, *values: Any) -> Any:
    """Adds the products of four unsigned and four signed bytes to each lane."""
    if _AVX512:
        halves = range(LANES // 2), range(LANES // 2, LANES)
        low, high = (
            _call(
                builder, "llvm.x86.avx512.vpdpbusd.512", *(_pick(builder, v, v, h) for v in values)
            )
            for h in halves
        )
        return _pick(builder, low, high, range(LANES))
    if _VNNI:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.256", *values)
    octets, shorts = ir.VectorType(ir.IntType(8), 32), ir.VectorType(ir.IntType(16), 16)
    factors = (builder.bitcast(value, octets) for value in values[1:])
    pairs = _call(builder, "llvm.x86.avx2.pmadd.ub.sw", *factors, result=shorts)
    fours = _call(builder, "llvm.x86.avx2.pmadd.wd", pairs, shorts([1] * 16), result=_INTS.llvm)
    return builder.add(values[0], fours)


@_operation(lambda a, b, c: _FLOATS)
def multiply_add(builder: Any, *values: Any) -> Any:
    return _call(builder, f"llvm.fma.v{LANES}f32", *values)


@_operation(lambda a: _FLOATS)
def square_root(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f32", a)


@_operation(lambda a, b: _FLOATS)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(lambda a, b: _FLOATS)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(lambda ints: _FLOATS)
def to_floats(builder: Any, ints: Any) -> Any:
    return builder.sitofp(ints, _FLOATS.llvm)


@_operation(lambda a: _FLOATS if a == _INTS else _INTS)
def reinterpret(builder: Any, a: Any) -> Any:
    return builder.bitcast(a, (_FLOATS if a.type == _INTS.llvm else _INTS).llvm)


@_operation(lambda counters, index, amount: types.int64)
def fetch_add(builder: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Adds as one step among threads, and returns the value before."""
    return builder.atomic_rmw("add", _address(builder, counters, index), amount, "seq_cst")


@_operation(lambda: types.int32)
def yield_core(builder: Any) -> Any:
    return _call(builder, "sched_yield", result=_INT)


def _define_operator(function: Any, kind: _Vector, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: kind if a == b == kind else None)
    lower_builtin(function, kind, kind)(lambda _, builder, __, values: emit(builder, *values))


_define_operator(operator.add, _FLOATS, ir.IRBuilder.fadd)
_define_operator(operator.sub, _FLOATS, ir.IRBuilder.fsub)
_define_operator(operator.mul, _FLOATS, ir.IRBuilder.fmul)
_define_operator(operator.truediv, _FLOATS, ir.IRBuilder.fdiv)
_define_operator(operator.add, _INTS, ir.IRBuilder.add)
_define_operator(operator.lshift, _INTS, ir.IRBuilder.shl)
_define_operator(operator.and_, _INTS, ir.IRBuilder.and_)
_define_operator(operator.or_, _INTS, ir.IRBuilder.or_)
