"""Files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from factormap.errors import DataError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise DataError(f"Cannot write {os.fspath(path)!r}: its folder does not exist.")
    if target.exists() and not target.is_file():
        raise DataError(f"Cannot write {os.fspath(path)!r}: it is a folder or a device.")
    draft = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_distinct(output: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    """Refuse to write over an input file, or into an input folder."""
    target = Path(output).expanduser().resolve()
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            source = Path(given).expanduser().resolve()
            same = target.exists() and source.exists() and target.samefile(source)
            if same or target.is_relative_to(source):
                raise DataError(
                    f"Writing {os.fspath(output)!r} would overwrite the input {source.name!r}. "
                    "Choose another path."
                )
