"""Rows as the core sees them: a matrix of numbers and a matrix of level codes."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from factormap.errors import DataError, listing

type Array = NDArray[Any]
type Name = Hashable
type Key = tuple[Name, str | None]
"""A column of the analysed table: (number, None), or (variable, level) for an indicator."""

MOST_LEVELS = 50_000
"""The limit on the levels of one variable, whose codes then fit in two bytes."""

MISSING = "(missing)"
"""The level of a missing answer. (number, MISSING) is the indicator of that number's gaps."""


@dataclass(frozen=True)
class Block:
    """Some variables of some rows.

    `numbers` is rows × `names`: an array of any real dtype and memory order with NaN for a gap, or
    a finite CSR array. It may be a view of the user's data, so nothing writes to it. `codes` is
    variables × rows, unsigned; a code is a position in that variable's entry of `levels`.
    """

    names: list[Name]
    numbers: Any
    levels: dict[Name, list[str]]
    codes: Array

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @classmethod
    def empty(cls, rows: int) -> Block:
        return cls([], np.empty((rows, 0)), {}, np.empty((0, rows), np.uint8))

    @property
    def indicators(self) -> list[Key]:
        return [(name, level) for name, levels in self.levels.items() for level in levels]

    @property
    def sizes(self) -> Array:
        return np.array([len(levels) for levels in self.levels.values()], dtype=np.intp)

    @property
    def width(self) -> int:
        return len(self.names) + int(self.sizes.sum())

    def select(self, names: Iterable[Name]) -> Block:
        """Those of these variables that the block has, the numbers in the order given."""
        position = {name: j for j, name in enumerate(self.names)}
        wanted = dict.fromkeys(names)
        numbers = [name for name in wanted if name in position]
        levels = {name: found for name, found in self.levels.items() if name in wanted}
        matrix = self.numbers[:, [position[name] for name in numbers]]
        return Block(numbers, matrix, levels, self.codes[[name in wanted for name in self.levels]])

    def dense(self, rows: slice) -> Array:
        numbers = self.numbers[rows]
        return np.asarray(numbers.toarray() if sparse.issparse(numbers) else numbers)

    def compacted(self) -> Block:
        """Without the levels that no row has."""
        codes, levels = self.codes, {}
        for q, (name, found) in enumerate(self.levels.items()):
            used = np.bincount(self.codes[q], minlength=len(found)) > 0
            levels[name] = list(compress(found, used))
            if not used.all():
                codes = codes.copy() if codes is self.codes else codes
                codes[q] = (np.cumsum(used) - 1)[codes[q]]
        return replace(self, levels=levels, codes=codes)

    @classmethod
    def stack(cls, blocks: list[Block]) -> Block:
        """Blocks of the same variables, one under the other. Levels are matched by label."""
        if len(blocks) == 1:
            return blocks[0]
        levels = {
            name: list(dict.fromkeys(level for block in blocks for level in block.levels[name]))
            for name in blocks[0].levels
        }
        codes = np.empty((len(levels), sum(map(len, blocks))), np.uint16)
        for q, (name, found) in enumerate(levels.items()):
            if len(found) > MOST_LEVELS + 1:
                raise too_many_levels(name, found)
            code = {level: k for k, level in enumerate(found)}
            recoded = [
                np.array([code[k] for k in b.levels[name]], "u2")[b.codes[q]] for b in blocks
            ]
            codes[q] = np.concatenate(recoded)
        return cls(blocks[0].names, np.vstack([block.numbers for block in blocks]), levels, codes)

    def take(self, rows: Array | slice) -> Block:
        if isinstance(rows, slice):
            codes = np.ascontiguousarray(self.codes[:, rows])
        else:  # several times faster than indexing
            codes = self.codes.take(np.flatnonzero(rows) if rows.dtype == bool else rows, axis=1)
        return replace(self, numbers=self.numbers[rows], codes=codes)

    def gaps(self) -> Array:
        """Where numbers are missing.

        Clean data never pay for this scan: callers come here once a sum of theirs is not finite.
        That makes it the place where infinities are caught.
        """
        if sparse.issparse(self.numbers):
            return np.empty((len(self), 0), bool)
        for j in np.flatnonzero(np.isinf(self.numbers).any(axis=0)):
            raise infinite(self.names[j], self.numbers[:, j])
        return np.asarray(np.isnan(self.numbers))

    def missing(self) -> dict[Name, Array]:
        """For each variable with gaps, the mask of the rows that lack it."""
        gaps = self.gaps()
        masks = {self.names[j]: gaps[:, j] for j in np.flatnonzero(gaps.any(axis=0))}
        for codes, (name, levels) in zip(self.codes, self.levels.items(), strict=True):
            if MISSING in levels and (mask := codes == levels.index(MISSING)).any():
                masks[name] = mask
        return masks


@dataclass(frozen=True)
class Batch:
    """Weighted rows. The `crossed` variables are multiplied with all; `others` only with those."""

    crossed: Block
    others: Block
    weights: Array | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rows were set aside before this batch was made, by reason."""

    described: list[Name] = field(default_factory=list)
    """The crossed variables that are supplementary, as all the others are."""

    def __len__(self) -> int:
        return len(self.crossed)

    @property
    def watched(self) -> list[Name]:
        """The supplementary numbers, which are described over their own rows."""
        crossed = [name for name in self.described if name not in self.crossed.levels]
        return crossed + self.others.names

    def lacks(self, name: Name) -> Array:
        """The mask of the rows in which a number is missing."""
        block = self.others if name in self.others.names else self.crossed
        return np.asarray(np.isnan(block.numbers[:, block.names.index(name)]))

    def take(self, rows: Array, weights: Array | None) -> Batch:
        """Some rows, with their entries of these `weights`."""
        own = None if weights is None else weights[rows]
        return Batch(self.crossed.take(rows), self.others.take(rows), own, {}, self.described)

    @classmethod
    def stack(cls, batches: list[Batch]) -> Batch:
        weights = [batch.weights for batch in batches if batch.weights is not None]
        return cls(
            Block.stack([batch.crossed for batch in batches]),
            Block.stack([batch.others for batch in batches]),
            np.concatenate(weights) if weights else None,
            dict(sum((Counter(batch.left_out) for batch in batches), Counter())),
            batches[0].described,
        )


def spans(rows: int, width: int) -> list[slice]:
    """Ranges of rows that fit in cache, yet are tall enough to keep BLAS efficient."""
    step = 1024 if width > 512 else 2**17 // max(width, 8)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def infinite(name: Name, values: Array) -> DataError:
    return DataError(
        f"Column {name!r} holds an infinite value ({values[np.isinf(values)][0]}). Correct it, or "
        "make it missing."
    )


def too_many_levels(name: Name, levels: list[str]) -> DataError:
    return DataError(
        f"Column {name!r} has more than {MOST_LEVELS:,} categories, the limit for one variable "
        f"({listing(levels, 3)}). If it is free text or an identifier, name it in `ignore` or "
        "`index`; otherwise group its levels."
    )
