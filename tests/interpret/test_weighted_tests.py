"""Tests keep their level under survey weights, and are NaN where no N is known."""

import numpy as np
import pandas as pd
import pytest
from estimators import CA, FAMD
from scipy import stats
from support import assert_close, assert_same_model, measurements, weights, with_gaps

import factormap as fm
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

ROWS, DRAWS = 1500, 2000
GROUP = np.repeat(["few", "some", "most"], [100, 400, 1000])
FEW = GROUP == "few"
SCHEMES = {
    "upweighted": np.where(FEW, 4.0, 1.0),
    "downweighted": np.where(FEW, 0.2, 1.0),
    "varying": np.where(FEW, 3.0, 1.0) * np.random.default_rng(1).lognormal(0, 0.5, ROWS),
}


@pytest.fixture(params=SCHEMES)
def w(request):
    return SCHEMES[request.param]


def assert_level(p_values):
    """Each test rejects a true null within 3.3 standard errors of 5% of the time."""
    rates = {name: round(float(np.mean(np.asarray(p) < 0.05)), 3) for name, p in p_values.items()}
    print(rates)
    error = 3.3 * np.sqrt(0.05 * 0.95 / DRAWS)
    assert rates == pytest.approx(dict.fromkeys(rates, 0.05), abs=error)


def noise(columns=DRAWS, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(ROWS, columns))).add_prefix("x")


def test_the_level_of_a_models_tests(w):
    """The axes are noise. All are kept, so none is chosen for fitting the heavy rows."""
    age = np.random.default_rng(2).normal(45, 8, ROWS) - 25 * FEW
    known = {"group": GROUP, "age": age, "asked": np.where(GROUP == "most", np.nan, age[::-1])}
    found = []
    for seed in range(DRAWS // 10):
        table = noise(10, seed).assign(**known)
        model = fm.PCA(None, supplementary=list(known)).fit(table, sample_weight=w)
        axes = fm.describe_axes(model)
        v_tests = model.supplementary_categories_.v_test.loc[("group", "few")]
        pairs = fm.homogeneity(model, "group").droplevel("axis").sort_index()
        p_values = {
            "v_test": 2 * stats.norm.sf(np.abs(v_tests)),
            "category": axes.categories.p_value.xs("few", level="level"),
            "eta2": axes.categorical.p_value,
            "correlation": axes.variables.p_value.xs("age", level="variable"),
            "with gaps": axes.variables.p_value.xs("asked", level="variable"),
            "typicality": fm.typicality(model, "group").p_value.xs("few", level="level"),
            "homogeneity": pairs.p_value[("few", "most")],
        }
        found.append(pd.DataFrame({name: np.asarray(p) for name, p in p_values.items()}))
    assert_level(pd.concat(found))


def test_the_level_of_the_descriptions_of_groups(w):
    numbers = fm.describe_groups(with_gaps(noise(), 0.1), GROUP, sample_weight=w)
    answers = fm.describe_groups(noise() > 0.5, GROUP, sample_weight=w)
    assert_level(
        {
            "variables": numbers.variables.p_value["few"],
            "eta2": numbers.eta2.p_value,
            "categories": answers.categories.p_value["few"].xs("True", level="level"),
            "chi2": answers.chi2.p_value,
        }
    )


def test_the_level_where_the_weights_follow_the_variable_described(w):
    random, found = np.random.default_rng(3), []
    table = pd.DataFrame({"age": random.normal(45, 8, ROWS) - 25 * FEW, "group": GROUP})
    for _ in range(DRAWS // 8):
        own = fm.describe_groups(table, random.integers(8, size=ROWS), sample_weight=w)
        categories = own.categories.p_value.xs("few", level="level")
        found.append([own.variables.p_value, categories])
    assert_level(dict(zip(["variables", "categories"], np.hstack(found), strict=True)))


def test_the_coverage_of_confidence_ellipses():
    """Each group has 100 rows, and half of the groups weigh four times the others."""
    random, groups = np.random.default_rng(4), np.repeat(np.arange(2 * DRAWS), 100)
    table = pd.DataFrame(random.normal(size=(len(groups), 2)))
    w = np.where(groups % 2, 4.0, 1.0) * random.uniform(0.5, 1.5, len(groups))
    model = fm.PCA().fit(table, sample_weight=w)
    found = fm.ellipses(model, table, groups, "confidence_unbiased", sample_weight=w)
    turned = (found.center_x + 1j * found.center_y) * np.exp(-1j * found.angle)
    radii = np.hypot(np.real(turned) / found.semi_major, np.imag(turned) / found.semi_minor)
    p = 0.05 ** (radii.to_numpy() ** 2)
    assert_level({"light": p[::2], "heavy": p[1::2]})


@pytest.mark.parametrize("missing", ["auto", "impute"])
def test_a_v_test_from_the_variance_of_the_difference_of_means(method, missing):
    if method.name == "CA":
        pytest.skip("the weights of a CA are counts")
    table = method.table().assign(region=np.where(np.arange(200) < 30, "n", "s"))
    inside = (table.region == "n").to_numpy()
    w = weights() * np.where(inside, 3, 1)
    model = method.fit(table, w, missing=missing)
    points = model.transform(table).to_numpy()
    contrast = w * (inside / w[inside].sum() - 1 / w.sum())
    variances = np.diag(np.cov(points.T, aweights=w))
    expected = contrast @ points / np.sqrt(variances * (contrast @ contrast))
    assert_close(model.supplementary_categories_.v_test.loc[("region", "n")], expected)


def test_weights_that_only_follow_the_groups_leave_the_tests_of_a_crossing():
    table = FAMD.table()
    by_group = table.q1.map({"a": 5.0, "b": 1.0, "c": 0.3})
    found = fm.describe_groups(table, "q1", sample_weight=by_group)
    chi2 = stats.chi2_contingency(pd.crosstab(table.q1, table.q3), correction=False)
    assert_close(found.chi2.loc["q3"], [chi2.statistic, chi2.dof, chi2.pvalue])

    inside = (table.q1 == "a").to_numpy()
    w = np.where(inside, 5.0, 1.0)
    contrast = w * (inside / w[inside].sum() - 1 / w.sum())
    expected = contrast @ table.x0 / np.sqrt(np.cov(table.x0, aweights=w) * (contrast @ contrast))
    found = fm.describe_groups(table, "q1", sample_weight=w).variables.v_test[("a", "x0")]
    assert_close(found, expected)


def test_a_number_with_gaps_is_tested_on_its_own_rows():
    table, own = measurements(), np.arange(200) < 40
    table["x4"] = table.x4.where(own) + 40 * np.random.default_rng(1).normal(size=200)
    model = fm.PCA(supplementary=["x4"]).fit(table, sample_weight=np.where(own, 6.0, 1.0))
    expected = stats.pearsonr(model.transform(table).dim1[own], table.x4[own])
    assert_close(fm.describe_axes(model).variables.loc[("dim1", "x4")], expected)


def test_batches_with_and_without_weights(method, monkeypatch):
    table, w = method.gappy(), np.where(np.arange(200) < 120, weights(), 1.0)
    expected = method.fit(table, w)
    monkeypatch.setattr(local, "chunk_rows", lambda *_: 23)
    found = method.make(table).partial_fit(table[160:])
    found.partial_fit(table[:120], sample_weight=w[:120]).partial_fit(table[120:160])
    assert_same_model(found, expected)
    for name in "variables", "categorical":
        ours, theirs = (getattr(fm.describe_axes(m), name).sort_index() for m in (found, expected))
        assert_close(ours, theirs)


@pytest.mark.filterwarnings("error")
def test_without_a_size_the_descriptions_stand_and_the_tests_are_nan():
    table = CA.described()
    counted = CA.fit(table)
    model = CA.fit(table, np.full(200, 0.5))
    assert_same_model(model, counted, but=["v_test", "counts"])
    assert model.supplementary_categories_.v_test.isna().all(axis=None)
    axes = fm.describe_axes(model)
    tested = [axes.variables, axes.categorical, axes.categories]
    for found in *tested, fm.typicality(model, "region"), fm.homogeneity(model, "region"):
        tests = found.columns.intersection(["v_test", "statistic", "p_value"])
        assert found[tests].isna().all(axis=None)
        assert found.drop(columns=tests).notna().all(axis=None)
    totals = CA.table().sum(axis=1).groupby(table.region).sum()
    halves = np.full(200, 0.5)
    assert_close(fm.variances(model, table, "region", halves).counts, totals / 2)
    assert_close(
        fm.ellipses(model, table, "region", sample_weight=halves),
        fm.ellipses(counted, table, "region"),
    )
    for refused in (
        lambda: fm.select_axes(model),
        lambda: fm.bootstrap(model, table),
        lambda: fm.ellipses(model, table, "region", "confidence"),
    ):
        with pytest.raises(fm.DataError, match="`base=`"):
            refused()


def clusters_described(model, table):
    clusters = fm.HCPC(model, 3).fit(table)
    return clusters.describe(table).categories.sort_index()


def test_the_tests_of_a_ca_take_its_size():
    table = CA.table().assign(region=CA.described().region)
    tripled = table.apply(lambda c: c if c.name == "region" else 3 * c)
    model, expected = fm.CA(base=3 * CA.table().sum(axis=None)).fit(table), fm.CA().fit(tripled)
    assert_same_model(model, expected, but=["counts"])
    assert_close(
        fm.ellipses(model, table, "region", "confidence"),
        fm.ellipses(expected, tripled, "region", "confidence"),
    )
    assert_close(clusters_described(model, table), clusters_described(expected, tripled))


def test_the_clusters_of_a_ca_of_fractions_have_no_tests():
    table = CA.table()
    found, expected = (clusters_described(fm.CA().fit(t), t) for t in (table / 7, table))
    assert found[["v_test", "p_value"]].isna().all(axis=None)
    assert_close(found.filter(like="share"), expected.filter(like="share"))
