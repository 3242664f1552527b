"""Finds the rows that `supplementary_rows` and `ignore_rows` name."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factormap.coding.planning import inferred_index
from factormap.coding.ranges import span
from factormap.coding.recoding import Recoding
from factormap.coding.selecting import levels_seen
from factormap.coding.selection import Selection
from factormap.coding.settings import NO_ROWS, Settings
from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError, suggestion
from factormap.sources.local import each
from factormap.sources.table import Chunk, Expectations, Table
from factormap.sources.values import NUMBER, NUMERIC, as_levels, clipped, label, unmarked


def chosen_rows(argument: str, settings: Settings, table: Table, whole: bool) -> Selection:
    chosen: Selection = getattr(settings, argument)
    if chosen.index is not None or chosen.positions:
        return chosen  # found already
    if not chosen.labels:
        return _by_value(argument, chosen.levels, settings, table, whole)
    every_row = replace(settings, supplementary_rows=NO_ROWS, ignore_rows=NO_ROWS)
    index = inferred_index(table, every_row, whole)
    if whole and not table.distributed:
        return _by_label(argument, chosen.labels, index, table)

    given, inferred = chosen.labels, index is not None and settings.index is None
    if inferred and table.types[index] not in NUMERIC and all(type(own) is int for own in given):
        index = None  # numbers are no labels of a column of text
    if (index is None and table.row_labels() is None) or any(":" in str(own) for own in given):
        raise DataError(
            f"On Spark and in batches the rows have no order, so `{argument}` takes "
            "{column: values}, or the labels of an `index` column."
        )
    return Selection(labels=given if index is None else [*map(label, given)], index=index)


def _by_value(
    argument: str, given: dict[Name, list[str]], settings: Settings, table: Table, whole: bool
) -> Selection:
    for name in given.keys() - table.types.keys():
        raise DataError(
            f"`{argument}` names the column {name!r}, which the table does not have. "
            + suggestion(name, table.names)
        )
    table.settle(given)
    recoding, levels = Recoding.of(settings.codebook, table), {}
    seen = levels_seen(table, list(given), True) if whole else {}
    for name, values in given.items():
        present, spelt = {*map(unmarked, seen.get(name, ())), MISSING}, set[str]()
        for value in values:
            spelt |= (sources := recoding.sources(name, unmarked(value)))
            if whole and present.isdisjoint(sources):
                hint = suggestion(value, sorted(present)[:1000])
                raise DataError(f"No row has the level {value!r} in {name!r}. {hint}")
        levels[name] = sorted(spelt)
    return Selection(levels)


def _by_label(argument: str, given: list[Any], index: Name | None, table: Table) -> Selection:
    """Rows go by the labels that results show: an `index` column, or else the table's own."""
    labellings: dict[Name | None, pd.Index] = {}
    if index is not None:
        table.expect(Expectations(index=index))  # a reader leaves the case of labels alone
        table.settle([index])
        parts = each(table, [index], partial(_labels, index))
        labellings[index] = pd.Index(np.concatenate(list(parts)))
    if (own := table.row_labels()) is not None:
        labellings[None] = own
    shown = next(iter(labellings.values()), pd.Index([]))
    count = len(shown) or table.rows or sum(each(table, table.names[:1], len))
    for column, labels in (labellings or {None: shown}).items():
        named, positions, absent = _looked_up(given, labels, count)
        if not absent:
            return Selection({}, labels[named].tolist(), column if named else None, positions)
    raise DataError(
        f"`{argument}` names the row {absent[0]!r}, which the table does not have. "
        + suggestion(absent[0], shown[:1000] if labellings else range(1, min(count, 12) + 1))
    )


def _looked_up(
    given: list[Any], labels: pd.Index, count: int
) -> tuple[list[int], list[int], list[Any]]:
    """The rows that are given by label, those given by position, and what names no row."""
    position = {label(name): i for i, name in enumerate(labels.to_flat_index().tolist())}
    numbered = bool(position) and NUMBER.fullmatch(next(iter(position)))
    named, positions, absent = list[int](), list[int](), []
    for name in given:
        if label(name) in position:
            named.append(position[label(name)])
        elif rows := span(name, position, count):
            (named if labels.is_unique and position else positions).extend(rows)
        elif not numbered and isinstance(name, int) and 0 <= name < count:
            positions.append(name)
        elif not numbered and isinstance(name, str) and (rows := span(f"{name}:{name}", {}, count)):
            positions.extend(rows)
        else:
            absent.append(name)
    return named, positions, absent


def _labels(name: Name, chunk: Chunk) -> Array:
    coded = as_levels(chunk.column(name), name)
    return np.asarray(np.array([*coded.labels, MISSING], object)[clipped(coded)])
