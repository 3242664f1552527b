"""The role and the kind of every column of a table: decided once, then applied to each chunk."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace

from factormap.core.batch import Key, Name
from factormap.data import kinds
from factormap.data.binning import Bins
from factormap.data.kinds import Column, Kind
from factormap.data.settings import Settings
from factormap.data.table import Expectations, MisjudgedError, Table
from factormap.data.values import NUMERIC, Type
from factormap.errors import Note


@dataclass(frozen=True)
class Variables:
    """Variables by how they enter a batch."""

    numbers: list[Name] = field(default_factory=list)
    categoricals: list[Name] = field(default_factory=list)

    @property
    def names(self) -> list[Name]:
        return self.numbers + self.categoricals

    def __add__(self, other: "Variables") -> "Variables":
        return Variables(self.numbers + other.numbers, self.categoricals + other.categoricals)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    columns: list[Name]
    """Every column of the table that was fitted, in its order."""
    named: bool
    active: Variables
    supplementary: Variables
    index: Name | None
    bins: dict[Name, Bins]
    orders: dict[Name, list[str]]
    """The levels of the variables that declare them."""
    types: dict[Name, Type]
    """How each variable is stored, unless as plain numbers."""
    guesses: list[Column]
    """The columns that are coded as levels on the strength of their first rows."""
    notes: list[Note]
    counts: list[Name]
    """The numbers that are counts."""
    titles: dict[Name, str]
    """Variable labels, for display."""
    non_answers: dict[Name, list[str]]
    """The levels of active variables that count as missing answers."""
    masses: list[dict[Name, float]] = field(default_factory=list)
    """For each frequency group, the mean profile of its columns."""

    @property
    def single(self) -> list[Name]:
        """The numbers that are stored in float32."""
        stored = {name for name, kind in self.types.items() if kind is Type.SINGLE}
        numbers = self.active.numbers + self.supplementary.numbers if stored else []
        return [name for name in numbers if name in stored]

    def expectations(self, seen: Iterable[Key]) -> Expectations:
        """How a further file is to be read, given the columns that the model has `seen`."""
        levels: dict[Name, list[str]] = {
            name: [] for name, kind in self.types.items() if kind in (Type.TEXT, Type.CATEGORY)
        }
        for name in (
            [*self.bins, *self.active.numbers, *self.supplementary.numbers] if levels else []
        ):
            levels.pop(name, None)
        for name, level in seen if levels else []:
            if name in levels and level is not None:
                levels[name].append(level)
        numeric = frozenset([*self.bins, *self.active.numbers, *self.supplementary.numbers])
        coded = {*self.active.categoricals, *self.supplementary.categoricals} - levels.keys()
        return Expectations(numeric | coded, frozenset(), self.index, levels)

    def extended(self, table: Table) -> "Plan":
        """This plan, with the levels and types that a further batch declares."""
        orders = dict(self.orders)
        for name, known in self.orders.items():
            declared = table.declared_levels(name) if name in table.types else None
            if declared is not None and not set(declared) <= set(known):
                # Where the batches disagree there is no declared order, and levels sort naturally.
                orders[name] = declared if known and set(known) <= set(declared) else []
        types, guesses = dict(self.types), list(self.guesses)
        for name, stored in self.types.items():  # a column without a value so far shows its type
            if stored is Type.EMPTY and table.types[name] is not Type.EMPTY:
                types[name] = table.types[name]
                column = Column(name, types[name], name not in self.supplementary.names, True)
                if name in (self.active + self.supplementary).categoricals and (
                    kinds.declared_kind(column, self.settings, None) is not Kind.CATEGORY
                ):
                    guesses.append(column)
        return replace(self, orders=orders, types=types, guesses=guesses)

    def trimmed(self, seen: Container[Key]) -> "Plan":
        """This plan, without the outer classes that no fitted row fell in."""
        bins = {
            name: bins.trimmed({level for level in bins.labels if (name, level) in seen})
            for name, bins in self.bins.items()
        }
        return replace(self, bins=bins) if bins else self


def undeclared(column: Column) -> MisjudgedError:
    advice = (
        "Give its class edges in `bins`, or name it in `categorical`"
        if column.type in NUMERIC
        else "Name it in `index`, `ignore`, `categorical` or `numeric`"
    )
    return MisjudgedError(
        f"The kind of column {column.name!r} cannot be told from rows that arrive in batches. "
        f"{advice}."
    )
