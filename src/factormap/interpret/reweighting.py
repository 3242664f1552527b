"""Bootstrap samples, each as the moments of the same rows under other weights."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from factormap.core.batch import Array, Batch
from factormap.core.moments import Moments, summarise
from factormap.data.coder import Coder
from factormap.data.table import Chunk, Table
from factormap.engines import spark
from factormap.engines.folding import fold
from factormap.engines.local import each
from factormap.errors import DataError
from factormap.interpret.grouping import merge_groups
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
    merge = partial(merge_groups, Moments.merge)
    hands = fold(table, coder.names, partial(_deal, coder, seed), merge) or {}
    whole = reduce(Moments.merge, hands.values())
    parts = [hands[hand].aligned(whole.keys, len(whole.cross)) for hand in sorted(hands)]
    parts = [part.moved(part.shift - whole.shift) for part in parts]
    sums = {
        name: np.array([getattr(part, name) for part in parts])
        for name in ("sums", "squares", "cross")
    }
    return partial(_resample_hands, whole, np.array([part.sample.weight for part in parts]), sums)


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


def _deal(coder: Coder, seed: int, chunk: Chunk) -> dict[int, Moments]:
    """Each partition has its own stream, and a chunk draws from its own stretch of it."""
    batch, stream = coder.batch(chunk), np.random.PCG64([seed, spark.partition()])
    hands = (stream.advance(chunk.offset).random_raw(len(batch)) % HANDS).astype(np.intp)
    rows = np.split(np.argsort(hands, kind="stable"), np.cumsum(np.bincount(hands))[:-1])
    return {
        hand: summarise(batch.take(own, batch.weights)) for hand, own in enumerate(rows) if own.size
    }


def _resample_hands(
    whole: Moments, weights: Array, sums: dict[str, Array], random: np.random.Generator
) -> Moments:
    drawn = np.bincount(random.integers(len(weights), size=len(weights)), minlength=len(weights))
    totals: dict[str, Any] = {
        name: np.tensordot(drawn * 1.0, values, 1) for name, values in sums.items()
    }
    return replace(
        whole, sample=replace(whole.sample, weight=float(drawn @ weights)), absent={}, **totals
    )
