"""The weighted PCA that every method comes down to, and its solution.

A method gives each column a scale s and a weight m. With C the columns' covariances and
D = diag(√m / s), the axes V are the eigenvectors of D C D, and a row x lies at (x − mean) D V.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from factormap.core.batch import MISSING, Array
from factormap.core.covariance import Covariance, Margins
from factormap.core.projection import Projection
from factormap.core.solver import orient
from factormap.errors import DataError, Note
from factormap.results.roles import Columns, Role


class Metric(NamedTuple):
    """The scale and the weight of every column."""

    scale: Array
    weight: Array


@dataclass(frozen=True)
class Solution:
    columns: Columns
    scale: Array
    weight: Array
    size: float
    """The N of tests."""
    ddof: int
    """Variances and eigenvalues have the divisor N − ddof."""
    eigenvalues: Array
    complete: bool
    """Whether `eigenvalues` lists every non-null axis."""
    axes: Array
    """Active columns × kept axes, orthonormal."""
    covariances: Array
    """All columns × kept axes: the covariance with the rows' coordinates, with divisor N."""
    correlations: Array
    norms: Array
    """For each indicator, the squared distance to the centre of its rows' mean point."""
    notes: list[Note]

    @property
    def margins(self) -> Margins:
        return self.columns.margins

    @property
    def count(self) -> int:
        return int(self.axes.shape[1])

    @property
    def dimensions(self) -> list[str]:
        return dimensions(self.count)

    @property
    def inflation(self) -> float:
        return self.size / (self.size - self.ddof)

    @property
    def variances(self) -> Array:
        """The variances of the rows on the kept axes, with divisor N."""
        return np.asarray(self.eigenvalues[: self.count] / self.inflation)

    @cached_property
    def root(self) -> Array:
        """D, over the active columns."""
        active = self.columns.active
        return np.asarray(np.sqrt(self.weight[active]) / self.scale[active])

    @property
    def total_inertia(self) -> float:
        return float(self.root**2 @ self.margins.variance[self.columns.active]) * self.inflation

    @cached_property
    def projection(self) -> Projection:
        coefficients = self.axes * self.root[:, None]
        return Projection(self.margins, self.columns.active, coefficients, self.root**2)

    def flipped(self, signs: Array) -> "Solution":
        return replace(
            self,
            axes=self.axes * signs,
            covariances=self.covariances * signs,
            correlations=self.correlations * signs,
        )


def dimensions(count: int) -> list[str]:
    return [f"dim{axis}" for axis in range(1, count + 1)]


def deviations(columns: Columns, size: float, ddof: int) -> Array:
    """Each column's standard deviation with divisor N − ddof; 1 for a column that is not used."""
    divisor = np.maximum(columns.presence - ddof / size, np.finfo(float).eps)
    return np.where(columns.roles == Role.UNUSED, 1.0, np.sqrt(columns.margins.variance / divisor))


def solve(
    covariance: Covariance,
    columns: Columns,
    metric: Metric,
    noise: Array,
    count: int | None,
    size: float,
    ddof: int = 0,
) -> Solution:
    margins, active = columns.margins, columns.active
    root = np.sqrt(metric.weight[active]) / metric.scale[active]
    spectrum = covariance.spectrum(active, root, noise, count)
    values = spectrum.values[: margins.sample.rows - 1]
    if not values.size:
        raise DataError("Nothing is left to analyse: the active columns vary only by rounding.")
    count = len(values) if count is None else min(count, len(values))

    def label(j: int) -> tuple[str, str]:
        name, level = margins.keys[active[j]]
        return str(name), level or ""

    axes = orient(values, spectrum.vectors, count, label)
    coefficients = axes * root[:, None]
    covariances = covariance.times(active, coefficients)

    # A supplementary number is correlated with the axes over its own rows.
    axis_variances = np.tile(values[:count], (len(margins.keys), 1))
    for name, variances in covariance.variances_where_present(active, coefficients).items():
        j = margins.position[name, None]
        axis_variances[j] = variances * columns.presence[j]
    spreads = np.sqrt(margins.variance[:, None] * axis_variances)
    correlations = np.divide(covariances, spreads, np.zeros_like(spreads), where=spreads > 0)

    norms = np.zeros(len(margins.keys))
    levels = columns.where(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY, numbers=False)
    norms[levels] = covariance.norms(active, root, levels) / margins.centre[levels] ** 2
    return Solution(
        columns,
        *metric,
        size,
        ddof,
        values * size / (size - ddof),
        spectrum.complete,
        axes,
        covariances,
        np.clip(correlations, -1.0, 1.0),
        norms,
        _non_response(covariance, columns, covariances / np.sqrt(values[:count])),
    )


def _non_response(covariance: Covariance, columns: Columns, with_axes: Array) -> list[Note]:
    """Name the axes that follow the rows' count of missing answers."""
    keys, candidates = columns.margins.keys, np.flatnonzero(~columns.margins.is_number).tolist()
    flags = np.array([j for j in candidates if keys[j][1] == MISSING], dtype=np.intp)
    if flags.size:
        active = set(columns.variables(Role.ACTIVE, Role.PASSIVE))
        flags = flags[[name in active for name in columns.names(flags)]]
    if not flags.size:
        return []
    variance = covariance.times(flags, np.ones((len(flags), 1)))[flags].sum()
    if variance < 1e-10:  # every row skips as many questions
        return []
    correlations = np.abs(with_axes[flags].sum(axis=0)) / np.sqrt(variance)
    return [
        Note(
            f"Axis dim{axis + 1} reflects non-response: its correlation with the rows' count of "
            f"missing answers is {correlations[axis]:.2f}. Consider leaving out the rows that "
            "skip many questions.",
            warns=True,
        )
        for axis in np.flatnonzero(correlations > 0.5)
    ]
