"""Correspondence analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from factormap.coding.settings import Settings
from factormap.errors import DataError
from factormap.model.diagram import Metric, Problem, deviations
from factormap.model.method import Fit, Method
from factormap.model.roles import Role


@dataclass(frozen=True, kw_only=True, eq=False)
class Correspondence(Method):
    """The PCA of the row profiles, with each column divided and weighted by its mass."""

    frequency_weights: bool = True

    name, title = "CA", "Correspondence analysis"
    takes_categories = False
    clouds, tables = ("columns",), ("chi2",)

    def settings(self, arguments: Mapping[str, Any]) -> Settings:
        settings = super().settings(arguments)
        taken = {*(settings.active or ()), *settings.explanatory, *settings.given}
        added = [name for name in settings.numeric + settings.categorical if name not in taken]
        described = list(dict.fromkeys(settings.supplementary + added))
        return replace(settings, counts=True, supplementary=described)

    def metric(self, problem: Problem) -> Metric:
        columns, counts = problem.columns, set(problem.plan.counts)
        if len(columns.where(Role.ACTIVE, Role.PASSIVE)) < 2:
            raise DataError("A CA needs at least 2 columns of counts, but has 1 (n_features=1).")
        masses = columns.margins.mean
        scale = np.where(masses > 0, masses, 1.0)
        others = columns.where(Role.EXPLANATORY, Role.SUPPLEMENTARY, numbers=True)
        measured = others[[name not in counts for name in columns.names(others)]]
        scale[measured] = deviations(columns, problem.size, 0)[measured]
        return Metric(scale, masses)

    def particulars(self, fit: Fit) -> list[str]:
        statistic, freedom, p = self.chi2(fit)
        if np.isnan(p):
            return []
        return [
            f"The test of independence gives χ² = {statistic:,.1f}, df = {freedom:,.0f}, "
            + ("p < 0.001." if p < 0.001 else f"p = {p:.3f}.")
        ]

    def chi2(self, fit: Fit) -> pd.Series:
        """The test of independence of the whole active table: `statistic`, `df` and `p_value`."""
        margins, at = fit.solution.margins, fit.solution.columns.where(Role.ACTIVE, Role.PASSIVE)
        statistic = fit.solution.size * (margins.variance[at] / margins.mean[at]).sum()
        freedom = (margins.sample.rows - 1) * (len(at) - 1)
        return pd.Series(
            {"statistic": statistic, "df": freedom, "p_value": chdtrc(freedom, statistic)}
        )
