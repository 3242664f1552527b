"""Ward's last mergers, from the matrix of all pairs: for few points or many axes, it beats a tree.

The losses of a merger follow from those of its parts (Lance and Williams), so the coordinates are
read only once.
"""

import numpy as np

from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel, loose_kernel
from factormap.core.threads import in_threads, ranges


def most_points(dimensions: int) -> int:
    """The matrix takes 134 MB at most."""
    return min(4096, max(400, 64 * dimensions))


def merge_all(centres: Array, weights: Array, names: Array, linkage: Array) -> None:
    """Fill the last lines of the linkage, with losses for heights."""
    count, centres = len(centres), np.ascontiguousarray(centres)
    losses = np.empty((count, count))
    threads = len(ranges(count, count * centres.size // 32))
    in_threads(lambda turn: _weigh(centres, 1 / weights, turn, threads, losses), range(threads))
    np.fill_diagonal(losses, np.inf)
    _follow_chains(losses, weights, names, linkage)


@loose_kernel
def _weigh(centres: Array, lightness: Array, turn: int, threads: int, losses: Array) -> None:
    """Each thread in turn takes a band of points that fits in cache, against those before them."""
    count, dimensions = centres.shape
    band = 4 * min(8, 1 + 2**14 // dimensions)
    for first in range(turn * band, count, threads * band):
        last = min(first + band, count) - 1
        for i in range(last):
            for j in range(max(first, i + 1), last + 1, 4):
                others = j, min(j + 1, last), min(j + 2, last), min(j + 3, last)
                a, b, c, d = centres[j], centres[others[1]], centres[others[2]], centres[others[3]]
                own, to_a, to_b, to_c, to_d = centres[i], 0.0, 0.0, 0.0, 0.0
                for k in range(dimensions):
                    to_a += (own[k] - a[k]) * (own[k] - a[k])
                    to_b += (own[k] - b[k]) * (own[k] - b[k])
                    to_c += (own[k] - c[k]) * (own[k] - c[k])
                    to_d += (own[k] - d[k]) * (own[k] - d[k])
                for k, squared in enumerate((to_a, to_b, to_c, to_d)):
                    loss = squared / (lightness[i] + lightness[others[k]])
                    losses[i, others[k]] = losses[others[k], i] = loss


@kernel
def _nearest(losses: Array, gone: Array) -> int:
    """The first of the least. Positive floats sort as their bits do, and integers use vectors."""
    bits, barred = losses.view(np.int64), gone.view(np.int64)
    least, first = np.iinfo(np.int64).max, len(bits)
    for c in range(len(bits)):
        least = min(least, max(bits[c], barred[c]))
    for c in range(len(bits)):
        first = min(first, c if max(bits[c], barred[c]) == least else len(bits))
    return first


@kernel
def _combine(own: Array, theirs: Array, wa: float, wb: float, least: float, weights: Array) -> None:
    """Overwrite `own` with the losses of the merger."""
    for c in range(len(own)):
        wc, total = weights[c], wa + wb + weights[c]
        own[c] = (wa + wc) / total * own[c] + (wb + wc) / total * theirs[c] - wc / total * least


@kernel
def _follow_chains(losses: Array, weights: Array, names: Array, linkage: Array) -> None:
    """Go from neighbour to nearest neighbour until two are reciprocal, and merge those."""
    count, depth = len(names), 0
    gone, living, chain = np.zeros(count), np.arange(count), np.empty(count, np.intp)
    for left in range(count, 1, -1):
        if depth == 0:
            chain[0], depth = living[0], 1
        while True:
            a = chain[depth - 1]
            b = _nearest(losses[a], gone)
            if depth > 1 and losses[a, chain[depth - 2]] <= losses[a, b]:
                break
            for link in range(depth):  # only rounding can lead back to an earlier link
                depth = 0 if chain[link] == b else depth
            chain[depth], depth = b, depth + 1
        b, depth, line = chain[depth - 2], depth - 2, len(linkage) + 1 - left
        own, theirs, wa, wb, least = losses[a], losses[b], weights[a], weights[b], losses[a, b]
        linkage[line, 0], linkage[line, 1], linkage[line, 2] = names[a], names[b], least
        _combine(own, theirs, wa, wb, least, weights)
        kept = 0
        for c in living[:left]:
            losses[c, a], living[kept] = own[c], c
            kept += c != b
        weights[a], names[a], gone[b] = wa + wb, len(linkage) + 1 + line, np.inf
