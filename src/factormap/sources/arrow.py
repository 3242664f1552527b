"""Arrow tables and streams: the door for Polars, DuckDB and any library with an Arrow stream."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from factormap.core.batch import Name
from factormap.sources.table import ANNOTATIONS, Chunk, MemoryTable, Table
from factormap.sources.values import Type, Values, arrow_type, decode, labels, to_frame

Convert = Callable[[pa.Table], Any]
"""From an Arrow result to the library that the input came from."""
Scan = Callable[[list[Name], int], Iterable[Any]]
"""From the columns that are needed, and a number of rows that would suit, to batches or tables."""


class _Schema(Table):
    """What an Arrow schema tells of a table."""

    def __init__(self, schema: pa.Schema, convert: Convert | None) -> None:
        self.schema, self._convert = schema, convert
        types = [  # Parquet gives back pandas's categorical numbers as plain ones
            Type.CATEGORY if name in self._categoricals else arrow_type(kind)
            for name, kind in zip(schema.names, schema.types, strict=True)
        ]
        super().__init__(list(schema.names), types)
        attributes = self._pandas.get("attributes") or {}
        self.titles, self.codes, self.multiple = (attributes.get(key, {}) for key in ANNOTATIONS)

    def zone(self, name: Name) -> str | None:
        return getattr(self.schema.field(name).type, "tz", None)

    def is_ordered(self, name: Name) -> bool:
        return bool(getattr(self.schema.field(name).type, "ordered", False))

    def to_arrow(self) -> pa.Table:
        chunks = self.chunks(self.names, 2**20)
        tables = [chunk.table.to_arrow()[chunk.rows] for chunk in chunks]  # type: ignore[attr-defined]
        return pa.concat_tables(tables) if tables else self.schema.empty_table()

    def to_pandas(self) -> pd.DataFrame:
        table = self.to_arrow()
        columns = [
            column if self.types[name] is Type.CATEGORY else decode(column)
            for name, column in zip(self.names, table.columns, strict=True)
        ]
        frame = to_frame(pa.table(columns, self.names))
        return frame.astype(dict.fromkeys(self._categoricals & self.types.keys(), "category"))

    def replaced(self, columns: dict[Name, pd.Series]) -> Any:
        if self._convert is None:
            return super().replaced(columns)
        table = self.to_arrow()  # the other columns keep their exact types
        for name, values in columns.items():
            table = table.set_column(
                self.names.index(name), name, pa.array(values, from_pandas=True)
            )
        return self._convert(table.replace_schema_metadata() if columns else table)

    @cached_property
    def _pandas(self) -> dict[str, Any]:
        return dict(self.schema.pandas_metadata or {})

    @cached_property
    def saved_index(self) -> list[Name]:  # type: ignore[override]
        saved = self._pandas.get("index_columns", [])
        return [name for name in saved if isinstance(name, str) and name in self.types]

    def declares_levels(self, name: Name) -> bool:
        """An unordered dictionary lists levels as they came, unless pandas declared them."""
        kind = self.schema.field(name).type
        return pa.types.is_dictionary(kind) and (kind.ordered or name in self._categoricals)

    @cached_property
    def _categoricals(self) -> set[str]:
        columns = self._pandas.get("columns", [])
        return {c.get("field_name") for c in columns if c["pandas_type"] == "categorical"}

    def like(self, frame: pd.DataFrame) -> Any:
        if self._convert is None:
            return frame
        columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
        return self._convert(pa.table(columns, [str(name) for name in frame.columns]))


class ArrowTable(_Schema, MemoryTable):
    def __init__(self, table: pa.Table, convert: Convert | None = None) -> None:
        super().__init__(table.schema, convert)
        self.rows, self._table = table.num_rows, table

    def column(self, name: Name, rows: slice) -> Values:
        column = self._table.column(name)
        return column if rows == slice(0, self.rows) else column[rows]

    def to_arrow(self) -> pa.Table:
        return self._table

    def declared_levels(self, name: Name) -> list[str] | None:
        if not self.declares_levels(name):
            return None
        chunks = self._table.column(name).chunks
        return labels(max((chunk.dictionary for chunk in chunks), key=len)) if chunks else None


def _as_table(piece: Any) -> pa.Table:
    return piece if isinstance(piece, pa.Table) else pa.Table.from_batches([piece])


def regrouped(
    pieces: Iterable[Any], rows: int, names: list[Name] | None = None
) -> Iterator[pa.Table]:
    """Batches or tables, cut or joined into tables of `rows` to twice as many rows."""
    held: list[pa.Table] = []
    count, names = 0, names and list(dict.fromkeys(names))
    for piece in chain(pieces, [None]):
        if piece is not None and piece.num_rows:
            held.append(_as_table(piece if names is None else piece.select(names or [0])))
            count += piece.num_rows
        if held and (piece is None or count >= rows):
            table, step = pa.concat_tables(held), -(-count // max(1, count // rows))
            held, count = [], 0
            yield from (table[start : start + step] for start in range(0, table.num_rows, step))


class ArrowStream(_Schema):
    """A table that `scan` reads from its start."""

    def __init__(self, schema: pa.Schema, scan: Scan, convert: Convert | None = None) -> None:
        super().__init__(schema, convert)
        self._scan = scan

    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        offset = 0
        for table in regrouped(
            self._scan(list(dict.fromkeys(names)) or self.names[:1], rows), rows
        ):
            yield Chunk(ArrowTable(table), slice(0, table.num_rows), offset)
            offset += table.num_rows

    def declared_levels(self, name: Name) -> list[str] | None:
        if not self.declares_levels(name) or self._first is None:
            return None
        return labels(self._first.column(name).chunk(0).dictionary)

    @cached_property
    def _first(self) -> pa.Table | None:
        names = [name for name in self.names if self.declares_levels(name)]
        return next(regrouped(self._scan(names, 1), 1), None)


class OneShotStream(ArrowStream):
    """A batch reader. Its first rows are kept, so that they can be looked at before the pass."""

    repeatable = False
    KEPT_ROWS = 4096

    def __init__(self, reader: pa.RecordBatchReader, convert: Convert | None) -> None:
        super().__init__(reader.schema, lambda *_: chain(head, reader), convert)
        head: list[pa.RecordBatch] = []
        count = 0
        while count < self.KEPT_ROWS and (batch := next(iter(reader), None)) is not None:
            head.append(batch)
            count += batch.num_rows
