"""Spark gives the local result, however the rows are partitioned."""

import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from estimators import FAMD, MCA, MFA
from frames import collected, distributed
from support import assert_close, assert_same_model, measurements, survey, weights, with_gaps
from test_manual import ROOT, examples

import factormap as fm
from factormap.sources import spark as engine


def test_every_method(spark, method):
    table = method.gappy().assign(id=range(200), w=weights())
    arguments = {"index": "id", "weights": "w"}
    frame, expected = distributed(spark, table), method.fit(table, **arguments)
    model = method.make(table, **arguments).fit(frame)
    assert_same_model(model, expected)
    assert model.notes_ == expected.notes_
    placed = expected.transform(frame)
    assert placed.columns == [*table.columns, "dim1", "dim2", "dim3", "dim4", "dim5"]
    assert_close(collected(placed).filter(like="dim"), model.transform(table))
    rows, local = collected(model.rows(frame)), expected.rows(table)
    assert_close(rows.filter(like="contributions_"), local.contributions)
    assert_close(rows.distance, local.distances)
    assert_close(collected(model.project(frame).cos2).filter(like="dim"), local.cos2)


def test_awkward_columns_in_partitions_that_are_empty_or_lack_levels(spark):
    from pyspark.sql import functions

    table = with_gaps(survey().join((measurements(columns=3) * 1024).round() / 1024 + 1e9))
    table = table.rename(columns={"q0": "a.b", "q1": "c `d`", "x0": "E f"})
    table["price"] = [Decimal(i * 37 % 101) / 100 for i in range(200)]
    table["day"] = pd.date_range("2020", periods=200).date
    # NaN beside null
    frame = distributed(spark, table).withColumn(
        "x1", functions.expr("if(x1 is null and price > 0.5, double('nan'), x1)")
    )
    frame = frame.repartition(12, "q2")
    for make in (
        lambda: fm.FAMD(supplementary=["day", "x2"]),
        lambda: fm.MCA(passive={"q3": ["a"]}, min_share=0.05),
    ):
        model, expected = make().fit(frame), make().fit(table)
        assert_same_model(model, expected)
    placed = model.transform(frame).toArrow().to_pandas().sort_values("day")
    assert_close(placed.filter(like="dim"), expected.transform(table))


def test_identifiers_and_casewise_deletion(classic):
    table = with_gaps(survey()).assign(name=[f"person {i}" for i in range(200)], void=np.nan)
    model = fm.MCA(missing="drop").fit(distributed(classic, table))
    assert_same_model(model, fm.MCA(missing="drop").fit(table))
    assert "Labels the rows: 'name'." in model.notes_


def test_ca_of_two_columns(spark):
    table = survey().assign(id=range(200))
    model = fm.CA(active=["q2", "q3"]).fit(frame := distributed(spark, table))
    counts = pd.crosstab(table.q2, table.q3)
    assert_same_model(model, fm.CA().fit(counts))
    expected = fm.CA().fit_transform(counts)
    assert_close(model.rows(frame).coordinates, expected)
    assert_close(collected(model.transform(frame)).filter(like="dim"), expected.loc[table.q2])


def test_partial_rows_and_a_locally_imputed_model(classic):
    table = MFA.gappy().assign(id=range(200))
    model = MFA.fit(table, missing="impute", index="id")
    found = model.partial_rows(distributed(classic, table))["mixed"]
    assert_close(collected(found).filter(like="dim"), model.partial_rows(table)["mixed"])


def test_clusters_and_descriptions(spark):
    table = FAMD.table().assign(id=range(200))
    frame, model = distributed(spark, table), fm.FAMD().fit(table)
    found, expected = fm.HCPC(model).fit(frame), fm.HCPC(model).fit(table)
    assert "micro-clusters" in found.notes_[0]
    assert np.array_equal(collected(found.labels_).cluster, expected.labels_)
    assert np.array_equal(collected(found.tree_labels_).cluster, expected.tree_labels_)
    pd.testing.assert_frame_equal(found.paragons_, expected.paragons_)
    assert_close(found.describe(frame).variables, expected.describe(table).variables)
    assert_close(fm.ellipses(model, frame, "q1"), fm.ellipses(model, table, "q1"))
    errors = (fm.bootstrap(model, data, 300).eigenvalues.standard_error for data in (frame, table))
    assert_close(*errors, 0.3)


def counting(classic, table):
    rows = classic.sparkContext.accumulator(0)

    def count(batches):
        for batch in batches:
            rows.add(batch.num_rows)
            yield batch

    frame = distributed(classic, table)
    return frame.mapInArrow(count, frame.schema), rows


@pytest.mark.parametrize(("estimator", "scans"), [(fm.FAMD, 1), (fm.MCA, 2)])
def test_one_scan_and_one_more_for_bins(classic, estimator, scans):
    frame, rows = counting(classic, FAMD.table())
    model = estimator().fit(frame)
    model.transform(frame), model.project(frame)  # lazy
    assert rows.value == 200 * scans


def test_a_task_that_fails_once(classic):
    def flaky(batches):
        from pyspark import TaskContext

        for batch in batches:
            yield batch
            if TaskContext.get().attemptNumber() == 0:
                raise RuntimeError("lost")

    frame = distributed(classic, FAMD.table())
    assert_same_model(
        fm.FAMD().fit(frame.mapInArrow(flaky, frame.schema)), fm.FAMD().fit(FAMD.table())
    )


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"x0": np.inf}, {}, "'x0' holds an infinite value"),
        ({"w": -1.0}, {"weights": "w"}, "'w' has negative"),
        ({}, {"missing": "impute"}, "local sample"),
    ],
)
def test_refusals_arrive_as_they_are(classic, change, arguments, message):
    with pytest.raises(fm.DataError, match=message):
        fm.FAMD(**arguments).fit(distributed(classic, FAMD.table().assign(**change)))


def test_other_rows_are_refused(classic):
    with pytest.raises(fm.DataError, match="project"):
        MCA.fit(survey()).rows(distributed(classic, survey(seed=1)))


def test_an_executor_without_the_package(classic, monkeypatch):
    with monkeypatch.context() as patch:  # a task that names a package which no executor has
        patch.setattr(pickle, "dumps", lambda task: b"cno_such_package\nthing\n.")
        shipped = engine._shipped(None)
    monkeypatch.setattr(engine, "_shipped", lambda task: shipped)
    with pytest.raises(fm.DataError, match="not installed on the Spark executors.*spark.archives"):
        fm.MCA().fit(distributed(classic, survey()))


def test_stages_save_and_load_in_a_pipeline(spark, tmp_path):
    from pyspark.ml import Pipeline, PipelineModel
    from pyspark.ml.feature import VectorAssembler

    from factormap.spark import FAMD as Stage

    table = FAMD.table().assign(id=range(200))
    frame = distributed(spark, table)
    stages = [
        VectorAssembler(inputCols=["x0"], outputCol="before"),
        Stage(2, ignore=["before"], passive={"q2": ["a"]}),
        VectorAssembler(inputCols=["dim1", "dim2"], outputCol="features"),
    ]
    Pipeline(stages=stages).save(str(tmp_path / "recipe"))
    Pipeline.load(str(tmp_path / "recipe")).fit(frame).save(str(tmp_path / "fitted"))
    fitted = PipelineModel.load(str(tmp_path / "fitted"))
    expected = fm.FAMD(2, passive={"q2": ["a"]}).fit(table)
    assert_same_model(fitted.stages[1].model, expected)
    features = [row.features.toArray() for row in fitted.transform(frame).orderBy("id").collect()]
    assert_close(features, expected.transform(table))


def test_stages_take_numpy_and_pandas_arguments(classic, tmp_path):
    from factormap.spark import MCA as Stage

    table = FAMD.table()
    arguments = {"active": table.columns, "bins": {"x0": np.quantile(table.x0, [0.3, 0.6])}}
    Stage(np.int64(2), **arguments).save(str(tmp_path / "stage"))
    stage = Stage.load(str(tmp_path / "stage"))
    assert "supplementary: as in factormap.MCA (default: [])" in stage.explainParams()
    found = stage.fit(distributed(classic, table)).model
    assert_same_model(found, fm.MCA(2, **arguments).fit(table))


def test_rows_have_no_positions(classic):
    table = measurements(40)
    frame, model = distributed(classic, table), fm.PCA(2).fit(table)
    found = fm.HCPC(model, 2).fit(frame)
    assert found.paragons_.index.isna().all()
    assert "give the model an `index`" in found.notes_[-1]
    with pytest.raises(fm.DataError, match="weights are a column"):
        fm.describe_groups(frame, found, sample_weight=weights(40))
    with pytest.raises(fm.DataError, match="cannot pass column 'term'"):
        model.transform(frame.selectExpr("*", "interval 1 year as term"))


def test_the_bootstrap_deals_each_partition_anew(classic):
    table = measurements(8)
    frame = classic.createDataFrame(classic.sparkContext.parallelize(table.values.tolist(), 8))
    model = fm.PCA(1).fit(table)
    found = fm.bootstrap(model, frame.toDF(*table.columns), 50)  # one row in each partition
    assert found.eigenvalues.standard_error.item() > 0.05


def test_pyspark_is_not_imported_for_other_tables():
    script = "import sys, factormap as fm; fm.MCA().fit_transform(fm.datasets.anes96()); "
    subprocess.run(
        [sys.executable, "-c", script + "assert 'pyspark' not in sys.modules"], check=True
    )


@pytest.mark.cluster
def test_two_executors_and_a_thousand_partitions(spark):
    table = with_gaps(FAMD.table(5000)).assign(id=range(5000))
    model, expected = fm.FAMD().fit(distributed(spark, table, 1000)), fm.FAMD().fit(table)
    assert_same_model(model, expected)
    placed = collected(model.transform(distributed(spark, table)))
    assert_close(placed.filter(like="dim"), expected.transform(table))


def test_the_manuals_page(classic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(ROOT / "docs" / "spark.md"):
        exec(example, namespace)
    assert namespace["spark"] is classic
