"""Arguments meet their table: ranges are spelt out, and what they name is looked for in it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from factormap.coding import multiple
from factormap.coding.checking import check_entry, check_levels, fitted_to
from factormap.coding.choosing import chosen_rows
from factormap.coding.codebook import Codebook
from factormap.coding.multiple import Question
from factormap.coding.ranges import in_range
from factormap.coding.recoding import Recoding
from factormap.coding.selecting import levels_seen
from factormap.coding.settings import Settings
from factormap.coding.weights import weight_columns
from factormap.core.batch import Name
from factormap.files.levels import fold
from factormap.sources.table import Expectations, Table
from factormap.sources.values import NUMERIC, label, unmarked

LISTS = (
    "active",
    "supplementary",
    "explanatory",
    "given",
    "ignore",
    "categorical",
    "numeric",
    "subset",
)
"""The settings that list columns."""

BY_COLUMN = ("passive", "column_weights", "bins")


def resolved(settings: Settings, table: Table, sample_weight: Any, whole: bool = True) -> Settings:
    """`whole` is False if more rows may follow, or these cannot be read twice."""
    if settings.codebook or table.multiple:
        settings = replace(settings, codebook=fitted_to(settings.codebook, table))
    if any(name not in table.types for name in settings.named):
        settings = _spelt_out(settings, partial(in_range, table))
    if settings.codebook:
        settings = _with_items(settings, table)
        check_levels(settings, table, whole)

    columns = weight_columns(table) if settings.weights is None and sample_weight is None else []
    if columns and settings.named.isdisjoint(columns):
        settings = replace(settings, weights=columns[0])
    for argument in ("supplementary_rows", "ignore_rows"):
        if getattr(settings, argument):
            found: dict[str, Any] = {argument: chosen_rows(argument, settings, table, whole)}
            settings = replace(settings, **found)
    return settings


def _spelt_out(settings: Settings, columns: Callable[[Name], list[Name]]) -> Settings:
    def listed(given: list[Name] | None) -> list[Name] | None:
        return given and list(dict.fromkeys(own for name in given for own in columns(name)))

    changed: dict[str, Any] = {name: listed(getattr(settings, name)) for name in LISTS}
    for argument in BY_COLUMN:
        entries = getattr(settings, argument).items()
        changed[argument] = {own: value for name, value in entries for own in columns(name)}
    groups = {name: listed(own) or [] for name, own in settings.groups.items()}
    return replace(settings, groups=groups, **changed)


def _with_items(settings: Settings, table: Table) -> Settings:
    """The items of the multiple-response questions that are used, in place of their names."""
    book, questions = settings.codebook, dict(settings.questions)
    if not book.multiple:
        return settings
    named = {str(name).split(": ")[0] for name in settings.named}
    layouts, wanted = {}, {}
    for name, layout in book.multiple.items():
        listed = [name] if isinstance(layout, str) else layout
        layouts[name] = columns = [own for own in listed if own in table.types]
        used = str(name) in named or any(map(settings.uses, columns))
        if columns and used and name not in questions and name not in settings.ignore:
            wanted[name] = columns
    if columns := [own for listed in wanted.values() for own in listed]:
        table.expect(Expectations(levels={name: [] for name in columns}))
        table.settle(columns)
        seen = levels_seen(table, columns, table.repeatable)
        for name, own in wanted.items():
            if found := _question(name, {column: seen[column] for column in own}, book, table):
                questions[name] = found

    def items(name: Name) -> list[Name]:
        if name in questions:
            return list(questions[name].items)
        for own in questions.values():
            if name in own.columns and name not in own.items:
                return list(own.items)
        return layouts.get(name) or [name]

    return _spelt_out(replace(settings, questions=questions), items)


def _question(
    name: Name, levels: dict[Name, set[str]], book: Codebook, table: Table
) -> Question | None:
    separator = book.multiple[name] if isinstance(book.multiple[name], str) else None
    if separator and table.types[name] in NUMERIC and any("." in cell for cell in levels[name]):
        text = "its cells have been read as decimal numbers. Give the file's path to the fit."
        raise book.mistake(text, "multiple", name)
    unparted = separator and not any(separator in cell for cell in levels[name])
    if unparted and (mark := multiple.separator_of(levels[name])):
        text = f"no cell holds {separator!r}. Did you mean {mark!r}?"
        raise book.mistake(text, "multiple", name)

    declared, owners = Recoding.of(book, table).codes, dict.fromkeys([*levels, name])
    codes = {unmarked(k): label(v) for own in owners for k, v in declared.get(own, {}).items()}
    gaps = [level for own in owners for level in book.non_answers_of(own)]
    merge = book.merge.get(name, {})
    found = multiple.question(name, separator, levels, gaps, merge, book.order.get(name, []), codes)
    if found and merge:
        given = {fold(old): old for members in merge.values() for old in members}
        mentions = {m for own in levels.values() for cell in own for m in found.mentions(cell)}
        mentions |= {fold(item) for item, code in codes.items() if code in mentions}
        known = {given.get(own, own) for own in mentions}
        check_entry(book, "merge", name, given.values(), known, given.values())
    return found
