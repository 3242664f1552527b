"""A cloud's classification: Ward's tree over its rows or micro-clusters, cut and consolidated."""

import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from factormap.arguments import check_count, mapping
from factormap.cluster import labelling
from factormap.cluster.kmeans import consolidate
from factormap.cluster.labelling import Labeller
from factormap.cluster.partition import Examples, centres_of, cut, nearest, suggested, telling_rows
from factormap.cluster.reduction import MicroClusters, addresses, cells_of
from factormap.cluster.ties import distinct, steady_ward
from factormap.coding.planning import no_rows
from factormap.core.batch import Array
from factormap.errors import DataError, plural
from factormap.interpret.arguments import check_clusters
from factormap.interpret.grouping import Grouping
from factormap.interpret.groups import describe_groups
from factormap.model import tables
from factormap.model.cloud import Tables
from factormap.model.model import Model
from factormap.model.overview import Summarised
from factormap.model.placing import Placer, place
from factormap.sources.folding import fold
from factormap.sources.local import each
from factormap.sources.table import MemoryTable, Table

MOST_ROWS = 1_000_000
"""A file with more rows than this is reduced to micro-clusters."""


TABLES = (
    *("labels", "tree_labels", "n_clusters", "suggested", "n_moved", "heights", "linkage"),
    *("centers", "sizes", "inertia", "paragons", "distinctive", "notes", "names"),
)


@dataclass(frozen=True)
class Choices:
    """The arguments of a classification."""

    n_clusters: int | None = None
    min_clusters: int = 2
    max_clusters: int = 10
    consolidate: bool = True
    n_axes: int | None = None

    def __post_init__(self) -> None:
        check_count(
            "max_clusters", self.max_clusters, check_count("min_clusters", self.min_clusters, 2)
        )
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters, 2)
        if self.n_axes is not None:
            check_count("n_axes", self.n_axes, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Summarised):
    """A fitted classification. An `HCPC` gives each of its tables with an underscore at its end.

    The leaves of the tree are rows, or else micro-clusters.

    Attributes
    ----------
    linkage : ndarray
        The tree as a SciPy linkage matrix, over the rows that have weight.
    heights : ndarray
        The inertia lost at each merge, largest first.
    suggested : int
        The number of clusters that the tree suggests, whichever was asked for.
    n_moved : int
        The number of rows that consolidation moved.
    notes : list of str
        What was chosen, reduced or moved.
    """

    model: Model
    choices: Choices
    linkage: Array
    heights: Array
    suggested: int
    centres: Array
    rows: Array
    weights: Array
    total_inertia: float
    n_moved: int
    consolidated: Array
    """The cluster of each row, or of each micro-cluster; `cut` is that before consolidation."""
    cut: Array
    notes: list[str]
    examples: tuple[Examples, Examples] | None = None
    grid: tuple[int, Array] | None = None
    """For micro-clusters: the grid's level, and their addresses."""
    strays: tuple[Array, Array] | None = None
    """The addresses and labels of the leaves that are not in the cluster of the nearest centre."""
    source: Table | None = None
    """For micro-clusters, the table whose rows are labelled on demand."""
    names: dict[int, str] = field(default_factory=dict)
    """Those that the clusters were given, by number."""
    branches: Array | None = None
    """The cluster of each branch under the cut, in the order of their first leaves."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"source": None}

    def as_clustering(self) -> Clustering:
        return self

    def table(self, name: str) -> Any:
        if name not in TABLES:
            raise AttributeError(f"An HCPC has no `{name}_`.")
        return (
            copy.copy(value)
            if isinstance(value := getattr(self, name), list | dict | np.ndarray)
            else value
        )

    def named(self, names: Any) -> Clustering:
        listed = isinstance(names, list | tuple | np.ndarray | pd.Index)
        given: dict[Any, Any] = dict(enumerate(names, 1)) if listed else mapping("names", names)
        for number, name in given.items():
            if number not in range(1, self.n_clusters + 1):
                raise DataError(f"There is no cluster {number!r}: they are 1 to {self.n_clusters}.")
            if not (isinstance(name, str) and name.strip()):
                raise DataError(f"The name of cluster {number} must be text; got {name!r}.")
        other = replace(self, names=self.names | {int(k): str(own) for k, own in given.items()})
        if len(set(other.titles.values())) < self.n_clusters:
            raise DataError("Two clusters would have the same name. Give each its own.")
        return other

    @property
    def titles(self) -> dict[int, str]:
        """What each cluster is called wherever people read."""
        return {k: self.names.get(k, f"Cluster {k}") for k in range(1, self.n_clusters + 1)}

    def discreet(self) -> Clustering:
        """Without the values of an inferred identifier, which nobody asked to hand on."""
        plan = self.model.plan
        if self.examples is None or plan.index == plan.settings.index or plan.settings.counts:
            return self
        first, second = (replace(own, labels=[None] * len(own.labels)) for own in self.examples)
        return replace(self, examples=(first, second))

    def predict(self, X: Any) -> Any:
        rows = self.model.rows
        return labelling.label(rows, rows.counted(X, reread=False)[0], Labeller(self.centres))

    def as_grouping(self, table: Table) -> Grouping:
        """The fitted rows keep their labels; other rows go by the nearest centre."""
        rows, plan = self.model.rows, self.model.plan
        weights = rows.ignoring(table)
        placer = rows.placer(rows.table(table, weights), weights, False, False)
        coder, active = partial(labelling.coded, placer, self.labeller()), set(plan.active.names)
        counts = {name: name in active for name in plan.counts if plan.settings.counts}
        unit = rows.solution.unit if counts else 1.0
        return Grouping(["cluster"], placer.names, [coder], [[]], True, counts, unit)

    def describe(self, X: Any, sample_weight: Any = None) -> Tables:
        model, plan = self.model, self.model.plan
        table, sample_weight = model.rows.counted(X, sample_weight)
        model.rows.weighted(table, sample_weight)  # refuses to leave out the fit's weights
        stored = {name: plan.settings.columns_of([name])[0] for name in plan.variables.names}
        variables = plan.variables.among(
            [name for name, own in stored.items() if own in table.types]
        )
        return describe_groups(
            table,
            self,
            variables=variables.names,
            categorical=[name for name in variables.categoricals if name not in plan.bins],
            numeric=[*variables.numbers, *variables.among(plan.bins).names],
            codebook=plan.settings.codebook,
            ignore_rows=plan.settings.supplementary_rows,  # the ignored ones have no cluster
            weights=plan.settings.weights,
            frequency_weights=model.method.frequency_weights and not plan.settings.counts,
            sample_weight=sample_weight,
        )

    def overview(self) -> tuple[str, pd.DataFrame, list[str]]:
        sizes = self.sizes.assign(share=lambda table: table["share"].map("{:.1%}".format))
        title = f"HCPC of {sizes['rows'].sum():,} rows: {self.n_clusters} clusters"
        return title, sizes.join(self.centers.iloc[:, :5].round(3)), self.notes

    @property
    def labels(self) -> Any:
        """Each row's cluster, in the input's order. For Spark, a lazy frame."""
        return self.consolidated if self.grid is None else self._labelled(self.labeller())

    @property
    def tree_labels(self) -> Any:
        """Each row's cluster before consolidation."""
        if self.grid is None:
            return self.cut
        return self._labelled(Labeller(self.centres, _unit(self.model), *self.grid, self.cut))

    @property
    def leaves(self) -> Array | None:
        """The cluster of each leaf. An older file lacks them if some rows have no weight."""
        if self.branches is not None:
            return np.asarray(self.branches[pd.factorize(cut(self.linkage, self.n_clusters))[0]])
        labels = self.cut[self.cut > 0]
        return labels if len(labels) == len(self.linkage) + 1 else None

    def _labelled(self, labeller: Labeller) -> Any:
        if self.source is None:
            raise AttributeError("The rows were too many to keep their labels. Use `predict`.")
        rows = self.model.rows
        return labelling.label(rows, self.source, labeller, rows.ignoring(self.source))

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.centres)

    @property
    def centers(self) -> pd.DataFrame:
        """Each cluster's mean point."""
        return tables.on_axes(self.centres.copy(), self.sizes.index)

    @property
    def sizes(self) -> pd.DataFrame:
        """Each cluster's name if any has one, its rows, and its share of the weight."""
        numbers = pd.RangeIndex(1, self.n_clusters + 1, name="cluster")
        names = {"name": list(self.titles.values())} if self.names else {}
        shares = self.weights / self.weights.sum()
        return pd.DataFrame({**names, "rows": self.rows, "share": shares}, numbers)

    @property
    def inertia(self) -> pd.Series:
        """The inertia on the kept axes: between the clusters, within them, and in all."""
        shares, total = self.weights / self.weights.sum(), self.total_inertia
        between = shares @ ((self.centres - shares @ self.centres) ** 2).sum(axis=1)
        parts = {"between": between, "within": max(total - between, 0.0), "total": total}
        return pd.Series(parts, name="inertia")

    @property
    def paragons(self) -> pd.DataFrame:
        """The five rows nearest each cluster's centre."""
        assert self.examples is not None
        return self.examples[0].to_frame()

    @property
    def distinctive(self) -> pd.DataFrame:
        """The five rows of each cluster that are farthest from any other centre."""
        assert self.examples is not None
        return self.examples[1].to_frame()

    def labeller(self) -> Labeller:
        """Gives the fitted rows their labels in any order, and other rows the nearest centre."""
        if self.strays is None:
            return Labeller(self.centres)
        return Labeller(self.centres, _unit(self.model), (self.grid or [0])[0], *self.strays)


@runtime_checkable
class Classified(Protocol):
    """A classification, or an estimator that holds one."""

    def as_clustering(self) -> Clustering: ...


def clustering_of(given: Any, model: Model | None = None) -> Clustering:
    """Refuse one that was made on other axes than those of the `model`."""
    if not isinstance(given, Classified):
        raise DataError(f"`clusters` takes a fitted HCPC; got {type(given).__name__}.")
    found = given.as_clustering()
    if model is not None:
        check_clusters(model, found.model)
    return found


def classify(model: Model, X: Any, sample_weight: Any, choices: Choices) -> Clustering:
    model = model if choices.n_axes is None else model.on_first_axes(choices.n_axes)
    table, placer = model.rows.weighted(*model.rows.counted(X, sample_weight))
    placer, classifier = replace(placer, distances=False, fitted=None), Classifier(model, choices)
    return (classifier.of_cells if _too_large(table, placer) else classifier.of_rows)(table, placer)


@dataclass(frozen=True)
class Classifier:
    model: Model
    choices: Choices

    def of_rows(self, table: Table, placer: Placer) -> Clustering:
        placed = place(table, placer)
        self.model.rows.report(placed.surprises, fitted=True)
        kept = placed.masses > 0
        points, weights = placed.values[kept], placed.masses[kept]
        fit = self._of_points(points, weights, np.ones(len(points)))
        tree_centres = centres_of(points, weights, fit.cut - 1)
        labels, tree_labels = nearest(placed.values, fit.centres), np.zeros(len(kept), np.intp)
        astray = labels[kept] != fit.consolidated
        labels[kept], tree_labels[kept] = fit.consolidated, fit.cut
        tree_labels[~kept] = nearest(placed.values[~kept], tree_centres)
        index = pd.RangeIndex(len(kept)) if placed.labels is None else placed.labels
        return replace(
            fit,
            consolidated=labels,
            cut=tree_labels,
            examples=telling_rows(points, index[kept], fit.consolidated, fit.centres),
            strays=self._by_address(points[astray], fit.consolidated[astray]),
        )

    def _by_address(self, points: Array, labels: Array) -> tuple[Array, Array] | None:
        cells = addresses(cells_of(points, _unit(self.model)), 0)
        distinct, first = np.unique(cells, return_index=True)
        return (distinct, labels[first]) if len(points) else None

    def of_cells(self, table: Table, placer: Placer) -> Clustering:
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
            source=table,
            grid=(micro.level, cells),
            strays=None if self.choices.consolidate else (cells, fit.consolidated),
        )
        look = partial(labelling.examples, placer, fit.labeller(), not table.distributed)
        return replace(fit, examples=fold(table, placer.names, look, labelling.merge_examples))

    def _of_points(self, points: Array, weights: Array, rows: Array) -> Clustering:
        """Each point stands for some `rows`."""
        if len(points) < 2:
            raise _too_few(self.choices.n_clusters or self.choices.min_clusters, len(points))
        found = distinct(points, _unit(self.model))
        linkage = steady_ward(points, weights, found)
        heights = linkage[::-1, 2] ** 2 / (2 * weights.sum())
        proposal = suggested(
            heights, self._size(weights, rows), self.choices.min_clusters, self.choices.max_clusters
        )
        if (count := self.choices.n_clusters or proposal) > len(found.first):
            raise _too_few(count, len(found.first))
        # Transfers depend on the order of the points, and equal rows must move together.
        labels = tree = pd.factorize(cut(linkage, count)[found.first])[0]
        if self.choices.consolidate:
            labels = consolidate(points[found.first], np.bincount(found.of_rows, weights), tree)
        labels, tree = labels[found.of_rows], tree[found.of_rows]
        centres = centres_of(points, weights, labels)
        order = np.lexsort(np.round(centres / _unit(self.model), 9).T[::-1])
        numbers, centred = np.argsort(order) + 1, points - weights @ points / weights.sum()
        moved = int(rows[labels != tree].sum())
        notes = [f"{count} clusters is the suggested number."] * (self.choices.n_clusters is None)
        notes += [f"Consolidation moved {plural(moved, 'row')}."] * bool(self.choices.consolidate)
        return Clustering(
            model=self.model,
            choices=self.choices,
            linkage=linkage,
            heights=heights,
            suggested=proposal,
            centres=centres[order],
            rows=np.bincount(labels, rows)[order].astype(int),
            weights=np.bincount(labels, weights)[order],
            total_inertia=float(weights @ (centred**2).sum(axis=1) / weights.sum()),
            n_moved=moved,
            consolidated=numbers[labels],
            cut=numbers[tree],
            branches=pd.unique(numbers[tree]),
            notes=notes,
        )

    def _size(self, weights: Array, rows: Array) -> float:
        """The number of rows, where whole weights stand for repeated ones."""
        repeats = not self.model.plan.counts and (weights == np.floor(weights)).all()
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


def _unit(model: Model) -> float:
    return float(np.sqrt(model.solution.spreads[0]))
