"""The leading eigenpairs of a large symmetric operator, converged to rounding.

This is block Lanczos with full reorthogonalisation and thick restarts. ARPACK works on one vector
at a time: it reads the table once for each, and can miss the copies of a repeated eigenvalue.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from factormap.core.batch import Array
from factormap.core.solver import EPSILON, tie_end
from factormap.errors import DataError

Operator = Callable[[Array], Array]

BLOCK = 8
RESIDUAL = 1e-11
"""A pair has converged when |A v − λ v| is under this fraction of λ."""
RANGE = 1e-4
"""Eigenvalues under this fraction of the largest are sought again with the large ones removed."""
MOST_STEPS = 5000
PATIENCE = 30
"""Steps without progress after which the residuals have stalled."""


class Pairs(NamedTuple):
    values: Array
    vectors: Array


Solver = Callable[[Operator, Array, Array, int], Pairs | None]


def leading(operator: Operator, order: Array, noise: Array, count: int) -> Pairs:
    """At least `count` eigenpairs, unless the rank is lower. `order` sorts the columns by label."""
    size = len(order)
    values, vectors = np.empty(0), np.empty((size, 0))
    while len(values) < min(count, size):

        def deflated(block: Array, found: Array = vectors) -> Array:
            return _without(operator(_without(block, found)), found)

        wanted, rounding = count - len(values), 64 * EPSILON * values.max(initial=0)
        found = _run(deflated, _start(order, BLOCK, 0), wanted, MOST_STEPS, rounding)
        if found is not None and _much_tied(found.values):
            # Starting from the first columns makes the block see their projections, which are the
            # axes that `orient` chooses.
            start = _start(order, wanted + BLOCK, 8 * BLOCK + wanted)
            found = _run(deflated, start, wanted, MOST_STEPS, rounding)
        if found is None:
            raise DataError(
                f"The first {count} axes did not converge: their eigenvalues are all but equal. "
                "Ask for fewer with `n_components`."
            )
        real = found.values > noise @ found.vectors**2
        values = np.append(values, found.values[real])
        vectors = np.hstack([vectors, found.vectors[:, real]])
        if not real.all():
            break
    return Pairs(values, vectors)


def leading_if_plain(operator: Operator, order: Array, noise: Array, count: int) -> Pairs | None:
    """As `leading`, unless that would take longer than a dense solver, or be less sure."""
    found = _run(operator, _start(order, BLOCK, 0), count, len(order) // 20)
    if found is None or len(found.values) < count or _much_tied(found.values):
        return None
    return found if (found.values > noise @ found.vectors**2).all() else None


def _much_tied(values: Array) -> bool:
    """A block sees only as many tied axes as it has vectors."""
    return any(tie_end(values, axis) - axis >= BLOCK for axis in range(len(values)))


def _without(block: Array, vectors: Array) -> Array:
    for _ in range(2 * bool(vectors.size)):  # twice is enough for full accuracy
        block = block - vectors @ (vectors.T @ block)
    return block


def _start(order: Array, random: int, columns: int) -> Array:
    """Seeded vectors, after the unit vectors of the first columns."""
    size = len(order)
    start = np.empty((size, min(size, columns + random)))
    start[order] = np.random.default_rng(0).standard_normal(start.shape)
    start[order, :columns] = np.eye(size, min(columns, size))
    return np.linalg.qr(start)[0]


def _run(
    operator: Operator, block: Array, count: int, steps: int, rounding: float = 0.0
) -> Pairs | None:
    """None if the `steps` run out. Residuals that stall under `rounding` have converged."""
    size, width = block.shape
    kept = count + 2 * width
    most = min(size, max(2 * kept + 4 * width, min(24 * width, 2**22 // size)))
    basis, projected, used = np.empty((most, size)), np.zeros((most, most)), 0
    next_look, record, record_step = 0, np.inf, 0
    for step in range(steps):
        new = slice(used, used + width)
        basis[new], used = block.T, new.stop
        known, rest = basis[:used], np.ascontiguousarray(operator(block).T)
        projected[new, :used] = overlaps = rest @ known.T
        rest -= overlaps @ known
        squares, width = rest @ rest.T, min(width, size - used)
        full = used + width > most
        if step >= next_look or full or not width:
            values, ritz = np.linalg.eigh(projected[:used, :used], "L")
            values, ritz = values[::-1], ritz[:, ::-1]
            residuals = np.sqrt(np.abs(((squares @ ritz[new]) * ritz[new]).sum(axis=0)))
            wanted, excess = _progress(values, residuals, count)
            if (excess <= 1 and used >= count + width) or not width or values[0] <= 0:
                return Pairs(values[:wanted], known.T @ ritz[:, :wanted])
            if excess < record / 2:
                record, record_step = excess, step
            elif step > record_step + PATIENCE and residuals[:wanted].max() <= rounding:
                return Pairs((values * (values > rounding))[:wanted], known.T @ ritz[:, :wanted])
            # That eigenproblem costs as much as a step, and a step gains a few digits at most.
            next_look = step + 1 + int(np.log10(max(excess, 1)) / 3.5)
        block = _next_block(rest, squares, known, width)
        if full:
            used = min(kept, most - width)
            basis[:used] = ritz[:, :used].T @ known
            projected[:] = 0.0
            projected[:used, :used] = np.diag(values[:used])
    return None


def _progress(values: Array, residuals: Array, count: int) -> tuple[int, float]:
    """How many pairs this run is to find, and their worst residual over what is allowed."""
    last = min(count, int(np.count_nonzero(values > RANGE * values[0]))) - 1
    wanted = max(1, tie_end(values, max(last, 0)))
    allowed = RESIDUAL * values[: wanted + 1] + 64 * EPSILON * values[0]
    # The next pair need only be shown not to tie with the last.
    allowed[wanted:] += values[wanted - 1] - values[wanted : wanted + 1]
    return wanted, float((residuals[: wanted + 1] / np.maximum(allowed, 1e-150)).max())


def _next_block(rest: Array, squares: Array, known: Array, width: int) -> Array:
    """Orthonormal directions that span `rest` and are new; seeded ones where it has run out."""
    spread, mixes = np.linalg.eigh(squares)
    if width == len(rest) and spread[0] > 1e-12 * spread[-1] > 0:
        rest = (mixes / np.sqrt(spread)).T @ rest
        rest -= (rest @ known.T) @ known
        spread, mixes = np.linalg.eigh(rest @ rest.T)
        if spread[0] > 0.25:
            return np.asarray(rest.T @ (mixes / np.sqrt(spread)))
    block = np.linalg.svd(rest.T, full_matrices=False)[0][:, :width]
    block += EPSILON * np.random.default_rng(len(known)).standard_normal(block.shape)
    for _ in range(3):
        block = np.linalg.qr(_without(block, known.T))[0]
    return np.asarray(block)
