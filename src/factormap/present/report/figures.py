"""The charts and the maps, as the data that the page's script draws."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factormap.arguments import check_count
from factormap.cluster.clustering import Clustering
from factormap.core.batch import Array
from factormap.errors import plural
from factormap.model.model import Model
from factormap.present import inertia, maps
from factormap.present.choices import RULES, is_list, matching
from factormap.present.colours import colour
from factormap.present.contents import Study
from factormap.present.maps import Map
from factormap.present.report.rows import MOST_AXES, ShownRows
from factormap.present.shortening import LONGEST, shortened
from factormap.present.treetop import treetop

MOST_BARS, MOST_LABELLED_ROWS, MOST_EXACT = 20, 300, 20_000
STYLES = {None: (12, 60), "paper": (14, 60), "grey": (14, 60), "slide": (20, 40)}
"""The size of the figures' text in pixels, and the number of points past which a map is crowded."""


class Layout(NamedTuple):
    grouped_by: str
    """What the colours stand for."""
    selected: bool = False
    """Whether the study's `select` is about its points."""
    note: str = ""


LAYOUTS = {
    "columns": Layout("Kind", True),
    "categories": Layout("Variable", True),
    "variables": Layout("Group", True),
    "eta2": Layout(
        "Kind", note="η² for a categorical variable, and the squared correlation for a numeric one."
    ),
    "groups": Layout("Group", note="A group's coordinate is its Lg with the axis, from 0 to 1."),
    "partial_axes": Layout("Group", note="The first two axes of each group's own analysis."),
}

type Figure = dict[str, Any]


def style(name: str | None, drawn: list[Figure], clusters: Clustering | None) -> Figure:
    counts = [len(own["levels"]) for figure in drawn for own in figure["colourings"]]
    count = max(*counts, len(maps.ROLES), clusters.n_clusters if clusters else 0)
    (size, room), grey = STYLES[name], name == "grey"
    colours = [colour(number, grey) for number in range(count)]
    return {"size": size, "room": room, "grey": grey, "colours": colours}


def charts(study: Study) -> dict[str, Figure]:
    """By the names of the study's pictures."""
    first = study.model.eigenvalues.head(max(MOST_BARS, study.n_axes))
    titles = {
        "share": f"Share of {inertia.analysed(study.model)}",
        "benzecri_share": "Benzécri's modified rate",
    }
    series = [
        {"name": title, "values": first[name].round(6).tolist()}
        for name, title in titles.items()
        if name in first and first[name].iloc[0] > 0
    ]
    found = {"scree": {"series": series, "interpreted": study.n_axes}}
    if clusters := study.clusters:
        tree = treetop(clusters, min(study.plane[0], clusters.model.n_components) - 1)
        found["dendrogram"] = tree._asdict() | {"names": list(clusters.titles.values())}
    return found


def all_maps(study: Study, rows: ShownRows) -> list[Figure]:
    """The method's main map comes first. A lone point makes no map: its table says as much."""
    model, axes = study.model, _axes(study)
    found = [_weighed(model, name, rows, axes) for name in model.maps]
    found = [own for own in found if len(own.map.points) > 1]
    figures = [
        _labelled(own, axes) | {"select": select}
        for own, select in zip(found, _selections(model, found, study.select), strict=True)
    ]
    if not _joint(model, rows) or rows.colourings or rows.clusters is not None:
        figures.append(_rows(study, rows, axes))
    return figures


def _axes(study: Study) -> list[str]:
    """The first axes, and those of the plane however far they are."""
    numbers = dict.fromkeys([*study.plane, *range(1, MOST_AXES + 1)])
    kept = [number for number in numbers if number <= study.model.n_components]
    return [study.model.solution.dimensions[number - 1] for number in sorted(kept[:MOST_AXES])]


def _joint(model: Model, rows: ShownRows) -> bool:
    """Whether the rows go on the map of the columns."""
    return model.plan.settings.counts and rows.named and rows.placed <= MOST_LABELLED_ROWS


class _Weighed(NamedTuple):
    map: Map
    """The `inertias` of its active points are their contributions times the axes' variances."""
    layout: Layout
    contributing: Array
    """Points × axes: whether each is above the mean."""
    arrows: int
    """So many of the last points are arrows."""


def _weighed(model: Model, name: str, rows: ShownRows, axes: list[str]) -> _Weighed:
    own, layout = maps.MAPS[name](model), LAYOUTS[name]
    arrows, start = len(own.points) * own.circle, len(own.points)
    if name == "columns":
        own, arrows, stretch = _counts(model, own, rows)
        note = f"Arrows are the explanatory numbers' correlations × {stretch:g}."
        layout = layout._replace(note=note * bool(arrows))
    if not len(own.points):
        return _Weighed(own, layout, np.empty(0), 0)
    shares, above = own.shares(model, axes)
    if name == "columns" and _joint(model, rows):  # the model does not hold its rows
        at = slice(start, start + len(rows.cloud))
        shares[at] = np.where(rows.masses[:, None] > 0, rows.cloud.contributions[axes], np.nan)
        above[at] = maps.above_mean(shares[at], int(np.count_nonzero(rows.masses)))
    weighed = shares * model.eigenvalues["eigenvalue"][axes].to_numpy()
    inertias = own.inertias[axes].where(np.isnan(shares), weighed)
    return _Weighed(replace(own, inertias=inertias), layout, above, arrows)


def _counts(model: Model, columns: Map, rows: ShownRows) -> tuple[Map, int, float]:
    """With the rows if they are few, and with what explains them: so many arrows, so stretched."""
    title, layers = "Columns", [columns.layer()]
    if _joint(model, rows):
        title = "Rows and columns"
        layers.append(maps.layer(rows.cloud.coordinates, rows.roles, "rows", rows.masses))
    tips = model.explanatory_variables.correlations.iloc[:, :2]
    stretch = maps.stretch(tips, pd.concat([own.points[tips.columns] for own in layers]))
    layers += [
        maps.category_map(model).layer("explanatory"),
        maps.explanatory_arrows(model, stretch),
    ]
    return maps.assembled(title, model, layers), len(tips), stretch


def _selections(model: Model, found: list[_Weighed], select: Any) -> Iterator[Any]:
    """For each map: None, a rule, a count, or the positions of the points that are named."""
    if not is_list(select):
        if select is not None and select not in RULES:
            select = check_count("select", select, 1)
        return (select if own.layout.selected else None for own in found)
    tables = {
        i: own.map.weighed(model, ["dim1"]) for i, own in enumerate(found) if own.layout.selected
    }
    points = pd.concat(tables or {0: pd.DataFrame(columns=["key", "label"])})
    chosen = points.index[matching(points, select, "select")].unique()
    return ([int(at) for j, at in chosen if j == i] or None for i in range(len(found)))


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
    return [_packed(table[axis].to_numpy(float)) for axis in axes]


def _colouring(name: str, values: pd.Categorical) -> Figure:
    return {
        "name": name,
        "levels": [str(level) for level in values.categories],
        "ordered": bool(values.ordered),
        "codes": _packed(values.codes),
    }


def _figure(
    title: str, places: pd.DataFrame, axes: list[str], titles: dict[str, str], roles: Any
) -> Figure:
    return {
        "title": title,
        "count": len(places),
        "axes": [{"number": int(own.removeprefix("dim")), "title": titles[own]} for own in axes],
        "coordinates": _on_axes(places, axes),
        "roles": _colouring("Role", pd.Categorical(roles, maps.ROLES)),
    }


def _labelled(weighed: _Weighed, axes: list[str]) -> Figure:
    own, points = weighed.map, weighed.map.points
    marked = (points["role"] == "explanatory") & (points["group"] != "explanatory")
    names = points["group"].mask(marked, points["group"].astype(str) + " (explanatory)")
    return _figure(own.title, points, axes, own.axis_titles, points["role"]) | {
        "note": weighed.layout.note,
        "circle": own.circle,
        "arrows": weighed.arrows,
        "labels": points["label"].tolist(),
        "details": points["detail"].tolist(),
        "inertias": _on_axes(own.inertias, axes),
        "contributing": [_packed(above.astype("i1")) for above in weighed.contributing.T],
        "colourings": [
            _colouring(weighed.layout.grouped_by, pd.Categorical(names, names.unique()))
        ],
    }


def _subclouds(places: Array, masses: Array, groups: pd.Categorical) -> list[Figure | None]:
    """Each level's mean point and covariances, so that the page needs no row's weight."""
    found: list[Figure | None] = []
    for code in range(len(groups.categories)):
        at = np.flatnonzero((groups.codes == code) & (masses > 0))
        if not len(at):
            found.append(None)
            continue
        own, shares = places[at], masses[at] / masses[at].sum()
        own -= (mean := shares @ own)
        covariances = (own.T * shares) @ own
        found.append({"mean": _packed(mean), "covariances": _packed(covariances.ravel())})
    return found


def _rows(study: Study, rows: ShownRows, axes: list[str]) -> Figure:
    cloud, naming, notes = rows.cloud, study.naming, []
    if len(cloud) < rows.placed:
        notes.append(
            f"A sample of {len(cloud):,} of the {rows.placed:,} rows, each drawn with the same "
            "chance. The tables use them all."
        )
    if rows.unplaced:
        notes.append(f"Not drawn, having no place on the axes: {plural(rows.unplaced, 'row')}.")
    groupings = [] if rows.clusters is None else [("Cluster", rows.clusters)]
    for name, own in rows.colourings.items():
        worded = own.rename_categories(naming.levels(name, map(str, own.categories)))
        groupings.append((naming.short(name), worded))
    places = np.ascontiguousarray(cloud.coordinates[axes])
    return _figure("Rows", cloud.coordinates, axes, maps.axis_titles(study.model), rows.roles) | {
        "note": " ".join(notes),
        "labels": shortened(cloud.coordinates.index, 2 * LONGEST) if rows.named else None,
        "distances": _packed(cloud.distances.to_numpy()),
        "clustered": rows.clusters is not None,
        "colourings": [
            _colouring(name, own) | {"subclouds": _subclouds(places, rows.masses, own)}
            for name, own in groupings
        ],
    }
