"""Ward's tree of computed coordinates, with ties broken by the cloud and not by its rounding.

Answers on a scale lie on a lattice, where many mergers lose exactly the same inertia. The last
digits of the coordinates would choose among them, and those depend on the order of the rows and on
the engine. So the distinct points are put in an order of their own, and by that order each weight
gets a nudge, far above rounding and far below anything that data can mean.
"""

from typing import NamedTuple

import numpy as np

from factormap.cluster.ward import ward
from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel

SAME = 1e-11
"""Points are equal within this many standard deviations of the first axis."""
NUDGE = 1e-7
"""The largest relative change of a weight."""


class Distinct(NamedTuple):
    """The distinct points of a cloud, along its first axis."""

    first: Array
    """For each of them, a row that is there."""
    of_rows: Array
    """For each row, the number of its point."""


def distinct(points: Array, unit: float) -> Distinct:
    # The first axis, tilted so that the others order the points that it does not tell apart.
    direction = np.append(1.0, 1e-4 * np.random.default_rng(0).uniform(1, 2, points.shape[1] - 1))
    order = np.argsort(points @ direction)
    steps = np.diff(points.take(order, axis=0), axis=0)
    new = np.append(True, (np.abs(steps, out=steps) > SAME * unit).any(axis=1))
    numbers = np.empty_like(order)
    numbers[order] = np.cumsum(new) - 1
    return Distinct(order[new], numbers)


def steady_ward(points: Array, weights: Array, found: Distinct) -> Array:
    """The linkage of the rows. The nudges choose the mergers, but are not in the heights."""
    nudges = 1 + NUDGE * np.random.default_rng(0).random(len(found.first))
    points = points.take(found.first[found.of_rows], axis=0)
    linkage = ward(points, weights * nudges[found.of_rows])
    linkage[:, 2] = np.sort(_heights(points, weights.copy(), linkage))
    return linkage


@kernel
def _heights(centres: Array, weights: Array, linkage: Array) -> Array:
    """Replay the mergers in place. A cluster stays in the slot of one of its rows."""
    count = len(centres)
    slots, heights = np.arange(2 * count - 1), np.empty(count - 1)
    for line in range(count - 1):
        a, b = slots[int(linkage[line, 0])], slots[int(linkage[line, 1])]
        share, squared = weights[b] / (weights[a] + weights[b]), 0.0
        for k in range(centres.shape[1]):
            gap = centres[b, k] - centres[a, k]
            centres[a, k] += share * gap
            squared += gap * gap
        heights[line] = np.sqrt(2 * weights[a] * share * squared)
        weights[a] += weights[b]
        slots[count + line] = a
    return heights
