"""Multiple factor analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Name
from factormap.core.covariance import Spectrum
from factormap.data.groups import grouped
from factormap.data.inputs import as_table
from factormap.data.settings import Settings
from factormap.methods.shared import Categories, Counts, Observations
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.groups import Groups, members, partial_coefficients, related
from factormap.results.roles import Role
from factormap.results.solution import Metric, Problem, Solution, standardising


@dataclass(eq=False, repr=False, kw_only=True)
class MFA(Counts, Categories, Observations):
    """Multiple factor analysis of variables that come in groups.

    Each group is coded as its own analysis would code it (PCA, MCA, FAMD or CA), and divided by
    that analysis's first eigenvalue, so that no group can give an axis more than 1. The arguments
    that are not listed here are those of `FAMD`.

    Parameters
    ----------
    n_components : int or None, default=5
        Axes to keep, cut to the rank. None keeps all.
    groups : dict
        ``{name: [columns]}``. Columns in no group are ignored.
    supplementary_groups : names of groups
    group_types : dict, optional
        ``{name: type}``: "scaled" or "centered" numbers, "categorical", "mixed", or "frequency" for
        counts. By default a group's numbers are scaled.

    Examples
    --------
    >>> import factormap as fm
    >>> cells = fm.datasets.breast_cancer()
    >>> groups = {g: list(cells.filter(regex=f"^{g}_")) for g in ["mean", "error", "worst"]}
    >>> fm.MFA(groups=groups).fit(cells).rv_["mean"].drop(["mean", "MFA"]).idxmax()
    'worst'
    """

    groups: Mapping[Any, Any] | None = None
    supplementary_groups: Any = ()
    group_types: Mapping[Any, str] | None = None

    def _settings(self) -> Settings:
        return grouped(
            super()._settings(), self.groups, self.supplementary_groups, self.group_types
        )

    def _separate(self, problem: Problem, count: int | None) -> tuple[Metric, dict[Name, Spectrum]]:
        """The balanced metric, and the analysis of each group on its own."""
        settings, columns = self._settings(), problem.columns
        metric, separate = standardising(columns, problem.size), {}
        for name, at in members(settings, columns).items():
            kind = settings.group_types.get(name)
            if kind == "centered":
                metric.scale[at] = 1.0
            elif kind == "frequency":
                metric.scale[at] = metric.weight[at] = columns.margins.mean[at]
            elif not columns.margins.is_number[at].any():
                used = columns.variables(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY)
                metric.weight[at] /= len(set(used).intersection(settings.groups[name]))
            separate[name] = problem.axes(at, metric.root(at), count)
            metric.weight[at] /= separate[name].values[0]
        return metric, separate

    def _metric(self, problem: Problem) -> Metric:
        return self._separate(problem, 1)[0]

    def _solve(self, problem: Problem) -> Solution:
        metric, separate = self._separate(problem, self.n_components)
        solution = problem.solve(metric, self.n_components)
        return related(problem, solution, self._settings(), separate)

    def _described(
        self, problem: Problem, metric: Metric, axes: Spectrum, frozen: Solution
    ) -> Solution:
        separate = self._separate(problem, self.n_components)[1]
        return related(problem, problem.describe(metric, axes), self._settings(), separate)

    @property
    def _groups(self) -> Groups:
        return Groups(self._plan.settings, self._solution)

    def partial_rows(self, X: Any) -> dict[Name, Any]:
        """Each row as each active group sees it. A row is the mean of its partial rows."""
        return self._rows.by(X, partial_coefficients(self._plan.settings, self._solution))

    def rows(self, X: Any, sample_weight: Any = None) -> Any:
        """The fitted rows. `within_inertia` is each row's share of the groups' disagreement."""
        table = as_table(X, self._plan.columns, reread=True)
        if table.distributed:
            return super().rows(table, sample_weight)
        placed, masses = self._rows.fitted(table, sample_weight)
        partial = self.partial_rows(table).values()
        within = np.sum([(part - placed.values[:, :-1]) ** 2 for part in partial], axis=0)
        within *= masses[:, None]
        shares = tables.ratio(within, np.nansum(within, axis=0))
        return tables.rows(
            self._solution, placed.values, placed.labels, masses, within_inertia=shares
        )

    @property
    def groups_(self) -> Cloud:
        """The active groups. A coordinate is the group's Lg with the axis."""
        return self._groups.cloud(Role.ACTIVE)

    @property
    def supplementary_groups_(self) -> Cloud:
        """The groups that are described, but do not shape the axes."""
        return self._groups.cloud(Role.SUPPLEMENTARY)

    @property
    def lg_(self) -> pd.DataFrame:
        """How many dimensions two groups share: trace(W_g W_h). "MFA" is the whole table."""
        return self._groups.lg()

    @property
    def rv_(self) -> pd.DataFrame:
        """The Lg coefficients, normalised to lie between 0 and 1."""
        lg = self.lg_
        return lg / np.sqrt(np.outer(np.diag(lg), np.diag(lg)))

    @property
    def partial_axes_(self) -> Cloud:
        """The axes of each group's own analysis, by their correlations with the common axes."""
        return self._groups.partial_axes()

    @property
    def partial_categories_(self) -> dict[Name, pd.DataFrame]:
        """For each active group, the mean of its partial rows in every category."""
        return self._groups.partial_categories()

    @property
    def inertia_ratio_(self) -> pd.Series:
        """The variance of the rows over that of the partial rows: 1 where the groups agree."""
        solution = self._solution
        ratios = solution.variances / solution.extras["partial variances"].mean(axis=0)
        return pd.Series(ratios, solution.dimensions, name="inertia_ratio")
