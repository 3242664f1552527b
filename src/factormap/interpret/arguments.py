"""What the aids to interpretation ask of a model and of its rows."""

import math

from factormap.errors import DataError
from factormap.model.model import Model
from factormap.model.solution import Solution

MOST_OBSERVATIONS = 1e15
"""Beyond this, adding one observation to a count is lost in rounding."""


def described(model: Model) -> Solution:
    """The solution of a model that can be tested, or that has no N and so has NaN for tests."""
    solution = model.solution
    if not math.isnan(solution.size):
        check_size(solution.size)
    return solution


def testable(model: Model) -> Solution:
    """The solution of a model that stands for enough observations to be tested."""
    solution = described(model)
    if math.isnan(solution.size):
        raise DataError(
            "This needs the number of observations, which a table of shares or other fractional "
            "values does not tell. Fit the CA with `base=`, or on the counts."
        )
    return solution


def check_size(size: float) -> None:
    if not 1 + 1e-9 < size <= MOST_OBSERVATIONS:
        raise DataError(
            f"The weights or counts stand for {size:g} observations, and a test needs more than 1 "
            f"and at most {MOST_OBSERVATIONS:g}. Counts and frequency weights must be numbers of "
            "observations, not shares."
        )
