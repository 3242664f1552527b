"""Work in other processes: the command, and Spark."""

import subprocess
import sys
from functools import partial

import factormap as fm
from benchmarks import spark
from benchmarks.harness import Race
from benchmarks.sweep.cases import case, later
from benchmarks.sweep.ways import FRAMES, Way
from benchmarks.tables import numbers, survey


def command(rows, method, make):
    def run(*arguments):
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    table = make(rows, 20)
    script = (
        "import sys, pandas, prince; table = pandas.read_csv(sys.argv[1], engine='pyarrow'); "
        f"print(prince.{method}(n_components=5).fit(table).eigenvalues_summary)"
    )
    peers = {
        "a prince script": later(partial(FRAMES["CSV"].make, table), partial(run, "-c", script))
    }
    return table, Race(partial(run, "-m", "factormap", method.lower()), peers)


CSV = {"CSV": Way(FRAMES["CSV"].make)}
case("`factormap mca` on a CSV", command, CSV, method="MCA", make=survey)
case("`factormap pca` on a CSV", command, CSV, method="PCA", make=numbers)


def on_spark(rows, make, use, stages=None):
    table = make(rows, 20)
    fit = partial(spark.pipeline, stages, list(table))

    def rehearsed():
        fit(frame := spark.frame_of(table))  # as ours is, so that both meet a warm JVM
        return frame

    peers = {"MLlib": later(rehearsed, fit)} if stages else {}
    return table, Race(partial(use, table[:1000]), peers)


def _run(frame):
    frame.write.format("noop").mode("overwrite").save()


def _classified(sample, frame):
    return fm.HCPC(fm.PCA().fit(sample)).fit(frame)


SPARK = {"Spark": Way(spark.frame_of)}
for title, make, use, stages in (
    ("MCA", survey, lambda _, frame: fm.MCA().fit(frame), spark.mca_stages),
    ("PCA", numbers, lambda _, frame: fm.PCA(scale=False).fit(frame), spark.pca_stages),
    (
        "MCA `transform`",
        survey,
        lambda head, frame: _run(fm.MCA().fit(head).transform(frame)),
        None,
    ),
    ("`describe_groups`", survey, lambda _, frame: fm.describe_groups(frame, "q0"), None),
    ("`HCPC`", numbers, _classified, None),
):
    case(f"{title}, on Spark", on_spark, SPARK, make=make, use=use, stages=stages)
