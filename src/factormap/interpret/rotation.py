"""Varimax rotation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel
from factormap.errors import DataError
from factormap.model import tables
from factormap.model.model import Fitted, model_of
from factormap.model.overview import Summarised
from factormap.model.roles import Role

MOST_SHOWN = 60


@dataclass(frozen=True, repr=False)
class Rotation(Summarised):
    """Rotated factors, in decreasing order of variance.

    Attributes
    ----------
    loadings : DataFrame
        Variables × factors.
    rotation : DataFrame
        Axes × factors, orthogonal. The rows' `scores` times this are their factor scores.
    variance : Series
        The sum of each factor's squared loadings.
    """

    loadings: pd.DataFrame
    rotation: pd.DataFrame
    variance: pd.Series

    def overview(self) -> tuple[str, pd.DataFrame, list[str]]:
        variances = ", ".join(f"{name} {own:.3f}" for name, own in self.variance.items())
        shown = self.loadings.head(MOST_SHOWN).round(3)
        cut = [f"The first {len(shown)} of {len(self.loadings):,} variables."]
        notes = [f"Variances: {variances}.", *cut * (len(shown) < len(self.loadings))]
        return "Loadings after a varimax rotation", shown, notes


def varimax(model: Fitted, normalize: bool = True) -> Rotation:
    """Turn the kept axes so that each numeric variable loads on as few of them as possible.

    Parameters
    ----------
    model : fitted PCA, FAMD or MFA
    normalize : bool, default=True
        Give each variable the same say, however well the axes represent it (Kaiser).
    """
    model = model_of(model)
    solution = model.solution
    at = model.fit.numbers(Role.ACTIVE, counts=False)
    if not at.size:
        raise DataError("`varimax` rotates active numeric variables, and this model has none.")
    loadings = tables.standardised(solution, at)
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    scaled = tables.ratio(loadings, lengths) if normalize else loadings / lengths.max()
    _turn(scaled.T.copy(), turned := np.eye(solution.count))
    rotated = loadings @ turned.T
    variance = np.square(rotated).sum(axis=0)
    signs = np.where(rotated.max(axis=0) >= -rotated.min(axis=0), 1, -1)
    order = np.argsort(-variance, kind="stable")
    factors = pd.Index([f"factor{k + 1}" for k in range(solution.count)])
    variables = tables.variable_index(solution.columns.names(at))
    return Rotation(
        pd.DataFrame((rotated * signs)[:, order], variables, factors),
        pd.DataFrame((turned.T * signs)[:, order], solution.dimensions, factors),
        pd.Series(variance[order], factors, name="variance"),
    )


@kernel
def _turn(loadings: Array, rotation: Array) -> None:
    """Kaiser's method: turn each plane by its best angle, until none needs turning.

    Both arrays have a row for each factor.
    """
    count, variables = loadings.shape
    for _ in range(5000):
        largest = 0.0
        for a in range(count):
            for b in range(a + 1, count):
                squares = fourths = 0j
                for j in range(variables):
                    square = complex(loadings[a, j], loadings[b, j]) ** 2
                    squares, fourths = squares + square, fourths + square * square
                spread = fourths - squares * squares / variables
                angle = np.angle(spread) / 4 if abs(spread) > 1e-14 * variables else 0.0
                cos, sin, largest = np.cos(angle), np.sin(angle), max(largest, abs(angle))
                for rows in loadings, rotation:
                    for j in range(rows.shape[1]):
                        x, y = rows[a, j], rows[b, j]
                        rows[a, j], rows[b, j] = cos * x + sin * y, cos * y - sin * x
        if largest < 1e-12:
            break
