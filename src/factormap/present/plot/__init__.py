"""Figures, ready to publish.

Every function takes `axes`, counted from 1, and `ax`, Matplotlib axes to draw on in place of a new
figure. It returns the figure, and touches neither pyplot nor Matplotlib's settings.
"""

from typing import Any

from matplotlib.figure import Figure

from factormap.cluster.hcpc import HCPC
from factormap.methods.base import Analysis
from factormap.present import maps
from factormap.present.contents import has_counts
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
    model: Analysis, X: Any, clusters: HCPC | None = None, sample_weight: Any = None
) -> Figure:
    """The figure that a method's users look at first; with `clusters`, their map.

    A model with a single axis has no map: its points are ranked along that axis, and its clusters
    are shown by their tree.
    """
    flat = model.n_components_ == 1
    if clusters is not None:
        if flat:
            return dendrogram(clusters)
        return rows(model, X, color=clusters, sample_weight=sample_weight)
    if has_counts(model):
        if flat:
            return one_axis(maps.column_map(model))
        return joint_map(model, X, sample_weight=sample_weight)
    if len(model.categories_) and not len(model.variables_):
        return one_axis(maps.category_map(model)) if flat else categories(model)
    if len(model.categories_):
        return one_axis(maps.eta2_map(model)) if flat else eta2(model)
    return one_axis(maps.variable_map(model)) if flat else correlation_circle(model)
