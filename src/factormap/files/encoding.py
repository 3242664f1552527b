"""The encoding of a text file."""

import io
from itertools import islice
from json import detect_encoding as unicode_form

import pyarrow as pa
from rs_chardet import detect_rs_enc_name

RUN, SEARCHED_RUNS, SAMPLED_RUNS = 2**12, 8192, 4
CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950", "windows-874": "cp874"}
"""Python's names for what the detector, as browsers do, means by these."""


def detect_encoding(stream: pa.NativeFile) -> str:
    """A file may be huge, so the sample is its first runs of lines that are not ASCII."""
    text = io.TextIOWrapper(io.BufferedReader(stream, 2**18), "latin-1", newline="")
    runs = islice(iter(lambda: text.read(RUN) + text.readline(2**22), ""), SEARCHED_RUNS)
    telling = (run for run in runs if not run.isascii() or "\0" in run)
    sample = "".join(islice(telling, SAMPLED_RUNS)).encode("latin-1")
    declared = unicode_form(sample)  # as in a browser, UTF-16 is told by its mark, not guessed
    found: str = detect_rs_enc_name(sample) if declared == "utf-8" else declared
    return CODECS.get(found, found)
