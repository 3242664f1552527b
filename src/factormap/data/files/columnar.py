"""Parquet files and folders, and Arrow IPC files. Only the columns that are used are read."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from factormap.core.batch import Name
from factormap.data.arrow import ArrowStream, Scan
from factormap.data.files.progress import progress
from factormap.data.values import Type, arrow_type, natural_key
from factormap.errors import DataError

DOCUMENTS = (".txt", ".md", ".json", ".yaml", ".yml", ".pdf", ".html")
"""What may lie beside the parts of a Parquet folder, and is no part of the table."""


def _dataset(path: Path) -> ds.Dataset:
    if not path.is_dir():
        return ds.dataset(path, format="parquet")
    files = [
        file.as_posix()
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and file.suffix.lower() not in DOCUMENTS
        and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise DataError(f"The folder {path.name} holds no Parquet file.")
    open_ = partial(ds.dataset, files, format="parquet", partition_base_dir=path.as_posix())
    dataset = open_(partitioning="hive")
    # A leading zero makes a code: the folder region=01 does not hold the number 1.
    if codes := {key for file in files for key in re.findall(r"([^/=]+)=0\d+(?=/)", file)}:
        keys = [
            key.with_type(pa.string()) if key.name in codes else key
            for key in dataset.partitioning.schema
        ]
        return open_(partitioning=ds.partitioning(pa.schema(keys), flavor="hive"))
    return dataset


def parquet(path: Path) -> ArrowStream:
    dataset = _dataset(path)
    fragments = sorted(dataset.get_fragments(), key=lambda fragment: natural_key(fragment.path))
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in fragments[1:])]
    schema = (
        pa.unify_schemas(schemas, promote_options="permissive") if len(schemas) > 1 else schemas[0]
    )
    rows = sum(fragment.metadata.num_rows for fragment in fragments)

    def read(fragment: ds.ParquetFileFragment, names: list[Name], size: int) -> Iterator[pa.Table]:
        # File by file and without reading ahead, so that memory stays that of a few chunks.
        own = fragment.physical_schema
        stored = {name: own.field(name).type for name in names if own.get_field_index(name) >= 0}
        text = [name for name, kind in stored.items() if arrow_type(kind) is Type.TEXT]
        constants = ds.get_partition_keys(fragment.partition_expression)
        with pq.ParquetFile(
            fragment.path, read_dictionary=text, buffer_size=2**18, pre_buffer=False
        ) as file:
            for batch in file.iter_batches(size, columns=list(stored)):
                columns = []
                for name in names:
                    kind = schema.field(name).type
                    if name in stored:
                        column = batch.column(name)
                    else:  # a folder's key, or a column that this file lacks
                        column = pa.repeat(pa.scalar(constants.get(name), kind), batch.num_rows)
                    columns.append(_as(column, kind))
                yield pa.table(columns, names)

    def scan(names: list[Name], size: int) -> Iterator[pa.Table]:
        done = 0
        with progress(path.name, rows) as advance:
            for fragment in fragments:
                for table in read(fragment, names, size):
                    advance(done := done + table.num_rows)
                    yield table

    table = ArrowStream(schema, _guarded(scan, path))
    table.rows = rows
    return table


def _as(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """A column in the type that all the files share; text always as a dictionary."""
    if arrow_type(kind) is Type.TEXT and kind != pa.uuid():
        kind = pa.dictionary(pa.int32(), pa.string())
        if not pa.types.is_dictionary(column.type):
            column = column.cast(pa.string()).dictionary_encode()
    return column if column.type == kind else column.cast(kind, safe=False)


def ipc(path: Path) -> ArrowStream:
    with pa.OSFile(str(path)) as source:
        random_access = source.read(6) == b"ARROW1"
    open_ = pa.ipc.open_file if random_access else pa.ipc.open_stream
    with pa.OSFile(str(path)) as source:
        schema = open_(source).schema

    def scan(names: list[Name], size: int) -> Iterator[pa.RecordBatch]:
        wanted = pa.ipc.IpcReadOptions(included_fields=[schema.names.index(name) for name in names])
        with pa.OSFile(str(path)) as source:
            reader = open_(source, options=wanted)
            count = reader.num_record_batches if random_access else None
            batches = reader if count is None else map(reader.get_batch, range(count))
            with progress(path.name, count) as advance:
                for done, batch in enumerate(batches):
                    advance(done)
                    yield batch

    return ArrowStream(schema, _guarded(scan, path))


def _guarded(scan: Scan, path: Path) -> Scan:
    def guarded(names: list[Name], size: int) -> Iterator[pa.Table]:
        try:
            yield from scan(names, size)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"Cannot read {path.name}: {error}") from error

    return guarded
