"""From an observed table to a method's solution and its notes."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from factormap.core.imputer import Imputer
from factormap.engines import fitting
from factormap.engines.fitting import Observed
from factormap.errors import Note
from factormap.methods.imputing import imputed
from factormap.results.notes import class_notes, gap_notes, non_response_notes
from factormap.results.roles import assign_roles
from factormap.results.solution import Problem, Solution

if TYPE_CHECKING:
    from factormap.methods.base import Analysis


def solve(
    model: "Analysis",
    observed: Observed,
    solver: Callable[[Problem], Solution],
    imputer: Imputer | None = None,
) -> Solution:
    """Impute if asked to, by `imputer` if there is one; give the columns their roles; solve."""
    plan, covariance = observed.plan, observed.covariance
    remarks: list[Note] = []
    if plan.settings.missing == "impute":
        covariance, imputer, remarks = imputed(model, observed, imputer)
    columns, dropped = assign_roles(plan, covariance.margins)
    solution = solver(model._problem(plan, covariance, columns))
    notes = [
        *plan.notes,
        *class_notes(plan, covariance.margins),
        *dropped,
        *gap_notes(plan, columns, observed.covariance.margins),
        *remarks,
        *solution.notes,
        *non_response_notes(plan, covariance, solution),
    ]
    extras, active = solution.extras, columns.active
    if imputer is not None and len(active) <= fitting.NARROW:  # no moments hold them
        extras = extras | {"covariances": covariance.block(active, active)}
    return replace(solution, notes=notes, imputer=imputer, extras=extras)
