"""FAMD and MFA, against the methods that they generalise."""

import numpy as np
import pytest
from estimators import CA, FAMD, MFA
from support import assert_close, assert_same_axes, assert_same_model, dummies, measurements, survey

import factormap as fm


def test_famd_of_numbers_is_a_scaled_pca():
    assert_same_model(fm.FAMD().fit(measurements()), fm.PCA().fit(measurements()))


def test_famd_of_categories_is_an_mca_times_the_number_of_questions():
    assert_close(fm.FAMD().fit_transform(survey()), fm.MCA().fit_transform(survey()) * 2)


def test_a_passive_category_is_left_out_after_centring():
    table, y = FAMD.table(), dummies(survey()).drop(columns=[("q2", "a")])
    numbers = measurements()
    coded = np.c_[
        (numbers - numbers.mean()) / numbers.std(ddof=0), (y - y.mean()) / np.sqrt(y.mean())
    ]
    left, values, _ = np.linalg.svd(coded, False)
    assert_same_axes(fm.FAMD(passive={"q2": ["a"]}).fit_transform(table), left * values)


@pytest.mark.parametrize(
    ("estimator", "table", "kind"),
    [
        (fm.PCA(), measurements(), "scaled"),
        (fm.PCA(scale=False), measurements(), "centered"),
        (fm.MCA(), survey(), "categorical"),
        (fm.FAMD(), FAMD.table(), "mixed"),
        (fm.CA(), CA.table(), "frequency"),
    ],
)
def test_an_mfa_of_one_group_is_that_groups_analysis(estimator, table, kind):
    expected = estimator.fit_transform(table) / estimator.singular_values_[0]
    model = fm.MFA(groups={"only": table.columns}, group_types={"only": kind})
    assert_close(model.fit_transform(table), expected)
    assert_close(model.groups_.first_eigenvalues, estimator.singular_values_[:1] ** 2)


def test_a_row_is_the_mean_of_its_partial_rows():
    table = MFA.described()
    model = MFA.fit(table).flipped("dim1")
    partial = model.partial_rows(table)
    assert list(partial) == ["answers", "numbers", "mixed"]
    assert_close(sum(partial.values()) / 3, model.transform(table))
    means = partial["numbers"].groupby(table.region).mean()
    assert_close(model.partial_categories_["numbers"].loc["region"], means)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs an active group"),
        ({"groups": {"a": ["x0"], "b": ["x0", "x1"]}}, "'x0' is in both"),
        ({"groups": {"a": ["x0", "x9"]}}, "`groups` names the column 'x9'"),
        ({"groups": {"odour": ["x0"]}, "supplementary_groups": ["odor"]}, "Did you mean 'odour'"),
        ({"groups": {"a": ["x0"]}, "group_types": {"a": "s"}}, "must be one of"),
        ({"groups": {"a": ["q0"]}, "group_types": {"a": "scaled"}}, "'q0' is used as numbers"),
    ],
)
def test_bad_groups_are_refused(arguments, message):
    with pytest.raises(fm.DataError, match=message):
        fm.MFA(**arguments).fit(MFA.table())
