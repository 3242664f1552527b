"""Weighted k-means by the transfers of Hartigan and Wong (1979), to consolidate a partition.

A point of weight w at distance d from the centre of a cluster of weight W frees w d² W / (W − w)
of inertia by leaving it, and costs w d² W / (W + w) by joining it. Unlike Lloyd's algorithm, this
counts the move of the centres, so it goes on from partitions where Lloyd's stops.
"""

from typing import NamedTuple

import numpy as np

from factormap.cluster.partition import CLEARLY
from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel
from factormap.core.threads import in_threads, ranges

MARGIN = 1 - 1e-12
"""A point with this share of its cluster's weight stays: rounding would be all that it left."""

MOST_PASSES = 1000
"""For each stage. Every transfer lowers the inertia, so stopping early is safe."""


class Partition(NamedTuple):
    label: Array
    second: Array  # for each point, the best of the other clusters when it was last examined
    centres: Array
    totals: Array
    sizes: Array

    def of(self, rows: Array | slice) -> Partition:
        """The labels of some points, with the same clusters."""
        return self._replace(label=self.label[rows], second=self.second[rows])


def consolidate(points: Array, weights: Array, labels: Array) -> Array:
    """Labels 0..k-1 from the centres of `labels`, such that no single transfer lowers the inertia.

    Weights are positive and every label is in use. No cluster is emptied.
    """
    labels = np.asarray(labels, np.intp)
    count = int(labels.max()) + 1
    if count == 1:
        return labels.copy()
    # Centres are updated in place, which would round badly far from the origin.
    points, weights = np.subtract(points, points[0], order="C"), weights / weights.max()
    label, second = np.empty((2, len(points)), np.uint32)
    _two_nearest(points, _centres(points, weights, labels, count)[0], label, second)
    # A cluster whose centre attracts no point takes its own points back.
    while not (sizes := np.bincount(label, minlength=count)).all():
        back = sizes[labels] == 0
        second[back], label[back] = label[back], labels[back]
    partition = Partition(label, second, *_centres(points, weights, label, count), sizes)
    live = np.full(count, len(points))
    for _ in range(MOST_PASSES):
        if not _optimal_transfers(points, weights, partition, live):
            break
        _quick_transfers(points, weights, partition, live)
    return label.astype(np.intp)


def _centres(points: Array, weights: Array, labels: Array, count: int) -> tuple[Array, Array]:
    totals = np.bincount(labels, weights, count)
    sums = np.column_stack([np.bincount(labels, weights * column, count) for column in points.T])
    return sums / totals[:, None], totals


@kernel
def _distance2(points: Array, i: int, centres: Array, cluster: int) -> float:
    total = 0.0
    for k in range(points.shape[1]):  # unsigned indices spare the test for negative ones
        gap = points[np.uintp(i), k] - centres[np.uintp(cluster), k]
        total += gap * gap
    return total


@kernel
def _two_nearest(points: Array, centres: Array, label: Array, second: Array) -> None:
    for i in range(len(points)):
        a, b, least, next_least = 0, 1, np.inf, np.inf
        for cluster in range(len(centres)):
            distance2 = _distance2(points, i, centres, cluster)
            if distance2 < least * CLEARLY:
                a, b, least, next_least = cluster, a, distance2, least
            elif distance2 < next_least * CLEARLY:
                b, next_least = cluster, distance2
        label[i], second[i] = a, b


@kernel
def _transfer(points: Array, i: int, weight: float, partition: Partition) -> None:
    """Move a point to its second cluster."""
    label, second, centres, totals, sizes = partition
    a, b = label[i], second[i]
    label[i], second[i] = b, a
    totals[a], totals[b] = totals[a] - weight, totals[b] + weight
    sizes[a], sizes[b] = sizes[a] - 1, sizes[b] + 1
    for k in range(points.shape[1]):
        centres[a, k] -= weight / totals[a] * (points[i, k] - centres[a, k])
        centres[b, k] += weight / totals[b] * (points[i, k] - centres[b, k])


@kernel
def _optimal_transfers(points: Array, weights: Array, partition: Partition, live: Array) -> bool:
    """Offer each point its best other cluster, once; tell whether any point moved.

    A cluster is live for the points before `live[cluster]`: it has changed since their last turn.
    Between two clusters that are not, a transfer has already been refused.
    """
    label, second, centres, totals, sizes = partition
    moved = False
    for i in range(len(points)):
        a, b, weight = label[i], second[i], weights[i]
        if sizes[a] == 1 or totals[a] * MARGIN <= weight:
            continue
        freed = _distance2(points, i, centres, a) * totals[a] / (totals[a] - weight)
        least = _distance2(points, i, centres, b) * totals[b] / (totals[b] + weight)
        for c in range(len(centres)):
            if c != a and c != second[i] and (i < live[a] or i < live[c]):
                cost = _distance2(points, i, centres, c) * totals[c] / (totals[c] + weight)
                if cost < least * CLEARLY:
                    b, least = c, cost
        second[i] = b
        if least < freed * CLEARLY:
            _transfer(points, i, weight, partition)
            live[a] = live[b] = len(points) + i
            moved = True
    for c in range(len(live)):
        live[c] -= len(points)
    return moved


def _quick_transfers(points: Array, weights: Array, partition: Partition, live: Array) -> None:
    """Take the points in turn, swapping each between its two clusters, until none gains by it.

    A large cloud with no clear clusters needs hundreds of passes, so they visit only the points
    near a border. By the triangle inequality the others stay put, as long as each centre remains
    within `reach` and each cluster keeps half of its weight.
    """
    turn = 0
    for _ in range(MOST_PASSES):
        border, reach = _border(points, weights, partition)
        border = np.roll(border, -np.searchsorted(border, turn))
        part = partition.of(border)
        changed = np.zeros(len(live), np.bool_)
        last = _swap(points.take(border, axis=0), weights[border], part, reach, changed)
        partition.label[border], partition.second[border] = part.label, part.second
        live[changed] = len(points)
        if last < 0:
            break
        turn = border[last] + 1


def _border(points: Array, weights: Array, partition: Partition) -> tuple[Array, float]:
    """The points that may swap while each centre stays within a reach, and that reach."""
    slack = np.empty(len(points))

    def measure(rows: slice) -> Array:
        squares = np.zeros(len(partition.sizes))
        _measure_slack(points[rows], weights[rows], partition.of(rows), slack[rows], squares)
        return squares

    squares = sum(in_threads(measure, ranges(len(points), points.size)))
    # A few standard errors of the centre: more lengthens the border, less redraws it too often.
    reach = 4 * float((np.sqrt(squares) / partition.sizes).max())
    return np.flatnonzero(slack <= 2 * reach), reach


@kernel
def _measure_slack(
    points: Array, weights: Array, partition: Partition, slack: Array, squares: Array
) -> None:
    """How far a point's two centres can move, in all, before it may gain by swapping."""
    label, second, centres, totals, _ = partition
    for i in range(len(points)):
        a, b = label[i], second[i]
        own, other = _distance2(points, i, centres, a), _distance2(points, i, centres, b)
        pull = 2 * weights[i] * (1 / totals[a] + 1 / totals[b])
        slack[i] = np.sqrt(other) * (1 - pull) - np.sqrt(own)
        squares[a] += own


@kernel
def _swap(points: Array, weights: Array, partition: Partition, reach: float, changed: Array) -> int:
    """Swap until no point gains (-1), or return the point that took a cluster out of bounds."""
    label, second, centres, totals, sizes = partition
    anchors, before = centres.copy(), totals.copy()
    for _ in range(MOST_PASSES):
        moved = False
        for i in range(len(points)):
            a, b, weight = label[i], second[i], weights[i]
            if sizes[a] == 1 or totals[a] * MARGIN <= weight:
                continue
            freed = _distance2(points, i, centres, a) * totals[a] / (totals[a] - weight)
            cost = _distance2(points, i, centres, b) * totals[b] / (totals[b] + weight)
            if cost < freed * CLEARLY:
                _transfer(points, i, weight, partition)
                moved = changed[a] = changed[b] = True
                for c in (a, b):
                    strayed = _distance2(anchors, c, centres, c) > reach * reach
                    if strayed or 2 * totals[c] < before[c]:
                        return i
        if not moved:
            break
    return -1
