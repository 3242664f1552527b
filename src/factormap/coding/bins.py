"""Classes for numbers, dates and times: from weighted quantiles, or from edges that are given."""

import datetime as dt
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from factormap.coding.settings import MOST_BINS
from factormap.core.batch import Array, Name
from factormap.errors import DataError, listing
from factormap.sources.values import MICROSECONDS_A_DAY, TEMPORAL, Coded, Type, as_numbers, label

POINTS = 2**16


@dataclass(frozen=True)
class Bins:
    """Classes that are closed on the right; the first and the last are unbounded."""

    cuts: Array
    labels: list[str]
    type: Type
    zone: str | None
    """The time zone in which dates are given and shown."""

    @classmethod
    def given(cls, name: Name, edges: list[Any], stored: Type, zone: str | None) -> Bins:
        bins = cls(np.empty(0), ["all"], stored, zone)
        try:
            cuts = np.array([bins._number(edge, name) for edge in edges], dtype=float)
        except TypeError, ValueError, pa.ArrowException:
            cuts = np.array([np.nan])
        finite = cuts[np.isfinite(cuts)]
        if np.isnan(cuts).any() or (np.diff(finite) <= 0).any() or len(finite) > MOST_BINS:
            raise DataError(
                f"`bins` gives {name!r} the edges {listing(edges)}. They must increase, and be "
                f"{stored if stored in TEMPORAL else 'number'}s like the column."
            )
        # In float32, 0.1 lies above the edge 0.1.
        return bins.at(finite.astype("f4").astype(float) if stored is Type.SINGLE else finite)

    def at(self, cuts: Array) -> Bins:
        """The classes of the same column, with these cuts."""
        texts = [label(self._value(cut)) for cut in cuts.tolist()]
        if self.type not in TEMPORAL:
            shortened = [text if len(text) <= 13 else f"{float(text):.6g}" for text in texts]
            texts = shortened if len(set(shortened)) == len(cuts) else texts
        if len(set(texts)) < len(cuts):
            texts = [repr(cut) for cut in cuts.tolist()]
        inner = [f"({low}, {high}]" for low, high in pairwise(texts)]
        labels = [f"<= {texts[0]}", *inner, f"> {texts[-1]}"] if texts else ["all"]
        return replace(self, cuts=cuts, labels=labels)

    def code(self, values: Array) -> Coded:
        codes: Array = np.zeros(len(values), np.int8 if len(self.cuts) < 127 else np.int16)
        # A value at an edge stays below it, whichever type rounded it.
        cuts = self.cuts + 4e-16 * np.abs(self.cuts)
        if values.dtype == np.float32 or self.type is Type.SINGLE:
            values, cuts = values.astype("f4", copy=False), self.cuts.astype("f4")
        for cut in cuts:  # a few vectorised comparisons beat one binary search
            codes += values > cut
        codes[np.isnan(values)] = -1
        return Coded(codes, self.labels)

    def trimmed(self, seen: Container[str]) -> Bins:
        """Without empty outer classes, so that a new extreme value joins the nearest class."""
        used = [i for i, level in enumerate(self.labels) if level in seen] or [0]
        first, last = used[0], used[-1]
        return replace(self, cuts=self.cuts[first:last], labels=self.labels[first : last + 1])

    @property
    def edges(self) -> Array:
        edges = [-np.inf, *map(self._value, self.cuts.tolist()), np.inf]
        return np.array(edges, dtype=object if self.type in TEMPORAL else float)

    def typical(self) -> dict[str, Any]:
        """A value in each class: its upper edge, or for the last, one step past the last edge."""
        cuts = self.cuts.tolist()
        step = cuts[-1] - cuts[-2] if len(cuts) > 1 else 1 / 24 if self.type is Type.TIME else 1
        values = [*cuts, cuts[-1] + step] if cuts else []
        return dict(zip(self.labels, map(self._value, values), strict=False))

    def _value(self, number: float) -> Any:
        """A cut in the column's own type."""
        if self.type not in TEMPORAL:
            return np.float32(number) if self.type is Type.SINGLE else number
        elapsed = round(float(np.clip(number, -700_000, 2_900_000)) * MICROSECONDS_A_DAY)
        if self.type is Type.DURATION:
            return pd.Timedelta(np.timedelta64(elapsed, "us"))
        moment = pd.Timestamp(np.datetime64(elapsed, "us"))
        if self.zone is not None:
            return moment.tz_localize("UTC").tz_convert(self.zone)
        return moment if self.type is Type.DATE else moment.time()

    def _number(self, edge: Any, name: Name) -> float:
        number = isinstance(edge, Real) and not isinstance(edge, np.timedelta64)
        if self.type not in TEMPORAL or (number and np.isinf(edge)):
            return float(edge)
        if number:
            raise TypeError
        if self.type is Type.TIME:
            edge = dt.time.fromisoformat(edge) if isinstance(edge, str) else edge
        elif self.type is Type.DURATION:
            edge = pd.Timedelta(edge)
        elif (edge := pd.Timestamp(edge)).tzinfo is None:
            edge = edge.tz_localize(self.zone)
        return float(as_numbers(pa.array([edge]), name)[0])


class Tally(NamedTuple):
    values: Array
    weights: Array
    tier: int = 0


@dataclass(frozen=True)
class Distribution:
    """A column's values and their weights, in parts that merge.

    It is exact until it holds `most` values. Past that, a part is thinned to its values at `POINTS`
    evenly spaced ranks, which moves no rank by more than 1/(2 POINTS) of its weight. Only four
    parts of one tier are pooled and thinned again, so a billion rows pass through some 8 tiers,
    and an edge stays within 0.01% of its rank.
    """

    parts: list[Tally]
    most: float

    @classmethod
    def of(cls, values: Array, weights: Array | None, most: float) -> Distribution:
        present = np.isfinite(values)
        part = Tally(*_tallied(values[present], None if weights is None else weights[present]))
        return cls([part], most)

    def merge(self, other: Distribution) -> Distribution:
        parts = self.parts + other.parts
        full = sum(len(part.values) for part in parts) > min(self.most, other.most)
        if not full and len(parts) < 64:
            return Distribution(parts, self.most)
        if not full:  # exact still, and smaller if values repeat
            return Distribution([Tally(*_pooled(parts))], self.most)
        tiers = defaultdict(list)
        for part in parts:
            tiers[part.tier].append(_thinned(part))
        for tier in range(max(tiers) + 1):
            if len(tiers[tier]) >= 4:
                tiers[tier + 1].append(_thinned(Tally(*_pooled(tiers.pop(tier)), tier + 1)))
        return Distribution([part for own in tiers.values() for part in own], 0)

    def cuts(self, count: int) -> Array:
        """The smallest values that reach each multiple of 1/count of the weight.

        A value that holds 1/count of the weight alone is cut off from both its neighbours.
        """
        values, weights = _pooled(self.parts)
        if not values.size:
            return values
        # Values that differ only by rounding, like 0.1 + 0.2 and 0.3, are one value.
        last = np.append(np.diff(values) > 1e-15 * np.abs(values[1:]), True)
        values, reached = values[last], np.cumsum(weights)[last]
        weights = np.diff(reached, prepend=0.0)
        step, slack = reached[-1] / count, 1e-10 * reached[-1]
        heavy = np.flatnonzero(weights >= step - slack)
        quantiles = np.searchsorted(reached, step * np.arange(1, count) - slack)
        at = np.unique(np.concatenate([quantiles, heavy, heavy - 1]))
        return np.asarray(values[at[(at >= 0) & (at < len(values) - 1)]])


def _tallied(values: Array, weights: Array | None) -> tuple[Array, Array]:
    """The distinct values in order, and the weight of each."""
    values = values.astype(float, copy=False)
    if weights is None:
        distinct, counts = np.unique(values, return_counts=True)
        return distinct, counts.astype(float)
    order = np.argsort(values)
    values = values[order]
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf))
    return values[firsts], np.add.reduceat(weights[order], firsts) if firsts.size else values


def _pooled(parts: list[Tally]) -> tuple[Array, Array]:
    values = np.concatenate([part.values for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    return _tallied(values, None if (weights == 1).all() else weights)


def _thinned(part: Tally) -> Tally:
    if len(part.values) <= POINTS:
        return part
    reached = np.cumsum(part.weights)
    step = reached[-1] / POINTS
    values = part.values[np.searchsorted(reached, step * (np.arange(POINTS) + 0.5))]
    return Tally(values, np.broadcast_to(step, POINTS), part.tier)
