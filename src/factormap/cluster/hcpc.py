"""Hierarchical clustering on the axes of an analysis."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.exceptions import NotFittedError

from factormap.cluster import labelling
from factormap.cluster.clustering import Classifier, Clustering
from factormap.cluster.labelling import Labeller
from factormap.core.batch import Array
from factormap.data.inputs import as_table
from factormap.data.settings import check_count
from factormap.data.table import Table
from factormap.data.weights import Weights
from factormap.interpret.arguments import check_model, rows_of
from factormap.interpret.grouping import Grouping
from factormap.interpret.groups import describe_groups
from factormap.methods.base import Analysis
from factormap.results import tables
from factormap.results.cloud import Tables
from factormap.results.overview import Summarised


@dataclass(eq=False, repr=False)
class HCPC(Summarised, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Ward's classification of the rows on a model's kept axes, consolidated by k-means.

    Clusters are numbered from 1 along the first axis. A row that has no place on the axes is 0.
    In a CA of two categorical columns, the rows are the levels of the first.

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
        check_model(self.model)
        least = check_count("min_clusters", self.min_clusters, 2)
        most = check_count("max_clusters", self.max_clusters, least)
        count = None if self.n_clusters is None else check_count("n_clusters", self.n_clusters, 2)
        if self.model.__sklearn_is_fitted__():
            model = copy.copy(self.model)
        else:
            X = as_table(X, reread=True)
            model = clone(self.model).fit(X, sample_weight=sample_weight)
        table, placer = model._rows.weighted(*rows_of(model, X, sample_weight))
        self._fit = Classifier(model, count, least, most, bool(self.consolidate))(table, placer)
        self._source = None if self._fit.grid is None else table
        return self

    @property
    def _clustering(self) -> Clustering:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This HCPC is not fitted yet. Call `fit` first.")
        return self._fit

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
        labeller = fit.tree_labeller() if tree else fit.labeller()
        return labelling.label(fit.model._rows, self._source, labeller)

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__()) | {"_source": None}

    def _discreet(self) -> Self:
        """Without the values of an inferred identifier, which nobody asked to hand on."""
        fit = self._clustering
        plan = fit.model._plan
        if fit.examples is None or plan.index == plan.settings.index or plan.settings.counts:
            return self
        first, second = (replace(own, labels=[None] * len(own.labels)) for own in fit.examples)
        other = copy.copy(self)
        other._fit = replace(fit, examples=(first, second))
        return other

    def _grouping(self, table: Table) -> Grouping:
        """The fitted rows keep their labels; other rows go by the nearest centre."""
        fit, rows = self._clustering, self._clustering.model._rows
        placer = rows.placer(rows.table(table), Weights(), False, False)
        coder = partial(labelling.coded, placer, fit.labeller())
        plan = fit.model._plan
        active = set(plan.active.names)
        counts = {name: name in active for name in plan.counts if plan.settings.counts}
        return Grouping(["cluster"], placer.names, [coder], [[]], ("0",), counts)

    def describe(self, X: Any, sample_weight: Any = None) -> Tables:
        """`describe_groups` for the clusters, on the model's variables and with its weights."""
        model = self._clustering.model
        plan, (table, sample_weight) = model._plan, rows_of(model, X, sample_weight)
        model._rows.weighted(table, sample_weight)  # refuses to leave out the fit's weights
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

    def _overview(self) -> tuple[str, pd.DataFrame, list[str]] | None:
        if not self.__sklearn_is_fitted__():
            return None
        sizes = self.sizes_.assign(share=lambda table: table["share"].map("{:.1%}".format))
        title = f"HCPC of {sizes['rows'].sum():,} rows: {self.n_clusters_} clusters"
        return title, sizes.join(self.centers_.iloc[:, :5].round(3)), self.notes_

    @property
    def model_(self) -> Analysis:
        """The fitted analysis on whose axes the rows were classified."""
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
        """The number of clusters."""
        return len(self._clustering.centres)

    @property
    def suggested_(self) -> int:
        """The number of clusters that the tree suggests, whichever was asked for."""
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
        """Each cluster's mean point."""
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
            "within": max(fit.total_inertia - between, 0.0),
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
        """What was chosen, reduced or moved."""
        return list(self._clustering.notes)
