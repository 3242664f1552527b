"""The one summary of a tall table that a fit needs, and how two of them merge.

A table's columns are its numbers and the indicators of its levels. Each number is stored as its
difference from a *shift* close to its mean, so that an offset of 1e9 costs no precision. A gap is
stored as zero, that is, filled with the shift, and flagged by one more indicator. Moving the shift
by d turns a column u into u + d (1 − flag): a linear map, which the cross-products can follow
without the rows. That is Chan's update, extended to mean substitution.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from factormap.core.batch import MISSING, Array, Batch, Block, Key, Name, spans
from factormap.core.burt import burt
from factormap.core.indicators import Indicators
from factormap.errors import DataError


@dataclass(frozen=True)
class Sample:
    """The rows' count, Σw and Σw², and how many rows were left out, by reason."""

    rows: int
    weight: float
    squared_weight: float
    left_out: dict[str, int]

    @classmethod
    def of(cls, batch: Batch) -> "Sample":
        rows, weights = len(batch), batch.weights
        if weights is None:
            return cls(rows, float(rows), float(rows), batch.left_out)
        return cls(rows, float(weights.sum()), float(weights @ weights), batch.left_out)

    def merge(self, other: "Sample") -> "Sample":
        return Sample(
            self.rows + other.rows,
            self.weight + other.weight,
            self.squared_weight + other.squared_weight,
            dict(Counter(self.left_out) + Counter(other.left_out)),
        )

    def size(self, frequencies: bool) -> float:
        """The N of a test: Σw for frequencies, else Kish's effective size."""
        return self.weight if frequencies else self.weight**2 / self.squared_weight


@dataclass(frozen=True)
class Moments:
    """Weighted sums and cross-products of shifted columns.

    `cross` holds the crossed columns, which come first in `keys`, against all columns.
    """

    sample: Sample
    keys: list[Key]
    shift: Array
    tallies: Array
    """The number of rows in which a number is present, or an indicator is set."""
    sums: Array
    squares: Array
    cross: Array
    absent: dict[Name, "Moments"] = field(default_factory=dict)
    """For an uncrossed number with gaps, the moments of the rows that lack it."""

    @cached_property
    def position(self) -> dict[Key, int]:
        return {key: j for j, key in enumerate(self.keys)}

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows. Columns are matched by key."""
        own, theirs = len(self.cross), len(other.cross)
        crossed = list(dict.fromkeys(self.keys[:own] + other.keys[:theirs]))
        keys = crossed + list(dict.fromkeys(self.keys[own:] + other.keys[theirs:]))
        a, b = self.aligned(keys, len(crossed)), other.aligned(keys, len(crossed))
        shift = a.shift
        if a.numbers.size:
            weight_a, weight_b = a.observed(), b.observed()
            share = weight_b / np.maximum(weight_a + weight_b, np.finfo(float).tiny)
            shift = np.where(weight_a > 0, a.shift + share * (b.shift - a.shift), b.shift)
            a, b = a.moved(a.shift - shift), b.moved(b.shift - shift)
        absent = dict(self.absent)
        for name, moments in other.absent.items():
            absent[name] = absent[name].merge(moments) if name in absent else moments
        sums = (a.tallies + b.tallies, a.sums + b.sums, a.squares + b.squares, a.cross + b.cross)
        return Moments(a.sample.merge(b.sample), keys, shift, *sums, absent)

    def aligned(self, keys: list[Key], crossed: int) -> "Moments":
        """These moments over `keys`, which include their own: a level never seen sums to zero."""
        if keys == self.keys and crossed == len(self.cross):
            return self
        position = {key: j for j, key in enumerate(keys)}
        at = np.array([position[key] for key in self.keys], dtype=np.intp)
        vectors = np.zeros((4, len(keys)))
        vectors[:, at] = self.shift, self.tallies, self.sums, self.squares
        cross = np.zeros((crossed, len(keys)))
        cross[np.ix_(at[: len(self.cross)], at)] = self.cross
        shift, tallies, sums, squares = vectors
        return Moments(self.sample, keys, shift, tallies, sums, squares, cross, self.absent)

    @cached_property
    def numbers(self) -> Array:
        return np.flatnonzero([level is None for _, level in self.keys])

    @cached_property
    def flags(self) -> tuple[Array, Array]:
        """The positions of the numbers that have gaps, and of their flags."""
        pairs = [
            (self.position[name, None], j)
            for j, (name, level) in enumerate(self.keys)
            if level == MISSING and (name, None) in self.position
        ]
        gappy, flags = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        return gappy, flags

    def observed(self) -> Array:
        """The weight of the rows in which each number is present; zero for an indicator."""
        gappy, flags = self.flags
        weight = np.zeros(len(self.keys))
        weight[self.numbers] = self.sample.weight
        weight[gappy] -= self.sums[flags]
        return np.where(self.tallies > 0, weight, 0.0)

    def moved(self, by: Array) -> "Moments":
        """The moments after adding `by` to the numbers where they are present."""
        observed = self.observed()
        by = np.where(observed > 0, by, 0.0)
        if not by.any():
            return self
        crossed, (gappy, flags) = len(self.cross), self.flags
        sums = self.sums + by * observed
        cross = self.cross + np.outer(self.sums[:crossed], by)
        cross[:, gappy] -= cross[:, flags] * by[gappy]
        cross += np.outer(by[:crossed], sums)
        gappy, flags = gappy[gappy < crossed], flags[gappy < crossed]
        cross[gappy] -= cross[flags] * by[gappy, None]
        squares = self.squares + by * (self.sums + sums)
        return replace(self, shift=self.shift - by, sums=sums, squares=squares, cross=cross)


def summarise(batch: Batch) -> Moments:
    """The moments of a batch."""
    crossed, others = _Shifted(batch.crossed, batch.weights), _Shifted(batch.others, batch.weights)
    with np.errstate(invalid="ignore", over="ignore"):
        products = _number_products(batch, crossed, others)
        if products is None:
            crossed.flag_gaps()
            others.flag_gaps()
            products = _number_products(batch, crossed, others)
    if products is None or not np.isfinite(products[1]).all():
        largest = max(crossed.magnitudes() + others.magnitudes(), key=lambda pair: pair[0])
        raise DataError(
            f"Column {largest[1]!r} holds values as large as {largest[0]:.3g}, whose squares "
            "overflow. Correct them, or change the column's unit."
        )
    sums, squares, with_numbers, levels_with_others = products
    table, totals, tallies = burt(batch)

    # So far numbers come before levels; the crossed columns now move to the front.
    own, numbers, levels = len(crossed.keys), len(sums), len(table)
    keys = crossed.keys + others.keys + batch.crossed.indicators + batch.others.indicators
    tallies = np.concatenate([crossed.tallies, others.tallies, tallies])
    if own == numbers == 0:
        cross = table
    else:
        with_levels = [with_numbers[:, numbers : numbers + levels].T, levels_with_others, table]
        cross = np.vstack([with_numbers, np.hstack(with_levels)])
    order = np.r_[:own, numbers : numbers + levels, own:numbers, numbers + levels : len(keys)]
    kept = (order < numbers) | (tallies[order] > 0)
    order = order[kept]
    if not np.array_equal(order, np.arange(len(keys))):
        cross = cross[np.ix_(kept[: len(cross)], order)]
    return Moments(
        Sample.of(batch),
        [keys[j] for j in order.tolist()],
        np.concatenate([crossed.shift, others.shift, np.zeros(len(totals))])[order],
        tallies[order],
        np.concatenate([sums, totals])[order],
        np.concatenate([squares, totals])[order],
        cross,
        {name: summarise(_crossed_rows(batch, rows)) for name, rows in others.lacking().items()},
    )


def _crossed_rows(batch: Batch, mask: Array) -> Batch:
    rows = np.flatnonzero(mask)
    weights = None if batch.weights is None else batch.weights[rows]
    return Batch(batch.crossed.take(rows), Block.empty(len(rows)), weights)


class _Shifted:
    """The numbers of a block minus their shifts, followed by the flags of their gaps."""

    def __init__(self, block: Block, weights: Array | None) -> None:
        self.block, self.weights = block, weights
        self.keys: list[Key] = [(name, None) for name in block.names]
        self.tallies = np.full(len(self.keys), float(len(block)))
        self.gappy = np.empty(0, np.intp)
        self.gaps = np.empty((len(block), 0), bool)
        self.shift = np.zeros(len(self.keys))
        if len(block) and self.keys:
            # Any point near the mean will do, so a few rows are enough.
            rows = slice(None, None, max(1, len(block) // 128))
            sample = block.numbers[rows].astype(float)
            with np.errstate(invalid="ignore", over="ignore"):
                self.shift = np.average(sample, 0, None if weights is None else weights[rows])
        self._buffer: Array | None = None

    def flag_gaps(self) -> None:
        gaps = self.block.gaps()
        self.gappy = np.flatnonzero(gaps.any(axis=0))
        self.gaps = gaps[:, self.gappy]
        weights = np.ones(len(gaps)) if self.weights is None else self.weights
        present = weights @ ~self.gaps
        totals = weights @ np.where(self.gaps, 0, self.block.numbers[:, self.gappy])
        self.shift[self.gappy] = totals / np.where(present > 0, present, 1.0)
        counts = self.gaps.sum(axis=0)
        self.tallies[self.gappy] -= counts
        self.keys += [(self.block.names[j], MISSING) for j in self.gappy]
        self.tallies = np.concatenate([self.tallies, counts])
        self.shift = np.concatenate([self.shift, np.zeros(len(counts))])
        self._buffer = None

    def lacking(self) -> dict[Name, Array]:
        return {self.block.names[j]: rows for j, rows in zip(self.gappy, self.gaps.T, strict=True)}

    def magnitudes(self) -> list[tuple[float, Name]]:
        largest = np.abs(np.nan_to_num(self.block.numbers)).max(axis=0)
        return list(zip(largest.tolist(), self.block.names, strict=True))

    def __getitem__(self, rows: slice) -> Array:
        numbers = self.block.numbers[rows]
        count = numbers.shape[1]
        if self._buffer is None:
            self._buffer = np.empty_like(numbers, float, shape=(len(numbers), len(self.keys)))
        out = self._buffer[: len(numbers)]
        np.subtract(numbers, self.shift[:count], out=out[:, :count])
        if self.gappy.size:
            out[:, count:] = self.gaps[rows]
            np.copyto(out, 0.0, where=np.isnan(out))
        return out


def _number_products(
    batch: Batch, crossed: _Shifted, others: _Shifted
) -> tuple[Array, Array, Array, Array] | None:
    """All the sums that involve a number, or None as soon as one of them is not finite.

    Returns the numbers' sums and squares, the crossed numbers against all columns, and the crossed
    levels against the other numbers.
    """
    own, rest = len(crossed.keys), len(others.keys)
    if own + rest == 0:
        return np.empty(0), np.empty(0), np.empty((0, 0)), np.empty((0, 0))
    sums, squares, cross = np.zeros(own + rest), np.zeros(own + rest), np.zeros((own, own + rest))
    capacity = min(256, len(batch) // 16)
    levels, other_levels = (
        Indicators(block, capacity) if block.levels else None
        for block in (batch.crossed, batch.others)
    )
    pairs = [(levels, 0, own), (other_levels, 0, own), (levels, 1, rest)]
    by_level = [None if side is None else side.new_sums(width) for side, _, width in pairs]
    for rows in spans(len(batch), own + rest):
        u, v = crossed[rows], others[rows]
        root = np.ones(len(u))
        if batch.weights is not None:
            # With √w on both sides the product is symmetric, which halves its cost.
            root = np.sqrt(batch.weights[rows])
            u *= root[:, None]
            v *= root[:, None]
        sums[:own] += root @ u
        sums[own:] += root @ v
        if not np.isfinite(sums).all():
            return None
        cross[:, :own] += u.T @ u
        if rest:
            cross[:, own:] += u.T @ v
            squares[own:] += np.einsum("ij,ij->j", v, v)
        for (side, which, _), into in zip(pairs, by_level, strict=True):
            if side is not None and into is not None:
                values = (u, v)[which]
                weighted = values if batch.weights is None else values * root[:, None]
                side.accumulate(into, weighted, rows.start)
    squares[:own] = cross.diagonal()
    in_levels, in_other_levels, others_in_levels = (
        np.empty((0, width)) if side is None or into is None else side.by_level(into)
        for (side, _, width), into in zip(pairs, by_level, strict=True)
    )
    return sums, squares, np.hstack([cross, in_levels.T, in_other_levels.T]), others_in_levels
