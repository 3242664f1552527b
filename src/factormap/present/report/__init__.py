"""An analysis as one interactive HTML file that works offline."""

import os
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from factormap.cluster.clustering import Classified, Clustering, clustering_of
from factormap.files.output import REPORT, writing
from factormap.model.model import Fitted, Model, model_of
from factormap.present.maps import PALETTE
from factormap.present.report import figures, listings, wording
from factormap.present.report.rows import MOST_AXES, shown_rows


def report(
    model: Fitted,
    X: Any,
    path: str | os.PathLike[str],
    *,
    supplementary: Any = None,
    clusters: Classified | None = None,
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
    supplementary : table, optional
        Further rows, drawn hollow like the rows of `X` that have no weight.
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
    model = model_of(model)
    clusters = None if clusters is None else clustering_of(clusters, model)
    with writing(path, REPORT, [X, supplementary]) as draft:
        page = _page(model, *model.rows.counted(X, sample_weight), supplementary, clusters, title)
        draft.write_bytes(page.encode(errors="replace"))


def _page(
    model: Model, X: Any, weights: Any, others: Any, clusters: Clustering | None, title: str | None
) -> str:
    rows = shown_rows(model, X, weights, others, clusters)
    templates = Environment(
        loader=PackageLoader(__name__, "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=model.method.title if title is None else title,
        headline=model.headline,
        notes=model.notes + (clusters.notes if clusters else []),
        kept=model.n_components,
        most_axes=MOST_AXES,
        variables=listings.variables(model),
        parts=listings.parts(model),
        headings=listings.headings(model),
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
