"""What a command does once its options are parsed."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

import factormap as fm
from factormap.cli.messages import tell
from factormap.cli.options import Layout, Run
from factormap.cli.parsing import assignments, number
from factormap.cluster.hcpc import HCPC
from factormap.cluster.partition import nearest
from factormap.data.authorship import CREATOR
from factormap.data.kinds import id_like
from factormap.data.output import COORDINATES, FIGURE, MODEL, REPORT, WORKBOOK, writing
from factormap.data.settings import names
from factormap.data.table import Table
from factormap.data.weights import Weights
from factormap.engines.selecting import rows_with
from factormap.errors import DataError
from factormap.methods.base import Analysis
from factormap.methods.crossing import Records, crossed_columns
from factormap.present import coordinates, records, summary

OUTPUTS = {
    "coordinates": COORDINATES,
    "plot": FIGURE,
    "report": REPORT,
    "excel": WORKBOOK,
    "save": MODEL,
}
"""The options that write a file."""


def analyse(model: Analysis, file: Path, run: Run) -> None:
    with ExitStack() as stack:  # if any output fails, none appears
        drafts = _drafts(stack, {option: getattr(run, option) for option in OUTPUTS}, [file])
        table = fm.scan(file, **vars(run.layout))
        count = None if run.clusters in (None, "auto") else number("--clusters", str(run.clusters))
        weights = _weights(model, table, run)
        model.fit(table, sample_weight=weights)
        clusters = None
        if run.clusters is not None:
            clusters = HCPC(model, count).fit(table, sample_weight=weights)
        _tell_notes(model, clusters)
        extras: dict[str, Any] = {"clusters": clusters, "sample_weight": weights}
        if "coordinates" in drafts:
            frames = _frames(clusters or model, model._as_counts(table, weights), fitted=True)
            coordinates.write(frames, drafts["coordinates"])
        if "plot" in drafts:
            figure = fm.plot.main_map(model, table, **extras)
            figure.savefig(drafts["plot"], metadata={"Creator": CREATOR})
        if "report" in drafts:
            fm.report(model, table, drafts["report"], title=file.name, **extras)
        if "excel" in drafts:
            fm.to_excel(model, table if run.excel_rows else None, drafts["excel"], **extras)
        if "save" in drafts:
            fm.save(clusters or model, drafts["save"])
    if run.json:
        print(records.as_json(model, clusters))
    else:
        # Off a terminal there is no width to fold labels to.
        summary.show(model, clusters, Console(width=None if sys.stdout.isatty() else 200))


def place(saved: Path, file: Path, layout: Layout, output: Path | None) -> None:
    with ExitStack() as stack:
        drafts = _drafts(stack, {"coordinates": output}, [saved, file])
        frames = _frames(fm.load(saved), fm.scan(file, **vars(layout)))
        coordinates.write(frames, drafts.get("coordinates"))


def _tell_notes(model: Analysis, clusters: HCPC | None) -> None:
    """The notes that have not been given as warnings already."""
    texts = [note.text for note in model._solution.notes if not note.warns]
    for text in texts + (clusters.notes_ if clusters else []):
        tell("note", text)


def _frames(saved: Analysis | HCPC, table: Table, fitted: bool = False) -> Iterator[pd.DataFrame]:
    """The coordinates a chunk at a time, and the clusters too if `saved` is an HCPC."""
    model = saved.model_ if isinstance(saved, HCPC) else saved
    for frame in model._rows.frames(model._as_counts(table), fitted):
        if isinstance(saved, HCPC):
            frame["cluster"] = nearest(frame.to_numpy(), saved.centers_.to_numpy())
        yield frame


def _drafts(
    stack: ExitStack, outputs: dict[str, Path | None], inputs: list[Path]
) -> dict[str, Path]:
    """Where to write each output for now. Mistakes are caught before the long work starts."""
    drafts, taken = {}, set()
    for option, path in outputs.items():
        if path is None:
            continue
        target = path.expanduser().resolve()
        if target in taken:
            raise DataError(f"Two outputs are both named {str(path)!r}. Give each its own name.")
        taken.add(target)
        drafts[option] = stack.enter_context(writing(path, OUTPUTS[option], inputs))
    return drafts


def _weights(model: Analysis, table: Table, run: Run) -> Weights | None:
    """Weights that are zero for the supplementary rows."""
    chosen = assignments("--supplementary-rows", run.supplementary_rows)
    if not chosen:
        return None
    settings = model._settings()
    if isinstance(model, Records):
        crossed = crossed_columns(table, settings, names(model.cross)) or ()
        if own := [name for name in chosen if name in crossed]:
            raise DataError(
                f"A CA of records cannot make a level of {own[0]!r} supplementary. Cross the two "
                "columns into a table of counts, and give that file."
            )
    mentioned = {name for listed in settings.mentions().values() for name in listed}
    for name, levels in chosen.items():
        rows_with(table, {}, name, levels)  # refuses a column or a value that is not there
    # A column that only marks these rows is constant over the others, and no variable.
    selectors = [name for name in chosen if name not in mentioned and not id_like(name)]
    if selectors and "ignore" in vars(model):
        model.set_params(ignore=settings.ignore + selectors)
    return Weights(settings.weights, zero=dict(chosen.items()))
