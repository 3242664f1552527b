"""Files that are easily misread give the right values, or a refusal that names the cause."""

import datetime as dt

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import factormap as fm
from factormap.files import labelled
from factormap.files.cells import plain_numbers

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(saved_as))
        return fm.read(tmp_path / "a.csv", **options)

    return read


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_in_the_last_line(read, encoding, end):
    frame = read("a,b\n" + f"{'x' * 40},y\n" * 60_000 + "très,y" + end, encoding)
    assert frame.a.iloc[-1] == "très"


def test_the_code_page_is_judged_by_more_than_the_first_accent(read):
    frame = read("a,b\nkávé,y\n" + "x,y\n" * 20_000 + "très à Noël,y\n" * 9, "cp1252")
    assert frame.a.iloc[-1] == "très à Noël"


@pytest.mark.parametrize(("word", "page"), [("Łódź", "cp1250"), ("don’t", "cp1252")])
def test_a_code_page_is_noted(read, word, page):
    frame = read(f"a;b\nx;1\n{word};2\ny;3\n", page)
    assert frame.a[1] == word
    assert frame.attrs["reading_notes"][0] == f"Encoding: windows-{page[2:]}."


@pytest.mark.parametrize("above", [0, 17_000])
@pytest.mark.parametrize("rows", ['1,"x, and\n2,y\n3,z\n', '1,"x, and\n2,"y"\n', '1,"\n2,"\n'])
def test_an_open_quotation_mark_loses_no_row(read, above, rows):
    with pytest.raises(fm.DataError, match=f"line {above + 2:,}.*quotation"):
        read("a,b\n" + "0,w\n" * above + rows, delimiter=",")


def test_a_cell_with_a_separator_and_a_line_break(read):
    assert read('a,b\n1,"12,Main St\nLondon"\n2,k\n3,z\n').b[0] == "12,Main St\nLondon"


@pytest.mark.parametrize(
    "text", ["h\n1,5\n2,5\n3,25\n", "h, cm;w, kg\n1,5;2,5\n2,5;3,5\n3,25;4,2\n"]
)
def test_decimal_commas_do_not_pass_for_separators(read, text):
    with pytest.raises(fm.DataError, match="--delimiter"):
        read(text)
    assert read(text, delimiter=";").iloc[:, 0].tolist() == [1.5, 2.5, 3.25]


def test_numbers_in_a_header(read):
    assert list(read("n,2020,2019,2021\nx,1,2,3\ny,3,4,5\n")) == ["n", "2020", "2019", "2021"]
    with pytest.raises(fm.DataError, match="--no-header"):
        read("x,7\ny,2\nz,3\n")


def test_a_gap_in_a_lone_column_is_announced(read):
    assert read("a\n1\n\n3\n").attrs["reading_notes"] == ["Skipped 1 empty row."]


def test_totals_and_footers(read):
    with pytest.raises(fm.DataError, match="line 6.*--skip-footer 1"):
        read("n;a;b\nx;1,5;2\ny;2,5;3\nz;1;1\nw;1;1\nAll;6;7\n")
    with pytest.raises(fm.DataError, match="line 2.*Delete the line"):
        read("n,a\nTotal,6\nx,1\ny,2\nz,3\n")
    assert read("n,a\nx,1\ny,2\nS1\nS2\nS3\nS4\n", skip_footer=4, delimiter=",").a.tolist() == [
        1,
        2,
    ]


def test_dates_as_stata_and_sas_write_them(read):
    frame = read("a,b\n02jan2020,02JAN2020:10:30:00\n03feb2021,03FEB2021:00:00:00\n")
    assert frame.iloc[0].tolist() == [pd.Timestamp("2020-01-02"), pd.Timestamp("2020-01-02 10:30")]


def test_the_century_of_a_short_year(read):
    assert read("a,b\n13/02/55,0\n13/02/69,1\n").a.dt.year.tolist() == [2055, 1969]


def test_a_formula_error_is_a_gap(read):
    assert read("a,b\n1.5,1\n#DIV/0!,2\n2,3\n").a.sum() == 3.5


def test_a_codec_that_is_no_encoding(read):
    with pytest.raises(fm.DataError, match="no encoding"):
        read("a,b\n1,2\n", encoding="hex")


def test_true_numbers_beside_typed_decimal_commas(tmp_path):
    pd.DataFrame({"a": [1.234, "2,5", 3]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert fm.read(tmp_path / "a.xlsx", decimal=",").a.tolist() == [1.234, 2.5, 3]


def test_dates_that_begin_after_the_first_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(labelled, "CELLS", 8)
    table = pd.DataFrame({"n": range(20), "day": [None] * 18 + [dt.date(2020, 1, 2)] * 2})
    pyreadstat.write_sav(table, tmp_path / "a.sav")
    assert fm.read(tmp_path / "a.sav").day.dropna().tolist() == [pd.Timestamp("2020-01-02")] * 2


def test_a_parquet_folder_with_coded_keys_and_a_readme(tmp_path):
    table = pa.table({"a": ["x", "y"], "region": ["01", "12"], "year": [2020, 2021]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["region", "year"])
    (tmp_path / "README.md").write_text("Wave 2")
    assert fm.read(tmp_path).to_dict("list") == table.to_pydict()


@pytest.mark.parametrize("gap", ["", "NA"])
@pytest.mark.parametrize("sign", [1, -1])
def test_long_whole_numbers_with_gaps_keep_their_digits(read, gap, sign):
    number = sign * 123456789012345679
    frame = read(f"id,n\n{number},1\n{gap},2\n{number + 1},\n7,4\n")
    assert frame.id.dropna().tolist() == [number, number + 1, 7]
    assert frame.n.dtype == float


def test_a_negative_number_too_long_to_count_with_is_a_code(read):
    assert read("id,n\n-1234567890123456789,1\n-7,2\n").id[0] == "-1234567890123456789"


@pytest.mark.parametrize("cells", [labelled.CELLS, 4])
@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_text_levels_merge_in_a_labelled_file(tmp_path, monkeypatch, kind, cells):
    monkeypatch.setattr(labelled, "CELLS", cells)
    write, path = getattr(pyreadstat, f"write_{kind}"), tmp_path / f"a.{kind}"
    table = pd.DataFrame({"a": ["YES", " no", "yes", "no", " yes", ""], "b": list("xxyyxy")})
    clean = table.assign(a=["yes", "no", "yes", "no", "yes", None])
    write(table, path)
    frame = fm.read(path)
    pd.testing.assert_frame_equal(frame.fillna("gap"), clean.fillna("gap"))  # None, in pandas 2
    assert "'YES' into 'yes'" in frame.attrs["reading_notes"][0]
    model = fm.MCA().fit(path)
    write(table[:1], path)
    assert model.transform(path).equals(model.transform(clean[:1]))


def test_text_codes_merge_into_those_that_have_labels(tmp_path):
    labels = {"a": {"M": "Male", "x": "Small", "X": "Large"}}
    table = pd.DataFrame({"a": ["m", "m", "M", "x", "X"]})
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels)
    assert fm.read(tmp_path / "a.sav").a.tolist() == ["Male", "Male", "Male", "Small", "Large"]


@pytest.mark.parametrize("above", [0, 17_000])
@pytest.mark.parametrize("separator", [", ", ";  ", "\t "])
def test_a_space_before_an_opening_quotation_mark(read, above, separator):
    rows = [["1", '"b, c"', '""'], ["2", '"said, ""no"", "', "x"], ["3", '"two\nlines"', '"y"']]
    lines = [['"n"', '"a, b"', '"c"'], *[["0", "w", "w"]] * above, *rows]
    frame = read("".join(separator.join(line) + "\n" for line in lines))
    assert list(frame) == ["n", "a, b", "c"]
    assert frame[above:].fillna("").to_numpy().tolist() == [
        [1, "b, c", ""],
        [2, 'said, "no",', "x"],
        [3, "two\nlines", "y"],
    ]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('"said, ""no"""', 'said, "no"'),
        ('a 5 " nail', 'a 5 " nail'),
        (r' "said, \"no\""', 'said, "no"'),
        (" 'b, c'", "b, c"),
    ],
)
def test_spaces_and_quotation_marks_in_a_cell(read, cell, value):
    assert read(f"a,b\n1,{cell}\n2,{cell}\n3,x\n").b.tolist() == [value, value, "x"]


@pytest.mark.parametrize("rows", ['1, "\n2, "\n', '1, "x\n2, y\n3, z"\n', '1, "x\n2, y\n'])
def test_an_open_quotation_mark_after_a_space_loses_no_row(read, rows):
    with pytest.raises(fm.DataError, match="line 3.*quotation"):
        read("a, b\n0, w\n" + rows)


def test_numbers_with_gaps_are_read_from_the_middle_of_a_block():
    numbers = [row + 0.5 if row % 3 else None for row in range(1000)]
    text = pa.chunked_array([[str(number or "") for number in numbers]])[990:]
    found = plain_numbers(text, whole=False)
    assert found is not None
    assert found.to_pylist() == numbers[990:]
