"""Structured data analysis: the subclouds that a factor cuts out of the cloud of rows."""

import operator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.core.moments import Sample
from factormap.data.settings import check_choice, check_level
from factormap.data.table import Chunk, Table
from factormap.engines.folding import fold
from factormap.engines.projecting import Placer
from factormap.errors import DataError
from factormap.interpret.arguments import check_model, rows_of, solution_of
from factormap.interpret.grouping import Group, Grouping, merge_groups
from factormap.methods.base import Analysis
from factormap.results import tables
from factormap.results.cloud import Tables


@dataclass(frozen=True)
class Subclouds:
    """For each group: its rows, its share of the weight, its mean point and its covariances."""

    grouping: Grouping
    groups: list[Group]
    rows: Array
    shares: Array
    size: float
    means: Array
    covariances: Array

    @classmethod
    def of(cls, model: Analysis, X: Any, by: Any, sample_weight: Any) -> "Subclouds":
        check_model(model)
        table, sample_weight = rows_of(model, X, sample_weight, reread=False)
        return table.on_trust(partial(cls._of_table, model, table, by, sample_weight))

    @classmethod
    def _of_table(cls, model: Analysis, table: Table, by: Any, sample_weight: Any) -> "Subclouds":
        table, placer = model._rows.weighted(table, sample_weight)
        placer = replace(placer, index=None, distances=False)
        grouping = Grouping.of(by, table, placer.coder.plan.bins)
        function, merge = partial(_sums, placer, grouping), partial(merge_groups, operator.add)
        found = fold(table, placer.names + grouping.columns, function, merge) or {}
        if not (groups := grouping.sorted(found)):
            raise DataError("The table has no row with a place on the axes.")
        sums, count = np.array([found[group] for group in groups]), model.n_components_
        rows, weights, squared = sums[:, :3].T
        means = sums[:, 3 : 3 + count] / weights[:, None]
        products = sums[:, 3 + count :].reshape(-1, count, count) / weights[:, None, None]
        sample = Sample(int(rows.sum()), weights.sum(), squared.sum(), {})
        size = sample.size(model._counts_rows)
        covariances = products - means[:, :, None] * means[:, None]
        return cls(grouping, groups, rows, weights / weights.sum(), size, means, covariances)

    @property
    def index(self) -> pd.MultiIndex:
        titles = self.grouping.titles
        if len(titles) == 1:
            return tables.category_index([(titles[0], level) for (level,) in self.groups])
        sides = zip(titles, zip(*self.groups, strict=True), strict=True)
        return tables.in_listed_order([pd.Index(levels, name=title) for title, levels in sides])


def _sums(placer: Placer, grouping: Grouping, chunk: Chunk) -> dict[Group, Array]:
    placed, (codes, groups) = placer(chunk), grouping.split(chunk)
    masses, values = placed.masses, np.nan_to_num(placed.values).T
    weighted = values * masses
    totals = [np.bincount(codes, own) for own in (masses > 0, masses, masses**2, *weighted)]
    totals += [np.bincount(codes, a * b) for a in weighted for b in values]
    return {group: own for group, own in zip(groups, np.array(totals).T, strict=True) if own[0]}


def variances(model: Analysis, X: Any, by: Any, sample_weight: Any = None) -> Tables:
    """Split the variance of each axis between and within the groups of a factor.

    Parameters
    ----------
    by : column name, two column names to cross, a fitted `HCPC`, or a label for each row

    Returns
    -------
    Tables
        `decomposition` has the rows between, within, total and eta2. With two factors it also has
        each alone, the best `additive` fit of the mean points, and the `interaction` that this
        leaves. `counts`, `means` and `variances` describe each group.
    """
    clouds = Subclouds.of(model, X, by, sample_weight)
    shares, own = clouds.shares, np.maximum(np.diagonal(clouds.covariances, 0, 1, 2), 0.0)
    centred = clouds.means - shares @ clouds.means
    between, within = shares @ centred**2, shares @ own
    rows = {}
    if len(clouds.grouping.titles) > 1:
        factors = [
            pd.get_dummies(pd.Index(side), dtype=float).to_numpy()
            for side in zip(*clouds.groups, strict=True)
        ]
        for title, factor in zip(clouds.grouping.titles, factors, strict=True):
            rows[f"between {title}"] = _explained(factor, centred, shares)
        rows["additive"] = _explained(np.hstack(factors), centred, shares)
        rows["interaction"] = np.maximum(between - rows["additive"], 0.0)
    total = between + within
    rows |= {
        "between": between,
        "within": within,
        "total": total,
        "eta2": tables.ratio(between, total),
    }
    return Tables(
        f"Variances by {' × '.join(map(str, clouds.grouping.titles))}",
        decomposition=tables.on_axes(np.array(list(rows.values())), pd.Index(list(rows))),
        counts=pd.Series(shares * clouds.size, clouds.index, name="count"),
        means=tables.on_axes(clouds.means, clouds.index),
        variances=tables.on_axes(own, clouds.index),
    )


def _explained(design: Array, points: Array, shares: Array) -> Array:
    roots = np.sqrt(shares)[:, None]
    effects = np.linalg.lstsq(design * roots, points * roots)[0]
    return np.asarray(shares @ (design @ effects) ** 2)


def ellipses(
    model: Analysis,
    X: Any,
    by: Any,
    kind: str = "concentration",
    *,
    axes: tuple[int, int] = (1, 2),
    level: float = 0.95,
    sample_weight: Any = None,
) -> pd.DataFrame:
    """An ellipse for each group, in a plane of the cloud of rows.

    Parameters
    ----------
    by : column name, two column names to cross, a fitted `HCPC`, or a label for each row
    kind : {"concentration", "confidence", "confidence_unbiased"}
        Two standard deviations, which hold 86% of a normal subcloud; or a confidence region for
        its mean point at `level`, with the divisor n or n − 1.

    Returns
    -------
    DataFrame
        `center_x`, `center_y`, `semi_major`, `semi_minor`, the major axis's `angle` in radians, and
        the group's number of `rows`.
    """
    check_choice("kind", kind, ["concentration", "confidence", "confidence_unbiased"])
    plane, radius = check_plane(model, axes), squared_radius(level)
    clouds = Subclouds.of(model, X, by, sample_weight)
    counts = clouds.shares * clouds.size - (kind == "confidence_unbiased")
    spreads = 4.0 if kind == "concentration" else radius / np.where(counts > 1e-9, counts, np.nan)
    covariances = clouds.covariances[:, plane][:, :, plane] * np.reshape(spreads, (-1, 1, 1))
    return ellipse_table(clouds.means[:, plane], covariances, clouds.index).assign(
        rows=clouds.rows.astype(int)
    )


def check_plane(model: Analysis, axes: Any) -> list[int]:
    """Two axes counted from 1, as positions."""
    known = range(1, solution_of(model).count + 1)
    pair = list(axes) if np.iterable(axes) else []
    if len(pair) != 2 or not all(np.isscalar(a) and a in known for a in pair) or pair[0] == pair[1]:
        raise DataError(f"A plane needs two different axes from 1 to {len(known)}; got {axes!r}.")
    return [int(axis) - 1 for axis in pair]


def squared_radius(level: float) -> float:
    """The quantile of χ² with two degrees of freedom."""
    return float(-2 * np.log1p(-check_level(level)))


def ellipse_table(centres: Array, covariances: Array, index: pd.Index) -> pd.DataFrame:
    """The ellipses at one standard deviation of some 2 × 2 covariances."""
    xx, yy, xy = covariances[:, 0, 0], covariances[:, 1, 1], covariances[:, 0, 1]
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    table = {
        "center_x": centres[:, 0],
        "center_y": centres[:, 1],
        "semi_major": np.sqrt(np.maximum(mean + spread, 0.0)),
        "semi_minor": np.sqrt(np.maximum(mean - spread, 0.0)),
        "angle": np.arctan2(2 * xy, xx - yy) / 2,
    }
    return pd.DataFrame(table, index)
