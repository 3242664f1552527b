"""Tables laid out as the sheets of an Excel file."""

import io
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from factormap.errors import DataError

MOST_ROWS, MOST_COLUMNS, LONGEST_NAME = 1_048_575, 16_384, 31
HEADER = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4"}
SHORT = {
    "supplementary": "suppl.",
    "explanatory": "expl.",
    "standard": "std",
    "adjusted": "adj.",
    "coordinates": "coords",
}


def content(
    headline: str, notes: list[str], parts: dict[str, dict[str, pd.DataFrame]]
) -> memoryview:
    """The file's bytes: a sheet of contents and notes, then a sheet for each frame of each part."""
    # In memory, so that a full disk is met once, as an ordinary error.
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        _write_contents(book, headline, notes, parts)
        for frames in parts.values():
            for title, frame in frames.items():
                _write_table(book, title, frame)
    return file.getbuffer()


def _sheet_name(title: str) -> str:
    name = " ".join(title.replace("_", " ").split())
    if len(name) > LONGEST_NAME:
        name = " ".join(SHORT.get(word, word) for word in name.split())
    return name[:LONGEST_NAME].capitalize()


def _write_contents(book: Any, headline: str, notes: list[str], parts: dict[str, Any]) -> None:
    sheet, bold = book.add_worksheet("Contents"), book.add_format({"bold": True})
    sheet.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
    sheet.write_string(0, 0, headline, bold)
    for row, text in enumerate(notes, 1):
        sheet.write_string(row, 0, text)
    row = len(notes)
    for heading, titles in parts.items():
        sheet.write_string(row := row + 2, 0, heading, bold)
        for title in titles:
            link = f"internal:'{_sheet_name(title)}'!A1"
            sheet.write_url(row := row + 1, 0, link, string=title.replace("_", " ").capitalize())


def _number_format(title: str, name: object, column: pd.Series) -> str:
    largest = np.abs(column.to_numpy(float, na_value=0)).max()
    measure = name[0] if isinstance(name, tuple) else name
    if measure == "p_value":
        return "[<0.001]0.0E+00;0.000"
    if measure in ("percentage", "index") and title == "cluster_categories":
        return "0.0" if measure == "percentage" else "0"
    shares = any(word in f"{title} {measure}" for word in ("contribution", "share", "cumulative"))
    shares |= title.startswith("axis_")
    if shares and largest <= 1 + 1e-9:
        return "0.0%"
    if any(word in f"{title} {measure}" for word in ("cos2", "eta2")) and largest <= 1 + 1e-9:
        return "0.000"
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
        heading = ": ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        numeric = column.dtype.kind in "iuf" and j >= labels
        header = HEADER | {"align": "right" if numeric else "left"}
        sheet.write_string(0, j, heading, book.add_format(header))
        look = {"num_format": _number_format(title, name, column)} if numeric else {"align": "left"}
        style = book.add_format(look)
        longest = 10 if numeric else max(len(str(value)) for value in column.iloc[:1000])
        sheet.set_column(j, j, min(max(longest, len(heading)) + 3, 60))
        bound = np.inf if numeric else 1e15  # a longer label would lose its last digits
        for row, value in enumerate(column.tolist(), 1):
            # Never `write`, which would take text that starts with = for a formula.
            if isinstance(value, Real) and abs(float(value)) < bound:
                sheet.write_number(row, j, value, style)
            elif pd.notna(value) is not False:  # an array, if the value is a list
                sheet.write_string(row, j, str(value), style)
    sheet.freeze_panes(1, labels)
