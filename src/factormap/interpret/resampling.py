"""The bootstrap. A replicate is a reweighting of the rows, so nothing is read or coded again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from factormap.core.batch import Array, Batch
from factormap.core.covariance import Margins, MomentCovariance
from factormap.core.moments import Moments, summarise
from factormap.core.threads import in_threads
from factormap.data.coder import Coder
from factormap.data.settings import check_choice, check_count, check_level
from factormap.data.table import Chunk, Table
from factormap.engines.folding import fold
from factormap.engines.local import each
from factormap.errors import DataError
from factormap.interpret.grouping import merge_groups
from factormap.interpret.structured import check_plane, ellipse_table, squared_radius
from factormap.methods.base import Analysis
from factormap.results import tables
from factormap.results.roles import Columns, Role
from factormap.results.solution import Problem

MOST_ROWS = 20_000
"""More rows than this are dealt at random into `HANDS`, which are resampled in their place."""
HANDS = 200
MOST_COLUMNS = 1000

Resample = Callable[[np.random.Generator], Moments]


@dataclass(frozen=True, repr=False)
class Bootstrap:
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

    model: Analysis
    level: float
    eigenvalues: pd.DataFrame
    coordinates: pd.DataFrame
    replicates: Array

    def ellipses(self, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """A confidence ellipse for each point, with the columns of `factormap.ellipses`."""
        plane = check_plane(self.model, axes)
        centres = self.coordinates.to_numpy()[:, plane]
        errors = self.replicates[:, :, plane] - centres
        seen = np.maximum((~np.isnan(errors[:, :, 0])).sum(axis=0), 1)
        errors = np.nan_to_num(errors)
        squares = np.einsum("rpa,rpb->pab", errors, errors) / seen[:, None, None]
        return ellipse_table(centres, squares * squared_radius(self.level), self.coordinates.index)

    def __repr__(self) -> str:
        title = f"Bootstrap of {len(self.replicates):,} replicates, {self.level:.0%} intervals"
        return f"{title}\n{self.eigenvalues}"


def bootstrap(
    model: Analysis,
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
    solution, plan = model._solution, model._plan
    check_count("replicates", replicates, 2)
    check_level(level)
    check_choice("align", align, ["axes", "procrustes"])
    if (
        "roots" in solution.extras
        or plan.masses
        or solution.imputer
        or len(solution.margins.keys) > MOST_COLUMNS
    ):
        raise DataError(
            "`bootstrap` takes neither the Burt and joint variants, frequency groups, imputation, "
            f"nor more than {MOST_COLUMNS:,} columns and categories."
        )
    data = model._as_counts(X)
    model._rows.check(data, sample_weight)
    table, placer = model._rows.weighted(data, sample_weight)
    table.settle(placer.coder.names)
    resample = _resampler(model, table, placer.coder, seed)
    shown = solution.columns.where(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY)

    def replicate(random: np.random.Generator) -> tuple[Array, Array]:
        return _analysed(model, resample(random), shown, align == "procrustes")

    found = in_threads(replicate, np.random.default_rng(seed).spawn(replicates))
    values, points = (np.array(part) for part in zip(*found, strict=True))
    own = solution.eigenvalues[: solution.count]
    high, low = np.quantile(values / own, [(1 + level) / 2, (1 - level) / 2], axis=0)
    with np.errstate(divide="ignore"):  # an axis that some replicates lack has no upper bound
        intervals = {
            "standard_error": values.std(axis=0, ddof=1),
            "lower": own / high,
            "upper": own / low,
        }
    keys = [(name, level or "") for name, level in (solution.margins.keys[j] for j in shown)]
    estimates = _points(
        model,
        solution.covariances[shown],
        solution.variances,
        solution.margins,
        solution.scale,
        shown,
    )
    return Bootstrap(
        model,
        level,
        pd.DataFrame({"eigenvalue": own} | intervals, solution.dimensions),
        tables.on_axes(
            estimates / solution.columns.presence[shown, None], tables.category_index(list(keys))
        ),
        points,
    )


def _resampler(model: Analysis, table: Table, coder: Coder, seed: int) -> Resample:
    sample, counted = model._solution.margins.sample, model._counts_rows
    if not table.distributed and (sample.rows <= MOST_ROWS or counted):
        batch = Batch.stack(list(each(table, coder.names, coder.batch)))
        if coder.plan.settings.counts:
            return partial(_resample_counts, batch)
        return partial(_resample_rows, batch, counted)
    if counted and sample.weight != sample.rows:
        raise DataError("On Spark, `bootstrap` takes neither frequency weights nor counts.")
    merge = partial(merge_groups, Moments.merge)
    hands = fold(table, coder.names, partial(_deal, coder, seed), merge) or {}
    whole = reduce(Moments.merge, hands.values())
    parts = [hands[hand].aligned(whole.keys, len(whole.cross)) for hand in sorted(hands)]
    parts = [part.moved(part.shift - whole.shift) for part in parts]
    sums = {
        name: np.array([getattr(part, name) for part in parts])
        for name in ("sums", "squares", "cross")
    }
    return partial(_resample_hands, whole, np.array([part.sample.weight for part in parts]), sums)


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


def _resample_counts(batch: Batch, random: np.random.Generator) -> Moments:
    assert batch.weights is not None
    active, others = (
        random.poisson(block.dense(slice(None)) * batch.weights[:, None])
        for block in (batch.crossed, batch.others)
    )
    totals = np.maximum(active.sum(axis=1), 1)[:, None]
    blocks = (
        replace(batch.crossed, numbers=active / totals),
        replace(batch.others, numbers=others / totals),
    )
    return summarise(Batch(*blocks).take(np.flatnonzero(active.any(axis=1)), totals[:, 0] * 1.0))


def _deal(coder: Coder, seed: int, chunk: Chunk) -> dict[int, Moments]:
    batch = coder.batch(chunk)
    hands = np.random.default_rng([seed, chunk.offset, len(chunk)]).integers(HANDS, size=len(batch))
    rows = np.split(np.argsort(hands, kind="stable"), np.cumsum(np.bincount(hands))[:-1])
    return {
        hand: summarise(batch.take(own, batch.weights)) for hand, own in enumerate(rows) if own.size
    }


def _resample_hands(
    whole: Moments, weights: Array, sums: dict[str, Array], random: np.random.Generator
) -> Moments:
    drawn = np.bincount(random.integers(len(weights), size=len(weights)), minlength=len(weights))
    totals: dict[str, Any] = {
        name: np.tensordot(drawn * 1.0, values, 1) for name, values in sums.items()
    }
    return replace(
        whole, sample=replace(whole.sample, weight=float(drawn @ weights)), absent={}, **totals
    )


def _points(
    model: Analysis, products: Array, variances: Array, margins: Margins, scale: Array, at: Array
) -> Array:
    """Coordinates from covariances with the axes. Outside MCA, a category is at its mean point."""
    at_mean = ~margins.is_number[at] & model._takes_numbers
    spreads = np.where(at_mean[:, None], 1.0, np.sqrt(variances / model._solution.inflation))
    return np.asarray(
        products / np.where(at_mean, margins.centre[at], scale[at])[:, None] / spreads
    )


def _analysed(model: Analysis, moments: Moments, shown: Array, rotate: bool) -> tuple[Array, Array]:
    """A replicate's eigenvalues, and its points on axes that are matched with the model's."""
    solution = model._solution
    keys, count, full = solution.margins.keys, solution.count, solution.columns
    covariance = MomentCovariance(moments)
    margins = covariance.margins
    at = np.array([margins.position.get(key, -1) for key in keys])
    noise = margins.noise(model._plan.single)
    at[(margins.variance <= noise)[at]] = -1  # a level that was not drawn, or no longer varies
    roles = np.zeros(len(margins.keys), np.int8)
    roles[at[at >= 0]] = full.roles[at >= 0]
    columns = Columns(margins, roles, (order := at[full.order])[order >= 0])
    values, points = np.zeros(count), np.full((len(shown), count), np.nan)
    if not columns.active.size:
        return values, points
    problem = Problem(covariance, columns, noise, solution.size, solution.ddof)
    metric = model._metric(problem)
    root = metric.root(columns.active)
    spectrum = covariance.spectrum(columns.active, root, noise, count + 2)
    axes = spectrum.vectors[:, : count + 2]
    variances = spectrum.values[: axes.shape[1]]
    values[: len(variances)] = variances[:count] * solution.inflation
    if len(variances) < count:
        return values, points

    overlaps = axes.T @ solution.axes[at[full.active] >= 0]
    if rotate:
        left, _, right = np.linalg.svd(overlaps[:count])
        turn = np.pad(left @ right, [(0, len(variances) - count), (0, 0)])
    else:
        turn, matched = np.zeros_like(overlaps), linear_sum_assignment(-np.abs(overlaps))
        turn[matched] = np.sign(overlaps[matched])
    drawn = at[shown] >= 0
    own = at[shown][drawn]
    products = (
        covariance.times(columns.active, axes * root[:, None], own) / columns.presence[own, None]
    )
    points[drawn] = _points(model, products, variances, margins, metric.scale, own) @ turn
    return values, points
