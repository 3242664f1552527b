"""Each map described once, as data. Matplotlib and Plotly only draw it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from factormap.core.batch import MISSING, Key
from factormap.errors import DataError
from factormap.methods.base import Analysis
from factormap.present.contents import column_groups
from factormap.results.cloud import Cloud

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#AA4499", "#B8860B", "#332288", "#444444")
"""Okabe and Ito's and Tol's hues for colour-blind readers, all dark enough to print text in."""


@dataclass(frozen=True)
class Map:
    """Labelled points on the kept axes.

    Attributes
    ----------
    points : DataFrame
        `label`; `group`, which sets the colour; `role`, one of "active", "passive" and
        "supplementary"; `priority`, highest for the label to place first; and `dim1`, `dim2`, …
    inertias : DataFrame
        What each point contributes, or would if it were active, to each axis's variance.
    circle : bool
        Whether the points are correlations, drawn as arrows in the unit circle.
    """

    title: str
    points: pd.DataFrame
    inertias: pd.DataFrame
    axis_titles: dict[str, str]
    circle: bool = False

    def ranked(self, plane: list[str]) -> pd.DataFrame:
        """The points, with their priorities on these axes alone."""
        return self.points.assign(priority=self.inertias[plane].sum(axis=1))


class Layer(NamedTuple):
    """Some of the `points` of a map, and their `inertias`."""

    points: pd.DataFrame
    inertias: pd.DataFrame


def modified_rates(model: Analysis) -> pd.Series | None:
    """Benzécri's rates, for an MCA in which some axis has one."""
    rates = model.eigenvalues_.get("benzecri_share")
    return rates if rates is not None and rates.iloc[0] > 0 else None


def axis_titles(model: Analysis) -> dict[str, str]:
    """Each kept axis with its share of the inertia; in an MCA, with its modified rate."""
    shares, kind = modified_rates(model), "Benzécri's modified rate "
    if shares is None:
        shares, kind = model.eigenvalues_["share"], ""
    return {
        axis: f"Axis {number} ({kind}{share:.1%})"
        for number, (axis, share) in enumerate(shares.head(model.n_components_).items(), 1)
    }


def category_labels(keys: Iterable[Key]) -> list[str]:
    """Each level, after its variable where it says too little alone: "yes", "3", "(missing)"."""
    pairs = [(name, str(level)) for name, level in keys]
    uses = Counter(level for _, level in pairs)

    def telling(level: str) -> bool:
        vague = level.casefold() in (MISSING, "yes", "no", "true", "false")
        number = not level.replace("inf", "").strip("0123456789.,-–+<=>≤≥()[] ")
        return uses[level] == 1 and not vague and not number

    return [level if telling(level) else f"{name}: {level}" for name, level in pairs]


def layer(coordinates: pd.DataFrame, role: Any, group: Any, masses: Any = 1.0) -> Layer:
    """Points labelled by their index. The other arguments are one for all, or one for each."""
    values = coordinates.reset_index(drop=True)
    inertias = (values**2).mul(np.asarray(masses), axis=0) if len(values) else values
    points = pd.DataFrame({"label": [str(name) for name in coordinates.index]}, dtype=object)
    points = points.assign(group=group, role=role, priority=inertias.sum(axis=1))
    return Layer(points.join(values), inertias)


def assembled(title: str, model: Analysis, layers: list[Layer], circle: bool = False) -> Map:
    """The map of some layers. It may have no points."""
    filled = [own for own in layers if len(own.points)] or layers[:1]
    points = pd.concat([own.points for own in filled], ignore_index=True)
    inertias = pd.concat([own.inertias for own in filled], ignore_index=True)
    return Map(title, points, inertias, axis_titles(model), circle)


def category_map(model: Analysis) -> Map:
    """The active, passive and supplementary categories, grouped by variable."""
    clouds = {
        "active": model.categories_,
        "passive": model.passive_categories_,
        "supplementary": model.supplementary_categories_,
    }
    layers = [
        layer(cloud.coordinates, role, [str(n) for n, _ in cloud.counts.index], cloud.counts)
        for role, cloud in clouds.items()
    ]
    found = assembled("Categories", model, layers)
    labels = category_labels(key for cloud in clouds.values() for key in cloud.counts.index)
    return replace(found, points=found.points.assign(label=labels))


def variable_map(model: Analysis) -> Map:
    """The correlations of the numeric variables with the axes; in an MFA, by group."""
    owners = column_groups(model)
    layers = [
        layer(cloud.correlations, role, [owners.get(n, role) for n in cloud.cos2.index])
        for role, cloud in _by_role(model, "variables", "numeric variables").items()
    ]
    return assembled("Correlation circle", model, layers, circle=True)


def column_map(model: Analysis) -> Map:
    """The columns of counts of a CA, or of an MFA's frequency groups."""
    layers = [
        layer(cloud.coordinates, role, "columns", cloud.masses)
        for role, cloud in _by_role(model, "columns", "columns of counts").items()
    ]
    return assembled("Columns", model, layers)


def group_map(model: Analysis) -> Map:
    """The groups of an MFA, by their Lg with the axes."""
    layers = [
        layer(cloud.coordinates, role, role)
        for role, cloud in _by_role(model, "groups", "groups of variables").items()
    ]
    return assembled("Groups", model, layers)


def eta2_map(model: Analysis) -> Map:
    """How much of each axis a variable accounts for: η² if it is categorical, r² if numeric."""
    eta2 = model.eta2_
    active = eta2.index.isin(model.variable_contributions_.index)
    layers = [
        layer(eta2[active], "active", "categorical"),
        layer(eta2[~active], "supplementary", "categorical"),
    ]
    clouds = _by_role(model, "variables", "numeric variables")
    layers += [layer(cloud.cos2, role, "numeric") for role, cloud in clouds.items()]
    return assembled("Variables", model, layers)


def partial_axis_map(model: Analysis) -> Map:
    """The first two axes of each group's own analysis, by their correlations with an MFA's."""
    layers = []
    for role, cloud in _by_role(model, "groups", "groups of variables").items():
        for group in cloud.coordinates.index:
            own = model.partial_axes_.correlations.loc[group].head(2)
            labels = [f"{group}: axis {number + 1}" for number in range(len(own))]
            layers.append(layer(own.set_axis(labels), role, str(group)))
    return assembled("Partial axes", model, layers, circle=True)


def contributions(model: Analysis) -> pd.DataFrame:
    """The contributions of all the active columns and categories, by label."""
    levels = model.categories_.contributions
    clouds = [model.variables_, getattr(model, "columns_", ())]
    tables = [cloud.contributions for cloud in clouds if isinstance(cloud, Cloud)]
    return pd.concat([*tables, levels.set_axis(category_labels(levels.index))])


def _by_role(model: Analysis, name: str, what: str) -> dict[str, Cloud]:
    if not hasattr(type(model), f"{name}_"):
        raise DataError(f"This {type(model).__name__} has no {what} to draw.")
    return {
        "active": getattr(model, f"{name}_"),
        "supplementary": getattr(model, f"supplementary_{name}_"),
    }
