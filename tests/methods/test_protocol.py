"""The estimator interface: scikit-learn's conventions, clouds, flips, and files."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close, assert_same_model, quietly, survey, weights

import factormap as fm


def expected_failures(estimator):
    failures = {
        "check_dtype_object": "a dictionary in a cell is a DataError, not a TypeError",
    }
    if isinstance(estimator, fm.MCA):
        failures["check_n_features_in_after_fitting"] = (
            "it calls partial_fit on measurements, whose quantile classes need whole columns"
        )
    return failures


@pytest.mark.filterwarnings("ignore::factormap.DataWarning")
@parametrize_with_checks(
    [fm.PCA(), fm.CA(), fm.MCA(), fm.FAMD(), fm.MFA(groups={"first": [0]})],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_results_need_a_fit():
    with pytest.raises(NotFittedError):
        _ = fm.MCA().eigenvalues_


@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table, pl.DataFrame])
def test_set_output(method, convert, output, kind):
    table = method.table()
    model = method.make(table, 2).set_output(transform=output)
    for found in model.fit_transform(convert(table)), model.transform(convert(table)):
        assert isinstance(found, kind)
        assert list(found.columns) == ["dim1", "dim2"]
        assert_close(found.to_numpy(), method.make(table, 2).fit_transform(table))


def test_rows_refuses_rows_that_were_not_fitted(method):
    table, w = method.table(), weights()
    model = method.fit(table, w)
    for others, their_weights in (table[1:], w[1:]), (table, None), (method.table(seed=1), w):
        with pytest.raises(fm.DataError, match="project"):
            model.rows(others, their_weights)
    assert not hasattr(model.project(table), "contributions")


def test_flipped_is_a_new_model(method):
    table = method.described()
    model = method.fit(table)
    before, flipped, signs = model.transform(table), model.flipped("dim2"), [1, -1, 1, 1, 1]
    assert_close(flipped.transform(table), before * signs)
    assert_close(
        flipped.supplementary_categories_.v_test, model.supplementary_categories_.v_test * signs
    )
    assert_close(model.transform(table), before)
    with pytest.raises(fm.DataError, match="dim9"):
        model.flipped("dim9")


def test_editing_a_table_leaves_the_model_alone(method):
    table = method.described()
    model = method.fit(table)
    edited = model.supplementary_categories_.v_test
    edited.iloc[:] = 0.0
    model.singular_values_[:] = 0
    assert_same_model(model, method.fit(table))


def test_models_print_a_summary(method):
    table = method.described()
    assert repr(method.make(table, 3)).startswith(f"{method.name}(")
    with quietly():
        model = method.fit(table.assign(**{"<b>": 0.0}))
    assert repr(model).startswith(f"{method.name} of 200 rows")
    assert f"{model.eigenvalues_['share'].iloc[0]:.1%}" in repr(model)
    assert "&lt;b&gt;" in model._repr_html_()


def test_clouds_print():
    cloud = fm.MCA().fit(survey().replace("a", "<b>")).categories_
    assert "Active categories: 14 points" in repr(cloud)
    assert "&lt;b&gt;" in cloud._repr_html_()
    assert_close(cloud.to_frame()["cos2"], cloud.cos2)


def test_a_refused_batch_leaves_the_model_as_it_was(method):
    table = method.table()
    model = method.make(table).partial_fit(table)
    with pytest.raises(fm.DataError):
        model.partial_fit(table, sample_weight=-weights())
    assert_same_model(model, method.fit(table))


def test_a_saved_model_is_whole(method, tmp_path):
    table = method.gappy().assign(age=method.described().age)  # with gaps, it bars further batches
    with quietly():
        model = method.fit(table).flipped("dim1")
        fm.save(model, tmp_path / "model")
        for opened in fm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
            assert_same_model(opened, model, 0)
            assert opened.get_params() == model.get_params()
            assert opened.notes_ == model.notes_
            assert_close(opened.transform(table), model.transform(table), 0)
            assert_same_model(opened.partial_fit(table), method.fit(pd.concat([table, table])))


def test_names_and_edges_of_any_type_are_saved(tmp_path):
    table = survey().set_axis([0, ("a", 1), 2.5, "q"], axis=1)
    table["day"] = pd.date_range("2020", periods=200)
    model = fm.MCA(active=table.columns, bins={"day": [pd.Timestamp("2020-03-01")]}).fit(table)
    fm.save(model, tmp_path / "model")
    assert_close(fm.load(tmp_path / "model").transform(table), model.transform(table), 0)


def test_a_model_keeps_no_rows(method):
    small, large = (method.fit(method.table(rows)) for rows in (2000, 50_000))
    assert len(pickle.dumps(large)) < 1.1 * len(pickle.dumps(small))


def test_bad_model_files_are_refused(tmp_path):
    path = tmp_path / "model"
    fm.save(fm.MCA().fit(survey()), path)
    whole = path.read_bytes()
    for content in whole[:-100], b"", pickle.dumps(np.ones(3)):
        path.write_bytes(content)
        with pytest.raises(fm.DataError, match="not a factormap model"):
            fm.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "factormap", "version": 99}))
    with pytest.raises(fm.DataError, match="newer"):
        fm.load(path)


@pytest.mark.filterwarnings("ignore::factormap.DataWarning")
def test_a_search_over_a_pipeline_with_a_level_in_one_fold(method):
    table = method.described()
    table.loc[0, ["region", "q1"] if method.categories else "region"] = "once"
    target = method.fit(table).transform(table).dim1 > 0
    axes = ColumnTransformer([("axes", method.make(table), list(table.columns))])
    pipeline = Pipeline([("columns", axes), ("classify", LogisticRegression(alpha=1e-4))])
    grid = {"columns__axes__n_components": [2, 3]}
    search = GridSearchCV(pipeline, grid, cv=4, error_score="raise").fit(table, target)
    assert search.best_score_ > 0.85
    assert search.best_estimator_[0].get_feature_names_out()[0] == "axes__dim1"
