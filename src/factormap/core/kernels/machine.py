"""The Numba decorator for kernels, and the vector instructions that Numba does not find alone.

The instructions are portable LLVM: a processor with narrower registers runs them in pieces.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from factormap.core.batch import Array

LANES = 8


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first use, to run without the GIL. Kernels check neither bounds nor divisors."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(Function, njit(**options)(function))


def loose_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may add in any order, which lets its sums use vectors."""
    return kernel(function, fastmath={"reassoc", "contract"})


def aligned_zeros(rows: int, width: int) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    flat = np.zeros(rows * width + LANES)
    start = -flat.ctypes.data // 8 % LANES
    return flat[start : start + rows * width].reshape(rows, width)


def padded_width(count: int) -> int:
    return -(-count // LANES) * LANES


def in_lanes(values: Array) -> Array:
    """A copy that is aligned, and padded with zeros to whole vectors."""
    padded = aligned_zeros(len(values), padded_width(values.shape[1]))
    padded[:, : values.shape[1]] = values
    return padded


def pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def splat(builder: Any, scalar: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


def _word_at(_: Any, data: Any, start: Any) -> Any:
    """The 8 bytes from flat position `start`, at any alignment."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        at = pointer(context, builder, data, arguments[0], arguments[1], ir.IntType(64))
        return builder.load(at, align=1)

    return types.uint64(data, types.intp), build


def _matches(_: Any, codes: Any, start: Any, level: Any) -> Any:
    """One bit for each of the 64 bytes from flat position `start`: set where it equals `level`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at, wanted = arguments
        vector = ir.VectorType(ir.IntType(8), 64)
        loaded = builder.load(pointer(context, builder, codes, array, at, vector), align=1)
        equal = builder.icmp_unsigned("==", loaded, splat(builder, wanted, vector))
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(codes, types.intp, types.uint8), build


def _add_lanes(_: Any, target: Any, to: Any, source: Any, start: Any, factor: Any) -> Any:
    """Add `factor` × `LANES` doubles of `source` to `target`, at flat positions."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        into = pointer(context, builder, target, arguments[0], arguments[1], vector)
        added = pointer(context, builder, source, arguments[2], arguments[3], vector)
        scaled = builder.fmul(builder.load(added, align=8), splat(builder, arguments[4], vector))
        builder.store(builder.fadd(builder.load(into, align=8), scaled), into, align=8)

    return types.none(target, types.intp, source, types.intp, types.float64), build


popcount = intrinsic(_popcount)
word_at = intrinsic(_word_at)
matches = intrinsic(_matches)
add_lanes = intrinsic(_add_lanes)
