import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from scipy.cluster.hierarchy import fcluster, linkage
from support import assert_close, measurements, survey

import factormap as fm
from factormap.cli import main
from factormap.present import workbook

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def sheets(path):
    with CalamineWorkbook.from_path(path) as book:
        rows = {
            n: book.get_sheet_by_name(n, load_merged_cells=False).to_python()
            for n in book.sheet_names
        }
    return {name: pd.DataFrame(cells[1:], columns=cells[0]) for name, cells in rows.items()}


def test_every_method(method, tmp_path):
    table = method.gappy()
    model = method.fit(table)
    fm.to_excel(model, table, tmp_path / "a.xlsx", clusters=fm.HCPC(model, 3).fit(table))
    found = sheets(tmp_path / "a.xlsx")
    assert_close(found["Eigenvalues"].iloc[:, 1:], model.eigenvalues_, 1e-14)
    assert_close(found["Rows cos2"].iloc[:, 1:], model.rows(table).cos2, 1e-14)
    assert found["Suppl. categories coords"].level.tolist()[:3] == ["n", "s", "w"]
    assert set(found["Rows clusters"].cluster) == {1, 2, 3}


def test_the_tables_of_a_pca(tmp_path):
    table, w = measurements(), np.r_[0, 0, np.ones(198)]
    model = fm.PCA(supplementary=["x4"]).fit(table, sample_weight=w)
    fm.to_excel(
        model, table, tmp_path / "a.xlsx", supplementary=measurements(3, seed=1), sample_weight=w
    )
    found = sheets(tmp_path / "a.xlsx")
    expected = {
        "Eigenvectors": model.eigenvectors_,
        "Correlation": model.correlation_,
        "Covariance": model.covariance_,
        "Descriptives": model.descriptives_,
        "Score coefficients": model.score_coefficients_,
        "Variables coordinates": model.variables_.coordinates,
        "Variables correlations": model.variables_.correlations,
        "Variables communalities": model.variables_.communalities,
        "Variables contributions": model.variables_.contributions,
        "Suppl. variables coords": model.supplementary_variables_.coordinates,
        "Rows scores": model.rows(table, w).scores[2:],
        "Rows contributions": model.rows(table, w).contributions[2:],
        "Supplementary rows cos2": model.project(
            pd.concat([table[:2], measurements(3, seed=1)])
        ).cos2,
    }
    for name, values in expected.items():
        assert_close(found[name].iloc[:, 1:], values, 1e-13)


def test_users_text_stays_text(tmp_path):
    table = (
        survey().replace({"a": "=1+1", "b": "01", "c": "{=A1}"}).rename(columns={"q0": "=SUM(A1)"})
    )
    table.to_csv(tmp_path / "in.csv", index=False)
    main(["mca", str(tmp_path / "in.csv"), "--excel", str(tmp_path / "a.xlsx")])
    assert {"=1+1", "01", "{=A1}"} <= set(sheets(tmp_path / "a.xlsx")["Categories counts"].level)
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert not any(
            b"<f" in book.read(name) for name in book.namelist() if "worksheets/" in name
        )


def test_rows_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 150)
    model = fm.MCA().fit(survey())
    with pytest.raises(fm.DataError, match="holds 150 rows.*200.*None"):
        fm.to_excel(model, survey(), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
    fm.to_excel(model, None, tmp_path / "a.xlsx")
    assert "Rows cos2" not in sheets(tmp_path / "a.xlsx")


@pytest.mark.parametrize("given", [str, fm.scan, fm.read, lambda _: None])
def test_the_input_is_never_replaced(given, tmp_path):
    with xlsxwriter.Workbook(source := tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        for j, (name, column) in enumerate(measurements().items()):
            sheet.write_column(0, j, [name, *column])
    model, before = fm.PCA().fit(source), source.read_bytes()
    with pytest.raises(fm.DataError, match="would overwrite"):
        fm.to_excel(model, given(source), source)
    assert source.read_bytes() == before


def test_an_earlier_result_is_replaced_unless_it_is_an_input(tmp_path):
    table, target = measurements(), tmp_path / "a.xlsx"
    model = fm.PCA().fit(table)
    target.touch()
    fm.to_excel(model, None, target)
    fm.to_excel(model, table, target)
    scanned = fm.scan(target, sheet="Rows coordinates")
    for rows, others in [(scanned, None), (table, scanned)]:
        with pytest.raises(fm.DataError, match="overwrite the input"):
            fm.to_excel(model, rows, target, supplementary=others)


def test_unconsolidated_clusters_are_those_of_the_tree(tmp_path):
    table = measurements()
    model = fm.PCA(None, scale=False).fit(table)
    fm.to_excel(
        model, table, tmp_path / "a.xlsx", clusters=fm.HCPC(model, 4, consolidate=False).fit(table)
    )
    found = sheets(tmp_path / "a.xlsx")["Rows clusters"].cluster
    expected = fcluster(linkage(table, "ward"), 4, "maxclust")
    assert len(set(zip(found, expected, strict=True))) == 4


def test_nothing_is_written_into_a_scanned_folder(tmp_path):
    measurements().to_parquet(tmp_path / "part.parquet")
    with pytest.raises(fm.DataError, match="overwrite the input"):
        fm.to_excel(fm.PCA().fit(tmp_path), fm.scan(tmp_path), tmp_path / "a.xlsx")
