"""Classification with its description, and the bootstrap."""

import shutil
import subprocess
from pathlib import Path

import factormap as fm
from benchmarks.files import FOLDER
from benchmarks.harness import Race, Seconds, job
from benchmarks.tables import survey


def in_r(table, setup, call):
    """A peer that runs in R and reports its own time, if R is installed."""
    path = Path(FOLDER.name) / "table.csv"
    table.to_csv(path, index=False)
    read = "d <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)"
    script = f"{read}; {setup}; cat('', system.time({call})[3])"
    return lambda: Seconds(
        subprocess.check_output(["Rscript", "-e", script, str(path)]).split()[-1]
    )


@job
def hcpc():
    """`HCPC` on an MCA of 10k × 30, with its description"""
    table = survey(10_000, 30)
    model = fm.MCA().fit(table)
    setup = "library(FactoMineR); m <- MCA(d, graph = FALSE)"
    peer = in_r(table, setup, "HCPC(m, nb.clust = -1, graph = FALSE)")
    peers = {"FactoMineR": peer} if shutil.which("Rscript") else {}
    return Race(lambda: fm.HCPC(model).fit(table).describe(table), peers, "0.3 s")


@job
def bootstrap():
    """1,000 bootstrap replicates of an MCA of 5,000 × 30"""
    table = survey(5000, 30)
    model = fm.MCA().fit(table)
    return Race(lambda: fm.bootstrap(model, table).ellipses(), target="3 s")
