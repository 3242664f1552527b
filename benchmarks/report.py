"""The report in each format."""

import tempfile
from pathlib import Path

import factormap as fm
from benchmarks.harness import FOLDER, Race, job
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


def _document(suffix):
    table = survey(5000, 30)
    model = fm.MCA().fit(table)
    clusters = fm.HCPC(model).fit(table)
    path = Path(FOLDER.name) / f"study.{suffix}"
    return Race(lambda: fm.report(model, table, path, clusters=clusters), target="3 s")


@job
def report_word():
    """Word document of an MCA with its clusters, 5,000 × 30 questions"""
    return _document("docx")


@job
def report_latex():
    """The same in LaTeX"""
    return _document("tex")


@job
def report_slides():
    """The same in PowerPoint"""
    return _document("pptx")
