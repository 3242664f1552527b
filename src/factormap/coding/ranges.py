"""Ranges such as "q1:q20", of columns or of rows."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from factormap.core.batch import Name
from factormap.errors import DataError
from factormap.sources.table import Table


def ends_of(text: Any) -> Iterator[tuple[str, str]]:
    """Each way to read some text as a range. A name may hold a colon too."""
    for colon in re.finditer(":", text) if isinstance(text, str) else ():
        yield text[: colon.start()].strip(), text[colon.end() :].strip()


def span(text: Any, position: Mapping[str, int], count: int) -> range | None:
    """The positions of a range "a:b", both included: by name, or else counting from 1."""
    for ends in ends_of(text):
        if all(end in position for end in ends):
            first, last = (position[end] for end in ends)
        elif all(end.isdecimal() and 1 <= int(end) <= count for end in ends):
            first, last = (int(end) - 1 for end in ends)
        else:
            continue
        if first > last:
            raise DataError(f"The range {text!r} runs backwards. Write {f'{ends[1]}:{ends[0]}'!r}.")
        return range(first, last + 1)
    return None


def by_number(table: Table, name: Name) -> list[Name]:
    """What a table has of "q1:q20", where it may lack the ends."""
    if not (ends := re.fullmatch(r"(.*\D)(\d+):\1(\d+)", str(name))):
        return []
    numbered = {own: re.match(rf"{re.escape(ends[1])}(\d+)", str(own)) for own in table.names}
    return [own for own, n in numbered.items() if n and int(ends[2]) <= int(n[1]) <= int(ends[3])]


def in_range(table: Table, name: Name) -> list[Name]:
    """The columns that a name or a range stands for. What is neither is left to be refused."""
    if name in table.types or ":" not in str(name):
        return [name]
    found = span(name, {str(own): j for j, own in enumerate(table.names)}, len(table.names))
    return [name] if found is None else table.names[found.start : found.stop]
