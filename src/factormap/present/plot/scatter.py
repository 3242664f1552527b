"""How rows are inked: as markers while the eye can tell them apart, and then as a density."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_rgb
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from factormap.core.batch import Array
from factormap.present.maps import PALETTE
from factormap.present.plot import style
from factormap.present.plot.sheet import Looks, Sheet
from factormap.present.shortening import LONGEST, cut

MOST_MARKERS = 10_000
CELLS = 140
GRADIENT = colormaps["viridis_r"].with_extremes(bad="0.75")


def draw(sheet: Sheet, rows: pd.DataFrame, looks: Looks, title: str) -> None:
    """Rows in the look of their `group`, or shaded by their `value`."""
    if len(rows) > MOST_MARKERS:
        _density(sheet, rows, looks, title)
        return
    size = float(np.clip(350 / np.sqrt(len(rows)), 4, 20))
    look: dict[str, Any] = {"s": size, "lw": 0, "alpha": 0.9 if len(rows) < 200 else 0.6}
    sheet.ink.append(rows[sheet.plane].to_numpy())
    if "value" in rows:
        x, y = rows[sheet.plane].to_numpy().T
        look |= {"alpha": None, "cmap": GRADIENT, "plotnonfinite": True}
        _scale(sheet, sheet.ax.scatter(x, y, c=rows["value"].to_numpy(), **look), title)
        return
    for group, own in rows.groupby("group", observed=True):
        x, y = own[sheet.plane].to_numpy().T
        sheet.ax.scatter(x, y, color=looks[group][0], marker=looks[group][1], **look)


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
    if "value" in rows:
        values = rows["value"].to_numpy()
        means = total(np.nan_to_num(values)) / np.ma.masked_equal(total(np.isfinite(values)), 0)
        _scale(sheet, sheet.ax.imshow(means, cmap="viridis_r", **look), f"{title} (mean)")
    elif len(looks) > 1:
        inks = np.array([to_rgb(looks[group][0]) for group in rows["group"].cat.categories])
        mixed = [total(ink[rows["group"].cat.codes]) / counts.filled(1) for ink in inks.T]
        opacity = (0.12 + 0.43 * norm(counts)).filled(0)
        sheet.ax.imshow(np.dstack([*mixed, opacity]).clip(0, 1), **look)
        sheet.notes.append(f"Density of {len(rows):,} rows")
    else:
        ramp = colormaps["Blues" if next(iter(looks.values()))[0] == PALETTE[0] else "Greys"]
        shades = ListedColormap(ramp(np.linspace(0.15, 0.75, 128)))
        image = sheet.ax.imshow(counts, cmap=shades, norm=norm, **look)
        weighted = "Weighted rows" if np.ptp(masses) else "Rows"
        bar = _scale(sheet, image, f"{weighted} per cell, of {len(rows):,}")
        bar.ax.yaxis.set(major_locator=LogLocator(), minor_locator=NullLocator())
        bar.ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _scale(sheet: Sheet, shaded: Any, title: str) -> Any:
    bar = sheet.ax.figure.colorbar(shaded, ax=sheet.ax, shrink=0.6, aspect=28, pad=0.02)
    bar.set_label(cut(title, LONGEST), **style.literal(8))
    style.prepared(bar.ax)
    return bar
