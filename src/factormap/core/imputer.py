"""The model that imputation leaves behind, which fills the gaps of any row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factormap.core.batch import MISSING, Array, Block, Key, Name, spans


@dataclass(frozen=True)
class Imputer:
    """A frozen model that completes each row on its own."""

    keys: list[Key]
    shift: Array
    centre: Array
    coefficients: Array
    """From a centred row to its coordinates."""
    loadings: Array
    """From the coordinates back to the row, shrinkage included."""
    bounded: bool = False
    """Whether imputed indicators are kept between 0 and 1."""

    @classmethod
    def by_means(cls, keys: list[Key], shift: Array, centre: Array) -> "Imputer":
        no_axes = np.empty((len(keys), 0))
        return cls(keys, shift, centre, no_axes, no_axes)

    @cached_property
    def _columns(self) -> dict[Name, dict[str | None, int]]:
        columns: dict[Name, dict[str | None, int]] = {}
        for j, (name, level) in enumerate(self.keys):
            columns.setdefault(name, {})[level] = j
        return columns

    def expand(self, block: Block) -> Array:
        """A block as shifted numbers and indicators, with NaN for its gaps."""
        table = np.zeros((len(block), len(self.keys)))
        used = [i for i, name in enumerate(block.names) if name in self._columns]
        at = [self._columns[block.names[i]][None] for i in used]
        table[:, at] = block.dense(slice(None))[:, used] - self.shift[at]
        for codes, (name, levels) in zip(block.codes, block.levels.items(), strict=True):
            if own := self._columns.get(name):
                rows = np.array([[float(level == key) for key in own] for level in levels])
                if MISSING in levels:
                    rows[levels.index(MISSING)] = np.nan
                table[:, list(own.values())] = rows.reshape(-1, len(own))[codes]
        return table

    def fill(self, table: Array, gaps: Array) -> Array:
        """The table with its `gaps` rebuilt.

        A row's coordinates f are those of its known cells, plus those of the gaps that f itself
        rebuilds: a small linear system, solved exactly.
        """
        rank = self.coefficients.shape[1]
        pairs = (self.coefficients[:, :, None] * self.loadings[:, None]).reshape(
            len(self.keys), rank**2
        )
        filled = np.empty_like(table)
        for rows in spans(*table.shape):
            missing = gaps[rows]
            known = np.where(missing, 0.0, table[rows] - self.centre) @ self.coefficients
            systems = np.eye(rank) - (missing @ pairs).reshape(len(known), rank, rank)
            coordinates = np.linalg.solve(systems, known[:, :, None])[:, :, 0]
            rebuilt = self.centre + coordinates @ self.loadings.T
            filled[rows] = np.where(missing, rebuilt, table[rows])
        for columns in self._columns.values() if self.bounded else []:
            if None not in columns:
                at = list(columns.values())
                cells = np.ix_(np.flatnonzero(gaps[:, at[0]]), np.array(at))
                shares = np.maximum(filled[cells], 1e-12)
                filled[cells] = shares / shares.sum(axis=1, keepdims=True)
        return filled

    def complete(self, block: Block) -> Array:
        table = self.expand(block)
        return self.fill(table, np.isnan(table))
