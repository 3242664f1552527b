"""Apply a plan to a chunk: weights, level codes and numbers, ready for the core."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from factormap.core.batch import MISSING, Array, Batch, Block, Name, infinite
from factormap.data.binning import Distribution
from factormap.data.kinds import MOST_CODES, MOST_LEVELS, Profile, too_many_levels
from factormap.data.plan import Plan, Variables, undeclared
from factormap.data.table import Chunk
from factormap.data.values import NUMERIC, Coded, as_levels, as_numbers, clipped
from factormap.errors import DataError, listing

ZERO_WEIGHT = "zero weight"
INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Weights:
    """The rows' weights: a column, an array as long as the table, or neither."""

    column: Name | None = None
    values: Array | None = None
    zero: dict[Name, list[str]] = field(default_factory=dict)
    """Levels whose rows have no weight."""

    @classmethod
    def of(cls, column: Name | None, given: Any, rows: int | None) -> "Weights":
        if given is None:
            return cls(column)
        if isinstance(given, Weights):
            return given
        if column is not None:
            raise DataError(f"Both `weights={column!r}` and `sample_weight` are given. Keep one.")
        try:
            values = np.asarray(given, dtype=float)
        except (TypeError, ValueError) as error:
            raise DataError(f"`sample_weight` must hold numbers ({error}).") from error
        weights = cls(None, values)
        weights.check_length(rows if rows is not None else values.size)
        return weights

    @property
    def names(self) -> list[Name]:
        return [*([] if self.column is None else [self.column]), *self.zero]

    def check_length(self, rows: int) -> None:
        if self.values is not None and self.values.shape != (rows,):
            raise DataError(
                f"`sample_weight` has shape {self.values.shape}, but needs one weight for each "
                "row of the table."
            )

    def __call__(self, chunk: Chunk) -> Array | None:
        weights = self._given(chunk)
        for name, levels in self.zero.items():
            coded = as_levels(chunk.column(name), name)
            kept = np.array([level not in levels for level in [*coded.labels, MISSING]], float)
            weights = kept[clipped(coded)] * (1.0 if weights is None else weights)
        return weights

    def _given(self, chunk: Chunk) -> Array | None:
        if self.values is not None:
            source, weights = "`sample_weight`", self.values[chunk.offset :][: len(chunk)]
            if len(weights) < len(chunk):
                self.check_length(chunk.offset + len(chunk))
        elif self.column is not None:
            source = f"The weight column {self.column!r}"
            weights = as_numbers(chunk.column(self.column), self.column)
        else:
            return None
        weights = np.array(weights, dtype=float)
        if len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
            wrong = np.flatnonzero(~((weights >= 0) & (weights < np.inf)))
            raise DataError(
                f"{source} has negative, missing or infinite values "
                f"({listing(weights[wrong[:6]].tolist())}; first in row "
                f"{chunk.offset + wrong[0] + 1:,}). Correct them; a weight of zero makes a row "
                "supplementary."
            )
        return weights


def profile(chunk: Chunk, limits: dict[Name, int], weights: Weights) -> dict[Name, Profile]:
    """The profiles of some columns, over the rows that have weight."""
    kept = None if (found := weights(chunk)) is None else found > 0
    return {name: Profile.of(chunk.column(name), name, kept, most) for name, most in limits.items()}


@dataclass(frozen=True)
class Coder:
    plan: Plan
    weights: Weights

    @property
    def names(self) -> list[Name]:
        return self.plan.active.names + self.plan.supplementary.names + self.weights.names

    def block(self, chunk: Chunk, variables: Variables) -> Block:
        codes = np.empty((len(variables.categoricals), len(chunk)), np.uint8)
        levels = {}
        for q, name in enumerate(variables.categoricals):
            coded = self._levels(chunk, name)
            count = len(coded.labels)
            if count > MOST_LEVELS:
                raise too_many_levels(name, coded.labels)
            if count > 255:
                codes = codes.astype(np.uint16, copy=False)
            has_gaps = clipped(coded, out=codes[q]).max(initial=0) == count
            levels[name] = [*coded.labels, MISSING] if has_gaps else coded.labels
        return Block(variables.numbers, chunk.matrix(variables.numbers), levels, codes)

    def _levels(self, chunk: Chunk, name: Name) -> Coded:
        if name in self.plan.bins:
            return self.plan.bins[name].code(_finite(chunk, name))
        return as_levels(chunk.column(name), name)

    def incomplete(self, block: Block, chunk: Chunk) -> Array | None:
        """The rows that casewise deletion sets aside, if any. Refuses gaps when so asked."""
        policy = self.plan.settings.missing
        if policy not in ("drop", "error") or not (masks := block.missing()):
            return None
        if policy == "error":
            name, mask = next(iter(masks.items()))
            raise DataError(
                f"Column {name!r} has missing values (NaN), first in row "
                f'{chunk.offset + mask.argmax() + 1:,}, and missing="error". Fill them in, or '
                "choose another value of `missing`."
            )
        return np.asarray(np.logical_or.reduce(list(masks.values())))

    def kept(
        self, chunk: Chunk, active: Block
    ) -> tuple[Array | None, Array | None, dict[str, int]]:
        """The rows that a fit uses (None for all), their weights, and counts of the others."""
        weights, incomplete = self.weights(chunk), self.incomplete(active, chunk)
        if incomplete is None and (weights is None or weights.all()):
            return None, weights, {}
        kept = np.ones(len(chunk), bool) if weights is None else weights > 0
        left_out = {ZERO_WEIGHT: len(chunk) - int(kept.sum())}
        if incomplete is not None:
            left_out[INCOMPLETE] = int((kept & incomplete).sum())
            for name, mask in active.missing().items():
                left_out[f"{INCOMPLETE} {name!r}"] = int((kept & mask).sum())
            kept &= ~incomplete
        return kept, None if weights is None else weights[kept], left_out

    def batch(self, chunk: Chunk) -> Batch:
        active, others = (
            self.block(chunk, side) for side in (self.plan.active, self.plan.supplementary)
        )
        kept, weights, left_out = self.kept(chunk, active)
        if kept is not None:
            active, others = active.take(kept), others.take(kept)
        for column in self.plan.guesses:  # before the cross-products of so many levels are taken
            many = len(active.levels.get(column.name, ())) > 2 * MOST_CODES
            if many and column.type in NUMERIC and kept is None:
                raise undeclared(column)
        return Batch(active, others, weights, left_out)

    def distributions(self, chunk: Chunk, names: list[Name]) -> dict[Name, Distribution]:
        """The values of the columns that await their classes, over the rows that a fit uses."""
        casewise = self.plan.settings.missing == "drop"
        active = self.block(chunk, self.plan.active) if casewise else Block.empty(len(chunk))
        kept, weights, _ = self.kept(chunk, active)
        rows = slice(None) if kept is None else kept
        return {name: Distribution.of(_finite(chunk, name)[rows], weights) for name in names}


def _finite(chunk: Chunk, name: Name) -> Array:
    values = as_numbers(chunk.column(name), name)
    if np.isinf(values).any():
        raise infinite(name, values)
    return values
