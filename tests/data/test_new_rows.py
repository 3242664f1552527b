"""Further rows are read as the fitted ones were, or have no place."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import assert_close, assert_same_model, measurements, survey, weights

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

WORDS = dict(enumerate("abcde", 1))
CODES = survey().map({word: code for code, word in WORDS.items()}.get)


@pytest.fixture
def labelled(tmp_path):
    labels = dict.fromkeys(CODES, WORDS)
    pyreadstat.write_sav(CODES, tmp_path / "a.sav", variable_value_labels=labels)
    return tmp_path / "a.sav"


def test_codes_for_labels_and_labels_for_codes(labelled, tmp_path):
    expected = fm.MCA().fit_transform(survey())
    CODES.to_csv(tmp_path / "codes.csv", index=False)
    for fitted in labelled, fm.read(labelled):
        for wave in CODES, CODES.astype(float), tmp_path / "codes.csv":
            assert_close(fm.MCA().fit(fitted).transform(wave), expected)
        assert_close(fm.MCA().fit(CODES).transform(fitted), expected)


@pytest.mark.parametrize("other", [CODES.q1, survey().q1 + "!", survey().q1.replace("b", "middle")])
def test_a_column_that_is_coded_otherwise_is_refused(other):
    with pytest.raises(fm.DataError, match="'q1'.*coded otherwise"):
        fm.MCA().fit(survey()).transform(survey().assign(q1=other))


@pytest.mark.parametrize("respell", [str.upper, " {} ".format])
def test_another_spelling(respell):
    clusters = fm.HCPC(fm.MCA(), 4).fit(survey())
    assert np.array_equal(clusters.predict(survey().map(respell)), clusters.predict(survey()))


def test_levels_that_differ_only_in_case_stay_apart():
    table = survey().assign(q1=survey().q1.map({"a": "AA", "b": "Aa", "c": "aa"}))
    assert_close(fm.MCA().fit(table).transform(table), fm.MCA().fit_transform(survey()))


@pytest.mark.parametrize("fitted", [bool, int])
@pytest.mark.parametrize("given", [bool, int, float, str])
def test_booleans_in_any_type(fitted, given):
    table = measurements() > 10
    model = fm.MCA().fit(table.astype(fitted))
    assert_close(model.transform(table.astype(given)), model.transform(table.astype(fitted)))
    batches = fm.MCA().partial_fit(table[:90].astype(fitted)).partial_fit(table[90:].astype(given))
    assert_same_model(batches, model)


TYPES = {
    "float64": lambda column: column,
    "float32": lambda column: column.astype("f4"),
    "decimal": lambda column: column.map(lambda value: Decimal(str(value))),
}


@pytest.mark.parametrize("fitted", TYPES)
@pytest.mark.parametrize("given", TYPES)
def test_classes_do_not_depend_on_the_numeric_type(fitted, given):
    table = measurements().round(1)
    model = fm.MCA().fit(table.apply(TYPES[fitted]))
    assert_close(model.transform(table.apply(TYPES[given])), fm.MCA().fit_transform(table))


@pytest.mark.parametrize(
    ("method", "table", "row"),
    [
        (fm.PCA, measurements(), np.nan),
        (fm.MCA, survey(), None),
        (fm.MCA, survey(), "never seen"),
        (fm.FAMD, survey().join(measurements()), None),
    ],
)
def test_a_row_of_which_nothing_can_be_read(method, table, row):
    clusters = fm.HCPC(method(), 3).fit(table)
    rows = table[:3].copy()
    rows.iloc[1] = row
    assert clusters.model_.transform(rows).isna().all(axis=1).tolist() == [False, True, False]
    assert (clusters.predict(rows) == 0).tolist() == [False, True, False]


def test_a_series_is_matched_by_its_index():
    table, given = survey(), pd.Series(weights())
    shuffled, chosen = table.sample(frac=1, random_state=0), table.q0 == "a"
    model = fm.MCA().fit(table, sample_weight=given.to_numpy())
    assert_same_model(fm.MCA().fit(shuffled, sample_weight=given), model)
    assert_close(
        model.rows(shuffled, given).contributions.sort_index(),
        model.rows(table, given).contributions,
    )
    assert_same_model(
        fm.class_specific(model, shuffled, chosen, given),
        fm.class_specific(model, table, chosen.to_numpy(), given),
    )
    assert_close(
        fm.describe_groups(shuffled, chosen, sample_weight=given).chi2,
        fm.describe_groups(table, chosen.to_numpy(), sample_weight=given.to_numpy()).chi2,
    )
    points = measurements().sample(frac=1, random_state=0)
    assert_close(fm.ward(points, given), fm.ward(points, given[points.index].to_numpy()))
    for use in (
        lambda other: fm.MCA().fit(table, sample_weight=other),
        lambda other: fm.variances(model, table, other > 1, given),
    ):
        with pytest.raises(fm.DataError, match="index"):
            use(given.set_axis(given.index + 1))


def test_a_scale_is_read_by_its_labels_whatever_their_codes(labelled, tmp_path):
    model = fm.PCA(numeric=list(CODES)).fit(labelled)
    reversed_labels = {q: {6 - code: word for code, word in WORDS.items()} for q in CODES}
    pyreadstat.write_sav(6 - CODES, tmp_path / "b.sav", variable_value_labels=reversed_labels)
    assert_close(model.transform(tmp_path / "b.sav"), fm.PCA().fit_transform(CODES))
    with pytest.raises(fm.DataError, match="holds 0.*1 to 5"):
        model.transform(CODES - 1)


def test_a_code_for_no_answer_is_doubted_in_a_single_row():
    with pytest.raises(fm.DataError, match="99.*'q1'"):
        fm.PCA().fit(CODES).transform(CODES[:1].assign(q1=99))


def test_a_blank_row_has_no_place_in_an_imputed_model():
    table = CODES.astype(float).mask(np.eye(*CODES.shape, dtype=bool))
    model = fm.PCA(missing="impute").fit(table)
    assert model.transform(table[:3] * np.nan).isna().all(axis=None)
    assert model.transform(table).notna().all(axis=None)
