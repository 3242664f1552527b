"""Columns whose values allow two readings. Each chunk is looked at as it is coded."""

import re
from collections.abc import Collection

import numpy as np

from factormap.core.batch import Array, Name
from factormap.errors import DataError, listing
from factormap.sources.non_answers import CODES
from factormap.sources.values import is_gap, label

HEAD = 16
"""So many rows nearly always show that a column is neither a scale nor a counter."""

SCALE = range(-5, 12)
"""Where the steps of a short scale lie."""

CODE_LABELS = frozenset(map(str, CODES))
SORTED_CODES = np.array(sorted(CODES))
ALGEBRAIC = re.compile(r"[a-hj-mo-z]\d*")
"""Such a name says that its column is a variable."""

YEAR = re.compile(r"years?|yr|ann[ée]es?|jahr|a[ñn]o|anno|jaar", re.IGNORECASE)


def whole_columns(numbers: Array) -> Array:
    """The positions of the columns whose first rows hold no fraction."""
    at = np.arange(numbers.shape[1])
    for rows in (1, HEAD) if numbers.dtype.kind == "f" else ():
        head = numbers[:rows, at]
        at = at[~(head > np.floor(head)).any(axis=0)]
    return at


def far_codes(numbers: Array) -> dict[int, list[str]]:
    """For each column that is a short scale but for some codes such as 99, those codes."""
    if len(numbers) < 10 or not (at := whole_columns(numbers)).size:
        return {}
    head = numbers[:HEAD, at]
    at = at[(~((head < SCALE[0]) | (head > SCALE[-1])) | np.isin(head, SORTED_CODES)).all(axis=0)]
    own = numbers if len(at) == numbers.shape[1] else numbers[:, at]
    far = (np.fmin.reduce(own) < SCALE[0]) | (np.fmax.reduce(own) > SCALE[-1])
    found = {j: codes_among(_labels(numbers[:, j])) for j in at[far].tolist()}
    return {j: codes for j, codes in found.items() if codes}


def _labels(values: Array) -> list[str]:
    distinct = np.unique(values)
    return [label(value) for value in distinct.tolist()] if len(distinct) < 40 else []


def codes_among(levels: Collection[str]) -> list[str]:
    """The levels such as 99, if the others are the steps of a short scale."""
    codes = [level for level in levels if level in CODE_LABELS]
    steps = [level for level in levels if level not in CODE_LABELS and not is_gap(level)]
    if not codes or len(steps) < 2 or not set(map(str, SCALE)).issuperset(steps):
        return []
    signed = min(map(int, steps)) < 0  # −7 may then be one more step
    return [code for code in codes if not (signed and -10 < int(code) < 0)]


def doubtful_codes(found: dict[Name, list[str]], argument: str) -> DataError:
    codes = sorted({int(code) for own in found.values() for code in own})
    shown = ", ".join(map(str, codes))
    return DataError(
        f"{shown} lies far outside the short scale of {listing(found)}, and may be a code for no "
        f"answer. If so, pass `codebook=fm.Codebook(non_answers={codes})` "
        f"(--non-answers={shown.replace(' ', '')}). If it is a real value, name the column in "
        f"`{argument}`."
    )


def counters(numbers: Array, names: list[Name], least: int, first: Name) -> list[Name]:
    """The columns that rise by one from row to row, but for rows left out.

    People count from 1 or later. A program that counts from 0 puts that column `first`.
    """
    if len(numbers) < least or not (at := whole_columns(numbers)).size:
        return []
    rising = (numbers[1:HEAD, at] > numbers[: min(HEAD, len(numbers)) - 1, at]).all(axis=0)
    return [
        name
        for j in at[rising].tolist()
        if isinstance(name := names[j], str) and not ALGEBRAIC.fullmatch(name)
        if numbers[0, j] > 0 or name == first
        if (steps := np.diff(numbers[:, j].astype(float))).min() > 0 and (steps == 1).mean() > 0.75
    ]


def years(numbers: Array, names: list[Name]) -> list[Name]:
    named = [j for j, name in enumerate(names[:100]) if YEAR.fullmatch(str(name))]
    return [names[j] for j in named if ((numbers[:, j] > 1000) & (numbers[:, j] < 2200)).all()]


def are_time_stamps(days: Array) -> bool:
    """Whether dates come with times of day, which differ down to the minute."""
    minutes = np.round(days[~np.isnan(days)][:64] * 1440) % 60
    return len(np.unique(minutes)) > 4


def doubtful_role(names: list[Name], what: str) -> DataError:
    return DataError(
        f"Column {listing(names)} {what}, and would shape the axes. Name it in `index` if it "
        "labels the rows, in `ignore` to leave it out, or in `active` or `numeric` if it is a "
        "variable."
    )
