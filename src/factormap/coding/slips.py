"""Tells a slip of the keyboard from another name: "Agre" from "Disagree", "q_1" from "q11"."""

import re
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

from factormap.errors import near
from factormap.files.levels import fold


@lru_cache(4096)
def words_of(text: str) -> tuple[str, ...]:
    """Its words, numbers and signs, without case, accents or punctuation."""
    plain = re.sub(r"[\u0300-\u036f'’]|(?<=\D)\.", "", normalize("NFD", fold(text)))
    return tuple(re.findall(r"[^\W\d_]+|\d+|[<>≤≥+]|(?<!\w)-|-(?!\w)", plain))


def is_slip(first: tuple[str, ...], second: tuple[str, ...], shortest: int = 3) -> bool:
    """Whether words are the same but for typing. Those under `shortest` letters must be equal."""
    if len(first) != len(second):
        numbers = ([own for own in words if own.isdecimal()] for words in (first, second))
        return "".join(first) == "".join(second) and next(numbers) == next(numbers)
    return all(a == b or _is_mistyped(a, b, shortest) for a, b in zip(first, second, strict=True))


def _is_mistyped(a: str, b: str, shortest: int) -> bool:
    """A prefix, as in "unlikely" or "atypical", makes another word."""
    if min(len(a), len(b)) < shortest or not (a + b).isalpha() or abs(len(a) - len(b)) > 1:
        return False
    if len(a) == len(b):
        at = [i for i, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
        if at[-1] - at[0] == 1 and sorted(a) == sorted(b):
            return True  # two letters have changed places
        single = len(at) == 1 and at[0] > 0
    else:
        a, b = sorted([a, b], key=len)
        single = b != f"a{a}" and any(b[:i] + b[i + 1 :] == a for i in range(len(b)))
    return single or (len(a) > 6 and a[0] == b[0] and bool(near(a, [b], 0.85)))


def meant[Choice](text: object, choices: Iterable[Choice]) -> Choice | None:
    """The choice of which some text is a misspelling, if there is one."""
    words = words_of(str(text))
    return next((own for own in choices if words and is_slip(words, words_of(str(own)))), None)


def meant_level(level: str, levels: list[str]) -> str | None:
    """As `meant`; or its words in another order; or a class with one of its bounds, as "18-25"."""
    if bounds := _bounds(level):
        for other in levels:
            if any(a == b for a, b in zip(bounds, _bounds(other), strict=False)):
                return other
    words = sorted(words_of(level))
    reordered = (own for own in levels if len(words) > 1 and sorted(words_of(own)) == words)
    return meant(level, levels) or next(reordered, None)


def _bounds(level: str) -> list[int]:
    found = re.fullmatch(r"\D*(\d{1,9}) ?(?:-|–|to) ?(\d{1,9})\D*", level)
    return [int(found[1]), int(found[2])] if found and int(found[1]) < int(found[2]) else []
