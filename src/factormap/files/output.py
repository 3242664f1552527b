"""The guard of every output: it appears whole or not at all, and replaces only its own kind."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from factormap.errors import DataError
from factormap.files import authorship
from factormap.sources.table import Table


class Output(NamedTuple):
    """A kind of file that factormap writes."""

    noun: str
    suffixes: list[str]
    """How its name must end, if it must."""
    is_ours: Callable[[BinaryIO], bool]


CODEBOOK = Output("codebook", [".toml"], authorship.is_signed)
COORDINATES = Output("table of coordinates", [".csv", ".parquet"], authorship.is_coordinates)
FIGURE = Output("figure", [".png", ".pdf", ".svg"], authorship.is_figure)
MODEL = Output("model", [], authorship.is_model)
REPORT = Output("report", [".html", ".htm", ".docx", ".tex", ".pptx"], authorship.is_report)
WORKBOOK = Output("workbook", [".xlsx"], authorship.is_workbook)


@contextmanager
def writing(
    path: str | os.PathLike[str], kind: Output, inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` if the block ends without an error.

    Every refusal comes before the block, so enter it ahead of the long work.
    """
    target, name = Path(path).expanduser().resolve(), repr(os.fspath(path))
    _check_distinct(target, name, inputs)
    if kind.suffixes and Path(path).suffix.lower() not in kind.suffixes:
        raise DataError(
            f"The name of a {kind.noun} ends in {' or '.join(kind.suffixes)}; got {name}."
        )
    if not target.parent.is_dir():
        raise DataError(f"Cannot write {name}: its folder does not exist.")
    if target.exists():
        _check_replaceable(target, name, kind)
    draft = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


class Drafts(ExitStack):
    """Several outputs. If one of them fails, none appears."""

    def __init__(self, inputs: Iterable[object] = ()) -> None:
        super().__init__()
        self._inputs, self._drafts = list(inputs), dict[Path, Path]()

    def of(self, path: str | os.PathLike[str], kind: Output, again: bool = True) -> Path:
        """Where to write an output for now. Ask ahead of the long work, and `again` after it."""
        target = Path(path).expanduser().resolve()
        if target not in self._drafts:
            self._drafts[target] = self.enter_context(writing(path, kind, self._inputs))
        elif not again:
            name = os.fspath(path)
            raise DataError(f"Two outputs are both named {name!r}. Give each its own name.")
        return self._drafts[target]


def _check_distinct(target: Path, name: str, inputs: Iterable[object]) -> None:
    """Refuse to write over an input file, or into an input folder, be it a path or a `scan`."""
    for given in inputs:
        path = given.path if isinstance(given, Table) else given
        if isinstance(path, str | os.PathLike):
            source = Path(path).expanduser().resolve()
            same = target.exists() and source.exists() and target.samefile(source)
            if same or target.is_relative_to(source):
                raise DataError(
                    f"Writing {name} would overwrite the input {source.name!r}. "
                    "Choose another path."
                )


def _check_replaceable(target: Path, name: str, kind: Output) -> None:
    """A frame does not say which file it was read from, so any other file may be the data."""
    if not target.is_file():
        raise DataError(f"Cannot write {name}: it is a folder or a device.")
    # Opened for writing, so that a file that is read-only, or open in Excel, fails now.
    with target.open("r+b") as file, suppress(Exception):  # each parser has errors of its own
        if not target.stat().st_size or kind.is_ours(file):
            return
    raise DataError(
        f"Writing {name} would overwrite a file that is not a {kind.noun} as factormap wrote it. "
        "Choose another path, or delete that file first."
    )
