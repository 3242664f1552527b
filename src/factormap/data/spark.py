"""A Spark DataFrame as a table. Its rows stay on the cluster, so it has no local chunks."""

import re
from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pandas as pd

from factormap.core.batch import Name
from factormap.data.table import Chunk, Table
from factormap.data.values import Type
from factormap.errors import DataError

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
