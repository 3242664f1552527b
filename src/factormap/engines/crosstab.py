"""The contingency table of two categorical columns, counted on any engine."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from factormap.core.batch import MOST_LEVELS, Array, Name, too_many_levels
from factormap.data.table import Chunk, Table
from factormap.data.values import as_levels, clipped, natural_key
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

    @classmethod
    def of(cls, names: tuple[Name, Name], weights: Weights, chunk: Chunk) -> "Crosstab":
        down, across = (as_levels(chunk.column(name), name) for name in names)
        cells, given = np.array([clipped(down), clipped(across)], np.intp), weights(chunk)
        complete = (cells[0] < len(down.labels)) & (cells[1] < len(across.labels))
        counts = np.ones(len(chunk)) if given is None else given
        found = cls(
            names,
            (down.labels, across.labels),
            cells[:, complete],
            counts[complete],
            int((~complete).sum()),
        )
        return found._summed()

    def _summed(self) -> "Crosstab":
        for name, levels in zip(self.names, self.levels, strict=True):
            if len(levels) > MOST_LEVELS:
                raise too_many_levels(name, levels)
        matrix = self.matrix().tocoo()
        return replace(self, cells=np.array(matrix.coords, np.intp), counts=matrix.data)

    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.counts, tuple(self.cells)), tuple(map(len, self.levels)))

    def relabelled(self, rows: list[str], columns: list[str]) -> "Crosstab":
        """Over these levels, which include all that have a count."""
        cells = [
            pd.Index(new, dtype=object).get_indexer(old)[codes]
            for new, old, codes in zip((rows, columns), self.levels, self.cells, strict=True)
        ]
        return replace(self, levels=(rows, columns), cells=np.array(cells, np.intp))

    def merge(self, other: "Crosstab") -> "Crosstab":
        rows, columns = (
            list(dict.fromkeys(a + b)) for a, b in zip(self.levels, other.levels, strict=True)
        )
        a, b = self.relabelled(rows, columns), other.relabelled(rows, columns)
        both = np.hstack([a.cells, b.cells]), np.concatenate([a.counts, b.counts])
        return Crosstab(self.names, a.levels, *both, a.incomplete + b.incomplete)._summed()


def crosstab(table: Table, names: tuple[Name, Name], weights: Weights) -> Crosstab:
    """The levels that occur, in declared order or else sorted naturally."""
    table.settle([*names, *weights.names])
    found = fold(
        table, [*names, *weights.names], partial(Crosstab.of, names, weights), Crosstab.merge
    )
    if found is None:
        raise no_rows()
    counted = found.counts > 0
    found = replace(found, cells=found.cells[:, counted], counts=found.counts[counted])
    return ordered(found, [table.declared_levels(name) or [] for name in names])


def ordered(found: Crosstab, declared: list[list[str]]) -> Crosstab:
    sides = []
    for levels, codes, order in zip(found.levels, found.cells, declared, strict=True):
        used = {levels[code] for code in np.unique(codes).tolist()}
        first = [level for level in dict.fromkeys(order) if level in used]
        sides.append(first + sorted(used.difference(first), key=natural_key))
    return found.relabelled(*sides)
