"""The points of a map as its arguments want them: which, in what colours, and how large."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from factormap.arguments import check_choice
from factormap.errors import DataError
from factormap.model.model import Model
from factormap.model.tables import NO_HEADING
from factormap.present.choices import Choice, choices
from factormap.present.plot.sheet import Looks, Sheet
from factormap.present.plot.style import GREY, Look, Style

SMALLEST, LARGEST = 5.0, 130.0
"""The areas of markers that show a size."""


@dataclass(frozen=True)
class Points:
    table: pd.DataFrame
    """Those of `Map.weighed`."""
    looks: Looks
    size: str | None
    notes: list[str]

    @classmethod
    def of(
        cls,
        model: Model,
        table: pd.DataFrame,
        style: Style,
        color: Any = None,
        size: Any = None,
        passive: Any = True,
    ) -> Self:
        if color is not None and check_choice("color", color, ["variable", "heading"]) == "heading":
            table = _by_heading(model, table)
        if size is not None:
            check_choice("size", size, ["count", "contribution"])
            if size not in table or table[size].isna().all():
                raise DataError(f"No point of this map has a {size} to show by its `size`.")
        looks = style.looks(table["group"].tolist())
        hidden = (table["role"] == "passive") & (not flag("passive", passive))
        return cls(table[~hidden], looks, size, ["Passive points left out"] * bool(hidden.any()))

    def only(self, wanted: Any) -> Self:
        return replace(self, table=self.table[wanted])

    def choices(self, select: Any, style: Style) -> Iterator[Choice]:
        return choices(self.table, select, style.room)

    def draw(self, sheet: Sheet, chosen: pd.DataFrame) -> None:
        sheet.has.notes += self.notes
        if self.size is not None:
            top = self.table[self.size].max() or 1.0
            areas = (LARGEST * chosen[self.size] / top).clip(lower=SMALLEST)
            chosen = chosen.assign(area=areas.fillna(3 * SMALLEST))
            steps = np.outer(10.0 ** (np.floor(np.log10(top)) - np.arange(3)), [5, 2, 1]).ravel()
            for value in steps[steps <= top][[0, 1, 3]]:
                mark = sheet.handle(Look(GREY, line=""), area=LARGEST * value / top)
                sheet.has.sizes[self._worded(value, top)] = mark
        sheet.points(chosen, self.looks)

    def _worded(self, value: float, top: float) -> str:
        if self.size == "contribution":
            return f"contribution {100 * value:g}%"
        return f"n = {value:,.10g}" if top > 1 else f"mass {100 * value:g}%"


def flag(argument: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"`{argument}` is True or False; got {value!r}.")
    return bool(value)


def _by_heading(model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """A supplementary or explanatory variable that has no heading stays a group of its own."""
    headings = {str(name): heading for name, heading in model.plan.heading_of.items()}
    if not any(name in headings for name, _ in table["key"]):
        raise DataError('`color="heading"` needs `headings` for these points in the codebook.')
    groups = [
        headings.get(name, NO_HEADING if role in ("active", "passive") else group)
        for (name, _), role, group in zip(table["key"], table["role"], table["group"], strict=True)
    ]
    return table.assign(group=groups)
