"""How the groups of an MFA relate to the axes and to each other."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.core.covariance import Spectrum
from factormap.data.settings import Settings
from factormap.errors import note
from factormap.results import tables
from factormap.results.cloud import Cloud
from factormap.results.roles import Columns, Role
from factormap.results.solution import Problem, Solution, dimensions


def members(settings: Settings, columns: Columns, role: Role | None = None) -> dict[Name, Array]:
    """The columns of each group that has some left."""
    at = columns.where(Role.ACTIVE, Role.SUPPLEMENTARY) if role is None else columns.where(role)
    places = {name: g for g, names in enumerate(settings.groups.values()) for name in names}
    owners = np.array([places.get(name, -1) for name in columns.names(at)])
    found = {name: at[owners == g] for g, name in enumerate(settings.groups)}
    return {name: own for name, own in found.items() if own.size}


def partial_coefficients(settings: Settings, solution: Solution) -> dict[Name, Array]:
    """A partial row is the group's part of the projection, times the number of active groups."""
    groups, active = members(settings, solution.columns, Role.ACTIVE), solution.columns.active
    return {
        name: solution.coefficients * np.isin(active, at)[:, None] * len(groups)
        for name, at in groups.items()
    }


def _categories(columns: Columns) -> Array:
    return columns.where(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY, numbers=False)


def related(
    problem: Problem, solution: Solution, settings: Settings, separate: dict[Name, Spectrum]
) -> Solution:
    """The solution, with all that the groups' tables need of the covariances."""
    covariance, columns = problem.covariance, problem.columns
    metric, groups = solution.metric, members(settings, columns)
    with_axes = solution.covariances / np.sqrt(solution.variances)
    correlations, inertias = [], []
    for name, at in groups.items():
        axes = separate[name].vectors
        inertias.append(separate[name].values[: axes.shape[1]] / separate[name].values[0])
        coefficients = axes * metric.root(at)[:, None] / np.sqrt(inertias[-1])
        correlations.append(coefficients.T @ with_axes[at])
    variances, points, levels = [], [], _categories(columns)
    for coefficients in partial_coefficients(settings, solution).values():
        products = covariance.times(columns.active, coefficients)
        variances.append((products[columns.active] * coefficients).sum(axis=0))
        points.append(products[levels] / columns.margins.centre[levels, None])
    extras = {
        "first eigenvalues": np.array([spectrum.values[0] for spectrum in separate.values()]),
        "lg": covariance.overlaps([(at, metric.root(at)) for at in groups.values()]),
        "axis counts": np.array([len(values) for values in inertias]),
        "axis inertias": np.concatenate(inertias),
        "signed axis correlations": np.vstack(correlations),
        "partial variances": np.array(variances),
        "signed partial categories": np.array(points),
    }
    empty = [name for name in settings.groups if name not in groups]
    notes = [note("Dropped, as groups with no column left", empty, warns=True)] if empty else []
    return replace(solution, extras=extras, notes=solution.notes + notes)


@dataclass(frozen=True)
class Groups:
    settings: Settings
    solution: Solution

    @property
    def _members(self) -> dict[Name, Array]:
        return members(self.settings, self.solution.columns)

    def _having(self, role: Role) -> Array:
        return np.array(
            [self.solution.columns.roles[at[0]] == role for at in self._members.values()]
        )

    def cloud(self, role: Role) -> Cloud:
        solution, groups, chosen = self.solution, self._members, self._having(role)
        metric, extras = solution.metric, solution.extras
        linked = [metric.root(at) ** 2 @ solution.covariances[at] ** 2 for at in groups.values()]
        coordinates = np.array(linked)[chosen] / solution.variances
        active = {}
        if role is Role.ACTIVE:
            spreads = np.sqrt(solution.variances * extras["partial variances"])
            active["contributions"] = coordinates / solution.variances
            active["correlations"] = tables.ratio(len(coordinates) * coordinates, spreads)
        return tables.cloud(
            f"{role.name.capitalize()} groups",
            tables.variable_index(list(groups)).rename("group")[chosen],
            first_eigenvalues=extras["first eigenvalues"][chosen],
            coordinates=coordinates,
            cos2=coordinates**2 / extras["lg"].diagonal()[chosen, None],
            **active,
        )

    def lg(self) -> pd.DataFrame:
        whole = self._having(Role.ACTIVE) / self.solution.variances[0]
        mixes = np.vstack([np.eye(len(whole)), whole])
        names = tables.variable_index([*self._members, "MFA"]).rename("group")
        return pd.DataFrame(mixes @ self.solution.extras["lg"] @ mixes.T, names, names)

    def partial_axes(self) -> Cloud:
        extras = self.solution.extras
        counts, correlations = extras["axis counts"], extras["signed axis correlations"]
        labels = zip(self._members, counts.tolist(), strict=True)
        index = tables.category_index(
            [(g, axis) for g, count in labels for axis in dimensions(count)]
        )
        index = index.rename(["group", "axis"])
        active = np.repeat(self._having(Role.ACTIVE), counts)
        inertias = (correlations**2 * extras["axis inertias"][:, None])[active]
        return Cloud(
            "Partial axes",
            coordinates=tables.on_axes(correlations.copy(), index),
            correlations=tables.on_axes(correlations.copy(), index),
            cos2=tables.on_axes(correlations**2, index),
            contributions=tables.on_axes(
                tables.ratio(inertias, inertias.sum(axis=0)), index[active]
            ),
        )

    def partial_categories(self) -> dict[Name, pd.DataFrame]:
        columns = self.solution.columns
        index = tables.category_index([columns.margins.keys[j] for j in _categories(columns)])
        names = members(self.settings, columns, Role.ACTIVE)
        points = self.solution.extras["signed partial categories"]
        return {g: tables.on_axes(own.copy(), index) for g, own in zip(names, points, strict=True)}
