"""The rows of a map as they are drawn: all or a subcloud, in their colours, some with names."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from factormap.arguments import names
from factormap.errors import DataError, listing, suggestion
from factormap.interpret.grouping import Grouping
from factormap.model.model import Model
from factormap.present.naming import Naming
from factormap.present.plot import means, scatter
from factormap.present.plot.cloud import RowCloud
from factormap.present.plot.sheet import Looks, Sheet
from factormap.present.plot.style import BLACK, GREY, Look, Style
from factormap.present.shortening import LONGEST, shortened
from factormap.sources.table import Table

MOST_NAMED = 100
"""More rows than this go without labels, unless asked."""


@dataclass(frozen=True)
class Population:
    cloud: RowCloud
    rows: pd.DataFrame
    """Those of the cloud that have weight, each in a `group`."""
    hollow: pd.DataFrame
    """The supplementary rows. Those that are `further` were passed beside the table."""
    looks: Looks
    labels: Any
    """None, True, False, or the names of some rows."""
    notes: list[str]

    @classmethod
    def of(
        cls, cloud: RowCloud, further: RowCloud | None, labels: Any, style: Style, pale: bool
    ) -> Self:
        """Rows that have no groups are `pale` under categories, which take the colours."""
        weightless = cloud.rows["mass"] == 0
        rows, hollow = cloud.rows[~weightless], cloud.rows[weightless].assign(further=False)
        if further:
            hollow = pd.concat([hollow, further.rows.assign(further=True)], ignore_index=True)
        if "group" in rows:
            rows = rows.assign(group=rows["group"].cat.remove_unused_categories())
            looks = style.looks(rows["group"].cat.categories)
        else:
            rows = rows.assign(group=pd.Categorical.from_codes(np.zeros(len(rows), int), ["rows"]))
            looks = {"rows": Look("#AAAAAA" if pale else style.strong)}
        if not (labels is None or isinstance(labels, bool | np.bool_)):
            known = pd.concat([rows["name"], hollow["name"]])
            labels = names(labels)
            if any(isinstance(own, bool) for own in labels):
                raise DataError("`labels` is True, False or the labels of some rows, not a mask.")
            present = set(known[known.isin(labels)].tolist())
            if absent := [own for own in labels if own not in present]:
                advice = suggestion(absent[0], known.head(10_000).tolist())
                raise DataError(f"`labels` names rows not on the map: {listing(absent)}. {advice}")
        return cls(
            cloud, rows, hollow, looks, labels, cloud.notes + (further.notes if further else [])
        )

    def draw(self, sheet: Sheet) -> None:
        self._draw(sheet, self.rows, self.hollow, self.looks, len(self.rows))

    def draw_part(
        self, sheet: Sheet, parts: list[str], mean: pd.DataFrame, ellipse: bool, alone: bool
    ) -> None:
        """A subcloud over the grey cloud. Its `mean` is named if it is `alone` on the figure."""
        inside, hollow = self.rows["part"].isin(parts), self.hollow
        rows, looks = self.rows[inside], dict(self.looks)
        scatter.background(sheet, self.rows[~inside] if alone and not inside.all() else self.rows)
        present = rows["group"].unique()
        if sheet.style.grey and len(present) == 1:  # a grey would be lost in the cloud
            looks[present[0]] = looks[present[0]]._replace(colour=BLACK)
        look = looks[present[0]] if len(present) == 1 else Look(BLACK)
        shown = hollow["part"].isin(parts) | hollow["further"]
        self._draw(sheet, rows, hollow[shown], looks, len(rows) if alone else len(self.rows))
        if alone:
            if "rows" in sheet.has.entries and len(mean):
                sheet.has.entries[mean.index[0]] = sheet.has.entries.pop("rows")
            sheet.key("other rows", Look("0.84"))
            if isinstance(self.labels, list):
                self._name(sheet, self.rows[~inside], "active", 0)
        if ellipse:
            means.draw_ellipses(sheet, mean, dict.fromkeys(mean.index, look))
        labels = list(mean.index) if alone else []
        means.draw_means(sheet, mean, dict.fromkeys(mean.index, look), labels)

    @staticmethod
    def called(grouping: Grouping, texts: list[str], model: Model, table: Table) -> str:
        """The name of the subcloud of some groups."""
        if grouping.numbered:
            return " + ".join(f"Cluster {own}" if own.isdigit() else own for own in texts)
        title = " × ".join(map(Naming(model, table.titles).short, grouping.titles))
        return f"{title}: {' + '.join(texts)}"

    def _draw(
        self, sheet: Sheet, rows: pd.DataFrame, hollow: pd.DataFrame, looks: Looks, among: int
    ) -> None:
        sheet.has.notes += self.notes
        sheet.legend_title = self.cloud.title * (list(looks) != ["rows"])
        if len(rows):
            scatter.draw(sheet, rows, looks, self.cloud.title, among)
        if "value" not in rows:
            present = set(rows["group"].unique())
            for group in (own for own in looks if own in present):
                sheet.key(group, looks[group])
        self._name(sheet, rows, "active", among)
        if len(hollow):
            few = len(hollow) <= MOST_NAMED
            paint: dict[str, Any] = {"marker": "D", "fc": "white" if few else "none", "ec": BLACK}
            paint |= {"lw": 0.7, "zorder": 2.6, "rasterized": len(hollow) > scatter.MOST_MARKERS}
            x, y = hollow[sheet.plane].to_numpy().T
            sheet.ax.scatter(x, y, (16 if few else 8) * sheet.style.pen**2, **paint)
            sheet.key("supplementary rows", Look(BLACK, "D"), "supplementary")
            self._name(sheet, hollow, "supplementary", len(hollow))

    def _name(self, sheet: Sheet, rows: pd.DataFrame, role: str, among: int) -> None:
        """The priority of a row's label is its inertia in the plane."""
        if listed := isinstance(self.labels, list):
            rows = rows[rows["name"].isin(self.labels)]
        elif not (among <= MOST_NAMED if self.labels is None else self.labels):
            return
        places, active = rows[sheet.plane].to_numpy(), role == "active"
        points = rows.assign(
            label=shortened(rows.get("label", rows["name"]), LONGEST),
            key=pd.Series([(str(name), "") for name in rows["name"]], rows.index, object),
            role=role,
            priority=(places**2).sum(axis=1) * (rows["mass"] if active else 1.0),
        )
        colours: Any = BLACK
        if listed:  # a ring finds the row among the others
            x, y = places.T
            sheet.ax.scatter(x, y, 22 * sheet.style.pen**2, fc="none", ec=BLACK, zorder=2.65)
        elif active:
            dark = {"#AAAAAA": GREY}
            own = [self.looks[group].colour for group in rows["group"]]
            colours = GREY if "value" in rows else [dark.get(colour, colour) for colour in own]
        sheet.name(points, colours, listed or (not active and among <= MOST_NAMED // 10))
