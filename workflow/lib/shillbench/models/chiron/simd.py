"""A row of Q or P as one SIMD vector, which a kernel keeps in registers.

In a kernel, `+ - * /` and `max` apply to these vectors as to numpy arrays, element by element, but
allocate nothing. A kernel that uses them is compiled once for each number of rating levels.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Levels = tuple[int, ...]
"""One element per rating level, which makes their number a compile-time constant."""

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, length: int) -> None:
        self.length = length
        super().__init__(f"Vector({length})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_DOUBLE, vector.length))


def _packed(builder: Any, numbers: list[Any]) -> Any:
    vector = ir.VectorType(_DOUBLE, len(numbers))(None)
    for place, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _INT(place))
    return vector


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    """Compile `operation` to `instruction` for two vectors, or for a vector and a number."""

    def result(x: Any, y: Any) -> Any:
        return next((kind for kind in (x, y) if isinstance(kind, _Vector)), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def broadcast(value: Any, kind: Any) -> Any:
            if isinstance(kind, _Vector):
                return value
            number = context.cast(builder, value, kind, types.float64)
            return _packed(builder, [number] * signature.return_type.length)

        return instruction(builder, *map(broadcast, arguments, signature.args))

    type_callable(operation)(lambda _: result)
    for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(operation, *kinds)(generate)


for _name, _code in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _code))
    _define(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _code))
_define(max, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", y, x), y, x))


def _address(context: Any, builder: Any, vector: _Vector, kind: Any, matrix: Any, row: Any) -> Any:
    if kind.layout != "C" or kind.dtype != types.float64:
        raise TypeError(f"Vectors need a C-contiguous float64 array, not {kind}.")
    data = context.make_array(kind)(context, builder, matrix).data
    first = builder.gep(data, [builder.mul(row, row.type(vector.length))])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _call(builder: Any, name: str, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(_DOUBLE, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments, **options)


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, levels: Any, matrix: Any, row: Any) -> Any:
    """matrix[row], unchecked. A one-dimensional array counts as row 0."""
    vector = _Vector(len(levels))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, vector, matrix, *arguments[1:]), align=8)

    return vector(levels, matrix, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, vector: Any, matrix: Any, row: Any) -> Any:
    """matrix[row] = vector"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, vector, matrix, *arguments[1:])
        builder.store(arguments[0], address, align=8)

    return types.void(vector, matrix, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, vector: Any) -> Any:
    """The sum of the elements, in any order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{vector.length}f64"
        return _call(builder, name, _DOUBLE(-0.0), *arguments, fastmath=["reassoc"])

    return types.float64(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def log1p(_: Any, vector: Any) -> Any:
    """log(1 + x) for each element x."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = (builder.extract_element(*arguments, _INT(k)) for k in range(vector.length))
        return _packed(builder, [_call(builder, "log1p", number) for number in numbers])

    return vector(vector), generate
