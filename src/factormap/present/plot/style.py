"""The look that all figures share, set on each artist so that no global setting changes."""

import re
from functools import cache
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from factormap.errors import DataError
from factormap.present.maps import PALETTE
from factormap.present.shortening import LONGEST, cut, shortened

MARKERS = "os^DvP<X>p"
GREY, PALE = "#555555", "#B9CFE0"
LONGEST_LINE, LONGEST_ENTRY = 44, 90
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


class Plate(Figure):
    """A figure that a notebook shows although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    figure = Plate(figsize=(width, height), dpi=200, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def prepared(ax: Axes | None, width: float = 7.2, height: float = 6.4) -> Axes:
    ax = new_figure(width, height).subplots() if ax is None else ax
    ax.tick_params(labelsize=8, length=3, width=0.6)
    ax.spines[:].set_linewidth(0.6)
    return ax


def chart(ax: Axes | None, width: float, height: float) -> Axes:
    """Axes without the full frame of a map."""
    ax = prepared(ax, width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def positions(axes: Any, count: int) -> list[int]:
    """Axes counted from 1, as positions. The default suits a model with a single axis too."""
    numbers = np.ravel(axes).tolist()
    numbers = numbers[:count] if numbers == [1, 2] else numbers
    if not numbers or len(set(numbers) & set(range(1, count + 1))) < len(numbers):
        raise DataError(f"`axes` are different numbers from 1 to {count}; got {axes!r}.")
    return [int(number) - 1 for number in numbers]


def figure_of(ax: Axes) -> Figure:
    figure: Figure = ax.figure.figure  # the axes may be in a subfigure
    return figure


def look(number: int) -> tuple[str, str]:
    """A colour and a marker. Their cycles are coprime, so 70 groups all differ."""
    return PALETTE[number % len(PALETTE)], MARKERS[number % len(MARKERS)]


@cache
def _fallbacks() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in WIDE_FONTS if name in installed]


def literal(size: float) -> dict[str, Any]:
    """The properties of a text that prints as typed."""
    family = [*rcParams["font.family"], *_fallbacks()]
    return {"fontsize": size, "parse_math": False, "usetex": False, "fontfamily": family}


def folded(label: str) -> str:
    """A long label on two lines, parted after its variable if it has one."""
    if len(label) <= LONGEST_LINE:
        return label
    spaces = [*re.finditer(r"(?<=:) | (?=\()", label)] or [*re.finditer(" ", label)]
    at = min((own.start() for own in spaces), key=lambda i: abs(2 * i - len(label)), default=None)
    return label if at is None else f"{label[:at]}\n{label[at + 1 :]}"


def legend(ax: Axes, entries: list[tuple[str, Artist]], title: str = "") -> None:
    """A legend under the axes, in as many columns as their width takes."""
    if not entries:
        return
    texts = shortened([text for text, _ in entries], LONGEST_ENTRY)
    # Axes that are alone in their figure will have filled it by the time that it is drawn.
    alone = isinstance(ax.figure, Plate) and len(ax.figure.axes) == 1
    room = (
        (
            0.88 * ax.figure.bbox.width
            if alone and ax.get_adjustable() == "datalim"
            else ax.bbox.width
        )
        * 72
        / ax.figure.dpi
    )
    lengths = np.array([len(text) for text in texts])
    widths = (
        4.4 * lengths + 0.5 * np.minimum(lengths, 20) + 26
    )  # long texts have narrow letters too
    fitting = (
        count
        for count in range(len(texts), 1, -1)
        if sum(column.max() for column in np.array_split(widths, count)) <= room
    )
    lines = ceil(len(texts) / next(fitting, 1))
    box = ax.legend(
        [handle for _, handle in entries],
        ["-"] * len(texts),  # a label that starts with an underscore would be left out
        title=cut(title, LONGEST) or None,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -0.42, ax.figure.dpi_scale_trans),
        ncols=ceil(len(texts) / lines),
        frameon=False,
        fontsize=8,
        handlelength=1.6,
        handletextpad=0.4,
        columnspacing=1.2,
    )
    box.get_title().set(**literal(8), fontweight="bold")
    for artist, text in zip(box.get_texts(), texts, strict=True):
        artist.set(text=text, **literal(8))


def remark(ax: Axes, lines: list[str]) -> None:
    """Small print above the frame."""
    ax.set_title("\n".join(lines), loc="right", color="0.3", pad=4, **literal(7))
