"""The tests behind the descriptions. A test value is a standard normal deviate."""

import math

import numpy as np
from scipy import special

from factormap.core.batch import Array
from factormap.core.machine import kernel


def normal_p(values: Array) -> Array:
    """Two-sided."""
    return np.asarray(2 * special.ndtr(-np.abs(values)))


def explained_p(shares: Array, fitted: Array | float, size: Array | float) -> Array:
    """The F test of a share of variance that `fitted` parameters explain; with one, Student's."""
    left = np.asarray(size - fitted - 1, dtype=float)
    testable = (left > 0) & (np.asarray(fitted) > 0)
    p = special.betainc(
        np.where(testable, left, 1) / 2, np.maximum(fitted, 1) / 2, 1 - np.clip(shares, 0, 1)
    )
    return np.where(testable, p, 1.0)


def hypergeometric(both: Array, first: Array, second: Array, size: float) -> tuple[Array, Array]:
    """The two-sided mid-p value and the test value of an overlap between two sets.

    The work is done in logarithms, so test values stay finite and ordered where p underflows.
    """
    logs = np.empty(len(both))
    _log_mid_p(both, first, second, size, logs)
    values = -special.ndtri_exp(logs - math.log(2))
    return np.exp(logs), np.where(both * size > first * second, values, -values)


@kernel
def _log_mid_p(both: Array, first: Array, second: Array, size: float, logs: Array) -> None:
    for i in range(len(both)):
        # The four cells of the two-way table. With survey weights they are not whole.
        a, b, c = both[i], max(first[i] - both[i], 0.0), max(second[i] - both[i], 0.0)
        d = max(size - a - b - c, 0.0)
        here = -math.lgamma(size + 1)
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
