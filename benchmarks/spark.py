"""Fits on Spark `local[2]`, from Parquet. They need Java."""

import os
import sys

import pandas as pd

import factormap as fm
from benchmarks.harness import FOLDER, Race, job
from benchmarks.tables import measurements, survey


def _race(table, estimator, stages, target):
    from pyspark.ml import Pipeline
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.master": "local[2]", "spark.driver.memory": "6g", "spark.log.level": "OFF"}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    session = SparkSession.builder.config(map=settings).getOrCreate()
    path = os.path.join(FOLDER.name, "table.parquet")
    table.to_parquet(path, row_group_size=125_000)
    frame = session.read.parquet(path)

    def nothing(batches):
        for batch in batches:
            yield from [batch][:0]

    peers = {
        "MLlib": lambda: Pipeline(stages=stages()).fit(frame),
        "`mapInArrow` doing nothing": lambda: frame.mapInArrow(nothing, "n long").collect(),
    }
    return Race(lambda: estimator.fit(frame), peers, target, rehearse=True)


@job
def spark_mca():
    """MCA on Spark, 1M × 30 text columns"""
    from pyspark.ml import feature

    table = survey(10**6, 30).astype(str)
    codes, dummies = (list(table.add_prefix(prefix)) for prefix in ("code_", "dummy_"))

    def stages():
        return [
            feature.StringIndexer(inputCols=list(table), outputCols=codes),
            feature.OneHotEncoder(inputCols=codes, outputCols=dummies, dropLast=False),
            feature.VectorAssembler(inputCols=dummies, outputCol="features"),
            feature.PCA(k=5, inputCol="features"),
        ]

    return _race(table, fm.MCA(), stages, "10×")


@job
def spark_pca():
    """PCA on Spark, 1M × 50"""
    from pyspark.ml import feature

    table = pd.DataFrame(measurements(10**6, 50)).add_prefix("x")

    def stages():
        assembler = feature.VectorAssembler(inputCols=list(table), outputCol="features")
        return [assembler, feature.PCA(k=5, inputCol="features")]

    return _race(table, fm.PCA(scale=False), stages, "2×")
