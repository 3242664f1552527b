"""Supplementary variables added after the fit, on axes that stay as they are."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from factormap.core.covariance import Spectrum
from factormap.data.arguments import names
from factormap.data.inputs import as_table
from factormap.engines import fitting
from factormap.errors import DataError, listing
from factormap.methods.fitted import Fit
from factormap.methods.solving import solve
from factormap.results.solution import Metric, Problem, Solution

if TYPE_CHECKING:
    from factormap.methods.base import Analysis


def supplement(model: "Analysis", data: Any, added: Any, sample_weight: Any) -> Fit:
    """A model's own axes, related to further columns of the table that it was fitted on."""
    plan, table = model._plan, as_table(data, reread=True)
    settings, added = plan.settings, names(added)
    if active := [name for name in added if name in plan.active.names]:
        raise DataError(f"{listing(active)} cannot be supplementary, being active in this model.")
    grown = not table.named and len(table.names) > len(plan.columns)  # an array with more columns
    rows = replace(model._rows, plan=replace(plan, columns=table.names)) if grown else model._rows
    rows.check(table, sample_weight)
    kept = [name for name in plan.supplementary.names if name in table.types]
    settings = replace(
        settings,
        supplementary=list(dict.fromkeys(kept + added)),
        active=plan.active.names,
        ignore=[],
        categorical=[name for name in settings.categorical if name in table.types],
        numeric=[name for name in settings.numeric if name in table.types],
        index=plan.index if plan.index in table.types and plan.index not in added else None,
    )
    observed = fitting.observe(table, settings, sample_weight)
    frozen = model._in_full
    solution = solve(model, observed, partial(_redescribed, model, frozen), frozen.imputer)
    return Fit(observed.plan, observed.moments, solution)


def _redescribed(model: "Analysis", frozen: Solution, problem: Problem) -> Solution:
    """The frozen axes and metric, with the columns that are new described beside the old."""
    own, keys = problem.columns, frozen.margins.keys
    order = {keys[j]: row for row, j in enumerate(frozen.columns.active.tolist())}
    rows = [order[own.margins.keys[j]] for j in own.active.tolist()]
    scale, weight = (np.array(values) for values in model._metric(problem))
    scale[own.active] = frozen.scale[frozen.columns.active][rows]
    weight[own.active] = frozen.weight[frozen.columns.active][rows]
    spectrum = Spectrum(frozen.eigenvalues / frozen.inflation, frozen.axes[rows], frozen.complete)
    return model._described(problem, Metric(scale, weight), spectrum, frozen)
