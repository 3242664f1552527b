"""Maps of the rows, alone or with the columns."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from factormap.arguments import check_choice, check_count, check_level
from factormap.cluster.clustering import Classified, clustering_of
from factormap.errors import DataError, listing
from factormap.interpret import structured
from factormap.model.model import Fitted, model_of
from factormap.present import maps, selected
from factormap.present.plot import means, scatter
from factormap.present.plot.cloud import RowCloud
from factormap.present.plot.overlay import overlay
from factormap.present.plot.panels import Panels
from factormap.present.plot.population import Population
from factormap.present.plot.sheet import Sheet, along
from factormap.present.plot.style import BLACK, Look, style_of
from factormap.present.plot.subclouds import Split

KINDS = ["concentration", "confidence", "confidence_unbiased"]


def rows(
    model: Fitted,
    X: Any,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    color: Any = None,
    highlight: Any = None,
    panels: Any = False,
    ellipses: bool | str | None = None,
    supplementary: Any = None,
    labels: Any = None,
    level: float | None = None,
    select: Any = None,
    sample_weight: Any = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The cloud of the rows; past 10,000 of them, its density.

    Parameters
    ----------
    X : table
        The rows to draw.
    color : optional
        A column's name, a fitted `HCPC`, "cos2", or a value for each row.
    highlight : optional
        One subcloud to draw over the grey cloud, with its mean point: (column, level),
        {column: levels}, levels of `color`, a cluster's number or name, or a mask.
    panels : True or a column's name, optional
        A panel for each group of `color`, or for each level of that column.
    ellipses : {"concentration", "confidence", "confidence_unbiased"} or True, optional
        An ellipse for each subcloud, or else for each group of `color`, as in
        `factormap.ellipses`. True is the first kind.
    supplementary : table, optional
        Further rows, drawn hollow like the rows of `X` that have no weight.
    labels : bool or row labels, optional
        Whether to name the rows, or which. By default, all if they are at most 100.
    level : float, default=0.95
        That of the confidence ellipses.
    select : optional
        Points of the columns to draw over the rows, as in `biplot`. By default, none.
    sample_weight : array-like, optional
        The weights that the model was fitted with, if they are not a column.
    nudge, style
        As in `categories`.
    """
    columns = None if select is None else {"select": select}
    return _map(
        *(model, X, axes, ax, columns, color, highlight, panels, ellipses, supplementary, labels),
        *(level, sample_weight, nudge, style),
    )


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
    select: Any = None,
    passive: bool = True,
    color: Any = None,
    size: str | None = None,
    highlight: Any = None,
    ellipses: bool | str | None = None,
    supplementary: Any = None,
    labels: Any = None,
    level: float | None = None,
    sample_weight: Any = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The rows with the columns of every role: numbers as arrows, and the others as points.

    Each kind of arrow is stretched by one factor, which the figure states. `select`, `passive` and
    `size` are about the columns, as in `categories`, and so is ``color="heading"``. Any other
    `color` and the further options are as in `rows`.
    """
    columns = {"select": select, "passive": passive, "size": size}
    return _map(
        *(model, X, axes, ax, columns, color, highlight, False, ellipses, supplementary, labels),
        *(level, sample_weight, nudge, style),
    )


def joint_map(
    model: Fitted, X: Any, axes: tuple[int, int] = (1, 2), ax: Axes | None = None, **options: Any
) -> Figure:
    """The rows and the columns of a CA, or the categories of an MCA, in principal coordinates.

    The `options` are those of `biplot`.
    """
    return biplot(model, X, axes, ax, **options)


def _map(
    model: Fitted,
    X: Any,
    axes: tuple[int, int],
    ax: Axes | None,
    columns: dict[str, Any] | None,
    color: Any,
    highlight: Any,
    panels: Any,
    ellipses: bool | str | None,
    supplementary: Any,
    labels: Any,
    level: float | None,
    sample_weight: Any,
    nudge: Any,
    style: str,
) -> Figure:
    """The rows; and unless they are None, the `columns` with these options."""
    model, look = model_of(model), style_of(style)
    plane, (table, weights) = maps.plane(model, axes), model.rows.counted(X, sample_weight)
    kind, note = _ellipses(ellipses, level)
    if columns and isinstance(color, str) and color == "heading" and color not in table.types:
        columns, color = columns | {"color": color}, None
    color = selected.for_every_row(color, model, table)
    split = Split.of(model, table, color, highlight, panels)
    if kind and color is None and split is None:
        raise DataError("`ellipses` need groups. Name a variable or clusters in `color`.")
    grouped = panels is True or bool(kind and not split)
    cloud = RowCloud.of(
        model, table, plane, color, weights, grouped, split=split.grouping if split else None
    )
    further = None
    if supplementary is not None:
        further = RowCloud.of(model, model.rows.counted(supplementary)[0], plane, fitted=False)
    pale = bool(columns and len(model.categories) and not split)
    population = Population.of(cloud, further, labels, look, pale)
    measure = partial(structured.ellipses, model, table, kind=kind or KINDS[0], axes=axes)
    measure = partial(measure, level=0.95 if level is None else level, sample_weight=weights)

    if split and split.levels is None:
        if columns:
            raise DataError("`panels` draw the rows alone, without the points of the columns.")
        grid = Panels(model, axes, ax, look, list(cloud.parts.values()))
        found = means.captioned(measure(split.grouping), cloud.parts)
        for sheet, text in zip(grid.sheets, cloud.parts.values(), strict=True):
            sheet.has.notes += note
            population.draw_part(sheet, [text], found[found.index == text], bool(kind), False)
        return grid.figure(nudge, {"rows", *(cloud.parts.values() if panels is True else ())})
    sheet = Sheet.of(model, axes, ax, look)
    sheet.has.notes += note
    if split:
        chosen = split.chosen(cloud.parts)
        texts = [cloud.parts[group] for group in chosen]
        title = split.title or population.called(split.grouping, texts, model, table)
        found = means.captioned(measure(split.grouping.merged(chosen)), {("in",): title})
        population.draw_part(sheet, texts, found, bool(kind), True)
    else:
        population.draw(sheet)
        numbered = isinstance(color, Classified)
        # Where a legend cannot tell the groups apart, their mean points do.
        most = 1 if len(population.rows) > scatter.MOST_MARKERS else look.entries
        if kind or numbered or (cloud.captions and len(population.looks) > most):
            found = means.captioned(measure(color), cloud.captions)
            found = found[found.index.isin(population.looks)]  # a sample may have missed a group
            if kind:
                means.draw_ellipses(sheet, found, population.looks)
            prefix = "Cluster " * (numbered and not clustering_of(color).names)
            means.draw_means(sheet, found, population.looks, [prefix + own for own in found.index])
    if columns is None:
        return sheet.figure(nudge)
    return overlay(sheet, model, cloud.rows, color is not None or bool(split), nudge, **columns)


def _ellipses(ellipses: Any, level: float | None) -> tuple[str | None, list[str]]:
    """Their kind, and the note that tells it."""
    kind = None
    if ellipses is not None and ellipses is not False:
        kind = KINDS[0] if ellipses is True else check_choice("ellipses", ellipses, KINDS)
    if kind in KINDS[1:]:
        return kind, [
            f"{100 * check_level(0.95 if level is None else level):g}% confidence ellipses"
        ]
    if level is not None:
        raise DataError('`level` is that of `ellipses="confidence"`, which are not asked for.')
    return kind, ["Concentration ellipses"] * bool(kind)


def partial_rows(
    model: Fitted,
    X: Any,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    select: Any = 6,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """Some rows of an MFA, each joined to its places as the groups see it.

    Parameters
    ----------
    select : int or row labels, default=6
        A number takes the rows on which the groups disagree most in the plane.
    """
    model = model_of(model)
    sheet, table = Sheet.of(model, axes, ax, style_of(style)), model.rows.counted(X, None)[0]
    if table.distributed:
        raise DataError("Partial rows are drawn from a local table. Pass the rows to show.")
    settings, seen = model.plan.settings, model.rows.partial_points(table)
    kept = next(iter(seen.values()))[sheet.plane[0]].notna().to_numpy()
    kept = kept & ~selected.among(table, settings.ignore_rows)
    roles = np.where(selected.among(table, settings.supplementary_rows), "supplementary", "active")
    views = {str(group): own.loc[kept, sheet.plane] for group, own in seen.items()}
    index, stack = next(iter(views.values())).index, np.array(list(views.values()))
    middles = stack.mean(axis=0)
    if pd.api.types.is_list_like(select):
        if absent := [label for label in select if label not in index]:
            raise DataError(f"`select` names rows that the table lacks: {listing(absent)}.")
        if not len(at := np.flatnonzero(index.isin(select))):
            raise DataError("`select` names no row.")
    else:
        disagreement = ((stack - middles) ** 2).sum(axis=(0, 2))
        at = np.argsort(-disagreement, kind="stable")[: check_count("select", select, 1)]
        if len(at) < len(index):
            note = f"The {len(at)} of {len(index):,} rows where the groups differ most"
            sheet.has.notes.append(note)
    sheet.dots(middles[:: 1 + len(middles) // scatter.MOST_MARKERS], "0.82")
    centres = pd.DataFrame(middles[at], index[at], sheet.plane)
    points = maps.layer(centres, roles[kept][at], "all groups").points
    sheet.points(points, {"all groups": Look(BLACK, "X")})
    for (group, look), own in zip(sheet.style.looks(views).items(), stack[:, at], strict=True):
        spokes = list(np.stack([middles[at], own], axis=1))
        pen: dict[str, Any] = {"colors": look.colour, "linestyles": [look.line]}
        sheet.ax.add_collection(LineCollection(spokes, linewidths=0.7 * sheet.style.pen, **pen))
        sheet.scatter(own, look, "active", 12)
        sheet.has.marks.append(np.insert(own, 2, sheet.radius(12), axis=1))
        sheet.has.ink.append(along(middles[at], own, 30))
        sheet.key(group, look, lined=True)
    return sheet.figure(nudge)
