"""Bar charts of the axes and of the contributions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from factormap.arguments import check_count
from factormap.errors import DataError
from factormap.model.model import Fitted, model_of
from factormap.present import inertia, maps
from factormap.present.plot.plate import figure_of
from factormap.present.plot.style import BLACK, Style, positions, style_of
from factormap.present.shortening import shortened

MOST_BARS, MOST_ON_A_SLIDE = 20, 12
HATCHES = (None, "////", "....", "xxxx")


def scree(
    model: Fitted, axes: Any = (1, 2), ax: Axes | None = None, *, style: str = "paper"
) -> Figure:
    """Each axis's share of the inertia, and in an MCA its modified rate. `axes` are darker."""
    model, look = model_of(model), style_of(style)
    table = model.eigenvalues
    chosen = positions(axes, len(table))
    first, ax = table.head(max(_most(look), max(chosen) + 1)), look.chart(ax, 3.6)
    modified = maps.modified_rates(model)
    shares = first["share"] if modified is None else modified.head(len(first))
    numbers = np.arange(1, len(first) + 1)
    colours = [look.strong if i in chosen else look.pale for i in range(len(first))]
    bars = ax.bar(numbers, shares, 0.72, color=colours)
    printed = shares >= 5e-4
    if modified is not None:
        pen: dict[str, Any] = {"color": BLACK, "ms": 3 * look.pen, "lw": 0.8 * look.pen}
        (line,) = ax.plot(numbers, first["share"], "o-", **pen)
        look.legend(ax, [("Benzécri's modified rate", bars[0]), ("Share of the inertia", line)])
        printed &= shares > first["share"]  # a value under the line would be struck through
    above: dict[str, Any] = {"xytext": (0, 2), "textcoords": "offset points", "va": "bottom"}
    for number, share in zip(numbers[printed], shares[printed], strict=True):
        ax.annotate(f"{100 * share:.1f}", (number, share), ha="center", **above, **look.text())
    ax.set(xticks=numbers, ymargin=0.1, xlim=(0.3, max(len(first), 3) + 0.7))
    ax.set_xlabel("Axis", **look.text(large=True))
    measure = f"Share of the {inertia.analysed(model)}" if modified is None else "Rate"
    ax.set_ylabel(measure, **look.text(large=True))
    _in_percent(ax.yaxis)
    if len(first) < len(table):
        look.remark(ax, [f"The first {len(first)} of {len(table):,} axes"])
    return figure_of(ax)


def contributions(
    model: Fitted,
    axes: Any = (1, 2),
    ax: Axes | None = None,
    *,
    top: int | None = None,
    style: str = "paper",
) -> Figure:
    """The largest contributions of variables, categories and columns, against their mean.

    Parameters
    ----------
    axes : int or ints
        With several, a bar is the contribution to their summed variance, split by axis.
    top : int, optional
        The number of bars: by default 20, or 12 on a slide.
    """
    model, look = model_of(model), style_of(style)
    chosen, table = positions(axes, model.n_components), maps.contributions(model)
    variances = model.eigenvalues["eigenvalue"].to_numpy()[chosen]
    parts = table.iloc[:, chosen] * variances / variances.sum()
    parts = parts.iloc[np.argsort(-parts.sum(axis=1).to_numpy(), kind="stable")]
    parts = parts.head(_most(look) if top is None else check_count("top", top, 1))
    if look.fixed and ax is None and len(parts) > MOST_BARS:
        raise DataError(f"A slide has room for {MOST_BARS} bars; `top` is {top}.")
    labels = shortened(parts.index, 64) if look.fixed else list(map(look.folded, parts.index))
    pitch = 0.27 if any("\n" in label for label in labels) else 0.17
    ax = look.chart(ax, 1.2 + pitch * len(parts))
    places, starts = np.arange(len(parts)), parts.cumsum(axis=1) - parts
    entries: list[Any] = []
    for i, (position, axis) in enumerate(zip(chosen, parts, strict=True)):
        colour = (look.strong, look.pale)[i] if i < 2 else look.look(i - 1).colour
        hatch = HATCHES[i // 2 % len(HATCHES)] if look.grey else None
        bars = ax.barh(places, parts[axis], 0.72, starts[axis], color=colour, hatch=hatch)
        if len(chosen) > 1:
            entries.append((f"Axis {position + 1}", bars))
    mean = ax.axvline(1 / len(table), color=BLACK, linestyle="--", linewidth=0.8 * look.pen)
    look.legend(ax, [*entries, ("Mean contribution", mean)])
    ax.set_yticks(places, labels, **look.text())
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(parts) - 0.4, -0.6)
    numbers = " and ".join(str(i + 1) for i in chosen)
    title = f"Contribution to {'axes' if chosen[1:] else 'axis'} {numbers}"
    ax.set_xlabel(title, **look.text(large=True))
    _in_percent(ax.xaxis)
    if len(parts) < len(table):
        look.remark(ax, [f"The {len(parts)} largest of {len(table):,}"])
    return figure_of(ax)


def _most(style: Style) -> int:
    return MOST_ON_A_SLIDE if style.fixed else MOST_BARS


def _in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_percent)


def _percent(share: float, position: float) -> str:
    return f"{100 * share:g}%"
