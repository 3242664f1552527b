"""Models saved in each version of the format open, whole. The files are never regenerated."""

from pathlib import Path

import numpy as np
import pytest
from support import assert_close, assert_same_model

import factormap as fm
from factormap import storage

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

FOLDER = Path(__file__).parent / "saved"
ANES, PENGUINS = fm.datasets.anes96(), fm.datasets.penguins()
QUESTIONS = ["self_placement", "clinton_placement", "dole_placement", "party"]
GROUPS = {"phase": ["climb", "descent", "approach"], "time": ["dawn", "day", "dusk", "night"]}


def mca():
    arguments = {"supplementary": ["vote"], "passive": {"party": ["Independent"]}}
    return fm.MCA(active=[*QUESTIONS, "age"], **arguments).fit(ANES).flipped("dim2")


def fitted(estimator, table):
    return lambda: estimator.fit(table), table


RECIPES = {
    "pca": fitted(fm.PCA(supplementary=["body_mass_g"], ddof=1, weights="year"), PENGUINS),
    "ca": fitted(
        fm.CA(active=GROUPS["time"], supplementary=["climb"]), fm.datasets.wildlife_strikes()
    ),
    "ca_of_records": fitted(fm.CA(cross=["education", "party"]), ANES),
    "mca": (mca, ANES),
    "mca_joint": fitted(fm.MCA(2, active=QUESTIONS, variant="joint"), ANES),
    "mca_class_specific": (lambda: fm.class_specific(mca(), ANES, ("vote", "Dole")), ANES),
    "famd_imputed": fitted(fm.FAMD(missing="impute"), PENGUINS),
    "mfa": fitted(
        fm.MFA(groups=GROUPS, group_types=dict.fromkeys(GROUPS, "frequency")),
        fm.datasets.wildlife_strikes(),
    ),
    "hcpc": fitted(fm.HCPC(fm.FAMD(), 3), PENGUINS),
}


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
@pytest.mark.parametrize("name", RECIPES)
def test_a_saved_model_equals_a_new_fit(name, version):
    fit, table = RECIPES[name]
    opened, expected = fm.load(FOLDER / f"{name}.v{version}.zip"), fit()
    if isinstance(expected, fm.HCPC):
        assert np.array_equal(opened.labels_, expected.labels_)
        assert np.array_equal(opened.predict(table), expected.labels_)
        assert_close(opened.paragons_, expected.paragons_)
        opened, expected = opened.model_, expected.model_
    but = ["v_test", "cos2", "communalities"] if (name, version) == ("pca", 1) else []
    assert_same_model(opened, expected, 1e-7, but)
    assert_close(opened.transform(table), expected.transform(table), 1e-7)
    assert len(opened.notes_) == len(expected.notes_)


def test_format_1_has_one_n_and_squared_correlations():
    opened, w = fm.load(FOLDER / "pca.v1.zip"), PENGUINS.year.astype(float)
    both = np.cov(PENGUINS.species == "Gentoo", opened.transform(PENGUINS).T, aweights=w)
    correlations = both[0, 1:] / np.sqrt(both[0, 0] * np.diag(both)[1:])
    found = opened.supplementary_categories_.v_test.loc[("species", "Gentoo")]
    assert_close(found, correlations * np.sqrt(w.sum() ** 2 / (w @ w) - 1))
    for cloud in opened.variables_, opened.supplementary_variables_:
        assert_close(cloud.cos2, cloud.correlations**2)
