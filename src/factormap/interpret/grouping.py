"""Groups of rows: the levels of a column, two columns crossed, or a label for each row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from factormap.core.batch import MISSING, Array, Name
from factormap.data.binning import Bins
from factormap.data.frames import PandasTable
from factormap.data.table import Chunk, Table
from factormap.data.values import Coded, as_levels, as_numbers, clipped, natural_key
from factormap.engines.selecting import check_column
from factormap.errors import DataError

Group = tuple[str, ...]


@dataclass(frozen=True)
class Grouping:
    titles: list[Name]
    columns: list[Name]
    """The columns that it needs."""
    coders: list[Callable[[Chunk], Coded]]
    orders: list[list[str]]

    @classmethod
    def of(cls, by: Any, table: Table, bins: Mapping[Name, Bins]) -> "Grouping":
        """`by` is a column, a list of columns, a fitted `HCPC`, or a label for each row."""
        if hasattr(by, "_grouping"):
            grouping: Grouping = by._grouping(table)
            return grouping
        several = (
            isinstance(by, list | tuple) and 0 < len(by) <= 3 and all(n in table.types for n in by)
        )
        if (
            several
            or np.ndim(by) == 0
            or (isinstance(by, list) and len(by) <= 3 < (table.rows or 4))
        ):
            names = list(by) if np.ndim(by) else [by]
            for name in names:
                check_column(table, name)
            coders = [partial(_column, name, bins.get(name)) for name in names]
            orders = [
                bins[n].labels if n in bins else table.declared_levels(n) or [] for n in names
            ]
            return cls(names, names, list(coders), orders)
        return cls.of_labels(by, table, getattr(by, "name", None) or "group")

    @classmethod
    def of_labels(cls, labels: Any, table: Table, title: Name) -> "Grouping":
        if table.distributed or np.ndim(labels) != 1 or len(labels) != (table.rows or len(labels)):
            raise DataError(
                "`by` names a column, or gives one label for each row of a local table."
            )
        own = PandasTable(pd.Series(labels).to_frame("by"))
        coded = as_levels(own.column("by", slice(None)), title)
        return cls([title], [], [partial(_slice, coded)], [own.declared_levels("by") or []])

    def split(self, chunk: Chunk) -> tuple[Array, list[Group]]:
        """Each row's group, as a position in the list of the groups that occur."""
        sides = [coder(chunk) for coder in self.coders]
        shape = [len(side.labels) + 1 for side in sides]
        codes, cells = pd.factorize(np.ravel_multi_index([clipped(side) for side in sides], shape))
        labels = (
            np.array([*side.labels, MISSING], object)[at]
            for side, at in zip(sides, np.unravel_index(cells, shape), strict=True)
        )
        return codes, list(zip(*labels, strict=True))

    def sorted(self, groups: Mapping[Group, Any]) -> list[Group]:
        ranks = [{level: rank for rank, level in enumerate(order)} for order in self.orders]
        return sorted(
            groups,
            key=lambda group: [
                (rank.get(level, len(rank)), natural_key(level))
                for rank, level in zip(ranks, group, strict=True)
            ],
        )


def _column(name: Name, bins: Bins | None, chunk: Chunk) -> Coded:
    values = chunk.column(name)
    return as_levels(values, name) if bins is None else bins.code(as_numbers(values, name))


def _slice(coded: Coded, chunk: Chunk) -> Coded:
    codes = coded.codes[chunk.offset : chunk.offset + len(chunk)]
    if len(codes) < len(chunk):
        raise DataError("`by` has fewer labels than the table has rows.")
    return Coded(codes, coded.labels)


def merge_groups(
    merge: Callable[[Any, Any], Any], first: dict[Any, Any], second: dict[Any, Any]
) -> dict[Any, Any]:
    return first | {g: merge(first[g], own) if g in first else own for g, own in second.items()}
