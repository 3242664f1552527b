"""What the report's file holds, and what it must not."""

import html
import json
import re
from base64 import b64decode

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from support import measurements, survey, weights

import factormap as fm
from factormap.present.documents import study_of
from factormap.present.listing import Listing
from factormap.present.report import rows

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


class Page:
    """A report without its scripts."""

    def __init__(self, path):
        self.text = path.read_text(encoding="utf-8").partition("<script>")[0]
        data = json.loads(re.search(r'application/json">(.*?)</script>', self.text)[1])
        self.maps = {figure["title"]: figure for figure in data["maps"]}

    def coordinates(self, title="Rows"):
        return np.column_stack([unpacked(axis) for axis in self.maps[title]["coordinates"]])

    def colouring(self, name):
        (found,) = (own for own in self.maps["Rows"]["colourings"] if own["name"] == name)
        return np.array(found["levels"])[unpacked(found["codes"]).astype(int)]


def unpacked(packed):
    return np.frombuffer(b64decode(packed["bytes"]), f"<{packed['type']}") * packed["scale"]


@pytest.fixture
def write(tmp_path):
    def written(model, table, **options):
        fm.report(model, table, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return written


def test_every_method_with_weights_and_clusters(method, write):
    table = method.gappy().assign(w=weights(), id=[f"r{i}" for i in range(200)])
    model = method.fit(table, weights="w", index="id")
    clusters = fm.HCPC(model, 3).fit(table)
    page = write(model, table, clusters=clusters)
    order = pd.Index(table["id"]).get_indexer(page.maps["Rows"]["labels"])
    expected = model.transform(table).to_numpy()[order]
    np.testing.assert_allclose(page.coordinates(), expected, atol=1e-5)
    assert page.colouring("Cluster").tolist() == [f"Cluster {k}" for k in clusters.labels_[order]]
    assert (page.colouring("region") == table["region"].fillna("(missing)").iloc[order]).all()
    assert "3 clusters by Ward" in page.text
    assert "Rows nearest the centres" in page.text
    assert ('id="groups"' in page.text) == (method.name == "MFA")


def test_every_category_is_listed(write):
    table = survey().assign(place=[f"town {i % 70}" for i in range(200)])
    model = fm.MCA(supplementary=["place"], min_share=0.1).fit(table)
    page = write(model, table)
    for cloud in (model.categories_, model.passive_categories_, model.supplementary_categories_):
        for name, level in cloud.counts.index:
            assert f"<th>{name}</th><th>{level}</th>" in page.text
    assert 'id="clusters"' not in page.text


def test_unused_columns_and_identifiers_stay_out(write):
    names = [f"person{i}" for i in range(200)]
    table = survey().assign(respondent=names, diagnosis=["private", "secret"] * 100)
    table = table.assign(pay=np.arange(200) + 70_000.5).set_axis([f"key{i}" for i in range(200)])
    table.attrs["variable_labels"] = {"diagnosis": "confidential"}
    model = fm.MCA(ignore=["diagnosis"], supplementary=["pay"]).fit(table)
    page = write(model, table, clusters=fm.HCPC(model).fit(table))
    assert not re.search(r"person\d|key\d|diagnosis|secret|confidential", page.text)
    assert page.maps["Rows"]["labels"] is None
    assert pd.Series(page.colouring("pay")).value_counts().tolist() == [40] * 5
    assert not np.allclose(page.coordinates(), model.transform(table), atol=1e-3)  # shuffled


@pytest.mark.parametrize("kind", ["polars", "lazy", "csv", "parquet", "scan"])
def test_any_input_gives_the_same_rows(kind, write, tmp_path):
    table = survey().astype(str).join(measurements())
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    given = {
        "polars": pl.from_pandas(table),
        "lazy": pl.from_pandas(table).lazy(),
        "csv": str(tmp_path / "t.csv"),
        "parquet": tmp_path / "t.parquet",
        "scan": fm.scan(tmp_path / "t.csv"),
    }[kind]
    expected, page = write(fm.FAMD().fit(table), table), write(fm.FAMD().fit(given), given)
    np.testing.assert_allclose(page.coordinates(), expected.coordinates(), atol=1e-5)
    assert (page.colouring("q0") == expected.colouring("q0")).all()


def test_an_array_with_sample_weights(write):
    table, given = measurements().to_numpy(), weights()
    model = fm.PCA().fit(table, sample_weight=given)
    clusters = fm.HCPC(model).fit(table, sample_weight=given)
    page = write(model, table, sample_weight=given, clusters=clusters)
    assert "Kish" in page.text
    assert len(page.coordinates()) == 200


def test_rows_without_weight_or_place(write):
    table = measurements().assign(wave=["new"] * 20 + ["old"] * 180)
    table.loc[190:, "x0"] = np.nan
    given = (table.wave != "new") * 1.0
    model = fm.PCA(missing="drop", ignore=["wave"]).fit(table, sample_weight=given)
    clusters = fm.HCPC(model).fit(table, sample_weight=given)
    figure = write(model, table, sample_weight=given, clusters=clusters).maps["Rows"]
    assert figure["count"] == 190
    assert "no place on the axes: 10 rows" in figure["note"]
    assert (unpacked(figure["roles"]["codes"]) == 2).sum() == 20


def test_ca_of_two_categorical_columns(write):
    table, given = fm.datasets.anes96(), weights(944)
    model = fm.CA(cross=["party", "education"]).fit(table, sample_weight=given)
    clusters = fm.HCPC(model, 2).fit(table, sample_weight=given)
    page = write(model, table, sample_weight=given, clusters=clusters)
    levels = [*table["education"].cat.categories, *table["party"].cat.categories]
    assert page.maps["Rows and columns"]["labels"] == levels
    assert "Contributions of the rows to axis 1" in page.text


def test_variable_labels_of_an_spss_file(write, tmp_path):
    labels = {"x0": "Height in metres"}
    pyreadstat.write_sav(measurements(), path := tmp_path / "s.sav", column_labels=labels)
    page = write(fm.PCA().fit(path), path)
    assert "<th>x0</th><th>Height in metres</th>" in page.text
    assert "Height in metres [x0]" in page.maps["Correlation circle"]["details"]
    assert len(page.colouring("Height in metres")) == 200


def test_a_sample_is_stated_and_does_not_depend_on_the_chunks(write, monkeypatch):
    table = survey(3000)
    model = fm.MCA().fit(table)
    monkeypatch.setattr(rows, "MOST_ROWS", 500)
    whole = write(model, table)
    monkeypatch.setattr("factormap.sources.local.chunk_rows", lambda *_: 170)
    assert write(model, table).maps == whole.maps
    assert "A sample of 500 of the 3,000 rows" in whole.maps["Rows"]["note"]
    shares = pd.Series(whole.colouring("q0")).value_counts(normalize=True)
    assert (shares - table["q0"].astype(str).value_counts(normalize=True)).abs().max() < 0.07


def test_100_000_rows_fit_whole_in_8_megabytes(write, tmp_path):
    table = survey(100_000).join(measurements(100_000))
    model = fm.FAMD().fit(table)
    found = np.sort(write(model, table).coordinates(), axis=0)
    np.testing.assert_allclose(found, np.sort(model.transform(table), axis=0), atol=1e-3)
    assert (tmp_path / "report.html").stat().st_size < 8e6


def test_refusals_leave_files_as_they_were(tmp_path):
    table, target, new = measurements(), tmp_path / "table.html", tmp_path / "new.html"
    table.to_csv(target, index=False)
    model, before = fm.PCA().fit(table), target.read_bytes()
    others = fm.HCPC(model.flipped("dim1")).fit(table)
    for message, arguments, options in [
        ("would overwrite the input", (model, target, target), {}),
        ("would overwrite the input", (model, fm.scan(target), target), {}),
        ("ends in .html", (model, table, tmp_path / "table.csv"), {}),
        ("folder does not exist", (model, table, tmp_path / "no" / "r.html"), {}),
        ("rows that were fitted", (model, table[:50], new), {}),
        ("must be a PCA", (others, table, new), {}),
        ("takes a fitted HCPC", (model, table, new), {"clusters": 3}),
        ("other axes", (model, table, new), {"clusters": others}),
    ]:
        with pytest.raises(fm.DataError, match=message):
            fm.report(*arguments, **options)
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == before


def test_a_number_with_few_values_colours_by_each(write):
    table = measurements().assign(member=[True, False, False, False] * 50)
    colours = write(fm.PCA().fit(table), table).colouring("member")
    assert pd.Series(colours).value_counts().to_dict() == {"0": 150, "1": 50}


def test_the_page_says_what_the_other_documents_say(write):
    table = survey().join(measurements())
    model = fm.FAMD(supplementary=["q0", "x0"]).fit(table)
    clusters = fm.HCPC(model, 3).fit(table).named({1: "The first"})
    page = write(model, table, clusters=clusters, n_axes=2)
    text = html.unescape(page.text)
    for section in study_of(model, table, clusters, None, None, 2, None).sections:
        titles = [own.title for own in section.blocks if isinstance(own, Listing)]
        assert all(own in text for own in [f"<h2>{section.title}<", *section.paragraphs, *titles])
    assert "<h2>Axis 3" not in text
    assert set(page.colouring("Cluster")) == {"The first", "Cluster 2", "Cluster 3"}


def test_a_lone_point_makes_no_map(write):
    table = survey().join(measurements())
    for numbers in ["x0"], ["x0", "x1"]:
        page = write(fm.MCA(active=list(survey()), supplementary=numbers).fit(table), table)
        assert ("Correlation circle" in page.maps) == (len(numbers) > 1)
        assert "Supplementary variables" in page.text


def test_a_plane_past_the_tenth_axis(write):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 14)))
    model = fm.PCA(13).fit(table)
    page = write(model, table, axes=(12, 2))
    assert [axis["number"] for axis in page.maps["Rows"]["axes"]] == [*range(1, 10), 12]
    expected = np.sort(model.transform(table)["dim12"])
    np.testing.assert_allclose(np.sort(page.coordinates()[:, -1]), expected, atol=1e-5)


def test_the_rows_and_the_columns_of_a_ca_each_have_their_own_mean_contribution(write):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 60, (14, 5)), columns=list("abcde"))
    model = fm.CA().fit(table[:12])
    page = write(model, table[:12], supplementary=table[12:].set_axis(["one", "two"]))
    rows = model.rows(table[:12]).contributions
    expected = np.vstack([model.columns_.contributions > 1 / 5, rows > 1 / 12, np.zeros((2, 4))])
    found = [unpacked(own) for own in page.maps["Rows and columns"]["contributing"]]
    np.testing.assert_array_equal(np.transpose(found), expected)
    assert re.search(r"<summary>Supplementary rows.*?<th>one</th>.*?<th>two</th>", page.text, re.S)


@pytest.mark.parametrize(
    ("select", "message"),
    [("q9", "not on this map"), (0, "select"), (2.5, "select"), ([], "no point")],
)
def test_a_bad_selection_is_refused(select, message, write):
    with pytest.raises(fm.DataError, match=message):
        write(fm.MCA().fit(survey()), survey(), select=select)


def test_the_settings_name_no_row(write):
    table = survey().set_axis([f"key{i}" for i in range(200)])
    model = fm.MCA(supplementary_rows=["key3"], ignore_rows=["key4"]).fit(table)
    assert not re.search(r"key\d", write(model, table).text)


def test_5000_named_rows_on_ten_axes_fit_in_8_megabytes(write, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 12))).add_prefix("x")
    table["id"] = [f"person {i}" for i in range(5000)]
    page = write(fm.PCA(10, index="id").fit(table), table, n_axes=10)
    assert "Active rows, on the first 2 axes" in page.text
    assert (tmp_path / "report.html").stat().st_size < 8e6
