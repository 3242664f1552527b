"""A study as one interactive HTML file that works offline."""

from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from factormap.files.output import REPORT, Drafts
from factormap.present import prose
from factormap.present.contents import Picture, Study
from factormap.present.listing import FIGURE_SPACE, Column, Listing
from factormap.present.report import figures
from factormap.present.report.extras import Extra
from factormap.present.report.sections import Page

PRINTED_LINE, PRINTED_NAME, UNBROKEN = 108, 20, 7
"""In characters: the width of a page, and the most that a name and a heading keep on one line."""


def write(study: Study, path: Path, drafts: Drafts, style: str | None) -> None:
    page = Page.of(study)
    templates = Environment(
        loader=PackageLoader(__name__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"ranks": _ranks, "spans": _spans}
    templates.tests |= {
        "picture": lambda block: isinstance(block, Picture),
        "extra": lambda block: isinstance(block, Extra),
    }
    text = templates.get_template("page.html").render(
        title=study.title,
        headline=study.model.headline,
        stars="*" + FIGURE_SPACE,
        unbroken=UNBROKEN,
        sections=page.sections,
        settings=prose.settings(study.model),
        data={
            "style": figures.style(style, page.drawn, study.clusters),
            "plane": study.plane,
            "charts": figures.charts(study),
            "maps": page.drawn,
        },
        plotly=get_plotlyjs(),
    )
    drafts.of(path, REPORT).write_bytes(text.encode(errors="replace"))


def _ranks(column: Column) -> str:
    """What a column sorts by, since its cells are rounded. An empty cell has 0."""
    ranks = pd.Series(column.values, dtype=float).rank(method="dense").fillna(0)
    return " ".join(map(str, ranks.astype(int).tolist()))


def _printed_columns(listing: Listing) -> int:
    """So many fit across a page, beside the names."""

    def width(column: Column) -> float:
        return 1.5 + min(max(map(len, [*column.cells, column.heading[:UNBROKEN]])), PRINTED_NAME)

    room = PRINTED_LINE - sum(map(width, listing.labels))
    return max(int(room * len(listing.columns) / (sum(map(width, listing.columns)) or 1)), 3)


def _spans(listing: Listing) -> list[dict[str, Any]]:
    """The columns under each upper heading, with the part of the table that they are printed in."""
    return [
        {"part": number, "heading": heading, "columns": list(columns)}
        for number, part in enumerate(listing.parts(_printed_columns(listing)))
        for heading, columns in groupby(part.columns, lambda own: own.group)
    ]
