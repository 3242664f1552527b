"""The audit finds what was planted in a clean survey, and its remedies settle it."""

import json
import shlex
import tomllib

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import assert_close, assert_same_model

import factormap as fm
from factormap.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

ROWS, RANDOM = 600, np.random.default_rng(0)
WORDS = ["Very unlikely", "Unlikely", "Likely", "Very likely"]
CLEAN = pd.DataFrame({f"q{j}": RANDOM.choice(WORDS, ROWS) for j in range(8)}).assign(
    sex=RANDOM.choice(["Male", "Female"], ROWS),
    brand=RANDOM.choice(["Brand A", "Brand B", "Brand C"], ROWS, p=[0.8, 0.1, 0.1]),
    band=RANDOM.choice(["< 18", "> 18", "18"], ROWS),
    scale=RANDOM.integers(1, 6, ROWS),
    age=RANDOM.integers(18, 100, ROWS),
    balance=RANDOM.normal(size=ROWS),
)
TICKS = RANDOM.random((ROWS, 4)) < 0.5
SHOPS = np.array(["Aldi", "Lidl", "Spar", "Tesco"])
EVERY = np.arange(ROWS)


def planted(name, value, step=12):
    return {name: CLEAN[name].astype(object).mask(EVERY % step == 0, value).infer_objects()}


# The columns to change; then the variable, the level and some words of the finding.
FAULTS = {
    "rare": (planted("q1", "Never", 50), "q1", "Never", "rare: 12 rows, 2.0%"),
    "rare step": (planted("scale", 6, 50), "scale", "6", "rare"),
    "slip": (planted("q1", "Very likly", 50), "q1", "Very likly", "duplicate of 'Very likely'"),
    "accent": (planted("sex", "Mâle."), "sex", "Mâle.", "duplicate of 'Male'"),
    "words": (planted("q2", "Don't know"), "q2", "Don't know", "no answer"),
    "99": (planted("scale", 99), "scale", "99", "code"),
    "9": (planted("scale", 9), "scale", "9", "code"),
    "999": (planted("age", 999), "age", "999", "code"),
    "-1": (planted("age", -1), "age", "-1", "code"),
    "stray word": (planted("balance", "see note", 50), "balance", "", "see note"),
    "gaps": (planted("q3", None, 4), "q3", "", "150 rows, 25%"),
    "skipping": (
        {f"q{j}": planted(f"q{j}", None, 100)[f"q{j}"] for j in range(8)},
        "",
        "",
        "6 rows",
    ),
    "identifier": ({"id": EVERY + 1000}, "id", "", "identifier"),
    "counter": ({"line": EVERY + 1}, "line", "", "numbers the rows"),
    "free text": ({"why": [f"reason {j // 1.2}" for j in EVERY]}, "why", "", "free text"),
    "packed": ({"shops": [";".join(SHOPS[own]) for own in TICKS]}, "shops", "", "several answers"),
    "ticked": (
        {f"q9_{j}": np.where(TICKS[:, j], 1, np.nan) for j in range(4)},
        *("q9_2", "", "multiple-response"),
    ),
    "constant": ({"wave": 1}, "wave", "", "constant"),
    "duplicate": ({"again": CLEAN.q4.str.upper() + "!"}, "again", "", "duplicates 'q4'.*100%"),
    "classes": ({"decade": CLEAN.age // 20}, "decade", "", "duplicates 'age'"),
    "many levels": (
        {"town": [f"t{j}" for j in EVERY % 19]},
        "town",
        "",
        "holds 3.% of the variance",
    ),
}


def stored(table, way, folder):
    table.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv" if way == "file" else table


@pytest.mark.parametrize("way", ["pandas", "file"])
def test_a_clean_survey_has_no_finding(way, tmp_path):
    found = fm.audit(stored(CLEAN, way, tmp_path))
    assert (list(found), len(found)) == (["variable", "level", "finding", "remedy"], 0)


@pytest.mark.parametrize("way", ["pandas", "file"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_and_its_remedy_runs(fault, way, tmp_path):
    columns, variable, level, words = FAULTS[fault]
    data = stored(CLEAN.assign(**columns), way, tmp_path)
    found = fm.audit(data)
    assert set(found.variable) <= {*columns, ""}
    own = found[(found.variable == variable) & (found.level == level)]
    assert own.finding.str.contains(words).tolist() == [True]

    remedy = own.remedy.iloc[0].replace("Codebook(", "codebook=Codebook(")
    arguments = eval(f"dict({remedy})", {"Codebook": fm.Codebook})
    fm.MCA(**arguments).fit(data)
    if arguments.keys() <= {"codebook", "ignore", "index", "ignore_rows"}:
        again = fm.audit(data, **arguments)
        assert not again.finding.str.contains(words).any()


def test_the_weight_of_a_heading_gives_it_its_share():
    book = fm.Codebook(headings={"Intent": ["q0:q7"], "Who": ["sex", "brand", "band"]})
    roles = {"codebook": book, "active": "q0:band"}
    (found,) = fm.audit(CLEAN, **roles).itertuples()
    assert (found.variable, f"{24 / 29:.0%}" in found.finding) == ("Intent", True)
    model = fm.MCA(**roles, **eval(f"dict({found.remedy})")).fit(CLEAN)
    assert model.heading_contributions_.total.tolist() == pytest.approx([0.5, 0.5], abs=0.01)


def test_rare_is_by_weight():
    table = CLEAN.assign(w=np.where(CLEAN.brand == "Brand C", 0.1, 1))
    assert fm.audit(table, weights="w").level.tolist() == ["Brand C"]


def test_late_rows_count():
    table = pd.concat([CLEAN[["q0", "q1", "scale"]]] * 150, ignore_index=True)
    table.loc[80_000:, "q1"] = [f"reason {j}" for j in range(10_000)]
    table.loc[89_999, "scale"] = -99
    found = fm.audit(table).set_index("variable")
    assert found.level["scale"] == "-99"
    assert "q1" in found.index


def test_a_table_too_wide_for_cross_products():
    table = pd.DataFrame(RANDOM.normal(size=(30, 5100))).add_prefix("x").assign(same=1)
    assert fm.audit(table).variable.tolist() == ["same", ""]


def test_two_codes_in_a_cell_of_a_file(tmp_path):
    path = stored(
        CLEAN.assign(shops=np.resize(["1,2", "3", "2,4", "1,3", "4"], ROWS)), "file", tmp_path
    )
    assert fm.audit(path).remedy.tolist() == ["Codebook(multiple={'shops': ','})"]
    assert fm.Codebook.of(path).multiple == {"shops": ","}


MESSY = CLEAN.assign(
    **{k: v for f in ("99", "words", "packed", "ticked") for k, v in FAULTS[f][0].items()}
)


def test_a_draft_settles_what_a_fit_would_refuse(tmp_path):
    book = fm.Codebook.of(MESSY)
    assert book == fm.Codebook(
        non_answers={"q2": ["Don't know"], "scale": [99]},
        multiple={"shops": ";", "q9": [f"q9_{j}" for j in range(4)]},
    )
    book.save(tmp_path / "a.toml")
    assert fm.Codebook.load(tmp_path / "a.toml") == book
    assert '# sex = ["Female", "Male"]' in book.toml()
    assert (
        fm.MCA(codebook=book).fit(MESSY).categories_.counts["shops: Lidl", "yes"]
        == TICKS[:, 1].sum()
    )


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_a_draft_holds_what_a_file_declares(suffix, tmp_path):
    labels = dict(enumerate(WORDS, 1)) | {99: "Refusé"}
    codes = CLEAN.filter(like="q").map(lambda word: WORDS.index(word) + 1)
    codes.loc[::9, "q1"] = 99
    getattr(pyreadstat, f"write_{suffix}")(
        codes,
        path := tmp_path / f"a.{suffix}",
        column_labels={"q1": 'Will you "vote"?'},
        variable_value_labels=dict.fromkeys(codes, labels),
    )
    main(["codebook", str(path), "--output", str(tmp_path / "a.toml")])
    book = fm.Codebook.load(tmp_path / "a.toml")
    assert (book.labels, book.order["q1"]) == ({"q1": 'Will you "vote"?'}, WORDS)
    assert (book.non_answers["q1"], book.codes["q1"]["Likely"]) == (["Refusé"], 3)
    for method in fm.MCA(), fm.FAMD(), fm.PCA(active="q0:q7"):
        expected = method.fit(path).flipped()
        for data in path, codes:
            assert_same_model(method.set_params(codebook=book).fit(data), expected)
        assert_close(expected.transform(codes), expected.transform(path))


def test_the_commands_remedies_can_be_pasted(tmp_path, capsys):
    table = MESSY.assign(**planted("q1", 'Never, "ever"', 50), id=EVERY)
    path = str(stored(table, "file", tmp_path))
    main(["audit", path, "--json"])
    remedies = dict.fromkeys(own["remedy"] for own in json.loads(capsys.readouterr().out))
    options = [word for own in remedies if own.startswith("--") for word in shlex.split(own)]
    book = {}
    for own in (own for own in remedies if own.startswith("[")):
        ((section, entries),) = tomllib.loads(own).items()
        book[section] = book.get(section, {}) | entries
    fm.Codebook(**book).save(tmp_path / "a.toml")
    main(["mca", path, "--codebook", str(tmp_path / "a.toml"), *options, "--json"])
    passive = json.loads(capsys.readouterr().out)["passive_categories"]["counts"]
    assert {'Never, "ever"', "Don't know", "99"} <= {own["level"] for own in passive}
    main(["audit", path])
    assert 'q2\n  "Don\'t know": It seems to mean no answer' in capsys.readouterr().out
