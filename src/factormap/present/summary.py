"""A model's main tables, for a terminal or as JSON."""

import json
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from factormap.methods.base import Analysis
from factormap.results import overview
from factormap.results.cloud import Cloud, short

CLOUDS = [
    "groups",
    "columns",
    "variables",
    "categories",
    "passive_categories",
    "supplementary_groups",
    "supplementary_columns",
    "supplementary_variables",
    "supplementary_categories",
]
MOST_AXES, MOST_POINTS = 10, 40
MEASURES = {"coordinates": "coord", "contributions": "ctr %", "v_test": "v-test", "cos2": "cos²"}


def clouds(model: Analysis) -> dict[str, Cloud]:
    """The model's clouds that have points."""
    found = {name: getattr(model, f"{name}_", None) for name in CLOUDS}
    return {name: cloud for name, cloud in found.items() if cloud is not None and len(cloud)}


def headline(model: Analysis) -> str:
    return overview.headline(type(model).__name__, model._solution)


def show(model: Analysis, clusters: Any, console: Console) -> None:
    console.print(Text(headline(model), style="bold"))
    console.print(_eigenvalues(model.eigenvalues_))
    for cloud in clouds(model).values():
        console.print(_points(cloud))
    if clusters is not None:
        table = _table(
            "Clusters", None, ["cluster"], ["rows", "share", *clusters.centers_.columns[:5]]
        )
        for (number, centre), (rows, share) in zip(
            clusters.centers_.iterrows(), clusters.sizes_.itertuples(index=False), strict=True
        ):
            table.add_row(str(number), f"{rows:,}", f"{share:.1%}", *map(short, centre.iloc[:5]))
        console.print(table)
    if titles := list(model.variable_labels_.items())[:MOST_POINTS]:
        table = _table("Variable labels", None, ["variable", "label"], [])
        for pair in titles:
            table.add_row(*map(printable, pair))
        console.print(table)


def printable(text: object) -> Text:
    """Users' text, with neither markup nor control characters left for the terminal to obey."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text)))


def _table(title: str, caption: str | None, labels: list[str], numbers: list[str]) -> Table:
    table = Table(
        title=f"\n{title}",
        caption=caption,
        box=box.SIMPLE_HEAD,
        title_justify="left",
        title_style="bold",
        caption_justify="left",
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for heading in labels:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _eigenvalues(frame: pd.DataFrame) -> Table:
    caption = f"First {MOST_AXES} of {len(frame):,} axes" if len(frame) > MOST_AXES else None
    shown = overview.shown_eigenvalues(frame, MOST_AXES)
    table = _table("Eigenvalues", caption, ["axis"], list(shown.columns))
    for row in shown.itertuples():
        table.add_row(*row)
    return table


def _points(cloud: Cloud) -> Table:
    active = "contributions" in cloud.tables
    measures = [m for m in MEASURES if m in cloud.tables and not (active and m == "v_test")]
    axes, shown, caption = cloud.coordinates.columns[:2], np.arange(len(cloud)), None
    if len(cloud) > MOST_POINTS:
        merit = (cloud.contributions if active else cloud.cos2)[axes].sum(axis=1)
        shown = np.sort(np.argsort(-merit.to_numpy(), kind="stable")[:MOST_POINTS])
        best = "contribute most to" if active else "are best represented on"
        caption = f"The {MOST_POINTS} of {len(cloud):,} that {best} these axes; --json lists all"
    index = cloud.coordinates.index
    headings = [f"{axis * (m == 'coordinates')}\n{MEASURES[m]}" for axis in axes for m in measures]
    table = _table(cloud.title, caption, [str(name) for name in index.names], headings)
    previous = None
    for i in shown:
        labels = list(index[i]) if index.nlevels > 1 else [index[i]]
        if index.nlevels > 1:
            labels[0], previous = "" if labels[0] == previous else labels[0], labels[0]
        cells = [_cell(m, getattr(cloud, m)[axis].iloc[i]) for axis in axes for m in measures]
        table.add_row(*map(printable, labels), *cells)
    return table


def _cell(measure: str, value: float) -> str:
    if measure == "coordinates":
        return short(value)
    return {"contributions": f"{100 * value:.1f}", "v_test": f"{value:.1f}"}.get(
        measure, f"{value:.2f}"
    )


def as_json(model: Analysis, clusters: Any = None) -> str:
    """One object, in which each table is a list of records."""
    document: dict[str, Any] = {
        "method": type(model).__name__,
        "rows": model._solution.margins.sample.rows,
        "total_inertia": model.total_inertia_,
        "eigenvalues": _records(model.eigenvalues_.rename_axis("axis")),
    }
    for name, cloud in clouds(model).items():
        document[name] = {table: _records(getattr(cloud, table)) for table in cloud.tables}
    document["eta2"] = _records(model.eta2_)
    document["variable_contributions"] = _records(model.variable_contributions_)
    document["variable_labels"] = model.variable_labels_
    if clusters is not None:
        document["clusters"] = _records(clusters.sizes_.join(clusters.centers_))
    document["notes"] = model.notes_
    return json.dumps(document, allow_nan=False, default=str)


def _records(table: pd.DataFrame | pd.Series) -> list[dict[str, Any]]:
    frame = table.reset_index()
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
