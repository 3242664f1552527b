"""The top of Ward's tree as lines, for Matplotlib or Plotly to draw."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.cluster.partition import cut

MOST_TIPS = 60


class Branch(NamedTuple):
    x: list[float]
    y: list[float]
    cluster: int | None
    """None above the cut."""


class Treetop(NamedTuple):
    branches: list[Branch]
    tips: list[int]
    """The cluster of each tip. They stand at 1, 2, …"""
    middles: dict[int, float]
    """The place of each cluster, if the branches can be numbered."""
    level: float
    """The height of the cut."""
    title: str
    notes: list[str]


def treetop(clusters: Clustering, axis: int) -> Treetop:
    """The clusters run along the axis at this position, as far as the tree allows."""
    linkage, heights, count = clusters.linkage, clusters.heights, clusters.n_clusters
    centres, known, notes = clusters.centers.iloc[:, axis], clusters.leaves, []
    labels = pd.factorize(cut(linkage, count))[0] + 1 if known is None else known
    leaves, root = len(labels), 2 * len(labels) - 2
    splits = min(leaves, max(MOST_TIPS, count)) - 1
    tips: list[int] = []
    branches: list[Branch] = []

    def children(node: int) -> list[int]:
        return [int(child) for child in linkage[node - leaves, :2]]

    def label(node: int) -> int:
        while node >= leaves:
            node = children(node)[0]
        return int(labels[node])

    def grow(node: int) -> tuple[float, float]:
        """Add a subtree, and return its top."""
        if root - node >= splits:
            tips.append(label(node))
            return len(tips), 0.0
        ordered = sorted(children(node), key=lambda child: centres[label(child)])
        feet, top = [grow(child) for child in ordered], float(heights[root - node])
        middle = (feet[0][0] + feet[1][0]) / 2
        for child, (x, low) in zip(ordered, feet, strict=True):
            cluster = label(child) if root - child >= count - 1 else None
            branches.append(Branch([x, x, middle], [low, top, top], cluster))
        return middle, top

    grow(root)
    middles = pd.Series(range(1, len(tips) + 1)).groupby(tips).mean().to_dict()
    if known is None:
        middles = {}
        notes.append("Fit these saved clusters again to number their branches")
    if len(tips) < leaves:
        notes.append(f"The top {len(tips)} branches of a tree with {leaves:,} leaves")
    level = float(np.append(heights, 0)[count - 2 : count].mean())
    title = "Clusters, before consolidation" if clusters.n_moved else "Clusters"
    return Treetop(branches, tips, middles, level, title, notes)
