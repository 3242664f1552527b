"""Headers, gaps, codes and notes: what a file shows is obeyed, and a true doubt is refused."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support import assert_close, assert_same_model, measurements, survey

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

LONG = 17_000
"""More rows than a file is judged by."""


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def test_notes_quote_no_cell_and_name_no_unused_column(file):
    table = measurements(columns=2).assign(name="Müller", born="23/04/1971", pay="51.234,50 €")
    path = file("Patient Núñez\n" + table.to_csv(sep=";", index=False), encoding="cp1252")
    notes = " ".join(fm.read(path).attrs["reading_notes"])
    assert "day first: 'born'" in notes
    assert not [word for word in ["ller", "Patient", "1971", "234"] if word in notes]
    notes = " ".join(fm.PCA(active=list(table)[:2]).fit(path).notes_)
    assert not [name for name in ["born", "pay"] if name in notes]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["Père", "Mère", "Frère"], "cp1252"),
        (["Niño", "año", "otro"], "cp1252"),
        (["Bière 1 à 2", "don’t", "Grèce"], "cp1252"),
        (["Łódź", "Kraków", "Gdańsk"], "cp1250"),
        (["Москва", "Казань", "Самара"], "cp1251"),
        (["東京都", "とても良い①", "大阪府"], "cp932"),
        (["北京市", "非常满意", "上海市"], "gbk"),
        (["กรุงเทพมหานคร", "เชียงใหม่", "ภูเก็ต"], "cp874"),
        *((["Père", "東京", "x"], form) for form in ["utf-8", "utf-16", "utf-16-le", "utf-32"]),
    ],
)
@pytest.mark.parametrize("copies", [1, 6000])
def test_encodings(file, words, encoding, copies):
    path = file("name;n\n" + "".join(f"{word};1\n" for word in words) * copies, encoding=encoding)
    assert fm.read(path).name.tolist() == words * copies


@pytest.mark.parametrize("above", [0, LONG])
@pytest.mark.parametrize("mark", [",", ";", " "])
def test_r_quotes_namibia_and_not_its_gaps(file, mark, above):
    rows = ['"code","n"', *['"ZA",1'] * (above + 1), '"NA",2', "NA,NA", '"FR",3']
    path = file("\n".join(rows).replace(",", mark), "a.txt")
    frame = fm.read(path)[above:]
    assert (cells(frame.code), cells(frame.n)) == (["ZA", "NA", None, "FR"], [1, 2, None, 3])
    assert cells(fm.read(path, keep_na=["code"]).code[above:]) == ["ZA", "NA", "NA", "FR"]


@pytest.mark.parametrize("rows", [200, LONG + 200])
def test_na_among_unquoted_words_is_a_gap(file, rows):
    table = survey(rows)
    table.iloc[-20:, 0] = None
    path = file(table.to_csv(index=False, na_rep="NA"))
    model = fm.MCA().fit(path)
    assert_same_model(model, fm.MCA().fit(table))
    assert_close(model.transform(path), model.transform(table))


@pytest.mark.parametrize("above", [0, LONG])
@pytest.mark.parametrize("others", [("ZA", "FR"), ("EMEA", "APAC"), ("Europe", "Asia")])
def test_na_among_places_is_one_unless_it_is_a_gap_elsewhere(file, others, above):
    text = "place,n\n" + "{},1\n{},2\n".format(*others) * (above // 2 + 1) + "NA,3\n"
    assert fm.read(file(text)).place.iloc[-1] == "NA"
    path = file(text + f"{others[0]},NA\n")
    for use in fm.read, fm.FAMD().fit:
        with pytest.raises(fm.DataError, match="column 'place'.*--keep-na"):
            use(path)
    assert fm.read(path, keep_na="place").place.iloc[-2] == "NA"
    assert pd.isna(fm.read(path, keep_na=False).place.iloc[-2])


def test_a_quoted_na_among_bare_words(file):
    frame = fm.read(file('code,said\nZA,yes\n"NA",NA\nNA,no\n'))
    assert (cells(frame.code), cells(frame.said)) == (["ZA", "NA", None], ["yes", None, "no"])


def test_na_is_kept_in_the_columns_that_are_named(file):
    path = file("code,said\nZA,yes\nNA,NA\nFR,no\n")
    frame = fm.read(path, keep_na="code")
    assert (cells(frame.code), cells(frame.said)) == (["ZA", "NA", "FR"], ["yes", None, "no"])
    with pytest.raises(fm.DataError, match="Did you mean 'code'"):
        fm.read(path, keep_na="cod")


HEADERLESS = {
    "words": "red,small,yes\nblue,big,no\nred,big,no\nblue,small,yes\nred,small,yes\n",
    "equal words": "yes,no,yes\nno,no,yes\nyes,yes,no\nno,yes,no\n",
    "a word inside another": "male,agree\nfemale,disagree\nmale,disagree\nfemale,agree\n",
    "rising numbers": "Ann,31,170\nBob,45,180\nEve,27,165\n",
    "years": "Ann,1990\nBob,1985\nEve,2001\n",
    "dates": "Ann,2024-01-05\nBob,2024-02-11\nEve,2024-03-01\n",
    "decimal commas": "Ann;1,5;2,25\nBob;2,5;1,75\nEve;0,5;3,5\n",
    "a gap": "5.1,?,1.4\n4.9,3.0,1.5\n4.7,3.2,1.3\n",
    "words among numbers": "5more,low\n2,high\n5more,high\n4,low\n",
}


@pytest.mark.parametrize("text", HEADERLESS.values(), ids=HEADERLESS)
def test_a_file_without_a_header_loses_no_row(file, text):
    with pytest.raises(fm.DataError, match="--no-header"):
        fm.read(file(text))
    assert len(fm.read(file(text), header=False)) == text.count("\n")


def test_a_first_row_of_gaps_is_not_skipped_as_a_title(file):
    path = file("1,,,\n2,5,6,7\n3,4,6,9\n4,1,1,2\n")
    with pytest.raises(fm.DataError, match="--skip 1.*--skip 0"):
        fm.read(path, header=False)
    assert len(fm.read(path, header=False, skip=0)) == 4


@pytest.mark.parametrize(
    "text",
    [
        "lunch,pub\nlunch,Not.pub\nNot.lunch,pub\nlunch,Not.pub\n",
        "Apple,Pear\nApple,\n,Pear\nApple,\n",
        "brand,1,2,3\nx,2,1,3\ny,1,2,2\nz,3,3,1\n",
        "plant,5,10,25\nx,0.2,0.3,0.5\ny,0.1,0.4,0.6\nz,0.3,0.3,0.9\n",
        "town,2024-01,2024-02\nx,2,1\ny,1,2\nz,3,3\n",
    ],
)
def test_names_that_resemble_their_cells(file, text):
    assert list(fm.read(file(text))) == text.split("\n")[0].split(",")


@pytest.mark.parametrize("copies", [1, LONG])
@pytest.mark.parametrize("name", ["a.txt", "a.data", "a"])
def test_aligned_columns(file, name, copies):
    rows = '  Paris         0.5   12  \r\n  "New  York"  11.5    3\r\n  Rome          2.5  140\r\n'
    frame = fm.read(file("  town            x    n\r\n" + rows * copies, name))
    expected = {"town": ["Paris", "New  York", "Rome"], "x": [0.5, 11.5, 2.5], "n": [12, 3, 140]}
    assert frame.to_dict("list") == {name: own * copies for name, own in expected.items()}


def test_a_tab_among_aligned_columns(file):
    path = file('18.0   8\t"chevy malibu"\n 9.5   4\t"amc"\n16.0  12\t"ford"\n', "a.data")
    assert fm.read(path, header=False).iloc[0].tolist() == [18, 8, "chevy malibu"]


def test_two_spaces_around_an_empty_cell(file):
    frame = fm.read(file("a b c\n1  3\n4 5 6\n7 8 9\n", "a.txt"))
    assert cells(frame.b) == [None, 5, 8]


@pytest.mark.parametrize("above", [0, LONG])
@pytest.mark.parametrize(
    "levels",
    [
        ["AA", "Aa", "aa", "BB"],
        ["AaBb", "aabb", "AABB"],
        ["A", "a", "B", "b"],
        ["1.1", "1.2", "1.9", "1.10"],
    ],
)
def test_distinct_levels_stay_distinct(file, levels, above):
    column = levels[:1] * above + levels * (5 + above // 2)
    table = pd.DataFrame({"v": column, "w": np.resize(list("pqr"), len(column))})
    path = file(table.to_csv(index=False))
    assert fm.read(path).v.tolist() == column
    model = fm.MCA(categorical=["v"]).fit(path)
    for data in path, fm.read(path):
        assert len(fm.FAMD().fit(data).categories_.counts["v"]) == len(levels)
    assert model.categories_.counts["v"].to_dict() == table.v.value_counts().to_dict()
    first = file(table[:1].to_csv(index=False), "first.csv")
    assert_close(model.transform(first), model.transform(table[:1]))


def test_slips_of_case_and_padded_decimals_are_not_codes(file):
    frame = fm.read(file("sex,price\nM,1.5\nm,1.50\nF,2.75\nf,1.1\nM,1.10\nF,3\n"))
    assert frame.to_dict("list") == {"sex": [*"MMFFMF"], "price": [1.5, 1.5, 2.75, 1.1, 1.1, 3]}


def test_declared_codes_keep_their_zeros(file):
    path = file("code,w\n" + "250.6,p\n250.60,q\n401,p\n250.6,q\n" * 3)
    counts = fm.MCA(categorical=["code"]).fit(path).categories_.counts["code"]
    assert counts.to_dict() == {"250.6": 6, "250.60": 3, "401": 3}


def test_only_its_amounts_make_a_total_of_something(file):
    text = "trait,A,B\nCheap,30,50\nSweet,45,20\nModern,60,35\n"
    for trait in "Total refreshment,55,62\n", "Gesamteindruck,70,41\n":
        assert len(fm.read(file(text + trait))) == 4
    for total in "Total mentions,131,100\n", "Mean score,45,35\n", "Total sample,44,38\n":
        with pytest.raises(fm.DataError, match="totals"):
            fm.read(file(text + total))


def test_repeated_names_are_numbered(file):
    table = fm.scan(file("a,Note,Note,Note (2)\n1,x,y,z\n2,u,v,w\n"))
    assert table.repeated == {"Note": ["Note", "Note (3)"]}
    assert table.to_pandas().iloc[0].to_dict() == {
        "a": 1, "Note": "x", "Note (3)": "y", "Note (2)": "z",
    }  # fmt: skip


def test_merged_cells_give_their_value_to_each_row(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:D2", "Farms, by region")
        sheet.write_row("A3", ["region", "year", "early", "late"])
        sheet.merge_range("A4:A6", "North")
        sheet.merge_range("A7:A8", "South")
        sheet.merge_range("B4:B8", 2024)
        sheet.merge_range("C4:D4", "none")
        for row in range(4, 8):
            sheet.write_row(row, 2, ["oats", "rye"])
        sheet.merge_range("A9:D10", "Source: a census")
    assert fm.read(path, skip_footer=1).to_dict("list") == {
        "region": ["North"] * 3 + ["South"] * 2,
        "year": [2024] * 5,
        "early": ["none"] + ["oats"] * 4,
        "late": ["none"] + ["rye"] * 4,
    }


def test_merged_cells_in_opendocument(tmp_path):
    def cell(text, span=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{span}"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    covered = "<table:covered-table-cell/>"
    rows = [cell("region") + cell("n"), cell("N", 2) + cell(1), covered + cell(2)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ["office", "table", "text"]
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert fm.read(tmp_path / "a.ods").to_dict("list") == {"region": ["N", "N"], "n": [1, 2]}
