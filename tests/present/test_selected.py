"""Supplementary and ignored rows in figures and documents."""

import json
import re
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kinds import KINDS
from python_calamine import CalamineWorkbook
from support import assert_close, measurements

import factormap as fm
from factormap.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")
METHODS = ["PCA", "CA", "MCA", "FAMD", "MFA"]


def roles(path):
    data = re.search(r'application/json">(.*?)</script>', Path(path).read_text(encoding="utf-8"))
    (rows,) = (own for own in json.loads(data[1])["maps"] if own["title"] == "Rows")
    return np.bincount(np.frombuffer(b64decode(rows["roles"]["codes"]["bytes"]), "i1")).tolist()


@pytest.mark.parametrize("name", METHODS)
def test_further_rows_are_taken_alike(name, tmp_path):
    kind, strangers = KINDS[name], KINDS[f"{name} with ignore_rows"]
    others = strangers.data.loc[~strangers.fitted_rows, kind.active]
    for figure in (
        fm.plot.joint_map(kind.model, kind.data, supplementary=others, labels=False),
        fm.plot.main_map(kind.model, kind.data, supplementary=others),
        fm.plot.clusters(kind.clusters, kind.data, supplementary=others, labels=False),
    ):
        places = [own.get_offsets() for own in figure.axes[0].collections]
        expected = strangers.places[~strangers.fitted_rows, :2]
        assert any(len(own) == 10 and np.allclose(own, expected) for own in places)
    path = tmp_path / "a.html"
    fm.report(kind.model, kind.data, path, supplementary=others, clusters=kind.clusters)
    assert roles(path) == [90, 0, 10]


def test_colours_may_skip_the_ignored_rows():
    kind = KINDS["PCA with ignore_rows"]
    whole, kept = kind.data["age"], kind.table["age"]
    for color in whole, whole.to_numpy(), kept[::-1], kept.to_numpy():
        figure = fm.plot.rows(kind.model, kind.data, color=color, labels=False)
        assert_close(figure.axes[0].collections[0].get_array(), kept)
    figure = fm.plot.rows(kind.model, kind.data, color=kind.groups, ellipses=True, labels=False)
    assert_close(figure.axes[0].collections[0].get_offsets(), kind.points[::3, :2])


def test_partial_rows_leave_out_the_ignored():
    kind = KINDS["MFA with ignore_rows"]
    with pytest.raises(fm.DataError, match="lacks"):
        fm.plot.partial_rows(kind.model, kind.data, select=[1000])
    kind = KINDS["MFA with supplementary_rows"]
    legend = fm.plot.partial_rows(kind.model, kind.data, select=[1000]).axes[0].get_legend()
    assert legend.get_texts()[0].get_text() == "all groups (supplementary)"


def test_the_command_writes_each_row_in_its_role(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = measurements().assign(id=[f"r{i}" for i in range(200)])
    table.assign(x0=table["x0"].where(table.index != 3)).to_csv("a.csv", index=False)
    chosen = "--index id --ignore-rows 1:10 --supplementary-rows r180:r199 --clusters 3"
    outputs = "--coordinates b.csv --plot b.png --report b.html --excel b.xlsx"
    main(f"pca a.csv {chosen} {outputs}".split())
    table = table.set_index("id")
    expected = fm.PCA().fit(table[10:180]).transform(table[10:])
    found = pd.read_csv("b.csv", index_col="id")
    assert found.index.equals(expected.index)
    assert_close(found.filter(like="dim"), expected)
    assert roles("b.html") == [170, 0, 20]
    with CalamineWorkbook.from_path("b.xlsx") as book:
        rows = book.get_sheet_by_name("Rows clusters", load_merged_cells=False).to_python()[1:]
    marks = ["active"] * 170 + ["supplementary"] * 20
    assert rows == [list(own) for own in zip(found.index, found["cluster"], marks, strict=True)]
