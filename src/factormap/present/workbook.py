"""Every table of an analysis as an Excel workbook."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from factormap.cluster import labelling
from factormap.cluster.clustering import Classified, Clustering, clustering_of
from factormap.core.batch import Array
from factormap.errors import DataError
from factormap.files.output import WORKBOOK, writing
from factormap.inputs import as_table
from factormap.interpret.axes import contribution_table, describe_axes
from factormap.model.cloud import Cloud, Tables
from factormap.model.method import UnavailableError
from factormap.model.model import Fitted, Model, model_of
from factormap.present import inertia, xlsx
from factormap.present.naming import VARIABLES, Naming, keys_of
from factormap.present.tables import tables
from factormap.present.xlsx import MOST_ROWS
from factormap.sources.table import Table

MOST_MATRIX_ROWS = 1023
"""A larger matrix, such as a Burt table, is left out."""

Sheets = Iterator[tuple[str, pd.DataFrame | pd.Series]]


def to_excel(
    model: Fitted,
    X: Any,
    path: str | os.PathLike[str],
    *,
    supplementary: Any = None,
    clusters: Classified | None = None,
    sample_weight: Any = None,
) -> None:
    """Write a sheet of contents and notes, the `tables` that papers print, and then all others.

    Parameters
    ----------
    model : PCA, CA, MCA, FAMD or MFA
        A fitted model.
    X : table or None
        The rows that were fitted; those of weight zero are listed as supplementary. None leaves
        out the rows' tables.
    path : path
        The file to write, ending in ``.xlsx``. Only an earlier workbook, unedited, is replaced.
    supplementary : table, optional
        Further rows.
    clusters : HCPC, optional
        A fitted classification of the rows.
    sample_weight : array-like, optional
        The weights that were given to `fit`.
    """
    model = model_of(model)
    clusters = None if clusters is None else clustering_of(clusters, model)
    with writing(path, WORKBOOK, [X, supplementary]) as draft:
        if X is not None:
            X, sample_weight = model.rows.counted(X, sample_weight)
        details = [
            *_model_sheets(model),
            *_row_sheets(model, X, supplementary, clusters, sample_weight),
        ]
        if clusters is not None:
            details += _cluster_sheets(clusters.discreet() if X is None else clusters)
        # A detail that has a leading table's name has its numbers, in the form that programs read.
        leading, others = tables(model, X, clusters, sample_weight=sample_weight), dict(details)
        first, naming = {n: others.pop(n, own) for n, own in leading.items()}, Naming(model)
        parts = {
            heading: {
                title: _labelled(pd.DataFrame(own), naming) for title, own in sheets if len(own)
            }
            for heading, sheets in (("Tables", first.items()), ("Details", others.items()))
        }
        draft.write_bytes(xlsx.content(model.headline, model.notes, parts))


def _labelled(frame: pd.DataFrame, naming: Naming) -> pd.DataFrame:
    """With the wording beside the names of the variables, and of the levels, that have any."""
    if "label" in frame or not (keys := keys_of(frame.index)):
        return frame
    parts = []
    for i, title in enumerate(frame.index.names):
        parts.append(own := frame.index.get_level_values(i))
        if title in VARIABLES:
            texts = pd.Index([naming.full(name) for name, _ in keys], name="label")
        elif title == "level":
            texts = pd.Index([key[1] and naming.full(*key) for key in keys], name="level label")
        else:
            continue
        if texts.tolist() != [str(name) for name in own]:
            parts.append(texts)
    return frame.set_axis(pd.MultiIndex.from_arrays(parts))


def _cloud_sheets(name: str, cloud: Cloud, rows: Any = slice(None)) -> Sheets:
    for table in cloud.tables:
        yield f"{name} {table}", getattr(cloud, table).iloc[rows]


def _description_sheets(name: str, described: Tables) -> Sheets:
    for table in described.tables:
        yield f"{name} by {table}", getattr(described, table)


def _model_sheets(model: Model) -> Sheets:
    yield "eigenvalues", model.eigenvalues.rename_axis("axis")
    yield "inertia", inertia.parts(model)
    if (adjusted := inertia.adjusted_r2(model)) is not None:
        yield (
            "adjusted r2",
            pd.Series({"explained": adjusted}, name="adjusted_r2").rename_axis("part"),
        )
    for name in model.tables[1:]:
        try:
            table = model.table(name)
        except UnavailableError:
            continue
        if isinstance(table, Cloud):
            yield from _cloud_sheets(name, table)
        elif isinstance(table, dict):
            yield name, pd.concat(table, names=["group"])
        elif len(table) <= MOST_MATRIX_ROWS:
            yield name, table
    yield "main contributions", contribution_table(model)
    yield from _description_sheets("axes", describe_axes(model))
    yield "variable labels", pd.Series(model.variable_labels, name="label").rename_axis("variable")


def _row_sheets(
    model: Model, table: Table | None, others: Any, clusters: Clustering | None, weights: Any
) -> Sheets:
    supplementary: list[Cloud] = []
    if table is not None:
        _check_length(table, model.solution.margins.sample.rows)
        cloud = model.rows.active_cloud(table, weights)
        placed, masses = model.rows.fitted(table, weights)
        kept = slice(None) if placed.ignored is None else ~placed.ignored
        masses = masses[kept]
        yield from _cloud_sheets("rows", cloud, masses > 0)
        supplementary.append(_weightless(cloud, masses))
        if 0 < len(cloud) * len(model.method.views(model.fit)) <= MOST_ROWS:
            views = {group: own[kept] for group, own in model.rows.partial_points(table).items()}
            yield "partial rows", pd.concat(views, names=["group"])
        if clusters is not None:
            # Not `predict`: without consolidation, a row's cluster may not be the nearest.
            rows = clusters.model.rows
            labels = labelling.label(rows, table, clusters.labeller(), rows.ignoring(table))
            numbers = pd.DataFrame({"cluster": labels[kept]}, cloud.distances.index)
            if len(supplementary[0]):
                numbers["role"] = np.where(masses > 0, "active", "supplementary")
                numbers["role"] = numbers["role"].where(labels[kept] > 0)
            yield "rows clusters", numbers
            yield from _description_sheets("clusters", clusters.describe(table, weights))
    if others is not None:
        table = as_table(others, model.plan.columns, reread=True)
        _check_length(table)
        supplementary.append(model.rows.supplementary_cloud(table))
    for name in supplementary[0].tables if supplementary else []:
        yield (
            f"supplementary rows {name}",
            pd.concat([getattr(own, name) for own in supplementary if name in own.tables]),
        )


def _weightless(cloud: Cloud, masses: Array) -> Cloud:
    """The rows that have a place but no weight, with the tables of supplementary rows."""
    rows = (masses == 0) & cloud.distances.notna().to_numpy()
    names = [name for name in cloud.tables if name not in ("contributions", "within_inertia")]
    return Cloud("", **{name: getattr(cloud, name)[rows] for name in names})


def _cluster_sheets(clusters: Clustering) -> Sheets:
    yield "clusters", clusters.sizes.join(clusters.centers)
    for name in ("inertia", "paragons", "distinctive"):
        yield f"clusters {name}", clusters.table(name)


def _check_length(table: Table, fitted: int = 0) -> None:
    length = max(table.rows or 0, fitted)
    if table.distributed or length > MOST_ROWS:
        count = "on Spark" if table.distributed else f"{length:,}"
        raise DataError(
            f"An Excel sheet holds {MOST_ROWS:,} rows, and this table's are {count}. Pass None for "
            "the table (--no-excel-rows) to write the other sheets; `transform` (--coordinates) "
            "gives the rows."
        )
