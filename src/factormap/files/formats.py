"""What kind of file a path holds, and what to say when its reader's library fails."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from factormap.errors import DataError

TEXT, WORKBOOK, PARQUET, ARROW = "delimited text", "a workbook", "Parquet", "an Arrow file"
LABELLED = "an SPSS, Stata or SAS file"
SUFFIXES = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], WORKBOOK),
    **dict.fromkeys([".parquet", ".pq"], PARQUET),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], ARROW),
    **dict.fromkeys([".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"], LABELLED),
}
SIGNATURES = {
    WORKBOOK: rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1\x15",
    ARROW: rb"ARROW1\0",
    "HTML or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|\?xml|html|head|meta|style|table\b)",
    "a PDF document": rb"%PDF-",
}


def format_of(path: Path) -> str:
    """The first bytes outrank the name: many an export called .xls is text, or a web page."""
    if path.is_dir():
        return PARQUET
    with path.open("rb") as file:
        start = file.read(256)
    signed = (kind for kind, signature in SIGNATURES.items() if re.match(signature, start))
    named = SUFFIXES.get(path.suffix.lower(), TEXT)
    textual = b"\0" not in start or start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return next(signed, TEXT if textual and named == WORKBOOK else named)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a library raises on a file into a `DataError`."""
    try:
        yield
    except BaseException as error:
        # A panic in a Rust library is no `Exception`, and its class cannot be imported.
        failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if not failure or isinstance(error, DataError | MemoryError | Warning):
            raise
        seems = ""
        with suppress(OSError):
            seems = f" It seems to be {format_of(path)}, but damaged or misnamed. Export it again."
        raise DataError(f"Cannot read {path.name}: {str(error).rstrip('.')}.{seems}") from error
