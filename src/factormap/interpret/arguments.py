"""What the aids to interpretation ask of a model and of its rows."""

import math
from typing import Any

from factormap.data.inputs import as_table
from factormap.data.table import Table
from factormap.errors import DataError
from factormap.methods.base import Analysis
from factormap.results.solution import Solution

MOST_OBSERVATIONS = 1e15
"""Beyond this, adding one observation to a count is lost in rounding."""


def check_model(model: Any) -> None:
    if not isinstance(model, Analysis):
        hint = " Pass its `model_`." * hasattr(type(model), "model_")
        raise DataError(
            f"`model` must be a PCA, CA, MCA, FAMD or MFA; got {type(model).__name__}.{hint}"
        )


def solution_of(model: Analysis) -> Solution:
    check_model(model)
    return model._solution


def described(model: Analysis) -> Solution:
    """The solution of a model that can be tested, or that has no N and so has NaN for tests."""
    solution = solution_of(model)
    if not math.isnan(solution.size):
        check_size(solution.size)
    return solution


def testable(model: Analysis) -> Solution:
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


def rows_of(model: Analysis, X: Any, sample_weight: Any, reread: bool = True) -> tuple[Table, Any]:
    """The model's kind of rows, and their weights. Counting records uses their weights up."""
    data = as_table(X, model._plan.columns, reread=reread or model._fit.crossing is not None)
    counts = model._as_counts(data, sample_weight)
    return counts, sample_weight if counts is data else None
