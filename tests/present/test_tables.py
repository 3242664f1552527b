"""The tables that papers print, against their definitions on the rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_close

import factormap as fm

SURVEY = fm.datasets.anes96()
QUESTIONS = ["self_placement", "clinton_placement", "dole_placement", "party"]
MCA = fm.MCA(active=QUESTIONS, supplementary=["vote", "education", "age"]).fit(SURVEY)
CLUSTERS = fm.HCPC(MCA, 3).fit(SURVEY).named({2: "Almost"})
TABLES = fm.tables(MCA, SURVEY, CLUSTERS)
SCORES = MCA.transform(SURVEY) / np.sqrt(MCA.eigenvalues_.eigenvalue[:5])


def points(name):
    """A category lies at the mean of its rows' standardised coordinates."""
    return SCORES.groupby(SURVEY[name].astype(str)).mean()


def test_variances_and_modified_rates():
    table, values = TABLES["variances"], MCA.eigenvalues_.eigenvalue
    excess = (values - 1 / 4).clip(lower=0) ** 2
    assert_close(table.benzecri_cumulative, (excess.cumsum() / excess.sum())[:10])
    assert_close(table.share, values[:10] / ((28 - 4) / 4))
    assert_close(TABLES["variable_contributions"].total, [0.25] * 4)


def test_counts_coordinates_and_contributions():
    table, counts = TABLES["categories"].loc["party"], SURVEY.party.value_counts()
    places = points("party").loc[table.index]
    assert_close(table["count"], counts[table.index])
    assert_close(table["coordinate"], places)
    masses = counts[table.index].to_numpy()[:, None] / len(SURVEY) / 4
    assert_close(table["contribution"], masses * places**2 / MCA.eigenvalues_.eigenvalue[:5])


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_the_table_of_an_axis(axis):
    table, variance = TABLES[f"axis_{axis}"], MCA.eigenvalues_.eigenvalue[f"dim{axis}"]
    for name in QUESTIONS:
        y = points(name)[f"dim{axis}"]
        mass = SURVEY[name].astype(str).value_counts()[y.index] / len(SURVEY) / 4
        shares = mass * y**2 / variance
        left, right = (y.index[(shares > 1 / 28) & side] for side in (y < 0, y > 0))
        own = table[table.index.get_level_values(0) == name].droplevel(0)
        assert set(own.index) == {*left, *right}
        assert own.left[left].tolist() + own.right[right].tolist() == pytest.approx(
            shares[[*left, *right]].tolist()
        )
        if len(left) and len(right):
            a, b = (np.average(y[side], weights=mass[side]) for side in (left, right))
            weight = 1 / (1 / mass[left].sum() + 1 / mass[right].sum())
            assert_close(own.deviation.iloc[0], weight * (a - b) ** 2 / variance)
            assert_close(own.deviation_share.iloc[0], own.deviation.iloc[0] / shares.sum())
        else:
            assert own.deviation.isna().all()


def test_supplementary_categories():
    table, places = TABLES["supplementary_categories"].loc["vote"], points("vote")
    n, total = table["count"].to_numpy()[:, None], len(SURVEY)
    values = places * np.sqrt(n * (total - 1) / (total - n))
    assert_close(table["scaled_deviation"], places)
    assert_close(table["p_value"], 2 * stats.norm.sf(abs(values)))
    common = points("education").drop("Grades 1-8").dim2  # which is under 5%
    found = TABLES["deviations"].loc["education", "dim2"]
    assert (found.lowest, found.highest) == (common.idxmin(), common.idxmax())
    assert_close(found.scaled_deviation, np.ptp(common))


def test_clusters_against_questions():
    table, labels = TABLES["cluster_categories"].loc["education"], CLUSTERS.labels_
    counts = pd.crosstab(SURVEY.education, labels)
    shares, overall = 100 * counts / counts.sum(), 100 * counts.sum(axis=1) / len(SURVEY)
    assert table.index.tolist() == SURVEY.education.cat.categories.tolist()
    assert table["index"].columns.tolist() == ["Cluster 1", "Almost", "Cluster 3"]
    assert_close(table["percentage"], np.column_stack([overall, shares]))
    assert_close(table["index"], 100 * shares.div(overall, axis=0))
    for (i, j), k in np.ndenumerate(counts.to_numpy()):
        law = stats.hypergeom(len(SURVEY), counts.iloc[i].sum(), counts.iloc[:, j].sum())
        p = 2 * (min(law.cdf(k), law.sf(k - 1)) - law.pmf(k) / 2)
        sign = "+" if k > law.mean() else "−"
        assert table["mark"].iloc[i, j] == sign * sum(p < level for level in (0.05, 0.01, 0.001))
    means = TABLES["cluster_means"]["mean"].loc["age"]
    assert_close(means, [SURVEY.age.mean(), *SURVEY.age.groupby(labels).mean()])


def test_rows_are_listed_only_in_a_ca_or_on_request():
    assert not any("rows" in name for name in TABLES)
    strikes = fm.datasets.wildlife_strikes()
    model = fm.CA(active="dawn:night", supplementary_rows="1:2").fit(strikes)
    found, counts = fm.tables(model, strikes), strikes.loc[:, "dawn":"night"][2:]
    assert_close(found["rows"]["mass"], counts.sum(axis=1) / counts.sum(axis=None))
    assert len(found["supplementary_rows"]) == 2
    assert (found["axis_1_rows"].sum(axis=1) >= 1 / len(counts)).all()
    with pytest.raises(fm.DataError, match="rows that were fitted"):
        fm.tables(MCA, SURVEY[:500])


@pytest.mark.parametrize("names", [np.array(["All", "mark"]), {1.0: "All", np.int64(2): "mark"}])
def test_a_cluster_may_have_any_name(names):
    table = fm.tables(MCA, SURVEY, CLUSTERS.named(names))["cluster_categories"]["percentage"]
    assert table.columns.tolist() == ["(All)", "All", "mark", "Cluster 3"]
    assert_close(table.to_numpy(), TABLES["cluster_categories"]["percentage"].to_numpy())
