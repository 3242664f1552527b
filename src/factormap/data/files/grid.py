"""Where the table lies in a grid of text cells: under its titles, above its totals and notes."""

import re
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factormap.data.files import cells
from factormap.data.files.options import MOST_COLUMNS, Options, option
from factormap.data.values import NUMBER
from factormap.errors import DataError, Note, listing, plural

TOTALS = re.compile(
    r"((grand |sub)?totals?|totale|totaux|sum|summe|somme|gesamt\w*|insgesamt|ensemble"
    r"|mean|mittelwert)( \w+)?:?",
    re.IGNORECASE,
)
REMARK = re.compile(
    r"[*#©]|n ?=|base ?:|(source|note|quelle|anmerkung|champ|lecture|exported|generated)s?\b",
    re.IGNORECASE,
)
TOP = 60
"""The filled rows from which the header and the width are judged."""


class Record(NamedTuple):
    """A row of cells, and the first and last of the lines that hold it."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [j for j, cell in enumerate(self.cells) if cell.strip()]


class Grid(ABC):
    """Rows of text cells, from a delimited file or a sheet."""

    usual_mark: str | None = "."
    """The decimal mark to assume for 1.234, where nothing else in the file tells."""

    def __init__(self, path: Path, options: Options, notes: list[Note]) -> None:
        self.path, self.options, self.notes = path, options, notes
        self.dropped: dict[str, int] = {}
        """The rows that the last whole pass skipped, by reason."""
        records = (record for record in self.records() if record.line > (options.skip or 0))
        top = list(islice((record for record in records if record.filled), TOP))
        if len(top) < TOP and options.skip_footer:  # a footer must not outvote a short table
            top = top[: max(1, len(top) - options.skip_footer)]
        if not top:
            raise DataError(
                f"{path.name} holds no table: it is "
                f"empty{' past the skipped lines' * bool(options.skip)}."
            )
        titles = 0 if options.skip is not None else self._count_titles(top)
        if titles:
            texts = [next(filter(str.strip, record.cells)) for record in top[:titles]]
            notes.append(
                Note(f"Skipped {plural(titles, 'line')} above the header: {listing(texts)}.")
            )
        first, body = top[titles], top[titles + (options.header is not False) :]
        self.header = [] if options.header is False else first.cells
        self.start = first.line - 1 if options.header is False else first.last_line
        """The number of lines before the first row of data."""
        self.width = _usual_width(body or [first])
        if self.width > MOST_COLUMNS:
            raise DataError(
                f"{path.name} has {self.width:,} columns, past the limit of {MOST_COLUMNS:,} from "
                f"column {first.cells[min(MOST_COLUMNS, len(first.cells) - 1)]!r} on."
            )
        self.unused: list[int] = []
        """Columns with neither a name nor, in the first rows, a value."""
        self.index: list[str] = []
        """The first column, if it has no name: a saved index."""
        self.columns = self._name_columns(first, body, titles > 0)

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """Every row from the first, slowly. This serves the first lines, and messages."""

    @abstractmethod
    def _raw_tables(self) -> Iterator[tuple[pa.Table, int]]:
        """The rows under the header, quickly, with counts of the ragged rows passed over."""

    def _count_titles(self, top: list[Record]) -> int:
        """A title fills few of the columns that the rows under it use, or has other columns."""
        body = top[len(top) // 2 :] if len(top) > 3 else top[-1:]
        width, used = _usual_width(body), {j for record in body for j in record.filled}
        for count, record in enumerate(top[:-1]):
            filled = record.filled
            all_but_index = used - set(filled) <= {min(used)} and len(record.cells) == width
            few = len(filled) <= max(1, len(used) // 3) and len(used) > 1
            prose = all(cell.startswith(" ") for cell in record.cells[1:])
            short = len(record.cells) < width and (prose or len(record.cells) <= width // 2)
            if all_but_index or not (few or short):
                return count
        return 0

    def _name_columns(self, first: Record, body: list[Record], titled: bool) -> list[str]:
        names = [" ".join(normalize("NFC", cell).split()) for cell in self.header]
        if not self.header:
            return [f"column{j + 1}" for j in range(self.width)]
        body = [record for record in body if len(record.cells) == self.width]
        used = {j for record in body for j in record.filled}
        # R gives the column of row names no cell in the header.
        if len(names) == self.width - 1 and self.width - 1 in used:
            if len({record.cells[0] for record in body}) < len(body):
                raise self.ragged(first, self.width)
            names.insert(0, "")
        if any(names[self.width :]) or used - set(range(len(names))):
            raise self.ragged(body[0] if body else first, len(names))
        names = (names + [""] * self.width)[: self.width]
        unnamed = [j + 1 for j in sorted(used)[1:] if not names[j]]
        if unnamed and self.options.skip is None and self.options.header is None:
            raise DataError(
                f"{self.path.name}, line {first.line}: the header has no name for column "
                f"{listing(unnamed)}. If this line is a title, pass "
                f"{option('skip', first.last_line)}; "
                f"if it is the header, name those columns or pass {option('header', True)}."
            )
        if self.options.header is None and body and _looks_like_data(names, body[0].cells, titled):
            above = f" For one column with decimal commas, pass {option('delimiter', ';')}."
            raise DataError(
                f"{self.path.name}, line {first.line}: the header ({listing(names)}) looks like "
                f"data. Pass {option('header', False)}, or {option('header', True)} if it is not."
                f"{above if titled else ''}"
            )
        self.unused = [j for j, name in enumerate(names) if not name and j not in used]
        self.index = [f"Unnamed: {j}" for j in sorted(used)[:1] if not names[j]]
        return [name or f"Unnamed: {j}" for j, name in enumerate(names)]

    @property
    def names(self) -> list[str]:
        unused = set(self.unused)
        return [name for j, name in enumerate(self.columns) if j not in unused]

    def ragged(self, record: Record, width: int) -> DataError:
        return DataError(
            f"{self.path.name}, line {record.line:,}: {plural(len(record.cells), 'cell')} "
            f"({listing(record.cells, 3)}), where the other lines have {width}. Correct the line, "
            f"or pass {option('delimiter')} if the separator was mistaken, {option('skip')} for "
            f"lines above the header, or {option('skip_footer')} for lines under the table."
        )

    def place(self, name: str, value: str) -> str:
        """Where a value first stands, for a message."""
        j = self.columns.index(name)
        found = (r for r in self._data() if len(r.cells) > j and r.cells[j].strip() == value)
        line = next((f", line {record.line:,}" for record in found), "")
        return f"{self.path.name}{line}, column {name!r}"

    def _data(self) -> Iterator[Record]:
        return (record for record in self.records() if record.line > self.start and record.filled)

    def tables(self) -> Iterator[pa.Table]:
        """The rows of the table proper. The last are held back until it is known what they are."""
        footer, dropped, ragged = self.options.skip_footer or 0, Counter[str](), 0
        held, first = None, None
        for raw, passed in self._raw_tables():
            if (ragged := ragged + passed) > footer:
                self._check_widths(footer)
            table = self._without_blanks(raw, dropped)
            held = table if held is None else pa.concat_tables([held, table])
            first = held if first is None or first.num_rows < 3 else first
            if held.num_rows > footer + 1024 + 8:
                yield held[: -footer - 8]
                held = held[-footer - 8 :]
        if ragged:
            self._check_widths(footer)
        if held is not None and first is not None:
            if self.options.skip_footer is None:
                self._check_last_rows(held, first)
            yield held[: max(0, held.num_rows - footer + ragged)]
        self.dropped = dropped

    def _check_widths(self, footer: int) -> None:
        waiting: deque[Record] = deque()
        for record in self._data():
            waiting.append(record)
            if len(waiting) > footer and len((due := waiting.popleft()).cells) != self.width:
                raise self.ragged(due, self.width)

    def _without_blanks(self, table: pa.Table, dropped: Counter[str]) -> pa.Table:
        """Skip the empty rows, and the header where it is repeated."""
        for j in self.unused:
            if values := cells.tidy(pc.unique(table.column(j))).drop_null().to_pylist():
                raise DataError(
                    f"{self.place(self.columns[j], values[0])}: {values[0]!r} stands in a column "
                    "that has no name. Name the column, or clear the cell."
                )
        header = dict(zip(self.columns[::-1], self.header[::-1], strict=False))
        tests: dict[str, Callable[[str, pa.Array], pa.Array]] = {
            "empty row": lambda name, column: pc.equal(pc.utf8_trim_whitespace(column), ""),
            "repeated header": lambda name, column: pc.equal(column, header.get(name, "")),
        }
        for reason, test in list(tests.items())[: 1 + (len(self.header) == self.width > 1)]:
            rows, candidates = None, table
            for j, name in enumerate(self.columns):  # the first column nearly always settles it
                found = np.flatnonzero(np.asarray(test(name, candidates.column(j))))
                rows = found if rows is None else rows[found]
                if not rows.size:
                    break
                candidates = (
                    candidates.take(found) if len(found) < candidates.num_rows else candidates
                )
            if rows is not None and rows.size:
                dropped[reason] += len(rows)
                table = table.filter(~np.isin(np.arange(table.num_rows), rows))
        return table.drop_columns([self.columns[j] for j in self.unused])

    def _check_last_rows(self, last: pa.Table, first: pa.Table) -> None:
        """Refuse a row of totals or a remark, which would otherwise be analysed as data."""
        rows = [[cell.strip() for cell in row.values()] for row in last[-8:].to_pylist()]
        for back, row in reversed(list(enumerate(reversed(rows), 1))):
            j = next((j for j, cell in enumerate(row) if cell), 0)
            remark = len(row) > 1 and not any(row[j + 1 :]) and j == 0 and REMARK.match(row[0])
            amounts = any(re.search(r"\d", cell) for cell in row[j + 1 :])
            total = TOTALS.fullmatch(row[j]) and (amounts or not any(row[j + 1 :]))
            repeated = pc.sum(pc.equal(first.column(j), row[j])).as_py() > 1
            if (remark or total or (back == 1 and _sums(last, first))) and not repeated:
                record = deque(self._data(), back)[0]
                # Skipping up to this row would also drop any data under it.
                data_below = any(all(below) for below in rows[len(rows) - back + 1 :])
                remove = f"Leave it out with {option('skip_footer', back)}"
                raise DataError(
                    f"{self.path.name}, line {record.line:,}: {listing(filter(None, row), 3)} "
                    f"looks like {'a remark' if remark else 'a row of totals'}, not like data. "
                    f"{'Delete the line' if data_below else remove}, or keep it with "
                    f"{option('skip_footer', 0)}."
                )


def _usual_width(records: list[Record]) -> int:
    return Counter(len(record.cells) for record in records).most_common(1)[0][0]


def _looks_like_data(names: list[str], row: list[str], titled: bool) -> bool:
    """Whether a header has numbers wherever the next row has, other than years or a series."""
    numeric = [name for name, cell in zip(names, row, strict=False) if NUMBER.fullmatch(cell)]
    if not numeric or not all(map(NUMBER.fullmatch, numeric)):
        return False
    if numeric == ["0"] or all(re.fullmatch(r"(19|20)\d\d", name) for name in numeric):
        return False  # pandas calls a lone unnamed column 0
    steps = np.sign(np.diff([float(name) for name in numeric]))
    # Two numbers are always in order: too little to go by, if the "title" may be the header.
    shortest = 6 if any("." in name for name in numeric) else 3 if titled else 2
    return abs(steps.sum()) < len(steps) or len(numeric) < shortest


def _sums(last: pa.Table, first: pa.Table) -> bool:
    """Whether the last row of a short table is the sum of the others in every numeric column."""
    if last.num_rows != first.num_rows or last.num_rows < 5:
        return False
    agree = 0
    for column in last.columns:
        text = cells.tidy(column.combine_chunks())
        values = min((cells.decimals(text, mark) for mark in ".,"), key=lambda v: v.null_count)
        if not values.null_count:
            numbers = values.to_numpy()
            if not np.isclose(numbers[:-1].sum(), numbers[-1], 1e-9, 0):
                return False
            agree += int(np.count_nonzero(numbers) > 3)
    return agree > 1
