"""The dendrogram."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from factormap.cluster.clustering import Classified, Clustering, clustering_of
from factormap.cluster.partition import cut
from factormap.core.batch import Array
from factormap.present.plot.plate import figure_of
from factormap.present.plot.style import BLACK, GREY, Style, positions, style_of

MOST_TIPS = 60
MOST_GAINS = 20


def dendrogram(
    clusters: Classified, axes: Any = (1, 2), ax: Axes | None = None, *, style: str = "paper"
) -> Figure:
    """The top of Ward's tree with its cut, and beside it the inertia that each split gains.

    The clusters run along the first of `axes`, as far as the tree allows.
    """
    clusters, look = clustering_of(clusters), style_of(style)
    heights, count = clusters.heights, clusters.n_clusters
    axis = positions(axes, clusters.model.n_components)[0]
    ax, leaves, notes = look.chart(ax, 4 + 0.07 * len(clusters.names)), len(heights) + 1, []
    labels = clusters.leaves
    numbered = labels is not None
    if labels is None:
        labels = pd.factorize(cut(clusters.linkage, count))[0] + 1
        notes.append("Fit these saved clusters again to number their branches")
    tips = _draw_branches(ax, clusters, labels, clusters.centers.iloc[:, axis], look)
    if len(tips) < leaves:
        notes.append(f"The top {len(tips)} branches of a tree with {leaves:,} leaves")

    gains, step = heights[: min(max(9, count + 1), MOST_GAINS)], len(tips) / 24
    places = len(tips) + 0.5 + step * (3 + np.arange(len(gains)))
    colours = [look.strong if i < count - 1 else look.pale for i in range(len(gains))]
    bars = ax.bar(places, gains, 0.75 * step, color=colours)
    level = np.append(heights, 0)[count - 2 : count].mean()
    line = ax.axhline(level, color=BLACK, linestyle="--", linewidth=0.8 * look.pen)

    middles = pd.Series(range(1, len(tips) + 1)).groupby(tips).mean()
    ticks = list(middles.items()) if numbered else []
    ticks += list(enumerate(places, 2))[:: 1 + int(len(gains) * look.small) // 90]
    ax.set_xticks([place for _, place in ticks], [str(number) for number, _ in ticks])
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(0, places[-1] + step), ylim=(0, 1.05 * heights[0]))
    below = ax.secondary_xaxis("bottom")
    title = "Clusters, before consolidation" if clusters.n_moved else "Clusters"
    below.set_xticks([len(tips) / 2, places.mean()], [title, "Number of clusters"])
    below.tick_params(length=0, pad=2.2 * look.small, labelsize=look.large)
    below.spines[:].set_visible(False)
    ax.set_ylabel("Inertia between the two branches", **look.text(large=True))
    entries: list[Any] = [
        (
            f"{number}: {title}" if number in clusters.names else title,
            Line2D([], [], **_pen(look, number)),
        )
        for number, title in clusters.titles.items()
        if clusters.names and numbered
    ]
    entries += [(f"Cut into {count} clusters", line), ("Inertia gained", bars[0])]
    look.legend(ax, entries, drop=4)
    look.remark(ax, notes)
    return figure_of(ax)


def _pen(style: Style, cluster: int | None) -> dict[str, Any]:
    colour, _, line = style.look(cluster - 1) if cluster else (GREY, "", "-")
    return {"color": colour, "ls": line, "lw": 0.9 * style.pen}


def _draw_branches(
    ax: Axes, clusters: Clustering, labels: Array, centres: pd.Series, style: Style
) -> list[int]:
    """Draw the top of the tree, and return the label of each tip, from left to right."""
    linkage, heights, count = clusters.linkage, clusters.heights, clusters.n_clusters
    leaves, root = len(labels), 2 * len(labels) - 2
    splits = min(leaves, max(MOST_TIPS, count)) - 1
    tips: list[int] = []

    def children(node: int) -> list[int]:
        return [int(child) for child in linkage[node - leaves, :2]]

    def label(node: int) -> int:
        while node >= leaves:
            node = children(node)[0]
        return int(labels[node])

    def branch(node: int) -> tuple[float, float]:
        """Draw a subtree, and return its top."""
        if root - node >= splits:
            tips.append(label(node))
            return len(tips), 0.0
        ordered = sorted(children(node), key=lambda child: centres[label(child)])
        feet, top = [branch(child) for child in ordered], heights[root - node]
        middle = (feet[0][0] + feet[1][0]) / 2
        for child, (x, low) in zip(ordered, feet, strict=True):
            under_cut = root - child >= count - 1
            pen = _pen(style, label(child) if under_cut else None)
            ax.plot([x, x, middle], [low, top, top], **pen)
        return middle, top

    branch(root)
    return tips
