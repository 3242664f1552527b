"""Each method with explanatory and given columns, and the same analysis by dense least squares."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from support import assert_close, assert_same_axes, dummies, measurements, survey, weights

import factormap as fm

NUMBERS, QUESTIONS = ["x0", "x1", "x2", "x3"], ["q0", "q1", "q2", "q3"]
COUNTS = ["n0", "n1", "n2", "n3", "n4", "n5"]
GROUPS = {"numbers": NUMBERS, "questions": QUESTIONS}
FREQUENCIES = {"first": COUNTS[:3], "second": COUNTS[3:]}

ROLES = {
    "explanatory": {"explanatory": ["z", "region"]},
    "given": {"given": ["g", "wave"]},
    "both": {"explanatory": ["z", "region"], "given": ["g", "wave"]},
}
METHODS = {
    "PCA": partial(fm.PCA, active=NUMBERS),
    "CA": partial(fm.CA, active=COUNTS),
    "MCA": partial(fm.MCA, active=QUESTIONS),
    "FAMD": partial(fm.FAMD, active=NUMBERS + QUESTIONS),
    "MFA": partial(fm.MFA, groups=GROUPS),
}


def study(rows=200):
    numbers = measurements(rows, 7).rename(columns={"x4": "z", "x5": "g", "x6": "s"})
    answers = survey(rows, 7).rename(columns={"q4": "t", "q5": "wave", "q6": "region"})
    counts = 1 + np.random.default_rng(0).poisson(numbers.iloc[:, :6].abs())
    return numbers.join(answers).join(pd.DataFrame(counts, columns=COUNTS)).assign(w=weights(rows))


def as_numbers(table):
    return pd.get_dummies(table, dtype=float).to_numpy(float)


def standard(table, w):
    """Numbers at unit variance, and indicators as (y − p)/√p."""
    parts = []
    for name, column in table.items():
        x = as_numbers(table[[name]])
        mean = w @ x
        variance = w @ (x - mean) ** 2 if column.dtype == float else mean
        parts.append((x - mean) / np.sqrt(variance))
    return np.hstack(parts)


def profiles(counts, w):
    """Centred, in the χ² metric; and the rows' masses."""
    counts = counts.to_numpy(float)
    masses = w * counts.sum(axis=1) / (w @ counts.sum(axis=1))
    shares = counts / counts.sum(axis=1, keepdims=True)
    return (shares - masses @ shares) / np.sqrt(masses @ shares), masses


def balanced(groups, w):
    return np.hstack([x / np.linalg.norm(x * np.sqrt(w)[:, None], 2) for x in groups])


def coded(method, table):
    """The table whose plain weighted PCA is the method, and its rows' weights."""
    w = table["w"].to_numpy() / table["w"].sum()
    if method == "CA":
        return profiles(table[COUNTS], w)
    numbers, questions = standard(table[NUMBERS], w), standard(table[QUESTIONS], w)
    return {
        "PCA": numbers,
        "MCA": questions / np.sqrt(len(QUESTIONS)),
        "FAMD": np.hstack([numbers, questions]),
        "MFA": balanced([numbers, questions], w),
    }[method], w


def by_least_squares(x, w, table, explanatory=(), given=()):
    roots = np.sqrt(w)[:, None]

    def fit(names):
        design = np.column_stack([np.ones(len(x)), *(as_numbers(table[[n]]) for n in names)])
        return design @ np.linalg.lstsq(design * roots, x * roots, rcond=1e-11)[0]

    taken = fit(given)
    own = x - taken
    analysed = fit([*given, *explanatory]) - taken if explanatory else own
    _, values, axes = np.linalg.svd(analysed * roots, full_matrices=False)
    real = values > 1e-9 * values[0]
    explained = analysed if explanatory else 0 * x
    inertia = [w @ (part**2).sum(axis=1) for part in (x, taken, explained, own - explained)]
    return SimpleNamespace(
        eigenvalues=values[real] ** 2,
        axes=axes[real].T,
        own=own,
        analysed=analysed,
        inertia=inertia,
        weights=w,
    )


def assert_agrees(model, data, dense, tolerance=1e-9, inflation=1):
    """The eigenvalues, the inertia, and all that is said of the rows."""
    eigenvalues, rows = model.eigenvalues_["eigenvalue"], model.rows(data)
    complete = model.as_model().solution.complete
    expected = dense.eigenvalues[: None if complete else len(eigenvalues)]
    assert_close(eigenvalues, expected * inflation, tolerance)
    assert_close(model.total_inertia_, dense.eigenvalues.sum() * inflation, tolerance)
    assert_close(model.inertia_, np.multiply(dense.inertia, inflation), tolerance)

    axes = dense.axes[:, : model.n_components_]
    points, squares = dense.own @ axes, (dense.own**2).sum(axis=1)
    assert_same_axes(model.transform(data), points, tolerance)
    assert_same_axes(rows.coordinates, points, tolerance)
    assert_close(rows.distances, np.sqrt(squares), tolerance)
    cos2 = points**2 / np.where(squares > 1e-20, squares, np.inf)[:, None]
    assert_close(rows.cos2, cos2, tolerance)
    inertias = dense.weights[:, None] * points**2
    assert_close(rows.contributions, inertias / inertias.sum(axis=0), tolerance)
    if model.explanatory:
        signs = np.sign((rows.coordinates.to_numpy() * points).sum(axis=0))
        assert_close(rows.fitted, dense.analysed @ axes * signs, tolerance)


def mean_points(points, table, w):
    indicators = dummies(table).mul(w, axis=0)
    return (indicators / indicators.sum()).T @ np.asarray(points)
