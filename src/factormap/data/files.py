"""Clean CSV and Parquet files."""

import os
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from factormap.data.arrow import ArrowTable
from factormap.data.table import Table
from factormap.errors import DataError


def open_file(path: str | os.PathLike[str]) -> Table:
    path = Path(path)
    if not path.exists():
        raise DataError(f"There is no file {str(path)!r}.")
    try:
        if path.is_dir() or path.suffix.lower() == ".parquet":
            return ArrowTable(pq.read_table(path))
        names = csv.open_csv(path).schema.names
        options = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        )
        text = csv.read_csv(path, convert_options=options)
    except pa.ArrowInvalid as error:
        raise DataError(f"Cannot read {path.name}: {error}") from error
    return ArrowTable(pa.table([_typed(column) for column in text.columns], names))


def _typed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    for kind in (pa.int64(), pa.float64(), pa.timestamp("us")):
        with suppress(pa.ArrowInvalid):
            return text.cast(kind)
    return text
