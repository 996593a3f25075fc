"""A SIMD value for kernels: 64 float32 lanes, with elementwise operators.

Loops over arrays of 64 keep their sums in memory, and take several times as long as these, which
stay in registers. A number is broadcast to all lanes, and a comparison gives 1 or 0 in each.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from shillbench.core.arrays import Singles

LANES = 64
Lanes = Any
"""Such a value. It exists only inside kernels."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def aligned_zeros(rows: int) -> Singles:
    """A rows x lanes matrix whose rows start at cache lines."""
    buffer = np.zeros((rows + 1) * LANES, np.float32)
    skip = -(buffer.ctypes.data // buffer.itemsize) % LANES
    return buffer[skip : skip + rows * LANES].reshape(rows, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number, index = context.cast(builder, value, kind, types.float32), ir.IntType(32)
    vector = builder.insert_element(_VECTOR(None), number, index(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(index, LANES)(None))


def _define(functions: list[Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Give these functions of two arguments a meaning for lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *pair) for pair in pairs))

    for function in functions:
        type_callable(function)(lambda _: lambda x, y: _LANES if _LANES in (x, y) else None)
        for kinds in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
            lower_builtin(function, *kinds)(generate)


_define([operator.add, operator.iadd], lambda b, x, y: b.fadd(x, y))
_define([operator.sub, operator.isub], lambda b, x, y: b.fsub(x, y))
_define([operator.mul], lambda b, x, y: b.fmul(x, y))
_define([operator.ge], lambda b, x, y: b.uitofp(b.fcmp_ordered(">=", x, y), _VECTOR))
_define([operator.gt], lambda b, x, y: b.uitofp(b.fcmp_ordered(">", x, y), _VECTOR))


@intrinsic  # type: ignore[untyped-decorator]
def positive_part(_: Any, x: Any) -> Any:
    """max(x, 0)"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_positive = builder.fcmp_ordered(">", arguments[0], _VECTOR(None))
        return builder.select(is_positive, arguments[0], _VECTOR(None))

    return _LANES(_LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def row_of(_: Any, matrix: Any, row: Any) -> Any:
    """One row of a matrix from `aligned_zeros`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(matrix)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, _VECTOR.as_pointer())
        return builder.load(builder.gep(rows, [arguments[1]]), align=4)

    return _LANES(matrix, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def bits(_: Any, x: Any) -> Any:
    """An integer with bit l set if lane l is positive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_positive = builder.fcmp_ordered(">", arguments[0], _VECTOR(None))
        return builder.bitcast(is_positive, ir.IntType(LANES))

    return types.int64(_LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, number: Any) -> Any:
    """How many bits of an integer are set."""
    return types.int64(types.int64), lambda context, builder, signature, own: builder.ctpop(*own)
