"""The tables that all methods share, each written once from the solution."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Key, Name
from factormap.model.cloud import Cloud
from factormap.model.diagram import deviations
from factormap.model.roles import SHOWN, Role
from factormap.model.solution import Solution, dimensions
from factormap.sources.values import unmarked

NO_HEADING = "(no heading)"


def variable_index(names: list[Name]) -> pd.Index:
    return pd.Index(names, name="variable", tupleize_cols=False)


def in_listed_order(parts: list[pd.Index]) -> pd.MultiIndex:
    """An index whose levels are in the order that they come in, so that pandas finds it sorted."""
    coded = [pd.factorize(part, use_na_sentinel=False) for part in parts]
    names = [part.name for part in parts]
    return pd.MultiIndex(
        [levels for _, levels in coded],
        [codes for codes, _ in coded],
        names=names,
        verify_integrity=False,
    )


def category_index(keys: list[Key]) -> pd.MultiIndex:
    """A non-answer goes by its plain name, unless another level has that."""
    taken = set(keys)
    plain = ((name, level, level and unmarked(level)) for name, level in keys)
    shown = [level if (name, own) in taken else own for name, level, own in plain]
    levels = pd.Index(shown, dtype=str, name="level")
    return in_listed_order([variable_index([name for name, _ in keys]), levels])


def on_axes(values: Array, index: pd.Index | None) -> pd.DataFrame:
    return pd.DataFrame(values, index, dimensions(values.shape[1]), copy=False)


def cloud(title: str, index: pd.Index | None, **tables: Array) -> Cloud:
    frames: dict[str, Any] = {
        name: on_axes(values, index) if values.ndim == 2 else pd.Series(values, index, name=name)
        for name, values in tables.items()
    }
    return Cloud(title, **frames)


def ratio(numerator: Array, denominator: Array) -> Array:
    """A quotient that is zero for a point at the centre, which has no direction."""
    out = np.zeros(np.broadcast_shapes(numerator.shape, denominator.shape))
    return np.asarray(np.divide(numerator, denominator, out, where=~(denominator <= 0)))


def eigenvalues(values: Array, total: float) -> pd.DataFrame:
    table = {"eigenvalue": values, "share": values / total, "cumulative": np.cumsum(values / total)}
    return pd.DataFrame(table, dimensions(len(values)))


def _contributions(solution: Solution, role: Role, at: Array) -> dict[str, Array]:
    if role is not Role.ACTIVE:
        return {}
    return {"contributions": solution.axes[np.isin(solution.columns.active, at)] ** 2}


def standardised(solution: Solution, at: Array) -> Array:
    """The covariances of some scaled columns with the standardised axes."""
    lengths = deviations(solution.columns, solution.size, solution.ddof)[at] / solution.scale[at]
    return np.asarray(solution.loadings[at] * lengths[:, None])


def count_columns(solution: Solution, role: Role, at: Array) -> Cloud:
    """Columns of counts, in principal coordinates."""
    return cloud(
        f"{role.name.capitalize()} columns",
        variable_index(solution.columns.names(at)).rename("column"),
        masses=solution.margins.mean[at],
        coordinates=standardised(solution, at),
        cos2=solution.cos2(at),
        **_contributions(solution, role, at),
    )


def variables(solution: Solution, role: Role, at: Array) -> Cloud:
    columns, cos2 = solution.columns, solution.cos2(at)
    return cloud(
        f"{role.name.capitalize()} variables",
        variable_index(columns.names(at)),
        coordinates=standardised(solution, at),
        correlations=solution.loadings[at],
        cos2=cos2,
        communalities=np.minimum(np.cumsum(cos2, axis=1), 1.0),
        **_contributions(solution, role, at),
    )


def mean_points(solution: Solution, at: Array) -> Array:
    """The mean of the rows' coordinates in each of some categories."""
    return np.asarray(solution.covariances[at] / solution.margins.centre[at, None])


def barycentres(solution: Solution, at: Array) -> dict[str, Array]:
    """Categories at the mean point of their rows; those that shape a fit, of the fitted points."""
    spreads = np.where(solution.shaping[at, None], solution.variances, solution.spreads)
    points = solution.with_scores[at] * np.sqrt(spreads) / solution.margins.centre[at, None]
    floor = 1e-24 * solution.total_inertia
    norms = np.where(solution.norms[at] > floor, solution.norms[at], 0.0)
    return {"coordinates": points, "cos2": ratio(points**2, norms[:, None])}


def categories(solution: Solution, role: Role, at: Array, placed: dict[str, Array]) -> Cloud:
    margins = solution.margins
    return cloud(
        f"{role.name.capitalize()} categories",
        category_index([margins.keys[j] for j in at.tolist()]),
        counts=np.round(
            margins.centre[at] * margins.sample.weight, 15 - _digits(margins.sample.weight)
        ),
        **placed,
        v_test=solution.v_tests(at),
        **_contributions(solution, role, at),
    )


def _digits(number: float) -> int:
    return int(np.ceil(np.log10(number))) + 1


def _by_variable(solution: Solution, at: Array, values: Array) -> pd.DataFrame:
    names, codes = solution.columns.by_variable(at)
    sums = np.zeros((len(names), solution.count))
    np.add.at(sums, codes, values)
    return on_axes(sums, variable_index(names))


def eta2(solution: Solution) -> pd.DataFrame:
    """The share of each axis's variance that lies between a variable's categories."""
    at = solution.columns.where(*SHOWN, numbers=False)
    between = solution.margins.centre[at, None] * mean_points(solution, at) ** 2
    return _by_variable(solution, at, between / solution.spreads)


def variable_contributions(solution: Solution) -> pd.DataFrame:
    return _by_variable(solution, solution.columns.active, solution.axes**2)


def heading_contributions(solution: Solution, heading_of: Mapping[Name, str]) -> pd.DataFrame:
    """Each heading's share of every axis's variance, and of the `total` inertia."""
    active = solution.columns.active
    shares = on_axes(solution.axes**2, None).assign(
        total=solution.inertias / solution.total_inertia
    )
    headings = [heading_of.get(name, NO_HEADING) for name in solution.columns.names(active)]
    order = [own for own in dict.fromkeys([*heading_of.values(), NO_HEADING]) if own in headings]
    return shares.groupby(pd.Index(headings, name="heading")).sum().loc[order]


def rows(
    solution: Solution, values: Array, labels: pd.Index | None, masses: Array | None, **more: Array
) -> Cloud:
    """Rows, from their coordinates and squared distances. Active rows have `masses`."""
    coordinates, squared = values[:, :-1], np.maximum(values[:, -1], 0.0)
    squares = coordinates**2
    at_centre = squared <= 1e-24 * solution.total_inertia
    active = {}
    if masses is not None:
        active["contributions"] = squares * (masses[:, None] / solution.spreads)
    return cloud(
        "Supplementary rows" if masses is None else "Active rows",
        labels,
        coordinates=coordinates,
        scores=coordinates / np.sqrt(solution.spreads * solution.inflation),
        cos2=ratio(squares, np.where(at_centre, 0.0, squared)[:, None]),
        distances=np.sqrt(squared),
        **active,
        **more,
    )
