"""The figures that are not maps: bars and the tree."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from factormap.cluster.hcpc import HCPC
from factormap.cluster.partition import cut
from factormap.data.settings import check_count
from factormap.errors import DataError
from factormap.methods.base import Analysis
from factormap.present import maps
from factormap.present.plot import style
from factormap.present.plot.sheet import GREY

MOST_BARS = 20
MOST_LEAVES = 60
PALE = "#B9CFE0"


def scree(model: Analysis, axes: Any = (1, 2), ax: Axes | None = None) -> Figure:
    """Each axis's share of the inertia, and in an MCA its modified rate. `axes` are darker."""
    table = model.eigenvalues_
    chosen = _positions(axes, len(table))
    first, ax = table.head(MOST_BARS), _chart(ax, 6.4, 3.8)
    modified = maps.modified_rates(model)
    shares = first["share"] if modified is None else modified.head(MOST_BARS)
    numbers = np.arange(1, len(first) + 1)
    colours = [maps.PALETTE[0] if i in chosen else PALE for i in range(len(first))]
    bars = ax.bar(numbers, shares, 0.72, color=colours)
    values = [f"{100 * share:.1f}" if share >= 5e-4 else "" for share in shares]
    if modified is not None:
        (line,) = ax.plot(numbers, first["share"], "o-", color=GREY, ms=3, lw=0.8)
        entries = [("Benzécri's modified rate", bars[0]), ("Share of the inertia", line)]
        style.legend(ax, list(entries))
        # A value under the line would be struck through.
        values = [v * bool(a > b) for v, a, b in zip(values, shares, first["share"], strict=True)]
    for number, share, value in zip(numbers, shares, values, strict=True):
        if value:
            offset: dict[str, Any] = {"xytext": (0, 2), "textcoords": "offset points"}
            ax.annotate(value, (number, share), ha="center", va="bottom", fontsize=7, **offset)
    ax.set(xticks=numbers, ymargin=0.1, xlim=(0.3, max(len(first), 3) + 0.7))
    ax.set_xlabel("Axis", fontsize=9)
    ax.set_ylabel("Share of the inertia" if modified is None else "Rate", fontsize=9)
    _in_percent(ax.yaxis)
    if len(first) < len(table):
        style.remark(ax, [f"The first {len(first)} of {len(table):,} axes"])
    return style.figure_of(ax)


def contributions(
    model: Analysis, axes: Any = (1, 2), ax: Axes | None = None, *, top: int = 20
) -> Figure:
    """The largest contributions of variables, categories and columns, against their mean.

    Parameters
    ----------
    axes : int or ints
        With several, a bar is the contribution to their summed variance, split by axis.
    top : int, default=20
        The number of bars.
    """
    chosen, table = _positions(axes, model.n_components_), maps.contributions(model)
    variances = model.eigenvalues_["eigenvalue"].to_numpy()[chosen]
    parts = table.iloc[:, chosen] * variances / variances.sum()
    parts = parts.iloc[np.argsort(-parts.sum(axis=1).to_numpy(), kind="stable")]
    parts = parts.head(check_count("top", top, 1))
    ax = _chart(ax, 6.4, 1.5 + 0.2 * len(parts))
    places, starts = np.arange(len(parts)), parts.cumsum(axis=1) - parts
    entries: list[Any] = []
    for i, axis in enumerate(parts):
        colour = (maps.PALETTE[0], PALE, *maps.PALETTE[1:])[i % 8]
        bars = ax.barh(places, parts[axis], 0.72, starts[axis], color=colour)
        entries.append((f"Axis {chosen[i] + 1}", bars))
    mean = ax.axvline(1 / len(table), color="black", linestyle="--", linewidth=0.8)
    style.legend(ax, [*entries * (len(chosen) > 1), ("Mean contribution", mean)])
    ax.set_yticks(places, [style.shortened(name, 44) for name in parts.index], **style.literal(8))
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(parts) - 0.4, -0.6)
    numbers = " and ".join(str(i + 1) for i in chosen)
    ax.set_xlabel(f"Contribution to {'axes' if chosen[1:] else 'axis'} {numbers}", fontsize=9)
    _in_percent(ax.xaxis)
    if len(parts) < len(table):
        style.remark(ax, [f"The {len(parts)} largest of {len(table):,}"])
    return style.figure_of(ax)


def dendrogram(clusters: HCPC, axes: Any = (1, 2), ax: Axes | None = None) -> Figure:
    """The top of Ward's tree with its cut, and beside it the inertia that each split gains.

    The clusters run along the first of `axes`, as far as the tree allows.
    """
    linkage, heights, count = clusters.linkage_, clusters.heights_, clusters.n_clusters_
    axis = _positions(axes, clusters.model_.n_components_)[0]
    size, ax = len(linkage) + 1, _chart(ax, 7.2, 4.4)
    leaves = min(size, max(MOST_LEAVES, count))
    labels = clusters._clustering.tree_labels
    labels = labels[labels > 0]
    numbered = len(labels) == size  # rows of weight zero have a label, but no leaf
    labels = labels if numbered else cut(linkage, count) + 1
    centres = clusters.centers_.iloc[:, axis]

    def label(node: int) -> int:
        while node >= size:
            node = int(linkage[node - size, 0])
        return int(labels[node])

    tips: list[int] = []

    def branch(node: int) -> tuple[float, float]:
        """Draw a subtree, and return its top."""
        depth = 2 * size - 2 - node
        if depth >= leaves - 1:
            tips.append(label(node))
            return len(tips), 0.0
        ordered = sorted(
            map(int, linkage[node - size, :2]), key=lambda child: centres[label(child)]
        )
        feet, top = [branch(child) for child in ordered], heights[depth]
        middle = (feet[0][0] + feet[1][0]) / 2
        for child, (x, low) in zip(ordered, feet, strict=True):
            within = numbered and child <= 2 * size - 1 - count
            colour = style.look(label(child) - 1)[0] if within else GREY
            ax.plot([x, x, middle], [low, top, top], color=colour, linewidth=0.9)
        return middle, top

    branch(2 * size - 2)
    gains, step = heights[: min(max(9, count + 1), MOST_BARS)], leaves / 24
    places = leaves + 0.5 + step * (3 + np.arange(len(gains)))
    kept = [maps.PALETTE[0] if i < count - 1 else PALE for i in range(len(gains))]
    bars = ax.bar(places, gains, 0.75 * step, color=kept)
    level = np.append(heights, 0)[count - 2 : count].mean()
    line = ax.axhline(level, color="black", linestyle="--", linewidth=0.8)
    middles = pd.Series(range(1, leaves + 1)).groupby(tips).mean()[: count * numbered]
    every = 1 + len(gains) // 13
    ticks = [*map(str, middles.index), *map(str, range(2, len(gains) + 2, every))]
    ax.set_xticks([*middles, *places[::every]], ticks)
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(0, places[-1] + step), ylim=(0, 1.05 * heights[0]))
    below = ax.secondary_xaxis("bottom")
    titles = ["Clusters, before consolidation" if clusters.n_moved_ else "Clusters"]
    below.set_xticks([leaves / 2, places.mean()], [*titles, "Number of clusters"], fontsize=9)
    below.tick_params(length=0, pad=17)
    below.spines[:].set_visible(False)
    ax.set_ylabel("Inertia between the two branches", fontsize=9)

    style.legend(ax, [(f"Cut into {count} clusters", line), ("Inertia gained", bars[0])])
    if leaves < size:
        style.remark(ax, [f"The top {leaves} branches of a tree with {size:,} leaves"])
    return style.figure_of(ax)


def _chart(ax: Axes | None, width: float, height: float) -> Axes:
    ax = style.prepared(ax, width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_percent)


def _percent(share: float, position: float) -> str:
    return f"{100 * share:g}%"


def _positions(axes: Any, count: int) -> list[int]:
    """Axes counted from 1, as positions. The default suits a model with a single axis too."""
    numbers = np.ravel(axes).tolist()
    numbers = numbers[:count] if numbers == [1, 2] else numbers
    if not numbers or len(set(numbers) & set(range(1, count + 1))) < len(numbers):
        raise DataError(f"`axes` are different numbers from 1 to {count}; got {axes!r}.")
    return [int(number) - 1 for number in numbers]
