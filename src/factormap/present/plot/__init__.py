"""Figures, ready to publish.

Every function takes `axes`, counted from 1, and `ax`, Matplotlib axes to draw on in place of a new
figure. It returns the figure, and touches neither pyplot nor Matplotlib's settings.
"""

from typing import Any

from matplotlib.figure import Figure

from factormap.cluster.clustering import Classified, clustering_of
from factormap.errors import DataError
from factormap.model.model import Fitted, Model, model_of
from factormap.present import maps
from factormap.present.plot.charts import contributions, scree
from factormap.present.plot.individuals import biplot, clusters, joint_map, partial_rows, rows
from factormap.present.plot.tree import dendrogram
from factormap.present.plot.variables import (
    bootstrap,
    categories,
    correlation_circle,
    eta2,
    groups,
    one_axis,
    partial_axes,
)

__all__ = [
    "biplot",
    "bootstrap",
    "categories",
    "clusters",
    "contributions",
    "correlation_circle",
    "dendrogram",
    "eta2",
    "groups",
    "joint_map",
    "main_map",
    "partial_axes",
    "partial_rows",
    "rows",
    "scree",
]


def main_map(
    model: Fitted,
    X: Any,
    clusters: Classified | None = None,
    sample_weight: Any = None,
    *,
    supplementary: Any = None,
) -> Figure:
    """The figure that a method's users look at first; with `clusters`, their map.

    A model with a single axis has no map: its points are ranked along that axis, and its clusters
    are shown by their tree. `supplementary` rows make a map of the columns a biplot.
    """
    model = model_of(model)
    flat = model.n_components == 1
    rest: dict[str, Any] = {"sample_weight": sample_weight, "supplementary": supplementary}
    if flat and supplementary is not None:
        raise DataError("A model with a single axis has no map to draw `supplementary` rows on.")
    if clusters is not None:
        clusters = clustering_of(clusters, model)
        if flat:
            return dendrogram(clusters)
        return rows(model, X, color=clusters, **rest)
    if flat:
        return one_axis(_ranked(model))
    numbers, classes = len(model.explanatory_variables), len(model.explanatory_categories)
    if (
        "columns" in model.maps
        or numbers
        or (classes and len(model.variables))
        or supplementary is not None
    ):
        return biplot(model, X, **rest)
    if not len(model.variables):
        return categories(model)
    return eta2(model) if len(model.categories) else correlation_circle(model)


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
