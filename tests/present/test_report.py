"""What the report's file holds, and what it must not."""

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
    assert "Rows nearest the centre" in page.text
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
    assert "Rows, positive side" in page.text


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
    table, target = measurements(), tmp_path / "table.html"
    table.to_csv(target, index=False)
    model, before = fm.PCA().fit(table), target.read_bytes()
    others = fm.HCPC(model.flipped("dim1")).fit(table)
    for message, arguments, options in [
        ("would overwrite the input", (model, target, target), {}),
        ("would overwrite the input", (model, fm.scan(target), target), {}),
        ("ends in .html", (model, table, tmp_path / "table.csv"), {}),
        ("folder does not exist", (model, table, tmp_path / "no" / "r.html"), {}),
        ("rows that were fitted", (model, table[:50], tmp_path / "new.html"), {}),
        ("must be a PCA", (others, table, target), {}),
        ("takes a fitted HCPC", (model, table, target), {"clusters": 3}),
        ("other axes", (model, table, target), {"clusters": others}),
    ]:
        with pytest.raises(fm.DataError, match=message):
            fm.report(*arguments, **options)
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == before


def test_a_number_with_few_values_colours_by_each(write):
    table = measurements().assign(member=[True, False, False, False] * 50)
    colours = write(fm.PCA().fit(table), table).colouring("member")
    assert pd.Series(colours).value_counts().to_dict() == {"0": 150, "1": 50}
