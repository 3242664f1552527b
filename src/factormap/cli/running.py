"""What a command does once its options are parsed."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

import factormap as fm
from factormap import storage
from factormap.cli.messages import tell
from factormap.cli.options import FileOptions, Run
from factormap.cli.parsing import assignments, number
from factormap.cluster.clustering import Choices, Clustering, classify
from factormap.cluster.partition import nearest
from factormap.coding.crosstab import crossed_columns
from factormap.coding.kinds import id_like
from factormap.coding.selecting import rows_with
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.errors import DataError
from factormap.files.authorship import CREATOR
from factormap.files.output import COORDINATES, FIGURE, MODEL, REPORT, WORKBOOK, writing
from factormap.methods import method_of
from factormap.model.model import Model
from factormap.present import coordinates, records, summary
from factormap.sources.table import Table

OUTPUTS = {
    "coordinates": COORDINATES,
    "plot": FIGURE,
    "report": REPORT,
    "excel": WORKBOOK,
    "save": MODEL,
}
"""The options that write a file."""


def analyse(name: str, arguments: dict[str, Any], file: Path, run: Run) -> None:
    with ExitStack() as stack:  # if any output fails, none appears
        drafts = _drafts(stack, {option: getattr(run, option) for option in OUTPUTS}, [file])
        table = fm.scan(file, **vars(run.layout))
        count: Any = (
            None if run.clusters in (None, "auto") else number("--clusters", str(run.clusters))
        )
        method = method_of(name, arguments)
        weights, selectors = _weights(method.settings(arguments), table, run)
        if "ignore" in arguments:
            arguments["ignore"] += selectors
        model = Model.of(method, arguments, table, weights)
        clusters = None
        if run.clusters is not None:
            clusters = classify(model, table, weights, Choices(count))
        _tell_notes(model, clusters)
        extras: dict[str, Any] = {"clusters": clusters, "sample_weight": weights}
        if "coordinates" in drafts:
            frames = _frames(clusters or model, model.rows.counted(table, weights)[0], fitted=True)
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


def place(saved: Path, file: Path, layout: FileOptions, output: Path | None) -> None:
    with ExitStack() as stack:
        drafts = _drafts(stack, {"coordinates": output}, [saved, file])
        frames = _frames(storage.load_result(saved), fm.scan(file, **vars(layout)))
        coordinates.write(frames, drafts.get("coordinates"))


def _tell_notes(model: Model, clusters: Clustering | None) -> None:
    """The notes that have not been given as warnings already."""
    texts = [note.text for note in model.solution.notes if not note.warns]
    for text in texts + (clusters.notes if clusters else []):
        tell("note", text)


def _frames(
    saved: Model | Clustering, table: Table, fitted: bool = False
) -> Iterator[pd.DataFrame]:
    """The coordinates a chunk at a time, and the clusters too if `saved` is an HCPC."""
    model = saved.model if isinstance(saved, Clustering) else saved
    for frame in model.rows.frames(model.rows.counted(table)[0], fitted):
        if isinstance(saved, Clustering):
            frame["cluster"] = nearest(frame.to_numpy(), saved.centers.to_numpy())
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


def _weights(settings: Settings, table: Table, run: Run) -> tuple[Weights | None, list[str]]:
    """Weights that are zero for the supplementary rows, and the columns that only mark those."""
    chosen = assignments("--supplementary-rows", run.supplementary_rows)
    if not chosen:
        return None, []
    if own := [name for name in chosen if name in (crossed_columns(table, settings) or ())]:
        raise DataError(
            f"A CA of records cannot make a level of {own[0]!r} supplementary. Cross the two "
            "columns into a table of counts, and give that file."
        )
    for name, levels in chosen.items():
        rows_with(table, None, name, levels)  # refuses a column or a value that is not there
    selectors = [name for name in chosen if name not in settings.named and not id_like(name)]
    return Weights(settings.weights, zero=dict(chosen.items())), selectors
