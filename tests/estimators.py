"""Each estimator with a table that it can analyse, for the tests that hold for them all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from support import measurements, survey, with_gaps

import factormap as fm

LABELS = ["name", "id", "", "Unnamed: 0", "respondent", "caseID"]
INDIVIDUAL = {"categorical", "numeric"}


def grouped(table, arguments):
    """Columns that a test adds join the mixed group, unless they are there to label or weigh."""
    groups = {"answers": [], "numbers": [], "mixed": [], "background": []}
    homes = dict.fromkeys(["q0", "q1", "q2"], "answers") | dict.fromkeys(
        ["x0", "x1", "x2"], "numbers"
    )
    homes |= dict.fromkeys(["age", "region"], "background")
    for name in table.columns:
        if name not in ("w", *LABELS):
            groups[homes.get(name, "mixed")].append(name)
    groups = {name: columns for name, columns in groups.items() if columns}
    return {
        "groups": groups,
        "supplementary_groups": ["background"] * ("background" in groups),
    } | arguments


@dataclass(frozen=True)
class Method:
    name: str
    numbers: bool
    categories: bool

    def __str__(self):
        return self.name

    def table(self, rows=200, seed=0):
        """Active columns only."""
        if self.name == "CA":
            return np.floor(np.exp(measurements(rows, 7, seed) / 3)) + 1
        parts = [survey(rows, seed=seed)] * self.categories + [
            measurements(rows, seed=seed)
        ] * self.numbers
        return pd.concat(parts, axis=1)

    def described(self, rows=200, seed=0):
        """With the supplementary columns "age" and "region"."""
        random = np.random.default_rng(seed + 1)
        extra = {"age": random.normal(40, 9, rows), "region": random.choice(["n", "s", "w"], rows)}
        return self.table(rows, seed).assign(**extra)

    def make(self, table, *n_components, **arguments):
        """An estimator for all the columns of `table`."""
        if self.name == "MFA":
            arguments = grouped(table, arguments)
        elif described := [name for name in ("age", "region") if name in table.columns]:
            arguments.setdefault("supplementary", described)
        if self.name == "CA":  # its rows are not individuals, so it has no such arguments
            if arguments.pop("missing", "auto") != "auto" or arguments.keys() & INDIVIDUAL:
                pytest.skip("not an argument of CA")
            arguments.pop("frequency_weights", None)
        return getattr(fm, self.name)(*n_components, **arguments)

    def gappy(self, seed=0, rows=200):
        """The described table, with missing values where the method takes them."""
        table = self.described(rows, seed)
        return table if self.name == "CA" else with_gaps(table, seed=seed)

    def fit(self, table, sample_weight=None, **arguments):
        return self.make(table, **arguments).fit(table, sample_weight=sample_weight)


PCA, MCA = Method("PCA", True, False), Method("MCA", False, True)
CA, FAMD, MFA = Method("CA", True, False), Method("FAMD", True, True), Method("MFA", True, True)
METHODS = [PCA, CA, MCA, FAMD, MFA]
