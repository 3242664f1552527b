"""From the axes back to the table: whole rows from their coordinates, or only their gaps."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import MISSING, Array, Key, Name
from factormap.core.imputation import Imputer
from factormap.data.inputs import as_table
from factormap.data.plan import Plan, Variables
from factormap.data.table import Chunk
from factormap.data.values import NUMERIC, Type, label
from factormap.data.weights import Weights
from factormap.engines.local import each
from factormap.errors import DataError
from factormap.methods.placing import Rows
from factormap.results import tables
from factormap.results.solution import Solution


def _active_columns(plan: Plan, solution: Solution, with_gaps: bool) -> list[int]:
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


def _by_variable(keys: list[Key], values: Array) -> dict[Name, Array]:
    """Numbers as they are, and for a categorical variable its likeliest level."""
    columns = defaultdict(list)
    for j, (name, _) in enumerate(keys):
        columns[name].append(j)
    found = {}
    for name, at in columns.items():
        if keys[at[0]][1] is None:
            found[name] = values[:, at[0]]
        else:
            levels = np.array([keys[j][1] for j in at], dtype=object)[values[:, at].argmax(axis=1)]
            found[name] = np.where(np.isnan(values[:, at[0]]), MISSING, levels)
    return found


def _as_stored(levels: Array, stored: Type) -> pd.Series:
    """Levels as the kind of value that they were read from."""
    series = pd.Series(levels, dtype=object).where(levels != MISSING)
    if stored is Type.BOOLEAN:
        return series.map({"True": True, "False": False})
    if stored in NUMERIC or stored is Type.DATE:
        with suppress(ValueError):
            return (
                pd.to_datetime(series, format="ISO8601")
                if stored is Type.DATE
                else pd.to_numeric(series)
            )
    return series.infer_objects()


def rebuild(plan: Plan, solution: Solution, data: Any) -> Any:
    """Each column is its mean, plus its regression on the coordinates."""
    table = as_table(data, reread=True)
    axes = [axis for axis in solution.dimensions if axis in table.types]
    if not axes and len(table.names) > solution.count:
        raise DataError(
            f"`inverse_transform` takes coordinates on at most {solution.count} axes, but got "
            f"{len(table.names)} columns."
        )
    kept = [solution.dimensions.index(axis) for axis in axes] or list(range(len(table.names)))
    names: list[Name] = [*axes] if axes else table.names
    matrices = each(table, names, lambda chunk: chunk.matrix(names))
    coordinates = np.vstack([np.empty((0, len(kept))), *matrices])
    if np.isinf(coordinates).any():
        raise DataError("`inverse_transform` was given an infinite coordinate.")
    margins, at = solution.margins, _active_columns(plan, solution, with_gaps=True)
    slopes = (solution.covariances / solution.variances)[np.ix_(at, kept)]
    found = _by_variable([margins.keys[j] for j in at], margins.mean[at] + coordinates @ slopes.T)
    for name in set(plan.active.categoricals) & found.keys():
        stored = Type.TEXT if name in plan.bins else plan.types.get(name, Type.NUMBER)
        found[name] = _as_stored(found[name], stored).array
    names = [name for name in plan.columns if name in found]
    frame = pd.DataFrame(dict(enumerate(found[name] for name in names)), table.row_labels())
    return table.like(frame.set_axis(pd.Index(names), axis=1))


def complete(rows: Rows, data: Any, indicators: bool) -> Any:
    plan, solution = rows.plan, rows.solution
    table = rows.table(as_table(data, plan.columns, reread=True))
    imputer = solution.imputer
    if imputer is None:
        margins, at = solution.margins, _active_columns(plan, solution, with_gaps=False)
        keys, no_axes = [margins.keys[j] for j in at], np.empty((len(at), 0))
        imputer = Imputer(keys, margins.shift[at], margins.centre[at], no_axes, no_axes)
    at = [j for j, (name, _) in enumerate(imputer.keys) if name in table.types]
    keys = [imputer.keys[j] for j in at]
    variables = Variables(
        [name for name, level in keys if level is None],
        list(dict.fromkeys(name for name, level in keys if level is not None)),
    )
    coder = rows.placer(table, Weights(), False, False).coder

    def filled(chunk: Chunk) -> tuple[Array, dict[Name, Array]]:
        block = coder.block(chunk, variables)
        modelled = coder.read(chunk, variables).block if plan.counts else block
        values = (imputer.complete(modelled) + imputer.shift)[:, at]
        return values, {
            name: chunk.offset + np.flatnonzero(mask) for name, mask in block.missing().items()
        }

    parts = list(each(table, variables.names, filled))
    values = np.vstack([np.empty((0, len(at))), *(part for part, _ in parts)])
    if indicators:
        columns = tables.category_index([(name, level or "") for name, level in keys])
        return pd.DataFrame(values, table.row_labels(), columns)
    frame, replaced = table.to_pandas(), {}
    for name, found in _by_variable(keys, values).items():
        if gaps := [lacking[name] for _, lacking in parts if name in lacking]:
            mask = np.zeros(len(frame), bool)
            mask[np.concatenate(gaps)] = True
            replaced[name] = _filled_in(frame[name].reset_index(drop=True), mask, found, coder.plan)
    return table.replaced(replaced)


def _filled_in(column: pd.Series, gaps: Array, found: Array, plan: Plan) -> pd.Series:
    name, stored = column.name, plan.types.get(column.name, Type.NUMBER)
    if found.dtype != object:
        plain = column.dtype.kind in "biuf"
        known = column.to_numpy(float, na_value=np.nan) if plain else found
        return pd.Series(np.where(gaps, found, known))
    if name in plan.bins:
        fills = pd.Series(found).map(plan.bins[name].typical())
    else:
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        seen = column.cat.categories if categorical else column.dropna().unique()
        own = pd.Series(found).map({label(value): value for value in seen}).astype(object)
        fills = own.where(own.notna(), _as_stored(found, stored))
    merged = column.astype(object).mask(gaps, fills).infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = dict.fromkeys([*column.cat.categories, *merged.dropna().unique()])
        return merged.astype(pd.CategoricalDtype(list(levels), column.cat.ordered))
    with suppress(TypeError, ValueError):
        if (
            stored is not Type.BOOLEAN
            and (restored := merged.astype(column.dtype)).eq(merged).all()
        ):
            return restored
    return merged
