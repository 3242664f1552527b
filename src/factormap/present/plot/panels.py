"""Several sheets of one plane, which share their scale, their notes and their legend."""

from collections.abc import Collection
from dataclasses import replace
from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from factormap.errors import DataError
from factormap.model.model import Model
from factormap.present.plot.plate import settle
from factormap.present.plot.sheet import Sheet, nudged
from factormap.present.plot.style import Style, legend_texts
from factormap.present.shortening import cut, shortened

MOST_PANELS, MOST_ON_A_SLIDE = 36, 12
LONG = 26


class Panels:
    def __init__(
        self,
        model: Model,
        axes: Any,
        ax: Axes | None,
        style: Style,
        titles: list[str],
        label: int = 0,
    ) -> None:
        """`label` is the length of the longest. Labels need wide panels, even past a page."""
        count, most = len(titles), MOST_ON_A_SLIDE if style.fixed else MOST_PANELS
        if ax is not None:
            raise DataError("`panels` makes its own axes, so it cannot fill `ax`.")
        if count > most:
            raise DataError(f"{count:,} panels are too many: this style takes up to {most}.")
        across = min(ceil(sqrt(count * (1.5 if style.fixed else 1))), count, 4)
        across = 2 if count == 4 else across
        on_a_page = 3 if label else 4
        if label and not style.fixed:
            across = min(across, 3 if label <= LONG else 2)
        down, inches = ceil(count / across), (style.width - 0.5 * style.pen) / across
        height = min(down * (inches + 0.15) + 0.6, style.height * max(down / on_a_page, 1))
        self.style, self.plate = style, style.plate(height)
        self.sheets = []
        letters = style.letters(inches - 0.15, large=True)
        style = replace(style, line=min(style.line, letters * 2 // 3))
        for i, title in enumerate(shortened(titles, 2 * letters - 6)):
            sheet = Sheet.of(model, axes, self.plate.add_subplot(down, across, i + 1), style)
            title = style.wrapped(title, inches - 0.15, large=True)
            sheet.ax.set_title(title, loc="left", pad=4, **style.text(large=True))
            sheet.ax.tick_params(labelleft=i % across == 0, labelbottom=i + across >= count)
            self.sheets.append(sheet)

    def figure(self, nudge: Any, told: Collection[str]) -> Figure:
        """The legend leaves out the entries that the panels' titles have `told`."""
        style, plate, first = self.style, self.plate, self.sheets[0]
        limits = np.vstack([own.ax.dataLim.get_points() for own in self.sheets])
        for sheet in self.sheets:
            sheet.ax.update_datalim(limits)
            sheet.fit_view(sheet.margin)
        notes = list(dict.fromkeys(note for own in self.sheets for note in own.has.notes))
        if lines := style.flowed(notes, 0.95 * style.width):
            plate.suptitle("\n".join(lines), x=0.99, ha="right", color="0.3", **style.text())
        tall = 0.9 * plate.get_figheight()
        plate.supylabel(style.titled(first.titles[1], tall), **style.text(True))
        plate.supxlabel(first.titles[0], **style.text(True))
        entries = {k: v for own in self.sheets for k, v in own.has.entries.items() if k not in told}
        if entries := entries | first.has.sizes:
            texts, options = legend_texts(style, list(entries), style.width, beside=True)
            handles = list(entries.values())
            legend = plate.legend(
                handles, ["-"] * len(texts), **options, loc="outside right center"
            )
            style.spell(legend, texts, cut(first.legend_title, 24))
        settle(plate)
        for sheet in self.sheets:
            sheet.label()
        nudged(self.sheets, nudge)
        return plate
