"""Each estimator with a table that it can analyse, for the tests that hold for them all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from support import measurements, survey

import factormap as fm


@dataclass(frozen=True)
class Method:
    name: str
    numbers: bool
    categories: bool

    def __str__(self):
        return self.name

    def table(self, rows=200, seed=0):
        """Active columns only."""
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
        if described := [name for name in ("age", "region") if name in table.columns]:
            arguments.setdefault("supplementary", described)
        return getattr(fm, self.name)(*n_components, **arguments)

    def fit(self, table, sample_weight=None, **arguments):
        return self.make(table, **arguments).fit(table, sample_weight=sample_weight)


PCA, MCA = Method("PCA", True, False), Method("MCA", False, True)
METHODS = [PCA, MCA]
