from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist

from factormap.cluster import pairs
from factormap.cluster.ward import ward
from factormap.errors import DataError


@pytest.fixture(autouse=True, params=["as chosen", "tree", "matrix"])
def route(request, monkeypatch):
    if request.param != "as chosen":
        monkeypatch.setattr(pairs, "most_points", lambda _: 2 if request.param == "tree" else 5000)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def grid(*sides):
    return np.array(list(product(*map(range, sides))), float)


def members(linkage, names):
    """Each merger's height, by the sorted names of its rows."""
    groups = [(name,) for name in names]
    for a, b in linkage[:, :2].astype(int):
        groups.append(tuple(sorted(groups[a] + groups[b])))
    return dict(zip(groups[len(names) :], linkage[:, 2], strict=True))


def assert_each_merger_is_minimal(linkage, points, weights):
    assert hierarchy.is_valid_linkage(linkage)
    assert (np.diff(linkage[:, 2]) >= 0).all()
    left = {i: (point, weights[i], 1) for i, point in enumerate(points)}
    for name, (a, b, height, size) in enumerate(linkage, len(points)):
        centres, w, _ = map(np.array, zip(*left.values(), strict=True))
        heights = cdist(centres, centres) * np.sqrt(2 * np.outer(w, w) / np.add.outer(w, w))
        np.fill_diagonal(heights, np.inf)
        chosen = heights[list(left).index(a), list(left).index(b)]
        assert_allclose([chosen, heights.min()], height, rtol=1e-9, atol=1e-12)
        (x, u, m), (y, v, n) = left.pop(a), left.pop(b)
        left[name] = (u * x + v * y) / (u + v), u + v, m + n
        assert size == m + n


UNTIED = {
    "two rows": normal(2, 3),
    "one leaf": normal(16, 2),
    "two leaves": normal(17, 2),
    "five axes": normal(4100, 5),
    "forty axes": normal(1200, 40),
    "heavy tails": normal(1500, 3) ** 5,
    "growing gaps": (1.02 ** np.arange(1500) * (1 + 1e-5 * normal(1500)))[:, None],
    "star": np.vstack([np.zeros(300), np.diag(1 + np.arange(300) / 300)]),
    "far from the origin": normal(1000, 3) + 1e9,
    "far but for one row": np.vstack([normal(1000, 3) + 1e9, np.zeros(3)]),
    "tiny": normal(1000, 3) * 1e-17,
    "tiny beside a constant": normal(1000, 2) * [0, 1e-17] + [1e9, 0],
}

TIED = {
    "line": grid(300),
    "square": grid(18, 18),
    "cube": grid(7, 7, 7) / 10,
    "hypercube": grid(*[2] * 8),
    "simplex": np.eye(40),
    "answers": np.random.default_rng(0).integers(5, size=(450, 4)).astype(float),
    "identical": np.ones((20, 3)),
}


@pytest.mark.parametrize("points", UNTIED.values(), ids=UNTIED)
def test_equals_scipy(points):
    assert_allclose(ward(points), hierarchy.linkage(points, "ward"), rtol=1e-10)


def test_weighted_mergers_lose_the_least_inertia():
    points, weights = normal(30, 3), np.exp(2 * normal(120)[90:])

    def inertia(rows):
        centre = np.average(points[rows, :], 0, weights[list(rows)])
        return weights[list(rows)] @ ((points[rows, :] - centre) ** 2).sum(axis=1)

    groups, expected = {(i,) for i in range(30)}, {}
    while len(groups) > 1:
        loss, a, b = min(
            (inertia(a + b) - inertia(a) - inertia(b), a, b) for a, b in combinations(groups, 2)
        )
        groups ^= {a, b, merged := tuple(sorted(a + b))}
        expected[merged] = np.sqrt(2 * loss)
    assert members(ward(points, weights), range(30)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("spread", [0.5, 5])
def test_bounds_hold_with_unequal_weights(spread):
    points, weights = normal(600, 2), np.random.default_rng(1).lognormal(0, spread, 600)
    assert_each_merger_is_minimal(ward(points, weights), points, weights)


@pytest.mark.parametrize("period", [1, 3])
@pytest.mark.parametrize("points", TIED.values(), ids=TIED)
def test_tied_mergers_are_minimal(points, period):
    weights = 1.0 + np.arange(len(points)) % period
    assert_each_merger_is_minimal(ward(points, weights), points, weights)


@pytest.mark.parametrize("points", TIED.values(), ids=TIED)
def test_ties_do_not_depend_on_the_order_of_rows(points):
    weights = (1 + np.arange(len(points)) % 3) / 10
    shuffled = np.random.default_rng(0).permutation(len(points))
    first = members(ward(points, weights), range(len(points)))
    second = members(ward(points[shuffled], weights[shuffled]), shuffled)
    assert [x for x in first.items() if x[1]] == [x for x in second.items() if x[1]]


def test_threads_change_nothing(monkeypatch):
    points, found = grid(30, 30, 20), []
    for threads in "13":
        monkeypatch.setenv("FACTORMAP_NUM_THREADS", threads)
        found.append(ward(points))
    assert_array_equal(*found)


def test_a_weight_is_a_repeated_row():
    points, counts = normal(400, 3), 1 + np.arange(400) % 3
    repeated = ward(points.repeat(counts, axis=0))
    assert not repeated[:-399, 2].any()
    assert_array_equal(repeated[-399:, 2], ward(points, counts)[:, 2])


@pytest.mark.parametrize(("unit", "weight"), [(1e-200, 1), (1e200, 1), (1, 1e308), (1, 1e-310)])
def test_heights_follow_the_units(unit, weight):
    points = normal(300, 3)
    expected = ward(points) * [1, 1, unit * np.sqrt(weight), 1]
    assert_allclose(ward(points * unit, np.full(300, weight)), expected, rtol=1e-10)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        np.float32,
        np.uint8,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).convert_dtypes(),
        lambda x: x.astype(">f8"),
    ],
)
def test_accepts_any_table_of_numbers(convert):
    points = np.random.default_rng(0).integers(200, size=(50, 3)).astype(float)
    assert_array_equal(ward(convert(points)), ward(points))


def test_a_vector_is_one_column_and_is_left_alone():
    values, weights = normal(50), np.full(50, 3.0)
    assert_array_equal(ward(values, weights), ward(values[:, None], weights))
    assert_array_equal(values, normal(50))
    assert (weights == 3).all()


@pytest.mark.parametrize(
    ("points", "weights", "cause"),
    [
        ([[0, 1], [2, np.nan]], None, "1 missing or infinite value, the first in row 1"),
        ([0, np.inf], None, "infinite"),
        (np.ma.masked_equal([0, 1, 2], 1), None, "missing"),
        (pd.DataFrame({"a": [1, None], "b": [1, 2]}, dtype="Int64"), None, "missing"),
        (pd.DataFrame({"a": ["x", "y"]}), None, "real numbers"),
        ([1j, 2], None, "real numbers"),
        ([[1, 2], [3]], None, "real numbers"),
        (sparse.eye_array(3), None, "dense"),
        ([[1, 2]], None, "at least 2 rows"),
        ([], None, "at least 2 rows"),
        (np.zeros((3, 0)), None, "rows by columns"),
        (np.zeros((3, 2, 2)), None, "rows by columns"),
        ([0, 1], [1, -1], "row 1 is negative"),
        ([0, 1], [0, 1], "row 0 is zero"),
        ([0, 1], [1, np.nan], "weights have 1 missing"),
        ([0, 1], [1, 1, 1], "one weight for each of the 2 rows"),
    ],
)
def test_refuses_bad_input(points, weights, cause):
    with pytest.raises(DataError, match=cause):
        ward(points, weights)


def test_weights_of_very_different_sizes():
    heights = ward([0, 1, 3, 100], [1e-170] * 3 + [1])[:, 2] * 1e85
    assert_allclose(heights, [1, 2.5 * np.sqrt(4 / 3), (100 - 4 / 3) * np.sqrt(6)])
