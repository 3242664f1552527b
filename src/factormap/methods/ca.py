"""Correspondence analysis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from factormap.data.inputs import as_table
from factormap.data.settings import Settings
from factormap.data.values import NUMERIC
from factormap.errors import DataError
from factormap.methods.crossing import Records
from factormap.methods.shared import Counts, Roles
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Role
from factormap.results.solution import Metric, Problem, deviations


@dataclass(eq=False, repr=False, kw_only=True)
class CA(Counts, Records, Roles):
    """Correspondence analysis of a table of counts.

    CA is the PCA of the row profiles, each weighing its row's total, in which a column is divided
    by its mass c and weighted by c: the χ² distance. Rows and columns are both given in principal
    coordinates. Text columns are supplementary groups of rows.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    active, supplementary, ignore : column names
        Without `active`, every column that has no other role is active.
    index : column name, optional
        The column that labels the rows.
    subset : column names, optional
        Analyse only these columns, but with the margins of all the active ones.
    cross : two column names, optional
        Take one record per observation, and count these two columns against each other: the first
        gives the rows. Two active columns that are both text or categorical imply this.
    weights : column name, optional
        What each record counts for. Weights that are not whole are survey weights, not counts.
    numeric : column names
        Measurements beside the counts, which are supplementary. Fractions among whole counts, and
        negative values, are taken for such.
    base : float, optional
        The number of observations behind a table of shares, which has no tests without it.
    codebook : Codebook, optional
        The levels of records that are no answer.

    Examples
    --------
    >>> import factormap as fm
    >>> ca = fm.CA(active=["dawn", "day", "dusk", "night"]).fit(fm.datasets.wildlife_strikes())
    >>> ca.columns_.contributions["dim1"].idxmax()
    'night'
    """

    subset: Any = None
    numeric: Any = ()
    base: float | None = None

    _takes_categories = False

    def _settings(self) -> Settings:
        settings = super()._settings()
        measured = [name for name in settings.numeric if name not in (settings.active or ())]
        described = list(dict.fromkeys(settings.supplementary + measured))
        return replace(settings, counts=True, supplementary=described)

    def _metric(self, problem: Problem) -> Metric:
        if len(problem.columns.where(Role.ACTIVE, Role.PASSIVE)) < 2:
            raise DataError("A CA needs at least 2 columns of counts, but has 1 (n_features=1).")
        masses = problem.columns.margins.mean
        scale = np.where(masses > 0, masses, 1.0)
        counts, described = (
            set(problem.counts),
            problem.columns.where(Role.SUPPLEMENTARY, numbers=True),
        )
        measured = described[[name not in counts for name in problem.columns.names(described)]]
        scale[measured] = deviations(problem.columns, problem.size, 0)[measured]
        return Metric(scale, masses)

    @property
    def chi2_(self) -> pd.Series:
        """The test of independence of the whole active table: `statistic`, `df` and `p_value`."""
        margins, at = (
            self._solution.margins,
            self._solution.columns.where(Role.ACTIVE, Role.PASSIVE),
        )
        statistic = self._solution.size * (margins.variance[at] / margins.mean[at]).sum()
        freedom = (margins.sample.rows - 1) * (len(at) - 1)
        return pd.Series(
            {"statistic": statistic, "df": freedom, "p_value": chdtrc(freedom, statistic)}
        )

    def project_columns(self, X: Any, sample_weight: Any = None) -> Cloud:
        """The cloud of further columns of counts. `X` holds them beside the fitted table."""
        table, plan = as_table(X, reread=True), self._plan
        known = {*plan.active.names, plan.index, *plan.settings.ignore}
        added = [name for name in table.names if table.types[name] in NUMERIC and name not in known]
        extended = self.with_supplementary(table, added, sample_weight)
        at = extended._numbers(Role.SUPPLEMENTARY, counts=True)
        return tables.count_columns(extended._solution, Role.SUPPLEMENTARY, at)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
