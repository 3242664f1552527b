"""A model's main tables, for a terminal."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from factormap.cluster.clustering import Clustering
from factormap.model import overview
from factormap.model.cloud import Cloud, short
from factormap.model.model import Model
from factormap.present import inertia
from factormap.present.naming import Naming, keys_of

MOST_AXES, MOST_ACROSS, MOST_POINTS = 10, 5, 40
MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "coordinates": ("coord", short),
    "contributions": ("ctr %", lambda share: f"{100 * share:.1f}"),
    "v_test": ("v-test", "{:.1f}".format),
    "cos2": ("cos²", "{:.2f}".format),
}
"""The heading and the format of each."""


def show(model: Model, clusters: Clustering | None, console: Console) -> None:
    console.print(Text(model.headline, style="bold"))
    if model.solution.constraint:
        console.print(_inertia(model))
    console.print(_eigenvalues(model.eigenvalues))
    if "heading_contributions" in model.tables:
        console.print(_headings(model.heading_contributions))
    naming = Naming(model)
    for cloud in model.clouds.values():
        console.print(_points(cloud, naming))
    if clusters is not None:
        console.print(_clusters(clusters))
    if model.variable_labels:
        console.print(_variable_labels(model))


def _printable(text: object) -> Text:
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


def _inertia(model: Model) -> Table:
    adjusted = inertia.adjusted_r2(model)
    caption = None if adjusted is None else f"Adjusted R²: {adjusted:.1%}"
    table = _table("Inertia", caption, ["part"], ["inertia", "share"])
    for part, amount, share in inertia.parts(model).itertuples():
        table.add_row(part, f"{amount:#.4g}" if amount else "0", f"{share:.1%}")
    return table


def _eigenvalues(frame: pd.DataFrame) -> Table:
    caption = f"First {MOST_AXES} of {len(frame):,} axes" if len(frame) > MOST_AXES else None
    shown = overview.shown_eigenvalues(frame, MOST_AXES)
    table = _table("Eigenvalues", caption, ["axis"], list(shown.columns))
    for row in shown.itertuples():
        table.add_row(*row)
    return table


def _headings(shares: pd.DataFrame) -> Table:
    shares = shares[[*shares.columns[:-1][:MOST_ACROSS], "total"]]
    table = _table("Contributions of the headings", None, ["heading"], list(shares))
    for heading, *own in shares.itertuples():
        table.add_row(_printable(heading), *map("{:.1%}".format, own))
    return table


def _points(cloud: Cloud, naming: Naming) -> Table:
    active = "contributions" in cloud.tables
    measures = [m for m in MEASURES if m in cloud.tables and not (active and m == "v_test")]
    axes, shown, caption = cloud.coordinates.columns[:2], np.arange(len(cloud)), None
    if len(cloud) > MOST_POINTS:
        merit = (cloud.contributions if active else cloud.cos2)[axes].sum(axis=1)
        shown = np.sort(np.argsort(-merit.to_numpy(), kind="stable")[:MOST_POINTS])
        best = "contribute most to" if active else "are best represented on"
        caption = f"The {MOST_POINTS} of {len(cloud):,} that {best} these axes; --json lists all"
    index = cloud.coordinates.index
    headings, columns = [], []
    for axis in axes:
        for measure in measures:
            heading, style = MEASURES[measure]
            headings.append(f"{axis if measure == 'coordinates' else ''}\n{heading}")
            values = getattr(cloud, measure)[axis].iloc[shown]
            columns.append(["" if np.isnan(value) else style(value) for value in values])
    table = _table(cloud.title, caption, [str(name) for name in index.names], headings)
    for labels, *cells in zip(_labels(index[shown], naming), *columns, strict=True):
        table.add_row(*map(_printable, labels), *cells)
    return table


def _labels(index: pd.Index, naming: Naming) -> list[tuple[object, ...]]:
    """The cells that name each point. A variable is named on its first line only."""
    if not (keys := keys_of(index)):
        return [(label,) for label in index]
    if index.nlevels == 1:
        return [(naming.short(name),) for name, _ in keys]
    previous = [None, *(name for name, _ in keys)]
    return [
        ("" if name == previous[i] else naming.short(name), naming.short(name, level))
        for i, (name, level) in enumerate(keys)
    ]


def _clusters(clusters: Clustering) -> Table:
    centres = clusters.centers.iloc[:, :MOST_ACROSS]
    table = _table("Clusters", None, ["cluster"], ["rows", "share", *centres.columns])
    for number, rows, share in clusters.sizes[["rows", "share"]].itertuples():
        name = f"{number} {clusters.names.get(number, '')}".strip()
        table.add_row(Text(name), f"{rows:,}", f"{share:.1%}", *map(short, centres.loc[number]))
    return table


def _variable_labels(model: Model) -> Table:
    labels = list(model.variable_labels.items())
    caption = f"First {MOST_POINTS} of {len(labels):,}; --json lists all"
    table = _table(
        "Variable labels", caption * (len(labels) > MOST_POINTS), ["variable", "label"], []
    )
    for name, label in labels[:MOST_POINTS]:
        table.add_row(_printable(name), _printable(label))
    return table
