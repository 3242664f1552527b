import numpy as np
import pandas as pd
import pytest
from support import (
    assert_close,
    assert_same_axes,
    measurements,
    quietly,
    survey,
    weights,
    with_gaps,
)

import factormap as fm


@pytest.mark.parametrize("ddof", [0, 1])
@pytest.mark.parametrize("scale", [True, False])
def test_every_table_against_its_definition(scale, ddof):
    everything = measurements(60, 6)
    table, extra, cases = everything.iloc[:50, :5], everything.x5[:50], everything[50:]
    model = fm.PCA(supplementary=["x5"], scale=scale, ddof=ddof).fit(everything[:50])
    unit = table.std(ddof=ddof) if scale else 1
    analysed = (table - table.mean()) / unit
    values, vectors = np.linalg.eigh(analysed.cov(ddof=ddof))
    values = values[::-1]

    assert_close(model.eigenvalues_["eigenvalue"], values)
    assert_close(model.eigenvalues_["cumulative"], values.cumsum() / values.sum())
    assert_same_axes(model.eigenvectors_, vectors[:, ::-1])
    assert_close(model.covariance_, table.cov(ddof=ddof))
    assert_close(model.correlation_, table.corr())
    assert_close(
        model.descriptives_[["mean", "std"]],
        np.c_[everything[:50].mean(), everything[:50].std(ddof=ddof)],
    )

    vectors, rows = model.eigenvectors_, model.rows(table)
    factors = analysed @ vectors
    assert_close(rows.coordinates, factors)
    assert_close(rows.scores, factors / factors.std(ddof=ddof))
    assert_close(
        rows.scores, (table - table.mean()) / table.std(ddof=ddof) @ model.score_coefficients_
    )
    assert_close(rows.contributions, factors**2 / (factors**2).sum())
    assert_close(rows.distances, np.linalg.norm(analysed, axis=1))

    correlations = factors.apply(table.corrwith)
    assert_close(model.variables_.coordinates, vectors * np.sqrt(values))
    assert_close(model.variables_.correlations, correlations)
    assert_close(model.variables_.communalities, (correlations**2).cumsum(axis=1))
    assert_close(model.variables_.contributions, vectors**2)
    length = 1 if scale else extra.std(ddof=ddof)
    assert_close(
        model.supplementary_variables_.coordinates.loc["x5"], factors.corrwith(extra) * length
    )

    placed = (cases[table.columns] - table.mean()) / unit @ vectors
    assert_close(model.project(cases).coordinates, placed)
    assert_close(model.project(cases).cos2, (placed**2).div((placed**2).sum(axis=1), axis=0))


def test_mean_substitution_and_casewise_deletion():
    table = with_gaps(measurements())
    with pytest.warns(fm.DataWarning, match="mean.*'x0'"):
        filled = fm.PCA().fit_transform(table)
    assert_close(filled, fm.PCA().fit_transform(table.fillna(table.mean())))
    with pytest.warns(fm.DataWarning, match=f"Dropped {200 - len(table.dropna())} rows.*'x0'"):
        model = fm.PCA(missing="drop").fit(table)
    expected = fm.PCA().fit(table.dropna())
    assert_close(model.transform(table), expected.transform(table.dropna()).reindex(table.index))
    assert_close(model.rows(table).contributions.sum(), np.ones(5))


def test_a_supplementary_number_uses_its_observed_rows():
    table, w = with_gaps(measurements(), 0.1), weights()
    table.loc[table.x0 > 10, "x4"] = np.nan  # not at random, so the axes' variances differ there
    with quietly():
        model = fm.PCA(supplementary=["x4"], scale=False).fit(table, sample_weight=w)
        seen = table.x4.notna().to_numpy()
        both = np.cov(np.c_[table.x4, model.transform(table)][seen].T, aweights=w[seen], ddof=0)
    cloud = model.supplementary_variables_
    assert_close(cloud.coordinates.loc["x4"], both[0, 1:] / np.sqrt(np.diag(both)[1:]))
    assert_close(cloud.correlations.loc["x4"], cloud.coordinates.loc["x4"] / np.sqrt(both[0, 0]))


def test_survey_weights_take_the_effective_sample_size():
    table, w = measurements().assign(group=survey().q1), weights()
    model = fm.PCA().fit(table, sample_weight=w)
    rows, inside = model.transform(table).to_numpy(), (table.group == "a").to_numpy()
    size = w.sum() ** 2 / (w @ w)
    contrast = w * (inside / w[inside].sum() - 1 / w.sum())
    variances = model.singular_values_**2 * size / (size - 1)
    expected = contrast @ rows / np.sqrt(variances * (contrast @ contrast))
    assert_close(model.supplementary_categories_.v_test.loc[("group", "a")], expected)


def test_axes_are_cut_to_the_rank_and_shares_do_not_depend_on_them():
    table = measurements(4, 9)
    assert fm.PCA(8).fit(table).n_components_ == 3
    pd.testing.assert_frame_equal(
        fm.PCA(1).fit(table).eigenvalues_, fm.PCA(None).fit(table).eigenvalues_
    )
