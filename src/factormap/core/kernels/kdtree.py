"""A kd-tree of weighted centres, which finds the neighbour that is cheapest to merge with.

Merging two clusters loses |a − b|² / (1/wa + 1/wb) of inertia. The same formula, with the distance
to a box and the smallest weight in it, bounds the loss for everything in the box. A node holds
`FAN` centres or boxes side by side, so that one vector operation weighs them all; where many
dimensions defeat the bounds, the search is still a vectorised scan.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel, pointer, popcount, splat

FAN = 16


class Tree(NamedTuple):
    """The leaves are the first nodes, and slot s is lane `s % FAN` of leaf `s // FAN`."""

    low: Array  # nodes × dimensions × FAN: centres in a leaf, else lower corners; inf if vacant
    high: Array  # upper corners, for the nodes after the leaves
    lightness: Array  # nodes × FAN: the largest 1 / weight
    parent: Array
    first_child: Array


def plant(centres: Array, weights: Array) -> tuple[Tree, Array]:
    """The tree, and the row that each slot holds."""
    count, dimensions = centres.shape
    columns, order = np.array(centres.T, order="C"), np.arange(count)
    _arrange(columns, order)
    levels = [-(-count // FAN)]
    while levels[-1] > 1:
        levels.append(-(-levels[-1] // FAN))
    leaves, nodes = levels[0], sum(levels)
    tree = Tree(
        np.full((nodes, dimensions, FAN), np.inf),
        np.empty((nodes - leaves, dimensions, FAN)),
        np.zeros((nodes, FAN)),
        np.full(nodes, -1),
        np.full(nodes, -1),
    )
    tree.high.fill(-np.inf)
    start = 0
    for size in levels[:-1]:
        end = start + size
        tree.parent[start:end] = end + np.arange(size) // FAN
        tree.first_child[end : end - (-size // FAN)] = np.arange(start, end, FAN)
        start = end
    leaf, lane = np.divmod(np.arange(count), FAN)
    tree.low[leaf, :, lane] = columns.T
    tree.lightness[leaf, lane] = 1 / weights[order]
    refit(tree, np.ones(nodes, np.bool_))
    return tree, order


@kernel
def _arrange(columns: Array, order: Array) -> None:
    """Split along the widest dimension again and again, always between whole nodes."""
    pending = np.empty((128, 2), np.intp)
    pending[0, 0], pending[0, 1] = 0, len(order)
    depth, seed = 1, 1
    while depth:
        depth -= 1
        start, stop = pending[depth, 0], pending[depth, 1]
        if stop - start <= FAN:
            continue
        unit = FAN
        while unit * FAN < stop - start:
            unit *= FAN
        middle = start + (stop - start + unit - 1) // unit // 2 * unit
        widest, width = 0, 0.0
        for k in range(len(columns)):
            least = most = columns[k, start]
            for i in range(start, stop):
                least, most = min(least, columns[k, i]), max(most, columns[k, i])
            if most - least > width:
                widest, width = k, most - least
        left, right = start, stop - 1
        while left < right:  # quickselect, with scattered pivots since the rows come sorted
            seed = seed * 48271 % 2147483647
            pivot, i, j = columns[widest, left + seed % (right - left + 1)], left, right
            while i <= j:
                while columns[widest, i] < pivot:
                    i += 1
                while columns[widest, j] > pivot:
                    j -= 1
                if i <= j:
                    for k in range(len(columns)):
                        columns[k, i], columns[k, j] = columns[k, j], columns[k, i]
                    order[i], order[j] = order[j], order[i]
                    i, j = i + 1, j - 1
            if j < middle:
                left = i
            if middle < i:
                right = j
        pending[depth, 0], pending[depth, 1] = middle, stop
        pending[depth + 1, 0], pending[depth + 1, 1] = start, middle
        depth += 2


@kernel
def refit(tree: Tree, changed: Array) -> None:
    """Tighten the bounds above the nodes that have `changed`."""
    for node in range(len(changed) - 1):
        if changed[node]:
            enclose(tree, node)
            changed[tree.parent[node]] = True


@kernel
def enclose(tree: Tree, node: int) -> None:
    """Write the bounds of a node into its parent."""
    low, high, lightness, parent, first_child = tree
    above, leaves = parent[node], len(low) - len(high)
    lane = node - first_child[above]
    for k in range(low.shape[1]):
        least, most = np.inf, -np.inf
        for j in range(FAN):
            top = low[node, k, j] if node < leaves else high[node - leaves, k, j]
            least, most = min(least, low[node, k, j]), max(most, top if top < np.inf else -np.inf)
        low[above, k, lane], high[above - leaves, k, lane] = least, most
    lightest = 0.0
    for j in range(FAN):
        lightest = max(lightest, lightness[node, j])
    lightness[above, lane] = lightest


@kernel
def search(tree: Tree, slots: Array, nearest: Array, loss: Array) -> None:
    """Fill `nearest` and `loss` at `slots`, searching outwards from the leaf of each."""
    low, high, lightness, parent, first_child = tree
    leaves, size = len(low) - len(high), low.shape[1] * FAN
    losses, bounds, pending = np.empty(FAN), np.empty(16 * FAN), np.empty(16 * FAN, np.intp)
    for slot in slots:
        ancestor, searched = slot // FAN, -1
        own, light = ancestor * size + slot % FAN, lightness[ancestor, slot % FAN]
        best, least = -1, np.inf
        while ancestor >= 0:
            pending[0], bounds[0], depth = ancestor, 0.0, 1
            while depth:
                depth -= 1
                node, base = pending[depth], depth
                if bounds[depth] >= least:
                    continue
                if node < leaves:
                    lanes = _weigh(low, None, 0, lightness, node, own, light, least, losses)
                else:
                    at = node - leaves
                    lanes = _weigh(low, high, at, lightness, node, own, light, least, losses)
                while lanes:
                    lane = popcount(np.uint64((lanes & -lanes) - 1))
                    lanes &= lanes - 1
                    value = losses[lane]
                    if node < leaves:
                        if value < least and node * FAN + lane != slot:
                            best, least = node * FAN + lane, value
                    elif first_child[node] + lane != searched:
                        pending[depth], bounds[depth] = first_child[node] + lane, value
                        if depth > base and value > bounds[depth - 1]:  # the best stays on top
                            pending[depth], pending[depth - 1] = pending[depth - 1], pending[depth]
                            bounds[depth], bounds[depth - 1] = bounds[depth - 1], value
                        depth += 1
            ancestor, searched = parent[ancestor], ancestor
        nearest[slot], loss[slot] = best, least


def _weigh_lanes(
    _: Any, low: Any, high: Any, at: Any, lightness: Any, node: Any, own: Any, light: Any,
    limit: Any, out: Any,
) -> Any:  # fmt: skip
    """Put in `out` the loss, or its bound, for each lane of `node`; set a bit if under `limit`.

    The centre sought is at flat position `own` of `low`. Boxes end at `high[at]`.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lows, highs, at_, lights, node_, own_, light_, limit_, out_ = arguments
        vector, fan = ir.VectorType(ir.DoubleType(), FAN), node_.type(FAN)
        shape = context.make_array(low)(context, builder, lows).shape
        dimensions = builder.extract_value(shape, 1)

        def load(kind: Any, array: Any, position: Any, what: Any = vector) -> Any:
            return builder.load(pointer(context, builder, kind, array, position, what), align=8)

        def larger(a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", a, b), a, b)

        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, dimensions) as loop:

            def row(block: Any) -> Any:
                return builder.mul(builder.add(builder.mul(block, dimensions), loop.index), fan)

            x = load(low, lows, builder.add(own_, builder.mul(loop.index, fan)), ir.DoubleType())
            x = splat(builder, x, vector)
            gap = builder.fsub(load(low, lows, row(node_)), x)
            if high != types.none:
                beyond = builder.fsub(x, load(high, highs, row(at_)))
                gap = larger(larger(gap, beyond), vector(None))
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        theirs = load(lightness, lights, builder.mul(node_, fan))
        both = builder.fadd(theirs, splat(builder, light_, vector))
        losses = builder.fdiv(builder.load(total), both)
        builder.store(losses, pointer(context, builder, out, out_, fan.type(0), vector), align=8)
        under = builder.fcmp_ordered("<", losses, splat(builder, limit_, vector))
        return builder.zext(builder.bitcast(under, ir.IntType(FAN)), ir.IntType(64))

    index, real = types.intp, types.float64
    return types.int64(low, high, index, lightness, index, index, real, real, out), build


_weigh = intrinsic(_weigh_lanes)
