"""Each case builds a pandas table of some rows, and a race whose own call takes any form of it."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fastcluster
import numpy as np
import pandas as pd
import prince
import scientisttools
from sklearn import decomposition, impute, pipeline, preprocessing

import factormap as fm
from benchmarks.harness import FOLDER, Race
from benchmarks.r import in_r
from benchmarks.sweep.ways import ARRAYS, DESKTOP, FRAMES, NUMBERS, PANDAS, TEXT, Way
from benchmarks.tables import measurements, survey, with_gaps

TALL = (1000, 100_000, 10**6)
MIDDLING = (1000, 20_000, 200_000)
SHORT = (100, 2000, 20_000)
ARRAY = {"NumPy": ARRAYS["NumPy"]}


class Case(NamedTuple):
    title: str
    build: Callable
    ways: dict[str, Way]
    sizes: tuple[int, int, int]


CASES = []


def case(title, build, ways=PANDAS, sizes=TALL, **arguments):
    CASES.append(Case(title, partial(build, **arguments), ways, sizes))


def numbers(rows, columns, seed=0):
    return pd.DataFrame(measurements(rows, columns, seed=seed)).add_prefix("x")


def mixed(rows, questions=10, columns=10):
    return survey(rows, questions).join(numbers(rows, columns))


def counts(rows, columns):
    return pd.DataFrame(
        1 + np.random.default_rng(0).poisson(np.exp(numbers(rows, columns) / 2))
    ).add_prefix("x")


def weights(rows):
    return np.random.default_rng(0).uniform(0.2, 3, rows)


def fits(table, **models):
    """Each peer's fit. scientisttools changes its input, so all get a copy that is not timed."""
    return {
        name.replace("_", "-"): partial(model.fit, table.copy()) for name, model in models.items()
    }


def later(prepare, use):
    """A peer whose preparation waits until it is run; the first run is not counted."""
    prepared = []

    def call():
        if not prepared:
            prepared.append(prepare())
            return call_timed(partial(use, prepared[0]))
        return use(prepared[0])

    return call


def call_timed(call):
    import time

    from benchmarks.harness import Seconds

    start = time.perf_counter()
    call()
    return Seconds(time.perf_counter() - start)


# Fits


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


def _groups(table):
    return {f"g{g}": list(table.columns[5 * g : 5 * g + 5]) for g in range(4)}


def mfa(rows, make, types):
    table = make(rows, 20)
    peers = {"prince": partial(prince.MFA(n_components=5).fit, table, groups=_groups(table))}
    peers |= fits(table, scientisttools=scientisttools.MFA(group=[5] * 4, type_group=[types] * 4))
    peers |= in_r(table, FactoMineR=f"MFA(d, rep(5, 4), rep('{types}', 4), graph=FALSE)")
    return table, Race(fm.MFA(groups=_groups(table)).fit, peers)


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


# Rows on the axes


def transform(rows, method, make, **peers):
    table = make(rows, 20)
    calls = {
        name.replace("_", "-"): later(
            partial(model.fit, table[:1000].copy()), lambda m: m.transform(table)
        )
        for name, model in peers.items()
    }
    return table, Race(method().fit(table).transform, calls)


def cloud(rows):
    table = survey(rows, 20)

    def peer(model):
        return model.row_coordinates(table), model.row_cosine_similarities(table)

    peers = {"prince": later(partial(prince.MCA(n_components=5).fit, table[:1000]), peer)}
    return table, Race(fm.MCA().fit(table).rows, peers)


def partial_rows(rows):
    table = numbers(rows, 20)
    fit = partial(prince.MFA(n_components=5).fit, table[:1000], groups=_groups(table))
    peers = {"prince": later(fit, lambda model: model.partial_row_coordinates(table))}
    return table, Race(fm.MFA(groups=_groups(table)).fit(table).partial_rows, peers)


def inverse(rows):
    table = numbers(rows, 20)
    ours, theirs = fm.PCA().fit(table), prince.PCA(n_components=5).fit(table[:1000])
    points = ours.transform(table)
    return points, Race(
        ours.inverse_transform, {"prince": lambda: theirs.inverse_transform(points.to_numpy())}
    )


def completed(rows):
    table = with_gaps(mixed(rows))
    return table, Race(fm.FAMD(missing="impute").fit(table[:1000]).complete)


def disjunctive(rows):
    table = survey(rows, 20)
    peers = {"pandas": partial(pd.get_dummies, table, dtype=int)}
    return table, Race(fm.disjunctive, peers | in_r(table, ade4="acm.disjonctif(d)"))


case(
    "MCA `transform`",
    transform,
    TEXT,
    method=fm.MCA,
    make=survey,
    prince=prince.MCA(n_components=5),
)
case(
    "PCA `transform`",
    transform,
    NUMBERS,
    method=fm.PCA,
    make=numbers,
    prince=prince.PCA(n_components=5),
    scikit_learn=pipeline.make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(5)),
)
case(
    "CA `transform`",
    transform,
    NUMBERS,
    method=fm.CA,
    make=counts,
    prince=prince.CA(n_components=5),
)
case(
    "FAMD `transform`",
    transform,
    TEXT,
    method=fm.FAMD,
    make=lambda rows, _: mixed(rows),
    prince=prince.FAMD(n_components=5),
)
case("MCA `rows`", cloud, TEXT)
case("MFA `partial_rows`", partial_rows, FRAMES)
case("PCA `inverse_transform`", inverse, PANDAS | ARRAYS)
case("FAMD `complete`", completed, TEXT, MIDDLING)
case("`disjunctive`", disjunctive, TEXT, MIDDLING)


# What follows a fit

FITTED = "m <- MCA(d, graph=FALSE)"


def after_mca(rows, use, peer=None, **in_python):
    table = survey(rows, 20)
    peers = in_r(table, FITTED, FactoMineR=peer) if peer else {}
    for name, call in in_python.items():
        peers[name] = later(partial(scientisttools.MCA().fit, table.copy()), call)
    return table, Race(partial(use, fm.MCA().fit(table)), peers)


def groups(rows):
    table = mixed(rows)
    peers = {"scientisttools": partial(scientisttools.catdes, table.copy(), "q0")}
    return table, Race(
        partial(fm.describe_groups, by="q0"), peers | in_r(table, FactoMineR="catdes(d, 1)")
    )


def rotation(columns):
    table = numbers(2000, columns)
    model = fm.PCA().fit(table)
    loadings = model.variables_.coordinates
    return table, Race(
        lambda _: fm.varimax(model),
        in_r(loadings, "d <- as.matrix(d)", stats="varimax(d, eps=1e-12)"),
    )


def ward(rows, columns):
    table = numbers(rows, columns)
    points = np.array(table, order="C")
    peers = {
        "fastcluster": partial(fastcluster.linkage_vector, points, "ward"),
        "fastcluster's matrix": partial(fastcluster.linkage, points, "ward"),
    }
    return table, Race(fm.ward, peers if rows <= 20_000 else {})


def written(name):
    return Path(FOLDER.name) / name


def round_trip(model, _):
    fm.save(model, written("model.zip"))
    return fm.load(written("model.zip"))


case(
    "`describe_axes`",
    after_mca,
    sizes=MIDDLING,
    use=lambda m, _: fm.describe_axes(m),
    peer="dimdesc(m, 1:5)",
)
case("`describe_groups`", groups, TEXT)
case(
    "`HCPC` with its description",
    after_mca,
    TEXT,
    (500, 5000, 50_000),
    use=lambda m, data: fm.HCPC(m).fit(data).describe(data),
    peer="HCPC(m, -1, graph=FALSE)",
)
case(
    "`ellipses`",
    after_mca,
    TEXT,
    use=lambda m, data: fm.ellipses(m, data, "q0", "confidence"),
    peer="coord.ellipse(cbind(d[1], m$ind$coord), bary=TRUE)",
)
case("`variances`", after_mca, TEXT, use=lambda m, data: fm.variances(m, data, ["q0", "q1"]))
case(
    "`class_specific`",
    after_mca,
    TEXT,
    use=lambda m, data: fm.class_specific(m, data, ("q0", "never")),
)
case("`with_supplementary`", after_mca, TEXT, use=lambda m, data: m.with_supplementary(data, []))
case(
    "`bootstrap`, 100 replicates",
    after_mca,
    TEXT,
    MIDDLING,
    use=lambda m, data: fm.bootstrap(m, data, 100),
)
case("`select_axes`", after_mca, use=lambda m, _: fm.select_axes(m))
case("`varimax`, by variables", rotation, sizes=(10, 100, 1000))
case("`ward`, 5 columns", ward, ARRAYS, (100, 10_000, 100_000), columns=5)
case("`ward`, 100 columns", ward, ARRAYS, (100, 1000, 10_000), columns=100)
case("`ward`, 5,000 columns", ward, ARRAYS, (20, 100, 1000), columns=5000)
case("`save` and `load`", after_mca, use=round_trip)
case(
    "`plot.rows`, to PNG",
    after_mca,
    TEXT,
    use=lambda m, data: fm.plot.rows(m, data).savefig(written("map.png")),
)
case(
    "`report`",
    after_mca,
    TEXT,
    MIDDLING,
    use=lambda m, data: fm.report(m, data, written("report.html")),
)
case(
    "`to_excel`",
    after_mca,
    sizes=SHORT,
    use=lambda m, data: fm.to_excel(m, data, written("tables.xlsx")),
)


# The command


def command(rows, method, make):
    def run(*arguments):
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    table = make(rows, 20)
    script = (
        "import sys, pandas, prince; table = pandas.read_csv(sys.argv[1], engine='pyarrow'); "
        f"print(prince.{method}(n_components=5).fit(table).eigenvalues_summary)"
    )
    peers = {
        "a prince script": later(partial(FRAMES["CSV"].make, table), partial(run, "-c", script))
    }
    return table, Race(partial(run, "-m", "factormap", method.lower()), peers)


CSV = {"CSV": Way(FRAMES["CSV"].make)}
case("`factormap mca` on a CSV", command, CSV, method="MCA", make=survey)
case("`factormap pca` on a CSV", command, CSV, method="PCA", make=numbers)
