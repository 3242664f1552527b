"""A study as a page, a Word or LaTeX paper, or slides."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from factormap.arguments import check_choice, check_count
from factormap.cluster.clustering import Classified, clustering_of
from factormap.errors import DataError
from factormap.files.output import REPORT, Drafts
from factormap.interpret.structured import check_plane
from factormap.model.model import Fitted, model_of
from factormap.present.contents import Study

WRITERS = {".docx": "documents.word", ".tex": "documents.latex", ".pptx": "documents.slides"}
"""Each is imported only when it is needed. Any other suffix of a report is HTML."""
USUAL_AXES = 3


def report(
    model: Fitted,
    X: Any,
    path: str | os.PathLike[str],
    *,
    clusters: Classified | None = None,
    title: str | None = None,
    axes: tuple[int, int] | None = None,
    n_axes: int | None = None,
    select: Any = None,
    style: str | None = None,
    supplementary: Any = None,
    sample_weight: Any = None,
) -> None:
    """Write a study: its method, maps and tables, and a sentence on each axis and each cluster.

    It names rows only in a CA, or if the model has an `index`.

    Parameters
    ----------
    model : PCA, CA, MCA, FAMD or MFA
        A fitted model.
    X : table
        The rows that were fitted, in any form that `fit` takes.
    path : path
        It ends in ``.html``, ``.docx``, ``.pptx`` or ``.tex``, whose figures are put beside it.
        Only an earlier report, unedited, is replaced.
    clusters : HCPC, optional
        A fitted classification on the model's axes.
    title : str, optional
        By default, the name of the method.
    axes : (int, int), default=(1, 2)
        The plane of the maps.
    n_axes : int, optional
        The number of axes to interpret. By default three, or as many as the plane needs.
    select : optional
        The points of the main map, as in `plot.categories`.
    style : {"paper", "grey", "slide"}, optional
        That of the figures of a paper or of slides.
    supplementary : table, optional
        Further rows, drawn hollow like the rows of `X` that have no weight.
    sample_weight : array-like, optional
        The weights that were given to `fit`.

    Examples
    --------
    >>> import factormap as fm
    >>> penguins = fm.datasets.penguins().dropna()
    >>> fm.report(fm.FAMD().fit(penguins), penguins, getfixture("tmp_path") / "penguins.docx")
    """
    with Drafts([X, supplementary]) as drafts:
        drafts.of(path, REPORT)
        more = clusters, title, axes, n_axes, select, supplementary, sample_weight
        write(study_of(model, X, *more), Path(path), drafts, style)


def study_of(
    model: Fitted,
    X: Any,
    clusters: Classified | None,
    title: str | None,
    axes: Any,
    n_axes: int | None,
    select: Any,
    supplementary: Any = None,
    sample_weight: Any = None,
) -> Study:
    model = model_of(model)
    if X is None:
        raise DataError("A report needs the table that was fitted.")
    first, second = (0, 1) if axes is None else check_plane(model, axes)
    if n_axes is None:
        n_axes = min(max(USUAL_AXES, first + 1, second + 1), model.n_components)
    X, sample_weight = model.rows.counted(X, sample_weight)
    return Study(
        model,
        X,
        model.method.title if title is None else str(title),
        check_count("n_axes", n_axes, 1, model.n_components),
        (first + 1, second + 1),
        None if clusters is None else clustering_of(clusters, model),
        sample_weight,
        supplementary,
        select,
    )


def write(study: Study, path: Path, drafts: Drafts, style: str | None) -> None:
    if style is not None:
        check_choice("style", style, ["paper", "grey", "slide"])
    writer = import_module(f"factormap.present.{WRITERS.get(path.suffix.lower(), 'report')}")
    writer.write(study, path, drafts, style)
