"""The dendrogram."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from factormap.cluster.clustering import Classified, Clustering, clustering_of
from factormap.cluster.partition import cut
from factormap.core.batch import Array
from factormap.present.maps import PALETTE
from factormap.present.plot import style

MOST_TIPS = 60
MOST_GAINS = 20


def dendrogram(clusters: Classified, axes: Any = (1, 2), ax: Axes | None = None) -> Figure:
    """The top of Ward's tree with its cut, and beside it the inertia that each split gains.

    The clusters run along the first of `axes`, as far as the tree allows.
    """
    clusters = clustering_of(clusters)
    heights, count = clusters.heights, clusters.n_clusters
    axis = style.positions(axes, clusters.model.n_components)[0]
    ax, leaves, notes = style.chart(ax, 7.2, 4.4), len(heights) + 1, []
    labels = clusters.cut
    labels = labels[labels > 0]
    # Rows of weight zero have a label but no leaf, and the fit does not say which rows they were.
    numbered = len(labels) == leaves
    if not numbered:
        labels = pd.factorize(cut(clusters.linkage, count))[0] + 1
        notes.append("Some rows have no weight, so the colours are not those of the clusters' map")
    tips = _draw_branches(ax, clusters, labels, clusters.centers.iloc[:, axis])
    if len(tips) < leaves:
        notes.append(f"The top {len(tips)} branches of a tree with {leaves:,} leaves")

    gains, step = heights[: min(max(9, count + 1), MOST_GAINS)], len(tips) / 24
    places = len(tips) + 0.5 + step * (3 + np.arange(len(gains)))
    colours = [PALETTE[0] if i < count - 1 else style.PALE for i in range(len(gains))]
    bars = ax.bar(places, gains, 0.75 * step, color=colours)
    level = np.append(heights, 0)[count - 2 : count].mean()
    line = ax.axhline(level, color="black", linestyle="--", linewidth=0.8)

    middles = pd.Series(range(1, len(tips) + 1)).groupby(tips).mean()
    ticks = list(middles.items()) if numbered else []
    ticks += list(enumerate(places, 2))[:: 1 + len(gains) // 13]
    ax.set_xticks([place for _, place in ticks], [str(number) for number, _ in ticks])
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(0, places[-1] + step), ylim=(0, 1.05 * heights[0]))
    below = ax.secondary_xaxis("bottom")
    title = "Clusters, before consolidation" if clusters.n_moved else "Clusters"
    below.set_xticks([len(tips) / 2, places.mean()], [title, "Number of clusters"], fontsize=9)
    below.tick_params(length=0, pad=17)
    below.spines[:].set_visible(False)
    ax.set_ylabel("Inertia between the two branches", fontsize=9)
    style.legend(ax, [(f"Cut into {count} clusters", line), ("Inertia gained", bars[0])])
    style.remark(ax, notes)
    return style.figure_of(ax)


def _draw_branches(ax: Axes, clusters: Clustering, labels: Array, centres: pd.Series) -> list[int]:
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
            colour = style.look(label(child) - 1)[0] if under_cut else style.GREY
            ax.plot([x, x, middle], [low, top, top], color=colour, linewidth=0.9)
        return middle, top

    branch(root)
    return tips
