"""Eigenvalues and axes of a symmetric matrix, with null axes removed and the rest made unique."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from factormap.core.batch import Array

EPSILON = float(np.finfo(float).eps)

GRADED = 1e7
"""Ratio of variances past which `eigh`, accurate only next to the largest, loses the small axes."""

TIED = 1e-9
"""Relative gap under which two eigenvalues count as equal."""


def decompose(matrix: Array, noise: Array) -> tuple[Array, Array]:
    """The non-null eigenvalues of a covariance matrix, largest first, and their vectors.

    `noise` is the variance that rounding alone could give each column. An axis is null when its
    eigenvalue does not exceed the noise of the columns that it is made of.
    """
    variances = matrix.diagonal()
    if variances.max() > GRADED * variances.min():
        values, vectors = _graded(matrix)
        floor = 0.0
    else:
        values, vectors = np.linalg.eigh(matrix)
        values, vectors = values[::-1], vectors[:, ::-1]
        floor = 16 * EPSILON * values[0]
    real = values > floor + noise @ vectors**2
    return values[real], vectors[:, real]


def _graded(matrix: Array) -> tuple[Array, Array]:
    """Decide the rank on the unit-diagonal matrix, then take the Jacobi SVD of its Cholesky factor.

    Both steps keep their relative accuracy whatever the columns' units.
    """
    deviations = np.sqrt(matrix.diagonal())
    unit = matrix / np.outer(deviations, deviations)
    triangle, pivots, rank, _ = lapack.dpstrf(unit, tol=16 * len(unit) * EPSILON, lower=True)
    factor = np.empty((len(unit), rank))
    factor[pivots - 1] = np.tril(triangle)[:, :rank]
    # joba=2: accurate under row and column scaling; jobv=3: no right vectors; jobp=1: pivot rows.
    roots, vectors, _, work, _, _ = lapack.dgejsv(
        factor * deviations[:, None], joba=2, jobu=0, jobv=3, jobr=0, jobp=0
    )
    return (roots * work[0] / work[1]) ** 2, vectors


def tie_end(values: Array, axis: int) -> int:
    """One past the last eigenvalue that equals that of `axis`."""
    return axis + int(np.count_nonzero(values[axis:] >= values[axis] * (1 - TIED)))


def orient(
    values: Array, vectors: Array, count: int, label: Callable[[int], tuple[str, str]]
) -> Array:
    """The first `count` axes, freed of the solver's arbitrary choices.

    Axes with equal eigenvalues are the columns' projections on their common space, taken in label
    order and orthonormalised. On each axis the column that contributes most is then positive, and
    near-ties go to the first label.
    """
    axes = np.empty((len(vectors), count))
    axis = 0
    while axis < count:
        end = tie_end(values, axis)
        space = vectors[:, axis:end]
        if end == axis + 1:
            axes[:, axis] = space[:, 0]
        else:
            rest, order = space.copy(), np.array(sorted(range(len(space)), key=label))
            for tied in range(axis, min(end, count)):
                lengths = np.linalg.norm(rest, axis=1)
                first = order[np.argmax(lengths[order] > 1e-3 * lengths.max())]
                direction = rest[first] / lengths[first]
                axes[:, tied] = space @ direction
                rest -= np.outer(rest @ direction, direction)
        axis = end
    for column in axes.T:
        sizes = np.abs(column)
        leader = min(np.flatnonzero(sizes >= sizes.max() * (1 - 1e-6)).tolist(), key=label)
        column *= np.sign(column[leader])
    return axes
