"""What every kind of input looks like to the rest of the package."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import Array, Name
from factormap.errors import DataError, Note, listing
from factormap.sources.values import Type, Values, as_numbers

ANNOTATIONS = ("variable_labels", "codes", "multiple")
"""The keys under which a frame's `attrs` carry a table's `titles`, `codes` and `multiple`."""

CASE_WEIGHT = " (case weight)"
"""Ends the name of a copy of the column by which a file weighs its rows."""


class MisjudgedError(DataError):
    """A column is not what its first rows suggested. `fit` then profiles it whole, and retries."""


@dataclass(frozen=True)
class Expectations:
    """What the arguments or a fitted model say of some columns. A file's reader goes by it."""

    numeric: frozenset[Name] = frozenset()
    categorical: frozenset[Name] = frozenset()
    index: Name | None = None
    levels: dict[Name, list[str]] = field(default_factory=dict)
    """The levels of the variables that a model has read as text."""


class Table(ABC):
    """Named, typed columns, read in chunks of rows."""

    rows: int | None = None
    """The number of rows, where it is known without reading them."""
    named = True
    """False for an array, whose columns are known by position."""
    repeatable = True
    """False for a stream that can be read only once."""
    sparse = False
    distributed = False
    guesses = False
    """Whether types are told from the first rows. Each chunk is then checked against them."""
    guessing = False
    path: Path | None = None
    """The file or folder that it is read from."""
    weight: Name | None = None
    """The column by which a file weighs its rows."""
    saved_index: Sequence[Name] = ()
    """Columns that were the index of a pandas frame."""
    titles: Mapping[Name, str] = MappingProxyType({})
    """Variable labels."""
    codes: Mapping[Name, Mapping[str, float]] = MappingProxyType({})
    """The number behind each labelled level."""
    non_answers: Mapping[Name, list[str]] = MappingProxyType({})
    """The codes that its file's reader turns into gaps among numbers."""
    multiple: Mapping[Name, list[Name]] = MappingProxyType({})
    """The columns of each multiple-response question that its file declares."""
    repeated: Mapping[Name, list[Name]] = MappingProxyType({})
    """The names that several columns had, and what those are now called."""

    def __init__(self, names: list[Name], types: list[Type]) -> None:
        self.names = names
        self.types = dict(zip(names, types, strict=True))
        if len(self.types) < len(names):
            self.names, self.repeated = told_apart(names)
            self.types = dict(zip(self.names, types, strict=True))

    def check_unique(self, names: Collection[Name]) -> None:
        """Refuse to use a column whose name could mean another."""
        if used := [name for name, own in self.repeated.items() if any(n in names for n in own)]:
            raise DataError(
                f"Duplicate column names: {listing(used)}. Rename them so that each is unique, "
                "or name the columns to analyse in `active`."
            )

    @abstractmethod
    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        """The table in order, about `rows` at a time. Only the columns in `names` are needed."""

    def expect(self, expected: Expectations) -> None:  # noqa: B027
        """Read the columns as expected, where the table leaves a choice."""

    def settle(self, names: Collection[Name]) -> bool:
        """Make sure of the types of some columns. True if they had been guesses."""
        return False

    def on_trust[Result](
        self,
        work: Callable[[], Result],
        careful: Callable[[], Result] | None = None,
        doubted: Callable[[DataError], bool] = lambda _: True,
    ) -> Result:
        """Do some work on the word of the first rows, without the pass that `settle` costs.

        After a `doubted` refusal it is done again with that pass, and at last in a `careful` way.
        """
        attempts = [(work, True)] * (self.guesses and not self.guessing) + [(work, self.guessing)]
        attempts += [] if careful is None else [(careful, self.guessing)]
        before = self.guessing
        for attempt, self.guessing in attempts[:-1]:
            try:
                return attempt()
            except DataError as error:
                if not doubted(error):
                    raise
            finally:
                self.guessing = before
        return attempts[-1][0]()

    def notes(self, names: Collection[Name]) -> list[Note]:
        """What was recognised in reading some columns."""
        return []

    def declared_levels(self, name: Name) -> list[str] | None:
        """A column's levels in the order that its type declares, if it does."""
        return None

    def is_ordered(self, name: Name) -> bool:
        """Whether a column's declared levels are the steps of a scale."""
        return False

    def zone(self, name: Name) -> str | None:
        """The time zone of a column of dates."""
        return None

    @abstractmethod
    def to_pandas(self) -> pd.DataFrame:
        """The whole table."""

    def replaced(self, columns: dict[Name, pd.Series]) -> Any:
        """The table in its own library, with other values in some columns."""
        frame = self.to_pandas().copy(deep=False)
        for name, values in columns.items():
            frame[name] = values.array
        return self.like(frame)

    def row_labels(self) -> pd.Index | None:
        """The table's own labels for its rows."""
        return None

    def like(self, frame: pd.DataFrame) -> Any:
        """A result with one row per row of this table, in this table's library."""
        return frame


class MemoryTable(Table):
    """A table in which any range of rows is at hand."""

    rows: int

    @abstractmethod
    def column(self, name: Name, rows: slice) -> Values: ...

    def matrix(self, names: list[Name], rows: slice) -> Array:
        """Rows × names, as numbers."""
        matrix = np.empty((rows.stop - rows.start, len(names)), order="F")
        for j, name in enumerate(names):
            matrix[:, j] = as_numbers(self.column(name, rows), name)
        return matrix

    def chunks(self, names: list[Name], rows: int, offset: int = 0) -> Iterator[Chunk]:
        for start in range(0, self.rows, rows):
            yield Chunk(self, slice(start, min(start + rows, self.rows)), offset + start)


@dataclass(frozen=True)
class Chunk:
    """Some consecutive rows. Nothing is converted until a worker asks for it."""

    table: MemoryTable
    rows: slice
    offset: int
    """The position of the first row in the whole input."""
    memo: dict[Name, Any] = field(default_factory=dict, compare=False)
    """What several variables derive from the same columns."""

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def column(self, name: Name) -> Values:
        return self.table.column(name, self.rows)

    def matrix(self, names: list[Name]) -> Array:
        return self.table.matrix(names, self.rows) if names else np.empty((len(self), 0))


def aligned(given: Any, index: pd.Index | None, argument: str) -> Any:
    """A Series given beside a pandas table, in the order of that table's rows."""
    if index is None or not isinstance(given, pd.Series) or index.equals(given.index):
        return given
    if not given.index.is_unique:
        raise DataError(
            f"`{argument}` is a Series whose index repeats labels and is not the table's, so it "
            "cannot be matched with the rows. Pass `.to_numpy()` to match them by position."
        )
    if (absent := ~index.isin(given.index)).any():
        raise DataError(
            f"`{argument}` is a Series, matched with the rows by its index, which lacks the labels "
            f"{listing(index[absent])}. Pass `.to_numpy()` to match them by position."
        )
    return given.reindex(index)


def told_apart(names: Sequence[Any]) -> tuple[list[Any], dict[Name, list[Name]]]:
    """The names with a second "Comment" as "Comment (2)", and what each repeated name became."""
    taken, found, unique = set(names), defaultdict[Name, list[Name]](list), []
    for name in names:
        free = (f"{name} ({k})" for k in count(len(found[name]) + 1))
        unique.append(next(own for own in free if own not in taken) if found[name] else name)
        found[name].append(unique[-1])
    return unique, {name: own for name, own in found.items() if len(own) > 1}


def selector(positions: list[int]) -> slice | list[int]:
    """A slice where the positions are consecutive, so that selecting them copies nothing."""
    first, count = positions[0], len(positions)
    return slice(first, first + count) if positions == [*range(first, first + count)] else positions
