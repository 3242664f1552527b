"""The ways in. A peer that cannot take one first pays for bringing it into pandas."""

import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

from benchmarks.harness import FOLDER


class Way(NamedTuple):
    make: Callable
    """From a pandas frame of categoricals and floats."""
    load: Callable | None = None
    most_cells: float = np.inf
    read: bool = False
    """Whether the rows have to be read or queried, and are not at hand."""


Read = partial(Way, read=True)


def _codes(table):
    return table.apply(lambda c: c.cat.codes.astype(int) if c.dtype == "category" else c)


def _file(suffix, write):
    def make(table):
        write(table, path := Path(FOLDER.name) / f"{uuid.uuid4()}{suffix}")
        return path

    return make


def _write_spss(table, path):
    labels = {q: dict(enumerate(table[q].cat.categories)) for q in table.select_dtypes("category")}
    pyreadstat.write_sav(_codes(table), path, variable_value_labels=labels)


def _arrow(table):
    """With plain text, which Arrow makes far sooner than pandas."""
    table = pa.table(table).replace_schema_metadata()
    types = [pa.string() if pa.types.is_dictionary(kind) else kind for kind in table.schema.types]
    return table.cast(pa.schema(zip(table.column_names, types, strict=True)))


def _strings(table):
    return table.astype(dict.fromkeys(table.select_dtypes("category"), object))


PANDAS = {"pandas": Way(lambda table: table)}
FRAMES = PANDAS | {
    "Polars": Way(lambda table: pl.DataFrame(_arrow(table)), pl.DataFrame.to_pandas),
    "Arrow": Way(_arrow, pa.Table.to_pandas),
    "DuckDB": Read(lambda table: duckdb.from_arrow(_arrow(table)), lambda relation: relation.df()),
    "Parquet": Read(
        _file(".parquet", lambda t, path: pq.write_table(_arrow(t), path)), pd.read_parquet
    ),
    "CSV": Read(
        _file(".csv", lambda table, path: pl.DataFrame(_arrow(table)).write_csv(path)),
        lambda path: pd.read_csv(path, engine="pyarrow"),
    ),
}
TEXT = FRAMES | {
    "pandas text": Way(lambda table: _arrow(table).to_pandas()),
    "Python strings": Way(_strings),
}
ARRAYS = {
    "NumPy": Way(lambda table: np.ascontiguousarray(_codes(table))),
    "NumPy, Fortran order": Way(lambda table: np.asfortranarray(_codes(table))),
}
NUMBERS = FRAMES | ARRAYS
DESKTOP = {
    "SPSS": Read(_file(".sav", _write_spss), pd.read_spss, 10**7),
    "Excel": Read(
        _file(".xlsx", lambda table, path: table.to_excel(path, index=False)),
        lambda path: pd.read_excel(path, engine="calamine"),
        10**5,
    ),
}
