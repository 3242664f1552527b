"""Every table agrees with R to 1e-7 of its column's largest value."""

import numpy as np
import pytest
from reference_cases import CASES

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

NOT_OFFERED = ("dimdesc", "catdes", "ellipses", "typicality", "variance", "homogeneity", "clusters")


@pytest.mark.parametrize(
    ("case", "name"),
    [
        pytest.param(case, name, id=f"{case.name}:{name}")
        for case in CASES
        for name in case.expected
        if not name.startswith(NOT_OFFERED)
    ],
)
def test_table(case, name):
    expected = case.expected[name]
    if name in ("eigenvalues", "benzecri", "greenacre") or (
        "categories." in name and "partial" not in name
    ):
        assert len(case.table(name)) == len(expected)
    error = (case.comparable(name) - expected).abs().to_numpy()
    assert np.all(error <= 1e-7 * expected.abs().max().to_numpy()), f"off by {error.max():.3g}"
