"""Maps of the columns: categories, variables and groups. They need no rows."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from factormap.arguments import names
from factormap.core.batch import MISSING
from factormap.errors import DataError, suggestion
from factormap.interpret.bootstrap import Bootstrap
from factormap.model.model import Fitted, Model, model_of
from factormap.model.roles import SHOWN, Role
from factormap.present import maps
from factormap.present.choices import choices, matching
from factormap.present.maps import Map
from factormap.present.naming import Naming
from factormap.present.plot.panels import Panels
from factormap.present.plot.points import Points, flag
from factormap.present.plot.sheet import Sheet
from factormap.present.plot.style import Style, style_of


def categories(
    model: Fitted,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = None,
    variables: Any = None,
    passive: bool = True,
    color: str | None = None,
    size: str | None = None,
    trajectories: Any = (),
    panels: bool = False,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The categories, with a colour and a marker for each variable.

    Parameters
    ----------
    select : "contributing", "all", int or list, optional
        The points above the mean contribution to one of the `axes`; every point; so many of the
        most contributing; or those named by variable, by (variable, level) or by label. By default
        all, but on a crowded map the contributing ones, as many as can be named.
    variables : column names, optional
        Draw only these.
    passive : bool, default=True
        Whether to draw the passive categories.
    color : {"variable", "heading"}, optional
        What the colours and markers stand for.
    size : {"count", "contribution"}, optional
        What a marker's area stands for.
    trajectories : column names, or {name: levels}
        Ordered variables, whose categories are joined in their own order or in the one given.
    panels : bool, default=False
        Give each variable its own panel, all at one scale.
    nudge : {point: (dx, dy)}, optional
        Move some labels right and up from their places, in points (1/72 inch).
    style : {"paper", "grey", "slide"}
        For a page 16 cm wide, the same without colour, or with large text.
    """
    model, look = model_of(model), style_of(style)
    found, plane = _filled(maps.category_map(model), model, "categories"), maps.plane(model, axes)
    table = found.weighed(model, plane)
    shown = _named_variables(table, variables, "variables")
    paths = _paths(table[table["variable"].isin(shown)], trajectories)
    table["kept"] = table.index.isin([i for path in paths for i in path])
    every = Points.of(model, table, look, color, size, passive)
    points = every.only(every.table["variable"].isin(shown))

    def draw(sheet: Sheet, chosen: pd.DataFrame) -> None:
        points.draw(sheet, chosen)
        for path in paths:
            if len(own := chosen.loc[[i for i in path if i in chosen.index]]):
                sheet.path(own[plane].to_numpy(), points.looks[own["group"].iloc[0]])

    if not flag("panels", panels):
        sheet = Sheet.of(model, axes, ax, look)
        return sheet.figure(nudge, points.choices(select, look), partial(draw, sheet))
    chosen, notes, _ = next(points.choices("all" if select is None else select, look))
    parts = [own for name in shown if len(own := chosen[chosen["variable"] == name])]
    titles = [found.points["group"][own.index[0]] for own in parts]
    grid = Panels(model, axes, ax, look, titles, max(map(len, chosen["level"])))
    for sheet, own in zip(grid.sheets, parts, strict=True):
        sheet.has.notes += notes
        sheet.dots(every.table[plane].to_numpy(), "0.85", 4)
        draw(sheet, own.assign(label=own["level"]))
    groups = set(found.points["group"])
    return grid.figure(nudge, groups | {f"{g} ({role})" for g in groups for role in maps.ROLES})


def _paths(points: pd.DataFrame, trajectories: Any) -> list[list[int]]:
    """The points to join. Unless an order is given, those that are neither passive nor a gap."""
    given = (
        trajectories if isinstance(trajectories, Mapping) else dict.fromkeys(names(trajectories))
    )
    paths = []
    for name, order in given.items():
        for variable in _named_variables(points, [name], "trajectories"):
            part = points[points["variable"] == variable]
            if order is None:
                gaps = [level.endswith(MISSING) for _, level in part["key"]]
                paths.append(part.index[(part["role"] != "passive") & ~np.array(gaps)].tolist())
            else:
                levels = [(variable, level) for level in names(order)]
                paths.append(part.index[matching(part, levels, "trajectories")].tolist())
    return paths


def correlation_circle(
    model: Fitted,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = None,
    color: str | None = None,
    size: str | None = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The correlations of the numeric variables with two axes; in an MFA, coloured by group.

    The options are as in `categories`.
    """
    model = model_of(model)
    found = _filled(maps.variable_map(model), model, "numeric variables")
    sheet = Sheet.of(model, axes, ax, style_of(style))
    return _drawn(sheet, model, found, select, color, size, nudge)


def partial_axes(
    model: Fitted,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = "all",
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The first two axes of each group's own analysis, by their correlations with an MFA's.

    They have no contributions, so a count in `select` takes the longest arrows.
    """
    model = model_of(model)
    found, sheet = maps.partial_axis_map(model), Sheet.of(model, axes, ax, style_of(style))
    return _drawn(sheet, model, found, select, None, None, nudge)


def eta2(
    model: Fitted,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = None,
    color: str | None = None,
    size: str | None = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """Each variable's link with two axes: η² if it is categorical, r² if it is numeric.

    The options are as in `categories`.
    """
    model = model_of(model)
    found = _filled(maps.eta2_map(model), model, "categorical or numeric variables")
    measures = {"categorical": "η²", "numeric": "r²"}
    measure = " or ".join(measures[kind] for kind in found.points["group"].unique())
    sheet = _square(Sheet.of(model, axes, ax, style_of(style)), found, measure)
    return _drawn(sheet, model, found, select, color, size, nudge)


def groups(
    model: Fitted,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = None,
    size: str | None = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The groups of an MFA, by their Lg with two axes. The options are as in `categories`."""
    found = maps.group_map(model := model_of(model))
    sheet = _square(Sheet.of(model, axes, ax, style_of(style)), found, "Lg")
    return _drawn(sheet, model, found, select, None, size, nudge)


def _square(sheet: Sheet, found: Map, measure: str) -> Sheet:
    sheet.titles = [f"{measure} with {title}" for title in sheet.titles]
    # Weak links, as in most surveys, would crowd one corner of the unit square.
    top = float(np.clip(1.15 * found.points[sheet.plane].max(axis=None), 0.05, 1))
    sheet.square(-0.04 * top, 1.04 * top)
    return sheet


def _drawn(
    sheet: Sheet, model: Model, found: Map, select: Any, color: Any, size: Any, nudge: Any
) -> Figure:
    if found.circle:
        sheet.circle()
    table = found.weighed(model, sheet.plane).assign(arrow=found.circle)
    points = Points.of(model, table, sheet.style, color, size)
    return sheet.figure(nudge, points.choices(select, sheet.style), partial(points.draw, sheet))


def bootstrap(
    result: Bootstrap,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = None,
    variables: Any = None,
    passive: bool = True,
    color: str | None = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The confidence ellipses of a `factormap.bootstrap`. The options are as in `categories`.

    Parameters
    ----------
    variables : column names, optional
        Draw only these. By default, all the categories if some are active, and else the numbers.
    """
    if not isinstance(result, Bootstrap):
        raise DataError(f"`result` is that of `factormap.bootstrap`; got {type(result).__name__}.")
    model, sheet = result.model, Sheet.of(result.model, axes, ax, style_of(style))
    columns, numeric = model.solution.columns, result.coordinates.index.get_level_values(1) == ""
    roles = [Role(role).name.lower() for role in columns.roles[columns.where(*SHOWN)]]
    layer = maps.named(Naming(model), result.coordinates, roles)
    table = maps.assembled("", model, [layer]).weighed(model, sheet.plane)
    table["group"] = table["group"].where(~numeric, table["role"])
    shown = ~numeric if len(model.categories) else numeric
    if variables is not None:
        shown = table["variable"].isin(_named_variables(table, variables, "variables")).to_numpy()
    elif not shown.all():
        sheet.has.notes.append(f"Without the {'numbers' if numeric[~shown][0] else 'categories'}")
    if numeric[shown].any() and not numeric[shown].all():
        raise DataError("Categories and numeric `variables` are on different scales. Choose one.")
    numbers, ellipses = model.variables, result.ellipses(axes)
    scaled = len(numbers) and np.allclose(numbers.coordinates, numbers.correlations)
    if scaled and numeric[shown].all():
        sheet.circle()
    points = Points.of(model, table[shown], sheet.style, color, None, passive)
    sheet.has.notes.append(
        f"{100 * result.level:g}% confidence ellipses, {len(result.replicates):,} replicates"
    )

    def draw(chosen: pd.DataFrame) -> None:
        points.draw(sheet, chosen)
        sheet.ellipses(ellipses.iloc[chosen.index], [points.looks[g] for g in chosen["group"]])

    return sheet.figure(nudge, points.choices(select, sheet.style), draw)


def one_axis(model: Model, found: Map, select: Any, style: Style) -> Figure:
    """The points of a map, ranked along its only axis."""
    points = Points.of(model, found.weighed(model, ["dim1"]), style)
    most = style.room * 2 // 3 - 5 * style.fixed  # each has a line
    options = list(choices(points.table, select, most))
    chosen, notes, _ = next((own for own in options if len(own.points) <= most), options[-1])
    titles = {"dim1": found.axis_titles["dim1"], "rank": ""}
    sheet = Sheet(titles, None, style, height=2 + 0.18 * min(len(chosen), 2 * most))
    sheet.ax.set(yticks=[], xmargin=0.3, ylim=(0, len(chosen) + 1))
    sheet.ax.axvline(0, color="0.8", linewidth=0.6, zorder=0.5)
    sheet.has.notes += notes
    points.draw(sheet, chosen.assign(rank=chosen["dim1"].rank(method="first")))
    return sheet.figure()


def _filled(found: Map, model: Model, what: str) -> Map:
    if found.points.empty:
        raise DataError(f"This {model.method.name} has no {what} to draw.")
    return found


def _named_variables(points: pd.DataFrame, given: Any, argument: str) -> list[str]:
    """The variables that an argument names; None names them all, and a question its items."""
    pairs = list(dict.fromkeys(zip(points["variable"], points["question"], strict=True)))
    wanted = [variable for variable, _ in pairs] if given is None else []
    for name in map(str, names(given)):
        if not (own := [pair[0] for pair in pairs if name in pair]):
            advice = suggestion(name, [variable for variable, _ in pairs])
            raise DataError(f"This map has no variable {name!r} for `{argument}`. {advice}")
        wanted += own
    if not wanted:
        raise DataError(f"`{argument}` names no variable.")
    return list(dict.fromkeys(wanted))
