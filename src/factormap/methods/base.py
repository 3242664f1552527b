"""The estimator protocol that all methods share."""

import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from factormap.core.batch import Array, Name
from factormap.core.covariance import Covariance, MomentCovariance, Spectrum
from factormap.core.moments import Moments
from factormap.data.conform import conform
from factormap.data.inputs import as_table
from factormap.data.plan import Plan
from factormap.data.settings import Settings, check_count
from factormap.data.weights import Weights
from factormap.engines import fitting
from factormap.engines.crosstab import Crosstab
from factormap.engines.fitting import Observed
from factormap.errors import DataError, suggestion, warn
from factormap.methods import placing, rebuilding, solving, supplementing
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.overview import Summarised, headline, shown_eigenvalues
from factormap.results.roles import Columns, Role
from factormap.results.solution import Metric, Problem, Solution


@dataclass(frozen=True)
class Fit:
    """All that a model has learnt. After `partial_fit`, the solution waits until it is needed."""

    plan: Plan
    moments: Moments | None
    """None for a table that was analysed from its rows."""
    solution: Solution | None = None
    crossing: Crosstab | None = None
    """For a CA of two categorical columns, their counts."""


class UnsolvedError(DataError, AttributeError):
    """The batches so far have no solution. To `hasattr`, the results do not exist yet."""


@dataclass(eq=False, repr=False)
class Analysis(Summarised, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A geometric analysis of a table, as a scikit-learn transformer."""

    n_components: int | None = 5
    _: KW_ONLY
    index: Name | None = None

    _takes_numbers: ClassVar[bool] = True
    _takes_categories: ClassVar[bool] = True

    # What a method defines

    def _metric(self, problem: Problem) -> Metric:
        """The scale and the weight of each column."""
        raise NotImplementedError

    def _solve(self, problem: Problem) -> Solution:
        return problem.solve(self._metric(problem), self.n_components)

    def _described(
        self, problem: Problem, metric: Metric, axes: Spectrum, frozen: Solution
    ) -> Solution:
        """The solution of a table with further columns, on the `axes` of a `frozen` one."""
        return replace(problem.describe(metric, axes, exact=False), extras=frozen.extras)

    def _imputation_metric(self, problem: Problem) -> Metric:
        return self._metric(problem)

    @property
    def _counts_rows(self) -> bool:
        """Whether a weight is a number of observations."""
        return bool(getattr(self, "frequency_weights", True))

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
            A pandas, Polars, Arrow, DuckDB or Spark table, a NumPy array, a SciPy sparse matrix, or
            the path of a file.
        y : ignored
        sample_weight : array-like, optional
            A weight for each row, in place of the `weights` column.
        """
        self._fit = self._solved(fitting.observe(as_table(X), self._settings(), sample_weight))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the analysis. Any split of a table into batches gives the same model."""
        if not self.__sklearn_is_fitted__():
            if (table := as_table(X)).rows != 0:
                self._fit = Fit(*fitting.first_batch(table, self._settings(), sample_weight))
            return self
        plan, moments = self._plan, self._moments("take further batches")
        if plan.masses:
            raise DataError("Frequency groups need the whole table, so they cannot take batches.")
        weights = Weights.of(plan.settings.weights, sample_weight, None)
        needed = plan.active.names + plan.supplementary.names + weights.names
        table = conform(X, plan, moments.keys, needed, type(self).__name__)
        if (added := fitting.take_moments(table, plan, weights)) is not None:
            self._fit = Fit(plan.extended(table), fitting.merge(moments, added))
        return self

    def _problem(self, plan: Plan, covariance: Covariance, columns: Columns) -> Problem:
        margins = covariance.margins
        size = margins.sample.size(self._counts_rows)
        if size <= 1 + 1e-9 and not plan.settings.counts:
            raise DataError(
                f"The weights amount to {size:.3g} observations, but an analysis needs more than "
                "one. "
                "Frequency weights must be counts, and no row may hold all the weight."
            )
        columns = replace(columns, margins=margins)
        return Problem(
            covariance, columns, margins.noise(plan.single), size, getattr(self, "ddof", 0)
        )

    def _solved(self, observed: Observed) -> Fit:
        solution = solving.solve(self, observed, self._solve)
        for line in solution.notes:
            if line.warns:
                warn(line.text)
        return Fit(observed.plan, observed.moments, solution)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)

    @property
    def _plan(self) -> Plan:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self._fit.plan

    def _moments(self, purpose: str) -> Moments:
        if self._plan and self._fit.moments is None:
            raise UnsolvedError(
                f"This model cannot {purpose}: it keeps no cross-products, because its table was "
                "sparse, imputed or very wide."
            )
        assert self._fit.moments is not None
        return self._fit.moments

    def _active_covariances(self) -> Array:
        """With divisor N."""
        solution = self._solution
        if "covariances" in solution.extras:
            return np.array(solution.extras["covariances"])
        active = solution.columns.active
        return MomentCovariance(self._moments("list them")).block(active, active)

    @property
    def _solution(self) -> Solution:
        plan = self._plan
        if self._fit.solution is None:
            try:
                if self._fit.crossing is None:  # the arguments may have been set since
                    self._settings().check(dict.fromkeys(plan.columns))
                solved = self._solved(Observed.of(plan, self._moments("be solved")))
                self._fit = replace(self._fit, solution=solved.solution)
            except DataError as error:
                raise UnsolvedError(str(error)) from None
        assert self._fit.solution is not None
        return self._fit.solution

    def with_supplementary(self, X: Any, columns: Any, sample_weight: Any = None) -> Self:
        """A new model with the same axes, and further supplementary variables.

        `X` holds the rows that were fitted, with the new `columns` beside the model's own.
        """
        model = copy.copy(self)
        model._fit = Fit(*supplementing.supplement(self, X, columns, sample_weight))
        if "supplementary" in vars(self):
            model.set_params(supplementary=model._plan.settings.supplementary)
        return model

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

    def _as_counts(self, X: Any, sample_weight: Any = None) -> Any:
        """The table whose rows are the model's. Only a CA of records has to count them first."""
        return X

    def transform(self, X: Any) -> Any:
        """The coordinates of rows, in the kind of table that `X` is. Needs the active columns."""
        return self._rows.coordinates(X)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Analyse a table, and return the coordinates of its rows."""
        table = as_table(X, reread=True)
        return self.fit(table, y, sample_weight)._rows.coordinates(table, fitted=True)

    def rows(self, X: Any, sample_weight: Any = None) -> Any:
        """The `Cloud` of the rows that were fitted, with their contributions.

        For a Spark frame it is a lazy frame, returned after one scan has checked the rows.
        """
        return self._rows.active_cloud(X, sample_weight)

    def project(self, X: Any) -> Any:
        """The `Cloud` of any rows, as supplementary points; for a Spark frame, a lazy frame."""
        return self._rows.supplementary_cloud(X)

    def inverse_transform(self, X: Any) -> Any:
        """The active columns, rebuilt from coordinates on the first axes.

        A categorical variable takes its most likely level, and counts come back as row profiles
        (in an MFA, as if the row had the average share of each frequency group).
        """
        return rebuilding.rebuild(self._plan, self._solution, X)

    def complete(self, X: Any, indicators: bool = False) -> Any:
        """The table with the gaps of its active columns filled, each row by the frozen model.

        Unless ``missing="impute"``, a gap takes the mean or the commonest level. With `indicators`,
        the result is a pandas table of the numbers and of each level's imputed indicator.
        """
        return rebuilding.complete(self._rows, X, indicators)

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
        tags.input_tags.sparse = True
        return tags

    # Results

    def _overview(self) -> tuple[str, pd.DataFrame, list[str]] | None:
        if not self.__sklearn_is_fitted__() or not hasattr(self, "eigenvalues_"):
            return None
        return (
            headline(type(self).__name__, self._solution),
            shown_eigenvalues(self.eigenvalues_),
            self.notes_,
        )

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """Each axis's eigenvalue, and its share of the total inertia."""
        return tables.eigenvalues(self._solution.eigenvalues, self.total_inertia_)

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
        return [line.text for line in self._solution.notes]

    @property
    def variable_labels_(self) -> dict[Name, str]:
        """The wording of the variables, from an SPSS, Stata or SAS file."""
        return dict(self._plan.titles)

    def _numbers(self, role: Role, counts: bool) -> Array:
        """The columns of counts with this role, or the other numbers."""
        columns, counted = self._solution.columns, set(self._plan.counts)
        at = columns.where(role, numbers=True)
        return at[[(name in counted) == counts for name in columns.names(at)]]

    @property
    def variables_(self) -> Cloud:
        """The active numeric variables."""
        return tables.variables(self._solution, Role.ACTIVE, self._numbers(Role.ACTIVE, False))

    @property
    def supplementary_variables_(self) -> Cloud:
        at = self._numbers(Role.SUPPLEMENTARY, False)
        return tables.variables(self._solution, Role.SUPPLEMENTARY, at)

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
