"""The scree and the maps, as the data that the page's script draws."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.errors import plural
from factormap.model.model import Model
from factormap.present import inertia, maps
from factormap.present.maps import Map
from factormap.present.naming import Naming
from factormap.present.report.rows import MOST_AXES, ShownRows
from factormap.present.shortening import LONGEST, shortened

MOST_BARS, MOST_LABELLED_ROWS, MOST_EXACT = 20, 300, 20_000
LAYOUTS = {
    "columns": ("Kind", "maps", ""),
    "categories": ("Variable", "maps", ""),
    "variables": ("Group", "maps", ""),
    "eta2": (
        "Kind",
        "maps",
        "η² for a categorical variable, and the squared correlation for a numeric one.",
    ),
    "groups": ("Group", "groups", ""),
    "partial_axes": ("Group", "groups", ""),
}
"""For each map: what its colours stand for, its section of the page, and a note."""

Figure = dict[str, Any]


def scree(model: Model) -> list[Figure]:
    first = model.eigenvalues.head(MOST_BARS)
    series = {
        "share": f"Share of {inertia.analysed(model)}",
        "benzecri_share": "Benzécri's modified rate",
    }
    return [
        {"name": title, "values": first[name].round(6).tolist()}
        for name, title in series.items()
        if name in first and first[name].iloc[0] > 0
    ]


def all_maps(model: Model, rows: ShownRows) -> list[Figure]:
    """Each map has a `section` of the page. The method's main map comes first."""
    found = []
    for name in model.maps:
        grouped_by, section, note = LAYOUTS[name]
        if name == "columns":
            found.append(_counts(model, rows, grouped_by))
            continue
        own = _labelled(maps.MAPS[name](model), grouped_by)
        found.append(own | {"section": section, "note": note})
    if not _joint(model, rows) or rows.colourings or rows.clusters is not None:
        found.append(_rows(model, rows))
    return [figure for figure in found if figure["count"]]


def _joint(model: Model, rows: ShownRows) -> bool:
    """Whether the rows go on the map of the columns."""
    return model.plan.settings.counts and rows.named and rows.placed <= MOST_LABELLED_ROWS


def _counts(model: Model, rows: ShownRows, grouped_by: str) -> Figure:
    """The columns of counts, with the rows if they are few, and with what explains them."""
    title, layers = "Columns", [maps.column_map(model).layer()]
    if _joint(model, rows):
        title = "Rows and columns"
        layers.append(maps.layer(rows.cloud.coordinates, rows.roles, "rows", rows.masses))
    tips = model.explanatory_variables.correlations.iloc[:, :2]
    stretch = maps.stretch(tips, pd.concat([own.points[tips.columns] for own in layers]))
    layers += [
        maps.category_map(model).layer("explanatory"),
        maps.explanatory_arrows(model, stretch),
    ]
    figure = _labelled(maps.assembled(title, model, layers), grouped_by)
    if len(tips):
        note = f"Arrows are the explanatory numbers' correlations × {stretch:g}."
        figure |= {"arrows": len(tips), "note": note}
    return figure


def _packed(values: Array) -> Figure:
    """Codes as they are; measures scaled into 32 bits, or into 16 if they are many."""
    scale = 1.0
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
        scale = float(np.abs(values).max(initial=0)) / 32767 or 1.0
        scaled = values / scale
        values = scaled.astype("<f4") if len(values) <= MOST_EXACT else scaled.round().astype("<i2")
    kind = f"{values.dtype.kind}{values.itemsize}"
    return {"type": kind, "scale": scale, "bytes": b64encode(values.tobytes()).decode()}


def _on_axes(table: pd.DataFrame, axes: list[str]) -> list[Figure]:
    return [_packed(table[axis].to_numpy(float)) for axis in axes[:MOST_AXES]]


def _colouring(name: str, values: pd.Categorical) -> Figure:
    return {
        "name": name,
        "levels": [str(level) for level in values.categories],
        "ordered": bool(values.ordered),
        "codes": _packed(values.codes),
    }


def _figure(title: str, coordinates: pd.DataFrame, titles: dict[str, str], roles: Any) -> Figure:
    return {
        "title": title,
        "section": "maps",
        "note": "",
        "count": len(coordinates),
        "axes": list(titles.values())[:MOST_AXES],
        "coordinates": _on_axes(coordinates, list(titles)),
        "roles": _colouring("Role", pd.Categorical(roles, maps.ROLES)),
    }


def _labelled(own: Map, grouped_by: str) -> Figure:
    points = own.points
    marked = (points["role"] == "explanatory") & (points["group"] != "explanatory")
    names = points["group"].mask(marked, points["group"].astype(str) + " (explanatory)")
    groups = pd.Categorical(names, names.unique())
    return _figure(own.title, points, own.axis_titles, points["role"]) | {
        "circle": own.circle,
        "arrows": len(points) * own.circle,  # so many of the last points
        "labels": points["label"].tolist(),
        "details": points["detail"].tolist(),
        "inertias": _on_axes(own.inertias, list(own.axis_titles)),
        "colourings": [_colouring(grouped_by, groups)],
    }


def _rows(model: Model, rows: ShownRows) -> Figure:
    cloud, notes = rows.cloud, []
    if len(cloud) < rows.placed:
        notes.append(
            f"A sample of {len(cloud):,} of the {rows.placed:,} rows, each drawn with the same "
            "chance. The tables use them all."
        )
    if rows.unplaced:
        notes.append(f"Not drawn, having no place on the axes: {plural(rows.unplaced, 'row')}.")
    colourings = [] if rows.clusters is None else [_colouring("Cluster", rows.clusters)]
    naming = Naming(model)
    for name, own in rows.colourings.items():
        worded = own.rename_categories(naming.levels(name, map(str, own.categories)))
        colourings.append(_colouring(naming.short(name), worded))
    return _figure("Rows", cloud.coordinates, maps.axis_titles(model), rows.roles) | {
        "note": " ".join(notes),
        "labels": shortened(cloud.coordinates.index, 2 * LONGEST) if rows.named else None,
        "distances": _packed(cloud.distances.to_numpy()),
        "colourings": colourings,
    }
