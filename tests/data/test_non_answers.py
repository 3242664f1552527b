"""A non-answer is never an answer, and what a file declares is obeyed."""

import datetime as dt
import struct

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy.stats import pearsonr
from support import assert_close, assert_same_model

import factormap as fm
from factormap.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

RANDOM = np.random.default_rng(0)
TRAIT = RANDOM.normal(size=300)
SCALES = pd.DataFrame(
    {q: np.clip(np.round(3 + TRAIT + RANDOM.normal(size=300)), 1, 5) for q in "pqr"}
)
SKIPPED = RANDOM.random(SCALES.shape) < 0.04
GAPPY = SCALES.mask(SKIPPED)
WORDS = dict(enumerate(["Never", "Rarely", "Sometimes", "Often", "Always"], 1))


def by_mean_substitution(table):
    return np.linalg.eigvalsh(table.fillna(table.mean()).corr())[::-1]


def eigenvalues(model):
    return model.eigenvalues_["eigenvalue"]


@pytest.fixture
def sav(tmp_path):
    def sav(table, labels=None, **declared):
        labels = labels and dict.fromkeys(SCALES, labels)
        declared.setdefault("variable_value_labels", labels)
        pyreadstat.write_sav(table, tmp_path / "a.sav", **declared)
        return tmp_path / "a.sav"

    return sav


def through_parquet(frame, folder):
    pl.from_pandas(frame).write_parquet(folder / "a.parquet")
    return folder / "a.parquet"


def through_csv(frame, folder):
    frame.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


OPERATIONS = {
    "merge": lambda f, _: f.assign(k=1).merge(pd.DataFrame({"k": [1]})).drop(columns="k"),
    "concat": lambda f, _: pd.concat([f[:100], f[100:].astype(object)]),
    "polars": lambda f, _: pl.from_pandas(f),
    "parquet": through_parquet,
    "csv": through_csv,
}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_non_answer_stays_one_through_any_operation(sav, operation, tmp_path):
    labels = WORDS | {9: "Not for me"}
    path = sav(SCALES.mask(SKIPPED, 9), labels, missing_ranges=dict.fromkeys(SCALES, [9]))  # noqa: RUF024
    model = fm.MCA().fit(OPERATIONS[operation](fm.read(path), tmp_path))
    named = SCALES.mask(SKIPPED, 9).replace(labels)
    assert_same_model(model, fm.MCA(passive={q: ["Not for me"] for q in SCALES}).fit(named))


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(("code", "label"), [(99, "Don't know"), (6, "DK/NA"), (-1, "Refused")])
@pytest.mark.parametrize("way", ["path", "frame", "bare frame"])
def test_a_labelled_scale_is_a_number_with_gaps(sav, declared, code, label, way):
    missing = {q: [code] for q in SCALES} if declared else None
    data = sav(SCALES.mask(SKIPPED, code), WORDS | {code: label}, missing_ranges=missing)
    data = data if way == "path" else fm.read(data)
    if way == "bare frame":
        data.attrs.clear()
    model = fm.PCA(numeric=list(SCALES)).fit(data)
    assert_close(eigenvalues(model), by_mean_substitution(GAPPY))
    assert_close(model.descriptives_["mean"], GAPPY.mean())
    assert_close(fm.PCA().fit(GAPPY).transform(data), model.transform(GAPPY))
    assert_close(model.complete(data), GAPPY.fillna(GAPPY.mean()))


def test_a_battery_named_active_enters_a_pca(sav):
    for data in sav(SCALES, WORDS), fm.read(sav(SCALES, WORDS)):
        model = fm.PCA(active=list(SCALES)).fit(data)
        assert_close(eigenvalues(model), by_mean_substitution(SCALES))


def test_uneven_codes_are_kept_and_never_guessed(sav):
    codes = SCALES.replace({5: 9})
    frame = fm.read(sav(codes, {9 if k == 5 else k: word for k, word in WORDS.items()}))
    model = fm.PCA(numeric=list(SCALES))
    assert_close(eigenvalues(model.fit(frame)), by_mean_substitution(codes))
    frame.attrs.clear()
    with pytest.raises(fm.DataError, match="scores"):
        model.fit(frame)


def test_scores_serve_labels_and_codes(sav):
    scores = dict(zip(WORDS.values(), [0, 1, 2, 4, 8], strict=True))
    model = fm.PCA(codebook=fm.Codebook(scores=dict.fromkeys(SCALES, scores)))
    expected = SCALES.replace(dict(zip(WORDS, scores.values(), strict=True)))
    for data in SCALES.replace(WORDS), sav(SCALES, WORDS):
        assert_close(eigenvalues(model.fit(data)), by_mean_substitution(expected))
    assert_close(model.transform(SCALES), fm.PCA().fit_transform(expected))


@pytest.mark.parametrize("label", ["Refused", "Отказ"])
def test_a_labelled_code_among_measurements_is_a_gap(sav, label):
    age = np.round(45 + 10 * TRAIT)
    table = SCALES.assign(age=np.where(SKIPPED[:, 0], 999, age))
    path = sav(table, variable_value_labels={"age": {999: label}})
    mean = age[~SKIPPED[:, 0]].mean()
    assert_close(fm.PCA().fit(path).descriptives_.loc["age", "mean"], mean)
    assert_close(fm.describe_groups(path, "p").variables.overall_mean.loc["1", "age"], mean)


def test_a_top_code_is_a_value(sav):
    table = SCALES.assign(age=np.minimum(np.round(70 + 15 * TRAIT), 97))
    path = sav(table, variable_value_labels={"age": {97: "97 or older"}})
    assert fm.read(path).age.equals(table.age)


@pytest.mark.parametrize("code", [99, -9, 998, -99, -1])
@pytest.mark.parametrize("method", [fm.PCA, fm.MCA, fm.FAMD])
def test_a_bare_code_is_doubted_until_it_is_declared(method, code):
    table = SCALES.mask(SKIPPED, code).astype(int)
    with pytest.raises(fm.DataError, match=rf"'p'.*non_answers=\[{code}\]"):
        method().fit(table)
    model = method(codebook=fm.Codebook(non_answers=[code])).fit(table)
    assert_close(eigenvalues(model), eigenvalues(method().fit(GAPPY)))
    assert_close(model.transform(table), method().fit_transform(GAPPY))


def test_a_code_is_doubted_wherever_it_first_stands():
    table = pd.concat([SCALES] * 40, ignore_index=True)
    table.loc[11_000, "q"] = 99
    for read in fm.PCA().fit, fm.PCA().fit(SCALES).transform:
        with pytest.raises(fm.DataError, match="'q'"):
            read(table)
    assert_close(eigenvalues(fm.PCA(numeric=["q"]).fit(table)), by_mean_substitution(table))


def test_the_command_takes_non_answers(tmp_path, capsys):
    SCALES.mask(SKIPPED, -9).astype(int).to_csv(tmp_path / "a.csv", index=False)
    main(["pca", str(tmp_path / "a.csv"), "--non-answers=-9"])
    assert f"{by_mean_substitution(GAPPY)[0]:.3f}" in capsys.readouterr().out


@pytest.mark.parametrize("extra", [{}, {"id": range(1, 341)}, {"wave": 2}])
def test_empty_cases_are_nobody(sav, extra):
    path = sav(SCALES.reindex(range(340)).assign(**extra))
    model = fm.PCA().fit(path)
    rows = model.rows(path).coordinates.to_numpy()
    assert np.isnan(rows[300:]).all()
    assert_close(rows[:300], fm.PCA().fit_transform(SCALES))
    p = fm.describe_axes(model).variables.loc[("dim3", "p"), "p_value"]
    assert_close(p, pearsonr(SCALES.p, rows[:300, 2]).pvalue, 1e-6)
    assert_close(eigenvalues(fm.MCA().fit(path)), eigenvalues(fm.MCA().fit(SCALES)))


def test_empty_cases_make_no_group(sav):
    found = fm.describe_groups(sav(SCALES.reindex(range(340))), "p")
    assert_close(found.variables, fm.describe_groups(SCALES, "p").variables)


@pytest.mark.parametrize(("width", "slots"), [(3, 1), (9, 2), (255, 32), (300, 38), (600, 76)])
def test_the_weight_that_a_file_declares(sav, width, slots, tmp_path):
    weights = np.r_[np.nan, -1, np.random.default_rng(1).uniform(0.2, 5, 298)]
    path = sav(SCALES.assign(remark="x" * width, wt=weights))
    content = bytearray(path.read_bytes())
    assert struct.unpack_from("<i", content, 68)[0] == 4 + slots
    struct.pack_into("<i", content, 76, 4 + slots)
    path.write_bytes(content)
    expected = np.cov(SCALES[2:].T, aweights=weights[2:], ddof=0)
    frame = fm.read(path)
    for data in path, frame, *(operate(frame, tmp_path) for operate in OPERATIONS.values()):
        assert_close(fm.PCA().fit(data).covariance_, expected)
    for data in path, frame:
        assert_close(fm.PCA(weights="wt").fit(data).covariance_, expected)
        assert_close(fm.PCA(ignore=["wt"]).fit(data).covariance_, SCALES.cov(ddof=0))
        means = fm.describe_groups(data, "p").variables.overall_mean["1"]
        assert_close(means["q"], np.average(SCALES.q[2:], weights=weights[2:]))


def test_nominal_codes_are_categories_and_measurements_are_not(sav):
    table = SCALES.assign(x=TRAIT, y=TRAIT**2)
    measures = {"p": "nominal", "q": "ordinal", "r": "scale", "x": "nominal", "y": "scale"}
    path = sav(table, variable_measure=measures)
    for data in path, fm.read(path):
        assert_same_model(fm.FAMD().fit(data), fm.FAMD(categorical=["p"]).fit(table))
        assert_close(eigenvalues(fm.PCA(active=list(table)).fit(data)), by_mean_substitution(table))
    battery = sav(table, variable_measure=dict.fromkeys(SCALES, "nominal") | {"x": "scale"})
    assert_close(eigenvalues(fm.PCA().fit(battery)), by_mean_substitution(table))
    all_nominal = sav(table, variable_measure=dict.fromkeys(table, "nominal"))
    assert_close(eigenvalues(fm.PCA().fit(all_nominal)), by_mean_substitution(table))


DAY = pd.Timestamp("2020-01-02")
SPSS_DAY = (DAY.date() - dt.date(1582, 10, 14)).days * 86_400.0
SAS_DAY = float((DAY - pd.Timestamp("1960-01-01")).days)
HOUR = pd.Timedelta(hours=1)


@pytest.mark.parametrize(
    ("kind", "display", "values", "declared", "expected"),
    [
        ("sav", "DATE11", [SPSS_DAY, 99], {"missing_ranges": {"d": [99]}}, [DAY]),
        ("sav", "MOYR8", [SPSS_DAY - 86_400], {}, [DAY - 24 * HOUR]),
        ("sav", "DTIME12", [3600, 90_000], {}, [HOUR, 25 * HOUR]),
        ("sav", "TIME8", [3600, 90_000], {}, [HOUR, 25 * HOUR]),
        ("sav", "TIME8", [3600, np.nan], {}, [dt.time(1)]),
        ("dta", "%td", [SAS_DAY, "a"], {"missing_user_values": {"d": ["a"]}}, [DAY]),
        ("dta", "%tdDD/NN/CCYY", [SAS_DAY], {}, [DAY]),
        ("dta", "%tc", [SAS_DAY * 86_400_000 + 3_600_000], {}, [DAY + HOUR]),
        ("dta", "%tm", [721.0, np.nan], {}, [pd.Timestamp("2020-02-01")]),
        ("xport", "YYMMDD10.", [SAS_DAY], {}, [DAY]),
    ],
)
def test_dates_and_durations(tmp_path, kind, display, values, declared, expected):
    path = tmp_path / f"a.{kind.replace('xport', 'xpt')}"
    write = getattr(pyreadstat, f"write_{kind}")
    write(pd.DataFrame({"d": values, "x": 1.0}), path, variable_format={"d": display}, **declared)
    assert fm.read(path).d.dropna().tolist() == expected


def test_an_impossible_date_stops_only_what_uses_it(sav):
    path = sav(SCALES.assign(day=1e300), variable_format={"day": "DATETIME20"})
    assert_same_model(fm.PCA(ignore=["day"]).fit(path), fm.PCA().fit(SCALES))
    with pytest.raises(fm.DataError, match="'day'"):
        fm.read(path)


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_is_whole_and_single(tmp_path, version):
    pyreadstat.write_xport(SCALES, path := tmp_path / "a.xpt", file_format_version=version)
    content = path.read_bytes()
    assert_close(fm.read(path), SCALES)
    for damaged, cause in [
        (content + content[240:], "several"),
        (content[:-13], "cut"),
        (content[:-160], "cut"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(fm.DataError, match=cause):
            fm.read(path)


def test_a_blank_row_far_down_a_table_of_numbers_is_dropped():
    numbers = np.random.default_rng(0).normal(size=(60_000, 3))
    expected = fm.PCA(scale=False).fit(np.delete(numbers, 50_000, axis=0))
    numbers[50_000] = np.nan
    with pytest.warns(fm.DataWarning, match="1 empty row"):
        assert_close(fm.PCA(scale=False).fit(numbers).eigenvalues_, expected.eigenvalues_)
