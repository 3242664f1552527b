"""Structured data analysis: the subclouds that a factor cuts out of the cloud of rows."""

import operator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

from factormap.arguments import check_choice, check_level
from factormap.core.batch import Array
from factormap.errors import DataError
from factormap.interpret.arguments import testable
from factormap.interpret.grouping import Group, Grouping, merge_groups
from factormap.model import tables
from factormap.model.cloud import Tables
from factormap.model.model import Fitted, Model, model_of
from factormap.model.placing import Placer
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, Table


@dataclass(frozen=True)
class Subclouds:
    """For each group: its rows, Σw, Σw², its mean point, and the covariances of pairs of axes."""

    grouping: Grouping
    groups: list[Group]
    rows: Array
    weights: Array
    squared_weights: Array
    means: Array
    covariances: Array

    @classmethod
    def of(cls, model: Model, X: Any, by: Any, sample_weight: Any, pairs: Array) -> Subclouds:
        table, sample_weight = model.rows.counted(X, sample_weight, reread=False)
        return table.on_trust(partial(cls._of_table, model, table, by, sample_weight, pairs))

    @classmethod
    def _of_table(
        cls, model: Model, table: Table, by: Any, sample_weight: Any, pairs: Array
    ) -> Subclouds:
        table, placer = model.rows.weighted(table, sample_weight)
        placer = replace(placer, index=None, distances=False)
        grouping = Grouping.of(by, table, model, placer.coder.plan)
        function, merge = (
            partial(_sums, placer, grouping, pairs),
            partial(merge_groups, operator.add),
        )
        found = fold(table, placer.names + grouping.columns, function, merge) or {}
        if not (groups := grouping.sorted(found)):
            raise DataError("The table has no row with a place on the axes.")
        sums = np.array([found[group] for group in groups])
        rows, weights, squared = sums[:, :3].T
        means, products = np.hsplit(sums[:, 3:] / weights[:, None], [model.n_components])
        covariances = products - means[:, pairs[:, 0]] * means[:, pairs[:, 1]]
        return cls(grouping, groups, rows, weights, squared, means, covariances)

    def sizes(self, model: Model) -> Array:
        """The observations that each group stands for: with survey weights, its effective size."""
        if not model.method.frequency_weights:
            return np.asarray(self.weights**2 / self.squared_weights)
        return np.asarray(self.weights * np.nan_to_num(model.solution.unit, nan=1.0))

    @property
    def index(self) -> pd.MultiIndex:
        titles = self.grouping.titles
        if len(titles) == 1:
            return tables.category_index([(titles[0], level) for (level,) in self.groups])
        sides = zip(titles, zip(*self.groups, strict=True), strict=True)
        return tables.in_listed_order([pd.Index(levels, name=title) for title, levels in sides])


def _sums(placer: Placer, grouping: Grouping, pairs: Array, chunk: Chunk) -> dict[Group, Array]:
    placed, (codes, groups) = placer(chunk), grouping.split(chunk)
    masses, values = placed.masses, np.nan_to_num(placed.values).T
    weighted = values * masses
    totals = [np.bincount(codes, own) for own in (masses > 0, masses, masses**2, *weighted)]
    totals += [np.bincount(codes, weighted[a] * values[b]) for a, b in pairs]
    return {group: own for group, own in zip(groups, np.array(totals).T, strict=True) if own[0]}


def variances(model: Fitted, X: Any, by: Any, sample_weight: Any = None) -> Tables:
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
    model = model_of(model)
    axes = np.arange(model.solution.count)
    clouds = Subclouds.of(model, X, by, sample_weight, np.column_stack([axes, axes]))
    shares, own = clouds.weights / clouds.weights.sum(), np.maximum(clouds.covariances, 0.0)
    size = clouds.sizes(model).sum()
    if not model.method.frequency_weights:
        size = clouds.weights.sum() ** 2 / clouds.squared_weights.sum()
    centred = clouds.means - shares @ clouds.means
    between, within = shares @ centred**2, shares @ own
    rows = {}
    if len(clouds.grouping.titles) > 1:
        factors = [_design(side, shares) for side in zip(*clouds.groups, strict=True)]
        for title, factor in zip(clouds.grouping.titles, factors, strict=True):
            rows[f"between {title}"] = _explained(factor, centred, shares)
        rows["additive"] = _explained(sparse.hstack(factors, "csr"), centred, shares)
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
        counts=pd.Series(shares * size, clouds.index, name="count"),
        means=tables.on_axes(clouds.means, clouds.index),
        variances=tables.on_axes(own, clouds.index),
    )


def _design(levels: tuple[str, ...], shares: Array) -> Any:
    """Cells × a factor's levels, weighted so that the columns are orthonormal."""
    codes = pd.factorize(np.array(levels, object))[0]
    values = np.sqrt(shares / np.bincount(codes, shares)[codes])
    return sparse.csr_array((values, (np.arange(len(codes)), codes)))


def _explained(design: Any, points: Array, shares: Array) -> Array:
    """The variance of the weighted least-squares fit of each axis."""
    solve = partial(lsqr, design, atol=1e-12, btol=1e-12, conlim=0, iter_lim=10 * design.shape[1])
    fits = (
        design @ solve(axis / (np.linalg.norm(axis) or 1))[0] for axis in points.T * np.sqrt(shares)
    )
    return np.asarray([fit @ fit for fit in fits] * (shares @ points**2))


def ellipses(
    model: Fitted,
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
        its mean point at `level`, with the divisor n or n − 1. With survey weights, n is the
        group's own (Σw)²/Σw².

    Returns
    -------
    DataFrame
        `center_x`, `center_y`, `semi_major`, `semi_minor`, the major axis's `angle` in radians, and
        the group's number of `rows`.
    """
    model = model_of(model)
    check_choice("kind", kind, ["concentration", "confidence", "confidence_unbiased"])
    plane, radius = check_plane(model, axes), squared_radius(level)
    if kind != "concentration":
        testable(model)
    pairs = np.array(list(product(plane, plane)))
    clouds = Subclouds.of(model, X, by, sample_weight, pairs)
    counts = clouds.sizes(model) - (kind == "confidence_unbiased")
    spreads = 4.0 if kind == "concentration" else radius / np.where(counts > 1e-9, counts, np.nan)
    covariances = clouds.covariances.reshape(-1, 2, 2) * np.reshape(spreads, (-1, 1, 1))
    return ellipse_table(clouds.means[:, plane], covariances, clouds.index).assign(
        rows=clouds.rows.astype(int)
    )


def check_plane(model: Model, axes: Any) -> list[int]:
    """Two axes counted from 1, as positions."""
    known = range(1, model.solution.count + 1)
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
