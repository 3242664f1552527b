"""Headers of several rows: those of survey tools, and rows that only look like one."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from factormap.files.cells import ABSENT
from factormap.files.levels import fold
from factormap.sources.values import NUMBER

FIGURE = re.compile(r"[\W_]*\d[\W\d]*(e[+-]?\d+|t[\W\d]+z?|[ap]m)?", re.IGNORECASE)
"""A number, date or time, however it is punctuated."""
BAND = re.compile(r"\D?\d[\d,.]* ?([-–] ?\D?\d[\d,.]*|\+)")
"""A class such as 18-24 or 65+, whose neighbours may well be words."""
YEAR = re.compile(r"(19|20)\d\d")
NEGATION = re.compile(r"^(no[nt]?|pas)[\W_]+")
GAPS = frozenset(ABSENT.to_pylist())
IMPORT_ID = re.compile(r"""\{["']ImportId["']:""")
QUALTRICS_FIGURES = {"StartDate", "EndDate", "RecordedDate", "Duration (in seconds)"}
"""Columns in which Qualtrics gives every response a date or a number."""
MONKEY_PLACEHOLDERS = ("Response", "Open-Ended Response")
"""What SurveyMonkey writes under a question that has only one column."""

Row = list[str]


class Header(NamedTuple):
    names: Row
    rows: int = 1
    tool: str | None = None
    wording: Sequence[str] = ()
    choices: Sequence[tuple[str, str | None] | None] = ()
    """For a column that may be an item of a multiple-response question: that, and its tick."""


def survey_header(rows: list[Row]) -> Header | None:
    """The header that a survey tool wrote, if these rows start with one."""
    if len(rows) < 2 or len(rows[0]) != len(rows[1]):
        return None
    return _qualtrics(*rows[:3]) or _survey_monkey(*rows[:2])


def _qualtrics(names: Row, second: Row, third: Sequence[str] = ()) -> Header | None:
    """Names, the questions' wording and, except in a workbook, import identifiers."""
    if any(map(IMPORT_ID.match, second)):
        return Header(names, 2, "Qualtrics", (), _choices(names, second))
    if any(map(IMPORT_ID.match, third)):
        return Header(names, 3, "Qualtrics", second, _choices(names, third))
    # The wording is in the account's language, so it is known only by being words.
    own = {cell for name, cell in zip(names, second, strict=True) if name in QUALTRICS_FIGURES}
    in_words = len(own) > 2 and not any(re.search(r"\d|^$", cell) for cell in own)
    in_english = ("StartDate", "Start Date") in zip(names, second, strict=True)
    if in_english or (in_words and second != names):
        return Header(names, 2, "Qualtrics", second)
    return None


def _choices(names: Row, identifiers: Sequence[str]) -> list[tuple[str, None] | None]:
    """Qualtrics can split a question's choices into columns, such as Q5_1 and Q5_2."""
    own = zip(names, identifiers, strict=False)
    return [(name.rpartition("_")[0], None) if "choiceId" in cell else None for name, cell in own]


def _survey_monkey(questions: Row, items: Row) -> Header | None:
    """A question stands over the first of its columns, and each column has its item under that."""
    keys = [re.sub("[ _]", "", question).lower() for question in questions[:2]]
    ids_blank = keys == ["respondentid", "collectorid"] and not items[1] and not all(questions)
    single_choice = "respondentid" in keys and "Response" in items
    if items[0] or not (ids_blank or single_choice or "Open-Ended Response" in items):
        return None
    names, choices, question = [], [], ""
    for heading, item in zip(questions, items, strict=True):
        question = heading or question
        names.append(f"{question} - {item}" if item not in ("", *MONKEY_PLACEHOLDERS) else heading)
        choices.append((question, item) if item not in ("", *MONKEY_PLACEHOLDERS) else None)
    return Header(names, 2, "SurveyMonkey", (), choices)


def naming_score(row: Row, others: list[Row]) -> int:
    """How strongly a row seems to name the columns of the others: 0 if it could be one of them.

    A word or a year over figures counts 2, and a word that a column of few levels lacks, 1.
    A word counts once, since an answer such as "refused" may fill a row.
    """
    names = {j: fold(cell) for j, cell in enumerate(row) if cell.strip()}
    figures = [name for name in names.values() if FIGURE.fullmatch(name)]
    if len(set(names.values())) < 2 or GAPS.intersection(names.values()):
        return 0
    if figures and not _successive_years(figures):
        return 0
    scores: dict[str, int] = {}
    for j, name in names.items():
        values = [fold(other[j]) for other in others]
        if name in values or (YEAR.fullmatch(name) and any(map(YEAR.fullmatch, values))):
            return 0
        values = [value for value in values if value and value not in GAPS]
        banded = any(map(BAND.fullmatch, values))
        if len(values) > 1 and all(map(FIGURE.fullmatch, values)) and not banded:
            quantity = re.match(r"\W*\d", name) and not YEAR.fullmatch(name)  # such as 12 kg
            scores[name] = 0 if quantity else 2
        elif len(values) >= 8 and len(set(values)) <= len(values) / 4:
            scores.setdefault(name, 1)
    return sum(scores.values())


def looks_like_data(names: Row, rows: list[Row], titled: bool) -> bool:
    """Whether the cells of a header are like those under them."""
    numbers: dict[int, list[float]] = {}
    alike = unlike = 0
    for j, name in enumerate(map(fold, names)):
        if not name or name in GAPS:
            continue
        values = [cell for row in rows if (cell := row[j].strip().casefold()) and cell not in GAPS]
        if not values:
            continue
        if NUMBER.fullmatch(name) and (own := [*map(float, filter(NUMBER.fullmatch, values))]):
            numbers[j] = own
        elif FIGURE.fullmatch(name):  # a date, a band or a decimal comma is known by its shape
            shape, *shapes = (re.sub(r"-?\d+", "0", cell) for cell in [name, *values])
            alike, unlike = alike + (shape in shapes), unlike + (shape not in shapes)
        elif all(map(FIGURE.fullmatch, values)) and not any(map(BAND.fullmatch, values)):
            return False
        elif name not in values:
            unlike += len(set(values)) <= len(values) / 2
        else:  # a question may be answered by its own name: "lunch", or else "not lunch" or a gap
            alike += any(NEGATION.sub("", value) != name for value in values)
    if alike > unlike:
        return True
    return bool(numbers) and not _is_series(
        [names[j] for j in numbers], [*numbers.values()], titled
    )


def _is_series(names: Row, columns: list[list[float]], titled: bool) -> bool:
    """Whether numbers name their columns, as years, doses or the points of a scale do."""
    if names == ["0"]:  # pandas calls a lone unnamed column 0
        return True
    heads = np.array(names, float)
    steps = np.diff(heads)
    low, high = np.array([(min(own), max(own)) for own in columns]).T
    apart = np.mean((heads < 2 * low - high) | (heads > 2 * high - low)) > 0.5
    if all(map(YEAR.fullmatch, names)) and (apart or (low < 1800).any()):
        return True
    # Two numbers are always in order: too little to go by, if the "title" may be the header.
    shortest = 6 if any("." in name for name in names) else 3 if titled else 2
    if len(names) < shortest or not ((steps > 0).all() or (steps < 0).all()):
        return False
    recur = all(head in own for head, own in zip(heads, columns, strict=True))
    even = len(set(steps)) == 1 and (len(names) > 2 or (set(heads) <= {0, 1, 2} and not recur))
    return bool(even or apart or len(names) >= 6)


def _successive_years(cells: Row) -> bool:
    years = sorted(int(cell) for cell in cells if YEAR.fullmatch(cell))
    return len(years) == len(cells) > 1 and all(b == a + 1 for a, b in pairwise(years))
