"""One `fold` for every table: on the cluster for Spark, and on threads for the rest."""

from collections.abc import Callable

from factormap.core.batch import Name
from factormap.sources import local, spark
from factormap.sources.spark import SparkTable
from factormap.sources.table import Chunk, Table


def fold[Result](
    table: Table,
    names: list[Name],
    function: Callable[[Chunk], Result],
    merge: Callable[[Result, Result], Result],
) -> Result | None:
    """The merged results of all the chunks, or None without rows. Both functions must pickle."""
    if isinstance(table, SparkTable):
        return spark.fold(table, names, function, merge)
    return local.fold(table, names, function, merge)
