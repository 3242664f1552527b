"""The part that each column plays, once the whole table has been seen."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from factormap.core.batch import MISSING, Array, Name
from factormap.core.covariance import Margins
from factormap.core.moments import Sample
from factormap.data.coder import INCOMPLETE, ZERO_WEIGHT
from factormap.data.plan import Plan, note
from factormap.data.values import natural_order
from factormap.errors import DataError, Note, plural, suggestion


class Role(IntEnum):
    UNUSED = 0
    """A column of a dropped variable, or the flag of a number's gaps."""
    ACTIVE = 1
    PASSIVE = 2
    SUPPLEMENTARY = 3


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
    settings, keys, tallies = plan.settings, margins.keys, margins.tallies
    roles = np.zeros(len(keys), np.int8)
    order: list[int] = []
    dropped: dict[Name, str] = {}
    gaps: dict[Role, dict[Name, str]] = defaultdict(dict)
    by_name: dict[Name, dict[str, int]] = defaultdict(dict)
    for j in np.flatnonzero(~margins.is_number).tolist():
        by_name[keys[j][0]][str(keys[j][1])] = j

    numbers = np.flatnonzero(margins.is_number)
    active_count = len(plan.active.numbers)
    roles[numbers[:active_count]], roles[numbers[active_count:]] = Role.ACTIVE, Role.SUPPLEMENTARY
    for j in numbers[(margins.variance <= margins.rounding(plan.single))[numbers]]:
        roles[j] = Role.UNUSED
        dropped[keys[j][0]] = "constant" if tallies[j] else "no value"
    order += numbers.tolist()
    for j in numbers[(tallies[numbers] < margins.sample.rows) & (roles[numbers] > 0)]:
        gaps[Role(roles[j])][keys[j][0]] = f"{margins.sample.rows - int(tallies[j]):,}"

    unanswered: dict[Name, str] = {}
    rare: list[tuple[Name, str]] = []
    for role, names in (
        (Role.ACTIVE, plan.active.categoricals),
        (Role.SUPPLEMENTARY, plan.supplementary.categoricals),
    ):
        for name in names:
            levels = by_name[name]
            chosen = _passive_levels(plan, name, levels)
            passive_gap = (
                MISSING in levels and role is Role.ACTIVE and settings.missing != "category"
            )
            if len(levels) - passive_gap < 2:
                dropped[name] = "a single level" if levels.keys() - {MISSING} else "no value"
                continue
            if passive_gap:
                chosen.add(MISSING)
                unanswered[name] = f"{int(tallies[levels[MISSING]]):,}"
            for level in ordered_levels(plan, name, levels):
                j = levels[level]
                too_rare = margins.centre[j] < settings.min_share * (1 - 1e-12)
                if too_rare and role is Role.ACTIVE and level not in chosen:
                    chosen.add(level)
                    rare.append((name, level))
                roles[j] = Role.PASSIVE if level in chosen else role
                order.append(j)

    lines = [
        ("Dropped, as they do not vary", dropped, True),
        ("Missing values take the column's mean", gaps[Role.ACTIVE], True),
        ("Missing answers form a passive category", unanswered, True),
        ("Described without their missing values", gaps[Role.SUPPLEMENTARY], False),
        (f"Passive, being under {100 * settings.min_share:g}% of the weight", rare, False),
    ]
    notes = _row_notes(margins.sample) + [note(*line) for line in lines if line[1]]
    if not (roles == Role.ACTIVE).any():
        reasons = " ".join(line.text for line in notes) or "Every category is passive."
        raise DataError(f"Nothing is left to analyse. {reasons}")
    return Columns(margins, roles, np.array(order, dtype=np.intp)), notes


def ordered_levels(plan: Plan, name: Name, levels: Collection[str]) -> list[str]:
    """Levels in their declared order, or else sorted naturally."""
    declared = plan.bins[name].labels if name in plan.bins else plan.orders.get(name, [])
    known = dict.fromkeys(level for level in declared if level in levels and level != MISSING)
    return [*known, *natural_order(set(levels) - known.keys())]


def _passive_levels(plan: Plan, name: Name, levels: dict[str, int]) -> set[str]:
    chosen = plan.settings.passive.get(name, [])
    for level in chosen:
        if level not in levels and level not in (MISSING, *plan.orders.get(name, ())):
            raise DataError(
                f"`passive` names the level {level!r}, which column {name!r} does not have. "
                + suggestion(level, levels)
            )
    return set(chosen)


def _row_notes(sample: Sample) -> list[Note]:
    left_out, notes = sample.left_out, []
    if count := left_out.get(ZERO_WEIGHT):
        notes.append(Note(f"Supplementary, having a weight of zero: {plural(count, 'row')}."))
    if count := left_out.get(INCOMPLETE):
        prefix = f"{INCOMPLETE} "
        causes = ", ".join(
            f"{reason.removeprefix(prefix)} ({rows:,})"
            for reason, rows in sorted(left_out.items())
            if reason.startswith(prefix) and rows
        )
        notes.append(Note(f"Dropped {plural(count, 'row')} with missing values in {causes}.", True))
    return notes


def check_rows(sample: Sample) -> None:
    if (rows := sample.rows) < 2:
        reasons = "".join(f" {line.text}" for line in _row_notes(sample))
        raise DataError(
            f"An analysis needs at least 2 rows, but has {plural(rows, 'row')} "
            f"(n_samples={rows}).{reasons}"
        )
