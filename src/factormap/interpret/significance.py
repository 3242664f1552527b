"""The tests behind the descriptions. A test value is a standard normal deviate."""

import math

import numpy as np
from scipy import special

from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel


def normal_p(values: Array) -> Array:
    """Two-sided."""
    return np.asarray(2 * special.ndtr(-np.abs(values)))


def _f_p(explained: Array, shares: Array, fitted: Array | float, left: Array) -> Array:
    """The F test of a model that explains these `shares`, or `explained` at effective sizes."""
    untestable = (left <= 1e-9) | (np.asarray(fitted) < 1)
    within = 1 - np.clip(shares, 0, 1)
    p = special.betainc(
        np.where(untestable, 1, left) / 2,
        np.maximum(fitted, 1) / 2,
        within / np.maximum(within + explained, np.finfo(float).tiny),
    )
    return np.where(np.isnan(left), np.nan, np.where(untestable, 1.0, p))


def correlation_p(correlations: Array, size: Array | float, link_effects: Array) -> Array:
    """Student's test."""
    shares = correlations**2
    return _f_p(shares / link_effects, shares, 1, size - 1 - link_effects)


def anova_p(means: Array, shares: Array, row_effects: Array, size: Array | float) -> Array:
    """The F test of standardised, centred `means`, a group to a row, each at its effective size."""
    held, seen = shares / row_effects, shares > 0
    centre = (held * means).sum(axis=0) / held.sum(axis=0)
    explained, eta2 = (held * (means - centre) ** 2).sum(axis=0), (shares * means**2).sum(axis=0)
    return _f_p(explained, eta2, seen.sum(axis=0) - 1, size - (row_effects * seen).sum(axis=0))


def pearson(counts: Array) -> float:
    """The χ² of a two-way table."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    return float(((counts - expected) ** 2 / expected).sum())


def two_by_two(counts: Array, sizes: Array) -> Array:
    """For groups × categories, each one's table against the rest. `sizes` are the groups'."""
    others, rest = counts.sum(axis=0) - counts, sizes.sum() - sizes
    cells = np.stack([counts, sizes - counts, others, rest - others], axis=-1)
    return np.asarray(np.maximum(cells, 0.0).reshape(*counts.shape, 2, 2))


def hypergeometric(tables: Array) -> tuple[Array, Array]:
    """The two-sided mid-p values and the test values of the first cells of 2 × 2 tables.

    The work is done in logarithms, so test values stay finite and ordered where p underflows.
    """
    logs = np.empty(tables.shape[:-2])
    _log_mid_p(np.ascontiguousarray(tables).reshape(-1, 4), logs.reshape(-1))
    values = -special.ndtri_exp(logs - math.log(2))
    above = tables[..., 0, 0] * tables[..., 1, 1] > tables[..., 0, 1] * tables[..., 1, 0]
    return np.exp(logs), np.where(above, values, -values)


@kernel
def _log_mid_p(tables: Array, logs: Array) -> None:
    for i in range(len(tables)):
        a, b, c, d = tables[i]  # with survey weights they are not whole
        here = -math.lgamma(a + b + c + d + 1)
        for margin in (a + b, c + d, a + c, b + d):
            here += math.lgamma(margin + 1)
        for cell in (a, b, c, d):
            here -= math.lgamma(cell + 1)
        if a * d < b * c:  # turn the table so that the tail lies toward larger a
            a, b, c, d = b, a, d, c
        term, tail = 1.0, 0.0
        while b > 0 and c > 0 and term > 1e-17 * tail:
            term *= b * c / ((a + 1) * (d + 1))
            tail += term
            a, b, c, d = a + 1, b - 1, c - 1, d + 1
        log_p = here + math.log(2 * tail + 1)
        logs[i] = log_p if log_p < 0 else math.log(min(max(2 - math.exp(log_p), 0.5), 1.0))
