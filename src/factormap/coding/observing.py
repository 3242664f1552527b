"""The main pass of a fit: a table's moments, or its rows when it is too wide for them."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from factormap.coding import crosstab
from factormap.coding.coder import Coder
from factormap.coding.conform import conform
from factormap.coding.contingency import with_counts
from factormap.coding.crosstab import Crosstab
from factormap.coding.kinds import Kind, Profile, inferred_kind
from factormap.coding.plan import Plan, undeclared
from factormap.coding.planning import make_plan, no_rows
from factormap.coding.pooling import pooled
from factormap.coding.recoding import Recoding
from factormap.coding.resolving import resolved
from factormap.coding.settings import Settings
from factormap.coding.weights import (
    EMPTY,
    INCOMPLETE,
    REASONS,
    TooFewRowsError,
    Weights,
    check_rows,
)
from factormap.core import own_rows
from factormap.core.batch import MISSING, MOST_LEVELS, Array, Batch, Key, Name, too_many_levels
from factormap.core.covariance import Covariance, Margins, MomentCovariance
from factormap.core.moments import MOST_ABSENT, MOST_CROSSED, Moments, Sample, summarise_for_fit
from factormap.core.projection import Projection
from factormap.core.rows import FEW, RowCovariance
from factormap.errors import DataError, listing
from factormap.inputs import as_table
from factormap.sources.folding import fold
from factormap.sources.local import each
from factormap.sources.table import Chunk, MemoryTable, MisjudgedError, Table

NARROW = 1000
"""Up to this many categories, or a third as many numbers, even a few rows get their moments."""
GLANCE = 256
MOST_CATEGORIES = 100_000
"""The limit on the active categories of a fit."""


class Observed(NamedTuple):
    """A table as a method sees it. It has its `moments` or, where they will not do, its `rows`."""

    plan: Plan
    covariance: Covariance
    moments: Moments | None = None
    rows: Batch | None = None
    crossing: Crosstab | None = None

    @classmethod
    def of(
        cls,
        plan: Plan,
        summary: Moments | Batch,
        of_moments: Callable[[Moments], Covariance] = MomentCovariance,
    ) -> Observed:
        if isinstance(summary, Moments):
            check_rows(summary.sample)
            observed = cls(plan, of_moments(summary), moments=summary)
        else:
            check_rows(Sample.of(summary))
            observed = cls(plan, RowCovariance.of(summary, not plan.settings.counts), rows=summary)
        check_guesses(plan, observed.covariance.margins)
        return observed


class Summary(NamedTuple):
    """What batches have added up to."""

    plan: Plan
    moments: Moments
    crossing: Crosstab | None = None


class TooWideError(DataError):
    """The moments would be too large. `fit` then works from the rows, if it can hold them."""


def observe(
    table: Table, settings: Settings, sample_weight: Any, fitted: Plan | None = None
) -> Observed:
    """Read a whole table. The variables of a plan that was `fitted` on it are read as they were."""
    settings = table.on_trust(partial(resolved, settings, table, sample_weight, table.repeatable))
    if pair := crosstab.crossed_columns(table, settings):
        return _observe_records(crosstab.count(table, pair, settings, sample_weight))
    weights = Weights.of(settings, sample_weight, table)
    if table.distributed and settings.missing == "impute":
        raise DataError(
            "On Spark, gaps cannot be imputed in the fit. A model imputed on a local sample does "
            "transform a Spark frame."
        )
    if not table.repeatable:
        return Observed.of(*first_batch(table, settings, sample_weight))

    def attempt(guess: bool) -> Observed:
        table.settle(table.types)
        plan = make_plan(table, settings, weights, True, guess)
        observed = observe_as_planned(table, fitted.supplemented(plan) if fitted else plan, weights)
        if settings.pool and not fitted:
            plan = pooled(plan, observed.covariance.margins, table)
            observed = (
                observed if plan is observed.plan else observe_as_planned(table, plan, weights)
            )
        if not fitted and (inert := plan.hiding_blanks(observed.covariance.margins)):
            observed = observe_as_planned(table, replace(plan, inert=inert), weights)
        return (
            observed
            if fitted
            else observed._replace(plan=_with_reading_notes(observed.plan, table))
        )

    def doubted(error: DataError) -> bool:
        lost = settings.missing == "drop" and isinstance(error, TooFewRowsError)
        return table.distributed or lost or isinstance(error, MisjudgedError)

    return table.on_trust(partial(attempt, True), partial(attempt, False), doubted)


def _observe_records(counts: Crosstab) -> Observed:
    for name, levels in zip(counts.names, counts.levels, strict=True):
        if len(levels) < 2:
            raise DataError(
                f"A CA needs at least 2 levels of {name!r}, but the complete records with a "
                f"weight have {listing(levels) if levels else 'none'}."
            )
    observed = observe(crosstab.as_counts(counts), counts.settings, None)
    return observed._replace(plan=replace(observed.plan, notes=counts.notes), crossing=counts)


def supplement(plan: Plan, table: Table, added: list[Name], sample_weight: Any) -> Observed:
    """Read the table of a plan again, with further supplementary columns."""
    settings, kept = plan.settings, [n for n in plan.supplementary.names if n in table.types]
    settings = replace(
        settings,
        supplementary=list(dict.fromkeys(kept + added)),
        active=plan.active.names,
        ignore=[],
        categorical=[name for name in settings.categorical if name in table.types],
        numeric=[name for name in settings.numeric if name in table.types],
        index=plan.index if plan.index in table.types and plan.index not in added else None,
    )
    return observe(table, settings, sample_weight, plan)


def first_summary(data: Any, settings: Settings, sample_weight: Any) -> Summary | None:
    """The summary of a first batch; None if it adds nothing."""
    if (table := as_table(data)).rows == 0:
        return None
    settings = resolved(settings, table, sample_weight, whole=False)
    if pair := crosstab.crossed_columns(table, settings):
        return _of_records(crosstab.count(table, pair, settings, sample_weight), table)
    return Summary(*first_batch(table, settings, sample_weight))


def _of_records(counts: Crosstab, table: Table) -> Summary | None:
    if not counts.counts.size:
        return None
    recoding = Recoding.of(counts.reading.codebook, table)
    orders = [recoding.order(name, table.declared_levels(name)) or [] for name in counts.names]
    counts = crosstab.ordered(counts, orders)
    plan, moments = first_batch(crosstab.as_counts(counts), counts.settings, None)
    return Summary(replace(plan, notes=counts.notes), moments, counts)


def add_batch(known: Summary, data: Any, sample_weight: Any, method: str) -> Summary | None:
    """The summary of the rows so far and some more; None if these add nothing."""
    (plan, moments, crossing), table = known, as_table(data, known.plan.columns)
    if crossing:
        if table.rows == 0:
            return None
        counts = crosstab.count(table, crossing.names, crossing.reading, sample_weight)
        return _of_records(crossing.merge(counts), table)
    if plan.masses:
        raise DataError("Frequency groups need the whole table, so they cannot take batches.")
    weights = Weights.of(plan.settings, sample_weight, table).further()
    table = conform(table, plan, moments.keys, Coder.of(plan, weights).names, method)
    if plan.settings.counts and plan.size is None:  # these may be the first fractions
        plan = replace(plan, size=with_counts(table, plan, weights, whole=False).size)
    if (added := take_moments(table, Coder.of(plan, weights).continuing(table, moments))) is None:
        return None
    return Summary(plan.extended(table), merge(moments, added, plan.supplementary.numbers))


def _with_reading_notes(plan: Plan, table: Table) -> Plan:
    used = {*plan.variables.names, plan.settings.weights}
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
    rows = _take_rows(table, Coder.of(plan, weights))
    if plan.settings.missing == "impute":  # a blank row has a place only if the fit had some
        gaps = rows.crossed.select(plan.active.names).missing()
        blank = len(gaps) == len(plan.active.names) and np.all(list(gaps.values()), axis=0).any()
        plan = replace(plan, keeps_blanks=bool(blank))
    return Observed.of(plan, rows)


def first_batch(table: Table, settings: Settings, sample_weight: Any) -> tuple[Plan, Moments]:
    """Plan rows that others may follow, and take their moments."""
    if settings.missing == "impute":
        raise DataError(
            'missing="impute" goes over the rows many times, so it cannot take them in batches. '
            "Call `fit` on a whole table, or choose another value of `missing`."
        )
    if settings.pool:
        raise DataError(
            'rare="pool" needs the whole table. For batches, merge those levels in a codebook.'
        )
    weights = Weights.of(settings, sample_weight, table)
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
    """To look for blank rows costs a pass over the numbers, so it waits for a sign of gaps."""
    if _seems_complete(coder, chunk):
        hasty = replace(coder, plan=replace(coder.plan, keeps_blanks=True))
        moments = _moments(hasty, most, watched, chunk)
        if any((name, MISSING) not in moments.position for name in coder.plan.active.numbers):
            return moments
    return _moments(coder, most, watched, chunk)


def _seems_complete(coder: Coder, chunk: Chunk) -> bool:
    plan, start = coder.plan, chunk.rows.start
    special = plan.keeps_blanks or plan.counts or plan.inert or plan.covariates.names
    if special or chunk.table.sparse or len(chunk) < 100 * GLANCE or not plan.active.numbers:
        return False
    head = Chunk(chunk.table, slice(start, start + GLANCE), chunk.offset)
    return not np.isnan(coder.recoding.numbers(head, plan.active.numbers[0])).any()


def _moments(coder: Coder, most: int, watched: list[Name], chunk: Chunk) -> Moments:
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


def check_guesses(plan: Plan, margins: Margins) -> None:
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


class RereadCovariance(MomentCovariance):
    """The covariances of a table that can be read again, once its axes are known."""

    def __init__(self, moments: Moments, table: Table, coder: Coder) -> None:
        super().__init__(moments)
        self._table, self._coder = table, coder

    def where_present(
        self, columns: Array, coefficients: Array, names: list[Name]
    ) -> Iterator[Array]:
        if not self.moments.lost(names):
            yield from super().where_present(columns, coefficients, names)
            return
        projection = Projection(self.margins, columns, coefficients, np.zeros(len(columns)))
        step = max(1, MOST_ABSENT // (1 + projection.count) ** 2)  # one pass, unless axes abound
        for start in range(0, len(names), step):
            function = partial(_products, self._coder, projection, names[start : start + step])
            found = fold(self._table, self._coder.names, function, operator.add)
            assert found is not None
            yield from map(own_rows.covariances, found)


def _products(coder: Coder, projection: Projection, names: list[Name], chunk: Chunk) -> Array:
    batch = coder.batch(chunk)
    coordinates = np.empty((len(batch), projection.count))
    projection(batch.crossed, coordinates)
    weights = 1.0 if batch.weights is None else batch.weights
    return np.array([own_rows.products(coordinates, weights * ~batch.lacks(n)) for n in names])
