"""Checks of the forms that arguments take."""

import os
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from factormap.core.batch import Name
from factormap.errors import DataError, listing


def names(given: Any) -> list[Any]:
    """One name or several, as a list without repeats."""
    if given is None:
        return []
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    listed = [value.item() if isinstance(value, np.generic) else value for value in given]
    try:
        return list(dict.fromkeys(listed))
    except TypeError:
        raise DataError(f"Expected a flat list of names, but got {listing(listed)}.") from None


def check_choice(argument: str, value: Any, choices: list[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise DataError(f"`{argument}` must be one of {listing(choices, 9)}; got {value!r}.")
    return value


def check_count(argument: str, value: Any, least: int, most: int | None = None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        limits = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise DataError(f"`{argument}` must be a whole number {limits}; got {value!r}.")
    return int(value)


def check_level(level: Any) -> float:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise DataError(f"`level` is a probability, such as 0.95; got {level!r}.")
    return float(level)


def mapping(argument: str, given: Any) -> dict[Name, Any]:
    if given is not None and not hasattr(given, "items"):
        raise DataError(f"`{argument}` is a dictionary, such as {{name: ...}}; got {given!r}.")
    return {} if given is None else dict(given.items())


def plain(value: Any) -> Any:
    """A copy of an argument, in Python's own containers and scalars."""
    if value is None or type(value) in (str, int, bool, float):
        return value
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "items"):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    return value
