"""What holds for every method, on seeded tables with gaps and supplementary columns."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support import assert_close, assert_same_model, weights, with_gaps

from factormap.engines import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


@pytest.fixture(params=range(4))
def seed(request):
    return request.param


@pytest.fixture
def table(method, seed):
    return with_gaps(method.described(seed=seed), seed=seed)


def test_the_order_of_rows_and_columns_changes_nothing(method, table, seed):
    shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    assert_same_model(method.fit(shuffled), method.fit(table))


@pytest.mark.parametrize("missing", ["auto", "drop"])
def test_any_split_into_batches_gives_the_same_model(method, table, seed, missing):
    table = table.sort_values(table.columns[0])  # so that batches lack levels
    cuts = [0, 1, *np.sort(np.random.default_rng(seed).integers(2, 200, 6)), 200]
    model, w = method.make(table, missing=missing), weights(seed=seed)
    for start, stop in pairwise(cuts):
        model.partial_fit(table[start:stop], sample_weight=w[start:stop])
    assert_same_model(model, method.fit(table, w, missing=missing))


def test_threads_and_chunks_change_nothing(method, table, monkeypatch):
    expected = method.fit(table)
    rows = expected.rows(table).to_frame()
    monkeypatch.setenv("FACTORMAP_NUM_THREADS", "3")
    monkeypatch.setattr(local, "chunk_rows", lambda *_: 17)
    found = method.fit(table)
    assert_same_model(found, expected)
    assert_close(found.rows(table).to_frame(), rows)
    assert found.notes_ == expected.notes_


def test_a_weight_of_two_equals_a_repeated_row(method, table, seed):
    counts = np.random.default_rng(seed).integers(0, 4, len(table))
    repeated = table.loc[table.index.repeat(counts)]
    assert_same_model(method.fit(table, counts, frequency_weights=True), method.fit(repeated))


def test_rescaling_survey_weights_changes_nothing(method, table):
    w = weights()
    assert_same_model(method.fit(table, w * 1e-6), method.fit(table, w * 1e4), but=["counts"])


def test_contributions_sum_to_one(method, table):
    w = weights()
    model = method.fit(table, w)
    columns = pd.concat([model.variables_.contributions, model.categories_.contributions])
    for contributions in columns, model.variable_contributions_, model.rows(table, w).contributions:
        assert_close(contributions.sum(), np.ones(model.n_components_))


def test_all_the_axes_hold_all_the_inertia(method, table):
    model = method.make(table, None).fit(table)
    rows = model.rows(table)
    assert_close(rows.cos2.sum(axis=1), np.ones(len(table)))
    assert_close(rows.coordinates.cov(ddof=0), np.diag(model.eigenvalues_["eigenvalue"]))
    assert_close(model.eigenvalues_["share"].sum(), 1)


def test_a_row_is_placed_alone_as_in_a_batch(method, table):
    model = method.fit(table)
    alone = pd.concat([model.transform(table[i : i + 1]) for i in range(30)])
    assert_close(alone, model.transform(table)[:30], 1e-12)
