"""What a model has learnt, and the tables that every method derives from it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from factormap.core.batch import Array, Name
from factormap.core.covariance import MomentCovariance
from factormap.core.moments import Moments
from factormap.data.plan import Plan
from factormap.engines.crosstab import Crosstab
from factormap.errors import DataError
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.overview import Summarised, headline, shown_eigenvalues
from factormap.results.roles import Role
from factormap.results.solution import Solution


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


class Fitted(Summarised):
    """The results that every analysis has, once it is fitted."""

    _fit: Fit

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
        raise NotImplementedError

    @property
    def _in_full(self) -> Solution:
        """With the eigenvalues past the kept axes, which a large fit leaves for later."""
        solution, moments = self._solution, self._fit.moments
        if not solution.complete and moments is not None:
            solution = solution.in_full(moments, self._plan.single)
            self._fit = replace(self._fit, solution=solution)
        return solution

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
        return tables.eigenvalues(self._in_full.eigenvalues, self.total_inertia_)

    @property
    def singular_values_(self) -> Array:
        """The square roots of the eigenvalues."""
        return np.sqrt(self._in_full.eigenvalues)

    @property
    def total_inertia_(self) -> float:
        """The sum of all the eigenvalues, whether their axes are kept or not."""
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
        """The supplementary numeric variables."""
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
        """The categories of the supplementary variables."""
        return self._categories(Role.SUPPLEMENTARY)

    @property
    def passive_categories_(self) -> Cloud:
        """The categories of active variables that do not shape the axes."""
        return self._categories(Role.PASSIVE)

    @property
    def eta2_(self) -> pd.DataFrame:
        """The squared correlation ratio of each categorical variable with each axis."""
        return tables.eta2(self._solution)

    @property
    def variable_contributions_(self) -> pd.DataFrame:
        """The share of each axis's variance that each active variable accounts for."""
        return tables.variable_contributions(self._solution)
