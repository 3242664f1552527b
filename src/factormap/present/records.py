"""A model's tables as JSON."""

import json
from typing import Any

import pandas as pd

from factormap.cluster.clustering import Clustering
from factormap.model.model import Model
from factormap.present import inertia


def as_json(model: Model, clusters: Clustering | None) -> str:
    """One object, in which each table is a list of records."""
    document: dict[str, Any] = {
        "method": model.method.name,
        "rows": model.solution.margins.sample.rows,
        "total_inertia": model.total_inertia,
        "eigenvalues": _records(model.eigenvalues.rename_axis("axis")),
    }
    if model.solution.constraint:
        document |= {"inertia": model.inertia.to_dict(), "adjusted_r2": inertia.adjusted_r2(model)}
    for name, cloud in model.clouds.items():
        document[name] = {table: _records(getattr(cloud, table)) for table in cloud.tables}
    document["eta2"] = _records(model.eta2)
    document["variable_contributions"] = _records(model.variable_contributions)
    if "heading_contributions" in model.tables:
        document["heading_contributions"] = _records(model.heading_contributions)
    document["variable_labels"] = model.variable_labels
    if clusters is not None:
        document["clusters"] = _records(clusters.sizes.join(clusters.centers))
    document["notes"] = model.notes
    return json.dumps(document, allow_nan=False, default=str)


def _records(table: pd.DataFrame | pd.Series) -> list[dict[str, Any]]:
    frame = table.reset_index()
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
