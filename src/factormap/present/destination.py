"""What a report or a workbook may be written over."""

import os
from collections.abc import Iterable
from pathlib import Path

from factormap.data.output import check_distinct
from factormap.data.table import Table
from factormap.errors import DataError


def check_destination(
    path: str | os.PathLike[str], kind: str, suffixes: list[str], inputs: Iterable[object]
) -> None:
    """Refuse the name of another kind of file, and that of an input, be it a path or a `scan`."""
    check_distinct(path, [X.path if isinstance(X, Table) else X for X in inputs])
    if Path(path).suffix.lower() not in suffixes:
        raise DataError(f"A {kind}'s name ends in {suffixes[0]}; got {os.fspath(path)!r}.")
