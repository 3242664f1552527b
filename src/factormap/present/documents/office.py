"""What Word and PowerPoint files have in common."""

import io
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from factormap.files.authorship import CREATOR, fingerprint
from factormap.present.contents import Picture
from factormap.present.listing import Listing

UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
"""XML cannot hold most of these."""
MOST_COLUMNS = 10
WITH_WHOLE = ("percentage", "mean")
"""The measures whose first column is the whole, with which the others are compared."""
LEFTOVERS = ("thumbnail", "extended-properties", "printerSettings", "stylesWithEffects")
"""The parts of the libraries' templates that describe another document."""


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
        found.append(max(min(max(map(len, column.cells)), most), min(1.1 * word, 28), 5) + 2)
    return found


def parts(listing: Listing, lines: int, characters: float) -> list[Listing]:
    """Its first `lines`, in as few tables as leave a quarter of each line to the labels."""
    listing = listing.head(lines)
    whole = [own for own in listing.columns[:1] if own.measure in WITH_WHOLE]
    rest = replace(listing, columns=listing.columns[len(whole) :])
    for most in range(MOST_COLUMNS - len(whole), 0, -1):
        found = [replace(own, columns=whole + own.columns) for own in rest.parts(most)]
        if all(
            min(label, characters / 4) + sum(others) <= characters
            for label, *others in map(widths, found)
        ):
            break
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
    properties.created = properties.modified = datetime.now(UTC)
    package = document.part.package  # python-pptx keeps its links private
    for links in getattr(package, "rels", None) or package._rels, document.part.rels:  # noqa: SLF001
        for key in [key for key, link in links.items() if link.reltype.endswith(LEFTOVERS)]:
            links.pop(key)
    document.save(file := io.BytesIO())
    properties.identifier = fingerprint(file)
    document.save(str(draft))
