"""A plane on which points, arrows and ellipses are drawn, and then labelled all together."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Ellipse, FancyArrowPatch
from matplotlib.text import Text

from factormap.core.batch import Array
from factormap.errors import plural
from factormap.interpret.structured import check_plane
from factormap.model.model import Model
from factormap.present.maps import ROLES, axis_titles
from factormap.present.plot import style
from factormap.present.plot.labels import Labels, along
from factormap.present.plot.style import GREY
from factormap.present.shortening import line

MOST_LABELS = 120
MOST_ARROWS = 200
MOST_ENTRIES = 30
MOST_OBSTACLES = 1500
MOST_FAVOURED = 40
"""So many explanatory points are labelled first; more would leave no room for the others."""
OUTLINED = 2.4
"""The area of an explanatory marker, against the others'."""

Looks = Mapping[Any, tuple[str, str]]
"""Each group's colour and marker."""


def looks_of(groups: Iterable[Any]) -> Looks:
    return {group: style.look(i) for i, group in enumerate(dict.fromkeys(groups))}


def ranked(points: pd.DataFrame, *by: str) -> pd.DataFrame:
    """The points from the highest `by` down, after the explanatory ones if these are few."""
    explanatory = (points["role"] == "explanatory").to_numpy()
    favoured = points.assign(favoured=explanatory & (explanatory.sum() <= MOST_FAVOURED))
    return favoured.sort_values(["favoured", *by], ascending=False)


class Sheet:
    def __init__(self, titles: dict[str, str], ax: Axes | None, height: float = 6.4) -> None:
        """`titles` are those of the two columns that hold the points' coordinates."""
        self.ax, self.plane = style.prepared(ax, height=height), list(titles)
        self.free = ax is None
        """Whether the figure may take the shape of the cloud."""
        self.entries: dict[str, Artist] = {}
        self.legend_title = ""
        self.notes: list[str] = []
        self.named: list[pd.DataFrame] = []
        """The points whose labels are asked for."""
        self.ink: list[Array] = [np.empty((0, 2))]
        """Places that labels avoid if they can."""
        self.ax.set_xlabel(titles[self.plane[0]], **style.literal(9))
        self.ax.set_ylabel(titles[self.plane[1]], **style.literal(9))
        self.ax.use_sticky_edges = False
        self.ax.margins(0.09)

    @classmethod
    def of(cls, model: Model, axes: Any, ax: Axes | None) -> Self:
        """A plane of a model, with one scale on both axes."""
        titles = list(axis_titles(model).items())
        sheet = cls(dict(titles[i] for i in check_plane(model, axes)), ax)
        sheet.ax.set_aspect("equal", adjustable="datalim")
        sheet.ax.axhline(0, color="0.8", linewidth=0.6, zorder=0.5)
        sheet.ax.axvline(0, color="0.8", linewidth=0.6, zorder=0.5)
        return sheet

    def square(self, low: float, high: float) -> None:
        self.ax.set_aspect("equal", adjustable="box")
        if self.free:
            style.figure_of(self.ax).set_size_inches(6.4, 6.4)
        self.ax.set(xlim=(low, high), ylim=(low, high))

    def circle(self) -> None:
        self.square(-1.2, 1.2)
        self.ax.set(xticks=np.linspace(-1, 1, 5), yticks=np.linspace(-1, 1, 5))
        self.ax.add_patch(Circle((0, 0), 1, fill=False, color="0.6", linewidth=0.7))

    def key(self, text: str, colour: str, marker: str = "", role: str = "", line: str = "") -> None:
        """An entry of the legend."""
        look = _look(colour, role)
        size, width = (7, 2) if role == "explanatory" else (5, 1)
        edge = {"mfc": look["fc"], "mec": look["ec"], "mew": look["lw"]}
        self.entries[text] = Line2D(
            [], [], color=colour, marker=marker, ms=size, ls=line, lw=width, **edge
        )

    def name(self, points: pd.DataFrame, colour: str, first: bool = False) -> None:
        """Ask for the labels of some points; with `first`, ahead of all priorities."""
        wanted = points[[*self.plane, "label", "role", "priority"]].dropna(subset=self.plane)
        self.named.append(wanted.assign(colour=colour, first=first))

    def points(self, points: pd.DataFrame, looks: Looks, first: bool = False) -> None:
        """Labelled markers: pale if passive, hollow if supplementary, outlined if explanatory."""
        for (group, role), own in points.groupby(["group", "role"], sort=False):
            colour, marker = looks[group]
            x, y = own[self.plane].to_numpy().T
            size = 24.0 if len(points) <= 500 else 6.0
            size *= OUTLINED if role == "explanatory" else 1
            self.ax.scatter(x, y, size, marker=marker, **_look(colour, role))
            self.name(own, colour, first)
            if role == "passive":
                self.key("passive", GREY, "o", role)
            else:
                self.key(_entry(group, role), colour, marker, role)
        if "passive" in self.entries:
            self.entries["passive"] = self.entries.pop("passive")

    def arrows(self, points: pd.DataFrame, looks: Looks, first: bool = False) -> None:
        """Labelled arrows from the origin, dashed if supplementary and heavy if explanatory."""
        drawn = ranked(points, "priority").index[:MOST_ARROWS]
        if len(drawn) < len(points):
            self.notes.append(f"Arrows for the {len(drawn)} longest of {len(points):,} variables")
            self.dots(points.drop(drawn)[self.plane].to_numpy())
        for (group, role), own in points.groupby(["group", "role"], sort=False):
            colour, line = looks[group][0], "--" if role == "supplementary" else "-"
            tips = own.loc[own.index.isin(drawn), self.plane].dropna().to_numpy()
            marker = looks[group][1] if len(set(looks) - set(ROLES)) > 1 else ""
            head, width = ("-|>", 2) if role == "explanatory" else ("->", 0.8)
            look: dict[str, Any] = {"color": colour, "lw": width, "ls": line, "zorder": 2.4}
            look |= {"arrowstyle": "-" if marker else head, "mutation_scale": 9}
            for tip in tips:
                self.ax.add_artist(FancyArrowPatch((0, 0), tip, shrinkA=0, shrinkB=0, **look))
            if marker:  # in greyscale, only a shape tells the groups apart
                x, y = tips.T
                self.ax.scatter(x, y, 20 * width, marker=marker, **_look(colour, role))
            self.ax.update_datalim(tips)
            self.ink.append(along(np.zeros(2), tips, 40).reshape(-1, 2))
            self.name(own, colour, first)
            self.key(_entry(group, role), colour, marker, role, line)

    def dots(self, places: Array, colour: str = "0.78") -> None:
        """Points in the background."""
        self.ax.scatter(places[:, 0], places[:, 1], 7, colour, lw=0, zorder=1)

    def path(self, places: Array, colour: str) -> None:
        self.ax.plot(*places.T, color=colour, linewidth=0.9, alpha=0.75, zorder=2)
        self.ink.append(along(places[:-1], places[1:], 20).reshape(-1, 2))

    def ellipses(self, table: pd.DataFrame, colours: Iterable[str]) -> None:
        tint = 0.06 if len(table) <= 4 else 0.0  # many tints add up to mud
        width = 1.1 if len(table) <= 10 else 0.6
        turn = np.linspace(0, 2 * np.pi, 60)
        rim = np.column_stack([np.cos(turn), np.sin(turn)])
        for row, colour in zip(table.itertuples(), colours, strict=True):
            shape = (row.center_x, row.center_y), 2 * row.semi_major, 2 * row.semi_minor
            angle = np.degrees(row.angle)
            patch = Ellipse(*shape, angle=angle, fc=(colour, tint), ec=colour, lw=width, zorder=2)
            self.ink.append(self.ax.add_patch(patch).get_patch_transform().transform(rim))

    def finish(self, keyed: bool = True) -> None:
        """Add the legend, the notes and the labels."""
        self.ax.autoscale_view()
        telling = self.entries.keys() - {"rows", "active", "columns"}
        if len(self.entries) > MOST_ENTRIES:
            self._key_explanatory_only()
        if keyed and self.entries and (telling or len(self.entries) > 1):
            style.legend(self.ax, list(self.entries.items()), self.legend_title)
        style.remark(self.ax, self.notes)
        if not self.named:
            return
        points = ranked(pd.concat(self.named), "first", "priority")
        texts = [_text(row) for row in points.head(MOST_LABELS).itertuples()]
        ink = np.vstack(self.ink)
        ink = ink[:: 1 + len(ink) // MOST_OBSTACLES]
        Labels(self.ax, texts, points[self.plane].to_numpy()[:MOST_OBSTACLES], ink, self._tell)
        self._tell(self._wanted)

    def _key_explanatory_only(self) -> None:
        own = {text: key for text, key in self.entries.items() if text.endswith("(explanatory)")}
        self.entries, self.legend_title = own, ""
        if len(own) > MOST_ENTRIES:
            self.entries = {}
            self.key("explanatory", GREY, "o", "explanatory")

    @property
    def _wanted(self) -> int:
        return sum(map(len, self.named))

    def _tell(self, shown: int) -> None:
        hidden = self._wanted - shown
        count = f"{hidden:,} of {plural(self._wanted, 'label')} hidden" if hidden else ""
        # The layout is settled before the count is known, so its line is always there.
        style.remark(self.ax, [count or " ", *self.notes])

    def _height(self, figure: Figure) -> float:
        """A flat cloud gets a lower frame, if its labels can spare the room."""
        height, box = figure.get_figheight(), self.ax.dataLim
        if self.ax.get_adjustable() == "datalim":
            lowest = min(4.2 + self._wanted / 30, height)
            height = float(np.clip(0.7 + 6.4 * box.height / (box.width or 1), lowest, height))
        legend = self.ax.get_legend()
        return height + (legend.get_window_extent().height / figure.dpi if legend else 0.0)

    def figure(self) -> Figure:
        """The finished figure, drawn once so that its labels are in place."""
        self.finish()
        figure = style.figure_of(self.ax)
        if self.free:
            figure.set_figheight(self._height(figure))
        figure.draw_without_rendering()
        return figure


def _look(colour: str, role: str) -> dict[str, Any]:
    """The face and the edge of a marker."""
    if role == "explanatory":
        return {"fc": colour, "ec": "black", "lw": 1.3, "zorder": 2.45}  # under the smaller ones
    face = {"supplementary": "white", "passive": (colour, 0.3)}.get(role, colour)
    return {"fc": face, "ec": colour, "lw": 0.8, "zorder": 2.5}


def _entry(group: str, role: str) -> str:
    return group if role in ("active", group) else f"{group} ({role})"


def _text(point: Any) -> Text:
    return Text(
        text=style.folded(line(point.label)),
        color=point.colour,
        fontstyle="italic" if point.role in ("passive", "supplementary") else "normal",
        fontweight="bold" if point.role in ("mean", "explanatory") else "normal",
        bbox={"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.3},  # legible over lines and rows
        horizontalalignment="center",
        verticalalignment="center",
        zorder=5,
        in_layout=False,
        **style.literal(7.5),
    )
