"""On any small table, the outcome is a finite, consistent result or a `DataError`."""

import os
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_close

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

SEEDS = range(int(os.environ.get("FACTORMAP_SEEDS", 25)))
WORDS = ["a", "b", "None", "", " ", "é", "1", "01", "1.5", "(missing)", "x" * 40, None]
CELLS = [
    *WORDS[:-1],
    "2,5",
    "1,234",
    "NA",
    "5%",
    "01/02/2024",
    "2024-02-30",
    '"',
    '"a,b"',
    "\n",
    "inf",
]


def column(random, rows):
    makers = [
        lambda: random.normal(size=rows) * 10.0 ** random.integers(-17, 12),
        lambda: random.normal(size=rows) + 1e9,
        lambda: random.normal(size=rows).astype("float32"),
        lambda: random.integers(0, random.integers(1, 9), rows),
        lambda: random.poisson(3, rows).astype("uint8"),
        lambda: random.choice(
            [0, 1, 2.5, np.nan, -1, np.inf], rows, p=[0.3, 0.3, 0.2, 0.1, 0.09, 0.01]
        ),
        lambda: random.choice(np.array(WORDS, object)[: random.integers(1, 13)], rows),
        lambda: pd.Categorical(random.choice(list("abc"), rows), list("cabd")),
        lambda: random.random(rows) < 0.5,
        lambda: pd.to_datetime(random.integers(0, 4, rows), unit="D"),
    ]
    values = pd.Series(makers[random.integers(len(makers))]())
    gappy = random.random() < 0.3 and values.dtype != bool
    return values.mask(random.random(rows) < random.random()) if gappy else values


def estimator(method, names, random):
    def sometimes(chance=0.25):
        return random.random() < chance

    arguments = {}
    if method.name == "MFA":
        arguments["groups"] = {f"g{g}": names[g::2] for g in range(min(2, len(names)))}
        if sometimes():
            arguments["group_types"] = {
                "g0": random.choice(["centered", "categorical", "frequency"]).item()
            }
    elif sometimes(0.4):
        arguments["supplementary"] = names[-1:]
    if method.name != "CA":
        arguments["missing"] = random.choice(["auto", "auto", "category", "drop", "impute"]).item()
        arguments |= {"categorical": names[:1]} if sometimes() else {}
    if method.categories and sometimes():
        arguments["min_share"] = 0.2
    if method.name == "PCA":
        arguments |= {"scale": sometimes(0.5), "ddof": int(sometimes())}
    if method.name == "MCA" and sometimes(0.15):
        arguments["variant"] = "burt"
    return getattr(fm, method.name)([1, 2, 5, None][random.integers(4)], **arguments)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_table(method, seed):
    random = np.random.default_rng([seed, len(method.name), ord(method.name[1])])
    for _ in range(6):
        rows = random.choice([0, 1, 2, 3, 5, 12, 40], p=[0.02, 0.02, 0.1, 0.16, 0.2, 0.25, 0.25])
        table = pd.DataFrame({f"c{j}": column(random, rows) for j in range(random.integers(1, 6))})
        data = [pd.DataFrame, pd.DataFrame, pa.table, pl.from_pandas][random.integers(4)](table)
        w = random.choice([0, 0.5, 1, 30], rows) if random.random() < 0.3 else None
        model = estimator(method, list(table), random)
        try:
            model.fit(data, sample_weight=w)
        except fm.DataError:
            continue
        check(model, data, w)


def check(model, data, w):
    assert (model.eigenvalues_["eigenvalue"] > 0).all()
    assert_close(model.eigenvalues_["share"].sum(), 1, 1e-4)
    assert_close(model.variable_contributions_.sum(), np.ones(model.n_components_))
    for name in (
        "variables_",
        "categories_",
        "supplementary_variables_",
        "supplementary_categories_",
    ):
        cloud = getattr(model, name)
        shares = np.isnan(model.as_model().solution.size)  # which have no tests
        for table in set(cloud.tables) - ({"v_test"} if shares else set()):
            assert np.isfinite(getattr(cloud, table).to_numpy(float)).all()
        assert (cloud.cos2.sum(axis=1) < 1 + 1e-4).all()
    if w is None:  # a row without weight may hold an infinity, which only placing it reveals
        assert_close(model.rows(data).contributions.sum(), np.ones(model.n_components_), 1e-4)
    for use in (model.complete, lambda d: model.inverse_transform(model.transform(d))):
        with suppress(fm.DataError):
            assert len(use(data)) == len(data)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_file(seed, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "a.csv"
    for _ in range(8):
        width, separator = random.integers(1, 5), random.choice(list(",;\t|"))
        pools = [random.choice(CELLS, random.integers(1, 4)) for _ in range(width)]
        lines = [[f"c{j}" for j in range(width)]]
        lines += [[random.choice(pool) for pool in pools] for _ in range(random.integers(8))]
        text = random.choice(["\n", "\r\n"]).join(separator.join(line) for line in lines)
        content = bytearray(text.encode(random.choice(["utf-8", "utf-8", "cp1252", "utf-16"])))
        if random.random() < 0.2:
            content[random.integers(len(content))] = random.integers(256)
        path.write_bytes(content)
        try:
            frame = fm.read(path)
            model = fm.MCA().fit(path)
        except fm.DataError:
            continue
        assert_close(model.singular_values_, fm.MCA().fit(frame).singular_values_)


def test_codes_out_of_range_never_reach_a_kernel():
    codes = np.array([0, 1, 100, -7, 1, 0] * 20, np.int8)
    broken = pd.Categorical.from_codes(codes, ["a", "b"], validate=False)
    counts = (
        fm.MCA().fit(pd.DataFrame({"p": broken, "q": list("xyz") * 40})).passive_categories_.counts
    )
    assert counts.to_dict() == {("p", "(missing)"): 40}
