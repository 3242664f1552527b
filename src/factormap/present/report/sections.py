"""A study's sections, with the page's own maps and its further tables."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import pandas as pd

from factormap.present.contents import Picture, Section, Study
from factormap.present.listing import Listing, Style
from factormap.present.report import extras, figures
from factormap.present.report.rows import MOST_AXES, ShownRows, shown_rows
from factormap.present.tables import names_rows

OF_GROUPS = ("Groups", "Partial axes")
MOST_POINTS = 12_000
"""Times the axes. Every point is listed, so a long table gives up axes to keep the file small."""


class Page(Study):
    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(**{own.name: getattr(study, own.name) for own in fields(study)})

    @cached_property
    def rows(self) -> ShownRows:
        more = self.sample_weight, self.supplementary, self.clusters
        return shown_rows(self.model, self.X, *more)

    @cached_property
    def drawn(self) -> list[figures.Figure]:
        return figures.all_maps(self, self.rows)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The rows that the page names are all listed, also those of Spark or of another table."""
        rows, found = self.rows, super().tables
        if not (rows.named and names_rows(self.model) and rows.placed == len(rows.cloud)):
            return found
        return extras.rows(rows, self.n_axes, "rows" not in found) | {
            name: own for name, own in found.items() if name != "supplementary_rows"
        }

    def listings(
        self, name: str, title: str, *only: str, style: Style | None = None, note: str = ""
    ) -> list[Listing]:
        found = super().listings(name, title, *only, style=style, note=note)
        return [self._narrowed(own) for own in found]

    def _narrowed(self, listing: Listing) -> Listing:
        count = max(MOST_POINTS // len(listing), 2)
        further = {f"Axis {number}" for number in range(count + 1, self.n_axes + 1)}
        columns = [own for own in listing.columns if own.heading not in further]
        if len(columns) == len(listing.columns):
            return listing
        return replace(
            listing, title=f"{listing.title}, on the first {count} axes", columns=columns
        )

    def _pictures(self, titles: Iterable[str]) -> list[Listing | Picture]:
        return [
            Picture(own["title"], "map", (own,)) for own in self.drawn if own["title"] in titles
        ]

    @property
    def method(self) -> Section:
        return _with(super().method, [extras.variables(self.model)])

    @property
    def maps(self) -> Section:
        elsewhere = {*OF_GROUPS, *["Rows"] * bool(self.clusters)}
        kept = self.model.n_components
        notes = [f"The maps have {MOST_AXES} of the {kept} axes kept."] * (kept > MOST_AXES)
        return Section(
            "Maps", notes, self._pictures({own["title"] for own in self.drawn} - elsewhere)
        )

    @property
    def axes(self) -> list[Section]:
        links = extras.links(self.model, self.naming, self.n_axes)
        return [_with(section, own) for section, own in zip(super().axes, links, strict=True)]

    @property
    def classes(self) -> list[Section]:
        found = super().classes
        if self.clusters:
            sizes, *others = found[0].blocks
            first = replace(found[0], blocks=[sizes, *self._pictures(["Rows"]), *others])
            found[0] = _with(first, extras.paragons(self.model, self.clusters, self.rows))
        groups = [*self._pictures(OF_GROUPS), *extras.groups(self.model)]
        return [*found, Section("Groups", [], groups)]

    @property
    def points(self) -> Section:
        return _with(super().points, extras.eta2(self.model, self.naming))


def _with(section: Section, more: Iterable[Listing]) -> Section:
    return replace(section, blocks=[*section.blocks, *more])
