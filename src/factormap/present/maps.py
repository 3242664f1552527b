"""Each map described once, as data. Matplotlib and Plotly only draw it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factormap.errors import DataError
from factormap.interpret.structured import check_plane
from factormap.model.cloud import Cloud
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.model.tables import on_axes
from factormap.present import inertia
from factormap.present.naming import Naming, keys_of
from factormap.present.shortening import LONGEST, shortened

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#AA4499", "#B8860B", "#332288", "#444444")
"""Okabe and Ito's and Tol's hues for colour-blind readers, all dark enough to print text in."""


ROLES = ["active", "passive", "supplementary", "explanatory"]


@dataclass(frozen=True)
class Map:
    """Labelled points on the kept axes.

    Attributes
    ----------
    points : DataFrame
        `label`, and in full `detail`; `key`, its variable and level by name; `variable`; `level`;
        `group`, which sets the colour; `role`, one of `ROLES`; `priority`, highest for the label to
        place first; `count`, or in a CA its mass; and `dim1`, `dim2`, …
    inertias : DataFrame
        What each point contributes, or would if it were active, to each axis's variance.
    circle : bool
        Whether the points are correlations, drawn as arrows in the unit circle.
    contributions : DataFrame, optional
        Those of the active points, if these are not the model's columns and categories.
    """

    title: str
    points: pd.DataFrame
    inertias: pd.DataFrame
    axis_titles: dict[str, str]
    circle: bool = False
    contributions: pd.DataFrame | None = None

    def layer(self, role: str | None = None) -> Layer:
        """Its points, or those of one role."""
        chosen = slice(None) if role is None else self.points["role"] == role
        return Layer(self.points.loc[chosen], self.inertias.loc[chosen])

    def ranked(self, plane: list[str]) -> pd.DataFrame:
        """The points, with their priorities on these axes alone."""
        return self.points.assign(priority=self.inertias[plane].sum(axis=1))

    def shares(self, model: Model, axes: list[str]) -> tuple[Any, Any]:
        """Points × axes: the active points' contributions, and whether they are above the mean."""
        tables = _contributions(model) if self.contributions is None else [self.contributions]
        shares = np.vstack([own[axes] for own in tables])
        places = {key: i for i, key in enumerate(key for own in tables for key in _keys(own.index))}
        active = (self.points["role"] == "active").to_numpy()
        at = [places.get(key, -1) for key in self.points["key"].where(active, None)]
        own = np.vstack([shares, np.full(len(axes), np.nan)])[at]
        return own, above_mean(own, len(shares))

    def weighed(self, model: Model, plane: list[str]) -> pd.DataFrame:
        """The points, with their `contribution` to some axes and whether they are `contributing`.

        That is to be above the mean on one of the axes. It is an active point's `priority`. Any
        other ranks by what it would contribute, against the highest on the map.
        """
        points, (own, above) = self.ranked(plane), self.shares(model, plane)
        variances = model.eigenvalues["eigenvalue"][plane].to_numpy()
        contribution = own @ variances / variances.sum()
        would = points["priority"] / (points["priority"].max() or 1)
        questions = {str(item): str(q.name) for item, q in model.plan.settings.items.items()}
        return points.assign(
            contribution=contribution,
            contributing=above.any(axis=1),
            priority=np.where(np.isnan(contribution), would, contribution),
            question=[questions.get(name, name) for name, _ in points["key"]],
        )


class Layer(NamedTuple):
    """Some of the `points` of a map, and their `inertias`."""

    points: pd.DataFrame
    inertias: pd.DataFrame


def above_mean(contributions: Any, count: int) -> Any:
    """By more than rounding, since the contributions of `count` points may all be equal."""
    return contributions > (1 + 1e-9) / count


def modified_rates(model: Model) -> pd.Series | None:
    """Benzécri's rates, for an MCA in which some axis has one."""
    rates = model.eigenvalues.get("benzecri_share")
    return rates if rates is not None and rates.iloc[0] > 0 else None


def axis_titles(model: Model) -> dict[str, str]:
    """Each kept axis with its share of the inertia; in an MCA, with its modified rate."""
    shares, kind = modified_rates(model), "Benzécri's modified rate "
    if shares is None:
        shares, kind = model.eigenvalues["share"], ""
    whole = f" of the {inertia.analysed(model)}" if model.solution.constraint else ""
    return {
        axis: f"Axis {number} ({kind}{share:.1%}{whole})"
        for number, (axis, share) in enumerate(shares.head(model.n_components).items(), 1)
    }


def plane(model: Model, axes: Any) -> list[str]:
    """The names of two axes that are counted from 1."""
    return [model.solution.dimensions[i] for i in check_plane(model, axes)]


def layer(coordinates: pd.DataFrame, role: Any, group: Any, masses: Any = 1.0) -> Layer:
    """Points labelled by their index. The other arguments are one for all, or one for each."""
    values = coordinates.reset_index(drop=True)
    inertias = (values**2).mul(np.asarray(masses), axis=0) if len(values) else values
    names = [str(name) for name in coordinates.index]
    points = pd.DataFrame({"label": shortened(names, LONGEST), "detail": names}, dtype=object)
    points = points.assign(group=group, role=role, priority=inertias.sum(axis=1))
    points["key"] = pd.Series([(name, "") for name in names], dtype=object)
    return Layer(points.join(values), inertias)


def named(
    naming: Naming, coordinates: pd.DataFrame, role: Any, group: Any = None, masses: Any = None
) -> Layer:
    """A layer of variables or categories, in their wording. By default a group is a variable."""
    keys = keys_of(coordinates.index)
    groups = [naming.short(name) for name, _ in keys] if group is None else group
    weights = 1.0 if masses is None else masses
    points, inertias = layer(coordinates.reset_index(drop=True), role, groups, weights)
    texts = {
        "key": pd.Series(_keys(coordinates.index), dtype=object),
        "count": np.nan if masses is None else np.asarray(masses),
        "label": naming.points(keys),
        "detail": [naming.detail(*key) for key in keys],
        "variable": [str(name) for name, _ in keys],
        "level": [naming.short(name, level) if level else "" for name, level in keys],
    }
    return Layer(points.assign(**texts), inertias)


def assembled(title: str, model: Model, layers: list[Layer], circle: bool = False) -> Map:
    """The map of some layers. It may have no points."""
    filled = [own for own in layers if len(own.points)] or layers[:1]
    points = pd.concat([own.points for own in filled], ignore_index=True)
    inertias = pd.concat([own.inertias for own in filled], ignore_index=True)
    return Map(title, points, inertias, axis_titles(model), circle)


def category_map(model: Model) -> Map:
    """The categories of every role, grouped by variable."""
    clouds = {
        "active": model.categories,
        "passive": model.passive_categories,
        "explanatory": model.explanatory_categories,
        "supplementary": model.supplementary_categories,
    }
    counts = pd.concat([cloud.counts for cloud in clouds.values()])
    places = pd.concat([cloud.coordinates for cloud in clouds.values()])
    roles = [role for role, cloud in clouds.items() for _ in range(len(cloud))]
    return assembled("Categories", model, [named(Naming(model), places, roles, masses=counts)])


def variable_map(model: Model) -> Map:
    """The correlations of the numeric variables with the axes; in an MFA, by group."""
    owners, naming = model.plan.settings.group_of, Naming(model)
    layers = [
        named(naming, cloud.correlations, role, [owners.get(n, role) for n in cloud.cos2.index])
        for role, cloud in _by_role(model, "variables", "numeric variables").items()
    ]
    return assembled("Correlation circle", model, layers, circle=True)


def column_map(model: Model) -> Map:
    """The columns of counts of a CA, or of an MFA's frequency groups."""
    naming = Naming(model)
    layers = [
        named(naming, cloud.coordinates, role, "columns", cloud.masses)
        for role, cloud in _by_role(model, "columns", "columns of counts").items()
    ]
    return assembled("Columns", model, layers)


def stretch(tips: pd.DataFrame, cloud: pd.DataFrame) -> float:
    """The round factor that takes the longest of some arrows to the rim of a cloud."""
    reach = np.quantile(np.linalg.norm(cloud, axis=1), 0.98)
    return float(f"{reach / (np.linalg.norm(tips, axis=1).max(initial=0) or reach or 1):.2g}")


def explanatory_arrows(model: Model, factor: float = 1.0) -> Layer:
    """The explanatory numbers, at a multiple of their correlations with the fitted points."""
    tips = model.explanatory_variables.correlations * factor
    return named(Naming(model), tips, "explanatory", "explanatory")


def group_map(model: Model) -> Map:
    """The groups of an MFA, by their Lg with the axes."""
    layers = [
        layer(cloud.coordinates, role, role)
        for role, cloud in _by_role(model, "groups", "groups of variables").items()
    ]
    shares = model.table("groups").contributions
    return replace(assembled("Groups", model, layers), contributions=shares)


def eta2_map(model: Model) -> Map:
    """How much of each axis a variable accounts for: η² if it is categorical, r² if numeric."""
    eta2, naming = model.eta2, Naming(model)
    roles = dict.fromkeys(model.variable_contributions.index, "active")
    roles |= dict.fromkeys(model.plan.settings.explanatory, "explanatory")
    layers = [
        named(
            naming, eta2, [roles.get(name, "supplementary") for name in eta2.index], "categorical"
        )
    ]
    for role, cloud in _by_role(model, "variables", "numeric variables").items():
        # Like η², these are links with the rows' own coordinates, not with their fitted points.
        at = model.fit.numbers(Role[role.upper()], counts=False)
        squares = on_axes(model.solution.correlations[at] ** 2, cloud.cos2.index)
        layers.append(named(naming, squares, role, "numeric"))
    shares = model.variable_contributions
    return replace(assembled("Variables", model, layers), contributions=shares)


def partial_axis_map(model: Model) -> Map:
    """The first two axes of each group's own analysis, by their correlations with an MFA's."""
    layers = []
    for role, cloud in _by_role(model, "groups", "groups of variables").items():
        for group in cloud.coordinates.index:
            own = model.table("partial_axes").correlations.loc[group].head(2)
            labels = [f"{group}: axis {number + 1}" for number in range(len(own))]
            layers.append(layer(own.set_axis(labels), role, str(group)))
    return assembled("Partial axes", model, layers, circle=True)


MAPS = {
    "columns": column_map,
    "categories": category_map,
    "variables": variable_map,
    "eta2": eta2_map,
    "groups": group_map,
    "partial_axes": partial_axis_map,
}
"""By the names that a model lists."""


def contributions(model: Model) -> pd.DataFrame:
    """The contributions of all the active columns and categories, by label."""
    tables = _contributions(model)
    labels = Naming(model).points(key for own in tables for key in keys_of(own.index))
    return pd.concat(tables, ignore_index=True).set_axis(labels)


def _contributions(model: Model) -> list[pd.DataFrame]:
    return [own.contributions for own in (model.variables, model.columns, model.categories)]


def _keys(index: pd.Index) -> list[tuple[str, str]]:
    keys = keys_of(index) or [(name, None) for name in index]
    return [(str(name), level or "") for name, level in keys]


def _by_role(model: Model, name: str, what: str) -> dict[str, Cloud]:
    if name not in model.tables:
        raise DataError(f"This {model.method.name} has no {what} to draw.")
    clouds = {"active": name} | {
        role: f"{role}_{name}" for role in ("explanatory", "supplementary")
    }
    return {role: model.table(own) for role, own in clouds.items() if own in model.tables}
