"""Spark's types and time zones, as columns that are carried and as variables."""

import pandas as pd
import pytest
from support import assert_close, assert_same_model

import factormap as fm

MOMENT = "timestamp_seconds(id * 4000000)"
CARRIED = [
    *[MOMENT, f"cast({MOMENT} as timestamp_ntz)", f"date({MOMENT})", "make_dt_interval(id)"],
    *["make_date(1 + int(id) * 500, 1, 1)", "cast(id / 3 as decimal(38, 18))", "null"],
    *["binary(string(id))", "cast(id as char(4))", "cast(id as varchar(4))", "float(id / 3)"],
    *[f"array({MOMENT})", f"map(id, {MOMENT})", f"struct({MOMENT} as t, id)", "array(null)"],
]
SINCE = {"4.0": ["parse_json(string(id))", "string(id) collate UTF8_LCASE"]}


@pytest.fixture
def setting(spark):
    changed = {}

    def change(key, value):
        changed.setdefault(key, spark.conf.get(key, "false"))
        spark.conf.set(key, value)

    yield change
    for key, value in changed.items():
        spark.conf.set(key, value)


def frame_with(spark, *columns):
    added = [f"{column} as x{j}" for j, column in enumerate(columns)]
    return spark.range(0, 20, 1, 1).selectExpr("sin(id) a", "cos(id * 3) b", *added)


def as_text(frame, names):
    return frame.selectExpr(*(f"string({name})" for name in names)).collect()


def test_carried_columns_are_unchanged(spark, setting):
    setting("spark.sql.session.timeZone", "America/New_York")
    setting("spark.sql.preserveCharVarcharTypeInfo", "true")
    newer = [own for version, owns in SINCE.items() if spark.version >= version for own in owns]
    frame = frame_with(spark, *CARRIED, *newer)
    model = fm.PCA(2, active=["a", "b"]).fit(frame)
    clusters, table = fm.HCPC(model, 3).fit(frame), pd.DataFrame(frame["a", "b"].collect())
    table.columns = ["a", "b"]
    for found in model.transform(frame), model.rows(frame), clusters.predict(frame):
        assert found.schema.fields[: len(frame.columns)] == frame.schema.fields
        assert as_text(found, frame.columns) == as_text(frame, frame.columns)
    assert_close(model.transform(frame)["dim1", "dim2"].collect(), model.transform(table))


@pytest.mark.parametrize(
    "column",
    ["make_ym_interval(id)", "make_interval(id)", "array(interval 1 year)", "struct(id, id)"],
)
def test_types_that_arrow_lacks_are_refused(classic, column):
    frame = frame_with(classic, column)
    model = fm.PCA(active=["a", "b"]).fit(frame.drop("x0"))
    with pytest.raises(fm.DataError, match="cannot pass column 'x0'"):
        model.transform(frame)


@pytest.mark.parametrize("spark", ["classic"], indirect=True)
@pytest.mark.parametrize(
    ("zone", "same"),
    [("Asia/Kolkata", "Asia/Kolkata"), ("Z", "UTC"), ("-08", "-08:00"), ("GMT+5:30", "+05:30")],
)
def test_timestamps_are_read_in_the_zone_of_the_session(spark, setting, zone, same):
    setting("spark.sql.session.timeZone", zone)
    frame = frame_with(spark, MOMENT, "timestamp_seconds(id % 3 * 4000)").drop("a", "b")
    seconds = {"x0": [i * 4000000 for i in range(20)], "x1": [i % 3 * 4000 for i in range(20)]}
    table = pd.DataFrame(
        {n: pd.to_datetime(own, unit="s", utc=True).tz_convert(same) for n, own in seconds.items()}
    )
    arguments = {"bins": {"x0": ["1970-02-16 04:00", "1971-06-01"]}, "categorical": ["x1"]}
    model, expected = fm.MCA(2, **arguments).fit(frame), fm.MCA(2, **arguments).fit(table)
    assert_same_model(model, expected)
    assert_close(expected.transform(frame)["dim1", "dim2"].collect(), expected.transform(table))


@pytest.mark.parametrize("spark", ["classic"], indirect=True)
def test_an_ambiguous_zone_is_refused_only_where_it_matters(spark, setting):
    setting("spark.sql.session.timeZone", "CST")
    frame = frame_with(spark, MOMENT)
    assert len(fm.PCA(active=["a", "b"]).fit(frame).transform(frame).collect()) == 20
    with pytest.raises(fm.DataError, match="to a region"):
        fm.MCA(active=["a", "x0"]).fit(frame)
