"""Models saved in each version of the format open, whole. The files are never regenerated."""

import io
import json
import runpy
import subprocess
import sys
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from saved import released
from sklearn.base import clone
from support import assert_close, assert_same_model

import factormap as fm
from factormap import storage
from factormap.storage import schema, shapes

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

FOLDER = Path(__file__).parent / "saved"
ANES, PENGUINS = fm.datasets.anes96(), fm.datasets.penguins()
QUESTIONS = ["self_placement", "clinton_placement", "dole_placement", "party"]
GROUPS = {"phase": ["climb", "descent", "approach"], "time": ["dawn", "day", "dusk", "night"]}


def mca():
    arguments = {"supplementary": ["vote"], "passive": {"party": ["Independent"]}}
    return fm.MCA(active=[*QUESTIONS, "age"], **arguments).fit(ANES).flipped("dim2")


def fitted(estimator, table):
    return lambda: estimator.fit(table), table


RECIPES = {
    "pca": fitted(fm.PCA(supplementary=["body_mass_g"], ddof=1, weights="year"), PENGUINS),
    "ca": fitted(
        fm.CA(active=GROUPS["time"], supplementary=["climb"]), fm.datasets.wildlife_strikes()
    ),
    "ca_of_records": fitted(fm.CA(cross=["education", "party"]), ANES),
    "mca": (mca, ANES),
    "mca_joint": fitted(fm.MCA(2, active=QUESTIONS, variant="joint"), ANES),
    "mca_class_specific": (lambda: fm.class_specific(mca(), ANES, ("vote", "Dole")), ANES),
    "famd_imputed": fitted(fm.FAMD(missing="impute"), PENGUINS),
    "mfa": fitted(
        fm.MFA(groups=GROUPS, group_types=dict.fromkeys(GROUPS, "frequency")),
        fm.datasets.wildlife_strikes(),
    ),
    "hcpc": fitted(fm.HCPC(fm.FAMD(), 3), PENGUINS),
}
SINCE_2 = {
    "partial_rda": fitted(
        fm.PCA(explanatory="species", given="sex", codebook=fm.Codebook(non_answers=[-1])),
        PENGUINS.dropna(),
    ),
    "withheld": fitted(fm.FAMD(), PENGUINS.dropna()[:147]),
}


@pytest.mark.parametrize(
    ("name", "version"),
    [(name, 1) for name in RECIPES]
    + [(name, k) for name in RECIPES | SINCE_2 for k in range(2, storage.VERSION + 1)],
)
def test_a_saved_model_equals_a_new_fit(name, version):
    fit, table = (RECIPES | SINCE_2)[name]
    opened, expected = fm.load(FOLDER / f"{name}.v{version}.zip"), fit()
    if (name, version) == ("pca", 1):  # it counted the two blank rows, as this does
        expected = clone(expected).set_params(missing="category").fit(table)
    if isinstance(expected, fm.HCPC):
        assert np.array_equal(opened.labels_, expected.labels_)
        assert np.array_equal(opened.predict(table), expected.labels_)
        assert_close(opened.paragons_, expected.paragons_)
        opened, expected = opened.model_, expected.model_
    but = ["v_test", "cos2", "communalities"] if (name, version) == ("pca", 1) else []
    assert_close(opened.transform(table), expected.transform(table), 1e-7)
    assert len(opened.notes_) == len(expected.notes_)
    if name == "mca_class_specific":  # its own class is at the centre, where all is rounding
        assert np.abs(opened.supplementary_categories_.coordinates.to_numpy()).max() < 1e-14
        names = ["eigenvalues_", "eta2_", "categories_", "passive_categories_"]
        expected = SimpleNamespace(**{own: getattr(expected, own) for own in names})
    assert_same_model(opened, expected, 1e-7, but)


def test_format_1_has_one_n_and_squared_correlations():
    opened, w = fm.load(FOLDER / "pca.v1.zip"), PENGUINS.year.astype(float)
    both = np.cov(PENGUINS.species == "Gentoo", opened.transform(PENGUINS).T, aweights=w)
    correlations = both[0, 1:] / np.sqrt(both[0, 0] * np.diag(both)[1:])
    found = opened.supplementary_categories_.v_test.loc[("species", "Gentoo")]
    assert_close(found, correlations * np.sqrt(w.sum() ** 2 / (w @ w) - 1))
    for cloud in opened.variables_, opened.supplementary_variables_:
        assert_close(cloud.cos2, cloud.correlations**2)


CORRECTED = {
    "labelled": "model.eigenvalues.greenacre_share",  # with passive categories
    "set_since": "model.bootstrap",  # it resampled under the argument that was set afterwards
}
"""What the release had wrong."""


@pytest.mark.parametrize("name", released.CASES)
def test_format_1_gives_what_its_release_gave(name, tmp_path):
    found = released.results(fm.load(FOLDER / f"{name}.v1.zip"), released.CASES[name][0](tmp_path))
    with np.load(FOLDER / f"{name}.v1.npz") as expected:
        for key in (key for key in expected if not key.startswith(CORRECTED.get(name, ()))):
            if key.endswith(".index"):
                assert found[key].tolist() == expected[key].tolist(), key
            else:
                np.testing.assert_allclose(found[key], expected[key], 1e-8, 1e-10, err_msg=key)


def test_format_1_tells_the_arguments_of_the_fit_from_those_set_since():
    opened, table = fm.load(FOLDER / "set_since.v1.zip"), released.coded(None)
    expected = fm.PCA(2, supplementary="x3", numeric="x0").fit(table)
    assert opened.scale is False
    assert_close(*(fm.bootstrap(own, table, 20).eigenvalues for own in (opened, expected)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fm"


@pytest.fixture
def reopened(path):
    return lambda model: (fm.save(model, path), fm.load(path))[1]


# The schema


@pytest.fixture
def records(monkeypatch):
    """What each record of the schema builds, and its {key: field}."""
    found, record = [], shapes.record

    def noting(build, /, **keys):
        found.append(
            (build, {k: k if isinstance(v, shapes.Shape) else v[0] for k, v in keys.items()})
        )
        return record(build, **keys)

    monkeypatch.setattr(shapes, "record", noting)
    runpy.run_path(schema.__file__)
    return found


def test_no_field_is_forgotten(records):
    saved = {(build, name) for build, keys in records for name in keys.values()}
    classes = {build for build, _ in records if is_dataclass(build)}
    left = {
        (own.__name__, f.name) for own in classes for f in fields(own) if (own, f.name) not in saved
    }
    assert left == {
        *[
            ("Note", "about"),
            ("Clustering", "source"),
            ("Codebook", "source"),
            ("Codebook", "unordered"),
        ],
        *[("Withheld", "absent"), ("Withheld", "squared")],
    }


def test_the_manual_lists_every_key(records):
    manual = (FOLDER.parents[1] / "docs" / "saving.md").read_text(encoding="utf-8")
    assert {key for _, keys in records for key in keys if f"`{key}`" not in manual} == set()


def edit(path, change):
    """Apply a change to the analysis in a file, and to its arrays by their names."""
    with ZipFile(path) as archive:
        document = json.loads(archive.read("model.json"))
        arrays = arrays_of(path)
    change(document["result"]["analysis"], arrays)
    with ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(document))
        for name, values in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, values)


def arrays_of(path):
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name: np.load(io.BytesIO(archive.read(name))) for name in names}


def test_an_absent_key_takes_its_default_and_an_unknown_one_is_refused(path):
    fm.save(model := mca(), path)
    edit(path, lambda analysis, _: analysis["coding"]["settings"].pop("codebook"))
    assert_same_model(fm.load(path), model, 0)
    edit(path, lambda analysis, _: analysis["coding"].update(recoded=True))
    with pytest.raises(fm.DataError, match="newer factormap.*'recoded'"):
        fm.load(path)


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("axes", lambda values: values[1:]),
        ("axes", lambda values: values[:, 1:]),
        ("scale", lambda values: values[1:]),
        ("scale", lambda values: values.astype(object)),
        ("eigenvalues", lambda values: values[:2]),
        ("order", lambda values: values + 1),
        ("order", lambda values: values - 1),
        ("order", lambda values: values * 1.0),
        ("roles", lambda values: values + 9),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(key, damage, path):
    def change(analysis, arrays):
        name = (analysis["solution"] | analysis["solution"]["columns"])[key]["$array"]
        arrays[name] = damage(arrays[name])

    fm.save(mca(), path)
    edit(path, change)
    with pytest.raises(fm.DataError, match="damaged"):
        fm.load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    fm.save(model := fm.PCA().fit(table := PENGUINS.dropna()), path)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 53):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x15]) + whole[at + 1 :])
        try:
            opened = fm.load(path)
        except fm.DataError:
            refused += 1
        else:
            assert_close(opened.transform(table), model.transform(table), 0)
    assert refused


# What comes back


def test_names_of_every_kind(reopened):
    names = [
        *(7, 2.5, float("inf"), "$array", b"\xff", ("a", (1, None)), Decimal("1.10")),
        *(date(2020, 1, 2), time(3, 4), timedelta(1, 2), pd.Timestamp("2020", tz="Asia/Tokyo")),
        *(pd.Interval(0, 1), pd.Period("2020Q1")),
    ]
    columns = pd.Index(names, dtype=object, tupleize_cols=False)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, len(names))), columns=columns)
    book = fm.Codebook(non_answers={name: [-1] for name in names})
    model = fm.PCA(active=names, column_weights={"$array": 2}, codebook=book).fit(table)
    opened = reopened(model)
    assert (opened.get_params(), opened.codebook_) == (model.get_params(), book)
    assert_close(opened.transform(table), model.transform(table), 0)


def test_what_was_set_on_the_estimator(reopened):
    model = mca().set_output(transform="polars")
    expected = model.eigenvalues_
    opened = reopened(model.set_params(variant="burt", unknown="error"))
    assert opened.get_params() == model.get_params()
    assert_close(opened.eigenvalues_, expected, 0)
    assert type(opened.transform(ANES)).__module__.startswith("polars")


@pytest.mark.parametrize("frozen", [False, True])
def test_an_hcpc_refits_only_the_model_that_it_fitted_itself(frozen, reopened):
    table = PENGUINS.dropna()
    given = fm.PCA(2).fit(table) if frozen else fm.PCA(2)
    opened = reopened(fm.HCPC(given, 3, consolidate=False).fit(table))
    assert (opened.n_clusters, opened.consolidate) == (3, False)
    expected = fm.PCA(2).fit(table if frozen else table[:100])
    assert_close(opened.fit(table[:100]).model_.eigenvalues_, expected.eigenvalues_)


def test_a_subcloud_takes_further_columns(reopened):
    model = fm.class_specific(mca(), ANES, ("vote", "Dole"))
    rows = ANES[ANES.vote == "Dole"]
    found, expected = (own.with_supplementary(rows, "income") for own in (reopened(model), model))
    assert_same_model(found, expected)


def test_batches_go_on_through_files(reopened):
    table = people().assign(w=lambda t: t.age / 40)
    table.loc[::7, "bmi"] = np.nan
    model = fm.FAMD(weights="w", supplementary="age")
    for rows in table[:100], table[100:200], table[200:]:
        model = reopened(model.partial_fit(rows))
    assert_same_model(model, clone(model).fit(table))


def test_batches_without_a_solution_go_on(reopened):
    table = people().sort_values("hiv")
    model = reopened(fm.FAMD(passive={"hiv": "pos"}).partial_fit(table[:50]))
    assert not hasattr(model, "eigenvalues_")
    assert_same_model(model.partial_fit(table[50:]), clone(model).fit(table))


def test_the_command_saves_and_places_without_scikit_learn(tmp_path):
    PENGUINS.to_csv(tmp_path / "in.csv", index=False)
    script = """
import sys
from factormap.cli import main
main("famd in.csv --clusters 3 --save a.fm --report a.html --excel a.xlsx --plot a.png".split())
main("transform a.fm in.csv".split())
sys.exit("sklearn" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b'"cluster"' in done.stdout
    assert fm.load(tmp_path / "a.fm").n_clusters == 3


# What stays behind


def people():
    random = np.random.default_rng(0)
    numbers = random.normal([4e4, 25, 50], [9e3, 4, 10], (300, 3))
    table = pd.DataFrame(numbers, columns=["income", "bmi", "age"])
    return table.assign(hiv=random.choice(["pos", "neg"], 300), town=random.choice([*"abc"], 300))


def gives_away(path, table, row):
    """Whether a row's income is in an array, or follows from a sum or a covariance and a shift."""
    income = table.income
    numbers = np.concatenate([values.ravel() for values in arrays_of(path).values()])
    shifts = numbers[np.abs(numbers - income.mean()) < income.std()]
    rebuilt = np.add.outer([0, *shifts], np.outer(numbers, [1, -1, len(table)]))
    return np.isclose(rebuilt, income[row], 1e-9, 0).any()


@pytest.mark.parametrize("role", ["active", "supplementary"])
@pytest.mark.parametrize(("name", "value"), [("age", np.nan), ("town", np.nan), ("town", "d")])
@pytest.mark.parametrize("fit", ["fit", "partial_fit"])
def test_a_row_that_stands_alone_is_withheld(role, name, value, fit, path, reopened):
    table = people()
    table.loc[17, name] = value
    model = getattr(fm.FAMD(2, supplementary=[name] * (role != "active")), fit)(table)
    opened = reopened(model)
    assert not gives_away(path, table, 17)
    assert_same_model(opened, model, 0)
    assert_close(opened.rows(table).cos2, model.rows(table).cos2, 0)
    for again in opened, reopened(opened):
        with pytest.raises(fm.DataError, match=f"stands alone in {name!r}"):
            again.partial_fit(table)


def test_the_row_in_a_file_of_format_1_is_not_saved_again(path):
    old, row = FOLDER / "set_since.v1.zip", released.coded(None).iloc[17, :3]
    fm.save(fm.load(old), path)
    for file, holds in (old, True), (path, False):
        assert any(np.array_equal(own, row) for own in arrays_of(file).values()) == holds


def test_no_product_gives_the_row_by_difference(reopened):
    table = people()
    table.loc[17, ["town", "age"]] = "d", np.nan
    opened = reopened(model := fm.PCA(1).fit(table))
    moments, solution = opened.as_model().moments, opened.as_model().solution
    indicators, flag = ~solution.margins.is_number, moments.position["age", "(missing)"]
    assert not moments.cross[:, indicators].any()
    assert not moments.cross[flag].any()
    assert not np.any([solution.covariances[flag], solution.correlations[flag]])
    assert_close(opened.covariance_, model.covariance_, 1e-14)


def test_imputed_covariances_are_withheld_too(path):
    table = people()
    table.loc[17, "town"], table.loc[::7, "bmi"] = "d", np.nan
    fm.save(fm.FAMD(2, missing="impute").fit(table), path)
    assert not gives_away(path, table, 17)


def test_a_number_that_one_row_has(path):
    table = people().assign(bonus=pd.Series({17: 1234.56}))
    fm.save(fm.PCA(2, supplementary="bonus").fit(table), path)
    assert not gives_away(path, table, 17)
    assert not any(np.isclose(values, 1234.56).any() for values in arrays_of(path).values())


def test_a_heavy_row_is_not_the_shift(reopened):
    table, weights = pd.concat([people()] * 4, ignore_index=True), np.ones(1200)
    weights[:2] = 1e8  # the shift samples the first of these, and not the second
    opened = reopened(model := fm.PCA().fit(table, sample_weight=weights)).as_model()
    assert np.isclose(model.as_model().moments.shift[0], table.income[0], 1e-6)
    for shift in opened.moments.shift, opened.solution.margins.shift:
        assert_close(shift[0], np.average(table.income, weights=weights))


def test_one_row_is_not_saved(path):
    with pytest.raises(fm.DataError, match="would give a row away"):
        fm.save(fm.PCA().partial_fit(people()[:1]), path)
    assert not path.exists()


def test_the_burt_table_is_a_result_so_a_rare_answer_bars_nothing(reopened):
    table = people()[["hiv", "town"]]
    table.loc[17, "town"] = "d"
    opened = reopened(fm.MCA().fit(table))
    assert_same_model(opened.partial_fit(table), fm.MCA().fit(pd.concat([table, table])))


def test_the_levels_of_a_column_that_is_no_variable(path):
    names = pd.Categorical([f"Smith {row}" for row in range(300)])
    table = people().assign(id=names, spare=names)
    fm.save(fm.HCPC(fm.FAMD(ignore="spare"), 3).fit(table), path)
    with ZipFile(path) as archive:
        assert b"Smith" not in archive.read("model.json")
