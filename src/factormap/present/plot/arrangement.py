"""Where labels go: in the frame, off each other, off the marks, and off each other's leaders.

Lengths are in points. A label's leader runs from its point to the nearest point of its box.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel

PADDING = 0.9
GAPS = np.array([0.5, 3.5, 8, 13, 19, 26, 34, 43, 53, 64, 76, 90, 105])
"""How far from its mark a label is tried."""
ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
WAYS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
CELL = 3.0
FLOORS = 0, 19, 43, 76
"""The least gap in each attempt. Labels that keep off a clump of points leave it room for more."""
ROUNDS = 3
FEW = 30
"""So many labels are quick to try in every way."""


@dataclass(frozen=True)
class Arrangement:
    marks: Array
    """The x, y and radius of all that must stay in view. The first are the labels' own points."""
    halves: Array
    """Half the width and the height of each label."""
    frame: Array
    ink: Array
    """Places that labels avoid if they can."""

    @cached_property
    def _inked(self) -> Array:
        """The ink below and to the left of each corner of a grid."""
        shape = np.maximum(np.ptp(self.frame, axis=0) // CELL, 0).astype(int) + 2
        cells = np.floor((self.ink - self.frame[0]) / CELL) + 1
        cells = cells[((cells > 0) & (cells < shape)).all(axis=1)].astype(int)
        counts = np.bincount(cells[:, 0] * shape[1] + cells[:, 1], minlength=shape.prod())
        return np.asarray(counts.reshape(shape).cumsum(axis=0).cumsum(axis=1), float)

    def _fill(self, order: Array, centres: Array, gap: float = 0) -> Array:
        gaps = np.concatenate([GAPS[gap <= GAPS], GAPS[gap > GAPS]])
        _fill(order, centres, gaps, self.marks, self.halves + PADDING, self.frame, self._inked)
        return centres

    def _visible(self, pinned: Array) -> Array:
        points = self.marks[: len(self.halves), :2]
        inside = ((self.frame[0] <= points) & (points <= self.frame[1])).all(axis=1)
        return np.flatnonzero(inside & np.isnan(pinned[:, 0]))

    def _attempts(self, pinned: Array, floor: float, hopeless: float) -> Iterator[Array]:
        """Labels are placed greedily, and those left out go first in the next round."""
        order = self._visible(pinned)
        for _ in range(ROUNDS):
            yield (centres := self._fill(order, pinned.copy(), floor))
            missed = np.isnan(centres[order, 0])
            if missed.sum() > 5 + hopeless * len(order):
                return
            order = np.concatenate([order[missed], order[~missed]])

    def has_room(self) -> bool:
        """Whether every label finds a place. It gives up sooner than `afresh`."""
        free = np.full(self.halves.shape, np.nan)
        for floor in FLOORS:
            for centres in self._attempts(free, floor, 0.05):
                if not (missed := np.isnan(centres[:, 0]).sum()):
                    return True
            if len(free) > FEW and missed > 5 + 0.05 * len(free):
                break
        return False

    def afresh(self, pinned: Array, needed: int) -> Array:
        """The centre of each label, or NaN if it has no room. `pinned` are those that are given.

        The best attempt has most of the first `needed` labels, and then most of the others, by
        their ranks.
        """
        order, ranks = self._visible(pinned), np.arange(len(pinned))
        worth = (np.where(ranks < needed, len(ranks), 1) / np.sqrt(1 + ranks))[order]
        best, least = pinned, np.inf
        for floor in FLOORS:
            before = least
            for centres in self._attempts(pinned, floor, 0.2):
                if (loss := worth @ np.isnan(centres[order, 0])) < least:
                    best, least = centres, loss
                if not loss:
                    break
            if not least or (least == before > 0.1 * worth.sum() and len(order) > FEW):
                break
        # Each may now move to a better place among all the others.
        return self._fill(order, self._fill(order, best))

    def again(self, pinned: Array, before: Array) -> Array:
        """The same, but labels stay where they were `before` if they still can."""
        centres, order = pinned.copy(), self._visible(pinned)
        _keep(order, centres, before, self.marks, self.halves + PADDING / 4, self.frame)
        return self._fill(order[np.isnan(centres[order, 0])], centres)

    def straggles(self) -> bool:
        """Whether many labels would be so far from their points that the map is hard to read."""
        centres = self.afresh(np.full(self.halves.shape, np.nan), len(self.halves))
        points, halves = self.marks[: len(centres), :2], self.halves
        gaps = np.hypot(*(np.clip(points, centres - halves, centres + halves) - points).T)
        return bool((gaps > 6 * halves[:, 1].min()).mean() > 0.1)

    def leaders(self, centres: Array) -> dict[int, Array]:
        """Those of the labels that are far from their point, or as near to another."""
        found = {}
        for i in np.flatnonzero(np.isfinite(centres[:, 0])).tolist():
            half = self.halves[i] + PADDING
            ends = np.clip(self.marks[:, :2], centres[i] - half, centres[i] + half)
            gaps = np.hypot(*(ends - self.marks[:, :2]).T) - self.marks[:, 2]
            if gaps[i] > 5 or (gaps[i] > 0 and (gaps < gaps[i] + 2).sum() > 1):
                found[i] = np.array([self.marks[i, :2], ends[i]])
        return found


@kernel
def _leader(
    left: float, low: float, x: float, y: float, wide: float, high: float
) -> tuple[float, float, float, float]:
    """From a point to a box: its start, and its extent."""
    dx, dy = min(max(left, x - wide), x + wide) - left, min(max(low, y - high), y + high) - low
    return left, low, dx, dy


@kernel
def _meets(leader: tuple[float, ...], x: float, y: float, wide: float, high: float) -> bool:
    """Whether a leader enters a box: no side of either parts them."""
    dx, dy = leader[2] / 2, leader[3] / 2
    across, up = leader[0] + dx - x, leader[1] + dy - y
    if abs(across) >= wide + abs(dx) or abs(up) >= high + abs(dy):
        return False
    return abs(across * dy - up * dx) < wide * abs(dy) + high * abs(dx)


@kernel
def _cross(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    turn = first[2] * second[3] - first[3] * second[2]
    dx, dy = second[0] - first[0], second[1] - first[1]
    along = (dx * second[3] - dy * second[2]) / turn
    return 0 < along < 1 and 0 < (dx * first[3] - dy * first[2]) / turn < 1


@kernel
def _cost(
    i: int, x: float, y: float, centres: Array, marks: Array, halves: Array, frame: Array
) -> float:
    """How badly a label would read at a place; infinite where it may not go."""
    wide, high = halves[i, 0], halves[i, 1]
    if not (frame[0, 0] + wide <= x <= frame[1, 0] - wide):
        return np.inf
    if not (frame[0, 1] + high <= y <= frame[1, 1] - high):
        return np.inf
    for j in range(len(centres)):
        near = abs(centres[j, 0] - x) < wide + halves[j, 0]
        if near and abs(centres[j, 1] - y) < high + halves[j, 1]:
            return np.inf
    cost = 0.0
    for j in range(len(marks)):
        gap = max(abs(marks[j, 0] - x) - wide, abs(marks[j, 1] - y) - high) - marks[j, 2]
        if gap < 0:
            return np.inf
        cost += 3 * (gap < 3 and j != i)  # beside another point, it may be read as that's
    leader = _leader(marks[i, 0], marks[i, 1], x, y, wide, high)
    for j in range(len(centres)):
        there = centres[j, 0], centres[j, 1], halves[j, 0], halves[j, 1]
        if not np.isnan(there[0]):
            other = _leader(marks[j, 0], marks[j, 1], *there)
            if _meets(other, x, y, wide, high) or _meets(leader, *there):
                return np.inf
            cost += 14 * _cross(leader, other)
    for j in range(len(marks)):
        cost += 7 * (j != i and _meets(leader, marks[j, 0], marks[j, 1], marks[j, 2], marks[j, 2]))
    return cost


@kernel
def _keep(
    order: Array, centres: Array, before: Array, marks: Array, halves: Array, frame: Array
) -> None:
    for i in order:
        if _cost(i, before[i, 0], before[i, 1], centres, marks, halves, frame) < np.inf:
            centres[i, 0], centres[i, 1] = before[i, 0], before[i, 1]


@kernel
def _fill(
    order: Array,
    centres: Array,
    gaps: Array,
    marks: Array,
    halves: Array,
    frame: Array,
    inked: Array,
) -> None:
    """Put each label at its best place among those that are there.

    Where the `gaps` fall back, they are a last resort.
    """
    for i in order:
        wide, high, least = halves[i, 0], halves[i, 1], np.inf
        best_x, best_y = centres[i, 0], centres[i, 1]
        centres[i, 0] = centres[i, 1] = np.nan
        for gap in gaps:
            if gap >= least or (gap < gaps[0] and least < np.inf):
                continue
            for k in range(len(WAYS)):
                dx, dy = WAYS[k, 0], WAYS[k, 1]
                reach = gap + marks[i, 2] / max(abs(dx), abs(dy))
                # The side that faces the point is on the ring.
                x = marks[i, 0] + dx * reach + min(max(2 * dx, -1), 1) * wide
                y = marks[i, 1] + dy * reach + min(max(2 * dy, -1), 1) * high
                cost = reach + abs(dy) / 2 + _cost(i, x, y, centres, marks, halves, frame)
                if cost < least:
                    left, low = x - wide - frame[0, 0], y - high - frame[0, 1]
                    a, b = int(left / CELL), int((left + 2 * wide) / CELL) + 1
                    c, d = int(low / CELL), int((low + 2 * high) / CELL) + 1
                    ink = inked[b, d] - inked[a, d] - inked[b, c] + inked[a, c]
                    cost += 6 * np.sqrt(min(ink, 25))
                if cost < least:
                    least, best_x, best_y = cost, x, y
        centres[i, 0], centres[i, 1] = best_x, best_y
