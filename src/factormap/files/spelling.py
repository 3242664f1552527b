"""How a column of text cells is spelt: which reading fits all of it, and whether two do."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import MOST_LEVELS
from factormap.files import cells
from factormap.files.options import Options, option
from factormap.sources.values import NUMBER, Type

TYPES = {
    **dict.fromkeys(["integer", ".", ","], Type.NUMBER),
    **dict.fromkeys(["ymd", "dmy", "mdy"], Type.DATE),
    "boolean": Type.BOOLEAN,
    "time": Type.TIME,
    "text": Type.TEXT,
    "empty": Type.EMPTY,
}
PLAIN = f"^(?:{NUMBER.pattern})$"
PACKED = re.compile(r"([1-9]\d?)(?:,([1-9]\d?))?")
MARKS, ORDERS = frozenset({".", ","}), frozenset({"dmy", "mdy"})
RIVALS = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy"}
"""Readings that can fit the same cell and give it different values."""
PLACE_CODE = re.compile("[A-Z]{2}")
REGION = re.compile("(?i)emea|apac|apj|latam|eu|europe|asia|africa|oceania")
NO_TALLIES = pa.schema({"spelling": pa.string(), "rows": pa.int64()}).empty_table()


@dataclass(frozen=True)
class Evidence:
    """What some cells of a column show. It merges across chunks."""

    fits: frozenset[str] | None = None
    """The readings that fit every cell, or None until a cell has a value."""
    clash: str | None = None
    """A cell that two of those readings read differently."""
    odd: str | None = None
    """A number that is not spelt plainly."""
    units: frozenset[str] = frozenset()
    absent: frozenset[str] = frozenset()
    tallies: pa.Table = field(default_factory=lambda: NO_TALLIES)
    """The `rows` with each `spelling`, until there are too many for a categorical variable."""
    plain: bool = False
    """Whether some cells went untallied, being numbers as a program writes them."""
    numbers: pa.Array | None = None
    """The values of those cells, until a merge."""

    @classmethod
    def of(cls, column: pa.ChunkedArray, readings: frozenset[str] | None = None) -> Evidence:
        if (numbers := _unrivalled_numbers(column)) is not None:
            fits = ["integer", ".", ","] if numbers.type == pa.int64() else ["."]
            return cls(frozenset(fits), units=frozenset([""]), plain=True, numbers=numbers)
        text, counts = pc.value_counts(column).flatten()
        if (text := cells.tidy(text)).null_count:
            counts, text = counts.filter(text.is_valid()), text.drop_null()
        tallies = pa.Table.from_arrays([text, counts], schema=NO_TALLIES.schema)[: MOST_LEVELS + 1]
        absent = frozenset[str]()
        if (gaps := cells.is_absent(text)).true_count:
            absent, text = frozenset(text.filter(gaps).to_pylist()), text.filter(pc.invert(gaps))
        if not len(text):
            return cls(absent=absent, tallies=tallies)
        read = _readings(text, readings)
        clashes = [
            text.filter(pc.not_equal(read[one], read[RIVALS[one]]))
            for one in (".", "dmy")
            if one in read and RIVALS[one] in read
        ]
        decimal = "integer" not in read and MARKS & read.keys()
        odd = text.filter(pc.invert(pc.match_substring_regex(text, PLAIN))) if decimal else []
        return cls(
            frozenset(read),
            next((found[0].as_py() for found in clashes if len(found)), None),
            odd[0].as_py() if len(odd) else None,
            frozenset(cells.units(text) if len(odd) else [""]),
            absent,
            tallies,
        )

    def merge(self, other: Evidence) -> Evidence:
        known = [fits for fits in (self.fits, other.fits) if fits is not None]
        return Evidence(
            frozenset.intersection(*known) if known else None,
            self.clash or other.clash,
            self.odd or other.odd,
            self.units | other.units,
            self.absent | other.absent,
            self.tallies
            if len(self.tallies) > MOST_LEVELS
            else _added(self.tallies, other.tallies),
            self.plain or other.plain,
        )

    @cached_property
    def levels(self) -> Counter[str]:
        """The tallies as Python objects, which a column of numbers seldom needs."""
        levels = Counter[str]()
        for level, rows in zip(*self.tallies.to_pydict().values(), strict=True):
            levels[level] += rows
        return levels

    @cached_property
    def names_places(self) -> bool:
        """Whether an NA among these cells could be Namibia, or North America."""
        others = [level for level in self.tallies["spelling"][:300].to_pylist() if level != "NA"]
        codes = sum(bool(PLACE_CODE.fullmatch(level)) for level in others)
        return 2 * codes > len(others) or any(map(REGION.fullmatch, others))

    def awaits_habit(self, options: Options, habits: set[str]) -> bool:
        """Whether two readings differ, and neither an option nor another column has chosen yet."""
        fits = self.fits or frozenset()
        chosen = options.decimal if fits & MARKS else options.dayfirst
        return self.clash is not None and chosen is None and fits.isdisjoint(habits)

    @property
    def packed(self) -> Doubt | None:
        """Whether cells such as 1,3 may as well be two ticked answers: they always rise."""
        if len(self.tallies) > 100:
            return None
        cells = [PACKED.fullmatch(cell) for cell in self.levels if cell not in self.absent]
        pairs = [cell for cell in cells if cell and cell[2]]
        if not all(cells) or len({cell[2] for cell in pairs}) < 2 or len(pairs) < 3:
            return None
        if not all(int(cell[1]) < int(cell[2]) <= 20 for cell in pairs):
            return None
        remark = (
            "may be a decimal number, or several answers. Settle it with "
            f"{option('decimal', ',')}, or under `multiple` in a codebook"
        )
        return Doubt(pairs[0][0], remark, packed=True)

    @property
    def habits(self) -> frozenset[str]:
        """The decimal mark, or the order of day and month, that these cells prove."""
        if not (fits := self.fits):
            return frozenset()
        # 31-Jan-24 says nothing of how 01/02/24 is meant.
        month_named = fits & ORDERS and any(map(str.isalpha, next(iter(self.levels))[:6]))
        telling = fits & (MARKS if month_named else MARKS | ORDERS)
        return frozenset(reading for reading in telling if RIVALS[reading] not in fits)


def _added(*tallies: pa.Table) -> pa.Table:
    groups = pa.concat_tables(tallies).group_by("spelling", use_threads=False)  # keeps their order
    return (
        groups.aggregate([("rows", "sum")])
        .rename_columns({"rows_sum": "rows"})
        .cast(NO_TALLIES.schema)
    )


def _unrivalled_numbers(column: pa.ChunkedArray) -> pa.Array | None:
    """The values of a column of plain numbers, if its first cells show that no rival fits."""
    first = [cell for cell in column[:4].to_pylist() if cell]
    if not (first and all(map(NUMBER.fullmatch, first))):
        return None
    return cells.plain_numbers(column, whole=not any(map(cells.DECIMAL_POINT.search, first)))


def _readings(text: pa.Array, among: frozenset[str] | None) -> dict[str, pa.Array]:
    """The readings that fit every cell."""
    first = text[0].as_py()
    if first.lstrip("-").isdigit() and not (whole := cells.integers(text)).null_count:
        return dict.fromkeys(["integer", ".", ","], whole)
    read: dict[str, pa.Array] = {}
    for name in cells.possible_readings(first):
        reading = cells.READINGS[name]
        if among is not None and name not in among:
            continue
        # Where one reading has fitted, a few cells usually rule out the next.
        if not (read and reading(text[:8]).null_count) and not (values := reading(text)).null_count:
            read[name] = values
    return read


class Doubt(NamedTuple):
    """A cell that can be read in two ways, and what to say of it."""

    cell: str
    remark: str
    packed: bool = False
    """Whether one of the readings is as several answers."""


@dataclass(frozen=True)
class Spelling:
    """How a column is read."""

    reading: str
    doubt: Doubt | None = None

    @property
    def type(self) -> Type:
        return TYPES[self.reading]

    @classmethod
    def of(
        cls, evidence: Evidence, options: Options, habits: set[str], usual_mark: str | None
    ) -> Spelling:
        """`habits` are the marks and date orders that the file's columns prove."""
        if evidence.fits is None:
            return cls("text" if len(evidence.absent) > 1 else "empty")
        fits, clash = set(evidence.fits), evidence.clash
        if "integer" in fits:
            return cls("integer")
        if options.decimal is not None:
            fits.discard(RIVALS[options.decimal])
        if fits & MARKS and len(evidence.units - {""}) > 1:
            return cls("text")
        if fits & MARKS and evidence.units == {"", "%"}:
            cell = next((level for level in evidence.levels if "%" in level), "%")
            remark = "is a percentage among numbers that are not. Write them all in one way"
            return cls(".", Doubt(cell, remark))
        if clash is not None and fits >= MARKS:
            return cls._of_numbers(clash, habits & MARKS, usual_mark)
        if clash is not None and fits >= ORDERS:
            return cls._of_dates(clash, habits & ORDERS, options.dayfirst)
        return cls(next((name for name in cells.READINGS if name in fits), "text"))

    @classmethod
    def _of_numbers(cls, clash: str, marks: set[str], usual_mark: str | None) -> Spelling:
        if len(marks) == 1:
            return cls(marks.pop())
        if not marks and usual_mark and "," not in clash:
            return cls(usual_mark)
        both = f"{option('decimal', '.')} or {option('decimal', ',')}"
        return cls(".", Doubt(clash, f"may have decimals or thousands. Settle it with {both}"))

    @classmethod
    def _of_dates(cls, clash: str, orders: set[str], dayfirst: bool | None) -> Spelling:
        if dayfirst is not None:
            return cls("dmy" if dayfirst else "mdy")
        if len(orders) == 1:
            return cls(orders.pop())
        if not orders and "." in clash[:3]:  # wherever dates have dots, the day comes first
            return cls("dmy")
        both = f"{option('dayfirst', True)} or {option('dayfirst', False)}"
        remark = f"may have its day or its month first. Settle it with {both}"
        return cls("dmy", Doubt(clash, remark))
