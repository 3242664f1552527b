"""What a model must lose before it is saved: the sums that are one row's values.

The products of a column with an indicator are its sum over that indicator's rows. So an indicator
of one row has that row among its products. Zeroing those is not enough, since the levels of a
variable add up to the totals. Only the products that a table of the model shows can stay.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from factormap.cluster.clustering import Clustering
from factormap.coding.plan import Plan
from factormap.core.batch import MISSING, Array, Name
from factormap.core.covariance import Margins
from factormap.core.moments import Moments
from factormap.errors import DataError, listing
from factormap.model.method import UnavailableError
from factormap.model.model import Model
from factormap.model.roles import Role
from factormap.model.solution import Solution


@dataclass(frozen=True)
class Withheld(Moments):
    """Moments that lack products, on account of the `telling` variables."""

    telling: list[Name] = field(default_factory=list)

    def merge(self, other: Moments) -> Moments:
        raise DataError(
            "This model cannot take further batches: it was saved without its cross-products, "
            f"which would have given away a row that stands alone in {listing(self.telling)}. Call "
            "`fit` on all the rows, or keep a model between batches with `pickle`, which withholds "
            "nothing."
        )


def without_rows(result: Model | Clustering) -> Model | Clustering:
    if isinstance(result, Clustering):
        return replace(result.discreet(), model=_model(result.model))
    return _model(result)


def _model(model: Model) -> Model:
    moments = model.moments and _centred(model.moments)
    plan = _plan(model.plan)
    try:
        solution = model.solution
    except UnavailableError as error:
        assert moments is not None
        if moments.sample.rows < 2 or _telling(model, moments):
            raise DataError(
                "The batches so far cannot be saved: they have no solution, and their sums would "
                f"give a row away. Add more rows first. ({error})"
            ) from None
        return replace(model, plan=plan, moments=moments)

    telling, active = _telling(model, solution.margins), solution.columns.active
    # Among numbers no row stands alone, and among categories these products are the Burt table.
    mixed = model.method.takes_numbers and model.method.takes_categories
    if mixed and not set(telling).isdisjoint(plan.active.categoricals):
        solution, active = replace(model.fit.in_full, completed=None), active[:0]
    if moments and (telling or moments.lost(plan.supplementary.numbers)):
        moments = _withheld(moments, active, telling, _single_values(solution, plan))
    return replace(model, plan=plan, moments=moments, solved=_solution(solution, plan, telling))


def _telling(model: Model, sums: Margins | Moments) -> list[Name]:
    """The variables that set a row apart: by a level, by a gap, or by being present.

    A number that two rows have gives their difference, and the flag of its gaps their sum.
    """
    if not model.method.takes_numbers and model.plan.variables == model.plan.active:
        return []  # the Burt table is a result
    alone = (
        name
        for (name, level), tally in zip(sums.keys, sums.tallies.tolist(), strict=True)
        if (tally == 1 if level is not None else 0 < tally < 3 and (name, MISSING) in sums.position)
    )
    return list(dict.fromkeys(alone))


def _single_values(solution: Solution, plan: Plan) -> Array:
    """The supplementary numbers that only one row has. No table shows their means."""
    margins, at = solution.margins, solution.margins.position
    own = np.array([at[name, None] for name in plan.supplementary.numbers], np.intp)
    return np.asarray(own[margins.tallies[own] == 1])


def _plan(plan: Plan) -> Plan:
    """Without the levels of the columns that turned out not to be variables."""
    used = set(plan.variables.names)
    return replace(
        plan,
        orders={name: own for name, own in plan.orders.items() if name in used},
        codes={name: own for name, own in plan.codes.items() if name in used},
    )


def _centred(moments: Moments) -> Moments:
    """About the means. A shift is the mean of a few rows, which one heavy row may all but be."""
    observed = moments.observed()
    means = moments.shift + np.divide(moments.sums, observed, 0 * observed, where=observed > 0)
    squared = moments.squared and _centred(moments.squared)
    return replace(moments.moved(moments.shift - means), absent={}, squared=squared)


def _withheld(moments: Moments, kept: Array, telling: list[Name], single: Array) -> Moments:
    """Without `telling` variables, the gaps of a supplementary number bar batches already."""
    cross = np.zeros_like(moments.cross) if kept.size else moments.cross[:0].copy()
    cross[np.ix_(kept, kept)] = moments.cross[np.ix_(kept, kept)]
    sums = moments.tallies, moments.sums, moments.squares, cross
    parts = moments.sample, moments.keys, _zeroed(moments.shift, single), *sums
    return Withheld(*parts, telling=telling) if telling else Moments(*parts)


def _solution(solution: Solution, plan: Plan, telling: list[Name]) -> Solution:
    """Without the places of the gaps' flags, and of the dropped variables that tell of a row."""
    margins, single = solution.margins, _single_values(solution, plan)
    hidden = set(telling).union(plan.variables.numbers)
    named = np.array([name in hidden for name, _ in margins.keys])
    unused = named & ~margins.is_number & (solution.columns.roles == Role.UNUSED)
    shift, centre = margins.shift, margins.centre
    # Under equal weights, or so near the mean, a shift is no row's; kept, it keeps the last digit.
    if not margins.sample.even and (centre**2 > margins.variance / 4)[margins.is_number].any():
        shift = np.where(margins.is_number, margins.mean, shift)
        centre = centre - (shift - margins.shift)
    margins = replace(margins, shift=_zeroed(shift, single), centre=_zeroed(centre, single))
    return replace(
        solution,
        columns=replace(solution.columns, margins=margins),
        covariances=_zeroed(solution.covariances, unused),
        correlations=_zeroed(solution.correlations, unused),
        increments=None if solution.increments is None else _zeroed(solution.increments, unused),
    )


def _zeroed(values: Array, at: Any) -> Array:
    values = values.copy()
    values[at] = 0.0
    return values
