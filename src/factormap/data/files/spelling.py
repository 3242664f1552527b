"""How a column of text cells is spelt: which reading fits all of it, and whether two do."""

from collections import Counter
from dataclasses import dataclass, field
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import MOST_LEVELS
from factormap.data.files import cells
from factormap.data.files.options import Options, option
from factormap.data.kinds import FEW_LEVELS
from factormap.data.values import NUMBER, Type

TYPES = {
    **dict.fromkeys(["integer", ".", ","], Type.NUMBER),
    **dict.fromkeys(["ymd", "dmy", "mdy"], Type.DATE),
    "boolean": Type.BOOLEAN,
    "time": Type.TIME,
    "text": Type.TEXT,
    "empty": Type.EMPTY,
}
RIVALS = [(".", ","), ("dmy", "mdy")]
PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def fold(level: str) -> str:
    """What the spellings of one level have in common."""
    return " ".join(normalize("NFKC", level).split()).casefold()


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
    levels: Counter[str] = field(default_factory=Counter)
    """The rows with each spelling, until there are too many for a categorical variable."""

    @classmethod
    def of(cls, column: pa.ChunkedArray, readings: frozenset[str] | None = None) -> "Evidence":
        counted = pc.value_counts(column)
        text = cells.tidy(counted.field("values"))
        counts, text = counted.field("counts").filter(text.is_valid()), text.drop_null()
        levels: Counter[str] = Counter()
        listed = (part[: MOST_LEVELS + 1].to_pylist() for part in (text, counts))
        for level, count in zip(*listed, strict=True):
            levels[level] += count
        gaps = cells.is_absent(text)
        absent, text = frozenset(text.filter(gaps).to_pylist()), text.filter(pc.invert(gaps))
        if not len(text):
            return cls(absent=absent, levels=levels)
        read = _readings(text, readings)
        clashes = [
            text.filter(pc.not_equal(read[one], read[other]))
            for one, other in RIVALS
            if one in read and other in read
        ]
        numeric = "integer" not in read and read.keys() & {".", ","}
        odd = text.filter(pc.invert(pc.match_substring_regex(text, PLAIN))) if numeric else []
        return cls(
            frozenset(read),
            next((found[0].as_py() for found in clashes if len(found)), None),
            odd[0].as_py() if len(odd) else None,
            frozenset(cells.units(text) if len(odd) else [""]),
            absent,
            levels,
        )

    def merge(self, other: "Evidence") -> "Evidence":
        known = [fits for fits in (self.fits, other.fits) if fits is not None]
        return Evidence(
            frozenset.intersection(*known) if known else None,
            self.clash or other.clash,
            self.odd or other.odd,
            self.units | other.units,
            self.absent | other.absent,
            self.levels if len(self.levels) > MOST_LEVELS else self.levels + other.levels,
        )

    @property
    def mark(self) -> str | None:
        """The decimal mark that these cells prove, if they prove one."""
        marks = (self.fits or frozenset()) & {".", ","}
        return next(iter(marks)) if len(marks) == 1 else None

    @property
    def order(self) -> str | None:
        """The order of day and month that these cells prove, if they prove one."""
        orders = (self.fits or frozenset()) & {"dmy", "mdy"}
        numeric = not any(character.isalpha() for character in next(iter(self.levels), "")[:6])
        return next(iter(orders)) if len(orders) == 1 and numeric else None


def _readings(text: pa.Array, among: frozenset[str] | None) -> dict[str, pa.Array]:
    """The readings that fit every cell. The first cell rules most of them out at little cost."""
    first = text[0].as_py()
    if not any(map(str.isdigit, first)):
        names = ["boolean"] + [".", ","] * ("inf" in first.lower())
    elif first.lstrip("-").isdigit() and not (whole := cells.integers(text)).null_count:
        return dict.fromkeys(["integer", ".", ","], whole)
    else:
        names = [".", ","] + ["time", "ymd", "dmy", "mdy"] * (not NUMBER.fullmatch(first))
    read = {}
    for name in names:
        possible = (among is None or name in among) and not cells.READINGS[name](
            text[:8]
        ).null_count
        if possible and not (values := cells.READINGS[name](text)).null_count:
            read[name] = values
    return read


@dataclass(frozen=True)
class Spelling:
    """How a column is read."""

    reading: str
    doubt: tuple[str, str] | None = None
    """A cell that can be read in two ways, and what to say of it."""

    @property
    def type(self) -> Type:
        return TYPES[self.reading]

    @classmethod
    def of(
        cls, evidence: Evidence, options: Options, habits: set[str], usual_mark: str | None
    ) -> "Spelling":
        """`habits` are the marks and date orders that the file's columns prove."""
        if evidence.fits is None:
            return cls("text" if len(evidence.absent) > 1 else "empty")
        fits, clash = set(evidence.fits), evidence.clash
        if "integer" in fits:
            return cls("integer")
        if options.decimal is not None:
            fits -= {".", ","} - {options.decimal}
        if fits & {".", ","} and len(evidence.units - {""}) > 1:
            return cls("text")
        if fits & {".", ","} and evidence.units == {"", "%"}:
            text = "is a percentage among numbers that are not. Write them all in one way"
            return cls(".", (next((c for c in evidence.levels if "%" in c), "%"), text))
        if clash is not None and {".", ","} <= fits:
            marks = habits & {".", ","} or (
                {usual_mark} if "," not in clash and usual_mark else set()
            )
            if len(marks) != 1:
                both = f"{option('decimal', '.')} or {option('decimal', ',')}"
                return cls(".", (clash, f"may have decimals or thousands. Settle it with {both}"))
            return cls(marks.pop())
        if clash is not None and {"dmy", "mdy"} <= fits:
            # Where dates are written with dots, the day comes first.
            orders = habits & {"dmy", "mdy"} or ({"dmy"} if "." in clash[:3] else set())
            if options.dayfirst is not None:
                return cls("dmy" if options.dayfirst else "mdy")
            if len(orders) != 1:
                both = f"{option('dayfirst', True)} or {option('dayfirst', False)}"
                return cls(
                    "dmy", (clash, f"may have its day or its month first. Settle it with {both}")
                )
            return cls(orders.pop())
        return cls(next((name for name in cells.READINGS if name in fits), "text"))


def commonest_spellings(levels: Counter[str]) -> dict[str, str] | None:
    """Each folded level's commonest spelling. None for identifiers, whose case may matter."""
    if len(levels) > min(MOST_LEVELS, max(FEW_LEVELS, levels.total() / 2)):
        return None
    ranked = sorted(levels, key=lambda level: (levels[level], level[:1].isupper(), level))
    return {fold(level): level for level in ranked}
