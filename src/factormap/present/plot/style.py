"""The three styles. A style is set on each artist, so that no global setting changes."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.textpath import text_to_path
from matplotlib.transforms import ScaledTranslation

from factormap.arguments import check_choice
from factormap.errors import DataError
from factormap.present.colours import colour
from factormap.present.maps import PALETTE
from factormap.present.plot.plate import Plate
from factormap.present.shortening import cut, shortened

MARKERS = (*"os^DvP<X>*d", (4, 1, 0), "p")
LINES = ("-", "--", ":", "-.", (0, (7, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (1, 3)))
BLACK, GREY = "#000000", "#555555"
LETTER = 0.56
"""The width of a letter of running text, against the font's size."""
HINTED = 1.06
"""How much wider than its outline a text may be, on a coarse grid of pixels."""
MOST_LINES = 8
"""Those of a legend under a map."""
WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "PingFang SC",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
)
"""Fallbacks for the scripts that Matplotlib's own font lacks."""


class Look(NamedTuple):
    """What tells a group from the others."""

    colour: str
    marker: Any = "o"
    line: Any = "-"


@dataclass(frozen=True)
class Style:
    """By default, that of a page 16 cm wide."""

    width: float = 6.3
    height: float = 6.6
    """The most, with the legend."""
    small: float = 7
    """The size of labels, ticks and notes; `large` is that of titles."""
    large: float = 8.5
    pen: float = 1
    """What multiplies the width of lines and marks."""
    room: int = 60
    """More points than this crowd a map."""
    entries: int = 30
    """The most that a legend holds."""
    line: int = 36
    """A label of more letters takes two lines."""
    grey: bool = False
    fixed: bool = False
    """Whether every figure has the same size, so that a map's legend goes beside it."""

    def look(self, number: int) -> Look:
        """The cycles of colours, markers and lines are coprime, so that no look comes twice."""
        marker = MARKERS[number % len(MARKERS)]
        if self.grey:
            return Look(colour(number, grey=True), marker, LINES[number % len(LINES)])
        return Look(colour(number), marker)

    def looks(self, groups: Iterable[Any]) -> dict[Any, Look]:
        return {group: self.look(i) for i, group in enumerate(dict.fromkeys(groups))}

    @property
    def pale(self) -> str:
        return "#C8C8C8" if self.grey else "#B9CFE0"

    @property
    def strong(self) -> str:
        return GREY if self.grey else PALETTE[0]

    def ramp(self, name: str, low: float = 0.0, high: float = 1.0) -> Colormap:
        """Part of a colour map that runs from light to dark."""
        name, low = ("Greys", max(low, 0.2)) if self.grey else (name, low)
        return ListedColormap(colormaps[name](np.linspace(low, high, 128)))

    def text(self, large: bool = False) -> dict[str, Any]:
        """The properties of a text that prints as typed."""
        family = [*rcParams["font.family"], *_fallbacks()]
        size = self.large if large else self.small
        return {"fontsize": size, "parse_math": False, "usetex": False, "fontfamily": family}

    def extent(self, text: str) -> tuple[float, float]:
        """About the width and the height of a label, in points, with no renderer."""
        family, lines = tuple(self.text()["fontfamily"]), text.split("\n")
        wide = max(sum(_advance(letter, family) for letter in own) for own in lines)
        return wide * self.small, (1.2 * len(lines) - 0.1) * self.small

    def letters(self, inches: float, large: bool = False) -> int:
        return max(int(72 * inches / LETTER / (self.large if large else self.small)), 8)

    def wrapped(self, text: str, inches: float, large: bool = False) -> str:
        return textwrap.fill(text, self.letters(inches, large), break_on_hyphens=False)

    def titled(self, title: str, inches: float) -> str:
        """The title of an axis, with its rate on a line of its own if need be."""
        if len(title) <= self.letters(inches, True):
            return title
        parts = title.replace(" (", "\n(").splitlines()
        return "\n".join(self.wrapped(part, inches, True) for part in parts)

    def folded(self, label: str) -> str:
        """A long label on two lines, parted after its variable if it has one."""
        if len(label) <= self.line:
            return label
        breaks = [own.start() for own in re.finditer(r"(?<=:) | (?=\()", label)]
        breaks = [i for i in breaks if max(i, len(label) - i) <= max(self.line, 0.7 * len(label))]
        breaks = breaks or [own.start() for own in re.finditer(" ", label)]
        at = min(breaks, key=lambda i: abs(2 * i - len(label)), default=None)
        return label if at is None else f"{label[:at]}\n{label[at + 1 :]}"

    def plate(self, height: float | None = None) -> Plate:
        return Plate(figsize=(self.width, self.height if self.fixed else height or self.height))

    def axes(self, ax: Axes | None, height: float | None = None) -> Axes:
        if ax is not None and not isinstance(ax, Axes):
            raise DataError(f"`ax` takes Matplotlib axes; got {ax!r}.")
        ax = self.plate(height).add_subplot() if ax is None else ax
        ax.tick_params(labelsize=self.small, length=3 * self.pen, width=0.6 * self.pen)
        ax.spines[:].set_linewidth(0.6 * self.pen)
        for axis in ax.xaxis, ax.yaxis:
            axis.get_offset_text().set_fontsize(self.small)
        return ax

    def chart(self, ax: Axes | None, height: float) -> Axes:
        """Axes without the full frame of a map."""
        ax = self.axes(ax, height)
        ax.spines[["top", "right"]].set_visible(False)
        return ax

    def legend(
        self,
        ax: Axes,
        entries: list[tuple[str, Artist]],
        title: str = "",
        beside: bool = False,
        drop: float = 3.7,
    ) -> None:
        """A legend beside the axes, or `drop` lines under them in as many columns as fit."""
        if not entries:
            return
        texts, options = legend_texts(self, [text for text, _ in entries], span(ax), beside)
        if beside:
            options |= {"loc": "center left", "bbox_to_anchor": (1, 0.5), "alignment": "left"}
        else:
            below = ScaledTranslation(0, -drop * self.small / 72, ax.figure.dpi_scale_trans)
            options |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
            options |= {"bbox_transform": ax.transAxes + below, "borderaxespad": 0.3}
        box = ax.legend([handle for _, handle in entries], ["-"] * len(texts), **options)
        self.spell(box, texts, self.wrapped(cut(title, 60), 2.4 if beside else 5))

    def spell(self, legend: Any, texts: list[str], title: str) -> None:
        """Texts are set afterwards, as one that starts with an underscore would be left out."""
        legend.set_title(title)
        legend.get_title().set(**self.text(), fontweight="bold")
        for artist, text in zip(legend.get_texts(), texts, strict=True):
            artist.set(text=text, **self.text())

    def flowed(self, notes: list[str], inches: float) -> list[str]:
        """Notes on as few lines as their width allows."""
        most, lines = self.letters(inches), list[str]()
        for note in notes:
            if lines and len(lines[-1]) + len(note) + 3 <= most:
                lines[-1] += f" · {note}"
            else:
                # A factor stays on the line of its sign.
                wrapped = textwrap.wrap(note.replace(" × ", "\0×\0"), most)
                lines += [own.replace("\0", " ") for own in wrapped]
        return lines

    def remark(self, ax: Axes, notes: list[str], inches: float = 0, least: int = 0) -> None:
        """Small print above the frame, on at `least` so many lines."""
        lines = self.flowed(notes, inches or span(ax))
        lines = [" "] * (least - len(lines)) + lines
        # With `y`, Matplotlib does not measure the ticks at each drawing to place the title.
        ax.set_title("\n".join(lines), loc="right", color="0.3", pad=4, y=1, **self.text())


STYLES = {
    "paper": Style(),
    "grey": Style(grey=True),
    "slide": Style(12, 5.8, 14, 15, pen=1.6, room=40, entries=16, line=30, fixed=True),
}


def style_of(name: Any) -> Style:
    return STYLES[check_choice("style", name, list(STYLES))]


def span(ax: Axes) -> float:
    """The axes' width in inches. Alone on a plate, they will have filled it when it is drawn."""
    if isinstance(ax.figure, Plate) and len(ax.figure.axes) == 1:
        return 0.88 * ax.figure.get_figwidth()
    return float(ax.bbox.width / ax.figure.dpi)


def legend_texts(
    style: Style, texts: list[str], inches: float, beside: bool = False
) -> tuple[list[str], dict[str, Any]]:
    """The texts of a legend as they fit, and its options."""
    options = {"frameon": False, "fontsize": style.small, "ncols": 1, "labelspacing": 0.35}
    options |= {"handlelength": 2.4 if style.grey else 1.4, "handletextpad": 0.4}
    options |= {"columnspacing": 1.2}
    if beside:  # two lines each if there is room for them
        lines = 2 if 2 * len(texts) <= style.entries + 2 else 1
        return [textwrap.fill(own, 24) for own in shortened(texts, 22 * lines + 2)], options
    for least in 1, 2, 3, 4:  # texts are cut until they take few lines
        short = shortened(texts, style.letters(inches / least) - 8)
        widths = HINTED * np.array([style.extent(text)[0] for text in short])
        widths += (options["handlelength"] + 1.6) * style.small
        fitting = (
            count
            for count in range(len(texts), 1, -1)
            if sum(own.max() for own in np.array_split(widths, count)) <= 72 * inches
        )
        if (lines := ceil(len(texts) / next(fitting, 1))) <= MOST_LINES:
            break
    return short, options | {"ncols": ceil(len(texts) / lines)}


def positions(axes: Any, count: int) -> list[int]:
    """Axes counted from 1, as positions. The default suits a model with a single axis too."""
    numbers = np.ravel(axes).tolist()
    numbers = numbers[:count] if numbers == [1, 2] else numbers
    if not numbers or len(set(numbers) & set(range(1, count + 1))) < len(numbers):
        raise DataError(f"`axes` are different numbers from 1 to {count}; got {axes!r}.")
    return [int(number) - 1 for number in numbers]


@cache
def _advance(letter: str, family: tuple[str, ...]) -> float:
    """Between two bars, a space has its width too."""
    font = font_manager.FontProperties(family=list(family), size=1)
    barred, bars = (
        text_to_path.get_text_width_height_descent(own, font, False)[0]
        for own in (f"|{letter}|", "||")
    )
    return float(barred - bars)


@cache
def _fallbacks() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in WIDE_FONTS if name in installed]
