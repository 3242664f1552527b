"""The report of a Spark frame holds a sample, and the frame is never collected."""

import pyarrow as pa
from support import measurements, survey

import factormap as fm
from factormap.present.report import rows


def test_report_samples_the_rows(classic, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "MOST_ROWS", 50)
    table = survey().astype(str).join(measurements())
    frame = classic.createDataFrame(pa.table(table).replace_schema_metadata()).repartition(3)
    model = fm.FAMD().fit(table)
    fm.report(model, frame, tmp_path / "report.html", clusters=fm.HCPC(model, 3).fit(table))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "A sample of 50 of the 200 rows" in page
    assert "Cluster 3" in page
