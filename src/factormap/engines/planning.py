"""The passes that come before the moments, for what needs a whole column. Most fits skip them."""

import operator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from factormap.core.batch import Array, Name
from factormap.data.coder import Coder, profile
from factormap.data.kinds import Profile
from factormap.data.plan import Plan, Planner
from factormap.data.settings import Settings
from factormap.data.table import Chunk, MemoryTable, Table
from factormap.data.weights import Weights
from factormap.engines.local import fold
from factormap.errors import DataError, listing

HEADS = (2048, 2**16, None)
"""The rows that are profiled, for as long as a column's kind stays open."""


def make_plan(
    table: Table, settings: Settings, weights: Weights, whole: bool, guess: bool = True
) -> Plan:
    """Plan a table. `whole` is False if more rows may follow, or these cannot be read twice.

    With `guess`, a column whose first rows are plainly categorical is not profiled further.
    """
    planner = Planner(table, settings)
    limits = planner.limits()
    profiles: dict[Name, Profile] = {}
    names = list(limits)
    for head in (HEADS if guess else HEADS[-1:]) if whole else HEADS[:1]:
        profiles |= _profiles(table, {name: limits[name] for name in names}, weights, head)
        seen_all = head is None or (table.rows is not None and table.rows <= head)
        names = [] if seen_all else planner.unsettled(profiles)
    plan = planner.plan(profiles, whole)
    if whole and settings.missing == "drop" and (empty := _empty_columns(table, plan, weights)):
        plan = planner.plan(profiles, whole, empty)
    plan = _with_quantiles(table, plan if guess else replace(plan, guesses=[]), weights, whole)
    return _with_masses(table, plan, weights, whole)


def no_rows() -> DataError:
    return DataError("The table has no rows.")


def _merge_each(first: dict[Name, Any], second: dict[Name, Any]) -> dict[Name, Any]:
    return {name: summary.merge(second[name]) for name, summary in first.items()}


def _profiles(
    table: Table, limits: dict[Name, int], weights: Weights, head: int | None
) -> dict[Name, Profile]:
    if not limits:
        return {}
    function = partial(profile, limits=limits, weights=weights)
    profiles = fold(table, [*limits, *weights.names], function, _merge_each, head)
    if profiles is None:
        raise no_rows()
    return profiles


def _empty_columns(table: Table, plan: Plan, weights: Weights) -> list[Name]:
    """Active columns without a value. Casewise deletion would lose every row to them."""
    names = plan.active.names
    for head in (64, None):
        profiles = _profiles(table, dict.fromkeys(names, 0), weights, head)
        names = [name for name in names if not profiles[name].counts]
    return names


def _with_quantiles(table: Table, plan: Plan, weights: Weights, whole: bool) -> Plan:
    settings = plan.settings
    wanted = {name: settings.bins.get(name, settings.bin_count) for name in plan.bins}
    counts = {name: count for name, count in wanted.items() if isinstance(count, int)}
    if not counts:
        return plan
    if not whole:
        raise DataError(
            f"The quantile classes of {listing(counts)} need the whole column, but these rows "
            "arrive in batches. Give each column's edges in `bins`, or name it in `categorical`."
        )
    coder = Coder(plan, weights)
    most = np.inf if isinstance(table, MemoryTable) else max(2**17, 2**23 // len(counts))
    names = coder.names if settings.missing == "drop" else [*counts, *weights.names]
    found = fold(
        table, names, partial(coder.distributions, names=list(counts), most=most), _merge_each
    )
    if found is None:
        raise no_rows()
    bins = {name: plan.bins[name].at(found[name].cuts(counts[name])) for name in counts}
    return replace(plan, bins=plan.bins | bins)


def _with_masses(table: Table, plan: Plan, weights: Weights, whole: bool) -> Plan:
    groups = [plan.settings.groups[group] for group in plan.settings.frequency_groups]
    if not groups:
        return plan
    if not whole or table.sparse:
        raise DataError(
            "Frequency groups are centred on their tables' margins, so they need `fit` on the "
            "whole of a dense table."
        )
    coder = Coder(plan, weights)
    sums = fold(table, coder.names, partial(_profile_sums, coder), operator.add)
    if sums is None or not sums[-1]:
        return plan  # the fit says why there is no row
    means = dict(zip(plan.counts, (sums[:-1] / sums[-1]).tolist(), strict=True))
    return replace(plan, masses=[{name: means[name] for name in group} for group in groups])


def _profile_sums(coder: Coder, chunk: Chunk) -> Array:
    batch = coder.batch(chunk)
    weights = np.ones(len(batch)) if batch.weights is None else batch.weights
    return np.append(weights @ batch.crossed.select(coder.plan.counts).numbers, weights.sum())
