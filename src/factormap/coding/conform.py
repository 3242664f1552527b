"""Match a further table to the one that a model was fitted on."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from factormap.coding.plan import Plan
from factormap.core.batch import Array, Key, Name
from factormap.errors import DataError, listing
from factormap.inputs import as_table
from factormap.sources.table import Chunk, Expectations, MemoryTable, Table
from factormap.sources.values import NUMERIC, TEMPORAL, Type, Values


def conform(data: Any, plan: Plan, seen: list[Key], needed: list[Name], method: str) -> Table:
    """A table with the `needed` columns, matched by name, or else by position."""
    table = source = as_table(data, plan.columns)
    as_wide = len(table.names) == len(plan.columns)
    if not table.named and not as_wide:
        raise DataError(
            f"X has {len(table.names)} features, but {method} is expecting {len(plan.columns)} "
            "features as input."
        )
    if absent := [name for name in needed if name not in table.types]:
        by_text = {str(name): name for name in plan.columns}  # Arrow turns names into text
        if set(map(str, absent)) <= set(map(str, table.names)):
            table = Renamed(table, [by_text.get(str(name), name) for name in table.names])
        elif as_wide and not plan.named:
            table = Renamed(table, plan.columns)
        else:
            raise DataError(
                f"The table lacks columns that the model needs: {listing(absent)}. Its own columns "
                f"are {listing(table.names)}; add or rename them to match."
            )
    table.check_unique(needed)
    if not isinstance(source, MemoryTable):
        table.expect(plan.expectations(seen))
        table.settle({*needed, plan.index})
    for name in needed:
        fitted, found = plan.types.get(name, Type.NUMBER), table.types[name]
        if found is not fitted and (found in TEMPORAL or (fitted in TEMPORAL and found in NUMERIC)):
            if fitted is Type.EMPTY or (
                fitted in (Type.TEXT, Type.CATEGORY) and name not in plan.bins
            ):
                continue
            raise DataError(
                f"Column {name!r} holds {found}s, but held {fitted}s when the model was fitted."
            )
    return table


class Renamed(MemoryTable):
    """A table under other column names. It is as much in memory as the table itself."""

    def __init__(self, table: Any, names: list[Name]) -> None:
        super().__init__(names, list(table.types.values()))
        self.rows, self.sparse, self._table = table.rows, table.sparse, table
        self.codes = {
            n: table.codes[o] for n, o in zip(names, table.names, strict=True) if o in table.codes
        }
        self._old = dict(zip(names, table.names, strict=True))

    def expect(self, expected: Expectations) -> None:
        old = self._old
        numeric = frozenset(old[name] for name in expected.numeric if name in old)
        levels = {old[name]: own for name, own in expected.levels.items() if name in old}
        self._table.expect(Expectations(numeric, index=old.get(expected.index), levels=levels))

    def settle(self, names: Collection[Name]) -> bool:
        guessed: bool = self._table.settle([self._old[name] for name in names if name in self._old])
        self.types = dict(zip(self.names, self._table.types.values(), strict=True))
        return guessed

    def chunks(self, names: list[Name], rows: int, offset: int = 0) -> Iterator[Chunk]:
        new = {old: name for name, old in self._old.items()}
        for chunk in self._table.chunks([self._old[name] for name in names], rows):
            renamed = Renamed(chunk.table, [new[name] for name in chunk.table.names])
            yield Chunk(renamed, chunk.rows, chunk.offset)

    def column(self, name: Name, rows: slice) -> Values:
        return self._table.column(self._old[name], rows)

    def matrix(self, names: list[Name], rows: slice) -> Array:
        matrix: Array = self._table.matrix([self._old[name] for name in names], rows)
        return matrix

    def row_labels(self) -> pd.Index | None:
        return self._table.row_labels()

    def to_pandas(self) -> pd.DataFrame:
        return self._table.to_pandas().rename(
            columns={old: name for name, old in self._old.items()}
        )

    def replaced(self, columns: dict[Name, pd.Series]) -> Any:
        return self._table.replaced({self._old[name]: values for name, values in columns.items()})

    def like(self, frame: pd.DataFrame) -> Any:
        return self._table.like(frame)
