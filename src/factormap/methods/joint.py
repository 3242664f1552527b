"""Joint correspondence analysis: a fit of the Burt table's off-diagonal blocks alone.

A diagonal block crosses a question with itself, and inflates the inertia. Each round replaces those
blocks by what the first axes rebuild of them, and finds the axes again.
"""

from dataclasses import replace

import numpy as np

from factormap.core.covariance import Spectrum
from factormap.core.rows import FEW
from factormap.core.solver import decompose, orient
from factormap.errors import DataError, Note
from factormap.results.solution import Metric, Problem, Solution

MOST_ROUNDS = 10_000


def solve(problem: Problem, metric: Metric, count: int | None) -> Solution:
    active, margins = problem.columns.active, problem.columns.margins
    names, questions = problem.columns.by_variable(active)
    if count is None or len(names) < 2 or len(active) > FEW:
        raise DataError(
            'variant="joint" needs a number in `n_components`, two questions or more, and at most '
            f"{FEW:,} active categories."
        )
    root = metric.root(active)
    own = questions[:, None] == questions
    burt = problem.covariance.block(active, active) * root * root[:, None]
    between = np.square(burt[~own]).sum()
    if between < 1e-20:
        raise DataError("The questions are independent, so a joint analysis has nothing to fit.")

    refitted, noise, notes = burt.copy(), problem.noise[active] * root**2, []
    for _ in range(MOST_ROUNDS):
        values, vectors = decompose(refitted, noise, count, by_columns=False)
        rank = min(count, len(values))
        axes = orient(values, vectors, rank, lambda j: margins.label(active[j]))
        fitted = (axes * values[:rank]) @ axes.T
        moved = np.abs(fitted - refitted)[own].max()
        refitted[own] = fitted[own]
        if moved < 1e-13:
            break
    else:
        text = (
            f"The joint analysis was still moving after {MOST_ROUNDS:,} rounds, as happens when "
            "the questions cannot support so many axes. Lower `n_components`."
        )
        notes.append(Note(text, warns=True))

    row_variances = ((burt @ axes) * axes).sum(axis=0)
    solution = problem.describe(metric, Spectrum(row_variances, axes), exact=False)
    squares = np.square(refitted).sum(axis=0)
    extras = {
        "roots": values[:rank],
        "total": np.array(squares.sum()),
        "norms": squares / metric.weight[active],
        "explained": np.array(1 - np.square((burt - fitted)[~own]).sum() / between),
    }
    return replace(solution, notes=solution.notes + notes, extras=extras)
