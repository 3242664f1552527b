import tracemalloc

import numpy as np
import pytest
from support import assert_close, measurements, survey, weights

import factormap as fm
from factormap.interpret import bootstrap
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def test_replicates_surround_the_models_own_points(method):
    table, w = method.gappy(rows=2000), weights(2000)
    base = {"base": w @ method.table(2000).sum(axis=1)} if method.name == "CA" else {}
    model = method.make(table, 2, **base).fit(table, sample_weight=w).flipped("dim1")
    found = fm.bootstrap(model, table, 60, sample_weight=w)
    assert_close(
        found.coordinates.loc["region"], model.supplementary_categories_.coordinates.loc["region"]
    )
    errors = np.abs(found.replicates.mean(axis=0) - found.coordinates) / found.replicates.std(
        axis=0
    )
    assert errors.dim1.max() < 1
    assert (found.eigenvalues.lower < found.eigenvalues.upper).all()
    assert_close(fm.bootstrap(model, table, 60, sample_weight=w).replicates, found.replicates, 0)


@pytest.mark.parametrize("most_rows", [10**6, 0])
def test_the_error_of_an_eigenvalue_is_andersons(most_rows, monkeypatch):
    monkeypatch.setattr(bootstrap, "MOST_ROWS", most_rows)
    table = measurements(5000)
    found = fm.bootstrap(fm.PCA(2, scale=False).fit(table), table, 400).eigenvalues
    np.testing.assert_allclose(
        found.standard_error, found.eigenvalue * np.sqrt(2 / 5000), rtol=0.15
    )


def test_coverage():
    population = survey(200_000, 8)
    truth = fm.MCA(2).fit(population)
    true_points, intervals, ellipses = truth.categories_.coordinates, [], []
    for seed in range(60):
        sample = population.sample(1500, random_state=seed)
        model = fm.MCA(2).fit(sample)
        found = fm.bootstrap(model, sample, 100, seed=seed)
        bounds, value = found.eigenvalues, truth.singular_values_[:2] ** 2
        intervals.append((bounds.lower < value) & (value < bounds.upper))
        points = true_points * np.sign((true_points * model.categories_.coordinates).sum())
        e = found.ellipses()
        turned = ((points.dim1 - e.center_x) + 1j * (points.dim2 - e.center_y)).to_numpy() * np.exp(
            -1j * e.angle.to_numpy()
        )
        ellipses.append(np.hypot(turned.real / e.semi_major, turned.imag / e.semi_minor) < 1)
    print(f"Coverage: intervals {np.mean(intervals):.1%}, ellipses {np.mean(ellipses):.1%}")
    assert 0.88 <= np.mean(intervals) <= 0.99
    assert 0.92 <= np.mean(ellipses) <= 0.98


def test_the_deal_does_not_depend_on_the_chunks(monkeypatch):
    monkeypatch.setattr(bootstrap, "MOST_ROWS", 0)
    table, found = measurements(), []
    model = fm.PCA(2).fit(table)
    for rows in 7, 200:
        monkeypatch.setattr(local, "chunk_rows", lambda *_, rows=rows: rows)
        found.append(fm.bootstrap(model, table, 20).eigenvalues)
    assert_close(*found)


def test_an_axis_that_replicates_lack_has_no_upper_bound():
    table = measurements(6)
    found = fm.bootstrap(fm.PCA(5).fit(table), table, 5).eigenvalues
    assert found.loc["dim5", ["lower", "upper"]].tolist() == [0, np.inf]


@pytest.mark.parametrize("chunk", [1000, 6000])
def test_the_summaries_of_the_hands_are_held_once(monkeypatch, chunk):
    monkeypatch.setattr(bootstrap, "MOST_ROWS", 0)
    monkeypatch.setattr(local, "chunk_rows", lambda *_: chunk)
    monkeypatch.setenv("FACTORMAP_NUM_THREADS", "2")
    table = survey(6000, 50).astype("category")
    model = fm.MCA().fit(table)
    fm.bootstrap(model, table, 2)  # loads the kernels
    tracemalloc.start()
    fm.bootstrap(model, table, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 200 * 8 * len(model.categories_) ** 2
