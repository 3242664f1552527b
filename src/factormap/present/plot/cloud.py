"""The rows of any table in a plane, with what colours them, read in one pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any, Self

import numpy as np
import pandas as pd

from factormap.cluster.clustering import Classified, clustering_of
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.core.batch import MISSING, Array, Name
from factormap.core.projection import Surprises
from factormap.errors import DataError, plural
from factormap.interpret.grouping import Group, Grouping
from factormap.model.model import Model
from factormap.model.placing import Placer
from factormap.model.tables import ratio
from factormap.present.naming import Naming
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, Table, aligned
from factormap.sources.values import NUMERIC

MOST_ROWS, MOST_FROM_SPARK = 2_000_000, 200_000
"""A longer table is sampled, so that memory stays bounded."""
MOST_LEVELS = 12
"""A number with more distinct values than this is a gradient, not a set of groups."""


@dataclass(frozen=True)
class RowCloud:
    rows: pd.DataFrame
    """The plane's two columns, `mass`, `name`, and perhaps `label` and a `group` or a `value`."""
    title: str
    """What the groups or the values are."""
    notes: list[str]
    captions: dict[Group, str]
    """The text of each group."""
    parts: dict[Group, str]
    """The same for the subclouds, whose column is `part`."""

    @classmethod
    def of(
        cls,
        model: Model,
        table: Table,
        plane: list[str],
        color: Any = None,
        sample_weight: Any = None,
        grouped: bool = False,
        fitted: bool = True,
        split: Grouping | None = None,
    ) -> Self:
        """With `grouped`, a numeric `color` makes groups however many values it has.

        `split` parts the rows into subclouds, whatever their colours.
        """
        plan, placing = model.plan, model.rows
        own = fitted and table.types.keys() >= {*Weights.of(plan.settings, None, table).names}
        weights = Weights.of(plan.settings if own else Settings(True, True), sample_weight, table)
        if model.method.own_rows_only and fitted:
            placing.check(table, sample_weight)
        table = placing.table(table, weights)
        colouring = _Colouring.of(model, table, color, grouped)
        placer = placing.placer(table, weights, colouring.cos2, True)
        most = MOST_FROM_SPARK if table.distributed else MOST_ROWS
        share = most / (table.rows or model.solution.margins.sample.rows)
        axes = {axis: model.solution.dimensions.index(axis) for axis in plane}
        groupings = {k: v for k, v in {"group": colouring.grouping, "part": split}.items() if v}
        needed = placer.names + colouring.columns + (split.columns if split else [])
        read = partial(_read, placer, axes, colouring, groupings, share)
        parts = fold(table, list(dict.fromkeys(needed)), read, add)
        if not parts:
            raise DataError("The table has no rows to draw.")
        for part in parts[1:]:
            parts[0].surprises.absorb(part.surprises)
        placing.report(parts[0].surprises, fitted=True)
        total = sum(part.length for part in parts)
        weights.check_length(total)
        naming = Naming(model, table.titles)
        captions = {
            column: captions_of({g for part in parts for g in part.groups[column]}, own, naming)
            for column, own in groupings.items()
        }
        if isinstance(color, Classified) and (clusters := clustering_of(color)).names:
            for column, grouping in groupings.items():
                if grouping.numbered:
                    captions[column] = {g: clusters.titles[int(g[0])] for g in captions[column]}
        rows = _joined(sorted(parts, key=lambda part: part.offset), captions)
        if colouring.values is not None:
            if len(colouring.values) != total:
                raise DataError(f"`color` has {len(color):,} values for {plural(total, 'row')}.")
            rows["value"] = colouring.values[rows.index]
        elif colouring.number is not None and not _gradient(rows["value"]):
            values = pd.Categorical(rows.pop("value"))
            texts = naming.levels(colouring.number, map("{:.15g}".format, values.categories))
            values = values.rename_categories(texts)
            rows["group"] = values.add_categories(MISSING).fillna(MISSING)
        if "label" not in rows and (labels := table.row_labels()) is not None:
            rows["label"] = labels.to_flat_index()[rows.index]
        rows["name"] = rows.get("label", rows.index)
        if model.crossing and "label" in rows:
            rows["label"] = naming.rows(rows["label"])

        notes, total = [], total - sum(part.ignored for part in parts)
        if len(rows) < total:
            notes.append(f"A random sample of {len(rows):,} of {total:,} rows")
        placed = rows[plane[0]].notna()
        if not placed.any():
            raise DataError("The table has no row with a place on the axes.")
        if not placed.all():
            notes.append(f"{plural(int((~placed).sum()), 'row')} without coordinates left out")
        title = " × ".join(map(naming.short, colouring.titles))
        return cls(rows[placed], title, notes, captions.get("group", {}), captions.get("part", {}))


@dataclass(frozen=True)
class _Colouring:
    """What a `color` argument stands for: at most one of the fields after the titles."""

    titles: tuple[Name, ...] = ()
    cos2: bool = False
    number: Name | None = None
    """A numeric column."""
    values: Array | None = None
    """A number for each row."""
    grouping: Grouping | None = None

    @classmethod
    def of(cls, model: Model, table: Table, color: Any, grouped: bool) -> Self:
        if color is None:
            return cls()
        plan, color = model.plan, aligned(color, table.row_labels(), "color")
        if np.ndim(color) == 0 and not isinstance(color, Classified):
            if color == "cos2" and color not in table.types:
                if grouped:
                    raise DataError("`ellipses` need groups, but `color` is cos².")
                return cls(("cos² in the plane",), cos2=True)
            has_levels = color in [*plan.bins, *plan.variables.categoricals]
            if table.types.get(color) in NUMERIC and not has_levels and not grouped:
                return cls((color,), number=color)
        elif np.ndim(color) == 1 and not grouped and _gradient(given := pd.Series(color)):
            return cls((given.name or "",), values=given.to_numpy(float, na_value=np.nan))
        grouping = Grouping.of(color, table, model, plan)
        return cls(tuple(grouping.titles), grouping=grouping)

    @property
    def columns(self) -> list[Name]:
        if self.grouping:
            return self.grouping.columns
        return [] if self.number is None else [self.number]


def _gradient(values: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(values) and values.nunique() > MOST_LEVELS)


@dataclass(frozen=True)
class _Part:
    offset: int
    length: int
    ignored: int
    rows: pd.DataFrame
    groups: dict[str, list[Group]]
    surprises: Surprises


def _read(
    placer: Placer,
    axes: dict[str, int],
    colouring: _Colouring,
    groupings: dict[str, Grouping],
    share: float,
    chunk: Chunk,
) -> list[_Part]:
    placed = placer(chunk)
    columns: dict[str, Any] = {name: placed.values[:, axis] for name, axis in axes.items()}
    if colouring.cos2:
        squares = np.square(list(columns.values())).sum(axis=0)
        columns["value"] = ratio(squares, placed.values[:, -1])
    if (number := colouring.number) is not None:
        columns["value"] = placer.coder.recoding.numbers(chunk, number)
    if placed.labels is not None:
        columns["label"] = placed.labels.array
    groups = {}
    for column, grouping in groupings.items():
        columns[column], groups[column] = grouping.split(chunk)
    index = pd.RangeIndex(chunk.offset, chunk.offset + len(chunk))
    rows = pd.DataFrame(columns | {"mass": placed.masses}, index)
    if placed.ignored is not None:
        rows = rows[~placed.ignored]
    ignored = len(chunk) - len(rows)
    if share < 1:
        rows = rows[np.random.default_rng([chunk.offset, len(chunk)]).random(len(rows)) < share]
    return [_Part(chunk.offset, len(chunk), ignored, rows, groups, placed.surprises)]


def captions_of(found: Iterable[Group], grouping: Grouping, naming: Naming) -> dict[Group, str]:
    """The text of each group, in the order of the levels."""
    groups = grouping.sorted(dict.fromkeys(found))
    sides = []
    for i, name in enumerate(grouping.titles):
        levels = list(dict.fromkeys(group[i] for group in groups))
        texts = dict(zip(levels, naming.levels(name, levels), strict=True))
        sides.append([texts[group[i]] for group in groups])
    return dict(zip(groups, map(" × ".join, zip(*sides, strict=True)), strict=True))


def _joined(parts: list[_Part], captions: dict[str, dict[Group, str]]) -> pd.DataFrame:
    """All the rows. Each part has numbered the groups in its own way."""
    rows = pd.concat([part.rows for part in parts])
    for column, texts in captions.items():
        places = {group: i for i, group in enumerate(texts)}
        codes: list[Array] = [  # a row with no place on the axes is in no cluster, which is -1
            np.array([places.get(g, -1) for g in part.groups[column]], int)[part.rows[column]]
            for part in parts
        ]
        rows[column] = pd.Categorical.from_codes(np.concatenate(codes), [*texts.values()])
    return rows
