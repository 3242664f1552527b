"""Maps of the rows, alone or with the columns."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from factormap.arguments import check_choice, check_count
from factormap.cluster.clustering import Classified, clustering_of
from factormap.errors import DataError, listing
from factormap.interpret import structured
from factormap.model.model import Fitted, Model, model_of
from factormap.present import maps, selected
from factormap.present.maps import PALETTE
from factormap.present.naming import Naming
from factormap.present.plot import scatter
from factormap.present.plot.cloud import RowCloud
from factormap.present.plot.sheet import MOST_ENTRIES, Looks, Sheet, looks_of
from factormap.present.plot.style import GREY
from factormap.present.shortening import LONGEST, cut, shortened

MOST_NAMED = 100
"""More rows than this go without labels, unless asked."""
FEWEST_FOR_ELLIPSE = 3


def rows(
    model: Fitted,
    X: Any,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    color: Any = None,
    ellipses: bool | str | None = None,
    supplementary: Any = None,
    labels: bool | None = None,
    level: float = 0.95,
    sample_weight: Any = None,
) -> Figure:
    """The cloud of the rows; past 10,000 of them, its density.

    Parameters
    ----------
    X : table
        The rows to draw.
    color : optional
        A column's name, a fitted `HCPC`, "cos2", or a value for each row.
    ellipses : {"concentration", "confidence", "confidence_unbiased"} or True, optional
        An ellipse for each group of `color`, as in `factormap.ellipses`. True is the first kind.
    supplementary : table, optional
        Further rows, drawn hollow like the rows of `X` that have no weight.
    labels : bool, optional
        Whether to name the rows. By default, if they are at most 100.
    level : float, default=0.95
        That of the confidence ellipses.
    sample_weight : array-like, optional
        The weights that the model was fitted with, if they are not a column.
    """
    model = model_of(model)
    kind = "concentration" if ellipses is True else ellipses
    if kind:
        check_choice("ellipses", kind, ["concentration", "confidence", "confidence_unbiased"])
        if color is None:
            raise DataError("`ellipses` need groups. Name a variable or clusters in `color`.")
    sheet, (table, weights) = Sheet.of(model, axes, ax), model.rows.counted(X, sample_weight)
    color = selected.for_every_row(color, model, table)
    cloud = RowCloud.of(model, table, sheet.plane, color, weights, grouped=bool(kind))
    looks = _draw_rows(sheet, cloud, labels, PALETTE[0])
    _draw_further(sheet, model, supplementary, labels)
    if kind:
        found = structured.ellipses(
            model, table, color, kind, axes=axes, level=level, sample_weight=weights
        )
        single = found.index.names == ["variable", "level"]
        found.index = pd.Index([cloud.captions.get(k[1:] if single else k) for k in found.index])
        _draw_ellipses(sheet, found, looks)
        what = "Concentration" if kind == "concentration" else f"{100 * level:g}% confidence"
        sheet.notes.append(f"{what} ellipses")
    if isinstance(color, Classified):
        centres = clustering_of(color, model).centers.rename(index=str)
        if set(sheet.plane) <= set(centres):  # the clusters may have been made on fewer axes
            _draw_means(sheet, centres, looks, "Cluster ")
    elif kind:
        centres = found[["center_x", "center_y"]].set_axis(sheet.plane, axis=1)
        _draw_means(sheet, centres, looks, "")
    return sheet.figure()


def clusters(
    clusters: Classified,
    X: Any,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    **options: Any,
) -> Figure:
    """The rows by cluster, with the clusters' centres. The `options` are those of `rows`."""
    return rows(clustering_of(clusters).model, X, axes, ax, color=clusters, **options)


def biplot(
    model: Fitted,
    X: Any,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    color: Any = None,
    supplementary: Any = None,
    labels: bool | None = None,
    sample_weight: Any = None,
) -> Figure:
    """The rows with the active and explanatory columns: numbers as arrows, others as points.

    Each kind of arrow is stretched by one factor, which the figure states. The other arguments are
    as in `rows`.
    """
    model = model_of(model)
    sheet, (table, weights) = Sheet.of(model, axes, ax), model.rows.counted(X, sample_weight)
    color = selected.for_every_row(color, model, table)
    cloud = RowCloud.of(model, table, sheet.plane, color, weights)
    _draw_rows(sheet, cloud, labels, "#AAAAAA" if len(model.categories) else PALETTE[0])
    _draw_further(sheet, model, supplementary, labels)
    ink = PALETTE[1] if color is None else "#000000"
    if len(model.variables):
        tips = model.variables.coordinates[sheet.plane]
        stretch = maps.stretch(tips, cloud.rows[sheet.plane])
        points = maps.named(Naming(model), tips * stretch, "active", "variables").points
        sheet.arrows(points, {"variables": (ink, "")}, first=True)
        sheet.notes.append(f"Arrows: the variables' coordinates × {stretch:g}")
    if len(model.categories):
        points = maps.category_map(model).ranked(sheet.plane).query("role == 'active'")
        points = points if color is None else points.assign(group="categories")
        looks = looks_of(points["group"]) if color is None else {"categories": (ink, "X")}
        sheet.points(points, looks, first=True)
    if "columns" in model.maps:
        points = maps.column_map(model).ranked(sheet.plane)
        sheet.points(points, {"columns": (ink, "^")}, first=len(points) <= MOST_NAMED)
    _draw_explanatory(sheet, model, cloud.rows[sheet.plane])
    sheet.legend_title = ""  # the legend now holds more than the rows' groups
    return sheet.figure()


def _draw_explanatory(sheet: Sheet, model: Model, cloud: pd.DataFrame) -> None:
    """What makes a biplot a triplot. It is black, as the colours are taken."""
    if len(model.explanatory_variables):
        stretch = maps.stretch(model.explanatory_variables.correlations[sheet.plane], cloud)
        points = maps.explanatory_arrows(model, stretch).points.assign(group="numbers")
        sheet.arrows(points, {"numbers": ("#000000", "")}, first=True)
        sheet.notes.append(f"Heavy arrows: the explanatory numbers' correlations × {stretch:g}")
    if len(model.explanatory_categories):
        points = maps.category_map(model).ranked(sheet.plane).query("role == 'explanatory'")
        shapes = zip(points["group"].unique(), cycle("sDP<>"))
        sheet.points(points, {group: ("#000000", shape) for group, shape in shapes})


def joint_map(
    model: Fitted, X: Any, axes: tuple[int, int] = (1, 2), ax: Axes | None = None, **options: Any
) -> Figure:
    """The rows and the columns of a CA, or the categories of an MCA, in principal coordinates.

    The `options` are those of `biplot`.
    """
    return biplot(model, X, axes, ax, **options)


def partial_rows(
    model: Fitted,
    X: Any,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = 6,
) -> Figure:
    """Some rows of an MFA, each joined to its places as the groups see it.

    Parameters
    ----------
    select : int or row labels, default=6
        A number takes the rows on which the groups disagree most in the plane.
    """
    model = model_of(model)
    sheet, table = Sheet.of(model, axes, ax), model.rows.counted(X, None)[0]
    if table.distributed:
        raise DataError("Partial rows are drawn from a local table. Pass the rows to show.")
    settings, partial = model.plan.settings, model.rows.partial_points(table)
    kept = next(iter(partial.values()))[sheet.plane[0]].notna().to_numpy()
    kept = kept & ~selected.among(table, settings.ignore_rows)
    roles = np.where(selected.among(table, settings.supplementary_rows), "supplementary", "active")
    views = {str(group): own.loc[kept, sheet.plane] for group, own in partial.items()}
    index, stack = next(iter(views.values())).index, np.array(list(views.values()))
    means = stack.mean(axis=0)
    if pd.api.types.is_list_like(select):
        if absent := [label for label in select if label not in index]:
            raise DataError(f"`select` names rows that the table lacks: {listing(absent)}.")
        at = np.flatnonzero(index.isin(select))
    else:
        disagreement = ((stack - means) ** 2).sum(axis=(0, 2))
        at = np.argsort(-disagreement, kind="stable")[: check_count("select", select, 1)]
        if len(at) < len(index):
            sheet.notes.append(f"The {len(at)} of {len(index):,} rows where the groups differ most")
    sheet.dots(means[:: 1 + len(means) // scatter.MOST_MARKERS], "0.82")
    centres = pd.DataFrame(means[at], index[at], sheet.plane)
    points = maps.layer(centres, roles[kept][at], "all groups").points
    sheet.points(points, {"all groups": ("#000000", "X")})
    for (group, (colour, marker)), own in zip(looks_of(views).items(), stack[:, at], strict=True):
        spokes = np.stack([means[at], own], axis=1)
        sheet.ax.add_collection(LineCollection(list(spokes), colors=colour, linewidths=0.7))
        sheet.ax.scatter(own[:, 0], own[:, 1], 18, colour, marker=marker, lw=0, zorder=2.4)
        sheet.ink.append(np.linspace(means[at], own, 30).reshape(-1, 2))
        sheet.key(group, colour, marker, line="-")
    return sheet.figure()


def _draw_rows(sheet: Sheet, cloud: RowCloud, labels: bool | None, colour: str) -> Looks:
    weightless = cloud.rows["mass"] == 0
    own, looks = cloud.rows[~weightless], {"rows": (colour, "o")}
    if "group" in own:
        own = own.assign(group=own["group"].cat.remove_unused_categories())
        looks, sheet.legend_title = dict(looks_of(own["group"].cat.categories)), cloud.title
        if len(looks) > MOST_ENTRIES:
            sheet.notes.append(f"{len(looks):,} groups of {cloud.title}")
    else:
        own = own.assign(group=pd.Categorical.from_codes(np.zeros(len(own), int), ["rows"]))
    sheet.notes += cloud.notes
    if len(own):
        scatter.draw(sheet, own, looks, cloud.title)
    shaded = "value" in own
    wanted = labels or (labels is None and len(own) <= MOST_NAMED)
    named = _named(sheet, own, "active") if wanted else None
    for group, look in looks.items():
        if not shaded:
            sheet.key(group, *look)
        if named is not None:
            sheet.name(named[named["group"] == group], GREY if shaded else look[0])
    if weightless.any():
        _draw_supplementary(sheet, cloud.rows[weightless], labels)
    return looks


def _named(sheet: Sheet, rows: pd.DataFrame, role: str) -> pd.DataFrame:
    """Rows as points of a map. Their priority is their inertia in the plane."""
    masses = rows["mass"] if role == "active" else 1.0
    priority = (rows[sheet.plane] ** 2).sum(axis=1) * masses
    labels = shortened(rows.get("label", rows.index), LONGEST)
    return rows.assign(label=labels, role=role, priority=priority)


def _draw_further(sheet: Sheet, model: Model, data: Any, labels: bool | None) -> None:
    if data is not None:
        others = RowCloud.of(model, model.rows.counted(data)[0], sheet.plane, fitted=False)
        _draw_supplementary(sheet, others.rows, labels)
        sheet.notes += others.notes


def _draw_supplementary(sheet: Sheet, rows: pd.DataFrame, labels: bool | None) -> None:
    x, y = rows[sheet.plane].to_numpy().T
    few = len(rows) <= MOST_NAMED
    look: dict[str, Any] = {"marker": "D", "fc": "white" if few else "none", "ec": "black"}
    many = len(rows) > scatter.MOST_MARKERS
    sheet.ax.scatter(x, y, 20 if few else 8, lw=0.7, zorder=2.6, rasterized=many, **look)
    sheet.key("supplementary rows", "black", "D", "supplementary")
    if labels or (labels is None and few):
        sheet.name(_named(sheet, rows, "supplementary"), "black", first=few)


def _draw_ellipses(sheet: Sheet, table: pd.DataFrame, looks: Looks) -> None:
    table = table[table.index.isin(looks)]  # a sample of the rows may have missed a group
    enough = (table["rows"] >= FEWEST_FOR_ELLIPSE) & (table["semi_major"] > 0)
    sheet.ellipses(table[enough], [looks[group][0] for group in table.index[enough]])
    if not enough.all():
        small = listing((cut(group, 20) for group in table.index[~enough]), 3)
        sheet.notes.append(f"Too few distinct rows for an ellipse: {small}")


def _draw_means(sheet: Sheet, means: pd.DataFrame, looks: Looks, prefix: str) -> None:
    """Each group's mean point, named in black so that it reads over the group's own colour."""
    means = means[means.index.isin(looks)]
    for group, (x, y) in zip(means.index, means[sheet.plane].to_numpy(), strict=True):
        colour, marker = looks[group]
        sheet.ax.scatter(x, y, 42, colour, marker=marker, ec="black", lw=0.9, zorder=2.7)
    named = maps.layer(means.rename(index=lambda group: prefix + group), "mean", "")
    sheet.name(named.points, "black", first=True)
