"""Workbooks, Parquet, Arrow, SPSS, Stata and SAS."""

import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather
from support import assert_close, assert_same_model, measurements, survey

import factormap as fm
from factormap.files import labelled

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

TABLE = survey().join(measurements(columns=2).round(3))


def test_a_sheet_with_a_cover_and_a_title(tmp_path):
    path, table = (
        tmp_path / "book.xlsx",
        TABLE.assign(day=pd.date_range("2020", periods=200, unit="us")),
    )
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        book.book.add_worksheet("Cover").write(0, 0, "About this file")
        table.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"].write(0, 1, "Wave 2")
        TABLE[:50].to_excel(book, sheet_name="Pilot", index=False)
    pd.testing.assert_frame_equal(fm.read(path), table)
    for sheet in "Pilot", 3:
        pd.testing.assert_frame_equal(fm.read(path, sheet=sheet), TABLE[:50])
    with pytest.raises(fm.DataError, match="Did you mean 'Pilot'"):
        fm.read(path, sheet="pilote")


def test_opendocument(tmp_path):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [TABLE.columns, *TABLE.itertuples(index=False)]
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f'<office:body><table:table table:name="S">{rows}</table:table></office:body>',
        )
    pd.testing.assert_frame_equal(fm.read(tmp_path / "book.ods"), TABLE)


def write_stream(table, path):
    with pa.ipc.new_stream(path, pa.table(table).schema) as writer:
        writer.write_table(pa.table(table), 70)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", lambda table, path: table.to_parquet(path, row_group_size=70)),
        ("a.feather", lambda table, path: feather.write_feather(table, path, chunksize=70)),
        ("a.arrows", write_stream),
        ("a.sav", lambda table, path: pyreadstat.write_sav(table, str(path))),
        ("a.dta", lambda table, path: pyreadstat.write_dta(table, str(path))),
        ("a.xpt", lambda table, path: pyreadstat.write_xport(table, str(path))),
    ],
)
def test_typed_formats(tmp_path, name, write):
    write(TABLE, path := tmp_path / name)
    pd.testing.assert_frame_equal(fm.read(path), TABLE)
    model = fm.FAMD().fit(path)
    assert_same_model(model, fm.FAMD().fit(TABLE))
    assert_close(model.transform(path), model.transform(TABLE))
    path.write_bytes(path.read_bytes()[:90])
    with pytest.raises(fm.DataError, match=name):
        fm.read(path)


def test_a_partitioned_folder(tmp_path):
    TABLE.to_parquet(tmp_path / "parts", partition_cols=["q1"], index=False)
    (tmp_path / "parts" / "_SUCCESS").touch()
    assert_same_model(fm.FAMD().fit(tmp_path / "parts"), fm.FAMD().fit(TABLE))


def test_parquet_keeps_what_pandas_declared(tmp_path):
    table = TABLE.assign(
        code=pd.Categorical(np.arange(200) % 3), q1=pd.Categorical(TABLE.q1, list("cab"))
    )
    table.to_parquet(tmp_path / "a.parquet")
    model = fm.PCA().fit(tmp_path / "a.parquet")
    assert_same_model(model, fm.PCA().fit(table))
    assert model.supplementary_categories_.counts.loc["q1"].index.tolist() == list("cab")


SCALE = {1: "Strongly agree", 2: "Agree", 3: "Disagree"}


@pytest.fixture(params=["sav", "dta"])
def poll(request, tmp_path):
    """A labelled file, and the frame that it stands for."""
    random = np.random.default_rng(0)
    codes = pd.DataFrame(
        {q: random.choice([1, 2, 3, 8, 9], 300, p=[0.3] * 3 + [0.05] * 2) for q in "pq"}
    )
    codes["age"] = np.r_[[999] * 5, random.integers(18, 90, 295)]
    words = SCALE | {8: "Don't know", 9: "Refused"}
    expected = codes.assign(
        p=codes.p.map(words), q=codes.q.map(words), age=codes.age.replace(999, np.nan)
    )
    path, wording = tmp_path / f"poll.{request.param}", {"p": "Taxes are too high"}
    if request.param == "sav":
        missing = {"p": [8, 9], "q": [{"lo": 8, "hi": 9}], "age": [999]}
        labels = {"p": words, "q": words, "age": {999: "Refused"}}
        pyreadstat.write_sav(
            codes,
            str(path),
            column_labels=wording,
            variable_value_labels=labels,
            missing_ranges=missing,
        )
    else:
        tagged = codes.astype(object).replace({8: "a", 9: "b", 999: "a"})
        words = SCALE | {"a": "Don't know", "b": "Refused"}
        labels = {"p": words, "q": words, "age": {"a": "Refused"}}
        missing = {name: ["a", "b"] for name in codes}
        pyreadstat.write_dta(
            tagged,
            str(path),
            column_labels=wording,
            variable_value_labels=labels,
            missing_user_values=missing,
        )
    return path, expected


@pytest.mark.parametrize("cells", [labelled.CELLS, 200])
def test_non_answers_are_separate_passive_levels(poll, cells, monkeypatch):
    monkeypatch.setattr(labelled, "CELLS", cells)
    path, expected = poll
    frame = fm.read(path)
    assert frame.p.cat.categories.tolist() == [*SCALE.values(), *frame.attrs["non_answers"]["p"]]
    assert frame.attrs["non_answers"]["p"] == ["Don't know (missing)", "Refused (missing)"]
    assert_close(frame.age, expected.age)
    passive = {name: ["Don't know", "Refused"] for name in "pq"}
    for data in path, frame, frame[["q", "age", "p"]].copy():
        model = fm.FAMD().fit(data)
        assert_same_model(model, fm.FAMD(passive=passive).fit(expected))
        assert_close(model.transform(path), model.transform(frame))
        assert model.variable_labels_ == {"p": "Taxes are too high"}
    assert_same_model(fm.FAMD(missing="category").fit(path), fm.FAMD().fit(expected))
    answered = expected.replace(["Don't know", "Refused"], np.nan).dropna()
    assert_same_model(fm.FAMD(missing="drop").fit(path), fm.FAMD().fit(answered))


def test_a_labelled_scale_can_be_used_as_numbers(poll):
    path, expected = poll
    codes = {label: code for code, label in SCALE.items()}
    numbers = expected.assign(p=expected.p.map(codes), q=expected.q.map(codes))
    model = fm.PCA(numeric=["p", "q"]).fit(path)
    assert_same_model(model, fm.PCA().fit(numbers))
    assert_close(model.transform(path), model.transform(numbers))


def test_a_label_on_one_code_leaves_a_number(tmp_path):
    table = pd.DataFrame({"children": [0.0, 1, 2, 3, 999] * 4})
    pyreadstat.write_sav(
        table, str(tmp_path / "a.sav"), variable_value_labels={"children": {999: "Unknown"}}
    )
    pd.testing.assert_frame_equal(fm.read(tmp_path / "a.sav"), table.replace(999, np.nan))


@pytest.mark.parametrize(("step", "second"), [(1, "2"), (0.5, "1.5")])
def test_whole_identifiers_label_rows_without_a_decimal(tmp_path, step, second):
    table = pd.DataFrame({"key": 1.0 + step * np.arange(4), "x": [1, 2, 4, 3], "y": [2, 1, 5, 9]})
    pyreadstat.write_sav(table, path := tmp_path / "keys.sav")
    assert str(fm.PCA(index="key").fit(path).rows(path).coordinates.index[1]) == second
