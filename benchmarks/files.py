"""Fits that stream a file. The largest need 6 GB in the temporary folder."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

import factormap as fm
from benchmarks.harness import FOLDER, Race, job
from benchmarks.tables import survey


def written(name, table, copies=1):
    path = Path(FOLDER.name) / name
    table = pa.table(table.astype(str)).replace_schema_metadata()
    bare = csv.WriteOptions(quoting_style="none")
    writer = (
        csv.CSVWriter(path, table.schema, write_options=bare)
        if path.suffix == ".csv"
        else pq.ParquetWriter(path, table.schema)
    )
    with writer:
        for _ in range(copies):
            writer.write_table(table)
    return path


@job
def file_csv():
    """MCA of a 1M × 30 CSV"""
    path = written("survey.csv", survey(10**6, 30))
    return Race(
        lambda: fm.MCA().fit(path), {"`read_csv` alone": lambda: csv.read_csv(path)}, "0.5×"
    )


@job
def file_parquet():
    """The same in Parquet"""
    path = written("survey.parquet", survey(10**6, 30))
    peers = {"`read_table` alone": lambda: pq.read_table(path)}
    return Race(lambda: fm.MCA().fit(path), peers, "0.33×")


def _streamed(name, copies):
    path = written(name, survey(10**6, 20), copies)
    return Race(lambda: fm.MCA().fit(path), target="1 GB, linear")


@job
def huge_parquet_5m():
    """MCA of 5M × 20 in Parquet"""
    return _streamed("survey.parquet", 5)


@job
def huge_parquet_50m():
    """MCA of 50M × 20 in Parquet"""
    return _streamed("survey.parquet", 50)


@job
def huge_csv_4m():
    """MCA of a 0.5 GB CSV, 4M × 20"""
    return _streamed("survey.csv", 4)


@job
def huge_csv_40m():
    """MCA of a 5 GB CSV, 40M × 20"""
    return _streamed("survey.csv", 40)
