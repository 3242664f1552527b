"""Varimax rotation."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.errors import DataError
from factormap.methods.base import Analysis
from factormap.results.tables import ratio


@dataclass(frozen=True)
class Rotation:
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


def varimax(model: Analysis, normalize: bool = True) -> Rotation:
    """Turn the kept axes so that each numeric variable loads on as few of them as possible.

    Parameters
    ----------
    model : fitted PCA, FAMD or MFA
    normalize : bool, default=True
        Give each variable the same say, however well the axes represent it (Kaiser).
    """
    coordinates = model.variables_.coordinates
    if coordinates.empty:
        raise DataError("`varimax` rotates active numeric variables, and this model has none.")
    loadings = coordinates.to_numpy()
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    rotation = _rotation(ratio(loadings, lengths) if normalize else loadings / lengths.max())
    rotation = rotation[:, np.argsort(-np.square(loadings @ rotation).sum(axis=0), kind="stable")]
    rotated = loadings @ rotation
    rotation *= np.where(rotated.max(axis=0) >= -rotated.min(axis=0), 1, -1)
    factors = [f"factor{k + 1}" for k in range(len(rotation))]
    turn = pd.DataFrame(rotation, coordinates.columns, factors)
    return Rotation(coordinates @ turn, turn, ((coordinates @ turn) ** 2).sum().rename("variance"))


def _rotation(loadings: Array) -> Array:
    """Kaiser's method: turn each plane in turn by its best angle, until none needs turning."""
    count = len(loadings)
    both = np.vstack([loadings, np.eye(loadings.shape[1])])
    for _ in range(5000):
        largest = 0.0
        for a, b in combinations(range(both.shape[1]), 2):
            plane = both[:, a] + 1j * both[:, b]
            squares = plane[:count] ** 2
            spread = np.square(squares - squares.mean()).sum()
            angle = np.angle(spread) / 4 if abs(spread) > 1e-14 else 0.0
            turned = plane * np.exp(-1j * angle)
            both[:, a], both[:, b], largest = turned.real, turned.imag, max(largest, abs(angle))
        if largest < 1e-12:
            break
    return both[count:]
