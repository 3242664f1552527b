"""The passes over a table that its plan needs: profiles, quantiles and masses."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from factormap.coding.bins import Distribution
from factormap.coding.coder import Coder, profile
from factormap.coding.contingency import with_counts
from factormap.coding.kinds import Profile
from factormap.coding.plan import Plan
from factormap.coding.planner import Planner
from factormap.coding.recoding import Recoding
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.core.batch import Array, Name
from factormap.errors import DataError, listing
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, MemoryTable, Table

HEADS = (2048, 2**16, None)
"""The rows that are profiled, for as long as a column's kind stays open."""
EXACT = 2**17
"""Quantiles are exact up to this many distinct values, wherever the rows are."""


def make_plan(
    table: Table, settings: Settings, weights: Weights, whole: bool, guess: bool = True
) -> Plan:
    """Plan a table. `whole` is False if more rows may follow, or these cannot be read twice.

    With `guess`, a column whose first rows are plainly categorical is not profiled further.
    """
    plan, sketches = _of_kinds(table, settings, weights, whole, guess)
    if settings.counts:
        return with_counts(table, plan, weights, whole)
    return _with_masses(
        table, _with_quantiles(table, plan, weights, whole, sketches), weights, whole
    )


def inferred_index(table: Table, settings: Settings, whole: bool) -> Name | None:
    """The column that labels the rows."""
    if settings.index is not None:
        return settings.index
    return _of_kinds(table, settings, Weights(), whole, True)[0].index


def _of_kinds(
    table: Table, settings: Settings, weights: Weights, whole: bool, guess: bool
) -> tuple[Plan, dict[Name, Distribution] | None]:
    planner = Planner(table, settings)
    profiles, sketches = profiled(planner, weights, whole, guess)
    plan = planner.plan(profiles, whole)
    if not guess:
        if settings.missing == "drop":  # casewise deletion would lose every row to an empty column
            stored = [name for name in plan.active.names if name not in settings.items]
            found = _profiles(planner, dict.fromkeys(stored, 0), weights, None)
            plan = planner.plan(profiles, whole, [name for name in found if not found[name].counts])
        plan = replace(plan, guesses=[])
    return plan, sketches


def profiled(
    planner: Planner, weights: Weights, whole: bool, guess: bool
) -> tuple[dict[Name, Profile], dict[Name, Distribution] | None]:
    """The profiles of the doubtful columns, each over as many rows as it takes to settle it."""
    table, limits, profiles = planner.table, planner.limits(), dict[Name, Profile]()
    if table.distributed:
        return _survey(planner, weights, guess)
    names = list(limits)
    for head in (HEADS if guess else HEADS[-1:]) if whole else HEADS[:1]:
        profiles |= _profiles(planner, {name: limits[name] for name in names}, weights, head)
        seen_all = head is None or (table.rows is not None and table.rows <= head)
        names = [] if seen_all else planner.unsettled(profiles)
    return profiles, None


def no_rows() -> DataError:
    return DataError("The table has no rows.")


def _merge_each(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    return {name: summary.merge(second[name]) for name, summary in first.items()}


def _summaries(
    table: Table, names: list[Name], function: Callable[[Chunk], dict[Any, Any]]
) -> dict[Any, Any]:
    if (found := fold(table, names, function, _merge_each)) is None:
        raise no_rows()
    return found


def _profiles(
    planner: Planner, limits: dict[Name, int], weights: Weights, head: int | None
) -> dict[Name, Profile]:
    if not limits:
        return {}
    table, names = planner.table, [*limits, *weights.names]
    function = partial(profile, limits=limits, weights=weights, recoding=planner.recoding)
    if head is None:
        return _summaries(table, names, function)
    if (first := next(table.chunks(names, head), None)) is None:
        raise no_rows()
    return function(first)


def _survey(
    planner: Planner, weights: Weights, guess: bool
) -> tuple[dict[Name, Profile], dict[Name, Distribution] | None]:
    """Profiles and distributions in one scan, for a table whose first rows are not at hand.

    With `guess`, text is taken for categories unseen, so that most fits need no such scan.
    """
    limits, blind = planner.limits(), planner.plain_text() if guess else []
    limits = {name: most for name, most in limits.items() if name not in blind}
    binned = planner.may_be_binned() if planner.settings.missing != "drop" else []
    found = {}
    if limits or binned:
        function = partial(_profile_and_sketch, limits, binned, weights, planner.recoding)
        found = _summaries(planner.table, [*limits, *binned, *weights.names], function)
    profiles = dict.fromkeys(blind, Profile({}, 0)) | {name: found[name, 0] for name in limits}
    return profiles, {name: found[name, 1] for name in binned}


def _profile_and_sketch(
    limits: dict[Name, int], binned: list[Name], weights: Weights, recoding: Recoding, chunk: Chunk
) -> dict[Any, Any]:
    found: dict[Any, Any] = {
        (name, 0): p for name, p in profile(chunk, limits, weights, recoding).items()
    }
    given = weights(chunk)
    rows = slice(None) if given is None else given > 0
    for name in binned:
        values = recoding.numbers(chunk, name)[rows]
        found[name, 1] = Distribution.of(values, None if given is None else given[rows], EXACT)
    return found


def _with_quantiles(
    table: Table, plan: Plan, weights: Weights, whole: bool, found: dict[Name, Distribution] | None
) -> Plan:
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
    if found is None or not counts.keys() <= found.keys():
        coder = Coder.of(plan, weights)
        streamed = EXACT if table.distributed else max(EXACT, 2**23 // len(counts))
        most = np.inf if isinstance(table, MemoryTable) else streamed
        names = coder.names if settings.missing == "drop" else [*counts, *weights.names]
        found = _summaries(
            table, names, partial(coder.distributions, names=list(counts), most=most)
        )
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
    coder = Coder.of(plan, weights)
    sums = fold(table, coder.names, partial(_profile_sums, coder), operator.add)
    if sums is None or not sums[-1]:
        return plan  # the fit says why there is no row
    means = dict(zip(plan.counts, (sums[:-1] / sums[-1]).tolist(), strict=True))
    return replace(plan, masses=[{name: means[name] for name in group} for group in groups])


def _profile_sums(coder: Coder, chunk: Chunk) -> Array:
    batch = coder.batch(chunk)
    weights = np.ones(len(batch)) if batch.weights is None else batch.weights
    return np.append(weights @ batch.crossed.select(coder.plan.counts).numbers, weights.sum())
