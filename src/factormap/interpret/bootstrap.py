"""The bootstrap. A replicate is a reweighting of the rows, so nothing is read or coded again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import call
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg.blas import daxpy
from scipy.optimize import linear_sum_assignment

from factormap.arguments import check_choice, check_count, check_level
from factormap.coding.coder import Coder
from factormap.core.batch import Array, Batch, Name
from factormap.core.moments import Moments, summarise
from factormap.core.threads import in_order, in_threads
from factormap.errors import DataError
from factormap.interpret.arguments import testable
from factormap.interpret.structured import check_plane, ellipse_table, squared_radius
from factormap.model import tables
from factormap.model.method import Method
from factormap.model.model import Fitted, Model, model_of
from factormap.model.overview import Summarised
from factormap.model.roles import SHOWN
from factormap.model.solution import Solution
from factormap.sources import spark
from factormap.sources.folding import fold
from factormap.sources.local import each
from factormap.sources.table import Chunk, Table

MOST_COLUMNS = 1000
MOST_ROWS = 20_000
"""More rows than this are dealt at random into `HANDS`, which are resampled in their place."""
HANDS = 200

Resample = Callable[[np.random.Generator], Moments]

SPARE_AXES = 2
"""A kept axis may change places with one of the next few."""


@dataclass(frozen=True, repr=False)
class Bootstrap(Summarised):
    """The replicates of an analysis.

    Attributes
    ----------
    eigenvalues : DataFrame
        Each kept axis's `eigenvalue`, `standard_error`, and the `lower` and `upper` ends of its
        interval: the basic interval on the log scale, which takes out the eigenvalues' bias.
    coordinates : DataFrame
        The model's own categories and variables; a variable has the level "".
    replicates : ndarray
        Replicates × those points × axes. NaN where a replicate lacks a category.
    """

    model: Model
    level: float
    eigenvalues: pd.DataFrame
    coordinates: pd.DataFrame
    replicates: Array

    def ellipses(self, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """A confidence ellipse for each point, with the columns of `factormap.ellipses`."""
        plane = check_plane(self.model, axes)
        centres = self.coordinates.to_numpy()[:, plane]
        errors = self.replicates[:, :, plane] - centres
        seen = (~np.isnan(errors[:, :, 0])).sum(axis=0)
        errors = np.nan_to_num(errors)
        squares = np.einsum("rpa,rpb->pab", errors, errors)
        squares /= np.where(seen > 0, seen, np.nan)[:, None, None]
        return ellipse_table(centres, squares * squared_radius(self.level), self.coordinates.index)

    def overview(self) -> tuple[str, pd.DataFrame, list[str]]:
        title = f"Bootstrap of {len(self.replicates):,} replicates, {self.level:.0%} intervals"
        return title, self.eigenvalues, []


def bootstrap(
    model: Fitted,
    X: Any,
    replicates: int = 1000,
    *,
    level: float = 0.95,
    align: str = "axes",
    seed: int = 0,
    sample_weight: Any = None,
) -> Bootstrap:
    """Intervals for the eigenvalues, and ellipses for the categories and variables.

    Parameters
    ----------
    X : table
        The rows that were fitted.
    align : {"axes", "procrustes"}
        Match each replicate's axes to the model's by order and sign; or also rotate them, which
        leaves out the uncertainty about their direction within the kept space.
    """
    model = model_of(model)
    solution, plan = testable(model), model.plan
    check_count("seed", seed, 0)
    check_count("replicates", replicates, 2)
    check_level(level)
    check_choice("align", align, ["axes", "procrustes"])
    if (
        not model.method.shows_eigenvalues
        or plan.masses
        or solution.imputer
        or len(solution.margins.keys) > MOST_COLUMNS
    ):
        raise DataError(
            "`bootstrap` takes neither the Burt and joint variants, frequency groups, imputation, "
            f"nor more than {MOST_COLUMNS:,} columns and categories."
        )
    data, sample_weight = model.rows.counted(X, sample_weight)
    model.rows.check(data, sample_weight)
    table, placer = model.rows.weighted(data, sample_weight)
    table.settle(placer.coder.names)
    resample = _resampler(model, table, placer.coder, seed)
    shown = solution.columns.where(*SHOWN)

    def replicate(random: np.random.Generator) -> tuple[Array, Array]:
        return _analysed(model, resample(random), shown, align == "procrustes")

    found = in_threads(replicate, np.random.default_rng(seed).spawn(replicates))
    values, points = (np.array(part) for part in zip(*found, strict=True))
    keys = [(name, own or "") for name, own in (solution.margins.keys[j] for j in shown)]
    intervals = _intervals(solution.eigenvalues[: solution.count], values, level)
    return Bootstrap(
        model,
        level,
        pd.DataFrame(intervals, solution.dimensions),
        tables.on_axes(_points(model.method, solution, shown), tables.category_index(list(keys))),
        points,
    )


def _intervals(own: Array, replicates: Array, level: float) -> dict[str, Array]:
    """An axis that too many replicates lack is left without a bound."""
    high, low = np.quantile(replicates / own, [(1 + level) / 2, (1 - level) / 2], axis=0)
    return {
        "eigenvalue": own,
        "standard_error": replicates.std(axis=0, ddof=1),
        "lower": tables.ratio(own, high),
        "upper": np.where(low > 0, tables.ratio(own, low), np.inf),
    }


# Drawing a sample: the moments of the same rows under other weights


def _resampler(model: Model, table: Table, coder: Coder, seed: int) -> Resample:
    """Read the table once, and return what draws samples from it."""
    sample, counted = model.solution.margins.sample, model.method.frequency_weights
    frequencies = counted and sample.weighted
    if table.distributed and frequencies:
        raise DataError("On Spark, `bootstrap` takes neither frequency weights nor counts.")
    if table.distributed or (sample.rows > MOST_ROWS and not frequencies):
        return _dealt(table, coder, seed)
    batch = Batch.stack(list(each(table, coder.names, coder.batch)))
    if coder.plan.settings.counts:
        return partial(_resample_counts, batch, set(coder.plan.counts), model.solution.unit)
    return partial(_resample_rows, batch, counted)


def _dealt(table: Table, coder: Coder, seed: int) -> Resample:
    found = fold(table, coder.names, partial(_deal, coder, seed), _Hands.merge)
    hands = found.summarised() if found else {}
    whole = reduce(Moments.merge, hands.values())
    parts = []
    for hand in sorted(hands):  # one at a time, so that they are never held twice
        part = hands.pop(hand).aligned(whole.keys, len(whole.cross))
        parts.append(part.moved(part.shift - whole.shift))
    return partial(_resample_hands, whole, parts)


def _resample_rows(batch: Batch, counted: bool, random: np.random.Generator) -> Moments:
    """Draw the rows again; or the observations, where a weight counts them."""
    weights, rows = batch.weights, len(batch)
    if counted and weights is not None:
        drawn = random.multinomial(max(2, round(weights.sum())), weights / weights.sum()) * 1.0
    else:
        drawn = np.bincount(random.integers(rows, size=rows), minlength=rows) * (
            1.0 if weights is None else weights
        )
    return summarise(batch.take(np.flatnonzero(drawn), drawn))


def _resample_counts(
    batch: Batch, counts: set[Name], unit: float, random: np.random.Generator
) -> Moments:
    """Draw each cell of a contingency table from a Poisson law. Measurements stay as they are.

    A count stands for `unit` observations, and it is those that are drawn.
    """
    assert batch.weights is not None
    blocks, totals = [], None
    for block in batch.crossed, batch.others:
        numbers, at = np.array(block.dense(slice(None)), float), [n in counts for n in block.names]
        cells = random.poisson(numbers[:, at] * batch.weights[:, None] * unit)
        totals = cells.sum(axis=1) * 1.0 if totals is None else totals
        numbers[:, at] = cells / np.maximum(totals, 1)[:, None]
        blocks.append(replace(block, numbers=numbers))
    assert totals is not None
    return summarise(Batch(blocks[0], blocks[1]).take(np.flatnonzero(totals), totals / unit))


@dataclass
class _Hands:
    """The summaries of the hands, or the calls that give them.

    A chunk's summaries can outweigh it many times, and several chunks wait at once. So they are
    taken only as they are merged.
    """

    due: dict[int, Callable[[], Moments]]
    moments: dict[int, Moments] = field(default_factory=dict)

    def summarised(self) -> dict[int, Moments]:
        self.moments, self.due = dict(self.pairs()), {}
        return self.moments

    def pairs(self) -> Iterator[tuple[int, Moments]]:
        yield from self.moments.items()
        yield from zip(self.due, in_order(call, self.due.values()), strict=True)

    def merge(self, other: _Hands) -> _Hands:
        """In place."""
        held = self.summarised()
        for hand, own in other.pairs():
            held[hand] = held[hand].merge(own) if hand in held else own
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """No row leaves a Spark executor."""
        return _Hands, ({}, self.summarised())


def _summary(batch: Batch, rows: Array) -> Moments:
    """A replicate needs no moments of the rows that lack a supplementary number."""
    return replace(summarise(batch.take(rows, batch.weights)), absent={})


def _deal(coder: Coder, seed: int, chunk: Chunk) -> _Hands:
    """Each partition has its own stream, and a chunk draws from its own stretch of it."""
    batch, stream = coder.batch(chunk), np.random.PCG64([seed, spark.partition()])
    hands = (stream.advance(chunk.offset).random_raw(len(batch)) % HANDS).astype(np.intp)
    rows = np.split(np.argsort(hands, kind="stable"), np.cumsum(np.bincount(hands))[:-1])
    return _Hands({j: partial(_summary, batch, own) for j, own in enumerate(rows) if own.size})


def _resample_hands(whole: Moments, parts: list[Moments], random: np.random.Generator) -> Moments:
    drawn = np.bincount(random.integers(len(parts), size=len(parts)), minlength=len(parts))
    totals: dict[str, Any] = {}
    for name in "sums", "squares", "cross":
        total = np.zeros(getattr(whole, name).size)
        for j in np.flatnonzero(drawn):
            total = daxpy(getattr(parts[j], name).ravel(), total, a=drawn[j])
        totals[name] = total.reshape(getattr(whole, name).shape)
    weight = float(drawn @ [part.sample.weight for part in parts])
    return replace(whole, sample=replace(whole.sample, weight=weight), **totals)


# Analysing a sample as the model was, on axes that are matched with the model's


def _analysed(model: Model, moments: Moments, shown: Array, rotate: bool) -> tuple[Array, Array]:
    """A sample's eigenvalues and points. An axis that it lacks is 0, and a point NaN."""
    solution, count = model.solution, model.n_components
    values, points = np.zeros(count), np.full((len(shown), count), np.nan)
    try:
        sample, at = model.solved_again(moments, count + SPARE_AXES)
    except DataError:  # nothing varies in this sample
        return values, points
    values[: sample.count] = sample.eigenvalues[:count]
    if sample.count >= count:
        overlaps, drawn = (
            sample.axes.T @ solution.axes[at[solution.columns.active] >= 0],
            at[shown] >= 0,
        )
        turn = _rotation(overlaps) if rotate else _matching(overlaps)
        points[drawn] = _points(model.method, sample, at[shown][drawn]) @ turn
    return values, points


def _points(method: Method, solution: Solution, at: Array) -> Array:
    """The coordinates of some columns. Those of a number with gaps are from its covariances."""
    numbers, lengths = solution.margins.is_number[at], solution.scale * solution.columns.presence
    points = solution.with_scores[at] / lengths[at, None] * np.sqrt(solution.inflation)
    if not numbers.all():
        points[~numbers] = method.placed(solution, at[~numbers])["coordinates"]
    return np.asarray(points)


def _matching(overlaps: Array) -> Array:
    """The signed permutation that brings a sample's axes nearest the model's."""
    turn, matched = np.zeros_like(overlaps), linear_sum_assignment(-np.abs(overlaps))
    turn[matched] = np.sign(overlaps[matched])
    return turn


def _rotation(overlaps: Array) -> Array:
    """The Procrustes rotation of a sample's first axes onto the model's."""
    found, kept = overlaps.shape
    left, _, right = np.linalg.svd(overlaps[:kept])
    return np.pad(left @ right, [(0, found - kept), (0, 0)])
