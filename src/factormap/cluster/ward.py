"""Ward's hierarchy: exact, weighted, and linear in memory.

Ward's criterion is reducible: a merger is never nearer to a third cluster than both of its parts
were. So reciprocal nearest neighbours can merge in any order, and a cluster keeps its nearest
neighbour until that neighbour merges.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factormap.cluster import pairs
from factormap.core.batch import Array
from factormap.core.kernels.kdtree import FAN, Tree, enclose, plant, refit, search
from factormap.core.kernels.machine import kernel
from factormap.core.threads import in_threads, ranges
from factormap.errors import DataError, plural
from factormap.sources.table import aligned

SLOW_ROUND = 6
"""Searches for each merger beyond which chains are cheaper than rounds, though on one thread."""

GONE, UNKNOWN = -1, -2


class Clusters(NamedTuple):
    """The clusters in the slots of a tree."""

    name: Array  # its number in the linkage, or GONE
    weight: Array
    nearest: Array  # the slot of its nearest neighbour,
    known: Array  # which holds as long as the cluster there has this name
    loss: Array  # the inertia lost by merging with that neighbour


def ward(points: Any, weights: Any = None) -> Array:
    """Cluster weighted points by Ward's criterion, exactly and in linear memory.

    Parameters
    ----------
    points : array-like or DataFrame of shape (n, d) or (n,)
        Euclidean coordinates, such as those of the rows on the first axes. They are not scaled.
    weights : array-like of shape (n,), optional
        Positive weights: a Series by its index, and else in order. 2 acts as a repeated row.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        A linkage matrix for `scipy.cluster.hierarchy`, sorted by height. Line i holds the two
        clusters that form cluster n + i, the height, and the number of rows in the new cluster.
        The height is the square root of twice the inertia lost, wa wb / (wa + wb) × |a − b|²,
        which is SciPy's height when there are no weights.

    Raises
    ------
    DataError
        If there are fewer than two rows, a value is not a finite number, or a weight is not
        positive.

    Notes
    -----
    Identical rows merge first, at height 0. Where mergers tie, the choice depends neither on the
    order of the rows nor on the number of threads.

    Examples
    --------
    >>> import factormap as fm
    >>> from scipy.cluster.hierarchy import fcluster
    >>> linkage = fm.ward([[0, 0], [0, 1], [4, 0], [4, 2]])
    >>> linkage.round(2).tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 2.0, 2.0], [4.0, 5.0, 5.7, 4.0]]
    >>> fcluster(linkage, 2, "maxclust").tolist()
    [1, 1, 2, 2]
    """
    if isinstance(points, pd.DataFrame | pd.Series):
        weights = aligned(weights, points.index, "weights")
    points, weights = _checked(points, weights)
    count = len(points)
    # Scaling by powers of two is exact, and keeps squares and sums within range.
    heaviness = np.frexp(weights.max())[1] // 2
    weights = np.maximum(np.ldexp(weights, -2 * heaviness), 1e-300)
    linkage = np.zeros((count - 1, 4))
    centres, weights, names = _merge_identical(points, weights, linkage)
    extent = _normalise(centres)
    _agglomerate(centres, weights, names, linkage)
    _accumulate(linkage)
    linkage[:, 2] = np.ldexp(np.sqrt(2 * linkage[:, 2]), extent + heaviness)
    return _by_height(linkage)


def _numbers(values: Any, name: str) -> Array:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"their type is {array.dtype}")
        array = np.atleast_1d(array.astype(np.float64, copy=False))
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(
            f"The {name} must be a dense array of real numbers, with none missing: {error}."
        ) from None
    bad = ~np.isfinite(array)
    if np.ma.is_masked(values):
        bad |= values.mask
    if bad.any():
        raise DataError(
            f"The {name} have {plural(int(bad.sum()), 'missing or infinite value')}, "
            f"the first in row {np.nonzero(bad)[0][0]}. Drop or fill them."
        )
    return array


def _checked(points: Any, weights: Any) -> tuple[Array, Array]:
    table = _numbers(points, "points")
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim > 2 or not table.shape[1]:
        raise DataError(f"The points must be rows by columns; their shape is {table.shape}.")
    if len(table) < 2:
        raise DataError(f"Clustering needs at least 2 rows; it got {len(table)}.")
    masses = np.ones(len(table)) if weights is None else _numbers(weights, "weights")
    if masses.shape != (len(table),):
        raise DataError(
            f"There must be one weight for each of the {len(table):,} rows; "
            f"the weights have shape {masses.shape}."
        )
    if masses[row := masses.argmin()] <= 0:
        fault = "negative" if masses[row] else "zero"
        raise DataError(f"The weights must be positive; that of row {row} is {fault}.")
    return table, masses


def _merge_identical(points: Array, weights: Array, linkage: Array) -> tuple[Array, Array, Array]:
    """Start the linkage; return the distinct rows, sorted, with their weights and names."""
    order = np.argsort(points[:, 0])
    leading = points[order, 0]
    if (leading[1:] != leading[:-1]).all():
        return points[order], weights[order], order
    # Weights are a key too, so that their sums round alike in any order of the rows.
    order = np.lexsort(np.vstack([weights, points.T[::-1]]))
    points = points[order]
    repeated = np.append(False, (points[1:] == points[:-1]).all(axis=1))
    repeats, firsts = np.flatnonzero(repeated), np.flatnonzero(~repeated)
    names = order.copy()
    names[repeats] = len(points) + np.arange(len(repeats))
    linkage[: len(repeats), 0], linkage[: len(repeats), 1] = names[repeats - 1], order[repeats]
    lasts = np.append(firsts[1:], len(points)) - 1
    return points[firsts], np.add.reduceat(weights[order], firsts), names[lasts]


def _normalise(centres: Array) -> int:
    """Bring the centres within ±1 without rounding any; return the power of two taken out."""
    first, middle, last = centres[0], centres[len(centres) // 2], centres[-1]
    median = np.clip(middle, np.minimum(first, last), np.maximum(first, last))
    with np.errstate(over="ignore"):
        exact = (centres - median + median == centres).all(axis=0)
    centres -= median * exact
    extent = int(np.frexp(max(centres.max(), -centres.min()))[1])
    for half in -extent // 2, -extent - -extent // 2:  # the whole factor may overflow
        centres *= 2.0**half
    return extent


def _agglomerate(centres: Array, weights: Array, names: Array, linkage: Array) -> None:
    """Complete the linkage, with losses for heights. Each tree serves until a third is vacant."""
    left = len(names)
    slots = np.arange(left)
    clusters = Clusters(names, weights, slots, np.full(left, UNKNOWN), np.zeros(left))
    few = pairs.most_points(centres.shape[1])
    while left > few:
        tree, order = plant(centres, clusters.weight[slots])
        clusters = _moved(clusters, slots[order])
        goal = max(left * 2 // 3, few)
        while left > goal:
            searches = _find_neighbours(tree, clusters)
            changed = np.zeros(len(tree.parent), np.bool_)
            merged = _merge_reciprocal(tree, clusters, linkage, left, changed)
            refit(tree, changed)
            left -= merged
            # A round also passes over all the clusters, at a small part of the cost of a search.
            if searches + left / 32 > SLOW_ROUND * merged:
                _follow_chains(tree, clusters, linkage, left, goal)
                left = min(left, goal)
        slots = np.flatnonzero(clusters.name != GONE)
        centres = tree.low[slots // FAN, :, slots % FAN]
    pairs.merge_all(centres, clusters.weight[slots], clusters.name[slots], linkage)


def _moved(clusters: Clusters, slots: Array) -> Clusters:
    """The clusters at `slots`, in that order, still knowing their neighbours."""
    new = np.zeros(len(clusters.name), np.intp)
    new[slots] = np.arange(len(slots))
    name, weight, nearest, known, loss = (field[slots] for field in clusters)
    return Clusters(name, weight, new[nearest], known, loss)


def _find_neighbours(tree: Tree, clusters: Clusters) -> int:
    """Search for the neighbours that are not known, and count them."""
    name, _, nearest, known, loss = clusters
    stale = np.flatnonzero((name != GONE) & (name[nearest] != known))
    parts = ranges(len(stale), len(stale) * tree.low.shape[1] * 2 * FAN)
    in_threads(lambda part: search(tree, stale[part], nearest, loss), parts)
    known[stale] = name[nearest[stale]]
    return len(stale)


@kernel
def _merge(tree: Tree, clusters: Clusters, linkage: Array, left: int, a: int) -> None:
    """Merge `a` with its neighbour, in the slot of the heavier: that centre moves least."""
    low, lightness = tree.low, tree.lightness
    name, weight, nearest, known, loss = clusters
    b, line = nearest[a], len(linkage) + 1 - left
    linkage[line, 0], linkage[line, 1], linkage[line, 2] = name[a], name[b], loss[a]
    if weight[b] > weight[a]:
        a, b = b, a
    weight[a] += weight[b]
    share = weight[b] / weight[a]
    for k in range(low.shape[1]):
        low[a // FAN, k, a % FAN] += share * (low[b // FAN, k, b % FAN] - low[a // FAN, k, a % FAN])
        low[b // FAN, k, b % FAN] = np.inf
    lightness[a // FAN, a % FAN], lightness[b // FAN, b % FAN] = 1 / weight[a], 0.0
    name[a], name[b], known[a] = len(linkage) + 1 + line, GONE, UNKNOWN


@kernel
def _merge_reciprocal(
    tree: Tree, clusters: Clusters, linkage: Array, left: int, changed: Array
) -> int:
    """Merge all reciprocal nearest neighbours, and count the mergers."""
    name, _, nearest, known, loss = clusters
    merged = 0
    for a in range(len(name)):
        b = nearest[a]
        # Comparing losses, not slots, lets tied neighbours merge whichever of them `b` chose.
        if name[a] != GONE and name[b] == known[a] and loss[b] >= loss[a]:
            _merge(tree, clusters, linkage, left - merged, a)
            changed[a // FAN] = changed[b // FAN] = True
            merged += 1
    return merged


@kernel
def _follow_chains(tree: Tree, clusters: Clusters, linkage: Array, left: int, goal: int) -> None:
    """Merge down to `goal` clusters by the nearest-neighbour chain: about 3 searches a merger."""
    name, _, nearest, known, loss = clusters
    chain, asked = np.empty(len(name), np.intp), np.empty(1, np.intp)
    depth = start = 0
    while left > goal:
        if depth == 0:
            chain[0], depth, start = start, 1, (start + 1) % len(name)
        a = chain[depth - 1]
        if name[a] == GONE:
            depth -= 1
            continue
        b = nearest[a]
        stale = a if name[b] != known[a] else b
        if name[nearest[stale]] != known[stale]:
            asked[0] = stale
            search(tree, asked, nearest, loss)
            known[stale] = name[nearest[stale]]
        elif loss[b] < loss[a]:  # strictly, so that ties cannot close a loop
            depth = min(depth + 1, len(chain))
            chain[depth - 1] = b
        else:
            _merge(tree, clusters, linkage, left, a)
            left, depth = left - 1, depth - 1
            for node in (a // FAN, b // FAN):
                while tree.parent[node] >= 0:
                    enclose(tree, node)
                    node = tree.parent[node]


@kernel
def _accumulate(linkage: Array) -> None:
    """Count the rows of each cluster, and lift any that rounding left below one of its parts."""
    count = len(linkage) + 1
    for line in range(count - 1):
        for side in range(2):
            part = int(linkage[line, side]) - count
            if part < 0:
                linkage[line, 3] += 1
            else:
                linkage[line, 3] += linkage[part, 3]
                linkage[line, 2] = max(linkage[line, 2], linkage[part, 2])


def _by_height(linkage: Array) -> Array:
    count = len(linkage) + 1
    order = np.argsort(linkage[:, 2], kind="stable")
    renamed = np.arange(2 * count - 1)
    renamed[count + order] = np.arange(count, 2 * count - 1)
    linkage = linkage[order]
    a, b = renamed[linkage[:, :2].T.astype(np.intp)]
    linkage[:, 0], linkage[:, 1] = np.minimum(a, b), np.maximum(a, b)
    return linkage
