"""Arguments meet their table: ranges are spelt out, and what they name is looked for in it."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factormap.coding import multiple
from factormap.coding.codebook import EVERYWHERE, Codebook
from factormap.coding.planning import inferred_index
from factormap.coding.recoding import Recoding
from factormap.coding.selecting import levels_seen
from factormap.coding.selection import Selection
from factormap.coding.settings import Settings
from factormap.coding.weights import weight_columns
from factormap.core.batch import MISSING, Name
from factormap.errors import DataError, near, suggestion
from factormap.sources.local import each
from factormap.sources.table import Chunk, Expectations, Table
from factormap.sources.values import NUMBER, NUMERIC, as_levels, clipped, label, unmarked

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
BY_VARIABLE = ("merge", "order", "scores", "codes")
"""The sections of a codebook whose entries name levels."""


def resolved(settings: Settings, table: Table, sample_weight: Any, whole: bool = True) -> Settings:
    """`whole` is False if more rows may follow, or these cannot be read twice."""
    if settings.codebook or table.multiple:
        settings = replace(settings, codebook=_fitted_to(settings.codebook, table))
    if any(name not in table.types for name in settings.named):
        settings = _spelt_out(settings, partial(in_range, table))
    if settings.codebook:
        settings = _with_items(settings, table, whole)
        _check_levels(settings, table, whole)

    columns = weight_columns(table) if settings.weights is None and sample_weight is None else []
    if columns and settings.named.isdisjoint(columns):
        settings = replace(settings, weights=columns[0])
    for argument in ("supplementary_rows", "ignore_rows"):
        if chosen := getattr(settings, argument):
            found: dict[str, Any] = {argument: _rows(argument, chosen, settings, table, whole)}
            settings = replace(settings, **found)
    return settings


# Columns


def _span(text: Any, position: Mapping[str, int], count: int) -> range | None:
    """The positions of a range "a:b", both included: by name, or else counting from 1."""
    for colon in re.finditer(":", text) if isinstance(text, str) else ():
        ends = text[: colon.start()].strip(), text[colon.end() :].strip()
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


def in_range(table: Table, name: Name) -> list[Name]:
    """The columns that a name or a range stands for. What is neither is left to be refused."""
    if name in table.types:
        return [name]
    span = _span(name, {str(own): j for j, own in enumerate(table.names)}, len(table.names))
    return [name] if span is None else table.names[span.start : span.stop]


def _spelt_out(settings: Settings, columns: Callable[[Name], list[Name]]) -> Settings:
    def listed(given: list[Name] | None) -> list[Name] | None:
        return given and list(dict.fromkeys(own for name in given for own in columns(name)))

    changed: dict[str, Any] = {name: listed(getattr(settings, name)) for name in LISTS}
    for argument in BY_COLUMN:
        entries = getattr(settings, argument).items()
        changed[argument] = {own: value for name, value in entries for own in columns(name)}
    groups = {name: listed(own) or [] for name, own in settings.groups.items()}
    return replace(settings, groups=groups, **changed)


# The codebook


def _fitted_to(book: Codebook, table: Table) -> Codebook:
    """With the table's own names, and the multiple-response questions that its file declares."""
    by_text = {str(name): name for name in table.names}  # a file's keys are all text
    own_names = {*book.multiple, *table.multiple, EVERYWHERE}

    def columns(name: Name, *place: Name) -> list[Name]:
        found = in_range(table, by_text.get(str(name), name))
        if (
            found[0] not in table.types
            and name not in own_names
            and str(name).split(": ")[0] not in own_names
        ):
            absent.append((name, place))
        return found

    def by_column(section: str, entries: Mapping[Name, Any]) -> dict[Name, Any]:
        return {
            own: value for name, value in entries.items() for own in columns(name, section, name)
        }

    def listed(section: str, key: Name, given: Iterable[Name]) -> list[Name]:
        return [own for name in given for own in columns(name, section, key)]

    absent: list[tuple[Name, tuple[Name, ...]]] = []
    sections: dict[str, Any] = {name: by_column(name, getattr(book, name)) for name in BY_VARIABLE}
    sections["labels"] = {
        (own, key[1]) if isinstance(key, tuple) else own: text
        for key, text in book.labels.items()
        for name in [key[0] if isinstance(key, tuple) else key]
        for own in columns(name, "labels", name)
    }
    if isinstance(book.non_answers, dict):
        sections["non_answers"] = by_column("non_answers", book.non_answers)
    sections["headings"] = {key: listed("headings", key, own) for key, own in book.headings.items()}
    questions = {
        key: own if isinstance(own, str) else listed("multiple", key, own)
        for key, own in book.multiple.items()
    }
    absent += [
        (key, ("multiple", key))
        for key, own in questions.items()
        if isinstance(own, str) and key not in table.types
    ]
    taken = {name for own in questions.values() if isinstance(own, list) for name in own}
    declared = {key: list(own) for key, own in table.multiple.items() if taken.isdisjoint(own)}
    found = replace(book, multiple=declared | questions, **sections)
    _check_variables(found, absent, table)
    return found


def _check_variables(
    book: Codebook, absent: list[tuple[Name, tuple[Name, ...]]], table: Table
) -> None:
    """A table may lack some of the survey's variables. A name that nearly fits one is a slip."""
    for name, place in absent:
        own = getattr(book, str(place[0]))
        members = [member for group in own.values() if isinstance(group, list) for member in group]
        covered = (
            {*members}
            if place[0] in ("headings", "multiple")
            else {key[0] if isinstance(key, tuple) else key for key in own}
        )
        digits = re.findall(r"\d+", str(name))  # q1 is no slip for q11
        others = [
            n for n in table.names if n not in covered and re.findall(r"\d+", str(n)) == digits
        ]
        if near(name, others, 0.8) or book.variables.isdisjoint(table.types):
            hint = suggestion(name, near(name, others, 0.8) or table.names)
            raise book.mistake(f"the table has no column {name!r}. {hint}", *place, at=name)


def _is_used(name: Name, settings: Settings) -> bool:
    return name not in settings.ignore and (settings.active is None or name in settings.named)


def _with_items(settings: Settings, table: Table, whole: bool) -> Settings:
    """The items of the multiple-response questions that are used, in place of their names."""
    book, questions = settings.codebook, dict(settings.questions)
    layouts = {
        name: [own for own in ([name] if isinstance(layout, str) else layout) if own in table.types]
        for name, layout in book.multiple.items()
    }
    named = {str(name).split(": ")[0] for name in settings.named}
    wanted = {
        name: columns
        for name, columns in layouts.items()
        if columns and name not in questions and name not in settings.ignore
        if str(name) in named or any(_is_used(own, settings) for own in columns)
    }
    if wanted:
        columns = [own for listed in wanted.values() for own in listed]
        table.expect(Expectations(levels={name: [] for name in columns}))
        table.settle(columns)
        seen = levels_seen(table, columns, whole)
    for name, own in wanted.items():
        separator = book.multiple[name] if isinstance(book.multiple[name], str) else None
        if separator and table.types[name] in NUMERIC and any("." in level for level in seen[name]):
            text = "its cells have been read as decimal numbers. Give the file's path to the fit."
            raise book.mistake(text, "multiple", name)
        levels: dict[Name, Collection[str]] = {column: seen[column] for column in own}
        listed = book.non_answers_of(name) + [
            o for column in own for o in book.by_variable.get(column, [])
        ]
        questions[name] = multiple.question(
            name, separator, levels, listed, book.merge.get(name, {}), book.order.get(name, [])
        )
    if not layouts:
        return settings

    def items(name: Name) -> list[Name]:
        if name in questions:
            return list(questions[name].items)
        owners = (
            own for own in questions.values() if name in own.columns and name not in own.items
        )
        return next((list(own.items) for own in owners), layouts.get(name) or [name])

    return _spelt_out(replace(settings, questions=questions), items)


def _check_levels(settings: Settings, table: Table, whole: bool) -> None:
    """A wave may lack a level. One that nearly fits a level without an entry is a slip."""
    book, entries = settings.codebook, list[tuple[str, Name, list[str]]]()
    for name, merged in book.merge.items():
        entries.append(("merge", name, [level for own in merged.values() for level in own]))
    for section, given in (
        ("order", book.order),
        ("scores", book.scores),
        ("non_answers", book.by_variable),
    ):
        entries += [(section, name, list(own)) for name, own in given.items()]
    entries += [("labels", key[0], [key[1]]) for key in book.labels if isinstance(key, tuple)]
    entries = [
        e
        for e in entries
        if e[1] in table.types
        and _is_used(e[1], settings)
        and e[1] not in book.multiple
        and e[1] not in settings.bins
    ]
    recoding, known = Recoding.of(book, table), dict[Name, set[str]]()
    for _, name, _ in entries:
        known[name] = recoding.spellings(name, table.declared_levels(name) or [])

    def unknown() -> list[tuple[str, Name, list[str]]]:
        return [entry for entry in entries if not known[entry[1]].issuperset(entry[2])]

    for throughout in [False] * (not table.distributed) + [True] * whole:
        if columns := list(dict.fromkeys(name for _, name, _ in unknown())):
            table.settle(columns if throughout else [])
            for name, seen in levels_seen(table, columns, throughout).items():
                known[name] |= recoding.spellings(name, seen)
    for section, name, levels in unknown() if whole else ():
        spoken = recoding.spellings(
            name, [own for s, n, listed in entries if (s, n) == (section, name) for own in listed]
        )
        free = sorted(known[name] - spoken - {MISSING})
        for level in (own for own in levels if own not in known[name]):
            if NUMBER.fullmatch(level) and section in ("non_answers", "labels"):
                continue  # a code that nobody gave
            lost = (
                section != "non_answers" and known[name].isdisjoint(levels) and section != "labels"
            )
            if (close := near(level, free, 0.75)) or lost:
                text = f"column {name!r} has no level {level!r}. {suggestion(level, close or free)}"
                raise book.mistake(text, section, name, at=level)


# Rows


def _rows(
    argument: str, chosen: Selection, settings: Settings, table: Table, whole: bool
) -> Selection:
    if chosen.index is not None or chosen.positions:
        return chosen
    if chosen.labels:
        return _by_label(argument, chosen.labels, settings, table, whole)
    for name in chosen.levels.keys() - table.types.keys():
        raise DataError(
            f"`{argument}` names the column {name!r}, which the table does not have. "
            + suggestion(name, table.names)
        )
    table.settle(chosen.levels)
    recoding, levels = Recoding.of(settings.codebook, table), {}
    seen = levels_seen(table, list(chosen.levels), True) if whole else {}
    for name, values in chosen.levels.items():
        spelt = {value: recoding.sources(name, unmarked(value)) for value in values}
        own = set(map(unmarked, seen.get(name, ()))) | {MISSING}
        for value in (value for value in values if whole and own.isdisjoint(spelt[value])):
            raise DataError(
                f"No row has the level {value!r} in {name!r}. "
                + suggestion(value, sorted(own)[:1000])
            )
        levels[name] = sorted(set().union(*spelt.values()))
    return Selection(levels)


def _by_label(
    argument: str, given: list[Any], settings: Settings, table: Table, whole: bool
) -> Selection:
    """Rows go by the labels that results show: an `index` column, or the table's own."""
    index = inferred_index(
        table, replace(settings, supplementary_rows=Selection(), ignore_rows=Selection()), whole
    )
    own = table.row_labels()
    if table.distributed or not whole:
        if (index is None and own is None) or any(":" in str(name) for name in given):
            raise DataError(
                f"On Spark and in batches the rows have no order, so `{argument}` takes "
                "{column: values}, or the labels of an `index` column."
            )
        return Selection(labels=given if index is None else [*map(label, given)], index=index)

    candidates: list[tuple[Name | None, pd.Index]] = [] if own is None else [(None, own)]
    if index is not None:
        table.settle([index])
        parts = each(table, [index], partial(_labels, index))
        candidates.insert(0, (index, pd.Index(np.concatenate(list(parts)))))
    count = (
        len(candidates[0][1])
        if candidates
        else table.rows or sum(each(table, table.names[:1], len))
    )
    for column, labels in candidates or [(None, pd.Index([]))]:
        position = {label(name): i for i, name in enumerate(labels.to_flat_index().tolist())}
        numbered = bool(position) and NUMBER.fullmatch(next(iter(position)))
        named, positions, absent = list[int](), list[int](), []
        for name in given:
            if label(name) in position:
                named.append(position[label(name)])
            elif (span := _span(name, position, count)) is not None:
                (named if labels.is_unique and position else positions).extend(span)
            elif not numbered and isinstance(name, int) and 0 <= name < count:
                positions.append(name)
            elif (
                not numbered
                and isinstance(name, str)
                and (span := _span(f"{name}:{name}", {}, count))
            ):
                positions.extend(span)
            else:
                absent.append(name)
        if not absent:
            return Selection({}, labels[named].tolist(), column if named else None, positions)
    first = candidates[0][1][:1000] if candidates else range(1, min(count, 12) + 1)
    raise DataError(
        f"`{argument}` names the row {absent[0]!r}, which the table does not have. "
        + suggestion(absent[0], first)
    )


def _labels(name: Name, chunk: Chunk) -> np.ndarray:
    coded = as_levels(chunk.column(name), name)
    return np.asarray(np.array([*coded.labels, MISSING], object)[clipped(coded)])
