"""A sheet of an Excel or OpenDocument workbook."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pyarrow as pa
from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from factormap.errors import DataError, Note, suggestion
from factormap.files.grid import Grid
from factormap.files.layout import Record
from factormap.files.options import Options, option
from factormap.sources.values import label

Area = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a first cell, and of a last."""
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Worksheet(Grid):
    """Cells become text, because a sheet mixes them: numbers typed as text, titles, totals."""

    def __init__(self, path: Path, options: Options) -> None:
        # Given an open file, calamine goes by the content and not by the name.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            name, others = _choose(workbook, options.sheet)
            try:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                merged = list(_spans(path, workbook.sheet_names.index(name)))
            rows = sheet.to_python(skip_empty_area=False)
        mark = options.decimal or "."
        self._rows = [
            [cell if type(cell) is str else _text(cell, mark) for cell in row] for row in rows
        ]
        # A title is known by being narrow, so cells spread sideways only under the header.
        self._spread([(first, (last[0], first[1])) for first, last in merged])
        text = (
            f"Read the sheet {name!r}, of {len(others) + 1}. Choose another with {option('sheet')}."
        )
        super().__init__(path, options, [Note(text)] if others else [])
        self._spread([area for area in merged if area[0][0] >= self.layout.start])

    def _spread(self, merged: list[Area]) -> None:
        """Give each cell of a merged area its value, except in a row that holds nothing else."""
        for (top, left), (bottom, right) in merged:
            for row in self._rows[top : bottom + 1]:
                if left < len(row) and (any(row[:left]) or any(row[right + 1 :])):
                    row[left : right + 1] = [self._rows[top][left]] * len(row[left : right + 1])

    def records(self) -> Iterator[Record]:
        return (Record(line, line, row) for line, row in enumerate(self._rows, 1))

    def _raw_tables(self) -> Iterator[tuple[pa.Table, int]]:
        if body := self._rows[self.layout.start :]:
            columns = [pa.array(column, pa.string()) for column in zip(*body, strict=True)]
            yield pa.table(columns, self.layout.columns), 0


def _spans(path: Path, sheet: int) -> Iterator[Area]:
    """The merged areas of an OpenDocument sheet, which calamine does not give."""

    def number(element: ElementTree.Element, name: str) -> int:
        return int(element.get(f"{TABLE}number-{name}", 1))

    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"-spanned" not in content:
        return
    i = 0
    for row in (
        ElementTree.fromstring(content)
        .findall(f"*/*/{TABLE}table")[sheet]
        .iter(f"{TABLE}table-row")
    ):
        j = 0
        for cell in row:
            height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
            if height * width > 1:
                yield (i, j), (i + height - 1, j + width - 1)
            j += number(cell, "columns-repeated")
        i += number(row, "rows-repeated")


def _choose(workbook: CalamineWorkbook, wanted: str | int | None) -> tuple[str, list[str]]:
    """The sheet to read, and the others that could have been meant."""
    names = workbook.sheet_names
    if wanted is None:
        shown = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ] or names
        sheets = (
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in shown
            if len(shown) > 1
        )
        # A cover sheet has its few lines in one column.
        first = next((s.name for s in sheets if s.height > 2 and s.width > 1), shown[0])
        return first, [name for name in shown if name != first]
    if wanted in names:
        return str(wanted), []
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1], []
    raise DataError(
        f"The workbook has no sheet {wanted!r} (numbers count from 1). {suggestion(wanted, names)}"
    )


def _text(cell: object, mark: str) -> str:
    """True numbers take the decimal mark of those typed as text, so one reading fits both."""
    if isinstance(cell, dt.timedelta):
        cell = cell / dt.timedelta(days=1)
    if not isinstance(cell, float):
        return label(cell)
    text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else repr(cell)
    if text[-4:-3] == ".":  # a true 1.234 must not pass for a thousand
        text += "0"
    return text.replace(".", mark)
