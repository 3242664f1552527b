"""What follows a fit: descriptions, classification and output."""

from functools import partial
from pathlib import Path

import fastcluster
import numpy as np
import scientisttools

import factormap as fm
from benchmarks.harness import FOLDER, Race
from benchmarks.r import in_r
from benchmarks.sweep.cases import MIDDLING, SHORT, case
from benchmarks.sweep.ways import ARRAYS, TEXT
from benchmarks.tables import mixed, numbers, survey

FITTED = "m <- MCA(d, graph=FALSE)"


def after_mca(rows, use, peer=None, most=np.inf):
    table = survey(rows, 20)
    peers = in_r(table, FITTED, FactoMineR=peer) if peer and rows <= most else {}
    return table, Race(partial(use, fm.MCA().fit(table)), peers)


def groups(rows):
    table = mixed(rows)
    peers = {"scientisttools": partial(scientisttools.catdes, table.copy(), "q0")}
    return table, Race(
        partial(fm.describe_groups, by="q0"), peers | in_r(table, FactoMineR="catdes(d, 1)")
    )


def rotation(columns):
    table = numbers(2000, columns)
    model = fm.PCA().fit(table)
    loadings = model.variables_.coordinates
    return table, Race(
        lambda _: fm.varimax(model),
        in_r(loadings, "d <- as.matrix(d)", stats="varimax(d, eps=1e-12)"),
    )


def ward(rows, columns):
    table = numbers(rows, columns)
    points = np.array(table, order="C")
    peers = {
        "fastcluster": partial(fastcluster.linkage_vector, points, "ward"),
        "fastcluster's matrix": partial(fastcluster.linkage, points, "ward"),
    }
    return table, Race(fm.ward, peers if rows <= 20_000 else {})


def written(name):
    return Path(FOLDER.name) / name


def round_trip(model, _):
    fm.save(model, written("model.zip"))
    return fm.load(written("model.zip"))


case(
    "`describe_axes`",
    after_mca,
    sizes=MIDDLING,
    use=lambda m, _: fm.describe_axes(m),
    peer="dimdesc(m, 1:5)",
)
case("`describe_groups`", groups, TEXT)
case(
    "`HCPC` with its description",
    after_mca,
    TEXT,
    (500, 5000, 50_000),
    use=lambda m, data: fm.HCPC(m).fit(data).describe(data),
    peer="HCPC(m, -1, graph=FALSE)",
    most=20_000,  # it holds the distance between every two rows
)
case(
    "`ellipses`",
    after_mca,
    TEXT,
    use=lambda m, data: fm.ellipses(m, data, "q0", "confidence"),
    peer="coord.ellipse(cbind(d[1], m$ind$coord), bary=TRUE)",
)
case("`variances`", after_mca, TEXT, use=lambda m, data: fm.variances(m, data, ["q0", "q1"]))
case(
    "`class_specific`",
    after_mca,
    TEXT,
    use=lambda m, data: fm.class_specific(m, data, ("q0", "never")),
)
case("`with_supplementary`", after_mca, TEXT, use=lambda m, data: m.with_supplementary(data, []))
case(
    "`bootstrap`, 100 replicates",
    after_mca,
    TEXT,
    MIDDLING,
    use=lambda m, data: fm.bootstrap(m, data, 100),
)
case("`select_axes`", after_mca, use=lambda m, _: fm.select_axes(m))
case("`varimax`, by variables", rotation, sizes=(10, 100, 1000))
case("`ward`, 5 columns", ward, ARRAYS, (100, 10_000, 100_000), columns=5)
case("`ward`, 100 columns", ward, ARRAYS, (100, 1000, 10_000), columns=100)
case("`ward`, 5,000 columns", ward, ARRAYS, (20, 100, 1000), columns=5000)
case("`save` and `load`", after_mca, use=round_trip)
case(
    "`plot.rows`, to PNG",
    after_mca,
    TEXT,
    use=lambda m, data: fm.plot.rows(m, data).savefig(written("map.png")),
)
case(
    "`report`",
    after_mca,
    TEXT,
    MIDDLING,
    use=lambda m, data: fm.report(m, data, written("report.html")),
)
case(
    "`to_excel`",
    after_mca,
    sizes=SHORT,
    use=lambda m, data: fm.to_excel(m, data, written("tables.xlsx")),
)
