"""A codebook meets a table: its ranges are spelt out, and its slips are refused."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from factormap.coding.codebook import EVERYWHERE, Codebook
from factormap.coding.ranges import by_number, ends_of, in_range
from factormap.coding.recoding import Recoding
from factormap.coding.selecting import levels_seen
from factormap.coding.settings import Settings
from factormap.coding.slips import meant, meant_level
from factormap.core.batch import MISSING, Name
from factormap.errors import suggestion
from factormap.sources.table import Table
from factormap.sources.values import NUMBER


def fitted_to(book: Codebook, table: Table) -> Codebook:
    """With the table's own names, and the multiple-response questions that its file declares."""
    names = _Names(book, table)
    sections: dict[str, Any] = {
        section: names.entries(section, getattr(book, section))
        for section in ("merge", "order", "scores", "codes")
    }
    if isinstance(book.non_answers, dict):
        sections["non_answers"] = names.entries("non_answers", book.non_answers)
    labels = {}
    for key, text in book.labels.items():
        name, *level = key if isinstance(key, tuple) else [key]
        for own in names.columns([name], "labels", name):
            labels[(own, *level) if level else own] = text
    headings = {key: names.columns(own, "headings", key) for key, own in book.headings.items()}

    questions: dict[Name, Any] = dict(book.multiple)
    taken = set[Name]()
    for key, layout in book.multiple.items():
        if isinstance(layout, list):
            questions[key] = names.columns(layout, "multiple", key)
        taken.update(
            questions[key] if isinstance(layout, list) else names.columns([key], "multiple", key)
        )
    declared = {key: list(own) for key, own in table.multiple.items() if taken.isdisjoint(own)}
    found = replace(
        book, labels=labels, headings=headings, multiple=declared | questions, **sections
    )
    names.check(strange=found.variables.isdisjoint(table.types))
    return found


class _Names:
    """Looks a codebook's variables up in a table, and keeps those that it lacks."""

    def __init__(self, book: Codebook, table: Table) -> None:
        self._book, self._table = book, table
        self._by_text = {str(name): name for name in table.names}  # a file's keys are all text
        self._questions = {*book.multiple, *table.multiple, EVERYWHERE}
        self._covered: dict[str, set[Name]] = defaultdict(set)
        self._absent: list[tuple[Name, str, Name]] = []

    def columns(self, given: Iterable[Name], section: str, key: Name) -> list[Name]:
        found = []
        for name in given:
            own = in_range(self._table, self._by_text.get(str(name), name))
            if own[0] not in self._table.types:
                own = by_number(self._table, name) or own
            found += own
            is_question = not self._questions.isdisjoint([name, str(name).split(": ")[0]])
            if own[0] not in self._table.types and (section == "multiple" or not is_question):
                self._absent.append((name, section, key))
        self._covered[section].update(found)
        return found

    def entries(self, section: str, given: Mapping[Name, Any]) -> dict[Name, Any]:
        """A variable's own entry adds to those of the ranges that it is in, or goes over them."""
        spelt = [(self.columns([name], section, name), entry) for name, entry in given.items()]
        found: dict[Name, Any] = {}
        for columns, entry in sorted(spelt, key=lambda own: -len(own[0])):
            for name in columns:
                if name not in found or section in ("order", "codes"):
                    found[name] = entry
                else:
                    known = found[name]
                    found[name] = known + entry if isinstance(entry, list) else known | entry
        return found

    def check(self, strange: bool) -> None:
        """A table may lack some of the survey's variables, unless it is `strange` to them all."""
        by_digits = defaultdict(list)  # so that a wide table is not searched for each name
        for text in self._by_text if self._absent else ():
            by_digits[_digits(text)].append(self._by_text[text])
        for name, section, key in self._absent:
            # A range with one end would lose the entries of the columns that are there.
            halves = [ends for ends in ends_of(name) if self._by_text.keys() & ends]
            if halves and ": " not in str(name):
                lacking, close = next(end for end in halves[0] if end not in self._by_text), None
            else:
                free = [n for n in by_digits[_digits(name)] if n not in self._covered[section]]
                lacking, close = str(name), meant(name, free)
                if close is None and not strange:
                    continue
            hint = f"Did you mean {close!r}?" if close else suggestion(lacking, self._table.names)
            text = f"the table has no column {lacking!r}. {hint}"
            raise self._book.mistake(text, section, key, at=name)


def _digits(name: Name) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", str(name)))


def check_levels(settings: Settings, table: Table, whole: bool) -> None:
    """A wave may lack a level. One that nearly fits a level without an entry is a slip."""
    book, recoding = settings.codebook, Recoding.of(settings.codebook, table)
    listed: dict[Name, dict[str, list[str]]] = defaultdict(dict)
    for section, name, levels in _entries(book):
        stored = name in table.types and name not in book.multiple
        if stored and settings.uses(name) and (section == "merge" or name not in settings.bins):
            listed[name].setdefault(section, []).extend(levels)
    known = {name: recoding.spellings(name, table.declared_levels(name) or []) for name in listed}

    def unsettled() -> list[Name]:
        return [n for n in listed if not all(map(known[n].issuperset, listed[n].values()))]

    # The first rows nearly always have every level, which saves a pass.
    for throughout in [False] * (not table.distributed) + [True] * whole:
        if columns := unsettled():
            table.settle(columns if throughout else [])
            for name, seen in levels_seen(table, columns, throughout).items():
                known[name] |= recoding.spellings(name, seen)
    for name in unsettled() if whole else ():
        for section, levels in listed[name].items():
            if name in settings.bins and not all(map(NUMBER.fullmatch, levels)):
                text = (
                    "its classes come from `bins`. To merge two, leave out the edge between them."
                )
                raise book.mistake(text, section, name)
            check_entry(book, section, name, levels, known[name], recoding.spellings(name, levels))


def _entries(book: Codebook) -> Iterator[tuple[str, Name, Iterable[str]]]:
    """Each entry that names levels: its section, its variable, and those levels."""
    for name, merged in book.merge.items():
        yield from (("merge", name, members) for members in merged.values())
    sections = {"order": book.order, "scores": book.scores, "non_answers": book.by_variable}
    for section, entries in sections.items():
        yield from ((section, name, levels) for name, levels in entries.items())
    yield from (("labels", key[0], [key[1]]) for key in book.labels if isinstance(key, tuple))


def check_entry(
    book: Codebook,
    section: str,
    name: Name,
    levels: Collection[str],
    known: set[str],
    spoken_for: Container[str],
) -> None:
    """Refuse a slip among an entry's `levels`, and an entry that has none of the `known` ones."""
    optional = section in ("non_answers", "labels")  # of levels that nobody may have given
    free = sorted(own for own in known if own not in spoken_for and own != MISSING)
    for level in (own for own in levels if own not in known):
        close = meant_level(level, free)
        if close or (not optional and known.isdisjoint(levels)):
            hint = f"Did you mean {close!r}?" if close else suggestion(level, free)
            text = f"column {name!r} has no level {level!r}. {hint}"
            raise book.mistake(text, section, name, at=level)
