"""The weighted PCA that every method comes down to.

A method gives each column a scale s and a weight m. With C the columns' covariances and
D = diag(√m / s), the axes V are the eigenvectors of D C D, and a row x lies at (x − mean) D V.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from factormap.coding.plan import Plan
from factormap.core.batch import Array
from factormap.core.covariance import Covariance, Spectrum
from factormap.core.mapping import MappedCovariance
from factormap.core.solver import orient
from factormap.errors import DataError, listing
from factormap.model.constraints import Constraint
from factormap.model.roles import Columns, Role


class Metric(NamedTuple):
    """The scale and the weight of every column."""

    scale: Array
    weight: Array

    def root(self, columns: Array) -> Array:
        """D, over some columns."""
        return np.asarray(np.sqrt(self.weight[columns]) / self.scale[columns])


class Diagram(NamedTuple):
    """Analyse these `columns` under this `metric`, or what a `constraint` maps them to."""

    columns: Array
    metric: Metric
    constraint: Constraint | None = None


@dataclass(frozen=True)
class Problem:
    """A table whose columns have their roles."""

    plan: Plan
    covariance: Covariance
    columns: Columns
    noise: Array
    size: float
    """The N of tests."""
    ddof: int


def solve(problem: Problem, diagram: Diagram, count: int | None) -> Spectrum:
    """The eigenvalues, and exactly the kept axes, oriented."""
    covariance, margins, at = problem.covariance, problem.columns.margins, diagram.columns
    if mapping := diagram.constraint and diagram.constraint.analysed:
        covariance = MappedCovariance(covariance, mapping)
    spectrum = covariance.spectrum(at, diagram.metric.root(at), problem.noise, count)
    given = diagram.constraint.ranks[0] if diagram.constraint else 0
    values = spectrum.values[: max(margins.sample.rows - 1 - given, 0)]
    if not values.size:
        cause = "the rows do not differ, except by rounding, on"
        if mapping:
            side = "given columns leave" if mapping.keeps else "explanatory columns fit"
            cause = f"the {side} nothing of"
        names = listing(dict.fromkeys(problem.columns.names(at)))
        raise DataError(f"Nothing is left to analyse: {cause} {names}.")
    count = len(values) if count is None else min(count, len(values))
    axes = orient(values, spectrum.vectors, count, lambda j: margins.label(at[j]))
    return Spectrum(values if spectrum.complete else values[:count], axes, spectrum.complete)


def deviations(columns: Columns, size: float, ddof: int) -> Array:
    """Each column's standard deviation with divisor N − ddof; 1 for a column that is not used."""
    divisor = np.maximum(columns.presence - (ddof and ddof / size), np.finfo(float).eps)
    return np.where(columns.roles == Role.UNUSED, 1.0, np.sqrt(columns.margins.variance / divisor))


def standardising(columns: Columns, size: float, ddof: int = 0) -> Metric:
    """Numbers at unit variance, and an indicator as (y − p)/√p: each can give an axis 1 at most."""
    margins = columns.margins
    scale = np.where(margins.is_number, deviations(columns, size, ddof), margins.centre)
    return Metric(scale, np.where(margins.is_number, 1.0, margins.centre))
