"""A frame as the text of a table's cells. The template escapes it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from factormap.model.cloud import short
from factormap.present.naming import Naming, keys_of

Style = Callable[[Any], str]


def _number(value: float) -> str:
    return f"{value:.2e}" if 0 < abs(value) < 1e-3 else short(value)


percent, fixed, _test = "{:.1%}".format, "{:z.3f}".format, "{:z.1f}".format
COLUMNS: dict[str, tuple[str, Style]] = {
    "coordinates": ("coord.", short),
    "contributions": ("contrib.", percent),
    "contribution": ("contribution", percent),
    "cos2": ("cos²", fixed),
    "eta2": ("η²", fixed),
    "correlation": ("correlation", fixed),
    "v_test": ("v-test", _test),
    "p_value": ("p", lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"),
    "counts": ("count", lambda n: f"{n:,.0f}" if n % 1 == 0 else f"{n:,.1f}"),
    "rows": ("rows", "{:,.0f}".format),
    "masses": ("mass", percent),
    "share": ("share", percent),
    "share_of_class": ("in cluster", percent),
    "share_overall": ("overall", percent),
    "mean": ("in cluster", _number),
    "overall_mean": ("overall", _number),
    "first_eigenvalues": ("first eigenvalue", _number),
}
"""The heading and the style of each measure."""


@dataclass(frozen=True)
class Listing:
    title: str
    labels: list[str]
    """The headings of the columns of text, which come first."""
    headings: list[tuple[str, str]]
    """For each column of numbers, its axis (if it has one) and its heading."""
    rows: list[tuple[str, ...]]
    details: list[str] = field(default_factory=list)
    """If the rows are about variables, the whole wording and the names, to show and to search."""


def listed(
    title: str, frame: pd.DataFrame, style: Style | None = None, naming: Naming | None = None
) -> Listing:
    """Without a `style` for all, a column is named by its measure, or by (axis, measure)."""
    index, headings = frame.index, []
    cells = [[str(label) for label in index.get_level_values(i)] for i in range(index.nlevels)]
    keys = keys_of(index) if naming else []
    if naming and keys:
        cells = [[naming.short(name) for name, _ in keys]]
        if index.nlevels > 1:
            cells.append([naming.short(name, level) if level else "" for name, level in keys])
    details = [naming.detail(*key) for key in keys] if naming else []
    for name, column in frame.items():
        axis, measure = name if isinstance(name, tuple) else ("", name)
        heading, own = (measure, style) if style else COLUMNS.get(measure, (measure, short))
        if own is short and column.abs().max() < 0.01:
            own = _number
        headings.append((axis, heading))
        cells.append(["" if pd.isna(value) else own(value) for value in column.tolist()])
    return Listing(
        title, [str(n) for n in index.names], headings, list(zip(*cells, strict=True)), details
    )
