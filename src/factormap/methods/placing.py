"""Rows on the axes of a fitted model, and a word on whatever had to be made up for them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import MISSING, Array
from factormap.core.projection import Surprises
from factormap.data.coder import Coder
from factormap.data.conform import conform
from factormap.data.plan import Plan, Variables
from factormap.data.table import Table
from factormap.data.weights import Weights
from factormap.engines.local import each
from factormap.engines.projecting import Placed, Placer, place
from factormap.errors import DataError, listing, note, plural, warn
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import FILLED, Role
from factormap.results.solution import Solution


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
        coder = Coder(self.plan.trimmed(self.solution.margins.position), weights)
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
        return conform(
            data,
            self.plan,
            self.solution.margins.keys,
            self.variables.names + weights.names,
            self.method,
        )

    def coordinates(self, data: Any, fitted: bool = False) -> Any:
        table = self.table(data)
        labelled = table.row_labels() is None  # pandas keeps its own index
        placed = place(table, self.placer(table, Weights(), False, labelled))
        self.report(placed.surprises, fitted)
        frame = tables.on_axes(placed.values, placed.labels)
        return table.like(frame) if self.output == "default" else frame

    def by(self, data: Any, coefficients: Array) -> pd.DataFrame:
        """The rows' values on other combinations of the active columns than the axes."""
        table = self.table(data)
        placer = self.placer(table, Weights(), False, True)
        placed = place(table, replace(placer, projection=self.solution.projection_by(coefficients)))
        self.report(placed.surprises, fitted=True)
        return pd.DataFrame(placed.values, placed.labels, copy=False)

    def frames(self, data: Any, fitted: bool = False) -> Iterator[pd.DataFrame]:
        """The coordinates a chunk at a time, for a table that may not fit in memory."""
        table, surprises = self.table(data), Surprises()
        placer = self.placer(table, Weights(), False, True)
        for placed in each(table, placer.names, placer):
            surprises.absorb(placed.surprises)
            yield tables.on_axes(placed.values, placed.labels)
        self.report(surprises, fitted)

    def supplementary_cloud(self, data: Any) -> Cloud:
        table = self.table(data)
        placed = place(table, self.placer(table, Weights(), True, True))
        self.report(placed.surprises)
        return tables.rows(self.solution, placed.values, placed.labels, None)

    def fitted(self, data: Any, sample_weight: Any) -> tuple[Placed, Array]:
        """The rows that were fitted, with their distances, and their masses, which sum to one."""
        weights = Weights.of(self.plan.settings.weights, sample_weight, None)
        table = self.table(data, weights)
        placed = place(table, self.placer(table, weights, True, True))
        masses = np.ones(len(placed.values)) if placed.weights is None else placed.weights
        masses = np.where(np.isnan(placed.values[:, 0]), 0.0, masses)
        self._check_fitted(placed, masses)
        self.report(placed.surprises, fitted=True)
        return placed, masses / masses.sum()

    def active_cloud(self, data: Any, sample_weight: Any) -> Cloud:
        placed, masses = self.fitted(data, sample_weight)
        return tables.rows(self.solution, placed.values, placed.labels, masses)

    def _check_fitted(self, placed: Placed, masses: Array) -> None:
        """Contributions sum to one only over the rows that were fitted."""
        solution, sample = self.solution, self.solution.margins.sample
        count, weight = int(np.count_nonzero(masses)), float(masses.sum())
        if count != sample.rows:
            difference = f"these are {plural(count, 'row')}, against {sample.rows:,}"
        elif abs(weight - sample.weight) > 1e-6 * sample.weight:
            difference = (
                f"these weigh {weight:g}, against {sample.weight:g} (pass the same `sample_weight`)"
            )
        else:
            values = placed.values if count == len(masses) else np.nan_to_num(placed.values)
            means = masses @ values / weight
            inertia = solution.total_inertia / solution.inflation
            squares, variances = masses @ values[:, :-1] ** 2 / weight, solution.variances
            centred = (means[:-1] ** 2 <= 1e-10 * variances).all()
            if centred and np.allclose([*squares, means[-1]], [*variances, inertia], 1e-5, 0):
                return
            difference = "their means or variances differ"
        raise DataError(
            f"`rows` takes the rows that were fitted, but {difference}. Use `project` for others."
        )

    def report(self, surprises: Surprises, fitted: bool = False) -> None:
        """With `fitted`, the fit has reported the gaps in these rows already."""
        if surprises.empty_rows and not fitted:
            warn(f"An empty row has no profile, so {plural(surprises.empty_rows, 'row')} gave NaN.")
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
