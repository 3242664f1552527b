"""Eigenvalues and axes of a symmetric matrix, with null axes removed and the rest made unique."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
from scipy.linalg import eigh_tridiagonal, eigvalsh_tridiagonal, lapack

from factormap.core.batch import Array
from factormap.core.threads import one_blas_thread

EPSILON = float(np.finfo(float).eps)

GRADED = 1e7
"""Ratio of variances past which `eigh`, accurate only next to the largest, loses the small axes."""

TIED = 1e-9
"""Relative gap under which two eigenvalues count as equal."""


def decompose(
    matrix: Array, noise: Array, count: int | None = None, by_columns: bool = True
) -> tuple[Array, Array]:
    """All the non-null eigenvalues, largest first, and the vectors of at least `count` of them.

    `noise` is the variance that rounding alone could give each column. An axis is null when its
    eigenvalue does not exceed the noise of the columns that it is made of. `by_columns` says that
    the matrix is one of covariances, whose diagonal may span many orders of magnitude.
    """
    variances = matrix.diagonal()
    if not (variances > noise).any():
        return np.empty(0), np.empty((len(matrix), 0))
    if by_columns and graded(variances, noise):
        return of_factor(cholesky(matrix, noise))
    if count is not None and len(matrix) > max(64, 4 * count):
        return _first_vectors(matrix, noise.max(), count)
    values, vectors = np.linalg.eigh(matrix)
    values, vectors = values[::-1], vectors[:, ::-1]
    real = values > 16 * EPSILON * values[0] + noise @ vectors**2
    return values[real], vectors[:, real]


def graded(variances: Array, noise: Array) -> bool:
    return bool(variances.max() > GRADED * variances.min(initial=np.inf, where=variances > noise))


def _first_vectors(matrix: Array, noise: float, count: int) -> tuple[Array, Array]:
    """One reduction to tridiagonal form gives every eigenvalue, and only the vectors needed."""
    size, unit = len(matrix), matrix.diagonal().max()
    # BLAS's threads gain little here, and on a busy machine they lose tenfold.
    with one_blas_thread() if size < 2000 else nullcontext():
        reflectors, diagonal, beside, scales, _ = lapack.dsytrd(
            matrix.T / unit, lower=True, lwork=64 * size, overwrite_a=True
        )
        values = eigvalsh_tridiagonal(diagonal, beside, lapack_driver="sterf")[::-1] * unit
        values = values[values > 16 * EPSILON * values[0] + noise]
        if not values.size:
            return values, np.empty((size, 0))
        wanted = (size - tie_end(values, min(count, len(values)) - 1), size - 1)
        vectors = eigh_tridiagonal(diagonal, beside, select="i", select_range=wanted)[1][:, ::-1]
        turned = lapack.dormqr("L", "N", reflectors[1:, :-1], scales, vectors[1:], 64 * size)
        vectors[1:] = turned[0]
    return values, vectors


def cholesky(matrix: Array, noise: Array) -> Array:
    """A factor of the matrix. A column adds to the rank if the others leave it more than noise."""
    at = np.flatnonzero(matrix.diagonal() > noise)
    units = np.sqrt(noise[at])
    scaled = matrix[np.ix_(at, at)] / units / units[:, None]
    triangle, pivots, rank, _ = lapack.dpstrf(scaled, tol=8.0, lower=True)
    factor = np.zeros((len(matrix), max(rank, 1)))
    factor[at[pivots - 1]] = np.tril(triangle)[:, : factor.shape[1]] * units[pivots - 1, None]
    return factor


def of_factor(factor: Array) -> tuple[Array, Array]:
    """The eigenpairs of F Fᵀ, by a Jacobi SVD: it is accurate whatever the units of F's rows."""
    if factor.shape[1] > len(factor):
        factor = np.linalg.qr(factor.T).R.T
    # joba=2: allow for scaled rows and columns; jobv=3: no right vectors.
    roots, vectors, _, work, _, _ = lapack.dgejsv(factor, joba=2, jobu=0, jobv=3, jobr=0, jobp=0)
    values = (roots * work[0] / work[1]) ** 2
    # The rounding error in a small axis's vector would let a large axis swamp its coordinates.
    for _ in range(2):
        scores = factor.T @ vectors
        vectors = vectors - vectors @ (
            np.triu(scores.T @ scores, 1) / np.where(values > 0, values, np.inf)[:, None]
        )
    return values, vectors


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
    axes = np.array(vectors[:, :count])
    following = values[1 : count + 1]
    end = 0
    for axis in np.flatnonzero(following >= values[: len(following)] * (1 - TIED)).tolist():
        if axis >= end:
            end = tie_end(values, axis)
            axes[:, axis:end] = _projections(vectors[:, axis:end], min(end, count) - axis, label)
    sizes = np.abs(axes)
    leading, leaders = sizes >= sizes.max(axis=0) * (1 - 1e-6), sizes.argmax(axis=0)
    for axis in np.flatnonzero(leading.sum(axis=0) > 1).tolist():
        leaders[axis] = min(np.flatnonzero(leading[:, axis]).tolist(), key=label)
    return np.asarray(axes * np.sign(axes[leaders, np.arange(count)]))


def _projections(space: Array, count: int, label: Callable[[int], tuple[str, str]]) -> Array:
    rest, order = space.copy(), np.array(sorted(range(len(space)), key=label))
    directions = np.empty((count, space.shape[1]))
    for direction in directions:
        lengths = np.linalg.norm(rest, axis=1)
        first = order[np.argmax(lengths[order] > 1e-3 * lengths.max())]
        direction[:] = rest[first] / lengths[first]
        rest -= np.outer(rest @ direction, direction)
    return np.asarray(space @ directions.T)
