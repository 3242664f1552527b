"""Where a table starts in a grid of text cells: under which titles, and with which names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, islice, zip_longest
from typing import NamedTuple
from unicodedata import normalize

from factormap.core.batch import Name
from factormap.errors import DataError, Note, listing, plural
from factormap.files.headers import Header, looks_like_data, naming_score, survey_header
from factormap.files.options import MOST_COLUMNS, Options, option
from factormap.sources.table import told_apart

TOP = 60
"""The filled rows from which the header and the width are judged."""
FULL_TITLES = 3
"""The lines as wide as the table that may stand above its header."""


class Record(NamedTuple):
    """A row of cells, and the first and last of the lines that hold it."""

    line: int
    last_line: int
    cells: list[str]
    spaced: bool = False
    """Whether a space follows each separator, as in a sentence."""

    @property
    def filled(self) -> list[int]:
        return list(compress(range(len(self.cells)), map(str.strip, self.cells)))

    @property
    def blank(self) -> bool:
        return not any(map(str.strip, self.cells))


class RaggedError(Exception):
    """A record that should have `width` cells. The kind of file decides what to say of it."""

    def __init__(self, record: Record, width: int) -> None:
        self.record, self.width = record, width


class Layout:
    """What the first rows of a file show of its table."""

    def __init__(self, records: Iterator[Record], file: str, options: Options) -> None:
        self._file, self._options = file, options
        top = self._top(records)
        count, header = self._find_header(top)
        self._titles, first, body = top[:count], top[count], top[count + header.rows :]
        # A note goes into reports, so it does not say what the lines hold.
        self.notes = [Note(f"Skipped {plural(count, 'line')} above the table.")] if count else []
        if header.tool:
            self.notes.append(
                Note(f"Read {header.rows} rows as the header of a {header.tool} export.")
            )
        self.headers = [record.cells for record in top[count : count + header.rows]]
        self.start = top[count + header.rows - 1].last_line if header.rows else first.line - 1
        """The number of lines before the first row of data."""
        self.width = _usual_width(body or [first])
        if self.width > MOST_COLUMNS:
            raise DataError(
                f"{file} has {self.width:,} columns, past the limit of {MOST_COLUMNS:,} from "
                f"column {first.cells[min(MOST_COLUMNS, len(first.cells) - 1)]!r} on."
            )
        body = [record for record in body if len(record.cells) == self.width]
        used = _used_columns(body)
        if options.header is False:
            names = [f"column{j + 1}" for j in range(self.width)]
        else:
            names = self._names(first._replace(cells=header.names), body, used)
        if options.header is None and body and not header.tool:
            self._check_header(first, names, body, used)
            self._check_second_header(first, body)
        self.columns, self.repeated = told_apart(
            [name or f"Unnamed: {j}" for j, name in enumerate(names)]
        )
        self.unused = [j for j, name in enumerate(names) if not name and j not in used]
        """Columns with neither a name nor, in the first rows, a value."""
        self.index = [self.columns[j] for j in used[:1] if not names[j]]
        """The first column, if it has no name: a saved index."""
        wording = zip(self.columns, map(_tidy, header.wording), strict=False)
        self.labels: dict[Name, str] = {
            name: text for name, text in wording if text and text != name
        }
        self.multiple: dict[Name, list[Name]] = {}
        """A survey tool's multiple-response questions, whose columns hold their item or a blank."""
        for j, choice in enumerate(header.choices[: self.width]):
            if choice and all(choice[1] is None or row.cells[j] in ("", choice[1]) for row in body):
                self.multiple.setdefault(_tidy(choice[0]), []).append(self.columns[j])
        self.multiple = {name: own for name, own in self.multiple.items() if len(own) > 1}

    def _top(self, records: Iterator[Record]) -> list[Record]:
        skip, footer = self._options.skip or 0, self._options.skip_footer
        top = list(islice((r for r in records if r.line > skip and not r.blank), TOP))
        if not top:
            past = " past the skipped lines" if skip else ""
            raise DataError(f"{self._file} holds no table: it is empty{past}.")
        if len(top) < TOP and footer:  # a footer must not outvote a short table
            return top[: max(1, len(top) - footer)]
        return top

    def _find_header(self, top: list[Record]) -> tuple[int, Header]:
        """The number of titles, and the header under them."""
        count = _count_titles(top) if self._options.skip is None else 0
        if self._options.header is False:
            if count and len(top[count - 1].cells) == len(top[count].cells):
                raise DataError(
                    f"{self._file}, line {top[count - 1].line}: this may be a title, or a row with "
                    f"gaps. Pass {option('skip', top[count - 1].last_line)} or {option('skip', 0)}."
                )
            return count, Header([], rows=0)
        # SurveyMonkey's first row can be as empty as a title.
        for start in range(max(0, count - 2), count + 1):
            if header := survey_header([record.cells for record in top[start : start + 3]]):
                return start, header
        return count, Header(top[count].cells)

    def _names(self, header: Record, body: list[Record], used: list[int]) -> list[str]:
        """A name for each column, empty where the header has none."""
        names = [_tidy(cell) for cell in header.cells]
        # R gives the column of row names no cell in the header.
        if len(names) == self.width - 1 and self.width - 1 in used:
            if len({record.cells[0] for record in body}) < len(body):
                raise RaggedError(header, self.width)
            names.insert(0, "")
        if any(names[self.width :]) or any(j >= len(names) for j in used):
            raise RaggedError(body[0] if body else header, len(names))
        return (names + [""] * self.width)[: self.width]

    def _check_header(
        self, header: Record, names: list[str], body: list[Record], used: list[int]
    ) -> None:
        """Refuse a header that may as well be a title, or data."""
        where = f"{self._file}, line {header.line}"
        unnamed = [j + 1 for j in used[1:] if not names[j]]
        if unnamed and self._options.skip is None:
            raise DataError(
                f"{where}: the header has no name for column {listing(unnamed)}. If this line is "
                f"a title, pass {option('skip', header.last_line)}; if it is the header, name "
                f"those columns or pass {option('header', True)}; if it is data, pass "
                f"{option('header', False)}."
            )
        if looks_like_data(
            names, [r.cells for r in body if r.cells != header.cells], bool(self._titles)
        ):
            lone_column = f" For one column with decimal commas, pass {option('delimiter', ';')}."
            raise DataError(
                f"{where}: the header ({listing(names)}) looks like data. Pass "
                f"{option('header', False)}, or {option('header', True)} if it is not."
                f"{lone_column if self._titles else ''}"
            )

    def _check_second_header(self, header: Record, body: list[Record]) -> None:
        """Nothing tells a title over a header from a header over a row of units or wording."""
        body = [record for record in body if record.cells != header.cells]
        blank_between = bool(body) and body[0].line > header.last_line + 1
        for i in reversed(range(min(FULL_TITLES, len(body)))):
            record, above, below = body[i], body[:i], body[i + 1 :]
            score = naming_score(record.cells, [other.cells for other in below])
            score += blank_between or (header.spaced and not record.spaced)
            words = set(filter(None, record.cells))
            if score >= 3 and all(words.isdisjoint(other.cells) for other in above):
                raise DataError(
                    f"{self._file}, line {record.line}: {listing(filter(None, record.cells), 3)} "
                    f"looks like a header, but so does line {header.line}. If what stands above "
                    f"it is a title, pass {option('skip', record.line - 1)}. If it holds units or "
                    f"wording, delete it. If it is data, pass {option('header', True)}."
                )


def _tidy(name: str) -> str:
    return " ".join(normalize("NFC", name).split())


def _usual_width(records: list[Record]) -> int:
    return Counter(len(record.cells) for record in records).most_common(1)[0][0]


def _used_columns(records: Iterable[Record]) -> list[int]:
    columns = zip_longest(*(record.cells for record in records), fillvalue="")
    return [j for j, own in enumerate(columns) if any(map(str.strip, own))]


def _count_titles(top: list[Record]) -> int:
    """A title fills few of the columns that the rows under it use, or has other columns."""
    body = top[len(top) // 2 :] if len(top) > 3 else top[-1:]
    width, used = _usual_width(body), _used_columns(body)
    for count, record in enumerate(top[:-1]):
        filled, cells = record.filled, record.cells
        all_but_index = set(used[1:]) <= set(filled) and len(cells) == width
        few = len(filled) <= max(1, len(used) // 3) and len(used) > 1
        prose = record.spaced or len(cells) == 1
        short = len(cells) < width and (prose or len(cells) <= width // 2)
        if all_but_index or not (few or short):
            return count
    return 0
