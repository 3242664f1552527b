"""A supplementary number with gaps is described over its own rows, in bounded memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import assert_close, assert_same_model, measurements, survey, weights, with_gaps

import factormap as fm
from factormap.coding import observing as gaps
from factormap.core import moments
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def r_squared(axes, values, w):
    """On the first axis, the first two, and so on."""
    design = np.column_stack([np.ones(len(w)), axes]) * np.sqrt(w)[:, None]
    target = np.asarray(values - np.average(values, weights=w)) * np.sqrt(w)
    fits = (design[:, : k + 2] for k in range(axes.shape[1]))
    return [np.square(x @ np.linalg.lstsq(x, target)[0]).sum() / (target @ target) for x in fits]


@pytest.fixture(params=["kept", "read again", "rows"])
def route(request, monkeypatch):
    """The arguments of a fit that takes this route."""
    if request.param == "read again":
        monkeypatch.setattr(moments, "MOST_ABSENT", 0)
        monkeypatch.setattr(gaps, "MOST_ABSENT", 0)
        monkeypatch.setattr(local, "chunk_rows", lambda *_: 37)
    return {"missing": "impute"} if request.param == "rows" else {}


@pytest.mark.parametrize("present", [2, 4, 30, 199])
def test_communalities_are_r_squared_over_the_own_rows(method, route, present):
    if method.name == "CA":
        pytest.skip("the supplementary numbers of a CA are counts")
    table, w, own = method.described(), weights(), np.arange(200) < present
    table["age"] = table.age.where(own)
    model = method.fit(table, w, **route)
    found, axes = model.supplementary_variables_, model.transform(table)[own]
    expected = r_squared(axes, table.age[own], w[own])
    assert_close(found.communalities.loc["age"], expected, 1e-7)
    assert_close(found.cos2.loc["age"], np.diff(expected, prepend=0), 1e-7)
    assert found.communalities.max(axis=None) <= 1
    both = np.cov(table.age[own], axes.T, aweights=w[own])
    assert_close(
        found.correlations.loc["age"], both[0, 1:] / np.sqrt(both[0, 0] * np.diag(both)[1:]), 1e-7
    )


def test_own_rows_that_lie_at_one_point_explain_nothing(route):
    table = survey()
    same = (table == table.iloc[0]).all(axis=1)
    table["age"] = pd.Series(weights()).where(same)
    found = fm.MCA(supplementary=["age"], **route).fit(table).supplementary_variables_
    assert same.sum() > 2
    assert not found.cos2.any(axis=None)
    assert not found.correlations.any(axis=None)


def test_the_correlated_axes_of_a_joint_analysis():
    table = survey(questions=6)
    axes = fm.MCA(2, variant="joint").fit(table).transform(table)
    table["score"] = axes.dim1 / axes.dim1.std() + axes.dim2 / axes.dim2.std()
    found = fm.MCA(2, variant="joint", supplementary=["score"]).fit(table).supplementary_variables_
    assert_close(found.communalities.loc["score"], r_squared(axes, table.score, np.ones(200)))


@pytest.mark.parametrize("budget", [0, 400])
def test_a_second_pass_gives_the_same_model(method, monkeypatch, budget):
    """With the larger budget, only chunks that lack some levels or some gaps are within it."""
    table, w = method.gappy(), weights()
    expected = method.fit(table, w)
    monkeypatch.setattr(moments, "MOST_ABSENT", budget)
    monkeypatch.setattr(local, "chunk_rows", lambda *_: 7)
    assert_same_model(method.fit(table, w), expected)


def test_batches_and_streams_refuse_past_the_budget(monkeypatch):
    table, estimator = measurements(columns=6), fm.PCA(supplementary=["x4", "x5"])
    table.loc[3, "x4"] = table.loc[150, "x5"] = np.nan
    monkeypatch.setattr(moments, "MOST_ABSENT", 4 * 4)
    estimator.partial_fit(table[:100])
    with pytest.raises(fm.DataError, match="'x4'.*'x5' have gaps.*Call `fit`"):
        estimator.partial_fit(table[100:])
    assert estimator.descriptives_["count"]["x0"] == 100
    with pytest.raises(fm.DataError, match="have gaps"):
        estimator.fit(pa.Table.from_pandas(table).to_reader(50))
    with pytest.raises(fm.DataError, match="have gaps"):
        estimator.fit(table).partial_fit(table.dropna())


def test_a_saved_model_keeps_its_results_but_takes_no_batches(tmp_path):
    table = measurements().assign(x4=lambda t: with_gaps(t.x4))
    model = fm.PCA(supplementary=["x4"]).fit(table)
    fm.save(model, tmp_path / "model.zip")
    opened = fm.load(tmp_path / "model.zip")
    assert_same_model(opened, model)
    with pytest.raises(fm.DataError, match="'x4' have gaps.*a saved model lacks"):
        opened.partial_fit(table)


def test_memory_does_not_grow_with_the_numbers_that_have_gaps():
    random = np.random.default_rng(0)
    numbers = with_gaps(pd.DataFrame(random.normal(size=(2000, 100))).add_prefix("s"))
    table = pd.DataFrame(random.integers(5, size=(2000, 100))).add_prefix("q").join(numbers)
    estimator = fm.MCA(supplementary=list(numbers))
    estimator.fit(table)  # compiles
    tracemalloc.start()
    estimator.fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 8 * 500**2 / 4
