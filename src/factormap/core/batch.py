"""Rows as the core sees them: a matrix of numbers and a matrix of level codes."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from factormap.errors import DataError

Array: TypeAlias = NDArray[Any]
Name: TypeAlias = Hashable
Key: TypeAlias = tuple[Name, str | None]
"""A column of the analysed table: (number, None), or (variable, level) for an indicator."""

MISSING = "(missing)"
"""The level of a missing answer. (number, MISSING) is the indicator of that number's gaps."""


@dataclass(frozen=True)
class Block:
    """Some variables of some rows.

    `numbers` is rows × `names`, in any real dtype and memory order, with NaN for a gap. It may be
    a view of the user's data, so nothing writes to it. `codes` is variables × rows, unsigned; a
    code is a position in that variable's entry of `levels`.
    """

    names: list[Name]
    numbers: Array
    levels: dict[Name, list[str]]
    codes: Array

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @classmethod
    def empty(cls, rows: int) -> "Block":
        return cls([], np.empty((rows, 0)), {}, np.empty((0, rows), np.uint8))

    @property
    def indicators(self) -> list[Key]:
        return [(name, level) for name, levels in self.levels.items() for level in levels]

    @property
    def sizes(self) -> Array:
        return np.array([len(levels) for levels in self.levels.values()], dtype=np.intp)

    def take(self, rows: Array | slice) -> "Block":
        codes = np.ascontiguousarray(self.codes[:, rows])
        return replace(self, numbers=self.numbers[rows], codes=codes)

    def gaps(self) -> Array:
        """Where numbers are missing.

        Clean data never pay for this scan: callers come here once a sum of theirs is not finite.
        That makes it the place where infinities are caught.
        """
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

    def __len__(self) -> int:
        return len(self.crossed)


def spans(rows: int, width: int) -> list[slice]:
    """Ranges of rows that fit in cache, yet are tall enough to keep BLAS efficient."""
    step = max(1024, 2**17 // max(width, 8))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def infinite(name: Name, values: Array) -> DataError:
    return DataError(
        f"Column {name!r} holds an infinite value ({values[np.isinf(values)][0]}). Correct it, or "
        "make it missing."
    )
