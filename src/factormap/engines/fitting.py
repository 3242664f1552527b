"""The main pass of a fit: a table's moments, or its rows when it is too wide for them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from factormap.core.batch import MISSING, MOST_LEVELS, Batch, Key, Name, too_many_levels
from factormap.core.covariance import Covariance, Margins, MomentCovariance
from factormap.core.moments import MOST_CROSSED, Moments, Sample, summarise_for_fit
from factormap.core.rows import FEW, RowCovariance
from factormap.data.coder import Coder
from factormap.data.kinds import Kind, Profile, inferred_kind
from factormap.data.plan import Plan, undeclared
from factormap.data.settings import Settings
from factormap.data.table import Chunk, MemoryTable, MisjudgedError, Table
from factormap.data.weights import (
    EMPTY,
    INCOMPLETE,
    REASONS,
    TooFewRowsError,
    Weights,
    as_declared,
    check_rows,
)
from factormap.engines.folding import fold
from factormap.engines.gaps import RereadCovariance
from factormap.engines.local import each
from factormap.engines.planning import make_plan, no_rows
from factormap.errors import DataError, listing

NARROW = 1000
"""Up to this many categories, or a third as many numbers, even a few rows get their moments."""
MOST_CATEGORIES = 100_000
"""The limit on the active categories of a fit."""


class Observed(NamedTuple):
    """A table as a method sees it. It has its `moments` or, where they will not do, its `rows`."""

    plan: Plan
    covariance: Covariance
    moments: Moments | None = None
    rows: Batch | None = None

    @classmethod
    def of(
        cls,
        plan: Plan,
        summary: Moments | Batch,
        of_moments: Callable[[Moments], Covariance] = MomentCovariance,
    ) -> "Observed":
        if isinstance(summary, Moments):
            check_rows(summary.sample)
            observed = cls(plan, of_moments(summary), moments=summary)
        else:
            check_rows(Sample.of(summary))
            observed = cls(plan, RowCovariance.of(summary, not plan.settings.counts), rows=summary)
        _check_guesses(plan, observed.covariance.margins)
        return observed


class TooWideError(DataError):
    """The moments would be too large. `fit` then works from the rows, if it can hold them."""


def observe(table: Table, settings: Settings, sample_weight: Any) -> Observed:
    """Read a whole table."""
    settings = as_declared(settings, table, sample_weight)
    weights = Weights.of(settings.weights, sample_weight, table)
    if table.distributed and settings.missing == "impute":
        raise DataError(
            "On Spark, gaps cannot be imputed in the fit. A model imputed on a local sample does "
            "transform a Spark frame."
        )
    if not table.repeatable:
        return Observed.of(*first_batch(table, settings, weights))

    def attempt(guess: bool) -> Observed:
        observed = observe_as_planned(
            table, make_plan(table, settings, weights, True, guess), weights
        )
        if inert := observed.plan.hiding_blanks(observed.covariance.margins):
            observed = observe_as_planned(table, replace(observed.plan, inert=inert), weights)
        return observed._replace(plan=_with_reading_notes(observed.plan, table))

    # Types and kinds are guessed from the first rows. Each retry makes sure of more of them.
    for _ in range(2):
        try:
            return attempt(guess=True)
        except DataError as error:
            unchecked = table.distributed or (
                settings.missing == "drop" and isinstance(error, TooFewRowsError)
            )
            if not (unchecked or isinstance(error, MisjudgedError)):
                raise
        if not table.settle(table.types):
            break
    return attempt(guess=False)


def _with_reading_notes(plan: Plan, table: Table) -> Plan:
    used = {*plan.active.names, *plan.supplementary.names, plan.settings.weights}
    notes = table.notes(used)
    return replace(plan, notes=notes + plan.notes) if notes else plan


def observe_as_planned(table: Table, plan: Plan, weights: Weights) -> Observed:
    if table.sparse and plan.settings.missing == "impute":
        raise DataError('A sparse table has no gaps to impute. Leave `missing` at "auto".')
    most = MOST_CROSSED
    if table.rows is not None and (isinstance(table, MemoryTable) or table.rows < MOST_CROSSED):
        most = min(most, max(NARROW, table.rows))
        if table.sparse or len(plan.active.numbers) > min(FEW, max(table.rows, NARROW // 3)):
            most = 0
    if most and plan.settings.missing != "impute":
        try:
            if (moments := take_moments(table, Coder.of(plan, weights), most, True)) is None:
                raise no_rows()
            reread = partial(RereadCovariance, table=table, coder=Coder.of(plan, weights))
            return Observed.of(plan, moments, reread)
        except TooWideError:
            if table.distributed or not table.repeatable:
                raise
    return Observed.of(plan, _take_rows(table, Coder.of(plan, weights)))


def first_batch(table: Table, settings: Settings, sample_weight: Any) -> tuple[Plan, Moments]:
    """Plan rows that others may follow, and take their moments."""
    if settings.missing == "impute":
        raise DataError(
            'missing="impute" goes over the rows many times, so it cannot take them in batches. '
            "Call `fit` on a whole table, or choose another value of `missing`."
        )
    settings = as_declared(settings, table, sample_weight)
    weights = Weights.of(settings.weights, sample_weight, table)
    table.settle(table.types)
    plan = make_plan(table, settings, weights, whole=False)
    if (moments := take_moments(table, Coder.of(plan, weights))) is None:
        raise no_rows()
    return _with_reading_notes(plan, table), moments


def take_moments(
    table: Table, coder: Coder, most: int = MOST_CROSSED, reread: bool = False
) -> Moments | None:
    """Unless the table can be `reread`, the moments alone must describe numbers with gaps."""
    watched = [] if reread else coder.plan.supplementary.numbers
    function = partial(_summarise, coder, most, watched)
    moments = fold(table, coder.names, function, partial(merge, watched=watched, most=most))
    if moments is not None:
        _check_weights(coder.weights, moments.sample)
    return moments


def _take_rows(table: Table, coder: Coder) -> Batch:
    if isinstance(table, MemoryTable):  # as one chunk, so that an array is not copied
        batches = [coder.batch(chunk) for chunk in table.chunks(coder.names, max(table.rows, 1))]
    else:
        batches = list(each(table, coder.names, coder.batch))
    if not batches:
        raise no_rows()
    batch = Batch.stack(batches)
    _check_weights(coder.weights, Sample.of(batch))
    if batch.crossed.sizes.sum() > MOST_CATEGORIES:
        raise _too_wide(DataError, batch.crossed.indicators, f"a fit takes {MOST_CATEGORIES:,}")
    return batch


def _check_weights(weights: Weights, sample: Sample) -> None:
    weights.check_length(sample.rows + sum(sample.left_out.get(reason, 0) for reason in REASONS))


def _summarise(coder: Coder, most: int, watched: list[Name], chunk: Chunk) -> Moments:
    batch = coder.batch(chunk)
    if batch.crossed.width > most or batch.crossed.width * batch.others.width > MOST_CROSSED**2:
        crossed, others = (
            [*((name, None) for name in block.names), *block.compacted().indicators]
            for block in (batch.crossed, batch.others)
        )
        _check_width(crossed, others, most)
    return summarise_for_fit(batch, not coder.plan.settings.counts).require_absent(watched)


def merge(
    first: Moments, second: Moments, watched: list[Name], most: int = MOST_CROSSED
) -> Moments:
    if first.keys != second.keys:
        own, theirs = len(first.cross), len(second.cross)
        crossed = dict.fromkeys(first.keys[:own] + second.keys[:theirs])
        others = dict.fromkeys(first.keys[own:] + second.keys[theirs:])
        _check_width(list(crossed), list(others), most)
    return first.merge(second).require_absent(watched)


def _check_width(crossed: list[Key], others: list[Key], most: int) -> None:
    limit = f"batches and Spark may have {MOST_CROSSED:,} (`fit` takes more from memory)"
    if len(crossed) > most:
        raise _too_wide(TooWideError, crossed, limit)
    if len(crossed) * len(others) > MOST_CROSSED**2:
        raise _too_wide(TooWideError, crossed + others, limit)
    if len(others) > MOST_LEVELS and len((widest := _widest(others))[1]) > MOST_LEVELS + 1:
        raise too_many_levels(*widest)


def _widest(keys: list[Key]) -> tuple[Name, list[str]]:
    levels = defaultdict(list)
    for name, level in keys:
        levels[name].append(str(level))
    return max(levels.items(), key=lambda item: len(item[1]))


def _too_wide(kind: Callable[[str], DataError], keys: list[Key], limit: str) -> DataError:
    name, levels = _widest(keys)
    culprit = (
        f" Column {name!r} has {len(levels):,} ({listing(levels, 3)}): if it is free text, name it "
        "in `ignore`."
    )
    return kind(
        f"The table has at least {len(keys):,} columns and categories, past the limit: {limit}."
        + culprit * (len(levels) > 2)
    )


def _check_guesses(plan: Plan, margins: Margins) -> None:
    """Judge again, on all the rows, the columns that were coded as levels from their first."""
    counts: dict[Name, dict[str, int]] = {column.name: {} for column in plan.guesses}
    if counts:
        for (name, level), tally in zip(margins.keys, margins.tallies.tolist(), strict=True):
            if name in counts and level is not None:
                counts[name][level] = int(tally)
    for column in plan.guesses:
        own = counts[column.name]
        left_out = (margins.sample.left_out.get(reason, 0) for reason in (INCOMPLETE, EMPTY))
        found = Profile.counting(own | {MISSING: own.get(MISSING, 0) + sum(left_out)})
        if inferred_kind(column, plan.settings, found) is not Kind.CATEGORY:
            raise undeclared(column)
