"""Fits on Spark `local[2]`, from Parquet. They need Java."""

import os
import sys
import uuid
from functools import partial

import factormap as fm
from benchmarks.harness import FOLDER, Race, job
from benchmarks.tables import numbers, survey


def frame_of(table):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.master": "local[2]", "spark.driver.memory": "6g", "spark.log.level": "OFF"}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    session = SparkSession.builder.config(map=settings).getOrCreate()
    path = os.path.join(FOLDER.name, f"{uuid.uuid4()}.parquet")
    table.to_parquet(path, row_group_size=125_000)
    return session.read.parquet(path)


def pipeline(stages, names, frame):
    from pyspark.ml import Pipeline, feature

    return Pipeline(stages=stages(feature, names)).fit(frame)


def pca_stages(feature, names):
    assembler = feature.VectorAssembler(inputCols=names, outputCol="features")
    return [assembler, feature.PCA(k=5, inputCol="features")]


def mca_stages(feature, names):
    codes, dummies = ([f"{prefix}_{name}" for name in names] for prefix in ("code", "dummy"))
    return [
        feature.StringIndexer(inputCols=names, outputCols=codes),
        feature.OneHotEncoder(inputCols=codes, outputCols=dummies, dropLast=False),
        *pca_stages(feature, dummies),
    ]


def _race(table, estimator, stages, target):
    frame = frame_of(table)

    def nothing(batches):
        for batch in batches:
            yield from [batch][:0]

    peers = {
        "MLlib": partial(pipeline, stages, list(table), frame),
        "`mapInArrow` doing nothing": lambda: frame.mapInArrow(nothing, "n long").collect(),
    }
    return Race(lambda: estimator.fit(frame), peers, target, rehearse=True)


@job
def spark_mca():
    """MCA on Spark, 1M × 30 text columns"""
    return _race(survey(10**6, 30).astype(str), fm.MCA(), mca_stages, "10×")


@job
def spark_pca():
    """PCA on Spark, 1M × 50"""
    return _race(numbers(10**6, 50), fm.PCA(scale=False), pca_stages, "2×")
