"""How factormap refuses input and reports what it did to it."""

import difflib
import inspect
import os
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import islice

NAMES_IN_A_NOTE = 100


class DataError(ValueError):
    """The data or an argument cannot be analysed; the message says why and what to do."""


class DoubtError(DataError):
    """Two readings of a column are plausible. The audit lists the `finding` and its `remedy`."""

    def __init__(self, finding: str, advice: str = "", **remedy: object) -> None:
        super().__init__(finding, advice)
        self.finding, self.remedy = finding, remedy

    def __str__(self) -> str:
        return " ".join(self.args).strip()


class DataWarning(UserWarning):
    """Something in the data was dropped or filled in, or makes an axis suspect."""


@dataclass(frozen=True)
class Note:
    """A line of ``notes_``. It warns when data were dropped or filled in."""

    text: str
    warns: bool = False
    about: tuple[object, ...] = field(default=(), compare=False)
    """The columns that it names."""


def warn(text: str) -> None:
    """Issue a `DataWarning` from the first line of the caller's own code."""
    package = os.path.dirname(__file__)
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, DataWarning, stacklevel=level)


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, quoted and shortened for a message."""
    shown = [repr(value) for value in islice(values, most + 1)]
    shown = [text if len(text) <= 60 else f"{text[:56]}...'" for text in shown]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def plural(count: int, noun: str) -> str:
    many = "axes" if noun == "axis" else f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else many}"


def near(wanted: object, choices: Iterable[object], cutoff: float = 0.6) -> list[object]:
    """The choice that is spelt most nearly so, if one is near enough."""
    by_text = {str(choice).casefold(): choice for choice in choices}
    close = difflib.get_close_matches(str(wanted).casefold(), by_text, 1, cutoff)
    return [by_text[text] for text in close]


def suggestion(wanted: object, choices: Iterable[object]) -> str:
    """A sentence that points from a misspelt name to the right one."""
    if close := near(wanted, choices := list(choices)):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {listing(choices, 12)}."


def note(lead: str, items: Collection[object], warns: bool = False) -> Note:
    """A note about some columns; a dictionary gives a remark on each."""
    if isinstance(items, dict):
        texts = [f"{name!r} ({remark})" for name, remark in items.items()]
    else:
        texts = [repr(name) for name in items]
    more = f", and {len(texts) - NAMES_IN_A_NOTE:,} more" if len(texts) > NAMES_IN_A_NOTE else ""
    return Note(f"{lead}: {', '.join(texts[:NAMES_IN_A_NOTE])}{more}.", warns, tuple(items))
