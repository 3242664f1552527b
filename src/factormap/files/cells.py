"""The ways in which text cells can be read. Each gives null for a cell that it does not fit."""

import re
from collections.abc import Callable
from functools import partial
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import Array
from factormap.sources.values import NUMBER

ABSENT = pa.array(
    [
        "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "none", "missing", "<na>", r"\n",
        ".", "..", "...", "-", "--", "–", "—", "?", "#n/a", "#na", "#nv", "#n/d", "#null!",
        "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#valeur!", "#wert!",
    ]
)  # fmt: skip
"""What stands for a gap among numbers, dates or booleans. Among words, these are words."""

BARE_NA = "\u200bNA"
"""An NA without quotation marks, in a file that quotes its text. Tidied, it is a plain NA."""

TRUE = ["true", "vrai", "wahr", "verdadero", "vero"]
FALSE = ["false", "faux", "falsch", "falso"]
SPACE = " \u00a0\u202f\u2009"
SIGNS = "%$€£¥"
UNIT = f"[{SIGNS}]"
MONTHS = [
    "jan january janv janvier januar",
    "feb february févr février februar",
    "mar march mars mär märz mrz",
    "apr april avr avril",
    "may mai",
    "jun june juin juni",
    "jul july juil juillet juli",
    "aug august août",
    "sep sept september septembre",
    "oct october octobre okt oktober",
    "nov november novembre",
    "dec december déc décembre dez dezember",
]
MONTH_NUMBERS = {name: month for month, names in enumerate(MONTHS, 1) for name in names.split()}
CLOCK = r"(?P<h>\d\d?):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:[.,]\d+)?))?\s*(?P<half>[ap]m)?"
DATE = (
    r"^(?P<a>\d{1,4}|\pL+)(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?(?P<b>\d\d?|\pL+)(?:st|nd|rd|th)?"
    rf"[-/., ]{{1,2}}(?P<c>\d{{1,4}})(?:(?:t|,? ){CLOCK} ?"
    r"(?:z|utc|(?P<east>[+-]\d\d):?(?P<more>\d\d)?)?)?$"
)
FIGURE_WORDS = re.compile(
    f"({'|'.join(MONTH_NUMBERS)}|st|nd|rd|th|t|am|pm|z|utc|e|inf|infinity){{1,3}}"
)
"""The letters that a number, a date or a time may hold."""
NUMBER_TYPES = {True: pa.int64(), False: pa.float64()}
DECIMAL_POINT = re.compile(r"\.(?!\d{3}(?!\d))")
"""A dot that cannot part thousands."""
NOTHING = pa.scalar("")


def possible_readings(cell: str) -> list[str]:
    """The readings that one cell leaves open. Trying one costs far more than this look."""
    if NUMBER.fullmatch(cell := cell.lower()):
        return ["."] if DECIMAL_POINT.search(cell) else [".", ","]
    if not all(map(FIGURE_WORDS.fullmatch, re.findall(r"[^\W\d_]+", cell))):
        return ["boolean"] if cell in TRUE + FALSE else []
    return [".", ",", "time", "ymd", "dmy", "mdy"] if re.search(r"\d", cell) else [".", ","]


def tidy(text: pa.Array) -> pa.Array:
    """Without padding, in one Unicode form, and null where nothing is left."""
    trimmed = pc.utf8_trim(text, SPACE + "\t\r\n\u200b\ufeff")
    if pc.string_is_ascii(trimmed).false_count:
        composed = (cell and normalize("NFC", cell) for cell in trimmed.to_pylist())
        trimmed = pa.array(composed, pa.string())
    filled = pc.not_equal(trimmed, NOTHING)
    return where(filled, trimmed) if filled.false_count else trimmed


def where(condition: pa.Array | Array, values: pa.Array) -> pa.Array:
    return pc.if_else(condition, values, pa.scalar(None, values.type))


def is_absent(text: pa.Array) -> pa.Array:
    return pc.is_in(pc.utf8_lower(text), ABSENT)


def plain_numbers(column: pa.ChunkedArray, whole: bool) -> pa.Array | None:
    """Finite numbers and blanks, as a program writes them, which need only a cast; or else None."""
    text = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    _, ends, data = text.buffers()
    if not (len(text) and data):
        return None
    offsets = np.frombuffer(ends, np.int32, text.offset + len(text) + 1)[text.offset :]
    starts, lengths, data = offsets[:-1], offsets[1:] - offsets[:-1], np.frombuffer(data, np.uint8)
    after_zero = data.take(starts[(data.take(starts, mode="clip") == ord("0")) & (lengths > 1)] + 1)
    if (after_zero != ord(".")).any():  # a code, such as 007
        return None
    try:
        values = (text if lengths.all() else where(lengths > 0, text)).cast(NUMBER_TYPES[whole])
    except pa.ArrowInvalid:
        return None
    numbers = values.to_numpy(zero_copy_only=False)
    ordinary = np.count_nonzero((numbers < 1e18) & (numbers > -1e18))
    return values if ordinary == np.count_nonzero(lengths) else None


def integers(text: pa.Array) -> pa.Array:
    """A leading zero makes a code, such as 01 or 007, and not a number."""
    fits = pc.match_substring_regex(text, r"^-?(0|[1-9]\d{0,17})$")
    return where(fits, text).cast(pa.int64())


def decimals(text: pa.Array, mark: str) -> pa.Array:
    """Numbers with this decimal mark, and perhaps thousands, a currency or a percent sign."""
    plain = rf"^-?(0|[1-9]\d{{0,17}})(\{mark}\d+)?([eE][+-]?\d+)?$"
    if not pc.match_substring_regex(text, plain).false_count:  # as a program spells them
        return (text if mark == "." else pc.replace_substring(text, mark, ".")).cast(pa.float64())
    group = f"[{',' if mark == '.' else '.'}'’{SPACE}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    number = rf"({whole}(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?|inf|infinity"
    unit = f"(?:[{SPACE}]?{UNIT}[{SPACE}]?)?"
    # Accountants write (12) for -12, and typesetters a true minus sign.
    text = pc.replace_substring_regex(pc.ascii_lower(text), r"^\((.*)\)$|^[−–](.*)", r"-\1\2")
    fits = pc.match_substring_regex(text, rf"^[+-]?{unit}-?({number}){unit}$")
    code = pc.match_substring_regex(text, rf"^0\d+$|^-?\d{{19,}}$|^[+-]{unit}-")
    bare = pc.replace_substring_regex(where(pc.and_not(fits, code), text), f"{group}|{UNIT}", "")
    values = pc.replace_substring(bare, mark, ".").cast(pa.float64())
    return pc.if_else(pc.match_substring(text, "%"), pc.divide(values, 100.0), values)


def units(text: pa.Array) -> set[str]:
    """The signs that come with some numbers; "" for a number that has none and is not zero."""
    signs = pc.replace_substring_regex(text, f"[^{SIGNS}]", "")
    return set(pc.unique(signs.filter(pc.match_substring_regex(text, "[1-9]"))).to_pylist())


def booleans(text: pa.Array) -> pa.Array:
    lower = pc.utf8_lower(text)
    return where(pc.is_in(lower, pa.array(TRUE + FALSE)), pc.is_in(lower, pa.array(TRUE)))


def _number(parts: pa.StructArray, name: str) -> Array:
    """A captured group as a number; NaN if it is a word, and 0 if it is absent."""
    text = pc.replace_substring_regex(pc.struct_field(parts, name).fill_null(""), r"^\+", "")
    text = pc.replace_substring(pc.if_else(pc.equal(text, ""), "0", text), ",", ".")
    return np.asarray(where(pc.match_substring_regex(text, r"^-?\d"), text).cast(pa.float64()))


def _microseconds(parts: pa.StructArray) -> Array:
    hours, half = _number(parts, "h"), pc.struct_field(parts, "half").fill_null("").to_numpy(False)
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    seconds = 3600 * hours + 60 * _number(parts, "m") + _number(parts, "s")
    return np.where(hours < 24, np.round(seconds * 1e6), np.nan)


def times(text: pa.Array) -> pa.Array:
    parts = pc.extract_regex(pc.ascii_lower(text), f"^{CLOCK}$")
    elapsed = pa.array(_microseconds(parts), from_pandas=True)
    return where(parts.is_valid(), elapsed).cast(pa.int64()).cast(pa.time64("us"))


def dates(text: pa.Array, order: str) -> pa.Array:
    """Dates whose parts come in this order, such as "dmy". An offset turns the time into UTC."""
    # Stata and SAS write 02jan2020, and SAS puts a colon before the time.
    text = pc.replace_substring_regex(
        pc.utf8_lower(text), r"^(\d\d?)([a-z]{3})(\d{4})(?:[: ]|$)", r"\1-\2-\3 "
    )
    parts = pc.extract_regex(pc.utf8_rtrim(text, " "), DATE)
    at = dict(zip(order, "abc", strict=True))
    year, month, day = (_number(parts, at[unit]) for unit in "ymd")
    named = pc.index_in(pc.struct_field(parts, at["m"]), pa.array(list(MONTH_NUMBERS)))
    month_by_name = np.asarray(pa.array(MONTH_NUMBERS.values()).take(named))
    month = np.where(np.isnan(month), month_by_name, month)
    digits = np.asarray(pc.utf8_length(pc.struct_field(parts, at["y"])).fill_null(0))
    year = np.where(digits == 2, year + np.where(year < 69, 2000, 1900), year)
    east = _number(parts, "east")
    minutes_east = 60 * east + np.copysign(_number(parts, "more"), east)
    elapsed = _microseconds(parts) - minutes_east * 60e6
    fits = (digits == 4) | ((digits == 2) & (order != "ymd"))
    # Spaces part a date only around a month's name: 12 10 2020 may as well be a telephone number.
    spaced = np.asarray(pc.equal(pc.struct_field(parts, "mark"), " ").fill_null(False))
    fits &= (~spaced | np.asarray(named.is_valid())) & ~np.isnan(year + elapsed)
    fits &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(fits, (year - 1970) * 12 + month - 1, 0).astype("M8[M]")
    days = months.astype("M8[D]") + np.where(fits, day - 1, 0).astype("m8[D]")
    moments = days.astype("M8[us]") + np.where(fits, elapsed, 0).astype("m8[us]")
    fits &= days.astype("M8[M]") == months  # 31 February would run on into March
    return pa.array(moments, mask=~fits)


READINGS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "integer": integers,
    ".": partial(decimals, mark="."),
    ",": partial(decimals, mark=","),
    "boolean": booleans,
    "time": times,
    **{order: partial(dates, order=order) for order in ("ymd", "dmy", "mdy")},
}
