"""The moments, the rows' covariances, the Gram matrix and Lanczos all give one model."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from estimators import CA
from scipy import sparse
from support import (
    assert_close,
    assert_same_axes,
    assert_same_model,
    dummies,
    measurements,
    survey,
    weights,
)

import factormap as fm
from factormap.coding import observing
from factormap.core import covariance, rows

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")


@pytest.fixture(params=["columns", "gram", "lanczos"])
def force(request, monkeypatch):
    """A function that sends all later fits down one route."""

    def take_route():
        def too_wide(*_):
            raise observing.TooWideError

        def by_gram(self, columns, root, noise, count):
            return self._by_gram(columns, root, noise[columns] * root**2, count)

        monkeypatch.setattr(observing, "take_moments", too_wide)
        if request.param == "gram":
            monkeypatch.setattr(rows.RowCovariance, "spectrum", by_gram)
        if request.param == "lanczos":
            monkeypatch.setattr(rows, "FEW", 0)

    return take_route


def assert_same_kept_axes(found, expected):
    assert found.as_model().moments is None
    columns = ["eigenvalue", "share"]
    assert_close(found.eigenvalues_[columns][:5], expected.eigenvalues_[columns][:5])
    assert_same_model(found, expected, 1e-8, but=["eigenvalues"])


@pytest.mark.parametrize("weighted", [False, True])
def test_each_route_gives_the_same_axes_and_signs(method, force, weighted):
    table, w = method.gappy(), weights() if weighted else None
    if method.categories:
        table = table.join(survey(questions=24, seed=5).iloc[:, 4:])
    else:
        table = table.join(method.table(seed=1).add_prefix("y")).join(
            method.table(seed=2).add_prefix("z")
        )
    expected = method.fit(table, w)
    force()
    found = method.fit(table, w)
    assert_same_kept_axes(found, expected)
    assert_close(found.rows(table, w).to_frame(), expected.rows(table, w).to_frame(), 1e-8)
    assert found.notes_ == expected.notes_


def test_tied_axes_on_each_route(force):
    design = pd.DataFrame(product(range(12), range(9), "xyz"), columns=["p", "q", "r"])
    expected = fm.MCA().fit(design)
    force()
    assert_same_kept_axes(fm.MCA().fit(design.sample(frac=1, random_state=0)), expected)


def test_offsets_and_graded_columns_on_each_route(force):
    table = (measurements(200, 40) * 1024).round() / 1024
    table.x7 *= 2.0**30
    expected = fm.PCA(scale=False).fit(table)
    force()
    found = fm.PCA(scale=False).fit(table + 1e9)
    np.testing.assert_allclose(found.singular_values_[:5], expected.singular_values_[:5], rtol=1e-9)
    assert_close(found.eigenvectors_, expected.eigenvectors_, 1e-7)


def test_a_low_rank_on_each_route(force):
    table = measurements(200, 3).to_numpy() @ np.random.default_rng(0).normal(size=(3, 60))
    force()
    assert len(fm.PCA().fit(table).eigenvalues_) == 3


@pytest.mark.parametrize("shape", [(40, 3000), (1600, 1700)])
def test_wide_tables_against_the_svd(shape):
    table = np.random.default_rng(0).normal(size=shape)
    left, values, _ = np.linalg.svd((table - table.mean(axis=0)) / table.std(axis=0), False)
    model = fm.PCA().fit(table)
    assert_close(model.singular_values_[:5], values[:5] / np.sqrt(shape[0]))
    assert_close(model.eigenvalues_["share"][:5], values[:5] ** 2 / (values**2).sum())
    assert_same_axes(model.transform(table), left * values, 1e-7)


def test_lanczos_on_the_moments_leaves_unknown_rates_out(monkeypatch):
    table = survey(500, 80)
    expected = fm.MCA().fit(table)
    monkeypatch.setattr(covariance, "SMALL_MATRIX", 0)
    monkeypatch.setattr(covariance, "MOST_DENSE", 0)
    found = fm.MCA().fit(table)
    assert_same_model(found, expected, 1e-8, but=["eigenvalues"])
    assert_close(
        found.eigenvalues_["greenacre_share"], expected.eigenvalues_["greenacre_share"][:5]
    )
    assert found.eigenvalues_["benzecri_share"].isna().all()


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("estimator", [fm.PCA, fm.CA])
def test_a_sparse_table_is_never_densified(estimator, form, force, monkeypatch):
    table = np.random.default_rng(0).poisson(0.4, (120, 40))
    expected = estimator(supplementary=[3]).fit(table)
    force()
    toarray = sparse.csr_array.toarray

    def only_products(self, *arguments):
        assert self.shape[0] != 120 or self.shape[1] == 120
        return toarray(self, *arguments)

    monkeypatch.setattr(sparse.csr_array, "toarray", only_products)
    found = estimator(supplementary=[3]).fit(form(table))
    assert_same_kept_axes(found, expected)
    assert_close(found.rows(form(table)).to_frame(), expected.rows(table).to_frame(), 1e-8)


def test_every_copy_of_a_repeated_eigenvalue_is_found(monkeypatch):
    monkeypatch.setattr(rows, "FEW", 0)
    blocks = sparse.block_diag([sparse.coo_array(CA.table(30, seed)) for seed in range(14)])
    assert_close(fm.CA(14).fit(blocks).singular_values_[:13], np.ones(13))


def test_batches_refuse_past_the_width_that_a_whole_table_may_have():
    table = pd.DataFrame(
        {q: np.random.default_rng(q).integers(3000, size=20_000) for q in range(2)}
    )
    model = fm.MCA(categorical=[0, 1])
    with pytest.raises(fm.DataError, match="limit.*5,000"):
        model.partial_fit(table)
    with pytest.raises(fm.DataError, match="limit.*5,000"):
        fm.MCA(categorical=["0", "1"]).fit(pa.table(table).to_reader())


@pytest.mark.parametrize("ddof", [0, 1])
def test_a_large_fit_still_lists_every_eigenvalue(ddof, tmp_path):
    table = (
        np.random.default_rng(0).normal(size=(700, 520)) * np.r_[9, 8, 7, 6, 5, np.ones(515)] + 1e6
    )
    values, vectors = np.linalg.eigh(np.cov(table.T, ddof=ddof))
    model = fm.PCA(scale=False, ddof=ddof).fit(table)
    assert not model.as_model().solution.complete
    fm.save(model, tmp_path / "model")
    for found in fm.load(tmp_path / "model"), model.flipped("dim1"), model:
        assert_close(found.eigenvalues_["eigenvalue"], values[::-1])
    assert_same_axes(model.eigenvectors_, vectors[:, ::-1], 1e-8)
    assert len(fm.select_axes(fm.PCA().fit(table), 2).thresholds) == 520


@pytest.mark.parametrize(("variant", "power"), [("indicator", 1), ("burt", 2)])
def test_a_large_mca_has_all_its_modified_rates(variant, power):
    table = pd.concat([survey(900, 24 + 4 * k, k).add_prefix(f"{k}") for k in range(5)], axis=1)
    y = dummies(table).to_numpy()
    values = np.linalg.svd((y - y.mean(axis=0)) / np.sqrt(y.sum(axis=0) * 160))[1] ** 2
    values = values[values > 1e-12]
    adjusted = np.maximum(values - 1 / 160, 0) ** 2
    model = fm.MCA(variant=variant).fit(table)
    assert not model.as_model().solution.complete
    for found in model.with_supplementary(table.assign(z=table["0q0"]), ["z"]), model:
        assert_close(found.eigenvalues_["eigenvalue"], values**power)
        assert_close(found.eigenvalues_["benzecri_share"], adjusted / adjusted.sum())


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("height", "levels", "slab"), [(60, 3, 2**21), (60, 40, 500), (400, 3, 500), (400, 300, 9000)]
)
def test_categories_distances_from_the_rows(monkeypatch, weighted, height, levels, slab):
    monkeypatch.setattr(rows, "SLAB_CELLS", slab)
    monkeypatch.setattr(rows, "FEW", 100)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(levels, size=(height, 1500 // min(levels, 100))))
    table, w = table.astype("category"), weights(height) if weighted else np.ones(height)
    model = fm.FAMD(supplementary=[1], categorical=table.columns).fit(table, sample_weight=w)
    assert model.as_model().moments is None
    y, w = dummies(table), w / w.sum()
    z = ((y - w @ y) / np.sqrt(w @ y)).drop(columns=1, level=0).to_numpy()
    distances = np.square((y.T * w) @ z).sum(axis=1) / (w @ y) ** 2
    distances.index = distances.index.map(lambda key: (key[0], str(key[1])))
    for cloud in model.categories_, model.supplementary_categories_:
        expected = (cloud.coordinates**2).div(distances[cloud.cos2.index], axis=0)
        assert_close(cloud.cos2, expected)


def test_a_sparse_column_with_a_large_offset():
    table = np.random.default_rng(0).poisson(0.4, (120, 30)).astype(float)
    expected = fm.PCA().fit(table)
    far = sparse.csr_array(table + 1e9 * (np.arange(30) == 4))
    found = fm.PCA().fit(far)
    assert_same_model(found, expected)
    assert_close(found.rows(far).to_frame(), expected.rows(table).to_frame())


@pytest.fixture(params=[3000, 0], ids=["dense at hand", "Lanczos alone"])
def most_dense(request, monkeypatch):
    monkeypatch.setattr(covariance, "MOST_DENSE", request.param)


@pytest.mark.parametrize(("rank", "noise"), [(1, 0), (3, 0), (3, 1e-4)])
def test_large_moments_of_low_rank(most_dense, rank, noise):
    random = np.random.default_rng(0)
    table = random.normal(size=(900, rank)) @ random.normal(size=(rank, 520))
    table += noise * random.normal(size=table.shape)
    values = np.linalg.svd(table - table.mean(axis=0), compute_uv=False) / 30
    model = fm.PCA(scale=False).fit(table)
    assert model.n_components_ == (5 if noise else rank)
    kept = slice(model.n_components_)
    np.testing.assert_allclose(model.singular_values_[kept], values[kept], rtol=1e-5)


@pytest.mark.parametrize("unit", [1e-85, 1e80])
def test_large_moments_in_extreme_units(most_dense, unit):
    table = np.random.default_rng(0).normal(size=(900, 520)) * np.r_[9, 8, 7, 6, 5, np.ones(515)]
    values = np.linalg.svd(table - table.mean(axis=0), compute_uv=False) / 30
    assert_close(fm.PCA(scale=False).fit(table * unit).singular_values_[:5] / unit, values[:5])


def test_many_tied_axes_do_not_depend_on_how_many_are_kept(most_dense):
    table = np.kron(np.eye(52), np.ones((12, 10))) * np.random.default_rng(0).integers(
        1, 9, (624, 520)
    )
    every = fm.CA(None).fit(table).columns_.coordinates
    assert_close(fm.CA(2).fit(table).columns_.coordinates, every.iloc[:, :2], 1e-7)


def test_tiny_columns_of_large_moments_keep_their_correlations():
    table = np.random.default_rng(0).normal(size=(900, 520)) * np.r_[9, 8, 7, 6, 5, [1e-17] * 515]
    model = fm.PCA(scale=False).fit(table)
    expected = np.corrcoef(table[:, -1], model.transform(table).T)[0, 1:]
    assert_close(model.variables_.correlations.iloc[-1], expected)
