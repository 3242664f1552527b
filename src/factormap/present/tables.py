"""The tables that papers print. Every document is drawn from these."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from factormap.arguments import check_count
from factormap.cluster.clustering import Classified, Clustering, clustering_of
from factormap.core.batch import Array
from factormap.interpret.axes import contribution_table, describe_axes
from factormap.interpret.significance import normal_p
from factormap.model.cloud import Cloud, Tables
from factormap.model.model import Fitted, Model, model_of
from factormap.model.roles import Role
from factormap.model.tables import category_index, mean_points, on_axes, ratio
from factormap.present import inertia
from factormap.sources.values import is_gap

LEAST_VARIANCES, MOST_ROWS = 10, 5000
RARE = 0.05
"""A smaller category does not stand for the end of its variable, if others can."""
ALL = "All"
MEASURES = {
    "counts": "count",
    "masses": "mass",
    "coordinates": "coordinate",
    "contributions": "contribution",
    "cos2": "cos2",
}

Found = Iterator[tuple[str, pd.DataFrame]]


class ByName(dict[str, pd.DataFrame]):
    """A dictionary that a notebook shows as its tables."""

    def _repr_html_(self) -> str:
        return Tables("Tables", **self)._repr_html_()


def tables(
    model: Fitted,
    X: Any = None,
    clusters: Classified | None = None,
    *,
    n_axes: int | None = None,
    sample_weight: Any = None,
) -> dict[str, pd.DataFrame]:
    """The tables that papers print, by name. Those that a model has no use for are left out.

    Parameters
    ----------
    X : table, optional
        The rows that were fitted. The clusters' profiles need them, and so do the rows of a CA.
    clusters : HCPC, optional
    n_axes : int, optional
        Only the first axes. By default, all that were kept.

    Examples
    --------
    >>> import factormap as fm
    >>> mca = fm.MCA(active="self_placement:party").fit(fm.datasets.anes96())
    >>> list(fm.tables(mca, n_axes=2))
    ['variances', 'categories', 'variable_contributions', 'axis_1', 'axis_2']
    """
    model = model_of(model)
    if n_axes is not None:
        model = model.on_first_axes(check_count("n_axes", n_axes, 1))
    found = [*_of_variances(model), *_of_points(model), *_of_axes(model), *_of_deviations(model)]
    if X is not None:
        X, sample_weight = model.rows.counted(X, sample_weight)
        found += _of_rows(model, X, sample_weight)
    if clusters is not None:
        found += _of_clusters(clustering_of(clusters, model), X, sample_weight, model.n_components)
    return ByName((name, table) for name, table in found if len(table))


def _side_by_side(measures: dict[str, pd.DataFrame | pd.Series], across: str) -> pd.DataFrame:
    frames = {name: own.to_frame("") if own.ndim == 1 else own for name, own in measures.items()}
    index = next(iter(frames.values())).index  # rows may share a label
    plain = {name: own.reset_index(drop=True) for name, own in frames.items()}
    return pd.concat(plain, axis=1, names=["measure", across]).set_axis(index)


def _measures(cloud: Cloud) -> dict[str, pd.DataFrame | pd.Series]:
    return {new: getattr(cloud, name) for name, new in MEASURES.items() if name in cloud.tables}


def _of_variances(model: Model) -> Found:
    table = model.eigenvalues.drop(columns="adjusted_eigenvalue", errors="ignore")
    if "benzecri_share" in table:
        table.insert(4, "benzecri_cumulative", table["benzecri_share"].cumsum())
    shown = table.head(max(model.n_components, LEAST_VARIANCES))
    yield "variances", shown.dropna(axis=1, how="all").rename_axis("axis")
    yield "inertia", inertia.parts(model)


def _of_points(model: Model) -> Found:
    solution = model.solution
    for name, cloud in model.clouds.items():
        measures = _measures(cloud)
        if name in ("supplementary_categories", "explanatory_categories"):
            at = solution.columns.where(Role[name.partition("_")[0].upper()], numbers=False)
            measures |= {
                "scaled_deviation": on_axes(_scaled(model, at), cloud.v_test.index),
                "v_test": cloud.v_test,
                "p_value": cloud.v_test.apply(normal_p),
            }
        yield name, _side_by_side(measures, "axis")
    if len(model.categories):
        owners = solution.columns.by_variable(solution.columns.active)[1]
        total = np.bincount(owners, solution.inertias) / solution.total_inertia
        yield "variable_contributions", model.variable_contributions.assign(total=total)
    if "heading_contributions" in model.tables:
        yield "heading_contributions", model.heading_contributions


def _scaled(model: Model, at: Array) -> Array:
    """The mean points of some categories, in standard deviations of each axis."""
    return np.asarray(mean_points(model.solution, at) / np.sqrt(model.solution.spreads))


def _sides(contributions: pd.Series, left: Any) -> dict[str, pd.Series]:
    return {"left": contributions.where(left), "right": contributions.mask(left)}


def _of_axes(model: Model) -> Found:
    """Le Roux and Rouanet's table: the points above the mean contribution, on either side."""
    solution, main = model.solution, contribution_table(model)
    keys = [solution.margins.keys[j] for j in solution.columns.active.tolist()]
    index = category_index([(name, level or "") for name, level in keys])
    masses = pd.Series(solution.weight[solution.columns.active], index)
    for number, axis in enumerate(solution.dimensions, 1):
        own = main.loc[axis]
        table = pd.DataFrame(_sides(own["contribution"], own["side"] == "negative"))
        if len(model.categories):
            table.insert(0, "variable_contribution", own["variable_contribution"])
            table["deviation"] = _deviations(table, masses.reindex(table.index))
            table["deviation_share"] = table["deviation"] / table["variable_contribution"]
        yield f"axis_{number}", table if len(model.categories) else table.droplevel("level")


def _deviations(table: pd.DataFrame, masses: pd.Series) -> pd.Series:
    """The contribution of the deviation between the mean points of a question's two sides.

    It is w w′/(w + w′) · (ȳ − ȳ′)²/λ, and a point of mass w lies √(contribution/w) from the centre.
    """
    gap, spread = 0.0, 0.0
    for side in "left", "right":
        held = pd.DataFrame({"mass": masses, "moment": np.sqrt(table[side] * masses)})
        sums = held.where(table[side].notna(), axis=0).groupby(level=0, sort=False).transform("sum")
        gap, spread = gap + sums["moment"] / sums["mass"], spread + 1 / sums["mass"]
    return gap**2 / spread


def _of_deviations(model: Model) -> Found:
    """On each axis, the two categories of a supplementary variable that lie farthest apart."""
    columns, margins = model.solution.columns, model.solution.margins
    if not (at := columns.where(Role.SUPPLEMENTARY, numbers=False)).size:
        return
    (names, owners), scaled = columns.by_variable(at), _scaled(model, at)
    levels = np.array([margins.keys[j][1] for j in at.tolist()], object)
    answers, lines = ~np.array([*map(is_gap, levels)]), {}
    for q, name in enumerate(names):
        own = np.flatnonzero(answers & (owners == q))
        common = own[margins.centre[at[own]] >= RARE]
        own = common if len(common) > 1 else own
        for axis, places in zip(model.solution.dimensions, scaled[own].T, strict=True):
            if len(own) > 1:
                ends = levels[own[places.argmin()]], levels[own[places.argmax()]]
                lines[name, axis] = (*ends, np.ptp(places))
    if lines:
        index = pd.MultiIndex.from_tuples(lines, names=["variable", "axis"])
        table = pd.DataFrame(lines.values(), index, ["lowest", "highest", "scaled_deviation"])
        yield "deviations", table.join(describe_axes(model).categorical.swaplevel())


def names_rows(model: Model) -> bool:
    """Only a CA's rows are named unasked: elsewhere they may be people."""
    return model.plan.settings.counts or model.plan.settings.index is not None


def _of_rows(model: Model, X: Any, sample_weight: Any) -> Found:
    if not names_rows(model) or X.distributed or model.solution.margins.sample.rows > MOST_ROWS:
        model.rows.check(X, sample_weight)
        return
    cloud = model.rows.active_cloud(X, sample_weight)
    placed, masses = model.rows.fitted(X, sample_weight)
    masses = masses if placed.ignored is None else masses[~placed.ignored]
    measures = {"mass": pd.Series(masses, cloud.distances.index)} | _measures(cloud)
    table = _side_by_side(measures, "axis")
    table = table.set_axis(pd.Index(table.index.tolist(), name="row", tupleize_cols=False))
    yield "rows", (active := table[masses > 0])
    others = table[(masses == 0) & cloud.distances.notna().to_numpy()]
    yield "supplementary_rows", others[["coordinate", "cos2"]]
    for number, axis in enumerate(model.solution.dimensions, 1):
        shares = active["contribution", axis]
        sides = pd.DataFrame(_sides(shares, (active["coordinate", axis] < 0).to_numpy()))
        order = np.argsort(-shares.to_numpy(), kind="stable")
        yield f"axis_{number}_rows", sides.iloc[order[: (shares >= (1 - 1e-9) / len(active)).sum()]]


def _of_clusters(clusters: Clustering, X: Any, sample_weight: Any, n_axes: int) -> Found:
    titles = pd.Index(clusters.titles.values(), name="cluster")
    sizes = clusters.sizes[["rows", "share"]].join(clusters.centers.iloc[:, :n_axes])
    yield "clusters", sizes.set_axis(titles)
    if X is None:
        return
    described = clusters.describe(X, sample_weight)
    if len(described.categories):
        own = _by_cluster(clusters, described.categories)
        overall, shares = own["share_overall"].iloc[:, :1].to_numpy(), own["share_of_class"]
        percentages = _with_all(100 * shares, 100 * overall)
        indices = 100 * pd.DataFrame(ratio(shares.to_numpy(), overall), shares.index, titles)
        measures = {"percentage": percentages, "index": indices}
        yield "cluster_categories", _side_by_side(measures | _tests(own), "cluster")
    if len(described.variables):
        own = _by_cluster(clusters, described.variables)
        means = _with_all(own["mean"], own["overall_mean"].iloc[:, :1].to_numpy())
        yield "cluster_means", _side_by_side({"mean": means} | _tests(own), "cluster")


def _by_cluster(clusters: Clustering, described: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each measure as points × clusters, with the points in the model's order."""
    plan, numbers = clusters.model.plan, described.index.get_level_values(0)
    points = described.index.droplevel(0).unique()
    rank = {name: j for j, name in enumerate(plan.variables.names)}
    if points.nlevels == 1:
        places = [(rank[name], 0) for name in points]
    else:
        columns = clusters.model.solution.columns
        keys = category_index([columns.margins.keys[j] for j in columns.order.tolist()])
        known = {key: j for j, key in enumerate(keys)}
        places = [(rank[key[0]], known.get(key, len(known))) for key in points]
    points = points[sorted(range(len(points)), key=places.__getitem__)]
    parts = {
        title: described[numbers == number].droplevel(0).reindex(points)
        for number, title in clusters.titles.items()
    }
    return {name: pd.DataFrame({k: own[name] for k, own in parts.items()}) for name in described}


def _with_all(table: pd.DataFrame, overall: Array) -> pd.DataFrame:
    """The whole comes first, under a heading that no cluster has."""
    heading = ALL
    while heading in table.columns:
        heading = f"({heading})"
    return pd.DataFrame(np.hstack([overall, table]), table.index, [heading, *table.columns])


def _tests(own: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """A mark has a sign for each of the levels 0.05, 0.01 and 0.001 that its test passes."""
    values = own["v_test"]
    passed = sum((own["p_value"] < level).to_numpy(int) for level in (0.05, 0.01, 0.001))
    marks = np.char.multiply(np.where(values > 0, "+", "−"), passed)
    return {"v_test": values, "mark": pd.DataFrame(marks, values.index, values.columns)}
