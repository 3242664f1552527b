"""Multiple correspondence analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.data.arguments import check_choice
from factormap.data.settings import Settings
from factormap.methods.shared import Categories, Observations, Roles
from factormap.methods.variants import VARIANTS, Indicator, Joint, questions, variant_of
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Role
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
        check_choice("variant", self.variant, list(VARIANTS))
        return super()._settings()

    def _metric(self, problem: Problem) -> Metric:
        scale, shares = standardising(problem.columns, problem.size)
        return Metric(scale, shares / questions(problem.columns))

    def _solve(self, problem: Problem) -> Solution:
        return VARIANTS[self.variant].solve(problem, self._metric(problem), self.n_components)

    def _variant(self, solution: Solution) -> Indicator:
        return variant_of(solution)

    def _categories(self, role: Role) -> Cloud:
        return self._variant(self._solution).categories(role)

    @property
    def singular_values_(self) -> Array:
        """The square roots of the eigenvalues."""
        return self._variant(self._in_full).singular_values

    @property
    def total_inertia_(self) -> float:
        """The inertia of the table that the variant analyses."""
        return self._variant(self._solution).total_inertia

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """The eigenvalues and their shares, with Benzécri's and Greenacre's modified rates."""
        variant = self._variant(self._in_full)
        if self._fit.moments is not None or "covariances" in self._solution.extras:
            variant = replace(variant, covariances=self._active_covariances)
        table = tables.eigenvalues(variant.singular_values**2, variant.total_inertia)
        return table.assign(**variant.modified_rates())

    @property
    def explained_share_(self) -> float:
        """In a joint analysis, the share of the inertia between questions that the axes fit."""
        if not isinstance(variant := self._variant(self._solution), Joint):
            raise AttributeError('Only variant="joint" has an `explained_share_`.')
        return variant.explained_share

    @property
    def burt_(self) -> pd.DataFrame:
        """The weight of the rows that each pair of active categories shares."""
        columns = self._solution.columns
        index = tables.category_index([columns.margins.keys[j] for j in columns.active])
        if self._fit.moments is not None:  # exact, where covariances would leave rounding
            burt = self._fit.moments.cross[np.ix_(columns.active, columns.active)]
        else:
            shares, weight = columns.margins.centre[columns.active], columns.margins.sample.weight
            burt = (self._active_covariances() + np.outer(shares, shares)) * weight
        return pd.DataFrame(burt, index, index)

    @property
    def bin_edges_(self) -> dict[Name, Array]:
        """The edges of the classes of each binned column. Classes are closed on the right."""
        plan = self._plan.trimmed(self._solution.margins.position)
        return {name: bins.edges for name, bins in plan.bins.items()}
