import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from support import assert_close, survey, weights

import factormap as fm
from factormap.cli import main
from factormap.cluster import hcpc, reduction
from factormap.engines import local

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
    assert model.describe(table, w).variables.index.levels[0].tolist() == [1, 2, 3, 4]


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
    monkeypatch.setattr(hcpc, "MOST_ROWS", 0)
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
