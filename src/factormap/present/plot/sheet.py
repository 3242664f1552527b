"""A plane on which points, arrows and ellipses are drawn, and then labelled all together."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from math import sqrt
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Circle, Ellipse, FancyArrowPatch
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import IdentityTransform

from factormap.arguments import mapping
from factormap.core.batch import Array
from factormap.errors import DataError, plural
from factormap.interpret.structured import check_plane
from factormap.model.model import Model
from factormap.present.choices import Choice, matching
from factormap.present.maps import ROLES, axis_titles
from factormap.present.plot.arrangement import Arrangement
from factormap.present.plot.labels import SPACE, Labels
from factormap.present.plot.plate import figure_of, settle
from factormap.present.plot.style import BLACK, GREY, Look, Style, span
from factormap.present.shortening import line

MOST_LABELS = 200
MOST_ARROWS = 200
MOST_MARKS = 1500
FULL = 0.3
"""The share of a frame that labels can take before it is hard to read."""
MARGINS = 0.05, 0.17
"""Around the points; the wider if labels on the rim need it."""
FEW_ENTRIES = 12
"""A longer legend has to be brief."""
KINDS = ("variables", "columns", "categorical", "numeric")
"""The groups that are no variable."""
AREA, OUTLINED = 20.0, 2.4
"""The area of a marker, and that of an explanatory one against it."""

Looks = Mapping[Any, Look]


@dataclass
class Contents:
    """What a sheet has to tell about all that is drawn on it."""

    entries: dict[str, Artist] = field(default_factory=dict)
    groups: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The group and the role of the entries that stand for labelled points."""
    sizes: dict[str, Artist] = field(default_factory=dict)
    """The entries of the legend that give the scale of the markers."""
    notes: list[str] = field(default_factory=list)
    named: list[dict[str, Any]] = field(default_factory=list)
    """The points whose labels are asked for."""
    marks: list[Array] = field(default_factory=list)
    """The place and radius of further marks that no label may hide."""
    ink: list[Array] = field(default_factory=list)
    """Places that labels avoid if they can."""

    def copy(self) -> Contents:
        return Contents(**{name: copy(own) for name, own in vars(self).items()})


class Sheet:
    def __init__(
        self, titles: dict[str, str], ax: Axes | None, style: Style, height: float | None = None
    ) -> None:
        """`titles` are those of the two columns that hold the points' coordinates."""
        self.ax, self.plane, self.style = style.axes(ax, height), list(titles), style
        self.free = ax is None and height is None and not style.fixed
        """Whether the figure may take the shape of the cloud."""
        self.beside = style.fixed and ax is None
        """Whether the legend goes beside the frame."""
        self.titles, self.legend_title, self.has = list(titles.values()), "", Contents()
        self.labels: Labels | None = None
        self._lines, self._inches = 0, 0.0
        self.ax.use_sticky_edges = False
        self.margin = MARGINS[0]
        self.ax.margins(0.025)
        for axis in self.ax.xaxis, self.ax.yaxis:
            axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))

    @classmethod
    def of(cls, model: Model, axes: Any, ax: Axes | None, style: Style) -> Self:
        """A plane of a model, with one scale on both axes."""
        titles = list(axis_titles(model).items())
        sheet = cls(dict(titles[i] for i in check_plane(model, axes)), ax, style)
        sheet.ax.set_aspect("equal", adjustable="datalim")
        for draw in sheet.ax.axhline, sheet.ax.axvline:
            draw(0, color="0.8", linewidth=0.6 * style.pen, zorder=0.5)
        return sheet

    def square(self, low: float, high: float) -> None:
        self.ax.set_aspect("auto" if self.beside else "equal", adjustable="box")
        self.ax.set(xlim=(low, high), ylim=(low, high))

    def circle(self) -> None:
        self.ax.add_patch(Circle((0, 0), 1, fill=False, color="0.6", lw=0.7 * self.style.pen))
        if not self.beside:  # a slide's labels need the room on both sides
            self.square(-1.2, 1.2)
        self.ax.set(xticks=np.linspace(-1, 1, 5), yticks=np.linspace(-1, 1, 5))

    # Drawing

    def handle(self, look: Look, role: str = "", area: float = AREA) -> Line2D:
        """A mark for the legend. Its `look` may lack a marker or a line."""
        paint, pen = _paint(look.colour, role), self.style.pen
        heavy = role == "explanatory"
        edge = {"mfc": paint["fc"], "mec": paint["ec"], "mew": paint["lw"]}
        sizes: dict[str, Any] = {
            "ms": pen * sqrt(area * (OUTLINED if heavy else 1)),
            "lw": pen * (1 + heavy),
        }
        return Line2D([], [], color=look.colour, marker=look.marker, ls=look.line, **sizes, **edge)

    def key(self, text: str, look: Look, role: str = "", lined: bool = False) -> None:
        self.has.entries[text] = self.handle(look if lined else look._replace(line=""), role)

    def scatter(self, places: Array, look: Look, role: str, areas: Any = AREA) -> None:
        """Markers: pale if passive, hollow if supplementary, outlined if explanatory or a mean."""
        # `Axes.scatter` would take as long for each variable as the labels do for all.
        areas, shape = np.atleast_1d(areas) * self.style.pen**2, MarkerStyle(look.marker)
        path, ax = shape.get_path().transformed(shape.get_transform()), self.ax
        marks = PathCollection([path], areas, offsets=places, offset_transform=ax.transData)
        marks.set_transform(IdentityTransform())
        marks.set_snap(False)
        paint = _paint(look.colour, role)
        marks.set_facecolor(paint["fc"])
        marks.set_edgecolor(paint["ec"])
        marks.set_linewidth(paint["lw"])
        marks.set_zorder(paint["zorder"])
        ax.add_collection(marks, autolim=False)
        ax.update_datalim(places)

    def name(self, points: pd.DataFrame, colours: Any, needed: bool, areas: Any = AREA) -> None:
        """Ask for the labels of some points. Those that are `needed` go first."""
        columns = {own: points[own].tolist() for own in ("label", "key", "role", "priority")}
        columns["group"] = points["group"].tolist() if "group" in points else [""] * len(points)
        columns["colour"] = np.broadcast_to(BLACK if self.style.grey else colours, len(points))
        radii = np.broadcast_to(self.radius(areas), len(points))
        columns["mark"] = np.column_stack([points[self.plane].to_numpy(float), radii])
        for own in zip(*columns.values(), strict=True):
            self.has.named.append(dict(zip(columns, own, strict=True), needed=needed))

    def radius(self, areas: Any) -> Any:
        return 0.62 * self.style.pen * np.sqrt(areas) + 0.3

    def points(self, points: pd.DataFrame, looks: Looks) -> None:
        """Labelled markers, or where `arrow` is set, arrows from the origin."""
        places = points[self.plane].to_numpy(float)
        if not (placed := np.isfinite(places).all(axis=1)).all():
            self.has.notes.append(f"{plural(int((~placed).sum()), 'point')} with no place")
            points, places = points[placed], places[placed]
        roles, arrows = points["role"].to_numpy(), np.zeros(len(points), bool)
        arrows |= np.asarray(points.get("arrow", False))
        areas = np.where(roles == "explanatory", OUTLINED, 1) * (AREA if len(points) <= 500 else 6)
        areas = np.asarray(points.get("area", areas))
        long = arrows & (points["priority"].where(arrows).rank(ascending=False) <= MOST_ARROWS)
        if (short := arrows & ~np.asarray(long)).any():
            self.has.notes.append(f"Arrows for {long.sum()} of {arrows.sum():,} variables")
            self.dots(places[short])
        # In greyscale, only a shape tells groups of arrows apart.
        tipped = "area" in points or len(set(points["group"][arrows]) - set(ROLES)) > 1
        kinds: dict[tuple[str, str, bool], list[int]] = {}
        for i, kind in enumerate(zip(points["group"].tolist(), roles, arrows, strict=True)):
            kinds.setdefault(kind, []).extend([] if short[i] else [i])
        for (group, role, arrow), at in kinds.items():
            look = looks[group]
            if arrow:
                line = "--" if role == "supplementary" else "-"
                look = Look(look.colour, look.marker if tipped else "", line)
                self._arrows(places[at], look, role)
            if look.marker:
                self.scatter(places[at], look, role, areas[at])
            if role != "passive":
                self.key(_entry(group, role), look, role, lined=arrow)
                self.has.groups[_entry(group, role)] = group, role
        if "passive" in roles:
            self.key("passive", Look(GREY), "passive")
        self.name(points, [looks[group].colour for group in points["group"]], True, areas)

    def _arrows(self, tips: Array, look: Look, role: str) -> None:
        head, width = ("-|>", 2) if role == "explanatory" else ("->", 0.8)
        pen: dict[str, Any] = {"color": look.colour, "lw": width * self.style.pen, "ls": look.line}
        pen |= {"arrowstyle": "-" if look.marker else head, "mutation_scale": 9 * self.style.pen}
        for tip in tips:
            arrow = FancyArrowPatch((0, 0), tip, shrinkA=0, shrinkB=0, zorder=2.4, **pen)
            self.ax.add_artist(arrow).set_in_layout(False)
        self.ax.update_datalim(tips)
        self.has.ink.append(along(np.zeros(2), tips, 60))

    def dots(self, places: Array, colour: str = "0.78", area: float = 7) -> None:
        """Points in the background."""
        x, y = places.T
        self.ax.scatter(x, y, area * self.style.pen**2, colour, lw=0, zorder=1)

    def path(self, places: Array, look: Look, width: float = 0.9) -> None:
        self.ax.plot(
            *places.T, color=look.colour, ls=look.line, lw=width * self.style.pen, zorder=2
        )
        self.has.ink.append(along(places[:-1], places[1:], 25))

    def ellipses(self, table: pd.DataFrame, looks: Iterable[Look]) -> None:
        tint = 0.06 if len(table) <= 4 else 0.0  # many tints add up to mud
        width = (1.1 if len(table) <= 10 else 0.6) * self.style.pen
        turn = np.linspace(0, 2 * np.pi, 90)
        rim = np.column_stack([np.cos(turn), np.sin(turn)])
        for row, (colour, _, dashes) in zip(table.itertuples(), looks, strict=True):
            shape = (row.center_x, row.center_y), 2 * row.semi_major, 2 * row.semi_minor
            pen: dict[str, Any] = {"fc": (colour, tint), "ec": colour, "lw": width, "ls": dashes}
            patch = Ellipse(*shape, angle=np.degrees(row.angle), zorder=2.69, **pen)
            self.has.ink.append(self.ax.add_patch(patch).get_patch_transform().transform(rim))

    # Finishing

    def figure(
        self,
        nudge: Any = None,
        choices: Iterable[Choice] = (),
        draw: Callable[[pd.DataFrame], None] | None = None,
    ) -> Figure:
        """The finished figure. It `draw`s the first of the `choices` that can all be named."""
        for choice, last in _to_the_last(choices):
            if self._tried(choice, draw, last):
                break
        nudged([self], nudge)
        return figure_of(self.ax)

    def _tried(self, choice: Choice, draw: Callable[..., None] | None, last: bool) -> bool:
        """Draw a choice, and leave it if it is all named or the `last`."""
        figure, failed = figure_of(self.ax), set[float]()
        # A failure shows the true size of the frame, in which a wider margin may do.
        while (last or self._could_name(choice)) and self.margin not in failed:
            before = self.has.copy(), set(self.ax.get_children()), self.ax.dataLim.frozen()
            if draw:
                self.has.notes += choice.notes
                draw(choice.points)
            added = self.has.named[len(before[0].named) :]
            self._frame()
            settle(figure)
            low = self.free and figure.get_figheight() < self.style.width
            if not self.label() & set(map(id, added)) or (last and not low):
                return True
            self._undo(*before)
            if low:  # the labels need the full height after all
                self.free = False
                figure.set_figheight(self.style.height)
            else:
                failed.add(self.margin)
        return False

    def _could_name(self, choice: Choice) -> bool:
        """A trial with no artists, which costs a small part of a drawing."""
        ax, style, unit = self.ax, self.style, self.ax.figure.dpi / 72
        points = choice.points.dropna(subset=self.plane).sort_values("priority", ascending=False)
        labels = [style.folded(line(own)) for own in points["label"].tolist()]
        halves = np.array([style.extent(own) for own in labels]).reshape(-1, 2) / 2
        if 4 * halves.prod(axis=1).sum() > FULL * np.prod(ax.bbox.size) / unit**2:
            return False
        spaced = np.add(halves, (SPACE * style.small / 2, 0))
        limits, places = ax.dataLim.frozen(), points[self.plane].to_numpy(float)
        for margin in MARGINS[: 2 if ax.get_autoscale_on() and not choice.spare else 1]:
            ax.update_datalim(places)
            self.fit_view(margin)
            ax.apply_aspect()
            ax.dataLim.set(limits.frozen())
            marks = np.insert(ax.transData.transform(places) / unit, 2, self.radius(AREA), axis=1)
            frame = ax.bbox.get_points() / unit
            room = Arrangement(marks, spaced, frame, places[:0])
            if room.has_room() and not (choice.spare and room.straggles()):
                self.margin = margin
                return True
        return False

    def fit_view(self, margin: float) -> None:
        """The margin counts as data, since Matplotlib gives up its own to keep one scale."""
        self.ax.update_datalim(
            self.ax.dataLim.expanded(1 + 2 * margin, 1 + 2 * margin).get_points()
        )
        self.ax.autoscale_view()

    def _undo(self, contents: Contents, artists: set[Artist], limits: Any) -> None:
        for artist in set(self.ax.get_children()) - artists:
            artist.remove()
        self.has, self.labels = contents, None
        self.ax.dataLim.set(limits)

    def _frame(self) -> None:
        """Add the titles, the legend and the notes."""
        ax, style, figure = self.ax, self.style, figure_of(self.ax)
        self.fit_view(self.margin)
        entries = self.legend_entries()
        style.legend(ax, entries, self.legend_title, self.beside)
        legend = ax.get_legend() if entries else None
        wide, high = np.divide(legend.get_window_extent().size, figure.dpi) if legend else (0, 0)
        if self.free:
            figure.set_figheight(min(self._height() + high, style.height))
        self._inches = span(ax) - (wide + 0.3) * (self.beside and wide > 0)
        tall = 0.8 * figure.get_figheight()
        ax.set_xlabel(style.titled(self.titles[0], self._inches), **style.text(True))
        ax.set_ylabel(style.titled(self.titles[1], tall), **style.text(True))
        # The layout is settled before hidden labels are counted, so their note has its room.
        notes = self.has.notes + ["00 of 00 labels hidden"] * bool(self.has.named)
        self._lines = len(style.flowed(notes, self._inches))
        self._tell(0)

    def legend_entries(self) -> list[tuple[str, Artist]]:
        """A long legend names a role once, and drops the variables that their labels name."""
        has, most = self.has, self.style.entries - len(self.has.sizes)
        entries, roles = dict(has.entries), set[str]()
        if len(entries) > FEW_ENTRIES or self.beside:
            unnamed = {own["group"] for own in has.named if str(own["group"]) not in own["label"]}
            told = {text for text, (group, _) in has.groups.items() if group not in unnamed}
            others = entries.keys() - has.groups.keys()
            if told == has.groups.keys() or len(entries) > most:
                roles = {role for _, role in has.groups.values()}
                entries = {text: own for text, own in entries.items() if text in others}
                if untold := len(has.groups) - len(told):
                    has.notes.append(f"No legend for {plural(untold, 'variable')}")
            elif sum(role == "supplementary" for _, role in has.groups.values()) > 2:
                roles = {"supplementary"}
                bare = {
                    text: group
                    for text, (group, role) in has.groups.items()
                    if role in roles and group not in (*entries, *KINDS)
                }
                entries = {bare.get(text, text): own for text, own in entries.items()}
        if len(entries) > most:
            has.notes.append(f"No legend for {len(entries):,} groups")
            entries = {}
        if len(entries) == 1 and entries.keys() <= {"rows", "active", *KINDS}:
            entries = {} if not roles - {"active"} else entries
        for role in (own for own in ROLES[1:] if own in roles):
            entries[role] = self.handle(Look(GREY, line=""), role)
        self.legend_title *= bool(entries)
        return [*entries.items(), *has.sizes.items()]

    def _height(self) -> float:
        """A flat cloud gets a lower frame, if its labels can spare the room."""
        most, box = self.style.width, self.ax.dataLim
        if self.ax.get_adjustable() != "datalim":
            return most + 0.15
        lowest = min(3.6 + sum(len(own["label"]) for own in self.has.named) / 200, most)
        return float(np.clip(0.7 + 5.6 * box.height / (box.width or 1), lowest, most))

    def label(self) -> set[int]:
        """Place the labels. Return the `id` of each named point that has no room for its own."""
        named = self.has.named
        if not named:
            return set()
        ahead = ("mean", "explanatory", "active")
        named.sort(key=lambda own: (own["needed"], own["role"] in ahead, own["priority"]))
        named.reverse()
        ink = np.vstack([np.empty((0, 2)), *self.has.ink])
        texts = [self._text(point, backed=bool(len(ink))) for point in named[:MOST_LABELS]]
        marks = np.vstack([*(point["mark"] for point in named[:MOST_MARKS]), *self.has.marks])
        needed = sum(point["needed"] for point in named)
        self.labels = Labels(self.ax, texts, marks, ink, needed, self._tell)
        self.labels.place()
        return {id(own) for i, own in enumerate(named) if i >= len(texts) or self.labels.hidden[i]}

    def _text(self, point: dict[str, Any], backed: bool) -> Text:
        return Text(
            text=self.style.folded(line(point["label"])),
            color=str(point["colour"]),
            fontstyle="italic" if point["role"] in ("passive", "supplementary") else "normal",
            fontweight="bold" if point["role"] in ("mean", "explanatory") else "normal",
            bbox={"fc": "white", "alpha": 0.75, "lw": 0, "pad": 0.3} if backed else None,
            horizontalalignment="center",
            verticalalignment="center",
            zorder=5,
            in_layout=False,
            **self.style.text(),
        )

    def _tell(self, hidden: int) -> None:
        wanted = len(self.has.named)
        hidden += max(wanted - MOST_LABELS, 0)
        count = [f"{hidden:,} of {plural(wanted, 'label')} hidden"] * bool(hidden)
        if self._inches:
            self.style.remark(self.ax, self.has.notes + count, self._inches, self._lines)
        else:  # a panel, whose title takes the top
            self.ax.set_xlabel("".join(count), color="0.3", **self.style.text())


def _to_the_last(choices: Iterable[Choice]) -> Iterator[tuple[Choice, bool]]:
    pending = iter(choices)
    choice = next(pending, Choice(pd.DataFrame(), []))
    for following in pending:
        yield choice, False
        choice = following
    yield choice, True


def nudged(sheets: list[Sheet], nudge: Any) -> None:
    """Move the labels that a `nudge` argument names."""
    shifts = mapping("nudge", nudge)
    owners = [(own.labels, i) for own in sheets if own.labels for i in range(len(own.labels.texts))]
    named = [point for own in sheets for point in own.has.named[:MOST_LABELS]]
    for name, shift in shifts.items():
        pair = pd.to_numeric(np.ravel(np.array(shift, object)), errors="coerce")
        if pair.shape != (2,) or not np.isfinite(pair).all():
            raise DataError(f"`nudge` moves {name!r} by (dx, dy), in points; got {shift!r}.")
        for at in matching(pd.DataFrame(named, columns=["key", "label"]), [name], "nudge"):
            owners[at][0].nudge(owners[at][1], pair)
    for sheet in sheets:
        if shifts and sheet.labels:
            sheet.labels.place()


def along(starts: Array, ends: Array, count: int) -> Array:
    """`count` points on each of some segments."""
    shares = np.linspace(0, 1, count)[:, None]
    return np.reshape(starts[..., None, :] + shares * (ends - starts)[..., None, :], (-1, 2))


def _paint(colour: str, role: str) -> dict[str, Any]:
    """The face and the edge of a marker."""
    if role == "halo":  # sets a mean point off from its rows
        return {"fc": colour, "ec": colour, "lw": 0, "zorder": 2.68}
    if role == "mean":
        return {"fc": colour, "ec": "black", "lw": 0.9, "zorder": 2.7}
    if role == "explanatory":
        return {"fc": colour, "ec": "black", "lw": 1.3, "zorder": 2.45}  # under the smaller ones
    face = {"supplementary": "white", "passive": (colour, 0.3)}.get(role, colour)
    return {"fc": face, "ec": colour, "lw": 0.8, "zorder": 2.5}


def _entry(group: str, role: str) -> str:
    return group if role in ("active", group) else f"{group} ({role})"
