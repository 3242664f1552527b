"""Principal component analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.data.arguments import check_count, mapping
from factormap.data.settings import Settings
from factormap.methods.shared import Observations, Roles
from factormap.results import tables
from factormap.results.roles import Role
from factormap.results.solution import Metric, Problem, deviations


@dataclass(eq=False, repr=False, kw_only=True)
class PCA(Observations, Roles):
    """Principal component analysis, with supplementary variables, categories and rows.

    The axes are the eigenvectors of the correlation matrix, or of the covariance matrix, of the
    active columns. Text and categorical columns are supplementary.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    active, supplementary, ignore : column names
        Without `active`, every column that has no other role is active.
    index : column name, optional
        The column that labels the rows.
    categorical, numeric : column names
        Override the kind that a column's type suggests.
    weights : column name, optional
        The rows' weights.
    frequency_weights : bool, default=False
        Whether the weights are counts, so that N = Σw. Otherwise N = (Σw)²/Σw².
    missing : {"auto", "drop", "impute", "error"}, default="auto"
        Mean substitution, casewise deletion, regularised iterative imputation, or refusal.
    impute_rank : int, default=2
        The number of axes from which gaps are imputed.
    scale : bool, default=True
        Analyse correlations; otherwise covariances.
    ddof : {0, 1}, default=0
        Variances have the divisor N − ddof.
    column_weights : dict, optional
        A weight for some active columns; the others weigh 1.

    Examples
    --------
    >>> import factormap as fm
    >>> penguins = fm.datasets.penguins().dropna()
    >>> pca = fm.PCA(supplementary=["year"]).fit(penguins)
    >>> pca.eigenvalues_["share"].round(2).tolist()
    [0.69, 0.19, 0.09, 0.03]
    """

    scale: bool = True
    ddof: int = 0
    column_weights: Mapping[Any, float] | None = None

    _takes_categories = False

    def _settings(self) -> Settings:
        check_count("ddof", self.ddof, 0, 1)
        return super()._settings()

    def _metric(self, problem: Problem) -> Metric:
        columns = problem.columns
        weight = np.ones(len(columns.roles))
        for name, given in mapping("column_weights", self.column_weights).items():
            weight[columns.margins.position[name, None]] = given
        scale = deviations(columns, problem.size, self.ddof) if self.scale else np.ones_like(weight)
        return Metric(scale, weight)

    def _of_variables(self, values: Array) -> pd.DataFrame:
        columns = self._solution.columns
        return tables.on_axes(values, tables.variable_index(columns.names(columns.active)))

    @property
    def eigenvectors_(self) -> pd.DataFrame:
        """Variables × axes, each of unit length."""
        return self._of_variables(self._solution.axes.copy())

    @property
    def score_coefficients_(self) -> pd.DataFrame:
        """What turns the standardised variables into the rows' `scores`."""
        solution = self._solution
        spread = deviations(solution.columns, solution.size, solution.ddof)[solution.columns.active]
        coefficients = solution.axes * (solution.root * spread)[:, None]
        return self._of_variables(coefficients / self.singular_values_[: solution.count])

    @property
    def covariance_(self) -> pd.DataFrame:
        """The covariances of the active variables."""
        solution = self._solution
        active = solution.columns.active
        matrix = self._active_covariances() * solution.inflation
        names = tables.variable_index(solution.columns.names(active))
        return pd.DataFrame(matrix, names, names)

    @property
    def correlation_(self) -> pd.DataFrame:
        """The correlations of the active variables."""
        covariance = self.covariance_
        spread = np.sqrt(np.diag(covariance))
        return (covariance / np.outer(spread, spread)).clip(-1, 1)

    @property
    def descriptives_(self) -> pd.DataFrame:
        """The mean, standard deviation and counts of each numeric variable."""
        solution = self._solution
        columns, margins = solution.columns, solution.margins
        at = columns.where(Role.ACTIVE, Role.SUPPLEMENTARY, numbers=True)
        present = margins.tallies[at].astype(int)
        table = {
            "mean": margins.mean[at],
            "std": deviations(columns, solution.size, solution.ddof)[at],
            "count": present,
            "missing": margins.sample.rows - present,
        }
        return pd.DataFrame(table, tables.variable_index(columns.names(at)))
