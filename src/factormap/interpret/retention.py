"""How many axes to keep."""

import numpy as np
import pandas as pd

from factormap.arguments import check_count, check_level
from factormap.core.batch import Array
from factormap.core.rows import FEW
from factormap.core.threads import in_threads
from factormap.errors import DataError
from factormap.interpret.arguments import testable
from factormap.model.cloud import Tables
from factormap.model.model import Fitted, model_of
from factormap.model.solution import Solution, dimensions


def select_axes(
    model: Fitted, replicates: int = 200, *, level: float = 0.95, seed: int = 0
) -> Tables:
    """Compare the eigenvalues with three thresholds. No rows are needed.

    Kaiser's is the mean eigenvalue. The broken stick's is the expected length of the pieces of the
    total inertia, cut at random. Parallel analysis takes the `level` quantile of the eigenvalues of
    simulated tables with the same size and margins, but independent variables.

    Returns
    -------
    Tables
        `thresholds` for each axis, and for each rule the `counts` of axes before the first failure.
    """
    model = model_of(model)
    solution = testable(model)
    check_count("seed", seed, 0)
    check_count("replicates", replicates, 1)
    check_level(level)
    plain = model.method.shows_eigenvalues and not (model.plan.masses or solution.constraint)
    if not plain or len(solution.columns.active) > FEW:
        raise DataError(
            "`select_axes` takes neither the Burt and joint variants, frequency groups, "
            f"explanatory or given columns, nor more than {FEW:,} active columns and categories."
        )
    values, total = model.fit.in_full.eigenvalues, solution.total_inertia
    counts = model.plan.settings.counts
    spectra = [np.ones(1)] * len(values) if counts else _own_spectra(solution)
    width = sum(map(len, spectra))

    def simulate(random: np.random.Generator) -> Array:
        found = (
            _independent_counts(solution, random)
            if counts
            else _independent(solution, spectra, random)
        )
        return np.pad(found, (0, len(values)))[: len(values)]

    draws = in_threads(simulate, np.random.default_rng(seed).spawn(replicates))
    pieces = min(width, solution.margins.sample.rows - 1)
    stick = np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces
    rules = {
        "kaiser": np.full(len(values), total / width),
        "broken_stick": total * stick[: len(values)],
        "parallel": np.quantile(draws, level, axis=0),
    }
    kept = {name: int(np.cumprod(values > own * (1 + 1e-9)).sum()) for name, own in rules.items()}
    return Tables(
        "Axes to keep",
        counts=pd.Series(kept, name="axes"),
        thresholds=pd.DataFrame({"eigenvalue": values} | rules, dimensions(len(values))),
    )


def _own_spectra(solution: Solution) -> list[Array]:
    """The eigenvalues that each active variable has on its own."""
    active, margins, spectra = solution.columns.active, solution.margins, []
    names, codes = solution.columns.by_variable(active)
    for q in range(len(names)):
        at, root = active[codes == q], solution.root[codes == q]
        shares = margins.centre[at]
        own = (
            np.diag(margins.variance[at])
            if margins.is_number[at[0]]
            else np.diag(shares) - np.outer(shares, shares)
        )
        values = np.linalg.eigvalsh(own * root * root[:, None]) * solution.inflation
        spectra.append(values[values > 1e-9 * values[-1]])
    return spectra


def _wishart_factor(freedom: float, width: int, random: np.random.Generator) -> Array:
    """F such that FᵀF is like the cross-products of normal rows, however many (Bartlett)."""
    if freedom < width:
        return random.standard_normal((max(1, round(freedom)), width))
    factor = np.triu(random.standard_normal((width, width)), 1)
    return np.asarray(factor + np.diag(np.sqrt(random.chisquare(freedom - np.arange(width)))))


def _independent(solution: Solution, spectra: list[Array], random: np.random.Generator) -> Array:
    """Chance relates the variables, while each keeps its own spectrum, as under a permutation."""
    factor = _wishart_factor(solution.size - 1, sum(map(len, spectra)), random)
    factor /= np.linalg.norm(factor, axis=0)
    for own in np.split(factor, np.cumsum([len(values) for values in spectra])[:-1], axis=1):
        if 1 < own.shape[1] <= len(own):
            own[:] = np.linalg.qr(own).Q
    factor *= np.sqrt(np.concatenate(spectra))
    return np.linalg.eigvalsh(factor @ factor.T)[::-1]


def _independent_counts(solution: Solution, random: np.random.Generator) -> Array:
    """Under independence, n times the eigenvalues of a CA are those of a Wishart matrix."""
    width = len(solution.columns.active) - (
        solution.margins.mean[solution.columns.active].sum() > 1 - 1e-9
    )
    factor = _wishart_factor(solution.margins.sample.rows - 1, int(width), random)
    return np.asarray(np.linalg.eigvalsh(factor @ factor.T)[::-1] / solution.size)
