"""The commands. Heavy modules are imported only once a command runs."""

import gc
import io
import os
import signal
import sys
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from cyclopts import App

import factormap as fm
from factormap.cli import parsing
from factormap.cli.messages import tell
from factormap.cli.options import LAYOUT, FileOptions, Flag, Kinds, Names, Passive, Roles, Run

app = App(
    name="factormap", help="Geometric data analysis of a table.", version=lambda: fm.__version__
)

# The dataclasses are frozen, so one instance can serve as a default.
ROLES, READING, PASSIVE, RUN = Roles(), Kinds(), Passive(), Run()


@cache
def _running() -> Any:
    """The heavy modules. Collecting garbage among them would take a fifth of a short run."""
    gc.disable()
    try:
        return import_module("factormap.cli.running")
    finally:
        gc.freeze()
        gc.enable()


def _analyse(
    method: str, file: Path, run: Run, *shared: Roles | Kinds | Passive, **arguments: Any
) -> None:
    for options in shared:
        arguments |= options.arguments()
    arguments |= {name: parsing.split(getattr(run, name)) for name in ("explanatory", "given")}
    arguments |= {
        "n_components": run.n_components,
        "supplementary_rows": parsing.rows("--supplementary-rows", run.supplementary_rows),
        "ignore_rows": parsing.rows("--ignore-rows", run.ignore_rows),
    }
    _running().analyse(method, arguments, file, run)


@app.command
def pca(
    file: Path,
    /,
    *,
    scale: bool = True,
    ddof: int = 0,
    column_weights: Names = None,
    roles: Roles = ROLES,
    reading: Kinds = READING,
    run: Run = RUN,
) -> None:
    """Principal component analysis of numeric columns.

    Parameters
    ----------
    file
        The table.
    scale
        Analyse correlations; otherwise covariances.
    ddof
        Variances have the divisor N - ddof.
    column_weights
        Weights for some columns, as a=2,b=0.5.
    """
    weights = parsing.column_weights(column_weights)
    _analyse("PCA", file, run, roles, reading, scale=scale, ddof=ddof, column_weights=weights)


@app.command
def mca(
    file: Path,
    /,
    *,
    bins: Names = None,
    variant: Literal["indicator", "burt", "joint"] = "indicator",
    column_weights: Names = None,
    passive: Passive = PASSIVE,
    roles: Roles = ROLES,
    reading: Kinds = READING,
    run: Run = RUN,
) -> None:
    """Multiple correspondence analysis of categorical columns.

    Parameters
    ----------
    file
        The table.
    bins
        Classes for numbers and dates: a count (5 by default), COLUMN=count or COLUMN=edge,edge.
    variant
        Analyse the disjunctive table, the Burt table, or its off-diagonal blocks.
    column_weights
        Weights for some questions, as a=2,b=0.5.
    """
    own = {"bins": parsing.bins(bins), "column_weights": parsing.column_weights(column_weights)}
    _analyse("MCA", file, run, roles, reading, passive, variant=variant, **own)


@app.command
def ca(
    file: Path,
    /,
    *,
    subset: Names = None,
    cross: Names = None,
    weights: str | None = None,
    categorical: Names = None,
    numeric: Names = None,
    base: float | None = None,
    roles: Roles = ROLES,
    run: Run = RUN,
) -> None:
    """Correspondence analysis of a table of counts.

    Parameters
    ----------
    file
        The table.
    subset
        Analyse only these columns, with the margins of all the active ones.
    cross
        For a file of records, the two columns to count against each other, as ROWS,COLUMNS.
    weights
        The column that says what each record counts for.
    categorical
        Codes beside the counts.
    numeric
        Measurements beside the counts.
    base
        The number of observations behind a table of shares.
    """
    listed = {"cross": cross, "categorical": categorical, "numeric": numeric}
    columns = {name: parsing.split(own) for name, own in listed.items()}
    chosen = parsing.split(subset) or None
    _analyse("CA", file, run, roles, weights=weights, base=base, subset=chosen, **columns)


@app.command
def famd(
    file: Path,
    /,
    *,
    passive: Passive = PASSIVE,
    roles: Roles = ROLES,
    reading: Kinds = READING,
    run: Run = RUN,
) -> None:
    """Factor analysis of numeric and categorical columns together.

    Parameters
    ----------
    file
        The table.
    """
    _analyse("FAMD", file, run, roles, reading, passive)


@app.command
def mfa(
    file: Path,
    /,
    *,
    group: Names,
    supplementary_groups: Names = None,
    group_types: Names = None,
    index: str | None = None,
    passive: Passive = PASSIVE,
    reading: Kinds = READING,
    run: Run = RUN,
) -> None:
    """Multiple factor analysis of columns that come in groups.

    Parameters
    ----------
    file
        The table.
    group
        A group of columns, as NAME=a,b,c. Repeat it for each group.
    supplementary_groups
        The groups that do not shape the axes.
    group_types
        NAME=type, from scaled, centered, categorical, mixed and frequency.
    index
        The column that labels the rows.
    """
    arguments = {
        "groups": parsing.assignments("--group", group),
        "supplementary_groups": parsing.split(supplementary_groups),
        "group_types": parsing.pairs("--group-types", group_types),
    }
    _analyse("MFA", file, run, reading, passive, index=index, **arguments)


@app.command
def transform(
    model: Path, file: Path, /, *, coordinates: Path | None = None, layout: FileOptions = LAYOUT
) -> None:
    """Place the rows of a file on the axes of a saved model.

    Parameters
    ----------
    model
        A model, from --save or `factormap.save`.
    file
        The table.
    coordinates
        The .csv or .parquet file to write. By default, CSV goes to standard output.
    """
    _running().place(model, file, layout, coordinates)


@app.command
def codebook(file: Path, /, *, output: Path | None = None, layout: FileOptions = LAYOUT) -> None:
    """Draft a codebook, to edit and pass to --codebook.

    Parameters
    ----------
    file
        The table.
    output
        The .toml file to write. By default, the text goes to standard output.
    """
    _running().draft(file, layout, output)


@app.command
def audit(
    file: Path,
    /,
    *,
    codebook: Path | None = None,
    active: Names = None,
    ignore: Names = None,
    index: str | None = None,
    weights: str | None = None,
    ignore_rows: Names = None,
    min_share: float = 0.05,
    json: Flag = False,
    layout: FileOptions = LAYOUT,
) -> None:
    """Say what to look at in a survey before a fit, and what settles it.

    Parameters
    ----------
    file
        The table.
    codebook
        The .toml file that says how the survey is read.
    active
        The columns to look at, as a,b,c or FIRST:LAST. By default, all.
    ignore
        Columns to leave out.
    index
        The column that labels the rows.
    weights
        The column of row weights.
    ignore_rows
        Rows to leave out, as COLUMN=VALUE, labels or FIRST:LAST.
    min_share
        Categories with a smaller share of the rows are rare.
    json
        Print the findings as a list of records.
    """
    arguments = {
        "codebook": codebook,
        "active": parsing.split(active) or None,
        "ignore": parsing.split(ignore),
        "index": index,
        "weights": weights,
        "ignore_rows": parsing.rows("--ignore-rows", ignore_rows),
        "min_share": min_share,
    }
    _running().audit(file, layout, arguments, json)


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. A refusal is one message and the exit status 1, never a traceback."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a code page may lack a label's letters, or ²
            stream.reconfigure(errors="backslashreplace")
    # Leave by an exception, so that unfinished files are removed.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", fm.DataWarning)
            warnings.showwarning = lambda message, *_, **__: tell("warning", message)
            app(arguments, result_action="return_value")
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (fm.DataError, OSError) as error:
        tell("error", error)
        sys.exit(1)
    finally:
        signal.signal(signal.SIGTERM, previous)
