"""What an output may replace, and what it holds about rows."""

import io
import json
import sys
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from support import measurements

import factormap as fm
from factormap.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

TABLE = measurements()
NAMED = TABLE.assign(name=[f"Person {i} Smith" for i in range(len(TABLE))])
OUTPUTS = {
    **dict.fromkeys(["a.csv", "a.parquet"], "--coordinates"),
    **dict.fromkeys(["a.png", "a.pdf", "a.svg"], "--plot"),
    "a.html": "--report",
    "a.xlsx": "--excel",
    "a.fm": "--save",
}
AXES = pd.DataFrame({"id": [1, 2], "dim1": [0.5, 1.5], "dim2": [2.5, 3.5]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NAMED.to_csv("in.csv", index=False)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_empty_file_and_an_earlier_output_are_replaced(name, tmp_path):
    (tmp_path / name).touch()
    main(["pca", "in.csv", "--clusters", "3", OUTPUTS[name], name])
    first = (tmp_path / name).read_bytes()
    main(["pca", "in.csv", "--no-scale", OUTPUTS[name], name])
    assert (tmp_path / name).read_bytes() not in (b"", first)


def lookalike_workbook(path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        for sheet in "Contents", "Eigenvalues":
            AXES.to_excel(book, sheet_name=sheet)


FOREIGN = [
    *[(name, lambda path: path.write_bytes(b"PK\3\4 of no known kind")) for name in OUTPUTS],
    *[(name, lambda path: Figure().savefig(path)) for name in ("a.png", "a.pdf", "a.svg")],
    ("a.csv", lambda path: AXES.to_csv(path, index=False)),
    ("a.csv", lambda path: path.write_text('"id","dim1","dim2","remark"\n1,2,3,"mine"\n')),
    ("a.parquet", lambda path: AXES.to_parquet(path)),
    ("a.parquet", lambda path: pl.from_pandas(AXES).write_parquet(path)),
    ("a.html", lambda path: path.write_text("<!doctype html>All was computed with factormap 1.")),
    ("a.xlsx", lambda path: TABLE.to_excel(path)),
    ("a.xlsx", lookalike_workbook),
    ("a.xlsx", lambda path: fm.save(fm.PCA().fit(TABLE), path)),
    ("a.fm", lambda path: TABLE.to_csv(path)),
    ("a.fm", lambda path: TABLE.to_csv(path, compression="zip")),
]


@pytest.mark.parametrize(("name", "write"), FOREIGN)
def test_another_file_is_refused_before_the_table_is_read(name, write, tmp_path, capsys):
    write(tmp_path / name)
    before, other = files(tmp_path), ["--save", "b"] * (name != "a.fm")
    commands = [["pca", "absent.csv", *other, OUTPUTS[name], name]]
    if OUTPUTS[name] == "--coordinates":
        commands.append(["transform", "absent.fm", "in.csv", "--coordinates", name])
    for command in commands:
        with pytest.raises(SystemExit):
            main(command)
        assert "would overwrite" in capsys.readouterr().err
    library = {
        "a.html": lambda model: fm.report(model, TABLE, name),
        "a.xlsx": lambda model: fm.to_excel(model, TABLE, name),
    }
    if name in library or name == "a.fm":
        with pytest.raises(fm.DataError, match="would overwrite"):
            library.get(name, lambda model: fm.save(model, name))(fm.PCA().fit(TABLE))
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    "edit",
    [
        lambda book: book.create_sheet("Mine"),
        lambda book: setattr(book.worksheets[-1], "title", "Mine"),
        lambda book: book["Eigenvalues"].cell(1, 9, "a remark"),
    ],
)
def test_an_edited_workbook_is_kept(edit, tmp_path):
    fm.to_excel(model := fm.PCA().fit(TABLE), None, "a.xlsx")
    edit(book := openpyxl.load_workbook("a.xlsx"))
    book.save("a.xlsx")
    before = files(tmp_path)
    with pytest.raises(fm.DataError, match="would overwrite"):
        fm.to_excel(model, None, "a.xlsx")
    assert files(tmp_path) == before


def text_of(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("index", [[], ["--index", "name"]])
def test_rows_are_named_only_on_request(index, tmp_path, capsys):
    outputs = ["--save", "a.fm", "--report", "a.html", "--excel", "a.xlsx", "--no-excel-rows"]
    main(["pca", "in.csv", "--clusters", "3", "--json", *outputs, *index])
    assert "Smith" not in capsys.readouterr().out
    for name in "a.fm", "a.html", "a.xlsx":
        assert (b" Smith" in text_of(tmp_path / name)) == bool(index)


def test_saving_leaves_the_paragons_their_names():
    fm.save(clusters := fm.HCPC(fm.PCA(), 3).fit(NAMED), "a.fm")
    assert clusters.paragons_.index.isin(NAMED.name).all()


@pytest.mark.parametrize("page", ["ascii", "cp437", "cp1250", "cp1251", "cp1252", "cp932"])
def test_any_code_page(page, monkeypatch):
    def printed(*arguments):
        streams = [io.TextIOWrapper(io.BytesIO(), page, write_through=True) for _ in range(2)]
        monkeypatch.setattr(sys, "stdout", streams[0])
        monkeypatch.setattr(sys, "stderr", streams[1])
        main(list(arguments))
        return [stream.buffer.getvalue() for stream in streams]

    NAMED.rename(columns={"name": "Łódź 東", TABLE.columns[0]: "Ж é"}).to_csv("in.csv", index=False)
    out, err = printed("pca", "in.csv", "--save", "a.fm")
    assert "Ж é".encode(page, "backslashreplace") in out
    assert "Łódź 東".encode(page, "backslashreplace") in err
    assert "Ж é" in str(json.loads(printed("pca", "in.csv", "--json")[0]))
    assert printed("transform", "a.fm", "in.csv")[0].decode().startswith('"Łódź 東","dim1"')
    assert b"--report" in printed("mca", "--help")[0]
