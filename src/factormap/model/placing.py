"""The pass that places rows on the axes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factormap.coding.coder import Coder
from factormap.coding.plan import Variables
from factormap.core.batch import MISSING, Array, Block, Key, Name
from factormap.core.projection import AnyProjection, Projection, Surprises
from factormap.sources.local import each
from factormap.sources.table import Chunk, Table
from factormap.sources.values import Coded, Type, as_levels, clipped, decode, to_series


@dataclass
class Placed:
    """Rows on the axes. A row that casewise deletion sets aside is NaN."""

    values: Array
    """The coordinates, then the squared distance if it was asked for."""
    weights: Array | None
    labels: pd.Index | None
    surprises: Surprises
    fitted: Array | None = None
    """The points that the explanatory columns give."""
    ignored: Array | None = None
    """The rows of `ignore_rows`, which results leave out."""

    @property
    def masses(self) -> Array:
        """The rows' weights, zero for a row that has no place."""
        return np.where(
            np.isnan(self.values[:, 0]), 0.0, 1.0 if self.weights is None else self.weights
        )

    def sums(self) -> Array:
        """The count, the weight, and weighted sums of the values and the squared coordinates."""
        masses = self.masses
        values = self.values if masses.all() else np.nan_to_num(self.values)
        totals = [np.count_nonzero(masses), masses.sum()]
        return np.concatenate([totals, masses @ values, masses @ values[:, :-1] ** 2])


@dataclass(frozen=True)
class Placer:
    """Places the rows of a chunk."""

    coder: Coder
    variables: Variables
    projection: AnyProjection
    distances: bool
    index: Name | None
    fitted: Projection | None = None

    @property
    def width(self) -> int:
        return self.projection.count + self.distances

    @property
    def names(self) -> list[Name]:
        index = [] if self.index is None else [self.index]
        read = self.coder.plan.settings.columns_of((self.variables + self._covariates).names)
        return list(dict.fromkeys(read + self.coder.weights.names + index))

    @property
    def _covariates(self) -> Variables:
        """Those that give the fitted points."""
        return (
            Variables(self.fitted.numbers, self.fitted.categoricals) if self.fitted else Variables()
        )

    def __call__(self, chunk: Chunk, whole: Array | None = None) -> Placed:
        """With `whole`, the values are written straight to their rows of that array."""
        reading = self.coder.read(chunk, self.variables)
        block, incomplete = reading.block, reading.unplaced
        if whole is None:
            values = np.empty((len(chunk), self.width))
        else:
            values = whole[chunk.offset : chunk.offset + len(chunk)]
        if incomplete is None:
            surprises = self.projection(block, values)
        else:
            complete = values[~incomplete]
            surprises = self.projection(block.take(~incomplete), complete)
            values[incomplete], values[~incomplete] = np.nan, complete
        if reading.empty is not None:
            known = self.coder.recoding.known
            unread = block.take(reading.empty).compacted().indicators
            new = (key for key in unread if key[1] not in (MISSING, *known.get(key[0], ())))
            surprises.absorb(Surprises({}, dict.fromkeys(new, 1), int(reading.empty.sum())))
        for name, items in self.coder.new_items(chunk, self.variables).items():
            surprises.absorb(Surprises({}, {(name, item): 1 for item in items}))
        labels = None if self.index is None else _labels(chunk, self.index)
        surprises.unfitted = self._unfitted(block, reading.gaps)
        fitted = None
        if self.fitted is not None:
            own = self.coder.block(chunk, self._covariates)
            gaps, fitted = self.coder.covariate_gaps(own), np.empty((len(chunk), self.fitted.count))
            self.fitted(own, fitted)
            fitted[np.logical_or.reduce([np.isnan(values[:, 0]), *gaps.values()])] = np.nan
            surprises.unfitted |= self._unfitted(own, gaps)
        masses = reading.masses(self.coder.weights(chunk))
        return Placed(values, masses, labels, surprises, fitted, reading.ignored)

    def _unfitted(self, block: Block, gaps: dict[Name, Array]) -> dict[Key, None]:
        return {
            (name, level): None
            for name, rows in gaps.items()
            if name in self.coder.plan.covariates.names
            for level in block.select([name]).take(rows).compacted().levels.get(name, [MISSING])
        }

    def sums(self, chunk: Chunk) -> Array:
        return self(chunk).sums()


def _labels(chunk: Chunk, name: Name) -> pd.Index:
    values = chunk.column(name)
    plain = chunk.table.types[name] in (Type.NUMBER, Type.TEXT, Type.DATE)
    if plain and not isinstance(values, Coded):
        own = values if isinstance(values, np.ndarray) else to_series(decode(values), exact=True)
        return pd.Index(own, name=name)
    coded = as_levels(values, name)
    return pd.Index(np.array([*coded.labels, None], dtype=object)[clipped(coded)], name=name)


def _whole(labels: pd.Index) -> pd.Index:
    """Row 12, not row 12.0, though SPSS and SAS store every number as a float."""
    whole = labels.dtype == float and ((abs(labels) < 1e18) & (labels == np.floor(labels))).all()
    return labels.astype(np.int64) if whole else labels


def place(table: Table, placer: Placer) -> Placed:
    """All the rows of a table."""
    whole = None if table.rows is None else np.empty((table.rows, placer.width))
    parts = list(each(table, placer.names, lambda chunk: placer(chunk, whole)))
    if whole is None:
        whole = np.concatenate([np.empty((0, placer.width)), *(part.values for part in parts)])
    placer.coder.weights.check_length(len(whole))
    surprises = Surprises()
    for part in parts:
        surprises.absorb(part.surprises)
    weights = [part.weights for part in parts if part.weights is not None]
    labels = [part.labels for part in parts if part.labels is not None]
    ignored = [part.ignored for part in parts if part.ignored is not None]
    fitted = [part.fitted for part in parts if part.fitted is not None]
    return Placed(
        whole,
        np.concatenate(weights) if weights else None,
        _whole(labels[0].append(labels[1:])) if labels else table.row_labels(),
        surprises,
        np.concatenate(fitted) if fitted else None,
        np.concatenate(ignored) if ignored else None,
    )
