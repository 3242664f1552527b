"""Multiple factor analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from factormap.coding.settings import Settings, grouped
from factormap.core.batch import Array, Name
from factormap.core.covariance import Spectrum
from factormap.core.mapping import MappedCovariance
from factormap.errors import note, plural
from factormap.model import tables
from factormap.model.cloud import Cloud
from factormap.model.describing import as_placed, describe
from factormap.model.diagram import Diagram, Metric, Problem, solve, standardising
from factormap.model.method import Fit, Method
from factormap.model.roles import SHOWN, Columns, Role
from factormap.model.solution import Solution, dimensions


@dataclass(frozen=True)
class GroupLinks:
    """All that the groups' tables need of the covariances."""

    first_eigenvalues: Array
    lg: Array
    axis_counts: Array
    """The number of axes of each group's own analysis."""
    axis_inertias: Array
    axis_correlations: Array
    partial_variances: Array
    partial_categories: Array

    def signed(self, signs: Array) -> Self:
        return replace(
            self,
            axis_correlations=self.axis_correlations[:, : len(signs)] * signs,
            partial_variances=self.partial_variances[:, : len(signs)],
            partial_categories=self.partial_categories[..., : len(signs)] * signs,
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class MultipleFactor(Method):
    """Each group as its own analysis would code it, over that analysis's first eigenvalue."""

    name, title = "MFA", "Multiple factor analysis"
    clouds = ("groups", "columns")
    tables = ("lg", "rv", "inertia_ratio", "partial_axes", "partial_categories")
    maps = ("groups", "partial_axes")

    def settings(self, arguments: Mapping[str, Any]) -> Settings:
        given = map(arguments.get, ["groups", "supplementary_groups", "group_types"])
        return grouped(super().settings(arguments), *given)

    def _separate(self, problem: Problem, count: int | None) -> tuple[Metric, dict[Name, Spectrum]]:
        """The balanced metric, and the analysis of each group on its own."""
        settings, columns = problem.plan.settings, problem.columns
        metric, separate = standardising(columns, problem.size), {}
        for name, at in _members(settings, columns).items():
            kind = settings.group_types.get(name)
            if kind == "centered":
                metric.scale[at] = 1.0
            elif kind == "frequency":
                metric.scale[at] = metric.weight[at] = columns.margins.mean[at]
            elif not columns.margins.is_number[at].any():
                used = columns.variables(Role.ACTIVE, Role.PASSIVE, Role.SUPPLEMENTARY)
                metric.weight[at] /= len(set(used).intersection(settings.groups[name]))
            separate[name] = solve(problem, Diagram(at, metric), count)
            metric.weight[at] /= separate[name].values[0]
        return metric, separate

    def metric(self, problem: Problem) -> Metric:
        return self._separate(problem, 1)[0]

    def solution(self, problem: Problem) -> Solution:
        metric, separate = self._separate(problem, self.n_components)
        diagram = self.diagram(problem, metric)
        solution = describe(problem, diagram, solve(problem, diagram, self.n_components))
        return _related(problem, solution, separate)

    def described(self, problem: Problem, diagram: Diagram, axes: Spectrum) -> Solution:
        separate = self._separate(problem, self.n_components)[1]
        return _related(problem, describe(problem, diagram, axes), separate)

    def views(self, fit: Fit) -> dict[Name, Array]:
        return _partial_coefficients(fit.plan.settings, fit.solution)

    def particulars(self, fit: Fit) -> list[str]:
        groups = plural(len(self.views(fit)), "active group")
        return [f"The {groups} were balanced by their first eigenvalues."]

    def groups(self, fit: Fit) -> Cloud:
        """The active groups. A coordinate is the group's Lg with the axis."""
        return _cloud(fit, Role.ACTIVE)

    def supplementary_groups(self, fit: Fit) -> Cloud:
        """The groups that are described, but do not shape the axes."""
        return _cloud(fit, Role.SUPPLEMENTARY)

    def lg(self, fit: Fit) -> pd.DataFrame:
        """How many dimensions two groups share: trace(W_g W_h). "MFA" is the whole table."""
        whole = _having(fit, Role.ACTIVE) / fit.solution.variances[0]
        mixes = np.vstack([np.eye(len(whole)), whole])
        names = tables.variable_index([*_groups(fit), "MFA"]).rename("group")
        lg = pd.DataFrame(mixes @ _links(fit).lg @ mixes.T, names, names)
        # Under a constraint the first eigenvalue is not the whole table's, so cannot scale it.
        return lg.iloc[:-1, :-1] if fit.solution.constraint else lg

    def rv(self, fit: Fit) -> pd.DataFrame:
        """The Lg coefficients, normalised to lie between 0 and 1."""
        lg = self.lg(fit)
        return lg / np.sqrt(np.outer(np.diag(lg), np.diag(lg)))

    def inertia_ratio(self, fit: Fit) -> pd.Series:
        """The variance of the rows over that of the partial rows: 1 where the groups agree."""
        ratios = fit.solution.spreads / _links(fit).partial_variances.mean(axis=0)
        return pd.Series(ratios, fit.solution.dimensions, name="inertia_ratio")

    def partial_axes(self, fit: Fit) -> Cloud:
        """The axes of each group's own analysis, by their correlations with the common axes."""
        links = _links(fit)
        counts, correlations = links.axis_counts, links.axis_correlations
        labels = zip(_groups(fit), counts.tolist(), strict=True)
        index = tables.category_index(
            [(g, axis) for g, count in labels for axis in dimensions(count)]
        )
        index = index.rename(["group", "axis"])
        active = np.repeat(_having(fit, Role.ACTIVE), counts)
        inertias = (correlations**2 * links.axis_inertias[:, None])[active]
        return Cloud(
            "Partial axes",
            coordinates=tables.on_axes(correlations.copy(), index),
            correlations=tables.on_axes(correlations.copy(), index),
            cos2=tables.on_axes(correlations**2, index),
            contributions=tables.on_axes(
                tables.ratio(inertias, inertias.sum(axis=0)), index[active]
            ),
        )

    def partial_categories(self, fit: Fit) -> dict[Name, pd.DataFrame]:
        """For each active group, the mean of its partial rows in every category."""
        columns = fit.solution.columns
        keys = [columns.margins.keys[j] for j in columns.where(*SHOWN, numbers=False)]
        points = zip(self.views(fit), _links(fit).partial_categories, strict=True)
        return {g: tables.on_axes(own.copy(), tables.category_index(keys)) for g, own in points}


def _members(settings: Settings, columns: Columns, role: Role | None = None) -> dict[Name, Array]:
    """The columns of each group that has some left."""
    at = columns.where(Role.ACTIVE, Role.SUPPLEMENTARY) if role is None else columns.where(role)
    places = {name: g for g, names in enumerate(settings.groups.values()) for name in names}
    owners = np.array([places.get(name, -1) for name in columns.names(at)])
    found = {name: at[owners == g] for g, name in enumerate(settings.groups)}
    return {name: own for name, own in found.items() if own.size}


def _partial_coefficients(settings: Settings, solution: Solution) -> dict[Name, Array]:
    """A partial row is the group's part of the projection, times the number of active groups."""
    groups, active = _members(settings, solution.columns, Role.ACTIVE), solution.columns.active
    return {
        name: solution.coefficients * np.isin(active, at)[:, None] * len(groups)
        for name, at in groups.items()
    }


def _related(problem: Problem, solution: Solution, separate: dict[Name, Spectrum]) -> Solution:
    covariance, columns, settings = problem.covariance, problem.columns, problem.plan.settings
    metric, groups = solution.metric, _members(settings, columns)
    correlations, inertias = [], []
    for name, at in groups.items():
        axes = separate[name].vectors
        inertias.append(separate[name].values[: axes.shape[1]] / separate[name].values[0])
        coefficients = axes * metric.root(at)[:, None] / np.sqrt(inertias[-1])
        correlations.append(coefficients.T @ solution.with_scores[at])

    placed, variances, points = as_placed(covariance, solution.constraint), [], []
    levels = columns.where(*SHOWN, numbers=False)
    for coefficients in _partial_coefficients(settings, solution).values():
        products = placed.times(columns.active, coefficients)
        variances.append((products[columns.active] * coefficients).sum(axis=0))
        if fit := solution.constraint and solution.constraint.fit:  # as the categories are placed
            fitted = MappedCovariance(covariance, fit)
            products[columns.active] = fitted.times(columns.active, coefficients, columns.active)
        points.append(products[levels] / columns.margins.centre[levels, None])

    links = GroupLinks(
        np.array([spectrum.values[0] for spectrum in separate.values()]),
        covariance.overlaps([(at, metric.root(at)) for at in groups.values()]),
        np.array([len(values) for values in inertias]),
        np.concatenate(inertias),
        np.vstack(correlations),
        np.array(variances),
        np.array(points),
    )
    empty = [name for name in settings.groups if name not in groups]
    notes = [note("Dropped, as groups with no column left", empty, warns=True)] if empty else []
    return replace(solution, details=links, notes=notes)


def _links(fit: Fit) -> GroupLinks:
    assert isinstance(fit.solution.details, GroupLinks)
    return fit.solution.details


def _groups(fit: Fit) -> dict[Name, Array]:
    return _members(fit.plan.settings, fit.solution.columns)


def _having(fit: Fit, role: Role) -> Array:
    return np.array([fit.solution.columns.roles[at[0]] == role for at in _groups(fit).values()])


def _cloud(fit: Fit, role: Role) -> Cloud:
    solution, groups, chosen, links = fit.solution, _groups(fit), _having(fit, role), _links(fit)
    linked = [
        solution.metric.root(at) ** 2 @ solution.with_scores[at] ** 2 for at in groups.values()
    ]
    coordinates, active = np.array(linked)[chosen], {}
    if role is Role.ACTIVE:
        spreads = np.sqrt(solution.variances * links.partial_variances)
        active["contributions"] = coordinates / solution.variances
        active["correlations"] = tables.ratio(len(coordinates) * coordinates, spreads)
    return tables.cloud(
        f"{role.name.capitalize()} groups",
        tables.variable_index(list(groups)).rename("group")[chosen],
        first_eigenvalues=links.first_eigenvalues[chosen],
        coordinates=coordinates,
        cos2=coordinates**2 / links.lg.diagonal()[chosen, None],
        **active,
    )
