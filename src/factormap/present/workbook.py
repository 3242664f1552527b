"""Every table of an analysis as an Excel workbook."""

import io
import os
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from python_calamine import CalamineError, CalamineWorkbook

from factormap.data.inputs import as_table
from factormap.data.output import replacing
from factormap.errors import DataError
from factormap.interpret.axes import contribution_table, describe_axes
from factormap.methods.base import Analysis
from factormap.present.destination import check_destination
from factormap.present.summary import clouds
from factormap.results.cloud import Cloud
from factormap.results.overview import headline

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
HEADER = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4"}
SHORT = {"supplementary": "suppl.", "standard": "std", "adjusted": "adj.", "coordinates": "coords"}
OWN_TABLES = [
    *["variable_contributions", "eta2", "eigenvectors", "score_coefficients", "correlation"],
    *["covariance", "descriptives", "burt", "chi2", "lg", "rv", "inertia_ratio"],
]

Sheets = Iterator[tuple[str, pd.DataFrame | pd.Series]]


def to_excel(
    model: Analysis,
    X: Any,
    path: str | os.PathLike[str],
    *,
    supplementary: Any = None,
    clusters: Any = None,
    sample_weight: Any = None,
) -> None:
    """Write a sheet for each table of a model, after a sheet of contents and notes.

    Parameters
    ----------
    X : table or None
        The rows that were fitted; those of weight zero are listed as supplementary. None leaves
        out the rows' tables.
    supplementary : table, optional
        Further rows.
    clusters : HCPC, optional
    """
    check_destination(path, "workbook", [".xlsx"], [X, supplementary])
    _check_replaceable(path)
    sheets = [*_model_sheets(model), *_row_sheets(model, X, supplementary, clusters, sample_weight)]
    frames = {title: pd.DataFrame(table) for title, table in sheets if len(table)}
    with replacing(path) as draft:
        # In memory, so that a full disk is met once, as an ordinary error.
        with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
            _write_contents(book, model, frames)
            for title, frame in frames.items():
                _write_table(book, title, frame)
        draft.write_bytes(content.getbuffer())


def _check_replaceable(path: str | os.PathLike[str]) -> None:
    """A frame does not say which file it was read from, so any other workbook may be the data."""
    if not (file := Path(path).expanduser()).is_file():
        return
    try:
        with CalamineWorkbook.from_path(file) as book:
            ours = {"Contents", "Eigenvalues"} <= set(book.sheet_names)
    except CalamineError:
        return
    if not ours:
        raise DataError(
            f"Writing {os.fspath(path)!r} would overwrite a workbook that factormap did not write, "
            "and which may hold the input. Choose another path, or delete that file first."
        )


def _cloud_sheets(name: str, cloud: Cloud, rows: Any = slice(None), but: str = "") -> Sheets:
    for table in cloud.tables:
        if table != but:
            yield f"{name} {table}", getattr(cloud, table).iloc[rows]


def _model_sheets(model: Analysis) -> Sheets:
    yield "eigenvalues", model.eigenvalues_.rename_axis("axis")
    for name, cloud in clouds(model).items():
        yield from _cloud_sheets(name, cloud)
    for name in OWN_TABLES:
        table = getattr(model, f"{name}_", None)
        if table is not None and len(table) < MOST_COLUMNS // 16:
            yield name, table
    if hasattr(model, "partial_axes_"):
        yield from _cloud_sheets("partial axes", model.partial_axes_)
        yield "partial categories", pd.concat(model.partial_categories_, names=["group"])
    yield "main contributions", contribution_table(model)
    described = describe_axes(model)
    for name in described.tables:
        yield f"axes by {name}", getattr(described, name)
    yield "variable labels", pd.Series(model.variable_labels_, name="label").rename_axis("variable")


def _row_sheets(model: Analysis, X: Any, others: Any, clusters: Any, sample_weight: Any) -> Sheets:
    placed: list[Cloud] = []
    if X is not None:
        data = as_table(X, model._plan.columns, reread=True)
        counts = model._as_counts(data, sample_weight)
        _check_rows(counts, model._solution.margins.sample.rows)
        masses = model._rows.fitted(counts, sample_weight if counts is data else None)[1]
        cloud = model.rows(data, sample_weight)
        yield from _cloud_sheets("rows", cloud, masses > 0)
        weightless = (masses == 0) & cloud.distances.notna().to_numpy()
        tables = [name for name in cloud.tables if name not in ("contributions", "within_inertia")]
        placed.append(Cloud("", **{name: getattr(cloud, name)[weightless] for name in tables}))
        if hasattr(model, "partial_rows") and len(cloud) * len(model.groups_) <= MOST_ROWS:
            yield "partial rows", pd.concat(model.partial_rows(data), names=["group"])
        if clusters is not None:
            yield (
                "rows clusters",
                pd.Series(clusters.predict(data), cloud.distances.index, name="cluster"),
            )
            described = clusters.describe(data, sample_weight)
            yield from (
                (f"clusters by {name}", getattr(described, name)) for name in described.tables
            )
    if others is not None:
        _check_rows(table := as_table(others, model._plan.columns, reread=True), 0)
        placed.append(model.project(table))
    for name in placed[0].tables if placed else []:
        yield f"supplementary rows {name}", pd.concat([getattr(own, name) for own in placed])
    if clusters is not None:
        yield "clusters", clusters.sizes_.join(clusters.centers_)
        for name in ("inertia", "paragons", "distinctive"):
            yield f"clusters {name}", getattr(clusters, f"{name}_")


def _check_rows(table: Any, fitted: int) -> None:
    if table.distributed or max(table.rows or 0, fitted) > MOST_ROWS:
        count = "on Spark" if table.distributed else f"{max(table.rows or 0, fitted):,}"
        raise DataError(
            f"An Excel sheet holds {MOST_ROWS:,} rows, and this table's are {count}. Pass None for "
            "the table (--no-excel-rows) to write the other sheets; `transform` (--coordinates) "
            "gives the rows."
        )


def _sheet_name(title: str) -> str:
    words = title.replace("_", " ").split()
    short = " ".join(SHORT.get(word, word) for word in words)
    name = " ".join(words) if len(" ".join(words)) <= 31 else short
    return name[:31].capitalize()


def _write_contents(book: Any, model: Analysis, frames: dict[str, pd.DataFrame]) -> None:
    sheet, bold = book.add_worksheet("Contents"), book.add_format({"bold": True})
    sheet.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
    sheet.write_string(0, 0, headline(type(model).__name__, model._solution), bold)
    for row, text in enumerate(model.notes_, 1):
        sheet.write_string(row, 0, text)
    sheet.write_string(top := len(model.notes_) + 2, 0, "Sheets", bold)
    for row, title in enumerate(frames, top + 1):
        link = f"internal:'{_sheet_name(title)}'!A1"
        sheet.write_url(row, 0, link, string=title.replace("_", " ").capitalize())


def _number_format(title: str, name: object, column: pd.Series) -> str:
    largest = np.abs(column.to_numpy(float, na_value=0)).max()
    if name == "p_value":
        return "[<0.001]0.0E+00;0.000"
    if (
        any(word in f"{title} {name}" for word in ("contribution", "share", "cumulative"))
        and largest <= 1 + 1e-9
    ):
        return "0.0%"
    if (column.dropna() % 1 == 0).all() and largest < 1e15:
        return "#,##0"
    return "#,##0.000" if 0.01 <= largest < 1e9 else "0.000E+00"


def _write_table(book: Any, title: str, frame: pd.DataFrame) -> None:
    if len(frame) > MOST_ROWS or frame.shape[1] + frame.index.nlevels > MOST_COLUMNS:
        raise DataError(
            f"The table of {title} is {len(frame):,} × {frame.shape[1]:,}: too large for Excel."
        )
    sheet, labels = book.add_worksheet(_sheet_name(title)), frame.index.nlevels
    columns = [
        (name or "", pd.Series(frame.index.get_level_values(i)))
        for i, name in enumerate(frame.index.names)
    ]
    columns += list(frame.items())
    for j, (name, column) in enumerate(columns):
        heading = ": ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        numeric = column.dtype.kind in "iuf" and j >= labels
        sheet.write_string(
            0, j, heading, book.add_format(HEADER | {"align": "right" if numeric else "left"})
        )
        style = book.add_format(
            {"num_format": _number_format(title, name, column)} if numeric else {"align": "left"}
        )
        longest = 10 if numeric else max(len(str(value)) for value in column.iloc[:1000])
        sheet.set_column(j, j, min(max(longest, len(heading)) + 3, 60))
        for row, value in enumerate(column.tolist(), 1):
            # Never `write`, which would take text that starts with = for a formula.
            if isinstance(value, Real) and abs(float(value)) < (np.inf if numeric else 1e15):
                sheet.write_number(row, j, value, style)
            elif pd.notna(value) is not False:
                sheet.write_string(row, j, str(value), style)
    sheet.freeze_panes(1, labels)
