import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from matplotlib.image import imread
from support import assert_close, quietly

import factormap as fm
from factormap.cli import main

ANES, PENGUINS = fm.datasets.path("anes96"), fm.datasets.path("penguins")
QUESTIONS = ["party", "education", "self_placement"]


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        else:
            assert status == 0
        return capsys.readouterr()

    return call


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_mca(run, tmp_path, suffix):
    survey, source, output = fm.datasets.anes96(), ANES, tmp_path / f"rows.{suffix}"
    if suffix == "parquet":
        survey.to_parquet(source := tmp_path / "survey.parquet")
    options = ["--active", ",".join(QUESTIONS), "--supplementary", "vote", "--index", "respondent"]
    printed = run(
        "mca", source, *options, "--passive", "party=Independent", "--json", "--coordinates", output
    )
    expected = fm.MCA(active=QUESTIONS, passive={"party": ["Independent"]}).fit(survey)
    eigenvalues = pd.DataFrame(json.loads(printed.out)["eigenvalues"])
    assert_close(eigenvalues[expected.eigenvalues_.columns], expected.eigenvalues_)
    rows = getattr(pd, f"read_{suffix}")(output)
    assert rows.pop("respondent").tolist() == survey.respondent.tolist()
    assert_close(rows, expected.transform(survey))


def test_pca_with_supplementary_rows(run, tmp_path):
    penguins = fm.datasets.penguins()
    options = [
        "--ignore",
        "year",
        "--no-scale",
        "--ddof",
        1,
        "--supplementary-rows",
        "island=Dream",
    ]
    printed = run("pca", PENGUINS, *options, "--coordinates", tmp_path / "rows.csv")
    with quietly():
        model = fm.PCA(ignore=["year"], scale=False, ddof=1).fit(
            penguins[penguins.island != "Dream"]
        )
        assert_close(pd.read_csv(tmp_path / "rows.csv"), model.transform(penguins))
    assert "PCA of 218 rows" in printed.out
    assert "body_mass_g" in printed.out
    assert "warning: Dropped 2 empty rows" in printed.err


def test_supplementary_records_are_not_counted_in_the_coordinates(run, tmp_path):
    options = [
        "--cross",
        "party,education",
        "--supplementary-rows",
        "vote=Dole",
        "--n-components",
        6,
    ]
    run("ca", ANES, *options, "--coordinates", tmp_path / "rows.csv")
    kept = pd.read_csv(ANES).query("vote != 'Dole'")
    counts = pd.crosstab(kept.party, kept.education)
    profiles, centre = counts.div(counts.sum(axis=1), axis=0), counts.sum() / len(kept)
    distances = ((profiles - centre) ** 2 / centre).sum(axis=1)
    found = pd.read_csv(tmp_path / "rows.csv", index_col="party")
    np.testing.assert_allclose((found**2).sum(axis=1)[distances.index], distances)


@pytest.mark.parametrize(("command", "source"), [("mca", ANES), ("pca", PENGUINS)])
def test_plot(run, tmp_path, command, source):
    run(command, source, "--plot", tmp_path / "map.png")
    assert np.std(imread(tmp_path / "map.png")) > 0.02


def test_a_saved_model_transforms_a_file(run, tmp_path):
    run("mca", ANES, "--save", tmp_path / "model", "--coordinates", tmp_path / "fitted.csv")
    run("transform", tmp_path / "model", ANES, "--coordinates", tmp_path / "placed.csv")
    assert (tmp_path / "placed.csv").read_text() == (tmp_path / "fitted.csv").read_text()


def test_users_text_stays_text(run, tmp_path):
    table = pd.DataFrame(
        {"name": ["=1+1", *"abcde"], "p": ["[bold]", "\x1b[2J"] * 3, "q": list("xxyyxy")}
    )
    table.to_csv(tmp_path / "in.csv", index=False)
    printed = run("mca", tmp_path / "in.csv", "--coordinates", tmp_path / "out.csv")
    assert "[bold]" in printed.out
    assert "\x1b" not in printed.out
    assert pd.read_csv(tmp_path / "out.csv").name[0] == "'=1+1"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--active", "patry"], "Did you mean 'party'"),
        (["--coordinates", "rows.doc"], ".csv"),
        (["--plot", "nowhere/map.png"], "folder"),
        (["--supplementary-rows", "vote=Nobody"], "No row"),
        (["--coordinates", "survey.csv"], "overwrite the input"),
    ],
)
def test_a_refusal_is_a_message_and_writes_nothing(run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "survey.csv").write_bytes(ANES.read_bytes())
    printed = run("mca", "survey.csv", "--save", "model", *options, status=1)
    assert message in printed.err
    assert not printed.out
    assert [path.name for path in tmp_path.iterdir()] == ["survey.csv"]
    assert (tmp_path / "survey.csv").read_bytes() == ANES.read_bytes()


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "factormap", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "mca" in done.stdout
    assert not {"numpy", "pandas", "numba"} & set(done.stderr.split())


def test_ca_famd_and_mfa(run, tmp_path):
    times = ["dawn", "day", "dusk", "night"]
    groups = {"bill": ["bill_length_mm", "bill_depth_mm"], "place": ["island", "year"]}
    grouping = [f"--group={name}={','.join(columns)}" for name, columns in groups.items()]
    jobs = [
        ("ca", "wildlife_strikes", ["--active", ",".join(times)], fm.CA(active=times)),
        ("famd", "penguins", ["--missing", "impute"], fm.FAMD(missing="impute")),
        (
            "mfa",
            "penguins",
            [*grouping, "--group-types", "place=categorical"],
            fm.MFA(groups=groups, group_types={"place": "categorical"}),
        ),
    ]
    for command, name, options, estimator in jobs:
        with quietly():
            expected = estimator.fit(getattr(fm.datasets, name)()).eigenvalues_
        arguments = [command, fm.datasets.path(name), *options]
        found = pd.DataFrame(json.loads(run(*arguments, "--json").out)["eigenvalues"])
        assert_close(found[expected.columns], expected)
        assert f"{command.upper()} of" in run(*arguments, "--plot", tmp_path / "map.png").out


def test_the_manuals_commands(run, tmp_path, monkeypatch):
    page = (Path(__file__).parent.parent / "docs" / "cli.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for source in (ANES, PENGUINS):
        shutil.copy(source, tmp_path)
    for command in re.findall(r"^factormap (.*)", page, re.M):
        run(*command.split())
    assert len(pd.read_csv("coordinates.csv")) == 344


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("gap", [3, 290])
def test_labels_are_written_alike_wherever_their_gap_is(run, tmp_path, monkeypatch, suffix, gap):
    monkeypatch.setattr("factormap.sources.local.chunk_rows", lambda *_: 50)
    table = fm.datasets.breast_cancer().select_dtypes(float).iloc[:300, :4]
    ids = [None if row == gap else 1 + row**7 for row in range(300)]  # up to 18 digits
    table.assign(id=pd.array(ids, "Int64")).to_csv(tmp_path / "in.csv", index=False)
    output = tmp_path / f"rows.{suffix}"
    run("pca", tmp_path / "in.csv", "--index", "id", "--coordinates", output)
    if suffix == "csv":
        written = [line.partition(",")[0] for line in output.read_text().splitlines()[1:]]
        assert written == [str(label or "") for label in ids]
    else:
        assert pq.read_table(output)["id"].to_pylist() == ids


def test_a_crossed_column_has_no_supplementary_rows(run):
    options = ["--cross", "party,education", "--supplementary-rows", "party=Independent"]
    assert "cannot make a level of 'party' supplementary" in run("ca", ANES, *options, status=1).err


def test_every_output_takes_labels_with_a_gap(run, tmp_path):
    table = fm.datasets.breast_cancer().select_dtypes(float).iloc[:12, :4]
    table.assign(id=pd.array([None, *range(11)], "Int64")).to_csv(tmp_path / "in.csv", index=False)
    outputs = {"plot": "a.png", "report": "a.html", "excel": "a.xlsx", "save": "a.zip"}
    options = [f"--{option}={tmp_path / name}" for option, name in outputs.items()]
    run("pca", tmp_path / "in.csv", "--index", "id", "--clusters", "2", "--excel-rows", *options)
    assert all((tmp_path / name).stat().st_size > 1000 for name in outputs.values())
    clusters = fm.load(tmp_path / "a.zip")
    assert set(clusters.paragons_.index.dropna()) <= set(range(11))
    assert fm.plot.rows(clusters.model_, tmp_path / "in.csv").axes[0].texts
