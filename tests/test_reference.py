"""Every table agrees with R to 1e-7 of its column's largest value."""

import numpy as np
import pytest
import reference_aids
from reference_cases import CASES

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

CATEGORIES = ("categories", "supplementary_categories", "excluded_categories")


@pytest.mark.parametrize(
    ("case", "name"),
    [
        pytest.param(case, name, id=f"{case.name}:{name}")
        for case in CASES
        for name in case.expected
    ],
)
def test_table(case, name):
    expected = case.expected[name]
    if name in ("eigenvalues", "benzecri", "greenacre") or name.partition(".")[0] in CATEGORIES:
        assert len(case.table(name)) == len(expected)
    own = reference_aids.BUILDERS.get(name.partition(".")[0])
    found, expected = own(case, name) if own else (case.comparable(name), expected)
    # Some peers give zero for a p-value under 1e-16.
    scale = np.maximum(expected.abs().max().to_numpy(), 1e-8 * ("p_value" in name))
    error = np.abs(found.to_numpy() - expected.to_numpy())
    assert np.all(error <= 1e-7 * scale), f"off by {error.max():.3g}"
