"""A sheet of an Excel or OpenDocument workbook."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from factormap.data.files.grid import Grid
from factormap.data.files.layout import Record
from factormap.data.files.options import Options, option
from factormap.data.values import label
from factormap.errors import DataError, Note, listing, suggestion


class Sheet(Grid):
    """Cells become text, because a sheet mixes them: numbers typed as text, titles, totals."""

    def __init__(self, path: Path, options: Options) -> None:
        try:
            with CalamineWorkbook.from_path(path) as workbook:
                name, others = _choose(workbook, options.sheet)
                rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
        except CalamineError as error:
            raise DataError(f"Cannot read {path.name} as a workbook: {error}") from error
        mark = options.decimal or "."
        self._rows = [
            [cell if type(cell) is str else _text(cell, mark) for cell in row] for row in rows
        ]
        text = f"Read the sheet {name!r}. Choose {listing(others)} with {option('sheet')}."
        super().__init__(path, options, [Note(text)] if others else [])

    def records(self) -> Iterator[Record]:
        return (Record(line, line, row) for line, row in enumerate(self._rows, 1))

    def _raw_tables(self) -> Iterator[tuple[pa.Table, int]]:
        if body := self._rows[self.layout.start :]:
            columns = [pa.array(column, pa.string()) for column in zip(*body, strict=True)]
            yield pa.table(columns, self.layout.columns), 0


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
