"""The page's tables, as text. The template escapes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factormap.cluster.hcpc import HCPC
from factormap.interpret.axes import contribution_table, describe_axes
from factormap.methods.base import Analysis
from factormap.methods.ca import CA
from factormap.methods.mfa import MFA
from factormap.present.maps import axis_titles
from factormap.present.report.rows import MOST_AXES, ShownRows
from factormap.present.summary import clouds
from factormap.results.cloud import Cloud, short
from factormap.results.overview import shown_eigenvalues
from factormap.results.roles import Role

MOST_EIGENVALUES, MOST_TELLING, MOST_CELLS, SIGNIFICANT = 100, 12, 6000, 0.05


def _number(value: float) -> str:
    return f"{value:.2e}" if 0 < abs(value) < 1e-3 else short(value)


_percent, _fixed, _test = "{:.1%}".format, "{:z.3f}".format, "{:z.1f}".format
COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "coordinates": ("coord.", short),
    "contributions": ("contrib.", _percent),
    "contribution": ("contribution", _percent),
    "cos2": ("cos²", _fixed),
    "eta2": ("η²", _fixed),
    "correlation": ("correlation", _fixed),
    "v_test": ("v-test", _test),
    "p_value": ("p", lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"),
    "counts": ("count", lambda n: f"{n:,.0f}" if n % 1 == 0 else f"{n:,.1f}"),
    "rows": ("rows", "{:,.0f}".format),
    "masses": ("mass", _percent),
    "share": ("share", _percent),
    "share_of_class": ("in cluster", _percent),
    "share_overall": ("overall", _percent),
    "mean": ("in cluster", _number),
    "overall_mean": ("overall", _number),
    "first_eigenvalues": ("first eigenvalue", _number),
}


@dataclass(frozen=True)
class Listing:
    title: str
    labels: list[str]
    """The headings of the columns of text, which come first."""
    headings: list[tuple[str, str]]
    """For each column of numbers, its axis (if it has one) and its heading."""
    rows: list[tuple[str, ...]]


def _listing(title: str, frame: pd.DataFrame, style: Callable[[Any], str] = short) -> Listing:
    """A column is named by its measure, or by (axis, measure). `style` is for unknown measures."""
    index, headings = frame.index, []
    cells = [[str(label) for label in index.get_level_values(i)] for i in range(index.nlevels)]
    for name, column in frame.items():
        axis, measure = name if isinstance(name, tuple) else ("", name)
        heading, own = (
            COLUMNS.get(measure, (measure, style)) if style is short else (measure, style)
        )
        if own is short and column.abs().max() < 0.01:
            own = _number
        headings.append((axis, heading))
        cells.append(["" if value != value else own(value) for value in column.tolist()])
    return Listing(title, [str(n) for n in index.names], headings, list(zip(*cells, strict=True)))


def _axis(name: str) -> str:
    return name.replace("dim", "Axis ")


def _by_axis(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:, :MOST_AXES].rename(columns=_axis)


def variables(model: Analysis) -> Listing:
    columns, titles, rows = model._solution.columns, model.variable_labels_, []
    groups = {n: str(g) for g, names in (model._plan.settings.groups or {}).items() for n in names}
    counts = set(model._plan.counts)
    roles = {"active": [Role.ACTIVE, Role.PASSIVE], "supplementary": [Role.SUPPLEMENTARY]}
    for role, chosen in roles.items():
        for kind, numbers in {"categorical": False, "numeric": True}.items():
            for name in columns.variables(*chosen, numbers=numbers):
                own = "counts" if name in counts else kind
                rows.append((str(name), titles.get(name, ""), role, own, groups.get(name, "")))
    frame = pd.DataFrame(rows, columns=["variable", "label", "role", "kind", "group"])
    frame = frame.loc[:, (frame != "").any()]
    return Listing("Variables", list(frame), [], list(frame.itertuples(index=False)))


def eigenvalues(model: Analysis) -> Listing:
    table, count = shown_eigenvalues(model.eigenvalues_, MOST_EIGENVALUES), len(model.eigenvalues_)
    title = "Eigenvalues" + f" (the first {len(table)} of {count:,})" * (count > len(table))
    return _listing(title, table.rename(index=_axis).rename_axis("axis"), str)


def _cloud(cloud: Cloud, **more: pd.Series) -> Listing:
    sizes = [n for n in ("counts", "masses", "first_eigenvalues") if n in cloud.tables]
    columns: dict[tuple[str, str], Any] = {("", name): getattr(cloud, name) for name in sizes}
    columns |= {("", name): column for name, column in more.items()}
    third = "contributions" if "contributions" in cloud.tables else "v_test"
    measures = [name for name in ("coordinates", third, "cos2") if name in cloud.tables]
    # Every point is listed, so a long table gives up axes.
    for axis in cloud.coordinates.columns[: np.clip(MOST_CELLS // len(cloud), 2, MOST_AXES)]:
        columns |= {(_axis(axis), name): getattr(cloud, name)[axis] for name in measures}
    values = {name: np.asarray(column) for name, column in columns.items()}
    return _listing(cloud.title, pd.DataFrame(values, cloud.coordinates.index))


def points(model: Analysis, rows: ShownRows) -> list[Listing]:
    found = [_cloud(cloud) for name, cloud in clouds(model).items() if "groups" not in name]
    if isinstance(model, CA) and rows.named:
        own = {name: getattr(rows.cloud, name) for name in rows.cloud.tables}
        found.insert(0, _cloud(Cloud("Rows", **own), masses=pd.Series(rows.masses)))
    if len(model.categories_):
        shares = _by_axis(model.variable_contributions_)
        found.append(_listing("Contributions of the variables", shares, _percent))
    if len(model.eta2_):
        found.append(_listing("Squared correlation ratios (η²)", _by_axis(model.eta2_), _fixed))
    return found


def groups(model: Analysis) -> list[Listing]:
    if not isinstance(model, MFA):
        return []
    found = [_cloud(cloud) for name, cloud in clouds(model).items() if "groups" in name]
    for title, table in {"RV coefficients": model.rv_, "Lg coefficients": model.lg_}.items():
        found.append(_listing(title, table.rename(columns=str).rename_axis("group"), _fixed))
    ratios = model.inertia_ratio_.head(MOST_AXES).rename(index=_axis).rename_axis("axis")
    return [*found, _listing("Agreement of the groups", ratios.to_frame("inertia ratio"), _fixed)]


def _part(table: pd.DataFrame, key: object) -> pd.DataFrame:
    return table[table.index.get_level_values(0) == key].droplevel(0)


def _first(title: str, table: pd.DataFrame) -> Iterator[Listing]:
    """The head of a ranked table, unless it is empty."""
    if len(table):
        if table.index.nlevels > 1:  # one column of text leaves a phone room for the numbers
            names = [f"{name}: {level}" if level else str(name) for name, level in table.index]
            table = table.set_axis(pd.Index(names, name="category"))
        cut = f" (top {MOST_TELLING} of {len(table):,})" * (len(table) > MOST_TELLING)
        yield _listing(title + cut, table.head(MOST_TELLING))


def _telling(title: str, table: pd.DataFrame, by: str, *others: str) -> Iterator[Listing]:
    """The significant lines, the strongest first."""
    significant = table[table["p_value"] < SIGNIFICANT]
    ranked = significant.sort_values(by, key=abs, ascending=False, kind="stable")
    return _first(title, ranked[[*others, by] if others else [by, "p_value"]])


def _sides(prefix: str, table: pd.DataFrame) -> Iterator[Listing]:
    ranked = table.sort_values("contribution", ascending=False, kind="stable")
    for side in ("negative", "positive"):
        title = f"{prefix}{side} side".capitalize()
        yield from _first(title, ranked.loc[ranked["side"] == side, ["contribution"]])


def _main_rows(rows: ShownRows, axis: str) -> pd.DataFrame:
    shares = rows.cloud.contributions[axis]
    sides = np.where(rows.cloud.coordinates[axis] > 0, "positive", "negative")
    table = shares.to_frame("contribution").assign(side=sides)
    return table[shares.to_numpy() >= (1 - 1e-9) / np.count_nonzero(rows.masses)]


def axes(model: Analysis, rows: ShownRows) -> dict[str, list[Listing]]:
    main, described, found = contribution_table(model), describe_axes(model), {}
    if not len(model.categories_):
        main = main.droplevel("level")
    numbers, crossed = described.variables, isinstance(model, CA) and rows.named
    numbers = numbers[~numbers.index.get_level_values("variable").isin(model._plan.counts)]
    for axis, title in list(axis_titles(model).items())[:MOST_AXES]:
        found[title] = [
            *_sides("columns, " * crossed, _part(main, axis)),
            *(_sides("rows, ", _main_rows(rows, axis)) if crossed else []),
            *_telling("Numeric variables", _part(numbers, axis), "correlation"),
            *_telling("Categorical variables", _part(described.categorical, axis), "eta2"),
            *_telling("Categories", _part(described.categories, axis), "v_test"),
        ]
    return found


def clusters(model: Analysis, fitted: HCPC, X: Any, weights: Any, named: bool) -> dict[str, Any]:
    described, profiles = fitted.describe(X, weights), {}
    for number, share in fitted.sizes_["share"].items():
        categories, numbers = (
            _part(described.categories, number),
            _part(described.variables, number),
        )
        shares = "share_of_class", "share_overall"
        own = [
            *_telling("Frequent categories", categories.query("v_test > 0"), "v_test", *shares),
            *_telling("Rare categories", categories.query("v_test < 0"), "v_test", *shares),
            *_telling("Means", numbers, "v_test", "mean", "overall_mean"),
        ]
        if named and (model.index is None or fitted.model_.index == model.index):
            typical = fitted.paragons_.query(f"cluster == {number}")[["distance"]]
            rows = pd.Index([str(label) for label in typical.index], name="row")
            own += _first("Rows nearest the centre", typical.set_axis(rows))
        profiles[f"Cluster {number} ({share:.1%})"] = own
    return {
        "explained": _percent(fitted.inertia_["between"] / fitted.inertia_["total"]),
        "centres": _listing("Sizes and centres", fitted.sizes_.join(_by_axis(fitted.centers_))),
        "profiles": profiles,
    }
