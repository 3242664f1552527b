"""The tables that only the page has room for."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.interpret.axes import describe_axes
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.present.listing import Column, Listing, fixed, listed
from factormap.present.naming import Naming
from factormap.present.report.rows import MOST_AXES, ShownRows

MOST_TELLING, SIGNIFICANT = 12, 0.05
LINKED = (
    "Those at p < 0.05, the strongest first. For the variables that made the axes, p only ranks."
)


class Extra(Listing):
    """One that starts folded."""


def _extra(*arguments: Any, **options: Any) -> Extra:
    return Extra(**vars(listed(*arguments, **options)))


def variables(model: Model) -> Extra:
    columns, titles, rows = model.solution.columns, model.variable_labels, []
    groups, counts = model.plan.settings.group_of, set(model.plan.counts)
    heading_of = model.plan.heading_of
    others = Role.EXPLANATORY, Role.GIVEN, Role.SUPPLEMENTARY
    roles = {"active": [Role.ACTIVE, Role.PASSIVE]} | {role.name.lower(): [role] for role in others}
    for role, chosen in roles.items():
        for kind, numbers in {"categorical": False, "numeric": True}.items():
            for name in columns.variables(*chosen, numbers=numbers):
                own = "counts" if name in counts else kind
                rows.append(
                    (
                        str(name),
                        titles.get(name, ""),
                        role,
                        own,
                        groups.get(name, ""),
                        heading_of.get(name, ""),
                    )
                )
    frame = pd.DataFrame(rows, columns=["variable", "label", "role", "kind", "group", "heading"])
    frame = frame.loc[:, (frame != "").any()]
    details = frame["variable"].tolist()
    labels = [Column("", name.capitalize(), [*own], [*own]) for name, own in frame.items()]
    return Extra("Variables", labels, [], details)


def rows(shown: ShownRows, n_axes: int, active: bool) -> dict[str, pd.DataFrame]:
    """The supplementary rows, and if asked the active ones, in the form of `tables`."""
    cloud = shown.cloud
    measures = {"coordinate": cloud.coordinates, "contribution": cloud.contributions}
    measures = {
        name: own.iloc[:, :n_axes] for name, own in (measures | {"cos2": cloud.cos2}).items()
    }
    table = pd.concat(measures, axis=1, names=["measure", "axis"])
    found = {"supplementary_rows": table.loc[shown.masses == 0, ["coordinate", "cos2"]]}
    found |= {"rows": table[shown.masses > 0]} if active else {}
    return {name: own for name, own in found.items() if len(own)}


def eta2(model: Model, naming: Naming) -> Iterator[Extra]:
    if len(table := model.eta2.iloc[:, :MOST_AXES]):
        yield _extra("Squared correlation ratios (η²)", table, fixed, naming)


def groups(model: Model) -> Iterator[Extra]:
    if "groups" not in model.tables:
        return
    for title, name in {"RV coefficients": "rv", "Lg coefficients": "lg"}.items():
        yield _extra(title, model.table(name).rename(columns=str).rename_axis("group"), fixed)
    ratios = model.table("inertia_ratio").head(MOST_AXES).rename_axis("axis")
    yield _extra("Agreement of the groups", ratios.to_frame("Inertia ratio"), fixed)


def links(model: Model, naming: Naming, n_axes: int) -> Iterator[list[Extra]]:
    """For each axis, what is linked to it, active or not."""
    described = describe_axes(model)
    numbers = described.variables
    kinds = {
        ("Numeric variables", "correlation"): numbers[
            ~numbers.index.get_level_values("variable").isin(model.plan.counts)
        ],
        ("Categorical variables", "eta2"): described.categorical,
        ("Categories", "v_test"): described.categories,
    }
    for number, axis in enumerate(model.solution.dimensions[:n_axes], 1):
        found = []
        for (what, by), table in kinds.items():
            own = table[
                (table.index.get_level_values(0) == axis) & (table["p_value"] < SIGNIFICANT)
            ]
            own = own.droplevel(0).sort_values(by, key=abs, ascending=False, kind="stable")
            title = f"{what} linked to axis {number}"
            title += f" (top {MOST_TELLING} of {len(own):,})" * (len(own) > MOST_TELLING)
            if len(own := own[[by, "p_value"]].head(MOST_TELLING)):
                found.append(_extra(title, own, naming=naming, note=LINKED))
        yield found


def paragons(model: Model, clusters: Clustering, shown: ShownRows) -> Iterator[Extra]:
    index = model.plan.settings.index
    if shown.named and (index is None or clusters.model.plan.settings.index == index):
        table = clusters.paragons
        labels = [table["cluster"].map(clusters.titles), Naming(model).rows(table.index)]
        lines = pd.MultiIndex.from_arrays(labels, names=["cluster", "row"])
        distances = pd.DataFrame({"Distance": table["distance"].to_numpy()}, lines)
        yield _extra("Rows nearest the centres", distances)
