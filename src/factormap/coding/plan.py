"""The role and the kind of every column of a table: decided once, then applied to each chunk."""

from collections import Counter
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from factormap.coding import kinds
from factormap.coding.bins import Bins
from factormap.coding.kinds import Column, Kind
from factormap.coding.settings import Settings
from factormap.core.batch import MISSING, Key, Name
from factormap.core.covariance import Margins
from factormap.errors import Note
from factormap.sources.table import Expectations, MisjudgedError, Table
from factormap.sources.values import NUMERIC, Type, is_gap, natural_key

BY_VARIABLE = ("bins", "orders", "types", "titles", "codes", "non_answers")


@dataclass(frozen=True)
class Variables:
    """Variables by how they enter a batch."""

    numbers: list[Name] = field(default_factory=list)
    categoricals: list[Name] = field(default_factory=list)

    @property
    def names(self) -> list[Name]:
        return self.numbers + self.categoricals

    def among(self, names: Container[Name]) -> Variables:
        sides = self.numbers, self.categoricals
        return Variables(*([name for name in side if name in names] for side in sides))

    def __add__(self, other: Variables) -> Variables:
        return Variables(self.numbers + other.numbers, self.categoricals + other.categoricals)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    columns: list[Name]
    """Every column of the table that was fitted, in its order."""
    named: bool
    active: Variables
    covariates: Variables
    """The explanatory and the given columns."""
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
    codes: dict[Name, dict[str, float]]
    """The number behind each level, for the variables that have codes."""
    keeps_blanks: bool
    """Whether a row without any answer is a row like the others."""
    size: float | None = None
    """The N of a table of counts that is not its total; NaN for shares without a base."""
    inert: list[Name] = field(default_factory=list)
    """Active variables that do not vary, so that a row which has only these is blank."""
    masses: list[dict[Name, float]] = field(default_factory=list)
    """For each frequency group, the mean profile of its columns."""
    non_answers: dict[Name, list[str]] = field(default_factory=dict)
    """The codes that the file declared missing among numbers. A later wave may come without it."""

    @property
    def heading_of(self) -> dict[Name, str]:
        """The heading of each variable that has one. An item is under that of its question."""
        headings, items = self.settings.codebook.headings, self.settings.items
        owners = {name: str(heading) for heading, own in headings.items() for name in own}
        return {item: owners[q.name] for item, q in items.items() if q.name in owners} | owners

    @cached_property
    def variables(self) -> Variables:
        return self.active + self.covariates + self.supplementary

    @property
    def single(self) -> list[Name]:
        """The numbers that are stored in float32."""
        stored = {name for name, kind in self.types.items() if kind is Type.SINGLE}
        numbers = self.variables.numbers if stored else []
        return [name for name in numbers if name in stored]

    def ordered(self, name: Name, levels: Collection[str]) -> list[str]:
        """Levels in their declared order, or else sorted naturally."""
        declared = self.bins[name].labels if name in self.bins else self.orders.get(name, [])
        known = dict.fromkeys(level for level in declared if level in levels and level != MISSING)
        return [*known, *sorted(set(levels) - known.keys(), key=natural_key)]

    def expectations(self, seen: Iterable[Key]) -> Expectations:
        """How a further file is to be read, given the columns that the model has `seen`."""
        levels: dict[Name, list[str]] = {
            name: [] for name, kind in self.types.items() if kind in (Type.TEXT, Type.CATEGORY)
        }
        numeric = frozenset([*self.bins, *self.variables.numbers])
        for name in numeric if levels else []:
            if name not in self.codes and name not in self.settings.codebook.scores:
                levels.pop(name, None)
        levels |= {
            name: [] for name in self.codes
        }  # another file may code the same labels otherwise
        for name, level in seen if levels else []:
            if name in levels and level is not None:
                levels[name].append(level)
        levels |= {name: [] for own in self.settings.questions.values() for name in own.columns}
        coded = set(self.variables.categoricals)
        return Expectations((numeric | coded) - levels.keys(), frozenset(), self.index, levels)

    def extended(self, table: Table) -> Plan:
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
                column = Column(name, types[name], name in self.active.names, True)
                if name in self.variables.categoricals and (
                    kinds.declared_kind(column, self.settings, None) is not Kind.CATEGORY
                ):
                    guesses.append(column)
        return replace(self, orders=orders, types=types, guesses=guesses)

    def supplemented(self, other: Plan) -> Plan:
        """This plan, with the supplementary variables of another. Its own are read as before."""
        described, counted = other.supplementary, set(self.counts + other.counts)
        own = {name: getattr(other, name) | getattr(self, name) for name in BY_VARIABLE}
        kept = set(self.supplementary.names)
        numbers = {*self.supplementary.numbers, *(set(described.numbers) - kept)}
        described = Variables(
            [name for name in described.names if name in numbers],
            [name for name in described.names if name not in numbers],
        )
        return replace(
            self,
            settings=replace(
                self.settings,
                supplementary=other.settings.supplementary,
                ignore=[],
                questions=other.settings.questions,
            ),
            columns=other.columns,
            supplementary=described,
            index=other.index,
            guesses=[column for column in other.guesses if column.name not in self.variables.names],
            notes=list(dict.fromkeys(self.notes + other.notes)),
            counts=[name for name in self.active.numbers + described.numbers if name in counted],
            **own,
        )

    def hiding_blanks(self, margins: Margins) -> list[Name]:
        """The active variables that do not vary, if blank rows may have passed on their account."""
        if self.keeps_blanks or self.counts or not any(k[1] == MISSING for k in margins.keys):
            return []
        numbers = np.flatnonzero(
            margins.is_number & (margins.variance > margins.rounding(self.single))
        )
        answers = Counter(name for name, level in margins.keys if level and not is_gap(level))
        varying = {margins.keys[j][0] for j in numbers} | {n for n in answers if answers[n] > 1}
        gappy = [
            (name, MISSING) in margins.position for name in self.active.names if name in varying
        ]
        inert = [name for name in self.active.names if name not in varying]
        return inert if gappy and all(gappy) and inert != self.inert else []

    def placing(self, margins: Margins) -> Plan:
        """This plan for further rows. A blank one has a place only if the fit may have had some."""
        plan = self.trimmed(margins.position)
        if self.settings.missing == "impute":
            return plan
        gappy = [(name, MISSING) in margins.position for name in self.active.names]
        keeps = (self.keeps_blanks and all(gappy)) or bool(self.hiding_blanks(margins))
        return plan if keeps == plan.keeps_blanks else replace(plan, keeps_blanks=keeps)

    def trimmed(self, seen: Container[Key]) -> Plan:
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
