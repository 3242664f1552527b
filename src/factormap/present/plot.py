"""Factor maps, as Matplotlib figures."""

from typing import Any

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from factormap.errors import DataError
from factormap.methods.base import Analysis

ACTIVE, SUPPLEMENTARY = "#0072B2", "#D55E00"
COLOURS = [ACTIVE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
MARKERS = "osD^vP"
MOST_LABELS = 80


def categories(model: Analysis, axes: tuple[int, int] = (1, 2)) -> Figure:
    """The map of the categories, with a colour and a marker for each variable."""
    figure, ax, plane = _plane(model, axes)
    active = model.categories_.coordinates[plane]
    others = model.supplementary_categories_.coordinates[plane]
    merit = model.categories_.contributions[plane].sum(axis=1).to_numpy()
    colours = []
    for i, (name, points) in enumerate(active.groupby(level=0, sort=False)):
        colour, marker = COLOURS[i % 6], MARKERS[(i + i // 6) % 6]
        ax.scatter(
            points[plane[0]], points[plane[1]], s=22, c=colour, marker=marker, label=_plain(name)
        )
        colours += [colour] * len(points)
    if len(others):
        ax.scatter(
            others[plane[0]],
            others[plane[1]],
            s=30,
            fc="none",
            ec=SUPPLEMENTARY,
            label="supplementary",
        )
    if active.index.get_level_values(0).nunique() <= 12:
        figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    points = pd.concat([others, active])
    order = np.argsort(-np.concatenate([np.ones(len(others)), merit]), kind="stable")
    colours = [SUPPLEMENTARY] * len(others) + colours
    _label(
        ax,
        points.iloc[order],
        list(points.index.get_level_values(1)[order]),
        [colours[i] for i in order],
    )
    return figure


def correlation_circle(model: Analysis, axes: tuple[int, int] = (1, 2)) -> Figure:
    """The correlations of the numeric variables with two axes."""
    figure, ax, plane = _plane(model, axes)
    active = model.variables_.correlations[plane]
    points = pd.concat([active, model.supplementary_variables_.correlations[plane]])
    colours = [ACTIVE] * len(active) + [SUPPLEMENTARY] * (len(points) - len(active))
    ax.add_patch(Circle((0, 0), 1, fill=False, color="0.6", linewidth=0.8))
    for point, colour in zip(points.to_numpy(), colours, strict=True):
        style = {"arrowstyle": "->", "color": colour, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", point, (0, 0), arrowprops=style)
    ax.update_datalim([(-1.1, -1.1), (1.1, 1.1)])
    _label(ax, points, list(points.index), colours)
    return figure


def joint_map(model: Analysis, X: Any, axes: tuple[int, int] = (1, 2)) -> Figure:
    """The columns and the rows of a table of counts."""
    figure, ax, plane = _plane(model, axes)
    columns, rows = model.columns_.coordinates[plane], model.project(X).coordinates[plane].dropna()
    ax.scatter(columns[plane[0]], columns[plane[1]], s=30, c=SUPPLEMENTARY, marker="^")
    ax.scatter(rows[plane[0]], rows[plane[1]], s=14, c=ACTIVE)
    points = pd.concat([columns, rows])
    _label(ax, points, list(points.index), [SUPPLEMENTARY] * len(columns) + [ACTIVE] * len(rows))
    return figure


def main_map(model: Analysis, X: Any) -> Figure:
    """The map that a method's users look at first."""
    if len(model.categories_):
        return categories(model)
    return correlation_circle(model) if len(model.variables_) else joint_map(model, X)


def _plane(model: Analysis, axes: tuple[int, int]) -> tuple[Figure, Axes, list[str]]:
    if not all(1 <= axis <= model.n_components_ for axis in axes):
        raise DataError(
            f"A map of axes {axes} needs them both; the model has {model.n_components_}."
        )
    figure = Figure(figsize=(9, 8), dpi=150, layout="constrained")
    FigureCanvasAgg(figure)
    ax, plane = figure.subplots(), [f"dim{axis}" for axis in axes]
    shares = model.eigenvalues_["share"]
    ax.set_xlabel(f"Axis {axes[0]} ({shares[plane[0]]:.1%})")
    ax.set_ylabel(f"Axis {axes[1]} ({shares[plane[1]]:.1%})")
    ax.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    ax.axvline(0, color="0.8", linewidth=0.8, zorder=0)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.12)
    return figure, ax, plane


def _plain(text: object) -> str:
    return str(text).replace("$", r"\$")


def _label(ax: Axes, points: pd.DataFrame, texts: list[str], colours: list[str]) -> None:
    ax.autoscale_view()
    ax.get_figure().draw_without_rendering()  # type: ignore[union-attr]
    x, y = points.to_numpy().T
    textalloc.allocate(
        ax,
        x[:MOST_LABELS],
        y[:MOST_LABELS],
        [_plain(text) for text in texts[:MOST_LABELS]],
        x_scatter=x,
        y_scatter=y,
        textsize=8,
        textcolor=colours[:MOST_LABELS],
        linecolor="0.7",
        linewidth=0.5,
        margin=0.003,
        min_distance=0.008,
        draw_all=False,
    )
