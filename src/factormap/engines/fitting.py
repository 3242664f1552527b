"""The passes of a fit: profiles and quantiles where they are needed, then the moments."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from factormap.core.batch import MISSING, Batch, Key, Name
from factormap.core.moments import Moments, summarise
from factormap.data import kinds
from factormap.data.binning import Bins
from factormap.data.coder import INCOMPLETE, ZERO_WEIGHT, Coder, Weights, profile
from factormap.data.kinds import Kind, Profile
from factormap.data.plan import MisjudgedError, Plan, Planner, undeclared
from factormap.data.settings import Settings
from factormap.data.table import Chunk, Table
from factormap.engines.local import fold
from factormap.errors import DataError, listing

HEADS = (2048, 2**16, None)
"""The rows that are profiled, for as long as a column's kind stays open."""

MOST_CROSSED = 5000
"""The limit on the active columns and categories of the moments, which hold its square."""


def observe(
    table: Table, settings: Settings, sample_weight: Any, whole: bool
) -> tuple[Plan, Moments]:
    """Plan a table and take its moments. `whole` is False if more rows may follow."""
    whole &= table.repeatable
    planner = Planner(table, settings)
    weights = Weights.of(settings.weights, sample_weight, table.rows)
    limits = planner.limits()
    profiles: dict[Name, Profile] = {}
    names = list(limits)
    for head in HEADS if whole else HEADS[:1]:
        profiles |= _profiles(table, {name: limits[name] for name in names}, weights, head)
        seen_all = head is None or (table.rows is not None and table.rows <= head)
        names = [] if seen_all else planner.unsettled(profiles)
    plan = planner.plan(profiles, whole)
    if whole and settings.missing == "drop":
        plan = planner.plan(profiles, whole, _empty_columns(table, plan, weights))
    try:
        return _measure(table, plan, weights, whole)
    except MisjudgedError:
        if not whole:
            raise
    profiles |= _profiles(table, {c.name: limits[c.name] for c in plan.guesses}, weights, None)
    empty = _empty_columns(table, plan, weights) if settings.missing == "drop" else []
    return _measure(
        table, replace(planner.plan(profiles, whole, empty), guesses=[]), weights, whole
    )


def _measure(table: Table, plan: Plan, weights: Weights, whole: bool) -> tuple[Plan, Moments]:
    plan = _with_quantiles(table, plan, weights, whole)
    moments = take_moments(table, plan, weights)
    if moments is None:
        raise no_rows()
    if whole:
        check_guesses(plan, moments)
    return plan, moments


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
    names = coder.names if settings.missing == "drop" else [*counts, *weights.names]
    found = fold(table, names, partial(coder.distributions, names=list(counts)), _merge_each)
    if found is None:
        raise no_rows()
    bins = {name: Bins.at(found[name].cuts(counts[name]), table.types[name]) for name in counts}
    return replace(plan, bins=plan.bins | bins)


def take_moments(table: Table, plan: Plan, weights: Weights) -> Moments | None:
    coder = Coder(plan, weights)
    moments = fold(table, coder.names, partial(_summarise, coder), merge_moments)
    if moments is not None:
        sample = moments.sample
        left_out = sum(sample.left_out.get(reason, 0) for reason in (ZERO_WEIGHT, INCOMPLETE))
        weights.check_length(sample.rows + left_out)
    return moments


def _summarise(coder: Coder, chunk: Chunk) -> Moments:
    batch: Batch = coder.batch(chunk)
    crossed = [(name, None) for name in batch.crossed.names] + batch.crossed.indicators
    _check_width(crossed, batch.others.indicators)
    return summarise(batch)


def merge_moments(first: Moments, second: Moments) -> Moments:
    if first.keys != second.keys:
        own, theirs = len(first.cross), len(second.cross)
        crossed = dict.fromkeys(first.keys[:own] + second.keys[:theirs])
        _check_width(list(crossed), list(dict.fromkeys(first.keys[own:] + second.keys[theirs:])))
    return first.merge(second)


def _check_width(crossed: list[Key], others: list[Key]) -> None:
    narrow = len(crossed) * (len(crossed) + len(others)) <= MOST_CROSSED**2
    if narrow and len(others) <= kinds.MOST_LEVELS:
        return
    levels = defaultdict(list)
    for name, level in crossed + others:
        levels[name].append(str(level))
    widest = max(levels, key=lambda name: len(levels[name]))
    if len(levels[widest]) > kinds.MOST_LEVELS:
        raise kinds.too_many_levels(widest, levels[widest])
    if not narrow:
        raise DataError(
            f"The table has over {len(crossed) - 1:,} active columns and categories; the limit is "
            f"{MOST_CROSSED:,}. Column {widest!r} has the most ({listing(levels[widest], 3)}). If "
            "it is free text, name it in `ignore`."
        )


def check_guesses(plan: Plan, moments: Moments) -> None:
    """Judge again, on all the rows, the columns that were coded as levels from their first."""
    counts: dict[Name, dict[str, int]] = {column.name: {} for column in plan.guesses}
    if counts:
        for (name, level), tally in zip(moments.keys, moments.tallies.tolist(), strict=True):
            if name in counts and level is not None:
                counts[name][level] = int(tally)
    for column in plan.guesses:
        missing = counts[column.name].pop(MISSING, 0) + moments.sample.left_out.get(INCOMPLETE, 0)
        found = Profile(counts[column.name], missing)
        if kinds.inferred_kind(column, plan.settings, found) is not Kind.CATEGORY:
            raise undeclared(column)
