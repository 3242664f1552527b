"""The figure on which all is drawn."""

from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, SubplotParams
from matplotlib.layout_engine import ConstrainedLayoutEngine

OWN_LAYOUT: Any = "none"
"""No engine runs at each drawing, whatever Matplotlib's settings say."""


class Plate(Figure):
    """A figure that a notebook shows although pyplot does not know of it.

    It is laid out again only when its size or its texts have changed. That saves most of the time
    of a drawing, and gives a map the same frame, so the same labels, in every format.
    """

    def __init__(self, figsize: tuple[float, float]) -> None:
        # Until the first layout, the frame is as large as it could be.
        margins = SubplotParams(left=0.08, right=0.99, bottom=0.08, top=0.97)
        super().__init__(figsize=figsize, dpi=200, layout=OWN_LAYOUT, subplotpars=margins)
        FigureCanvasAgg(self)
        self._laid_out: list[Any] = []

    def lay_out(self) -> None:
        if self.get_layout_engine() is None and self._laid_out != self._framing():
            # Lines of text are taller on a coarse grid of pixels, so both ends have room to spare.
            page = (0, 0.012, 1, 0.983)
            engine = ConstrainedLayoutEngine(w_pad=0.012 * self.get_figwidth(), rect=page)
            for _ in range(3):  # a new frame may bring other ticks, which may not fit
                engine.execute(self)
                for ax in self.axes:
                    ax.autoscale_view()  # keeping one scale would otherwise only ever widen it
                    ax.apply_aspect()
                boxes = [
                    own.get_tightbbox() for ax in self.axes[:1] for own in (ax.xaxis, ax.yaxis)
                ]
                inside = self.bbox.padded(-0.02 * self.dpi)
                if all(inside.count_contains(box.get_points()) == 2 for box in boxes if box):
                    break
            self._laid_out = self._framing()

    def _framing(self) -> list[Any]:
        """All that the margins depend on."""
        found: list[Any] = [*self.get_size_inches(), *self.legends]
        texts = list(self.texts)
        for ax in self.axes:
            legend, lines = ax.get_legend(), ax.get_title("right").count("\n")
            found += [legend, legend and legend.get_visible(), lines, ax.get_title("left")]
            found += [*np.round(ax.viewLim.extents, 6), ax.xaxis.get_tick_params()]
            texts += [ax.title, ax.xaxis.label, ax.yaxis.label, *(legend.texts if legend else [])]
        return [*found, *((own.get_text(), own.get_fontsize()) for own in texts)]

    def draw(self, renderer: Any) -> None:
        if self.transFigure.transform((0, 0)).tolist() == [0, 0]:  # not cropped by `bbox_inches`
            self.lay_out()
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def figure_of(ax: Axes) -> Figure:
    figure: Figure = ax.figure.figure  # the axes may be in a subfigure
    return figure


def settle(figure: Figure) -> None:
    """Give the axes of any figure the places and the limits that they will be drawn with."""
    if isinstance(figure, Plate):
        figure.lay_out()
    else:
        figure.draw_without_rendering()
