"""Multiple correspondence analysis."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.core.covariance import MOST_DENSE
from factormap.model import tables
from factormap.model.diagram import Metric, Problem, standardising
from factormap.model.method import Fit, Method
from factormap.model.roles import Columns, Role
from factormap.model.solution import Solution


@dataclass(frozen=True, kw_only=True, eq=False)
class Multiple(Method):
    """The PCA of the columns y/p − 1, weighted by p/Q: the CA of the disjunctive table."""

    name, title = "MCA", "Multiple correspondence analysis"
    takes_numbers = False
    tables = ("burt",)
    values: ClassVar[tuple[str, ...]] = ("bin_edges",)

    def metric(self, problem: Problem) -> Metric:
        scale, shares = standardising(problem.columns, problem.size)
        if not (weights := problem.plan.settings.column_weights):
            return Metric(scale, shares / questions(problem.columns))
        total = sum(
            weights.get(name, 1.0) for name in problem.columns.variables(Role.ACTIVE, Role.PASSIVE)
        )
        own = np.array([weights.get(name, 1.0) for name, _ in problem.columns.margins.keys])
        return Metric(scale, shares * own / total)

    def particulars(self, fit: Fit) -> list[str]:
        return ["The indicator table was analysed."]

    def placed(self, solution: Solution, at: Array) -> dict[str, Array]:
        coordinates, standard, cos2 = self.points(solution, at)
        return {
            "coordinates": coordinates,
            "standard_coordinates": standard,
            "adjusted_coordinates": standard * np.sqrt(self.adjusted(solution)[: solution.count]),
            "cos2": cos2,
        }

    def points(self, solution: Solution, at: Array) -> tuple[Array, Array, Array]:
        """Coordinates, standard coordinates and cos². A category lies at ȳ/√λ."""
        roots, active = np.sqrt(solution.variances), solution.columns.roles[at, None] == Role.ACTIVE
        points = np.where(
            active, tables.standardised(solution, at), tables.mean_points(solution, at) / roots
        )
        return points, points / roots, solution.cos2(at)

    def has_rates(self, solution: Solution) -> bool:
        """Modified rates rest on the mean eigenvalue being 1/Q."""
        active = solution.columns.active
        weights = solution.weight[active] / solution.margins.centre[active]
        return solution.constraint is None and bool(np.ptp(weights) < 1e-12)

    def adjusted(self, solution: Solution) -> Array:
        """(Q/(Q − 1))² (λ − 1/Q)² for the eigenvalues above 1/Q, and else zero."""
        if not self.has_rates(solution):
            return np.full(len(solution.eigenvalues), np.nan)
        q = questions(solution.columns)
        return _adjusted(q * solution.eigenvalues - 1, q)

    def rates(self, fit: Fit) -> dict[str, Array]:
        if not self.has_rates(solution := fit.in_full):
            return {}
        adjusted = self.adjusted(solution)
        # Benzécri divides by the sum over all the axes above 1/Q, which may not all be known.
        total = adjusted.sum() if solution.complete or not adjusted[-1] else np.nan
        own = _of_subset(fit) if solution.columns.where(Role.PASSIVE).size else adjusted
        return {
            "adjusted_eigenvalue": adjusted,
            "benzecri_share": tables.ratio(adjusted, np.array(total)),
            "greenacre_share": tables.ratio(own, np.array(_between_questions(solution))),
        }

    def burt(self, fit: Fit) -> pd.DataFrame:
        """The weight of the rows that each pair of active categories shares."""
        columns = fit.solution.columns
        index = tables.category_index([columns.margins.keys[j] for j in columns.active])
        if fit.moments is not None:  # exact, where covariances would leave rounding
            burt = fit.moments.cross[np.ix_(columns.active, columns.active)]
        else:
            shares, weight = columns.margins.centre[columns.active], columns.margins.sample.weight
            burt = (fit.covariances() + np.outer(shares, shares)) * weight
        return pd.DataFrame(burt, index, index)

    def bin_edges(self, fit: Fit) -> dict[Name, Array]:
        """The edges of the classes of each binned column. Classes are closed on the right."""
        plan = fit.plan.trimmed(fit.solution.margins.position)
        return {name: bins.edges for name, bins in plan.bins.items()}


def questions(columns: Columns) -> int:
    return len(columns.variables(Role.ACTIVE, Role.PASSIVE))


def _of_subset(fit: Fit) -> Array:
    """Greenacre's adjusted eigenvalues: of the Burt table with a zero diagonal, then subset.

    With u = √p and R the covariances over u uᵀ, its residuals are (R − I + u uᵀ/Q)/(Q − 1).
    When every category is active, u is a null vector of R, and these are Benzécri's.
    """
    solution, columns = fit.in_full, fit.solution.columns
    if (fit.moments is None and solution.completed is None) or len(columns.active) > MOST_DENSE:
        return np.full(len(solution.eigenvalues), np.nan)
    q, roots = questions(columns), np.sqrt(solution.margins.centre[columns.active])
    both = np.outer(roots, roots)
    values = np.linalg.eigvalsh(fit.covariances() / both + both / q)[::-1]
    return _adjusted(values[: len(solution.eigenvalues)] - 1, q)


def _between_questions(solution: Solution) -> float:
    """The mean inertia of the Burt table's off-diagonal blocks.

    That is Q/(Q − 1) · (Σλ² − (J − Q)/Q²) when every category is active. A diagonal block with
    j active categories that hold the share P has the inertia j − 2P + P², in place of j − 1.
    """
    active, q = solution.columns.active, questions(solution.columns)
    shares, variances = solution.margins.centre[active], solution.margins.variance[active]
    if solution.imputer is not None and not np.allclose(variances, shares * (1 - shares)):
        return np.nan  # imputed indicators lie between 0 and 1, so those blocks are not known
    held = np.bincount(solution.columns.by_variable(active)[1], shares)
    diagonal = len(active) - 2 * held.sum() + held @ held
    return float((q**2 * burt_inertia(solution) - diagonal) / max(q * (q - 1), 1))


def _adjusted(excess: Array, q: int) -> Array:
    return np.where(excess > 1e-10, (excess / max(q - 1, 1)) ** 2, 0.0)


def burt_inertia(solution: Solution) -> float:
    """Σλ²."""
    active = solution.columns.active
    return float(solution.weight[active] @ solution.norms[active])
