"""Rows on the axes of a fitted model, and a word on whatever had to be made up for them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from operator import add, attrgetter
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from factormap.core.batch import MISSING, Array, Name
from factormap.core.projection import Surprises
from factormap.data.coder import Coder
from factormap.data.conform import conform
from factormap.data.inputs import as_table
from factormap.data.plan import Plan, Variables
from factormap.data.spark import SparkTable
from factormap.data.table import Chunk, Table
from factormap.data.weights import Weights
from factormap.engines import spark
from factormap.engines.folding import fold
from factormap.engines.local import each
from factormap.engines.projecting import Placed, Placer, place
from factormap.errors import DataError, listing, note, plural, warn
from factormap.results import tables
from factormap.results.notes import FILLED
from factormap.results.roles import Role
from factormap.results.solution import Solution

Method = TypeVar("Method", bound=Callable[..., Any])


def _on_trust(method: Method) -> Method:
    """For a method that takes a table, and has no effect until it has read it all."""

    @wraps(method)
    def trusting(self: "Rows", data: Any, *arguments: Any, **named: Any) -> Any:
        table = as_table(data, self.plan.columns)
        return table.on_trust(partial(method, self, table, *arguments, **named))

    return cast(Method, trusting)


@dataclass(frozen=True)
class Rows:
    plan: Plan
    solution: Solution
    strict: bool
    """Whether a level that the model has never seen is refused."""
    method: str
    output: str
    """The kind of table that scikit-learn is set to return, from a pandas frame of ours."""

    def placer(self, table: Table, weights: Weights, distances: bool, labelled: bool) -> Placer:
        index = self.plan.index if labelled and self.plan.index in table.types else None
        margins = self.solution.margins
        coder = Coder.of(self.plan.placing(margins), weights).matching(table, margins.keys)
        return Placer(coder, self.variables, self.solution.projection, distances, index)

    @cached_property
    def variables(self) -> Variables:
        """The active variables that were kept. With casewise deletion, all that had a say in it."""
        if self.plan.settings.missing == "drop":
            return self.plan.active
        projection = self.solution.projection
        if self.plan.counts:  # a row's total counts the columns outside a subset too
            numbers = self.solution.columns.variables(Role.ACTIVE, Role.PASSIVE, numbers=True)
            return Variables(numbers, projection.categoricals)
        return Variables(projection.numbers, projection.categoricals)

    def table(self, data: Any, weights: Weights = Weights()) -> Table:  # noqa: B008
        needed = self.variables.names + weights.names
        return conform(data, self.plan, self.solution.margins.keys, needed, self.method)

    @_on_trust
    def coordinates(self, data: Any, fitted: bool = False) -> Any:
        table = self.table(data)
        labelled = table.row_labels() is None  # pandas keeps its own index
        placer = self.placer(table, Weights(), False, labelled)
        if isinstance(table, SparkTable):
            return self.on_spark(table, placer, self.solution.dimensions)
        placed = place(table, placer)
        self.report(placed.surprises, fitted)
        frame = tables.on_axes(placed.values, placed.labels)
        return table.like(frame) if self.output == "default" else frame

    @_on_trust
    def by(self, data: Any, coefficients: dict[Name, Array]) -> dict[Name, Any]:
        """The rows' values on other combinations of the active columns than the axes."""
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
        table, surprises, done = self.table(data), Surprises(), 0
        placer = self.placer(table, Weights(), False, True)
        for placed in each(table, placer.names, placer):
            surprises.absorb(placed.surprises)
            labels, rows = table.row_labels(), slice(done, done := done + len(placed.values))
            own = placed.labels if placed.labels is not None or labels is None else labels[rows]
            yield tables.on_axes(placed.values, own)
        self.report(surprises, fitted)

    @_on_trust
    def supplementary_cloud(self, data: Any) -> Any:
        table = self.table(data)
        placer = self.placer(table, Weights(), True, True)
        if isinstance(table, SparkTable):
            return self._spark_cloud(table, placer, active=False)
        placed = place(table, placer)
        self.report(placed.surprises)
        return tables.rows(self.solution, placed.values, placed.labels, None)

    @_on_trust
    def active_cloud(self, data: Any, sample_weight: Any) -> Any:
        table, placer = self.weighted(data, sample_weight)
        if isinstance(table, SparkTable):
            self.check(table, sample_weight)
            return self._spark_cloud(table, placer, active=True)
        placed, masses = self.fitted(table, sample_weight)
        return tables.rows(self.solution, placed.values, placed.labels, masses)

    def _spark_cloud(self, table: SparkTable, placer: Placer, active: bool) -> Any:
        """A frame with every table side by side, which also has each as an attribute."""
        axes, measures = self.solution.dimensions, ["scores", "cos2", *["contributions"] * active]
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
        cloud = tables.rows(self.solution, placed.values, None, masses)
        return np.column_stack([getattr(cloud, measure) for measure in measures])

    def weighted(self, data: Any, sample_weight: Any) -> tuple[Table, Placer]:
        """A table, and what places its rows with their distances and the fit's weights."""
        data = as_table(data, self.plan.columns)
        weights = Weights.of(self.plan.settings.weights, sample_weight, data)
        table, sample = self.table(data, weights), self.solution.margins.sample
        if sample.weighted and not (weights.names or self.plan.counts) and weights.values is None:
            raise DataError(
                "The model was fitted with `sample_weight`, so pass it here too. (`project` places "
                "rows without weights.)"
            )
        return table, self.placer(table, weights, True, True)

    @_on_trust
    def fitted(self, data: Any, sample_weight: Any) -> tuple[Placed, Array]:
        """The rows that were fitted, with their distances, and their masses, which sum to one."""
        placed = place(*self.weighted(data, sample_weight))
        self._check_sums(placed.sums())
        self.report(placed.surprises, fitted=True)
        return placed, placed.masses / self.solution.margins.sample.weight

    @_on_trust
    def check(self, data: Any, sample_weight: Any) -> None:
        """Refuse other rows than those that were fitted, without holding them."""
        table, placer = self.weighted(data, sample_weight)
        sums = fold(table, placer.names, replace(placer, index=None).sums, add)
        self._check_sums(np.zeros(2) if sums is None else sums)

    def _check_sums(self, sums: Array) -> None:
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
            expected = [solution.total_inertia / solution.inflation, *solution.variances]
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
        unknown = defaultdict(list)
        for name, level in surprises.unknown:
            unknown[name].append(level)
        gaps_are_levels = self.plan.settings.missing == "category"
        refused = {
            name: listing(levels)
            for name, levels in unknown.items()
            if gaps_are_levels or levels != [MISSING]
        }
        if refused and self.strict:
            text = note("Levels that the fit did not see", refused).text
            raise DataError(f'{text} Recode them, or set unknown="passive".')
        if unknown:
            levels = {name: listing(levels) for name, levels in unknown.items()}
            warn(note("Levels that the fit did not see are passive", levels).text)
