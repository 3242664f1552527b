"""The local engine: chunks on a pool of threads, results in order."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import reduce

from factormap.core.batch import Name
from factormap.core.threads import in_order, thread_count
from factormap.sources.table import Chunk, Table
from factormap.sources.values import Type

CHUNK_BYTES = 2**25
SMALL_BYTES = 2**20
"""Below this, threads cost more than they save."""


def chunk_rows(table: Table, names: list[Name]) -> int:
    if table.sparse:
        return max(table.rows or 0, 1)
    types = table.types
    levels = sum(types[name] in (Type.CATEGORY, Type.BOOLEAN) for name in names)
    row_bytes = max(1, levels + 8 * (len(names) - levels))
    # A chunk's summary grows as the square of its width; a short chunk would not repay it.
    rows = max(
        min(CHUNK_BYTES // row_bytes, 2**20), min(8 * len(names), 8 * CHUNK_BYTES // row_bytes), 1
    )
    if table.rows is None or table.rows * row_bytes < SMALL_BYTES:
        return rows
    threads = thread_count()
    count = -(-table.rows // (rows * threads)) * threads
    return -(-table.rows // count)


def each[Result](
    table: Table, names: list[Name], function: Callable[[Chunk], Result]
) -> Generator[Result]:
    """`function` of each chunk. Only a few chunks are held at a time."""
    return in_order(function, table.chunks(names, chunk_rows(table, names)))


def fold[Result](
    table: Table,
    names: list[Name],
    function: Callable[[Chunk], Result],
    merge: Callable[[Result, Result], Result],
) -> Result | None:
    with closing(each(table, names, function)) as results:
        first = next(results, None)
        return None if first is None else reduce(merge, results, first)
