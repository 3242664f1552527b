"""A study as a Word document, with real tables and numbered captions."""

from collections import Counter
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from factormap.files.output import REPORT, Drafts
from factormap.present.contents import Picture, Study
from factormap.present.documents import office
from factormap.present.documents.office import printable
from factormap.present.listing import Line, Listing

WIDTH, HEIGHT = 16.0, 16.0
"""The most room that a figure takes, in cm."""
CHARACTER = 88
"""The width of a digit in a table, in twentieths of a point."""
CHARACTERS, MOST_LINES = Cm(WIDTH).twips / CHARACTER, 2000
W = nsdecls("w")

# A style's size in points, whether it is bold, and its space before and after.
STYLES = {
    "Normal": (11, False, 0, 8),
    "Title": (20, True, 0, 6),
    "Subtitle": (11, False, 0, 14),
    "Heading 1": (13, True, 16, 6),
    "Caption": (10, False, 10, 5),
    "Table Text": (9, False, 1, 1),
    "Table Note": (8.5, False, 4, 12),
}


def write(study: Study, path: Path, drafts: Drafts, style: str | None) -> None:
    document, counts = _blank(), Counter[str]()
    document.add_paragraph(printable(study.title), "Title")
    document.add_paragraph(study.model.headline, "Subtitle")
    for section in study.sections:
        document.add_heading("Appendix: " * section.appendix + section.title)
        for text in section.paragraphs:
            document.add_paragraph(printable(text))
        for block in section.blocks:
            if isinstance(block, Picture):
                _figure(document, block, style or "paper")
                _caption(document, "Figure", counts, block.caption)
                continue
            for part in office.parts(block, MOST_LINES, CHARACTERS):
                _caption(document, "Table", counts, part.title).keep_with_next = True
                document.add_paragraph(part.note, "Table Note")
                document.element.body[-2].addprevious(_table(part))  # the last is the page's layout
    office.save(document, study.title, drafts.of(path, REPORT))


def _blank() -> Any:
    """A4, in black serif, with page numbers."""
    document: Any = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    for name, (size, bold, before, after) in STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        for inherited in style.element.xpath(".//w:rFonts | .//w:pBdr | w:rPr/w:spacing"):
            inherited.getparent().remove(inherited)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.italic = "Times New Roman", Pt(size), bold, False
        font.color.rgb = RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if name == "Normal" else 1.0
    settings = document.settings.element
    settings.remove(settings.find(qn("w:zoom")))  # it lacks an attribute that the schema requires
    (mode,) = settings.xpath(".//w:compatSetting[@w:name='compatibilityMode']")
    mode.set(qn("w:val"), "15")  # or Word opens it as an old file
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _field(footer, "PAGE", 1)
    return document


def _field(paragraph: Any, instruction: str, value: int) -> None:
    run = paragraph.add_run(str(value)).element
    run.addprevious(field := parse_xml(f"<w:fldSimple {W}/>"))
    field.set(qn("w:instr"), instruction)
    field.append(run)


def _caption(document: Any, kind: str, counts: Counter[str], text: str) -> Any:
    """Its number is a field, so that Word renumbers it and can refer to it."""
    counts[kind] += 1
    paragraph = document.add_paragraph(f"{kind} ", "Caption")
    _field(paragraph, rf"SEQ {kind} \* ARABIC", counts[kind])
    paragraph.add_run(f". {printable(text)}")
    return paragraph.paragraph_format


def _figure(document: Any, picture: Picture, style: str) -> None:
    file, shape = office.rendered(picture, style, 300)
    paragraph = document.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    paragraph.paragraph_format.space_after = Pt(0)
    run = paragraph.add_run()
    run.add_picture(file, width=Cm(min(WIDTH, HEIGHT / shape)))
    run.element.xpath(".//wp:docPr")[0].set("descr", picture.caption)


def _rule(side: str, size: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{size}" w:color="000000"/>'


def _cell(
    text: str, align: str, span: int = 1, cell: str = "", run: str = "", more: str = ""
) -> str:
    words = (
        f'<w:r><w:rPr>{run}</w:rPr><w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r>'
    )
    return (
        f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{cell}<w:vAlign w:val="bottom"/></w:tcPr>'
        f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{more}<w:jc w:val="{align}"/></w:pPr>'
        f"{words * bool(text)}</w:p></w:tc>"
    )


def _table(listing: Listing) -> Any:
    """As one piece of XML: cell by cell, a long table would take python-docx seconds."""
    widths = office.fitted(office.widths(listing), CHARACTERS)
    sides = ["left", *("left" if own.is_text else "right" for own in listing.columns)]
    ruled, keep = f"<w:tcBorders>{_rule('bottom', 4)}</w:tcBorders>", "<w:keepNext/>"
    spans = [("", 1), *listing.spans] if listing.spans else []
    header = [
        [_cell(text, "center", span, ruled * bool(text), more=keep) for text, span in spans],
        [_cell(*own, cell=ruled, more=keep) for own in zip(listing.headings, sides, strict=True)],
    ]
    rows = [
        f"<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{''.join(own)}</w:tr>"
        for own in header
        if own
    ]
    for i, line in enumerate(listing.lines):
        cells = _cells(line, sides, keep * listing.holds(i))
        rows.append(f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{cells}</w:tr>")
    grid = "".join(f'<w:gridCol w:w="{own * CHARACTER:.0f}"/>' for own in widths)
    margins = "".join(f'<w:{side} w:w="55" w:type="dxa"/>' for side in ("left", "right"))
    return parse_xml(
        f'<w:tbl {W}><w:tblPr><w:tblW w:w="{sum(widths) * CHARACTER:.0f}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 8)}{_rule('bottom', 8)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _cells(line: Line, sides: list[str], keep: str) -> str:
    run, indent = (
        "<w:b/>" * (line.kind == "group"),
        '<w:ind w:left="170"/>' * (line.kind == "member"),
    )
    label = _cell(line.cells[0], "left", line.span, run=run, more=keep + indent)
    rest = zip(line.cells[line.span :], sides[line.span :], strict=True)
    return label + "".join(_cell(*own, run=run, more=keep) for own in rest)
