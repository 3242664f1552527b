"""Inputs on which the textbook computation goes wrong in floating point."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from support import assert_close, assert_same_model, measurements, quietly, survey, with_gaps

import factormap as fm


def on_a_grid(table):
    """Values that an offset of 1e9, or float32, leaves exact."""
    return (table * 1024).round() / 1024


@pytest.mark.parametrize("rows", [200, 300_000])
@pytest.mark.parametrize("scale", [True, False])
def test_an_offset_costs_no_precision(scale, rows):
    table = on_a_grid(measurements(rows))
    near, far = fm.PCA(scale=scale).fit(table), fm.PCA(scale=scale).fit(table + 1e9)
    assert_same_model(far, near, 1e-11)
    assert_close(far.transform(table + 1e9), near.transform(table), 1e-11)


def test_mean_substitution_in_batches_at_an_offset():
    table = with_gaps(on_a_grid(measurements()))
    table.iloc[:50, 0] = np.nan  # a whole batch without a value
    model = fm.PCA(scale=False)
    with quietly():
        for start in range(0, 200, 50):
            model.partial_fit(table[start : start + 50] + 1e9)
        assert_close(model.covariance_, table.fillna(table.mean()).cov(ddof=0), 1e-11)


def test_float32_is_summed_in_float64():
    table = on_a_grid(measurements(100_000)) + 1000
    assert_same_model(fm.PCA().fit(table.astype("float32")), fm.PCA().fit(table), 1e-11)


@pytest.mark.parametrize("scale", [True, False])
def test_tiny_units(scale):
    table = measurements()
    found, expected = fm.PCA(scale=scale).fit(table * 1e-17), fm.PCA(scale=scale).fit(table)
    assert_close(found.eigenvalues_["share"], expected.eigenvalues_["share"])
    assert_close(found.rows(table * 1e-17).cos2, expected.rows(table).cos2)


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_small_axes_beside_a_huge_column(order):
    table = measurements(columns=3)
    table = table / table.std(ddof=0) * [1e9, 1, 0.1]
    # Beside so large a column, the other axes are those of the residuals from it.
    centred = (table - table.mean()).to_numpy()
    big, small = centred[:, :1], centred[:, 1:]
    residuals = small - big * (big.T @ small) / (big.T @ big)
    expected = [1e18, *np.linalg.eigvalsh(np.cov(residuals.T, ddof=0))[::-1]]
    model = fm.PCA(scale=False).fit(table.iloc[:, order])
    np.testing.assert_allclose(model.eigenvalues_["eigenvalue"], expected, rtol=1e-10)
    np.testing.assert_allclose(model.transform(table).var(ddof=0), expected, rtol=1e-9)
    assert_close(model.variables_.communalities["dim3"], np.ones(3))


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(
    "change",
    [lambda t: t, lambda t: t + 1e9, lambda t: t.astype("float32"), lambda t: t * [1e9, 1, 0.1, 1]],
)
def test_a_collinear_column_adds_no_axis(change, scale):
    table = measurements(columns=3).assign(total=lambda t: t.x0 + t.x1)
    assert len(fm.PCA(None, scale=scale).fit(change(table)).eigenvalues_) == 3


def test_repeated_weights_add_no_axis():
    table = survey(400_000)
    model = fm.MCA(None).fit(table, sample_weight=np.full(len(table), 0.1))
    assert model.n_components_ == table.nunique().sum() - 4


def test_tied_axes_are_the_same_in_any_order():
    design = pd.DataFrame(product("abc", "xy", "1234"), columns=["p", "q", "r"])
    expected = fm.MCA(4).fit(design)
    assert_close(expected.eigenvalues_["eigenvalue"], np.full(6, 1 / 3))
    assert (expected.eigenvalues_["benzecri_share"] == 0).all()
    # The first axis is the projection of the first label, ("p", "a").
    assert_close(expected.categories_.coordinates["dim1"][:3], np.array([2, -1, -1]) / 2**0.5)
    for seed in range(5):
        shuffled = design.sample(frac=1, random_state=seed).sample(
            frac=1, axis=1, random_state=seed
        )
        assert_same_model(fm.MCA(4).fit(shuffled), expected)


def test_the_column_that_contributes_most_is_positive():
    vectors = fm.PCA().fit(measurements()).eigenvectors_
    assert (vectors.max() == vectors.abs().max()).all()


def test_a_tie_of_contributions_goes_to_the_first_label():
    table = measurements(columns=2).set_axis(["b", "a"], axis=1)  # both contribute a half
    assert (fm.PCA().fit(table).eigenvectors_.loc["a"] > 0).all()


def test_a_sum_of_a_large_and_a_small_column_hides_no_axis():
    big, a, b, c = measurements(columns=4).to_numpy().T
    table = np.c_[big * 1e8, a, big * 1e8 + a, b, c]
    expected = np.linalg.svd(table - table.mean(axis=0), compute_uv=False)[:4] ** 2 / 200
    np.testing.assert_allclose(
        fm.PCA(scale=False).fit(table).singular_values_ ** 2, expected, rtol=1e-6
    )


def test_correlations_with_an_axis_of_a_tiny_unit():
    table = measurements(columns=3) * [1, 1, 1e-17]
    model = fm.PCA(scale=False).fit(table)
    assert_close(model.variables_.communalities["dim3"], np.ones(3))
    with pytest.raises(fm.DataError, match="project"):
        model.rows(table.assign(x2=table.x2 + 1e-16))
