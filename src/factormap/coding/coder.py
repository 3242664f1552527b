"""Apply a plan to a chunk: weights, level codes and numbers, ready for the core."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from factormap.coding import counts, doubts
from factormap.coding.bins import Distribution
from factormap.coding.kinds import Profile
from factormap.coding.plan import Plan, Variables, undeclared
from factormap.coding.recoding import WORDED, Recoding, steps_of
from factormap.coding.weights import EMPTY, IGNORED, INCOMPLETE, ZERO_WEIGHT, Weights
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
from factormap.core.covariance import Margins, MomentCovariance
from factormap.core.moments import Moments
from factormap.errors import DataError, listing
from factormap.sources.table import Chunk, Table
from factormap.sources.values import MOST_CODES, NUMERIC, Coded, Type, clipped, is_gap, renamed


def profile(
    chunk: Chunk, limits: dict[Name, int], weights: Weights, recoding: Recoding
) -> dict[Name, Profile]:
    """The profiles of some columns, over the rows that have weight."""
    kept = None if (found := weights(chunk)) is None else found > 0
    listed = recoding.rule
    return {
        name: Profile.of(
            recoding.levels(chunk, name) if listed(name) else chunk.column(name), name, kept, most
        )
        for name, most in limits.items()
    }


class Reading(NamedTuple):
    """Some variables of a chunk, and what they say of its rows."""

    block: Block
    totals: Array | None
    """The rows' totals, in a table of counts."""
    gaps: dict[Name, Array]
    """The rows that casewise deletion sets aside, for each variable that they lack."""
    empty: Array | None
    """The rows of which nothing can be read, if there are any."""
    ignored: Array | None

    @property
    def unplaced(self) -> Array | None:
        """The rows that have no place on the axes, if there are any."""
        masks = [
            *self.gaps.values(),
            *(own for own in (self.empty, self.ignored) if own is not None),
        ]
        return np.logical_or.reduce(masks) if masks else None

    def masses(self, weights: Array | None) -> Array | None:
        if self.totals is None:
            return weights
        return self.totals if weights is None else self.totals * weights


def _among(gaps: dict[Name, Array], ignored: Array | None) -> dict[Name, Array]:
    """The gaps of the rows that are not `ignored`."""
    if ignored is None:
        return gaps
    return {name: left for name, mask in gaps.items() if (left := mask & ~ignored).any()}


@dataclass(frozen=True)
class Coder:
    plan: Plan
    weights: Weights
    recoding: Recoding
    fitting: bool = True
    scales: Container[Name] = ()
    """The numbers that the fit showed to be as small as the steps of a scale."""

    @classmethod
    def of(cls, plan: Plan, weights: Weights) -> Coder:
        book = plan.settings.codebook.with_non_answers(plan.non_answers)
        return cls(plan, weights, Recoding(book, plan.codes, plan.settings.items))

    def matching(
        self, table: Table, margins: Margins, only: Container[Name] | None = None
    ) -> Coder:
        """For a further table, whose levels are matched with those of the fit, or `only` some."""
        known: dict[Name, dict[str, float]] = {}
        for (name, level), share in zip(margins.keys, margins.centre.tolist(), strict=True):
            if level is not None and (only is None or name in only):
                known.setdefault(name, {})[level] = share
        short = margins.is_number & (np.abs(margins.mean) < 11) & (margins.variance < 25)
        scales = {margins.keys[j][0] for j in np.flatnonzero(short).tolist()}
        codes = dict(table.codes) | self.plan.codes
        for name in self.plan.variables.numbers:
            if table.types.get(name) is Type.CATEGORY and name not in self.plan.codes:
                codes[name] = steps_of(table, name, self.recoding.book) or codes.get(name, {})
        recoding = replace(self.recoding, codes=codes, known=known, declared=self.plan.orders)
        return replace(self, recoding=recoding, fitting=False, scales=scales)

    def continuing(self, table: Table, moments: Moments) -> Coder:
        """For a further batch. It may bring new levels, but not the old ones in another type."""
        fitted = self.plan.types
        retyped = {
            name
            for name in self.plan.variables.categoricals
            if name not in self.plan.settings.items
            if (table.types[name] in WORDED) != (fitted.get(name) in WORDED)
            or (table.types[name] is Type.BOOLEAN) != (fitted.get(name) is Type.BOOLEAN)
        }
        if not (retyped or table.codes):
            return self
        matching = self.matching(table, MomentCovariance(moments).margins, retyped)
        return replace(matching, fitting=True)

    @property
    def names(self) -> list[Name]:
        return self.plan.settings.columns_of(self.plan.variables.names) + self.weights.names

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
        return Block(variables.numbers, self._matrix(chunk, variables.numbers), levels, codes)

    def _matrix(self, chunk: Chunk, names: list[Name]) -> Array:
        if names and not chunk.table.sparse and self.recoding.touches(names):
            numbers = np.array([self.recoding.numbers(chunk, name) for name in names], float).T
        else:
            numbers = chunk.matrix(names)
        if names and not (self.plan.counts or chunk.table.sparse):
            found = {
                names[j]: own
                for j, own in doubts.far_codes(numbers[self._not_ignored(chunk)]).items()
            }
            if len(numbers) < doubts.FEWEST_ROWS:
                found = {
                    names[j]: own
                    for j, own in doubts.any_codes(numbers).items()
                    if names[j] in self.scales
                }
            self._doubt_codes(found, "numeric")
            for j, name in enumerate(names) if self.plan.codes and not self.fitting else ():
                if name in self.plan.codes and name not in self.recoding.book.scores:
                    doubts.check_steps(name, numbers[:, j], self.plan.codes[name])
        return numbers

    def _not_ignored(self, chunk: Chunk) -> Array | slice:
        return ~self.weights.ignored(chunk) if self.weights.ignored else slice(None)

    def _doubt_codes(self, found: dict[Name, list[str]], argument: str) -> None:
        settings = self.plan.settings
        if not found:
            return
        # A labelled scale, or a typed group, is called numeric with no thought of its codes.
        typed = [name for group in settings.group_types for name in settings.groups[group]]
        vouched = {*settings.numeric, *settings.categorical} - {*self.plan.codes, *typed}
        vouched.update(settings.codebook.by_variable, settings.codebook.scores)
        if found := {name: own for name, own in found.items() if name not in vouched}:
            raise doubts.doubtful_codes(found, argument)

    def levels(self, chunk: Chunk, name: Name) -> Coded:
        if name in self.plan.bins:
            return self.plan.bins[name].code(self._finite(chunk, name))
        coded = self.recoding.levels(chunk, name)
        plan, policy = self.plan, self.plan.settings.missing
        if policy == "category" or name in plan.supplementary.categoricals:
            return coded
        if policy == "auto" and name not in plan.covariates.categoricals:
            return coded
        return renamed(coded, lambda level: MISSING if is_gap(level) else level)

    def _finite(self, chunk: Chunk, name: Name) -> Array:
        values = self.recoding.numbers(chunk, name)
        if np.isinf(values).any():
            raise infinite(name, values)
        return values

    def read(self, chunk: Chunk, variables: Variables) -> Reading:
        """Code the variables, turn counts into profiles, and apply the rule on missing values."""
        plan, block = self.plan, self.block(chunk, variables)
        ignored = self.weights.ignored(chunk) if self.weights.ignored else None
        gaps, totals = {}, None
        if plan.counts and block.names:
            block, totals = counts.as_profiles(
                block, plan, None, chunk.offset, None if ignored is None else ~ignored
            )
        if plan.settings.missing in ("drop", "error"):
            described = set(plan.supplementary.names)
            gaps = {name: rows for name, rows in block.missing().items() if name not in described}
        gaps = _among(gaps, ignored)
        if gaps and plan.settings.missing == "error":
            name, mask = next(iter(gaps.items()))
            raise DataError(
                f"Column {name!r} has missing values (NaN), first in row "
                f'{chunk.offset + mask.argmax() + 1:,}, and missing="error". Fill them in, or '
                "choose another value of `missing`."
            )
        if plan.covariates.names:
            gaps |= _among(self.covariate_gaps(block), ignored)
        if totals is not None:
            empty = None if totals.all() else totals == 0
        else:
            empty = self.unreadable(block)
        return Reading(block, totals, gaps, empty, ignored)

    def covariate_gaps(self, block: Block) -> dict[Name, Array]:
        """The rows with a gap or a new level: no mean and no passive level can stand in for it."""
        own = block.select(self.plan.covariates.names)
        gaps = own.missing()
        if self.plan.settings.missing == "category":
            gaps = {name: rows for name, rows in gaps.items() if name not in own.levels}
        for codes, (name, levels) in zip(own.codes, own.levels.items(), strict=True):
            known = None if self.fitting else self.recoding.known.get(name)
            new = [level not in known for level in levels] if known else []
            if any(new) and (rows := np.array(new)[codes]).any():
                gaps[name] = rows
        return gaps

    def unreadable(self, block: Block) -> Array | None:
        """The rows in which every active variable is blank, or has a level never seen."""
        plan = self.plan
        known = {} if self.fitting else self.recoding.known
        idle = {*plan.inert, *plan.covariates.names, *plan.supplementary.names}
        unread = {}
        for q, (name, levels) in enumerate(block.levels.items()):
            if name not in idle:
                own = known.get(name, levels)
                unread[q] = [
                    not plan.keeps_blanks if level == MISSING else level not in own
                    for level in levels
                ]
                if not any(unread[q]):
                    return None
        if block.names and (plan.keeps_blanks or sparse.issparse(block.numbers)):
            return None
        masks = chain(  # the first few nearly always settle it
            (np.array(own)[block.codes[q]] for q, own in unread.items()),
            (
                np.isnan(block.numbers[:, j])
                for j, name in enumerate(block.names)
                if name not in idle
            ),
        )
        empty = None
        for mask in masks:
            if not (empty := mask if empty is None else empty & mask).any():
                return None
        return empty

    def kept(
        self, chunk: Chunk, reading: Reading
    ) -> tuple[Array | None, Array | None, dict[str, int]]:
        """The rows that a fit uses (None for all), their weights, and counts of the others."""
        given = self.weights(chunk)
        weights, unplaced = reading.masses(given), reading.unplaced
        if unplaced is None and (weights is None or weights.all()):
            return None, weights, {}
        kept = np.ones(len(chunk), bool) if given is None else given > 0
        ignored = 0 if reading.ignored is None else int(reading.ignored.sum())
        left_out = {ZERO_WEIGHT: len(chunk) - int(kept.sum()) - ignored, IGNORED: ignored}
        for name, mask in reading.gaps.items():
            left_out[f"{INCOMPLETE} {name!r}"] = int((kept & mask).sum())
        if reading.empty is not None:
            left_out[EMPTY] = int((kept & reading.empty).sum())
        if unplaced is not None:
            left_out[INCOMPLETE] = int((kept & unplaced).sum()) - left_out.get(EMPTY, 0)
            kept &= ~unplaced
        return kept, None if weights is None else weights[kept], left_out

    def new_items(self, chunk: Chunk, variables: Variables) -> dict[Name, list[str]]:
        """The items that these rows name, and that their multiple-response questions lack."""
        items = self.plan.settings.items
        used = {items[n].name: items[n] for n in variables.names if n in items} if items else {}
        return {name: new for name, own in used.items() if (new := own.unknown(chunk))}

    def batch(self, chunk: Chunk) -> Batch:
        plan = self.plan
        for name, new in self.new_items(chunk, plan.variables).items() if self.fitting else ():
            raise DataError(
                f"The question {name!r} has items that the first rows lacked: {listing(new)}. "
                "For batches, list all its items under `order` in the codebook."
            )
        if plan.settings.groups:  # groups are compared with each other, supplementary ones too
            reading = self.read(chunk, plan.variables)
            others, described = Block.empty(len(chunk)), plan.supplementary.names
        else:
            reading = self.read(chunk, plan.active + plan.covariates)
            others, described = self.block(chunk, plan.supplementary), []
        crossed = reading.block
        kept, weights, left_out = self.kept(chunk, reading)
        if reading.gaps and plan.settings.missing != "drop":
            self._refuse_gaps(chunk, reading)
        if plan.counts and others.names:
            others, _ = counts.as_profiles(others, plan, reading.totals, chunk.offset, kept)
        if kept is not None:
            crossed, others = crossed.take(kept), others.take(kept)
        self._doubt_roles(chunk, reading.block)
        for column in plan.guesses:  # before the cross-products of so many levels are taken
            many = len(crossed.levels.get(column.name, ())) > 2 * MOST_CODES
            if many and column.type in NUMERIC and kept is None:
                raise undeclared(column)
        return Batch(crossed, others, weights, left_out, described + plan.covariates.names)

    def _refuse_gaps(self, chunk: Chunk, reading: Reading) -> None:
        """Those of the explanatory and given columns, in the rows that a fit would use."""
        settings, used = self.plan.settings, self.kept(chunk, reading._replace(gaps={}))[0]
        for name, rows in reading.gaps.items():
            if (rows := rows if used is None else rows & used).any():
                role = "given" if name in settings.given else "explanatory"
                ways = ' with missing="drop"'
                ways += '; missing="category" makes them a class' * (name in reading.block.levels)
                raise DataError(
                    f"The {role} column {name!r} has missing values, first in row "
                    f"{chunk.offset + rows.argmax() + 1:,}. Fill them in, or leave those rows "
                    f"out{ways * (not settings.counts)}."
                )

    def _doubt_roles(self, chunk: Chunk, block: Block) -> None:
        """Refuse to let codes for no answer, counters or time stamps shape the axes unasked."""
        plan, settings = self.plan, self.plan.settings
        suspects = [
            name
            for name, levels in block.levels.items()
            if not doubts.CODE_LABELS.isdisjoint(levels) and name in plan.active.categoricals
        ]
        if settings.missing != "category":
            used = (
                block.select(suspects).take(self._not_ignored(chunk)).compacted().levels
                if suspects
                else {}
            )
            found = {name: doubts.codes_among(own) for name, own in used.items()}
            self._doubt_codes({name: own for name, own in found.items() if own}, "categorical")
        if settings.active is not None or chunk.table.sparse:
            return
        numbers, first = (
            chunk.matrix(block.names) if plan.counts else block.numbers,
            plan.columns[0],
        )
        counting = doubts.counters(numbers, block.names, bool(plan.counts), first)
        years, stamps = doubts.years(numbers, block.names) if plan.counts else [], []
        for name in (name for name in plan.bins if name not in settings.named):
            values = self._finite(chunk, name)
            if plan.bins[name].type in NUMERIC:
                counting += doubts.counters(values[:, None], [name], False, first)
            elif plan.bins[name].type is Type.DATE and doubts.are_time_stamps(values):
                stamps.append(name)
        roles = {doubts.COUNTS: counting, doubts.YEARS: years, doubts.STAMPS: stamps}
        for what, names in roles.items():
            if names := [name for name in names if name not in settings.named]:
                raise doubts.doubtful_role(names, what)

    def distributions(
        self, chunk: Chunk, names: list[Name], most: float
    ) -> dict[Name, Distribution]:
        """The values of the columns that await their classes, over the rows that a fit uses."""
        casewise = self.plan.settings.missing == "drop"
        reading = self.read(
            chunk, self.plan.active + self.plan.covariates if casewise else Variables()
        )
        kept, weights, _ = self.kept(chunk, reading)
        rows = slice(None) if kept is None else kept
        return {
            name: Distribution.of(self._finite(chunk, name)[rows], weights, most) for name in names
        }
