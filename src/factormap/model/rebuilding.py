"""From the axes back to the table: whole rows, rebuilt from their coordinates."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from factormap.coding.plan import Plan
from factormap.core.batch import MISSING, Array, Key, Name
from factormap.errors import DataError
from factormap.inputs import as_table
from factormap.model.solution import Solution
from factormap.sources.table import Table
from factormap.sources.values import NUMERIC, Type


def active_columns(plan: Plan, solution: Solution, with_gaps: bool) -> list[int]:
    """The columns of the active variables, dropped and passive ones included."""
    numbers, categoricals = set(plan.active.numbers), set(plan.active.categoricals)
    shown = solution.columns.order.tolist()
    keys = solution.margins.keys
    return [
        j
        for j in dict.fromkeys([*shown, *range(len(keys))])
        if keys[j][0] in (numbers if keys[j][1] is None else categoricals)
        if with_gaps or keys[j][1] != MISSING
    ]


def by_variable(keys: list[Key]) -> dict[Name, list[int]]:
    columns = defaultdict(list)
    for j, (name, _) in enumerate(keys):
        columns[name].append(j)
    return columns


def as_stored(levels: Array, stored: Type) -> pd.Series:
    """Levels as the kind of value that they were read from."""
    series = pd.Series(levels, dtype=object).where(levels != MISSING)
    if stored is Type.BOOLEAN:
        return series.map({"True": True, "False": False})
    with suppress(ValueError):
        if stored is Type.DATE:
            return pd.to_datetime(series, format="ISO8601")
        if stored in NUMERIC:
            return pd.to_numeric(series)
    return series.infer_objects()


def rebuild(plan: Plan, solution: Solution, data: Any) -> Any:
    """Each column is its mean, plus its regression on the coordinates."""
    if solution.constraint:
        raise DataError("A model with explanatory or given columns has no `inverse_transform`.")
    table, margins = as_table(data, reread=True), solution.margins
    names, axes = _axes_of(table, solution)
    position = {name: j for j, name in enumerate(plan.columns)}
    at = active_columns(plan, solution, with_gaps=True)
    at.sort(key=lambda j: position[plan.settings.columns_of([margins.keys[j][0]])[0]])
    slopes, means = (solution.covariances / solution.variances)[at][:, axes], margins.mean[at, None]

    chunks = list(table.chunks(names, 2**20))
    points = np.ones((len(axes) + 1, sum(map(len, chunks))))  # the last row takes the means
    for chunk in chunks:
        points[:-1, chunk.offset : chunk.offset + len(chunk)] = chunk.matrix(names).T
    if np.isinf(points).any():
        raise DataError("`inverse_transform` was given an infinite coordinate.")
    values = np.hstack([slopes, means]) @ points

    keys = [margins.keys[j] for j in at]
    columns = by_variable(keys)
    if not plan.active.categoricals:
        return table.like(pd.DataFrame(values.T, table.row_labels(), list(columns), copy=False))
    found = []
    for name, own in columns.items():
        if keys[own[0]][1] is None:
            found.append(values[own[0]])
        else:  # the likeliest level
            stored = Type.TEXT if name in plan.bins else plan.types.get(name, Type.NUMBER)
            levels = np.array([*(keys[j][1] for j in own), MISSING], dtype=object)
            codes = np.where(np.isnan(values[own[0]]), len(own), values[own].argmax(axis=0))
            used, codes = np.unique(codes, return_inverse=True)
            found.append(as_stored(levels[used], stored).array.take(codes))
    frame = pd.DataFrame(dict(enumerate(found)), table.row_labels())
    return table.like(frame.set_axis(pd.Index(list(columns)), axis=1))


def _axes_of(table: Table, solution: Solution) -> tuple[list[Name], list[int]]:
    """The columns of coordinates and their axes: by name, or else the first axes in order."""
    if axes := [k for k, name in enumerate(solution.dimensions) if name in table.types]:
        return [solution.dimensions[k] for k in axes], axes
    if len(table.names) > solution.count:
        raise DataError(
            f"`inverse_transform` takes coordinates on at most {solution.count} axes, but got "
            f"{len(table.names)} columns."
        )
    return table.names, list(range(len(table.names)))
