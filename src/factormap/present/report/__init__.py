"""An analysis as one interactive HTML file that works offline."""

import os
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from factormap.cluster.hcpc import HCPC
from factormap.data.output import REPORT, writing
from factormap.errors import DataError
from factormap.interpret.arguments import rows_of
from factormap.methods.base import Analysis
from factormap.present.contents import headline
from factormap.present.maps import PALETTE
from factormap.present.report import figures, listings, wording
from factormap.present.report.rows import MOST_AXES, shown_rows


def report(
    model: Analysis,
    X: Any,
    path: str | os.PathLike[str],
    *,
    clusters: HCPC | None = None,
    title: str | None = None,
    sample_weight: Any = None,
) -> None:
    """Write an analysis as one HTML file, with its maps, its tables and a statement of the method.

    The page holds the rows' coordinates and the variables that colour them, in shuffled order. It
    names rows only in a CA, or if the model has an `index`. Past 100,000 rows, it holds a sample.

    Parameters
    ----------
    model : PCA, CA, MCA, FAMD or MFA
        A fitted model.
    X : table
        The rows that were fitted, in any form that `fit` takes.
    path : path
        The file to write, ending in ``.html``. Only an earlier report is replaced.
    clusters : HCPC, optional
        A fitted classification on the model's axes.
    title : str, optional
        By default, the name of the method.
    sample_weight : array-like, optional
        The weights that were given to `fit`.

    Examples
    --------
    >>> import factormap as fm
    >>> penguins = fm.datasets.penguins().dropna()
    >>> fm.report(fm.FAMD().fit(penguins), penguins, getfixture("tmp_path") / "penguins.html")
    """
    _check(model, clusters)
    with writing(path, REPORT, [X]) as draft:
        page = _page(model, *rows_of(model, X, sample_weight), clusters, title)
        draft.write_bytes(page.encode(errors="replace"))


def _check(model: Analysis, clusters: HCPC | None) -> None:
    if not isinstance(model, Analysis):
        raise DataError(f"A report takes a PCA, CA, MCA, FAMD or MFA; got {type(model).__name__}.")
    if clusters is None:
        return
    if not isinstance(clusters, HCPC):
        raise DataError(f"`clusters` takes a fitted HCPC; got {type(clusters).__name__}.")
    ours, theirs = model._solution.axes, clusters.model_._solution.axes
    common = min(ours.shape[1], theirs.shape[1])
    if len(ours) != len(theirs) or not np.allclose(ours[:, :common], theirs[:, :common], atol=1e-6):
        raise DataError("The clusters were made on other axes. Fit `HCPC(model)` on this model.")


def _page(model: Analysis, X: Any, weights: Any, clusters: HCPC | None, title: str | None) -> str:
    rows = shown_rows(model, X, weights, clusters)
    templates = Environment(
        loader=PackageLoader(__name__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=wording.method(model) if title is None else title,
        headline=headline(model),
        notes=model.notes_ + (clusters.notes_ if clusters else []),
        kept=model.n_components_,
        most_axes=MOST_AXES,
        variables=listings.variables(model),
        eigenvalues=listings.eigenvalues(model),
        axes=listings.axes(model, rows),
        tables=listings.points(model, rows),
        groups=listings.groups(model),
        clusters=clusters and listings.clusters(model, clusters, X, weights, rows.named),
        statement=wording.statement(model, clusters),
        settings=wording.settings(model),
        data={
            "palette": PALETTE,
            "scree": figures.scree(model),
            "maps": figures.all_maps(model, rows),
        },
        plotly=get_plotlyjs(),
    )
