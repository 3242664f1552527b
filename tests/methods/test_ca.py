import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators import CA
from scipy import stats
from support import assert_close, assert_same_axes, assert_same_model, survey, with_gaps

import factormap as fm


def test_against_the_svd_of_the_standardised_residuals():
    table = CA.table(30)
    z = table.to_numpy() / table.to_numpy().sum()
    r, c = z.sum(axis=1), z.sum(axis=0)
    p, delta, qt = np.linalg.svd((z - np.outer(r, c)) / np.sqrt(np.outer(r, c)), False)
    model = fm.CA().fit(table)
    assert_same_axes(model.transform(table), p * delta / np.sqrt(r)[:, None])
    assert_same_axes(model.columns_.coordinates, qt.T * delta / np.sqrt(c)[:, None])
    assert_close(model.columns_.masses, c)
    assert_close(fm.CA().fit(table / 1e9).columns_.coordinates, model.columns_.coordinates)


@pytest.mark.parametrize("subset", [None, ["x0", "x3"]])
def test_the_chi_squared_test_is_of_the_whole_table(subset):
    table = CA.table(12)
    expected = stats.chi2_contingency(table)
    found = fm.CA(subset=subset).fit(table).chi2_
    np.testing.assert_allclose(
        found, [expected.statistic, expected.dof, expected.pvalue], rtol=1e-9
    )


def test_a_column_in_proportion_to_the_margin_lies_at_the_centre():
    table = CA.table(30).assign(mean=lambda t: t.mean(axis=1))
    columns = fm.CA().fit(table).columns_
    assert_close(columns.masses["mean"], 1 / 8)
    assert np.abs(columns.coordinates.loc["mean"]).max() < 1e-12
    assert (columns.cos2.loc["mean"] == 0).all()


def test_new_columns_lie_at_the_mean_of_the_rows_that_they_count():
    table = CA.table(30)
    model = fm.CA(3).fit(table.iloc[:, :5])
    new = table.iloc[:, 5:]
    expected = (new / new.sum()).T @ model.transform(table) / model.singular_values_[:3]
    assert_close(model.project_columns(table).coordinates, expected)


def test_a_missing_count_is_refused():
    table = CA.table()
    table.iloc[3, 1] = np.nan
    with pytest.raises(fm.DataError, match="'x1', row 4.*Write 0"):
        fm.CA().fit(table)


def test_a_column_of_totals_is_refused():
    with pytest.raises(fm.DataError, match="'all' is the total"):
        fm.CA().fit(CA.table().assign(all=lambda t: t.sum(axis=1)))
    with pytest.raises(fm.DataError, match="last row.*total"):
        fm.CA().fit(np.vstack([CA.table(), CA.table().sum()]))


def test_new_columns_of_an_array():
    table = CA.table(30).to_numpy()
    found = fm.CA().fit(table[:, :5]).project_columns(table)
    assert_close(found.cos2, fm.CA(supplementary=[5, 6]).fit(table).supplementary_columns_.cos2)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_two_categorical_columns_are_counted(convert, tmp_path):
    records = with_gaps(survey()[["q2", "q3"]])
    counts = pd.crosstab(records.q2, records.q3)
    expected = fm.CA().fit(counts)
    with pytest.warns(fm.DataWarning, match="Dropped .* missing values in 'q2', 'q3'"):
        fm.save(fm.CA().fit(convert(records)), tmp_path / "model")
    model = fm.load(tmp_path / "model")
    assert_same_model(model, expected)
    assert_close(model.rows(convert(records)).to_frame(), expected.rows(counts).to_frame())
    assert_close(model.transform(counts), expected.transform(counts))
    complete = records.dropna()
    assert_close(model.transform(convert(complete)), expected.transform(counts).loc[complete.q2])


def test_weighted_records_with_numeric_codes_in_batches():
    counts = CA.table(6).set_axis(range(7), axis=1)
    records = counts.rename_axis(index="a", columns="b").stack().rename("n").reset_index()
    model = fm.CA(cross=["a", "b"], weights="n")
    for start in range(0, 42, 5):
        model.partial_fit(records[start : start + 5])
    assert_close(model.columns_.coordinates, fm.CA().fit(counts).columns_.coordinates)


def test_a_row_of_totals_is_refused_in_a_table_that_is_streamed(tmp_path):
    table = pd.concat([CA.table(), CA.table().sum().to_frame().T], ignore_index=True)
    table.to_parquet(tmp_path / "a.parquet")
    for data in tmp_path / "a.parquet", pl.from_pandas(table).lazy():
        with pytest.raises(fm.DataError, match="last row.*total"):
            fm.CA().fit(data)


def test_records_take_a_base():
    model = fm.CA(cross=["party", "vote"], base=500).fit(fm.datasets.anes96())
    assert model.chi2_["statistic"] == pytest.approx(500 * model.total_inertia_)
