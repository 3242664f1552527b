"""What a command does once its options are parsed."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

import factormap as fm
from factormap import storage
from factormap.cli import remedies
from factormap.cli.messages import tell
from factormap.cli.options import FileOptions, Run
from factormap.cli.parsing import number, split
from factormap.cluster.clustering import Choices, Clustering, classify
from factormap.cluster.partition import nearest
from factormap.coding.codebook import EVERYWHERE, Codebook
from factormap.errors import DataError
from factormap.files.authorship import CREATOR
from factormap.files.output import CODEBOOK, COORDINATES, FIGURE, MODEL, REPORT, WORKBOOK, writing
from factormap.interpret.audit import findings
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
        arguments["codebook"] = _codebook(run)
        model = Model.of(method_of(name, arguments), arguments, table, None)
        clusters = None
        if run.clusters is not None:
            clusters = classify(model, table, None, Choices(count))
        _tell_notes(model, clusters)
        extras: dict[str, Any] = {"clusters": clusters}
        if "coordinates" in drafts:
            frames = _frames(clusters or model, model.rows.counted(table)[0], fitted=True)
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


def draft(file: Path, layout: FileOptions, output: Path | None) -> None:
    with ExitStack() as stack:
        path = output and stack.enter_context(writing(output, CODEBOOK, [file]))
        book = Codebook.of(fm.scan(file, **vars(layout)))
        if path:
            book.save(path)
        else:  # TOML is UTF-8 on any console
            sys.stdout.buffer.write(book.toml().encode())


def audit(file: Path, layout: FileOptions, arguments: dict[str, Any], as_json: bool) -> None:
    found = findings(fm.scan(file, **vars(layout)), arguments)
    print(remedies.as_json(found) if as_json else remedies.as_text(found))


def _codebook(run: Run) -> Codebook:
    book = Codebook.given(run.codebook)
    if listed := split(run.non_answers):
        everywhere = {EVERYWHERE: book.by_variable.get(EVERYWHERE, []) + listed}
        return replace(book, non_answers=book.by_variable | everywhere)
    return book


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
