"""CSV and its relatives, plain or compressed."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factormap.errors import DataError, Note
from factormap.files.encoding import detect_encoding
from factormap.files.formats import reading
from factormap.files.grid import Grid
from factormap.files.layout import TOP, Record
from factormap.files.options import MOST_CELL_BYTES, Options, option
from factormap.files.parsing import BLOCK, Dialect, Parser, squeezed
from factormap.files.progress import progress

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
QUOTED = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|$)', re.DOTALL)
QUOTED_WORD = re.compile(r'(?<![^\s,;|])"[\w.]*"(?![^\s,;|])')
"""A cell that needs no quotation marks, and has them."""
csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class Delimited(Grid):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, self._codec = path, COMPRESSIONS.get(path.suffix.lower())
        self._scanned = _version(path)
        with self._open()[1] as stream:
            self.encoding = options.encoding or detect_encoding(stream)
        self._utf8 = codecs.lookup(self.encoding).name.startswith("utf-8")
        notes = [] if self._utf8 or options.encoding else [Note(f"Encoding: {self.encoding}.")]
        skip = options.skip or 0
        lines = [line[:4096] for line in islice(self._lines(), skip + TOP)]
        sep_line = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0]) if lines else None
        self._first_line = max(skip, 1 if sep_line else 0)
        self._records_checked = False
        given = options.delimiter or (sep_line[1] if sep_line else None)
        self.dialect = Dialect(given) if given else self._detect_dialect(lines[skip:])
        if self.dialect.delimiter == " ":
            self.dialect = self.dialect._replace(aligned=self._is_aligned(lines[skip:]))
        if not given and self.dialect.delimiter != ",":
            notes.append(Note(f"Separator: {self.dialect.delimiter!r}."))
        self.usual_mark = None if self.dialect.delimiter == ";" else "."
        super().__init__(path, options, notes)
        self.quotes_text = self._quotes_text(lines)
        self.dialect = self.dialect._replace(quotes_text=self.quotes_text)
        size = None if self._codec else self._scanned[0]
        self._parser = Parser(self.layout.columns, self.dialect, size)
        if not given and self.layout.headers:
            self._check_split()

    def _open(self) -> tuple[pa.NativeFile, pa.NativeFile]:
        """The file, and its uncompressed bytes."""
        file = pa.OSFile(str(self.path))
        return file, pa.CompressedInputStream(file, self._codec) if self._codec else file

    def _detect_dialect(self, lines: list[str]) -> Dialect:
        count = max(8, 2**14 // max(map(len, lines), default=1))  # detection is slow on wide lines
        sample = "".join(line.rstrip("\r\n") + "\n" for line in lines[:count])
        delimiters = [",", ";", "\t", "|"]
        runs = sum("  " in line.strip() for line in lines[:count]) > len(lines[:count]) / 2
        suffixes = {suffix.lower() for suffix in self.path.suffixes}
        if suffixes & {".txt", ".dat", ".data", ".prn"} or (
            runs and not re.search("[,;\t|]", sample)
        ):
            delimiters.append(" ")
            if re.search(r"\d  +\d", sample):  # a tab among aligned numbers only pads
                sample = sample.replace("\t", " ")
            if runs:
                sample = re.sub(r"(?m)^ +| +$|( ) +", r"\1", sample)
        if not sample.strip() or not any(mark in sample for mark in [*delimiters[1:], "'", "\\"]):
            return Dialect(",")  # there is nothing to choose between
        from clevercsv import Detector

        found = Detector().detect(sample, delimiters)
        if found is None:
            raise DataError(
                f"The separator of {self.path.name} is unclear. Give it with {option('delimiter')}."
            )
        quote = "'" if found.quotechar == "'" else '"'
        escapes = found.escapechar == "\\" and f"\\{quote}" in sample
        return Dialect(found.delimiter or ",", quote, "\\" if escapes else None)

    def _is_aligned(self, lines: list[str]) -> bool:
        """Two spaces may also enclose an empty cell, and then single ones give even rows."""
        lines = [line for line in lines if line.strip()]
        tight = [squeezed(line, self.dialect.quote) for line in lines]
        single, runs = ({len(row) for row in self._rows(own)} for own in (lines, tight))
        return tight != lines and (len(single) > 1 or len(runs) == 1)

    def _quotes_text(self, lines: list[str]) -> bool:
        """Whether an NA is quoted; or else some word is, and none under the header is bare."""
        text = "".join(lines)
        if '"' not in text or not QUOTED_WORD.search(text):
            return False
        bare = QUOTED.sub("", "".join(lines[self.layout.start :]))
        unquoted = set(re.findall(r"\b[^\W\d]\w*", bare)) - {"NA", "NaN", "Inf", "TRUE", "FALSE"}
        return not unquoted or bool(re.search(r'(?<!")"NA"(?!")', text))

    def _check_split(self) -> None:
        """Refuse a column that holds a separator in its name and in each of its first cells."""
        header = self.layout.headers[0]
        if ";" not in "".join(header):
            return
        rows = [record.cells for record in islice(self._data(), TOP)]
        for name, *cells in zip(header, *rows, strict=False):
            if ";" in name and {cell.count(";") for cell in cells} == {name.count(";")}:
                raise DataError(
                    f"{self._at(self.layout.start)}: split at {self.dialect.delimiter!r}, it has "
                    f"a column {name!r}. Give the separator with {option('delimiter')}."
                )

    def _lines(self) -> Iterator[str]:
        with io.TextIOWrapper(
            self._open()[1], self.encoding, "surrogateescape", newline=""
        ) as text:
            number = 0
            try:
                for number, line in enumerate(iter(lambda: text.readline(2 * BLOCK), ""), 1):
                    if "\0" in line:
                        raise DataError(
                            f"{self._at(number)}: a NUL byte, so this is not a text table, "
                            f"or not in {self.encoding}; see {option('encoding')}."
                        )
                    if not line.isascii():
                        line.encode()  # fails on the escapes of bytes that did not decode
                    yield line.removeprefix("\ufeff") if number == 1 else line
            except UnicodeError:
                raise DataError(
                    f"{self._at(max(number, 1))}: the text is not {self.encoding}. Give its "
                    f"encoding, such as cp1252, with {option('encoding')}."
                ) from None

    def _rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        delimiter, quote, escape, aligned, _ = self.dialect
        return csv.reader(
            (squeezed(line, quote) for line in lines) if aligned else lines,
            delimiter=delimiter,
            quotechar=quote,
            escapechar=escape,
            skipinitialspace=delimiter != " ",
            strict=strict,
        )

    def records(self) -> Iterator[Record]:
        done, held = self._first_line, []
        unspaced = re.compile(rf"{re.escape(self.dialect.delimiter)}(?! )")

        def lines() -> Iterator[str]:
            for line in islice(self._lines(), self._first_line, None):
                held.append(line)
                yield line

        try:
            for row in self._rows(lines()):
                spaced = len(row) > 1 and not unspaced.search("".join(held))
                record = Record(done + 1, done + len(held), row, spaced)
                if len(held) > 1 and not self._well_quoted(held):
                    raise self._left_open(record, self._at(record.line))
                done = record.last_line
                held.clear()
                yield record
        except csv.Error as error:
            raise DataError(
                f"{self._at(done + 1)}: a cell runs past the limit of "
                f"{MOST_CELL_BYTES:,} bytes. Is a quotation mark left open? ({error})"
            ) from None

    def _well_quoted(self, lines: list[str]) -> bool:
        try:
            return bool(list(self._rows(lines, strict=True)))
        except csv.Error:
            return False

    def _left_open(self, record: Record, where: str) -> DataError:
        return DataError(
            f"{where}: a quotation mark opens and runs on to line {record.last_line:,}, so the "
            "rows between would be lost. Close it, or remove it."
        )

    def _raw_tables(self) -> Iterator[tuple[pa.Table, int]]:
        if _version(self.path) != self._scanned:  # its first rows are kept, and would not match
            raise DataError(f"{self.path.name} has changed since it was opened. Read it again.")
        with reading(self.path):
            file, stream = self._open()
            if not self._utf8:
                stream = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
            above = "".join(islice(self._lines(), self.layout.start)).encode()
            try:
                if stream.read(len(above)) != above:  # a byte-order mark came first
                    stream.read(len("\ufeff".encode()))
                with progress(self.path.name, file.size()) as advance, stream:
                    for table, ragged, simple in self._parser.tables(stream):
                        for batch in [] if simple else table.to_batches():
                            self._check_cells(batch)
                        advance(file.tell())
                        yield table, ragged
            except pa.ArrowInvalid, UnicodeError:
                self._check_records()  # which may name the line
                raise

    def _check_cells(self, batch: pa.RecordBatch) -> None:
        """Look closer at a file with a huge cell, or with a cell that may have swallowed rows."""
        for column in batch.columns:
            data = column.buffers()[2]
            if self._records_checked or data is None or not data.size:
                continue
            large = data.size > MOST_CELL_BYTES
            if large and pc.max(pc.binary_length(column)).as_py() > MOST_CELL_BYTES:
                self._check_records()
            elif np.frombuffer(data, np.uint8).min() <= ord("\r"):
                broken = column.filter(pc.match_substring_regex(column, r"[\r\n]"))
                separators = np.asarray(pc.count_substring(broken, self.dialect.delimiter))
                if (separators >= self.layout.width - 1).any():
                    self._check_records()

    def _holds_rows(self, record: Record, j: int) -> bool:
        """Whether two stray quotation marks in column j, such as ditto marks, enclose rows."""
        cell, delimiter, last = record.cells[j], self.dialect.delimiter, self.layout.width - 1
        counts = [line.count(delimiter) for line in re.split(r"\r\n?|\n", cell)]
        as_rows = [last - j, *[last] * (len(counts) - 2), j]
        prose = f"{delimiter} " in cell.rstrip() and not record.spaced
        return last > 0 and counts == as_rows and not prose

    def _check_records(self) -> None:
        """Read the file again, slowly, for the faults whose line the fast reader cannot name."""
        for record in self._data():
            if record.last_line == record.line and max(map(len, record.cells)) < 2**16:
                continue
            for j, (name, cell) in enumerate(zip(self.layout.columns, record.cells, strict=False)):
                where = f"{self._at(record.line)}, column {name!r}"
                if self._holds_rows(record, j):
                    raise self._left_open(record, where)
                if len(cell.encode()) > MOST_CELL_BYTES:
                    raise DataError(
                        f"{where}: a cell is past the limit of {MOST_CELL_BYTES:,} bytes."
                    )
        self._records_checked = True

    def _ragged(self, record: Record, width: int) -> DataError:
        if record.last_line > record.line + 1:
            return self._left_open(record, self._at(record.line))
        return super()._ragged(record, width)
