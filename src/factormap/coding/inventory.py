"""What a table holds, read without refusing any column. The audit and a draft codebook use it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from factormap.coding import doubts, kinds, multiple
from factormap.coding.coder import Coder
from factormap.coding.kinds import Column, Kind
from factormap.coding.observing import TooWideError, check_guesses, take_moments
from factormap.coding.plan import Plan
from factormap.coding.planner import Planner
from factormap.coding.planning import make_plan, no_rows, profiled
from factormap.coding.resolving import resolved
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.core.batch import Array, Name
from factormap.core.covariance import MomentCovariance
from factormap.errors import DataError, DoubtError
from factormap.sources.folding import fold
from factormap.sources.non_answers import CODES
from factormap.sources.table import Chunk, Table
from factormap.sources.values import NUMBER, NUMERIC, Type, is_gap

SUSPECT = frozenset({*CODES, -1, -2})


class Finding(NamedTuple):
    variable: Name
    level: str
    text: str
    remedy: dict[str, Any]
    """The sections of a codebook, or the arguments, that settle it."""


class Extent(NamedTuple):
    """What a number's moments do not show."""

    codes: frozenset[float]
    """Its outermost values that may be codes, which `low` and `high` leave out."""
    low: float
    high: float
    role: str
    """What it does, if that is not to measure."""

    def __or__(self, other: Extent) -> Extent:
        ends = min(self.low, other.low), max(self.high, other.high)
        return Extent(self.codes | other.codes, *ends, self.role or other.role)


@dataclass(frozen=True)
class Inventory:
    table: Table
    settings: Settings
    """Those that were given."""
    coder: Coder
    covariance: MomentCovariance
    set_aside: list[Finding]
    """The columns that are no variables, or cannot be read as they are."""
    extents: dict[Name, Extent]

    @classmethod
    def of(cls, table: Table, settings: Settings) -> Inventory:
        guessing = partial(_taken, table, settings, not table.distributed)
        return table.on_trust(guessing, partial(_taken, table, settings, False))

    @property
    def plan(self) -> Plan:
        return self.coder.plan

    @cached_property
    def levels(self) -> dict[Name, dict[str, int]]:
        """The position of each variable's levels, in their order. A number's own is under ""."""
        found: dict[Name, dict[str, int]] = {name: {} for name in self.plan.variables.names}
        margins = self.covariance.margins
        for j in np.flatnonzero(margins.tallies).tolist():
            found[margins.keys[j][0]][margins.keys[j][1] or ""] = j
        return {n: {k: own[k] for k in self.plan.ordered(n, own)} for n, own in found.items()}

    def answers(self, name: Name) -> list[str]:
        return [level for level in self.levels[name] if level and not is_gap(level)]

    def varies(self, name: Name) -> bool:
        extent = self.extents.get(name)
        if extent is None:
            return len(self.answers(name)) > 1
        return extent.low < extent.high or len(extent.codes) + (extent.low == extent.high) > 1

    @cached_property
    def sets(self) -> dict[Name, Any]:
        """The multiple-response questions that seem to be there, though nobody declared them."""
        vouched = {*self.settings.categorical, *self.settings.items, *self.settings.codebook.merge}
        open_ = [name for name in self.levels if name not in vouched]
        ticked = {n for n in open_ if multiple.is_ticked(self.levels[n]) and not self.varies(n)}
        marks = {name: multiple.separator_of(self.answers(name)) for name in open_}
        found = multiple.ticked_sets(ticked, self.table.names) if len(ticked) > 1 else {}
        return found | {name: mark for name, mark in marks.items() if mark}

    def codes(self, name: Name, sure: bool) -> list[str]:
        """The values that may stand for no answer. A fit refuses those that are `sure` to."""
        if name in self.settings.codebook.by_variable or name in self.settings.codebook.scores:
            return []
        if extent := self.extents.get(name):
            return [] if sure else doubts.outlying_codes(extent.codes, extent.low, extent.high)
        found = doubts.codes_among(answers := self.answers(name))
        others = {float(own) for own in answers if own not in found and NUMBER.fullmatch(own)}
        last = others & {8.0, 9.0} if len(others) + len(found) == len(answers) else set()
        if sure or len(steps := others - last) < 2:
            return found
        return doubts.outlying_codes(last, min(steps), max(steps)) + found


def _taken(table: Table, given: Settings, guess: bool) -> Inventory:
    table.settle(table.types)
    given = resolved(given, table, None)
    weights, aside = Weights.of(given, None, table), [] if guess else _unreadable(table, given)
    planner = Planner(table, _without(given, {own.variable for own in aside}))
    profiles, found = profiled(planner, weights, True, guess)[0], dict(planner.kinds)
    text = "A survey tool's own column, which a fit leaves out."
    aside += [Finding(name, "", text, {"ignore": [name]}) for name in planner.metadata]
    index = planner.index
    for column in planner.doubtful:
        name, profile = column.name, profiles[column.name]
        try:
            found[name] = kinds.inferred_kind(column, given, profile)
        except DoubtError as doubt:
            aside.append(Finding(name, "", doubt.finding, doubt.remedy))
            del found[name]
        if found.get(name) is Kind.IDENTIFIER and index is None and profile.all_distinct:
            aside.append(Finding(name, "", "An identifier: it labels the rows.", {"index": name}))
            index = name
        elif found.get(name) in (Kind.IDENTIFIER, Kind.FREE_TEXT):
            what = "Free text" if found[name] is Kind.FREE_TEXT else "An identifier"
            aside.append(Finding(name, "", f"{what}, which a fit drops.", {"ignore": [name]}))

    levels = [name for name, kind in found.items() if kind is Kind.CATEGORY]
    numbers = [name for name, kind in found.items() if kind in (Kind.NUMBER, Kind.CLASSES)]
    if not (names := [name for name in found if name in {*levels, *numbers}]):
        reasons = " ".join(f"{own.variable!r}: {own.text}" for own in aside[:5])
        raise DataError(f"The table has no column that can be analysed. {reasons}")
    vouched: dict[str, Any] = {"categorical": levels, "numeric": numbers, "index": index}
    settings = replace(given, takes_numbers=True, missing="category", ignore=[], **vouched)
    for crossed in len(names), 1:  # a table that is too wide for cross-products still has margins
        roles = replace(settings, active=names[:crossed], supplementary=names[crossed:])
        coder = Coder.of(make_plan(table, roles, weights, True), weights)
        try:
            moments = take_moments(table, coder, reread=True)
            break
        except TooWideError:
            if crossed == 1:
                raise
    if moments is None:
        raise no_rows()
    covariance = MomentCovariance(moments)
    guesses = [column for column in planner.doubtful if guess and column.name in levels]
    check_guesses(replace(coder.plan, settings=given, guesses=guesses), covariance.margins)
    read = coder.plan.settings.columns_of(numbers) + weights.names
    function = partial(_extents, coder, given.named)
    extents = fold(table, read, function, _merged) if numbers else None
    return Inventory(table, given, coder, covariance, aside, extents or {})


def _without(settings: Settings, names: set[Name]) -> Settings:
    active = settings.active and [name for name in settings.active if name not in names]
    return replace(settings, active=active, ignore=[*{*settings.ignore, *names}])


def _unreadable(table: Table, settings: Settings) -> list[Finding]:
    """The columns that their type, or their file's reader, refuses."""
    names = settings.columns_of(settings.active or [])
    names = names or [name for name in table.names if name not in settings.ignore]
    found: dict[Name, Finding] = {}
    for name in (name for name in names if table.types.get(name) is Type.OTHER):
        try:
            kinds.declared_kind(Column(name, Type.OTHER, True, False), settings, None)
        except DoubtError as doubt:
            found[name] = Finding(name, "", doubt.finding, doubt.remedy)
    if table.path is not None:
        Planner(table, _without(settings, set(found)))  # tells the reader what is expected
        found = (fold(table, names, partial(_refusals, names), or_) or {}) | found
    return list(found.values())


def _refusals(names: list[Name], chunk: Chunk) -> dict[Name, Finding]:
    found = {}
    for name in names:
        try:
            chunk.column(name)
        except DataError as error:
            remedy = error.remedy if isinstance(error, DoubtError) else {"ignore": [name]}
            found[name] = Finding(name, "", str(error), remedy)
    return found


def _extents(coder: Coder, named: set[Name], chunk: Chunk) -> dict[Name, Extent]:
    found, weights = {}, coder.weights(chunk)
    for name in coder.plan.variables.numbers:
        values, stored = coder.recoding.numbers(chunk, name), chunk.table.types.get(name)
        values = values if weights is None else values[weights > 0]
        role = ""
        if name not in named and stored in NUMERIC:
            counts = doubts.counters(values[:, None], [name], False, coder.plan.columns[0])
            role = doubts.COUNTS * bool(counts)
        elif name not in named and stored is Type.DATE:
            role = doubts.STAMPS * doubts.are_time_stamps(values)
        found[name] = _extent(values, role)
    return found


def _extent(values: Array, role: str) -> Extent:
    codes: set[float] = set()
    while values.size and not np.isnan(low := float(np.fmin.reduce(values))):
        high = float(np.fmax.reduce(values))
        if not (ends := {low, high} & SUSPECT):
            return Extent(frozenset(codes), low, high, role)
        codes, values = codes | ends, values[~np.isin(values, list(ends))]
    return Extent(frozenset(codes), np.inf, -np.inf, role)


def _merged(first: dict[Name, Extent], second: dict[Name, Extent]) -> dict[Name, Extent]:
    return {name: own | second[name] for name, own in first.items()}
