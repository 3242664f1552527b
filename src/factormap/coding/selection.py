"""Rows chosen by the values of some columns, by their labels, or by their positions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from factormap.arguments import names
from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError
from factormap.sources.table import Chunk
from factormap.sources.values import as_levels, clipped, label, unmarked


@dataclass(frozen=True)
class Selection:
    """A row is chosen if any of these says so."""

    levels: dict[Name, list[str]] = field(default_factory=dict)
    labels: list[Any] = field(default_factory=list)
    """Values of the `index` column, or without one, labels of the table's own."""
    index: Name | None = None
    positions: list[int] = field(default_factory=list)

    @classmethod
    def given(cls, argument: str, rows: Any) -> Selection:
        if isinstance(rows, Selection):
            return rows
        if isinstance(rows, Mapping):
            return cls({name: [label(value) for value in names(own)] for name, own in rows.items()})
        labels = [] if isinstance(rows, slice) else names(rows)
        if isinstance(rows, slice) or any(isinstance(own, bool) for own in labels):
            raise DataError(
                f'`{argument}` takes labels, {{column: values}} or a range such as "a:b".'
            )
        return cls(labels=labels)

    def __bool__(self) -> bool:
        return bool(self.levels or self.labels or self.positions)

    @property
    def columns(self) -> list[Name]:
        return [*self.levels, *([] if self.index is None else [self.index])]

    def __call__(self, chunk: Chunk) -> Array:
        chosen, levels = np.zeros(len(chunk), bool), self.levels
        if self.index is not None:
            levels = levels | {self.index: self.labels + levels.get(self.index, [])}
        elif self.labels and (own := chunk.table.row_labels()) is not None:
            chosen |= own[chunk.rows].isin(self.labels)
        if self.positions:
            chosen |= np.isin(np.arange(chunk.offset, chunk.offset + len(chunk)), self.positions)
        for name, values in levels.items():
            coded, wanted = as_levels(chunk.column(name), name), set(map(unmarked, values))
            chosen |= np.array([unmarked(own) in wanted for own in (*coded.labels, MISSING)])[
                clipped(coded)
            ]
        return chosen
