"""From the axes of a diagram to a solution: how every column relates to them."""

import numpy as np

from factormap.core import own_rows
from factormap.core.batch import MISSING, Array
from factormap.core.covariance import Covariance, Spectrum
from factormap.core.mapping import MappedCovariance
from factormap.model.constraints import Constraint
from factormap.model.diagram import Diagram, Problem
from factormap.model.roles import SHOWN, Columns, Role
from factormap.model.solution import Solution, inflation


def as_placed(covariance: Covariance, constraint: Constraint | None) -> Covariance:
    """The table by which rows are placed: less its fit on the given columns."""
    residual = constraint and constraint.residual
    return MappedCovariance(covariance, residual) if residual else covariance


def describe(
    problem: Problem, diagram: Diagram, axes: Spectrum, eigen: bool = True, brief: bool = False
) -> Solution:
    """The `axes` are eigenvectors if `eigen`. A `brief` solution serves only for coordinates."""
    covariance, columns, constraint = problem.covariance, problem.columns, diagram.constraint
    margins, active, vectors = columns.margins, diagram.columns, axes.vectors
    root, variances = diagram.metric.root(active), axes.values[: vectors.shape[1]]
    coefficients = vectors * root[:, None]
    covariance = as_placed(covariance, constraint)
    # Rows are placed by their own values, which vary more than their fit, and are correlated.
    fit = constraint and constraint.fit
    orthogonal = eigen and not fit

    covariances = np.empty((len(margins.keys), vectors.shape[1]))
    # An eigenvector gives these without a product, which would cancel on very small axes.
    covariances[active] = vectors * variances / root[:, None]
    if (rest := np.flatnonzero((columns.roles != Role.ACTIVE) | (not orthogonal))).size:
        covariances[rest] = covariance.times(active, coefficients, rest)
    between = np.diag(variances) if orthogonal else coefficients.T @ covariances[active]
    spreads = between.diagonal().copy() if fit else variances

    lengths = np.outer(np.sqrt(margins.variance), np.sqrt(spreads))
    varying = (lengths > 0) & (margins.variance > problem.noise / 2)[:, None]
    correlations = np.divide(covariances, lengths, np.zeros_like(lengths), where=varying)

    norms, increments = np.zeros(len(margins.keys)), None
    if not brief:
        among = None if orthogonal else between / np.sqrt(np.outer(spreads, spreads))
        scores = coefficients / np.sqrt(spreads)
        increments = _regress(covariance, columns, scores, correlations, among)
        if (levels := columns.where(*SHOWN, numbers=False)).size:
            norms[levels] = covariance.norms(active, root, levels) / margins.centre[levels] ** 2
        if fit and (levels := columns.where(Role.ACTIVE, numbers=False)).size:
            fitted = MappedCovariance(problem.covariance, fit)
            norms[levels] = fitted.norms(active, root, levels) / margins.centre[levels] ** 2

    return Solution(
        columns,
        *diagram.metric,
        problem.size,
        problem.ddof,
        axes.values * inflation(problem.size, problem.ddof),
        axes.complete,
        vectors,
        spreads,
        covariances,
        np.clip(correlations, -1.0, 1.0),
        norms,
        increments,
        constraint,
    )


def _regress(
    covariance: Covariance,
    columns: Columns,
    scores: Array,
    correlations: Array,
    among: Array | None,
) -> Array | None:
    """The increments of R², for the columns over whose rows the axes are correlated.

    `among` are the axes' correlations over all the rows, if they have any. The `correlations` of a
    supplementary number with gaps become those over its own rows.
    """
    margins, described = columns.margins, columns.where(Role.PASSIVE, Role.SUPPLEMENTARY)
    gaps = np.array([(n, MISSING) in margins.position for n in columns.names(described)], bool)
    gaps &= margins.is_number[described]
    gappy, whole = described[gaps], described[:0] if among is None else described[~gaps]
    if not (gappy.size or whole.size):
        return None
    increments = correlations**2
    if among is not None and whole.size:
        increments[whole] = own_rows.regress(among, correlations[whole], 1e-12)[1]
    found = covariance.where_present(columns.active, scores, columns.names(gappy))
    for j, axes in zip(gappy, found, strict=False):
        share = max(columns.presence[j], np.finfo(float).eps)
        links = correlations[[j]] / np.sqrt(share)
        # The own rows' sums may be differences of the whole table's, and carry its rounding.
        correlations[[j]], increments[[j]] = own_rows.regress(axes, links, 1e-12 / share)
    totals = np.minimum(np.cumsum(increments[described], axis=1), 1.0)
    increments[described] = np.diff(totals, prepend=0.0)
    return np.asarray(np.minimum(increments, 1.0))
