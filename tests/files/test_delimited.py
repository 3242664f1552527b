"""A text file as people save it reads as its clean form, or is refused with its cause."""

import gzip
import unicodedata

import numpy as np
import pandas as pd
import pytest
from support import assert_close, assert_same_model, survey

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

CLEAN = pd.DataFrame(
    {
        "région": ["Île-de-France", "Côte d’Azur", "Bretagne", "Île-de-France"] * 6,
        "income": np.arange(24) * 777.25 + 3.5,
        "age": np.r_[np.nan, np.arange(23) + 20],
        "day": pd.date_range("2024-01-05", periods=24, freq="5D", unit="us"),
        "owner": [True, False, False] * 8,
    }
)


def text(frame=CLEAN, **arguments):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | arguments)


def respelt(name, spell, **arguments):
    return text(CLEAN.assign(**{name: CLEAN[name].map(spell)}), **arguments)


def one_line(number, change):
    lines = text().splitlines()
    lines[number - 1] = change(lines[number - 1])
    return "\n".join(lines)


@pytest.fixture
def file(tmp_path):
    def write(content, name="survey.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


SWAP = str.maketrans(",.", ".,")
FORMS = {
    "clean": text(),
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "French Excel": text(sep=";", decimal=",", date_format="%d/%m/%Y").encode("cp1252"),
    "quoted decimal commas": text(decimal=","),
    "thousands": respelt("income", "{:,.2f}".format),
    "German thousands": respelt("income", lambda x: f"{x:,.2f}".translate(SWAP), sep=";"),
    "spaced euros": respelt(
        "income", lambda x: f"{x:,.2f} €".translate({44: 0x202F, 46: 44}), sep=";"
    ),
    "percent": respelt("income", lambda x: f"{100 * x:.0f}%"),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text(sep="\t").encode("utf-16"),
    "CRLF": text(lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "sep line": "sep=;\n" + text(sep=";"),
    "titles": "Household survey, wave 2\n\nProvisional\n" + text(),
    "padded titles": "Household survey;;;;\n;;;;\n" + text(sep=";"),
    "empty rows": one_line(5, lambda line: f",,,,\n\n{line}") + "\n,,,,\n\n",
    "empty columns": "\n".join(f",{line},," for line in text().splitlines()),
    "trailing separator": text().replace("\n", ",\n").replace("owner,", "owner"),
    "padding": text().replace(",", " , "),
    "case": one_line(4, str.upper),
    "Unicode form": one_line(2, lambda line: unicodedata.normalize("NFD", line)),
    "repeated header": one_line(9, lambda line: f"{text().splitlines()[0]}\n{line}"),
    "saved index": text(index=True),
    "R's short header": text(index=True)[1:],
    **{f"missing {word}": text(na_rep=word) for word in ["NA", "n/a", "NULL", ".", "-", "#N/A"]},
    **{
        f"date {form}": text(date_format=form)
        for form in [
            "%d.%m.%Y",
            "%m/%d/%Y",
            "%m/%d/%y %I:%M %p",
            "%d-%b-%y",
            "%B %d, %Y",
            "%Y/%m/%d",
            "%Y-%m-%dT%H:%M:%SZ",
        ]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_file_reads_as_its_clean_form(file, form):
    path = file(FORMS[form])
    pd.testing.assert_frame_equal(fm.read(path).reset_index(drop=True), CLEAN)
    assert_same_model(fm.MCA().fit(path), fm.MCA().fit(CLEAN))


def test_gzip(file):
    pd.testing.assert_frame_equal(
        fm.read(file(gzip.compress(FORMS["tabs"].encode()), "a.tsv.gz")), CLEAN
    )


def test_notes_say_what_was_recognised(file):
    path = file(
        "Survey;;;;\n" + text(sep=";", decimal=",", na_rep="NA").replace("Bretagne", "BRETAGNE", 1)
    )
    for data in path, fm.read(path):
        notes = " ".join(fm.MCA().fit(data).notes_)
        for part in [
            "';'",
            "Skipped 1 line",
            "decimal commas: 'income'",
            "'NA'",
            "'BRETAGNE' into 'Bretagne'",
        ]:
            assert part in notes


def test_levels_that_look_like_something_else(file):
    table = pd.DataFrame(
        {"a": ["None", "null", "yes"] * 2, "b": ["01", "02", "1"] * 2, "c": ["yes", "no"] * 3}
    )
    pd.testing.assert_frame_equal(fm.read(file(text(table))), table)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        ("a,b\nx,01/02/2024\ny,03/04/2024\n", "line 2, column 'b'.*--dayfirst", {"dayfirst": True}),
        ('a,b\nx,12\ny,"1,234"\n', "line 3, column 'b': '1,234'.*--decimal", {"decimal": "."}),
        ("a;b\nx;1.234\ny;12\n", "line 2, column 'b'.*--decimal", {"decimal": ","}),
        (one_line(7, lambda line: line + ",extra"), "line 7: 6 cells.*--delimiter", None),
        (one_line(7, lambda line: line.rpartition(",")[0]), "line 7: 4 cells", None),
        (text() + "Total,999,,,\n", "line 26.*totals.*--skip-footer 1", {"skip_footer": 1}),
        (text() + "\nSource: a survey\n", "line 27.*--skip-footer", {"skip_footer": 1}),
        ("a,b\n1,2\n2,3\n3,4\n4,5\n10,14\n", "line 6.*totals", {"skip_footer": 0}),
        ("Exported,today,,\n" + "a,b,c,d\n" + "1,2,3,4\n" * 5, "line 1.*--skip 1", {"skip": 1}),
        (
            "5.1,3.5,1.4\n4.9,3.0,1.4\n4.7,3.2,1.3\n",
            "looks like data.*--no-header",
            {"header": False},
        ),
        (
            "a,b\n" + "x,y\n" * 70 + 'x,"5 inch\nu,v\nw,z"\nx,y\n',
            "line 72, column 'b'.*quotation",
            None,
        ),
        ("a,b\nx,5%\ny,7\n", "column 'b'.*percentage", None),
        ("a,b\n", "no rows", None),
        ("", "empty", None),
    ],
    ids=range(14),
)
def test_an_ambiguous_file_is_refused_with_its_cause(file, content, message, options):
    with pytest.raises(fm.DataError, match=message):
        fm.read(file(content))
    if options is not None:
        assert len(fm.read(file(content), **options)) in (2, 3, 5, 24)


def test_options_choose_the_reading(file):
    path = file('a,b\n01/02/2024,"1,234"\n03/04/2024,12\n')
    assert fm.read(path, dayfirst=True, decimal=",").iloc[0].tolist() == [
        pd.Timestamp("2024-02-01"),
        1.234,
    ]
    assert fm.read(path, dayfirst=False, decimal=".").iloc[0].tolist() == [
        pd.Timestamp("2024-01-02"),
        1234,
    ]


def test_an_ambiguous_column_that_is_not_used_does_no_harm(file):
    path = file(text(survey().assign(day="01/02/2024")))
    assert_same_model(fm.MCA(ignore=["day"]).fit(path), fm.MCA().fit(survey()))


def test_a_wrong_encoding_names_the_line(file):
    with pytest.raises(fm.DataError, match="line 1.*--encoding"):
        fm.read(file(FORMS["French Excel"]), encoding="utf-8")


@pytest.mark.parametrize("stray", ["12,5 env.", "unknown"])
def test_stray_words_among_decimal_commas_are_refused(file, stray):
    path = file(text(sep=";", decimal=",").replace("780,75", stray))
    with pytest.raises(fm.DataError, match=f"'income'.*{stray}"):
        fm.MCA().fit(path)


def test_limits_name_the_column(file):
    with pytest.raises(fm.DataError, match="line 3, column 'essay'.*limit"):
        fm.read(file("a,essay\n1,x\n2," + "y" * (2**20 + 1) + "\n"))
    with pytest.raises(fm.DataError, match="limit.*'c50000'"):
        fm.read(file(",".join(f"c{j}" for j in range(50_001)) + "\n" + "1," * 50_000 + "1\n"))


def test_a_new_file_is_read_as_the_model_read_its_own(file):
    table = survey().assign(code=["01", "NA", "9X", "2"] * 50).replace("a", "Yes")
    model = fm.MCA().fit(fm.scan(file(text(table)), keep_na="code"))
    rows = table[table.code.isin(["NA", "2"])]
    new = file(text(rows.replace("Yes", "yes")), "new.csv")
    assert_close(model.transform(new), model.transform(rows))


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("7", "2.5", 2.5),
        ("7", "NA", np.nan),
        ("7", "07", "07"),
        ("", "3", 3),
        ("yes", "YES", "yes"),
        ("YES", "yes", "YES"),
        ("plain", "Café", "Café"),
        ("01/02/2024", "01/31/2024", pd.Timestamp("2024-01-31")),
    ],
)
def test_what_first_appears_after_many_rows(file, first, last, expected):
    table = survey(120_000)
    path = file(text(table.assign(v=[first] * 119_000 + [last] * 1000)))
    frame = fm.read(path)
    assert pd.Series([expected]).equals(
        frame.v[-1:].reset_index(drop=True).astype(pd.Series([expected]).dtype)
    )
    assert_same_model(fm.MCA().fit(path), fm.MCA().fit(frame))
