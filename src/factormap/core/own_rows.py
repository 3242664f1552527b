"""The axes over the rows in which a supplementary number is present.

There they are correlated, so a number's squared correlations with them may sum to more than 1.
"""

import numpy as np

from factormap.core.batch import Array


def products(coordinates: Array, weights: Array) -> Array:
    """The weighted cross-products of a column of ones and the coordinates. Chunks add up."""
    rows = np.column_stack([np.ones(len(weights)), coordinates]) * np.sqrt(weights)[:, None]
    return np.asarray(rows.T @ rows)


def covariances(products: Array) -> Array:
    means = products[0, 1:] / products[0, 0]
    return np.asarray(products[1:, 1:] / products[0, 0] - np.outer(means, means))


def regress(axes: Array, links: Array, noise: float) -> tuple[Array, Array]:
    """Some variables' correlations with the axes, and what each axis adds to their R².

    `axes` holds the axes' covariances, and `links` the standardised variables' with them. This is
    Cholesky's factorisation, in which an axis that the earlier ones explain adds nothing.
    """
    count, spreads = len(axes), np.sqrt(np.where(axes.diagonal() > noise, axes.diagonal(), np.inf))
    factor = np.vstack([axes, links])
    for j in range(count):
        left = factor[j:, j] - factor[j:, :j] @ factor[j, :j]
        factor[j:, j] = left / np.sqrt(left[0]) if left[0] > noise else 0.0
    return links / spreads, np.square(factor[count:])
