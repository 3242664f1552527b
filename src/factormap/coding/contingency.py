"""What a table of counts holds: counts, shares, measurements, or its own margins."""

import operator
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from factormap.coding.multiple import not_counted
from factormap.coding.plan import Plan
from factormap.coding.weights import Weights
from factormap.core.batch import Array, Name
from factormap.errors import DataError, Note, listing, note
from factormap.sources.folding import fold
from factormap.sources.table import Chunk, Table
from factormap.sources.values import as_levels, clipped

HEAD = 1000
"""The rows by which a table of counts is judged. In a longer one, no row is taken for a margin."""

MOST_CELLS = 2**22

NO_BASE = (
    "The table holds shares or weighted sums, not counts, so it has no tests. Give the number of "
    "observations behind it in `base`."
)


def with_counts(table: Table, plan: Plan, weights: Weights, whole: bool) -> Plan:
    """The plan of a CA, once its cells have been looked at."""
    settings, active = plan.settings, plan.active.numbers
    if settings.tallied:
        return replace(plan, size=settings.base)
    for name in (own for own in plan.counts if own not in table.types):
        raise not_counted(name)
    names = [*plan.counts, *weights.names, *([] if plan.index is None else [plan.index])]
    look, percentages = partial(_oddities, plan.counts, weights), False
    if table.distributed:
        found = fold(table, names, look, operator.or_)
    elif (head := next(table.chunks(names, HEAD + 1), None)) is None:
        return plan
    else:
        found = look(head)
        if len(head) * len(active) <= MOST_CELLS and not table.sparse:
            percentages = _check_head(head, table, plan, weights, whole and len(head) <= HEAD)
    if found is None:
        return plan

    fractional, negative = found[:, :-1]
    shares = fractional[: len(active)].any()
    named = np.array(
        [bool(MEASUREMENT.fullmatch(str(name))) for name in plan.counts[len(active) :]], bool
    )
    odd = named | (negative | (fractional & ~shares))[len(active) :]
    measured = [plan.counts[len(active) + j] for j in np.flatnonzero(odd).tolist()]
    notes = [note("Read as measurements, not as counts", measured)] * bool(measured)
    size = settings.base
    if size is None and (shares or percentages or found[0, -1]):
        size, notes = np.nan, [*notes, Note(NO_BASE)]
    counts = [name for name in plan.counts if name not in measured] if measured else plan.counts
    return replace(plan, counts=counts, size=size, notes=plan.notes + notes)


def _oddities(names: list[Name], weights: Weights, chunk: Chunk) -> Array:
    """Which columns hold a fraction, and which a negative value. The last is the weights."""
    cells: Any = chunk.matrix(names)
    found, given = np.zeros((2, len(names) + 1), bool), weights(chunk)
    values = cells.data if sparse.issparse(cells) else cells
    with np.errstate(invalid="ignore"):
        fractional = np.abs(values - np.rint(values)) > 1e-12 * np.abs(values)
    for flags, odd in zip(found, (fractional, values < 0), strict=True):
        flags[cells.indices[odd] if sparse.issparse(cells) else np.flatnonzero(odd.any(0))] = True
    found[0, -1] = given is not None and (given % 1).any()
    return found


def _check_head(head: Chunk, table: Table, plan: Plan, weights: Weights, whole: bool) -> bool:
    """Refuse margins, and say whether the rows or the columns are percentages."""
    cells = np.asarray(head.matrix(plan.active.numbers), dtype=float)
    if not ((cells >= 0) & (cells < np.inf)).all():
        return False  # the fit names the cell
    labels: Array = np.arange(1, len(head) + 1).astype(object)
    if plan.index is not None:
        coded = as_levels(head.column(plan.index), plan.index)
        labels = np.array([*coded.labels, None], dtype=object)[clipped(coded)]
    elif (own := table.row_labels()) is not None:
        labels = own[: len(head)].get_level_values(-1).to_numpy(object)
    if (given := weights(head)) is not None:
        cells, labels = cells[given > 0], labels[given > 0]
    rows = labels.tolist() if whole else None
    _check_margins(cells, rows, plan.active.numbers, plan.settings.active or ())
    sides = [cells, cells.T] if whole else [cells]
    return any(
        len(lines) > 1 and (np.abs(lines.sum(axis=1) - 100) <= min(lines.shape[1] // 2, 4)).all()
        for lines in sides
    )


TOTAL = (
    r"(sub[- ]?|grand |row |column )?tota(ls?|le|ux)|sum|summe|somme|(ins)?gesamt|ensemble"
    r"|all|overall|sigma|average"
)
PLAIN_TOTAL = re.compile(
    rf"({TOTAL})( (sample|respondents|adults|population|général|market))?\W*", re.IGNORECASE
)
ANY_TOTAL = re.compile(rf"(?<![a-z])({TOTAL})(?![a-z])", re.IGNORECASE)
NET = re.compile(r"\bnett?\b|\b(top|bottom)[ -]?\d\b|\b[tb][23]b\b|^any ", re.IGNORECASE)
BASE = re.compile(
    r"\b(bases?|basis|sample|respondents|n|total|count|effectifs?|fallzahl)\b", re.IGNORECASE
)
MEASUREMENT = re.compile(
    r"(.*[\W_])?(mean|avg|average|median)([\W_].*)?"
    r"|age|depth|altitude|elevation|temp(erature)?|price|income|year|height|distance|ph",
    re.IGNORECASE,
)

MOST_SEARCHED = 100
"""Among so many lines, every run of neighbours is tried as the terms of a subtotal."""


def _check_margins(
    counts: Array, rows: Sequence[object] | None, columns: list[Name], vouched: Collection[Name]
) -> None:
    """Refuse marginal columns that are not `vouched` for, and rows if these are all the `rows`."""
    found = [columns[j] for j in _marginal(counts.T, columns) if columns[j] not in vouched]
    if found:
        raise DataError(
            f"Column {listing(found)} is the total of the others, or a subtotal, net or base, and "
            "would count them twice. Name it in `ignore` or `supplementary`; or list the `active` "
            "columns if it is a category like them."
        )
    if rows is not None and (found := [rows[i] for i in _marginal(counts, rows)]):
        which = "The last row" if found == [rows[-1]] else "Row"
        raise DataError(
            f"{which} {listing(found)} is the total of the others, or a subtotal, net or base, and "
            "would count them twice. Leave it out, or give it no weight (--supplementary-rows)."
        )


def _marginal(lines: Array, labels: Sequence[object]) -> list[int]:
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
    base, plain, net = BASE.search(name), PLAIN_TOTAL.fullmatch(name), NET.search(name)
    if not (base or net or ANY_TOTAL.search(name)):
        return False
    line, others = lines[i], np.delete(lines, i, axis=0)
    below = (others <= line).all(axis=1)
    if base and _is_far_above(line, others):
        return True
    if net and below.sum() > (0 if "NET" in name else 1):
        return True
    if not ANY_TOTAL.search(name):
        return bool(re.match(r"(?i)((un)?weighted )?base\b", name) and below.mean() >= 0.6)
    # A total of percentages is a mean of the others.
    between = ((others.min(axis=0) <= line) & (line <= others.max(axis=0))).all()
    central = np.abs(line - others.mean(axis=0)).sum() < min(
        0.5 * others.std(axis=0).sum(), 0.2 * line.sum()
    )
    if plain and (below.mean() > 0.5 or (between and central)):
        return True
    sums = np.cumsum(lines[:i][::-1], axis=0)[1:], np.cumsum(lines[i + 1 :], axis=0)[1:]
    misses = np.abs(np.vstack([*sums, others.sum(axis=0)]) - line).sum(axis=1)
    return bool(misses.min() <= 0.03 * line.sum())


def _is_far_above(line: Array, others: Array) -> bool:
    """A base bounds all the other lines, but for a total or another base."""
    sums, below = others.sum(axis=1), (others <= line).all(axis=1)
    return bool((~below).sum() <= 1 < below.sum() and line.sum() > 2 * np.median(sums))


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
