"""The Burt table of a batch, by whichever of two kernels is cheaper.

Unweighted rows with few levels become one bitset per level, and a cell of the table is the
population count of two bitsets ANDed. Everything else takes histograms of packed codes.
"""

from typing import NamedTuple

import numpy as np

from factormap.core.batch import Array, Batch, Block
from factormap.core.indicators import Indicators
from factormap.core.kernels.machine import kernel, matches, popcount

WORDS = 128
"""Words in a bitset: the bitsets of a few hundred levels then stay in cache."""

BITSET_LEVELS = 16
"""Mean levels per variable up to which bitsets win: their cost grows as its square."""


class LevelSums(NamedTuple):
    """Crossed levels × all levels, and for each level its weight and its number of rows."""

    table: Array
    totals: Array
    tallies: Array


def burt(batch: Batch) -> LevelSums:
    crossed, others = batch.crossed, batch.others
    sizes = np.concatenate([crossed.sizes, others.sizes])
    return (
        _by_bitsets(batch, sizes) if _suits_bitsets(batch, sizes) else _by_histograms(batch, sizes)
    )


def burt_block(left: Block, right: Block, weights: Array | None) -> Array:
    """The block of the Burt table between two sets of variables."""
    batch, sizes = Batch(left, right, weights), np.concatenate([left.sizes, right.sizes])
    if _suits_bitsets(batch, sizes):
        return _by_bitsets(batch, sizes).table[:, left.sizes.sum() :]
    rows, columns = (Indicators.for_crossing(block, sizes.max()) for block in (left, right))
    return rows.cross(columns, weights)


def _suits_bitsets(batch: Batch, sizes: Array) -> bool:
    in_bytes = batch.crossed.codes.dtype == batch.others.codes.dtype == np.uint8
    return bool(batch.weights is None and in_bytes and sizes.mean() <= BITSET_LEVELS)


def _by_histograms(batch: Batch, sizes: Array) -> LevelSums:
    crossed = Indicators.for_crossing(batch.crossed, sizes.max())
    others = Indicators.for_crossing(batch.others, sizes.max())
    table = crossed.cross(crossed, batch.weights)
    tallies = totals = np.concatenate([table.diagonal(), others.totals(batch.weights)])
    if batch.weights is not None:
        tallies = np.concatenate([crossed.totals(None), others.totals(None)])
    if others.width:
        table = np.hstack([table, crossed.cross(others, batch.weights)])
    return LevelSums(table, totals, tallies)


def _by_bitsets(batch: Batch, sizes: Array) -> LevelSums:
    codes = batch.crossed.codes
    if batch.others.levels:
        codes = np.vstack([codes, batch.others.codes])
    height, width = batch.crossed.sizes.sum(), sizes.sum()
    table, tallies = np.zeros((height, width)), np.zeros(width)
    _count_pairs(codes, sizes, np.empty((width, WORDS), np.uint64), table, tallies)
    square = table[:, :height]
    square += square.T + np.diag(tallies[:height])
    return LevelSums(table, tallies, tallies)


@kernel
def _count_pairs(codes: Array, sizes: Array, bits: Array, table: Array, tallies: Array) -> None:
    """Fill the cells of `table` that lie above the diagonal blocks."""
    rows = codes.shape[1]
    for first in range(0, rows, 64 * WORDS):
        height = min(64 * WORDS, rows - first)
        whole, words = height // 64, (height + 63) // 64
        a = 0
        for variable in range(len(sizes)):
            for level in range(sizes[variable]):
                own, start = bits[a], variable * rows + first
                for word in range(whole):
                    own[word] = matches(codes, start + 64 * word, level)
                if whole < words:
                    own[whole] = 0
                    for bit in range(height % 64):
                        if codes[variable, first + 64 * whole + bit] == level:
                            own[whole] |= np.uint64(1) << np.uint64(bit)
                count = 0
                for word in range(words):
                    count += popcount(own[word])
                tallies[a] += count
                for b in range(min(a - level, len(table))):
                    count = 0
                    for word in range(words):
                        count += popcount(own[word] & bits[b, word])
                    table[b, a] += count
                a += 1
