"""A hint to the processor, for kernels that read rows in an order that it cannot predict."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import for_range
from numba.extending import intrinsic

LINE_BYTES = 64


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, first: Any, lines: Any) -> Any:
    """Start to load cache lines from array.flat[first] on. They may lie past the array's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        with for_range(builder, arguments[2]) as loop:
            line = builder.gep(start, [builder.mul(loop.index, loop.index.type(LINE_BYTES))])
            builder.call(function, [line, *map(word, (0, 3, 1))])

    return types.void(array, types.intp, types.intp), generate
