"""The notes that only a solved model can give: on classes, gaps and non-response."""

from collections import Counter

import numpy as np

from factormap.coding.plan import Plan
from factormap.core.batch import Name
from factormap.core.covariance import Covariance, Margins
from factormap.errors import Note, note, plural
from factormap.model.roles import Columns, Role
from factormap.model.solution import Solution
from factormap.sources.values import is_gap

FILLED = {False: "Missing values take the column's mean", True: "Missing values are imputed"}


def class_notes(plan: Plan, margins: Margins) -> list[Note]:
    if not plan.bins:
        return []
    bins = plan.trimmed(margins.position).bins
    return [
        note(
            "Cut into classes",
            {name: plural(len(own.labels), "class") for name, own in bins.items()},
        )
    ]


def _missing_answers(margins: Margins) -> list[int]:
    """The indicators of gaps, and of the levels that stand for no answer."""
    return [
        j for j in np.flatnonzero(~margins.is_number).tolist() if is_gap(str(margins.keys[j][1]))
    ]


def gap_notes(plan: Plan, columns: Columns, margins: Margins) -> list[Note]:
    """What became of the missing values. `margins` are those from before any imputation."""
    gaps = Counter[Name]()
    for j in _missing_answers(margins):
        gaps[margins.keys[j][0]] += int(margins.tallies[j])
    if not gaps:
        return []
    numbers = columns.variables(Role.ACTIVE, numbers=True)
    answers = columns.variables(Role.ACTIVE, Role.PASSIVE, numbers=False)
    policy = plan.settings.missing
    lines = [
        (FILLED[policy == "impute"], numbers + answers * (policy == "impute"), True),
        ("Missing answers are passive", answers * (policy == "auto"), True),
        (
            "Described without their missing values",
            columns.variables(Role.SUPPLEMENTARY, numbers=True),
            False,
        ),
    ]
    return [
        note(lead, counts, warns)
        for lead, names, warns in lines
        if (counts := {name: f"{gaps[name]:,}" for name in names if name in gaps})
    ]


def constraint_notes(solution: Solution) -> list[Note]:
    constraint, rows = solution.constraint, solution.margins.sample.rows
    if not (constraint and constraint.fit) or sum(constraint.ranks) < rows - 1:
        return []
    text = (
        f"The explanatory columns are enough to fit any table of {rows:,} rows exactly, so they do "
        "not constrain the axes. Name fewer."
    )
    return [Note(text, warns=True)]


def non_response_notes(plan: Plan, covariance: Covariance, solution: Solution) -> list[Note]:
    """Name the axes that follow the rows' count of missing answers."""
    columns = solution.columns
    flags = np.array(_missing_answers(columns.margins), dtype=np.intp)
    if flags.size:
        active = set(columns.variables(Role.ACTIVE, Role.PASSIVE))
        flags = flags[[name in active for name in columns.names(flags)]]
    if not flags.size:
        return []
    variance = covariance.times(flags, np.ones((len(flags), 1)), flags).sum()
    if variance < 1e-10:  # every row skips as many questions
        return []
    correlations = np.abs(solution.covariances[flags].sum(axis=0)) / np.sqrt(
        variance * solution.spreads
    )
    return [
        Note(
            f"Axis dim{axis + 1} reflects non-response: its correlation with the rows' count of "
            f"missing answers is {correlations[axis]:.2f}. Consider leaving out the rows that "
            "skip many questions.",
            warns=True,
        )
        for axis in np.flatnonzero(correlations > 0.5)
    ]
