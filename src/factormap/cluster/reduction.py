"""Micro-clusters: a cloud too large to hold, reduced to the centres of the cells of a grid.

The grid starts very fine, and is halved along one axis after another until few enough cells are
occupied. Each grid nests in the next, so summaries merge, and give the same cells in any order.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.model.placing import Placer
from factormap.sources.table import Chunk

MOST_CELLS = 50_000
FINEST = 2.0**-20
"""The side of the finest cell, in standard deviations of the first axis."""


def cells_of(points: Array, unit: float) -> Array:
    return np.floor(np.clip(points / (unit * FINEST), -(2.0**60), 2.0**60) + 0.25).astype(np.int64)


def addresses(cells: Array, level: int) -> Array:
    """One number for each cell of the grid that has been halved `level` times."""
    axes = cells.shape[1]
    mixed = np.zeros(len(cells), np.uint64)
    for axis in range(axes):
        mixed = (mixed ^ (cells[:, axis] >> (level + axis) // axes).view(np.uint64)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        mixed ^= mixed >> np.uint64(29)
    return mixed


@dataclass(frozen=True)
class MicroClusters:
    level: int
    cells: Array
    """For each, the finest cell of one of its rows."""
    sums: Array
    """For each: its rows, its weight, its weighted squared norms, and its weighted coordinates."""

    @classmethod
    def of(cls, placer: Placer, unit: float, chunk: Chunk) -> MicroClusters:
        placed = placer(chunk)
        masses = placed.masses
        points, masses = placed.values[masses > 0], masses[masses > 0]
        norms = np.einsum("ij,ij->i", points, points)
        sums = np.column_stack(
            [np.ones(len(points)), masses, masses * norms, points * masses[:, None]]
        )
        return cls(0, cells_of(points, unit), sums).pooled()

    def merge(self, other: MicroClusters) -> MicroClusters:
        both = np.vstack([self.cells, other.cells]), np.vstack([self.sums, other.sums])
        return MicroClusters(max(self.level, other.level), *both).pooled()

    def pooled(self) -> MicroClusters:
        def few_enough(level: int) -> bool:
            return len(pd.unique(addresses(self.cells, level))) <= MOST_CELLS

        level = self.level
        if not few_enough(level):
            level = bisect_left(range(62 * self.cells.shape[1]), True, level + 1, key=few_enough)
        codes, distinct = pd.factorize(addresses(self.cells, level), sort=True)
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(codes))
        sums = np.column_stack(
            [np.bincount(codes, column, len(distinct)) for column in self.sums.T]
        )
        return MicroClusters(level, self.cells[examples], sums)

    @property
    def rows(self) -> Array:
        return self.sums[:, 0]

    @property
    def within(self) -> float:
        """The inertia that the reduction hides."""
        between = self.weights @ (self.centres**2).sum(axis=1)
        return float(max(self.sums[:, 2].sum() - between, 0.0) / self.weights.sum())

    @property
    def weights(self) -> Array:
        return self.sums[:, 1]

    @property
    def centres(self) -> Array:
        return np.asarray(self.sums[:, 3:] / self.weights[:, None])
