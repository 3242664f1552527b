"""Bootstrap samples, each as the moments of the same rows under other weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import call
from typing import Any

import numpy as np
from scipy.linalg.blas import daxpy

from factormap.core.batch import Array, Batch
from factormap.core.moments import Moments, summarise
from factormap.core.threads import in_order
from factormap.data.coder import Coder
from factormap.data.table import Chunk, Table
from factormap.engines import spark
from factormap.engines.folding import fold
from factormap.engines.local import each
from factormap.errors import DataError
from factormap.methods.base import Analysis

MOST_ROWS = 20_000
"""More rows than this are dealt at random into `HANDS`, which are resampled in their place."""
HANDS = 200

Resample = Callable[[np.random.Generator], Moments]


def resampler(model: Analysis, table: Table, coder: Coder, seed: int) -> Resample:
    """Read the table once, and return what draws samples from it."""
    sample, counted = model._solution.margins.sample, model._counts_rows
    frequencies = counted and sample.weighted
    if table.distributed and frequencies:
        raise DataError("On Spark, `bootstrap` takes neither frequency weights nor counts.")
    if table.distributed or (sample.rows > MOST_ROWS and not frequencies):
        return _dealt(table, coder, seed)
    batch = Batch.stack(list(each(table, coder.names, coder.batch)))
    if coder.plan.settings.counts:
        return partial(_resample_counts, batch)
    return partial(_resample_rows, batch, counted)


def _dealt(table: Table, coder: Coder, seed: int) -> Resample:
    found = fold(table, coder.names, partial(_deal, coder, seed), _Hands.merge)
    hands = found.summarised() if found else {}
    whole = reduce(Moments.merge, hands.values())
    parts = []
    for hand in sorted(hands):  # one at a time, so that they are never held twice
        part = hands.pop(hand).aligned(whole.keys, len(whole.cross))
        parts.append(part.moved(part.shift - whole.shift))
    return partial(_resample_hands, whole, parts)


def _resample_rows(batch: Batch, counted: bool, random: np.random.Generator) -> Moments:
    """Draw the rows again; or the observations, where a weight counts them."""
    weights, rows = batch.weights, len(batch)
    if counted and weights is not None:
        drawn = random.multinomial(max(2, round(weights.sum())), weights / weights.sum()) * 1.0
    else:
        drawn = np.bincount(random.integers(rows, size=rows), minlength=rows) * (
            1.0 if weights is None else weights
        )
    return summarise(batch.take(np.flatnonzero(drawn), drawn))


def _resample_counts(batch: Batch, random: np.random.Generator) -> Moments:
    """Draw each cell of a contingency table from a Poisson law."""
    assert batch.weights is not None
    active, others = (
        random.poisson(block.dense(slice(None)) * batch.weights[:, None])
        for block in (batch.crossed, batch.others)
    )
    totals = np.maximum(active.sum(axis=1), 1)[:, None]
    blocks = (
        replace(batch.crossed, numbers=active / totals),
        replace(batch.others, numbers=others / totals),
    )
    return summarise(Batch(*blocks).take(np.flatnonzero(active.any(axis=1)), totals[:, 0] * 1.0))


@dataclass
class _Hands:
    """The summaries of the hands, or the calls that give them.

    A chunk's summaries can outweigh it many times, and several chunks wait at once. So they are
    taken only as they are merged.
    """

    due: dict[int, Callable[[], Moments]]
    moments: dict[int, Moments] = field(default_factory=dict)

    def summarised(self) -> dict[int, Moments]:
        self.moments, self.due = dict(self._each()), {}
        return self.moments

    def _each(self) -> Iterator[tuple[int, Moments]]:
        yield from self.moments.items()
        yield from zip(self.due, in_order(call, self.due.values()), strict=True)

    def merge(self, other: "_Hands") -> "_Hands":
        """In place."""
        held = self.summarised()
        for hand, own in other._each():
            held[hand] = held[hand].merge(own) if hand in held else own
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """No row leaves a Spark executor."""
        return _Hands, ({}, self.summarised())


def _summary(batch: Batch, rows: Array) -> Moments:
    """A replicate needs no moments of the rows that lack a supplementary number."""
    return replace(summarise(batch.take(rows, batch.weights)), absent={})


def _deal(coder: Coder, seed: int, chunk: Chunk) -> _Hands:
    """Each partition has its own stream, and a chunk draws from its own stretch of it."""
    batch, stream = coder.batch(chunk), np.random.PCG64([seed, spark.partition()])
    hands = (stream.advance(chunk.offset).random_raw(len(batch)) % HANDS).astype(np.intp)
    rows = np.split(np.argsort(hands, kind="stable"), np.cumsum(np.bincount(hands))[:-1])
    return _Hands({j: partial(_summary, batch, own) for j, own in enumerate(rows) if own.size})


def _resample_hands(whole: Moments, parts: list[Moments], random: np.random.Generator) -> Moments:
    drawn = np.bincount(random.integers(len(parts), size=len(parts)), minlength=len(parts))
    totals: dict[str, Any] = {}
    for name in "sums", "squares", "cross":
        total = np.zeros(getattr(whole, name).size)
        for j in np.flatnonzero(drawn):
            total = daxpy(getattr(parts[j], name).ravel(), total, a=drawn[j])
        totals[name] = total.reshape(getattr(whole, name).shape)
    weight = float(drawn @ [part.sample.weight for part in parts])
    return replace(whole, sample=replace(whole.sample, weight=weight), **totals)
