"""Recognise what the user passed, without importing a library that they did not use."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from factormap.core.batch import Name
from factormap.errors import DataError
from factormap.files import reader
from factormap.sources.arrow import ArrowStream, ArrowTable, OneShotStream
from factormap.sources.frames import ArrayTable, LabelledSparseTable, PandasTable, SparseTable
from factormap.sources.spark import SparkTable
from factormap.sources.table import Table


def as_table(data: Any, names: list[Name] | None = None, reread: bool = False) -> Table:
    """Wrap any supported input.

    `names` are given to the columns of an array that has as many. With `reread`, a stream that
    could be read only once is held in memory.
    """
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        dtypes = data.dtypes.tolist()  # which takes pandas a tenth of a small fit
        if dtypes and all(
            isinstance(own, pd.SparseDtype) and own.fill_value == 0 for own in dtypes
        ):
            return LabelledSparseTable(data.sparse.to_coo(), data.columns.tolist(), data.index)
        return PandasTable(data, dtypes)
    if isinstance(data, str | os.PathLike):
        return reader.scan(data)
    library = type(data).__module__.partition(".")[0].lstrip("_")
    if library == "pyspark":  # first, because its Arrow stream pulls every row to the driver
        return SparkTable(data)
    if library == "polars" and hasattr(data, "collect_schema"):
        return _polars(data)
    if library == "duckdb" and hasattr(data, "select"):
        return _duckdb(data)
    if isinstance(data, pa.Table):
        return ArrowTable(data, lambda result: result)
    if isinstance(data, pa.RecordBatch):
        return ArrowTable(pa.table(data), _one_batch)
    if (
        hasattr(data, "__arrow_c_stream__")
        and getattr(data, "ndim", 2) == 2
        and library != "polars"
    ):
        try:
            stream = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowInvalid:
            raise DataError(
                f"Expected a table, but got one column: a {type(data).__name__}."
            ) from None
        if reread:
            return ArrowTable(stream.read_all(), lambda result: result)
        return OneShotStream(stream, lambda result: result)
    return _array(data, names)


def _one_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)


def _polars(frame: Any) -> Table:
    import polars as pl

    wide = [name for name, kind in frame.collect_schema().items() if str(kind).endswith("Int128")]
    frame = frame.cast(dict.fromkeys(wide, pl.Float64)) if wide else frame  # Arrow has no such type
    if isinstance(frame, pl.DataFrame):
        return ArrowTable(pa.table(frame), pl.DataFrame)

    def scan(names: list[Name], rows: int) -> Iterator[pa.RecordBatch]:
        columns = pl.selectors.by_name([str(name) for name in names])
        for batch in frame.select(columns).collect_batches(lazy=True):
            yield from pa.table(batch).to_batches()

    schema = pa.table(frame.clear().collect()).schema
    return ArrowStream(schema, scan, lambda result: pl.DataFrame(result).lazy())


def _duckdb(relation: Any) -> Table:
    import duckdb

    def scan(names: list[Name], rows: int) -> pa.RecordBatchReader:
        quoted = ('"' + str(name).replace('"', '""') + '"' for name in names)
        columns = relation.select(", ".join(quoted))
        return (getattr(columns, "to_arrow_reader", None) or columns.fetch_arrow_reader)(rows)

    # DuckDB's only dictionaries are enumerations, whose order is declared.
    fields = [
        field.with_type(pa.dictionary(field.type.index_type, field.type.value_type, ordered=True))
        if pa.types.is_dictionary(field.type)
        else field
        for field in pa.table(relation.limit(0)).schema
    ]
    return ArrowStream(pa.schema(fields), scan, duckdb.from_arrow)


class _ObjectArray(PandasTable):
    """An array of text or of mixed values: pandas types its columns."""

    named = False
    like = ArrayTable.like


def _array(data: Any, names: list[Name] | None) -> Table:
    if sparse.issparse(data):
        if data.ndim != 2 or data.dtype.kind == "c":
            raise DataError("A sparse table must have rows and columns of real numbers.")
        return SparseTable(data, names if names and len(names) == data.shape[1] else None)
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float if data.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(data)
        if array.dtype.kind in "SU" and not isinstance(data, np.ndarray):
            array = np.asarray(data, dtype=object)  # or the numbers of a mixed list become text
    except ValueError as error:
        raise DataError(f"The rows do not all have the same length ({error})") from error
    if array.dtype.names:
        return PandasTable(pd.DataFrame(array))
    if array.ndim == 0:
        raise DataError(
            f"Cannot analyse a {type(data).__name__}. Pass a pandas, Polars, Arrow or DuckDB "
            "table, a NumPy array, or the path of a file."
        )
    if array.ndim != 2:
        raise DataError(
            f"Expected a table of rows and columns, got an array of shape {array.shape}. Reshape "
            "your data with .reshape(-1, 1) for one column, or .reshape(1, -1) for one row."
        )
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported. Pass the real and imaginary parts as columns.")
    if names is not None and len(names) != array.shape[1]:
        names = None
    if array.dtype.kind in "biuf":
        native = array.dtype.newbyteorder("=") if array.dtype.char not in "eg" else float
        return ArrayTable(array.astype(native, copy=False), names)
    frame = pd.DataFrame(array, dtype=object if array.dtype.kind in "OSU" else None, copy=True)
    return _ObjectArray(frame if names is None else frame.set_axis(names, axis=1))
