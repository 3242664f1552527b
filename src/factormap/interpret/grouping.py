"""Groups of rows: the levels of a column, two columns crossed, or a label for each row."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from factormap.coding.plan import Plan
from factormap.coding.selecting import check_column, levels_of
from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError
from factormap.interpret.arguments import check_clusters
from factormap.model.model import Model
from factormap.sources.frames import PandasTable
from factormap.sources.local import each
from factormap.sources.table import Chunk, Table, aligned
from factormap.sources.values import Coded, as_levels, clipped, natural_key

Group = tuple[str, ...]


@dataclass(frozen=True)
class Grouping:
    titles: list[Name]
    columns: list[Name]
    """The columns that it needs."""
    coders: list[Callable[[Chunk], Coded]]
    orders: list[list[str]]
    numbered: bool = False
    """Whether the groups are clusters. The rows of cluster 0 belong to none, and are left out."""
    counts: Mapping[Name, bool] = field(default_factory=dict)
    """For the clusters of a CA, the columns of counts, and whether each is active."""
    unit: float = 1.0
    """The observations that one of those counts stands for."""

    @classmethod
    def of(
        cls, by: Any, table: Table, model: Model | None = None, plan: Plan | None = None
    ) -> Grouping:
        """`by` is a column, a list of columns, a fitted `HCPC`, or a label for each row.

        Beside a `model`, clusters must be its own. Columns are read by the `plan`.
        """
        if isinstance(by, Grouping):
            return by
        if isinstance(by, Groupable):
            if model is not None:
                check_clusters(model, by.as_clustering().model)
            return by.as_clustering().as_grouping(table)
        if isinstance(by, pd.Index | np.ndarray) and by.ndim == 1 and len(by) <= 3:
            by = by.tolist()
        if _names_columns(by, table):
            names = list(by) if isinstance(by, list | tuple) and not _is_column(by, table) else [by]
            for name in names:
                check_column(table, name)
            coders = [partial(levels_of, name, plan) for name in names]
            bins = plan.bins if plan else {}
            orders = [
                bins[n].labels if n in bins else table.declared_levels(n) or [] for n in names
            ]
            return cls(names, names, list(coders), orders)
        return cls.of_labels(by, table, getattr(by, "name", None) or "group")

    @classmethod
    def of_labels(cls, labels: Any, table: Table, title: Name) -> Grouping:
        if table.distributed:
            raise DataError("On Spark, `by` names a column, as the rows have no order.")
        labels = aligned(labels, table.row_labels(), "by")
        shape = np.shape(np.asarray(labels, dtype=object) if isinstance(labels, list) else labels)
        if len(shape) != 1:
            raise DataError("`by` names up to three columns, or gives one label for each row.")
        rows = sum(each(table, table.names[:1], len)) if _uncounted(table) else table.rows
        if rows not in (None, shape[0]):
            raise DataError(f"`by` has {shape[0]:,} labels, but the table has {rows:,} rows.")
        own = PandasTable(pd.Series(labels).to_frame("by"))
        coded = as_levels(own.column("by", slice(None)), title)
        return cls([title], [], [partial(_slice, coded)], [own.declared_levels("by") or []])

    def merged(self, groups: Collection[Group]) -> Grouping:
        """The rows of some groups as the group "in", and the others as "out"."""
        return Grouping(["subcloud"], self.columns, [partial(_among, self, set(groups))], [[]])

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
        """The groups among some labels, in the order of their levels."""
        ranks = [{level: rank for rank, level in enumerate(order)} for order in self.orders]
        return sorted(
            (group for group in groups if not (self.numbered and group == ("0",))),
            key=lambda group: [
                (rank.get(level, len(rank)), natural_key(level), level)
                for rank, level in zip(ranks, group, strict=True)
            ],
        )


class Clusters(Protocol):
    @property
    def model(self) -> Model: ...

    def as_grouping(self, table: Table) -> Grouping: ...


@runtime_checkable
class Groupable(Protocol):
    """A fitted classification."""

    def as_clustering(self) -> Clusters: ...


def _is_column(name: Any, table: Table) -> bool:
    return isinstance(name, Hashable) and name in table.types


def _names_columns(by: Any, table: Table) -> bool:
    """A short list names columns, unless it could only be the labels of as many rows."""
    if not isinstance(by, list | tuple):
        return np.ndim(by) == 0 and isinstance(by, Hashable)
    if not 0 < len(by) <= 3 or not all(isinstance(name, Hashable) for name in by):
        return False
    return len(by) != table.rows or all(name in table.types for name in by)


def _uncounted(table: Table) -> bool:
    return table.rows is None and table.repeatable


def _slice(coded: Coded, chunk: Chunk) -> Coded:
    codes = coded.codes[chunk.offset : chunk.offset + len(chunk)]
    if len(codes) < len(chunk):
        raise DataError("`by` has fewer labels than the table has rows.")
    return Coded(codes, coded.labels)


def _among(grouping: Grouping, wanted: set[Group], chunk: Chunk) -> Coded:
    codes, groups = grouping.split(chunk)
    return Coded(np.array([own in wanted for own in groups], np.uint8)[codes], ["out", "in"])


def merge_groups(
    merge: Callable[[Any, Any], Any], first: dict[Any, Any], second: dict[Any, Any]
) -> dict[Any, Any]:
    return first | {g: merge(first[g], own) if g in first else own for g, own in second.items()}
