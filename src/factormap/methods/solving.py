"""From an observed table to a method's solution, with imputation where it is asked for."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from factormap.core.batch import Array
from factormap.core.covariance import Covariance, Spectrum
from factormap.core.imputation import MOST_ROUNDS, Imputer, impute
from factormap.core.moments import Moments
from factormap.core.rows import RowCovariance
from factormap.data.inputs import as_table
from factormap.data.plan import Plan
from factormap.data.settings import names
from factormap.engines import fitting
from factormap.engines.fitting import Observed
from factormap.errors import DataError, Note, listing, note, plural
from factormap.results.roles import Columns, Role, assign_roles, gap_notes, missing_answers
from factormap.results.solution import Metric, Problem, Solution

if TYPE_CHECKING:
    from factormap.methods.base import Analysis


def pose(model: "Analysis", plan: Plan, covariance: Covariance, columns: Columns) -> Problem:
    margins = covariance.margins
    size = margins.sample.size(model._counts_rows)
    if size <= 1 + 1e-9 and not plan.settings.counts:
        raise DataError(
            f"The weights amount to {size:.3g} observations, but an analysis needs more than one. "
            "Frequency weights must be counts, and no row may hold all the weight."
        )
    columns = replace(columns, margins=margins)
    return Problem(covariance, columns, margins.noise(plan.single), size, getattr(model, "ddof", 0))


def solve(model: "Analysis", observed: Observed, frozen: Solution | None = None) -> Solution:
    """The model's solution for a table; with the axes of `frozen`, if that is given."""
    plan, covariance, imputer = observed.plan, observed.covariance, None
    remarks: list[Note] = []
    if plan.settings.missing == "impute":
        covariance, imputer, remarks = _imputed(model, observed, frozen.imputer if frozen else None)
    columns, notes = assign_roles(plan, covariance.margins)
    problem = pose(model, plan, covariance, columns)
    solution = model._solve(problem) if frozen is None else _redescribed(model, problem, frozen)
    classes = (
        {
            name: plural(len(bins.labels), "class")
            for name, bins in plan.trimmed(covariance.margins.position).bins.items()
        }
        if plan.bins
        else {}
    )
    notes = [*plan.notes, *([note("Cut into classes", classes)] if classes else []), *notes]
    notes += gap_notes(plan, columns, observed.covariance.margins) + remarks + solution.notes
    notes += _non_response(plan, covariance, solution)
    extras, active = solution.extras, columns.active
    if imputer is not None and len(active) <= fitting.NARROW:  # no moments hold them
        extras = extras | {"covariances": covariance.block(active, active)}
    return replace(solution, notes=notes, imputer=imputer, extras=extras)


def _imputed(
    model: "Analysis", observed: Observed, frozen: Imputer | None
) -> tuple[Covariance, Imputer, list[Note]]:
    plan, rank = observed.plan, int(vars(model)["impute_rank"])
    roles: list[Columns] = []

    def regularised(covariance: Covariance) -> tuple[Array, Array, Array]:
        if not roles:  # settled once, so that a category cannot turn rare and back
            roles.append(assign_roles(plan, covariance.margins)[0])
        problem = pose(model, plan, covariance, roles[0])
        active = problem.columns.active
        root = model._imputation_metric(problem).root(active)
        spectrum, width = problem.axes(active, root, rank + 1), _free_columns(problem.columns)
        axes = min(width, problem.size - 1)
        kept = max(0, min(rank, len(spectrum.values), math.ceil(axes) - 1))
        values = np.append(spectrum.values, 0.0)[: kept + 1]
        residual = max(root**2 @ covariance.margins.variance[active] - values[:kept].sum(), 0.0)
        if model._takes_numbers:  # by the degrees of freedom that the axes leave
            rows = problem.size
            noise = rows * width / axes * residual / ((rows - 1 - kept) * (width - kept))
        else:
            noise = residual / (axes - kept)
        shrinkage = 1 - min(noise, values[kept]) / values[:kept]
        return active, spectrum.vectors[:, :kept] * root[:, None], np.minimum(shrinkage, 1 - 1e-9)

    assert observed.rows is not None
    assert isinstance(observed.covariance, RowCovariance)
    covariance, imputer, converged = impute(observed.rows, observed.covariance, regularised, frozen)
    unsettled = (
        f"The imputed values were still moving after {MOST_ROUNDS:,} rounds. A lower `impute_rank` "
        "settles sooner."
    )
    return covariance, imputer, [] if converged else [Note(unsettled, warns=True)]


def _free_columns(columns: Columns) -> int:
    """The indicators of a variable sum to one, unless some are passive."""
    closed = set(columns.variables(Role.ACTIVE, numbers=False)) - set(
        columns.variables(Role.PASSIVE)
    )
    return max(1, len(columns.active) - len(closed))


def supplement(
    model: "Analysis", data: Any, added: Any, sample_weight: Any
) -> tuple[Plan, Moments | None, Solution]:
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
    return observed.plan, observed.moments, solve(model, observed, model._solution)


def _redescribed(model: "Analysis", problem: Problem, frozen: Solution) -> Solution:
    """The frozen axes and metric, with the columns that are new described beside the old."""
    own, keys = problem.columns, frozen.margins.keys
    order = {keys[j]: row for row, j in enumerate(frozen.columns.active.tolist())}
    rows = [order[own.margins.keys[j]] for j in own.active.tolist()]
    scale, weight = (np.array(values) for values in model._metric(problem))
    scale[own.active] = frozen.scale[frozen.columns.active][rows]
    weight[own.active] = frozen.weight[frozen.columns.active][rows]
    spectrum = Spectrum(frozen.eigenvalues / frozen.inflation, frozen.axes[rows], frozen.complete)
    return model._described(problem, Metric(scale, weight), spectrum, frozen)


def _non_response(plan: Plan, covariance: Covariance, solution: Solution) -> list[Note]:
    """Name the axes that follow the rows' count of missing answers."""
    columns = solution.columns
    flags = np.array(missing_answers(plan, columns.margins), dtype=np.intp)
    if flags.size:
        active = set(columns.variables(Role.ACTIVE, Role.PASSIVE))
        flags = flags[[name in active for name in columns.names(flags)]]
    if not flags.size:
        return []
    variance = covariance.times(flags, np.ones((len(flags), 1)), flags).sum()
    if variance < 1e-10:  # every row skips as many questions
        return []
    correlations = np.abs(solution.covariances[flags].sum(axis=0)) / np.sqrt(
        variance * solution.variances
    )
    return [
        Note(
            f"Axis dim{axis + 1} reflects non-response: its correlation with the rows' count of "
            f"missing answers is {correlations[axis]:.2f}. Consider leaving out the rows that "
            "skip many questions.",
            warns=True,
        )
        for axis in np.flatnonzero(correlations > 0.5)
    ]
