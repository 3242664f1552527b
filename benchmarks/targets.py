"""Shapes and ways in that no other job was tuned to, each beside its fastest peer."""

import subprocess
import sys
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import prince
import pyarrow as pa
from sklearn import decomposition

import factormap as fm
from benchmarks.harness import JOBS, Race, job
from benchmarks.tables import measurements, survey

WAYS = {
    "pandas categoricals": lambda table: table,
    "pandas text": lambda table: table.astype(str),
    "Python strings": lambda table: table.astype(object),
    "Polars": lambda table: pl.from_pandas(table.astype(str)),
    "Arrow": lambda table: pa.table(table.astype(str)),
    "DuckDB": lambda table: duckdb.from_arrow(pa.table(table.astype(str))),
    "NumPy codes": lambda table: np.column_stack([table[q].cat.codes.astype(int) for q in table]),
}
NUMERIC_WAYS = {
    "C order": lambda array: array,
    "Fortran order": np.asfortranarray,
    "float32": lambda array: array.astype("float32"),
    "pandas": pd.DataFrame,
    "Polars": pl.DataFrame,
}


def add(title, target, build, *arguments):
    def race():
        return Race(*build(*arguments), target)

    race.__doc__ = title
    JOBS[f"sweep_{build.__name__}_{len(JOBS)}"] = race


def with_gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.05)


def prince_mca(table):
    return partial(prince.MCA(n_components=5).fit, table)


def mca(rows, questions, levels, way="pandas categoricals", change=None):
    table = survey(rows, questions, levels)
    table = change(table) if change else table
    data = WAYS[way](table)
    peer = prince_mca(data if isinstance(data, pd.DataFrame) else table)
    return partial(fm.MCA().fit, data), {"prince": peer}


def described_mca():
    table = survey(100_000, 60).join(with_gaps(pd.DataFrame(measurements(100_000, 20))))
    model = fm.MCA(active=table.columns[:20], supplementary=table.columns[20:])
    return partial(model.fit, table), {"prince, active only": prince_mca(table.iloc[:, :20])}


def one_row(way):
    table = WAYS[way](survey(1000, 30))
    ours, theirs = fm.MCA().fit(table), prince_mca(table)()
    return partial(ours.transform, table[:1]), {"prince": partial(theirs.transform, table[:1])}


def pca(rows, columns, way="C order"):
    data = NUMERIC_WAYS[way](measurements(rows, columns))
    peer = partial(decomposition.PCA(min(5, columns)).fit, data)
    return partial(fm.PCA(scale=False).fit, data), {"scikit-learn": peer}


def pca_transform(rows, columns, way="C order"):
    data = NUMERIC_WAYS[way](measurements(rows, columns))
    ours, theirs = fm.PCA(scale=False).fit(data), decomposition.PCA(5).fit(data)
    return partial(ours.transform, data), {"scikit-learn": partial(theirs.transform, data)}


def ca(rows, columns):
    table = pd.DataFrame(np.random.default_rng(0).poisson(np.exp(measurements(rows, columns) / 2)))
    return partial(fm.CA().fit, table), {"prince": partial(prince.CA(n_components=5).fit, table)}


for way in list(WAYS)[:3]:
    add(f"MCA fit, 1,000 × 30, {way}", "3×", mca, 1000, 30, 5, way)
    add(f"MCA transform of one row, {way}", "5×", one_row, way)
for way in list(WAYS)[3:]:
    add(f"MCA fit, 100k × 30, {way} (the peer on pandas)", "", mca, 100_000, 30, 5, way)
add(
    "MCA fit, 500k × 30 with 5% missing",
    "100×",
    mca,
    500_000,
    30,
    5,
    "pandas categoricals",
    with_gaps,
)
add(
    "MCA fit, 100k × 30, sorted rows",
    "",
    mca,
    100_000,
    30,
    5,
    "pandas categoricals",
    lambda t: t.sort_values(list(t)),
)
add("MCA fit, 100k × 20, with 60 supplementary variables", "", described_mca)
add("MCA fit, 1M × 3 × 2 levels", "", mca, 10**6, 3, 2)
add("MCA fit, 20k × 1,000 × 2 levels", "", mca, 20_000, 1000, 2)
add("MCA fit, 100k × 10 × 150 levels", "20×", mca, 100_000, 10, 150)
add("MCA fit, 50k × 8 × 500 levels", "", mca, 50_000, 8, 500)
for way in NUMERIC_WAYS:
    add(f"PCA fit, 4M × 12, {way}", "1.5×", pca, 4 * 10**6, 12, way)
add("PCA fit, 1M × 100, pandas", "1.5×", pca, 10**6, 100, "pandas")
for shape in (1000, 10), (10**7, 3), (100, 1000), (2000, 1000), (50_000, 1000):
    add("PCA fit, {:,} × {:,}".format(*shape), "1×", pca, *shape)
add("PCA transform, 1M × 100", "1×", pca_transform, 10**6, 100)
add("PCA transform, 4M × 12, pandas", "1×", pca_transform, 4 * 10**6, 12, "pandas")
for shape in (30, 10), (20_000, 200):
    add("CA fit, {:,} × {:,}".format(*shape), "1×", ca, *shape)


def _command(*arguments):
    command = [sys.executable, "-m", "factormap", *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


@job
def command_help():
    """`factormap --help`"""
    return Race(_command("--help"), target="0.3 s")


@job
def command_small_file():
    """`factormap mca` on the example survey"""
    return Race(_command("mca", fm.datasets.path("anes96")), target="2.5 s")
