"""Label rows with their clusters a chunk at a time, on any engine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from factormap.cluster.partition import Examples, nearest, telling_rows
from factormap.cluster.reduction import addresses, cells_of
from factormap.coding.weights import Weights
from factormap.core.batch import Array
from factormap.core.projection import Surprises
from factormap.model.placing import Placed, Placer
from factormap.model.rows import NO_WEIGHTS, Rows
from factormap.sources.local import each
from factormap.sources.spark import SparkTable
from factormap.sources.table import Chunk
from factormap.sources.values import Coded


@dataclass(frozen=True)
class Labeller:
    """A row takes the label of its cell of a grid, if it has one, or else of the nearest centre."""

    centres: Array
    unit: float = 1.0
    level: int = 0
    addresses: Array | None = None
    """Sorted."""
    labels: Array | None = None

    def __call__(self, points: Array) -> Array:
        found = nearest(points, self.centres)
        if self.addresses is None or self.labels is None:
            return found
        own = addresses(cells_of(np.nan_to_num(points), self.unit), self.level)
        at = np.minimum(np.searchsorted(self.addresses, own), len(self.labels) - 1)
        return np.where((self.addresses[at] == own) & (found > 0), self.labels[at], found)

    def column(self, placed: Placed) -> Array:
        return self(placed.values)[:, None]


def label(rows: Rows, data: Any, labeller: Labeller, weights: Weights = NO_WEIGHTS) -> Any:
    """The rows that the `weights` ignore are in cluster 0."""
    table = rows.table(data, weights)
    placer = rows.placer(table, weights, False, False)
    if isinstance(table, SparkTable):
        return rows.on_spark(table, placer, ["cluster"], labeller.column, whole=True)
    surprises, labels = Surprises(), [np.empty(0, np.intp)]
    for placed in each(table, placer.names, placer):
        surprises.absorb(placed.surprises)
        labels.append(labeller(placed.values))
    rows.report(surprises)
    return np.concatenate(labels)


def coded(placer: Placer, labeller: Labeller, chunk: Chunk) -> Coded:
    """The clusters as levels."""
    labels = labeller(placer(chunk).values)
    return Coded(labels, [str(number) for number in range(len(labeller.centres) + 1)])


def examples(
    placer: Placer, labeller: Labeller, numbered: bool, chunk: Chunk
) -> tuple[Examples, Examples]:
    """Rows without labels go by their positions if they are `numbered`, which Spark's are not."""
    placed = placer(chunk)
    kept, index = placed.masses > 0, placed.labels
    if index is None and numbered:
        index = pd.RangeIndex(chunk.offset, chunk.offset + len(chunk))
    elif index is None:
        index = pd.Index(np.full(len(chunk), None))
    points = placed.values[kept]
    return telling_rows(points, index[kept], labeller(points), labeller.centres)


def merge_examples(
    first: tuple[Examples, Examples], second: tuple[Examples, Examples]
) -> tuple[Examples, Examples]:
    return first[0].merge(second[0]), first[1].merge(second[1])
