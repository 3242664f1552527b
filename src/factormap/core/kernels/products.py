"""Dense products for which BLAS is slow: it spends more on rearranging than on multiplying.

They are made of *tiles*, whose sums stay in the processor's registers.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from factormap.core.batch import Array
from factormap.core.kernels.machine import LANES, aligned_zeros, in_lanes, kernel, splat
from factormap.core.threads import in_threads, ranges

MANY_CELLS = 2**16
"""For fewer cells than this, the tiles are not worth compiling."""
FEW_VECTORS = 2 * LANES
"""Past this many vectors, BLAS repays its rearranging."""


def transposed_times(matrix: Array, vectors: Array) -> Array:
    """Mᵀ @ vectors, for a large M in any memory order."""
    if not _by_tiles(matrix, vectors):
        return np.asarray((vectors.T @ matrix).T)  # BLAS is faster this way round
    lanes = in_lanes(vectors)
    out = aligned_zeros(matrix.shape[1], lanes.shape[1])
    parts = ranges(len(out), matrix.size // 4)
    in_threads(lambda part: _add_transposed(matrix[:, part], lanes, out[part]), parts)
    return out[:, : vectors.shape[1]]


def there_and_back(matrix: Array, vectors: Array, origin: Array, weights: Array) -> Array:
    """Mᵀ diag(weights) (M @ vectors − origin). A few rows at a time, M is read only once."""
    if not (_by_tiles(matrix, vectors) and matrix.flags.c_contiguous):
        values = transposed_times(matrix.T, vectors) - origin
        return transposed_times(matrix, values * weights[:, None])
    lanes, origins = in_lanes(vectors), in_lanes(origin[None])[0]

    def product(rows: slice) -> Array:
        values, out = aligned_zeros(2 * LANES, len(origins)), aligned_zeros(*lanes.shape)
        _there_and_back(matrix[rows], lanes, origins, weights[rows], values, out)
        return out[:, : vectors.shape[1]]

    return reduce(np.add, in_threads(product, ranges(len(matrix), matrix.size // 4)))


def _by_tiles(matrix: Array, vectors: Array) -> bool:
    large = matrix.size >= 4 * MANY_CELLS and matrix.dtype == float
    return large and 0 < vectors.shape[1] <= FEW_VECTORS


@kernel
def _there_and_back(
    matrix: Array, vectors: Array, origin: Array, weights: Array, buffer: Array, out: Array
) -> None:
    for first in range(0, len(matrix), len(buffer)):
        rows = matrix[first : first + len(buffer)]
        values = buffer[: len(rows)]
        values[:] = 0.0
        _add_transposed(rows.T, vectors, values)
        for i in range(len(rows)):
            for j in range(len(origin)):
                values[i, j] = weights[first + i] * (values[i, j] - origin[j])
        _add_transposed(rows, values, out)


@kernel
def _add_transposed(matrix: Array, vectors: Array, out: Array) -> None:
    height, width = matrix.shape
    whole = width - width % LANES
    # Either way, memory is read as a few long streams.
    step = 2 * LANES if abs(matrix.strides[1]) < abs(matrix.strides[0]) else 4096
    for first in range(0, height, step):
        left, right = matrix[first : first + step], vectors[first : first + step]
        for column in range(0, out.shape[1], LANES):
            for row in range(0, whole, LANES):
                _add_tile_1(left, right, row, column, out)
        for row in range(whole, width):
            for i in range(len(left)):
                for column in range(out.shape[1]):
                    out[row, column] += left[i, row] * right[i, column]


@kernel
def add_upper_product(block: Array, height: int, out: Array) -> None:
    """Add the first `height` rows of blockᵀ block to `out`, at least on and above the diagonal."""
    width = block.shape[1]
    for first in range(0, len(block), 128):
        part = block[first : first + 128]
        for row in range(0, height, LANES):
            column = row
            while column < width:
                left = (width - column) // LANES
                if left == 1:
                    _add_tile_1(part, part, row, column, out)
                    column += LANES
                elif left == 2 or left == 4:
                    _add_tile_2(part, part, row, column, out)
                    column += 2 * LANES
                else:
                    _add_tile_3(part, part, row, column, out)
                    column += 3 * LANES


def _tile(vectors: int) -> Any:
    def add_tile(_: Any, left: Any, right: Any, row: Any, column: Any, out: Any) -> Any:
        """Add to `out` a tile of leftᵀ right: `LANES` rows by `vectors` × `LANES` columns.

        All hold doubles, and only `left` may be in another order than C's.
        """

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            # A pass holds as many sums as the registers can: 32 of 8 doubles, or else 16 of 4.
            wide = "+avx512f" in context.codegen().magic_tuple()[2]
            lanes, rows, most = (8, 8, 3) if wide else (4, 4, 2 + vectors // 3)
            for top in range(0, LANES, rows):
                for first in range(0, vectors * LANES, most * lanes):
                    columns = range(first, min(first + most * lanes, vectors * LANES), lanes)
                    _pass(context, builder, signature, arguments, range(top, top + rows), columns)

        return types.none(left, right, types.intp, types.intp, out), build

    return intrinsic(add_tile)


def _pass(
    context: Any, builder: Any, signature: Any, arguments: Any, rows: range, columns: range
) -> None:
    vector, (row, column) = ir.VectorType(ir.DoubleType(), columns.step), arguments[2:4]
    left, right, out = (
        (signature.args[k], context.make_array(signature.args[k])(context, builder, arguments[k]))
        for k in (0, 1, 4)
    )

    def at(array: Any, line: Any, first: Any, offset: int, kind: Any = vector) -> Any:
        indices = [line, builder.add(first, first.type(offset))]
        cell = cgutils.get_item_pointer(context, builder, *array, indices)
        return builder.bitcast(cell, kind.as_pointer())

    sums = {(i, j): cgutils.alloca_once_value(builder, vector(None)) for i in rows for j in columns}
    with cgutils.for_range(builder, builder.extract_value(left[1].shape, 0)) as loop:
        factors = {j: builder.load(at(right, loop.index, column, j), align=8) for j in columns}
        for i in rows:
            scalar = builder.load(at(left, loop.index, row, i, ir.DoubleType()), align=1)
            factor = splat(builder, scalar, vector)
            for j in columns:
                product = builder.fmul(factor, factors[j], flags=["contract"])
                total = builder.fadd(builder.load(sums[i, j]), product, flags=["contract"])
                builder.store(total, sums[i, j])
    for (i, j), total in sums.items():
        cell = at(out, builder.add(row, row.type(i)), column, j)
        builder.store(builder.fadd(builder.load(cell, align=8), builder.load(total)), cell, align=8)


_add_tile_1, _add_tile_2, _add_tile_3 = _tile(1), _tile(2), _tile(3)
