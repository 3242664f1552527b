"""A cloud's classification: Ward's tree over its rows or micro-clusters, cut and consolidated."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from factormap.cluster import labelling
from factormap.cluster.kmeans import consolidate
from factormap.cluster.labelling import Labeller
from factormap.cluster.partition import Examples, centres_of, cut, nearest, suggested, telling_rows
from factormap.cluster.reduction import MicroClusters, addresses, cells_of
from factormap.cluster.ties import distinct, steady_ward
from factormap.core.batch import Array
from factormap.data.table import MemoryTable, Table
from factormap.engines.folding import fold
from factormap.engines.local import each
from factormap.engines.planning import no_rows
from factormap.engines.projecting import Placer, place
from factormap.errors import DataError, plural
from factormap.methods.base import Analysis

MOST_ROWS = 1_000_000
"""A file with more rows than this is reduced to micro-clusters."""


@dataclass(frozen=True)
class Clustering:
    """All that a fit has learnt. The leaves of the tree are rows, or else micro-clusters."""

    model: Analysis
    linkage: Array
    heights: Array
    suggested: int
    centres: Array
    rows: Array
    weights: Array
    total_inertia: float
    moved: int
    labels: Array
    tree_labels: Array
    notes: list[str]
    examples: tuple[Examples, Examples] | None = None
    grid: tuple[int, Array] | None = None
    """For micro-clusters: the grid's level, and their addresses."""
    strays: tuple[Array, Array] | None = None
    """The addresses and labels of the leaves that are not in the cluster of the nearest centre."""

    def labeller(self) -> Labeller:
        """Gives the fitted rows their labels in any order, and other rows the nearest centre."""
        if self.strays is None:
            return Labeller(self.centres)
        return Labeller(self.centres, _unit(self.model), (self.grid or [0])[0], *self.strays)

    def tree_labeller(self) -> Labeller:
        """Gives each row the label that its micro-cluster had before consolidation."""
        assert self.grid is not None
        return Labeller(self.centres, _unit(self.model), *self.grid, self.tree_labels)


@dataclass(frozen=True)
class Classifier:
    """A fitted analysis, and the choices of an `HCPC`."""

    model: Analysis
    count: int | None
    least: int
    most: int
    consolidating: bool

    def __call__(self, table: Table, placer: Placer) -> Clustering:
        placer = replace(placer, distances=False)
        return (self._of_cells if _too_large(table, placer) else self._of_rows)(table, placer)

    def _of_rows(self, table: Table, placer: Placer) -> Clustering:
        placed = place(table, placer)
        self.model._rows.report(placed.surprises, fitted=True)
        kept = placed.masses > 0
        points, weights = placed.values[kept], placed.masses[kept]
        fit = self._of_points(points, weights, np.ones(len(points)))
        tree_centres = centres_of(points, weights, fit.tree_labels - 1)
        labels, tree_labels = nearest(placed.values, fit.centres), np.zeros(len(kept), np.intp)
        astray = labels[kept] != fit.labels
        labels[kept], tree_labels[kept] = fit.labels, fit.tree_labels
        tree_labels[~kept] = nearest(placed.values[~kept], tree_centres)
        index = pd.RangeIndex(len(kept)) if placed.labels is None else placed.labels
        return replace(
            fit,
            labels=labels,
            tree_labels=tree_labels,
            examples=telling_rows(points, index[kept], fit.labels, fit.centres),
            strays=self._by_address(points[astray], fit.labels[astray]),
        )

    def _by_address(self, points: Array, labels: Array) -> tuple[Array, Array] | None:
        cells = addresses(cells_of(points, _unit(self.model)), 0)
        distinct, first = np.unique(cells, return_index=True)
        return (distinct, labels[first]) if len(points) else None

    def _of_cells(self, table: Table, placer: Placer) -> Clustering:
        function = partial(MicroClusters.of, replace(placer, index=None), _unit(self.model))
        if (micro := fold(table, placer.names, function, MicroClusters.merge)) is None:
            raise no_rows()
        fit = self._of_points(micro.centres, micro.weights, micro.rows)
        total, cells = fit.total_inertia + micro.within, addresses(micro.cells, micro.level)
        notes = [
            f"The {plural(int(micro.rows.sum()), 'row')} were reduced to {len(cells):,} weighted "
            f"micro-clusters, which keep {fit.total_inertia / total:.2%} of the inertia on the "
            "axes. The tree, the sizes and the moves are theirs; rows are labelled lazily.",
            *fit.notes,
        ]
        if table.distributed and placer.index is None:
            notes.append("Paragons and distinctive rows have no names: give the model an `index`.")
        fit = replace(
            fit,
            total_inertia=total,
            notes=notes,
            grid=(micro.level, cells),
            strays=None if self.consolidating else (cells, fit.labels),
        )
        look = partial(labelling.examples, placer, fit.labeller(), not table.distributed)
        return replace(fit, examples=fold(table, placer.names, look, labelling.merge_examples))

    def _of_points(self, points: Array, weights: Array, rows: Array) -> Clustering:
        """Each point stands for some `rows`."""
        if len(points) < 2:
            raise _too_few(self.count or self.least, len(points))
        found = distinct(points, _unit(self.model))
        linkage = steady_ward(points, weights, found)
        heights = linkage[::-1, 2] ** 2 / (2 * weights.sum())
        proposal = suggested(heights, self._size(weights, rows), self.least, self.most)
        if (count := self.count or proposal) > len(found.first):
            raise _too_few(count, len(found.first))
        # Transfers depend on the order of the points, and equal rows must move together.
        labels = tree = pd.factorize(cut(linkage, count)[found.first])[0]
        if self.consolidating:
            labels = consolidate(points[found.first], np.bincount(found.of_rows, weights), tree)
        labels, tree = labels[found.of_rows], tree[found.of_rows]
        centres = centres_of(points, weights, labels)
        order = np.lexsort(np.round(centres / _unit(self.model), 9).T[::-1])
        numbers, centred = np.argsort(order) + 1, points - weights @ points / weights.sum()
        moved = int(rows[labels != tree].sum())
        notes = [f"{count} clusters is the suggested number."] * (self.count is None)
        notes += [f"Consolidation moved {plural(moved, 'row')}."] * self.consolidating
        return Clustering(
            model=self.model,
            linkage=linkage,
            heights=heights,
            suggested=proposal,
            centres=centres[order],
            rows=np.bincount(labels, rows)[order].astype(int),
            weights=np.bincount(labels, weights)[order],
            total_inertia=float(weights @ (centred**2).sum(axis=1) / weights.sum()),
            moved=moved,
            labels=numbers[labels],
            tree_labels=numbers[tree],
            notes=notes,
        )

    def _size(self, weights: Array, rows: Array) -> float:
        """The number of rows, where whole weights stand for repeated ones."""
        repeats = not self.model._plan.counts and (weights == np.floor(weights)).all()
        return float(weights.sum() if repeats else rows.sum())


def _too_large(table: Table, placer: Placer) -> bool:
    if table.distributed or isinstance(table, MemoryTable):
        return table.distributed
    return (table.rows or sum(each(table, placer.names[:1], len))) > MOST_ROWS


def _too_few(count: int, distinct: int) -> DataError:
    return DataError(
        f"{count} clusters cannot be made of {plural(distinct, 'distinct row')}. Only rows that "
        "have a weight and differ on the kept axes count."
    )


def _unit(model: Analysis) -> float:
    return float(np.sqrt(model._solution.variances[0]))
