"""How rows are inked: as markers while the eye can tell them apart, and then as a density."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm, Normalize, to_rgb
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from factormap.core.batch import Array
from factormap.present.plot.sheet import Looks, Sheet
from factormap.present.shortening import LONGEST, cut

MOST_MARKERS = 10_000
MOST_KEPT_CLEAR = 100
"""Among more rows than this, a label may have to lie over some."""
CELLS = 140


def draw(sheet: Sheet, rows: pd.DataFrame, looks: Looks, title: str, among: int) -> None:
    """Rows in the look of their `group`, or shaded by their `value`, at the size for so many."""
    if len(rows) > MOST_MARKERS and sheet.style.grey and len(looks) > 1:
        # Greys cannot be blended and told apart, as colours can.
        sheet.has.notes.append(f"Markers for {MOST_MARKERS // 4:,} rows, drawn at random")
        rows = rows.sample(MOST_MARKERS // 4, random_state=0)
    if len(rows) > MOST_MARKERS:
        _density(sheet, rows, looks, title)
        return
    size, places = area(among), rows[sheet.plane].to_numpy()
    sheet.has.ink.append(places)
    if len(rows) <= MOST_KEPT_CLEAR:
        sheet.has.marks.append(np.insert(places, 2, sheet.radius(size), axis=1))
    # Snapped to whole pixels, a small cross would vanish.
    look: dict[str, Any] = {"s": size * sheet.style.pen**2, "lw": 0, "snap": False}
    if "value" in rows:
        shades = sheet.style.ramp("viridis_r").with_extremes(bad="0.85")
        look |= {"c": rows["value"].to_numpy(), "cmap": shades, "plotnonfinite": True}
        _scale(sheet, sheet.ax.scatter(places[:, 0], places[:, 1], **look), title)
        return
    look["alpha"] = 0.9 if among < 200 else 0.6
    for group, own in rows.groupby("group", observed=True):
        x, y = own[sheet.plane].to_numpy().T
        sheet.ax.scatter(x, y, color=looks[group].colour, marker=looks[group].marker, **look)


def area(count: int) -> float:
    """That of each marker among so many."""
    return float(np.clip(350 / np.sqrt(count), 5, 18))


def background(sheet: Sheet, rows: pd.DataFrame) -> None:
    """The whole cloud, in grey under a part of it."""
    places = rows[sheet.plane].to_numpy()
    sheet.dots(places[:: 1 + len(places) // MOST_MARKERS], "0.84", 0.6 * area(len(rows)))
    sheet.ax.update_datalim([places.min(axis=0), places.max(axis=0)])


def _density(sheet: Sheet, rows: pd.DataFrame, looks: Looks, title: str) -> None:
    places = rows[sheet.plane].to_numpy().T
    low, spans = places.min(axis=1), np.ptp(places, axis=1)
    side = spans.max() / CELLS or 1.0
    across, up = ((places - low[:, None]) / side).astype(np.intp)
    cells, shape = up * (across.max() + 1) + across, (up.max() + 1, across.max() + 1)
    masses = rows["mass"].to_numpy() / rows["mass"].mean()

    def total(values: Array) -> Array:
        return np.bincount(cells, values * masses, shape[0] * shape[1]).reshape(shape)

    counts = np.ma.masked_equal(total(np.ones(1)), 0)
    norm: Normalize = LogNorm(1, max(counts.max(), 10), clip=True)
    extent = (low[0], low[0] + side * shape[1], low[1], low[1] + side * shape[0])
    look: dict[str, Any] = {"extent": extent, "origin": "lower", "interpolation": "nearest"}
    look["zorder"] = 1.5
    if "value" in rows:
        values = rows["value"].to_numpy()
        means = total(np.nan_to_num(values)) / np.ma.masked_equal(total(np.isfinite(values)), 0)
        image = sheet.ax.imshow(means, cmap=sheet.style.ramp("viridis_r"), **look)
        _scale(sheet, image, f"{title} (mean)")
    elif list(looks) != ["rows"]:
        inks = np.array([to_rgb(looks[group][0]) for group in rows["group"].cat.categories])
        mixed = [total(ink[rows["group"].cat.codes]) / counts.filled(1) for ink in inks.T]
        opacity = (0.12 + 0.43 * norm(counts)).filled(0)
        sheet.ax.imshow(np.dstack([*mixed, opacity]).clip(0, 1), **look)
        sheet.has.notes.append(f"Density of {len(rows):,} rows")
    else:
        blue = looks["rows"].colour == sheet.style.strong
        shades = sheet.style.ramp("Blues" if blue else "Greys", 0.15, 0.75)
        image = sheet.ax.imshow(counts, cmap=shades, norm=norm, **look)
        weighted = "Weighted rows" if np.ptp(masses) else "Rows"
        bar = _scale(sheet, image, f"{weighted} per cell, of {len(rows):,}")
        bar.ax.yaxis.set(major_locator=LogLocator(), minor_locator=NullLocator())
        bar.ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _scale(sheet: Sheet, shaded: Any, title: str) -> Any:
    style = sheet.style
    shape: dict[str, Any] = {"shrink": 0.6, "aspect": 28, "pad": 0.02}
    bar = sheet.ax.figure.colorbar(shaded, ax=sheet.ax, use_gridspec=False, **shape)
    bar.set_label(style.wrapped(cut(title, LONGEST), 3.5), **style.text())
    style.axes(bar.ax)
    return bar
