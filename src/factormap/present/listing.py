"""A table as the text of its cells, for any document to escape and lay out."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from factormap.model.cloud import short
from factormap.present.naming import Naming, keys_of

Style = Callable[[Any], str]
UNBROKEN, LONGEST = 25, 60
FIGURE_SPACE = "\u2007"
"""As wide as a digit or a star, so that numbers stay in line."""


def number(value: float) -> str:
    """To about four digits."""
    size = abs(value)
    return (
        f"{value:.2e}" if 0 < size < 1e-3 else f"{value:#.4g}" if 1 <= size < 999 else short(value)
    )


def _place(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1000 else short(value)


percent, fixed, _test = "{:z.1%}".format, "{:z.3f}".format, "{:z.1f}".format
COLUMNS: dict[str, tuple[str, Style]] = {
    "eigenvalue": ("Eigenvalue", "{:#.4g}".format),
    "inertia": ("Inertia", "{:#.4g}".format),
    "share": ("Share", percent),
    "cumulative": ("Cumulative", percent),
    "benzecri_share": ("Modified rate (Benzécri)", percent),
    "benzecri_cumulative": ("Cumulative", percent),
    "greenacre_share": ("Modified rate (Greenacre)", percent),
    "count": ("Count", lambda n: f"{n:,.0f}" if n % 1 == 0 or n > 10 else f"{n:,.1f}"),
    "rows": ("Rows", "{:,.0f}".format),
    "mass": ("Mass", percent),
    "coordinate": ("Coordinate", _place),
    "correlation": ("Correlation", _place),
    "contribution": ("Contribution", percent),
    "cos2": ("cos²", _place),
    "eta2": ("η²", fixed),
    "v_test": ("Test value", _test),
    "p_value": ("p", lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"),
    "variable_contribution": ("Question", percent),
    "left": ("Negative side", percent),
    "right": ("Positive side", percent),
    "deviation": ("Deviation", percent),
    "deviation_share": ("Deviation, of question", "{:.0%}".format),
    "scaled_deviation": ("Scaled deviation", _place),
    "lowest": ("Lowest", str),
    "highest": ("Highest", str),
    "percentage": ("Percentage", _test),
    "index": ("Index", "{:.0f}".format),
    "mean": ("Mean", number),
    "total": ("Total", percent),
    "share_of_class": ("In cluster", percent),
    "share_overall": ("Overall", percent),
    "overall_mean": ("Overall", number),
}
"""The heading and the style of each measure."""
OF_VARIABLE = ("variable_contribution", "deviation", "deviation_share")
"""The measures that all the categories of a variable share."""
LEVELS = ("lowest", "highest")
"""Those whose values are levels."""


class Column(NamedTuple):
    group: str
    """The heading that it shares with its neighbours, if any."""
    heading: str
    cells: list[str]
    values: list[Any]
    """What the cells were rounded from."""
    measure: str = ""

    @property
    def is_text(self) -> bool:
        return self.measure in ("", *LEVELS)


class Line(NamedTuple):
    cells: list[str]
    """A label, and then a cell for each column of the listing."""
    kind: str
    """A "group" line heads its "member" lines. Others are "plain"."""

    @property
    def span(self) -> int:
        """The columns that its label may run over."""
        filled = (j for j, cell in enumerate(self.cells) if j and cell)
        return next(filled, len(self.cells)) if self.kind == "group" else 1


@dataclass(frozen=True)
class Listing:
    title: str
    labels: list[Column]
    """What each line is about. Their cells are short, and their values as in print."""
    columns: list[Column]
    details: list[str] = field(default_factory=list)
    """If the lines are about variables, the whole wording and the names, to show and to search."""
    note: str = ""

    def __len__(self) -> int:
        return len(self.labels[0].cells)

    def head(self, count: int) -> Listing:
        if len(self) <= count:
            return self
        labels, columns = (
            [own._replace(cells=own.cells[:count], values=own.values[:count]) for own in side]
            for side in (self.labels, self.columns)
        )
        title = f"{self.title} (the first {count:,} of {len(self):,})"
        return Listing(title, labels, columns, self.details[:count], self.note)

    def parts(self, most: int) -> Iterator[Listing]:
        """With at most so many columns each. A group is parted only if it has more."""
        parts: list[list[Column]] = [[]]
        for _, group in groupby(self.columns, lambda own: own.group or own.heading):
            own = list(group)
            size = math.ceil(len(own) / math.ceil(len(own) / most))  # even pieces
            for piece in (own[start : start + size] for start in range(0, len(own), size)):
                parts += [[]] * (len(parts[-1]) + len(piece) > most)
                parts[-1] += piece
        for i, columns in enumerate(parts, 1):
            yield replace(
                self, title=self.title + f", part {i}" * (len(parts) > 1), columns=columns
            )

    @property
    def spans(self) -> list[tuple[str, int]]:
        """The upper line of the header, after the label; empty if it has no text."""
        found = [(text, len([*own])) for text, own in groupby(c.group for c in self.columns)]
        return found if any(text for text, _ in found) else []

    @property
    def headings(self) -> list[str]:
        return [self.labels[-1].heading, *(own.heading for own in self.columns)]

    def holds(self, line: int) -> bool:
        """Whether no page may end after a line: a short table stays whole, and no end is alone."""
        count = len(self.lines)
        return count <= UNBROKEN or self.lines[line].kind == "group" or not 2 <= line < count - 3

    @cached_property
    def lines(self) -> list[Line]:
        """As in print: a variable's wording stands once, over its levels."""
        rows = [*zip(*(own.cells for own in self.columns), strict=True)] or [()] * len(self)
        shared, lines = [own.measure in OF_VARIABLE for own in self.columns], []
        first, last = self.labels[0], self.labels[-1]
        for i, (cells, label) in enumerate(zip(rows, last.values, strict=True)):
            if first is last or not label:
                lines.append(Line([first.values[i], *cells], "plain"))
                continue
            both = list(zip(cells, shared, strict=True))
            if i == 0 or first.cells[i] != first.cells[i - 1]:
                lines.append(Line([first.values[i], *(c * own for c, own in both)], "group"))
            lines.append(Line([label, *(c * (not own) for c, own in both)], "member"))
        return lines


def axis_title(name: Any) -> str:
    return re.sub(r"^dim(\d+)$", r"Axis \1", str(name))


def listed(
    title: str,
    frame: pd.DataFrame,
    style: Style | None = None,
    naming: Naming | None = None,
    note: str = "",
) -> Listing:
    """A column is a measure, or (measure, axis or cluster). `style` is for those of no measure."""
    keys = keys_of(frame.index) if naming else []
    columns, marks = [], frame["mark"] if frame.columns.nlevels > 1 and "mark" in frame else {}
    for name, column in frame.items():
        measure, across = name if isinstance(name, tuple) else (name, "")
        if measure == "mark":
            continue
        usual = style or _place if column.dtype.kind in "iuf" else str
        heading, own = COLUMNS.get(measure, (axis_title(measure), usual))
        if own is _place and measure != "cos2":  # one form on all the axes
            largest = frame[measure].abs().max(axis=None)
            own = number if largest < 0.01 else fixed if largest < 0.1 else own
        values = column.tolist()
        cells = ["" if pd.isna(value) else own(value) for value in values]
        if measure in LEVELS and naming:
            cells = [naming.full(key[0], cell) for key, cell in zip(keys, cells, strict=True)]
        elif own is not str:
            cells = [re.sub("^-", "−", cell) for cell in cells]
        if across in marks:
            stars = (("*" * len(mark)).ljust(3, FIGURE_SPACE) for mark in marks[across])
            cells = [cell + own for cell, own in zip(cells, stars, strict=True)]
        under = axis_title(across) if frame.columns.names[-1] == "axis" else across
        upper, lower = (heading, under) if across else ("", heading)
        columns.append(Column(upper, lower, cells, values, "" if own is str else measure))
    details = [naming.detail(*key) for key in keys] if naming else []
    return Listing(title, _labels(frame.index, naming), columns, details, note)


def printed(naming: Naming, name: Any) -> str:
    """A variable's wording, unless that would take several lines of a table."""
    return naming.full(name) if len(naming.full(name)) <= LONGEST else naming.short(name)


def _labels(index: pd.Index, naming: Naming | None) -> list[Column]:
    keys, found = keys_of(index) if naming else [], []
    for i, name in enumerate(index.names):
        full = brief = [str(label) for label in index.get_level_values(i)]
        if name == "axis":
            full = brief = [*map(axis_title, full)]
        elif naming and name == "row":
            full = brief = naming.rows(full)
        elif naming and keys and name == "level":
            full = [naming.full(*key) if key[1] else "" for key in keys]
            brief = [naming.short(*key) if key[1] else "" for key in keys]
        elif naming and keys:
            brief = [naming.short(name) for name, _ in keys]
            full = [printed(naming, name) for name, _ in keys]
        heading = "category" if name == "level" else str(name or "")
        found.append(Column("", heading.capitalize(), brief, full))
    return found
