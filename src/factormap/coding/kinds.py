"""What a column is: numbers, categories, quantile classes, or the rows' identifier.

Most columns are settled by their type. The others are judged on a *profile*, the count of each of
their values, which merges across chunks like the moments do.
"""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import islice

import numpy as np

from factormap.coding.multiple import check_unpacked
from factormap.coding.settings import Settings
from factormap.core.batch import MISSING, MOST_LEVELS, Array, Name
from factormap.errors import DataError, DoubtError, listing
from factormap.sources.values import (
    FEW_LEVELS,
    MOST_CODES,
    NUMBER,
    NUMERIC,
    TEMPORAL,
    Coded,
    Type,
    Values,
    as_levels,
    clipped,
    is_gap,
)

HEAD = 32
"""So many rows usually show that numbers are no codes, without a label for each."""
FEW_DECLARED = 12
"""No more declared levels than this make a question, without a look at their counts."""

AMOUNT = re.compile(rf"{NUMBER.pattern}|[-−+$€£¥\s]*[0-9][0-9.,'\s]*[%$€£¥]?")
"""A number as people write it."""
WITH_UNIT = re.compile(r"-?\d[\d.,]* ?([^\d\s.,]{1,8})")
ID_HEADER = re.compile(
    r"|unnamed\W*\d*(_level_\d+)?|\.\.\.\d+|#|n°|no\.|nr\.?|index|idx|key|obs|serial|uu?id|guid"
    r"|(row|case|record|resp|respondent|subject|participant|interview)"
    r"[\W_]*(id|no\.?|nr|num|number|names?)?"
    r"|(hh|household|user|pers(on)?|indiv(idual)?|patient|student|cust(omer)?|client|member|subj"
    r"|emp(loyee)?|sample|rec|uniq(ue)?|serial|seq(uence)?|s[lr]?\.?|questionnaire|session|response)"
    r"[\W_]*(id|no\.?|nr|num|number)|[chprs]id|seqn?|lfdn|n[uú]m[eé]ro|nummer"
    r"|(.*[\W_])?id(ent(ifier|ifiant)?)?([\W_].*|no|num)?",
    re.IGNORECASE,
)


PERSON = re.compile(r"id|(subject|participant|respondent)[\W_]*(id)?", re.IGNORECASE)
"""Whole numbers under this header name people, however few."""

OPEN_ENDED = re.compile(r"(?<![a-z])(other|comments?|autres?|sonstig|otr[oa]s?)", re.IGNORECASE)
WRITE_IN = re.compile(r"\[(other|comment)\]|specify|_text$|précise[rz]", re.IGNORECASE)

MEASURE = re.compile(r"index|idx|key|obs|serial", re.IGNORECASE)
"""These name measurements too, so their values must nearly all differ."""


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    CLASSES = "classes"
    IDENTIFIER = "identifier"
    FREE_TEXT = "free text"


@dataclass(frozen=True)
class Profile:
    """The number of rows with each value. Counting stops once there are more than `most` values."""

    counts: dict[str, int]
    missing: int
    most: int = MOST_LEVELS

    @classmethod
    def of(cls, values: Values, name: Name, kept: Array | None, most: int) -> Profile:
        if most <= MOST_CODES and not isinstance(values, Coded) and len(values) > HEAD:
            head = cls.of(values[:HEAD], name, None if kept is None else kept[:HEAD], most)
            if head.full:
                return head
        coded = as_levels(values, name)
        codes = clipped(coded).astype(np.intp)
        counts = np.bincount(
            codes if kept is None else codes[kept], minlength=len(coded.labels) + 1
        )
        return cls.counting(dict(zip([*coded.labels, MISSING], counts.tolist(), strict=True)), most)

    @classmethod
    def counting(cls, counts: dict[str, int], most: int = MOST_LEVELS) -> Profile:
        answers = {level: count for level, count in counts.items() if count and not is_gap(level)}
        return cls(answers, sum(counts.values()) - sum(answers.values()), most)

    def merge(self, other: Profile) -> Profile:
        if self.full:
            return self
        counts = Counter(self.counts)
        counts.update(other.counts)
        return Profile(counts, self.missing + other.missing, self.most)

    @property
    def full(self) -> bool:
        return len(self.counts) > self.most

    @property
    def filled(self) -> int:
        return sum(self.counts.values())

    @property
    def all_distinct(self) -> bool:
        return not self.missing and len(self.counts) == self.filled > 0

    @property
    def mostly_distinct(self) -> bool:
        return len(self.counts) > max(FEW_LEVELS, self.filled / 2)

    @property
    def whole(self) -> bool:
        return all(level.lstrip("-").isdigit() for level in self.counts)


@dataclass(frozen=True)
class Column:
    """A column to be analysed."""

    name: Name
    type: Type
    active: bool
    """Whether it is active, should its kind allow."""
    named: bool
    """Whether an argument names it, which makes it a variable and not an identifier."""

    @property
    def id_like(self) -> bool:
        return not self.named and id_like(self.name)


@lru_cache(2**15)
def id_like(name: Name) -> bool:
    if not isinstance(name, str):
        return False
    return bool(ID_HEADER.fullmatch(name.strip())) or bool(re.search("[a-z](ID|Id)$", name))


def declared_kind(column: Column, settings: Settings, levels: list[str] | None) -> Kind | None:
    """The kind that the column's type and the arguments settle, or None if its values must."""
    name, stored = column.name, column.type
    as_classes = column.active and not settings.takes_numbers
    if stored is Type.OTHER:
        raise DoubtError(
            f"Column {name!r} holds neither numbers, text, categories nor dates.",
            "Convert it, or name it in `ignore`.",
            ignore=[name],
        )
    if name in settings.categorical:
        return Kind.CATEGORY
    if name in settings.bins:
        return Kind.CLASSES
    if name in settings.numeric or stored in TEMPORAL:
        if column.active and settings.takes_numbers and name not in settings.numeric:
            raise DataError(
                f"Column {name!r} holds dates or times, which can be active only in an MCA. Name "
                "it in `supplementary` or `ignore`, or in `numeric` to analyse it as days."
            )
        return Kind.CLASSES if as_classes else Kind.NUMBER
    if stored in (Type.BOOLEAN, Type.EMPTY):
        return Kind.CATEGORY if settings.takes_categories else Kind.NUMBER
    if stored is Type.CATEGORY:
        few = levels is not None and len(levels) <= FEW_DECLARED
        plain = few and not (
            column.id_like or OPEN_ENDED.search(str(name)) or WRITE_IN.search(str(name))
        )
        return Kind.CATEGORY if plain or column.named else None
    return None if stored is Type.TEXT or as_classes or column.id_like else Kind.NUMBER


def identifies(column: Column, profile: Profile) -> bool:
    """Whether a column can label the rows."""
    return profile.all_distinct and (
        column.type not in NUMERIC or (column.id_like and profile.whole)
    )


def _is_identifier(column: Column, profile: Profile) -> bool:
    """An identifier may have gaps and repeats, but seldom as few values as a question has."""
    distinct = len(profile.counts)
    if not column.id_like or (column.type in NUMERIC and not profile.whole):
        return False
    if profile.all_distinct or distinct > max(5, 0.9 * profile.filled):
        return True
    if MEASURE.fullmatch(str(column.name)):
        return False
    if column.type not in NUMERIC:
        return distinct > FEW_LEVELS
    return distinct > (5 if PERSON.fullmatch(str(column.name)) else MOST_CODES)


def _is_write_in(column: Column, profile: Profile) -> bool:
    """As under "Other, specify": most people leave it blank, and those who do not seldom agree."""
    name = str(column.name)
    least, share = (
        (2, 0.0) if WRITE_IN.search(name) else (3, 0.2) if OPEN_ENDED.search(name) else (5, 0.7)
    )
    distinct = len(profile.counts)
    return profile.missing > profile.filled and distinct >= max(least, share * profile.filled)


def inferred_kind(column: Column, settings: Settings, profile: Profile) -> Kind:
    """The kind of a column that `declared_kind` left open."""
    measured = Kind.CLASSES if column.active and not settings.takes_numbers else Kind.NUMBER
    if _is_identifier(column, profile):
        return Kind.IDENTIFIER
    if column.type in NUMERIC:
        coded = len(profile.counts) <= MOST_CODES and profile.whole
        return Kind.CATEGORY if coded and measured is Kind.CLASSES else measured
    if column.name not in settings.codebook.merge:
        check_unpacked(column.name, list(islice(profile.counts, 2000)))
    if column.type is Type.TEXT and _spells_measurements(column, settings, profile):
        return measured
    if column.named:
        return Kind.CATEGORY
    if profile.all_distinct and profile.filled > 1:
        return Kind.IDENTIFIER
    if _is_write_in(column, profile):
        return Kind.FREE_TEXT
    if profile.mostly_distinct:
        raise DoubtError(
            f"Column {column.name!r} looks like free text or an identifier: it has "
            f"{len(profile.counts):,} distinct values in {profile.filled:,} "
            f"({listing(profile.counts, 3)}).",
            "Name it in `index` if it labels the rows, in `ignore` to leave it out, or in "
            "`categorical` or `numeric` if it is a variable.",
            ignore=[column.name],
        )
    return Kind.CATEGORY


def _spells_measurements(column: Column, settings: Settings, profile: Profile) -> bool:
    """Whether text is really decimal numbers. Numbers with a few stray words are refused.

    Whole numbers written as text stay text: they are so often codes.
    """
    numbers = {level: count for level, count in profile.counts.items() if AMOUNT.fullmatch(level)}
    if not numbers and not column.named and len(profile.counts) > MOST_CODES:
        units = {
            found and found[1] for found in map(WITH_UNIT.fullmatch, islice(profile.counts, 99))
        }
        numbers = profile.counts if len(units) == 1 and None not in units else {}
    if not numbers:
        return False
    words = [level for level in profile.counts if level not in numbers]
    dressed = [level for level in numbers if not NUMBER.fullmatch(level)]
    decimal = not dressed and not all(float(level).is_integer() for level in numbers)
    many = len(numbers) > min(MOST_CODES, max(5, profile.filled / 2))
    wants_numbers = column.active and settings.takes_numbers
    if not words and not dressed:
        return decimal and (many or wants_numbers)
    share = sum(numbers.values()) / profile.filled
    if (many and share > 0.5) or (share >= 0.75 and (decimal or wants_numbers)):
        found = f"but also {listing(words)}" if words else f"stored as text such as {dressed[0]!r}"
        few = 0 < len(words) <= MOST_CODES
        raise DoubtError(
            f"Column {column.name!r} holds numbers, {found}.",
            "Correct those values or make them missing, or name the column in `categorical`.",
            **{"non_answers": {column.name: words}} if few else {"ignore": [column.name]},
        )
    return False


def plainly_categorical(column: Column, settings: Settings, profile: Profile) -> bool:
    """Whether a column's first rows are reason enough to code it as levels.

    The moments count its levels anyway, so the guess is checked there at no cost.
    """
    try:
        return inferred_kind(column, settings, profile) is Kind.CATEGORY
    except DataError:
        return False
