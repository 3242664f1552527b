"""The example tables load whole, typed, and as their sources describe them."""

import pandas as pd
import pytest

from factormap import datasets

NAMES = [name for name in datasets.__all__ if name != "path"]


@pytest.mark.parametrize("name", NAMES)
def test_declared_levels_are_those_of_the_file(name):
    text = pd.read_csv(datasets.path(name), dtype=str, keep_default_na=False)
    table = getattr(datasets, name)()
    assert table.isna().equals(text == "")
    for column in table.select_dtypes("category"):
        assert set(table[column].cat.categories) == set(text[column]) - {""}


def test_every_file_has_a_loader_and_a_credit():
    folder = datasets.path("anes96").parent
    credits = (folder / "README.md").read_text(encoding="utf-8")
    assert {file.stem for file in folder.glob("*.csv")} == set(NAMES)
    assert all(f"## {name}.csv" in credits for name in NAMES)


def test_an_unknown_name_lists_the_tables():
    with pytest.raises(ValueError, match=r"'penguin'.*anes96.*penguins"):
        datasets.path("penguin")


def test_anes96_levels_are_in_codebook_order():
    survey = datasets.anes96()
    assert survey.shape == (944, 11)
    assert survey["respondent"].tolist() == list(range(1, 945))
    codes = survey.select_dtypes("category").apply(lambda column: column.cat.codes)
    assert codes.iloc[0].tolist() == [6, 0, 5, 6, 2, 0, 1]
    assert survey["income"].cat.categories[[0, 1, -1]].tolist() == [
        "Under 3k",
        "3-5k",
        "105k and over",
    ]


def test_penguins_keep_their_gaps():
    penguins = datasets.penguins()
    assert len(penguins) == 344
    assert penguins.isna().sum().tolist() == [0, 0, 2, 2, 2, 2, 11, 0]


def test_wildlife_strikes_are_counted_once_in_each_table():
    strikes = datasets.wildlife_strikes().set_index("species")
    by_phase = strikes.loc[:, "parked":"landing_roll"].sum(axis=1)
    assert by_phase.equals(strikes.loc[:, "dawn":"night"].sum(axis=1))
    assert by_phase.sum() == 10_000


def test_breast_cancer_has_three_groups_of_ten():
    images = datasets.breast_cancer()
    assert images["diagnosis"].value_counts().to_dict() == {"malignant": 212, "benign": 357}
    groups = [column.partition("_")[0] for column in images.select_dtypes("number")]
    assert groups == ["mean"] * 10 + ["error"] * 10 + ["worst"] * 10
