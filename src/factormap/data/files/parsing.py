"""Arrow's CSV parser on several blocks at once, where its own streaming reader has one thread.

Blocks are cut at line ends, which may lie inside a quoted cell. So each block is parsed with a
marker row after it: if the marker comes out as a row, the cut was sound; if not, the block is
parsed again together with the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

import pyarrow as pa
from pyarrow import csv

from factormap.core.threads import in_order
from factormap.data.files.options import MOST_CELL_BYTES

BLOCK = 4 * MOST_CELL_BYTES
LONGEST_ROW = 8 * BLOCK
MARKER = "\x1e"

Parsed = tuple[pa.Table, int]
"""Text cells, and the number of ragged rows that were passed over."""


class Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str | None = None


@dataclass(frozen=True)
class Parser:
    columns: list[str]
    dialect: Dialect

    def tables(self, stream: pa.NativeFile) -> Iterator[Parsed]:
        marker = (self.dialect.delimiter * (len(self.columns) - 1) + MARKER).encode()
        attempts = in_order(
            lambda block: (block, self._parse(block)), _blocks(stream, marker), False
        )
        unfinished = b""
        for block, parsed in attempts:
            if unfinished:
                parsed = self._parse(block := unfinished + block)
            if isinstance(parsed, Exception):
                raise parsed
            unfinished = block[: -len(marker)] if parsed is None else b""
            if parsed is not None:
                yield parsed
            elif len(unfinished) > LONGEST_ROW:
                break
        if unfinished:
            raise pa.ArrowInvalid("a quotation mark is never closed.")

    def _parse(self, block: bytes) -> Parsed | Exception | None:
        """An error is returned, since a block that starts inside a cell may well have one."""
        delimiter, quote, escape = self.dialect
        ragged = []

        def pass_over(row: csv.InvalidRow) -> str:
            ragged.append(bool(row.text.strip(f" \t\0\x1a{delimiter}{quote}")))
            return "skip"

        try:
            table = csv.read_csv(
                pa.py_buffer(block),
                csv.ReadOptions(
                    column_names=self.columns, block_size=len(block), use_threads=False
                ),
                csv.ParseOptions(
                    delimiter=delimiter,
                    quote_char=quote,
                    escape_char=escape or False,
                    newlines_in_values=True,
                    ignore_empty_lines=len(self.columns) > 1,  # a lone column's gaps are counted
                    invalid_row_handler=pass_over,
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(self.columns, pa.string())),
            )
        except pa.ArrowInvalid as error:
            return cast(Exception, error)
        sound = table.num_rows and table.column(len(self.columns) - 1)[-1].as_py() == MARKER
        return (table[:-1], sum(ragged)) if sound else None


def _blocks(stream: pa.NativeFile, marker: bytes) -> Iterator[bytes]:
    rest = b""
    while more := stream.read(BLOCK):
        # A last \r may be half of \r\n.
        end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([rest, memoryview(more)[:end], marker])
        rest = more[end:] if end else rest + more
        if len(rest) > LONGEST_ROW:
            raise pa.ArrowInvalid(f"a line is longer than {LONGEST_ROW:,} bytes.")
    if rest:
        yield rest + (b"" if rest.endswith(b"\r") else b"\n") + marker
