"""The one figure that stands for an analysis."""

from typing import Any

from matplotlib.figure import Figure

from factormap.cluster.clustering import Classified, clustering_of
from factormap.errors import DataError
from factormap.model.model import Fitted, Model, model_of
from factormap.present import maps
from factormap.present.plot.individuals import biplot, rows
from factormap.present.plot.style import positions, style_of
from factormap.present.plot.tree import dendrogram
from factormap.present.plot.variables import categories, correlation_circle, eta2, one_axis


def main_map(
    model: Fitted,
    X: Any,
    clusters: Classified | None = None,
    sample_weight: Any = None,
    *,
    supplementary: Any = None,
    axes: tuple[int, int] = (1, 2),
    select: Any = None,
    style: str = "paper",
) -> Figure:
    """The figure that a method's users look at first; with `clusters`, their map.

    A model with a single axis has no map: its points are ranked along that axis, and its clusters
    are shown by their tree. `supplementary` rows make a map of the columns a biplot. With
    `clusters`, `select` adds those points of the columns to the rows.
    """
    model = model_of(model)
    clusters = None if clusters is None else clustering_of(clusters, model)
    if model.n_components == 1:
        positions(axes, 1)
        if supplementary is not None:
            raise DataError(
                "A model with a single axis has no map to draw `supplementary` rows on."
            )
        if clusters is None:
            return one_axis(model, _ranked(model), select, style_of(style))
        if select is not None:
            raise DataError("The clusters of a single axis are a tree, with no points to `select`.")
        return dendrogram(clusters, style=style)
    options: dict[str, Any] = {"axes": axes, "select": select, "style": style}
    rest: dict[str, Any] = {"sample_weight": sample_weight, "supplementary": supplementary}
    if clusters is not None:
        return rows(model, X, color=clusters, **options, **rest)
    numbers, classes = len(model.explanatory_variables), len(model.explanatory_categories)
    if (
        "columns" in model.maps
        or numbers
        or (classes and len(model.variables))
        or supplementary is not None
    ):
        return biplot(model, X, **options, **rest)
    if not len(model.variables):
        return categories(model, **options)
    return (eta2 if len(model.categories) else correlation_circle)(model, **options)


def _ranked(model: Model) -> maps.Map:
    """The active columns, and the explanatory ones beside them."""
    classes, numbers = maps.category_map(model), maps.explanatory_arrows(model)
    if "columns" in model.maps:
        layers = [maps.column_map(model).layer(), classes.layer("explanatory"), numbers]
    elif not len(model.categories):
        layers = [maps.variable_map(model).layer(), classes.layer("explanatory")]
    elif not len(model.variables):
        layers = [classes.layer(), numbers]
    else:
        return maps.eta2_map(model)
    return maps.assembled("", model, layers)
