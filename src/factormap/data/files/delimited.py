"""CSV and its relatives, plain or compressed."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector

from factormap.data.files.grid import Grid, Record
from factormap.data.files.options import MOST_CELL_BYTES, Options, option
from factormap.data.files.parsing import BLOCK, Parser
from factormap.data.files.progress import progress
from factormap.errors import DataError, Note, listing

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
ENCODINGS = [
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman",
    "cp932", "cp949", "gb18030", "big5", *(f"cp{page}" for page in range(1250, 1258)),
]  # fmt: skip
"""What spreadsheets save. Among all encodings, some rare one fits a lone accent best."""
SAMPLE_BYTES, SEARCHED_MEGABYTES = 2**16, 32
csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))


class Delimited(Grid):
    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        notes: list[Note] = []
        self.encoding = options.encoding or self._detect_encoding(notes)
        lines = [line[:4096] for line in islice(self._lines(), (options.skip or 0) + 60)]
        declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0]) if lines else None
        self._first_line = max(options.skip or 0, 1 if declared else 0)
        self._records_checked = False
        self.quote = '"'
        self.escape: str | None = None
        self.delimiter = options.delimiter or (declared[1] if declared else ",")
        if not (options.delimiter or declared):
            self._detect_dialect(lines[options.skip or 0 :])
            if self.delimiter != ",":
                notes.append(Note(f"Separator: {self.delimiter!r}."))
        self.usual_mark = None if self.delimiter == ";" else "."
        super().__init__(path, options, notes)
        if not (options.delimiter or declared):
            self._check_split()

    def _open(self) -> tuple[pa.NativeFile, pa.NativeFile]:
        """The file, and its uncompressed bytes."""
        file = pa.OSFile(str(self.path))
        codec = COMPRESSIONS.get(self.path.suffix.lower())
        return file, pa.CompressedInputStream(file, codec) if codec else file

    def _telling_bytes(self) -> bytes:
        """ASCII says nothing of the encoding, so the sample is the first lines that are not."""
        sample = rest = b""
        with self._open()[1] as stream:
            for _ in range(SEARCHED_MEGABYTES):
                if len(sample) >= SAMPLE_BYTES or not (block := rest + stream.read(2**20)):
                    break
                if b"\0" in block and not sample:  # UTF-16, whose lines do not end on one byte
                    return bytes(block[:SAMPLE_BYTES])
                end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 or len(block)
                block, rest = block[:end], block[end:]
                if not block.isascii():
                    sample += b"".join(
                        line for line in block.splitlines(True) if not line.isascii()
                    )
        return sample

    def _detect_encoding(self, notes: list[Note]) -> str:
        sample = self._telling_bytes()
        guess = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)
        found = guess["encoding"] or "utf-8"
        if found.lower().startswith(("utf-16", "utf-32")):
            notes.append(Note(f"Encoding: {found}."))
        elif not found.lower().startswith("utf-8"):
            # A few accents can fit several code pages, and only a reader can tell which is meant.
            words = re.findall(r'[^\s,;|"]{1,30}', sample[:SAMPLE_BYTES].decode(found, "ignore"))
            shown = listing(dict.fromkeys(word for word in words if not word.isascii()), 3)
            remedy = f"if that is wrong, pass {option('encoding')}"
            notes.append(Note(f"Encoding: {found}, which gives {shown}; {remedy}."))
        return found

    def _detect_dialect(self, lines: list[str]) -> None:
        spaced = [" "] * any(part.lower() in (".txt", ".dat") for part in self.path.suffixes)
        sample = "".join(
            line.rstrip("\r\n") + "\n"
            for line in lines[: max(8, 2**14 // max(map(len, lines), default=1))]
        )
        dialect = (
            Detector().detect(sample, [",", ";", "\t", "|", *spaced]) if sample.strip() else None
        )
        if dialect is None and sample.strip():
            raise DataError(
                f"The separator of {self.path.name} is unclear. Give it with {option('delimiter')}."
            )
        if dialect is not None:
            self.delimiter = dialect.delimiter or ","
            self.quote = "'" if dialect.quotechar == "'" else '"'
            self.escape = (
                "\\" if dialect.escapechar == "\\" and f"\\{self.quote}" in sample else None
            )

    def _check_split(self) -> None:
        """Refuse a column that holds a separator in its name and in each of its first cells."""
        rows = [record.cells for record in islice(self._data(), 60)]
        for name, *cells in zip(self.header, *rows, strict=False):
            if ";" in name and {cell.count(";") for cell in cells} == {name.count(";")}:
                raise DataError(
                    f"{self.path.name}, line {self.start:,}: split at {self.delimiter!r}, it has a "
                    f"column {name!r}. Give the separator with {option('delimiter')}."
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
                            f"{self.path.name}, line {number:,}: a NUL byte, so this is not a text "
                            f"table, or not in {self.encoding}; see {option('encoding')}."
                        )
                    if not line.isascii():
                        line.encode()
                    yield line.removeprefix("\ufeff") if number == 1 else line
            except UnicodeError:
                raise DataError(
                    f"{self.path.name}, line {max(number, 1):,}: the text is not {self.encoding}. "
                    "Give its "
                    f"encoding, such as cp1252, with {option('encoding')}."
                ) from None

    def _rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            strict=strict,
        )

    def records(self) -> Iterator[Record]:
        done, held = self._first_line, []

        def lines() -> Iterator[str]:
            for line in islice(self._lines(), self._first_line, None):
                held.append(line)
                yield line

        try:
            for row in self._rows(lines()):
                record = Record(done + 1, done := done + len(held), row)
                if len(held) > 1 and not self._well_quoted(held):
                    raise self._left_open(record, f"{self.path.name}, line {record.line:,}")
                held.clear()
                yield record
        except csv.Error as error:
            raise DataError(
                f"{self.path.name}, line {done + 1:,}: a cell runs past the limit of "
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
        file, stream = self._open()
        if self.encoding.lower().replace("_", "-") not in ("utf-8", "utf8", "utf-8-sig"):
            stream = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
        above = "".join(islice(self._lines(), self.start)).encode()
        parser = Parser(self.columns, self.delimiter, self.quote, self.escape)
        try:
            if stream.read(len(above)) != above:
                stream.read(len("\ufeff".encode()))
            with progress(self.path.name, file.size()) as advance, stream:
                for table, ragged in parser.tables(stream):
                    for batch in table.to_batches():
                        self._check_cells(batch)
                    advance(file.tell())
                    yield table, ragged
        except (pa.ArrowInvalid, UnicodeError) as error:
            self._check_records()
            raise DataError(f"Cannot read {self.path.name}: {error}") from None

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
                separators = np.asarray(pc.count_substring(broken, self.delimiter))
                if (separators >= self.width - 1).any():
                    self._check_records()

    def _holds_rows(self, cell: str, j: int) -> bool:
        """Whether two stray quotation marks in column j, such as ditto marks, enclose rows."""
        counts = [line.count(self.delimiter) for line in re.split(r"\r\n?|\n", cell)]
        rows = [self.width - 1 - j, *[self.width - 1] * (len(counts) - 2), j]
        return self.width > 1 and counts == rows and f"{self.delimiter} " not in cell

    def _check_records(self) -> None:
        """Read the file again, slowly, for the faults whose line the fast reader cannot name."""
        for record in self._data():
            if record.last_line == record.line and max(map(len, record.cells)) < 2**16:
                continue
            for j, (name, cell) in enumerate(zip(self.columns, record.cells, strict=False)):
                where = f"{self.path.name}, line {record.line:,}, column {name!r}"
                if self._holds_rows(cell, j):
                    raise self._left_open(record, where)
                if len(cell.encode()) > MOST_CELL_BYTES:
                    raise DataError(
                        f"{where}: a cell is past the limit of {MOST_CELL_BYTES:,} bytes."
                    )
        self._records_checked = True

    def ragged(self, record: Record, width: int) -> DataError:
        if record.last_line > record.line + 1:
            return self._left_open(record, f"{self.path.name}, line {record.line:,}")
        return super().ragged(record, width)
