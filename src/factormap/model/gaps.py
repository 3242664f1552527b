"""Gaps: the model that imputes them, and a table with them filled in by a fitted model."""

import datetime as dt
import math
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from factormap.coding.coder import Coder
from factormap.coding.observing import Observed
from factormap.coding.plan import Plan, Variables
from factormap.coding.weights import Weights
from factormap.core.batch import Array, Name
from factormap.core.covariance import Covariance
from factormap.core.imputation import MOST_ROUNDS, Completed, Imputer
from factormap.core.rows import RowCovariance
from factormap.errors import Note
from factormap.inputs import as_table
from factormap.model import tables
from factormap.model.diagram import Diagram, solve
from factormap.model.method import Method
from factormap.model.rebuilding import active_columns, as_stored, by_variable
from factormap.model.roles import Columns, Role
from factormap.model.rows import Rows
from factormap.model.solution import Solution
from factormap.sources.frames import PandasTable
from factormap.sources.local import each
from factormap.sources.table import Chunk
from factormap.sources.values import Type, label


def imputed(
    method: Method, observed: Observed, frozen: Imputer | None
) -> tuple[Covariance, Imputer, list[Note]]:
    """The completed table. Its model is the method's first axes, shrunk by the others' noise."""
    plan, rank = observed.plan, method.impute_rank
    roles: list[Columns] = []

    def regularised(covariance: Covariance) -> tuple[Array, Array, Array]:
        if not roles:  # settled once, so that a category cannot turn rare and back
            roles.append(method.roles(plan, covariance.margins)[0])
        problem = method.problem(plan, covariance, roles[0])
        active = problem.columns.active
        root = (metric := method.imputation_metric(problem)).root(active)
        spectrum, width = (
            solve(problem, Diagram(active, metric), rank + 1),
            _free_columns(problem.columns),
        )
        axes = min(width, problem.size - 1)
        kept = max(0, min(rank, len(spectrum.values), math.ceil(axes) - 1))
        values = np.append(spectrum.values, 0.0)[: kept + 1]
        residual = max(root**2 @ covariance.margins.variance[active] - values[:kept].sum(), 0.0)
        if method.takes_numbers:  # by the degrees of freedom that the axes leave
            rows = problem.size
            noise = rows * width / axes * residual / ((rows - 1 - kept) * (width - kept))
        else:
            noise = residual / (axes - kept)
        shrinkage = 1 - min(noise, values[kept]) / values[:kept]
        return active, spectrum.vectors[:, :kept] * root[:, None], np.minimum(shrinkage, 1 - 1e-9)

    assert observed.rows is not None
    assert isinstance(observed.covariance, RowCovariance)
    table = Completed(observed.rows, observed.covariance)
    if frozen is not None:
        table.fill_by(frozen)
        return table.covariance(), frozen, []
    imputer, converged = table.converge(regularised)
    unsettled = (
        f"The imputed values were still moving after {MOST_ROUNDS:,} rounds. A lower `impute_rank` "
        "settles sooner."
    )
    return table.covariance(), imputer, [] if converged else [Note(unsettled, warns=True)]


def _free_columns(columns: Columns) -> int:
    """The indicators of a variable sum to one, unless some are passive."""
    closed = {*columns.variables(Role.ACTIVE, numbers=False)} - {*columns.variables(Role.PASSIVE)}
    return max(1, len(columns.active) - len(closed))


def complete(rows: Rows, data: Any, indicators: bool) -> Any:
    plan = rows.plan
    table = rows.table(as_table(data, plan.columns, reread=True))
    imputer = rows.solution.imputer or _by_means(plan, rows.solution)
    at = [
        j
        for j, (name, _) in enumerate(imputer.keys)
        if plan.settings.columns_of([name])[0] in table.types
    ]
    keys = [imputer.keys[j] for j in at]
    variables = Variables(
        [name for name, level in keys if level is None],
        list(dict.fromkeys(name for name, level in keys if level is not None)),
    )
    coder, columns = rows.placer(table, Weights(), False, False).coder, by_variable(keys)

    names = plan.settings.columns_of(variables.names)

    def completed(chunk: Chunk) -> tuple[dict[Name, Array], Array]:
        block = coder.block(chunk, variables)
        modelled = coder.read(chunk, variables).block if plan.counts else block
        return block.missing(), (imputer.complete(modelled) + imputer.shift)[:, at]

    def fills(chunk: Chunk) -> dict[Name, tuple[Array, Array]]:
        """For each variable with gaps: their rows, and its columns' values there."""
        gaps, values = completed(chunk)
        return {
            name: (chunk.offset + np.flatnonzero(mask), values[mask][:, columns[name]])
            for name, mask in gaps.items()
        }

    if indicators:
        values = [values for _, values in each(table, names, completed)]
        index = tables.category_index([(name, level or "") for name, level in keys])
        return pd.DataFrame(np.vstack([np.empty((0, len(at))), *values]), table.row_labels(), index)
    parts, frame, replaced = list(each(table, names, fills)), table.to_pandas(), {}
    for name, own in columns.items():
        if name in plan.settings.items:
            continue  # an item has no column of its own to fill
        if found := [part[name] for part in parts if name in part]:
            gaps, filled = (np.concatenate(side) for side in zip(*found, strict=True))
            column, levels = frame[name].reset_index(drop=True), [keys[j][1] for j in own]
            if levels == [None]:
                replaced[name] = _with_numbers(column, gaps, filled[:, 0], coder)
            else:
                likeliest = np.array(levels, dtype=object)[filled.argmax(axis=1)]
                replaced[name] = _with_levels(column, gaps, likeliest, coder.plan)
    return table.replaced(replaced)


def _by_means(plan: Plan, solution: Solution) -> Imputer:
    margins, at = solution.margins, active_columns(plan, solution, with_gaps=False)
    return Imputer.by_means([margins.keys[j] for j in at], margins.shift[at], margins.centre[at])


def _with_numbers(column: pd.Series, gaps: Array, fills: Array, coder: Coder) -> pd.Series:
    stored = Chunk(PandasTable(column.to_frame()), slice(0, len(column)), 0)
    values = np.array(coder.recoding.numbers(stored, column.name), dtype=float)
    values[gaps] = fills
    return pd.Series(values, copy=False)


def _with_levels(column: pd.Series, gaps: Array, levels: Array, plan: Plan) -> pd.Series:
    """In the column's own dtype, if that can hold the levels."""
    codes, distinct = pd.factorize(levels)
    fills = _values_of(distinct, column, plan)
    source = np.arange(len(column))
    source[gaps] = len(column) + codes
    if isinstance(column.dtype, pd.CategoricalDtype):
        known = dict.fromkeys([*column.cat.categories, *fills.dropna()])
        column = column.astype(pd.CategoricalDtype(list(known), column.cat.ordered))
    with suppress(TypeError, ValueError):
        own = fills.astype(column.dtype)
        if plan.types.get(column.name) is not Type.BOOLEAN and own.astype(object).eq(fills).all():
            return pd.concat([column, own], ignore_index=True).take(source)
    return pd.concat([column.astype(object), fills]).take(source).infer_objects()


def _values_of(levels: Array, column: pd.Series, plan: Plan) -> pd.Series:
    """A level stands for the column's own value of that name; a class, for a value within it."""
    if column.name in plan.bins:
        example = next(iter(column.dropna()), None)
        typical = plan.bins[column.name].typical()
        known = {level: _like(value, example) for level, value in typical.items()}
    else:
        stored = as_stored(levels, plan.types.get(column.name, Type.NUMBER))
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        seen = column.cat.categories if categorical else column.dropna().unique()
        known = dict(zip(levels, stored, strict=True)) | {label(value): value for value in seen}
    return pd.Series([known.get(level) for level in levels], dtype=object)


def _like(value: Any, example: Any) -> Any:
    """A float or a timestamp, as the kind of value that a column holds."""
    if isinstance(example, Decimal):
        return Decimal(str(value))
    if isinstance(example, pd.Period):
        return value.to_period(example.freq)
    return value.date() if type(example) is dt.date else value
