"""Hierarchical clustering on the axes of an analysis."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.exceptions import NotFittedError

from factormap.cluster import labelling
from factormap.cluster.kmeans import consolidate
from factormap.cluster.labelling import Labeller
from factormap.cluster.partition import Examples, centres_of, cut, nearest, suggested, telling_rows
from factormap.cluster.reduction import MicroClusters, addresses
from factormap.cluster.ward import ward
from factormap.core.batch import Array
from factormap.data.inputs import as_table
from factormap.data.settings import check_count
from factormap.data.table import MemoryTable, Table
from factormap.data.weights import Weights
from factormap.engines.folding import fold
from factormap.engines.planning import no_rows
from factormap.engines.projecting import Placer, place
from factormap.errors import DataError, plural
from factormap.interpret.grouping import Grouping
from factormap.interpret.groups import describe_groups
from factormap.methods.base import Analysis
from factormap.results import tables
from factormap.results.cloud import Tables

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


@dataclass(eq=False, repr=False)
class HCPC(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Ward's classification of the rows on a model's kept axes, consolidated by k-means.

    Clusters are numbered from 1 along the first axis. A row that has no place on the axes is 0.

    Parameters
    ----------
    model : PCA, CA, MCA, FAMD or MFA
        If it is fitted, it is used as it is, with its weights. Otherwise a copy is fitted.
    n_clusters : int, optional
        By default, the number after which the inertia within clusters stops falling fast.
    min_clusters, max_clusters : int
        The range of that search.
    consolidate : bool, default=True
        Improve the tree's partition by Hartigan and Wong's k-means.

    Examples
    --------
    >>> import factormap as fm
    >>> penguins = fm.datasets.penguins().dropna()
    >>> clusters = fm.HCPC(fm.FAMD(ignore=["year", "sex"]), n_clusters=3).fit(penguins)
    >>> clusters.centers_.shape
    (3, 5)
    """

    model: Analysis
    n_clusters: int | None = None
    min_clusters: int = 2
    max_clusters: int = 10
    consolidate: bool = True

    def __sklearn_clone__(self) -> Self:
        fitted = isinstance(self.model, Analysis) and self.model.__sklearn_is_fitted__()
        model = copy.copy(self.model) if fitted else clone(self.model)
        return type(self)(**self.get_params(deep=False) | {"model": model})

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Classify the rows of a table. Rows without weight go to the nearest centre."""
        if not isinstance(self.model, Analysis):
            raise DataError(
                f"HCPC takes a PCA, CA, MCA, FAMD or MFA; got {type(self.model).__name__}."
            )
        check_count(
            "max_clusters", self.max_clusters, check_count("min_clusters", self.min_clusters, 2)
        )
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters, 2)
        fitted = self.model.__sklearn_is_fitted__()
        data = as_table(X, self.model._plan.columns if fitted else None, reread=True)
        model = (
            copy.copy(self.model)
            if fitted
            else clone(self.model).fit(data, sample_weight=sample_weight)
        )
        counts = model._as_counts(data, sample_weight)
        table, placer = model._rows.weighted(counts, sample_weight if counts is data else None)
        placer = replace(placer, distances=False)
        large = (table.rows or model._solution.margins.sample.rows) > MOST_ROWS
        reduced = table.distributed or (large and not isinstance(table, MemoryTable))
        self._fit = (self._reduced if reduced else self._exact)(model, table, placer)
        self._source = table if reduced else None
        return self

    def _exact(self, model: Analysis, table: Table, placer: Placer) -> Clustering:
        placed = place(table, placer)
        model._rows.report(placed.surprises, fitted=True)
        kept = placed.masses > 0
        points, weights = placed.values[kept], placed.masses[kept]
        fit = self._classified(
            model, points, weights, np.ones(len(points)), placed.weights is not None
        )
        index = pd.RangeIndex(len(kept)) if placed.labels is None else placed.labels
        examples = telling_rows(points, index[kept], fit.labels, fit.centres)
        labels, tree_labels = np.zeros((2, len(kept)), np.intp)
        labels[kept], tree_labels[kept] = fit.labels, fit.tree_labels
        labels[~kept] = nearest(placed.values[~kept], fit.centres)
        tree_centres = centres_of(points, weights, fit.tree_labels - 1)
        tree_labels[~kept] = nearest(placed.values[~kept], tree_centres)
        return replace(fit, labels=labels, tree_labels=tree_labels, examples=examples)

    def _reduced(self, model: Analysis, table: Table, placer: Placer) -> Clustering:
        function = partial(MicroClusters.of, replace(placer, index=None), _unit(model))
        if (micro := fold(table, placer.names, function, MicroClusters.merge)) is None:
            raise no_rows()
        rows, weights = micro.sums[:, 0], micro.weights
        fit = self._classified(model, micro.centres, weights, rows, True)
        hidden = (micro.sums[:, 2].sum() - weights @ (micro.centres**2).sum(axis=1)) / weights.sum()
        total = fit.total_inertia + max(hidden, 0.0)
        note = (
            f"The {plural(int(rows.sum()), 'row')} were reduced to {len(rows):,} weighted "
            f"micro-clusters, which keep {fit.total_inertia / total:.2%} of the inertia on the "
            "axes. "
            "The tree, the sizes and the moves are theirs; rows are labelled lazily."
        )
        fit = replace(
            fit,
            total_inertia=total,
            notes=[note, *fit.notes],
            grid=(micro.level, addresses(micro.cells, micro.level)),
        )
        look = partial(labelling.examples, placer, self._labeller(fit))
        return replace(fit, examples=fold(table, placer.names, look, labelling.merge_examples))

    def _classified(
        self, model: Analysis, points: Array, weights: Array, rows: Array, weighted: bool
    ) -> Clustering:
        linkage = ward(points, weights if weighted else None)
        heights = linkage[::-1, 2] ** 2 / (2 * weights.sum())
        # Rows that are equal may differ in their last digits.
        real = np.where(heights > 1e-24 * heights[0], heights, 0.0)
        proposal = suggested(real, int(rows.sum()), self.min_clusters, self.max_clusters)
        count, distinct = self.n_clusters or proposal, np.count_nonzero(real) + 1
        if count > distinct:
            raise DataError(
                f"{count} clusters cannot be made of {plural(int(distinct), 'distinct row')}."
            )
        tree = cut(linkage, count)
        labels = (
            consolidate(np.ascontiguousarray(points), weights, tree) if self.consolidate else tree
        )
        centres = centres_of(points, weights, labels)
        order = np.lexsort(np.round(centres / _unit(model), 9).T[::-1])
        numbers, masses = np.argsort(order) + 1, np.bincount(labels, weights)
        centred = points - weights @ points / weights.sum()
        moved = int(rows[labels != tree].sum())
        notes = [f"{count} clusters is the suggested number."] * (self.n_clusters is None)
        notes += [f"Consolidation moved {plural(moved, 'row')}."] * self.consolidate
        return Clustering(
            model,
            linkage,
            heights,
            proposal,
            centres[order],
            np.bincount(labels, rows)[order].astype(int),
            masses[order],
            float(weights @ (centred**2).sum(axis=1) / weights.sum()),
            moved,
            numbers[labels],
            numbers[tree],
            notes,
        )

    @property
    def _clustering(self) -> Clustering:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This HCPC is not fitted yet. Call `fit` first.")
        return self._fit

    def _labeller(self, fit: Clustering, tree: bool = False) -> Labeller:
        if fit.grid is None or (not tree and self.consolidate):
            return Labeller(fit.centres)
        return Labeller(fit.centres, _unit(fit.model), *fit.grid, fit.tree_labels)

    def predict(self, X: Any) -> Any:
        """The cluster whose centre is nearest each row. A Spark frame gains a `cluster` column."""
        fit = self._clustering
        return labelling.label(fit.model._rows, fit.model._as_counts(X), Labeller(fit.centres))

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X, y, sample_weight).labels_

    def _labels(self, tree: bool) -> Any:
        fit = self._clustering
        if fit.grid is None:
            return (fit.tree_labels if tree else fit.labels).copy()
        if getattr(self, "_source", None) is None:
            raise AttributeError("The rows were too many to keep their labels. Use `predict`.")
        return labelling.label(fit.model._rows, self._source, self._labeller(fit, tree))

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__()) | {"_source": None}

    def _grouping(self, table: Table) -> Grouping:
        """The fitted rows keep their labels; other tables go by the nearest centre."""
        fit, rows = self._clustering, self._clustering.model._rows
        placer = rows.placer(rows.table(table), Weights(), False, False)
        fitted = (
            fit.labels
            if fit.grid is None and table.rows in (None, len(fit.labels)) and not table.distributed
            else None
        )
        coder = partial(
            labelling.coded, placer, self._labeller(fit), None if self.consolidate else fitted
        )
        return Grouping(["cluster"], placer.names, [coder], [[]])

    def describe(self, X: Any, sample_weight: Any = None) -> Tables:
        """`describe_groups` for the clusters, on the model's variables and with its weights."""
        model = self._clustering.model
        plan, table = model._plan, as_table(model._as_counts(X), model._plan.columns, reread=True)
        variables = plan.active + plan.supplementary
        present = [name for name in variables.names if name in table.types]
        return describe_groups(
            table,
            self,
            variables=present,
            categorical=[
                n for n in variables.categoricals if n in table.types and n not in plan.bins
            ],
            numeric=[n for n in present if n in plan.bins or n in variables.numbers],
            weights=plan.settings.weights,
            frequency_weights=getattr(model, "frequency_weights", False),
            sample_weight=sample_weight,
        )

    @property
    def model_(self) -> Analysis:
        return self._clustering.model

    @property
    def labels_(self) -> Any:
        """Each row's cluster, in the input's order. For Spark, a lazy frame."""
        return self._labels(tree=False)

    @property
    def tree_labels_(self) -> Any:
        """Each row's cluster before consolidation."""
        return self._labels(tree=True)

    @property
    def n_clusters_(self) -> int:
        return len(self._clustering.centres)

    @property
    def suggested_(self) -> int:
        return self._clustering.suggested

    @property
    def n_moved_(self) -> int:
        """The number of rows that consolidation moved."""
        return self._clustering.moved

    @property
    def heights_(self) -> Array:
        """The inertia lost at each merge, largest first."""
        return self._clustering.heights.copy()

    @property
    def linkage_(self) -> Array:
        """The tree as a SciPy linkage matrix, over the rows that have weight."""
        return self._clustering.linkage.copy()

    @property
    def _numbers(self) -> pd.Index:
        return pd.RangeIndex(1, self.n_clusters_ + 1, name="cluster")

    @property
    def centers_(self) -> pd.DataFrame:
        return tables.on_axes(self._clustering.centres.copy(), self._numbers)

    @property
    def sizes_(self) -> pd.DataFrame:
        """Each cluster's rows, and its share of the weight."""
        fit = self._clustering
        return pd.DataFrame(
            {"rows": fit.rows, "share": fit.weights / fit.weights.sum()}, self._numbers
        )

    @property
    def inertia_(self) -> pd.Series:
        """The inertia on the kept axes: between the clusters, within them, and in all."""
        fit, shares = self._clustering, self.sizes_["share"].to_numpy()
        between = shares @ ((fit.centres - shares @ fit.centres) ** 2).sum(axis=1)
        parts = {
            "between": between,
            "within": fit.total_inertia - between,
            "total": fit.total_inertia,
        }
        return pd.Series(parts, name="inertia")

    @property
    def paragons_(self) -> pd.DataFrame:
        """The five rows nearest each cluster's centre."""
        return self._examples(0)

    @property
    def distinctive_(self) -> pd.DataFrame:
        """The five rows of each cluster that are farthest from any other centre."""
        return self._examples(1)

    def _examples(self, kind: int) -> pd.DataFrame:
        examples = self._clustering.examples
        assert examples is not None
        return examples[kind].to_frame()

    @property
    def notes_(self) -> list[str]:
        return list(self._clustering.notes)


def _unit(model: Analysis) -> float:
    return float(np.sqrt(model._solution.variances[0]))
