"""The options that commands share, and their translation into the estimators' arguments."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from factormap.cli.parsing import passive, split

COLUMNS, FILE, OUTPUT = map(Group.create_ordered, ["Columns", "File", "Output"])

Names = Annotated[list[str] | None, Parameter(negative=(), json_list=False)]
"""A comma-separated list; the option may be repeated."""
Flag = Annotated[bool, Parameter(negative=(), show_default=False)]


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Roles:
    active: Names = None
    """The columns to analyse, as a,b,c or FIRST:LAST. By default, all that have no other role."""
    supplementary: Names = None
    """Columns to place on the axes without shaping them."""
    ignore: Names = None
    """Columns to leave out."""
    index: str | None = None
    """The column that labels the rows."""

    def arguments(self) -> dict[str, Any]:
        return {
            "active": split(self.active) or None,
            "supplementary": split(self.supplementary),
            "ignore": split(self.ignore),
            "index": self.index,
        }


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Kinds:
    categorical: Names = None
    """Columns to read as categories."""
    numeric: Names = None
    """Columns to read as numbers."""
    weights: str | None = None
    """The column of row weights."""
    frequency_weights: Flag = False
    """The weights are counts of observations."""
    missing: Literal["auto", "category", "drop", "impute", "error"] = "auto"
    """With auto, a number takes its mean and a missing answer is passive."""
    impute_rank: int = 2
    """The number of axes from which gaps are imputed."""

    def arguments(self) -> dict[str, Any]:
        kinds = {"categorical": split(self.categorical), "numeric": split(self.numeric)}
        return vars(self) | kinds


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Passive:
    passive: Names = None
    """Categories that do not shape the axes, as level,level or VARIABLE=level,level."""
    min_share: float = 0
    """Categories with a smaller share of the rows, such as 0.05, are rare."""
    rare: Literal["passive", "pool"] = "passive"
    """Whether rare categories are passive, or merged with a neighbour or with each other."""
    unknown: Literal["passive", "error"] = "passive"
    """What becomes of a level that only supplementary or later rows have."""

    def arguments(self) -> dict[str, Any]:
        return vars(self) | {"passive": passive(self.passive)}


@Parameter(name="*", group=FILE)
@dataclass(frozen=True, kw_only=True)
class FileOptions:
    delimiter: str | None = None
    """The separator of a text file, such as ; or tab."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: str | None = None
    """The text's encoding, such as cp1252."""
    skip: int | None = None
    """The number of lines above the header."""
    skip_footer: int | None = None
    """The number of rows under the table, such as totals."""
    header: bool | None = None
    """Whether the first row names the columns."""
    dayfirst: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    sheet: str | None = None
    """A workbook's sheet, by name or counting from 1."""
    keep_na: Annotated[list[str] | None, Parameter(negative="--no-keep-na", json_list=False)] = None
    """A column in which NA is a level, and not a gap. May be repeated."""


LAYOUT = FileOptions()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Run:
    layout: FileOptions = LAYOUT
    n_components: int = 5
    """The number of axes to keep."""
    explanatory: Annotated[Names, Parameter(group=COLUMNS)] = None
    """Analyse the fit on these columns: between classes, RDA, CCA."""
    given: Annotated[Names, Parameter(group=COLUMNS)] = None
    """First take out the fit on these columns: within classes, partial analyses."""
    supplementary_rows: Names = None
    """Rows to place on the axes without shaping them, as COLUMN=VALUE, labels or FIRST:LAST."""
    ignore_rows: Names = None
    """Rows to leave out, in the same forms. Positions count from 1."""
    codebook: Annotated[Path | None, Parameter(group=COLUMNS)] = None
    """A .toml file that says how the survey is read; `factormap codebook` drafts one."""
    non_answers: Annotated[Names, Parameter(group=COLUMNS)] = None
    """Codes or levels that mean "no answer" in any column, such as 98,99."""
    clusters: str | None = None
    """Classify the rows into this many clusters, or "auto" for the suggested number."""
    cluster_axes: int | None = None
    """Classify on this many axes, and not on all that are kept."""
    cluster_names: Names = None
    """The clusters' names, in their order."""
    flip: Names = None
    """The axes to turn round, such as 1,3."""
    json: Annotated[Flag, Parameter(group=OUTPUT)] = False
    """Print every table as one JSON object, in place of the summary."""
    coordinates: Annotated[Path | None, Parameter(group=OUTPUT)] = None
    """Write the rows' coordinates to a .csv or .parquet file."""
    plot: Annotated[Names, Parameter(group=OUTPUT)] = None
    """Draw the main map to a .png, .pdf or .svg file; or another figure, as in scree=scree.pdf or
    rows=rows.png. May be repeated."""
    report: Annotated[list[Path] | None, Parameter(group=OUTPUT, negative=(), json_list=False)] = (
        None
    )
    """Write the study as .html, .docx, .tex or .pptx. May be repeated."""
    title: Annotated[str | None, Parameter(group=OUTPUT)] = None
    """The report's title."""
    axes: Annotated[Names, Parameter(group=OUTPUT)] = None
    """The plane of the maps, such as 1,3."""
    n_axes: Annotated[int | None, Parameter(group=OUTPUT)] = None
    """The number of axes that a report interprets."""
    select: Annotated[Names, Parameter(group=OUTPUT)] = None
    """The points of the maps: contributing, all, a count, or their names."""
    style: Annotated[Literal["paper", "grey", "slide"] | None, Parameter(group=OUTPUT)] = None
    """The look of the figures."""
    plot_option: Annotated[Names, Parameter(group=OUTPUT)] = None
    """A further argument, for the figures that take it: color=vote, size=count, ellipses=true,
    trajectories=age,income. May be repeated."""
    excel: Annotated[Path | None, Parameter(group=OUTPUT)] = None
    """Write every table to an .xlsx workbook."""
    excel_rows: Annotated[bool, Parameter(group=OUTPUT)] = True
    """Include the rows' tables in the workbook."""
    save: Annotated[Path | None, Parameter(group=OUTPUT)] = None
    """Save the model, for `factormap transform` or `factormap.load`."""
