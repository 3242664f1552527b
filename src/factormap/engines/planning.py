"""The passes that come before the moments, for what needs a whole column. Most fits skip them."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from factormap.core.batch import Array, Name
from factormap.data.binning import Distribution
from factormap.data.coder import Coder, profile
from factormap.data.kinds import Profile
from factormap.data.plan import Plan
from factormap.data.planner import Planner
from factormap.data.recoding import Recoding
from factormap.data.settings import Settings
from factormap.data.table import Chunk, MemoryTable, Table
from factormap.data.weights import Weights
from factormap.engines.counting import with_counts
from factormap.engines.folding import fold
from factormap.errors import DataError, listing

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
    planner = Planner(table, settings)
    limits, sketches = planner.limits(), None
    recoding = Recoding(settings.codebook, {name: dict(own) for name, own in table.codes.items()})
    look = partial(profile, weights=weights, recoding=recoding)
    if table.distributed:
        profiles, sketches = _survey(table, planner, weights, recoding, guess)
    else:
        profiles, names = {}, list(limits)
        for head in (HEADS if guess else HEADS[-1:]) if whole else HEADS[:1]:
            profiles |= _profiles(
                table, {name: limits[name] for name in names}, weights, look, head
            )
            seen_all = head is None or (table.rows is not None and table.rows <= head)
            names = [] if seen_all else planner.unsettled(profiles)
    plan = planner.plan(profiles, whole)
    if not guess:
        if settings.missing == "drop":  # casewise deletion would lose every row to an empty column
            found = _profiles(table, dict.fromkeys(plan.active.names, 0), weights, look, None)
            plan = planner.plan(profiles, whole, [name for name in found if not found[name].counts])
        plan = replace(plan, guesses=[])
    if settings.counts:
        return with_counts(table, plan, weights, whole)
    return _with_masses(
        table, _with_quantiles(table, plan, weights, whole, sketches), weights, whole
    )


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
    table: Table,
    limits: dict[Name, int],
    weights: Weights,
    look: Callable[..., dict[Name, Profile]],
    head: int | None,
) -> dict[Name, Profile]:
    if not limits:
        return {}
    names, function = [*limits, *weights.names], partial(look, limits=limits)
    if head is None:
        return _summaries(table, names, function)
    if (first := next(table.chunks(names, head), None)) is None:
        raise no_rows()
    return function(first)


def _survey(
    table: Table, planner: Planner, weights: Weights, recoding: Recoding, guess: bool
) -> tuple[dict[Name, Profile], dict[Name, Distribution] | None]:
    """Profiles and distributions in one scan, for a table whose first rows are not at hand.

    With `guess`, text is taken for categories unseen, so that most fits need no such scan.
    """
    limits, blind = planner.limits(), planner.plain_text() if guess else []
    limits = {name: most for name, most in limits.items() if name not in blind}
    binned = planner.may_be_binned() if planner.settings.missing != "drop" else []
    found = {}
    if limits or binned:
        function = partial(_profile_and_sketch, limits, binned, weights, recoding)
        found = _summaries(table, [*limits, *binned, *weights.names], function)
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
