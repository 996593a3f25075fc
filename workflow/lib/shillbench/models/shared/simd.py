"""A row of a matrix as one SIMD vector, which a kernel keeps in registers.

In a kernel, `+ - * /` and `max` apply to these vectors as to numpy arrays, element by element, but
allocate nothing. `>=` gives 1 or 0 in each element. Loops over short arrays keep their sums
in memory, and take several times as long.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector = Any
"""Such a value. It exists only inside kernels."""
Length = tuple[int, ...]
"""One element for each of a vector's, so that a kernel is compiled for that length."""

_INT = ir.IntType(32)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, length: int) -> None:
        self.element, self.length = element, length
        super().__init__(f"Vector({element}, {length})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.length))


def _define(operation: Callable[..., Any], for_floats: Any, for_bytes: Any = None) -> None:
    """Compile `operation` on two vectors, or on a vector and a number, with these functions."""

    def result(x: Any, y: Any) -> Any:
        return next((kind for kind in (x, y) if isinstance(kind, _Vector)), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = signature.return_type

        def broadcast(value: Any, kind: Any) -> Any:
            if kind == vector:
                return value
            number = context.cast(builder, value, kind, vector.element)
            first = builder.insert_element(context.get_value_type(vector)(None), number, _INT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.length)(None))

        emit = for_bytes if vector.element == types.uint8 else for_floats
        return emit(builder, *map(broadcast, arguments, signature.args))

    type_callable(operation)(lambda _: result)
    for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(operation, *kinds)(generate)


for _name, _emit in {
    "add": (ir.IRBuilder.fadd, ir.IRBuilder.add),
    "sub": (ir.IRBuilder.fsub,),
    "mul": (ir.IRBuilder.fmul,),
    "truediv": (ir.IRBuilder.fdiv,),
}.items():
    _define(getattr(operator, _name), *_emit)
    _define(getattr(operator, f"i{_name}"), *_emit)
_define(max, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_define(
    operator.ge,
    lambda b, x, y: _ones_where(b, b.fcmp_ordered(">=", x, y), x.type),
    lambda b, x, y: _ones_where(b, b.icmp_unsigned(">=", x, y), x.type),
)


def _ones_where(builder: Any, holds: Any, kind: Any) -> Any:
    return builder.select(holds, kind([1] * kind.count), kind(None))


def _address(context: Any, builder: Any, vector: _Vector, kind: Any, matrix: Any, row: Any) -> Any:
    if kind.layout != "C" or kind.dtype != vector.element:
        raise TypeError(f"Vectors need a C-contiguous {vector.element} array, not {kind}.")
    data = context.make_array(kind)(context, builder, matrix).data
    first = builder.gep(data, [builder.mul(row, row.type(vector.length))])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _call(builder: Any, name: str, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments, **options)


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, length: Any, matrix: Any, row: Any) -> Any:
    """matrix[row], if that exists and has the `length`. A one-dimensional array is row 0."""
    vector = _Vector(matrix.dtype, len(length))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, vector, matrix, *arguments[1:]), align=4)

    return vector(length, matrix, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def vector_of(_: Any, numbers: Any) -> Any:
    """A tuple of floats as a vector."""
    vector = _Vector(numbers.dtype, len(numbers))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = context.get_value_type(vector)(None)
        for place in range(vector.length):
            number = builder.extract_value(arguments[0], place)
            result = builder.insert_element(result, number, _INT(place))
        return result

    return vector(numbers), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, vector: Any, matrix: Any, row: Any) -> Any:
    """matrix[row] = vector"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, vector, matrix, *arguments[1:])
        builder.store(arguments[0], address, align=4)

    return types.void(vector, matrix, types.intp), generate


def _conversion(vector: _Vector, element: Any, emit: Any) -> Any:
    result = _Vector(element, vector.length)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, arguments[0], context.get_value_type(result))

    return result(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def as_bytes(_: Any, vector: Any) -> Any:
    """Floats from 0 to 255, rounded down. Two vectors of bytes have only `+` and `>=`."""
    return _conversion(vector, types.uint8, ir.IRBuilder.fptoui)


@intrinsic  # type: ignore[untyped-decorator]
def as_singles(_: Any, vector: Any) -> Any:
    """Bytes as float32."""
    return _conversion(vector, types.float32, ir.IRBuilder.uitofp)


@intrinsic  # type: ignore[untyped-decorator]
def where(_: Any, condition: Any, vector: Any) -> Any:
    """The vector's elements where a comparison holds, and 0 elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = arguments[0].type(None)
        return builder.select(builder.fcmp_ordered("!=", arguments[0], zero), arguments[1], zero)

    return vector(vector, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, vector: Any) -> Any:
    """The sum of the elements, in any order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{vector.length}f{vector.element.bitwidth}"
        zero = arguments[0].type.element(-0.0)
        return _call(builder, name, zero, *arguments, fastmath=["reassoc"])

    return vector.element(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def log1p(_: Any, vector: Any) -> Any:
    """log(1 + x) for each element x of a float64 vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (result,) = arguments
        for place in map(_INT, range(vector.length)):
            number = _call(builder, "log1p", builder.extract_element(result, place))
            result = builder.insert_element(result, number, place)
        return result

    return _Vector(types.float64, vector.length)(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def bits(_: Any, vector: Any) -> Any:
    """For a vector of 64, an integer with bit l set if element l is positive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_positive = builder.fcmp_ordered(">", arguments[0], arguments[0].type(None))
        return builder.bitcast(is_positive, ir.IntType(64))

    return types.int64(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, number: Any) -> Any:
    """How many bits of an integer are set."""
    return types.int64(types.int64), lambda context, builder, signature, own: builder.ctpop(*own)
