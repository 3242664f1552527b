"""Apply a plan to a chunk: weights, level codes and numbers, ready for the core."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from factormap.core.batch import (
    MISSING,
    MOST_LEVELS,
    Array,
    Batch,
    Block,
    Name,
    infinite,
    too_many_levels,
)
from factormap.data import counts
from factormap.data.binning import Distribution
from factormap.data.kinds import MOST_CODES, Profile
from factormap.data.plan import Plan, Variables, undeclared
from factormap.data.table import Chunk
from factormap.data.values import NUMERIC, Coded, as_levels, as_numbers, clipped
from factormap.data.weights import EMPTY, INCOMPLETE, ZERO_WEIGHT, Weights
from factormap.errors import DataError


def profile(chunk: Chunk, limits: dict[Name, int], weights: Weights) -> dict[Name, Profile]:
    """The profiles of some columns, over the rows that have weight."""
    kept = None if (found := weights(chunk)) is None else found > 0
    return {name: Profile.of(chunk.column(name), name, kept, most) for name, most in limits.items()}


class Reading(NamedTuple):
    """Some variables of a chunk, and what they say of its rows."""

    block: Block
    totals: Array | None
    """The rows' totals, in a table of counts."""
    gaps: dict[Name, Array]
    """The rows that casewise deletion sets aside, for each variable that they lack."""

    @property
    def unplaced(self) -> Array | None:
        """The rows that have no place on the axes, if there are any."""
        masks = list(self.gaps.values())
        if self.totals is not None and not self.totals.all():
            masks.append(self.totals == 0)
        return np.logical_or.reduce(masks) if masks else None

    def masses(self, weights: Array | None) -> Array | None:
        if self.totals is None:
            return weights
        return self.totals if weights is None else self.totals * weights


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
            coded = self.levels(chunk, name)
            count = len(coded.labels)
            if count > MOST_LEVELS:
                raise too_many_levels(name, coded.labels)
            if count > 255:
                codes = codes.astype(np.uint16, copy=False)
            has_gaps = clipped(coded, out=codes[q]).max(initial=0) == count
            levels[name] = [*coded.labels, MISSING] if has_gaps else coded.labels
        return Block(variables.numbers, chunk.matrix(variables.numbers), levels, codes)

    def levels(self, chunk: Chunk, name: Name) -> Coded:
        if name in self.plan.bins:
            return self.plan.bins[name].code(_finite(chunk, name))
        coded = as_levels(chunk.column(name), name)
        non_answers = self.plan.non_answers.get(name)
        if non_answers and self.plan.settings.missing not in ("auto", "category"):
            answers = [MISSING if level in non_answers else level for level in coded.labels]
            return as_levels(Coded(coded.codes, answers), name)
        return coded

    def read(self, chunk: Chunk, variables: Variables, totals: Array | None = None) -> Reading:
        """Code the variables, turn counts into profiles, and apply the rule on missing values."""
        plan, block = self.plan, self.block(chunk, variables)
        if plan.counts and block.names:
            block, totals = counts.as_profiles(block, plan, totals, chunk.offset)
        gaps = {}
        if plan.settings.missing in ("drop", "error") and variables is not plan.supplementary:
            described = set(plan.supplementary.names)
            gaps = {name: rows for name, rows in block.missing().items() if name not in described}
        if gaps and plan.settings.missing == "error":
            name, mask = next(iter(gaps.items()))
            raise DataError(
                f"Column {name!r} has missing values (NaN), first in row "
                f'{chunk.offset + mask.argmax() + 1:,}, and missing="error". Fill them in, or '
                "choose another value of `missing`."
            )
        return Reading(block, totals, gaps)

    def kept(
        self, chunk: Chunk, reading: Reading
    ) -> tuple[Array | None, Array | None, dict[str, int]]:
        """The rows that a fit uses (None for all), their weights, and counts of the others."""
        given = self.weights(chunk)
        weights, unplaced = reading.masses(given), reading.unplaced
        if unplaced is None and (weights is None or weights.all()):
            return None, weights, {}
        kept = np.ones(len(chunk), bool) if given is None else given > 0
        left_out = {ZERO_WEIGHT: len(chunk) - int(kept.sum())}
        for name, mask in reading.gaps.items():
            left_out[f"{INCOMPLETE} {name!r}"] = int((kept & mask).sum())
        if reading.totals is not None:
            left_out[EMPTY] = int((kept & (reading.totals == 0)).sum())
        if unplaced is not None:
            left_out[INCOMPLETE] = int((kept & unplaced).sum()) - left_out.get(EMPTY, 0)
            kept &= ~unplaced
        return kept, None if weights is None else weights[kept], left_out

    def batch(self, chunk: Chunk) -> Batch:
        plan = self.plan
        if plan.settings.groups:  # groups are compared with each other, supplementary ones too
            reading = self.read(chunk, plan.active + plan.supplementary)
            others, described = Block.empty(len(chunk)), plan.supplementary.names
        else:
            reading = self.read(chunk, plan.active)
            others, described = self.read(chunk, plan.supplementary, reading.totals).block, []
        crossed = reading.block
        kept, weights, left_out = self.kept(chunk, reading)
        if kept is not None:
            crossed, others = crossed.take(kept), others.take(kept)
        for column in plan.guesses:  # before the cross-products of so many levels are taken
            many = len(crossed.levels.get(column.name, ())) > 2 * MOST_CODES
            if many and column.type in NUMERIC and kept is None:
                raise undeclared(column)
        return Batch(crossed, others, weights, left_out, described)

    def distributions(
        self, chunk: Chunk, names: list[Name], most: float
    ) -> dict[Name, Distribution]:
        """The values of the columns that await their classes, over the rows that a fit uses."""
        casewise = self.plan.settings.missing == "drop"
        reading = self.read(chunk, self.plan.active if casewise else Variables())
        kept, weights, _ = self.kept(chunk, reading)
        rows = slice(None) if kept is None else kept
        return {name: Distribution.of(_finite(chunk, name)[rows], weights, most) for name in names}


def _finite(chunk: Chunk, name: Name) -> Array:
    values = as_numbers(chunk.column(name), name)
    if np.isinf(values).any():
        raise infinite(name, values)
    return values
