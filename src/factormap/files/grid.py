"""The rows of a table in a grid of text cells, without its empty rows and its footer."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import Array
from factormap.errors import DataError, Note, listing, plural
from factormap.files import cells
from factormap.files.layout import Layout, RaggedError, Record
from factormap.files.options import Options, option
from factormap.files.totals import LAST_ROWS, find_totals, footer_kind

SHORT_TABLE = 1024
"""A table of no more rows than this is held whole until its last row has been judged."""


class Grid(ABC):
    """Rows of text cells, from a delimited file or a sheet."""

    usual_mark: str | None = "."
    """The decimal mark to assume for 1.234, where nothing else in the file tells."""
    quotes_text = False
    """Whether gaps come as `cells.BARE_NA`, so that any other NA among text is a level."""

    def __init__(self, path: Path, options: Options, notes: list[Note]) -> None:
        self.path, self.options = path, options
        try:
            self.layout = Layout(self.records(), path.name, options)
        except RaggedError as error:
            raise self._ragged(error.record, error.width) from None
        self.notes = notes + self.layout.notes
        unused = set(self.layout.unused)
        self.names = [name for j, name in enumerate(self.layout.columns) if j not in unused]
        self.dropped: dict[str, int] = {}
        """The rows that the last whole pass skipped, by reason."""

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """Every row from the first, slowly. This serves the first lines, and messages."""

    @abstractmethod
    def _raw_tables(self) -> Iterator[tuple[pa.Table, int]]:
        """The rows under the header, quickly, with counts of the ragged rows passed over."""

    def _data(self) -> Iterator[Record]:
        return (r for r in self.records() if r.line > self.layout.start and not r.blank)

    def _at(self, line: int) -> str:
        return f"{self.path.name}, line {line:,}"

    def place(self, name: str, value: str) -> str:
        """Where a value first stands, for a message."""
        j = self.layout.columns.index(name)
        found = (r for r in self._data() if len(r.cells) > j and r.cells[j].strip() == value)
        return f"{next((self._at(r.line) for r in found), self.path.name)}, column {name!r}"

    def _ragged(self, record: Record, width: int) -> DataError:
        return DataError(
            f"{self._at(record.line)}: {plural(len(record.cells), 'cell')} "
            f"({listing(record.cells, 3)}), where the other lines have {width}. Correct the line, "
            f"or pass {option('delimiter')} if the separator was mistaken, {option('skip')} for "
            f"lines above the header, or {option('skip_footer')} for lines under the table."
        )

    def tables(self) -> Iterator[pa.Table]:
        """The rows of the table proper. The last are held back until it is known what they are."""
        footer, dropped, ragged = self.options.skip_footer or 0, Counter[str](), 0
        held, head, held_back = None, None, footer + LAST_ROWS
        for raw, passed in self._raw_tables():
            ragged += passed
            if ragged > footer:
                self._check_widths(footer)
            table = self._without_unused(self._without_filler(raw, dropped))
            held = table if held is None else pa.concat_tables([held, table])
            head = held if head is None or head.num_rows < 3 else head
            if held.num_rows > SHORT_TABLE + held_back:
                yield held[:-held_back]
                held = held[-held_back:]
        if ragged:
            self._check_widths(footer)
        if held is not None and head is not None:
            if self.options.skip_footer is None:
                self._check_last_rows(held, head)
            # The footer's ragged rows are already gone.
            yield held[: max(0, held.num_rows - (footer - ragged))]
        self.dropped = dropped

    def _check_widths(self, footer: int) -> None:
        """Refuse a ragged row above the footer."""
        waiting: deque[Record] = deque()
        for record in self._data():
            waiting.append(record)
            if len(waiting) > footer and len((due := waiting.popleft()).cells) != self.layout.width:
                raise self._ragged(due, self.layout.width)

    def _without_filler(self, table: pa.Table, dropped: Counter[str]) -> pa.Table:
        """Skip the empty rows, and the header where it is repeated."""
        width = self.layout.width
        fillers = [("empty row", [""] * width)]
        fillers += [
            ("repeated header", row) for row in self.layout.headers if len(row) == width > 1
        ]
        first = pc.utf8_trim_whitespace(table.column(0))  # it nearly always settles the matter
        kept = np.ones(table.num_rows, bool)
        for reason, row in fillers:
            candidates = np.flatnonzero(np.asarray(pc.equal(first, row[0].strip())))
            if (found := _equal_rows(table, candidates, row)).size:
                dropped[reason] += found.size
                kept[found] = False
        return table if kept.all() else table.filter(kept)

    def _without_unused(self, table: pa.Table) -> pa.Table:
        unused = {j: self.layout.columns[j] for j in self.layout.unused}
        for j, name in unused.items():
            if values := cells.tidy(pc.unique(table.column(j))).drop_null().to_pylist():
                raise DataError(
                    f"{self.place(name, values[0])}: {values[0]!r} stands in a column that has "
                    "no name. Name the column, or clear the cell."
                )
        return table.drop_columns(list(unused.values()))

    def check_totals(self, head: pa.Table) -> None:
        """Refuse totals above the foot. A table that has subtotals shows one in its first rows."""
        if self.options.skip_footer != 0 and (found := find_totals(head)):
            j, label = found
            raise DataError(
                f"{self.place(self.names[j], label)}: {label!r} seems to mark a row of totals, so "
                "other rows would count twice. Delete the totals and subtotals, or keep them "
                f"with {option('skip_footer', 0)}."
            )

    def _check_last_rows(self, tail: pa.Table, head: pa.Table) -> None:
        """Refuse a row of totals or a remark, which would otherwise be analysed as data."""
        rows = [
            [cell.strip().strip("\u200b") for cell in row.values()]
            for row in tail[-LAST_ROWS:].to_pylist()
        ]
        whole = tail.num_rows == head.num_rows
        for i, row in enumerate(rows):
            below = rows[i + 1 :]
            if kind := footer_kind(row, head, last=whole and not below):
                footer = len(below) + 1
                record = deque(self._data(), footer)[0]
                # Skipping up to this row would also drop any data under it.
                skip = f"Leave it out with {option('skip_footer', footer)}"
                remedy = "Delete the line" if any(map(all, below)) else skip
                raise DataError(
                    f"{self._at(record.line)}: {listing(filter(None, row), 3)} looks like {kind}, "
                    f"not like data. {remedy}, or keep it with {option('skip_footer', 0)}."
                )


def _equal_rows(table: pa.Table, rows: Array, wanted: list[str]) -> Array:
    """Those of the rows that hold the wanted cells, padding aside."""
    for j, cell in enumerate(wanted):
        if not rows.size:
            break
        trimmed = pc.utf8_trim_whitespace(table.column(j).take(rows))
        rows = rows[np.asarray(pc.equal(trimmed, cell.strip()))]
    return rows
