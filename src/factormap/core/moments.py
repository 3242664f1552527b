"""The one summary of a tall table that a fit needs, and how two of them merge.

A table's columns are its numbers and the indicators of its levels. Each number is stored as its
difference from a *shift* close to its mean, so that an offset of 1e9 costs no precision. A gap is
stored as zero, that is, filled with the shift, and flagged by one more indicator. Moving the shift
by d turns a column u into u + d (1 − flag): a linear map, which the cross-products can follow
without the rows. That is Chan's update, extended to mean substitution.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from factormap.core.batch import MISSING, Array, Batch, Block, Key, Name
from factormap.core.burt import burt
from factormap.core.numbers import Shifted
from factormap.errors import DataError, listing

MOST_CROSSED = 5000
"""The limit on the crossed columns of the moments, which hold its square."""
MOST_ABSENT = 5_000_000
"""The limit on the cells of `Moments.absent`, in all: 40 MB."""


@dataclass(frozen=True)
class Sample:
    """The rows' count, Σw and Σw², and how many rows were left out, by reason."""

    rows: int
    weight: float
    squared_weight: float
    left_out: dict[str, int]

    @classmethod
    def of(cls, batch: Batch) -> Sample:
        rows, weights = len(batch), batch.weights
        if weights is None:
            return cls(rows, float(rows), float(rows), batch.left_out)
        return cls(rows, float(weights.sum()), float(np.square(weights).sum()), batch.left_out)

    def merge(self, other: Sample) -> Sample:
        return Sample(
            self.rows + other.rows,
            self.weight + other.weight,
            self.squared_weight + other.squared_weight,
            dict(Counter(self.left_out) + Counter(other.left_out)),
        )

    @property
    def weighted(self) -> bool:
        return not self.rows == self.weight == self.squared_weight

    @property
    def even(self) -> bool:
        """Whether all the rows weigh the same."""
        return self.size(False) >= self.rows * (1 - 1e-12)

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
    absent: dict[Name, Moments] = field(default_factory=dict)
    """For a supplementary number with gaps, the moments of the rows that lack it, if they fit."""
    squared: Moments | None = None
    """With survey weights, the sums of the tested columns under the squared weights."""

    @cached_property
    def position(self) -> dict[Key, int]:
        return {key: j for j, key in enumerate(self.keys)}

    def merge(self, other: Moments) -> Moments:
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
        sums = (a.tallies + b.tallies, a.sums + b.sums, a.squares + b.squares, a.cross + b.cross)
        absent, squared = self._merged_absent(other, len(crossed)), self.merged_squared(other)
        return Moments(a.sample.merge(b.sample), keys, shift, *sums, absent, squared)

    def _merged_absent(self, other: Moments, crossed: int) -> dict[Name, Moments]:
        absent = self.absent | other.absent
        if len(absent) * crossed**2 > MOST_ABSENT or self.lost(absent) or other.lost(absent):
            return {}
        both = self.absent.keys() & other.absent.keys()
        return absent | {name: self.absent[name].merge(other.absent[name]) for name in both}

    def merged_squared(self, other: Moments) -> Moments | None:
        if self.squared is None:
            return None if other.squared is None else other.merged_squared(self)
        if other.squared is not None:
            return self.squared.merge(other.squared)
        if other.sample.weighted:
            return None
        names = {name for name, _ in self.squared.keys}  # weights of 1 are their own squares
        at = [j for j, (name, _) in enumerate(other.keys) if name in names]
        vectors = other.shift[at], other.tallies[at], other.sums[at], other.squares[at]
        keys = [other.keys[j] for j in at]
        return self.squared.merge(Moments(other.sample, keys, *vectors, np.empty((0, len(at)))))

    def lost(self, names: Iterable[Name]) -> list[Name]:
        """Those of these numbers that have gaps, but are not in `absent`."""
        return [n for n in names if (n, MISSING) in self.position and n not in self.absent]

    def require_absent(self, names: Iterable[Name]) -> Moments:
        """These moments, if they can describe these supplementary numbers without the rows."""
        if lost := self.lost(names):
            raise DataError(
                f"The supplementary numbers {listing(lost)} have gaps. Batches and streams can "
                "describe such numbers only by keeping cross-products for each, which a saved "
                f"model lacks and which may take {8 * MOST_ABSENT / 1e6:g} MB in all. Call `fit` "
                "on a table or a file, or leave them out and add them later by "
                "`with_supplementary`."
            )
        return self

    def aligned(self, keys: list[Key], crossed: int) -> Moments:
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
        return replace(
            self, keys=keys, shift=shift, tallies=tallies, sums=sums, squares=squares, cross=cross
        )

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

    def moved(self, by: Array) -> Moments:
        """The moments after adding `by` to the numbers where they are present."""
        observed = self.observed()
        by = np.where(observed > 0, by, 0.0)
        if not by.any():
            return self
        crossed, (gappy, flags) = len(self.cross), self.flags
        sums = self.sums + by * observed
        cross = np.array([self.sums[:crossed], by[:crossed]]).T @ np.array([by, sums])
        cross += self.cross
        if gappy.size:
            cross[:, gappy] -= self.cross[:, flags] * by[gappy]
            gappy, flags = gappy[gappy < crossed], flags[gappy < crossed]
            cross[gappy] -= cross[flags] * by[gappy, None]
        squares = self.squares + by * (self.sums + sums)
        return replace(self, shift=self.shift - by, sums=sums, squares=squares, cross=cross)


def summarise(batch: Batch) -> Moments:
    """The moments of a batch."""
    numbers, sample = Shifted(batch), Sample.of(batch)
    of_numbers = numbers.shift, numbers.tallies, numbers.sums, numbers.squares
    if not (batch.crossed.levels or batch.others.levels):
        return Moments(sample, numbers.keys, *of_numbers, numbers.cross)

    cross, totals, tallies = burt(batch)
    own, count, height = numbers.crossed, len(numbers.keys), len(cross)
    if count:
        in_levels = numbers.by_level(batch.crossed, count)
        in_other_levels = numbers.by_level(batch.others, own)
        top = np.hstack([numbers.cross, in_levels[:, :own].T, in_other_levels.T])
        cross = np.vstack([top, np.hstack([in_levels, cross])]) if height else top
    keys = numbers.keys + batch.crossed.indicators + batch.others.indicators
    vectors = np.hstack([of_numbers, [np.zeros(len(totals)), tallies, totals, totals]])

    # So far numbers come before levels. Crossed columns now go first, and unused levels go.
    order = np.r_[:own, count : count + height, own:count, count + height : len(keys)]
    kept = (order < count) | (vectors[1, order] > 0)
    order = order[kept]
    if not np.array_equal(order, np.arange(len(keys))):
        cross = cross[kept[: len(cross)]].take(order, axis=1)
    shift, tallies, sums, squares = vectors.take(order, axis=1)
    keys = [keys[j] for j in order.tolist()]
    return Moments(sample, keys, shift, tallies, sums, squares, cross)


def summarise_for_fit(batch: Batch, survey: bool) -> Moments:
    """With what describes numbers that have gaps, and what tests need of `survey` weights."""
    moments = summarise(batch)
    gappy = moments.lost(batch.watched)
    if len(gappy) * len(moments.cross) ** 2 > MOST_ABSENT:
        gappy = []
    absent = {name: summarise(_crossed_rows(batch, batch.lacks(name))) for name in gappy}
    return replace(moments, absent=absent, squared=under_squared_weights(batch) if survey else None)


def under_squared_weights(batch: Batch) -> Moments | None:
    """The sums and squares of the levels and the supplementary numbers, with weights w².

    Active numbers are spared the pass: they make the axes, so their tests only rank them.
    """
    crossed, others = batch.crossed, batch.others
    if batch.weights is None or not (crossed.levels or others.width or batch.described):
        return None
    numbers = others.numbers
    if own := batch.watched[: len(batch.watched) - len(others.names)]:
        numbers = np.hstack([crossed.select(own).dense(slice(None)), others.dense(slice(None))])
    codes = np.vstack([crossed.codes, others.codes])
    tested = Block(batch.watched, numbers, crossed.levels | others.levels, codes)
    with np.errstate(over="ignore"):  # of Σw⁴, which nothing reads
        return summarise(Batch(Block.empty(len(batch)), tested, np.square(batch.weights)))


def _crossed_rows(batch: Batch, mask: Array) -> Batch:
    rows = np.flatnonzero(mask)
    weights = None if batch.weights is None else batch.weights[rows]
    return Batch(batch.crossed.take(rows), Block.empty(len(rows)), weights)
