"""Regularised iterative imputation (Josse and Husson).

A gap takes the value that the first S axes rebuild for it, each axis shrunk by (λ − σ²)/λ, where σ²
is the variance that the other axes put down to noise. The axes depend on the filled cells in turn,
so the two steps alternate to their fixed point. A missing answer is filled across its variable's
indicators, with values that sum to one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from factormap.core.batch import MISSING, Array, Batch, Block, Key, Name, spans
from factormap.core.covariance import Covariance, Margins
from factormap.core.parts import Dense
from factormap.core.rows import RowCovariance
from factormap.errors import DataError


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
    def by_means(cls, keys: list[Key], shift: Array, centre: Array) -> Imputer:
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


MOST_CELLS = 2**28
MOST_ROUNDS = 2000
STILL = 1e-10
"""The rounds end when no cell moves by this many standard deviations."""


Model = Callable[[Covariance], tuple[Array, Array, Array]]
"""From covariances to the active columns, their coefficients, and the axes' shrinkage."""


class Completed:
    """The active variables of a batch as one dense table, whose gaps start at the means."""

    def __init__(self, batch: Batch, observed: RowCovariance) -> None:
        self._batch, self._shares, margins = batch, observed.shares, observed.margins
        at = _imputed_columns(batch, margins)
        self._observed, self._tallies = margins, margins.tallies[at]
        self._is_level, self._observed_shares = ~margins.is_number[at], margins.centre[at]
        self._keys = [margins.keys[j] for j in at]
        self._shift = np.where(margins.is_number, margins.mean, 0.0)[at]
        self._table = Imputer.by_means(self._keys, self._shift, 0 * self._shift).expand(
            batch.crossed
        )
        gaps = np.isnan(self._table)
        known = np.maximum(self._shares @ ~gaps, np.finfo(float).tiny)
        means = self._shares @ np.where(gaps, 0.0, self._table) / known
        self._start = Imputer.by_means(self._keys, self._shift, means)
        self._incomplete = np.flatnonzero(gaps.any(axis=1))
        self._gaps = gaps[self._incomplete]
        self._fill(self._start)
        described = replace(batch, crossed=batch.crossed.select(batch.described))
        supplementary = batch.described or batch.others.width
        self._others = RowCovariance.of(described).parts if supplementary else []

    def covariance(self) -> RowCovariance:
        part = Dense(self._keys, self._table, self._shift, self._tallies, self._shares)
        observed = self._observed
        covariance = RowCovariance(observed.sample, self._shares, [part, *self._others])
        if observed.effects is not None:
            at = [observed.position[key] for key in covariance.margins.keys]
            covariance.margins = replace(covariance.margins, effects=observed.effects[:, at])
        return covariance

    def fill_by(self, frozen: Imputer) -> None:
        position = {key: j for j, key in enumerate(self._keys)}
        at = np.array([position[key] for key in frozen.keys])
        rows = frozen.complete(self._batch.crossed.take(self._incomplete))
        self._table[np.ix_(self._incomplete, at)] = rows + (frozen.shift - self._shift[at])

    def converge(self, model: Model) -> tuple[Imputer, bool]:
        """Alternate the axes and the gaps. Return the last model, and whether the gaps settled."""
        imputer, bounded, own = self._start, False, np.arange(len(self._keys))
        for _ in range(MOST_ROUNDS):
            covariance = self.covariance()
            centre, variance = covariance.margins.centre[own], covariance.margins.variance[own]
            if not bounded and self._astray(centre, variance):
                bounded = True
                self._fill(self._start)
                continue
            active, on_active, shrinkage = model(covariance)
            with_axes = covariance.times(active, on_active, own)
            coefficients = np.zeros_like(with_axes)
            coefficients[active] = on_active
            loadings = with_axes * shrinkage / (coefficients * with_axes).sum(axis=0)
            imputer = Imputer(self._keys, self._shift, centre, coefficients, loadings, bounded)
            if (self._fill(imputer) <= STILL * np.sqrt(variance))[active].all():
                return imputer, True
        return imputer, False

    def _astray(self, shares: Array, variances: Array) -> bool:
        """Where a whole region of the cloud lacks an answer, the linear fit can run out of bounds.

        A level's share then collapses, and the rounds must start again, within 0 and 1.
        """
        collapsed = shares < self._observed_shares / 2
        scattered = variances > 1.1 * shares * (1 - shares) + 1e-9
        return bool((collapsed | scattered)[self._is_level].any())

    def _fill(self, imputer: Imputer) -> Array:
        """Rebuild the gaps, and return how far each column's have moved."""
        before = self._table[self._incomplete]
        self._table[self._incomplete] = after = imputer.fill(before, self._gaps)
        return np.asarray(np.abs(after - before).max(axis=0, initial=0))


def _imputed_columns(batch: Batch, margins: Margins) -> list[int]:
    names = {*batch.crossed.names, *batch.crossed.levels}.difference(batch.described)
    at = [j for j, (name, level) in enumerate(margins.keys) if name in names and level != MISSING]
    if len(batch) * len(at) > MOST_CELLS:
        raise DataError(
            f'missing="impute" holds the table in memory, and {len(batch):,} rows × '
            f"{len(at):,} columns and categories pass its limit of {MOST_CELLS:,} cells. Fit "
            "a sample of the rows, which can then complete all the others."
        )
    if not at:
        raise DataError("Nothing is left to analyse: the active columns have no value.")
    return at
