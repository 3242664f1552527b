"""Headers of several rows, titles as wide as the table, and totals among the rows."""

import csv

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support import assert_same_model, survey

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


@pytest.fixture(params=["csv", "xlsx"])
def save(request, tmp_path):
    def save(rows):
        path = tmp_path / f"a.{request.param}"
        if request.param == "csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        else:
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        return path

    return save


NAMES = ["StartDate", "EndDate", "Duration (in seconds)", "Q1", "Q2"]
QUESTIONS = ["Do you agree,\nor not?", "How old are you?"]
ENGLISH = ["Start Date", "End Date", "Duration (in seconds)", *QUESTIONS]
FRENCH = ["Date de début", "Date de fin", "Durée (en secondes)", *QUESTIONS]
IMPORT_IDS = [f'{{"ImportId":"{name}","timeZone":"Z"}}' for name in NAMES]
RESPONSES = [
    ["2024-03-01 10:00:00", "2024-03-01 10:05:00", 100, answer, age]
    for answer, age in [("Yes", 31), ("No", 45), ("Yes", 27)]
]


@pytest.mark.parametrize(
    "under",
    [[ENGLISH, IMPORT_IDS], [ENGLISH], [FRENCH], [IMPORT_IDS]],
    ids=["both rows", "wording", "French wording", "identifiers"],
)
@pytest.mark.parametrize("exports", [1, 2])
def test_a_qualtrics_export(save, under, exports):
    frame = fm.read(save([NAMES, *under, *RESPONSES] * exports))
    assert list(frame) == NAMES
    assert frame.Q1.tolist() == ["Yes", "No", "Yes"] * exports
    assert frame.Q2.tolist() == [31, 45, 27] * exports
    wording = frame.attrs.get("variable_labels", {}).get("Q1")
    assert wording == (None if under == [IMPORT_IDS] else "Do you agree, or not?")


def test_a_plan_with_open_dates_is_no_qualtrics_export(save):
    rows = [["TBD", "later", "Not started"], ["2024-03-01", "2024-04-01", "Not started"]]
    assert fm.read(save([["StartDate", "EndDate", "Progress"], *rows])).to_numpy().tolist() == rows


def test_a_wide_qualtrics_export_is_fitted_with_its_wording(save):
    table = pd.DataFrame(
        np.random.default_rng(0).choice(["Yes", "No"], (30, 200)), columns=range(200)
    ).add_prefix("Q")
    wording = [f"All things considered, do you agree with statement {j}?" for j in range(200)]
    identifiers = [f'{{"ImportId":"QID{j}"}}' for j in range(200)]
    model = fm.MCA().fit(save([list(table), wording, identifiers, *table.to_numpy().tolist()]))
    assert_same_model(model, fm.MCA().fit(table))
    assert model.variable_labels_["Q7"] == wording[7]


@pytest.mark.parametrize("items", [2, 30])
def test_a_survey_monkey_export(save, items):
    fruits = [f"fruit {j}" for j in range(items)]
    rows = [
        ["Respondent ID", "Collector ID", "Age?", "Sex?", "Do you like", *[""] * (items - 1)],
        ["", "", "Open-Ended Response", "Response", *fruits],
        [101, 7, 31, "F", *["Yes"] * items],
        [102, 7, 45, "M", *["No"] * items],
    ]
    frame = fm.read(save(rows))
    assert list(frame) == rows[0][:4] + [f"Do you like - {fruit}" for fruit in fruits]
    assert frame.to_numpy().tolist() == rows[2:]


PEOPLE = [["Ann", 31, 1.62], ["Bob", 45, 1.8], ["Eve", 27, 1.75]]
ANSWERS = survey(40).iloc[:, :3].to_numpy().tolist()
TITLE = ["Household survey", "second wave", "provisional"]


@pytest.mark.parametrize("rows", [PEOPLE, ANSWERS], ids=["numbers", "words"])
@pytest.mark.parametrize("titles", [[TITLE], [TITLE, ["Exported", "2024-03-01", "by Ann"]]])
def test_a_title_as_wide_as_the_table(save, rows, titles):
    path, skip = save([*titles, ["x", "y", "z"], *rows]), len(titles)
    with pytest.raises(fm.DataError, match=f"line {skip + 1}: 'x'.*--skip {skip}"):
        fm.read(path)
    assert fm.read(path, skip=skip).to_numpy().tolist() == rows


def test_a_title_over_a_header_of_years(save):
    path = save([TITLE, ["name", 2023, 2024], *PEOPLE])
    with pytest.raises(fm.DataError, match="--skip 1"):
        fm.read(path)
    assert list(fm.read(path, skip=1)) == ["name", "2023", "2024"]


def test_a_sentence_over_two_columns(tmp_path):
    (path := tmp_path / "a.csv").write_text("Survey, 2024\nsex,tv\n" + "F,yes\nM,no\n" * 5)
    with pytest.raises(fm.DataError, match="--skip 1"):
        fm.read(path)


def test_a_row_of_units(save):
    path = save([["name", "age", "height"], ["", "years", "m"], *PEOPLE])
    with pytest.raises(fm.DataError, match="line 2.*units.*--header"):
        fm.read(path)
    assert len(fm.read(path, header=True)) == 4


@pytest.mark.parametrize(
    "rows",
    [
        [["Zoe", "NA", "n/a"], *PEOPLE],
        [["Zoe", "unknown", 1.7], *PEOPLE],
        [["Zoe", "31 years", "1.7 m"], *PEOPLE],
        [["Zoe", 2023, 2024], ["Max", 1999, 2001], *PEOPLE],
        [["", "refused", "refused"], *PEOPLE],
        [["rare", "odd", ANSWERS[0][2]], *ANSWERS],
    ],
)
def test_an_unusual_first_row_is_data(save, rows):
    assert len(fm.read(save([["x", "y", "z"], *rows]))) == len(rows)


def towns(region):
    """Twelve rows, whose amounts add up to 78 and 1,560."""
    return [[region, f"town {i}", 2024, i, 20 * i] for i in range(1, 13)]


COLUMNS = ["region", "town", "year", "farms", "cows"]
NORTH, SOUTH = towns("North"), towns("South")


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([*NORTH, ["Subtotal", "", "", 78, 1560], *SOUTH, ["Subtotal", "", "", 78, 1560]], 14),
        ([*NORTH, ["Total", "", "", 6.5, 1560], *SOUTH], 14),
        ([*NORTH, ["North Total", "", "", 78, 1560], *SOUTH], 14),
        ([*NORTH, ["North", "Total", 2024, 78, "1,560"], *SOUTH], 14),
        ([["North", "All", 2024, 78, 1560], *NORTH, ["South", "All", 2024, 78, 1560], *SOUTH], 2),
        ([["Ensemble", "", "", 156, 3120], *NORTH, *SOUTH], 2),
        ([["Total", "", "", 6.5, 130], *NORTH, *SOUTH], 2),
    ],
)
def test_totals_above_the_last_rows(save, rows, line):
    path = save([COLUMNS, *rows])
    with pytest.raises(fm.DataError, match=f"line {line},.*totals.*--skip-footer 0"):
        fm.read(path)
    assert len(fm.read(path, skip_footer=0, decimal=".")) == len(rows)


def test_skipping_the_grand_total_does_not_hide_subtotals(save):
    subtotal, total = ["Subtotal", "", "", 78, 1560], ["Total", "", "", 156, 3120]
    with pytest.raises(fm.DataError, match="line 14.*'Subtotal'"):
        fm.read(save([COLUMNS, *NORTH, subtotal, *SOUTH, subtotal, total]), skip_footer=1)


@pytest.mark.parametrize("name", ["Somme", "Total", "Total Recall"])
def test_a_name_that_is_no_total(save, name):
    assert len(fm.read(save([COLUMNS, *NORTH, [name, "a", 2024, 9, 70], *SOUTH]))) == 25


@pytest.mark.parametrize("seed", range(5))
def test_a_level_that_is_no_total(save, seed):
    random = np.random.default_rng(seed)
    resections = random.choice(["Total", "Subtotal", "None"], 60).tolist()
    rows = [[kind, *random.integers(0, 4, 2).tolist()] for kind in resections]
    assert len(fm.read(save([["resection", "pain", "stage"], *rows]))) == 60


ORDINARY = {
    "zeros do not add up": "id,tv,a,b\n1,Never,10,10\n2,Never,0,0\n3,All day,10,10\n"
    + "4,Never,3,4\n" * 16,
    "one column adds up by chance": "school,a,b,c\nNorth,60,7,12\nSouth,45,9,11\n"
    + "All Saints,105,8,14\n"
    + "".join(f"School {i},{50 + i},5,9\n" for i in range(12)),
    "open bands": "age,hours\nUnder 18,Less than 1\n" + "18-24,1-2\n25-34,3-5\n" * 9,
    "one word in many cells": "sample,a,b,c\nBlank,ND,ND,ND\n"
    + "".join(f"S{i},1.5,2.5,{i}.5\n" for i in range(9)),
    "no identifiers": "Respondent ID,Collector ID,Sex,Age\n,,F,33\n" + "1,2,M,40\n3,2,F,50\n" * 3,
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_rows_are_taken_for_neither_totals_nor_headers(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    table, lines = fm.read(tmp_path / "a.csv"), text.splitlines()
    assert (list(table), len(table)) == (lines[0].split(","), len(lines) - 1)


def test_padded_ditto_marks_lose_no_row(tmp_path):
    (tmp_path / "a.csv").write_text('id,t,n\n1,Paris,3\n2, ",4\n3, ",5\n4,Rome,1\n')
    with pytest.raises(fm.DataError, match="quotation mark"):
        fm.read(tmp_path / "a.csv")
