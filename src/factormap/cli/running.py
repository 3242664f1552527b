"""What a command does once its options are parsed."""

import sys
from collections.abc import Callable, Iterator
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
from factormap.cli.parsing import number, split, value_of
from factormap.cluster.clustering import Choices, Clustering, classify
from factormap.cluster.partition import nearest
from factormap.coding.codebook import EVERYWHERE, Codebook
from factormap.errors import DataError
from factormap.files.authorship import CREATOR
from factormap.files.output import CODEBOOK, COORDINATES, FIGURE, MODEL, REPORT, WORKBOOK, Drafts
from factormap.interpret.audit import findings
from factormap.methods import method_of
from factormap.model.model import Model
from factormap.present import coordinates, records, summary
from factormap.sources.table import Table

OUTPUTS = {"coordinates": COORDINATES, "excel": WORKBOOK, "save": MODEL}
"""The options that write one file."""


def analyse(name: str, arguments: dict[str, Any], file: Path, run: Run) -> None:
    with Drafts([file, run.codebook]) as drafts:
        # Mistakes in the outputs are caught before the long work starts.
        paths = {option: getattr(run, option) for option in OUTPUTS}
        files = {own: drafts.of(path, OUTPUTS[own], False) for own, path in paths.items() if path}
        for path in run.report or []:
            drafts.of(path, REPORT, again=False)
        draw, drawn = _figures(run, drafts) if run.plot or run.plot_option else (None, set())
        _refuse_idle(run, drawn)

        table = fm.scan(file, **vars(run.layout))
        arguments["codebook"] = _codebook(run)
        model = Model.of(method_of(name, arguments), arguments, table, None)
        if run.flip:
            model = model.flipped(*(f"dim{own.removeprefix('dim')}" for own in split(run.flip)))
        clusters = _clusters(model, table, run)
        _tell_notes(model, clusters)
        axes = tuple(number("--axes", own) for own in split(run.axes)) or None
        select = value_of("select", split(run.select)) if split(run.select) else None
        if "coordinates" in files:
            frames = _frames(model, clusters, model.rows.counted(table)[0], fitted=True)
            coordinates.write(frames, files["coordinates"])
        if draw:
            draw(model=model, X=table, clusters=clusters, axes=axes, select=select, style=run.style)
        if run.report:
            from factormap.present import documents

            title = file.name if run.title is None else run.title
            study = documents.study_of(model, table, clusters, title, axes, run.n_axes, select)
            for path in run.report:
                documents.write(study, path, drafts, run.style)
        if "excel" in files:
            fm.to_excel(model, table if run.excel_rows else None, files["excel"], clusters=clusters)
        if "save" in files:
            fm.save(clusters or model, files["save"])
    if run.json:
        print(records.as_json(model, clusters))
    else:
        # Off a terminal there is no width to fold labels to.
        summary.show(model, clusters, Console(width=None if sys.stdout.isatty() else 200))


def _refuse_idle(run: Run, drawn: set[str]) -> None:
    """The options that no output would follow. Those that a figure follows are `drawn`."""
    for name in () if run.report else ("axes", "select", "style", "title", "n_axes"):
        if getattr(run, name) is not None and name not in drawn:
            figure = "" if name in ("title", "n_axes") else ", or a figure of --plot that takes it"
            raise DataError(f"--{name.replace('_', '-')} needs --report{figure}.")
    if not (run.excel_rows or run.excel):
        raise DataError("--no-excel-rows needs --excel.")


def _figures(run: Run, drafts: Drafts) -> tuple[Callable[..., None], set[str]]:
    """What draws them, and the arguments that they take from the command's own options."""
    from factormap.cli import figures  # Matplotlib takes long to import

    files = [
        (name, drafts.of(path, FIGURE, False)) for name, path in figures.wanted(run.plot or [])
    ]
    options = figures.options([name for name, _ in files], run.plot_option)

    def draw(**given: Any) -> None:
        for name, path in files:
            figures.drawn(name, given | options).savefig(path, metadata={"Creator": CREATOR})

    return draw, figures.parameters([name for name, _ in files]) - options.keys()


def _clusters(model: Model, table: Table, run: Run) -> Clustering | None:
    if run.clusters is None:
        if run.cluster_axes is not None or run.cluster_names:
            raise DataError("--cluster-axes and --cluster-names need --clusters.")
        return None
    count: Any = None if run.clusters == "auto" else number("--clusters", run.clusters)
    found = classify(model, table, None, Choices(count, n_axes=run.cluster_axes))
    return found.named(split(run.cluster_names))


def place(saved: Path, file: Path, layout: FileOptions, output: Path | None) -> None:
    with Drafts([saved, file]) as drafts:
        path, found = output and drafts.of(output, COORDINATES), storage.load_result(saved)
        model, clusters = (found.model, found) if isinstance(found, Clustering) else (found, None)
        coordinates.write(_frames(model, clusters, fm.scan(file, **vars(layout))), path)


def draft(file: Path, layout: FileOptions, output: Path | None) -> None:
    with Drafts([file]) as drafts:
        path = output and drafts.of(output, CODEBOOK)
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
    model: Model, clusters: Clustering | None, table: Table, fitted: bool = False
) -> Iterator[pd.DataFrame]:
    """The coordinates a chunk at a time, with the clusters."""
    for frame in model.rows.frames(model.rows.counted(table)[0], fitted):
        if clusters is not None:
            centres = clusters.centres
            frame["cluster"] = nearest(frame.to_numpy()[:, : centres.shape[1]], centres)
        yield frame
