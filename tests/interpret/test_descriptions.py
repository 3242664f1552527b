import tracemalloc

import numpy as np
import pandas as pd
import pytest
from estimators import FAMD, MCA
from scipy import stats
from support import assert_close, dummies, measurements, survey, weights, with_gaps

import factormap as fm
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def test_axes_against_scipy(method):
    table = method.described()
    if method.name == "CA":
        pytest.skip("the rows of a CA are weighted")
    model = method.fit(table)
    found, axis = fm.describe_axes(model), model.transform(table).dim2
    assert_close(found.variables.loc[("dim2", "age")], stats.pearsonr(axis, table.age))
    anova = stats.f_oneway(*(own for _, own in axis.groupby(table.region)))
    assert_close(found.categorical.p_value[("dim2", "region")], anova.pvalue)
    assert found.categories.loc["dim2"].v_test.is_monotonic_decreasing


def test_the_contribution_table_keeps_what_is_above_average():
    model = MCA.fit(survey())
    found, contributions = (
        fm.contribution_table(model).loc["dim1"],
        model.categories_.contributions.dim1,
    )
    assert set(found.index) == set(contributions.index[contributions > 1 / 14])
    assert (
        (found.side == "positive") == (model.categories_.coordinates.dim1[found.index] > 0)
    ).all()
    assert_close(
        found.variable_contribution,
        model.variable_contributions_.dim1[found.index.get_level_values(0)],
    )
    assert found.variable_contribution.is_monotonic_decreasing


def test_groups_against_scipy(monkeypatch):
    monkeypatch.setattr(local, "chunk_rows", lambda *_: 37)
    table = FAMD.table().assign(x0=lambda t: with_gaps(t.x0) + 1e9)
    found = fm.describe_groups(table, "q1")
    chi2 = stats.chi2_contingency(pd.crosstab(table.q1, table.q3), correction=False)
    assert_close(found.chi2.loc["q3"], [chi2.statistic, chi2.dof, chi2.pvalue])
    seen = table.x0.dropna() - 1e9
    assert_close(
        found.eta2.p_value["x0"],
        stats.f_oneway(*(own for _, own in seen.groupby(table.q1))).pvalue,
        1e-6,
    )
    assert_close(found.variables.sd[("a", "x0")], seen[table.q1 == "a"].std(ddof=0))
    inside, has = table.q1 == "a", table.q3 == "b"
    law, both = stats.hypergeom(200, has.sum(), inside.sum()), (inside & has).sum()
    mid_p = 2 * min(law.cdf(both - 1), law.sf(both)) + law.pmf(both)
    assert_close(found.categories.p_value[("a", "q3", "b")], mid_p)


def test_survey_weights_can_be_rescaled_and_labels_given():
    table, w = FAMD.table(), weights()
    one = fm.describe_groups(table, "q1", sample_weight=w)
    other = fm.describe_groups(
        table.drop(columns="q1").assign(w=w * 1000), table.q1.to_numpy(), weights="w"
    )
    for name in one.tables:
        assert_close(getattr(other, name).sort_index(), getattr(one, name).sort_index())


def test_v_tests_stay_finite_and_ordered_when_p_values_underflow():
    random, groups = np.random.default_rng(0), np.arange(100_000) % 2
    table = (
        pd.DataFrame(
            {f"{noise}": groups ^ (random.random(len(groups)) < noise) for noise in (0.2, 0.0, 0.1)}
        )
        > 0
    )
    found = fm.describe_groups(table, groups).categories.loc["1"]
    assert (found.p_value == 0).all()
    assert np.isfinite(found.v_test).all()
    assert found.index[:3].tolist() == [("0.0", "True"), ("0.1", "True"), ("0.2", "True")]


def test_two_factors_crossed():
    table = measurements().join(survey()[["q0", "q1"]])
    model = fm.PCA(2).fit(table)
    points, found = model.transform(table), fm.variances(model, table, ["q0", "q1"]).decomposition
    assert_close(
        found.loc["between"], points.groupby([table.q0, table.q1]).transform("mean").var(ddof=0)
    )
    assert_close(found.loc["between q0"], model.eta2_.loc["q0"] * model.singular_values_[:2] ** 2)
    design = pd.get_dummies(table[["q0", "q1"]], dtype=float)
    assert_close(found.loc["additive"], (design @ np.linalg.lstsq(design, points)[0]).var(ddof=0))
    assert_close(
        found.loc["additive"] + found.loc["interaction"] + found.loc["within"], found.loc["total"]
    )


@pytest.mark.parametrize("design", ["crossed", "chained", "nested"])
def test_the_additive_fit_of_three_factors_with_many_levels(design):
    random, table, w = np.random.default_rng(0), measurements(2000), weights(2000) ** 4
    model, (a, b, c) = fm.PCA(2).fit(table, sample_weight=w), random.integers(60, size=(3, 2000))
    b = {"crossed": b, "chained": a + b % 2, "nested": a // 3}[design]
    factors = pd.DataFrame({"a": a, "b": b, "c": c % 4})
    found = fm.variances(model, table.join(factors), list(factors), w).decomposition
    roots = np.sqrt(w / w.sum())[:, None]
    columns = dummies(factors).to_numpy() * roots
    fit = columns @ np.linalg.lstsq(columns, model.transform(table) * roots)[0]
    assert_close(found.loc["additive"], np.square(fit).sum(axis=0))


def test_the_memory_of_variances_follows_the_cells():
    table = measurements(10_000, 30)
    model, (a, b) = fm.PCA(30).fit(table), np.random.default_rng(0).integers(500, size=(2, 10_000))
    tracemalloc.start()
    fm.variances(model, table.assign(a=a, b=b), ["a", "b"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * table.to_numpy().nbytes


def test_a_concentration_ellipse_holds_86_percent_of_a_normal_cloud():
    table = measurements(20_000)
    model = fm.PCA().fit(table)
    half = table.x0 + np.random.default_rng(5).normal(0, 20, len(table)) > 10
    x, y, major, minor, angle, _ = fm.ellipses(model, table, half, axes=(1, 3)).iloc[1]
    own = model.transform(table)[half]
    turned = ((own.dim1 - x) + 1j * (own.dim3 - y)).to_numpy() * np.exp(-1j * angle)
    assert np.mean(np.hypot(turned.real / major, turned.imag / minor) < 1) == pytest.approx(
        1 - np.exp(-2), abs=0.01
    )


def test_axes_to_keep():
    random = np.random.default_rng(0)
    table = np.repeat(random.normal(size=(300, 3)), 4, axis=1) + 0.6 * random.normal(size=(300, 12))
    found = fm.select_axes(fm.PCA().fit(table), 500)
    assert found.counts.tolist() == [3, 3, 3]
    assert_close(found.thresholds.broken_stick["dim11"], 1 / 11 + 1 / 12)
    assert_close(found.thresholds.kaiser, np.ones(12))


@pytest.mark.parametrize("estimator", [fm.PCA, fm.MCA, fm.FAMD])
def test_parallel_analysis_agrees_with_permutations(estimator):
    table, random = FAMD.table(400), np.random.default_rng(0)
    shuffled = [
        estimator().fit(table.apply(random.permutation)).singular_values_[:3] ** 2
        for _ in range(100)
    ]
    found = fm.select_axes(estimator().fit(table), 500).thresholds.parallel[:3]
    np.testing.assert_allclose(found, np.quantile(shuffled, 0.95, axis=0), rtol=0.04)


def test_a_series_of_labels_is_matched_by_its_index():
    table = FAMD.table()
    expected = fm.describe_groups(table, "q1").variables
    assert_close(fm.describe_groups(table, table.q1[::-1]).variables, expected)


def test_labels_must_number_the_rows_of_a_file():
    with pytest.raises(fm.DataError, match="500 labels, but the table has 344 rows"):
        fm.describe_groups(fm.datasets.path("penguins"), np.arange(500) % 2)


@pytest.mark.parametrize(
    "aid",
    [
        fm.describe_axes,
        fm.select_axes,
        lambda model: fm.typicality(model, "q1"),
        lambda model: fm.homogeneity(model, "q1"),
        lambda model: fm.bootstrap(model, survey()),
    ],
)
def test_models_that_cannot_be_tested(aid):
    vast = fm.MCA(frequency_weights=True).fit(survey(), sample_weight=np.full(200, 1e16))
    with pytest.raises(fm.DataError, match=r"stand for 2e\+18 observations"):
        aid(vast)
    with pytest.raises(fm.DataError, match="got HCPC. Pass its `model_`"):
        aid(fm.HCPC(vast))


def test_two_crossed_columns_say_what_they_lack():
    table = survey().assign(same="x")
    with pytest.raises(fm.DataError, match="2 levels of 'same'.*have 'x'"):
        fm.CA(cross=["same", "q1"]).fit(table)
    with pytest.raises(fm.DataError, match="no value of 'q3'.*table of counts"):
        fm.CA(cross=["q2", "q1"]).fit(table).with_supplementary(table, ["q3"])
