"""The rows that have some levels."""

from typing import Any

import numpy as np

from factormap.coding.coder import Coder
from factormap.coding.plan import Plan
from factormap.coding.weights import Weights
from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError, suggestion
from factormap.sources.local import each
from factormap.sources.table import Chunk, Table
from factormap.sources.values import Coded, as_levels, clipped, label, renamed, unmarked


def check_column(table: Table, name: Name) -> None:
    if name not in table.types:
        raise DataError(f"The table has no column {name!r}. {suggestion(name, table.names)}")
    table.settle([name])


def levels_of(name: Name, plan: Plan | None, chunk: Chunk) -> Coded:
    """A column's levels, or its classes if a model's `plan` has cut it into some."""
    if plan is not None and name in plan.bins:
        return Coder.of(plan, Weights()).levels(chunk, name)
    return renamed(as_levels(chunk.column(name), name), unmarked)


def rows_with(table: Table, plan: Plan | None, name: Name, levels: list[Any]) -> Array:
    """A mask of the rows. A level that no row has is refused."""
    check_column(table, name)
    wanted, seen = [unmarked(label(level)) for level in levels], set[str]()

    def mask(chunk: Chunk) -> Array:
        coded = levels_of(name, plan, chunk)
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
