"""Rows that speak of a table and are no part of it: totals and remarks."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factormap.data.files import cells

LAST_ROWS = 8
"""At the foot of a table, a word is reason enough to doubt a row."""
TOTALS = re.compile(
    r"((grand |sub)?totals?|totale|totaux|sum|summe|somme|gesamt\w*|insgesamt|ensemble"
    r"|mean|mittelwert)( \w+)?:?",
    re.IGNORECASE,
)
REMARK = re.compile(
    r"[*#©]|n ?=|base ?:|(source|note|quelle|anmerkung|champ|lecture|exported|generated)s?\b",
    re.IGNORECASE,
)


def footer_kind(row: list[str], head: pa.Table, last: bool) -> str | None:
    """What a row at the foot looks like, unless it is data. `head` holds the first rows."""
    j = next((j for j, cell in enumerate(row) if cell), 0)
    label, rest = row[j], row[j + 1 :]
    if pc.sum(pc.equal(head.column(j), label)).as_py() > 1:  # a level like any other
        return None
    if j == 0 and rest and not any(rest) and REMARK.match(label):
        return "a remark"
    amounts = any(re.search(r"\d", cell) for cell in rest)
    named = TOTALS.fullmatch(label) and (amounts or not any(rest))
    return "a row of totals" if named or (last and _ends_in_sums(head)) else None


def _ends_in_sums(table: pa.Table) -> bool:
    """Whether the last row is the sum of the others in every numeric column."""
    if table.num_rows < 5:
        return False
    agree = 0
    for column in table.columns:
        text = cells.tidy(column.combine_chunks())
        values = min((cells.decimals(text, mark) for mark in ".,"), key=lambda v: v.null_count)
        if not values.null_count:
            numbers = values.to_numpy()
            if not np.isclose(numbers[:-1].sum(), numbers[-1], rtol=1e-9, atol=0):
                return False
            agree += int(np.count_nonzero(numbers) > 3)
    return agree > 1
