import datetime as dt

import numpy as np
import pandas as pd
import pytest
from support import assert_same_model, measurements, quietly, survey, with_gaps

import factormap as fm


def classes(values, sample_weight=None, **arguments):
    model = fm.MCA(**arguments).fit(
        survey(len(values)).assign(v=values), sample_weight=sample_weight
    )
    return model.categories_.counts.loc["v"].to_dict(), list(model.bin_edges_["v"])


def test_quantile_classes():
    counts, edges = classes(np.arange(1, 101))
    assert counts == {"<= 20": 20, "(20, 40]": 20, "(40, 60]": 20, "(60, 80]": 20, "> 80": 20}
    assert edges == [-np.inf, 20, 40, 60, 80, np.inf]


def test_quantiles_are_weighted():
    weights = np.r_[np.full(25, 0.3), np.full(75, 0.1)]
    assert classes(np.arange(1, 101), weights, bins=2)[1] == [-np.inf, 25, np.inf]


@pytest.mark.parametrize("heavy", [0, 30.5, 999])
def test_a_heavy_value_is_its_own_class(heavy):
    values = np.r_[np.arange(1, 71), np.full(30, heavy)]
    edges = classes(values)[1]
    bands = pd.cut(values, edges)
    assert set(values[bands == bands[-1]]) == {heavy}


def test_dates_times_and_durations():
    days = pd.date_range("2020-01-01", periods=100)
    assert classes(days, bins=2) == (
        {"<= 2020-02-19": 50, "> 2020-02-19": 50},
        [-np.inf, pd.Timestamp("2020-02-19"), np.inf],
    )
    assert classes(days.date, bins={"v": ["2020-01-10"]})[0] == {
        "<= 2020-01-10": 10,
        "> 2020-01-10": 90,
    }
    times = [dt.time(8 + minute // 60, minute % 60) for minute in range(100)]
    assert classes(times, bins=2)[0] == {"<= 08:49:00": 50, "> 08:49:00": 50}
    assert classes(days - days[0], bins=2)[1][1] == pd.Timedelta(days=49)


def test_outer_edges_are_infinite():
    table = survey(100).assign(v=np.arange(1, 101))
    model = fm.MCA(bins={"v": [0, 30, 60, 120]}).fit(table)
    assert model.bin_edges_["v"].tolist() == [-np.inf, 30, 60, np.inf]
    assert model.transform(table.assign(v=500)).equals(model.transform(table.assign(v=100)))


def test_close_edges_get_distinct_labels():
    assert len(classes(1e9 + np.arange(100) / 1000)[0]) == 5


def test_deleted_rows_do_not_move_the_edges():
    table = with_gaps(survey().assign(v=measurements().x0), 0.1)
    with quietly():
        assert_same_model(fm.MCA(missing="drop").fit(table), fm.MCA().fit(table.dropna()))


@pytest.mark.parametrize("bins", [1, 2.5, {"v": [3, 1]}, {"v": ["soon"]}])
def test_bad_bins_are_refused(bins):
    with pytest.raises(fm.DataError, match="bins"):
        classes(np.arange(100), bins=bins)


def test_labels_state_the_edges_exactly():
    counts = classes(np.arange(1950, 2050), bins={"v": [1999.5, 2009.5]})[0]
    assert counts == {"<= 1999.5": 50, "(1999.5, 2009.5]": 10, "> 2009.5": 40}


def test_edges_are_in_the_columns_time_zone():
    days = pd.date_range("2020-01-01", periods=100, tz="America/New_York")
    assert classes(days, bins={"v": ["2020-01-04"]})[0] == {"<= 2020-01-04": 4, "> 2020-01-04": 96}
