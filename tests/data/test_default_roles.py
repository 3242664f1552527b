"""What is no variable does not shape the axes, and what is one is left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from support import assert_close, assert_same_model, measurements, survey

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

COUNT = np.arange(1, 201)
STAMPS = pd.Timestamp("2024-03-01") + pd.to_timedelta(COUNT * 1013, "s")
METHODS = [(fm.PCA, measurements()), (fm.MCA, survey()), (fm.FAMD, survey().join(measurements()))]


@pytest.mark.parametrize(("method", "table"), METHODS)
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hhid", COUNT // 3 + 100),
        ("pid", COUNT[::-1] * 7),
        ("id", np.r_[COUNT[:-1], 6]),
        ("id", np.r_[COUNT[:-1], np.nan]),
        ("Subject", COUNT // 12),
        ("serial_no", COUNT),
        ("respondent", [f"R{k // 3}" for k in COUNT]),
    ],
)
def test_an_identifier_may_have_repeats_and_gaps(method, table, name, values):
    assert_same_model(method().fit(table.assign(**{name: values})), method().fit(table))


@pytest.mark.parametrize(("method", "table"), METHODS)
@pytest.mark.parametrize("values", [COUNT, COUNT + COUNT // 20])
def test_a_counter_under_any_name_is_doubted(method, table, values):
    with pytest.raises(fm.DataError, match="'folio' numbers the rows"):
        method().fit(table.assign(folio=values))
    model = method(numeric=["folio"]).fit(table.assign(folio=values))
    assert "folio" in model.variable_contributions_.index


def test_ranks_and_a_short_scale_called_pid_are_variables():
    table = measurements().rank().add_prefix("rank of ").assign(PID=COUNT % 7)
    assert_close(
        fm.PCA().fit(table).eigenvalues_.eigenvalue, np.linalg.eigvalsh(table.corr())[::-1]
    )


EXPORTS = {
    "Qualtrics": {
        **dict.fromkeys(["StartDate", "EndDate", "RecordedDate"], STAMPS),
        "Progress": COUNT % 3 * 50,
        "Duration (in seconds)": COUNT * 37 % 101,
        "Finished": COUNT % 5 > 0,
        "ResponseId": [f"R_{k}" for k in COUNT],
        "UserLanguage": np.where(COUNT % 2, "EN", "FR"),
        "Q3_4_TEXT": np.where(COUNT % 2, "a", "b"),
    },
    "LimeSurvey": {"id": COUNT, "submitdate": STAMPS, "lastpage": COUNT % 3, "seed": COUNT**3},
    "LimeSurvey headings": {"Date submitted": STAMPS, "Last page": COUNT % 3, "Seed": COUNT**3},
    "Google Forms": {"Timestamp": STAMPS},
    "Google Forms in French": {"Horodateur": STAMPS},
}


@pytest.mark.parametrize("tool", EXPORTS)
@pytest.mark.parametrize(("method", "table"), METHODS)
def test_a_survey_tools_own_columns_are_left_out(method, table, tool):
    assert_same_model(method().fit(pd.DataFrame(EXPORTS[tool]).join(table)), method().fit(table))


def test_such_names_alone_are_variables():
    table = survey().set_axis(["Status", "Progress", "Seed", "Name"], axis=1)
    assert fm.MCA().fit(table).variable_contributions_.index.tolist() == list(table)


def test_other_time_stamps_are_doubted():
    with pytest.raises(fm.DataError, match="'sent' holds time stamps"):
        fm.MCA().fit(survey().assign(sent=STAMPS))


@pytest.mark.parametrize("dtype", [object, "category"])
def test_write_ins_are_left_out(dtype):
    reasons = pd.Series([f"my reason, no. {k % 18}" for k in range(20)], COUNT[:20] * 9, dtype)
    assert_same_model(fm.MCA().fit(survey().assign(why=reasons)), fm.MCA().fit(survey()))


def test_a_header_can_show_a_write_in():
    few = pd.Series(list("abcdefg") * 4, COUNT[:28] * 7)
    model = fm.MCA().fit(survey().assign(**{"Q5[other]": few, "mother_job": few}))
    assert model.variable_contributions_.index.tolist() == [*survey(), "mother_job"]


def test_a_question_that_few_were_asked_is_active():
    model = fm.MCA().fit(survey().assign(q3=survey().q3[:40]))
    assert "q3" in model.variable_contributions_.index


def test_a_repeated_name_matters_only_when_used():
    table = pd.concat([survey(), survey().q0.rename("note"), survey().q1.rename("note")], axis=1)
    assert_same_model(fm.MCA(active=list(survey())).fit(table), fm.MCA().fit(survey()))
    with pytest.raises(fm.DataError, match="Duplicate.*'note'"):
        fm.MCA().fit(table)


COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(30, (7, 5)), [f"trait {c}" for c in "abcdefg"], list("VWXYZ")
)
MARGINS = {
    "Base": [412, 388, 290, 505, 176],
    "Unweighted base": [412, 388, 290, 505, 176],
    "Total answering": [412, 388, 290, 505, 176],
    "Column n": [412, 388, 290, 505, 176],
    "T2B": COUNTS[:2].max() + 9,
    "NET: warm": COUNTS[:3].max() + 4,
    "Total": COUNTS.sum() + np.eye(5, dtype=int)[2],
    "All": COUNTS.mean().round(),
    "first three": COUNTS[:3].sum(),
}


@pytest.mark.parametrize("name", MARGINS)
def test_a_margin_is_refused_on_either_side(name):
    table = pd.concat([COUNTS, pd.DataFrame([list(MARGINS[name])], [name], COUNTS.columns)])
    for data in table, table.T, table.rename_axis("trait").reset_index():
        with pytest.raises(fm.DataError, match=f"'{name}'"):
            fm.CA().fit(data)
    inertia = chi2_contingency(COUNTS).statistic / COUNTS.sum(axis=None)
    assert_close(fm.CA().fit(table, sample_weight=[1] * 7 + [0]).total_inertia_, inertia)
    assert_close(fm.CA(supplementary=[name]).fit(table.T).total_inertia_, inertia)


@pytest.mark.parametrize("name", ["Total refreshment", "All natural", "N", "Internet"])
def test_a_label_alone_makes_no_margin(name):
    table = COUNTS.rename({"trait c": name})
    for data in table, table.T:
        assert_close(fm.CA().fit(data).chi2_["p_value"], chi2_contingency(COUNTS).pvalue)


def test_years_are_no_counts():
    with pytest.raises(fm.DataError, match="'year' holds years"):
        fm.CA().fit(COUNTS.assign(year=np.arange(1990, 2025, 5)))


@pytest.mark.parametrize(("shift", "numeric"), [(0.5, []), (-100, []), (100, ["depth"])])
def test_a_measurement_beside_counts(shift, numeric):
    table = COUNTS.assign(depth=np.array([3, 1, 4, 1, 5, 9, 2]) + shift)
    model = fm.CA(supplementary=["depth"], numeric=numeric).fit(table)
    c = np.cov(model.transform(table).dim1, table.depth, aweights=COUNTS.sum(axis=1))
    found = model.supplementary_variables_
    assert_close(found.correlations.loc["depth", "dim1"], c[0, 1] / np.sqrt(c[0, 0] * c[1, 1]))
    assert_close(found.coordinates, found.correlations)


def test_the_corner_of_supplementary_rows_and_columns_may_be_empty():
    table = COUNTS.astype(float)
    table.iloc[-1, -1] = np.nan
    model = fm.CA(supplementary=["Z"])
    assert_same_model(
        model.fit(table, sample_weight=[1] * 6 + [0]), fm.CA(supplementary=["Z"]).fit(COUNTS[:-1])
    )


@pytest.mark.parametrize("shares", [COUNTS / 1000, (100 * COUNTS / COUNTS.sum()).round()])
def test_shares_have_no_test_without_a_base(shares):
    assert np.isnan(fm.CA().fit(shares).chi2_["p_value"])
    expected = chi2_contingency(shares / shares.sum(axis=None) * 800)
    assert_close(fm.CA(base=800).fit(shares).chi2_["p_value"], expected.pvalue)


def test_survey_weights_are_no_counts_in_a_ca():
    random, rejected = np.random.default_rng(0), []
    group = np.repeat(list("abc"), [60, 300, 240])
    for _ in range(400):
        table = pd.DataFrame({"g": group, "q": random.choice(list("xyz"), 600)})
        weights = np.where(group == "a", 40.5, 10.0) * random.uniform(0.8, 1.2, 600)
        rejected.append(fm.CA().fit(table, sample_weight=weights).chi2_["p_value"] < 0.05)
    assert abs(np.mean(rejected) - 0.05) < 3 * np.sqrt(0.05 * 0.95 / 400)
    even = fm.CA().fit(table, sample_weight=np.full(600, 2.5))
    assert_close(even.chi2_["statistic"], chi2_contingency(pd.crosstab(table.g, table.q)).statistic)
