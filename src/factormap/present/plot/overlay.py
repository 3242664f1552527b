"""The columns of every role, drawn over the cloud of rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from factormap.model.model import Model
from factormap.present import maps
from factormap.present.naming import Naming
from factormap.present.plot.points import Points
from factormap.present.plot.sheet import Sheet
from factormap.present.plot.style import BLACK, MARKERS, Look

PLAIN = {"variables": "", "columns": "^", "categories": "X"}
"""The markers of the groups that stand for a whole kind of column."""


def overlay(
    sheet: Sheet,
    model: Model,
    rows: pd.DataFrame,
    coloured: bool,
    nudge: Any,
    select: Any = None,
    passive: bool = True,
    size: str | None = None,
    color: str | None = None,
) -> Figure:
    """Finish a map of rows. If they are `coloured`, the columns are black."""
    style, table = sheet.style, _columns(sheet, model, rows[sheet.plane])
    if coloured:
        plain = table["role"].isin(["active", "passive"]) & ~table["group"].isin(PLAIN)
        table["group"] = table["group"].mask(plain, "categories")
    points = Points.of(model, table, style, color, size, passive)
    explanatory = set(points.table["group"][points.table["role"] == "explanatory"])
    # The rows have the first looks, unless they are pale.
    first = len(sheet.has.entries) if coloured else int(not len(model.categories))
    looks = {}
    for i, group in enumerate(points.looks, first):
        marker = PLAIN.get(group, MARKERS[i % len(MARKERS)])
        colour = style.look(1 if group in PLAIN and first else i).colour
        black = coloured or (group in explanatory and not color) or (style.grey and first)
        looks[group] = Look(BLACK if black else colour, marker or "o")
    points = replace(points, looks=looks)
    sheet.legend_title = ""  # the legend now holds more than the rows' groups
    return sheet.figure(nudge, points.choices(select, style), partial(points.draw, sheet))


def _columns(sheet: Sheet, model: Model, cloud: pd.DataFrame) -> pd.DataFrame:
    """Their points, with each kind of arrow stretched to the rim of the cloud."""
    plane, naming, layers = sheet.plane, Naming(model), []
    active, extra = model.variables, model.supplementary_variables
    # Beside active numbers, supplementary ones are on their scale if that is of correlations.
    shared = len(active) and (active.coordinates - active.correlations).abs().max(axis=None) < 1e-9
    if len(active):
        stretch = maps.stretch(active.coordinates[plane], cloud)
        layers.append(maps.named(naming, active.coordinates * stretch, "active", "variables"))
        sheet.has.notes.append(f"Arrows: the variables' coordinates × {stretch:g}")
    if len(model.explanatory_variables):
        own = maps.stretch(model.explanatory_variables.correlations[plane], cloud)
        layers.append(maps.explanatory_arrows(model, own))
        sheet.has.notes.append(f"Heavy arrows: the explanatory numbers' correlations × {own:g}")
    if len(extra):
        if not shared:
            stretch = maps.stretch(pd.DataFrame([[1.0]]), cloud)
            sheet.has.notes.append(f"Dashed arrows: the supplementary correlations × {stretch:g}")
        tips = extra.correlations * stretch
        layers.append(maps.named(naming, tips, "supplementary", "variables"))
    found = [maps.assembled("", model, layers, circle=True)] if layers else []
    found += [maps.column_map(model)] if "columns" in model.maps else []
    found += [maps.category_map(model)] if "categories" in model.maps else []
    tables = [own.weighed(model, plane).assign(arrow=own.circle) for own in found]
    return pd.concat(tables, ignore_index=True)
