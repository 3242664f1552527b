"""From the text of an option to lists, dictionaries and numbers."""

import csv
from typing import Any

from factormap.errors import DataError

DEFAULT_BINS = 5
LISTS = ("trajectories", "variables", "select")
"""The arguments of figures that are lists, even of one name."""


def split(texts: list[str] | None) -> list[str]:
    """The items of comma-separated lists. An item with a comma in it is put in double quotes."""
    return [item for row in csv.reader(texts or [], skipinitialspace=True) for item in row if item]


def assignments(option: str, texts: list[str] | None) -> dict[str, list[str]]:
    """From ``NAME=a,b`` to ``{NAME: [a, b]}``."""
    found: dict[str, list[str]] = {}
    for text in texts or []:
        name, equals, values = text.partition("=")
        if not equals:
            raise DataError(f"{option} takes NAME=VALUE, but got {text!r}.")
        found.setdefault(name, []).extend(split([values]))
    return found


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """From ``a=x,b=y`` to ``{a: x, b: y}``."""
    return {name: "".join(values) for name, values in assignments(option, split(texts)).items()}


def number(option: str, text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise DataError(f"{option} takes a number, but got {text!r}.") from None


def column_weights(texts: list[str] | None) -> dict[str, float]:
    given = pairs("--column-weights", texts)
    return {name: number("--column-weights", text) for name, text in given.items()}


def rows(option: str, texts: list[str] | None) -> list[str] | dict[str, list[str]]:
    """``COLUMN=value,value``, or else labels, positions and ranges."""
    return assignments(option, texts) if any("=" in text for text in texts or []) else split(texts)


def passive(texts: list[str] | None) -> dict[str, list[str]]:
    """``VARIABLE=level,level``; levels alone are passive wherever they occur."""
    return assignments("--passive", [text if "=" in text else f"*={text}" for text in texts or []])


def bins(texts: list[str] | None) -> Any:
    """``5``, or for each column ``COLUMN=count`` or ``COLUMN=edge,edge``."""
    if not texts:
        return DEFAULT_BINS
    if len(texts) == 1 and "=" not in texts[0]:
        return number("--bins", texts[0])
    found: dict[str, int | list[str]] = {}
    for text in texts:
        ((name, values),) = assignments("--bins", [text]).items()
        is_count = len(values) == 1 and values[0].isdecimal() and not text.endswith(",")
        found[name] = int(values[0]) if is_count else values
    return found


def value_of(name: str, items: list[str]) -> Any:
    """Truth values and whole numbers are read as such, and so is a confidence level."""
    if name == "level":
        return number("--plot-option level", ",".join(items))
    words: dict[str, Any] = {"true": True, "false": False}
    values = [int(own) if own.isdecimal() else words.get(own.lower(), own) for own in items]
    lone = name not in LISTS or isinstance(values[0], int) or values[0] in ("all", "contributing")
    return values[0] if len(values) == 1 and lone else values
