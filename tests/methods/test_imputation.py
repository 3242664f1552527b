import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators import FAMD, MCA, MFA, PCA
from support import assert_close, assert_same_model, measurements, quietly, survey, with_gaps

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")
every_method = pytest.mark.parametrize("method", [PCA, MCA, FAMD, MFA], ids=str)


@every_method
def test_a_complete_table_is_left_as_it_is(method):
    table = method.described()
    assert_same_model(method.fit(table, missing="impute"), method.fit(table))


@every_method
@pytest.mark.parametrize("missing", ["auto", "impute"])
def test_complete_fills_the_active_gaps_and_nothing_else(method, missing):
    table = method.gappy()
    model = method.fit(table, missing=missing)
    completed = model.complete(table)
    assert completed.drop(columns=["age", "region"]).notna().all(axis=None)
    pd.testing.assert_frame_equal(completed.mask(table.isna()), table)
    alone = pd.concat([model.complete(table[i : i + 1]) for i in range(20)])
    pd.testing.assert_frame_equal(alone, completed[:20])
    assert model.complete(pl.from_pandas(table)).equals(pl.from_pandas(completed))


@pytest.mark.parametrize("groups", [None, {"a": ["x0", "x1"], "b": ["x2", "x3", "x4", "x5"]}])
def test_the_model_is_that_of_the_completed_table(groups):
    table = with_gaps(measurements(columns=6), 0.1)
    estimator = fm.PCA if groups is None else lambda **more: fm.MFA(groups=groups, **more)
    model = estimator(missing="impute").fit(table)
    assert_same_model(model, estimator().fit(model.complete(table)), 1e-8)


def test_imputation_recovers_a_table_of_low_rank():
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.normal(size=(300, 2)) @ random.normal(size=(2, 12)) + 1e9)
    model = fm.PCA(missing="impute").fit(with_gaps(truth[:200], 0.1))
    assert_close(model.complete(with_gaps(truth[200:], 0.2)) - 1e9, truth[200:] - 1e9, 1e-5)


def test_filled_levels_keep_their_type():
    table = survey().assign(code=np.arange(200) % 3 + 1.0, when=measurements().x0)
    table = with_gaps(table).astype({"q0": "category", "code": "Int64"})
    completed = fm.MCA(missing="impute").fit(table).complete(table)
    assert completed.dtypes.equals(table.dtypes)
    assert set(completed.code) == {1, 2, 3}
    assert completed.notna().all(axis=None)


def test_imputation_is_announced_and_saved(tmp_path):
    table = FAMD.gappy()
    with pytest.warns(fm.DataWarning, match="imputed.*'x0'.*'q0'"):
        model = FAMD.fit(table, missing="impute")
    fm.save(model, tmp_path / "model")
    with quietly():
        assert_close(fm.load(tmp_path / "model").transform(table), model.transform(table), 0)


def test_batches_cannot_be_imputed():
    with pytest.raises(fm.DataError, match="impute"):
        fm.PCA(missing="impute").partial_fit(measurements())


@pytest.mark.parametrize("seed", range(6))
def test_answers_missing_from_a_whole_region_stay_plausible(seed):
    random = np.random.default_rng(seed)
    trait = random.normal(size=100)
    table = pd.DataFrame(trait[:, None] + 0.5 * random.normal(size=(100, 4)))
    table["c"] = pd.Series(pd.cut(trait, [-9, -1.5, 0, 9], labels=list("abc"))).mask(trait > 0.5)
    model = fm.FAMD(missing="impute").fit(table)
    assert (model.eta2_ <= 1).all(axis=None)
    assert_close(model.rows(table).contributions.sum(), np.ones(5))


def test_an_imputed_model_has_its_correlations():
    table = with_gaps(measurements())
    model = fm.PCA(missing="impute").fit(table)
    assert_close(model.correlation_, model.complete(table).corr(), 1e-8)


@pytest.mark.parametrize(
    "values",
    [[dt.date(2020, month, 1) for month in (1, 2, 3)], [Decimal(f"{n}.50") for n in (1, 2, 3)]],
)
def test_a_completed_class_has_the_type_of_its_column(values):
    table = pa.table({"x": [None, *values * 3, values[1]], "y": list("aabbaabbabb")})
    with quietly():
        completed = fm.MCA(1).fit(table).complete(table)
    assert completed["x"].to_pylist() == [values[1], *values * 3, values[1]]
