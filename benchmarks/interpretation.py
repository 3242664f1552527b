"""Classification with its description, and the bootstrap."""

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.r import in_r
from benchmarks.tables import survey


@job
def hcpc():
    """`HCPC` on an MCA of 10k × 30, with its description"""
    table = survey(10_000, 30)
    model = fm.MCA().fit(table)
    peers = in_r(table, "m <- MCA(d, graph=FALSE)", FactoMineR="HCPC(m, -1, graph=FALSE)")
    return Race(lambda: fm.HCPC(model).fit(table).describe(table), peers, "0.3 s")


@job
def bootstrap():
    """1,000 bootstrap replicates of an MCA of 5,000 × 30"""
    table = survey(5000, 30)
    model = fm.MCA().fit(table)
    return Race(lambda: fm.bootstrap(model, table).ellipses(), target="3 s")
