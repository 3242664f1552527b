"""The rows of any table in a plane, with what colours them, read in one pass."""

from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.data.table import Chunk, Table
from factormap.data.values import NUMERIC, as_numbers
from factormap.data.weights import Weights
from factormap.engines.folding import fold
from factormap.engines.projecting import Placer
from factormap.errors import DataError, plural
from factormap.interpret.grouping import Group, Grouping
from factormap.methods.base import Analysis
from factormap.results.tables import ratio

MOST_ROWS, MOST_FROM_SPARK = 2_000_000, 200_000
"""A longer table is sampled, so that memory stays bounded."""
MOST_LEVELS = 12
"""A number with more distinct values than this is a gradient, not a set of groups."""


@dataclass(frozen=True)
class RowCloud:
    rows: pd.DataFrame
    """The plane's two columns, `mass`, and perhaps `label` and a `group` or a `value`."""
    title: str
    """What the groups or the values are."""
    notes: list[str]

    @classmethod
    def of(
        cls,
        model: Analysis,
        table: Table,
        plane: list[str],
        color: Any = None,
        sample_weight: Any = None,
        grouped: bool = False,
    ) -> "RowCloud":
        """With `grouped`, a numeric `color` makes groups however many values it has."""
        plan, placing = model._plan, model._rows
        column = plan.settings.weights if plan.settings.weights in table.types else None
        weights = Weights.of(column, sample_weight, None)
        table = placing.table(table, weights)
        named = color is not None and np.ndim(color) == 0 and not hasattr(color, "_grouping")
        quality = named and color == "cos2" and color not in table.types
        levels = [*plan.bins, *(plan.active + plan.supplementary).categoricals]
        numeric = named and table.types.get(color) in NUMERIC and color not in levels
        given = np.ndim(color) == 1 and not grouped and _gradient(pd.Series(color))
        if quality and grouped:
            raise DataError("`ellipses` need groups, but `color` is cos².")
        number = color if numeric and not grouped else None
        plain = color is None or quality or given or number is not None
        grouping = None if plain else Grouping.of(color, table, plan.bins)

        placer = placing.placer(table, weights, quality, True)
        most = MOST_FROM_SPARK if table.distributed else MOST_ROWS
        share = most / (table.rows or model._solution.margins.sample.rows)
        axes = [model._solution.dimensions.index(axis) for axis in plane]
        read = partial(_read, placer, dict(zip(plane, axes, strict=True)), grouping, number, share)
        needed = placer.names + (grouping.columns if grouping else [number] * (number is not None))
        parts = fold(table, list(dict.fromkeys(needed)), read, add) or []
        if not parts:
            raise DataError("The table has no rows to draw.")
        for part in parts[1:]:
            parts[0].surprises.absorb(part.surprises)
        placing.report(parts[0].surprises, fitted=True)
        total = sum(part.length for part in parts)
        weights.check_length(total)
        rows = _joined(sorted(parts, key=lambda part: part.offset), grouping)

        if given and len(color) != total:
            raise DataError(f"`color` has {len(color):,} values for {plural(total, 'row')}.")
        if given:
            rows["value"] = pd.Series(color).to_numpy(float, na_value=np.nan)[rows.index]
        elif number is not None and not _gradient(rows["value"]):
            values = pd.Categorical(rows.pop("value")).rename_categories(lambda v: f"{v:.15g}")
            rows["group"] = values.add_categories("(missing)").fillna("(missing)")
        if "label" not in rows and (labels := table.row_labels()) is not None:
            rows["label"] = labels.to_flat_index()[rows.index]
        notes = [f"A random sample of {len(rows):,} of {total:,} rows"] * (len(rows) < total)
        placed = rows[plane[0]].notna()
        if not placed.any():
            raise DataError("The table has no row with a place on the axes.")
        if not placed.all():
            notes.append(f"{plural(int((~placed).sum()), 'row')} without coordinates left out")
        if grouping:
            title = " × ".join(map(str, grouping.titles))
        else:
            title = "cos² in the plane" if quality else str(color if named else _name(color))
        return cls(rows[placed], title, notes)


def _name(values: Any) -> Any:
    return getattr(values, "name", None) or ""


def _gradient(values: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(values) and values.nunique() > MOST_LEVELS)


@dataclass(frozen=True)
class _Part:
    offset: int
    length: int
    rows: pd.DataFrame
    groups: list[Group]
    surprises: Any


def _read(
    placer: Placer,
    axes: dict[str, int],
    grouping: Grouping | None,
    number: Name | None,
    share: float,
    chunk: Chunk,
) -> list[_Part]:
    placed = placer(chunk)
    columns: dict[str, Any] = {name: placed.values[:, axis] for name, axis in axes.items()}
    if placer.distances:
        squares = np.square(list(columns.values())).sum(axis=0)
        columns["value"] = ratio(squares, placed.values[:, -1])
    if number is not None:
        columns["value"] = as_numbers(chunk.column(number), number)
    if placed.labels is not None:
        columns["label"] = placed.labels.array
    groups: list[Group] = []
    if grouping:
        columns["group"], groups = grouping.split(chunk)
    index = pd.RangeIndex(chunk.offset, chunk.offset + len(chunk))
    rows = pd.DataFrame(columns | {"mass": placed.masses}, index)
    if share < 1:
        rows = rows[np.random.default_rng([chunk.offset, len(chunk)]).random(len(chunk)) < share]
    return [_Part(chunk.offset, len(chunk), rows, groups, placed.surprises)]


def _joined(parts: list[_Part], grouping: Grouping | None) -> pd.DataFrame:
    """All the rows. Each part has numbered the groups in its own way."""
    rows = pd.concat([part.rows for part in parts])
    if grouping:
        groups = grouping.sorted(dict.fromkeys(g for part in parts for g in part.groups))
        places = {group: i for i, group in enumerate(groups)}
        codes: list[Array] = [  # a row with no place on the axes is in no cluster, which is -1
            np.array([places.get(g, -1) for g in part.groups], int)[part.rows["group"]]
            for part in parts
        ]
        rows["group"] = pd.Categorical.from_codes(np.concatenate(codes), list(map(caption, groups)))
    return rows


def caption(group: Group) -> str:
    return " × ".join(group)
