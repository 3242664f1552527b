"""A document of plain values and arrays, as a zip archive of `model.json` and `.npy` files.

What JSON lacks is an object whose one key starts with "$". Reading runs no code from the file.
"""

import datetime as dt
import json
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from factormap.errors import DataError
from factormap.storage.shapes import UnknownKeyError

DOCUMENT = "model.json"

TAGS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "dict": (dict, lambda own: [list(pair) for pair in own.items()], dict),
    "number": (float, str, float),
    "timestamp": (dt.datetime | np.datetime64, str, pd.Timestamp),
    "date": (dt.date, str, dt.date.fromisoformat),
    "time": (dt.time, str, dt.time.fromisoformat),
    "duration": (dt.timedelta | np.timedelta64, lambda own: str(pd.Timedelta(own)), pd.Timedelta),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], lambda i: pd.Interval(*i)),
    "period": (pd.Period, lambda own: [str(own), own.freqstr], lambda own: pd.Period(*own)),
}
"""For each tag: the values that take it, what is written of them, and how that is read."""


def write(document: dict[str, Any], archive: ZipFile) -> None:
    text = json.dumps(_encoded(document, archive), allow_nan=False)
    archive.writestr(DOCUMENT, text, ZIP_DEFLATED)


def read(archive: ZipFile) -> Any:
    def decoded(entries: dict[str, Any]) -> Any:
        key = next(iter(entries), "")
        return untagged(key[1:], entries[key], archive) if key.startswith("$") else entries

    return json.loads(archive.read(DOCUMENT), object_hook=decoded)


def untagged(tag: str, content: Any, archive: ZipFile) -> Any:
    if tag not in (*TAGS, "array"):
        raise UnknownKeyError(tag)
    if tag != "array":
        return TAGS[tag][2](content)
    with archive.open(content) as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _encoded(value: Any, archive: ZipFile) -> Any:
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [_encoded(item, archive) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) and key[:1] != "$" for key in value):
        return {key: _encoded(item, archive) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        name = f"{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"$array": name}
    for tag, (kind, written, _) in TAGS.items():
        if isinstance(value, kind):
            return {f"${tag}": _encoded(written(value), archive)}
    if value is pd.NA:
        return None
    raise DataError(
        f"Cannot save {value!r}, which the model has as a name or an argument. Use text, a number "
        "or a date in its place."
    )
