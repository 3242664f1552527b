"""The mean points of groups of rows: with their ellipses, or joined across two factors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from factormap.core.batch import MISSING, Name
from factormap.errors import DataError, listing, plural
from factormap.interpret import structured
from factormap.interpret.grouping import Group, Grouping
from factormap.model.model import Fitted, model_of
from factormap.present import maps
from factormap.present.naming import Naming
from factormap.present.plot.sheet import Looks, Sheet
from factormap.present.plot.style import BLACK, Look, style_of
from factormap.present.shortening import cut
from factormap.sources.values import unmarked

FEWEST_FOR_ELLIPSE = 3
MOST_CELLS, MOST_NAMED_IN_FULL = 200, 12
AREA = 60


def captioned(table: pd.DataFrame, captions: Mapping[Group, str]) -> pd.DataFrame:
    """The lines of a table of `factormap.ellipses` that have a caption, under that caption."""
    texts = {tuple(map(unmarked, group)): text for group, text in captions.items()} | dict(captions)
    single = table.index.names == ["variable", "level"]
    found = pd.Index([texts.get(key[1:] if single else key) for key in table.index])
    return table.set_axis(found)[found.notna()]


def draw_ellipses(sheet: Sheet, table: pd.DataFrame, looks: Looks) -> None:
    enough = (table["rows"] >= FEWEST_FOR_ELLIPSE) & (table["semi_major"] > 0)
    sheet.ellipses(table[enough], [looks[group] for group in table.index[enough]])
    if not enough.all():
        small = listing((cut(group, 20) for group in table.index[~enough]), 3)
        sheet.has.notes.append(f"Too few distinct rows for an ellipse: {small}")


def draw_means(sheet: Sheet, table: pd.DataFrame, looks: Looks, labels: list[str]) -> None:
    """Each group's mean point, named in black so that it reads over the group's own colour."""
    places = table[["center_x", "center_y"]].to_numpy()
    for group, place in zip(table.index, places, strict=True):
        sheet.scatter(place[None], looks[group]._replace(colour="white"), "halo", 2.2 * AREA)
        sheet.scatter(place[None], looks[group], "mean", AREA)
    if labels:
        points = maps.layer(pd.DataFrame(places, labels, sheet.plane), "mean", "").points
        sheet.name(points, BLACK, True, 1.5 * AREA)
    else:
        sheet.has.notes.append("Large marks: mean points")


def interaction(
    model: Fitted,
    X: Any,
    a: Name,
    b: Name,
    axes: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
    *,
    sample_weight: Any = None,
    nudge: Any = None,
    style: str = "paper",
) -> Figure:
    """The mean points of two crossed factors, joined. Without interaction, the lines are parallel.

    Parameters
    ----------
    a, b : column names
        Each level of `a` has a line through the levels of `b`, in their order. Thin dotted lines
        join the points of one level of `b`.
    nudge : {(level of a, level of b): (dx, dy)}, optional
        As in `categories`.
    """
    model = model_of(model)
    sheet = Sheet.of(model, axes, ax, style_of(style))
    table, weights = model.rows.counted(X, sample_weight)
    if not all(pd.api.types.is_scalar(name) for name in (a, b)) or a == b:
        raise DataError("`a` and `b` are the names of two different columns.")
    grouping = Grouping.of((a, b), table, model, model.plan)
    found = structured.ellipses(model, table, grouping, axes=axes, sample_weight=weights)
    if len(found) > MOST_CELLS:
        raise DataError(f"{a!r} × {b!r} has {len(found):,} cells, over {MOST_CELLS}. Merge levels.")
    naming, keys = Naming(model, table.titles), found.index.tolist()
    sides = []
    for name, levels in zip((a, b), zip(*keys, strict=True), strict=True):
        different = list(dict.fromkeys(levels))
        texts = dict(zip(different, naming.levels(name, different), strict=True))
        sides.append([texts[level] for level in levels])
    crossed = [" × ".join(pair) for pair in zip(*sides, strict=True)]
    points = pd.DataFrame(found[["center_x", "center_y"]].to_numpy(), columns=sheet.plane).assign(
        key=pd.Series(keys, dtype=object),
        group=sides[0],
        across=sides[1],
        label=crossed if len(keys) <= MOST_NAMED_IN_FULL // sheet.style.pen else sides[1],
        role="active",
        priority=found["rows"].to_numpy(),
    )
    looks = sheet.style.looks(sides[0])
    sheet.points(points, looks)
    answered = points[
        ~np.array([[own.endswith(MISSING) for own in key] for key in keys]).any(axis=1)
    ]
    for _, own in answered.groupby("across", sort=False):
        sheet.path(own[sheet.plane].to_numpy(), Look("#999999", line=":"), 0.6)
    for group, own in answered.groupby("group", sort=False):
        sheet.path(own[sheet.plane].to_numpy(), looks[group], 1.2)
        sheet.key(group, looks[group], lined=True)
    sheet.legend_title = naming.short(a)
    sheet.has.notes.append(f"Mean points of {naming.short(a)} × {naming.short(b)}")
    if empty := len(looks) * len(set(sides[1])) - len(keys):
        sheet.has.notes.append(plural(empty, "empty cell"))
    return sheet.figure(nudge)
