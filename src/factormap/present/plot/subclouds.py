"""The subclouds that `highlight` and `panels` ask for."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from factormap.arguments import names
from factormap.cluster.clustering import Classified
from factormap.coding.selecting import check_column
from factormap.errors import DataError, suggestion
from factormap.interpret.grouping import Group, Grouping
from factormap.model.model import Model
from factormap.present import selected
from factormap.sources.table import Table, aligned
from factormap.sources.values import label, unmarked


@dataclass(frozen=True)
class Split:
    """What parts the rows, and which of its groups make the highlighted subcloud."""

    grouping: Grouping
    levels: list[list[Any]] | None = None
    """For each of the grouping's titles. Without them, each group has a panel."""
    title: str = ""
    """That of a mask, which has no levels to go by."""

    @classmethod
    def of(cls, model: Model, table: Table, color: Any, highlight: Any, panels: Any) -> Self | None:
        def by(given: Any) -> Grouping:
            return Grouping.of(given, table, model, model.plan)

        def colours(asked: str) -> Grouping:
            if color is None or (isinstance(color, str) and color not in table.types):
                raise DataError(f"{asked} needs groups. Name a variable or clusters in `color`.")
            return by(color)

        if panels is not False and panels is not None:
            if highlight is not None:
                raise DataError("Each of the `panels` highlights its own group. Drop `highlight`.")
            if isinstance(panels, Classified) and panels is not color:
                raise DataError("For a panel for each cluster, pass `color` and `panels=True`.")
            return cls(colours("`panels=True`") if panels is True else by(panels))
        if highlight is None:
            return None
        if isinstance(highlight, tuple) and len(highlight) == 2 and highlight[0] in table.names:
            highlight = dict([highlight])
        if isinstance(highlight, dict):
            if not 0 < len(highlight) <= 3:
                raise DataError("`highlight` names from one to three columns.")
            return cls(by(list(highlight)), [names(own) for own in highlight.values()])
        if np.ndim(highlight) == 1 and pd.api.types.infer_dtype(pd.Series(highlight)) == "boolean":
            mask = selected.for_every_row(highlight, model, table)
            mask = pd.Series(aligned(mask, table.row_labels(), "highlight"), dtype="boolean")
            if table.distributed or table.rows not in (None, len(mask)):
                raise DataError("A mask in `highlight` has a value for each row of a local table.")
            grouping = Grouping.of_labels(mask.fillna(False).to_numpy(bool), table, "highlight")
            if not mask.any():
                raise DataError("The mask in `highlight` holds no row.")
            return cls(grouping, [[True]], "highlighted rows")
        if isinstance(highlight, tuple) and highlight and color is None:
            check_column(table, highlight[0])
        grouping = colours(f"`highlight={highlight!r:.60}`, which is not a (column, level),")
        if len(grouping.titles) > 1:
            raise DataError("Beside crossed colours, `highlight` is {column: levels}.")
        return cls(grouping, [names(highlight)])

    def chosen(self, captions: dict[Group, str]) -> list[Group]:
        """The highlighted groups. A level goes by its name, or by its caption."""
        groups = list(captions)
        for side, wanted in enumerate(self.levels or []):
            known = {text: g[0] for g, text in captions.items() if len(g) == 1}
            known |= {own: g[side] for g in captions for own in (unmarked(g[side]), g[side])}
            if self.grouping.numbered:
                known |= {f"Cluster {g[0]}": g[0] for g in captions}
            for level in wanted:
                if label(level) not in known:
                    raise DataError(
                        f"`highlight` names {level!r}, which no row has as its "
                        f"{self.grouping.titles[side]!r}. {suggestion(level, known)}"
                    )
            groups = [g for g in groups if g[side] in {known[label(own)] for own in wanted}]
        if not groups:
            raise DataError("No row has all that `highlight` names.")
        return groups
