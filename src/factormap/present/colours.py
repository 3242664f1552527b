"""The colours that tell groups apart, in static figures and on the page."""

from functools import cache
from itertools import product

import numpy as np

from factormap.present.maps import PALETTE

SHADES = ("#000000", "#909090", "#555555")


def colour(number: int, grey: bool = False) -> str:
    colours = SHADES if grey else _colours()
    return colours[number % len(colours)]


@cache
def _colours() -> list[str]:
    """The palette, and then each time the dark colour that is least like those before it."""
    grid = np.array(list(product(np.linspace(0, 0.8, 9), repeat=3)))
    light = grid**2.2 @ [0.21, 0.72, 0.07]
    sober = (light > 0.03) & (light < 0.27) & (np.ptp(grid, axis=1) < 0.6)
    grid, colours = np.round(255 * grid[sober]).astype(int), list(PALETTE)
    gaps = np.full(len(grid), np.inf)
    for i in range(100):
        gaps = np.minimum(gaps, (grid - list(bytes.fromhex(colours[i][1:]))) ** 2 @ [3, 4, 2])
        colours += [f"#{bytes(grid[gaps.argmax()].tolist()).hex()}"] * (i + 1 == len(colours))
    return colours
