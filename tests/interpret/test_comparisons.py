"""Typicality and homogeneity of any groups, against Le Roux and Rouanet's formulas."""

import numpy as np
import pytest
from scipy import stats
from support import assert_close

import factormap as fm

SURVEY = fm.datasets.anes96().assign(w=lambda table: 1 + table.age / 30)
ROLES = {"active": "self_placement:party", "supplementary": ["vote", "education"]}
N = len(SURVEY)


@pytest.mark.parametrize("more", [{}, {"weights": "w"}, {"explanatory": ["age", "income"]}])
@pytest.mark.parametrize("axes", [None, (1, 2), (3, 1, 2)])
@pytest.mark.parametrize("test", [fm.typicality, fm.homogeneity])
def test_the_rows_give_what_the_model_gives(test, axes, more):
    model = fm.MCA(**ROLES, **more).fit(SURVEY)
    found, expected = (
        test(model, SURVEY, "education", axes=axes),
        test(model, "education", axes=axes),
    )
    assert found.index.equals(expected.index)
    assert_close(found, expected)


def test_crossed_factors_and_clusters_in_a_plane():
    model = fm.MCA(**ROLES).fit(SURVEY)
    clusters, points = fm.HCPC(model, 3).fit(SURVEY), model.transform(SURVEY).iloc[:, :2]
    scores = points / np.sqrt(model.eigenvalues_.eigenvalue.iloc[:2])
    crossed = SURVEY.vote.astype(str) + " × " + SURVEY.education.astype(str)
    for by, labels in (["vote", "education"], crossed), (clusters, clusters.labels_):
        means, n = scores.groupby(labels).mean(), scores.groupby(labels).size()
        found = fm.typicality(model, SURVEY, by, axes=(1, 2)).loc[means.index]
        expected = n * (N - 1) / (N - n) * (means**2).sum(axis=1)
        assert_close(found.statistic, expected)
        assert_close(found.p_value, stats.chi2.sf(expected, 2))
        pairs = fm.homogeneity(model, SURVEY, by, axes=(1, 2))
        a, b = pairs.index[0]
        squares = ((means.loc[a] - means.loc[b]) ** 2).sum()
        assert_close(pairs.statistic.iloc[0], (N - 1) / N * squares / (1 / n[a] + 1 / n[b]))


def test_what_is_not_enough_is_refused():
    model = fm.MCA(**ROLES).fit(SURVEY)
    with pytest.raises(fm.DataError, match="the table and then its groups"):
        fm.typicality(model, fm.HCPC(model).fit(SURVEY))
    with pytest.raises(fm.DataError, match="different axes from 1 to 5"):
        fm.homogeneity(model, variable="vote", axes=(1, 1))


@pytest.mark.parametrize("test", [fm.typicality, fm.homogeneity])
def test_no_argument_is_ignored(test):
    survey = fm.datasets.anes96()
    model = fm.MCA(active="self_placement:party", supplementary=["vote"]).fit(survey)
    assert_close(test(model, by="vote"), test(model, "vote"))
    assert_close(test(model, survey, variable="education"), test(model, survey, "education"))
    for arguments, message in (
        ({}, "Give a variable"),
        ({"X": survey, "by": "vote", "variable": "party"}, "not both"),
        ({"variable": "vote", "sample_weight": survey.age}, "needs the table"),
    ):
        with pytest.raises(fm.DataError, match=message):
            test(model, **arguments)
