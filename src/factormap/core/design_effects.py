"""What survey weights do to the variance of a test.

Kish's N = (Σw)²/Σw² is right for the whole table's mean alone. Rows that hold the share p of Σw and
q of Σw² have the effective size N p/e, where e = q/p is their *row effect*. A column's correlation
with independent noise has the variance d/(N − 1), where d is its *link effect*: the column's
variance under the squared weights, over its variance. Equal weights make both effects 1.
"""

import numpy as np

from factormap.core.batch import Array


def effect(weighted: Array, plain: Array) -> Array:
    """A ratio of two variances or shares, which is 1 where either has nothing to measure."""
    known = (weighted > 0) & (plain > 0)
    return np.asarray(np.divide(weighted, plain, np.ones(known.shape), where=known))


def link_effect(share: Array, squared_share: Array) -> Array:
    """Of a group's indicator. It amounts to Var(ȳₖ − ȳ) = σ² (Sₖ (1/Wₖ − 1/W)² + (S − Sₖ)/W²)."""
    rest, squared_rest = np.maximum(1 - share, 0.0), np.maximum(1 - squared_share, 0.0)
    return effect(squared_share * rest**2 + squared_rest * share**2, share * rest)


def v_test(correlations: Array, size: Array | float, link_effects: Array) -> Array:
    """The standard normal deviate of a group's mean, from the correlation of its indicator."""
    return np.asarray(correlations * np.sqrt(np.maximum(size - 1, 0.0) / link_effects))


def effective_counts(weights: Array, squared: Array) -> Array:
    """Two-way tables, on the last two axes, from each cell's Σw and Σw².

    Each row and then each column is rescaled to its own effective size. That keeps the odds ratios,
    and makes a cell's variance its expectation, as for counts.
    """
    for axis in -1, -2:
        unit = effect(squared.sum(axis, keepdims=True), weights.sum(axis, keepdims=True))
        weights, squared = weights / unit, squared / unit**2
    return weights
