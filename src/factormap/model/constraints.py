"""Explanatory and given columns: least squares, as linear maps of the active columns X.

With the given columns G, what is left of X is X − G B, where B = C_GG⁺ C_GX. The explanatory
columns Z are freed of G in the same way, and X is then fitted on what is left of them. That is the
between- and within-class analyses, instrumental variables, RDA, CCA and their partial forms.
"""

from dataclasses import dataclass

import numpy as np

from factormap.core.batch import Array
from factormap.core.covariance import Covariance
from factormap.core.mapping import LinearMap
from factormap.core.moments import MOST_CROSSED
from factormap.core.solver import EPSILON
from factormap.errors import DataError


@dataclass(frozen=True)
class Constraint:
    residual: LinearMap | None
    """To what the given columns leave. Rows are placed by this."""
    fit: LinearMap | None
    """To the fit on the explanatory columns."""
    variances: Array
    """Of each active column, the variance that is given, and under it that which is explained."""
    ranks: tuple[int, int]
    """Those of the given columns, and of what they leave of the explanatory ones."""

    @property
    def analysed(self) -> LinearMap | None:
        return self.fit or self.residual


def constraint(
    covariance: Covariance, active: Array, explanatory: Array, given: Array, noise: Array
) -> Constraint:
    both, count = np.append(given, explanatory), len(given)
    if len(both) > (most := min(MOST_CROSSED, 2 * MOST_CROSSED**2 // len(active))):
        raise DataError(
            f"The `explanatory` and `given` columns and categories number {len(both):,}, past the "
            f"limit of {most:,} for this table. Name fewer, or group their levels."
        )
    within, across = covariance.block(both, both), covariance.block(both, active)
    standard = np.diag(1 / np.sqrt(covariance.margins.variance[both]))
    # Each basis combines `both` into uncorrelated columns of unit variance.
    of_given = _orthonormal(standard[:, :count], within, noise[both])
    freed = standard[:, count:] - of_given @ (of_given.T @ within @ standard[:, count:])
    of_explanatory = _orthonormal(freed, within, noise[both])
    if explanatory.size and not of_explanatory.size:
        raise DataError("The `explanatory` columns add nothing to the `given` ones. Name others.")

    taken, explained = of_given.T @ across, of_explanatory.T @ across
    return Constraint(
        LinearMap(given, -of_given[:count] @ taken, keeps=True) if count else None,
        LinearMap(both, of_explanatory @ explained, keeps=False) if explanatory.size else None,
        np.array([np.square(taken).sum(axis=0), np.square(explained).sum(axis=0)]),
        (len(taken), len(explained)),
    )


def _orthonormal(combinations: Array, covariances: Array, noise: Array) -> Array:
    """Collinear columns have combinations that vary only by rounding, and those are left out."""
    values, vectors = np.linalg.eigh(combinations.T @ covariances @ combinations)
    basis = combinations @ vectors
    real = values > 16 * EPSILON * values.max(initial=0) + noise @ basis**2
    return np.asarray(basis[:, real] / np.sqrt(values[real]))
