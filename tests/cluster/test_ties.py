"""Clusters depend on the cloud alone, however many of its distances tie."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster import hierarchy
from sklearn.base import clone
from support import assert_close, measurements

import factormap as fm
from factormap.cluster import clustering
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def likert(rows, items, seed=3):
    random = np.random.default_rng(seed)
    answers = 3 + random.normal(size=(rows, 1)) + 0.7 * random.normal(size=(rows, items))
    return pd.DataFrame(answers.round().clip(1, 5)).add_prefix("q")


def design(*sizes):
    return pd.DataFrame(product(*map(range, sizes)), dtype=float).add_prefix("q")


def worded(table):
    return table.map("level {:.0f}".format)


CLOUDS = {
    "likert": (fm.PCA(), likert(500, 6)),
    "few rows": (fm.PCA(), likert(7, 3)),
    "past the matrix of losses": (fm.PCA(), likert(3000, 7)),
    "repeated answers": (fm.MCA(), worded(likert(600, 3))),
    "grid": (fm.PCA(), design(5, 5, 5)),
    "grid seen from above": (fm.PCA(2), design(4, 4, 3)),
    "factorial": (fm.MCA(), worded(design(3, 3, 2, 2))),
    "simplex": (fm.MCA(None), worded(design(4, 4))),
}


def outcome(model, rows=slice(None)):
    labels = model.labels_[rows].tolist(), model.tree_labels_[rows].tolist()
    return model.suggested_, *labels


@pytest.fixture(params=product(CLOUDS, [None, 5]), ids=str)
def case(request):
    name, count = request.param
    model, table = CLOUDS[name]
    return fm.HCPC(model, count), table


def test_the_order_of_rows_and_columns(case):
    model, table = case
    expected = outcome(clone(model).fit(table))
    for seed in range(4):
        shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        assert outcome(clone(model).fit(shuffled), np.argsort(shuffled.index)) == expected


def test_the_way_in(case, tmp_path, monkeypatch):
    model, table = case
    expected = clone(model).fit(table)
    table.to_parquet(path := tmp_path / "rows.parquet")
    batched = clone(model.model)
    for rows in np.array_split(table.index, 2):
        batched.partial_fit(table.loc[rows])
    monkeypatch.setattr(local, "chunk_rows", lambda *_: 1 + len(table) // 7)
    for found in (
        clone(model).fit(pl.from_pandas(table)),
        clone(model).fit(path),
        fm.HCPC(batched, model.n_clusters).fit(table),
    ):
        assert outcome(found) == outcome(expected)
        assert np.array_equal(found.predict(table), expected.predict(table))
    monkeypatch.setattr(clustering, "MOST_ROWS", 0)  # as on Spark
    assert outcome(clone(model).fit(path)) == outcome(expected)


@pytest.mark.parametrize("period", [1, 3])
def test_whole_weights_are_repeated_rows(case, period):
    model, table = case
    times = 2 + np.arange(len(table)) % period
    repeated = table.loc[table.index.repeat(times)].reset_index(drop=True)
    expected = outcome(clone(model).fit(table, sample_weight=times), np.repeat(table.index, times))
    assert outcome(clone(model).fit(repeated)) == expected


def test_without_ties_the_tree_is_scipys():
    table = measurements()
    found = fm.HCPC(fm.PCA(None, scale=False)).fit(table).linkage_
    assert_close(found, hierarchy.linkage(table, "ward"), 1e-12)
