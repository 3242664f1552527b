"""Figures, ready to publish.

Every function takes `axes`, counted from 1, and `ax`, Matplotlib axes to draw on in place of a new
figure. It returns the figure, and touches neither pyplot nor Matplotlib's settings.
"""

from typing import Any

from matplotlib.figure import Figure

from factormap.cluster.clustering import Classified, clustering_of
from factormap.model.model import Fitted, model_of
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
    model: Fitted, X: Any, clusters: Classified | None = None, sample_weight: Any = None
) -> Figure:
    """The figure that a method's users look at first; with `clusters`, their map.

    A model with a single axis has no map: its points are ranked along that axis, and its clusters
    are shown by their tree.
    """
    model = model_of(model)
    flat = model.n_components == 1
    if clusters is not None:
        clusters = clustering_of(clusters, model)
        if flat:
            return dendrogram(clusters)
        return rows(model, X, color=clusters, sample_weight=sample_weight)
    if "columns" in model.maps:
        if flat:
            return one_axis(maps.column_map(model))
        return joint_map(model, X, sample_weight=sample_weight)
    if len(model.categories) and not len(model.variables):
        return one_axis(maps.category_map(model)) if flat else categories(model)
    if len(model.categories):
        return one_axis(maps.eta2_map(model)) if flat else eta2(model)
    return one_axis(maps.variable_map(model)) if flat else correlation_circle(model)
