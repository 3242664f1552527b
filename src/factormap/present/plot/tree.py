"""The dendrogram."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from factormap.cluster.clustering import Classified, clustering_of
from factormap.present.plot.plate import figure_of
from factormap.present.plot.style import BLACK, GREY, Style, positions, style_of
from factormap.present.treetop import treetop

MOST_GAINS = 20


def dendrogram(
    clusters: Classified, axes: Any = (1, 2), ax: Axes | None = None, *, style: str = "paper"
) -> Figure:
    """The top of Ward's tree with its cut, and beside it the inertia that each split gains.

    The clusters run along the first of `axes`, as far as the tree allows.
    """
    clusters, look = clustering_of(clusters), style_of(style)
    heights, count = clusters.heights, clusters.n_clusters
    tree = treetop(clusters, positions(axes, clusters.model.n_components)[0])
    ax, tips = look.chart(ax, 4 + 0.07 * len(clusters.names)), tree.tips
    for x, y, cluster in tree.branches:
        ax.plot(x, y, **_pen(look, cluster))

    gains, step = heights[: min(max(9, count + 1), MOST_GAINS)], len(tips) / 24
    places = len(tips) + 0.5 + step * (3 + np.arange(len(gains)))
    colours = [look.strong if i < count - 1 else look.pale for i in range(len(gains))]
    bars = ax.bar(places, gains, 0.75 * step, color=colours)
    line = ax.axhline(tree.level, color=BLACK, linestyle="--", linewidth=0.8 * look.pen)

    ticks = list(tree.middles.items())
    ticks += list(enumerate(places, 2))[:: 1 + int(len(gains) * look.small) // 90]
    ax.set_xticks([place for _, place in ticks], [str(number) for number, _ in ticks])
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(0, places[-1] + step), ylim=(0, 1.05 * heights[0]))
    below = ax.secondary_xaxis("bottom")
    below.set_xticks([len(tips) / 2, places.mean()], [tree.title, "Number of clusters"])
    below.tick_params(length=0, pad=2.2 * look.small, labelsize=look.large)
    below.spines[:].set_visible(False)
    ax.set_ylabel("Inertia between branches", **look.text(large=True))
    entries: list[Any] = [
        (
            f"{number}: {title}" if number in clusters.names else title,
            Line2D([], [], **_pen(look, number)),
        )
        for number, title in clusters.titles.items()
        if clusters.names and tree.middles
    ]
    entries += [(f"Cut into {count} clusters", line), ("Inertia gained", bars[0])]
    look.legend(ax, entries, drop=4)
    look.remark(ax, tree.notes)
    return figure_of(ax)


def _pen(style: Style, cluster: int | None) -> dict[str, Any]:
    colour, _, line = style.look(cluster - 1) if cluster else (GREY, "", "-")
    return {"color": colour, "ls": line, "lw": 0.9 * style.pen}
