"""Small and odd jobs that have targets of their own."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import prince
from sklearn import decomposition

import factormap as fm
from benchmarks.harness import JOBS, Race
from benchmarks.tables import measurements, survey, with_gaps

TEXT = {"pandas categoricals": "category", "pandas text": str, "Python strings": object}
NUMBERS = {
    "C order": np.asarray,
    "Fortran order": np.asfortranarray,
    "float32": partial(np.asarray, dtype="float32"),
    "pandas": pd.DataFrame,
}


def add(title, target, build, *arguments):
    def race():
        return Race(*build(*arguments), target)

    race.__doc__ = title
    JOBS[f"target_{build.__name__}_{len(JOBS)}"] = race


def mca(rows, questions, levels, dtype="category", gaps=False):
    table = survey(rows, questions, levels).astype(dtype)
    table = with_gaps(table) if gaps else table
    return partial(fm.MCA().fit, table), {"prince": partial(prince.MCA(n_components=5).fit, table)}


def one_row(dtype):
    table = survey(1000, 30).astype(dtype)
    ours, theirs = fm.MCA().fit(table), prince.MCA(n_components=5).fit(table)
    return partial(ours.transform, table[:1]), {"prince": partial(theirs.transform, table[:1])}


def pca(rows, columns, form):
    data = form(measurements(rows, columns))
    peer = partial(decomposition.PCA(5).fit, data)
    return partial(fm.PCA(scale=False).fit, data), {"scikit-learn": peer}


def command(*arguments):
    line = [sys.executable, "-m", "factormap", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True), {}


for way, dtype in TEXT.items():
    add(f"MCA fit, 1,000 × 30, {way}", "3×", mca, 1000, 30, 5, dtype)
    add(f"MCA transform of one row, {way}", "5×, 1 ms", one_row, dtype)
add("MCA fit, 500k × 30 with 5% missing", "100×", mca, 500_000, 30, 5, "category", True)
add("MCA fit, 100k × 10 × 150 levels", "20×", mca, 100_000, 10, 150)
for way, form in NUMBERS.items():
    add(f"PCA fit, 4M × 12, {way}", "1.5×", pca, 4 * 10**6, 12, form)
add("PCA fit, 1M × 100, pandas", "1.5×", pca, 10**6, 100, pd.DataFrame)
add("`factormap --help`", "0.3 s", command, "--help")
add("`factormap mca` on the example survey", "2.5 s", command, "mca", fm.datasets.path("anes96"))
