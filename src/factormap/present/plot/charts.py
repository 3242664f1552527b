"""Bar charts of the axes and of the contributions."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from factormap.arguments import check_count
from factormap.model.model import Fitted, model_of
from factormap.present import inertia, maps
from factormap.present.plot import style
from factormap.present.plot.style import GREY, PALE, chart, positions

MOST_BARS = 20


def scree(model: Fitted, axes: Any = (1, 2), ax: Axes | None = None) -> Figure:
    """Each axis's share of the inertia, and in an MCA its modified rate. `axes` are darker."""
    model = model_of(model)
    table = model.eigenvalues
    chosen = positions(axes, len(table))
    first, ax = table.head(MOST_BARS), chart(ax, 6.4, 3.8)
    modified = maps.modified_rates(model)
    shares = first["share"] if modified is None else modified.head(MOST_BARS)
    numbers = np.arange(1, len(first) + 1)
    colours = [maps.PALETTE[0] if i in chosen else PALE for i in range(len(first))]
    bars = ax.bar(numbers, shares, 0.72, color=colours)
    printed = shares >= 5e-4
    if modified is not None:
        (line,) = ax.plot(numbers, first["share"], "o-", color=GREY, ms=3, lw=0.8)
        style.legend(ax, [("Benzécri's modified rate", bars[0]), ("Share of the inertia", line)])
        printed &= shares > first["share"]  # a value under the line would be struck through
    above: dict[str, Any] = {"xytext": (0, 2), "textcoords": "offset points", "va": "bottom"}
    for number, share in zip(numbers[printed], shares[printed], strict=True):
        ax.annotate(f"{100 * share:.1f}", (number, share), ha="center", fontsize=7, **above)
    ax.set(xticks=numbers, ymargin=0.1, xlim=(0.3, max(len(first), 3) + 0.7))
    ax.set_xlabel("Axis", fontsize=9)
    ax.set_ylabel(
        f"Share of the {inertia.analysed(model)}" if modified is None else "Rate", fontsize=9
    )
    _in_percent(ax.yaxis)
    if len(first) < len(table):
        style.remark(ax, [f"The first {len(first)} of {len(table):,} axes"])
    return style.figure_of(ax)


def contributions(
    model: Fitted, axes: Any = (1, 2), ax: Axes | None = None, *, top: int = 20
) -> Figure:
    """The largest contributions of variables, categories and columns, against their mean.

    Parameters
    ----------
    axes : int or ints
        With several, a bar is the contribution to their summed variance, split by axis.
    top : int, default=20
        The number of bars.
    """
    model = model_of(model)
    chosen, table = positions(axes, model.n_components), maps.contributions(model)
    variances = model.eigenvalues["eigenvalue"].to_numpy()[chosen]
    parts = table.iloc[:, chosen] * variances / variances.sum()
    parts = parts.iloc[np.argsort(-parts.sum(axis=1).to_numpy(), kind="stable")]
    parts = parts.head(check_count("top", top, 1))
    labels = [style.folded(label) for label in parts.index]
    pitch = 0.32 if any("\n" in label for label in labels) else 0.2
    ax = chart(ax, 6.4, 1.5 + pitch * len(parts))
    places, starts = np.arange(len(parts)), parts.cumsum(axis=1) - parts
    colours = cycle([maps.PALETTE[0], PALE, *maps.PALETTE[1:]])
    entries: list[Any] = []
    for position, axis, colour in zip(chosen, parts, colours, strict=False):
        bars = ax.barh(places, parts[axis], 0.72, starts[axis], color=colour)
        if len(chosen) > 1:
            entries.append((f"Axis {position + 1}", bars))
    mean = ax.axvline(1 / len(table), color="black", linestyle="--", linewidth=0.8)
    style.legend(ax, [*entries, ("Mean contribution", mean)])
    ax.set_yticks(places, labels, **style.literal(8))
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(parts) - 0.4, -0.6)
    numbers = " and ".join(str(i + 1) for i in chosen)
    ax.set_xlabel(f"Contribution to {'axes' if chosen[1:] else 'axis'} {numbers}", fontsize=9)
    _in_percent(ax.xaxis)
    if len(parts) < len(table):
        style.remark(ax, [f"The {len(parts)} largest of {len(table):,}"])
    return style.figure_of(ax)


def _in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_percent)


def _percent(share: float, position: float) -> str:
    return f"{100 * share:g}%"
