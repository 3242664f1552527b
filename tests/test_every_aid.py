"""Every aid, figure and output on every kind of model: a formula's result, or a listed refusal.

A new aid is one function under `@aid`, and a new kind of model one entry in `kinds.KINDS`.
"""

import base64
import io
import json
import re
from fnmatch import fnmatch
from itertools import combinations
from pathlib import Path
from unittest import mock

import matplotlib
import numpy as np
import pandas as pd
import pytest
from kinds import BOOK, KINDS, packed, people, spectrum
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, FancyArrowPatch
from python_calamine import CalamineWorkbook
from rich.console import Console
from scipy import stats
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist
from support import assert_close

import factormap as fm
from factormap.cli import main
from factormap.present import coordinates, records, summary
from factormap.present.plot.plate import Plate

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

AIDS = {}
TOLERANCE = 1e-7

# Refusals: the words of the message, and the kinds that get it. The first that matches counts.
CONSTRAINED = ["* explanatory", "* given", "* both*", "* between *"]
BARE = ["* wide", "* sparse", "* records"]
NO_PLANE = {"two different axes": ["* two classes"]}
NO_SIZE = {"number of observations": ["CA of shares"]}
NO_REGION = {"no categorical variable": BARE}
NOT_MFA = ["[PC]*", "MCA*", "FAMD*"]
NO_BOOTSTRAP = NO_SIZE | {"takes neither": ["* Burt", "* joint", "* frequencies", "* imputed"]}


def aid(refusals=None):
    def register(check):
        AIDS[check.__name__] = check, refusals or {}
        return check

    return register


def close(found, expected):
    assert_close(found, expected, TOLERANCE)


def across(table, column, key):
    """One point's values on every axis, from a table that is indexed by axis first."""
    return table[column].to_numpy()[[own[1:] == key for own in table.index]]


def members(kind, name="region"):
    column = kind.table[name]
    return {level: (column == level).to_numpy() for level in sorted(column.dropna().unique())}


def eta2(kind, groups):
    between = sum(kind.masses[rows].sum() * kind.mean(kind.points, rows) ** 2 for rows in groups)
    return between / kind.variance(kind.points)


def contrast(kind, first, second):
    """The test value of the difference between the mean points of two sets of rows."""
    parts = first / kind.masses[first].sum() - second / kind.masses[second].sum()
    noise = kind.variance(kind.points) * kind.size / (kind.size - 1)
    return (parts * kind.masses) @ kind.points / np.sqrt(noise * (parts**2 @ kind.squares))


def v_test(kind, rows):
    return contrast(kind, rows, np.ones_like(rows))


def inertia(kind):
    total, left, analysed = (kind.mean(np.square(part)).sum() for part in kind.parts)
    explained = analysed if "explanatory" in kind.options else 0
    return [total, total - left, explained, left - explained]


def adjusted_r2(kind):
    """Ezekiel's, of both sets of columns less that of the given ones."""
    (total, given, explained, _), found = inertia(kind), []
    size = len(kind.table) if kind.counts else kind.size
    before = kind.options.get("given", [])
    for names, part in (before, given), (before + kind.options["explanatory"], given + explained):
        rank = sum(max(kind.columns([name], kind.table).shape[1] - 1, 1) for name in names)
        found.append(1 - (1 - part / total) * (size - 1) / (size - 1 - rank))
    return found[1] - found[0]


# Aids


@aid()
def eigenvalues(kind):
    found, expected = kind.model.eigenvalues_["eigenvalue"], spectrum(kind.parts[2], kind.masses)
    close(kind.vectors.T @ kind.vectors, np.eye(kind.model.n_components_))
    if kind.options.get("variant") != "joint":
        close(kind.variance(kind.fitted), expected[: kind.model.n_components_])
        close(found, expected[: len(found)] ** (1 + ("variant" in kind.options)))


@aid()
def describe_axes(kind):
    found = fm.describe_axes(kind.model)
    for name in found.variables.loc["dim1"].index[:8]:
        expected = kind.correlations(kind.values(name), kind.points)[0]
        close(across(found.variables, "correlation", (name,)), expected)
    for name in found.categorical.loc["dim1"].index if len(found.categorical) else []:
        if kind.table[name].notna().all():
            groups = members(kind, name)
            close(across(found.categorical, "eta2", (name,)), eta2(kind, groups.values()))
            for level, rows in groups.items():
                close(across(found.categories, "v_test", (name, level)), v_test(kind, rows))
    assert ("region" in kind.table) == ("region" in found.categorical.index.get_level_values(1))


@aid()
def contribution_table(kind):
    found = fm.contribution_table(kind.model)
    for axis, (_, vector) in enumerate(kind.vectors.items(), 1):
        own, expected = found.loc[f"dim{axis}"], vector[vector**2 >= 1 / len(vector)]
        assert set(own.index) == set(expected.index)
        signs = own["side"].map({"positive": 1, "negative": -1})
        close(signs * np.sqrt(own["contribution"]), expected[own.index])


@aid(NO_REGION)
def typicality(kind):
    found = fm.typicality(kind.model, "region")
    for level, rows in members(kind).items():
        close(across(found, "mean", (level,)), kind.mean(kind.points, rows))
        close(across(found, "p_value", (level,)), 2 * stats.norm.sf(abs(v_test(kind, rows))))


@aid(NO_REGION)
def homogeneity(kind):
    found = fm.homogeneity(kind.model, "region")
    for (a, first), (b, second) in combinations(members(kind).items(), 2):
        close(across(found, "statistic", (a, b)), abs(contrast(kind, first, second)))


@aid()
def variances(kind):
    found = fm.variances(kind.model, kind.data, kind.by, **kind.weighing)
    groups = [kind.groups == level for level in "abc"]
    close(found.decomposition.loc["total"], kind.variance(kind.points))
    close(found.decomposition.loc["eta2"], eta2(kind, groups))
    close(found.variances, [kind.variance(kind.points, rows) for rows in groups])


def ellipses_of(kind, confidence):
    name = "confidence" if confidence else "concentration"
    found = fm.ellipses(kind.model, kind.data, kind.by, name, **kind.weighing)
    for level, (_, own) in zip("abc", found.iterrows(), strict=True):
        rows = kind.groups == level
        masses, points = kind.masses[rows], kind.points[rows, :2]
        size = masses.sum() * kind.size if kind.repeated else masses.sum() ** 2 / (masses @ masses)
        spreads = np.linalg.eigvalsh(np.cov(points.T, aweights=masses, ddof=0))
        scale = stats.chi2.ppf(0.95, 2) / size if confidence else 4
        close(own[["semi_minor", "semi_major"]], np.sqrt(spreads * scale))
        close(own[["center_x", "center_y"]], kind.mean(kind.points, rows)[:2])


@aid(NO_PLANE)
def concentration_ellipses(kind):
    ellipses_of(kind, False)


@aid(NO_PLANE | NO_SIZE)
def confidence_ellipses(kind):
    ellipses_of(kind, True)


@aid(NO_SIZE | {"takes neither": ["* Burt", "* joint", "* frequencies", *CONSTRAINED]})
def select_axes(kind):
    found, coded = fm.select_axes(kind.model, 60, level=0.5).thresholds, kind.parts[0]
    values = spectrum(coded, kind.masses)
    width = sum(np.linalg.matrix_rank(coded[[name]], 1e-8) for name in coded.columns.unique(0))
    width = len(found) if kind.counts else width
    pieces = min(width, len(coded) - 1)
    close(found["eigenvalue"], values[: len(found)])
    close(found["kaiser"].iloc[0], values.sum() / width)
    close(found["broken_stick"].iloc[0], values.sum() * np.mean(1 / np.arange(1, pieces + 1)))
    # Under independence, the eigenvalues keep their sum; in a CA it is a χ² over N.
    freedom = (len(coded) - 1) * len(found)
    total = freedom / kind.size if kind.counts else values.sum()
    assert found["parallel"].sum() == pytest.approx(total, rel=0.15)


def resampled(kind, random):
    """A table and its weights, drawn as the manual says."""
    table, rows = kind.table, len(kind.table)
    if kind.counts:
        cells = table[kind.counts]
        drawn = random.poisson(cells * kind.size / cells.sum(axis=None))
        table = table.copy()
        table[kind.counts], weights = drawn, drawn.sum(axis=1)
    elif kind.repeated:
        weights = random.multinomial(round(kind.size), kind.masses)
    else:
        weights = np.bincount(random.integers(rows, size=rows), minlength=rows) * kind.masses
    return table[weights > 0], weights[weights > 0] / weights.sum()


@aid(NO_BOOTSTRAP)
def bootstrap(kind):
    found = fm.bootstrap(kind.model, kind.data, 3, seed=5, **kind.weighing)
    samples = [resampled(kind, random) for random in np.random.default_rng(5).spawn(3)]
    values = np.array([spectrum(kind.split(*own)[2], own[1])[:3] for own in samples])
    close(found.eigenvalues["standard_error"], values.std(axis=0, ddof=1)[: len(found.eigenvalues)])
    for name in "variables", "columns", "categories":
        for role in "", "explanatory_", "supplementary_":
            if cloud := getattr(kind.model, f"{role}{name}_", None):
                keys = [key if name == "categories" else (key, "") for key in cloud.cos2.index]
                close(found.coordinates.loc[keys], cloud.coordinates)


@aid({"has none": ["CA*", "MCA*"]})
def varimax(kind):
    found = fm.varimax(kind.model)
    names, turn = list(found.loadings.index), found.rotation.to_numpy()
    loadings = kind.correlations(kind.parts[0][names], kind.fitted)
    if "scale" in kind.options:
        loadings *= np.sqrt(kind.variance(kind.table[names].to_numpy()))[:, None]
    close(found.loadings, loadings @ turn)
    close(turn.T @ turn, np.eye(len(turn)))
    unit = loadings @ turn / np.linalg.norm(loadings, axis=1, keepdims=True)
    gradient = unit.T @ (unit**3 - unit * (unit**2).mean(axis=0))
    close(gradient, gradient.T)  # which holds at the criterion's maximum


@aid()
def clusters(kind):
    found, points = kind.clusters, kind.points
    centres = [kind.mean(points, kind.labels == number) for number in (1, 2, 3)]
    close(found.centers_, centres)
    close(found.heights_.sum(), kind.variance(points).sum())
    close(found.predict(kind.data), cdist(kind.places, centres).argmin(axis=1) + 1)
    if np.ptp(kind.masses) == 0:
        close(found.heights_, linkage(points, "ward")[::-1, 2] ** 2 / (2 * len(points)))


@aid()
def describe_clusters(kind):
    found, table = kind.clusters.describe(kind.data, **kind.weighing), kind.table
    rows, name = kind.labels == 2, kind.active[-1]
    if kind.method == "CA":
        name = kind.options.get("subset", kind.active)[-1]
        share = table[name][rows].sum() / table[name].sum()
        close(found.categories["share_of_category"][2, name, ""], share)
    elif pd.api.types.is_numeric_dtype(table[name]):
        close(found.variables["mean"][2, name], kind.mean(table[name], rows & table[name].notna()))
    if "region" in table:
        weights = None if kind.counts else kind.masses[rows]  # a row of counts is one unit
        share = np.average(table["region"][rows] == "n", weights=weights)
        close(found.categories["share_of_class"][2, "region", "n"], share)
    assert {*kind.options.get("explanatory", [])} <= {*found.chi2.index, *found.eta2.index}


@aid({"two categorical columns": ["* records"]})
def with_supplementary(kind):
    name = "later" if isinstance(kind.data, pd.DataFrame) else kind.table.shape[1]
    table = kind.source().copy()
    table[name] = np.random.default_rng(3).normal(size=len(table))
    found = kind.model.with_supplementary(kind.stored(table), [name], **kind.weighing)
    close(found.transform(kind.stored(table)), kind.places)
    expected = kind.correlations(table[[name]], kind.points)[0]
    close(found.supplementary_variables_.correlations.loc[name], expected)


@aid()
def flipped(kind):
    found, signs = kind.model.flipped("dim1"), np.where(np.arange(kind.points.shape[1]), 1, -1)
    rows = found.rows(kind.data, **kind.weighing)
    close(rows.coordinates, kind.places[kind.shown_rows] * signs)
    shares = rows.contributions[kind.fitted_rows[kind.shown_rows]]
    close(shares, kind.masses[:, None] * kind.points**2 / kind.variance(kind.points))
    if "explanatory" in kind.options:
        close(rows.fitted, kind.fitted * signs)
    for name, cloud in kind.model.as_model().clouds.items():
        own = 1 if "groups" in name else signs
        close(getattr(found, f"{name}_").coordinates, cloud.coordinates * own)


@aid({"lacks": ["* records"], "no gaps to fill": ["* sparse"]})
def complete(kind):
    if kind.counts or "region" not in kind.table:  # nothing to fill
        assert kind.model.complete(kind.data).equals(kind.stored(kind.table))
        return
    table, name = kind.table.copy(), kind.active[0]
    table[name] = table[name].where(np.arange(len(table)) > 0)
    given = packed(table) if kind.stored is packed else table
    found = kind.model.complete(given)
    assert found.filter(kind.active).notna().all(axis=None)
    assert found.where(given.notna()).equals(given)
    if "missing" in kind.options:
        if kind.method == "PCA":  # a completed row lies where the incomplete one does
            close(kind.model.transform(found), kind.model.transform(table))
    elif name == "x0":
        close(found[name].iloc[0], kind.mean(kind.table[name]))
    else:
        weights = {level: kind.masses[rows].sum() for level, rows in members(kind, name).items()}
        assert found[name].iloc[0] == max(weights, key=weights.get)


@aid({"no `inverse_transform`": CONSTRAINED})
def inverse_transform(kind):
    """Each column is its regression on the axes, and a variable takes its likeliest level."""
    found = pd.DataFrame(kind.model.inverse_transform(pd.DataFrame(kind.points)))
    design, root = (
        np.column_stack([np.ones(len(found)), kind.points]),
        np.sqrt(kind.masses)[:, None],
    )
    for name in kind.active[-6:]:
        values = kind.columns([name], kind.table)[name]
        values = values.to_frame() if values.ndim == 1 else values
        if name in kind.counts:
            values = values / kind.weights[:, None]
        rebuilt = design @ np.linalg.lstsq(design * root, values * root)[0]
        if values.shape[1] == 1:
            close(found[name], rebuilt[:, 0])
        else:
            assert found[name].tolist() == values.columns[rebuilt.argmax(axis=1)].tolist()


# Figures


def assert_drawn(figure, expected):
    """Each of these points is a marker or the tip of an arrow."""
    ax, expected = figure.axes[0], np.asarray(expected, float)[:, :2]
    tips = [own._posA_posB[1] for own in ax.patches if isinstance(own, FancyArrowPatch)]
    places = np.vstack([np.reshape(tips, (-1, 2)), *(own.get_offsets() for own in ax.collections)])
    assert len(expected)
    assert cdist(expected, places).min(axis=1).max() < TOLERANCE * np.abs(expected).max()


def assert_rows_drawn(figure, kind):
    """The fitted rows are, the supplementary ones are hollow, and nothing else is said or drawn."""
    assert_drawn(figure, kind.points)
    ax, others = figure.axes[0], kind.places[~kind.fitted_rows, :2]
    assert "left out" not in ax.get_title("right")
    if "supplementary_rows" in kind.coding:
        (hollow,) = (
            own
            for own in ax.collections
            if (own.get_facecolor()[:1] == 1).all() and len(own.get_offsets()) == len(others)
        )
        close(hollow.get_offsets(), others)
    elif len(others):
        others = others[cdist(others, kind.points[:, :2]).min(axis=1) > TOLERANCE]
        assert (
            cdist(others, np.vstack([own.get_offsets() for own in ax.collections])).min()
            > TOLERANCE
        )


def assert_keyed(figure, kind):
    legend = figure.axes[0].get_legend()
    keyed = legend and any("explanatory" in text.get_text() for text in legend.get_texts())
    assert bool(keyed) == ("explanatory" in kind.options)


def class_points(kind, name):
    points = np.array([kind.mean(kind.points, rows) for rows in members(kind, name).values()])
    if kind.method == "MCA" and "variant" not in kind.options:
        return points / np.sqrt(kind.variance(kind.fitted))
    return points


@aid()
def plot_scree(kind):
    bars = [bar.get_height() for bar in fm.plot.scree(kind.model).axes[0].patches]
    table = kind.model.eigenvalues_
    close(bars, table.get("benzecri_share", table["eigenvalue"] / kind.model.total_inertia_)[:20])


@aid()
def plot_contributions(kind):
    bars = [bar.get_width() for bar in fm.plot.contributions(kind.model, 1, top=5).axes[0].patches]
    close(bars, np.sort(kind.vectors[0] ** 2)[::-1][:5])


@aid(NO_PLANE | {"no categories": BARE})
def plot_categories(kind):
    figure = fm.plot.categories(kind.model)
    for name in ["region", *kind.options.get("explanatory", [])[1:]]:
        assert_drawn(figure, class_points(kind, name))
    assert_keyed(figure, kind)


@aid(NO_PLANE | {"no numeric variables": ["CA", "CA [sog]*", "CA with a base", "CA with *_rows"]})
def plot_correlation_circle(kind):
    figure = fm.plot.correlation_circle(kind.model, select="all")
    if "explanatory" in kind.options:
        assert_drawn(figure, kind.correlations(kind.table[["dose"]], kind.fitted))
    else:
        name = "age" if "age" in kind.table else kind.active[0]
        assert_drawn(figure, kind.correlations(kind.table[[name]], kind.points))
    assert_keyed(figure, kind)


@aid(NO_PLANE | {"no categorical or numeric": ["CA sparse", "* records"]})
def plot_eta2(kind):
    figure = fm.plot.eta2(kind.model, select="all")
    if "region" in kind.table:
        assert_drawn(figure, [eta2(kind, members(kind).values())])
    for name in {"x0", "dose", 0} & {*kind.active, *kind.options.get("explanatory", [])}:
        assert_drawn(figure, kind.correlations(kind.values(name), kind.points) ** 2)
    assert_keyed(figure, kind)


@aid(NO_PLANE)
def plot_rows(kind):
    figure = fm.plot.rows(kind.model, kind.data, color=kind.by, ellipses=True, **kind.weighing)
    assert_rows_drawn(figure, kind)
    assert_drawn(figure, [kind.mean(kind.points, kind.groups == level) for level in "abc"])


@aid(NO_PLANE)
def plot_joint_map(kind):
    """It is `biplot` under another name."""
    figure = fm.plot.joint_map(kind.model, kind.data, labels=False, **kind.weighing)
    assert_rows_drawn(figure, kind)
    if kind.method == "CA":
        masses = (kind.table[kind.counts].sum() / kind.weights.sum()).to_numpy()[
            : len(kind.vectors)
        ]
        assert_drawn(figure, kind.vectors * np.sqrt(kind.variance(kind.fitted) / masses[:, None]))
    if "explanatory" in kind.options:
        stretch = float(re.search(r"correlations × (\S+)", figure.axes[0].get_title("right"))[1])
        assert_drawn(figure, stretch * kind.correlations(kind.table[["dose"]], kind.fitted))
        assert_drawn(figure, class_points(kind, "arm"))
    assert_keyed(figure, kind)


@aid(NO_PLANE)
def plot_subcloud(kind):
    options = {"color": kind.by, "highlight": "b", "labels": False}
    figure = fm.plot.rows(kind.model, kind.data, **options, **kind.weighing)
    assert_drawn(figure, [kind.mean(kind.points, kind.groups == "b")])


@aid(NO_PLANE | {"no column": BARE})
def plot_interaction(kind):
    figure = fm.plot.interaction(kind.model, kind.data, "region", "arm", **kind.weighing)
    cells = [a & b for a in members(kind).values() for b in members(kind, "arm").values()]
    assert_drawn(figure, [kind.mean(kind.points, rows) for rows in cells if rows.any()])


@aid({"no groups": NOT_MFA})
def plot_groups(kind):
    figure, scores = fm.plot.groups(kind.model), kind.fitted / np.sqrt(kind.variance(kind.fitted))
    covariances = [(kind.parts[0][names].T * kind.masses) @ scores for names in kind.blocks]
    assert_drawn(figure, [(own**2).sum() for own in covariances])


@aid({"no groups": NOT_MFA})
def plot_partial_axes(kind):
    figure, coded = fm.plot.partial_axes(kind.model), kind.parts[0][kind.blocks[0]].to_numpy()
    first = np.linalg.svd(coded * np.sqrt(kind.masses)[:, None])[2][0]
    first *= np.sign(first[np.abs(first).argmax()])
    assert_drawn(figure, kind.correlations(coded @ first[:, None], kind.fitted))


@aid(NO_PLANE | {"Only an MFA": NOT_MFA})
def plot_partial_rows(kind):
    figure = fm.plot.partial_rows(kind.model, kind.data, select=[0, 1])
    for names in kind.blocks:
        partial = kind.parts[1][names].to_numpy() @ kind.vectors.loc[names].to_numpy()
        assert_drawn(figure, len(kind.blocks) * partial[:2])


@aid(NO_PLANE)
def plot_clusters(kind):
    figure = fm.plot.clusters(kind.clusters, kind.data, labels=False, **kind.weighing)
    assert_drawn(figure, [kind.mean(kind.points, kind.labels == k) for k in (1, 2, 3)])


@aid()
def plot_dendrogram(kind):
    bars = [bar.get_height() for bar in fm.plot.dendrogram(kind.clusters).axes[0].patches]
    first = [kind.clusters.tree_labels_[kind.fitted_rows] == number for number in (1, 2, 3)]
    close(sum(bars[:2]), eta2(kind, first) @ kind.variance(kind.points))


@aid(NO_BOOTSTRAP | NO_PLANE)
def plot_bootstrap(kind):
    result = fm.bootstrap(kind.model, kind.data, 3, **kind.weighing)
    name = kind.options.get("explanatory", ["region"])[-1]
    if name in kind.table:
        figure, expected = fm.plot.bootstrap(result, variables=name), class_points(kind, name)
    else:
        figure, expected = fm.plot.bootstrap(result, select="all"), result.coordinates.to_numpy()
    rims = [own.center for own in figure.axes[0].patches if type(own) is Ellipse]
    close(rims, expected[:, :2])
    assert_keyed(figure, kind)


@aid()
def plot_main_map(kind):
    figure = fm.plot.main_map(kind.model, kind.data, **kind.weighing)
    share = kind.model.eigenvalues_.get("benzecri_share", kind.model.eigenvalues_["share"])
    assert f"{share.iloc[0]:.1%}" in figure.axes[0].get_xlabel()
    assert_keyed(figure, kind)


# Outputs


def constrained(kind):
    return bool(kind.options.keys() & {"explanatory", "given"})


def assert_tells_inertia(text, kind):
    assert bool(re.search(r"\bresidual\b", text)) == constrained(kind)
    if constrained(kind):
        assert all(f"{abs(part) / inertia(kind)[0]:.1%}" in text for part in inertia(kind))
    if "explanatory" in kind.options:
        assert f"djusted R²: {adjusted_r2(kind):.1%}" in text


@aid()
def report(kind):
    fm.report(kind.model, kind.data, "a.html", clusters=kind.clusters, **kind.weighing)
    with open("a.html", encoding="utf-8") as file:
        text, data = file.read().split('<script id="figures" type="application/json">')
    maps = {own["title"]: own for own in json.loads(data.split("</script>")[0])["maps"]}
    for axis, own in enumerate(maps["Rows"]["coordinates"]):
        values = np.frombuffer(base64.b64decode(own["bytes"]), own["type"]) * own["scale"]
        assert_close(np.sort(values), np.sort(kind.places[kind.shown_rows, axis]), 1e-6)  # float32
    roles = np.frombuffer(base64.b64decode(maps["Rows"]["roles"]["codes"]["bytes"]), "i1")
    assert np.count_nonzero(roles) == kind.shown_rows.sum() - len(kind.table)
    assert not maps["Rows"]["note"]
    assert all(own["count"] > 1 for own in maps.values())
    assert not re.search(r"\bnan\b", text)
    assert_tells_inertia(text, kind)


@aid()
def tables(kind):
    found = fm.tables(kind.model, kind.data, kind.clusters, **kind.weighing)
    shares = kind.vectors[0] ** 2
    main = shares[shares >= (1 - 1e-9) / len(shares)]
    close(np.sort(found["axis_1"][["left", "right"]].sum(axis=1)), np.sort(main))
    close(found["clusters"]["share"], np.bincount(kind.labels, kind.masses)[1:])
    if "region" in kind.table:
        means = [kind.mean(kind.points, rows) for rows in members(kind).values()]
        scaled = found["supplementary_categories"].loc["region", "scaled_deviation"]
        close(scaled, means / np.sqrt(kind.variance(kind.points)))


@aid()
def document(kind):
    """Every format lays out the same contents. The figures have their own aids."""
    with mock.patch.object(Figure, "savefig", lambda _, path, **__: Path(path).touch()):
        fm.report(kind.model, kind.data, "a.tex", clusters=kind.clusters, **kind.weighing)
    text = Path("a.tex").read_text(encoding="utf-8").replace("\\%", "%")
    shares = kind.vectors[0] ** 2
    assert f" {shares[shares >= (1 - 1e-9) / len(shares)].sum():.0%} of its variance." in text
    assert not re.search(r"\bnan\b", text)
    if constrained(kind):
        assert_tells_inertia(text, kind)


@aid()
def workbook(kind):
    fm.to_excel(kind.model, kind.data, "a.xlsx", clusters=kind.clusters, **kind.weighing)
    with CalamineWorkbook.from_path("a.xlsx") as book:

        def sheet(name):
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            return np.array([row[1:] for row in rows[1:]])

        close(sheet("Rows coordinates"), kind.points)
        close(sheet("Rows clusters")[:, 0].astype(float), kind.clusters.labels_[kind.shown_rows])
        others = kind.places[kind.shown_rows & ~kind.fitted_rows]
        assert ("Supplementary rows coordinates" in book.sheet_names) == bool(len(others))
        if len(others):
            close(sheet("Supplementary rows coordinates"), others)
        if constrained(kind):
            close(sheet("Inertia")[:, 0], inertia(kind))
        if "explanatory" in kind.options:
            close(sheet("Rows fitted"), kind.fitted)
            close(sheet("Adjusted r2"), [[adjusted_r2(kind)]])


@aid()
def terminal_summary(kind):
    console = Console(file=io.StringIO(), width=200)
    summary.show(kind.model.as_model(), kind.clusters.as_clustering(), console)
    text = console.file.getvalue()
    assert f"{kind.mean(kind.points, kind.labels == 1)[0]:.3f}" in text
    assert not re.search(r"\bnan\b", text)
    assert_tells_inertia(text, kind)


@aid()
def as_json(kind):
    found = json.loads(records.as_json(kind.model.as_model(), kind.clusters.as_clustering()))
    shares = pd.DataFrame(found["variable_contributions"]).set_index("variable")
    close(shares, (kind.vectors**2).groupby(level=0).sum().loc[shares.index])
    assert ("heading_contributions" in found) == (kind.coding.get("codebook") is BOOK)
    for own in found.get("heading_contributions", []):
        names = BOOK.headings[own["heading"]]
        close(own["dim1"], (kind.vectors.loc[names, 0] ** 2).sum())
        close(own["total"], kind.mean(kind.parts[0][names] ** 2).sum() / inertia(kind)[0])
    if constrained(kind):
        close(list(found["inertia"].values()), inertia(kind))
    if "explanatory" in kind.options:
        close(found["adjusted_r2"], adjusted_r2(kind))


@aid()
def coordinates_file(kind):
    rows = kind.model.as_model().rows
    coordinates.write(rows.frames(rows.counted(kind.data)[0], fitted=True), Path("a.csv"))
    close(pd.read_csv("a.csv").filter(like="dim"), kind.places[kind.shown_rows])


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("aid_name", AIDS)
def test_an_aid_agrees_or_refuses(aid_name, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The layout takes much of a figure's time, and has tests of its own.
    monkeypatch.setattr(Plate, "lay_out", lambda _: None)
    check, refusals = AIDS[aid_name]
    for words, patterns in refusals.items():
        if any(fnmatch(name, pattern) for pattern in patterns):
            with pytest.raises(fm.DataError, match=words):
                check(KINDS[name])
            return
    check(KINDS[name])


def test_every_figure_is_checked():
    assert {f"plot_{name}" for name in fm.plot.__all__} - AIDS.keys() == {"plot_biplot"}


def test_the_command_draws_and_tells_the_explanatory_columns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    people().to_csv("people.csv", index=False)
    roles = "--active x0,x1,x2,x3 --explanatory dose,arm --given depth,site"
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        main(f"pca people.csv {roles} --plot a.svg".split())
    assert "arm (explanatory)" in Path("a.svg").read_text(encoding="utf-8")
    assert_tells_inertia(capsys.readouterr().out, KINDS["PCA both"])


BESIDE_CLUSTERS = {
    "variances": fm.variances,
    "ellipses": fm.ellipses,
    "rows": lambda model, X, clusters: fm.plot.rows(model, X, color=clusters),
    "biplot": lambda model, X, clusters: fm.plot.biplot(model, X, color=clusters),
    "main_map": fm.plot.main_map,
    "report": lambda model, X, clusters: fm.report(model, X, "a.html", clusters=clusters),
    "to_excel": lambda model, X, clusters: fm.to_excel(model, X, "a.xlsx", clusters=clusters),
}


@pytest.mark.parametrize("call", BESIDE_CLUSTERS.values(), ids=BESIDE_CLUSTERS)
def test_clusters_must_be_made_on_the_models_axes(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kind = KINDS["PCA"]
    moved = [kind.data.assign(x0=own) for own in (kind.data.x0 + 1, kind.data.x0 * 2)]
    others = [fm.PCA(3, **kind.arguments).fit(table) for table in moved]
    for other in [*others, KINDS["PCA given"].model, kind.model.flipped("dim2")]:
        with pytest.raises(fm.DataError, match="other axes"):
            call(kind.model, kind.data, fm.HCPC(other, 3).fit(kind.data))
    call(kind.model, kind.data, fm.HCPC(fm.PCA(1, **kind.arguments), 3).fit(kind.data))


DESCRIBING_ROWS = {
    "rows": lambda model, X: model.rows(X),
    "with_supplementary": lambda model, X: model.with_supplementary(X, ["dose"]),
    "variances": lambda model, X: fm.variances(model, X, "region"),
    "ellipses": lambda model, X: fm.ellipses(model, X, "region"),
    "bootstrap": fm.bootstrap,
    "HCPC": lambda model, X: fm.HCPC(model).fit(X),
    "describe": lambda _, X: KINDS["MCA class-specific"].clusters.describe(X),
    "plot.clusters": lambda _, X: fm.plot.clusters(KINDS["MCA class-specific"].clusters, X),
    "plot.rows": fm.plot.rows,
    "plot.biplot": fm.plot.biplot,
    "report": lambda model, X: fm.report(model, X, "a.html"),
    "to_excel": lambda model, X: fm.to_excel(model, X, "a.xlsx"),
}


@pytest.mark.parametrize("call", DESCRIBING_ROWS.values(), ids=DESCRIBING_ROWS)
def test_a_subcloud_refuses_the_whole_table(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fm.DataError, match="rows that were fitted"):
        call(KINDS["MCA class-specific"].model, people())
