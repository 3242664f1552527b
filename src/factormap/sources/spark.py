"""The Spark engine: the local engine's functions, on each partition, through `mapInArrow`.

It uses no RDD and no SparkContext, so it runs the same through Spark Connect.
"""

import pickle
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa

from factormap.core.batch import Array, Name
from factormap.core.threads import thread_count
from factormap.errors import DataError, listing
from factormap.sources.arrow import ArrowTable, regrouped
from factormap.sources.local import chunk_rows
from factormap.sources.table import Chunk, Table
from factormap.sources.values import Type

TYPES = {
    **dict.fromkeys(["byte", "short", "integer", "long", "double", "decimal"], Type.NUMBER),
    **dict.fromkeys(["string", "char", "varchar"], Type.TEXT),
    **dict.fromkeys(["date", "timestamp", "timestamp_ntz"], Type.DATE),
    "float": Type.SINGLE,
    "boolean": Type.BOOLEAN,
    "time": Type.TIME,
    "daytimeinterval": Type.DURATION,
    "void": Type.EMPTY,
}
OFFSET = re.compile(r"(?:UTC?|GMT)?([+-])(\d\d?)(?::?(\d\d?))?(?::?\d\d)?")


def zone_name(given: str) -> str:
    """One of Java's time zones, as Arrow and pandas spell it. They take offsets to the minute."""
    if offset := OFFSET.fullmatch(given):
        return f"{offset[1]}{offset[2]:0>2}:{offset[3] or '':0>2}"
    return "UTC" if given in ("Z", "UT") else given


class SparkTable(Table):
    distributed = True

    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "mapInArrow") or frame.isStreaming:
            raise DataError(
                "Expected a Spark DataFrame that is not streaming. For pandas on Spark, pass "
                "`frame.to_spark()`."
            )
        self.frame, self.fields = frame, frame.schema.fields
        types = [TYPES.get(field.dataType.typeName(), Type.OTHER) for field in self.fields]
        super().__init__([field.name for field in self.fields], types)

    def zone(self, name: Name) -> str | None:
        if self.fields[self.names.index(name)].dataType.typeName() != "timestamp":
            return None
        zone = zone_name(self.frame.sparkSession.conf.get("spark.sql.session.timeZone"))
        try:
            return zone if OFFSET.fullmatch(zone) else ZoneInfo(zone).key
        except ZoneInfoNotFoundError:
            raise DataError(
                f"Column {name!r} is in the session's time zone, {zone!r}, which Python does not "
                "know. Set `spark.sql.session.timeZone` to a region, such as 'America/Chicago'."
            ) from None

    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        raise _not_local()

    def to_pandas(self) -> pd.DataFrame:
        raise _not_local()


def _not_local() -> DataError:
    return DataError(
        "This needs the rows on one machine, and factormap never collects a Spark DataFrame. Pass "
        "a sample, such as `frame.sample(0.01).toPandas()`; a model fitted on it works on Spark."
    )


Batches = Iterator[pa.RecordBatch]

MERGERS = 16
"""On a cluster, this many tasks merge the partitions' summaries, and one more merges theirs."""
SIZED = ("char", "varchar")
"""Text of a declared length, which comes back from Python only as a plain string."""
NOT_INSTALLED = "factormap is not installed on the Spark executors"


def fold[Result](
    table: SparkTable,
    names: list[Name],
    function: Callable[[Chunk], Result],
    merge: Callable[[Result, Result], Result],
) -> Result | None:
    """One scan. Only merged summaries come to the driver."""
    names = list(dict.fromkeys(names))
    _check_passable(table, names)
    for name in names:
        table.zone(name)  # refuses here what would fail on the executors
    frame = _positional(table).select([f"c{table.names.index(name)}" for name in names])
    task = partial(_summarise, names, chunk_rows(table, names), function, merge)
    master = table.frame.sparkSession.conf.get("spark.master", "")
    if local := re.fullmatch(r"local(?:\[(\d+|\*).*)?", master):
        # On one machine a few tasks for each core merge as they go, which saves a shuffle.
        cores = thread_count() if local[1] == "*" else int(local[1] or 1)
        frame = frame.coalesce(4 * cores)
    summaries = frame.mapInArrow(_shipped(task), "summary binary")
    for tasks in () if local else (MERGERS, 1):
        summaries = summaries.repartition(tasks)
        summaries = summaries.mapInArrow(_shipped(partial(_merge, merge)), "summary binary")
    try:
        found = summaries.collect()
    except Exception as error:
        if missing := [
            line for line in str(error).splitlines() if f"Error: {NOT_INSTALLED}" in line
        ]:
            raise DataError(missing[0][missing[0].index(NOT_INSTALLED) :]) from None
        raise
    result: Any = _total((pickle.loads(row[0]) for row in found), merge)
    if isinstance(result, DataError):
        raise type(result)(str(result).replace("first in row", "in a partition's row"))
    return result  # type: ignore[no-any-return]


def extend(
    table: SparkTable, added: list[str], function: Callable[[Chunk], Array], whole: bool = False
) -> Any:
    """A lazy frame with the table's columns, and those that `function` computes for each row."""
    from pyspark.sql import types

    _check_passable(table, table.names)
    if taken := [name for name in table.names if str(name).lower() in added]:
        raise DataError(f"The frame already has the columns {listing(taken)}. Drop or rename them.")
    frame = _positional(table)
    kind = types.IntegerType() if whole else types.DoubleType()
    sized = {f.name: f.dataType for f in frame.schema if f.dataType.typeName() in SIZED}
    carried = [
        types.StructField(f.name, types.StringType(), f.nullable, f.metadata)
        if f.name in sized
        else f
        for f in frame.schema
    ]
    schema = types.StructType([*carried, *(types.StructField(name, kind) for name in added)])
    task = partial(_extend, table.names, chunk_rows(table, table.names), added, whole, function)
    frame = frame.mapInArrow(_shipped(task), schema)
    for name, own in sized.items():
        frame = frame.withColumn(name, frame[name].cast(own))
    return frame.toDF(*table.names, *added)


def _check_passable(table: SparkTable, names: list[Name]) -> None:
    wanted = set(names)
    for field in table.fields:
        if field.name in wanted and not _passable(field.dataType, nested=False):
            raise DataError(
                f"Spark cannot pass column {field.name!r} ({field.dataType.simpleString()}) to "
                "Python. Drop it, or cast it."
            )


def _passable(kind: Any, nested: bool = True) -> bool:
    """Whether a type goes to Arrow and back. PySpark's own test changes with its versions."""
    if hasattr(kind, "sqlType"):  # a user-defined type, such as a vector
        return _passable(kind.sqlType())
    match kind.typeName():
        case "array":
            return _passable(kind.elementType)
        case "map":
            return _passable(kind.keyType) and _passable(kind.valueType)
        case "struct":
            return len(set(kind.names)) == len(kind) and all(_passable(f.dataType) for f in kind)
        case name if name in SIZED:
            return not nested
        case name:
            return name in TYPES or name in ("binary", "variant", "geometry", "geography")


def partition() -> int:
    """The number of the partition that this task reads; 0 outside Spark."""
    pyspark = sys.modules.get("pyspark")
    task = pyspark and pyspark.TaskContext.get()
    return int(task.partitionId()) if task else 0


def _positional(table: SparkTable) -> Any:
    """`mapInArrow` reads a dot in a name as a field of a struct."""
    return table.frame.toDF(*(f"c{j}" for j in range(len(table.names))))


def _shipped(task: Callable[[Batches], Batches]) -> Callable[[Any], Any]:
    """A function that Spark can unpickle without factormap, so that it can say what is missing."""
    payload, message = pickle.dumps(task), NOT_INSTALLED

    def run(batches: Any) -> Any:
        try:
            loaded = pickle.loads(payload)
        except ImportError as error:
            raise ImportError(
                f"{message} ({error}). Install it in their Python environment, at the driver's "
                "version, or ship a packed environment with `spark.archives`."
            ) from None
        return loaded(batches)

    return run


def _chunk(table: pa.Table, names: list[Name], offset: int = 0) -> Chunk:
    for j, field in enumerate(table.schema):
        if zone := getattr(field.type, "tz", None):
            zoned = table.column(j).cast(pa.timestamp(field.type.unit, zone_name(zone)))
            table = table.set_column(j, field.name, zoned)
    return Chunk(ArrowTable(table.rename_columns(names)), slice(0, table.num_rows), offset)


def _summarise(
    names: list[Name], rows: int, function: Callable[[Chunk], Any], merge: Any, batches: Batches
) -> Batches:
    def results() -> Iterator[Any]:
        offset = 0
        for table in regrouped(batches, rows):  # Spark's batches are too short to be efficient
            yield function(_chunk(table, names, offset))
            offset += table.num_rows

    return _reduced(results(), merge)


def _merge(merge: Any, batches: Batches) -> Batches:
    return _reduced(
        (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch.column(0)), merge
    )


def _total(results: Iterator[Any], merge: Any) -> Any:
    """A refusal travels as a value: Spark would retry a failed task, and bury its message."""
    total = None
    try:
        for result in results:
            if isinstance(result, DataError):
                raise result
            total = result if total is None else merge(total, result)
    except DataError as error:
        return error
    return total


def _reduced(results: Iterator[Any], merge: Any) -> Batches:
    if (total := _total(results, merge)) is not None:  # a partition may be empty
        yield pa.record_batch([pa.array([pickle.dumps(total)], pa.binary())], ["summary"])


def _extend(
    names: list[Name],
    rows: int,
    added: list[str],
    whole: bool,
    function: Callable[[Chunk], Array],
    batches: Batches,
) -> Batches:
    for table in regrouped(batches, min(rows, 2**15)):
        for name, values in zip(added, function(_chunk(table, names)).T, strict=True):
            column = pa.array(np.ascontiguousarray(values), from_pandas=whole)
            table = table.append_column(name, column.cast(pa.int32()) if whole else column)
        yield from table.to_batches()
