"""Asking the CPU for memory before it is needed. Numba has no call for it."""

from typing import Any

from llvmlite import ir
from numba import intp, void
from numba.extending import intrinsic, overload

from wbedge.imaging.arrays import Bytes

CACHE_LINE = 64
_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA = map(ir.IntType(32), (0, 3, 1))


def prefetch(row: Bytes, index: int) -> None:
    """Only a hint: it never waits, and an `index` beyond the row does no harm."""


@intrinsic  # type: ignore[untyped-decorator]
def _hint(typing_context: Any, row: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = context.make_array(row)(context, builder, values[0]).data
        arguments = builder.gep(start, values[1:]), _FOR_READING, _INTO_EVERY_CACHE, _AS_DATA
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        builder.call(function, arguments)

    return void(row, intp), generate


@overload(prefetch, strict=False)  # type: ignore[untyped-decorator]
def _compiled(row: Any, index: Any) -> Any:
    return lambda row, index: _hint(row, index)
