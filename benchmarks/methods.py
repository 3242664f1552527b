"""Fits and transforms of tables in memory."""

import os
import subprocess
import sys
import tempfile

import numpy as np
import prince
from sklearn import decomposition

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.tables import measurements, survey


def _mca_fit(table, target, **arguments):
    peers = {"prince": lambda: prince.MCA(5).fit(table)}
    return Race(lambda: fm.MCA().fit(table, **arguments), peers, target)


@job
def mca_fit():
    """MCA fit, 1M × 30 questions × 5 levels, pandas categoricals"""
    return _mca_fit(survey(10**6, 30), "300×, 150 MB")


@job
def mca_fit_weighted():
    """The same, weighted (the peer unweighted)"""
    weights = np.random.default_rng(0).uniform(0.2, 3, 10**6)
    return _mca_fit(survey(10**6, 30), "150×", sample_weight=weights)


@job
def mca_fit_text():
    """The same, text columns"""
    return _mca_fit(survey(10**6, 30).astype(str), "50×")


@job
def mca_fit_objects():
    """The same, columns of Python strings"""
    return _mca_fit(survey(10**6, 30).astype(object), "50×")


@job
def mca_transform():
    """MCA transform, 1M × 30"""
    table = survey(10**6, 30)
    ours, theirs = fm.MCA().fit(table), prince.MCA(5).fit(table[:20_000])
    return Race(lambda: ours.transform(table), {"prince": lambda: theirs.transform(table)}, "100×")


@job
def pca_fit():
    """PCA fit, 1M × 100, `scale=False`"""
    table = measurements(10**6, 100)
    peers = {"scikit-learn": lambda: decomposition.PCA(5).fit(table)}
    return Race(lambda: fm.PCA(scale=False).fit(table), peers, "1.8×, no copy")


@job
def first_call():
    """A new process that imports, compiles, fits and transforms a weighted MCA"""
    script = (
        "import factormap as fm; table = fm.datasets.anes96(); "
        "fm.MCA(weights='age', supplementary=['population']).fit_transform(table)"
    )

    def cold():
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", script], env=environment, check=True)

    return Race(cold, target="10 s")
