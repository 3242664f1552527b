"""Principal component analysis."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factormap.model import tables
from factormap.model.diagram import Metric, Problem, deviations
from factormap.model.method import Fit, Method
from factormap.model.roles import SHOWN, Role


@dataclass(frozen=True, kw_only=True, eq=False)
class Principal(Method):
    """The eigenvectors of the correlation matrix, or of the covariance matrix."""

    scale: bool = True

    name, title = "PCA", "Principal component analysis"
    takes_categories = False
    tables = ("eigenvectors", "score_coefficients", "correlation", "covariance", "descriptives")

    def metric(self, problem: Problem) -> Metric:
        columns = problem.columns
        weight = np.ones(len(columns.roles))
        for name, given in problem.plan.settings.column_weights.items():
            weight[columns.margins.position[name, None]] = given
        scale = deviations(columns, problem.size, self.ddof) if self.scale else np.ones_like(weight)
        return Metric(scale, weight)

    def particulars(self, fit: Fit) -> list[str]:
        return [f"Variables were {'standardised' if self.scale else 'centred'}."]

    def eigenvectors(self, fit: Fit) -> pd.DataFrame:
        """Variables × axes, each of unit length."""
        return tables.on_axes(fit.solution.axes.copy(), _variables(fit))

    def score_coefficients(self, fit: Fit) -> pd.DataFrame:
        """What turns the standardised variables into the rows' `scores`."""
        solution = fit.solution
        spread = deviations(solution.columns, solution.size, solution.ddof)[solution.columns.active]
        coefficients = solution.coefficients * spread[:, None]
        return tables.on_axes(
            coefficients / np.sqrt(solution.spreads * solution.inflation), _variables(fit)
        )

    def covariance(self, fit: Fit) -> pd.DataFrame:
        """The covariances of the active variables."""
        names = _variables(fit)
        return pd.DataFrame(fit.covariances() * fit.solution.inflation, names, names)

    def correlation(self, fit: Fit) -> pd.DataFrame:
        """The correlations of the active variables."""
        covariance = self.covariance(fit)
        spread = np.sqrt(np.diag(covariance))
        return (covariance / np.outer(spread, spread)).clip(-1, 1)

    def descriptives(self, fit: Fit) -> pd.DataFrame:
        """The mean, standard deviation and counts of each numeric variable."""
        solution = fit.solution
        columns, margins = solution.columns, solution.margins
        at = columns.where(*SHOWN, Role.GIVEN, numbers=True)
        present = margins.tallies[at].astype(int)
        table = {
            "mean": margins.mean[at],
            "std": deviations(columns, solution.size, solution.ddof)[at],
            "count": present,
            "missing": margins.sample.rows - present,
        }
        return pd.DataFrame(table, tables.variable_index(columns.names(at)))


def _variables(fit: Fit) -> pd.Index:
    columns = fit.solution.columns
    return tables.variable_index(columns.names(columns.active))
