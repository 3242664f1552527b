"""Multiple correspondence analysis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.methods.base import Analysis
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Columns, Role
from factormap.results.solution import Metric, deviations


class MCA(Analysis):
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
    missing : {"auto", "category", "drop", "error"}, default="auto"
        Missing answers are a passive category, an active one, deleted casewise, or refused.
    unknown : {"passive", "error"}, default="passive"
        What becomes of a level that is first seen after the fit.
    passive : dict, optional
        ``{variable: [levels]}``: categories that do not shape the axes (specific MCA).
    min_share : float, default=0
        Categories with a smaller share of the weight are passive.
    bins : int or dict, default=5
        The number of quantile classes, or ``{column: count or edges}``.

    Examples
    --------
    >>> import factormap as fm
    >>> survey = fm.datasets.anes96()
    >>> mca = fm.MCA(active=["self_placement", "party", "education"], supplementary=["vote"])
    >>> mca.fit(survey).categories_.coordinates.shape
    (21, 5)
    """

    _takes_numbers = False

    def __init__(
        self,
        n_components: int | None = 5,
        *,
        active: Any = None,
        supplementary: Any = (),
        ignore: Any = (),
        index: Name | None = None,
        categorical: Any = (),
        numeric: Any = (),
        weights: Name | None = None,
        frequency_weights: bool = False,
        missing: str = "auto",
        unknown: str = "passive",
        passive: Mapping[Any, Any] | None = None,
        min_share: float = 0,
        bins: int | Mapping[Any, Any] = 5,
    ) -> None:
        self.n_components = n_components
        self.active = active
        self.supplementary = supplementary
        self.ignore = ignore
        self.index = index
        self.categorical = categorical
        self.numeric = numeric
        self.weights = weights
        self.frequency_weights = frequency_weights
        self.missing = missing
        self.unknown = unknown
        self.passive = passive
        self.min_share = min_share
        self.bins = bins

    def _metric(self, columns: Columns, size: float) -> Metric:
        margins = columns.margins
        scale = np.where(margins.is_number, deviations(columns, size, 0), margins.centre)
        return Metric(scale, margins.centre / _questions(columns))

    def _categories(self, role: Role) -> Cloud:
        """A category lies at the mean point of its rows, divided by √λ."""
        solution = self._solution
        at = solution.columns.where(role, numbers=False)
        standard = tables.mean_points(solution, at) / solution.variances
        return tables.categories(
            solution,
            role,
            coordinates=standard * np.sqrt(solution.variances),
            standard_coordinates=standard,
            adjusted_coordinates=standard * np.sqrt(self._adjusted()[: solution.count]),
            cos2=solution.correlations[at] ** 2,
        )

    def _adjusted(self) -> Array:
        """(Q/(Q − 1))² (λ − 1/Q)² for the eigenvalues above their mean 1/Q, and else zero."""
        values, questions = self._solution.eigenvalues, _questions(self._solution.columns)
        if questions == 1:
            return np.full(len(values), np.nan)
        excess = questions * values - 1
        return np.where(excess > 1e-10, (excess / (questions - 1)) ** 2, 0.0)

    def _between_questions(self) -> float:
        """The mean inertia of the Burt table's off-diagonal blocks.

        That is Q/(Q − 1) · (Σλ² − (J − Q)/Q²) when every category is active. A diagonal block with
        j active categories that hold the share P has the inertia j − 2P + P², in place of j − 1.
        """
        solution = self._solution
        columns, questions = solution.columns, _questions(solution.columns)
        shares, active = solution.margins.centre[columns.active], columns.active
        variables, _ = pd.factorize(tables.variable_index(columns.names(active)))
        held = np.bincount(variables, shares)
        diagonal = len(active) - 2 * held.sum() + held @ held
        squares = solution.weight[active] @ solution.norms[active]  # Σλ²
        return float((questions**2 * squares - diagonal) / max(questions * (questions - 1), 1))

    @property
    def eigenvalues_(self) -> pd.DataFrame:
        """The eigenvalues and their shares, with Benzécri's and Greenacre's modified rates."""
        adjusted = self._adjusted()
        return tables.eigenvalues(self._solution).assign(
            adjusted_eigenvalue=adjusted,
            benzecri_share=tables.ratio(adjusted, np.array(adjusted.sum())),
            greenacre_share=tables.ratio(adjusted, np.array(self._between_questions())),
        )

    @property
    def burt_(self) -> pd.DataFrame:
        """The weight of the rows that each pair of active categories shares."""
        columns = self._solution.columns
        index = tables.category_index([columns.margins.keys[j] for j in columns.active])
        return pd.DataFrame(
            self._fit.moments.cross[np.ix_(columns.active, columns.active)], index, index
        )

    @property
    def bin_edges_(self) -> dict[Name, Array]:
        """The edges of the classes of each binned column. Classes are closed on the right."""
        plan = self._plan.trimmed(self._solution.margins.position)
        return {name: bins.edges for name, bins in plan.bins.items()}


def _questions(columns: Columns) -> int:
    return len(columns.variables(Role.ACTIVE, Role.PASSIVE))
