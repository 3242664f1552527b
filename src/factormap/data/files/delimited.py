"""CSV and its relatives, plain or compressed."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from clevercsv import Detector

from factormap.data.files.grid import Grid, Record
from factormap.data.files.options import MOST_CELL_BYTES, Options, option
from factormap.data.files.progress import progress
from factormap.errors import DataError, Note

BLOCK = 4 * MOST_CELL_BYTES
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
csv.field_size_limit(max(csv.field_size_limit(), 2 * BLOCK))


class Delimited(Grid):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, notes = path, []
        self.encoding = options.encoding or self._detect_encoding()
        if options.encoding is None and not self.encoding.lower().startswith("utf-8"):
            notes.append(Note(f"Encoding: {self.encoding}."))
        lines = [line[:4096] for line in islice(self._lines(), (options.skip or 0) + 60)]
        declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0]) if lines else None
        self._first_line = 1 if declared else 0
        self.quote = '"'
        self.escape: str | None = None
        self.delimiter = options.delimiter or (declared[1] if declared else ",")
        if not (options.delimiter or declared):
            self._detect_dialect(lines[options.skip or 0 :])
            if self.delimiter != ",":
                notes.append(Note(f"Separator: {self.delimiter!r}."))
        self.usual_mark = None if self.delimiter == ";" else "."
        super().__init__(path, options, notes)

    def _open(self) -> tuple[pa.NativeFile, pa.NativeFile]:
        """The file, and its uncompressed bytes."""
        file = pa.OSFile(str(self.path))
        codec = COMPRESSIONS.get(self.path.suffix.lower())
        return file, pa.CompressedInputStream(file, codec) if codec else file

    def _detect_encoding(self) -> str:
        """ASCII says nothing of the encoding, so the sample is the first lines that are not."""
        with self._open()[1] as stream:
            sample = stream.read(2**16)
            for _ in range(32):
                if not sample.isascii() or b"\0" in sample or not (more := stream.read(2**20)):
                    break
                if not more.isascii():
                    lines = (more + stream.read(2**12)).splitlines(keepends=True)[1:-1]
                    sample = b"".join(line for line in lines if not line.isascii()) or more
        found = chardet.detect(sample, prefer_superset=not sample.isascii())["encoding"]
        return "utf-8" if found is None or found.lower() == "ascii" else found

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
                    f"{self.path.name}, line {number:,}: the text is not {self.encoding}. Give its "
                    f"encoding, such as cp1252, with {option('encoding')}."
                ) from None

    def records(self) -> Iterator[Record]:
        lines = islice(self._lines(), self._first_line, None)
        reader = csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote, escapechar=self.escape
        )
        done = self._first_line
        try:
            for row in reader:
                yield Record(done + 1, done := self._first_line + reader.line_num, row)
        except csv.Error as error:
            raise DataError(
                f"{self.path.name}, line {done + 1:,}: a cell runs past the limit of "
                f"{MOST_CELL_BYTES:,} bytes. Is a quotation mark left open? ({error})"
            ) from None

    def _raw_tables(self) -> Iterator[tuple[pa.Table, int]]:
        ragged: list[None] = []

        def pass_over(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.strip(f" \t\0\x1a{self.delimiter}{self.quote}"):
                ragged.append(None)
            return "skip"

        file, stream = self._open()
        utf8 = self.encoding.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")
        if not utf8:
            stream = pa.transcoding_input_stream(stream, self.encoding, "utf-8")
        above = "".join(islice(self._lines(), self.start)).encode()
        try:
            if stream.read(len(above)) != above:
                stream.read(len("\ufeff".encode()))
            reader = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=self.columns, block_size=BLOCK, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=self.quote,
                    escape_char=self.escape or False,
                    newlines_in_values=True,
                    invalid_row_handler=pass_over,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(self.columns, pa.string())),
            )
            with progress(self.path.name, file.size()) as advance, reader:
                for batch in reader:
                    self._check_cells(batch)
                    advance(file.tell())
                    yield pa.Table.from_batches([batch]), len(ragged)
                    ragged.clear()
                yield reader.schema.empty_table(), len(ragged)
        except (pa.ArrowInvalid, UnicodeError) as error:
            if "Empty CSV" not in str(error):
                raise self._explain(error) from None

    def _check_cells(self, batch: pa.RecordBatch) -> None:
        """Catch a huge cell, and an open quotation mark that has swallowed the rows under it."""
        for column in batch.columns:
            data = column.buffers()[2]
            if data is None or not data.size:
                continue
            if (
                data.size > MOST_CELL_BYTES
                and pc.max(pc.binary_length(column)).as_py() > MOST_CELL_BYTES
            ):
                raise self._explain("a cell is too large")
            if np.frombuffer(data, np.uint8).min() <= ord("\r"):
                broken = column.filter(pc.match_substring_regex(column, r"[\r\n]"))
                if any(map(self._holds_rows, broken.to_pylist())):
                    raise self._explain("a quotation mark is left open")

    def _holds_rows(self, cell: str) -> bool:
        lines = cell.splitlines()
        whole_rows = all(line.count(self.delimiter) >= self.width - 1 for line in lines[1:-1])
        enough = cell.count(self.delimiter) >= (self.width - 1) * (len(lines) - 1)
        return (
            len(lines) > 1
            and self.width > 1
            and whole_rows
            and enough
            and f"{self.delimiter} " not in cell
        )

    def _explain(self, error: object) -> DataError:
        """Read the file again, slowly, to find the line that the fast reader stopped at."""
        for record in self._data():
            for name, cell in zip(self.columns, record.cells, strict=False):
                where = f"{self.path.name}, line {record.line:,}, column {name!r}"
                if record.last_line > record.line and self._holds_rows(cell):
                    return DataError(
                        f"{where}: a quotation mark opens and is not closed until line "
                        f"{record.last_line:,}, so the rows between would be lost. Close it."
                    )
                if len(cell) > MOST_CELL_BYTES // 4 and len(cell.encode()) > MOST_CELL_BYTES:
                    return DataError(
                        f"{where}: a cell is past the limit of {MOST_CELL_BYTES:,} bytes."
                    )
        return DataError(f"Cannot read {self.path.name}: {error}")

    def ragged(self, record: Record, width: int) -> DataError:
        if record.last_line > record.line + 1:
            return DataError(
                f"{self.path.name}, line {record.line:,}: a quotation mark opens and is not closed "
                f"until line {record.last_line:,}. Close it."
            )
        return super().ragged(record, width)
