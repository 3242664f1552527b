"""The estimator protocol that all methods share."""

import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from factormap.core.batch import Array
from factormap.core.covariance import Covariance, MomentCovariance
from factormap.core.moments import Moments
from factormap.data.coder import Weights
from factormap.data.inputs import as_table
from factormap.data.plan import Plan, note
from factormap.data.settings import Settings, check_count
from factormap.engines import fitting
from factormap.errors import DataError, Note, plural, suggestion, warn
from factormap.methods import placing
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Columns, Role, assign_roles, check_rows
from factormap.results.solution import Metric, Solution, solve


@dataclass(frozen=True)
class Fit:
    """All that a model has learnt. After `partial_fit`, the solution waits until it is needed."""

    plan: Plan
    moments: Moments
    solution: Solution | None = None


class Analysis(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A geometric analysis of a table, as a scikit-learn transformer."""

    _takes_numbers: ClassVar[bool] = True
    _takes_categories: ClassVar[bool] = True
    n_components: int | None
    _fit: Fit

    def _metric(self, columns: Columns, size: float) -> Metric:
        raise NotImplementedError

    @property
    def _ddof(self) -> int:
        return 0

    def _settings(self) -> Settings:
        if self.n_components is not None:
            check_count("n_components", self.n_components, 1)
        return Settings.of(vars(self), self._takes_numbers, self._takes_categories)

    # Fitting

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Analyse a table.

        Parameters
        ----------
        X : table
            A pandas, Polars, Arrow or DuckDB table, a NumPy array, or the path of a file.
        y : ignored
        sample_weight : array-like, optional
            A weight for each row, in place of the `weights` column.
        """
        plan, moments = fitting.observe(as_table(X), self._settings(), sample_weight, whole=True)
        self._fit = self._solved(plan, moments)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the analysis. Any split of a table into batches gives the same model."""
        if not self.__sklearn_is_fitted__():
            table = as_table(X)
            if table.rows != 0:
                self._fit = Fit(
                    *fitting.observe(table, self._settings(), sample_weight, whole=False)
                )
            return self
        plan, moments = self._fit.plan, self._fit.moments
        weights = Weights.of(plan.settings.weights, sample_weight, None)
        needed = plan.active.names + plan.supplementary.names + weights.names
        table = placing.conform(X, plan, needed, type(self).__name__)
        if (added := fitting.take_moments(table, plan, weights)) is not None:
            self._fit = Fit(plan.extended(table), fitting.merge_moments(moments, added))
        return self

    def _solved(self, plan: Plan, moments: Moments) -> Fit:
        check_rows(moments.sample)
        covariance = MomentCovariance(moments)
        columns, notes = assign_roles(plan, covariance.margins)
        size = moments.sample.size(getattr(self, "frequency_weights", False))
        if size <= 1 + 1e-9:
            raise DataError(
                f"The weights amount to {size:.3g} observations, but an analysis needs more than "
                "one. Frequency weights must be counts, and no row may hold all the weight."
            )
        solution = self._solve(covariance, columns, covariance.margins.noise(plan.single), size)
        binned = {name: plural(len(bins.labels), "class") for name, bins in plan.bins.items()}
        notes = [*plan.notes, *([note("Cut into classes", binned)] if binned else []), *notes]
        solution = replace(solution, notes=notes + solution.notes)
        for line in solution.notes:
            if line.warns:
                warn(line.text)
        return Fit(plan, moments, solution)

    def _solve(
        self, covariance: Covariance, columns: Columns, noise: Array, size: float
    ) -> Solution:
        metric = self._metric(columns, size)
        return solve(covariance, columns, metric, noise, self.n_components, size, self._ddof)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)

    @property
    def _plan(self) -> Plan:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self._fit.plan

    @property
    def _solution(self) -> Solution:
        plan = self._plan
        if self._fit.solution is None:
            fitting.check_guesses(plan, self._fit.moments)
            self._fit = self._solved(plan, self._fit.moments)
        assert self._fit.solution is not None
        return self._fit.solution

    def flipped(self, *axes: str) -> Self:
        """A new model in which the named axes, such as ``"dim1"``, point the other way."""
        solution = self._solution
        for axis in axes:
            if axis not in solution.dimensions:
                raise DataError(
                    f"The model has no axis {axis!r}. {suggestion(axis, solution.dimensions)}"
                )
        signs = np.array([-1.0 if axis in axes else 1.0 for axis in solution.dimensions])
        model = copy.copy(self)
        model._fit = replace(self._fit, solution=solution.flipped(signs))
        return model

    # Rows

    @property
    def _rows(self) -> placing.Rows:
        strict = getattr(self, "unknown", "passive") == "error"
        chosen = getattr(self, "_sklearn_output_config", {})  # from `set_output`
        output = chosen.get("transform", get_config()["transform_output"])
        return placing.Rows(self._plan, self._solution, strict, type(self).__name__, output)

    def transform(self, X: Any) -> Any:
        """The coordinates of rows, in the kind of table that `X` is. Needs the active columns."""
        return self._rows.coordinates(X)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Analyse a table, and return the coordinates of its rows."""
        table = as_table(X, reread=True)
        return self.fit(table, y, sample_weight)._rows.coordinates(table, fitted=True)

    def rows(self, X: Any, sample_weight: Any = None) -> Cloud:
        """The cloud of the rows that were fitted, with their contributions."""
        return self._rows.active_cloud(X, sample_weight)

    def project(self, X: Any) -> Cloud:
        """The cloud of any rows, as supplementary points."""
        return self._rows.supplementary_cloud(X)

    # scikit-learn

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the axes."""
        return np.array(self._solution.dimensions, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self._plan.columns)

    @property
    def feature_names_in_(self) -> Array:
        if not all(isinstance(name, str) for name in self._plan.columns):
            raise AttributeError("The columns of the fitted table are not named by strings.")
        return np.array(self._plan.columns, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = getattr(self, "missing", "error") != "error"
        return tags

    # Results

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """Each axis's eigenvalue, and its share of the total inertia."""
        return tables.eigenvalues(self._solution)

    @property
    def singular_values_(self) -> Array:
        """The square roots of the eigenvalues."""
        return np.sqrt(self._solution.eigenvalues)

    @property
    def total_inertia_(self) -> float:
        return self._solution.total_inertia

    @property
    def n_components_(self) -> int:
        """The number of axes kept."""
        return self._solution.count

    @property
    def notes_(self) -> list[str]:
        """Each thing that was inferred, dropped, binned or filled in."""
        notes: list[Note] = self._solution.notes
        return [line.text for line in notes]

    @property
    def variables_(self) -> Cloud:
        """The active numeric variables."""
        return tables.variables(self._solution, Role.ACTIVE)

    @property
    def supplementary_variables_(self) -> Cloud:
        return tables.variables(self._solution, Role.SUPPLEMENTARY)

    def _categories(self, role: Role) -> Cloud:
        return tables.categories(self._solution, role)

    @property
    def categories_(self) -> Cloud:
        """The active categories."""
        return self._categories(Role.ACTIVE)

    @property
    def supplementary_categories_(self) -> Cloud:
        return self._categories(Role.SUPPLEMENTARY)

    @property
    def passive_categories_(self) -> Cloud:
        return self._categories(Role.PASSIVE)

    @property
    def eta2_(self) -> pd.DataFrame:
        """The squared correlation ratio of each categorical variable with each axis."""
        return tables.eta2(self._solution)

    @property
    def variable_contributions_(self) -> pd.DataFrame:
        """The share of each axis's variance that each active variable accounts for."""
        return tables.variable_contributions(self._solution)
