"""What holds for every method, on seeded tables with gaps and supplementary columns."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support import assert_close, assert_same_model, weights

from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


@pytest.fixture(params=range(4))
def seed(request):
    return request.param


@pytest.fixture
def table(method, seed):
    return method.gappy(seed)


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


@pytest.mark.parametrize("missing", ["auto", "impute"])
def test_a_weight_of_two_equals_a_repeated_row(method, table, seed, missing):
    counts = np.random.default_rng(seed).integers(0, 4, len(table))
    repeated = table.loc[table.index.repeat(counts)]
    weighted = method.fit(table, counts, frequency_weights=True, missing=missing)
    assert_same_model(weighted, method.fit(repeated, missing=missing), 1e-8)


def test_rescaling_survey_weights_changes_nothing(method, table):
    w, counted = weights(), ["counts", "v_test"] if method.name == "CA" else ["counts"]
    assert_same_model(method.fit(table, w * 1e-2), method.fit(table, w * 1e4), but=counted)


def test_contributions_sum_to_one(method, table):
    w = weights()
    model = method.fit(table, w)
    clouds = [getattr(model, name, None) for name in ("variables_", "categories_", "columns_")]
    columns = pd.concat([cloud.contributions for cloud in clouds if cloud is not None])
    for contributions in columns, model.variable_contributions_, model.rows(table, w).contributions:
        assert_close(contributions.sum(), np.ones(model.n_components_))


def test_all_the_axes_hold_all_the_inertia(method, table, seed):
    model = method.make(table, None).fit(table)
    rows = model.rows(table)
    assert_close(rows.cos2.sum(axis=1), np.ones(len(table)))
    masses = method.table(seed=seed).sum(axis=1) if method.name == "CA" else None
    covariances = np.cov(rows.coordinates.T, ddof=0, aweights=masses)
    assert_close(covariances, np.diag(model.eigenvalues_["eigenvalue"]))
    assert_close(model.eigenvalues_["share"].sum(), 1)


@pytest.mark.parametrize("missing", ["auto", "impute"])
def test_a_row_is_placed_alone_as_in_a_batch(method, table, missing):
    model = method.fit(table, missing=missing)
    alone = pd.concat([model.transform(table[i : i + 1]) for i in range(30)])
    assert_close(alone, model.transform(table)[:30], 1e-12)


def test_all_the_axes_rebuild_the_table(method, seed):
    table = method.table(seed=seed)
    model = method.make(table, None).fit(table)
    expected = table.div(table.sum(axis=1), axis=0) if method.name == "CA" else table
    pd.testing.assert_frame_equal(
        model.inverse_transform(model.transform(table)), expected, rtol=1e-9
    )


def test_variables_added_later_are_described_as_if_fitted(method, table):
    if method.name == "MFA":
        table = table.rename(columns={"age": "years"})
        model = method.fit(table.drop(columns="years")).flipped("dim2")
        found = model.with_supplementary(table, ["years"]).supplementary_variables_.correlations
        assert_close(found.loc["years"], model.transform(table).corrwith(table.years))
    else:
        model = method.fit(table.drop(columns=["age", "region"])).flipped("dim2")
        extended = model.with_supplementary(table, ["age", "region"])
        assert_same_model(extended, method.fit(table).flipped("dim2"))
