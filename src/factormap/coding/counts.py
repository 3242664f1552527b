"""Tables of counts: each row becomes its profile, and weighs as much as its total."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from factormap.coding.plan import Plan
from factormap.core.batch import Array, Block, Name
from factormap.errors import DataError


def as_profiles(
    block: Block, plan: Plan, totals: Array | None, offset: int, kept: Array | None = None
) -> tuple[Block, Array | None]:
    """Divide the counts by the rows' totals over the active counts, unless `totals` are given.

    Only the `kept` rows need hold counts.
    """
    counted = _among(block, plan.counts)
    _check(block, counted, offset, kept)
    active = counted & ~_among(block, plan.supplementary.numbers)
    if totals is None and active.any():
        own = block.numbers if active.all() else block.numbers[:, active]
        totals = np.asarray(own @ np.ones(own.shape[1]))
    factors = np.ones(len(block))
    if totals is not None:
        np.divide(1.0, totals, factors, where=totals > 0)
    numbers: Any = block.numbers
    if sparse.issparse(numbers):
        by_cell = np.repeat(factors, np.diff(numbers.indptr))
        cells = numbers.data * (by_cell if counted.all() else by_cell ** counted[numbers.indices])
        numbers = sparse.csr_array((cells, numbers.indices, numbers.indptr), numbers.shape)
    else:
        numbers = numbers.astype(float)
        np.multiply(numbers, factors[:, None], out=numbers, where=counted)
    for masses in plan.masses:
        _centre_on_own_margin(numbers, block.names, masses)
    return replace(block, numbers=numbers), totals


def _among(block: Block, names: list[Name]) -> Array:
    if names == block.names or not names:
        return np.full(len(block.names), bool(names))
    wanted = set(names)
    return np.array([name in wanted for name in block.names])


def _check(block: Block, counted: Array, offset: int, kept: Array | None) -> None:
    counts = block.numbers if counted.all() else block.numbers[:, counted]
    cells = counts.data if sparse.issparse(counts) else counts
    if not cells.size or (cells.min() >= 0 and cells.max() < np.inf):
        return
    stored = sparse.coo_array(counts.astype(float))
    sound = (stored.data >= 0) & (stored.data < np.inf)
    if (sound := sound if kept is None else sound | ~kept[stored.row]).all():
        return
    first = np.argmin(sound)
    name, value = block.names[np.flatnonzero(counted)[stored.col[first]]], stored.data[first]
    where = f"column {name!r}, row {offset + stored.row[first] + 1:,}"
    if value < 0:
        raise DataError(
            f"Negative values in data cannot be counts: {where} holds {value:g}. Correct it, or "
            "name the column in `numeric` if it is a measurement."
        )
    raise DataError(
        f"A count is missing or infinite: {where} holds {'NaN' if np.isnan(value) else value}. "
        "Write 0 for a cell that counts nothing."
    )


def _centre_on_own_margin(profiles: Array, names: list[Name], masses: dict[Name, float]) -> None:
    """Take out of one table's profiles each row's total in that table, but keep their means.

    What is left is how a row divides within the table, and not between the tables.
    """
    at = [j for j, name in enumerate(names) if name in masses]
    shares = np.array([masses[names[j]] for j in at])
    if shares.sum() > 0:
        profiles[:, at] -= np.outer(profiles[:, at].sum(axis=1) / shares.sum() - 1, shares)
