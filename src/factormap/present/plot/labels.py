"""Labels that never overlap or leave the frame.

They are placed each time the figure is drawn, on boxes measured by the renderer at work, so the
guarantee holds in any format, at any size, and after a zoom. Lengths are in points.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from factormap.core.batch import Array

MARKER = 3.2
"""The radius that is kept clear around a point."""
PADDING = 0.9
NEAR, FAR = (4.5, 8, 13, 19, 26, 34, 44), (55, 68, 82, 98, 116, 136)
"""The radii of the rings around a point on which its label is tried."""
FAR_REACHING = 48
"""Only the first labels may go far: past these, long leaders would cost more than they tell."""
ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def along(starts: Array, ends: Array, count: int) -> Array:
    """Segments × `count` points on each."""
    shares = np.linspace(0, 1, count)[:, None]
    return np.asarray(starts[..., None, :] + shares * (ends - starts)[..., None, :])


def _hits(centres: Array, half: Array, others: Array, halves: Any = 0.0) -> Array:
    """How many of the other boxes, or points, each box meets."""
    reach = np.broadcast_to(half + halves, others.shape)
    across, up = (np.abs(centres[:, None, i] - others[:, i]) < reach[:, i] for i in (0, 1))
    return np.asarray((across & up).sum(axis=1))


def arrange(
    anchors: Array, halves: Array, frame: Array, markers: Array, ink: Array
) -> tuple[Array, dict[int, Array]]:
    """The centre of each label (NaN if it has no room) and the leaders, greedily in order.

    A label stays in the `frame` and off the `markers`; where it can, also off the `ink`.
    """
    centres, leaders = np.full(anchors.shape, np.nan), {}
    taken, sizes = np.empty((0, 2)), np.empty((0, 2))
    for i in np.flatnonzero(((frame[0] <= anchors) & (anchors <= frame[1])).all(axis=1)):
        anchor, half = anchors[i], halves[i]
        rings = NEAR + FAR if len(taken) < FAR_REACHING else NEAR
        ways = np.tile(DIRECTIONS, (len(rings), 1))
        spots = anchor + ways * np.repeat(rings, len(DIRECTIONS))[:, None]
        spots += np.clip(2 * ways, -1, 1) * half  # the side that faces the point is on the ring
        spots = spots[((frame[0] <= spots - half) & (spots + half <= frame[1])).all(axis=1)]
        spots = spots[_hits(spots, half, taken, sizes) == 0]
        spots = spots[_hits(spots, half, markers, MARKER) == 0][:72]
        if not len(spots):
            continue
        ends = np.clip(anchor, spots - half, spots + half)
        lengths, paths = np.hypot(*(ends - anchor).T), along(anchor, ends, 10)
        crossings = _hits(paths.reshape(-1, 2), np.zeros(2), taken, sizes).reshape(len(spots), -1)
        # Beside another point, a label without a leader would be read as that point's.
        rivals = _hits(spots, half + 3, markers[(markers != anchor).any(axis=1)], MARKER)
        costs = lengths + 0.6 * lengths * crossings.mean(axis=1) + 12 * crossings.any(axis=1)
        costs += 7 * np.sqrt(_hits(spots, half, ink)) + 4 * (rivals > 0)
        best = np.argmin(costs + 0.02 * np.abs(spots - anchor).min(axis=1))
        centres[i] = spots[best]
        taken, sizes = np.vstack([taken, spots[best]]), np.vstack([sizes, half])
        if lengths[best] > 7 or rivals[best]:
            leaders[int(i)] = np.array([anchor, ends[best]])
            ink = np.vstack([ink, paths[best]])
    return centres, leaders


class Labels(Artist):
    """Places some texts just before the axes draw them. Only those that fit belong to the axes."""

    zorder = 2.8  # before the leaders, the titles and the texts, which it changes

    def __init__(
        self,
        ax: Axes,
        texts: list[Text],
        points: Array,
        ink: Array,
        tell: Callable[[int], None],
    ) -> None:
        """The first `points` are the texts' own. `tell` takes the number of labels shown."""
        super().__init__()
        self.ax, self.texts, self.points, self.ink, self.tell = ax, texts, points, ink, tell
        self.leaders = LineCollection([], linewidths=0.4, alpha=0.7, zorder=6)
        ax.add_collection(self.leaders, autolim=False)
        ax.add_artist(self)
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        ax, unit = self.ax, renderer.points_to_pixels(1.0)
        returning = [text for text in self.texts if text.axes is None]
        for text in returning:
            ax.add_artist(text).set_visible(True)
        sizes = np.reshape([text.get_window_extent(renderer).size for text in self.texts], (-1, 2))
        points, ink = (ax.transData.transform(own) / unit for own in (self.points, self.ink))
        frame = ax.bbox.padded(-2 * unit).get_points() / unit
        centres, leaders = arrange(
            points[: len(sizes)], sizes / unit / 2 + PADDING, frame, points, ink
        )
        to_data = ax.transData.inverted().transform
        self.leaders.set_segments([to_data(leader * unit) for leader in leaders.values()])
        self.leaders.set_color([self.texts[i].get_color() for i in leaders] or "none")
        for text, centre in zip(self.texts, centres, strict=True):
            if np.isnan(centre[0]):
                text.set_visible(False)
                text.remove()
            else:
                text.set_position(tuple(to_data(centre * unit)))
        self.tell(int(np.isfinite(centres[:, 0]).sum()))
        for text in returning:  # the axes listed what to draw before these came back
            text.draw(renderer)
