"""The bootstrap. A replicate is a reweighting of the rows, so nothing is read or coded again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array
from factormap.core.threads import in_threads
from factormap.data.settings import check_choice, check_count, check_level
from factormap.errors import DataError
from factormap.interpret.arguments import rows_of, testable
from factormap.interpret.replicates import analysed, own_points
from factormap.interpret.reweighting import resampler
from factormap.interpret.structured import check_plane, ellipse_table, squared_radius
from factormap.methods.base import Analysis
from factormap.methods.variants import of_burt_table
from factormap.results import tables
from factormap.results.roles import Role

MOST_COLUMNS = 1000


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """The replicates of an analysis.

    Attributes
    ----------
    eigenvalues : DataFrame
        Each kept axis's `eigenvalue`, `standard_error`, and the `lower` and `upper` ends of its
        interval: the basic interval on the log scale, which takes out the eigenvalues' bias.
    coordinates : DataFrame
        The model's own categories and variables; a variable has the level "".
    replicates : ndarray
        Replicates × those points × axes. NaN where a replicate lacks a category.
    """

    model: Analysis
    level: float
    eigenvalues: pd.DataFrame
    coordinates: pd.DataFrame
    replicates: Array

    def ellipses(self, axes: tuple[int, int] = (1, 2)) -> pd.DataFrame:
        """A confidence ellipse for each point, with the columns of `factormap.ellipses`."""
        plane = check_plane(self.model, axes)
        centres = self.coordinates.to_numpy()[:, plane]
        errors = self.replicates[:, :, plane] - centres
        seen = (~np.isnan(errors[:, :, 0])).sum(axis=0)
        errors = np.nan_to_num(errors)
        squares = np.einsum("rpa,rpb->pab", errors, errors)
        squares /= np.where(seen > 0, seen, np.nan)[:, None, None]
        return ellipse_table(centres, squares * squared_radius(self.level), self.coordinates.index)

    def __repr__(self) -> str:
        title = f"Bootstrap of {len(self.replicates):,} replicates, {self.level:.0%} intervals"
        return f"{title}\n{self.eigenvalues}"


def bootstrap(
    model: Analysis,
    X: Any,
    replicates: int = 1000,
    *,
    level: float = 0.95,
    align: str = "axes",
    seed: int = 0,
    sample_weight: Any = None,
) -> Bootstrap:
    """Intervals for the eigenvalues, and ellipses for the categories and variables.

    Parameters
    ----------
    X : table
        The rows that were fitted.
    align : {"axes", "procrustes"}
        Match each replicate's axes to the model's by order and sign; or also rotate them, which
        leaves out the uncertainty about their direction within the kept space.
    """
    solution, plan = testable(model), model._plan
    check_count("seed", seed, 0)
    check_count("replicates", replicates, 2)
    check_level(level)
    check_choice("align", align, ["axes", "procrustes"])
    if (
        of_burt_table(solution)
        or plan.masses
        or solution.imputer
        or len(solution.margins.keys) > MOST_COLUMNS
    ):
        raise DataError(
            "`bootstrap` takes neither the Burt and joint variants, frequency groups, imputation, "
            f"nor more than {MOST_COLUMNS:,} columns and categories."
        )
    data, sample_weight = rows_of(model, X, sample_weight)
    model._rows.check(data, sample_weight)
    table, placer = model._rows.weighted(data, sample_weight)
    table.settle(placer.coder.names)
    resample = resampler(model, table, placer.coder, seed)
    shown = solution.columns.where(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY)

    def replicate(random: np.random.Generator) -> tuple[Array, Array]:
        return analysed(model, resample(random), shown, align == "procrustes")

    found = in_threads(replicate, np.random.default_rng(seed).spawn(replicates))
    values, points = (np.array(part) for part in zip(*found, strict=True))
    keys = [(name, own or "") for name, own in (solution.margins.keys[j] for j in shown)]
    intervals = _intervals(solution.eigenvalues[: solution.count], values, level)
    return Bootstrap(
        model,
        level,
        pd.DataFrame(intervals, solution.dimensions),
        tables.on_axes(own_points(model, shown), tables.category_index(list(keys))),
        points,
    )


def _intervals(own: Array, replicates: Array, level: float) -> dict[str, Array]:
    """An axis that too many replicates lack is left without a bound."""
    high, low = np.quantile(replicates / own, [(1 + level) / 2, (1 - level) / 2], axis=0)
    return {
        "eigenvalue": own,
        "standard_error": replicates.std(axis=0, ddof=1),
        "lower": tables.ratio(own, high),
        "upper": np.where(low > 0, tables.ratio(own, low), np.inf),
    }
