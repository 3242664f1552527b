"""One bootstrap sample, analysed as the model was, on axes that are matched with the model's."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from factormap.core.batch import Array
from factormap.core.covariance import Margins, MomentCovariance
from factormap.core.moments import Moments
from factormap.methods.base import Analysis
from factormap.results.roles import Columns
from factormap.results.solution import Problem, Solution

SPARE_AXES = 2
"""A kept axis may change places with one of the next few."""


def own_points(model: Analysis, shown: Array) -> Array:
    """The model's coordinates of some columns, in the form of the replicates'."""
    solution = model._solution
    products = solution.covariances[shown] / solution.columns.presence[shown, None]
    return _points(model, products, solution.variances, solution.margins, solution.scale, shown)


def analysed(model: Analysis, moments: Moments, shown: Array, rotate: bool) -> tuple[Array, Array]:
    """A sample's eigenvalues and points. An axis that it lacks is 0, and a point NaN."""
    solution, count = model._solution, model.n_components_
    values, points = np.zeros(count), np.full((len(shown), count), np.nan)
    if moments.sample.rows < 2:
        return values, points
    covariance = MomentCovariance(moments)
    noise = covariance.margins.noise(model._plan.single)
    at, columns = _surviving(solution, covariance.margins, noise)
    if not columns.active.size:
        return values, points

    metric = model._metric(Problem(covariance, columns, noise, solution.size, solution.ddof))
    root = metric.root(columns.active)
    spectrum = covariance.spectrum(columns.active, root, noise, count + SPARE_AXES)
    axes = spectrum.vectors[:, : count + SPARE_AXES]
    variances = spectrum.values[: axes.shape[1]]
    values[: len(variances)] = variances[:count] * solution.inflation
    if len(variances) < count:
        return values, points

    overlaps = axes.T @ solution.axes[at[solution.columns.active] >= 0]
    drawn = at[shown] >= 0
    own = at[shown][drawn]
    products = covariance.times(columns.active, axes * root[:, None], own)
    products = products / columns.presence[own, None]
    found = _points(model, products, variances, covariance.margins, metric.scale, own)
    points[drawn] = found @ (_rotation(overlaps) if rotate else _matching(overlaps))
    return values, points


def _surviving(solution: Solution, margins: Margins, noise: Array) -> tuple[Array, Columns]:
    """Each of the model's columns' position in a sample, and the sample's columns in their roles.

    The position is -1 for a level that was not drawn, or a column that no longer varies.
    """
    at = np.array([margins.position.get(key, -1) for key in solution.margins.keys])
    at[(margins.variance <= noise)[at]] = -1
    roles, order = np.zeros(len(margins.keys), np.int8), at[solution.columns.order]
    roles[at[at >= 0]] = solution.columns.roles[at >= 0]
    return at, Columns(margins, roles, order[order >= 0])


def _matching(overlaps: Array) -> Array:
    """The signed permutation that brings a sample's axes nearest the model's."""
    turn, matched = np.zeros_like(overlaps), linear_sum_assignment(-np.abs(overlaps))
    turn[matched] = np.sign(overlaps[matched])
    return turn


def _rotation(overlaps: Array) -> Array:
    """The Procrustes rotation of a sample's first axes onto the model's."""
    found, kept = overlaps.shape
    left, _, right = np.linalg.svd(overlaps[:kept])
    return np.pad(left @ right, [(0, found - kept), (0, 0)])


def _points(
    model: Analysis, products: Array, variances: Array, margins: Margins, scale: Array, at: Array
) -> Array:
    """Coordinates from covariances with the axes. Outside MCA, a category is at its mean point."""
    at_mean = ~margins.is_number[at] & model._takes_numbers
    spreads = np.where(at_mean[:, None], 1.0, np.sqrt(variances / model._solution.inflation))
    return np.asarray(
        products / np.where(at_mean, margins.centre[at], scale[at])[:, None] / spreads
    )
