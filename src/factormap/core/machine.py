"""The Numba decorator for kernels, and the vector instructions that Numba does not find alone.

The instructions are portable LLVM: a processor with narrower registers runs them in pieces.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from factormap.core.batch import Array

LANES = 8

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, to run without the GIL. Kernels check no bounds."""
    try:
        return cast(Function, njit(nogil=True, cache=True)(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(Function, njit(nogil=True)(function))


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


def _tile(vectors: int) -> Any:
    def add_tile(_: Any, block: Any, height: Any, row: Any, column: Any, out: Any) -> Any:
        """Add to `out` a tile of blockᵀ block: `LANES` rows by `vectors` × `LANES` columns."""

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            # A pass holds as many sums as the registers can: 32 of 8 doubles, or else 16 of 4.
            wide = "+avx512f" in context.codegen().magic_tuple()[2]
            lanes, rows, most = (8, 8, 3) if wide else (4, 4, 2 + vectors // 3)
            for top in range(0, LANES, rows):
                for left in range(0, vectors * LANES, most * lanes):
                    columns = range(left, min(left + most * lanes, vectors * LANES), lanes)
                    _pass(context, builder, signature, arguments, range(top, top + rows), columns)

        return types.none(block, types.intp, types.intp, types.intp, out), build

    return intrinsic(add_tile)


def _pass(
    context: Any, builder: Any, signature: Any, arguments: Any, rows: range, columns: range
) -> None:
    block, height, row, column, _ = arguments
    vector = ir.VectorType(ir.DoubleType(), columns.step)
    shape = context.make_array(signature.args[0])(context, builder, block).shape
    width = builder.extract_value(shape, 1)

    def at(argument: int, line: Any, first: Any, offset: int, kind: Any) -> Any:
        position = builder.add(builder.mul(line, width), builder.add(first, first.type(offset)))
        return pointer(
            context, builder, signature.args[argument], arguments[argument], position, kind
        )

    sums = {(i, j): cgutils.alloca_once_value(builder, vector(None)) for i in rows for j in columns}
    with cgutils.for_range(builder, height) as loop:
        right = {j: builder.load(at(0, loop.index, column, j, vector), align=8) for j in columns}
        for i in rows:
            left = splat(builder, builder.load(at(0, loop.index, row, i, ir.DoubleType())), vector)
            for j in columns:
                product = builder.fmul(left, right[j], flags=["contract"])
                total = builder.fadd(builder.load(sums[i, j]), product, flags=["contract"])
                builder.store(total, sums[i, j])
    for (i, j), total in sums.items():
        cell = at(4, builder.add(row, row.type(i)), column, j, vector)
        builder.store(builder.fadd(builder.load(cell, align=8), builder.load(total)), cell, align=8)


add_tile_1, add_tile_2, add_tile_3 = _tile(1), _tile(2), _tile(3)
popcount = intrinsic(_popcount)
word_at = intrinsic(_word_at)
matches = intrinsic(_matches)
add_lanes = intrinsic(_add_lanes)
