"""Totals, subtotals, nets and bases: lines of a table of counts that are no category."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from factormap.core.batch import Array, Name
from factormap.errors import DataError, listing

TOTAL = (
    r"(sub[- ]?|grand |row |column )?tota(ls?|le|ux)|sum|summe|somme|(ins)?gesamt|ensemble"
    r"|all|overall"
)
PLAIN_TOTAL = re.compile(
    rf"({TOTAL})( (sample|respondents|adults|population|général|market))?\W*", re.IGNORECASE
)
ANY_TOTAL = re.compile(rf"(?<![a-z])({TOTAL})(?![a-z])", re.IGNORECASE)
NET = re.compile(r"\bNETT?\b|(?i:^nett?\b ?[:(-]|[(\[]nett?[)\]]|^nett?$|\b(top|bottom)[ -]?\d\b)")
BASE = re.compile(
    r"((un)?weighted |effective )?(base|basis|sample( size)?|n)( size)?( ?[:(=-].*)?"
    r"|(number|no\.?) of respondents|respondents",
    re.IGNORECASE,
)

MOST_SEARCHED = 100
"""Among so many lines, every run of neighbours is tried as the terms of a subtotal."""


def check(
    counts: Array, rows: Sequence[object] | None, columns: list[Name], vouched: Collection[Name]
) -> None:
    """Refuse marginal columns that are not `vouched` for, and rows if these are all the `rows`."""
    found = [columns[j] for j in marginal(counts.T, columns) if columns[j] not in vouched]
    if found:
        raise DataError(
            f"Column {listing(found)} is the total of the others, or a subtotal, net or base, and "
            "would count them twice. Name it in `ignore` or `supplementary`; or list the `active` "
            "columns if it is a category like them."
        )
    if rows is not None and (found := [rows[i] for i in marginal(counts, rows)]):
        which = "The last row" if found == [rows[-1]] else "Row"
        raise DataError(
            f"{which} {listing(found)} is the total of the others, or a subtotal, net or base, and "
            "would count them twice. Leave it out, or give it no weight (--supplementary-rows)."
        )


def marginal(lines: Array, labels: Sequence[object]) -> list[int]:
    """The lines that their labels and their cells show to be marginal, or their cells alone."""
    if len(lines) < 3 or lines.shape[1] < 2:
        return []
    named = [
        i
        for i, name in enumerate(labels)
        if isinstance(name, str) and _is_as_named(name.strip(), i, lines)
    ]
    return list(dict.fromkeys(named + _exact_sums(lines)))


def _is_as_named(name: str, i: int, lines: Array) -> bool:
    base, plain, net = BASE.fullmatch(name), PLAIN_TOTAL.fullmatch(name), NET.search(name)
    if not (base or net or ANY_TOTAL.search(name)):
        return False
    line, others = lines[i], np.delete(lines, i, axis=0)
    below = (others <= line).all(axis=1)
    if base:  # it bounds the others, but for a total or another base; "N" may also be North
        return bool(below.mean() >= 0.6 if len(name) > 1 else _is_far_above(line, others))
    if net:
        return bool(below.any())
    # A total of percentages is a mean of the others.
    between = ((others.min(axis=0) <= line) & (line <= others.max(axis=0))).all()
    central = np.abs(line - others.mean(axis=0)).sum() < 0.5 * others.std(axis=0).sum()
    if plain and (below.mean() > 0.5 or (between and central)):
        return True
    sums = np.cumsum(lines[:i][::-1], axis=0)[1:], np.cumsum(lines[i + 1 :], axis=0)[1:]
    misses = np.abs(np.vstack([*sums, others.sum(axis=0)]) - line).sum(axis=1)
    return bool(misses.min() <= 0.03 * line.sum())


def _is_far_above(line: Array, others: Array) -> bool:
    return bool((others <= line).all() and (line.sum() > 2 * others.sum(axis=1).max()))


def _exact_sums(lines: Array) -> list[int]:
    """A line that is the sum of all the others, or of a run of them beyond what chance allows."""
    keys = lines @ np.sqrt(np.arange(2, lines.shape[1] + 2))  # equal lines have equal keys
    halves = np.flatnonzero(np.abs(2 * keys - keys.sum()) < 1e-12 * keys.sum()).tolist()
    found = [i for i in halves if np.allclose(2 * lines[i], lines.sum(axis=0), 1e-12, 0)]
    if len(lines) > MOST_SEARCHED:
        return found
    reached, filled = np.append(0, np.cumsum(keys)), np.append(0, np.cumsum(keys > 0))
    starts, ends = np.nonzero(filled - filled[:, None] > 1)
    if not starts.size:
        return found
    order = np.argsort(sums := reached[ends] - reached[starts])
    runs = order[np.minimum(np.searchsorted(sums[order], keys * (1 - 1e-11)), len(sums) - 1)]
    for i in np.flatnonzero(np.abs(sums[runs] - keys) < 1e-11 * keys).tolist():
        line, terms = lines[i], lines[starts[runs[i]] : ends[runs[i]]]
        digits = np.log10(1 + 3 * np.sqrt(line[line > 1])).sum()
        if digits > 2.5 + 2 * np.log10(len(lines)) and np.allclose(terms.sum(axis=0), line):
            found.append(i)
    return found
