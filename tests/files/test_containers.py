"""Parquet folders, and files that are damaged or not what their names say."""

import datetime as dt
import gzip

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather
from support import assert_same_model, survey

import factormap as fm

TABLE = pa.table({"x": [1.5, 2.5, 4.0, 3.5], "word": ["a", "b", "a", "c"]})


@pytest.mark.parametrize("opened", ["", "data"])
@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
    ],
)
def test_a_table_with_a_log_of_deletions_is_refused(tmp_path, kind, log, opened):
    pq.write_to_dataset(TABLE, tmp_path / "data")
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).touch()
    with pytest.raises(fm.DataError, match=f"{kind} table.*deleted rows"):
        fm.read(tmp_path / opened)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encoded_text(tmp_path, encoding):
    path = tmp_path / "a.parquet"
    pq.write_table(TABLE, path, use_dictionary=False, column_encoding={"word": encoding})
    assert fm.read(path).to_dict("list") == TABLE.to_pydict()


@pytest.mark.parametrize("key", ["q1", "n"])
def test_partitions_that_also_store_their_key(tmp_path, key):
    table = survey().assign(n=[1, 2] * 100)
    pl.from_pandas(table).write_parquet(tmp_path / "t", partition_by=key)
    assert_same_model(fm.MCA().fit(tmp_path / "t"), fm.MCA().fit(table))


def test_parts_with_different_types_of_text(tmp_path):
    kinds = [
        pa.dictionary(pa.int8(), pa.string()),
        pa.string(),
        pa.large_string(),
        pa.string_view(),
    ]
    for i, kind in enumerate(kinds):
        words = pa.array(TABLE["word"].to_pylist(), kind)
        pq.write_table(TABLE.set_column(1, "word", words), tmp_path / f"{i}.parquet")
    assert fm.read(tmp_path).word.tolist() == TABLE["word"].to_pylist() * 4


@pytest.mark.parametrize("key", ["my key", "_key"])
@pytest.mark.parametrize("values", [["01", "02"], ["a/b", "é=1"], [-1, 7], ["x", None]])
def test_folder_keys(tmp_path, key, values):
    table = TABLE.append_column(key, pa.array(values * 2))
    pq.write_to_dataset(table, tmp_path, partition_cols=[key])
    found = fm.read(tmp_path).sort_values("x").reset_index(drop=True)
    pd.testing.assert_frame_equal(found, table.sort_by("x").to_pandas())


def test_a_linked_partition_counts_once(tmp_path):
    for folder in "t/k=1", "elsewhere":
        pq.write_to_dataset(TABLE, tmp_path / folder)
    (tmp_path / "t/k=2").symlink_to(tmp_path / "elsewhere")
    assert fm.read(tmp_path / "t").k.tolist() == [1] * 4 + [2] * 4
    (tmp_path / "t/latest").symlink_to(tmp_path / "t/k=1")
    with pytest.raises(fm.DataError, match="second time"):
        fm.read(tmp_path / "t")


def test_int96_dates_far_from_today(tmp_path):
    days, path = [dt.datetime(1500, 1, 1), dt.datetime(9999, 12, 31)], tmp_path / "a.parquet"
    table = pa.table({"day": days})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert fm.read(path).day.tolist() == days


@pytest.mark.parametrize("write", [pq.write_table, feather.write_feather])
def test_repeated_names(tmp_path, write):
    write(TABLE.append_column("x", pa.array([7, 8, 9, 6])), tmp_path / "a")
    table = fm.scan(tmp_path / "a")
    assert table.repeated == {"x": ["x", "x (2)"]}
    assert table.to_pandas().to_dict("list") == TABLE.to_pydict() | {"x (2)": [7, 8, 9, 6]}


def test_the_content_outranks_the_name(tmp_path):
    frame = TABLE.to_pandas()
    frame.to_csv(tmp_path / "text.xls", sep="\t", index=False, encoding="utf-16")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    book = (tmp_path / "a.xlsx").read_bytes()
    for name in "book.xls", "book.csv":
        (tmp_path / name).write_bytes(book)
    for name in "text.xls", "book.xls", "book.csv":
        pd.testing.assert_frame_equal(fm.read(tmp_path / name), frame)
    (tmp_path / "page.xls").write_text(frame.to_html())
    with pytest.raises(fm.DataError, match="seems to be HTML"):
        fm.read(tmp_path / "page.xls")


@pytest.mark.parametrize("broken", [b"index_columns", b"zebra"])
def test_bytes_that_are_no_text_in_an_arrow_file(tmp_path, broken):
    survey().replace("a", "zebra").to_feather(
        path := tmp_path / "a.feather", compression="uncompressed"
    )
    path.write_bytes(path.read_bytes().replace(broken, b"\xff" + broken[1:]))
    with pytest.raises(fm.DataError, match="a.feather.*seems to be an Arrow file"):
        fm.MCA().fit(path)


def test_an_archive_that_ends_in_the_middle_of_a_pass(tmp_path):
    packed = gzip.compress(b"a,b\n" + b"x,u\ny,v\ny,u\n" * 4_000_000, 1)
    (tmp_path / "a.csv.gz").write_bytes(packed[:-100])
    with pytest.raises(fm.DataError, match="a.csv.gz.*seems to be delimited text"):
        fm.MCA().fit(tmp_path / "a.csv.gz")
