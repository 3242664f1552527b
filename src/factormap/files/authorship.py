"""Whether a file is an output of factormap's, judged by its content.

Each test may raise on a file that it cannot parse, which is then not ours.
"""

import json
import re
import zlib
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

CREATOR = "factormap"
"""What a figure has for its creator."""

COORDINATES = re.compile(rb'("([^"]|"")*",)?"dim1"(,"dim\d+")*(,"cluster")?\n')
FIGURE = re.compile(
    rb"\x89PNG.{,200}tEXtCreator\0%b"
    # The binary comment is Matplotlib's: a paper that includes the figure names its creator too.
    rb"|%%PDF-1.4\n%%\xac\xdc \xab\xba.*/Creator \(%b\)"
    rb"|<\?xml.{,1000}<dc:title>%b</dc:title>" % ((CREATOR.encode(),) * 3),
    re.DOTALL,
)
REPORT = re.compile(
    rb"\s*<!doctype html>.{,200}content=\"default-src 'none';.*computed with factormap ", re.DOTALL
)


def signed(text: str, comment: str = "#") -> bytes:
    """Text under a comment by which it is known to be unedited."""
    return f"{comment} Written by factormap ({zlib.crc32(text.encode()):08x})\n\n{text}".encode()


def is_signed(file: BinaryIO) -> bool:
    text = file.read().decode()
    return text.encode() == signed(text.partition("\n\n")[2], text[0])


def fingerprint(file: BinaryIO) -> str:
    """A checksum of a Word or PowerPoint file, apart from its properties."""
    with ZipFile(file) as archive:
        parts = [own for own in archive.infolist() if not own.filename.startswith("docProps/")]
    return f"{CREATOR} {sum(own.CRC for own in parts):x}"


def is_model(file: BinaryIO) -> bool:
    with ZipFile(file) as archive:
        return bool(json.loads(archive.read("model.json"))["format"] == "factormap")


def is_workbook(file: BinaryIO) -> bool:
    """Its first sheet links to exactly the others, and no other program has saved it since."""
    with ZipFile(file) as archive:
        book, contents, program, history = (
            ElementTree.fromstring(archive.read(f"{part}.xml"))
            for part in ("xl/workbook", "xl/worksheets/sheet1", "docProps/app", "docProps/core")
        )
    sheets = [sheet.attrib["name"] for sheet in book.iterfind(".//{*}sheet")]
    links = [link.get("location") for link in contents.iterfind(".//{*}hyperlink")]
    return (
        sheets[0] == "Contents"
        and "Eigenvalues" in sheets
        and links == [f"'{name}'!A1" for name in sheets[1:]]
        and program.findtext("{*}AppVersion") == "12.0000"  # as XlsxWriter signs
        and history.findtext("{*}created") == history.findtext("{*}modified")
    )


def is_report(file: BinaryIO) -> bool:
    head = file.read(2)
    file.seek(0)
    if head != b"PK":
        return is_signed(file) if head == b"% " else bool(REPORT.match(file.read()))
    with ZipFile(file) as archive:
        properties = ElementTree.fromstring(archive.read("docProps/core.xml"))
    return properties.findtext("{*}identifier") == fingerprint(file)


def is_figure(file: BinaryIO) -> bool:
    return bool(FIGURE.match(file.read()))


def is_coordinates(file: BinaryIO) -> bool:
    """Only a label, the axes and the cluster, as Arrow writes them from a table of its own."""
    head = file.read(2**20)
    if head.startswith(b"PAR1"):
        import pyarrow.parquet as pq

        footer = pq.read_metadata(file)
        if not footer.created_by.startswith("parquet-cpp") or b"pandas" in (footer.metadata or {}):
            return False
        names = [name.replace('"', '""') for name in footer.schema.names]
        head = ('"' + '","'.join(names) + '"\n').encode()
    return bool(COORDINATES.match(head))
