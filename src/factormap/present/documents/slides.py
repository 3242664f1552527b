"""A study as PowerPoint slides, with real tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pptx
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from factormap.files.output import REPORT, Drafts
from factormap.present.contents import Picture, Section, Study
from factormap.present.documents import office
from factormap.present.documents.office import printable
from factormap.present.listing import Line, Listing

# In points.
PAGE, MARGIN, TOP, BOTTOM = (960, 540), 48, 84, 496
WIDTH = PAGE[0] - 2 * MARGIN
TEXT, NOTE = 18, 11
SIZES = (20, 18, 16, 14, 13)
"""A table takes the first of these at which it fits one slide, or else the last."""
LEADING, PADDING, CHARACTER = 1.22, 5, 0.54
"""A line's height and a character's width, for each point of size; and a row's free height."""
CHARACTERS, MOST_LINES = WIDTH / (SIZES[-1] * CHARACTER), 200
TITLE_ONLY = 5
INK, RULE, BAND = "1F2933", "9AA5B1", "E8EEF4"


def write(study: Study, path: Path, drafts: Drafts, style: str | None) -> None:
    deck = _blank()
    cover = _slide(deck, study.title)
    title = cover.shapes.title
    title.left, title.top, title.width, title.height = map(Pt, (MARGIN, 40, WIDTH, 240))
    size = next((own for own in range(40, 10, -2) if _height(study.title, own, WIDTH) < 200), 10)
    title.text_frame.paragraphs[0].font.size = Pt(size)
    title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    _text(cover, [study.model.headline], 290, TEXT + 2)
    for section in study.sections:
        _section(deck, section, style or "slide")
    office.save(deck, study.title, drafts.of(path, REPORT))


def _blank() -> Any:
    """The library's template is 4:3. Its layouts are widened, so that added slides fit too."""
    deck: Any = pptx.Presentation()
    stretch = Pt(PAGE[0]) / deck.slide_width
    deck.slide_width, deck.slide_height = map(Pt, PAGE)
    del deck.element.sldSz.attrib["type"]
    for page in deck.slide_master, *deck.slide_layouts:
        for shape in page.placeholders:
            if shape.element.spPr.xfrm is not None:
                shape.left, shape.width = round(shape.left * stretch), round(shape.width * stretch)
    title = deck.slide_master.placeholders[0]
    title.left, title.top, title.width, title.height = map(Pt, (MARGIN, 24, WIDTH, TOP - 32))
    title.text_frame.margin_left, title.text_frame.vertical_anchor = 0, MSO_ANCHOR.MIDDLE
    (look,) = deck.slide_master.element.xpath(".//p:titleStyle/a:lvl1pPr")
    look.set("algn", "l")
    look[-1].attrib.update({"sz": "2400", "b": "1"})
    return deck


def _slide(deck: Any, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY])
    slide.shapes.title.text = printable(title)
    return slide


def _height(text: str, size: float, width: float) -> float:
    return math.ceil(max(len(text), 1) * size * CHARACTER / width) * size * LEADING


def _text(slide: Any, paragraphs: list[str], top: float, size: float) -> float:
    """Returns where the text ends."""
    height = sum(_height(text, size, WIDTH) + size / 2 for text in paragraphs)
    frame = slide.shapes.add_textbox(*map(Pt, (MARGIN, top, WIDTH, height))).text_frame
    frame.word_wrap, frame.margin_left, frame.margin_right = True, 0, 0
    for i, text in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if i else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_after = PP_ALIGN.LEFT, Pt(size / 2)
        run = paragraph.add_run()
        run.text, run.font.size = printable(text), Pt(size)
    return top + height


def _pages(heights: list[float], room: float, held: list[bool]) -> Iterator[slice]:
    """Runs of items that fit the room. One that is `held` does not end a page."""
    start, used = 0, 0.0
    for i, height in enumerate(heights):
        if used + height > room and i > start:
            end = i - (held[i - 1] and i - 1 > start)
            yield slice(start, end)
            start, used = end, sum(heights[end:i])
        used += height
    yield slice(start, len(heights))


def _section(deck: Any, section: Section, style: str) -> None:
    prefix, texts, blocks = "Appendix: " * section.appendix, section.paragraphs, section.blocks
    heights = [_height(text, TEXT, WIDTH) + TEXT / 2 for text in texts]
    slide, top = None, float(TOP)
    for page in _pages(heights, BOTTOM - TOP, [False] * len(texts)) if texts else ():
        top = _text(slide := _slide(deck, prefix + section.title), texts[page], TOP, TEXT)
    for block in blocks:
        if isinstance(block, Picture):
            _figure(_slide(deck, block.caption), block, style)
        else:
            for part in office.parts(block, MOST_LINES, CHARACTERS):
                layout = Layout.within(part, BOTTOM - top)
                if slide and layout.height <= BOTTOM - top:  # under the text that it bears out
                    layout.draw(slide, part.lines, top)
                else:
                    _tables(deck, prefix, Layout.within(part, BOTTOM - TOP))
                slide = None
        slide = None


def _figure(slide: Any, picture: Picture, style: str) -> None:
    file, shape = office.rendered(picture, style, 200)
    width = min(WIDTH, (PAGE[1] - 16 - TOP) / shape)
    placed = slide.shapes.add_picture(file, Pt((PAGE[0] - width) / 2), Pt(TOP), Pt(width))
    placed.element.nvPicPr.cNvPr.set("descr", picture.caption)


@dataclass(frozen=True)
class Layout:
    """A table in a size of type."""

    listing: Listing
    size: int

    @classmethod
    def within(cls, listing: Listing, room: float) -> Layout:
        layouts, needed = [cls(listing, size) for size in SIZES], sum(office.widths(listing))
        narrow = (own for own in layouts if needed * own.size * CHARACTER <= WIDTH)
        return next((own for own in narrow if own.height <= room), layouts[-1])

    @cached_property
    def widths(self) -> list[float]:
        unit = self.size * CHARACTER
        return [own * unit for own in office.fitted(office.widths(self.listing), WIDTH / unit)]

    def height_of(self, line: Line) -> float:
        widths = [sum(self.widths[: line.span]) - 11, *self.widths[line.span :]]
        cells = zip([line.cells[0], *line.cells[line.span :]], widths, strict=True)
        return PADDING + max(_height(text, self.size, width - 10) for text, width in cells)

    @property
    def header(self) -> float:
        upper = (self.size * LEADING + PADDING) * bool(self.listing.spans)
        return upper + self.height_of(Line(self.listing.headings, "header"))

    @property
    def height(self) -> float:
        return self.header + sum(map(self.height_of, self.listing.lines))

    def draw(self, slide: Any, lines: list[Line], top: float) -> None:
        """The rows are one piece of XML: cell by cell, python-pptx would take seconds."""
        listing, cell = self.listing, partial(_cell, self.size)
        box = MARGIN, top, sum(self.widths), self.header + sum(map(self.height_of, lines))
        shape = slide.shapes.add_table(1, len(self.widths), *map(Pt, box))
        for column, width in zip(shape.table.columns, self.widths, strict=True):
            column.width = Pt(width)
        shape.table.horz_banding = False
        sides, rows = ["l", *("l" if own.is_text else "r" for own in listing.columns)], []
        if listing.spans:
            cells = (cell(text, "ctr", "header", span) for text, span in [("", 1), *listing.spans])
            rows.append(f'<a:tr h="{Pt(self.size * LEADING + PADDING)}">{"".join(cells)}</a:tr>')
        for line in Line(listing.headings, "header"), *lines:
            rest = zip(line.cells[line.span :], sides[line.span :], strict=True)
            label = cell(line.cells[0], "l", line.kind, line.span, line.kind == "member")
            others = "".join(cell(*own, line.kind) for own in rest)
            rows.append(f'<a:tr h="{Pt(self.height_of(line))}">{label}{others}</a:tr>')
        (table,) = shape.element.xpath(".//a:tbl")
        table[2:] = list(parse_xml(f"<a:tbl {nsdecls('a')}>{''.join(rows)}</a:tbl>"))
        if listing.note:
            _text(slide, [listing.note], BOTTOM + 4, NOTE)


def _tables(deck: Any, prefix: str, layout: Layout) -> None:
    lines, title = layout.listing.lines, prefix + layout.listing.title
    groups = [line.kind == "group" for line in lines]
    heights, room = [*map(layout.height_of, lines)], BOTTOM - TOP - layout.header
    if sum(heights) > room:  # a later slide may name its variable again
        room -= max(compress(heights, groups), default=0)
    for i, page in enumerate(_pages(heights, room, groups)):
        shown = lines[page]
        if shown[0].kind == "member":
            shown.insert(0, next(own for own in lines[page.start :: -1] if own.kind == "group"))
        layout.draw(_slide(deck, title + " (continued)" * (i > 0)), shown, TOP)


def _cell(
    size: int, text: str, align: str, kind: str, span: int = 1, indented: bool = False
) -> str:
    def fill(colour: str) -> str:
        return f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>'

    look = f'sz="{size * 100}" b="{int(kind in ("header", "group"))}"'
    run = f"<a:r><a:rPr {look}>{fill(INK)}</a:rPr><a:t>{escape(printable(text))}</a:t></a:r>"
    edges = "".join(f'<a:{side} w="0"><a:noFill/></a:{side}>' for side in ("lnL", "lnR"))
    edges += "".join(f'<a:{side} w="3175">{fill(RULE)}</a:{side}>' for side in ("lnT", "lnB"))
    body = f'<a:p><a:pPr algn="{align}"/>{run * bool(text)}<a:endParaRPr {look}/></a:p>'
    margins = f'marL="{Pt(16 if indented else 5)}" marR="{Pt(5)}" marT="{Pt(2)}" marB="{Pt(2)}"'
    back = fill(BAND) if kind == "header" else "<a:noFill/>"
    merged = '<a:tc hMerge="1"><a:txBody><a:bodyPr/><a:p/></a:txBody><a:tcPr/></a:tc>'
    return (
        f'<a:tc gridSpan="{span}"><a:txBody><a:bodyPr/>{body}</a:txBody>'
        f'<a:tcPr {margins} anchor="ctr">{edges}{back}</a:tcPr></a:tc>{merged * (span - 1)}'
    )
