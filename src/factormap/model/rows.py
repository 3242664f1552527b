"""Rows on the axes of a fitted model, and a word on whatever had to be made up for them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from operator import add, attrgetter
from typing import Any, cast

import numpy as np
import pandas as pd

from factormap.coding import crosstab
from factormap.coding.codebook import Codebook
from factormap.coding.coder import Coder
from factormap.coding.conform import conform
from factormap.coding.crosstab import Crosstab
from factormap.coding.plan import Plan, Variables
from factormap.coding.recoding import Recoding
from factormap.coding.resolving import resolved
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.core.batch import MISSING, Array, Key, Name
from factormap.core.projection import Surprises
from factormap.errors import DataError, listing, note, plural, warn
from factormap.inputs import as_table
from factormap.model import tables
from factormap.model.method import Fit, Method
from factormap.model.notes import FILLED
from factormap.model.placing import Placed, Placer, place
from factormap.model.roles import Role
from factormap.model.solution import Solution
from factormap.sources import spark
from factormap.sources.folding import fold
from factormap.sources.local import each
from factormap.sources.spark import SparkTable
from factormap.sources.table import Chunk, Table
from factormap.sources.values import clipped

NO_WEIGHTS = Weights()


def _on_trust[Call: Callable[..., Any]](method: Call) -> Call:
    """For a method that takes a table, and has no effect until it has read it all."""

    @wraps(method)
    def trusting(self: Rows, data: Any, *arguments: Any, **named: Any) -> Any:
        table = as_table(data, self.plan.columns)
        return table.on_trust(partial(method, self, table, *arguments, **named))

    return cast(Call, trusting)


@dataclass(frozen=True)
class Rows:
    method: Method
    fit: Fit
    records: Crosstab | None
    """For a CA of two categorical columns, their counts."""
    strict: bool
    """Whether a level that the model has never seen is refused."""

    @property
    def plan(self) -> Plan:
        return self.fit.plan

    @property
    def solution(self) -> Solution:
        return self.fit.solution

    def counted(
        self, data: Any, sample_weight: Any = None, reread: bool = True
    ) -> tuple[Table, Any]:
        """The model's kind of rows, and their weights. Counting records uses their weights up."""
        table = as_table(data, self.plan.columns, reread=reread or self.records is not None)
        if self.records is None or not set(self.records.names) <= table.types.keys():
            return table, sample_weight
        known, own = self.records, self.records.reading
        if not table.types.keys() >= {*Weights.of(own, None, table).names}:
            own = Settings(True, False, codebook=own.codebook)
        settings = resolved(own, table, sample_weight)
        counts = crosstab.count(table, known.names, settings, sample_weight, known)
        return crosstab.as_counts(counts, known.levels[1]), None

    def ignoring(self, table: Table) -> Weights:
        """What leaves out the fit's ignored rows, if a table has the columns that tell them."""
        ignored = self.plan.settings.ignore_rows
        return Weights(ignored=ignored) if table.types.keys() >= {*ignored.columns} else NO_WEIGHTS

    def placer(self, table: Table, weights: Weights, distances: bool, labelled: bool) -> Placer:
        index = self.plan.index if labelled and self.plan.index in table.types else None
        margins = self.solution.margins
        coder = Coder.of(self.plan.placing(margins), weights).matching(table, margins)
        return Placer(coder, self.variables, self.solution.projection, distances, index)

    @cached_property
    def variables(self) -> Variables:
        """The active variables that were kept. With casewise deletion, all that had a say in it."""
        plan, projection = self.plan, self.solution.projection
        given = set(plan.settings.given)
        if plan.settings.missing == "drop":
            return plan.active + plan.covariates.among(given)
        if plan.counts:  # a row's total counts the columns outside a subset too
            numbers = self.solution.columns.variables(Role.ACTIVE, Role.PASSIVE, numbers=True)
            return Variables(
                numbers + plan.covariates.among(given).numbers, projection.categoricals
            )
        return Variables(projection.numbers, projection.categoricals)

    def table(self, data: Any, weights: Weights = NO_WEIGHTS, whole: bool = False) -> Table:
        """With `whole`, its explanatory columns are matched too, if it has them."""
        data, explanatory = as_table(data, self.plan.columns), self.plan.settings.explanatory
        needed = self.plan.settings.columns_of(self.variables.names) + weights.names
        needed += [name for name in explanatory if name in data.types] if whole else []
        return conform(data, self.plan, self.solution.margins.keys, needed, self.method.name)

    def coordinates(self, data: Any, fitted: bool = False, as_frame: bool = False) -> Any:
        """In the kind of table that came, or else `as_frame`. A record is at its row category."""
        if self.records is not None:
            known, data = self.records, as_table(data, self.plan.columns, reread=True)
            if known.names[0] in data.types:
                points = self.supplementary_cloud(crosstab.as_counts(known)).coordinates
                placed = _place_records(data, known.names[0], points, known.reading.codebook)
                return placed if as_frame else data.like(placed)
        return self._coordinates(data, fitted, as_frame)

    @_on_trust
    def _coordinates(self, data: Any, fitted: bool, as_frame: bool) -> Any:
        table = self.table(data)
        labelled = table.row_labels() is None  # pandas keeps its own index
        placer = self.placer(table, Weights(), False, labelled)
        if isinstance(table, SparkTable):
            return self.on_spark(table, placer, self.solution.dimensions)
        placed = place(table, placer)
        self.report(placed.surprises, fitted)
        frame = tables.on_axes(placed.values, placed.labels)
        return frame if as_frame else table.like(frame)

    @_on_trust
    def partial_points(self, data: Any) -> dict[Name, Any]:
        """Each row as each active group sees it."""
        if not (coefficients := self.method.views(self.fit)):
            raise DataError(f"Only an MFA has partial rows; got a {self.method.name}.")
        table, solution = self.table(data), self.solution
        placer = self.placer(table, Weights(), False, True)
        if isinstance(table, SparkTable):
            return {
                name: self.on_spark(
                    table,
                    replace(placer, projection=solution.projection_by(own)),
                    solution.dimensions,
                )
                for name, own in coefficients.items()
            }
        projection = solution.projection_by(np.hstack(list(coefficients.values())))
        placed = place(table, replace(placer, projection=projection))
        self.report(placed.surprises, fitted=True)
        parts = zip(coefficients, np.hsplit(placed.values, len(coefficients)), strict=True)
        return {name: tables.on_axes(part, placed.labels) for name, part in parts}

    def on_spark(
        self,
        table: SparkTable,
        placer: Placer,
        added: list[str],
        derive: Callable[[Placed], Array] = attrgetter("values"),
        whole: bool = False,
    ) -> Any:
        """A lazy frame with some columns derived from each row's place."""
        function = partial(self._derived, replace(placer, index=None), derive)
        return spark.extend(table, added, function, whole)

    def _derived(self, placer: Placer, derive: Callable[[Placed], Array], chunk: Chunk) -> Array:
        placed = placer(chunk)
        self.report(placed.surprises, fitted=True)
        return derive(placed)

    def frames(self, data: Any, fitted: bool = False) -> Iterator[pd.DataFrame]:
        """The coordinates a chunk at a time, for a table that may not fit in memory."""
        weights = self.ignoring(data := as_table(data, self.plan.columns)) if fitted else NO_WEIGHTS
        table, surprises, done = self.table(data, weights), Surprises(), 0
        placer = self.placer(table, weights, False, True)
        for placed in each(table, placer.names, placer):
            surprises.absorb(placed.surprises)
            labels, rows = table.row_labels(), slice(done, done := done + len(placed.values))
            own = placed.labels if placed.labels is not None or labels is None else labels[rows]
            if own is None and placed.ignored is not None:  # its lines no longer match the input's
                own = pd.RangeIndex(rows.start + 1, rows.stop + 1, name="row")
            frame = tables.on_axes(placed.values, own)
            yield frame if placed.ignored is None else frame[~placed.ignored].copy()
        self.report(surprises, fitted)

    @_on_trust
    def supplementary_cloud(self, data: Any) -> Any:
        table = self.table(self.counted(data, reread=False)[0], whole=True)
        placer = self._with_fit(self.placer(table, Weights(), True, True), table)
        if isinstance(table, SparkTable):
            return self._spark_cloud(table, placer, active=False)
        placed = place(table, placer)
        self.report(placed.surprises)
        return tables.rows(self.solution, placed.values, placed.labels, None, **_fitted(placed))

    @_on_trust
    def active_cloud(self, data: Any, sample_weight: Any) -> Any:
        views = self.method.views(self.fit)
        data, sample_weight = self.counted(data, sample_weight, reread=bool(views))
        table, placer = self.weighted(data, sample_weight)
        if isinstance(table, SparkTable):
            self.check(table, sample_weight)
            return self._spark_cloud(table, placer, active=True)
        placed, masses = self.fitted(table, sample_weight)
        more = _fitted(placed)
        if views:  # each row's share of the groups' disagreement
            apart = [
                (own - placed.values[:, :-1]) ** 2 for own in self.partial_points(table).values()
            ]
            within = np.sum(apart, axis=0) * masses[:, None]
            more["within_inertia"] = tables.ratio(within, np.nansum(within, axis=0))
        labels, kept = placed.labels, slice(None) if placed.ignored is None else ~placed.ignored
        if placed.ignored is not None:
            labels = (pd.RangeIndex(len(masses)) if labels is None else labels)[kept]
        more = {name: own[kept] for name, own in more.items()}
        return tables.rows(self.solution, placed.values[kept], labels, masses[kept], **more)

    def _with_fit(self, placer: Placer, table: Table) -> Placer:
        """With the rows' fitted points, if the table has the explanatory columns."""
        if not table.types.keys() >= set(self.solution.columns.variables(Role.EXPLANATORY)):
            return placer
        return replace(placer, fitted=self.solution.fitted_projection)

    def _spark_cloud(self, table: SparkTable, placer: Placer, active: bool) -> Any:
        """A frame with every table side by side, which also has each as an attribute."""
        axes, measures = self.solution.dimensions, ["scores", "cos2", *["contributions"] * active]
        measures += ["fitted"] * (placer.fitted is not None)
        columns = {"coordinates": axes} | {m: [f"{m}_{axis}" for axis in axes] for m in measures}
        columns["distances"] = ["distance"]
        added = [name for names in columns.values() for name in names]
        frame = self.on_spark(table, placer, added, partial(self._side_by_side, list(columns)))
        for measure, names in columns.items():
            own = frame.drop(*(name for name in added if name not in names))
            setattr(
                frame, measure, own.toDF(*table.names, *(names if measure == "distances" else axes))
            )
        return frame

    def _side_by_side(self, measures: list[str], placed: Placed) -> Array:
        masses = placed.masses / self.solution.margins.sample.weight
        cloud = tables.rows(self.solution, placed.values, None, masses, **_fitted(placed))
        return np.column_stack([getattr(cloud, measure) for measure in measures])

    def weighted(self, data: Any, sample_weight: Any) -> tuple[Table, Placer]:
        """A table, and what places its rows with their distances and the fit's weights."""
        if self.method.own_rows_only:
            self.check(data := as_table(data, self.plan.columns, reread=True), sample_weight)
        return self._weighted(data, sample_weight)

    def _weighted(self, data: Any, sample_weight: Any) -> tuple[Table, Placer]:
        data = as_table(data, self.plan.columns)
        weights = Weights.of(self.plan.settings, sample_weight, data)
        table, sample = self.table(data, weights, whole=True), self.solution.margins.sample
        if (
            sample.weighted
            and not self.plan.counts
            and weights.column is None
            and weights.values is None
        ):
            raise DataError(
                "The model was fitted with `sample_weight`, so pass it here too. (`project` places "
                "rows without weights.)"
            )
        placer = self._with_fit(self.placer(table, weights, True, True), table)
        if self.plan.settings.missing == "drop":  # a gap in these kept a row out of the fit too
            variables = self.plan.active + self.plan.covariates.among(table.types)
            placer = replace(placer, variables=variables)
        return table, placer

    @_on_trust
    def fitted(self, data: Any, sample_weight: Any) -> tuple[Placed, Array]:
        """The rows that were fitted, with their distances, and their masses, which sum to one."""
        placed = place(*self._weighted(data, sample_weight))
        self.check_sums(placed.sums())
        self.report(placed.surprises, fitted=True)
        return placed, placed.masses / self.solution.margins.sample.weight

    @_on_trust
    def check(self, data: Any, sample_weight: Any) -> None:
        """Refuse other rows than those that were fitted, without holding them."""
        table, placer = self._weighted(data, sample_weight)
        sums = fold(table, placer.names, replace(placer, index=None).sums, add)
        self.check_sums(np.zeros(2) if sums is None else sums)

    def check_sums(self, sums: Array) -> None:
        """Contributions sum to one only over the rows that were fitted."""
        solution, sample = self.solution, self.solution.margins.sample
        count, weight = int(sums[0]), float(sums[1])
        if count != sample.rows:
            difference = f"these are {plural(count, 'row')}, against {sample.rows:,}"
        elif abs(weight - sample.weight) > 1e-6 * sample.weight:
            difference = (
                f"these weigh {weight:g}, against {sample.weight:g} (pass the same `sample_weight`)"
            )
        else:
            means, spreads = np.split(sums[2:] / weight, [solution.count])
            left = solution.inertia["total"] - solution.inertia["given"]
            expected = [left / solution.inflation, *solution.spreads]
            centred = (means**2 <= 1e-10 * solution.variances).all()
            if centred and np.allclose(spreads, expected, 1e-5, 0):
                return
            difference = "their means or variances differ"
        raise DataError(
            f"This takes the rows that were fitted, but {difference}. Use `project` for others."
        )

    def report(self, surprises: Surprises, fitted: bool = False) -> None:
        """With `fitted`, the fit has reported the gaps in these rows already."""
        if surprises.empty_rows and not fitted:
            rows = plural(surprises.empty_rows, "row")
            warn(f"An empty row, or one with no known answer, has no place: {rows} gave NaN.")
        if surprises.filled and not fitted:
            counts = {name: f"{count:,}" for name, count in surprises.filled.items()}
            warn(note(FILLED[self.solution.imputer is not None], counts).text)
        unknown, unfitted = _by_variable(surprises.unknown), _by_variable(surprises.unfitted)
        gaps_are_levels = self.plan.settings.missing == "category"
        refused = {
            name: listing(levels)
            for name, levels in (unknown | ({} if fitted else unfitted)).items()
            if (gaps_are_levels and name in unknown) or levels != [MISSING]
        }
        if refused and self.strict:
            text = note("Levels that the fit did not see", refused).text
            raise DataError(f'{text} Recode them, or set unknown="passive".')
        if unknown:
            levels = {name: listing(levels) for name, levels in unknown.items()}
            warn(note("Levels that the fit did not see are passive", levels).text)
        if unfitted and not fitted:
            lead = (
                "A row with a gap or a new level in these columns has no fit on them, so gave NaN"
            )
            warn(note(lead, {name: listing(levels) for name, levels in unfitted.items()}).text)


def _by_variable(keys: Iterable[Key]) -> dict[Name, list[str | None]]:
    levels = defaultdict(list)
    for name, level in keys:
        levels[name].append(level)
    return levels


def _fitted(placed: Placed) -> dict[str, Array]:
    return {} if placed.fitted is None else {"fitted": placed.fitted}


def _place_records(table: Table, name: Name, points: pd.DataFrame, book: Codebook) -> Any:
    """Each record at the point of its row category."""
    table.settle([name])
    recoding = replace(Recoding.of(book, table), known={name: dict.fromkeys(points.index, 0.0)})
    function = partial(_look_up, name, points, recoding)
    if isinstance(table, SparkTable):
        return spark.extend(table, list(points.columns), function)
    values = np.vstack([np.empty((0, points.shape[1])), *each(table, [name], function)])
    if unplaced := int(np.isnan(values[:, 0]).sum()):
        warn(f"Column {name!r} is missing or has a new level in {unplaced:,} rows, which gave NaN.")
    return tables.on_axes(values, table.row_labels())


def _look_up(name: Name, points: pd.DataFrame, recoding: Recoding, chunk: Chunk) -> Array:
    coded = recoding.levels(chunk, name)
    return np.asarray(points.reindex([*coded.labels, None]).to_numpy()[clipped(coded)])
