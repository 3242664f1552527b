"""What a table of counts holds: counts, shares, measurements, or its own margins."""

import operator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from factormap.core.batch import Array, Name
from factormap.data import marginals
from factormap.data.plan import Plan
from factormap.data.table import Chunk, Table
from factormap.data.values import as_levels, clipped
from factormap.data.weights import Weights
from factormap.engines.folding import fold
from factormap.errors import Note, note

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
    names = [*plan.counts, *weights.names, *([] if plan.index is None else [plan.index])]
    look, percentages = partial(_oddities, plan.counts, weights), False
    if table.distributed:
        found = fold(table, names, look, operator.or_)
    elif (head := next(table.chunks(names, HEAD + 1), None)) is None:
        return plan
    else:
        found = look(head)
        if len(head) * len(active) <= MOST_CELLS:
            percentages = _check_head(head, table, plan, weights, whole and len(head) <= HEAD)
    if found is None:
        return plan

    fractional, negative = found[:, :-1]
    shares = fractional[: len(active)].any()
    odd = (negative | (fractional & ~shares))[len(active) :]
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
    cells: Any = head.matrix(plan.active.numbers)
    cells = np.asarray(cells.toarray() if sparse.issparse(cells) else cells, dtype=float)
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
    marginals.check(cells, rows, plan.active.numbers, plan.settings.active or ())
    sides = [cells, cells.T] if whole else [cells]
    return any(
        len(lines) > 1 and (np.abs(lines.sum(axis=1) - 100) <= min(lines.shape[1] // 2, 4)).all()
        for lines in sides
    )
