"""The HTML report."""

import tempfile
from pathlib import Path

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.tables import survey


@job
def report():
    """HTML report of an MCA with its clusters, 100k × 30 questions"""
    table = survey(100_000, 30)
    model = fm.MCA().fit(table)
    clusters = fm.HCPC(model).fit(table)

    def write():
        with tempfile.TemporaryDirectory() as folder:
            fm.report(model, table, path := Path(folder) / "report.html", clusters=clusters)
            return path.stat().st_size

    return Race(write, target=f"5 s, a file under 8 MB (it is {write() / 1e6:.1f} MB)")
