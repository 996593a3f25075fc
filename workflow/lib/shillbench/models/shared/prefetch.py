"""A hint to the processor, for kernels that read rows in an order that it cannot predict."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from shillbench.core.arrays import LINE_BYTES, Int
from shillbench.core.kernels import inline_kernel


@inline_kernel
def prefetch(array: NDArray[Any], first: Int, lines: int) -> None:
    """Start to load cache lines from array.flat[first] on. They may lie past the array's end."""
    for line in range(lines):
        _prefetch_line(array, first, line * LINE_BYTES)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_line(_: Any, array: Any, first: Any, offset: Any) -> Any:
    """The cache line that is `offset` bytes after array.flat[first]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [builder.gep(start, [arguments[2]]), *map(word, (0, 3, 1))])

    return types.void(array, types.intp, types.intp), generate
