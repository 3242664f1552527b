"""Fits and transforms of tables in memory."""

import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import prince
from scipy import sparse
from scipy.sparse import linalg
from sklearn import decomposition

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.tables import measurements, mixed, numbers, survey, weights, word_counts


def _mca_fit(table, target, **arguments):
    peers = {"prince": lambda: prince.MCA(n_components=5).fit(table)}
    return Race(lambda: fm.MCA().fit(table, **arguments), peers, target)


@job
def mca_fit():
    """MCA fit, 1M × 30 questions × 5 levels, pandas categoricals"""
    return _mca_fit(survey(10**6, 30), "300×, 150 MB")


@job
def mca_fit_weighted():
    """The same, weighted (the peer unweighted)"""
    return _mca_fit(survey(10**6, 30), "150×", sample_weight=weights(10**6))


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
    ours, theirs = fm.MCA().fit(table), prince.MCA(n_components=5).fit(table[:20_000])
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


@job
def famd_fit():
    """FAMD fit, 100k × (20 categorical + 20 numeric)"""
    table = mixed(100_000, 20, 20)
    return Race(
        lambda: fm.FAMD().fit(table),
        {"prince": lambda: prince.FAMD(n_components=5).fit(table)},
        "50×",
    )


@job
def mfa_fit():
    """MFA fit, 100k × 4 groups of 5 numbers"""
    table = numbers(100_000, 20)
    groups = {f"g{g}": list(table.columns[5 * g : 5 * g + 5]) for g in range(4)}
    peers = {"prince": lambda: prince.MFA(n_components=5).fit(table, groups=groups)}
    return Race(lambda: fm.MFA(groups=groups).fit(table), peers, "20×")


def _wide_pca(table, target):
    peers = {"scikit-learn, randomised": lambda: decomposition.PCA(5).fit(table)}
    return Race(lambda: fm.PCA(scale=False).fit(table), peers, target)


@job
def wide_pca_few_rows():
    """PCA fit, 500 × 20,000, exact"""
    return _wide_pca(measurements(500, 20_000), "2×")


@job
def wide_pca_both_many():
    """PCA fit, 10,000 × 5,000, 5 axes, converged"""
    return _wide_pca(measurements(10_000, 5000), "1×")


@job
def wide_pca_noise():
    """The same on pure noise, where the first peer is far from converged"""
    table = np.random.default_rng(0).normal(size=(10_000, 5000))
    race = _wide_pca(table, "1× the converged peer")
    race.peers["ARPACK"] = lambda: decomposition.PCA(5, svd_solver="arpack").fit(table)
    return race


@job
def wide_pca_every_eigenvalue():
    """PCA fit and every eigenvalue, 2,000 × 1,000"""
    table, exact = measurements(2000, 1000), decomposition.PCA(svd_solver="covariance_eigh")
    peers = {"scikit-learn, exact": lambda: exact.fit(table)}
    return Race(lambda: fm.PCA(scale=False).fit(table).eigenvalues_, peers, "1×")


def _sparse_ca(table):
    def peer():
        shares = table / table.sum()
        r, c = np.sqrt(shares.sum(axis=1)), np.sqrt(shares.sum(axis=0))
        scaled = (sparse.diags_array(1 / r) @ shares @ sparse.diags_array(1 / c)).tocsr()
        residuals = linalg.LinearOperator(
            table.shape,
            lambda v: scaled @ v.ravel() - r * (c @ v.ravel()),
            lambda u: scaled.T @ u.ravel() - c * (r @ u.ravel()),
        )
        return linalg.svds(residuals, 5, random_state=0)

    return Race(lambda: fm.CA().fit(table), {"`svds`": peer}, "1×, 1 GB")


@job
def wide_ca_sparse():
    """CA fit, sparse 100,000 × 50,000 with 5M cells"""
    return _sparse_ca(word_counts(100_000, 50_000, 5 * 10**6, topics=8))


@job
def wide_ca_noise():
    """The same on pure noise"""
    return _sparse_ca(word_counts(100_000, 50_000, 5 * 10**6, topics=1))


@job
def wide_mca():
    """MCA fit, 1M × 20 questions × 1,000 levels"""
    table = survey(10**6, 20, 1000)
    return Race(lambda: fm.MCA().fit(table), target="30 s, 2 GB")


@job
def wide_mca_noise():
    """The same on pure noise, 100 questions × 200 levels"""
    codes = np.random.default_rng(0).integers(200, size=(100, 10**6), dtype=np.int16)
    table = pd.DataFrame({q: pd.Categorical.from_codes(c, range(200)) for q, c in enumerate(codes)})
    return Race(lambda: fm.MCA().fit(table), target="30 s, 2 GB")
