"""A column's values, and their two readings: as numbers, and as levels."""

import ctypes
import datetime as dt
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import MISSING, Array, Name
from factormap.core.strings import StringCodes, translated
from factormap.errors import DataError, listing
from factormap.sources.non_answers import means_no_answer

MANY_STRINGS = 20_000
"""Fewer strings than this are not worth compiling a kernel for."""
FEW_STRINGS = 16
"""Fewer strings than this are not worth hashing."""
MOST_CODES = 20
"""Up to this many distinct whole numbers are answer codes, not measurements."""

FEW_LEVELS = 50
"""Text with no more levels than this is never taken for free text."""

MICROSECONDS_A_DAY = 86_400_000_000
NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*", re.ASCII)
INTERVAL = re.compile(rf"[\[\](]({NUMBER.pattern}|-[Ii]nf)[,;].*[\[\])]", re.ASCII)
"""As R and pandas write classes. The first is often closed where the others are open."""


class Type(StrEnum):
    """How a column is stored."""

    NUMBER = "number"
    SINGLE = "float32"
    BOOLEAN = "boolean"
    TEXT = "text"
    CATEGORY = "category"
    DATE = "date"
    TIME = "time"
    DURATION = "duration"
    EMPTY = "empty"
    OTHER = "other"


NUMERIC = frozenset({Type.NUMBER, Type.SINGLE})
TEMPORAL = frozenset({Type.DATE, Type.TIME, Type.DURATION})


class Coded(NamedTuple):
    """Levels by position in `labels`. A code outside their range is a missing answer."""

    codes: Array
    labels: list[str]


type Values = Any
"""A NumPy vector, an Arrow array (chunked or not), or `Coded`."""


@lru_cache(256)
def arrow_type(kind: pa.DataType) -> Type:
    if pa.types.is_float32(kind) or pa.types.is_float16(kind):
        return Type.SINGLE
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return Type.NUMBER
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.uuid()):
        return Type.TEXT
    checks = {
        Type.BOOLEAN: pa.types.is_boolean(kind),
        Type.CATEGORY: pa.types.is_dictionary(kind),
        Type.DATE: pa.types.is_date(kind) or pa.types.is_timestamp(kind),
        Type.TIME: pa.types.is_time(kind),
        Type.DURATION: pa.types.is_duration(kind),
        Type.EMPTY: pa.types.is_null(kind),
    }
    return next((found for found, matches in checks.items() if matches), Type.OTHER)


def label(value: object) -> str:
    """The name of a level. Equal values get one name, whichever library stored them."""
    if isinstance(value, str):
        return str(value) if value.strip() else MISSING
    if isinstance(value, bool | np.bool_ | int | np.integer):
        return str(value)
    if isinstance(value, dict) and value.keys() == {"left", "right"}:  # `pd.cut`, through Arrow
        return f"({label(value['left'])}, {label(value['right'])}]"
    if isinstance(value, pd.Interval):
        opening, closing = "[" if value.closed_left else "(", "]" if value.closed_right else ")"
        return f"{opening}{label(value.left)}, {label(value.right)}{closing}"
    if pd.isna(value) is True:
        return MISSING
    if isinstance(value, float | np.floating | Decimal):
        whole = abs(float(value)) < 1e18 and value == int(value)
        return str(int(value)) if whole else repr(float(str(value)))
    if isinstance(value, dt.datetime):
        return re.sub(r" 00:00:00([+-].*)?$", "", str(value))
    if isinstance(value, dt.timedelta):
        return str(pd.Timedelta(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def non_answer(level: str) -> str:
    """A level such as "Refused", marked as missing in its own text, which no operation drops."""
    return level if is_gap(level) else f"{level} {MISSING}"


def is_gap(level: str) -> bool:
    """Whether a level is a blank or a non-answer."""
    return level[-1:] == ")" and level[-len(MISSING) :].lower() == MISSING


def unmarked(level: str) -> str:
    """A level as people name it."""
    return level[: -len(MISSING)].rstrip() or level if is_gap(level) else level


def labels(values: pa.Array) -> list[str]:
    if isinstance(values, pa.ExtensionArray) and values.type.extension_name == "pandas.interval":
        return [label(value) for value in values.to_pandas()]
    if pa.types.is_integer(values.type):
        values = values.cast(pa.string())
    # NumPy's float32 prints 0.1, where Python's float would print 0.10000000149.
    listed = (
        values.to_numpy(False) if arrow_type(values.type) is Type.SINGLE else values.to_pylist()
    )
    return [label(value) for value in listed]


def to_series(values: pa.Array | pa.ChunkedArray, exact: bool = False) -> pd.Series:
    """Whole numbers with gaps become floats, unless `exact`, or floats have too few digits."""
    gappy = pa.types.is_integer(values.type) and values.null_count
    if gappy and (
        exact or any(abs(end or 0) > 2**53 for end in pc.min_max(values).as_py().values())
    ):
        nullable = pd.UInt64Dtype() if values.type == pa.uint64() else pd.Int64Dtype()
        return values.to_pandas(types_mapper=lambda _: nullable)
    return values.to_pandas()


def to_frame(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and pa.types.is_integer(column.type):
            frame[name] = to_series(column)
    return frame


def natural_key(level: str) -> tuple[int, float, list[int | str], str]:
    """Numbers and intervals by value, then words, with their digits by value too; gaps last."""
    if NUMBER.fullmatch(level):
        return 0, float(level), [], level
    if interval := INTERVAL.fullmatch(level):
        return 0, float(interval[1]), [], level
    parts = re.split(r"([0-9]{1,30})", level.casefold())
    words = [int(part) if i % 2 else part for i, part in enumerate(parts)]
    return 1 + is_gap(level) + (level == MISSING), 0.0, words, level


def decode(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return values.cast(values.type.value_type) if pa.types.is_dictionary(values.type) else values


def as_levels(values: Values, name: Name) -> Coded:
    """Read values as levels, each label standing once."""
    if isinstance(values, Coded):
        coded = values
    elif not isinstance(values, np.ndarray):
        if arrow_type(values.type) is Type.OTHER:
            raise DataError(
                f"Column {name!r} holds {values.type}, not numbers or text. Convert it."
            )
        coded = _arrow_levels(values)
    elif values.dtype == object:
        coded = _object_levels(values, name)
    else:
        coded = _array_levels(np.ascontiguousarray(values))
    codes, found = coded
    if len(found) > 32:  # dictionaries can list far more levels than these rows use
        used = np.zeros(len(found) + 1, bool)
        used[clipped(coded)] = True
        found = [
            level if kept else MISSING for level, kept in zip(found, used.tolist(), strict=False)
        ]
    distinct = dict.fromkeys(found)
    distinct.pop(MISSING, None)
    if len(distinct) == len(found):
        return Coded(codes, found)
    position = {level: code for code, level in enumerate(distinct)}
    recode = np.array([position.get(level, -1) for level in [*found, MISSING]], np.int32)
    if codes.itemsize > 1 or len(codes) < MANY_STRINGS or len(found) > 127:
        return Coded(recode[clipped(coded)], list(distinct))
    table = np.full(256, -1, np.int8)  # a byte beyond the labels is a gap
    table[: len(recode)] = recode
    return Coded(translated(codes.view(np.uint8), table), list(distinct))


def renamed(coded: Coded, rename: Callable[[str], str]) -> Coded:
    """The same values under other labels. Levels that get one label merge."""
    found = [rename(level) for level in coded.labels]
    return coded if found == coded.labels else as_levels(Coded(coded.codes, found), None)


def used_levels(coded: Coded) -> list[str]:
    counts = np.bincount(clipped(coded).astype(np.intp), minlength=len(coded.labels))
    return list(compress(coded.labels, counts))


def clipped(coded: Coded, out: Array | None = None) -> Array:
    """The codes, with missing answers at `len(labels)`: no code beyond can reach a kernel."""
    unsigned = coded.codes.view(f"u{coded.codes.itemsize}")
    top = min(len(coded.labels), 2 ** (8 * unsigned.itemsize) - 1)
    return np.asarray(np.minimum(unsigned, top, out=out, casting="unsafe"))


def _array_levels(values: Array) -> Coded:
    if values.dtype == bool:
        return Coded(values.view(np.uint8), ["False", "True"])
    if values.dtype.kind in "iu" and values.size:
        low, high = values.min(), values.max()
        if int(high) - int(low) < 12:  # answer codes need no hashing
            return Coded(values - low, [str(value) for value in range(int(low), int(high) + 1)])
    return _arrow_levels(pa.array(values.astype("f4") if values.dtype == "f2" else values))


def _arrow_levels(values: pa.Array | pa.ChunkedArray) -> Coded:
    if pa.types.is_null(values.type) or not len(values):
        return Coded(np.full(len(values), -1, np.int8), [])
    if values.type == pa.uuid():
        values = pa.array([None if v is None else str(v) for v in values.to_pylist()], pa.string())
    if len(values) < FEW_STRINGS and arrow_type(values.type) is Type.TEXT:
        return Coded(np.arange(len(values)), labels(values))
    if not pa.types.is_dictionary(values.type):
        values = as_dictionary(values)
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else _unified(values)
    indices = values.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(-1)
    return Coded(indices.to_numpy(), labels(values.dictionary))


def as_dictionary(values: pa.Array | pa.ChunkedArray) -> pa.DictionaryArray:
    if values.type == pa.string_view():
        values = values.cast(pa.large_string())
    many = len(values) >= MANY_STRINGS and values.type in (pa.string(), pa.large_string())
    if many and (coded := _few_strings(values)) is not None:
        return coded
    coded = pc.dictionary_encode(values)
    return _unified(coded) if isinstance(coded, pa.ChunkedArray) else coded


def _few_strings(values: pa.Array | pa.ChunkedArray) -> pa.DictionaryArray | None:
    known, codes, done = StringCodes(), np.empty(len(values), np.uint8), 0
    width = np.int32 if values.type == pa.string() else np.int64
    for chunk in filter(len, getattr(values, "chunks", [values])):
        _, ends, data = chunk.buffers()
        offsets = np.frombuffer(ends, width, chunk.offset + len(chunk) + 1)[chunk.offset :]
        if not known.code(
            offsets, np.frombuffer(data or b"", np.uint8), codes[done : done + len(chunk)]
        ):
            return None
        done += len(chunk)
    indices = pa.array(codes, mask=np.asarray(values.is_null()) if values.null_count else None)
    return pa.DictionaryArray.from_arrays(indices, pa.array(known.strings, pa.string()), safe=False)


def _unified(values: pa.ChunkedArray) -> pa.DictionaryArray:
    """Join chunks whose dictionaries may differ, and together outgrow their index type."""
    if pa.types.is_string_view(values.type.value_type):
        values = values.cast(pa.dictionary(pa.int32(), pa.large_string()))
    first = values.chunk(0).dictionary
    if all(chunk.dictionary.equals(first) for chunk in values.chunks[1:]):
        indices = pa.concat_arrays([chunk.indices for chunk in values.chunks])
        return pa.DictionaryArray.from_arrays(indices, first, safe=False)
    return values.cast(pa.dictionary(pa.int32(), values.type.value_type)).combine_chunks()


def _object_levels(values: Array, name: Name) -> Coded:
    if len(values) < FEW_STRINGS and all(type(value) is str for value in values):
        return Coded(np.arange(len(values)), [label(value) for value in values])
    values, codes = np.ascontiguousarray(values), None
    if len(values) > 4096:
        # Equal strings are usually one shared object. Hashing addresses is then several times
        # faster than hashing text, and leaves the GIL free.
        pointers = (ctypes.c_size_t * len(values)).from_address(values.ctypes.data)
        addresses = np.frombuffer(memoryview(pointers), np.uintp)
        if len(pd.unique(addresses[:4096])) < 1024:
            codes = pc.dictionary_encode(pa.array(addresses)).indices.to_numpy()
            examples = np.empty(codes.max() + 1, np.intp)
            examples[codes] = np.arange(len(codes))
            values = values[examples]
    try:
        by_value, distinct = pd.factorize(values)
    except TypeError as error:
        raise DataError(
            f"Column {name!r} holds values that are neither numbers nor text ({error}). "
            "Convert them, or name the column in `ignore`."
        ) from error
    found = [label(value) for value in distinct]
    if codes is None:
        return Coded(by_value, found)
    return Coded(codes, [found[code] if code >= 0 else MISSING for code in by_value.tolist()])


def as_numbers(values: Values, name: Name) -> Array:
    """Read values as numbers, with NaN for a gap. Dates, times and durations count days."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values
    if isinstance(values, pa.Array | pa.ChunkedArray):
        if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            return np.asarray(values.to_numpy(zero_copy_only=False))
        if arrow_type(getattr(values.type, "value_type", values.type)) is not Type.TEXT:
            values = decode(values)
        kind = arrow_type(values.type)
        if kind in TEMPORAL:
            return np.asarray(_microseconds(values) / MICROSECONDS_A_DAY)
        if kind in NUMERIC or kind in (Type.BOOLEAN, Type.EMPTY):
            plain = pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
            return np.asarray(values if plain else values.cast(pa.float64()))
    return scored(as_levels(values, name), name, {})


def scored(coded: Coded, name: Name, scores: Mapping[str, float]) -> Array:
    """Levels as their `scores`, or else as the numbers that they spell. A non-answer is a gap."""
    numbers: dict[str, float] = {}
    used = used_levels(coded)
    for level in used:
        if level in scores and not is_gap(level):
            numbers[level] = scores[level]
        elif is_gap(level) or means_no_answer(level):
            numbers[level] = np.nan
        elif NUMBER.fullmatch(level):
            numbers[level] = float(level)
    if words := [level for level in used if level not in numbers]:
        raise DataError(
            f"Column {name!r} is used as numbers, but holds {listing(words)}. Give those levels "
            "numbers with `codebook=fm.Codebook(scores=...)`, make them missing with "
            "`fm.Codebook(non_answers=...)`, or name the column in `categorical`."
        )
    table = [numbers.get(level, np.nan) for level in coded.labels]
    return np.asarray(np.array([*table, np.nan])[clipped(coded)])


def _microseconds(values: pa.Array | pa.ChunkedArray) -> Array:
    if pa.types.is_time(values.type):
        common = pa.time64("us")
    elif pa.types.is_duration(values.type):
        common = pa.duration("us")
    else:
        common = pa.timestamp("us", getattr(values.type, "tz", None))
    return np.asarray(values.cast(common, safe=False).cast(pa.int64()))
