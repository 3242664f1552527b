"""Models on disk: a zip archive of one JSON document and plain NumPy arrays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO
from zipfile import ZipFile

from factormap.cluster.clustering import Clustering
from factormap.errors import DataError
from factormap.files.output import MODEL, writing
from factormap.model.model import Model
from factormap.storage import archive, format1
from factormap.storage.schema import DOCUMENT, Saved
from factormap.storage.schema import VERSION as VERSION
from factormap.storage.shapes import UnknownKeyError, require
from factormap.storage.withholding import without_rows


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file. It holds the results and sums over rows, not the rows.

    Only an earlier model is replaced. An `HCPC` keeps the names of its paragons and distinctive
    rows, unless they come from a column that was only inferred to be an identifier.
    """
    if isinstance(model, str | os.PathLike):
        raise DataError("`save` takes the model first, then the path.")
    with writing(path, MODEL) as draft, draft.open("wb") as file:
        write(model, file)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this version or an earlier one."""
    with open(os.path.expanduser(path), "rb") as file:
        return read(file, repr(os.fspath(path)))


def load_result(path: str | os.PathLike[str]) -> Model | Clustering:
    """Without its estimator, and so without waiting for scikit-learn."""
    with open(os.path.expanduser(path), "rb") as file, _refusing(repr(os.fspath(path))):
        return _saved(file).result


def write(model: Any, file: BinaryIO) -> None:
    if isinstance(model, Model | Clustering):
        saved = Saved(model)
    else:
        from factormap.storage.faces import saved_of

        saved = saved_of(model)
    document = DOCUMENT.write(replace(saved, result=without_rows(saved.result)))
    with ZipFile(file, "w") as zipped:
        archive.write({"format": "factormap", "version": VERSION, **document}, zipped)


def read(file: BinaryIO, name: str) -> Any:
    from factormap.storage.faces import face_of

    with _refusing(name):
        return face_of(_saved(file))


def _saved(file: BinaryIO) -> Saved:
    with ZipFile(file) as zipped:
        document = archive.read(zipped)
        require(document.pop("format") == "factormap", "it is another program's")
        if (version := document.pop("version")) > VERSION:
            raise UnknownKeyError(f"format {version}")
        if version == 1:
            document = format1.migrated(document, zipped)
    saved: Saved = DOCUMENT.read(document, {})
    return saved


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except UnknownKeyError as error:
        raise DataError(
            f"{name} was saved by a newer factormap: this one does not know its {str(error)!r}. "
            "Upgrade factormap to open it."
        ) from None
    except Exception as error:  # whatever the zip, JSON and NumPy readers make of damage
        raise DataError(f"{name} is not a factormap model, or is damaged ({error}).") from error
