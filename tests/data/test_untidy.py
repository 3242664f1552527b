"""What becomes of untidy tables, for every estimator."""

import numpy as np
import pandas as pd
import pytest
from estimators import CA, FAMD, MCA, MFA, PCA
from support import assert_close, assert_same_model, measurements, quietly, survey, weights

import factormap as fm

NAMES = [f"person {i}" for i in range(200)]


@pytest.mark.parametrize(
    "values",
    [7, np.where(np.arange(200) % 2, 0.1 + 0.2, 0.3), 1e9 + 0.1, "same", np.nan, None],
    ids=["constant", "rounding", "offset", "single level", "NaN", "None"],
)
@pytest.mark.parametrize("missing", ["auto", "drop"])
def test_a_column_that_does_not_vary_is_dropped(method, values, missing):
    table = method.table()
    if method.name == "CA" and not isinstance(values, str):
        values = 0  # a constant column of counts is a profile like any other
    untidy = table.assign(flat=values)
    with pytest.warns(fm.DataWarning, match="'flat'"):
        model = method.fit(untidy, missing=missing)
    assert_same_model(model, method.fit(table))
    assert any("'flat'" in note for note in model.notes_)
    assert_close(model.rows(untidy).coordinates, method.fit(table).transform(table))


def test_a_declared_level_that_never_occurs_is_ignored(method):
    table = method.described()
    declared = table.assign(region=pd.Categorical(table.region, ["e", "n", "s", "w"]))
    assert_same_model(method.fit(declared), method.fit(table))


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("name", NAMES),
        *((h, np.arange(200) * 3) for h in ["id", "", "Unnamed: 0", "respondent", "caseID"]),
    ],
)
def test_an_identifier_labels_the_rows(method, header, values):
    table = method.table()
    untidy = pd.DataFrame({header: values}).join(table)
    model = method.fit(untidy)
    assert_same_model(model, method.fit(table))
    assert model.rows(untidy).coordinates.index.tolist() == list(values)
    assert f"Labels the rows: {header!r}." in model.notes_


@pytest.mark.parametrize("header", ["x", "X", "acid", "humidity"])
def test_other_whole_numbers_are_variables(header):
    model = fm.PCA().fit(measurements().assign(**{header: range(200)}))
    assert header in model.variables_.coordinates.index


def test_an_argument_overrides_an_identifier():
    model = fm.PCA(supplementary=["id"]).fit(measurements().assign(id=range(200)))
    assert model.supplementary_variables_.coordinates.index.tolist() == ["id"]


@pytest.mark.parametrize("method", [PCA, CA, MCA, FAMD], ids=str)  # groups name their columns
def test_free_text_is_refused(method):
    table = method.table().assign(comment=NAMES[:150] + NAMES[:50])
    with pytest.raises(fm.DataError, match=r"'comment'.*person 0.*`index`.*`ignore`"):
        method.fit(table)


def test_free_text_may_be_named_active():
    table = survey().assign(comment=NAMES[:150] + NAMES[:50])
    assert len(fm.MCA(active=["q0", "comment"]).fit(table).categories_) == 152


def test_text_in_a_pca_is_supplementary_and_booleans_are_numbers():
    table = measurements().assign(flag=survey().q0 == "a", group=survey().q1)
    expected = fm.PCA(supplementary=["group"]).fit(table.astype({"flag": float}))
    assert_same_model(fm.PCA().fit(table), expected)


def test_numbers_in_an_mca():
    rows = np.arange(200)
    table = survey().assign(
        few=rows % 20, many=rows % 21, halves=rows % 3 / 2, extra=rows % 4, code=rows % 5
    )
    model = fm.MCA(supplementary=["extra", "code"], categorical=["code"]).fit(table)
    assert len(model.categories_.counts.loc["few"]) == 20
    assert list(model.bin_edges_) == ["many", "halves"]
    assert model.supplementary_variables_.coordinates.index.tolist() == ["extra"]
    assert len(model.supplementary_categories_.counts.loc["code"]) == 5


@pytest.mark.parametrize("kind", [str, object])
@pytest.mark.parametrize("values", [np.arange(200) % 60 + 18, np.arange(200) / 7])
def test_numbers_with_stray_words_are_refused(method, values, kind):
    column = pd.Series([*values[:-2], "n/a", "twelve"], dtype=kind)
    with pytest.raises(fm.DataError, match=r"'income'.*'n/a', 'twelve'"):
        method.fit(method.table().assign(income=column))


@pytest.mark.parametrize("method", [PCA, CA, FAMD, MFA], ids=str)
def test_active_dates_are_refused_outside_an_mca(method):
    with pytest.raises(fm.DataError, match=r"'day'.*supplementary"):
        method.fit(method.table().assign(day=pd.date_range("2020", periods=200)))


def test_infinities_are_refused(method):
    table = method.table().assign(ratio=np.arange(200) / 7)
    model = method.fit(table)
    table.loc[150, "ratio"] = -np.inf
    for call in method.fit, model.transform:
        with pytest.raises(fm.DataError, match=r"'ratio'.*-inf"):
            call(table)


def test_duplicate_column_names_are_refused(method):
    table = method.table()
    with pytest.raises(fm.DataError, match=f"Duplicate.*{table.columns[0]}"):
        method.make(table).fit(pd.concat([table, table.iloc[:, :1]], axis=1))


@pytest.mark.parametrize("argument", ["index", "weights", "categorical", "numeric"])
def test_a_misspelt_column_is_refused(method, argument):
    with pytest.raises(fm.DataError, match=r"'regoin'.*Did you mean 'region'"):
        method.fit(method.described(), **{argument: "regoin"})


def test_a_misspelt_level_is_refused():
    with pytest.raises(fm.DataError, match=r"'Never'.*'q0'.*Did you mean 'never'"):
        fm.MCA(passive={"q0": ["Never"]}).fit(survey().replace("a", "never"))


def test_levels_spelt_like_missing_values_are_levels():
    model = fm.MCA().fit(survey().replace({"a": "None", "b": "NA"}))
    assert_close(model.singular_values_, fm.MCA().fit(survey()).singular_values_)
    assert {("q0", "None"), ("q1", "None"), ("q1", "NA")} <= set(model.categories_.counts.index)


def test_a_row_without_weight_is_supplementary(method):
    table, w = method.table(), weights()
    w[:20] = 0
    model, expected = method.fit(table.assign(w=w), weights="w"), method.fit(table[20:], w[20:])
    assert_same_model(model, expected)
    rows = model.rows(table.assign(w=w))
    assert_close(rows.coordinates, expected.transform(table))
    assert (rows.contributions[:20] == 0).all(axis=None)


@pytest.mark.parametrize("wrong", [-1, np.nan, np.inf])
def test_bad_weights_are_refused(method, wrong):
    w = weights()
    w[7] = wrong
    with pytest.raises(fm.DataError, match=r"'w'.*row 8"):
        method.fit(method.table().assign(w=w), weights="w")


def test_an_axis_of_non_response_is_named():
    table = survey(questions=8)
    table[:25] = None
    with pytest.warns(fm.DataWarning, match="dim1 reflects non-response"):
        fm.MCA(missing="category").fit(table)


def test_missing_values_can_be_refused(method):
    table = method.table()
    table.iloc[4, 1] = None
    with pytest.raises(fm.DataError, match=f"{table.columns[1]}.*row 5"):
        method.fit(table, missing="error")


@pytest.mark.parametrize("rows", [0, 1])
def test_one_row_can_be_placed_but_not_fitted(method, rows):
    table = method.table()
    with pytest.raises(fm.DataError, match="row"):
        method.fit(table[:rows])
    assert method.fit(table).transform(table[:rows]).shape == (rows, 5)


def test_columns_are_matched_by_name(method):
    table = method.described()
    model = method.fit(table)
    other = table.drop(columns=["age", "region"]).iloc[:, ::-1].assign(extra=NAMES)
    assert_close(model.transform(other), model.transform(table), 0)
    with pytest.raises(fm.DataError, match=f"lacks.*{table.columns[0]}"):
        model.transform(table.iloc[:, 1:])


def test_too_many_categories_are_refused():
    table = survey(120_000).assign(comment=lambda t: (t.index // 2).astype(str) + " words")
    with pytest.raises(fm.DataError, match=r"'comment'.*limit|limit.*'comment'"), quietly():
        fm.MCA(active=["q0", "comment"]).fit(table)


@pytest.mark.parametrize("method", [FAMD, MFA], ids=str)
def test_integers_are_numbers_and_booleans_categories(method):
    model = method.fit(method.table().assign(n=np.arange(200) % 3, flag=np.arange(200) % 2 > 0))
    assert "n" in model.variables_.coordinates.index
    assert ("flag", "True") in model.categories_.coordinates.index


def test_empty_rows_and_negative_cells_in_a_ca():
    table = CA.table()
    untidy = pd.concat([table, table[:2] * 0], ignore_index=True)
    with pytest.warns(fm.DataWarning, match="Dropped 2 empty rows"):
        model = fm.CA().fit(untidy)
    assert_same_model(model, fm.CA().fit(table))
    assert model.rows(untidy).coordinates[200:].isna().all(axis=None)
    untidy.loc[5, "x2"] = -3
    with pytest.raises(fm.DataError, match="Negative.*'x2', row 6 holds -3"):
        fm.CA().fit(untidy)


@pytest.mark.parametrize("method", [PCA, FAMD, MFA], ids=str)
@pytest.mark.parametrize(
    "change", [lambda x: x + 1e9, lambda x: x * 1e-17, lambda x: x.astype("f4")]
)
def test_offsets_units_and_float32(method, change):
    table = method.table()
    numbers = (table.select_dtypes("number") * 1024).round() / 1024
    assert_same_model(
        method.fit(table.assign(**change(numbers))), method.fit(table.assign(**numbers))
    )


def test_a_column_of_another_kind_is_refused_at_transform():
    model = fm.PCA().fit(measurements())
    with pytest.raises(fm.DataError, match="'x0' holds dates"):
        model.transform(measurements().assign(x0=pd.date_range("2020", periods=200)))
