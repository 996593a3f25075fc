"""SIMD row operations for factor models, as numba intrinsics on vectors of eight floats.

For rows of about a hundred numbers, an auto-vectorised loop spends a third of its time on checks
and remainders. These are fully unrolled and, unlike those of simd.py, add in the same order on
every processor.

Each takes `(vectors, p, u, q, i)` for the rows p[u] and q[i], where `p` and `q` are the addresses
(`.ctypes.data`) of two `padded` matrices. `vectors` is a tuple with one element per eight columns,
which makes the row length a compile-time constant.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from shillbench.core.arrays import Singles, aligned_zeros

WIDTH = 8

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


def padded(matrix: NDArray[np.floating], multiple: int = WIDTH) -> Singles:
    """A float32 copy, zero-padded to whole vectors and aligned so that none spans cache lines."""
    copy = aligned_zeros(len(matrix), -(-matrix.shape[1] // multiple) * multiple, np.float32)
    copy[:, : matrix.shape[1]] = matrix
    return copy


def _pairs(builder: Any, signature: Any, arguments: Any) -> Iterator[list[Any]]:
    """Pointers to each vector of p[u] and of q[i]."""
    count, rows = len(signature.args[0]), []
    for place in (1, 3):
        vectors, row = (
            builder.inttoptr(arguments[place], _VECTOR.as_pointer()),
            arguments[place + 1],
        )
        rows.append(builder.gep(vectors, [builder.mul(row, row.type(count))]))
    for vector in range(count):
        yield [builder.gep(row, [_INT(vector)]) for row in rows]


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)


def _fma(builder: Any, x: Any, y: Any, z: Any) -> Any:
    """x y + z"""
    return _call(builder, "llvm.fma.v8f32", _VECTOR, x, y, z)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, WIDTH)(lanes))


def _repeated(builder: Any, value: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_VECTOR(None), value, _INT(0)), [0] * WIDTH)


@intrinsic  # type: ignore[untyped-decorator]
def dot(_: Any, vectors: Any, p: Any, u: Any, q: Any, i: Any) -> Any:
    """p[u] . q[i]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals = [_VECTOR(None)] * 4  # Independent sums hide the latency of each addition.
        for pair in _pairs(builder, signature, arguments):
            x, y = (builder.load(at, align=4) for at in pair)
            totals = [*totals[1:], _fma(builder, x, y, totals[0])]
        sums = builder.fadd(builder.fadd(*totals[:2]), builder.fadd(*totals[2:]))
        for step in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [n ^ step for n in range(WIDTH)]))
        return builder.extract_element(sums, _INT(0))

    return types.float32(vectors, p, types.intp, q, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def add(_: Any, vectors: Any, p: Any, u: Any, q: Any, i: Any, weight: Any) -> Any:
    """p[u] += weight q[i]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scale = _repeated(builder, arguments[5])
        for at_p, at_q in _pairs(builder, signature, arguments):
            x, y = builder.load(at_p, align=4), builder.load(at_q, align=4)
            builder.store(_fma(builder, scale, y, x), at_p, align=4)

    return types.void(vectors, p, types.intp, q, types.intp, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def update(_: Any, vectors: Any, p: Any, u: Any, q: Any, i: Any, weights: Any) -> Any:
    """p[u], q[i] = a p[u] + b q[i], c q[i] + d p[u], for float32 `weights` (a, b, c, d)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalars = (builder.extract_value(arguments[5], place) for place in range(4))
        a, b, c, d = (_repeated(builder, weight) for weight in scalars)
        for at_p, at_q in _pairs(builder, signature, arguments):
            x, y = builder.load(at_p, align=4), builder.load(at_q, align=4)
            builder.store(_fma(builder, b, y, builder.fmul(a, x)), at_p, align=4)
            builder.store(_fma(builder, d, x, builder.fmul(c, y)), at_q, align=4)

    return types.void(vectors, p, types.intp, q, types.intp, weights), generate
