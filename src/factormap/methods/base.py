"""The estimator protocol that all methods share."""

import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import _check_feature_names_in

from factormap.core.batch import Array, Name
from factormap.core.covariance import Covariance, Spectrum
from factormap.data.arguments import check_count
from factormap.data.coder import Coder
from factormap.data.conform import conform
from factormap.data.inputs import as_table
from factormap.data.plan import Plan
from factormap.data.settings import Settings
from factormap.data.weights import Weights
from factormap.engines import fitting
from factormap.engines.fitting import Observed
from factormap.errors import DataError, suggestion, warn
from factormap.methods import completing, placing, rebuilding, solving, supplementing
from factormap.methods.fitted import Fit, Fitted, UnsolvedError
from factormap.results.roles import Columns
from factormap.results.solution import Metric, Problem, Solution


@dataclass(eq=False, repr=False)
class Analysis(Fitted, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A geometric analysis of a table, as a scikit-learn transformer."""

    n_components: int | None = 5
    _: KW_ONLY
    index: Name | None = None
    codebook: Any = None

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
        table = as_table(X, plan.columns)
        weights = Weights.of(plan.settings.weights, sample_weight, table)
        needed = plan.active.names + plan.supplementary.names + weights.names
        table = conform(table, plan, moments.keys, needed, type(self).__name__)
        coder = Coder.of(plan, weights).continuing(table, moments.keys)
        if (added := fitting.take_moments(table, coder)) is not None:
            merged = fitting.merge(moments, added, plan.supplementary.numbers)
            self._fit = Fit(plan.extended(table), merged)
        return self

    def _problem(self, plan: Plan, covariance: Covariance, columns: Columns) -> Problem:
        margins = covariance.margins
        size = plan.size or margins.sample.size(self._counts_rows)
        if size <= 1 + 1e-9 and not plan.settings.counts:
            raise DataError(
                f"The weights amount to {size:.3g} observations, but an analysis needs more than "
                "one. Frequency weights must be counts, and no row may hold all the weight."
            )
        if self._counts_rows or plan.counts:  # repeated rows have no design effect
            margins = replace(margins, effects=None)
        columns = replace(columns, margins=margins)
        return Problem(
            covariance,
            columns,
            margins.noise(plan.single),
            size,
            getattr(self, "ddof", 0),
            plan.counts,
        )

    def _solved(self, observed: Observed) -> Fit:
        solution = solving.solve(self, observed, self._solve)
        for line in solution.notes:
            if line.warns:
                warn(line.text)
        return Fit(observed.plan, observed.moments, solution)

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
        model._fit = supplementing.supplement(self, X, columns, sample_weight)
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
        return completing.complete(self._rows, X, indicators)

    # scikit-learn

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the axes."""
        _check_feature_names_in(self, input_features, generate_names=False)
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
