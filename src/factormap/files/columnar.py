"""Parquet files and folders, and Arrow IPC files. Only the columns that are used are read."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from factormap.core.batch import Name
from factormap.errors import DataError
from factormap.files import cells
from factormap.files.formats import reading
from factormap.files.progress import progress
from factormap.sources.arrow import ArrowStream, Scan
from factormap.sources.table import told_apart
from factormap.sources.values import Type, arrow_type, natural_key

DOCUMENTS = (".txt", ".md", ".json", ".yaml", ".yml", ".pdf", ".html")
"""What may lie beside the parts of a Parquet folder, and is no part of the table."""
LOGS = {"a Delta": "_delta_log", "an Iceberg": "metadata/*.metadata.json*", "a Hudi": ".hoodie"}
"""What marks a table whose files still hold the rows that were deleted or replaced."""
NO_KEY = "__HIVE_DEFAULT_PARTITION__"


class _File(ArrowStream):
    def __init__(self, path: Path, schema: pa.Schema, stored: list[str], scan: Scan) -> None:
        def guarded(names: list[Name], size: int) -> Iterator[pa.Table]:
            with reading(path):
                yield from scan(names, size)

        super().__init__(schema, guarded)
        self._path, self.repeated = path, told_apart(stored)[1]

    def to_pandas(self) -> pd.DataFrame:
        with reading(self._path):
            return super().to_pandas()


def _refuse_logged(folder: Path) -> None:
    for kind, log in LOGS.items():
        if any(folder.glob(log)):
            raise DataError(
                f"The folder {folder.name} is {kind} table, whose files also hold deleted rows. "
                "Read it with Spark, Polars or DuckDB, and pass the frame."
            )


def _parts(folder: Path, seen: set[Path]) -> Iterator[Path]:
    _refuse_logged(folder)
    if folder.resolve() in seen:
        raise DataError(f"A link leads to the rows of {folder} a second time. Remove the link.")
    seen.add(folder.resolve())
    for entry in folder.iterdir():
        hidden = entry.name.startswith((".", "_"))
        if entry.is_dir():
            yield from _parts(entry, seen) if "=" in entry.name or not hidden else []
        elif not hidden and entry.suffix.lower() not in DOCUMENTS:
            yield entry


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inner = path.resolve()
    while "=" in inner.name or inner.name == "data":  # it may be a part of such a table
        _refuse_logged(inner := inner.parent)
    if files := sorted(_parts(path, set()), key=lambda file: natural_key(file.as_posix())):
        return files
    raise DataError(f"The folder {path.name} holds no Parquet file.")


def _keys(path: Path, files: list[Path]) -> dict[str, pa.Array]:
    """Each file's value of the `key=value` folders. Arrow would read region=01 as a number."""
    found: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(files))
    for i, file in enumerate(files):
        for folder in file.relative_to(path).parts[:-1]:
            key, keyed, value = folder.partition("=")
            if keyed:
                found[unquote(key)][i] = None if value == NO_KEY else unquote(value)
    keys = {key: pa.array(values, pa.string()) for key, values in found.items()}
    for key, text in keys.items():
        if (numbers := cells.integers(text)).null_count == text.null_count:
            keys[key] = numbers
    return keys


def _open(file: Path, **options: object) -> pq.ParquetFile:
    # In nanoseconds, Spark's INT96 dates would wrap around outside 1677 to 2262.
    return pq.ParquetFile(file, coerce_int96_timestamp_unit="us", pre_buffer=False, **options)


def _renamed(schema: pa.Schema) -> pa.Schema:
    fields = zip(schema, told_apart(schema.names)[0], strict=True)
    return pa.schema([field.with_name(name) for field, name in fields], schema.metadata)


def _unified(schemas: list[pa.Schema]) -> pa.Schema:
    """Arrow does not unify plain, viewed and dictionary text, which writers choose freely."""
    kinds = defaultdict(set)
    for field in (field for schema in schemas for field in schema):
        kinds[field.name].add(field.type)

    def plain(field: pa.Field) -> pa.Field:
        if len(kinds[field.name] - {pa.null()}) < 2:
            return field
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        return field.with_type(pa.string() if arrow_type(kind) is Type.TEXT else kind)

    plains = [pa.schema(map(plain, schema), schema.metadata) for schema in schemas]
    return pa.unify_schemas(plains, promote_options="permissive")


def _as_dictionaries(metadata: pq.FileMetaData, text: list[str]) -> list[str]:
    """Those of the columns that Arrow can read as dictionaries: not the delta-encoded."""
    places = [j for j in range(metadata.num_columns) if metadata.schema.column(j).path in text]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    parts = (group.column(j) for group in groups for j in places)
    delta = {part.path_in_schema for part in parts if "DELTA" in "".join(part.encodings)}
    return [name for name in text if name not in delta]


def parquet(path: Path) -> ArrowStream:
    files, footers = _files(path), []
    for file in files:
        with reading(file), _open(file) as opened:
            footers.append((opened.metadata, opened.schema_arrow))
    schemas, keys = [_renamed(own) for _, own in footers], _keys(path, files)
    schema = _unified(list(dict.fromkeys(schemas))) if len(files) > 1 else schemas[0]
    for key in (key for key in keys if key not in schema.names):  # Polars also stores its keys
        schema = schema.append(pa.field(key, keys[key].type))
    rows = sum(metadata.num_rows for metadata, _ in footers)

    def read(i: int, names: list[Name], size: int) -> Iterator[pa.Table]:
        # File by file and without reading ahead, so that memory stays that of a few chunks.
        (metadata, own), wanted = footers[i], set(names)
        stored = {
            own[j].name: own[j].type for j, new in enumerate(schemas[i].names) if new in wanted
        }
        text = [name for name, kind in stored.items() if arrow_type(kind) is Type.TEXT]
        coded = _as_dictionaries(metadata, text) if text else None
        with _open(files[i], read_dictionary=coded, buffer_size=2**18) as file:
            for batch in file.iter_batches(size, columns=list(stored)):
                held = dict(zip(told_apart(batch.schema.names)[0], batch.columns, strict=True))
                columns = []
                for name in names:
                    if (column := held.get(str(name))) is None:  # a key, or one this file lacks
                        column = pa.repeat(keys[name][i] if name in keys else None, batch.num_rows)
                    columns.append(_as(column, schema.field(name).type))
                yield pa.table(columns, names)

    def scan(names: list[Name], size: int) -> Iterator[pa.Table]:
        done = 0
        with progress(path.name, rows) as advance:
            for i in range(len(files)):
                for table in read(i, names, size):
                    advance(done := done + table.num_rows)
                    yield table

    table = _File(path, schema, footers[0][1].names, scan)
    table.rows = rows
    return table


def _as(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """A column in the type that all the files share; text always as a dictionary."""
    if arrow_type(kind) is Type.TEXT and kind != pa.uuid():
        kind = pa.dictionary(pa.int32(), pa.string())
        if not pa.types.is_dictionary(column.type):
            column = column.cast(pa.string()).dictionary_encode()
    if pa.types.is_dictionary(column.type):
        column.dictionary.validate(full=True)  # broken text would fail later, far from the file
    return column if column.type == kind else column.cast(kind, safe=False)


def ipc(path: Path) -> ArrowStream:
    with pa.OSFile(str(path)) as source:
        random_access = source.read(6) == b"ARROW1"
    open_ = pa.ipc.open_file if random_access else pa.ipc.open_stream
    with pa.OSFile(str(path)) as source:
        stored = open_(source).schema
    schema = _renamed(stored)

    def scan(names: list[Name], size: int) -> Iterator[pa.RecordBatch]:
        places = sorted(map(schema.get_field_index, names))
        with pa.OSFile(str(path)) as source:
            reader = open_(source, options=pa.ipc.IpcReadOptions(included_fields=places))
            count = reader.num_record_batches if random_access else None
            batches = reader if count is None else map(reader.get_batch, range(count))
            with progress(path.name, count) as advance:
                for done, batch in enumerate(batches):
                    advance(done)
                    batch.validate(full=True)  # the reader takes offsets and text on trust
                    yield batch.rename_columns([schema[j].name for j in places])

    return _File(path, schema, stored.names, scan)
