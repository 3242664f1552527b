"""Maps of the columns: categories, variables and groups. They need no rows."""

from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from factormap.core.batch import MISSING
from factormap.errors import DataError, suggestion
from factormap.interpret.bootstrap import Bootstrap
from factormap.model.model import Fitted, Model, model_of
from factormap.model.roles import SHOWN, Role
from factormap.present import maps
from factormap.present.maps import Map
from factormap.present.naming import Naming
from factormap.present.plot import style
from factormap.present.plot.sheet import Looks, Sheet, looks_of, ranked
from factormap.present.shortening import shortened

MOST_PANELS = 36
MOST_RANKED = 40


def categories(
    model: Fitted,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    variables: Any = None,
    trajectories: Any = (),
    panels: bool = False,
) -> Figure:
    """The categories, with a colour and a marker for each variable.

    Parameters
    ----------
    variables : column names, optional
        Draw only these.
    trajectories : column names
        Ordered variables, whose categories are joined in their order.
    panels : bool, default=False
        Give each variable its own panel, all at one scale.
    """
    model = model_of(model)
    found = _filled(maps.category_map(model), model, "categories")
    known = found.points["variable"]
    shown, joined = _chosen(model, variables, known), _chosen(model, trajectories, known)
    if not shown:
        raise DataError("`variables` names no variable.")
    looks = looks_of(found.points["group"])
    if panels:
        return _panels(model, axes, ax, found, shown, joined)
    sheet = Sheet.of(model, axes, ax)
    points = found.ranked(sheet.plane)[known.isin(shown)]
    _draw_categories(sheet, points, looks, joined)
    return sheet.figure()


def _draw_categories(sheet: Sheet, points: pd.DataFrame, looks: Looks, joined: list[str]) -> None:
    sheet.points(points, looks)
    ordered = (points["role"] != "passive") & ~points["level"].str.endswith(MISSING)
    for name, own in points[ordered & points["variable"].isin(joined)].groupby("group"):
        sheet.path(own[sheet.plane].to_numpy(), looks[name][0])


def _panels(
    model: Model, axes: Any, ax: Axes | None, found: Map, shown: list[str], joined: list[str]
) -> Figure:
    if ax is not None:
        raise DataError("`panels` makes its own axes. To fill `ax`, name one of the `variables`.")
    if len(shown) > MOST_PANELS:
        raise DataError(f"{len(shown)} panels are too many. Name up to {MOST_PANELS} `variables`.")
    across = ceil(sqrt(len(shown)))
    down, looks = ceil(len(shown) / across), looks_of(found.points["group"])
    figure = style.new_figure(3.3 * across + 0.4, 3 * down + 0.4)
    titles = found.points.groupby("variable")["group"].first()[shown]
    for number, (name, title) in enumerate(zip(shown, shortened(titles, 44), strict=True), 1):
        sheet = Sheet.of(model, axes, figure.add_subplot(down, across, number))
        points = found.ranked(sheet.plane)
        own = points[points["variable"] == name]
        sheet.dots(points[sheet.plane].to_numpy(), "0.85")
        own = own.assign(label=own["level"])
        _draw_categories(sheet, own, looks, joined)
        sheet.finish(keyed=False)
        sheet.ax.set_title(title, loc="left", pad=4, **style.literal(9))
        figure.supxlabel(sheet.ax.get_xlabel(), fontsize=9)
        figure.supylabel(sheet.ax.get_ylabel(), fontsize=9)
        sheet.ax.set(xlabel="", ylabel="")
    figure.draw_without_rendering()
    return figure


def correlation_circle(
    model: Fitted, axes: tuple[int, int] = (1, 2), ax: Axes | None = None
) -> Figure:
    """The correlations of the numeric variables with two axes; in an MFA, coloured by group."""
    model = model_of(model)
    return _circle(model, _filled(maps.variable_map(model), model, "numeric variables"), axes, ax)


def partial_axes(model: Fitted, axes: tuple[int, int] = (1, 2), ax: Axes | None = None) -> Figure:
    """The first two axes of each group's own analysis, by their correlations with an MFA's."""
    model = model_of(model)
    return _circle(model, maps.partial_axis_map(model), axes, ax)


def _circle(model: Model, found: Map, axes: Any, ax: Axes | None) -> Figure:
    sheet = Sheet.of(model, axes, ax)
    sheet.circle()
    sheet.arrows(found.ranked(sheet.plane), looks_of(found.points["group"]))
    return sheet.figure()


def eta2(model: Fitted, axes: tuple[int, int] = (1, 2), ax: Axes | None = None) -> Figure:
    """Each variable's link with two axes: η² if it is categorical, r² if it is numeric."""
    model = model_of(model)
    found = _filled(maps.eta2_map(model), model, "categorical or numeric variables")
    measures = {"categorical": "η²", "numeric": "r²"}
    measure = " or ".join(measures[kind] for kind in found.points["group"].unique())
    return _square(model, found, measure, axes, ax)


def groups(model: Fitted, axes: tuple[int, int] = (1, 2), ax: Axes | None = None) -> Figure:
    """The groups of an MFA, by their Lg coefficients with two axes."""
    model = model_of(model)
    return _square(model, maps.group_map(model), "Lg", axes, ax)


def _square(model: Model, found: Map, measure: str, axes: Any, ax: Axes | None) -> Figure:
    sheet = Sheet.of(model, axes, ax)
    for axis in (sheet.ax.xaxis, sheet.ax.yaxis):
        axis.label.set_text(f"{measure} with {axis.label.get_text()}")
    # Weak links, as in most surveys, would crowd one corner of the unit square.
    top = float(np.clip(1.15 * found.points[sheet.plane].max(axis=None), 0.05, 1))
    sheet.square(-0.04 * top, 1.04 * top)
    sheet.points(found.ranked(sheet.plane), looks_of(found.points["group"]))
    return sheet.figure()


def bootstrap(
    result: Bootstrap,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    variables: Any = None,
) -> Figure:
    """The confidence ellipses of a `factormap.bootstrap`.

    Parameters
    ----------
    variables : column names, optional
        Draw only these. By default, all the categories if some are active, and else the numbers.
    """
    model, index = result.model, result.coordinates.index
    names = pd.Series([str(name) for name, _ in index])
    numeric = index.get_level_values(1) == ""
    shown = ~numeric if len(model.categories) else numeric
    if variables is not None:
        shown = names.isin(_chosen(model, variables, names)).to_numpy()
    if numeric[shown].any() and not numeric[shown].all():
        raise DataError("Categories and numeric `variables` are on different scales. Choose one.")
    sheet, own = Sheet.of(model, axes, ax), result.coordinates[shown]
    columns = model.solution.columns
    roles = [Role(role).name.lower() for role in columns.roles[columns.where(*SHOWN)][shown]]
    are_numbers = numeric[shown].all()
    points = maps.named(
        Naming(model), own[sheet.plane], roles, roles if are_numbers else None
    ).points
    looks = looks_of(points["group"])
    numbers = model.variables
    if are_numbers and len(numbers) and np.allclose(numbers.coordinates, numbers.correlations):
        sheet.circle()
    sheet.points(points, looks)
    sheet.ellipses(result.ellipses(axes)[shown], [looks[group][0] for group in points["group"]])
    sheet.notes.append(
        f"{100 * result.level:g}% confidence ellipses, {len(result.replicates):,} replicates"
    )
    return sheet.figure()


def one_axis(found: Map) -> Figure:
    """The points of a map, ranked along its only axis."""
    points = ranked(found.points, "priority").head(MOST_RANKED).sort_index()
    points = points.assign(rank=points["dim1"].rank(method="first"))
    titles = {"dim1": found.axis_titles["dim1"], "rank": ""}
    sheet = Sheet(titles, None, height=2 + 0.18 * len(points))
    sheet.ax.set(yticks=[], xmargin=0.3, ylim=(0, len(points) + 1))
    sheet.ax.axvline(0, color="0.8", linewidth=0.6, zorder=0.5)
    sheet.points(points, looks_of(points["group"]))
    if len(points) < len(found.points):
        sheet.notes.append(f"The {len(points)} most contributing of {len(found.points):,} points")
    return sheet.figure()


def _filled(found: Map, model: Model, what: str) -> Map:
    if found.points.empty:
        raise DataError(f"This {model.method.name} has no {what} to draw.")
    return found


def _chosen(model: Model, names: Any, groups: pd.Series) -> list[str]:
    """The variables that an argument names; None names them all, and a question its items."""
    known = groups.unique().tolist()
    if names is None:
        return list(known)
    wanted = [str(name) for name in (names if pd.api.types.is_list_like(names) else [names])]
    items = {str(name): own.items for name, own in model.plan.settings.questions.items()}
    wanted = [
        own
        for name in wanted
        for own in [item for item in map(str, items.get(name, [])) if item in known] or [name]
    ]
    for name in wanted:
        if name not in known:
            raise DataError(f"This map has no variable {name!r}. {suggestion(name, known)}")
    return wanted
