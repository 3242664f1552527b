"""What Word and PowerPoint files have in common."""

import io
import re
from pathlib import Path
from typing import Any

from factormap.files.authorship import CREATOR, fingerprint
from factormap.present.contents import Picture
from factormap.present.listing import Listing

UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
"""XML cannot hold most of these."""


def printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def rendered(picture: Picture, style: str, dpi: int) -> tuple[io.BytesIO, float]:
    """A PNG, and its height over its width."""
    figure, file = picture.draw(style), io.BytesIO()
    figure.savefig(file, format="png", dpi=dpi, pil_kwargs={"compress_level": 2})
    width, height = figure.get_size_inches()
    return file, height / width


def widths(listing: Listing) -> list[float]:
    """Each column's width in characters, at which no number and no word of a heading is broken."""
    label = max(len(line.cells[0]) for line in listing.lines if line.span == 1)
    found: list[float] = [min(max(label + 3, 16), 48)]
    most = max(26, 64 // max(len(listing.columns), 1))
    for column in listing.columns:
        word = max(map(len, column.heading.split()), default=0)
        found.append(max(min(max(map(len, column.cells)), most), min(1.1 * word, 15), 5) + 2)
    return found


def fitted(widths: list[float], most: float) -> list[float]:
    """Within the `most` characters of a line. The labels give way first, since they can wrap."""
    widths = [max(min(widths[0], most - sum(widths[1:])), min(widths[0], most / 4)), *widths[1:]]
    return [own * min(most / sum(widths), 1.25) for own in widths]


def save(document: Any, title: str, draft: Path) -> None:
    """With a checksum of its contents, by which it is known to be unedited."""
    properties = document.core_properties
    properties.title, properties.comments = printable(title)[:255], ""
    properties.author, properties.last_modified_by = "", CREATOR
    document.save(file := io.BytesIO())
    properties.identifier = fingerprint(file)
    document.save(str(draft))
