import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from support import assert_close, measurements, survey, weights

import factormap as fm
from factormap.cli import main
from factormap.cluster import clustering, reduction
from factormap.sources import local

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


def blobs(count, rows=300, spread=0.1):
    random = np.random.default_rng(0)
    truth = np.arange(rows) % count
    return pd.DataFrame(np.eye(6)[truth] + spread * random.normal(size=(rows, 6))).add_prefix(
        "x"
    ), truth


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_suggested_number(count):
    table, truth = blobs(count, spread=0.05)
    model = fm.HCPC(fm.PCA(scale=False)).fit(table)
    assert model.n_clusters_ == count
    assert adjusted_rand_score(model.labels_, truth) == 1
    assert model.centers_.dim1.is_monotonic_increasing
    assert repr(model).startswith(f"HCPC of 300 rows: {count} clusters")


def test_on_every_method(method, tmp_path):
    table, w = method.gappy(), weights()
    fitted = method.fit(table, w)
    model = clone(fm.HCPC(fitted, 4)).fit(table, sample_weight=w)
    assert_close(model.model_.transform(table), fitted.transform(table), 0)
    assert_close(model.heights_.sum(), fitted.eigenvalues_.eigenvalue[:5].sum())
    assert model.n_moved_ == (model.labels_ != model.tree_labels_).sum()
    assert (
        adjusted_rand_score(hierarchy.fcluster(model.linkage_, 4, "maxclust"), model.tree_labels_)
        == 1
    )
    split = fm.variances(fitted, table, model, w).decomposition.sum(axis=1)
    assert_close(model.inertia_, split[["between", "within", "total"]])
    fm.save(model, tmp_path / "clusters")
    for opened in fm.load(tmp_path / "clusters"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(opened.predict(table), model.labels_)
        pd.testing.assert_frame_equal(opened.paragons_, model.paragons_)
    assert model.describe(table, w).categories.index.levels[0].tolist() == [1, 2, 3, 4]


def test_rows_without_weight_or_place():
    table, truth = blobs(3)
    table = table.assign(w=np.r_[0, np.ones(299)])
    table.loc[1, "x0"] = np.nan
    model = fm.HCPC(fm.PCA(weights="w", missing="drop"), 3).fit(table)
    assert model.labels_[1] == 0
    assert adjusted_rand_score(np.delete(model.labels_, 1), np.delete(truth, 1)) == 1
    assert model.sizes_.rows.sum() == 298


def test_refusals():
    table = survey()[["q0", "q1"]]
    with pytest.raises(fm.DataError, match="7 clusters cannot be made of 6 distinct rows"):
        fm.HCPC(fm.MCA(), 7).fit(table)
    with pytest.raises(fm.DataError, match="sample_weight"):
        fm.HCPC(fm.MCA().fit(table, sample_weight=weights())).fit(table)


@pytest.mark.parametrize("consolidate", [True, False])
def test_a_large_file_is_reduced_to_micro_clusters(tmp_path, monkeypatch, consolidate):
    table = blobs(4, 20_000, 0.15)[0].assign(id=np.arange(20_000) + 7)
    table.to_parquet(path := tmp_path / "rows.parquet")
    exact = fm.HCPC(fm.PCA(scale=False), consolidate=consolidate).fit(table)
    monkeypatch.setattr(clustering, "MOST_ROWS", 0)
    monkeypatch.setattr(reduction, "MOST_CELLS", 2000)
    models = []
    for rows in 3000, 20_000:
        monkeypatch.setattr(local, "chunk_rows", lambda *_, rows=rows: rows)
        models.append(fm.HCPC(exact.model_, consolidate=consolidate).fit(path))
    model = models[0]
    assert "micro-clusters" in model.notes_[0]
    assert_close(model.heights_, models[1].heights_)
    assert adjusted_rand_score(model.labels_, exact.labels_) > 0.99
    assert_close(model.inertia_, exact.inertia_, 0.005)
    assert len(model.paragons_.index.intersection(exact.paragons_.index)) > 12


def test_the_command(tmp_path, capsys):
    source, rows = str(fm.datasets.path("anes96")), str(tmp_path / "rows.csv")
    main(
        [
            "mca",
            source,
            "--clusters",
            "auto",
            "--coordinates",
            rows,
            "--save",
            str(tmp_path / "m"),
            "--json",
        ]
    )
    expected = fm.HCPC(fm.MCA()).fit(source)
    assert len(json.loads(capsys.readouterr().out)["clusters"]) == expected.n_clusters_
    assert np.array_equal(pd.read_csv(rows).cluster, expected.labels_)
    main(["transform", str(tmp_path / "m"), source, "--coordinates", rows])
    assert np.array_equal(pd.read_csv(rows).cluster, expected.labels_)


def test_unconsolidated_clusters_follow_their_rows(tmp_path):
    table, other = measurements(), measurements(seed=1)
    fitted = fm.PCA(2).fit(table)
    fm.save(fm.HCPC(fitted, 5, consolidate=False).fit(table), tmp_path / "clusters")
    model = fm.load(tmp_path / "clusters")
    assert (model.predict(table) != model.labels_).any()
    assert_close(fm.variances(fitted, table[::-1], model).means, model.centers_)
    expected = fitted.transform(other).groupby(model.predict(other)).mean()
    assert_close(fm.variances(fitted, other, model).means, expected)


def test_rows_without_a_place_are_not_described():
    table = blobs(3)[0]
    table.loc[:9, "x0"] = np.nan
    model = fm.HCPC(fm.PCA(missing="drop"), 3).fit(table)
    found = model.describe(table).variables.xs("x1", level="variable")
    assert found.index.tolist() == [1, 2, 3]
    assert_close(found.overall_mean, np.full(3, table.x1[10:].mean()))


def test_the_description_needs_the_weights_of_the_fit():
    model = fm.HCPC(fm.MCA(), 3).fit(survey(), sample_weight=weights())
    with pytest.raises(fm.DataError, match="sample_weight"):
        model.describe(survey())


def test_the_clusters_of_a_ca_are_described_by_their_counts():
    table, times = fm.datasets.wildlife_strikes(), ["dawn", "day", "dusk", "night"]
    model = fm.HCPC(fm.CA(active=times, supplementary=["climb"]), 3).fit(table)
    found = model.describe(table)
    assert found.variables.empty
    for name in "night", "climb":
        sums = table[list({*times, name})].groupby(model.labels_).sum()
        both, inside = sums[name][2], sums.loc[2].sum()
        law = stats.hypergeom(sums.sum().sum(), sums[name].sum(), inside)
        own = found.categories.loc[(2, name, "")]
        assert own.share_of_class == pytest.approx(both / inside)
        mid_p = 2 * min(law.cdf(both - 1), law.sf(both)) + law.pmf(both)
        assert own.p_value == pytest.approx(mid_p, rel=1e-6, abs=0)


def test_weighted_records():
    table, w = survey(), weights()
    counts = pd.crosstab(table.q3, table.q2, w, aggfunc="sum").fillna(0)
    model = fm.HCPC(fm.CA(cross=["q3", "q2"]), 2).fit(table, sample_weight=w)
    size = model.model_.chi2_["statistic"] / model.model_.total_inertia_
    expected = fm.HCPC(fm.CA(base=size), 2).fit(counts)
    assert_close(model.describe(table, w).categories, expected.describe(counts).categories)
    assert_close(fm.variances(model.model_, table, model, w).means, expected.centers_)
    errors = fm.bootstrap(model.model_, table, 9, sample_weight=w).eigenvalues
    assert_close(errors, fm.bootstrap(expected.model_, counts, 9).eigenvalues)


def test_a_long_file_is_reduced_though_the_model_saw_a_sample(tmp_path, monkeypatch):
    table = blobs(3)[0]
    monkeypatch.setattr(clustering, "MOST_ROWS", 100)
    table.to_csv(tmp_path / "rows.csv", index=False)
    model = fm.HCPC(fm.PCA().fit(table[:50]), 3).fit(tmp_path / "rows.csv")
    assert "The 300 rows were reduced" in model.notes_[0]


def test_on_the_first_axes(method, tmp_path):
    table = method.table()
    found = fm.HCPC(method.fit(table), 3, n_axes=2).fit(table)
    expected = fm.HCPC(method.fit(table, n_components=2), 3).fit(table)
    fm.save(found, tmp_path / "a.fm")
    for own in found, fm.load(tmp_path / "a.fm"):
        assert np.array_equal(own.predict(table), expected.labels_)
        assert_close(own.centers_, expected.centers_)
    with pytest.raises(fm.DataError, match="keeps . axes"):
        fm.HCPC(found.model_, n_axes=3).fit(table)


def test_names(tmp_path):
    table = fm.datasets.penguins().dropna()
    plain = fm.HCPC(fm.FAMD(), 3).fit(table)
    fm.save(plain.named({2: "Long-billed"}), tmp_path / "a.fm")
    named = fm.load(tmp_path / "a.fm")
    assert named.sizes_["name"].tolist() == ["Cluster 1", "Long-billed", "Cluster 3"]
    assert (plain.names_, plain.named(["a", "b"]).names_) == ({}, {1: "a", 2: "b"})
    for names, message in ({4: "a"}, "no cluster 4"), (["a", "a"], "same name"), ([1], "text"):
        with pytest.raises(fm.DataError, match=message):
            plain.named(names)
