"""The three tables of which an MCA can be the CA, and what each makes of the solution."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from factormap.core.batch import Array
from factormap.core.covariance import MOST_DENSE
from factormap.methods import joint
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Columns, Role
from factormap.results.solution import Metric, Problem, Solution


def questions(columns: Columns) -> int:
    return len(columns.variables(Role.ACTIVE, Role.PASSIVE))


@dataclass(frozen=True)
class Indicator:
    """The disjunctive table. Its eigenvalues λ are the variances of the rows."""

    solution: Solution
    covariances: Callable[[], Array] | None = None
    """Gives those of the active categories, if the model has kept them."""

    @staticmethod
    def solve(problem: Problem, metric: Metric, count: int | None) -> Solution:
        return problem.solve(metric, count)

    @property
    def singular_values(self) -> Array:
        return np.sqrt(self.solution.eigenvalues)

    @property
    def total_inertia(self) -> float:
        return self.solution.total_inertia

    def categories(self, role: Role) -> Cloud:
        solution = self.solution
        at = solution.columns.where(role, numbers=False)
        coordinates, standard, cos2 = self._placed(role, at)
        return tables.categories(
            solution,
            role,
            coordinates=coordinates,
            standard_coordinates=standard,
            adjusted_coordinates=standard * np.sqrt(self.adjusted[: solution.count]),
            cos2=cos2,
        )

    def _placed(self, role: Role, at: Array) -> tuple[Array, Array, Array]:
        """Coordinates, standard coordinates and cos². A category lies at ȳ/√λ."""
        solution = self.solution
        points = tables.standardised(solution, at)
        return points, points / np.sqrt(solution.variances), solution.correlations[at] ** 2

    @property
    def adjusted(self) -> Array:
        """(Q/(Q − 1))² (λ − 1/Q)² for the eigenvalues above 1/Q, and else zero."""
        q = questions(self.solution.columns)
        return _adjusted(q * self.solution.eigenvalues - 1, q)

    def modified_rates(self) -> dict[str, Array]:
        adjusted = self.adjusted
        # Benzécri divides by the sum over all the axes above 1/Q, which may not all be known.
        total = adjusted.sum() if self.solution.complete or not adjusted[-1] else np.nan
        return {
            "adjusted_eigenvalue": adjusted,
            "benzecri_share": tables.ratio(adjusted, np.array(total)),
            "greenacre_share": tables.ratio(self._of_subset(), np.array(self._between_questions())),
        }

    def _of_subset(self) -> Array:
        """Greenacre's adjusted eigenvalues: of the Burt table with a zero diagonal, then subset.

        With u = √p and R the covariances over u uᵀ, its residuals are (R − I + u uᵀ/Q)/(Q − 1).
        When every category is active, u is a null vector of R, and these are Benzécri's.
        """
        solution, columns = self.solution, self.solution.columns
        if not columns.where(Role.PASSIVE).size:
            return self.adjusted
        if self.covariances is None or len(columns.active) > MOST_DENSE:
            return np.full(len(solution.eigenvalues), np.nan)
        q, roots = questions(columns), np.sqrt(solution.margins.centre[columns.active])
        both = np.outer(roots, roots)
        values = np.linalg.eigvalsh(self.covariances() / both + both / q)[::-1]
        return _adjusted(values[: len(solution.eigenvalues)] - 1, q)

    def _between_questions(self) -> float:
        """The mean inertia of the Burt table's off-diagonal blocks.

        That is Q/(Q − 1) · (Σλ² − (J − Q)/Q²) when every category is active. A diagonal block with
        j active categories that hold the share P has the inertia j − 2P + P², in place of j − 1.
        """
        solution = self.solution
        active, q = solution.columns.active, questions(solution.columns)
        shares, variances = solution.margins.centre[active], solution.margins.variance[active]
        if solution.imputer is not None and not np.allclose(variances, shares * (1 - shares)):
            return np.nan  # imputed indicators lie between 0 and 1, so those blocks are not known
        held = np.bincount(solution.columns.by_variable(active)[1], shares)
        diagonal = len(active) - 2 * held.sum() + held @ held
        return float((q**2 * _burt_inertia(solution) - diagonal) / max(q * (q - 1), 1))


class Burt(Indicator):
    """The Burt table. It has the same axes, with the eigenvalues λ²."""

    @staticmethod
    def solve(problem: Problem, metric: Metric, count: int | None) -> Solution:
        solution = problem.solve(metric, count)
        total = np.array(_burt_inertia(solution))
        return replace(solution, extras={"roots": solution.eigenvalues, "total": total})

    @property
    def singular_values(self) -> Array:
        return self.solution.eigenvalues.copy()

    @property
    def total_inertia(self) -> float:
        return float(self.solution.extras["total"])

    def _placed(self, role: Role, at: Array) -> tuple[Array, Array, Array]:
        """A category's row of the Burt table lies at ȳ."""
        points, standard = tables.mean_points(self.solution, at), super()._placed(role, at)[1]
        return points, standard, tables.ratio(points**2, self.solution.norms[at, None])


class Joint(Burt):
    """The Burt table with its diagonal blocks refitted, which leaves nothing to adjust."""

    solve = staticmethod(joint.solve)

    @property
    def singular_values(self) -> Array:
        return self.solution.extras["roots"].copy()

    @property
    def explained_share(self) -> float:
        return float(self.solution.extras["explained"])

    def _placed(self, role: Role, at: Array) -> tuple[Array, Array, Array]:
        if role is not Role.ACTIVE:
            return super()._placed(role, at)
        standard = self.solution.axes / np.sqrt(self.solution.weight[at, None])
        points = standard * self.singular_values
        return points, standard, tables.ratio(points**2, self.solution.extras["norms"][:, None])

    @property
    def adjusted(self) -> Array:
        return self.singular_values**2

    def modified_rates(self) -> dict[str, Array]:
        return {}


VARIANTS: dict[str, type[Indicator]] = {"indicator": Indicator, "burt": Burt, "joint": Joint}


def variant_of(solution: Solution) -> Indicator:
    """Known by what it keeps, since a model's arguments may be set again after its fit."""
    kept = solution.extras
    return (Joint if "explained" in kept else Burt if "roots" in kept else Indicator)(solution)


def of_burt_table(solution: Solution) -> bool:
    return isinstance(variant_of(solution), Burt)


def _adjusted(excess: Array, q: int) -> Array:
    return np.where(excess > 1e-10, (excess / max(q - 1, 1)) ** 2, 0.0)


def _burt_inertia(solution: Solution) -> float:
    """Σλ²."""
    active = solution.columns.active
    return float(solution.weight[active] @ solution.norms[active])
