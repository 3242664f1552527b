"""The weighted PCA that every method comes down to, and its solution.

A method gives each column a scale s and a weight m. With C the columns' covariances and
D = diag(√m / s), the axes V are the eigenvectors of D C D, and a row x lies at (x − mean) D V.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from factormap.core import own_rows
from factormap.core.batch import MISSING, Array, Name
from factormap.core.covariance import Covariance, Margins, MomentCovariance, Spectrum
from factormap.core.design_effects import v_test
from factormap.core.imputer import Imputer
from factormap.core.moments import Moments
from factormap.core.projection import ImputingProjection, Projection
from factormap.core.solver import orient
from factormap.errors import DataError, Note, listing
from factormap.results.roles import Columns, Role


class Metric(NamedTuple):
    """The scale and the weight of every column."""

    scale: Array
    weight: Array

    def root(self, columns: Array) -> Array:
        """D, over some columns."""
        return np.asarray(np.sqrt(self.weight[columns]) / self.scale[columns])


@dataclass(frozen=True)
class Solution:
    columns: Columns
    scale: Array
    weight: Array
    size: float
    """The N of tests. A table of shares has none, so it is NaN, and so are the tests."""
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
    imputer: Imputer | None = None
    extras: dict[str, Array] = field(default_factory=dict)
    """What only one method keeps. An array whose name starts with "signed" turns with the axes."""
    increments: Array | None = None
    """What each axis adds to each column's R², if that is not always its squared correlation."""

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
        return _inflation(self.size, self.ddof)

    @property
    def unit(self) -> float:
        """The observations that a weight of 1, or a count of 1 in a CA, stands for."""
        return self.size / self.margins.sample.weight

    def cos2(self, at: Array) -> Array:
        found = self.correlations[at] ** 2 if self.increments is None else self.increments[at]
        return np.asarray(found)

    def v_tests(self, at: Array) -> Array:
        """For some categories. With equal weights, ȳ/√λ · √(n (N − 1)/(N − n))."""
        return v_test(self.correlations[at], self.size, self.margins.link_effects[at, None])

    @property
    def variances(self) -> Array:
        """The variances of the rows on the kept axes, with divisor N."""
        return np.asarray(self.eigenvalues[: self.count] / self.inflation)

    @property
    def metric(self) -> Metric:
        return Metric(self.scale, self.weight)

    @cached_property
    def root(self) -> Array:
        """D, over the active columns."""
        return self.metric.root(self.columns.active)

    @property
    def total_inertia(self) -> float:
        return float(self.root**2 @ self.margins.variance[self.columns.active]) * self.inflation

    @cached_property
    def projection(self) -> Projection:
        return self.projection_by(self.coefficients)

    @property
    def coefficients(self) -> Array:
        """D V, which takes a centred row to its coordinates."""
        return np.asarray(self.axes * self.root[:, None])

    def projection_by(self, coefficients: Array) -> Projection:
        arguments = self.margins, self.columns.active, coefficients, self.root**2
        if self.imputer is None:
            return Projection(*arguments)
        return ImputingProjection(*arguments, self.imputer)

    def in_full(self, moments: Moments, single: list[Name]) -> "Solution":
        """This solution with every eigenvalue, unless the columns are too many."""
        active, noise = self.columns.active, self.margins.noise(single)
        if (values := MomentCovariance(moments).eigenvalues(active, self.root, noise)) is None:
            return self
        further = values[self.count : self.margins.sample.rows - 1] * self.inflation
        # Rounding must not lift a tied axis above the last that was kept.
        further = np.minimum(further, self.eigenvalues[-1])
        return replace(self, eigenvalues=np.append(self.eigenvalues, further), complete=True)

    def flipped(self, signs: Array) -> "Solution":
        return replace(
            self,
            axes=self.axes * signs,
            covariances=self.covariances * signs,
            correlations=self.correlations * signs,
            extras={k: v * signs if k.startswith("signed") else v for k, v in self.extras.items()},
        )


def dimensions(count: int) -> list[str]:
    return [f"dim{axis}" for axis in range(1, count + 1)]


def _inflation(size: float, ddof: int) -> float:
    return size / (size - ddof) if ddof else 1.0


def deviations(columns: Columns, size: float, ddof: int) -> Array:
    """Each column's standard deviation with divisor N − ddof; 1 for a column that is not used."""
    divisor = np.maximum(columns.presence - (ddof and ddof / size), np.finfo(float).eps)
    return np.where(columns.roles == Role.UNUSED, 1.0, np.sqrt(columns.margins.variance / divisor))


def standardising(columns: Columns, size: float, ddof: int = 0) -> Metric:
    """Numbers at unit variance, and an indicator as (y − p)/√p: each can give an axis 1 at most."""
    margins = columns.margins
    scale = np.where(margins.is_number, deviations(columns, size, ddof), margins.centre)
    return Metric(scale, np.where(margins.is_number, 1.0, margins.centre))


@dataclass(frozen=True)
class Problem:
    """A table whose columns have their roles."""

    covariance: Covariance
    columns: Columns
    noise: Array
    size: float
    ddof: int = 0
    counts: Collection[Name] = ()
    """The numbers that are counts."""

    def axes(self, at: Array, root: Array, count: int | None) -> Spectrum:
        """The eigenvalues of some columns, and exactly the kept axes, oriented."""
        margins = self.columns.margins
        spectrum = self.covariance.spectrum(at, root, self.noise, count)
        values = spectrum.values[: margins.sample.rows - 1]
        if not values.size:
            raise DataError(
                "Nothing is left to analyse: the rows do not differ, except by rounding, on "
                f"{listing(dict.fromkeys(self.columns.names(at)))}."
            )
        count = len(values) if count is None else min(count, len(values))
        axes = orient(values, spectrum.vectors, count, lambda j: margins.label(at[j]))
        return Spectrum(values if spectrum.complete else values[:count], axes, spectrum.complete)

    def solve(self, metric: Metric, count: int | None) -> Solution:
        active = self.columns.active
        return self.describe(metric, self.axes(active, metric.root(active), count))

    def describe(self, metric: Metric, spectrum: Spectrum, exact: bool = True) -> Solution:
        """Relate every column to the axes, which are eigenvectors unless `exact` is False."""
        covariance, columns = self.covariance, self.columns
        margins, active, axes = columns.margins, columns.active, spectrum.vectors
        root, variances = metric.root(active), spectrum.values[: axes.shape[1]]
        coefficients = axes * root[:, None]
        covariances = np.empty((len(margins.keys), axes.shape[1]))
        # An eigenvector gives these without a product, which would cancel on very small axes.
        covariances[active] = axes * variances / root[:, None]
        if (rest := np.flatnonzero((columns.roles != Role.ACTIVE) | (not exact))).size:
            covariances[rest] = covariance.times(active, coefficients, rest)

        spreads = np.outer(np.sqrt(margins.variance), np.sqrt(variances))
        varying = (spreads > 0) & (margins.variance > self.noise / 2)[:, None]
        correlations = np.divide(covariances, spreads, np.zeros_like(spreads), where=varying)
        increments = self._regress(coefficients / np.sqrt(variances), correlations, exact)

        norms = np.zeros(len(margins.keys))
        levels = columns.where(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY, numbers=False)
        if levels.size:
            norms[levels] = covariance.norms(active, root, levels) / margins.centre[levels] ** 2
        return Solution(
            columns,
            *metric,
            self.size,
            self.ddof,
            spectrum.values * _inflation(self.size, self.ddof),
            spectrum.complete,
            axes,
            covariances,
            np.clip(correlations, -1.0, 1.0),
            norms,
            [],
            increments=increments,
        )

    def _regress(self, scores: Array, correlations: Array, exact: bool) -> Array | None:
        """The increments of R², for supplementary numbers over whose rows the axes are correlated.

        The `correlations` of a number with gaps become those over its own rows.
        """
        columns, margins, active = self.columns, self.columns.margins, self.columns.active
        numbers = columns.where(Role.SUPPLEMENTARY, numbers=True)
        gaps = np.array([(n, MISSING) in margins.position for n in columns.names(numbers)], bool)
        gappy, whole = numbers[gaps], numbers[:0] if exact else numbers[~gaps]
        if not (gappy.size or whole.size):
            return None
        increments = correlations**2
        if whole.size:
            axes = scores.T @ self.covariance.times(active, scores, active)
            increments[whole] = own_rows.regress(axes, correlations[whole], 1e-12)[1]
        found = self.covariance.where_present(active, scores, columns.names(gappy))
        for j, axes in zip(gappy, found, strict=False):
            share = max(columns.presence[j], np.finfo(float).eps)
            links = correlations[[j]] / np.sqrt(share)
            # The own rows' sums may be differences of the whole table's, and carry its rounding.
            correlations[[j]], increments[[j]] = own_rows.regress(axes, links, 1e-12 / share)
        totals = np.minimum(np.cumsum(increments[numbers], axis=1), 1.0)
        increments[numbers] = np.diff(totals, prepend=0.0)
        return np.asarray(np.minimum(increments, 1.0))
