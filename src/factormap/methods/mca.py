"""Multiple correspondence analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.data.settings import Settings, check_choice
from factormap.methods import joint
from factormap.methods.shared import Categories, Observations, Roles
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Columns, Role
from factormap.results.solution import Metric, Problem, Solution, standardising


@dataclass(eq=False, repr=False, kw_only=True)
class MCA(Categories, Observations, Roles):
    """Multiple correspondence analysis, with passive categories and supplementary variables.

    MCA is the PCA of the columns y/p − 1, weighted by p/Q, where y is the indicator of a category,
    p its share of the rows and Q the number of questions. It is computed from the Burt table.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    active, supplementary, ignore : column names
        Without `active`, every column that has no other role is active.
    index : column name, optional
        The column that labels the rows.
    categorical, numeric : column names
        Override the kind that a column's type suggests. An active number is taken as categories
        if it has at most 20 whole values, and is otherwise cut into classes.
    weights : column name, optional
        The rows' weights.
    frequency_weights : bool, default=False
        Whether the weights are counts, so that N = Σw. Otherwise N = (Σw)²/Σw².
    missing : {"auto", "category", "drop", "impute", "error"}, default="auto"
        Missing answers are a passive category, an active one, deleted casewise, imputed, or
        refused.
    impute_rank : int, default=2
        The number of axes from which missing answers are imputed.
    unknown : {"passive", "error"}, default="passive"
        What becomes of a level that is first seen after the fit.
    passive : dict, optional
        ``{variable: [levels]}``: categories that do not shape the axes (specific MCA).
    min_share : float, default=0
        Categories with a smaller share of the weight are passive.
    bins : int or dict, default=5
        The number of quantile classes, or ``{column: count or edges}``.
    variant : {"indicator", "burt", "joint"}, default="indicator"
        Analyse the disjunctive table, the Burt table, or only the Burt table's off-diagonal blocks
        at the rank `n_components`.

    Examples
    --------
    >>> import factormap as fm
    >>> survey = fm.datasets.anes96()
    >>> mca = fm.MCA(active=["self_placement", "party", "education"], supplementary=["vote"])
    >>> mca.fit(survey).categories_.coordinates.shape
    (21, 5)
    """

    bins: int | Mapping[Any, Any] = 5
    variant: str = "indicator"

    _takes_numbers = False

    def _settings(self) -> Settings:
        check_choice("variant", self.variant, ["indicator", "burt", "joint"])
        return super()._settings()

    def _metric(self, problem: Problem) -> Metric:
        scale, shares = standardising(problem.columns, problem.size)
        return Metric(scale, shares / _questions(problem.columns))

    def _solve(self, problem: Problem) -> Solution:
        if self.variant == "joint":
            return joint.solve(problem, self._metric(problem), self.n_components)
        solution = super()._solve(problem)
        if self.variant == "burt":
            total = np.array(_squared_eigenvalues(solution))
            return replace(solution, extras={"roots": solution.eigenvalues, "total": total})
        return solution

    def _categories(self, role: Role) -> Cloud:
        """A category lies at the mean point of its rows, divided by √λ.

        The Burt and joint variants place its row of the Burt table, which is that mean point.
        """
        solution = self._solution
        at, extras = solution.columns.where(role, numbers=False), solution.extras
        coordinates, cos2 = tables.standardised(solution, at), solution.correlations[at] ** 2
        standard = coordinates / np.sqrt(solution.variances)
        if "roots" in extras:
            coordinates, norms = tables.mean_points(solution, at), solution.norms[at]
            if "norms" in extras and role is Role.ACTIVE:
                standard = solution.axes / np.sqrt(solution.weight[at, None])
                coordinates, norms = standard * extras["roots"], extras["norms"]
            cos2 = tables.ratio(coordinates**2, norms[:, None])
        adjusted = standard * np.sqrt(self._adjusted()[: solution.count])
        return tables.categories(
            solution,
            role,
            coordinates=coordinates,
            standard_coordinates=standard,
            adjusted_coordinates=adjusted,
            cos2=cos2,
        )

    def _adjusted(self) -> Array:
        """(Q/(Q − 1))² (λ − 1/Q)² for the eigenvalues above 1/Q, and else zero."""
        solution = self._solution
        if "norms" in solution.extras:  # a joint analysis has nothing left to adjust
            return np.asarray(solution.extras["roots"] ** 2)
        questions = _questions(solution.columns)
        excess = questions * solution.eigenvalues - 1
        return np.where(excess > 1e-10, (excess / max(questions - 1, 1)) ** 2, 0.0)

    def _between_questions(self) -> float:
        """The mean inertia of the Burt table's off-diagonal blocks.

        That is Q/(Q − 1) · (Σλ² − (J − Q)/Q²) when every category is active. A diagonal block with
        j active categories that hold the share P has the inertia j − 2P + P², in place of j − 1.
        """
        solution = self._solution
        active, questions = solution.columns.active, _questions(solution.columns)
        held = np.bincount(tables.by_variable(solution, active)[1], solution.margins.centre[active])
        diagonal = len(active) - 2 * held.sum() + held @ held
        between = questions**2 * _squared_eigenvalues(solution) - diagonal
        return float(between / max(questions * (questions - 1), 1))

    @property
    def singular_values_(self) -> Array:
        """The square roots of the eigenvalues."""
        solution = self._solution
        return np.array(solution.extras.get("roots", np.sqrt(solution.eigenvalues)))

    @property
    def total_inertia_(self) -> float:
        return float(self._solution.extras.get("total", self._solution.total_inertia))

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """The eigenvalues and their shares, with Benzécri's and Greenacre's modified rates."""
        solution, adjusted = self._solution, self._adjusted()
        table = tables.eigenvalues(self.singular_values_**2, self.total_inertia_)
        if "norms" in solution.extras:
            return table
        # Benzécri divides by the sum over all the axes above 1/Q, which may not all be known.
        total = adjusted.sum() if solution.complete or not adjusted[-1] else np.nan
        # Imputed indicators lie between 0 and 1, so the diagonal blocks' inertia is not known.
        imputed = solution.imputer is not None and not _crisp(solution)
        between = np.nan if imputed else self._between_questions()
        return table.assign(
            adjusted_eigenvalue=adjusted,
            benzecri_share=tables.ratio(adjusted, np.array(total)),
            greenacre_share=tables.ratio(adjusted, np.array(between)),
        )

    @property
    def explained_share_(self) -> float:
        """In a joint analysis, the share of the inertia between questions that the axes fit."""
        if "explained" not in self._solution.extras:
            raise AttributeError('Only variant="joint" has an `explained_share_`.')
        return float(self._solution.extras["explained"])

    @property
    def burt_(self) -> pd.DataFrame:
        """The weight of the rows that each pair of active categories shares."""
        columns = self._solution.columns
        index = tables.category_index([columns.margins.keys[j] for j in columns.active])
        if self._fit.moments is not None:  # exact, where covariances would leave rounding
            return pd.DataFrame(
                self._fit.moments.cross[np.ix_(columns.active, columns.active)], index, index
            )
        shares, weight = columns.margins.centre[columns.active], columns.margins.sample.weight
        return pd.DataFrame(
            (self._active_covariances() + np.outer(shares, shares)) * weight, index, index
        )

    @property
    def bin_edges_(self) -> dict[Name, Array]:
        """The edges of the classes of each binned column. Classes are closed on the right."""
        plan = self._plan.trimmed(self._solution.margins.position)
        return {name: bins.edges for name, bins in plan.bins.items()}


def _questions(columns: Columns) -> int:
    return len(columns.variables(Role.ACTIVE, Role.PASSIVE))


def _squared_eigenvalues(solution: Solution) -> float:
    """Σλ², the inertia of the Burt table."""
    active = solution.columns.active
    return float(solution.weight[active] @ solution.norms[active])


def _crisp(solution: Solution) -> bool:
    shares = solution.margins.centre[solution.columns.active]
    return np.allclose(solution.margins.variance[solution.columns.active], shares * (1 - shares))
