"""Typicality and homogeneity: whether a group's mean point is off the centre, or another's."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from factormap.core.batch import Array, Name
from factormap.errors import DataError, suggestion
from factormap.interpret.arguments import described
from factormap.interpret.axes import by_axis
from factormap.interpret.grouping import Groupable
from factormap.interpret.significance import normal_p
from factormap.interpret.structured import Subclouds
from factormap.model import tables
from factormap.model.model import Fitted, Model, model_of
from factormap.model.roles import SHOWN

MOST_COMPARED = 1000


class MeanPoints(NamedTuple):
    """Some groups that make up a cloud."""

    index: pd.Index
    points: Array
    centre: Array
    covariance: Array
    """That of the whole cloud."""
    shares: Array
    sizes: Array
    """The observations that each stands for: with survey weights, its (Σw)²/Σw²."""
    size: float

    @classmethod
    def of(cls, model: Model, X: Any, by: Any, variable: Any, sample_weight: Any) -> MeanPoints:
        if by is not None and variable is not None:
            raise DataError("Give the groups as `by` or as `variable`, and not both.")
        by = variable if by is None else by
        if X is not None and by is not None:
            return cls._of_rows(model, X, by, sample_weight)
        X = by if X is None else X
        if (
            X is None
            or isinstance(X, Groupable | list)
            or (np.ndim(X) > 0 and not isinstance(X, tuple))
        ):
            raise DataError(
                "Give a variable of the model, or else the table and then its groups, as in "
                "(model, X, clusters)."
            )
        if sample_weight is not None:
            raise DataError("`sample_weight` needs the table. A variable has the model's weights.")
        return cls._of_variable(model, X)

    @classmethod
    def _of_variable(cls, model: Model, variable: Name) -> MeanPoints:
        solution = described(model)
        columns, margins = solution.columns, solution.margins
        levels = columns.where(*SHOWN, numbers=False)
        if not (at := levels[[name == variable for name in columns.names(levels)]]).size:
            known = columns.variables(*SHOWN, numbers=False)
            raise DataError(
                f"The model has no categorical variable {variable!r}. "
                f"{suggestion(variable, known)} `with_supplementary` adds one."
            )
        return cls(
            tables.category_index([margins.keys[j] for j in at.tolist()]).droplevel("variable"),
            tables.mean_points(solution, at),
            np.zeros(solution.count),
            solution.coefficients.T @ solution.covariances[columns.active],
            margins.centre[at],
            solution.size * margins.centre[at] / margins.row_effects[at],
            solution.size,
        )

    @classmethod
    def _of_rows(cls, model: Model, X: Any, by: Any, sample_weight: Any) -> MeanPoints:
        count, known = model.n_components, not np.isnan(described(model).size)
        pairs = np.array(list(product(range(count), repeat=2)))
        clouds = Subclouds.of(model, X, by, sample_weight, pairs)
        shares, sizes = clouds.weights / clouds.weights.sum(), clouds.sizes(model)
        gaps = clouds.means - (centre := shares @ clouds.means)
        covariance = (shares @ clouds.covariances).reshape(count, count) + gaps.T * shares @ gaps
        index = pd.Index([" × ".join(group) for group in clouds.groups], name="level")
        index = index.astype(int) if clouds.grouping.numbered else index
        size = 1 / (shares**2 / sizes).sum() if known else np.nan
        return cls(index, clouds.means, centre, covariance, shares, sizes, size)

    def tested(self, index: pd.Index, gaps: Array, noise: Array, axes: Any) -> pd.DataFrame:
        """Some differences of points, each with the variance that a unit noise would give it."""
        at = _positions(axes, len(self.centre))
        covariance, gaps = self.covariance[np.ix_(at, at)], gaps[:, at]
        squares = (gaps @ np.linalg.pinv(covariance, hermitian=True) * gaps).sum(axis=1)
        values = tables.ratio(squares, self.inflated(noise))
        table = {"distance": np.sqrt(squares), "statistic": values, "df": len(at)}
        return pd.DataFrame(table | {"p_value": special.chdtrc(len(at), values)}, index)

    def scaled(self, gaps: Array) -> Array:
        return tables.ratio(gaps, np.sqrt(np.maximum(self.covariance.diagonal(), 0.0)))

    def inflated(self, noise: Array) -> Array:
        return noise * self.size / (self.size - 1)


def _positions(axes: Any, count: int) -> list[int]:
    listed = list(axes) if np.iterable(axes) else [axes]
    if not listed or len(set(listed) & {*range(1, count + 1)}) < len(listed):
        raise DataError(f"`axes` takes different axes from 1 to {count}; got {axes!r}.")
    return [int(axis) - 1 for axis in listed]


def typicality(
    model: Fitted,
    X: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    *,
    axes: Any = None,
    variable: Name | None = None,
) -> pd.DataFrame:
    """Whether each group's mean point differs from the centre more than a random subset's.

    Parameters
    ----------
    X, by : table; and a column name, two to cross, a fitted `HCPC`, or a label for each row
    variable : a categorical variable of the model
        It needs no table, and may stand in the place of `X`.
    axes : ints, optional
        Test these axes together, such as the plane ``(1, 2)``.

    Returns
    -------
    DataFrame
        By axis and group: the `mean`, the normal `statistic` and its `p_value`. With `axes`, by
        group: the Mahalanobis `distance`, the χ² `statistic`, its `df` and its `p_value`.
    """
    groups = MeanPoints.of(model_of(model), X, by, variable, sample_weight)
    gaps, own = groups.points - groups.centre, groups.shares**2 / groups.sizes
    noise = own * (1 / groups.shares - 1) ** 2 + np.maximum(1 / groups.size - own, 0.0)
    noise[groups.shares > 1 - 1e-12] = 0.0  # the whole cloud is its own centre
    if axes is not None:
        return groups.tested(groups.index, gaps, noise, axes)
    values = tables.ratio(groups.scaled(gaps), np.sqrt(groups.inflated(noise))[:, None])
    found = {"mean": groups.points, "statistic": values, "p_value": normal_p(values)}
    return by_axis(groups.index, "statistic", **found)


def homogeneity(
    model: Fitted,
    X: Any = None,
    by: Any = None,
    sample_weight: Any = None,
    *,
    axes: Any = None,
    variable: Name | None = None,
) -> pd.DataFrame:
    """Whether the mean points of each two groups differ. The arguments are those of `typicality`.

    On an axis, the statistic is |ȳ − ȳ′| / √(λ N/(N − 1) · (1/n + 1/n′)), and the scaled
    `deviation` is (ȳ − ȳ′)/√λ. With survey weights, n is the group's own (Σw)²/Σw².
    """
    groups = MeanPoints.of(model_of(model), X, by, variable, sample_weight)
    if (count := len(groups.index)) > MOST_COMPARED:
        raise DataError(f"There are {count:,} categories, too many to compare in pairs.")
    first, second = np.triu_indices(count, 1)
    sides = [groups.index[first], groups.index[second]]
    index = pd.MultiIndex.from_arrays(sides, names=["level", "other"])
    gaps = groups.points[first] - groups.points[second]
    noise = 1 / groups.sizes[first] + 1 / groups.sizes[second]
    if axes is not None:
        return groups.tested(index, gaps, noise, axes)
    deviations = groups.scaled(gaps)
    values = np.abs(deviations) / np.sqrt(groups.inflated(noise))[:, None]
    found = {"deviation": deviations, "statistic": values, "p_value": normal_p(values)}
    return by_axis(index, "statistic", **found)
