"""Labels that are checked each time a figure is drawn, on boxes measured by the renderer at work.

So they never overlap or leave the frame, in any format, at any size, or after a zoom.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from factormap.core.batch import Array
from factormap.present.plot.arrangement import Arrangement

SPACE = 0.3
"""Keeps two labels on one line from reading as one. It is a share of the font's size."""


def _size(text: Text, renderer: Any, unit: float) -> Array:
    space = SPACE * text.get_fontproperties().get_size_in_points() * unit
    return np.add(text.get_window_extent(renderer).size, (space, 0))


class Labels(Artist):
    """Places some texts just before the axes draw them. Only those that fit belong to the axes.

    A text that someone else has moved stays where it was put.
    """

    zorder = 2.2  # before the leaders, the titles and the texts, which it changes

    def __init__(
        self,
        ax: Axes,
        texts: list[Text],
        marks: Array,
        ink: Array,
        needed: int,
        tell: Callable[[int], None],
    ) -> None:
        """The first `marks` are the texts' own. `tell` takes the number that have no room."""
        super().__init__()
        self.ax, self.texts, self.marks, self.ink = ax, texts, marks, ink
        self.needed, self.tell = needed, tell
        self.put = np.array([text.get_position() for text in texts], float).reshape(-1, 2)
        """Where each text was last put, in the data's units."""
        self.pinned, self.hidden = np.zeros(len(texts), bool), np.ones(len(texts), bool)
        self.points, self.offsets = np.full((2, len(texts), 2), np.nan)
        self.leaders = LineCollection([], linewidths=0.5, alpha=0.8, zorder=2.3, in_layout=False)
        ax.add_collection(self.leaders, autolim=False)
        ax.add_artist(self)
        self.set_in_layout(False)

    def _in_points(self, places: Array) -> Array:
        return np.asarray(self.ax.transData.transform(places) * 72 / self.ax.figure.dpi)

    def _in_data(self, places: Array) -> Array:
        return np.asarray(self.ax.transData.inverted().transform(places * self.ax.figure.dpi / 72))

    def place(self, renderer: Any = None) -> list[Text]:
        """Move the texts, and return those that have come back into the axes."""
        ax, unit = self.ax, self.ax.figure.dpi / 72
        returning = [text for text, hidden in zip(self.texts, self.hidden, strict=True) if hidden]
        for text in returning:
            ax.add_artist(text).set_visible(True)
        wanted = np.array([text.get_visible() and text.axes is ax for text in self.texts])
        now = np.array([text.get_position() for text in self.texts], float)
        self.pinned |= (now != self.put).any(axis=1)
        sizes = [
            _size(text, renderer, unit) if own else (1e6, 1e6)  # which fits nowhere
            for text, own in zip(self.texts, wanted, strict=True)
        ]
        marks = np.column_stack([self._in_points(self.marks[:, :2]), self.marks[:, 2]])
        frame = ax.bbox.padded(-1.5 * unit).get_points() / unit
        room = Arrangement(marks, np.array(sizes) / unit / 2, frame, self._in_points(self.ink))
        pinned = np.where((self.pinned & wanted)[:, None], self._in_points(now), np.nan)
        centres = self._arranged(room, pinned)

        leaders = room.leaders(centres)
        self.leaders.set_segments([self._in_data(own) for own in leaders.values()])
        self.leaders.set_color([self.texts[i].get_color() for i in leaders] or "none")
        self.hidden = np.isnan(centres[:, 0]) & wanted
        moved = np.isfinite(centres[:, 0]) & ~self.pinned
        self.put = np.where(moved[:, None], self._in_data(centres), now)
        for text, place, hidden in zip(self.texts, self.put.tolist(), self.hidden, strict=True):
            text.set_position(place)
            if hidden:
                text.set_visible(False)
                text.remove()
        self.tell(int(self.hidden.sum()))
        return returning

    def _arranged(self, room: Arrangement, pinned: Array) -> Array:
        """Labels keep their places while the points do, unless that would hide more of them."""
        points = room.marks[: len(pinned), :2]
        within, centres = points - room.frame[0], None
        if np.abs(within - self.points).max() < 5:
            centres = room.again(pinned, points + self.offsets)
        if centres is None or np.isnan(centres).sum() > np.isnan(self.offsets).sum():
            centres = room.afresh(pinned, self.needed)
        self.points, self.offsets = within, centres - points
        return centres

    def nudge(self, number: int, shift: Array) -> None:
        """Move a label by some points from its place, or from its mark if it has none."""
        start = self.marks[number, :2] if self.hidden[number] else self.put[number]
        self.texts[number].set_position(tuple(self._in_data(self._in_points(start) + shift)))

    def draw(self, renderer: Any) -> None:
        for text in self.place(renderer):  # the axes listed what to draw before these came back
            text.draw(renderer)
