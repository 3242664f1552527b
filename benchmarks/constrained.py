"""Fits with explanatory columns."""

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.r import in_r
from benchmarks.tables import counts, numbers, survey

EXPLANATORY = [f"x{j}" for j in range(50, 60)]
SPLIT = "Y <- as.matrix(d[1:50]); Z <- d[51:60]"


@job
def constrained_mca():
    """Between-class MCA fit, 1M × 30 questions × 5 levels, in 5 classes"""
    table = survey(10**6, 31)
    plain = table.drop(columns="q30")
    return Race(
        lambda: fm.MCA(explanatory=["q30"]).fit(table),
        {"the plain MCA": lambda: fm.MCA().fit(plain)},
        "0.67×",
    )


@job
def constrained_rda():
    """RDA fit, 100,000 × 50 on 10 columns"""
    table, model = numbers(100_000, 60), fm.PCA(scale=False, explanatory=EXPLANATORY)
    return Race(lambda: model.fit(table), in_r(table, SPLIT, vegan="rda(Y, Z)"), "20×")


@job
def constrained_cca():
    """CCA fit, 100,000 × 50 on 10 columns"""
    table = counts(100_000, 60).iloc[:, :50].join(numbers(100_000, 60)[EXPLANATORY])
    model = fm.CA(explanatory=EXPLANATORY)
    return Race(lambda: model.fit(table), in_r(table, SPLIT, vegan="cca(Y, Z)"), "20×")
