"""The rows that have some levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from factormap.core.batch import MISSING, Array, Name
from factormap.data.binning import Bins
from factormap.data.table import Chunk, Table
from factormap.data.values import Coded, as_levels, as_numbers, clipped, label, renamed, unmarked
from factormap.engines.local import each
from factormap.errors import DataError, suggestion


def check_column(table: Table, name: Name) -> None:
    if name not in table.types:
        raise DataError(f"The table has no column {name!r}. {suggestion(name, table.names)}")
    table.settle([name])


def levels_of(name: Name, bins: Bins | None, chunk: Chunk) -> Coded:
    """A column's levels, or its classes if the model has cut it into some."""
    values = chunk.column(name)
    if bins is None:
        return renamed(as_levels(values, name), unmarked)
    return bins.code(as_numbers(values, name))


def rows_with(table: Table, bins: Mapping[Name, Bins], name: Name, levels: list[Any]) -> Array:
    """A mask of the rows. A level that no row has is refused."""
    check_column(table, name)
    wanted, seen = [unmarked(label(level)) for level in levels], set[str]()

    def mask(chunk: Chunk) -> Array:
        coded = levels_of(name, bins.get(name), chunk)
        if len(seen) < 1000:
            seen.update(coded.labels)
        seen.update(set(wanted).intersection([*coded.labels, MISSING]))
        return np.asarray(np.isin([*coded.labels, MISSING], wanted)[clipped(coded)])

    found = np.concatenate([np.empty(0, bool), *each(table, [name], mask)])
    for level in wanted:
        if level not in seen:
            raise DataError(
                f"No row has the level {level!r} in {name!r}. {suggestion(level, sorted(seen))}"
            )
    return found
