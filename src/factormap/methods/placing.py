"""Rows on the axes of a fitted model: matching their columns, and saying what was made up for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import MISSING, Name
from factormap.core.projection import Surprises
from factormap.data.coder import Coder, Weights
from factormap.data.frames import PandasTable
from factormap.data.inputs import as_table
from factormap.data.plan import Plan, Variables, note
from factormap.data.table import Table
from factormap.engines.local import each
from factormap.engines.projecting import Placed, Placer, place
from factormap.errors import DataError, listing, plural, warn
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.solution import Solution


def conform(data: Any, plan: Plan, needed: list[Name], method: str) -> Table:
    """A table with the `needed` columns, matched by name, or else by position."""
    table = as_table(data, plan.columns)
    if not table.named and len(table.names) != len(plan.columns):
        if len(table.names) == len(needed) and plan.named and not isinstance(data, Table):
            return as_table(data, [name for name in plan.columns if name in set(needed)])
        raise DataError(
            f"X has {len(table.names)} features, but {method} is expecting {len(plan.columns)} "
            "features as input."
        )
    if absent := [name for name in needed if name not in table.types]:
        if not plan.named and hasattr(data, "set_axis") and data.shape[1] == len(plan.columns):
            return as_table(data.set_axis(plan.columns, axis=1))
        raise DataError(
            f"The table lacks columns that the model needs: {listing(absent)}. Its own columns "
            f"are {listing(table.names)}; add or rename them to match."
        )
    return table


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

    @property
    def variables(self) -> Variables:
        """The active variables that were kept. With casewise deletion, all that had a say in it."""
        if self.plan.settings.missing == "drop":
            return self.plan.active
        projection = self.solution.projection
        return Variables(projection.numbers, projection.categoricals)

    def table(self, data: Any, weights: Weights = Weights()) -> Table:  # noqa: B008
        return conform(data, self.plan, self.variables.names + weights.names, self.method)

    def coordinates(self, data: Any, fitted: bool = False) -> Any:
        """With `fitted`, the gaps in these rows have been reported already."""
        table = self.table(data)
        labelled = not isinstance(table, PandasTable)  # pandas keeps its own index
        placed = place(table, self.placer(table, Weights(), False, labelled))
        self.report(replace(placed.surprises, filled={}) if fitted else placed.surprises)
        frame = tables.on_axes(placed.values, placed.labels)
        return table.like(frame) if self.output == "default" else frame

    def frames(self, data: Any, fitted: bool = False) -> Iterator[pd.DataFrame]:
        """The coordinates a chunk at a time, for a table that may not fit in memory."""
        table, surprises = self.table(data), Surprises()
        placer = self.placer(table, Weights(), False, True)
        for placed in each(table, placer.names, placer):
            surprises.absorb(placed.surprises)
            yield tables.on_axes(placed.values, placed.labels)
        self.report(replace(surprises, filled={}) if fitted else surprises)

    def supplementary_cloud(self, data: Any) -> Cloud:
        table = self.table(data)
        placed = place(table, self.placer(table, Weights(), True, True))
        self.report(placed.surprises)
        return tables.rows(self.solution, placed.values, placed.labels, None)

    def active_cloud(self, data: Any, sample_weight: Any) -> Cloud:
        weights = Weights.of(self.plan.settings.weights, sample_weight, None)
        table = self.table(data, weights)
        placed = place(table, self.placer(table, weights, True, True))
        masses = np.ones(len(placed.values)) if placed.weights is None else placed.weights
        masses = np.where(np.isnan(placed.values[:, 0]), 0.0, masses)
        self._check_fitted(placed, masses)
        self.report(replace(placed.surprises, filled={}))
        return tables.rows(self.solution, placed.values, placed.labels, masses / masses.sum())

    def _check_fitted(self, placed: Placed, masses: Any) -> None:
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
            centred = (means[:-1] ** 2 <= 1e-12 * inertia).all()
            if centred and abs(means[-1] - inertia) <= 1e-6 * inertia:
                return
            difference = "their means or variances differ"
        raise DataError(
            f"`rows` takes the rows that were fitted, but {difference}. Use `project` for others."
        )

    def report(self, surprises: Surprises) -> None:
        if surprises.filled:
            counts = {name: f"{count:,}" for name, count in surprises.filled.items()}
            warn(note("Missing values take the column's mean", counts).text)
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
