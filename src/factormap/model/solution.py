"""All that a fit has found, as arrays: the axes, and how every column relates to them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from factormap.core.batch import Array, Name
from factormap.core.covariance import Margins, MomentCovariance
from factormap.core.design_effects import v_test
from factormap.core.imputation import Imputer
from factormap.core.moments import Moments
from factormap.core.projection import (
    AnyProjection,
    ImputingProjection,
    Projection,
    ResidualProjection,
)
from factormap.errors import Note
from factormap.model.constraints import Constraint
from factormap.model.diagram import Metric
from factormap.model.roles import Columns, Role


class Details(Protocol):
    """What only one method keeps of the covariances."""

    def signed(self, signs: Array) -> Self: ...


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
    spreads: Array
    """The variances of the rows' coordinates. With explanatory columns they pass the λ."""
    covariances: Array
    """All columns × kept axes: the covariance with the rows' coordinates, with divisor N."""
    correlations: Array
    norms: Array
    """For each indicator, the squared distance to the centre of its rows' mean point."""
    increments: Array | None
    """What each axis adds to each column's R², if that is not always its squared correlation."""
    constraint: Constraint | None
    notes: list[Note] = field(default_factory=list)
    imputer: Imputer | None = None
    completed: Array | None = None
    """After imputation, the covariances of the active columns, which no moments hold."""
    details: Details | None = None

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
        return inflation(self.size, self.ddof)

    @property
    def unit(self) -> float:
        """The observations that a weight of 1, or a count of 1 in a CA, stands for."""
        return self.size / self.margins.sample.weight

    @property
    def shaping(self) -> Array:
        """Whether each column shapes the axes."""
        return np.isin(self.columns.roles, [Role.ACTIVE, Role.EXPLANATORY])

    @cached_property
    def with_scores(self) -> Array:
        """The covariances with the standardised axes; for what shapes a fit, with the fit's."""
        if not (self.constraint and self.constraint.fit):
            return np.asarray(self.covariances / np.sqrt(self.spreads))
        found = self.covariances / np.sqrt(
            np.where(self.shaping[:, None], self.variances, self.spreads)
        )
        found[self.columns.active] = self.axes * np.sqrt(self.variances) / self.root[:, None]
        return np.asarray(found)

    @cached_property
    def loadings(self) -> Array:
        """The correlations, in the same way."""
        if not (self.constraint and self.constraint.fit):
            return self.correlations
        loadings, at = self.correlations.copy(), self.shaping
        loadings[at] = self.with_scores[at] / np.sqrt(self.margins.variance[at, None])
        return loadings

    def cos2(self, at: Array) -> Array:
        squares = self.loadings[at] ** 2
        if self.increments is None:
            return np.asarray(squares)
        return np.where(self.shaping[at, None], squares, self.increments[at])

    def v_tests(self, at: Array) -> Array:
        """For some categories. With equal weights, ȳ/√λ · √(n (N − 1)/(N − n))."""
        return v_test(self.correlations[at], self.size, self.margins.link_effects[at, None])

    @property
    def variances(self) -> Array:
        """The eigenvalues of the kept axes, with divisor N."""
        return np.asarray(self.eigenvalues[: self.count] / self.inflation)

    @property
    def metric(self) -> Metric:
        return Metric(self.scale, self.weight)

    @cached_property
    def root(self) -> Array:
        """D, over the active columns."""
        return self.metric.root(self.columns.active)

    @property
    def inertia(self) -> dict[str, float]:
        """That of the active columns, and its parts."""
        squares = self.root**2 * self.inflation
        total = float(squares @ self.margins.variance[self.columns.active])
        given, explained = self.constraint.variances @ squares if self.constraint else (0.0, 0.0)
        residual = max(total - given - explained, 0.0)
        return {"total": total, "given": given, "explained": explained, "residual": residual}

    @property
    def inertias(self) -> Array:
        """What each active column gives to the sum of all the eigenvalues."""
        variances = self.margins.variance[self.columns.active]
        if self.constraint:
            given, explained = self.constraint.variances
            variances = explained if self.constraint.fit else variances - given
        return np.asarray(self.root**2 * variances * self.inflation)

    @cached_property
    def total_inertia(self) -> float:
        """The sum of all the eigenvalues."""
        return self.inertia["explained" if self.constraint and self.constraint.fit else "residual"]

    @cached_property
    def projection(self) -> AnyProjection:
        return self.projection_by(self.coefficients)

    @cached_property
    def fitted_projection(self) -> Projection | None:
        """From the explanatory and given columns to a row's fitted point."""
        if not (fit := self.constraint and self.constraint.fit):
            return None
        no_distance = np.zeros(len(fit.columns))
        return Projection(self.margins, fit.columns, fit.matrix @ self.coefficients, no_distance)

    @property
    def coefficients(self) -> Array:
        """D V, which takes a centred row to its coordinates."""
        return np.asarray(self.axes * self.root[:, None])

    def projection_by(self, coefficients: Array) -> AnyProjection:
        if residual := self.constraint and self.constraint.residual:
            return ResidualProjection(
                self._of_active, self.margins, residual, coefficients, self.root
            )
        return self._of_active(coefficients)

    def _of_active(self, coefficients: Array) -> Projection:
        arguments = self.margins, self.columns.active, coefficients, self.root**2
        if self.imputer is None:
            return Projection(*arguments)
        return ImputingProjection(*arguments, self.imputer)

    def in_full(self, moments: Moments, single: list[Name]) -> Solution:
        """This solution with every eigenvalue, unless the columns are too many."""
        active, noise = self.columns.active, self.margins.noise(single)
        covariance = MomentCovariance(moments)
        if self.constraint or (values := covariance.eigenvalues(active, self.root, noise)) is None:
            return self
        further = values[self.count : self.margins.sample.rows - 1] * self.inflation
        # Rounding must not lift a tied axis above the last that was kept.
        further = np.minimum(further, self.eigenvalues[-1])
        return replace(self, eigenvalues=np.append(self.eigenvalues, further), complete=True)

    def signed(self, signs: Array) -> Solution:
        """With an axis for each of the `signs`, turned by it."""
        kept = slice(len(signs))
        return replace(
            self,
            axes=self.axes[:, kept] * signs,
            spreads=self.spreads[kept],
            covariances=self.covariances[:, kept] * signs,
            correlations=self.correlations[:, kept] * signs,
            increments=None if self.increments is None else self.increments[:, kept],
            details=self.details and self.details.signed(signs),
        )


def dimensions(count: int) -> list[str]:
    return [f"dim{axis}" for axis in range(1, count + 1)]


def inflation(size: float, ddof: int) -> float:
    return size / (size - ddof) if ddof else 1.0
