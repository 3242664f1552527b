"""The CA of the Burt table, which has the axes of the MCA and the squares of its eigenvalues."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from factormap.coding.settings import Settings
from factormap.core.batch import Array
from factormap.errors import DataError
from factormap.methods.mca import Multiple, burt_inertia
from factormap.model import tables
from factormap.model.method import Fit
from factormap.model.solution import Solution


@dataclass(frozen=True, kw_only=True, eq=False)
class Burt(Multiple):
    shows_eigenvalues = False

    def settings(self, arguments: Mapping[str, Any]) -> Settings:
        settings = super().settings(arguments)
        if settings.explanatory or settings.given:
            raise DataError('`explanatory` and `given` columns need variant="indicator".')
        return settings

    def particulars(self, fit: Fit) -> list[str]:
        return ["The Burt table was analysed."]

    def spectrum(self, fit: Fit) -> Array:
        return np.square(fit.in_full.eigenvalues)

    def total_inertia(self, solution: Solution) -> float:
        return burt_inertia(solution)

    def points(self, solution: Solution, at: Array) -> tuple[Array, Array, Array]:
        """A category's row of the Burt table lies at ȳ."""
        points, standard = tables.mean_points(solution, at), super().points(solution, at)[1]
        return points, standard, tables.ratio(points**2, solution.norms[at, None])
