"""An analysis as one interactive HTML file that works offline."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from factormap.cluster.clustering import Clustering
from factormap.files.output import REPORT, Drafts
from factormap.model.model import Model
from factormap.present import prose
from factormap.present.contents import Study
from factormap.present.maps import PALETTE
from factormap.present.report import figures, listings
from factormap.present.report.rows import MOST_AXES, shown_rows


def write(study: Study, path: Path, drafts: Drafts, style: str | None) -> None:
    model, X, weights, clusters = study.model, study.X, study.sample_weight, study.clusters
    page = _page(model, X, weights, study.supplementary, clusters, study.title)
    drafts.of(path, REPORT).write_bytes(page.encode(errors="replace"))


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
        statement=prose.statement(model, clusters),
        settings=prose.settings(model),
        data={
            "palette": PALETTE,
            "scree": figures.scree(model),
            "maps": figures.all_maps(model, rows),
        },
        plotly=get_plotlyjs(),
    )
