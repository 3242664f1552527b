"""Format 2: every key of a saved model, and the field that holds it. The manual says what each is.

The keys are the format, and never change: a field that is renamed becomes `key=(field, shape)`.
A new key needs only a line here, and a default for its field.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from factormap.cluster.clustering import Choices, Clustering
from factormap.cluster.partition import Examples
from factormap.coding.bins import Bins
from factormap.coding.codebook import Codebook
from factormap.coding.crosstab import Crosstab
from factormap.coding.kinds import Column
from factormap.coding.multiple import Question
from factormap.coding.plan import Plan, Variables
from factormap.coding.selection import Selection
from factormap.coding.settings import Settings
from factormap.core.covariance import Margins
from factormap.core.imputation import Imputer
from factormap.core.mapping import LinearMap
from factormap.core.moments import Moments, Sample
from factormap.errors import Note
from factormap.methods import METHODS, method_of
from factormap.methods.class_specific import ClassSpecific
from factormap.methods.joint import Refit
from factormap.methods.mfa import GroupLinks
from factormap.model.constraints import Constraint
from factormap.model.method import Method
from factormap.model.model import Model
from factormap.model.roles import Columns, Role
from factormap.model.solution import Solution
from factormap.sources.values import Type
from factormap.storage.shapes import (
    FLAG,
    NUMBER,
    TEXT,
    VALUE,
    WHOLE,
    UnknownKeyError,
    apart,
    array,
    by_name,
    converted,
    floats,
    many,
    never_written,
    one_of,
    optional,
    record,
    require,
    row,
)
from factormap.storage.withholding import Withheld

VERSION = 2
SUBCLOUD = "class-specific MCA"


@dataclass(frozen=True)
class Saved:
    """A result, and what its estimator adds to it."""

    result: Model | Clustering
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """The estimator's, which may have been set since the fit."""
    output: str | None = None
    refits: tuple[str, Mapping[str, Any]] | None = None
    """For an HCPC that fits its own analysis, the method and the arguments of that."""


def _name(method: Method) -> str:
    return SUBCLOUD if isinstance(method, ClassSpecific) else method.name


def _model(method: str, arguments: dict[str, Any], **parts: Any) -> Model:
    solution, moments = parts["solved"], parts["moments"]
    require(solution or moments, "it has neither axes nor moments")
    require(not moments or len(moments.cross) <= len(moments.keys), "the products lack columns")
    if solution:
        require(len(solution.axes) == len(solution.columns.active), "the axes lack columns")
        require(0 < solution.count <= len(solution.eigenvalues), "the axes lack eigenvalues")
    if method == SUBCLOUD:  # its columns have kept their roles and their metric
        return Model(ClassSpecific.of(arguments | {"whole": solution}), arguments, **parts)
    if method not in METHODS:
        raise UnknownKeyError(method)
    return Model(method_of(method, arguments), arguments, **parts)


# How a table is read

NAME, NAMES, TEXTS = VALUE, many(VALUE), many(TEXT)
TYPE = converted(TEXT, str, Type)
NOTES = many(record(Note, text=TEXT, warns=FLAG))
VARIABLES = record(Variables, numbers=NAMES, categoricals=NAMES)
CODEBOOK = record(
    Codebook,
    labels=by_name(TEXT),
    merge=by_name(by_name(TEXTS)),
    order=by_name(TEXTS),
    non_answers=VALUE,
    scores=by_name(by_name(NUMBER)),
    headings=by_name(NAMES),
    multiple=by_name(VALUE),
    codes=by_name(by_name(NUMBER)),
)
QUESTION = record(
    Question,
    name=NAME,
    columns=NAMES,
    separator=optional(TEXT),
    items=by_name(optional(TEXTS)),
    non_answers=TEXTS,
)
ROWS = record(Selection, levels=by_name(TEXTS), labels=NAMES, index=NAME, positions=many(WHOLE))
ARGUMENTS = by_name(VALUE, codebook=one_of(codebook=(Codebook, CODEBOOK), value=(object, VALUE)))
SETTINGS = record(
    Settings,
    takes_numbers=FLAG,
    takes_categories=FLAG,
    active=optional(NAMES),
    supplementary=NAMES,
    explanatory=NAMES,
    given=NAMES,
    ignore=NAMES,
    index=NAME,
    categorical=NAMES,
    numeric=NAMES,
    weights=NAME,
    missing=TEXT,
    passive=by_name(TEXTS),
    min_share=NUMBER,
    column_weights=by_name(NUMBER),
    bin_count=WHOLE,
    bins=by_name(VALUE),
    counts=FLAG,
    cross=NAMES,
    tallied=FLAG,
    subset=optional(NAMES),
    groups=by_name(NAMES),
    group_types=by_name(TEXT),
    codebook=CODEBOOK,
    questions=by_name(QUESTION),
    supplementary_rows=ROWS,
    ignore_rows=ROWS,
    pool=FLAG,
    base=optional(NUMBER),
)
CODING = record(
    Plan,
    settings=SETTINGS,
    columns=NAMES,
    named=FLAG,
    active=VARIABLES,
    covariates=VARIABLES,
    supplementary=VARIABLES,
    index=NAME,
    bins=by_name(record(Bins, cuts=floats(None), labels=TEXTS, type=TYPE, zone=optional(TEXT))),
    orders=by_name(TEXTS),
    types=by_name(TYPE),
    guesses=many(record(Column, name=NAME, type=TYPE, active=FLAG, named=FLAG)),
    notes=NOTES,
    counts=NAMES,
    titles=by_name(VALUE),
    codes=by_name(by_name(NUMBER)),
    keeps_blanks=FLAG,
    non_answers=by_name(TEXTS),
    size=optional(NUMBER),
    inert=NAMES,
    masses=many(by_name(NUMBER)),
)

# The sums over its rows

KEYS, BY_COLUMN = many(row(NAME, optional(TEXT)), "columns"), floats("columns")
SAMPLE = record(Sample, rows=WHOLE, weight=NUMBER, squared_weight=NUMBER, left_out=by_name(WHOLE))
sums = partial(
    record,
    sample=SAMPLE,
    columns=("keys", KEYS),
    shift=BY_COLUMN,
    tallies=BY_COLUMN,
    sums=BY_COLUMN,
    squares=BY_COLUMN,
    products=("cross", floats(None, "columns")),
)
PART = apart(sums(Moments))
MOMENTS = one_of(
    withheld=(Withheld, sums(Withheld, because_of=("telling", NAMES))),
    # Only format 1 has `absent`.
    whole=(Moments, sums(Moments, squared=optional(PART), absent=never_written(by_name(PART)))),
)
CROSSTAB = record(
    Crosstab,
    names=row(NAME, NAME),
    levels=row(TEXTS, TEXTS),
    cells=array(np.intp, None, "cells"),
    counts=floats("cells"),
    squares=floats("cells"),
    incomplete=WHOLE,
    whole=FLAG,
    reading=SETTINGS,
)

# Its axes

ON_AXES = floats("columns", "axes")
MARGINS = record(
    Margins,
    sample=SAMPLE,
    columns=("keys", KEYS),
    shift=BY_COLUMN,
    centre=BY_COLUMN,
    variance=BY_COLUMN,
    tallies=BY_COLUMN,
    effects=optional(floats(None, "columns")),
)
MAP = record(
    LinearMap,
    columns=array(np.intp, None, below="columns"),
    matrix=floats(None, "active columns"),
    keeps=FLAG,
)
IMPUTER = record(
    Imputer,
    columns=("keys", KEYS),
    shift=BY_COLUMN,
    centre=BY_COLUMN,
    coefficients=ON_AXES,
    loadings=ON_AXES,
    bounded=FLAG,
)
GROUPS = record(
    GroupLinks,
    first_eigenvalues=floats("groups"),
    lg=floats("groups", "groups"),
    axis_counts=array(np.intp, "groups"),
    axis_inertias=floats("partial axes"),
    axis_correlations=floats("partial axes", "axes"),
    partial_variances=floats("active groups", "axes"),
    partial_categories=floats("active groups", None, "axes"),
)
JOINT = record(
    Refit, roots=floats("axes"), total=NUMBER, norms=floats("active columns"), explained=NUMBER
)
SOLUTION = record(
    Solution,
    columns=record(
        Columns,
        margins=MARGINS,
        roles=array(np.int8, "columns", below=len(Role)),
        order=array(np.intp, None, below="columns"),
    ),
    scale=BY_COLUMN,
    weight=BY_COLUMN,
    size=NUMBER,
    ddof=WHOLE,
    eigenvalues=floats(None),
    complete=FLAG,
    axes=floats("active columns", "axes"),
    spreads=floats("axes"),
    covariances=ON_AXES,
    correlations=ON_AXES,
    norms=BY_COLUMN,
    increments=optional(ON_AXES),
    constraint=optional(
        record(
            Constraint,
            residual=optional(MAP),
            fit=optional(MAP),
            variances=floats(None, "active columns"),
            ranks=row(WHOLE, WHOLE),
        )
    ),
    notes=NOTES,
    imputer=optional(apart(IMPUTER)),
    completed=optional(floats("active columns", "active columns")),
    details=optional(one_of(groups=(GroupLinks, GROUPS), joint=(Refit, JOINT))),
)
ANALYSIS = record(
    _model,
    method=converted(TEXT, _name, str),
    arguments=ARGUMENTS,
    coding=("plan", CODING),
    moments=optional(MOMENTS),
    crosstab=("crossing", optional(CROSSTAB)),
    solution=("solved", optional(SOLUTION)),
)

# Its clusters

EXAMPLES = apart(
    record(
        Examples, labels=many(VALUE, "rows"), clusters=array(np.intp, "rows"), scores=floats("rows")
    )
)
CLUSTERS = record(
    Clustering,
    analysis=("model", ANALYSIS),
    choices=record(
        Choices,
        n_clusters=optional(WHOLE),
        min_clusters=WHOLE,
        max_clusters=WHOLE,
        consolidate=VALUE,
        n_axes=optional(WHOLE),
    ),
    linkage=floats("merges", None),
    heights=floats("merges"),
    suggested=WHOLE,
    centres=floats("clusters", "axes"),
    rows=array(int, "clusters"),
    weights=floats("clusters"),
    total_inertia=NUMBER,
    moved=("n_moved", WHOLE),
    labels=("consolidated", array(np.intp, "leaves")),
    tree_labels=("cut", array(np.intp, "leaves")),
    notes=TEXTS,
    names=by_name(TEXT),
    branches=optional(array(np.intp, "clusters")),
    examples=optional(row(EXAMPLES, EXAMPLES)),
    # The cells of the grid serve only to label the table that was fitted, which a file lacks.
    grid_level=(
        "grid",
        optional(converted(WHOLE, lambda grid: grid[0], lambda k: (k, np.empty(0, np.uint64)))),
    ),
    strays=optional(row(array(np.uint64, "strays"), array(np.intp, "strays"))),
)

DOCUMENT = record(
    Saved,
    result=one_of(analysis=(Model, ANALYSIS), clusters=(Clustering, CLUSTERS)),
    arguments=ARGUMENTS,
    output=optional(TEXT),
    refits=optional(row(TEXT, ARGUMENTS)),
)
"""Beside these keys are "format" and "version"."""
