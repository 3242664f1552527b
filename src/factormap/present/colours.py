"""The colours that tell groups apart, in static figures and on the page."""

from colorsys import hls_to_rgb

from factormap.present.maps import PALETTE

COLOURS = (*PALETTE, "#E7298A", "#6B8E23", "#17A2B8", "#8C510A", "#7B68EE")
SHADES = ("#000000", "#909090", "#555555")
GOLDEN = (5**0.5 - 1) / 2


def colour(number: int, grey: bool = False) -> str:
    """No two groups have the same, except in grey."""
    if grey:
        return SHADES[number % len(SHADES)]
    if number < len(COLOURS):
        return COLOURS[number]
    hue = number * GOLDEN % 1  # each falls in the widest gap left
    parts = hls_to_rgb(hue, (0.25, 0.38)[number % 2], 0.7)
    return "#" + bytes(round(255 * part) for part in parts).hex()
