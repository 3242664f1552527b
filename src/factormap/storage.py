"""Models on disk: a zip archive of one JSON document and plain NumPy arrays.

Loading runs no code from the file. It can build only the classes in `RECORDS` and `MODELS`, whose
names and fields are therefore part of the format: changing them takes a new `VERSION`, with a
migration.
"""

import dataclasses
import datetime as dt
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from factormap.cluster.clustering import Clustering
from factormap.cluster.hcpc import HCPC
from factormap.cluster.partition import Examples
from factormap.core.covariance import Margins
from factormap.core.imputer import Imputer
from factormap.core.moments import Moments, Sample
from factormap.data.binning import Bins
from factormap.data.codebook import Codebook
from factormap.data.kinds import Column
from factormap.data.output import MODEL, writing
from factormap.data.plan import Plan, Variables
from factormap.data.settings import Settings
from factormap.data.values import Type
from factormap.engines.crosstab import Crosstab
from factormap.errors import DataError, Note
from factormap.methods.ca import CA
from factormap.methods.class_specific import ClassSpecificMCA
from factormap.methods.famd import FAMD
from factormap.methods.fitted import Fit
from factormap.methods.mca import MCA
from factormap.methods.mfa import MFA
from factormap.methods.pca import PCA
from factormap.results.roles import Columns
from factormap.results.solution import Solution

VERSION = 1

MODELS = {model.__name__: model for model in (CA, ClassSpecificMCA, FAMD, HCPC, MCA, MFA, PCA)}
STATE = ("_fit", "_sklearn_output_config")
RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        *(Bins, Codebook, Clustering, Column, Examples, Crosstab, Note, Plan, Settings, Variables),
        *(Columns, Fit, Imputer, Margins, Moments, Sample, Solution),
    )
}
SCALARS: dict[str, tuple[Any, Callable[[str], Any]]] = {
    "type": (Type, Type),
    "timestamp": (dt.datetime | np.datetime64, pd.Timestamp),
    "date": (dt.date, dt.date.fromisoformat),
    "time": (dt.time, dt.time.fromisoformat),
    "duration": (dt.timedelta | np.timedelta64, pd.Timedelta),
    "decimal": (Decimal, Decimal),
}
"""Values that are stored as their text, and how each is read back."""


COMPOUNDS: dict[str, Callable[[Any], Any]] = {
    "dict": dict,
    "tuple": tuple,
    "interval": lambda parts: pd.Interval(*parts),
    "period": lambda parts: pd.Period(*parts),
}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file. The model holds summaries of its rows, not the rows.

    Only an earlier model is replaced. An `HCPC` keeps the names of its paragons and distinctive
    rows, unless they come from a column that was only inferred to be an identifier.
    """
    if isinstance(model, str | os.PathLike):
        raise DataError("`save` takes the model first, then the path.")
    with writing(path, MODEL) as draft, draft.open("wb") as file:
        write(model._discreet() if isinstance(model, HCPC) else model, file)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote."""
    with open(os.path.expanduser(path), "rb") as file:
        return read(file, repr(os.fspath(path)))


def write(model: Any, file: BinaryIO) -> None:
    if type(model) not in MODELS.values():
        raise DataError(f"`save` takes a factormap model; got {type(model).__name__}.")
    check_is_fitted(model)
    with zipfile.ZipFile(file, "w") as archive:
        document = {"format": "factormap", "version": VERSION, "model": _encode(model, archive)}
        archive.writestr("model.json", json.dumps(document), zipfile.ZIP_DEFLATED)


def read(file: BinaryIO, name: str) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            document = json.loads(archive.read("model.json"))
            if document["format"] != "factormap":
                raise KeyError("format")
            if document["version"] > VERSION:
                raise DataError(
                    f"{name} was saved by a newer factormap (format {document['version']}; this "
                    f"one reads up to {VERSION}). Upgrade factormap to open it."
                )
            model = _decode(document["model"], archive)
            if type(model) not in MODELS.values():
                raise KeyError("model")
            return model
    except DataError:
        raise
    except (
        zipfile.BadZipFile, zlib.error, EOFError, OSError,
        AttributeError, LookupError, RuntimeError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise DataError(f"{name} is not a factormap model, or is damaged ({error}).") from error


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """A JSON value. Every JSON object in it has one key, which says what it stands for."""

    def each(values: Iterable[Any]) -> list[Any]:
        return [_encode(item, archive) for item in values]

    for tag, (kind, _) in SCALARS.items():
        if isinstance(value, kind):
            return {tag: str(value)}
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        name = f"{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": name}
    kind = type(value).__name__
    if kind in MODELS:
        fitted = {name: vars(value)[name] for name in STATE if name in vars(value)}
        return {kind: each([value.get_params(deep=False), fitted])}
    if kind in RECORDS:
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        fields.pop("absent", None)  # the rows that lack a number may be one person's
        return {kind: _encode(fields, archive)}
    if hasattr(value, "items"):
        return {"dict": [each(pair) for pair in value.items()]}
    if isinstance(value, Iterable):
        return {"tuple": each(value)} if isinstance(value, tuple) else each(value)
    if isinstance(value, pd.Interval):
        return {"interval": each([value.left, value.right, value.closed])}
    if isinstance(value, pd.Period):
        return {"period": [str(value), value.freqstr]}
    if value is pd.NA:
        return None
    raise DataError(f"Cannot save {value!r}, which the model has as a column name or an argument.")


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag in SCALARS:
        return SCALARS[tag][1](content)
    if tag == "array":
        with archive.open(content) as member:
            return np.load(member, allow_pickle=False)
    content = _decode(content, archive)
    if tag in MODELS:
        model: Any = MODELS[tag](**content[0])
        vars(model).update({name: content[1][name] for name in STATE if name in content[1]})
        return model
    return RECORDS[tag](**content) if tag in RECORDS else COMPOUNDS[tag](content)
