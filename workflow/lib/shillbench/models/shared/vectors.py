"""The row operations of gradient descent, eight numbers at a time, as numba intrinsics.

For rows of about a hundred numbers, a loop that the compiler vectorises spends a third of its time
on checks and leftovers. These are written out in full, and add in one order on every processor.

Each takes `(vectors, p, u, q, i)` for the rows p[u] and q[i] of two `padded` matrices.
`vectors` is a tuple with one element per eight columns, which tells the compiler the rows' length.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from shillbench.core.arrays import Singles

WIDTH = 8

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


def padded(matrix: NDArray[np.floating]) -> Singles:
    """A float32 copy, widened with zeros to whole vectors, none of which straddles a cache line."""
    rows, width = len(matrix), -(-matrix.shape[1] // WIDTH) * WIDTH
    room = np.zeros(rows * width + WIDTH, np.float32)
    skip = -(room.ctypes.data // room.itemsize) % WIDTH
    copy = room[skip : skip + rows * width].reshape(rows, width)
    copy[:, : matrix.shape[1]] = matrix
    return copy


def _pairs(context: Any, builder: Any, signature: Any, arguments: Any) -> Iterator[list[Any]]:
    """Pointers to each vector of p[u] and of q[i]."""
    count, rows = len(signature.args[0]), []
    for place in (1, 3):
        matrix = context.make_array(signature.args[place])(context, builder, arguments[place])
        row = arguments[place + 1]
        vectors = builder.bitcast(matrix.data, _VECTOR.as_pointer())
        rows.append(builder.gep(vectors, [builder.mul(row, row.type(count))]))
    for vector in range(count):
        yield [builder.gep(row, [_INT(vector)]) for row in rows]


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _fused(builder: Any, x: Any, y: Any, z: Any) -> Any:
    """x y + z"""
    return _call(builder, "llvm.fma.v8f32", _VECTOR, x, y, z)


def _picked(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, WIDTH)(lanes))


@intrinsic  # type: ignore[untyped-decorator]
def dot(_: Any, vectors: Any, p: Any, u: Any, q: Any, i: Any) -> Any:
    """p[u] . q[i]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals = [_VECTOR(None)] * 4  # Several, so that one sum need not wait for the last.
        for pair in _pairs(context, builder, signature, arguments):
            x, y = (builder.load(at, align=4) for at in pair)
            totals = [*totals[1:], _fused(builder, x, y, totals[0])]
        sums = builder.fadd(builder.fadd(*totals[:2]), builder.fadd(*totals[2:]))
        for step in (4, 2, 1):
            sums = builder.fadd(sums, _picked(builder, sums, [n ^ step for n in range(WIDTH)]))
        return builder.extract_element(sums, _INT(0))

    return types.float32(vectors, p, types.intp, q, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def blend(_: Any, vectors: Any, p: Any, u: Any, q: Any, i: Any, weights: Any) -> Any:
    """p[u], q[i] = a p[u] + b q[i], c q[i] + d p[u], for float32 `weights` (a, b, c, d)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c, d = (
            _picked(builder, builder.insert_element(_VECTOR(None), weight, _INT(0)), [0] * WIDTH)
            for weight in cgutils.unpack_tuple(builder, arguments[5])
        )
        for at_p, at_q in _pairs(context, builder, signature, arguments):
            x, y = builder.load(at_p, align=4), builder.load(at_q, align=4)
            builder.store(_fused(builder, b, y, builder.fmul(a, x)), at_p, align=4)
            builder.store(_fused(builder, d, x, builder.fmul(c, y)), at_q, align=4)
        return context.get_dummy_value()

    return types.void(vectors, p, types.intp, q, types.intp, weights), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, vectors: Any, p: Any, u: Any, q: Any, i: Any) -> Any:
    """Ask for p[u] and q[i] to be brought into the cache, whose lines hold two vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for pair in list(_pairs(context, builder, signature, arguments))[::2]:
            for at in pair:
                _call(builder, "llvm.prefetch.p0", ir.VoidType(), at, _INT(1), _INT(3), _INT(1))
        return context.get_dummy_value()

    return types.void(vectors, p, types.intp, q, types.intp), generate
