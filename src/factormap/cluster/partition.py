"""From Ward's tree to a partition: where to cut, the clusters' centres, and their telling rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from factormap.core.batch import Array

EXAMPLES = 5
CLEARLY = 1 - 1e-9
"""A value is less than another only under this share of it, so that rounding decides nothing."""


def suggested(heights: Array, rows: float, least: int, most: int) -> int:
    """The k with the lowest W(k)/W(k − 1), where W(k) is the inertia within k clusters.

    The search starts from 3, because the first split nearly always gains most. It is 2 only if that
    split's ratio is under half the best.
    """
    within = np.append(np.cumsum(heights[::-1])[::-1], 0.0)  # within[k - 1] is W(k)
    most = min(most, round(rows / 2), int(np.count_nonzero(heights)) + 1)
    ratios = {k: within[k - 1] / within[k - 2] for k in range(max(least, 2), most + 1)}
    lowest = min((ratio for k, ratio in ratios.items() if k > 2), default=0.0)
    best = next((k for k, ratio in ratios.items() if k > 2 and ratio * CLEARLY <= lowest), least)
    return 2 if 2 in ratios and ratios[2] < CLEARLY * ratios[best] / 2 else best


def cut(linkage: Array, count: int) -> Array:
    """Each row's node of the tree, after undoing the last merges."""
    rows = len(linkage) + 1
    parents, merged = np.arange(2 * rows - 1), np.arange(rows - count)
    parents[linkage[merged, :2].astype(np.intp)] = rows + merged[:, None]
    while not np.array_equal(parents, further := parents[parents]):
        parents = further
    return parents[:rows]


def centres_of(points: Array, weights: Array, labels: Array) -> Array:
    sums = np.column_stack([np.bincount(labels, weights * column) for column in points.T])
    return np.asarray(sums / np.bincount(labels, weights)[:, None])


def nearest(points: Array, centres: Array) -> Array:
    """The number of the first of the nearest centres, from 1; 0 for a row that has no place."""
    distances = cdist(centres, points, "sqeuclidean")
    first = (distances <= distances.min(axis=0) / CLEARLY).argmax(axis=0)
    return np.where(np.isnan(points[:, 0]), 0, first + 1)


@dataclass(frozen=True)
class Examples:
    """The rows that score lowest in each cluster. These merge across chunks."""

    labels: list[object]
    clusters: Array
    scores: Array

    @classmethod
    def of(cls, labels: pd.Index, clusters: Array, scores: Array) -> Examples:
        chosen = [np.empty(0, np.intp)]
        for cluster in np.flatnonzero(np.bincount(clusters)):
            own = np.flatnonzero(clusters == cluster)
            if len(own) > EXAMPLES:
                own = own[scores[own] <= np.partition(scores[own], EXAMPLES)[EXAMPLES]]
            chosen.append(own[np.argsort(scores[own], kind="stable")[:EXAMPLES]])
        at = np.concatenate(chosen)
        return cls(labels[at].tolist(), clusters[at], scores[at])

    def merge(self, other: Examples) -> Examples:
        labels = pd.Index(self.labels + other.labels, tupleize_cols=False)
        return Examples.of(
            labels, np.append(self.clusters, other.clusters), np.append(self.scores, other.scores)
        )

    def to_frame(self) -> pd.DataFrame:
        ranks = np.arange(len(self.clusters)) - np.searchsorted(self.clusters, self.clusters) + 1
        table = {"cluster": self.clusters, "rank": ranks, "distance": np.abs(self.scores)}
        return pd.DataFrame(table, pd.Index(self.labels))


def telling_rows(
    points: Array, labels: pd.Index, clusters: Array, centres: Array
) -> tuple[Examples, Examples]:
    """The rows nearest their own centre, and those farthest from any other."""
    distances, own = cdist(points, centres), (np.arange(len(points)), clusters - 1)
    paragons = Examples.of(labels, clusters, distances[own])
    distances[own] = np.inf
    return paragons, Examples.of(labels, clusters, -distances.min(axis=1))
