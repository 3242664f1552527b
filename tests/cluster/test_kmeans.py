import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from factormap.cluster import kmeans
from factormap.cluster.kmeans import consolidate


def cloud(rows, clusters, spread=1.0):
    random = np.random.default_rng(rows)
    points = random.normal(size=(rows, 3))
    return points, random.lognormal(0, spread, rows), cdist(points, points[:clusters]).argmin(1)


def inertia(points, weights, labels):
    groups = [(points[labels == c], weights[labels == c]) for c in np.unique(labels)]
    return sum(w @ ((x - np.average(x, 0, w)) ** 2).sum(axis=1) for x, w in groups)


def test_equals_r():
    # i <- 1:60; x <- cbind(i^2 %% 101, i^3 %% 103); kmeans(x, rowsum(x, (i - 1) %% 5) / 12)
    i = np.arange(1, 61)
    points = np.column_stack([i**2 % 101, i**3 % 103]).astype(float)
    found = consolidate(points, np.ones(60), (i - 1) % 5)
    expected = "222321145433543443443525342535124324433551323544544554523135"
    assert "".join(map(str, found + 1)) == expected


def test_goes_on_where_lloyd_stops():
    points = np.array([[0.0], [2.0], [3.2]])  # 2 is nearer to its own centre, 1, than to 3.2
    assert consolidate(points, np.ones(3), np.array([0, 0, 1])).tolist() == [0, 1, 1]
    assert consolidate(points, np.array([1, 1, 1e3]), np.array([0, 0, 1])).tolist() == [0, 1, 1]
    assert consolidate(points, np.array([0.1, 1, 1]), np.array([0, 0, 1])).tolist() == [0, 0, 1]


@pytest.mark.parametrize("spread", [0, 1, 4])
@pytest.mark.parametrize(("rows", "clusters"), [(12, 6), (80, 2), (150, 7)])
def test_no_single_transfer_lowers_the_inertia(rows, clusters, spread):
    points, weights, start = cloud(rows, clusters, spread)
    labels = consolidate(points, weights, start)
    reached = inertia(points, weights, labels)
    assert set(labels) == set(start)
    assert reached <= inertia(points, weights, start)
    for row, cluster in np.ndindex(rows, clusters):
        moved = np.where(np.arange(rows) == row, cluster, labels)
        assert inertia(points, weights, moved) >= reached * (1 - 1e-9)


@pytest.mark.parametrize("spread", [0, 2])
def test_visiting_only_the_border_changes_nothing(spread, monkeypatch):
    points, weights, start = cloud(100_000, 5, spread)
    monkeypatch.setenv("FACTORMAP_NUM_THREADS", "3")
    found = consolidate(points, weights, start)
    monkeypatch.setattr(kmeans, "_border", lambda *_: (np.arange(len(points)), np.inf))
    assert_array_equal(found, consolidate(points, weights, start))


@pytest.mark.parametrize(
    ("unit", "offset", "scale"), [(1e-17, 0, 1), (1, 1e9, 1), (1, 0, 1e-300), (1, 0, 7e300)]
)
def test_units_change_nothing(unit, offset, scale):
    points, weights, start = cloud(500, 5)
    found = consolidate(points * unit + offset, weights * scale, start)
    assert_array_equal(found, consolidate(points, weights, start))


def test_labels_keep_their_meaning_and_the_input_is_left_alone():
    truth = np.arange(90) % 3
    points = cloud(90, 3)[0] + 20 * truth[:, None]
    start = np.where(np.arange(90) < 9, 0, truth)
    kept = points.copy(), start.copy()
    assert_array_equal(consolidate(points, np.ones(90), start), truth)
    assert_array_equal(points, kept[0])
    assert_array_equal(start, kept[1])


@pytest.mark.parametrize(
    ("values", "start"),
    [
        ([-10, -9, 9, 10], [1, 0, 2, 1]),  # no point is nearest to the middle centre
        ([1, 1, 1, 1], [0, 1, 2, 2]),
        ([1, 2, 3], [2, 0, 1]),
        ([1, 2, 3], [0, 0, 0]),
    ],
)
def test_no_cluster_is_emptied(values, start):
    points = np.array(values, float)[:, None]
    assert set(consolidate(points, np.ones(len(start)), np.array(start))) == set(start)
