"""From an observed table to a method's solution and its notes."""

from dataclasses import replace

import numpy as np

from factormap.coding.observing import NARROW, Observed
from factormap.core.covariance import Spectrum
from factormap.errors import Note, warn
from factormap.model.diagram import Metric, Problem
from factormap.model.gaps import imputed
from factormap.model.method import Method
from factormap.model.notes import class_notes, constraint_notes, gap_notes, non_response_notes
from factormap.model.solution import Solution


def analyse(method: Method, observed: Observed, frozen: Solution | None = None) -> Solution:
    """Impute if asked to, give the columns their roles, and solve, unless the axes are `frozen`."""
    plan, covariance = observed.plan, observed.covariance
    imputer = frozen.imputer if frozen else None
    remarks: list[Note] = []
    if plan.settings.missing == "impute":
        covariance, imputer, remarks = imputed(method, observed, imputer)
    columns, dropped = method.roles(plan, covariance.margins)
    problem = method.problem(plan, covariance, columns)
    solution = method.solution(problem) if frozen is None else _on_axes(method, problem, frozen)

    notes = [
        *plan.notes,
        *class_notes(plan, covariance.margins),
        *dropped,
        *gap_notes(plan, columns, observed.covariance.margins),
        *remarks,
        *solution.notes,
        *constraint_notes(solution),
        *non_response_notes(plan, covariance, solution),
    ]
    for line in notes:
        if line.warns:
            warn(line.text)
    active = columns.active
    completed = covariance.block(active, active) if imputer and len(active) <= NARROW else None
    return replace(solution, notes=notes, imputer=imputer, completed=completed)


def _on_axes(method: Method, problem: Problem, frozen: Solution) -> Solution:
    """The frozen axes and metric, with the columns that are new described beside the old."""
    own, keys = problem.columns, frozen.margins.keys
    order = {keys[j]: row for row, j in enumerate(frozen.columns.active.tolist())}
    rows = [order[own.margins.keys[j]] for j in own.active.tolist()]
    diagram = method.diagram(problem)
    scale, weight = (np.array(values) for values in diagram.metric)
    scale[own.active] = frozen.scale[frozen.columns.active][rows]
    weight[own.active] = frozen.weight[frozen.columns.active][rows]
    axes = Spectrum(frozen.eigenvalues / frozen.inflation, frozen.axes[rows], frozen.complete)
    solution = method.described(problem, diagram._replace(metric=Metric(scale, weight)), axes)
    return replace(solution, details=solution.details or frozen.details)
