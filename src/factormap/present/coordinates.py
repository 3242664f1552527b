"""Row coordinates written to a file, a chunk at a time."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from factormap.errors import DataError


def write(frames: Iterable[pd.DataFrame], path: Path | None) -> None:
    """Write frames to a file, or to standard output. A named index becomes the first column."""
    tables = map(_arrow, frames)
    if (first := next(tables, None)) is None:
        raise DataError("The table has no rows.")
    if path is None or path.suffix.lower() == ".csv":
        with path.open("wb") if path else nullcontext(sys.stdout.buffer) as file:
            for table in chain([first], tables):
                options = csv.WriteOptions(include_header=table is first)
                csv.write_csv(_inert(_in_digits(table)), file, options)
    else:
        with pq.ParquetWriter(path, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table.cast(first.schema))  # gaps can change the labels' type


def _arrow(frame: pd.DataFrame) -> pa.Table:
    columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    if frame.index.name is None:
        return pa.table(columns, list(frame.columns))
    name = str(frame.index.name)
    labels = pa.array(frame.index, from_pandas=True)
    if pa.types.is_dictionary(labels.type) or pa.types.is_null(labels.type):
        labels = labels.cast(pa.string())
    return pa.table([labels, *columns], [f"{name}_" if name in frame else name, *frame.columns])


def _in_digits(table: pa.Table) -> pa.Table:
    """Whole labels as integers: a long float would be written as 1.2e+15."""
    if pa.types.is_floating(table.field(0).type):
        with suppress(pa.ArrowInvalid):
            return table.set_column(0, table.field(0).name, table.column(0).cast(pa.int64()))
    return table


def _inert(table: pa.Table) -> pa.Table:
    """Quote the text that a spreadsheet would run as a formula."""

    def quoted(text: pa.Array) -> pa.Array:
        if text.type not in (pa.string(), pa.large_string()):
            return text
        return pc.replace_substring_regex(text, r"^([=+\-@\t\r])", r"'\1")

    names = quoted(pa.array(table.column_names)).to_pylist()
    return pa.table([quoted(column) for column in table.columns], names)
