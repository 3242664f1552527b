"""Rows on the axes, and back."""

from functools import partial

import pandas as pd
import prince
from sklearn import decomposition, pipeline, preprocessing

import factormap as fm
from benchmarks.harness import Race
from benchmarks.r import in_r
from benchmarks.sweep.cases import MIDDLING, case, fits, four_groups, later
from benchmarks.sweep.ways import ARRAYS, FRAMES, NUMBERS, PANDAS, TEXT
from benchmarks.tables import counts, mixed, numbers, survey, with_gaps


def transform(rows, method, make, **peers):
    table = make(rows, 20)

    def use(model):
        return (getattr(model, "transform", None) or model.row_coordinates)(table)

    calls = {name: later(fit, use) for name, fit in fits(table[:1000], **peers).items()}
    return table, Race(method().fit(table).transform, calls)


def cloud(rows):
    table = survey(rows, 20)

    def peer(model):
        return model.row_coordinates(table), model.row_cosine_similarities(table)

    peers = {"prince": later(partial(prince.MCA(n_components=5).fit, table[:1000]), peer)}
    return table, Race(fm.MCA().fit(table).rows, peers)


def partial_rows(rows):
    table = numbers(rows, 20)
    fit = partial(prince.MFA(n_components=5).fit, table[:1000], groups=four_groups(table))
    peers = {"prince": later(fit, lambda model: model.partial_row_coordinates(table))}
    return table, Race(fm.MFA(groups=four_groups(table)).fit(table).partial_rows, peers)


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
    peers = {"`get_dummies`": partial(pd.get_dummies, table, dtype=int)}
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
