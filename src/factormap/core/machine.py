"""The Numba decorator for kernels, and three vector instructions that Numba does not find alone.

The instructions are portable LLVM: a processor with narrower registers runs them in pieces.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

LANES = 8

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, to run without the GIL. Kernels check no bounds."""
    try:
        return cast(Function, njit(nogil=True, cache=True)(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(Function, njit(nogil=True)(function))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


def _matches(_: Any, codes: Any, start: Any, level: Any) -> Any:
    """One bit for each of the 64 bytes from flat position `start`: set where it equals `level`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at, wanted = arguments
        vector = ir.VectorType(ir.IntType(8), 64)
        loaded = builder.load(_pointer(context, builder, codes, array, at, vector), align=1)
        first = builder.insert_element(vector(None), wanted, ir.IntType(32)(0))
        splat = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))
        return builder.bitcast(builder.icmp_unsigned("==", loaded, splat), ir.IntType(64))

    return types.uint64(codes, types.intp, types.uint8), build


def _add_lanes(_: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Add `LANES` doubles of `source` to `target`, at flat positions of contiguous arrays."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        into = _pointer(context, builder, target, arguments[0], arguments[1], vector)
        added = _pointer(context, builder, source, arguments[2], arguments[3], vector)
        total = builder.fadd(builder.load(into, align=8), builder.load(added, align=8))
        builder.store(total, into, align=8)

    return types.none(target, types.intp, source, types.intp), build


popcount = intrinsic(_popcount)
matches = intrinsic(_matches)
add_lanes = intrinsic(_add_lanes)
