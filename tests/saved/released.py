"""Files of format 1, each beside the results that the release which wrote it gave.

Run under that release, this script writes them. The tests ask the same of the opened files.
"""

import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pyreadstat

import factormap as fm

ANES, PENGUINS = fm.datasets.anes96(), fm.datasets.penguins()
QUESTIONS = ["self_placement", "clinton_placement", "party"]
TABLES = """
    eigenvalues total_inertia variables categories passive_categories supplementary_variables
    supplementary_categories columns supplementary_columns eta2 variable_contributions burt chi2
    covariance descriptives score_coefficients explained_share groups supplementary_groups lg rv
    inertia_ratio partial_axes partial_categories
""".split()  # noqa: SIM905
CLUSTERS = ["labels", "tree_labels", "heights", "centers", "sizes", "inertia", "paragons"]


def labelled(folder):
    """An SPSS file in which 9 is declared missing, and one respondent answers nothing."""
    row = np.arange(120)
    table = pd.DataFrame({f"q{k}": 1.0 + (row * row // (k + 6) + row // 40) % 3 for k in range(3)})
    table.loc[::9, "q0"], table.loc[::11, "q1"], table.loc[5] = 9, 9, np.nan
    pyreadstat.write_sav(
        table,
        path := str(folder / "survey.sav"),
        variable_value_labels={q: {1: "No", 2: "Maybe", 3: "Yes", 9: "Refused"} for q in table},
        missing_ranges={q: [9] for q in table},
    )
    return path


def coded(_):
    """With 99s that the release took for numbers, and a gap in a supplementary number."""
    row = np.arange(200)
    table = pd.DataFrame({f"x{k}": 1.0 + (row * row // (k + 6) + row // 50) % 5 for k in range(4)})
    table.loc[::25, "x0"], table.loc[17, "x3"] = 99, np.nan
    return table


def micro_clusters(table):
    with mock.patch("factormap.cluster.clustering._too_large", return_value=True):
        return fm.HCPC(fm.PCA(2), 4, consolidate=False).fit(table)


MIXED = {"bill": ["bill_length_mm", "bill_depth_mm", "species"], "body": ["body_mass_g", "sex"]}
CASES = {
    "labelled": (labelled, fm.MCA(2).fit),
    "labelled_imputed": (labelled, fm.MCA(2, missing="impute").fit),
    "set_since": (coded, lambda X: fm.PCA(2, supplementary="x3").fit(X).set_params(scale=False)),
    "burt": (lambda _: ANES, fm.MCA(2, active=QUESTIONS, variant="burt").fit),
    "batches": (lambda _: ANES, fm.MCA(2, active=QUESTIONS).partial_fit),
    "mfa_mixed": (lambda _: PENGUINS, fm.MFA(2, groups=MIXED, weights="year").fit),
    "micro_clusters": (lambda _: PENGUINS.dropna().iloc[:, 2:6], micro_clusters),
}


def flat(name, value):
    """As {name: numbers}, with the labels of a table among them."""
    parts = {own: getattr(value, own) for own in getattr(value, "tables", ())}
    if parts := value if isinstance(value, dict) else parts:
        return {k: v for own in parts for k, v in flat(f"{name}.{own}", parts[own]).items()}
    if isinstance(value, pd.DataFrame):
        found = {
            f"{name}.{own}": value[own].to_numpy(float) for own in value.select_dtypes("number")
        }
        return found | {f"{name}.index": np.array([*map(str, value.index)], str)}
    return {name: np.asarray(value, float)}


def results(model, X):
    """Every table, and what each call gives that the model does not refuse."""
    if isinstance(model, fm.HCPC):
        found = {
            name: getattr(model, f"{name}_") for name in CLUSTERS if hasattr(model, f"{name}_")
        }
        found |= {"predict": model.predict(X), "describe": model.describe(X)}
        return flat("clusters", found) | results(model.model_, X)
    found = {name: getattr(model, f"{name}_") for name in TABLES if hasattr(model, f"{name}_")}
    calls = {
        "transform": lambda: np.asarray(model.transform(X)),
        "rows": lambda: model.rows(X).cos2.to_numpy(),
        "bootstrap": lambda: fm.bootstrap(model, X, 20).eigenvalues,
        "partial_fit": lambda: model.partial_fit(X).categories_.coordinates,
        "after_it": lambda: model.eigenvalues_["eigenvalue"],
    }
    for name, call in calls.items():
        try:
            found[name] = call()
        except fm.DataError as error:
            print(name, error, file=sys.stderr)
    return flat("model", found)


def write(cases, folder):
    warnings.simplefilter("ignore")
    for name, (table, fit) in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            fm.save(fit(X := table(Path(scratch))), path := folder / f"{name}.v1.zip")
            np.savez_compressed(folder / f"{name}.v1.npz", **results(fm.load(path), X))


if __name__ == "__main__":
    write(CASES, Path(__file__).parent)
