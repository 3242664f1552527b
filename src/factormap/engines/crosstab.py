"""The contingency table of two categorical columns, counted on any engine."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from factormap.core.batch import MISSING, MOST_LEVELS, Array, Name, too_many_levels
from factormap.data.recoding import Recoding
from factormap.data.table import Chunk, Table
from factormap.data.values import clipped, is_gap, natural_key, renamed
from factormap.data.weights import Weights
from factormap.engines.folding import fold
from factormap.engines.planning import no_rows


@dataclass(frozen=True)
class Crosstab:
    """The cells that are not empty. Tables merge by label."""

    names: tuple[Name, Name]
    """The variables whose levels are the rows and the columns."""
    levels: tuple[list[str], list[str]]
    cells: Array
    """2 × cells: the row and the column of each."""
    counts: Array
    incomplete: int
    """The records that lack either variable."""
    squares: Array
    """Each cell's Σw²."""
    whole: bool
    """Whether every weight is a whole number, and so a count."""

    @classmethod
    def of(
        cls, names: tuple[Name, Name], weights: Weights, recoding: Recoding, chunk: Chunk
    ) -> "Crosstab":
        down, across = (
            renamed(recoding.levels(chunk, name), lambda level: MISSING if is_gap(level) else level)
            for name in names
        )
        given, levels = weights(chunk), (down.labels, across.labels)
        shape = len(down.labels) + 1, len(across.labels) + 1  # the last of each is for the gaps
        flat = clipped(down).astype(np.intp) * shape[1] + clipped(across).astype(np.intp)
        cells, records, *sums = _tallied(flat, [] if given is None else [given, given**2], shape)
        complete = (cells[0] < shape[0] - 1) & (cells[1] < shape[1] - 1)
        counts, squares = (own[complete] * 1.0 for own in sums or (records, records))
        incomplete, whole = int(records[~complete].sum()), given is None or not (given % 1).any()
        return cls(names, levels, cells[:, complete], counts, incomplete, squares, whole)._checked()

    @property
    def size(self) -> float:
        """The N at which χ² has its usual mean under independence (Rao and Scott's first order)."""
        total = float(self.counts.sum())
        if self.whole:
            return total
        spreads = []
        for codes in self.cells:
            weights, squares = (np.bincount(codes, own) for own in (self.counts, self.squares))
            used = weights > 0
            spreads.append(squares[used] @ (total / weights[used] - 1) / max(used.sum() - 1, 1))
        return float(total**2 * self.squares.sum() / (np.prod(spreads) or np.nan))

    def _checked(self) -> "Crosstab":
        for name, levels in zip(self.names, self.levels, strict=True):
            if len(levels) > MOST_LEVELS:
                raise too_many_levels(name, levels)
        return self

    def relabelled(self, rows: list[str], columns: list[str]) -> "Crosstab":
        """Over these levels, which include all that have a count."""
        cells = np.empty_like(self.cells)
        for side, levels in enumerate([rows, columns]):
            position = {level: k for k, level in enumerate(levels)}
            recode = np.array([position.get(level, -1) for level in self.levels[side]], np.intp)
            cells[side] = recode[self.cells[side]]
        return replace(self, levels=(rows, columns), cells=cells)

    def merge(self, other: "Crosstab") -> "Crosstab":
        rows, columns = (
            list(dict.fromkeys(a + b)) for a, b in zip(self.levels, other.levels, strict=True)
        )
        a, b = self.relabelled(rows, columns)._checked(), other.relabelled(rows, columns)
        down, across = np.hstack([a.cells, b.cells])
        both = [np.append(a.counts, b.counts), np.append(a.squares, b.squares)]
        shape = len(rows), len(columns)
        cells, _, counts, squares = _tallied(down * len(columns) + across, both, shape)
        incomplete = a.incomplete + b.incomplete
        return Crosstab(self.names, a.levels, cells, counts, incomplete, squares, a.whole & b.whole)


def _tallied(flat: Array, values: list[Array], shape: tuple[int, int]) -> list[Array]:
    """From the flat positions of records: the cells that occur, their records and their sums."""
    if shape[0] * shape[1] <= 4 * len(flat):
        cells = np.arange(shape[0] * shape[1])
    else:
        cells, flat = np.unique(flat, return_inverse=True)
    records = np.bincount(flat, minlength=len(cells))
    seen, sums = records > 0, (np.bincount(flat, own, len(cells)) for own in values)
    at = np.array(np.divmod(cells[seen], max(shape[1], 1)))
    return [at, records[seen], *(own[seen] for own in sums)]


def crosstab(
    table: Table, names: tuple[Name, Name], weights: Weights, recoding: Recoding
) -> Crosstab:
    """The levels that occur, in declared order or else sorted naturally."""
    table.settle([*names, *weights.names])
    found = fold(
        table,
        [*names, *weights.names],
        partial(Crosstab.of, names, weights, recoding),
        Crosstab.merge,
    )
    if found is None:
        raise no_rows()
    counted = found.counts > 0
    found = replace(
        found,
        cells=found.cells[:, counted],
        counts=found.counts[counted],
        squares=found.squares[counted],
    )
    return ordered(found, [table.declared_levels(name) or [] for name in names])


def ordered(found: Crosstab, declared: list[list[str]]) -> Crosstab:
    sides = []
    for levels, codes, order in zip(found.levels, found.cells, declared, strict=True):
        used = {levels[code] for code in set(codes.tolist())}
        first = [level for level in dict.fromkeys(order) if level in used]
        sides.append(first + sorted(used.difference(first), key=natural_key))
    return found.relabelled(*sides)
