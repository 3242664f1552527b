"""Rows that speak of a table and are no part of it: totals and remarks."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import Array
from factormap.files import cells

LAST_ROWS = 8
"""At the foot of a table, a word is reason enough to doubt a row."""
TOTALS = re.compile(
    r"((grand |sub)?totals?|totale|totaux|sum|summe|somme|gesamt(summe|ergebnis)?|insgesamt"
    r"|ensemble|mean|mittelwert)( (g[eé]n[eé]rale?|all|sample|respondents|population|values?))?:?",
    re.IGNORECASE,
)
TOTAL_OF = re.compile(rf"({TOTALS.pattern}) \w+:?|gesamt\w+:?", re.IGNORECASE)
"""Total sales may be a sum, and Total refreshment a trait: only their amounts tell."""
REMARK = re.compile(
    r"[*#©]|n ?=|base ?:|(source|note|quelle|anmerkung|champ|lecture|exported|generated)s?\b",
    re.IGNORECASE,
)
SUM_LABEL = (
    r"(?i)\b((sub)?total(s|e|es)?|totaux|(zwischen)?summe?|somme|(ins)?gesamt\w*|ensemble"
    r"|overall|ergebnis)\b|^all( \w+)?$"
)
"""Higher up a word is too little: Total is also a firm, and Somme a department."""
PLAIN_TOTAL = re.compile(r"(grand )?total:?|(ins)?gesamt:?", re.IGNORECASE)
LABEL_COLUMNS, SUMMED_COLUMNS = 5, 20
"""The columns in which a label is sought, and those after it whose sums are tried."""
MOST_TOTALS = 20
"""The rows with such a label that are tried: it may be a common level."""
ROUNDING = 0.002
"""How far a total may be from the sum of its rounded terms, as a share of it."""


def footer_kind(row: list[str], head: pa.Table, last: bool) -> str | None:
    """What a row at the foot looks like, unless it is data. `head` holds the first rows."""
    j = next((j for j, cell in enumerate(row) if cell), 0)
    label, rest = row[j], row[j + 1 :]
    amounts = any(re.search(r"\d", cell) for cell in rest)
    named = TOTALS.fullmatch(label) or (TOTAL_OF.fullmatch(label) and _sums_up(row, j, head))
    if j == 0 and rest and not any(rest) and REMARK.match(label):
        kind = "a remark"
    elif (named and (amounts or not any(rest))) or (last and _ends_in_sums(head)):
        kind = "a row of totals"
    else:
        return None
    return None if _is_level(label, head.column(j)) else kind


def _sums_up(row: list[str], j: int, head: pa.Table) -> bool:
    """Whether most amounts after the label in column j are their column's mean, or dwarf it."""
    others = head.filter(pc.not_equal(pc.utf8_trim_whitespace(head.column(j)), row[j]))
    votes = []
    for cell, column in list(zip(row, others.columns, strict=True))[j + 1 :][:SUMMED_COLUMNS]:
        mark = "," if re.search(r",(?!\d{3}\b)", cell) else "."
        if len(column) and (amount := _numbers(pa.chunked_array([[cell]]), mark)[0]):
            numbers = _numbers(column, mark)
            beyond = abs(amount) > max(1.25 * np.abs(numbers).max(), abs(numbers.sum()) / 2)
            votes.append(beyond or np.isclose(amount, numbers.mean(), rtol=0.01))
    return not votes or 2 * sum(votes) > len(votes)


def _is_level(label: str, column: pa.ChunkedArray) -> bool:
    return bool(pc.sum(pc.equal(column, label)).as_py() > 1)


def find_totals(head: pa.Table) -> tuple[int, str] | None:
    """The column and label of a row of totals or subtotals among a table's first rows."""
    first = head.column(0)[0].as_py()
    if PLAIN_TOTAL.fullmatch(first.strip()) and not _is_level(first, head.column(0)):
        return 0, first.strip()  # what it sums may lie beyond these rows
    for j, column in enumerate(head.columns[:-1][:LABEL_COLUMNS]):
        if not _may_hold_words(column):
            continue
        labels = pc.unique(column)
        labels = labels.filter(pc.match_substring_regex(labels, SUM_LABEL))
        if not len(labels):
            continue
        marked = np.asarray(pc.is_in(column, labels))
        marked = marked[np.cumsum(marked) <= MOST_TOTALS]
        amounts = head[: len(marked)].columns[j + 1 :][:SUMMED_COLUMNS]
        for mark in ".,":
            numbers = np.column_stack([_numbers(amount, mark) for amount in amounts])
            # A total stands under its rows, or over them.
            if _are_sums(numbers, marked) or _are_sums(numbers[::-1], marked[::-1]):
                return j, labels[0].as_py().strip()
    return None


def _may_hold_words(column: pa.ChunkedArray) -> bool:
    """Whether a letter past the e of 1e5 is among its bytes, as it is in every label of a total."""
    buffers = (chunk.buffers()[2] or b"" for chunk in column.chunks)
    return any((np.frombuffer(data, np.uint8) | 32).max(initial=0) > ord("e") for data in buffers)


def _numbers(column: pa.ChunkedArray, mark: str) -> Array:
    """With 0 for whatever is no number."""
    coded = column.combine_chunks().dictionary_encode()
    values = cells.decimals(cells.tidy(coded.dictionary), mark).take(coded.indices)
    return np.where(np.isfinite(values), values, 0)


def _are_sums(numbers: Array, marked: Array) -> bool:
    """Whether most marked rows hold the sums of the rows since the one before."""
    rows = np.flatnonzero(marked)
    starts = np.r_[0, rows[:-1] + 1]
    several = rows - starts > 1
    rows, starts = rows[several], starts[several]
    sums, terms = (np.cumsum(own, axis=0) - own for own in (numbers, 1 * (numbers != 0)))
    totals = numbers[rows]
    agree = np.isclose(sums[rows] - sums[starts], totals, rtol=ROUNDING, atol=0)
    agree &= (terms[rows] - terms[starts] > 1) & (totals != 0)
    summed = agree.any(axis=0) & (agree.sum(axis=0) >= len(rows) / 2)
    # Small numbers add up by chance. Where most columns do not, it takes twice the digits.
    digits = np.log10(np.clip(np.abs(totals[agree & summed]), 1, 1 / ROUNDING)).sum()
    return bool(digits >= (2 if 2 * summed.sum() > totals.any(axis=0).sum() else 5))


def _ends_in_sums(table: pa.Table) -> bool:
    """Whether the last row is the sum of the others in every numeric column."""
    if table.num_rows < 5:
        return False
    agree = 0
    for column in table.columns:
        marks = [
            name for name in cells.possible_readings(column[0].as_py().strip()) if name in ".,"
        ]
        readings = (cells.decimals(cells.tidy(column.combine_chunks()), mark) for mark in marks)
        if (values := next((own for own in readings if not own.null_count), None)) is not None:
            numbers = values.to_numpy()
            if not np.isclose(numbers[:-1].sum(), numbers[-1], rtol=1e-9, atol=0):
                return False
            agree += int(np.count_nonzero(numbers) > 3)
    return agree > 1
