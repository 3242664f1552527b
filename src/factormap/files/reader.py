"""One reader for every kind of file."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from factormap.errors import DataError, listing, warn
from factormap.files import formats
from factormap.files.options import Options
from factormap.sources.frames import Annotations, ReadingNote
from factormap.sources.table import ANNOTATIONS, CASE_WEIGHT, Table
from factormap.sources.values import is_gap


def scan(path: str | os.PathLike[str], **options: Any) -> Table:
    """A file that any estimator can stream, with the options of `read`.

    A path alone does the same where no option is needed.
    """
    file, chosen = Path(path).expanduser(), Options(**options)
    if not file.exists():
        raise DataError(f"There is no file {os.fspath(path)!r}.")
    if not (file.is_file() or file.is_dir()):
        raise DataError(f"{os.fspath(path)!r} is a pipe or a device. Save it to a file first.")
    with formats.reading(file):
        table = _opened(file, chosen)
    table.path = file
    return table


def _opened(file: Path, chosen: Options) -> Table:
    kind = formats.format_of(file)
    # Each format's library loads only when a file needs it.
    if kind in (formats.PARQUET, formats.ARROW):
        from factormap.files import columnar

        return columnar.ipc(file) if kind == formats.ARROW else columnar.parquet(file)
    if kind == formats.LABELLED:
        from factormap.files.labelled import LabelledFile

        return LabelledFile(file, chosen)
    from factormap.files.text import TextTable

    if kind == formats.WORKBOOK:
        from factormap.files.workbook import Worksheet

        return TextTable(Worksheet(file, chosen))
    if kind == formats.TEXT:
        from factormap.files.delimited import Delimited

        return TextTable(Delimited(file, chosen))
    raise DataError(f"{file.name} seems to be {kind}. Save its table as .csv or .xlsx.")


def read(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    skip_footer: int | None = None,
    header: bool | None = None,
    dayfirst: bool | None = None,
    keep_na: Collection[str] | Literal[False] | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read a CSV, Excel, OpenDocument, Parquet, Arrow, SPSS, Stata or SAS file.

    The options are needed only where the file is ambiguous; the error then names the one to give.

    Parameters
    ----------
    delimiter : str, optional
    decimal : {".", ","}, optional
    encoding : str, optional
    skip : int, optional
        The number of lines above the header.
    skip_footer : int, optional
        The number of rows under the table, not counting empty ones.
    header : bool, optional
        False if the first row is data.
    dayfirst : bool, optional
        Whether 01/02/2024 is the first of February.
    keep_na : str, list of str or False, optional
        The columns in which an unquoted NA is a level, such as Namibia. In others it is a gap.
    sheet : str or int, optional
        A workbook's sheet, by name or counting from 1.

    Returns
    -------
    DataFrame
        A non-answer is a level such as ``"Refused (missing)"``. If an SPSS file is weighted by
        ``wt``, a last column ``"wt (case weight)"`` weighs the rows of any analysis. ``attrs``
        holds the ``"reading_notes"``, the ``"variable_labels"``, the labelled levels' ``"codes"``
        and, for each variable, its ``"non_answers"``.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    table = scan(path, **options)
    for name, own in table.repeated.items():
        warn(f"Several columns are named {name!r}, and are read as {listing(own)}.")
    frame = table.to_pandas()
    if table.weight is not None:
        frame = pd.concat(
            [frame, frame[table.weight].rename(f"{table.weight}{CASE_WEIGHT}")], axis=1
        )
    if index := [name for name in table.saved_index if name in frame.columns]:
        unnamed = [
            None if str(name).startswith(("Unnamed: ", "__index")) else name for name in index
        ]
        frame = frame.set_index(index).rename_axis(unnamed)
    notes = table.notes(table.types)
    for line in notes:
        if line.warns:
            warn(line.text)
    gaps = {name: list(filter(is_gap, table.declared_levels(name) or ())) for name in table.names}
    held = dict(zip(ANNOTATIONS, (table.titles, table.codes, table.multiple), strict=True))
    held["non_answers"] = {name: levels for name, levels in gaps.items() if levels}
    frame.attrs |= {key: Annotations(values) for key, values in held.items() if values}
    if notes:
        frame.attrs["reading_notes"] = [ReadingNote.of(line) for line in notes]
    return frame
