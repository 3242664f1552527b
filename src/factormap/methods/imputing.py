"""The model behind imputation: a method's first axes, shrunk by the noise in the others."""

import math
from typing import TYPE_CHECKING

import numpy as np

from factormap.core.batch import Array
from factormap.core.covariance import Covariance
from factormap.core.imputation import MOST_ROUNDS, Completed
from factormap.core.imputer import Imputer
from factormap.core.rows import RowCovariance
from factormap.engines.fitting import Observed
from factormap.errors import Note
from factormap.results.roles import Columns, Role, assign_roles

if TYPE_CHECKING:
    from factormap.methods.base import Analysis


def imputed(
    model: "Analysis", observed: Observed, frozen: Imputer | None
) -> tuple[Covariance, Imputer, list[Note]]:
    plan, rank = observed.plan, int(vars(model)["impute_rank"])
    roles: list[Columns] = []

    def regularised(covariance: Covariance) -> tuple[Array, Array, Array]:
        if not roles:  # settled once, so that a category cannot turn rare and back
            roles.append(assign_roles(plan, covariance.margins)[0])
        problem = model._problem(plan, covariance, roles[0])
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
    table = Completed(observed.rows, observed.covariance)
    if frozen is not None:
        table.fill_by(frozen)
        return table.covariance(), frozen, []
    imputer, converged = table.converge(regularised)
    unsettled = (
        f"The imputed values were still moving after {MOST_ROUNDS:,} rounds. A lower `impute_rank` "
        "settles sooner."
    )
    return table.covariance(), imputer, [] if converged else [Note(unsettled, warns=True)]


def _free_columns(columns: Columns) -> int:
    """The indicators of a variable sum to one, unless some are passive."""
    closed = {*columns.variables(Role.ACTIVE, numbers=False)} - {*columns.variables(Role.PASSIVE)}
    return max(1, len(columns.active) - len(closed))
