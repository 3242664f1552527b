"""Analyses with explanatory and given columns agree with ade4 and vegan to 1e-7."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference_cases import FOLDERS

import factormap as fm

CASES = [
    pytest.param(folder, case, id=f"{case['method']}-{case['source'].split()[0]}-{case['data']}")
    for folder in FOLDERS
    if (path := folder / "constrained.json").exists()
    for case in json.loads(path.read_text(encoding="utf-8"))
]


def as_in_r(label):
    return re.sub(r"\W+", ".", ".".join(label) if isinstance(label, tuple) else str(label))


def columns(model):
    """In principal coordinates, labelled as R labels them."""
    levels = model.categories_.coordinates
    if isinstance(model, fm.FAMD):  # ade4 divides the mean points by √λ, and shortens the names
        levels = levels / model.singular_values_[: model.n_components_]
    counts = [model.columns_.coordinates] if isinstance(model, fm.CA) else []
    parts = [model.variables_.coordinates, levels, *counts]
    return pd.concat(part.set_axis(list(map(as_in_r, part.index))) for part in parts if len(part))


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_case(folder, case):
    path = folder / "data" / case["data"]
    table = pd.read_csv(path, dtype={"id": str}, keep_default_na=False).set_index("id")
    model = getattr(fm, case["method"])(3, **case["arguments"]).fit(table)
    expected, rows = case["expected"], model.rows(table)

    assert_allclose(model.eigenvalues_["eigenvalue"], expected["eigenvalues"], 1e-7)
    assert_allclose(model.total_inertia_, sum(expected["eigenvalues"]), 1e-7)
    for part in expected.keys() & set(model.inertia_.index):
        assert_allclose(model.inertia_[part], expected[part], 1e-7)
    if "adjusted_r2" in expected:
        assert_allclose(model.adjusted_r2_, expected["adjusted_r2"], 1e-7)

    found = {
        "rows": model.transform(table),
        "columns": columns(model),
        "fitted": getattr(rows, "fitted", None),
        "explanatory": model.explanatory_variables_.correlations,
    }
    signs = None
    for name in (name for name in found if name in expected):
        labels, theirs = expected[name]["index"], np.array(expected[name]["values"])
        if name == "columns":
            stem = {re.sub(r"^(\w{5})\w*\.", r"\1.", own): own for own in found[name].index}
            labels = [as_in_r(own) for own in labels]
            labels = [own if own in found[name].index else stem[own] for own in labels]
        ours = found[name].loc[labels].to_numpy()
        signs = np.sign((ours * theirs).sum(axis=0)) if signs is None else signs
        assert (np.abs(ours * signs - theirs) <= 1e-7 * np.abs(theirs).max(axis=0)).all(), name
