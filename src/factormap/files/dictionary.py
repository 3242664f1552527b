"""What the headers of SPSS and SAS files declare, and ReadStat does not pass on."""

import mmap
import struct
from pathlib import Path
from typing import Any

from factormap.errors import DataError

MEMBER = b"HEADER RECORD*******MEMB"
OBSERVATIONS = b"HEADER RECORD*******OBS"
RECORD = 80


def spss_weight(path: Path, meta: Any) -> str | None:
    """The variable of WEIGHT BY. The header gives its place in a case, in units of 8 bytes."""
    with path.open("rb") as file:
        header = file.read(80)
    order = "<" if struct.unpack_from("<i", header, 64)[0] in (2, 3) else ">"
    wanted, place = struct.unpack_from(f"{order}i", header, 76)[0], 1
    for name in meta.column_names:
        if place == wanted and meta.readstat_variable_types[name] != "string":
            return str(name)
        width = meta.variable_storage_width[name]
        # A string of over 255 bytes is stored as segments of 256, each of which counts for 252.
        segments = (width - 1) // 252 if width > 255 else 0
        place += 32 * segments + -(-(width - 252 * segments) // 8)
    return None


def check_transport(path: Path, meta: Any) -> None:
    """Refuse a SAS transport file that is cut short, or holds several data sets."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(OBSERVATIONS) + RECORD
        if data.find(MEMBER, start) >= 0:
            raise DataError(
                f"{path.name} holds several data sets. Export the one to analyse on its own."
            )
        width = sum(meta.variable_storage_width.values())
        rows, rest = divmod(len(data) - start, max(width, 1))
        padding = data[len(data) - rest :]
        cut = len(data) % RECORD or rest >= RECORD or padding.strip(b" \0")
        if cut or rows < (meta.number_rows or 0):
            raise DataError(f"{path.name} is cut short: it ends in the middle of its rows.")
