"""A study's sections, with the page's own maps and its further tables."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import pandas as pd

from factormap.present.contents import Picture, Section, Study
from factormap.present.listing import Listing
from factormap.present.report import figures, listings
from factormap.present.report.rows import MOST_AXES, ShownRows, shown_rows
from factormap.present.tables import names_rows

OF_GROUPS = ("Groups", "Partial axes")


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
        return listings.rows(rows, self.n_axes, "rows" not in found) | {
            name: own for name, own in found.items() if name != "supplementary_rows"
        }

    def _pictures(self, titles: Iterable[str]) -> list[Listing | Picture]:
        return [
            Picture(own["title"], "map", (own,)) for own in self.drawn if own["title"] in titles
        ]

    @property
    def method(self) -> Section:
        return _with(super().method, [listings.variables(self.model)])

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
        links = listings.links(self.model, self.naming, self.n_axes)
        return [_with(section, own) for section, own in zip(super().axes, links, strict=True)]

    @property
    def classes(self) -> list[Section]:
        found = super().classes
        if self.clusters:
            sizes, *others = found[0].blocks
            first = replace(found[0], blocks=[sizes, *self._pictures(["Rows"]), *others])
            found[0] = _with(first, listings.paragons(self.model, self.clusters, self.rows))
        groups = [*self._pictures(OF_GROUPS), *listings.groups(self.model)]
        return [*found, Section("Groups", [], groups)]

    @property
    def points(self) -> Section:
        return _with(super().points, listings.eta2(self.model, self.naming))


def _with(section: Section, more: Iterable[Listing]) -> Section:
    return replace(section, blocks=[*section.blocks, *more])
