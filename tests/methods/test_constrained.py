"""Explanatory and given columns, against dense least squares."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from constrained import (
    COUNTS,
    FREQUENCIES,
    METHODS,
    NUMBERS,
    QUESTIONS,
    ROLES,
    assert_agrees,
    balanced,
    by_least_squares,
    coded,
    mean_points,
    profiles,
    standard,
    study,
)
from scipy import sparse
from support import (
    assert_close,
    assert_same_axes,
    assert_same_model,
    dummies,
    quietly,
    with_gaps,
)

import factormap as fm
from factormap.cli import main

every_method = pytest.mark.parametrize("name", METHODS)
every_role = pytest.mark.parametrize("roles", ROLES.values(), ids=ROLES)
BOTH = ROLES["both"]


@pytest.fixture
def table():
    return study()


def check(name, table, roles, tolerance=1e-9, like=None, **arguments):
    """`like` is a table and roles that must give the same analysis."""
    model = METHODS[name](weights="w", **roles, **arguments).fit(table)
    plain, roles = like or (table, roles)
    dense = by_least_squares(*coded(name, plain), plain, **roles)
    assert_agrees(model, table, dense, tolerance)
    return model, dense


def correlations(x, y, w):
    x, y = (standard(pd.DataFrame(np.asarray(own, float)), w) for own in (x, y))
    return (x.T * w) @ y


# The formulas


@every_method
@every_role
@pytest.mark.parametrize("n_components", [2, None])
def test_rows_and_inertia(name, roles, n_components, table):
    check(name, table, roles, n_components=n_components)


@every_role
@pytest.mark.parametrize("name", ["PCA", "MCA", "FAMD"])
def test_supplementary_columns_follow_the_rows_own_coordinates(name, roles, table):
    model, dense = check(name, table, roles, supplementary=["s", "t"])
    points, w = model.transform(table).to_numpy(), dense.weights
    numbers = model.supplementary_variables_
    assert_close(numbers.correlations, correlations(table[["s"]], points, w))
    s, roots = standard(table[["s"]], w), np.sqrt(w)[:, None]
    left = np.linalg.lstsq(points * roots, s * roots)[1]
    assert_close(numbers.communalities.iloc[:, -1], 1 - left)

    means = mean_points(points, table[["t"]], w)
    unit = model.singular_values_[: model.n_components_] if name == "MCA" else 1
    assert_close(model.supplementary_categories_.coordinates, means / unit)
    shares = w @ dummies(table[["t"]])
    assert_close(model.eta2_.loc["t"], shares @ means.to_numpy() ** 2 / (w @ points**2))


@pytest.mark.parametrize("roles", [ROLES["explanatory"], BOTH])
@pytest.mark.parametrize("name", ["FAMD", "MFA"])
def test_shaping_columns_follow_the_fitted_points(name, roles, table):
    model, dense = check(name, table, roles, n_components=None)
    fitted, w = model.rows(table).fitted, dense.weights
    assert_close(model.variables_.correlations, correlations(table[NUMBERS], fitted, w))
    assert_close(model.explanatory_variables_.correlations, correlations(table[["z"]], fitted, w))
    for cloud, own in (model.categories_, QUESTIONS), (model.explanatory_categories_, ["region"]):
        assert_close(cloud.coordinates, mean_points(fitted, table[own], w))
        assert_close(cloud.cos2.sum(axis=1), np.ones(len(cloud)))


@every_role
def test_the_groups_of_an_mfa(roles, table):
    model, dense = check("MFA", table, roles)
    axes = dense.axes[:, : model.n_components_]
    shares = [(axes[:4] ** 2).sum(axis=0), (axes[4:] ** 2).sum(axis=0)]
    assert_close(model.groups_.coordinates, shares * dense.eigenvalues[: axes.shape[1]])
    partial = model.partial_rows(table)
    assert_same_axes(partial["numbers"], 2 * dense.own[:, :4] @ axes[:4])
    assert_close(sum(partial.values()) / 2, model.transform(table))
    centres = (sum(model.partial_categories_.values()) / 2).loc[QUESTIONS]
    assert_close(centres, model.categories_.coordinates)
    assert_close(model.lg_, METHODS["MFA"](weights="w").fit(table).lg_.iloc[:2, :2])


@every_role
def test_ddof_and_column_weights(roles, table):
    model = METHODS["PCA"](ddof=1, column_weights={"x1": 4}, **roles).fit(table)
    x = table[NUMBERS]
    x = ((x - x.mean()) / x.std() * [1, 2, 1, 1]).to_numpy()
    dense = by_least_squares(x, np.full(200, 1 / 200), table, **roles)
    assert_agrees(model, table, dense, inflation=200 / 199)


@every_role
def test_passive_categories(roles, table):
    x, w = coded("MCA", table)
    x = x[:, dummies(table[QUESTIONS]).columns != ("q3", "b")]
    model = METHODS["MCA"](weights="w", passive={"q3": ["b"]}, **roles).fit(table)
    assert_agrees(model, table, by_least_squares(x, w, table, **roles))


@every_role
def test_a_subset_of_the_counts(roles, table):
    x, w = coded("CA", table)
    model = METHODS["CA"](weights="w", subset=COUNTS[:3], **roles).fit(table)
    assert_agrees(model, table, by_least_squares(x[:, :3], w, table, **roles))


@every_role
def test_frequency_groups(roles, table):
    p = table[COUNTS].to_numpy() / table[COUNTS].to_numpy().sum()
    w, groups = p.sum(axis=1), []
    for own in np.hsplit(p, 2):
        masses = own.sum(axis=0)
        expected = np.outer(own.sum(axis=1), masses) / own.sum()
        groups.append((own - expected) / w[:, None] / np.sqrt(masses))
    types = dict.fromkeys(FREQUENCIES, "frequency")
    model = fm.MFA(groups=FREQUENCIES, group_types=types, **roles).fit(table)
    assert_agrees(model, table, by_least_squares(balanced(groups, w), w, table, **roles))


@every_role
def test_imputation_comes_first(roles, table):
    gappy = table.assign(**with_gaps(table[NUMBERS]))
    with quietly():
        model = METHODS["PCA"](weights="w", missing="impute", **roles).fit(gappy)
        completed = METHODS["PCA"](weights="w", missing="impute").fit(gappy).complete(gappy)
        assert_close(model.complete(gappy)[NUMBERS], completed[NUMBERS])
        dense = by_least_squares(*coded("PCA", completed), table, **roles)
        assert_agrees(model, gappy, dense, 1e-7)


@every_role
def test_gaps_in_active_answers_and_numbers(roles, table):
    gappy = table.assign(**with_gaps(table[NUMBERS + QUESTIONS]))
    w = np.full(200, 1 / 200)
    answers = gappy[QUESTIONS].fillna("none")
    answered = dummies(answers).columns.get_level_values(1) != "none"
    numbers = standard(gappy[NUMBERS].fillna(gappy[NUMBERS].mean()), w)
    x = np.hstack([numbers, standard(answers, w)[:, answered]])
    with quietly():
        model = METHODS["FAMD"](**roles).fit(gappy)
        assert_agrees(model, gappy, by_least_squares(x, w, table, **roles))
        assert model.complete(gappy).notna().all(axis=None)


# Every way in


@every_method
@every_role
def test_any_source_gives_the_same_model(name, roles, table, tmp_path):
    def make():
        return METHODS[name](weights="w", **roles)

    expected, batched = make().fit(table), make()
    for _, batch in table.groupby(["region", "wave"]):  # each lacks most of the classes
        batched.partial_fit(batch)
    table.to_csv(path := tmp_path / "study.csv", index=False)
    arrow = pa.table(table)
    stream = pa.RecordBatchReader.from_batches(arrow.schema, iter(arrow.to_batches(64)))
    ignored = table.head(3).assign(w=0.0, z=np.nan, g=1e9, region="new", wave=None)
    with quietly():
        sources = [path, pl.from_pandas(table), stream, pd.concat([ignored, table])]
        models = [batched, *(make().fit(source) for source in sources)]
    for model in models:
        assert_same_model(model, expected)
        assert_close(model.inertia_, expected.inertia_)
    rows = expected.rows(table)
    for source in sources[:2]:
        assert_close(expected.rows(source).to_frame(), rows.to_frame())


@every_method
def test_frequency_weights_are_repeated_rows(name, table):
    table["w"] = np.arange(200) % 3 + 1
    counting = {} if name == "CA" else {"frequency_weights": True}
    model = METHODS[name](weights="w", **counting, **BOTH).fit(table)
    expected = METHODS[name](**BOTH).fit(table.loc[table.index.repeat(table["w"])])
    assert_same_model(model, expected)
    if name != "CA":
        assert_close(model.adjusted_r2_, expected.adjusted_r2_)


@pytest.mark.parametrize(
    ("rows", "columns", "n_components"),
    [(200, 20, 3), (30, 400, None), (30, 1600, 3), (30, 5100, None), (1600, 1520, 3)],
)
@pytest.mark.parametrize("roles", [{"given": [0]}, {"given": [0], "explanatory": [1, 2, 3, 4]}])
@pytest.mark.parametrize("method", [fm.PCA, fm.CA])
def test_sparse_and_wide_tables(method, roles, rows, columns, n_components):
    random = np.random.default_rng(0)
    means = np.exp(random.normal(size=(rows, 4)) @ random.normal(size=(4, columns)) / 3)
    table = pd.DataFrame(random.poisson(means) * 1.0)
    active = table.drop(columns=[name for names in roles.values() for name in names])
    w = np.full(rows, 1 / rows)
    x, w = profiles(active, w) if method is fm.CA else ((active - active.mean()).to_numpy(), w)
    dense = by_least_squares(x, w, table, **roles)
    unscaled = {"scale": False} if method is fm.PCA else {}
    for data in table.to_numpy(), sparse.csr_array(table.to_numpy()):
        assert_agrees(method(n_components, **unscaled, **roles).fit(data), data, dense, 1e-8)


def test_the_command(table, tmp_path):
    table.to_csv(source := tmp_path / "study.csv", index=False)
    roles = ["--explanatory", "z,region", "--given", "g,wave", "--weights", "w"]
    output = tmp_path / "rows.csv"
    main(
        ["mca", str(source), "--active", ",".join(QUESTIONS), *roles, "--coordinates", str(output)]
    )
    dense = by_least_squares(*coded("MCA", table), table, **BOTH)
    assert_same_axes(pd.read_csv(output).filter(regex="^dim"), dense.own @ dense.axes)


@every_role
@pytest.mark.parametrize("name", ["PCA", "CA", "MCA", "FAMD"])
def test_adding_supplementary_columns_and_flipping(name, roles, table):
    table["s"] = with_gaps(table[["s"]])["s"]
    model = METHODS[name](weights="w", **roles).fit(table)
    described = METHODS[name](weights="w", supplementary=["s", "t"], numeric=["s"], **roles)
    flipped = model.flipped("dim2")
    expected = described.fit(table).flipped("dim2")
    assert_same_model(flipped.with_supplementary(table, ["s", "t"]), expected)

    present, points = table["s"].notna(), flipped.transform(table)
    w = coded(name, table)[1][present]
    wanted = correlations(table.loc[present, ["s"]], points[present], w / w.sum())
    assert_close(expected.supplementary_variables_.correlations, wanted)
    signs = np.where(points.columns == "dim2", -1, 1)
    for own in {"coordinates", "fitted"} & set(model.rows(table).tables):
        before = getattr(model.rows(table), own)
        assert_close(getattr(flipped.project(table[:7]), own), before[:7] * signs)


@every_method
def test_placing_rows_needs_no_explanatory_column(name, table):
    model = METHODS[name](**BOTH).fit(table)
    fewer = table.drop(columns=BOTH["explanatory"])
    assert_close(model.transform(fewer), model.transform(table))
    assert "fitted" not in model.project(fewer).tables
    with pytest.raises(fm.DataError, match="lacks columns.*'wave'"):
        model.transform(table.drop(columns="wave"))


# Awkward columns


@every_method
def test_collinear_and_constant_columns_change_nothing(name, table):
    more = table.assign(
        mix=table["z"] * 3 - table["g"],
        rounded=table["z"] + 1e12,
        copy=table["region"].str.upper(),
        first=table["wave"] == "a",
        one=1.0,
        same="same",
    )
    roles = {
        "explanatory": ["z", "region", "mix", "copy", "one"],
        "given": ["g", "wave", "first", "same"],
    }
    with pytest.warns(fm.DataWarning, match="do not vary"):
        model, _ = check(name, more, roles, like=(table, BOTH))
    expected = METHODS[name](weights="w", **BOTH).fit(table)
    assert_close(model.adjusted_r2_, expected.adjusted_r2_)
    # The rounding of a copy, here 1e-4, is no further dimension.
    check(name, more, {"explanatory": ["z", "rounded"]}, 1e-3, (table, {"explanatory": ["z"]}))


@every_method
def test_offsets_and_units_change_nothing(name, table):
    table[["z", "g"]] = (table[["z", "g"]] * 1024).round()
    moved = table.assign(z=table["z"] * 2.0**-100, g=(table["g"] + 2.0**40) * 2.0**60)
    check(name, moved, BOTH, like=(table, BOTH))


def test_a_cubic_trend_in_years_keeps_its_three_dimensions(table):
    years, roles = 1990.0 + np.arange(200) % 31, {"explanatory": ["a", "b", "c"]}
    raw, centred = (table.assign(a=y, b=y**2, c=y**3) for y in (years, years - 2005))
    check("MCA", raw, roles, 1e-4, (centred, roles))


@every_role
def test_active_columns_in_very_different_units(roles, table):
    table["x0"] *= 1e9
    model = METHODS["PCA"](scale=False, **roles).fit(table)
    x, w = (table[NUMBERS] - table[NUMBERS].mean()).to_numpy(), np.full(200, 1 / 200)
    # The small axes tend to those of what the large column leaves of the others.
    analysed = by_least_squares(x, w, table, **roles).analysed
    left = np.linalg.qr(analysed).R[1:, 1:]
    assert_close(model.eigenvalues_["eigenvalue"][1:], np.linalg.svdvals(left) ** 2 / 200)


def test_dates_are_numbers(table):
    days = table.assign(z=np.arange(200.0) ** 2 % 301)
    dated = table.assign(z=pd.Timestamp("2020") + pd.to_timedelta(days["z"], "D"))
    for name in METHODS:
        check(name, dated, BOTH, like=(days, BOTH))


@every_method
@every_role
def test_a_class_of_one_row(name, roles, table):
    table.loc[0, "wave"] = table.loc[1, "region"] = "alone"
    check(name, table, roles)


def test_an_active_column_that_the_given_ones_determine_has_no_axis(table):
    table["x3"] = table["g"] * 2 + (table["wave"] == "a")
    model, _ = check("PCA", table, ROLES["given"])
    assert model.n_components_ == 3


@pytest.mark.parametrize("name", ["PCA", "CA"])
def test_more_explanatory_columns_than_rows(name):
    table = study(12).join(pd.DataFrame(np.random.default_rng(1).normal(size=(12, 30))))
    with pytest.warns(fm.DataWarning, match="fit any table of 12 rows exactly"):
        model = METHODS[name](explanatory=range(30)).fit(table)
    assert_close(model.rows(table).fitted, METHODS[name]().fit_transform(table))
    assert np.isnan(model.adjusted_r2_)
    with pytest.raises(fm.DataError, match="given columns leave nothing"):
        METHODS[name](given=range(30)).fit(table)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: METHODS["PCA"](explanatory=["one"]), "'one' do not vary"),
        (lambda: METHODS["PCA"](explanatory=["twice"], given=["z"]), "add nothing"),
        (lambda: fm.PCA(active=["twice"], given=["z"]), "given columns leave nothing"),
        (lambda: fm.PCA(active=["odd"], explanatory=["half"]), "explanatory columns fit nothing"),
        (lambda: METHODS["PCA"](explanatory=["z"], given=["z"]), "named in both"),
        (lambda: METHODS["PCA"](explanatory=["x0"]), "named in both"),
        (lambda: METHODS["MFA"](given=["x0"]), "named in both"),
        (lambda: METHODS["PCA"](given=["w"], weights="w"), "named in both"),
        (lambda: METHODS["PCA"](given=["gg"]), "does not have"),
        (lambda: METHODS["PCA"](given=["infinite"]), "infinite value"),
        (lambda: METHODS["CA"](explanatory=["infinite"]), "infinite value"),
        (lambda: METHODS["MCA"](given=["g"], variant="burt"), "indicator"),
        (lambda: METHODS["MCA"](given=["g"], variant="joint"), "indicator"),
        (lambda: fm.CA(cross=["q1", "q2"], given=["wave"]), "its rows are levels"),
        (lambda: fm.CA(active=["q1", "q2"], explanatory=["z"]), "its rows are levels"),
    ],
)
def test_refusals(make, message, table):
    table = table.assign(one=1, twice=2 * table["z"], infinite=table["z"].shift(fill_value=np.inf))
    table = table.assign(odd=np.arange(200) % 2, half=np.arange(200) // 100)
    with quietly(), pytest.raises(fm.DataError, match=message):
        make().fit(table)


def test_too_many_classes_are_refused():
    table = study(12_000).assign(home=[f"home {i // 2}" for i in range(12_000)])
    with pytest.raises(fm.DataError, match="number 6,000, past the limit of 5,000"):
        METHODS["PCA"](given=["home"]).fit(table)


# Gaps and new levels


@every_method
@pytest.mark.parametrize("column", ["z", "region", "g", "wave"])
def test_gaps_are_refused_or_dropped(name, column, table):
    gappy = table.assign(**{column: table[column].mask(table.index.isin([4, 9]))})
    with pytest.raises(fm.DataError, match=f"'{column}' has missing values, first in row 5"):
        METHODS[name](**BOTH).fit(gappy)
    if name != "CA":
        with quietly():
            model = METHODS[name](missing="drop", **BOTH).fit(gappy)
        expected = METHODS[name](**BOTH).fit(gappy.dropna())
        assert_same_model(model, expected)
        rows = model.rows(gappy).to_frame()
        assert rows.loc[[4, 9], "coordinates"].isna().all(axis=None)
        assert_close(rows.drop([4, 9]), expected.rows(gappy.dropna()).to_frame())


def test_a_gap_in_a_row_without_weight_is_not_blamed(table):
    table.loc[0, ["z", "w"]], table.loc[5, "g"] = (np.nan, 0), np.nan
    with pytest.raises(fm.DataError, match="given column 'g' .* row 6"):
        METHODS["PCA"](weights="w", **BOTH).fit(table)


def test_gaps_as_a_class(table):
    gappy = table.assign(**with_gaps(table[["region", "wave"]]))
    check("MCA", gappy, BOTH, like=(gappy.fillna("none"), BOTH), missing="category")


@pytest.mark.parametrize(
    ("name", "missing"),
    [*((name, {}) for name in METHODS), *(("MCA", {"missing": m}) for m in ("drop", "category"))],
)
def test_new_rows_with_gaps_and_new_levels(name, missing, table):
    if missing:  # a new level must not pass for the class of the gaps
        table.loc[100:110, ["wave", "region"]] = None
    with quietly():
        model = METHODS[name](**BOTH, **missing).fit(table)
    new, expected = table.head(5).copy(), model.project(table.head(5))
    new.loc[0, "g"], new.loc[1, "wave"] = np.nan, "new"
    new.loc[2, "z"], new.loc[3, "region"] = np.nan, "new"
    with pytest.warns(fm.DataWarning, match="no fit on them.*'wave'.*new"):
        points, cloud = model.transform(new), model.project(new)
    for found in points, cloud.coordinates:
        assert found[:2].isna().all(axis=None)
        assert_close(found[2:], expected.coordinates[2:])
    assert cloud.fitted[:4].isna().all(axis=None)
    assert_close(cloud.fitted[4:], expected.fitted[4:])


def test_a_new_class_can_be_refused(table):
    model = METHODS["MCA"](unknown="error", **BOTH).fit(table)
    with pytest.raises(fm.DataError, match="did not see.*'wave'"):
        model.transform(table.head(2).assign(wave=["a", "new"]))
