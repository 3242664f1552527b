"""A Spark DataFrame as a table. Its rows stay on the cluster, so it has no local chunks."""

from collections.abc import Iterator
from typing import Any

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
        zoned = self.fields[self.names.index(name)].dataType.typeName() == "timestamp"
        return self.frame.sparkSession.conf.get("spark.sql.session.timeZone") if zoned else None

    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        raise _not_local()

    def to_pandas(self) -> pd.DataFrame:
        raise _not_local()


def _not_local() -> DataError:
    return DataError(
        "This needs the rows on one machine, and factormap never collects a Spark DataFrame. Pass "
        "a sample, such as `frame.sample(0.01).toPandas()`; a model fitted on it works on Spark."
    )
