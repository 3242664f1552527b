"""The sums of a batch that involve its numbers.

Rows are shifted into a small buffer, in float64, and multiplied while they are in cache. Each row
carries √w, so that the product is symmetric and costs half; a column of √w alone yields the sums.
"""

import numpy as np

from factormap.core.batch import MISSING, Array, Batch, Block, Key, spans
from factormap.core.indicators import Indicators
from factormap.core.kernels.machine import LANES, aligned_zeros, kernel, padded_width
from factormap.core.kernels.products import MANY_CELLS, add_upper_product
from factormap.core.threads import in_threads, ranges
from factormap.errors import DataError

MOST_TILED = 2048
"""Up to this many columns, BLAS spends more on rearranging a block than our tiles on the whole."""


class Side:
    """The numbers of one block, followed by the flags of those with gaps."""

    def __init__(self, block: Block, weights: Array | None) -> None:
        self.block, self.weights = block, weights
        self.gaps = np.empty((len(block), 0), bool)
        self.gappy = np.empty(0, np.intp)
        self.shift = np.zeros(len(block.names))
        if len(block) and block.names:
            # Any point near the mean will do, so a few rows are enough.
            rows = slice(None, None, max(1, len(block) // 64))
            sample = block.dense(rows)
            shares = np.ones(len(sample)) if weights is None else weights[rows]
            self.shift = shares / shares.sum() @ sample

    def flag_gaps(self) -> None:
        gaps = self.block.gaps()
        self.gappy = np.flatnonzero(gaps.any(axis=0))
        self.gaps = gaps[:, self.gappy]
        for j in np.flatnonzero(np.isnan(self.shift)):
            rows = np.flatnonzero(~gaps[:, j])
            rows = rows[:: max(1, len(rows) // 64)]
            weights = None if self.weights is None else self.weights[rows]
            self.shift[j] = np.average(self.block.numbers[rows, j], 0, weights) if rows.size else 0

    @property
    def keys(self) -> list[Key]:
        names = self.block.names
        return [*((name, None) for name in names), *((names[j], MISSING) for j in self.gappy)]

    @property
    def width(self) -> int:
        return len(self.shift) + len(self.gappy)

    def tallies(self) -> Array:
        missing = self.gaps.sum(axis=0)
        present = np.full(len(self.shift), float(len(self.block)))
        present[self.gappy] -= missing
        return np.concatenate([present, missing])

    def write(self, rows: slice, factors: Array, column: int, buffer: Array) -> None:
        if self.width:
            _shift(self.block.dense(rows), self.shift, self.gappy, factors, column, buffer)


class Shifted:
    """The shifted numbers of a batch: the `crossed` ones first, then the others."""

    def __init__(self, batch: Batch) -> None:
        self._rows, self._weights = len(batch), batch.weights
        with np.errstate(invalid="ignore", over="ignore"):
            own, rest = Side(batch.crossed, batch.weights), Side(batch.others, batch.weights)
            self._sides = own, rest
            if not (np.isfinite(own.shift.sum() + rest.shift.sum()) and self._multiply()):
                own.flag_gaps()
                rest.flag_gaps()
                if not self._multiply():
                    raise overflow([batch.crossed, batch.others])
        self.keys = own.keys + rest.keys
        self.crossed = own.width
        flags = np.zeros(len(own.gappy)), np.zeros(len(rest.gappy))
        self.shift = np.concatenate([own.shift, flags[0], rest.shift, flags[1]])
        self.tallies = np.concatenate([own.tallies(), rest.tallies()])

    def _factors(self, power: float) -> Array:
        return np.ones(self._rows) if self._weights is None else self._weights**power

    def _multiply(self) -> bool:
        """Take the sums, squares and cross-products; stop early if they are not finite."""
        own, rest = self._sides
        height, width = 1 + own.width, 1 + own.width + rest.width
        tiled, padded = _tiling(self._rows, width)
        products, squares = np.zeros((padded if tiled else height, padded)), np.zeros(rest.width)
        if width > 1 and self._rows:
            roots, pieces = self._factors(0.5), spans(self._rows, width)
            buffer = aligned_zeros(pieces[0].stop, padded)
            for rows in pieces:
                block = buffer[: rows.stop - rows.start]
                block[:, 0] = roots[rows]
                own.write(rows, roots[rows], 1, block)
                rest.write(rows, roots[rows], height, block)
                _add_product(block, height, products, tiled)
                if rest.width:
                    squares += np.einsum("ij,ij->j", block[:, height:width], block[:, height:width])
                if not np.isfinite(products[0].sum()):
                    return False
        self.sums, self.cross = products[0, 1:width], products[1:height, 1:width]
        self.cross[:, : own.width] = _mirrored(self.cross[:, : own.width])
        self.squares = np.concatenate([self.cross.diagonal(), squares])
        return bool(np.isfinite(self.squares).all())

    def by_level(self, block: Block, count: int) -> Array:
        """The weighted sums of the first `count` numbers within each level of `block`."""
        if not (block.levels and count and self._rows):
            return np.zeros((block.sizes.sum(), count))
        own, rest = self._sides
        indicators = Indicators(block, min(256, self._rows // 16))
        weights, pieces = self._factors(1), spans(self._rows, count)
        buffer = aligned_zeros(pieces[0].stop, count if count < 4 else padded_width(count))
        sums = indicators.new_sums(buffer.shape[1])
        for rows in pieces:
            values = buffer[: rows.stop - rows.start]
            own.write(rows, weights[rows], 0, values)
            if count > own.width:
                rest.write(rows, weights[rows], own.width, values)
            indicators.accumulate(sums, values, rows.start)
        return indicators.by_level(sums)[:, :count]


def gram(matrix: Array, factors: Array) -> Array:
    """Mᵀ M, where M is `matrix` with each row multiplied by its factor."""
    width = matrix.shape[1]
    tiled, padded = _tiling(len(matrix), width)

    def product(within: slice) -> Array:
        own, products = matrix[within], np.zeros((padded, padded))
        buffer = aligned_zeros(min(len(own), spans(len(matrix), width)[0].stop), padded)
        for rows in spans(len(own), width):
            block = buffer[: rows.stop - rows.start]
            _shift(
                own[rows], np.zeros(width), np.empty(0, np.intp), factors[within][rows], 0, block
            )
            _add_product(block, width, products, tiled)
        return products[:width, :width]

    return _mirrored(np.sum(in_threads(product, ranges(len(matrix), matrix.size)), axis=0))


def _tiling(rows: int, width: int) -> tuple[bool, int]:
    """Whether to multiply by tiles, and the width of the buffer."""
    tiled = width <= MOST_TILED and rows * width >= MANY_CELLS
    return tiled, padded_width(width) if tiled else width


def _add_product(block: Array, height: int, products: Array, tiled: bool) -> None:
    if tiled:
        add_upper_product(block, height, products)
    else:
        products[:, :height] += block[:, :height].T @ block[:, :height]
        if block.shape[1] > height:
            products[:, height:] += block[:, :height].T @ block[:, height:]


def _mirrored(square: Array) -> Array:
    return np.where(np.tri(len(square), dtype=bool), square.T, square)


def overflow(blocks: list[Block]) -> DataError:
    size, name = max(
        (
            (float(np.abs(np.nan_to_num(values)).max()), name)
            for block in blocks
            for name, values in zip(block.names, block.dense(slice(None)).T, strict=True)
        ),
        key=lambda pair: pair[0],
    )
    return DataError(
        f"Column {name!r} holds values as large as {size:.3g}, whose squares overflow. Correct "
        "them, or change the column's unit."
    )


@kernel
def _shift(
    numbers: Array, shift: Array, gappy: Array, factors: Array, column: int, out: Array
) -> None:
    """Write factor · (number − shift) from `column` of `out` on, and then the flags of the gaps."""
    rows, count = numbers.shape
    if abs(numbers.strides[1]) <= abs(numbers.strides[0]):
        for i in range(rows):
            into, factor = out[i, column:], factors[i]
            for j in range(count):
                into[j] = factor * (numbers[i, j] - shift[j])
    else:
        whole = count - count % LANES
        for first in range(0, whole, LANES):  # whole cache lines are read and written
            source, into, centres = numbers[:, first:], out[:, column + first :], shift[first:]
            for i in range(rows):
                for j in range(LANES):
                    into[i, j] = factors[i] * (source[i, j] - centres[j])
        for i in range(rows):
            rest, into, centres = numbers[i, whole:], out[i, column + whole :], shift[whole:]
            for j in range(count - whole):
                into[j] = factors[i] * (rest[j] - centres[j])
    if len(gappy):
        for i in range(rows):
            line, flags = out[i, column:], out[i, column + count :]
            for flag in range(len(gappy)):
                value = line[gappy[flag]]
                flags[flag] = factors[i] if np.isnan(value) else 0.0
                line[gappy[flag]] = 0.0 if np.isnan(value) else value
