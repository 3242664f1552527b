"""Every library's table gives the same model, and gets its own kind of table back."""

import tracemalloc
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_close, assert_same_model, measurements, survey

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def categorical(table):
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def chunked(table):
    """Arrow chunks, each with a dictionary of its own."""
    parts = [
        pa.table(table[start : start + 30]).replace_schema_metadata()
        for start in range(0, len(table), 30)
    ]
    encoded = [
        pa.table(
            [c if pa.types.is_floating(c.type) else c.dictionary_encode() for c in p.columns],
            p.column_names,
        )
        for p in parts
    ]
    return pa.concat_tables(encoded)


LIBRARIES = {
    "categorical": (categorical, pd.DataFrame),
    "object": (lambda t: t.astype(object), pd.DataFrame),
    "nullable": (lambda t: t.convert_dtypes(), pd.DataFrame),
    "arrow-backed": (lambda t: t.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
    "polars": (pl.from_pandas, pl.DataFrame),
    "polars categorical": (lambda t: pl.from_pandas(categorical(t)), pl.DataFrame),
    "lazy": (lambda t: pl.from_pandas(t).lazy(), pl.LazyFrame),
    "arrow": (pa.table, pa.Table),
    "dictionaries": (chunked, pa.Table),
    "batch": (pa.record_batch, pa.RecordBatch),
    "reader": (lambda t: chunked(t).to_reader(), pa.Table),
    "duckdb": (lambda t: duckdb.from_arrow(pa.table(t)), duckdb.DuckDBPyRelation),
    "duckdb enum": (lambda t: duckdb.from_df(categorical(t)), duckdb.DuckDBPyRelation),
}


@pytest.mark.parametrize("rows", [200, 5000])
@pytest.mark.parametrize("library", LIBRARIES)
def test_any_library(method, library, rows):
    convert, kind = LIBRARIES[library]
    table = method.gappy(rows=rows)
    expected, model = method.fit(table), method.make(table).fit(convert(table))
    assert_same_model(model, expected)
    for found in model.transform(convert(table)), model.fit_transform(convert(table)):
        assert isinstance(found, kind)
        found = found.collect() if kind is pl.LazyFrame else found
        found = found if kind is pd.DataFrame else pa.table(found).to_pandas()
        assert_close(found[["dim1", "dim2"]], expected.transform(table)[["dim1", "dim2"]])


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "u1", ">f8", object])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays(order, dtype):
    values = np.asarray(measurements().abs().round(), order=order).astype(dtype)
    found = fm.PCA(supplementary=[4]).fit_transform(values)
    assert isinstance(found, np.ndarray)
    assert_close(found, fm.PCA().fit_transform(measurements().abs().round().iloc[:, :4]))


def test_an_array_of_text():
    assert_close(fm.MCA().fit_transform(survey().to_numpy(str)), fm.MCA().fit_transform(survey()))


def test_an_array_is_not_copied():
    values = np.random.default_rng(0).normal(size=(200_000, 50))
    fm.PCA().fit(values)
    tracemalloc.start()
    fm.PCA().fit(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 4


def test_the_input_is_not_modified(method):
    table = method.gappy()
    before = table.copy(deep=True)
    method.fit(table).rows(table)
    pd.testing.assert_frame_equal(table, before)


def test_pandas_keeps_its_index_and_integer_names():
    table = measurements().set_axis(range(10, 15), axis=1).set_axis([f"r{i}" for i in range(200)])
    model = fm.PCA(supplementary=[14]).fit(table)
    assert model.transform(table).index.equals(table.index)
    assert model.variables_.coordinates.index.tolist() == [10, 11, 12, 13]


def test_an_index_that_arrow_stored_as_a_column_is_no_variable():
    table = measurements().set_axis(pd.Index(np.arange(200) // 2, name="household"))
    model = fm.PCA().fit(pa.table(table))
    assert_same_model(model, fm.PCA().fit(table))
    assert model.rows(pa.table(table)).coordinates.index.equals(table.index)


def test_intervals_have_the_same_names_in_every_library():
    table = survey().assign(band=pd.cut(np.arange(200), [-1, 9.5, 100, 200]))
    for data in table, pa.table(table):
        levels = fm.MCA().fit(data).categories_.counts.loc["band"].index
        assert levels.tolist() == ["(-1, 9.5]", "(9.5, 100]", "(100, 200]"]


def test_decimals():
    table = measurements().round(2)
    decimals = table.map(lambda value: Decimal(str(value)))
    for data in decimals, pa.table(decimals):
        assert_same_model(fm.PCA().fit(data), fm.PCA().fit(table))


def test_a_kind_that_the_first_rows_hide():
    table = survey(10_000).assign(n=np.r_[np.arange(9000) % 3, np.arange(1000.0)])
    assert_same_model(fm.MCA().fit(table), fm.MCA(numeric=["n"]).fit(table))


def test_batches_ask_for_what_needs_a_whole_column():
    table = survey().assign(x=measurements().x0)
    with pytest.raises(fm.DataError, match="'x'.*bins"):
        fm.MCA().partial_fit(table)
    with pytest.raises(fm.DataError, match="'x'.*bins"):
        fm.MCA().fit(pa.table(table).to_reader())
    with pytest.raises(fm.DataError, match="'name'.*index"):
        fm.MCA().partial_fit(survey().assign(name=[f"p{i}" for i in range(200)]))
    whole = fm.MCA().fit(table)
    model = fm.MCA(bins=whole.bin_edges_).partial_fit(table[:70]).partial_fit(table[70:])
    assert_same_model(model, whole)


def test_integer_names_that_arrow_turned_into_text():
    table = pd.DataFrame(measurements().to_numpy())
    model = fm.PCA().fit(table)
    assert_close(
        model.transform(pa.table(table).select([4, 2, 0, 1, 3])).to_pandas(), model.transform(table)
    )


def test_a_column_that_was_empty_in_the_first_batch_is_judged_later():
    model = (
        fm.MCA()
        .partial_fit(survey().assign(x=None))
        .partial_fit(survey().assign(x=measurements().x0))
    )
    with pytest.raises(fm.DataError, match="'x'.*bins"):
        _ = model.eigenvalues_
