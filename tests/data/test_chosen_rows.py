"""Supplementary and ignored rows, and ranges, in every method."""

import numpy as np
import pandas as pd
import pytest
from estimators import CA
from support import assert_close, assert_same_model, measurements

import factormap as fm
from factormap.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

NAMES = [f"r{i}" for i in range(200)]
LATE = np.arange(200) >= 170
FORMS = {
    "labels": (lambda t: t.set_axis(NAMES), NAMES[170:]),
    "range of labels": (lambda t: t.set_axis(NAMES), "r170:r199"),
    "numbers": (lambda t: t, range(170, 200)),
    "positions": (lambda t: t.set_axis(NAMES), range(170, 200)),
    "values": (lambda t: t.assign(w=np.where(LATE, 2, 1)), {"w": 2}),
    "identifier": (lambda t: t.assign(id=NAMES), ["r170:r198", "r199"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_supplementary_and_ignored_rows(method, form):
    marked, chosen = FORMS[form]
    if method.name == "MFA" and form == "identifier":
        pytest.skip("covered by the other methods")
    plain, table = method.table(), marked(method.table())
    expected = method.fit(plain[~LATE])
    places = expected.transform(plain)

    model = method.fit(table, supplementary_rows=chosen)
    assert_same_model(model, expected)
    rows = model.rows(table)
    assert_close(rows.coordinates, places)
    assert not rows.contributions[LATE].any(axis=None)
    assert (fm.HCPC(model, 3).fit(table).labels_ > 0).all()

    model = method.fit(table, ignore_rows=chosen)
    assert_same_model(model, expected)
    assert_close(model.rows(table).coordinates, places[~LATE])
    assert_close(model.transform(table), places)
    assert np.array_equal(fm.HCPC(model, 3).fit(table).labels_ == 0, LATE)


def test_batches_take_values_and_labels():
    table = measurements().assign(wave=np.where(LATE, 2, 1))
    for chosen in {"wave": [2]}, range(170, 200):
        model = fm.PCA(ignore=["wave"], ignore_rows=chosen)
        model.partial_fit(table[:100]).partial_fit(table[100:])
        assert_same_model(model, fm.PCA().fit(measurements()[~LATE]))


def test_an_ignored_row_may_hold_anything():
    counts = CA.table(12).set_axis(NAMES[:12])
    table = pd.concat(
        [counts, counts.sum().to_frame("Total").T, counts[:1].set_axis(["x"]) * np.nan]
    )
    assert_same_model(fm.CA(ignore_rows=["Total", "x"]).fit(table), fm.CA().fit(counts))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ignore_rows": ["r1700"]}, "row 'r1700'.*'r170'"),
        ({"supplementary_rows": {"x9": [1]}}, "column 'x9'"),
        ({"supplementary_rows": {"x0": [1]}}, "No row has the level '1'"),
        ({"active": "x3:x1"}, "backwards"),
        ({"active": "x1:x9"}, "'x1:x9'"),
    ],
)
def test_what_is_not_there_is_refused(arguments, message):
    with pytest.raises(fm.DataError, match=message):
        fm.PCA(**arguments).fit(measurements().set_axis(NAMES))


def test_a_range_of_columns():
    table = measurements()
    model = fm.PCA(active="x0:x2", supplementary=["x3:x4"], column_weights={"x0:x1": 2})
    expected = fm.PCA(supplementary=["x3", "x4"], column_weights={"x0": 2, "x1": 2})
    assert_same_model(model.fit(table), expected.fit(table))


def test_positions_on_the_command_line_count_from_one(tmp_path):
    measurements().to_csv(tmp_path / "a.csv", index=False)
    options = ["--active", "2:5", "--supplementary-rows", "171:200"]
    main(["pca", str(tmp_path / "a.csv"), *options, "--coordinates", str(tmp_path / "b.csv")])
    expected = fm.PCA().fit(measurements().iloc[:170, 1:]).transform(measurements())
    assert_close(pd.read_csv(tmp_path / "b.csv"), expected)


def test_unlabelled_coordinates_say_which_rows_are_left(tmp_path):
    measurements().to_csv(source := tmp_path / "a.csv", index=False)
    main(["pca", str(source), "--ignore-rows", "2:3", "--coordinates", str(tmp_path / "b.csv")])
    assert pd.read_csv(tmp_path / "b.csv").row.tolist() == [1, *range(4, 201)]


def test_rows_chosen_in_one_batch_are_not_chosen_again_in_the_next():
    table = measurements(60).select_dtypes("number").reset_index(drop=True)
    expected = fm.PCA().fit(table.drop([2, 3, 4]))
    cells = table.to_numpy()
    model = fm.PCA(ignore_rows=range(2, 5)).fit(cells[:30]).partial_fit(cells[30:])
    assert_close(model.eigenvalues_, expected.eigenvalues_)
    named = table.assign(id=[f"r{i}" for i in table.index])
    model = fm.PCA(ignore_rows=range(2, 5)).partial_fit(named[:30]).partial_fit(named[30:])
    assert_close(model.eigenvalues_, expected.eigenvalues_)


def test_labels_in_a_file_may_differ_only_by_case(tmp_path):
    table = measurements(20).select_dtypes("number").reset_index(drop=True)
    names = [f"{name}{i}" for name in ("Karpov", "KARPOV") for i in range(10)]
    table.assign(who=names).to_csv(tmp_path / "a.csv", index=False)
    model = fm.PCA(index="who", supplementary_rows=["KARPOV3", "Karpov4"]).fit(tmp_path / "a.csv")
    assert_close(model.eigenvalues_, fm.PCA().fit(table.drop([4, 13])).eigenvalues_)
