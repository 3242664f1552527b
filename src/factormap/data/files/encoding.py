"""The encoding of a text file."""

import re

import chardet
import pyarrow as pa

from factormap.data.files.options import option
from factormap.errors import Note, listing

ENCODINGS = [
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman",
    "cp932", "cp949", "gb18030", "big5", *(f"cp{page}" for page in range(1250, 1258)),
]  # fmt: skip
"""What spreadsheets save. Among all encodings, some rare one fits a lone accent best."""
SAMPLE_BYTES, SEARCHED_MEGABYTES = 2**16, 32


def detect_encoding(stream: pa.NativeFile) -> tuple[str, list[Note]]:
    sample = _telling_bytes(stream)
    guess = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)
    found = guess["encoding"] or "utf-8"
    if found.lower().startswith("utf-8"):
        return found, []
    if found.lower().startswith("utf-"):
        return found, [Note(f"Encoding: {found}.")]
    # A few accents can fit several code pages, and only a reader can tell which is meant.
    words = re.findall(r'[^\s,;|"]{1,30}', sample[:SAMPLE_BYTES].decode(found, "ignore"))
    shown = listing(dict.fromkeys(word for word in words if not word.isascii()), 3)
    remedy = f"if that is wrong, pass {option('encoding')}"
    return found, [Note(f"Encoding: {found}, which gives {shown}; {remedy}.")]


def _telling_bytes(stream: pa.NativeFile) -> bytes:
    """ASCII says nothing of the encoding, so the sample is the first lines that are not."""
    sample = rest = b""
    for _ in range(SEARCHED_MEGABYTES):
        if len(sample) >= SAMPLE_BYTES or not (block := rest + stream.read(2**20)):
            break
        if b"\0" in block and not sample:  # UTF-16, whose lines do not end on one byte
            return bytes(block[:SAMPLE_BYTES])
        end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 or len(block)
        block, rest = block[:end], block[end:]
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return sample
