"""The tables of each section of the page."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.interpret.axes import contribution_table, describe_axes
from factormap.model.cloud import Cloud
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.present import inertia
from factormap.present.listing import Column, Listing, fixed, listed, percent
from factormap.present.maps import axis_titles
from factormap.present.naming import Naming
from factormap.present.report.rows import MOST_AXES, ShownRows

MOST_EIGENVALUES, MOST_TELLING, MOST_CELLS = 100, 12, 6000
SIGNIFICANT = 0.05


def _axis(name: str) -> str:
    return name.replace("dim", "Axis ")


def _by_axis(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:, :MOST_AXES].rename(columns=_axis)


def variables(model: Model) -> Listing:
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
    return Listing("Variables", labels, [], details)


def headings(model: Model) -> Listing | None:
    if "heading_contributions" not in model.tables:
        return None
    shares = model.heading_contributions
    shown = _by_axis(shares.drop(columns="total")).assign(total=shares["total"])
    return listed("Contributions of the headings", shown, percent)


def parts(model: Model) -> Listing | None:
    table, adjusted = inertia.parts(model), inertia.adjusted_r2(model)
    title = "Parts of the inertia" + ("" if adjusted is None else f" (adjusted R²: {adjusted:.1%})")
    return listed(title, table) if len(table) else None


def eigenvalues(model: Model) -> Listing:
    return listed("Eigenvalues", model.eigenvalues.rename_axis("axis")).head(MOST_EIGENVALUES)


def _cloud(cloud: Cloud, naming: Naming | None = None, **more: pd.Series) -> Listing:
    sizes = [n for n in ("counts", "masses", "first_eigenvalues") if n in cloud.tables]
    columns: dict[tuple[str, str], Any] = {("", name): getattr(cloud, name) for name in sizes}
    columns |= {("", name): column for name, column in more.items()}
    third = "contributions" if "contributions" in cloud.tables else "v_test"
    measures = [name for name in ("coordinates", third, "cos2") if name in cloud.tables]
    # Every point is listed, so a long table gives up axes.
    for axis in cloud.coordinates.columns[: np.clip(MOST_CELLS // len(cloud), 2, MOST_AXES)]:
        columns |= {(_axis(axis), name): getattr(cloud, name)[axis] for name in measures}
    values = {name: np.asarray(column) for name, column in columns.items()}
    return listed(cloud.title, pd.DataFrame(values, cloud.coordinates.index), naming=naming)


def _rows(rows: ShownRows) -> Iterator[Listing]:
    active, cloud = rows.masses > 0, rows.cloud
    own = {name: getattr(cloud, name)[active] for name in cloud.tables}
    yield _cloud(Cloud("Rows", **own), masses=pd.Series(rows.masses[active]))
    if not active.all():
        own = {name: getattr(cloud, name)[~active] for name in ("coordinates", "cos2")}
        yield _cloud(Cloud("Supplementary rows", **own))


def points(model: Model, rows: ShownRows) -> list[Listing]:
    naming = Naming(model)
    found = [_cloud(cloud, naming) for name, cloud in model.clouds.items() if "groups" not in name]
    if model.plan.settings.counts and rows.named:
        found = [*_rows(rows), *found]
    if len(model.categories):
        shares = _by_axis(model.variable_contributions)
        found.append(listed("Contributions of the variables", shares, percent, naming))
    if len(model.eta2):
        found.append(listed("Squared correlation ratios (η²)", _by_axis(model.eta2), fixed, naming))
    return found


def groups(model: Model) -> list[Listing]:
    if "groups" not in model.tables:
        return []
    found = [_cloud(cloud) for name, cloud in model.clouds.items() if "groups" in name]
    for title, name in {"RV coefficients": "rv", "Lg coefficients": "lg"}.items():
        table = model.table(name)
        found.append(listed(title, table.rename(columns=str).rename_axis("group"), fixed))
    ratios = model.table("inertia_ratio").head(MOST_AXES).rename(index=_axis).rename_axis("axis")
    return [*found, listed("Agreement of the groups", ratios.to_frame("inertia ratio"), fixed)]


def _part(table: pd.DataFrame, key: object) -> pd.DataFrame:
    return table[table.index.get_level_values(0) == key].droplevel(0)


def _first(naming: Naming, title: str, table: pd.DataFrame) -> Iterator[Listing]:
    """The head of a ranked table, unless it is empty."""
    if len(table):
        if len(table) > MOST_TELLING:
            title += f" (top {MOST_TELLING} of {len(table):,})"
        yield listed(title, table.head(MOST_TELLING), naming=naming)


def _telling(
    naming: Naming, title: str, table: pd.DataFrame, by: str, *others: str
) -> Iterator[Listing]:
    """The significant lines, the strongest first."""
    significant = table[table["p_value"] < SIGNIFICANT]
    ranked = significant.sort_values(by, key=abs, ascending=False, kind="stable")
    return _first(naming, title, ranked[[*others, by] if others else [by, "p_value"]])


def _sides(naming: Naming, prefix: str, table: pd.DataFrame) -> Iterator[Listing]:
    ranked = table.sort_values("contribution", ascending=False, kind="stable")
    for side in ("negative", "positive"):
        title = f"{prefix}{side} side".capitalize()
        yield from _first(naming, title, ranked.loc[ranked["side"] == side, ["contribution"]])


def _main_rows(rows: ShownRows, axis: str) -> pd.DataFrame:
    """The rows that contribute at least the average."""
    shares = rows.cloud.contributions[axis]
    sides = np.where(rows.cloud.coordinates[axis] > 0, "positive", "negative")
    table = shares.to_frame("contribution").assign(side=sides)
    return table[shares.to_numpy() >= (1 - 1e-9) / np.count_nonzero(rows.masses)]


def axes(model: Model, rows: ShownRows) -> dict[str, list[Listing]]:
    main, described, found = contribution_table(model), describe_axes(model), {}
    naming = Naming(model)
    if not len(model.categories):
        main = main.droplevel("level")
    numbers, with_rows = described.variables, model.plan.settings.counts and rows.named
    numbers = numbers[~numbers.index.get_level_values("variable").isin(model.plan.counts)]
    for axis, title in list(axis_titles(model).items())[:MOST_AXES]:
        found[title] = [
            *_sides(naming, "columns, " if with_rows else "", _part(main, axis)),
            *(_sides(naming, "rows, ", _main_rows(rows, axis)) if with_rows else []),
            *_telling(naming, "Numeric variables", _part(numbers, axis), "correlation"),
            *_telling(naming, "Categorical variables", _part(described.categorical, axis), "eta2"),
            *_telling(naming, "Categories", _part(described.categories, axis), "v_test"),
        ]
    return found


def clusters(model: Model, fitted: Clustering, X: Any, weights: Any, named: bool) -> dict[str, Any]:
    described, profiles, index = fitted.describe(X, weights), {}, model.plan.settings.index
    naming = Naming(model)
    for number, share in fitted.sizes["share"].items():
        categories = _part(described.categories, number)
        numbers = _part(described.variables, number)
        shares = "share_of_class", "share_overall"
        own = [
            *_telling(
                naming, "Frequent categories", categories.query("v_test > 0"), "v_test", *shares
            ),
            *_telling(naming, "Rare categories", categories.query("v_test < 0"), "v_test", *shares),
            *_telling(naming, "Means", numbers, "v_test", "mean", "overall_mean"),
        ]
        if named and (index is None or fitted.model.plan.settings.index == index):
            typical = fitted.paragons.query(f"cluster == {number}")[["distance"]]
            rows = pd.Index(naming.rows(typical.index), name="row")
            own += _first(naming, "Rows nearest the centre", typical.set_axis(rows))
        profiles[f"Cluster {number} ({share:.1%})"] = own
    return {
        "explained": percent(fitted.inertia["between"] / fitted.inertia["total"]),
        "centres": listed("Sizes and centres", fitted.sizes.join(_by_axis(fitted.centers))),
        "profiles": profiles,
    }
