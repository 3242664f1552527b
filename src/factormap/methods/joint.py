"""Joint correspondence analysis: a fit of the Burt table's off-diagonal blocks alone.

A diagonal block crosses a question with itself, and inflates the inertia. Each round replaces those
blocks by what the first axes rebuild of them, and finds the axes again.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from factormap.core.batch import Array
from factormap.core.covariance import Spectrum
from factormap.core.rows import FEW
from factormap.core.solver import decompose, orient
from factormap.errors import DataError, Note
from factormap.methods.burt import Burt
from factormap.model import tables
from factormap.model.describing import describe
from factormap.model.diagram import Diagram, Problem
from factormap.model.method import Fit
from factormap.model.solution import Solution

MOST_ROUNDS = 10_000


@dataclass(frozen=True)
class Refit:
    """Of the Burt table with its diagonal blocks refitted."""

    roots: Array
    total: float
    norms: Array
    """The squared distances of its active categories."""
    explained: float

    def signed(self, signs: Array) -> Self:
        return replace(self, roots=self.roots[: len(signs)])


@dataclass(frozen=True, kw_only=True, eq=False)
class Joint(Burt):
    values = (*Burt.values, "explained_share")

    def solution(self, problem: Problem) -> Solution:
        diagram, count = self.diagram(problem), self.n_components
        metric = diagram.metric
        active, margins = problem.columns.active, problem.columns.margins
        names, questions = problem.columns.by_variable(active)
        if count is None or len(names) < 2 or len(active) > FEW:
            raise DataError(
                'variant="joint" needs a number in `n_components`, two questions or more, and at '
                f"most {FEW:,} active categories."
            )
        root = metric.root(active)
        own = questions[:, None] == questions
        burt = problem.covariance.block(active, active) * root * root[:, None]
        between = np.square(burt[~own]).sum()
        if between < 1e-20:
            raise DataError(
                "The questions are independent, so a joint analysis has nothing to fit."
            )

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
                f"The joint analysis was still moving after {MOST_ROUNDS:,} rounds, as happens "
                "when the questions cannot support so many axes. Lower `n_components`."
            )
            notes.append(Note(text, warns=True))

        row_variances = ((burt @ axes) * axes).sum(axis=0)
        solution = self.described(problem, diagram, Spectrum(row_variances, axes))
        squares, missed = np.square(refitted).sum(axis=0), np.square((burt - fitted)[~own]).sum()
        norms = squares / metric.weight[active]
        refit = Refit(values[:rank], float(squares.sum()), norms, float(1 - missed / between))
        return replace(solution, notes=notes, details=refit)

    def described(self, problem: Problem, diagram: Diagram, axes: Spectrum) -> Solution:
        return describe(problem, diagram, axes, eigen=False)

    def particulars(self, fit: Fit) -> list[str]:
        return ["The off-diagonal blocks of the Burt table were fitted (joint analysis)."]

    def spectrum(self, fit: Fit) -> Array:
        return self.adjusted(fit.solution)

    def total_inertia(self, solution: Solution) -> float:
        return _refit(solution).total

    def points(self, solution: Solution, at: Array) -> tuple[Array, Array, Array]:
        if not np.array_equal(at, solution.columns.active):
            return super().points(solution, at)
        refit, standard = _refit(solution), solution.axes / np.sqrt(solution.weight[at, None])
        points = standard * refit.roots
        return points, standard, tables.ratio(points**2, refit.norms[:, None])

    def has_rates(self, solution: Solution) -> bool:
        return False

    def adjusted(self, solution: Solution) -> Array:
        """The refitted table leaves nothing to adjust."""
        return np.square(_refit(solution).roots)

    def explained_share(self, fit: Fit) -> float:
        """The share of the inertia between questions that the axes fit."""
        return _refit(fit.solution).explained


def _refit(solution: Solution) -> Refit:
    assert isinstance(solution.details, Refit)
    return solution.details
