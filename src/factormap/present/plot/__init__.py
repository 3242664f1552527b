"""Figures, ready to publish.

Every function takes `axes`, counted from 1, and `style`: "paper", "grey" or "slide". All but
`main_map` take `ax`, Matplotlib axes to draw on in place of a new figure. Each returns the figure,
and touches neither pyplot nor Matplotlib's settings.
"""

from factormap.present.plot.charts import contributions, scree
from factormap.present.plot.individuals import biplot, clusters, joint_map, partial_rows, rows
from factormap.present.plot.main import main_map
from factormap.present.plot.means import interaction
from factormap.present.plot.tree import dendrogram
from factormap.present.plot.variables import (
    bootstrap,
    categories,
    correlation_circle,
    eta2,
    groups,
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
    "interaction",
    "joint_map",
    "main_map",
    "partial_axes",
    "partial_rows",
    "rows",
    "scree",
]


def __dir__() -> list[str]:
    return __all__
