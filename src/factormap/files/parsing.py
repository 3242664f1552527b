"""Arrow's CSV parser on several blocks at once, where its own streaming reader has one thread.

Blocks are cut at line ends, which may lie inside a quoted cell. So each block is parsed with a
marker row after it: if the marker comes out as a row, the cut was sound; if not, the block is
parsed again together with the next.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from factormap.core.threads import in_order, thread_count
from factormap.files.cells import BARE_NA
from factormap.files.options import MOST_CELL_BYTES

BLOCK = 4 * MOST_CELL_BYTES
SMALL_BLOCK = 2**18
"""A shorter block is not worth a thread of its own."""
LONGEST_ROW = 8 * BLOCK
MARKER = "\x1e"


class Parsed(NamedTuple):
    cells: pa.Table
    ragged: int
    """The number of ragged rows that were passed over."""
    simple: bool
    """Whether no cell can be huge, or span lines."""


class Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str | None = None
    aligned: bool = False
    """Whether a run of spaces is one separator."""
    quotes_text: bool = False
    """Whether all text is quoted, as by R, so that an NA without quotation marks is a gap."""


def squeezed(text: str, quote: str = '"') -> str:
    """With one space between cells, and none around a line."""
    spaced = re.sub(rf"((?<!\S){quote}[^{quote}]*{quote})|[ \t]+", lambda m: m[1] or " ", text)
    return re.sub(r"(?<![^\r\n]) | (?![^\r\n])", "", spaced)


class Parser:
    """One file's parser. The first pass looks only at the head, so later ones reuse its blocks."""

    def __init__(self, columns: list[str], dialect: Dialect, size: int | None) -> None:
        """`size` is that of the text, if it is known."""
        self.columns, self.dialect = columns, dialect
        self._size = min(BLOCK, max(SMALL_BLOCK, -(-size // thread_count()))) if size else BLOCK
        self._head: dict[int, Parsed] = {}
        self._fresh = True

    def tables(self, stream: pa.NativeFile) -> Iterator[Parsed]:
        marker = (f"0{self.dialect.delimiter}" * (len(self.columns) - 1) + MARKER).encode()
        first_pass, self._fresh = self._fresh, False

        def attempt(numbered: tuple[int, bytearray]) -> tuple[bytearray, Parsed | Exception | None]:
            number, block = numbered
            parsed = self._head.get(number) or self._parse(block)
            if first_pass and isinstance(parsed, Parsed):
                self._head[number] = parsed
            return block, parsed

        blocks, unfinished = enumerate(_blocks(stream, self._size, marker)), bytearray()
        for block, parsed in in_order(attempt, blocks, False):
            if unfinished:
                parsed = self._parse(block := unfinished + block)
            if isinstance(parsed, Exception):
                raise parsed
            unfinished = block[: -len(marker)] if parsed is None else bytearray()
            if parsed is not None:
                yield parsed
            elif len(unfinished) > LONGEST_ROW:
                break
        if unfinished:
            raise pa.ArrowInvalid("a quotation mark is never closed.")

    def _parse(self, block: bytearray) -> Parsed | Exception | None:
        """An error is returned, since a block that starts inside a cell may well have one."""
        delimiter, quote, escape, aligned, quotes_text = self.dialect
        if aligned:
            block = bytearray(squeezed(block.decode(), quote).encode())
        ragged, unquoted = [], escape is None and quote.encode() not in block

        def pass_over(row: csv.InvalidRow) -> str:
            ragged.append(bool(row.text.strip(f" \t\0\x1a{delimiter}{quote}")))
            return "skip"

        try:
            table = csv.read_csv(
                pa.py_buffer(block) if unquoted else _unpadded(block, self.dialect),
                csv.ReadOptions(
                    column_names=self.columns, block_size=len(block), use_threads=False
                ),
                csv.ParseOptions(
                    delimiter=delimiter,
                    quote_char=quote,
                    escape_char=escape or False,
                    newlines_in_values=not unquoted,
                    ignore_empty_lines=len(self.columns) > 1,  # a lone column's gaps are counted
                    invalid_row_handler=pass_over,
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(self.columns, pa.string()),
                    null_values=["NA"],
                    strings_can_be_null=quotes_text,
                    quoted_strings_can_be_null=False,
                ),
            )
        except pa.ArrowInvalid as error:
            return cast(Exception, error)
        if quotes_text:
            filled = [own.fill_null(BARE_NA) if own.null_count else own for own in table.columns]
            table = pa.table(filled, self.columns)
        sound = table.num_rows and table.column(len(self.columns) - 1)[-1].as_py() == MARKER
        return (
            Parsed(table[:-1], sum(ragged), unquoted and _has_short_lines(block)) if sound else None
        )


def _has_short_lines(block: bytearray) -> bool:
    step = MOST_CELL_BYTES // 2
    return all(block.find(b"\n", at, at + step) >= 0 for at in range(0, len(block) - step, step))


def _unpadded(block: bytearray, dialect: Dialect) -> pa.Buffer:
    """Without spaces before opening quotation marks, which Arrow would then take for text."""
    if dialect.delimiter == " " or not _holds_pair(block, f" {dialect.quote}".encode()):
        return pa.py_buffer(block)
    quote, ends = dialect.quote, rf"{re.escape(dialect.delimiter)}\r\n"
    inside = rf"[^{quote}\\]|\\(?s:.)" if dialect.escape else f"[^{quote}]"
    quoted = f"{quote}(?:{inside}|{quote}{quote})*{quote}"
    cell = f"(?:{quoted})?(?:[^{quote}{ends}][^{ends}]*)?"
    text = pa.scalar(block)
    # Mostly the pair lies inside a cell, and finding that out is ten times faster than replacing.
    if pc.match_substring_regex(text, f"^(?:{cell}[{ends}])* +{quote}").as_py():
        text = pc.replace_substring_regex(text, f"(^|[{ends}]) *({quoted}|{quote})", r"\1\2")
    return text.as_buffer()


def _holds_pair(block: bytearray, pair: bytes) -> bool:
    """`pair in block`, which takes nearly as long as parsing the block, and holds the GIL."""
    views = (np.frombuffer(block, np.uint16, (len(block) - at) // 2, at) for at in (0, 1))
    return any((view == np.frombuffer(pair, np.uint16)).any() for view in views)


def _blocks(stream: pa.NativeFile, size: int, marker: bytes) -> Iterator[bytearray]:
    rest = bytearray()
    while True:
        block = bytearray(len(rest) + size + len(marker))  # with room, so that it is never copied
        block[: len(rest)] = rest
        filled = len(rest) + stream.readinto(memoryview(block)[len(rest) : -len(marker)])
        if filled == len(rest):
            break
        # A last \r may be half of \r\n.
        end = block.rfind(b"\n", 0, filled) + 1 or block.rfind(b"\r", 0, filled - 1) + 1
        rest, block[end:] = block[end:filled], marker
        if end:
            yield block
        if len(rest) > LONGEST_ROW:
            raise pa.ArrowInvalid(f"a line is longer than {LONGEST_ROW:,} bytes.")
    if rest:
        yield rest + (b"" if rest.endswith(b"\r") else b"\n") + marker
