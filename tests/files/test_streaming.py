"""A file is read in chunks, and what is written appears whole or not at all."""

import io
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import assert_close, assert_same_model, measurements, survey, with_gaps

import factormap as fm
from factormap.cli import main
from factormap.coding.bins import Distribution
from factormap.files import parsing, progress
from factormap.model.rows import Rows
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


@pytest.fixture(params=["csv", "parquet"])
def large(request, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "CHUNK_BYTES", 2**18)
    table = with_gaps(survey(40_000).join(measurements(40_000, 2))).assign(id=range(40_000))
    path = tmp_path / f"large.{request.param}"
    getattr(table, f"to_{request.param}")(path, index=False)
    return path, table


def test_a_streamed_file_gives_the_result_of_memory(large, tmp_path):
    path, table = large
    model = fm.MCA().fit(path)
    assert_same_model(model, fm.MCA().fit(table))
    fm.save(model, tmp_path / "model")
    main(
        [
            "transform",
            str(tmp_path / "model"),
            str(path),
            "--coordinates",
            str(tmp_path / "out.parquet"),
        ]
    )
    assert_close(pd.read_parquet(tmp_path / "out.parquet").set_index("id"), model.transform(table))


@pytest.mark.parametrize("weighted", [False, True])
def test_streamed_quantiles_are_within_a_ten_thousandth_of_their_rank(weighted):
    random = np.random.default_rng(0)
    values = np.sort(random.lognormal(size=3_000_000))  # sorted rows are the hardest
    weights = random.uniform(0.1, 5, len(values)) if weighted else np.ones(len(values))
    parts = zip(np.split(values, 30), np.split(weights, 30), strict=True)
    summary = reduce(Distribution.merge, (Distribution.of(v, w, 2**17) for v, w in parts))
    assert sum(len(part.values) for part in summary.parts) < 500_000
    ranks = np.cumsum(weights)[np.searchsorted(values, summary.cuts(10))] / weights.sum()
    np.testing.assert_allclose(ranks, np.arange(1, 10) / 10, rtol=0, atol=1e-4)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_output_leaves_the_old_file(large, tmp_path, monkeypatch, failure):
    frames = Rows.frames

    def failing(self, *arguments, **keywords):
        yield next(frames(self, *arguments, **keywords))
        raise failure

    monkeypatch.setattr(Rows, "frames", failing)
    (output := tmp_path / "rows.csv").write_text("earlier")
    with pytest.raises(SystemExit) as stop:
        main(["mca", str(large[0]), "--coordinates", str(output)])
    assert stop.value.code
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {large[0], output}


@pytest.mark.parametrize("terminal", [True, False])
def test_a_progress_bar_shows_only_on_a_terminal(large, monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "DELAY", 0)
    fm.MCA().fit(large[0])
    assert ("Reading" in screen.getvalue()) == terminal


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_blocks_that_are_cut_inside_a_quoted_cell(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(parsing, "BLOCK", 97)
    table = survey().assign(remark=[f'one{ending}"two"{ending}{i}' for i in range(200)])
    table.to_csv(tmp_path / "a.csv", index=False, lineterminator=ending)
    pd.testing.assert_frame_equal(fm.read(tmp_path / "a.csv"), table)


def late(value):
    """A survey with one cell that its first rows do not foretell."""
    table = survey(20_000).assign(x=np.arange(20_000) % 7 * 1.0)
    text = table.astype({"x": int}).astype(object)
    text.iloc[-50, [0, 4]] = value
    return table, text


USES = {
    "transform": lambda model, data: model.transform(data),
    "project": lambda model, data: model.project(data).distances,
    "ellipses": lambda model, data: fm.ellipses(model, data, "q0"),
    "describe_groups": lambda _, data: fm.describe_groups(data, "q0").variables,
    "crossed": lambda _, data: fm.CA(cross=["q0", "x"]).fit(data).eigenvalues_,
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize(("cells", "number"), [(["A", "2.5"], 2.5), ([" a", "n/a"], np.nan)])
def test_a_late_surprise_is_read_as_the_whole_file_shows_it(tmp_path, use, cells, number):
    table, text = late(cells)
    text.to_csv(tmp_path / "a.csv", index=False)
    table.iloc[-50, [0, 4]] = ["a", number]
    model = fm.FAMD().fit(table)
    assert_close(use(model, tmp_path / "a.csv"), use(model, table))


def test_a_model_of_an_array_reads_a_late_surprise(tmp_path):
    table = np.random.default_rng(0).integers(9, size=(20_000, 3)) * 1.0
    table[-50, 1] = 2.5
    np.savetxt(tmp_path / "a.csv", table, "%g", ",", header="a,b,c", comments="")
    model = fm.PCA().fit(table)
    assert_close(model.transform(tmp_path / "a.csv"), model.transform(table))


@pytest.mark.parametrize("cell", ["007", "0x1F", "1234567890123456789"])
@pytest.mark.parametrize("row", [9, 19_000])
def test_a_code_among_plain_numbers_keeps_its_digits(tmp_path, cell, row):
    cells = [str(1 + i) for i in range(20_000)]
    cells[row] = cell
    pd.DataFrame({"code": cells, "x": 1}).to_csv(tmp_path / "a.csv", index=False)
    assert fm.read(tmp_path / "a.csv")["code"].tolist() == cells


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_row_labels_with_a_gap_keep_their_digits(tmp_path, suffix):
    labels = pd.array([None, *range(10**17 + 1, 10**17 + 200)], "Int64")
    table, path = measurements().assign(key=labels), tmp_path / f"a.{suffix}"
    if suffix == "csv":
        table.to_csv(path, index=False)
    else:
        pq.write_table(pa.table(table).replace_schema_metadata(), path)
    assert fm.read(path)["key"].tolist() == labels.tolist()
    for data in table, path:
        assert fm.PCA(index="key").fit(data).rows(data).cos2.index.tolist() == labels.tolist()


def written(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def test_a_column_follows_a_decimal_mark_that_another_proves_late(tmp_path):
    text = "g\ta\tb\n" + "x\t1.250\t1\ny\t2.500\t2\n" * 9500 + "x\t1.250\t1,5\n"
    path = written(tmp_path, text, "a.tsv")
    assert fm.describe_groups(path, "g", variables=["a"]).variables["mean"].tolist() == [1250, 2500]
    assert fm.PCA(active=["a"]).fit(path).descriptives_["mean"]["a"] > 1000


def test_numbers_that_start_with_several_kinds_of_gap(tmp_path):
    path = written(tmp_path, "g,x\n" + "a,NA\nb,-\n" * 1500 + "a,1.5\nb,2.5\n" * 9000)
    assert fm.read(path)["x"].mean() == 2
    assert_close(fm.describe_groups(path, "g").variables["mean"], [1.5, 2.5])


def test_spellings_merge_in_a_column_of_many_levels(tmp_path):
    towns = pd.Series(np.random.default_rng(0).integers(1800, size=20_000)).map("town {}".format)
    table = survey(20_000).assign(town=towns)
    table.assign(town=towns.where(towns.index < 19_990, towns.str.upper())).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    model = fm.MCA(1).fit(table)
    assert_close(model.transform(path), model.transform(table))
    assert fm.read(path)["town"].str.lower().nunique() == fm.read(path)["town"].nunique()


def test_records_whose_second_column_shows_late_that_it_is_text(tmp_path):
    path = written(tmp_path, "g,x\n" + "a,1\nb,2\na,2\n" * 7000 + "a,DK\n")
    assert fm.CA().fit(path).columns_.masses.index.tolist() == ["1", "2", "DK"]


def test_a_scan_never_mixes_two_versions_of_a_file(tmp_path):
    table, path = pd.DataFrame(np.random.default_rng(0).random((20_000, 3))), tmp_path / "a.csv"
    table.add_prefix("x").to_csv(path, index=False)
    model = fm.PCA().fit(scan := fm.scan(path))
    assert len(model.transform(scan)) == 20_000
    table.to_csv(path, index=False, header=False, mode="a")
    with pytest.raises(fm.DataError, match="a.csv has changed"):
        model.transform(scan)
    assert len(model.transform(path)) == 40_000
