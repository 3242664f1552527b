"""What sets groups of rows apart, variable by variable."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from factormap.coding.coder import Coder
from factormap.coding.plan import Plan
from factormap.coding.planning import make_plan
from factormap.coding.resolving import resolved
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.core.batch import MISSING, Array, Batch, Block, Name
from factormap.core.design_effects import effect, effective_counts, link_effect, v_test
from factormap.core.moments import Moments, summarise, under_squared_weights
from factormap.errors import DataError
from factormap.inputs import as_table
from factormap.interpret.arguments import check_size
from factormap.interpret.grouping import Group, Grouping, merge_groups
from factormap.interpret.significance import anova_p, hypergeometric, normal_p, pearson, two_by_two
from factormap.model import tables
from factormap.model.cloud import Tables
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, Table
from factormap.sources.values import TEMPORAL

MOST_GROUPS = 1000


def describe_groups(
    X: Any,
    by: Any,
    *,
    variables: Any = None,
    ignore: Any = (),
    categorical: Any = (),
    numeric: Any = (),
    codebook: Any = None,
    ignore_rows: Any = None,
    weights: Name | None = None,
    frequency_weights: bool = False,
    sample_weight: Any = None,
) -> Tables:
    """Compare each group of rows with the whole table, in one pass.

    A number is described over its observed rows, and a missing answer is a level. The arguments
    that are not listed here are those of `FAMD`.

    Parameters
    ----------
    X : table
    by : column name, two column names, a fitted `HCPC`, or a label for each row
    variables : column names, optional
        By default, all the other columns.

    Returns
    -------
    Tables
        `chi2` and `eta2` rank the categorical and the numeric variables by their link with the
        groups. `categories` and `variables` are indexed by group, and sorted by `v_test` in each.
        `share_of_category` is the part of the category that is in the group, and `share_of_class`
        the part of the group that is in the category. Nothing is filtered out. For the clusters of
        a CA, the columns of counts are among the `categories`, with the level "".
    """
    table = as_table(X, reread=True)
    given = {"ignore": ignore, "categorical": categorical, "numeric": numeric, "weights": weights}
    given |= {"active": variables, "codebook": codebook, "ignore_rows": ignore_rows}
    settings = Settings.of(given, True, True)
    read = partial(_by_group, table, by, settings, sample_weight, not frequency_weights)
    grouping, plan, found = table.on_trust(read)
    if not 2 <= len(groups := grouping.sorted(found)) <= MOST_GROUPS:
        raise _count_error(len(groups))
    labels = pd.Index([" × ".join(group) for group in groups], name="group")
    if grouping.numbered:
        labels = labels.astype(int)
    description = _Description.of([found[group] for group in groups], labels, frequency_weights)
    title = f"Description of the groups of {' × '.join(map(str, grouping.titles))}"
    counts = grouping.counts
    categories = description.of_categories(plan, counts, grouping.unit)
    return Tables(title, **categories, **description.of_numbers(counts))


def _by_group(
    table: Table, by: Any, settings: Settings, sample_weight: Any, survey: bool
) -> tuple[Grouping, Plan, dict[Group, Moments]]:
    table.settle(table.types)
    grouping = Grouping.of(by, table)
    own = [] if grouping.numbered else grouping.columns
    dates = [name for name, kind in table.types.items() if kind in TEMPORAL]
    settings = replace(
        settings,
        active=settings.active and [name for name in settings.active if name not in own],
        ignore=settings.ignore + own,
        numeric=settings.numeric + [name for name in dates if name not in settings.categorical],
    )
    settings = resolved(settings, table, sample_weight)
    weights = Weights.of(settings, sample_weight, table)
    coder = Coder.of(make_plan(table, settings, weights, True, not table.distributed), weights)
    grouping = grouping if grouping.numbered else Grouping.of(by, table, plan=coder.plan)
    function = partial(_group_moments, coder, grouping, survey)
    merge = partial(merge_groups, Moments.merge)
    return grouping, coder.plan, fold(table, coder.names + grouping.columns, function, merge) or {}


def _count_error(count: int) -> DataError:
    return DataError(f"`by` must make from 2 to {MOST_GROUPS:,} groups, but makes {count:,}.")


def _group_moments(
    coder: Coder, grouping: Grouping, survey: bool, chunk: Chunk
) -> dict[Group, Moments]:
    """No column is crossed with another, so a group's moments are only its sums and squares."""
    block, weights = coder.block(chunk, coder.plan.active), coder.weights(chunk)
    (codes, groups), found = grouping.split(chunk), {}
    if len(groups) > MOST_GROUPS:
        raise _count_error(len(groups))
    kept = np.ones(len(chunk), bool) if weights is None else weights > 0
    for code, group in enumerate(groups):
        if set(group) == {MISSING} and (blank := coder.unreadable(block)) is not None:
            kept &= ~blank | (codes != code)  # an empty case is nobody
        rows = np.flatnonzero((codes == code) & kept)
        if rows.size:
            own = None if weights is None else weights[rows]
            batch = Batch(Block.empty(len(rows)), block.take(rows), own)
            squared = under_squared_weights(batch) if survey else None
            found[group] = replace(summarise(batch), squared=squared)
    return found


def _overlaps(counts: Array, sizes: Array, tested: Array | None) -> dict[str, Array]:
    """Describe the `counts` of groups × categories, given the groups' `sizes` as a column.

    `tested` are their 2 × 2 tables in numbers of observations, if those are known.
    """
    p, values = np.full((2, *counts.shape), np.nan) if tested is None else hypergeometric(tested)
    totals = np.broadcast_to(counts.sum(axis=0), counts.shape)
    return {
        "v_test": values,
        "share_of_category": counts / totals,
        "share_of_class": tables.ratio(counts, sizes),
        "share_overall": totals / sizes.sum(),
        "p_value": p,
    }


def _count_overlaps(cells: Array, sizes: Array, unit: float) -> dict[str, Array]:
    """For a CA, in which a count is `unit` observations. Fractions alone tell no such number."""
    tested = two_by_two(cells, sizes)
    whole = np.abs(tested - tested.round()).max() <= 1e-6 + 1e-12 * sizes.sum()
    if np.isnan(unit) or (unit == 1 and not whole):
        return _overlaps(cells, sizes, None)
    check_size(sizes.sum() * unit)
    return _overlaps(cells, sizes, tested * unit)


class _Sums(NamedTuple):
    """Groups × columns, about the whole table's means, and scaled so that weights sum to N."""

    sizes: Array
    present: Array
    sums: Array
    squares: Array

    @classmethod
    def of(cls, parts: list[Moments], whole: Moments, size: float) -> _Sums:
        parts = [part.aligned(whole.keys, 0) for part in parts]
        parts = [part.moved(part.shift - whole.shift) for part in parts]
        fields = zip(
            *(([m.sample.weight], m.observed(), m.sums, m.squares) for m in parts), strict=True
        )
        scale = size / sum(part.sample.weight for part in parts)
        return cls(*(np.array(field) * scale for field in fields))


@dataclass(frozen=True)
class _Description:
    whole: Moments
    groups: pd.Index
    size: float
    plain: _Sums
    squared: _Sums | None
    """Under the squared weights, if they are unequal survey weights."""

    @classmethod
    def of(cls, parts: list[Moments], groups: pd.Index, frequencies: bool) -> _Description:
        whole = reduce(Moments.merge, parts)
        check_size(size := whole.sample.size(frequencies))
        squared = None
        if whole.squared is not None and not whole.sample.even:
            squared = _Sums.of([part.squared or part for part in parts], whole, size)
        return cls(whole, groups, size, _Sums.of(parts, whole, size), squared)

    def _observations(self, table: Callable[[_Sums], Array]) -> Array:
        """Some two-way tables, in numbers of observations."""
        counts = table(self.plain)
        return counts if self.squared is None else effective_counts(counts, table(self.squared))

    def _chi2(self, at: Array) -> float:
        return pearson(self._observations(lambda own: own.sums[:, at]))

    def _tidy(self, index: pd.Index, **columns: Array) -> pd.DataFrame:
        values = columns["v_test"]
        groups = np.repeat(np.arange(len(values)), len(index))
        points = np.argsort(-values, axis=1, kind="stable").ravel()
        frame = pd.DataFrame(
            {n: np.broadcast_to(v, values.shape)[groups, points] for n, v in columns.items()}
        )
        labels = [index.get_level_values(level)[points] for level in range(index.nlevels)]
        return frame.set_axis(tables.in_listed_order([self.groups[groups], *labels]))

    def of_categories(
        self, plan: Plan, counted: Mapping[Name, bool], unit: float
    ) -> dict[str, pd.DataFrame]:
        levels: dict[Name, list[str]] = {name: [] for name in plan.active.categoricals}
        for name, level in self.whole.keys:
            if name in levels:
                levels[name].append(str(level))
        levels = {name: plan.ordered(name, own) for name, own in levels.items() if len(own) > 1}
        keys = [(name, level) for name, own in levels.items() for level in own]
        at = np.array([self.whole.position[key] for key in keys], np.intp)
        lengths = np.array([len(own) for own in levels.values()], np.intp)
        chi2 = np.array([self._chi2(own) for own in np.split(at, np.cumsum(lengths))[:-1]])
        freedom = (lengths - 1) * (len(self.groups) - 1)
        overall = pd.DataFrame(
            {"statistic": chi2, "df": freedom, "p_value": special.chdtrc(freedom, chi2)},
            tables.variable_index(list(levels)),
        )
        tested = self._observations(lambda own: two_by_two(own.sums[:, at], own.sizes))
        found = [_overlaps(self.plain.sums[:, at], self.plain.sizes, tested)]
        if own := [name for name in counted if (name, None) in self.whole.position]:
            columns, tests = self._of_counts(own, counted, unit)
            keys, found = keys + [(name, "") for name in columns], found + tests
        table = {name: np.hstack([part[name] for part in found]) for name in found[0]}
        return {
            "chi2": overall.sort_values(["p_value", "statistic"], ascending=[True, False]),
            "categories": self._tidy(tables.category_index(list(keys)), **table),
        }

    def _of_counts(
        self, columns: list[Name], counted: Mapping[Name, bool], unit: float
    ) -> tuple[list[Name], list[dict[str, Array]]]:
        """Each column's counts by group, against those of the active columns."""
        whole, at = self.whole, [self.whole.position[name, None] for name in columns]
        cells = self.plain.sums[:, at] + self.plain.present[:, at] * whole.shift[at]
        cells = np.maximum(cells * (whole.sample.weight / self.size), 0.0)
        used, active = cells.any(axis=0), np.array([counted[name] for name in columns])
        sizes = cells[:, active].sum(axis=1, keepdims=True)
        others = np.flatnonzero(used & ~active)
        found = [_count_overlaps(cells[:, used & active], sizes, unit)]
        for own in (cells[:, [j]] for j in others):
            found.append(_count_overlaps(own, sizes + own, unit))
        return [columns[j] for j in (*np.flatnonzero(used & active), *others)], found

    def _spread_effects(self, at: Array, mean: Array) -> Array:
        """The link effects of some numbers, once each group is rescaled to its effective size.

        They depart from 1 where, within the groups, the weights follow the number itself.
        """
        sides = self.plain, self.squared or self.plain
        unit = effect(sides[1].present[:, at], sides[0].present[:, at])
        plain, squared = (
            own.squares[:, at] - mean * (2 * own.sums[:, at] - mean * own.present[:, at])
            for own in sides
        )
        return effect((squared / unit**2).sum(axis=0), (plain / unit).sum(axis=0))

    def of_numbers(self, counted: Mapping[Name, bool]) -> dict[str, pd.DataFrame]:
        whole, plain, at = self.whole, self.plain, self.whole.numbers
        at = at[[whole.keys[j][0] not in counted for j in at]]
        size = plain.present[:, at].sum(axis=0)
        mean = tables.ratio(plain.sums[:, at].sum(axis=0), size)
        variance = tables.ratio(plain.squares[:, at].sum(axis=0), size) - mean**2
        varying = variance > (1e-15 * whole.shift[at]) ** 2
        at, size, mean, variance = at[varying], size[varying], mean[varying], variance[varying]
        counts = plain.present[:, at]
        seen, shares = np.where(counts > 0, counts, np.nan), counts / size
        means = plain.sums[:, at] / seen
        gaps = np.nan_to_num(means - mean) / np.sqrt(variance)
        eta2 = (shares * gaps**2).sum(axis=0)

        squared = (self.squared or plain).present[:, at]
        held, own_size = squared / squared.sum(axis=0), size * (size / squared.sum(axis=0))
        spread = self._spread_effects(at, mean)
        correlations = gaps * np.sqrt(tables.ratio(shares, 1 - shares))
        values = v_test(correlations, own_size, link_effect(shares, held) * spread)
        p = anova_p(gaps, shares, effect(held, shares) * spread, own_size)
        index = tables.variable_index([whole.keys[j][0] for j in at])
        return {
            "eta2": pd.DataFrame({"eta2": eta2, "p_value": p}, index).sort_values(
                "eta2", ascending=False
            ),
            "variables": self._tidy(
                index,
                v_test=values,
                mean=whole.shift[at] + means,
                overall_mean=whole.shift[at] + mean,
                sd=np.sqrt(np.maximum(plain.squares[:, at] / seen - means**2, 0.0)),
                overall_sd=np.sqrt(variance),
                p_value=normal_p(values),
            ),
        }
