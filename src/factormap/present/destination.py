"""What a report or a workbook may be written over."""

import os
from collections.abc import Iterable
from pathlib import Path

from factormap.data.files.text import TextTable
from factormap.data.output import check_distinct
from factormap.errors import DataError


def check_destination(
    path: str | os.PathLike[str], kind: str, suffixes: list[str], inputs: Iterable[object]
) -> None:
    """Refuse the name of another kind of file, and that of an input, be it a path or a `scan`."""
    # Of the scanned files, only text and workbooks can have the suffix of an output.
    check_distinct(path, [X._grid.path if isinstance(X, TextTable) else X for X in inputs])
    if Path(path).suffix.lower() not in suffixes:
        raise DataError(f"A {kind}'s name ends in {suffixes[0]}; got {os.fspath(path)!r}.")
