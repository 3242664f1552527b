"""The levels of a column, and the rows that have some of them."""

from functools import partial
from typing import Any

import numpy as np

from factormap.coding.coder import Coder
from factormap.coding.plan import Plan
from factormap.coding.weights import Weights
from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError, suggestion
from factormap.sources.folding import fold
from factormap.sources.local import each
from factormap.sources.table import Chunk, Table
from factormap.sources.values import (
    Coded,
    as_levels,
    clipped,
    label,
    renamed,
    unmarked,
    used_levels,
)

HEAD = 2048


def check_column(table: Table, name: Name) -> None:
    if name not in table.types:
        raise DataError(f"The table has no column {name!r}. {suggestion(name, table.names)}")
    table.settle([name])


def levels_of(name: Name, plan: Plan | None, chunk: Chunk) -> Coded:
    """A column's levels, as a model's `plan` regroups them or cuts them into classes."""
    if plan is None:
        return renamed(as_levels(chunk.column(name), name), unmarked)
    coder = Coder.of(plan, Weights())
    return renamed((coder if name in plan.bins else coder.recoding).levels(chunk, name), unmarked)


def levels_seen(table: Table, names: list[Name], throughout: bool) -> dict[Name, set[str]]:
    """The levels of some columns, in the whole table or in its first rows."""
    if throughout or table.distributed:
        found = fold(table, names, partial(_levels_in, names), _united)
    else:
        found = next((_levels_in(names, head) for head in table.chunks(names, HEAD)), None)
    return found or {name: set() for name in names}


def _levels_in(names: list[Name], chunk: Chunk) -> dict[Name, set[str]]:
    return {name: set(used_levels(as_levels(chunk.column(name), name))) for name in names}


def _united(first: dict[Name, set[str]], second: dict[Name, set[str]]) -> dict[Name, set[str]]:
    return {name: own | second[name] for name, own in first.items()}


def rows_with(table: Table, plan: Plan | None, name: Name, levels: list[Any]) -> Array:
    """A mask of the rows. A level that no row has is refused."""
    columns = [name] if plan is None else plan.settings.columns_of([name])
    for column in columns:
        check_column(table, column)
    wanted, seen = [unmarked(label(level)) for level in levels], set[str]()

    def mask(chunk: Chunk) -> Array:
        coded = levels_of(name, plan, chunk)
        if len(seen) < 1000:
            seen.update(coded.labels)
        seen.update(set(wanted).intersection([*coded.labels, MISSING]))
        return np.asarray(np.isin([*coded.labels, MISSING], wanted)[clipped(coded)])

    found = np.concatenate([np.empty(0, bool), *each(table, columns, mask)])
    for level in wanted:
        if level not in seen:
            raise DataError(
                f"No row has the level {level!r} in {name!r}. {suggestion(level, sorted(seen))}"
            )
    return found
