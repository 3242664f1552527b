"""The part that each column plays, once the whole table has been seen."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from factormap.coding import multiple
from factormap.coding.codebook import EVERYWHERE
from factormap.coding.plan import Plan
from factormap.coding.slips import meant
from factormap.coding.weights import row_notes
from factormap.core.batch import MISSING, Array, Key, Name
from factormap.core.covariance import Margins
from factormap.errors import DataError, Note, note, suggestion
from factormap.sources.values import is_gap, unmarked


class Role(IntEnum):
    UNUSED = 0
    """A column of a dropped variable, or the flag of a number's gaps."""
    ACTIVE = 1
    PASSIVE = 2
    SUPPLEMENTARY = 3
    EXPLANATORY = 4
    GIVEN = 5


SHOWN = (Role.ACTIVE, Role.PASSIVE, Role.EXPLANATORY, Role.SUPPLEMENTARY)
"""The roles of the columns that have a place on the axes."""


@dataclass(frozen=True)
class Columns:
    """The columns of the analysed table, their roles, and the order in which they are shown."""

    margins: Margins
    roles: Array
    order: Array

    def where(self, *roles: Role, numbers: bool | None = None) -> Array:
        """The positions of the columns with these roles: numbers, indicators, or both."""
        wanted = np.zeros(len(Role), bool)
        wanted[list(roles)] = True
        mask = wanted[self.roles]
        if numbers is not None:
            mask &= self.margins.is_number == numbers
        return np.asarray(self.order[mask[self.order]])

    @cached_property
    def active(self) -> Array:
        return self.where(Role.ACTIVE)

    def names(self, positions: Array) -> list[Name]:
        """The variable of each of these columns."""
        keys = self.margins.keys
        return [keys[j][0] for j in positions.tolist()]

    def by_variable(self, positions: Array) -> tuple[list[Name], Array]:
        """The variables of some columns, and each column's place among them."""
        places: dict[Name, int] = {}
        codes = [places.setdefault(name, len(places)) for name in self.names(positions)]
        return list(places), np.array(codes, dtype=np.intp)

    def variables(self, *roles: Role, numbers: bool | None = None) -> list[Name]:
        return list(dict.fromkeys(self.names(self.where(*roles, numbers=numbers))))

    @cached_property
    def presence(self) -> Array:
        """The share of the weight over which each column is described.

        That is all of it, except for a supplementary number with gaps.
        """
        margins, share = self.margins, np.ones(len(self.roles))
        for j in self.where(Role.SUPPLEMENTARY, numbers=True):
            flag = margins.position.get((margins.keys[j][0], MISSING))
            share[j] -= 0.0 if flag is None else margins.centre[flag]
        return share


def assign_roles(plan: Plan, margins: Margins) -> tuple[Columns, list[Note]]:
    """Drop the variables that do not vary, and set the passive categories aside."""
    roles = np.zeros(len(margins.keys), np.int8)
    numbers, constant = _number_roles(plan, margins, roles)
    levels, single, rare = _level_roles(plan, margins, roles)
    _check_answers(plan, margins, constant | single)
    lines = [
        ("Dropped, as they do not vary", constant | single, True),
        (f"Passive, being under {100 * plan.settings.min_share:g}% of the weight", rare, False),
    ]
    notes = row_notes(margins.sample) + [note(*line) for line in lines if line[1]]
    if not (roles == Role.ACTIVE).any():
        reasons = " ".join(line.text for line in notes) or "Every category is passive."
        raise DataError(f"Nothing is left to analyse. {reasons}")
    return Columns(margins, roles, np.concatenate([numbers, levels])), notes


def _check_answers(plan: Plan, margins: Margins, dropped: Collection[Name]) -> None:
    """Refuse undeclared multiple-response questions, and a level that no variable has."""
    settings, levels = plan.settings, defaultdict(list)
    for name, level in margins.keys if plan.variables.categoricals or dropped else ():
        levels[name].append(level or "")
    vouched = {*plan.bins, *settings.categorical, *settings.codebook.merge}
    for name in (own for own in plan.variables.categoricals if own not in vouched):
        multiple.check_unpacked(name, levels[name])
    ticked = [
        name
        for name in plan.variables.names
        if name in dropped and name not in settings.items and multiple.is_ticked(levels[name])
        if margins.tallies[margins.position[name, MISSING]] < margins.sample.rows
    ]
    if len(ticked) > 1:
        raise multiple.doubtful_ticks(ticked)

    _check_everywhere(plan, levels.values())


def _check_everywhere(plan: Plan, levels: Iterable[list[str]]) -> None:
    """A list for all the questions may have levels that nobody gave, but no slip."""
    book, passive = plan.settings.codebook, plan.settings.passive.get(EVERYWHERE, [])
    non_answers = book.by_variable.get(EVERYWHERE, [])
    if not (passive or non_answers):
        return
    known = {unmarked(level) for own in (*levels, *plan.orders.values()) for level in own}
    known.add(MISSING)
    free = sorted(known.difference(passive, non_answers, [MISSING]))
    for level in (own for own in passive if own not in known):
        if meant(level, free) is not None or known.isdisjoint(passive):
            text = f"`passive` names the level {level!r}, which no variable has."
            raise DataError(f"{text} {suggestion(level, free)}")
    for level in (own for own in non_answers if own not in known):
        if close := meant(level, free):
            text = f"no variable has the level {level!r}. Did you mean {close!r}?"
            raise book.mistake(text, "non_answers", at=level)


def _number_roles(plan: Plan, margins: Margins, roles: Array) -> tuple[Array, dict[Name, str]]:
    numbers, keys = np.flatnonzero(margins.is_number), margins.keys
    active = numbers[: len(plan.active.numbers)]
    roles[numbers], roles[active] = Role.SUPPLEMENTARY, Role.ACTIVE
    for name in plan.covariates.numbers:
        roles[margins.position[name, None]] = _covariate_role(plan, name)
    if plan.settings.subset is not None:
        roles[active] = Role.PASSIVE
        roles[[margins.position[name, None] for name in plan.settings.subset]] = Role.ACTIVE
    dropped, counts = {}, set(plan.counts)
    for j in numbers[(margins.variance <= margins.rounding(plan.single))[numbers]]:
        name = keys[j][0]
        # Counts in proportion to the margin are a point like any other, at the centre.
        if name not in counts or margins.shift[j] + margins.centre[j] <= 0:
            roles[j] = Role.UNUSED
            constant = "constant" if margins.tallies[j] else "no value"
            dropped[name] = "empty" if name in counts else constant
    return numbers, dropped


def _level_roles(
    plan: Plan, margins: Margins, roles: Array
) -> tuple[Array, dict[Name, str], list[Key]]:
    settings, order, dropped = plan.settings, [], {}
    rare: list[Key] = []
    by_name: dict[Name, dict[str, int]] = defaultdict(dict)
    for j in np.flatnonzero(~margins.is_number).tolist():
        by_name[margins.keys[j][0]][str(margins.keys[j][1])] = j
    sides = {
        Role.ACTIVE: plan.active,
        None: plan.covariates,
        Role.SUPPLEMENTARY: plan.supplementary,
    }
    for own_role, side in sides.items():
        for name in side.categoricals:
            role = own_role or _covariate_role(plan, name)
            levels = by_name[name]
            passive = _passive_levels(plan, name, levels)
            # Where files were joined, one may have declared a non-answer and the other not.
            gaps = {own for level in levels if is_gap(level) for own in (level, unmarked(level))}
            gaps &= levels.keys()
            if role is not Role.ACTIVE or settings.missing == "category":
                gaps = set()
            if len(levels) - len(gaps) < 2:
                hint = '; missing="category" makes its blanks a second' * bool(gaps)
                dropped[name] = f"a single level{hint}" if levels.keys() - {MISSING} else "no value"
                continue
            passive |= gaps
            for level in plan.ordered(name, levels):
                order.append(j := levels[level])
                too_rare = margins.centre[j] < settings.min_share * (1 - 1e-12)
                if too_rare and role is Role.ACTIVE and level not in passive:
                    passive.add(level)
                    rare.append((name, level))
                roles[j] = Role.PASSIVE if level in passive else role
    return np.array(order, dtype=np.intp), dropped, rare


def _covariate_role(plan: Plan, name: Name) -> Role:
    return Role.GIVEN if name in plan.settings.given else Role.EXPLANATORY


def _passive_levels(plan: Plan, name: Name, levels: dict[str, int]) -> set[str]:
    if not plan.settings.passive:
        return set()
    chosen = plan.settings.passive.get(name, [])
    known = map(unmarked, [*levels, MISSING, *plan.orders.get(name, ())]) if chosen else ()
    for level in set(map(unmarked, chosen)).difference(known):
        raise DataError(
            f"`passive` names the level {level!r}, which column {name!r} does not have. "
            + suggestion(level, levels)
        )
    chosen = plan.settings.passive_of(name)
    return {level for level in levels if level in chosen or unmarked(level) in chosen}
