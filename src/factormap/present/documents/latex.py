"""A study as a LaTeX article, with its figures beside it as PDF files."""

import re
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path
from unicodedata import normalize

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from factormap.files.authorship import CREATOR, signed
from factormap.files.output import FIGURE, REPORT, Drafts
from factormap.present.contents import Picture, Section, Study
from factormap.present.documents import office
from factormap.present.listing import FIGURE_SPACE, UNBROKEN, Line, Listing

MOST_LINES, CHARACTERS = 2000, 100

SYMBOLS = {"η": "eta", "χ": "chi", "λ": "lambda", "≤": "leq", "≥": "geq", "∞": "infty"}
NAMED = {
    "\\": "backslash",
    "~": "asciitilde",
    "^": "asciicircum",
    '"': "quotedbl",
    "`": "asciigrave",
}
ESCAPES = str.maketrans(
    {own: f"\\{own}" for own in "&%$#_{}"}
    | {own: f"{{{own}}}" for own in "[]*<>"}  # not an argument of what precedes, nor a ligature
    | {own: f"\\text{name}{{}}" for own, name in NAMED.items()}
    | {own: f"\\ensuremath{{\\{name}}}" for own, name in SYMBOLS.items()}
    | {"−": r"\ensuremath{-}", FIGURE_SPACE: r"\hphantom{0}"}
)
FOREIGN = re.compile(r"[^\x00-\u017f–—‘’“”„…€•‚‹›†‡‰™←→]|[ĦħĸĿŀŉŦŧſ]")
"""What pdfLaTeX cannot set."""

PREAMBLE = r"""\documentclass[11pt,a4paper]{article}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
%s\else
  \usepackage{fontspec}
%s\fi
\usepackage[margin=25mm]{geometry}
\usepackage{array,booktabs,float,graphicx,longtable,parskip}
\setlength{\LTcapwidth}{\textwidth}
\setlength{\tabcolsep}{3pt}
\setlength{\emergencystretch}{3em}
\newcommand{\room}[1]{\par\ifdim\dimexpr\pagegoal-\pagetotal<#1\baselineskip\newpage\fi}
\newcolumntype{L}[1]{>{\raggedright\arraybackslash\hspace{0pt}}b{\dimexpr#1\textwidth-2\tabcolsep}}
\newcolumntype{R}[1]{>{\raggedleft\arraybackslash\hspace{0pt}}b{\dimexpr#1\textwidth-2\tabcolsep}}
"""


def escaped(text: str) -> str:
    plain = normalize("NFC", re.sub(rf"[^\S\xa0{FIGURE_SPACE}]", " ", office.printable(text)))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", plain.translate(ESCAPES))


def write(study: Study, path: Path, drafts: Drafts, style: str | None) -> None:
    # TeX cannot read every name that a file may have.
    stem = re.sub(r"[^\w-]", lambda own: f"_{ord(own[0]):x}", path.stem, flags=re.ASCII)
    names = (f"{stem}-figure-{number}.pdf" for number in count(1))
    parts = [rf"\title{{{escaped(study.title)}}}", rf"\author{{{escaped(study.model.headline)}}}"]
    parts += [r"\date{}", r"\begin{document}", r"\maketitle"]
    for section in study.sections:
        if section.appendix and r"\appendix" not in parts:
            parts.append(r"\appendix")
        parts.append(_room(section))
        parts += [rf"\section{{{escaped(section.title)}}}", *map(escaped, section.paragraphs)]
        for block in section.blocks:
            if isinstance(block, Picture):
                draft = drafts.of(path.with_name(name := next(names)), FIGURE)
                _save(block.draw(style or "paper"), draft)
                parts.append(_figure(name, block.caption))
            else:
                parts += map(_table, office.parts(block, MOST_LINES, CHARACTERS - 1))
    body = "\n\n".join([*parts, "\\end{document}\n"])
    drafts.of(path, REPORT).write_bytes(signed(f"{_preamble(body)}\n{body}", "%"))


def _save(figure: Figure, draft: Path) -> None:
    """A PDF keeps its markers in order. That of the rows would tell whose each one is."""
    for marks in figure.findobj(PathCollection):
        if len(marks.get_sizes()) == 1 and len(marks.get_facecolor()) <= 1:
            places = np.asarray(marks.get_offsets())
            marks.set_offsets(places[np.lexsort(places.T)])
    figure.savefig(draft, metadata={"Creator": CREATOR})


def _preamble(body: str) -> str:
    """Other scripts need XeLaTeX or LuaLaTeX. pdfLaTeX shows their letters by number."""
    codes = sorted({f"{ord(own):04X}" for own in FOREIGN.findall(body)})
    numbers = "".join(
        rf"  \DeclareUnicodeCharacter{{{own}}}{{{{[U+{own}]}}\allowbreak}}" + "\n" for own in codes
    )
    font = r"  \IfFontExistsTF{DejaVu Serif}{\setmainfont[Scale=0.85]{DejaVu Serif}}{}" + "\n"
    engine = "% !TEX program = xelatex\n"
    return engine + PREAMBLE % (numbers, font) if codes else PREAMBLE % ("", "")


def _room(section: Section) -> str:
    """A table starts a new page if it must, and would leave its section's heading behind."""
    first = None if section.paragraphs else section.blocks[0]
    lines = min(len(first.lines), UNBROKEN) + 10 if isinstance(first, Listing) else 6
    return rf"\room{{{lines}}}"


def _figure(name: str, caption: str) -> str:
    size = r"width=\textwidth,height=0.62\textheight,keepaspectratio"
    lines = [r"\begin{figure}[H]", r"\centering", rf"\includegraphics[{size}]{{{name}}}"]
    return "\n".join([*lines, rf"\caption{{{escaped(caption)}}}", r"\end{figure}"])


def _table(listing: Listing) -> str:
    shares = [own / CHARACTERS for own in office.fitted(office.widths(listing), CHARACTERS - 1)]
    sides = ["L", *("L" if own.is_text else "R" for own in listing.columns)]
    columns = "".join(f"{side}{{{own:.3f}}}" for side, own in zip(sides, shares, strict=True))
    header = [r"\toprule", *_spans(listing), " & ".join(map(escaped, listing.headings)) + r" \\"]
    wide = rf"\multicolumn{{{len(shares)}}}{{L{{{sum(shares):.3f}}}}}"
    note = [rf"\addlinespace[2pt]{wide}{{\scriptsize {escaped(listing.note)}}} \\"] * bool(
        listing.note
    )
    return "\n".join(
        [
            rf"{{\footnotesize\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{escaped(listing.title)}}} \\*",
            *(*header, r"\midrule \endfirsthead", *header, r"\midrule \endhead"),
            *(r"\bottomrule", *note, r"\endlastfoot"),
            *(_row(line, shares) + "*" * listing.holds(i) for i, line in enumerate(listing.lines)),
            r"\end{longtable}}",
        ]
    )


def _spans(listing: Listing) -> Iterator[str]:
    if spans := listing.spans:
        cells = (rf"\multicolumn{{{span}}}{{c}}{{{escaped(text)}}}" for text, span in spans)
        yield " & ".join(["", *cells]) + r" \\"
        ends = accumulate(span for _, span in spans)
        for (text, span), end in zip(spans, ends, strict=True):
            yield from [rf"\cmidrule(lr){{{end - span + 2}-{end + 1}}}"] * bool(text)


def _row(line: Line, shares: list[float]) -> str:
    label, *cells = map(escaped, [line.cells[0], *line.cells[line.span :]])
    if line.kind != "group":
        indent = r"\leftskip=1em " * (line.kind == "member")
        return " & ".join([indent + label, *cells]) + r" \\"
    width = sum(shares[: line.span])
    label = rf"\multicolumn{{{line.span}}}{{L{{{width:.3f}}}}}{{\bfseries {label}}}"
    return " & ".join([label, *(rf"\bfseries {own}" if own else "" for own in cells)]) + r" \\"
