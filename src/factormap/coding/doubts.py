"""Columns whose values allow two readings. Each chunk is looked at as it is coded."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from factormap.core.batch import Array, Name
from factormap.errors import DataError, listing
from factormap.sources.non_answers import CODES
from factormap.sources.values import NUMBER, is_gap, label, natural_key

HEAD = 16
"""So many rows nearly always show that a column is neither a scale nor a counter."""

FEWEST_ROWS = 10
"""Fewer rows cannot show a scale."""

SCALE = range(-5, 12)
"""Where the steps of a short scale lie."""

COUNTS, YEARS, STAMPS = "numbers the rows", "holds years", "holds time stamps"
"""What a column may do, other than measure."""

ERRORS = ("#NULL!", "#N/A")
CODE_LABELS = frozenset([*map(str, CODES), "-1", "-2", *ERRORS])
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
    if len(numbers) < FEWEST_ROWS or not (at := whole_columns(numbers)).size:
        return {}
    head = numbers[:HEAD, at]
    at = at[(~((head < SCALE[0]) | (head > SCALE[-1])) | np.isin(head, SORTED_CODES)).all(axis=0)]
    own = numbers if len(at) == numbers.shape[1] else numbers[:, at]
    far = (np.fmin.reduce(own) < 0) | (np.fmax.reduce(own) > SCALE[-1])
    found = {j: codes_among(_labels(numbers[:, j])) for j in at[far].tolist()}
    return {j: codes for j, codes in found.items() if codes}


def _labels(values: Array) -> list[str]:
    distinct = np.unique(np.where(np.abs(values) < SCALE[-1], np.trunc(values), values))
    return [label(value) for value in distinct.tolist()] if len(distinct) < 40 else []


def codes_among(levels: Collection[str]) -> list[str]:
    """The levels such as 99 among the steps of a short scale, or -99 among words."""
    codes = [level for level in levels if level in CODE_LABELS]
    steps = [level for level in levels if level not in CODE_LABELS and not is_gap(level)]
    if not codes or len(steps) < 2:
        return []
    if not any(map(NUMBER.fullmatch, steps)):
        return [code for code in codes if code in ERRORS or int(code) < -9]
    if not set(map(str, SCALE)).issuperset(steps):
        return []
    # −1 may be one more step of a scale that reaches 0, and −7 of one that goes below it.
    lowest = min(map(int, steps))
    nearby = -10 if lowest < 0 else -3 if lowest == 0 or len(steps) < 3 else 0
    return [code for code in codes if code in ERRORS or not nearby < int(code) < 0]


def outlying_codes(codes: Collection[float], low: float, high: float) -> list[str]:
    """The codes such as 9 or 999 that lie well outside the other values. No fit refuses these."""
    margin = max(1.0, (high - low) / 4)
    floor = 0.0 if low > 0 or (low == 0 and high > SCALE[-1]) else low - margin
    return [label(code) for code in sorted(codes) if not floor <= code <= high + margin]


def any_codes(numbers: Array) -> dict[int, list[str]]:
    """For each column of a few rows, its values such as 99."""
    if not (far := np.abs(numbers) > 50).any():
        return {}
    found = {
        j: [label(v) for v in numbers[far[:, j], j].tolist() if v in CODES]
        for j in np.flatnonzero(far.any(axis=0)).tolist()
    }
    return {j: codes for j, codes in found.items() if codes}


def check_steps(name: Name, values: Array, codes: Mapping[str, float]) -> None:
    """Refuse numbers beyond the scale by which a model read a column's labels."""
    steps = [code for level, code in codes.items() if not is_gap(level)]
    if (
        beyond := (values <= min(steps, default=-np.inf) - 1)
        | (values >= max(steps, default=np.inf) + 1)
    ).any():
        raise DataError(
            f"Column {name!r} holds {values[beyond][0]:g}, but the model read its labels as "
            f"{min(steps):g} to {max(steps):g}. Give it the labels, or fit it with "
            "`codebook=fm.Codebook(scores=...)`."
        )


def doubtful_codes(found: dict[Name, list[str]], argument: str) -> DataError:
    codes = sorted({code for own in found.values() for code in own}, key=natural_key)
    listed = [code if code in ERRORS else int(code) for code in codes]
    shown = ", ".join(map(str, codes))
    return DataError(
        f"{shown} stands apart from the other values of {listing(found)}, and may be a code for "
        f"no answer. If so, pass `codebook=fm.Codebook(non_answers={listed})` "
        f"(--non-answers={shown.replace(' ', '')}). If it is a real value, name the column in "
        f"`{argument}`."
    )


def counters(numbers: Array, names: list[Name], counts: bool, first: Name) -> list[Name]:
    """The columns that rise by one from row to row, but for rows left out.

    People count from 1 or later. A program that counts from 0 puts that column `first`.
    """
    if len(numbers) < (8 if counts else 20) or not (at := whole_columns(numbers)).size:
        return []
    rising = (numbers[1:HEAD, at] > numbers[: min(HEAD, len(numbers)) - 1, at]).all(axis=0)
    if (
        names[0] == first == "X"
        and len(np.unique(own := numbers[:, 0])) == len(own) > np.ptp(own) / 2
    ):
        return [first]  # R's row names, however the rows have been sorted or filtered since
    return [
        name
        for j in at[rising].tolist()
        if isinstance(name := names[j], str) and not ALGEBRAIC.fullmatch(name)
        if numbers[0, j] > 0 or name == first
        if counts or not (YEAR.fullmatch(name) or name.lower() == "age")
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
