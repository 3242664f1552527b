"""The five methods, on shapes that vary."""

from functools import partial

import numpy as np
import pandas as pd
import prince
import scientisttools
from sklearn import decomposition, impute, pipeline, preprocessing

import factormap as fm
from benchmarks.harness import Race
from benchmarks.r import in_r
from benchmarks.sweep.cases import MIDDLING, SHORT, case, fits, four_groups
from benchmarks.sweep.ways import ARRAYS, DESKTOP, FRAMES, NUMBERS, TEXT
from benchmarks.tables import counts, mixed, numbers, survey, weights, with_gaps


def mca(rows, questions=20, levels=5, change=None, **arguments):
    table = survey(rows, questions, levels)
    table = change(table) if change else table
    peers = fits(table, prince=prince.MCA(n_components=5))
    if change is not with_gaps and levels * questions <= 500:
        peers |= fits(table, scientisttools=scientisttools.MCA())
        peers |= in_r(
            table, FactoMineR="MCA(d, graph=FALSE)", ade4="dudi.acm(d, scannf=FALSE, nf=5)"
        )
    return table, Race(fm.MCA(**arguments).fit, peers)


def weighted_mca(rows):
    table, given = survey(rows, 20), weights(rows)
    peers = fits(table, scientisttools=scientisttools.MCA(row_w=given.tolist()))
    peers |= in_r(
        table,
        "w <- runif(nrow(d))",
        FactoMineR="MCA(d, row.w=w, graph=FALSE)",
        ade4="dudi.acm(d, w, scannf=FALSE, nf=5)",
    )
    return table, Race(partial(fm.MCA().fit, sample_weight=given), peers)


def described_mca(rows):
    table = survey(rows, 60).join(with_gaps(numbers(rows, 20)))
    peers = {"prince, active only": partial(prince.MCA(n_components=5).fit, table.iloc[:, :20])}
    return table, Race(fm.MCA(supplementary=table.columns[20:]).fit, peers)


def binned_mca(rows):
    table = numbers(rows, 10)
    peers = {
        "prince": lambda: prince.MCA(n_components=5).fit(table.apply(pd.qcut, q=5, labels=False))
    }
    return table, Race(fm.MCA().fit, peers)


def joint_mca(rows):
    table = survey(rows, 10)
    return table, Race(
        fm.MCA(2, variant="joint").fit, in_r(table, ca="mjca(d, nd=2, lambda='JCA')")
    )


def pca(rows, columns=20, scale=False):
    table = numbers(rows, columns)
    model = decomposition.PCA(min(5, columns))
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), model) if scale else model
    peers = {"scikit-learn": partial(model.fit, np.array(table, order="C"))}
    if scale:
        peers |= fits(table, prince=prince.PCA(n_components=5), scientisttools=scientisttools.PCA())
        peers |= in_r(
            table, FactoMineR="PCA(d, graph=FALSE)", ade4="dudi.pca(d, scannf=FALSE, nf=5)"
        )
    return table, Race(fm.PCA(scale=scale).fit, peers)


def gappy_pca(rows):
    table = with_gaps(numbers(rows, 20))
    peer = pipeline.make_pipeline(
        impute.SimpleImputer(), preprocessing.StandardScaler(), decomposition.PCA(5)
    )
    return table, Race(fm.PCA().fit, fits(table, scikit_learn=peer))


def described_pca(rows):
    table, given = numbers(rows, 30).join(survey(rows, 10)), weights(rows)
    peers = in_r(
        table,
        "w <- runif(nrow(d))",
        FactoMineR="PCA(d, quanti.sup=21:30, quali.sup=31:40, row.w=w, graph=FALSE)",
    )
    return table, Race(
        partial(fm.PCA(supplementary=table.columns[20:]).fit, sample_weight=given), peers
    )


def pca_in_batches(rows):
    table = numbers(rows, 20)

    def batches(model, data):
        for part in np.array_split(data, 10):
            model.partial_fit(part)
        return model.singular_values_

    peers = {"scikit-learn": lambda: batches(decomposition.IncrementalPCA(5), table.to_numpy())}
    return table, Race(lambda data: batches(fm.PCA(scale=False), data), peers)


def ca(rows, columns=20):
    table = counts(rows, columns)
    peers = fits(table, prince=prince.CA(n_components=5), scientisttools=scientisttools.CA())
    peers |= in_r(table, FactoMineR="CA(d, graph=FALSE)", ade4="dudi.coa(d, scannf=FALSE, nf=5)")
    return table, Race(fm.CA().fit, peers)


def crossed_ca(rows):
    table = survey(rows, 2, 20)
    peers = {"prince": lambda: prince.CA(n_components=5).fit(pd.crosstab(table.q0, table.q1))}
    peers |= in_r(table, FactoMineR="CA(table(d), graph=FALSE)")
    return table, Race(fm.CA().fit, peers)


def famd(rows):
    table = mixed(rows)
    peers = fits(table, prince=prince.FAMD(n_components=5), scientisttools=scientisttools.FAMD())
    peers |= in_r(
        table, FactoMineR="FAMD(d, graph=FALSE)", ade4="dudi.hillsmith(d, scannf=FALSE, nf=5)"
    )
    return table, Race(fm.FAMD().fit, peers)


def mfa(rows, make, types):
    table = make(rows, 20)
    peers = {"prince": partial(prince.MFA(n_components=5).fit, table, groups=four_groups(table))}
    peers |= fits(table, scientisttools=scientisttools.MFA(group=[5] * 4, type_group=[types] * 4))
    peers |= in_r(table, FactoMineR=f"MFA(d, rep(5, 4), rep('{types}', 4), graph=FALSE)")
    return table, Race(fm.MFA(groups=four_groups(table)).fit, peers)


def imputed(rows, method, make, peer):
    table = with_gaps(make(rows, 10))
    return table, Race(method(missing="impute").fit, in_r(table, missMDA=f"{peer}(d, ncp=2)"))


case("MCA, 20 questions × 5 levels", mca, TEXT | ARRAYS | DESKTOP)
case("MCA, weighted", weighted_mca, TEXT)
case("MCA, 5% missing", mca, TEXT, change=with_gaps)
case("MCA, 5% missing, dropped casewise", mca, change=with_gaps, missing="drop")
case("MCA, sorted rows", mca, TEXT, change=lambda table: table.sort_values(list(table)))
case("MCA, 60 supplementary variables", described_mca, TEXT, MIDDLING)
case("MCA, 3 questions × 2 levels", mca, TEXT, questions=3, levels=2)
case("MCA, 1,000 questions × 2 levels", mca, TEXT, SHORT, questions=1000, levels=2)
case("MCA, 10 questions × 150 levels", mca, TEXT, MIDDLING, questions=10, levels=150)
case("MCA, 8 questions × 500 levels", mca, TEXT, (2000, 20_000, 200_000), questions=8, levels=500)
case("MCA of 10 numbers, binned", binned_mca, NUMBERS)
case("MCA, joint", joint_mca)
case(
    "MCA, imputed", imputed, sizes=(200, 5000, 50_000), method=fm.MCA, make=survey, peer="imputeMCA"
)
case("PCA, 20 columns", pca, NUMBERS | DESKTOP, scale=True)
case("PCA, 20 columns, unscaled", pca, ARRAYS)
case("PCA, 3 columns, unscaled", pca, ARRAYS, (1000, 10**6, 10**7), columns=3)
case("PCA, 200 columns, unscaled", pca, ARRAYS, MIDDLING, columns=200)
case("PCA, 1,000 columns, unscaled", pca, ARRAYS, SHORT, columns=1000)
case("PCA, 1,200 columns, unscaled", pca, ARRAYS, (1000, 3000, 30_000), columns=1200)
case("PCA, 1,000 columns", pca, NUMBERS, SHORT, columns=1000, scale=True)
case("PCA, 5% missing", gappy_pca, NUMBERS)
case("PCA, weighted, 20 supplementary variables", described_pca, TEXT)
case("PCA in 10 batches", pca_in_batches, ARRAYS)
case(
    "PCA, imputed",
    imputed,
    sizes=(200, 10_000, 100_000),
    method=fm.PCA,
    make=numbers,
    peer="imputePCA",
)
case("CA, 20 columns", ca, NUMBERS, (30, 100_000, 10**6))
case("CA, 500 columns", ca, NUMBERS, SHORT, columns=500)
case("CA of two categorical columns", crossed_ca, TEXT)
case("FAMD, 10 questions and 10 numbers", famd, TEXT)
case("MFA, 4 groups of 5 numbers", mfa, FRAMES, make=numbers, types="s")
case("MFA, 4 groups of 5 questions", mfa, TEXT, make=survey, types="n")
