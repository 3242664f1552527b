"""What the aids to interpretation ask of a model and of its rows."""

import math

import numpy as np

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


def check_clusters(model: Model, classified: Model) -> None:
    """Refuse the clusters of a model that places rows otherwise. It may keep more or fewer axes."""
    ours, theirs = model.solution, classified.solution
    at, other, common = ours.columns.active, theirs.columns.active, min(ours.count, theirs.count)
    if not (
        ours.columns.names(at) == theirs.columns.names(other)
        and np.allclose(ours.axes[:, :common], theirs.axes[:, :common], atol=1e-6)
        and np.allclose(ours.variances[:common], theirs.variances[:common], 1e-6, 0)
        and np.allclose(ours.root, theirs.root, 1e-6, 0)
        and np.allclose(
            (ours.margins.mean[at] - theirs.margins.mean[other]) * ours.root,
            0,
            atol=1e-6 * math.sqrt(ours.spreads[0]),
        )
    ):
        raise DataError(
            "The clusters were made on other axes. Fit `HCPC(model)` on this model, or pass their "
            "`labels_` as groups."
        )


def check_size(size: float) -> None:
    if not 1 + 1e-9 < size <= MOST_OBSERVATIONS:
        raise DataError(
            f"The weights or counts stand for {size:g} observations, and a test needs more than 1 "
            f"and at most {MOST_OBSERVATIONS:g}. Counts and frequency weights must be numbers of "
            "observations, not shares."
        )
