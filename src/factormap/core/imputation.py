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
from factormap.core.covariance import Covariance
from factormap.core.parts import Dense
from factormap.core.rows import RowCovariance
from factormap.errors import DataError

MOST_CELLS = 2**28
MOST_ROUNDS = 2000
STILL = 1e-10
"""The rounds end when no cell moves by this many standard deviations."""


@dataclass(frozen=True)
class Imputer:
    """A frozen model that completes each row on its own. Rank zero fills in the means."""

    keys: list[Key]
    shift: Array
    centre: Array
    coefficients: Array
    """From a centred row to its coordinates."""
    loadings: Array
    """From the coordinates back to the row, shrinkage included."""
    bounded: bool = False
    """Whether imputed indicators are kept between 0 and 1."""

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
        pairs = np.einsum("ja,jb->jab", self.coefficients, self.loadings).reshape(
            len(self.keys), rank**2
        )
        filled = np.empty_like(table)
        for rows in spans(*table.shape):
            missing = gaps[rows]
            known = np.where(missing, 0.0, table[rows] - self.centre) @ self.coefficients
            systems = np.eye(rank) - (missing @ pairs).reshape(len(known), rank, rank)
            coordinates = np.linalg.solve(systems, known[:, :, None])[:, :, 0]
            filled[rows] = np.where(
                missing, self.centre + coordinates @ self.loadings.T, table[rows]
            )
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


Model = Callable[[Covariance], tuple[Array, Array, Array]]
"""From covariances to the active columns, their coefficients, and the axes' shrinkage."""


def impute(
    batch: Batch, start: RowCovariance, model: Model, frozen: Imputer | None = None
) -> tuple[RowCovariance, Imputer, bool]:
    """The covariances of the completed table, the model that completes it, and if it converged."""
    margins, shares = start.margins, start.shares
    names = {*batch.crossed.names, *batch.crossed.levels}.difference(batch.described)
    imputed = [j for j, key in enumerate(margins.keys) if key[0] in names and key[1] != MISSING]
    if len(batch) * len(imputed) > MOST_CELLS:
        raise DataError(
            f'missing="impute" holds the table in memory, and {len(batch):,} rows × '
            f"{len(imputed):,} columns and categories pass its limit of {MOST_CELLS:,} cells. Fit "
            "a sample of the rows, which can then complete all the others."
        )
    if not imputed:
        raise DataError("Nothing is left to analyse: the active columns have no value.")
    keys, none = [margins.keys[j] for j in imputed], np.empty((len(imputed), 0))
    shift = np.where(margins.is_number, margins.mean, 0.0)[imputed]
    imputer = Imputer(keys, shift, np.zeros(len(keys)), none, none)
    table = imputer.expand(batch.crossed)
    gaps = np.isnan(table)
    known = np.maximum(shares @ ~gaps, np.finfo(float).tiny)
    imputer = replace(imputer, centre=shares @ np.where(gaps, 0.0, table) / known)
    incomplete = np.flatnonzero(gaps.any(axis=1))
    gaps = gaps[incomplete]
    table[incomplete] = means = imputer.fill(table[incomplete], gaps)
    levels, bounded, observed = ~margins.is_number[imputed], False, margins.centre[imputed]

    described = replace(batch, crossed=batch.crossed.select(batch.described))
    others = RowCovariance.of(described).parts if batch.described or batch.others.width else []

    def covariances() -> RowCovariance:
        part = Dense(keys, table, shift, margins.tallies[imputed], shares)
        return RowCovariance(margins.sample, shares, [part, *others], batch.watched)

    if frozen is not None:
        position = {key: j for j, key in enumerate(keys)}
        at = np.array([position[key] for key in frozen.keys])
        table[np.ix_(incomplete, at)] = frozen.complete(batch.crossed.take(incomplete)) + (
            frozen.shift - shift[at]
        )
        return covariances(), frozen, True
    own = np.arange(len(keys))
    for _ in range(MOST_ROUNDS):
        covariance = covariances()
        # Where a whole region of the cloud lacks an answer, the linear fit can run so far out of
        # bounds that a level's share collapses. The rounds then start again, within 0 and 1.
        share, variance = covariance.margins.centre[own], covariance.margins.variance[own]
        astray = (share < observed / 2) | (variance > 1.1 * share * (1 - share) + 1e-9)
        if not bounded and astray[levels].any():
            table[incomplete], bounded = means, True
            continue
        active, coefficients, shrinkage = model(covariance)
        with_axes = covariance.times(active, coefficients, own)
        spread = np.zeros_like(with_axes)
        spread[active] = coefficients
        loadings = with_axes * shrinkage / (spread * with_axes).sum(axis=0)
        imputer = Imputer(keys, shift, covariance.margins.centre[own], spread, loadings, bounded)
        before = table[incomplete]
        table[incomplete] = after = imputer.fill(before, gaps)
        moved = np.abs(after - before).max(axis=0, initial=0)[active]
        if (moved <= STILL * np.sqrt(covariance.margins.variance[active])).all():
            return covariances(), imputer, True
    return covariances(), imputer, False
