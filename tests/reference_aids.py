"""Our counterparts of R's descriptions, tests, ellipses and clusters: (found, expected) tables."""

from functools import cache

import numpy as np
import pandas as pd
from reference_cases import matched
from sklearn.cluster import KMeans

import factormap as fm


def signed(case, found, name, turns):
    expected = case.expected[name]
    found = matched(found, expected)
    return found * case.signs[found.columns] if turns else found, expected


def variables_of(case, name):
    labels = case.expected[name].index
    firsts = (label[0] if isinstance(label, tuple) else label for label in labels)
    return list(dict.fromkeys(first[0] if isinstance(first, tuple) else first for first in firsts))


def dimdesc(case, name):
    measure = name.split(".")[1]
    table, column = {
        "correlations": ("variables", "correlation"),
        "eta2": ("categorical", "eta2"),
        "estimates": ("categories", "estimate"),
    }[measure.removesuffix("_p_value")]
    column = "p_value" if measure.endswith("p_value") else column
    found = getattr(fm.describe_axes(case.model), table)[column].unstack("axis")
    return signed(case, found, name, column in ("correlation", "estimate"))


def catdes(case, name):
    options, (_, table, *group) = case.options, name.split(".", 2)
    columns = options["active"] + options.get("supplementary", [])
    weighting = {"weights": options.get("weights"), "frequency_weights": True}
    found = getattr(
        fm.describe_groups(case.active, options["by"], variables=columns, **weighting), table
    )
    return signed(case, found.loc[group[0]] if group else found, name, False)


def typicality(case, name):
    column = name.split(".")[1]
    found = {
        v: fm.typicality(case.model, v)[column].unstack("axis") for v in variables_of(case, name)
    }
    return signed(case, pd.concat(found), name, column == "statistic")


def homogeneity(case, name):
    rows = {}
    for variable in variables_of(case, name):
        table = fm.homogeneity(case.model, variable)[name.split(".")[1]].unstack("axis")
        for (a, b), row in table.iterrows():
            rows[(variable, a), (variable, b)] = rows[(variable, b), (variable, a)] = row
    found = pd.DataFrame(list(rows.values()), pd.Index(list(rows), tupleize_cols=False))
    return signed(case, found, name, False)


def variance(case, name):
    part = name.split(".")[1]
    results = {v: fm.variances(case.model, case.active, v) for v in variables_of(case, name)}
    if part == "categories":
        return signed(case, pd.concat(result.variances for result in results.values()), name, False)
    return signed(
        case,
        pd.DataFrame({v: r.decomposition.loc[part] for v, r in results.items()}).T,
        name,
        False,
    )


def ellipses(case, name):
    kind, expected = name.split(".")[1], case.expected[name]
    found = matched(
        pd.concat(fm.ellipses(case.model, case.active, v, kind) for v in variables_of(case, name)),
        expected,
    )
    x, y = case.signs[["dim1", "dim2"]]
    found *= [x, y, 1, 1, x * y]
    found["angle"] += np.pi * np.round((expected.angle - found.angle) / np.pi)
    return found, expected


@cache
def classified(case):
    arguments = {name: case.options[name] for name in ("n_clusters", "consolidate")}
    return fm.HCPC(case.model, **arguments).fit(case.active)


def clusters(case, name):
    model, measure, expected = classified(case), name.split(".")[1], case.expected[name]
    if measure == "heights":
        return pd.DataFrame(model.heights_[: len(expected)]), expected
    if measure == "suggested":
        return pd.DataFrame([model.suggested_]), expected
    labels = model.tree_labels_ if measure == "labels_before_consolidation" else model.labels_
    if measure == "labels_lloyd":  # from our tree's centres, Lloyd's algorithm stops where R's does
        points = case.rows.coordinates
        start = points.groupby(model.tree_labels_).mean()
        labels = KMeans(len(start), init=start, n_init=1, tol=0).fit_predict(points)
    # Cluster numbers follow the direction of the first axis, so each takes R's for its first row.
    theirs = case.expected[name if measure.startswith("labels") else "clusters.labels"].cluster
    ours = pd.Series(labels, case.active.index)[theirs.index]
    numbers = theirs.groupby(ours).first()
    assert numbers.is_unique
    if measure.startswith("labels"):
        return ours.map(numbers).to_frame(), expected
    found = getattr(model, f"{measure}_")
    found = found.assign(cluster=found.cluster.map(numbers)).sort_values(["cluster", "rank"])
    expected = expected.sort_values(["cluster", "rank"])
    points = case.rows.coordinates  # equal rows tie, so rows are compared by their places
    np.testing.assert_allclose(points.loc[found.index], points.loc[expected.index], atol=1e-9)
    return found, expected


BUILDERS = {
    f.__name__: f for f in (dimdesc, catdes, typicality, homogeneity, variance, ellipses, clusters)
}
