"""A model's tables as JSON."""

import json
from typing import Any

import pandas as pd

from factormap.cluster.hcpc import HCPC
from factormap.methods.base import Analysis
from factormap.present.contents import clouds


def as_json(model: Analysis, clusters: HCPC | None) -> str:
    """One object, in which each table is a list of records."""
    document: dict[str, Any] = {
        "method": type(model).__name__,
        "rows": model._solution.margins.sample.rows,
        "total_inertia": model.total_inertia_,
        "eigenvalues": _records(model.eigenvalues_.rename_axis("axis")),
    }
    for name, cloud in clouds(model).items():
        document[name] = {table: _records(getattr(cloud, table)) for table in cloud.tables}
    document["eta2"] = _records(model.eta2_)
    document["variable_contributions"] = _records(model.variable_contributions_)
    document["variable_labels"] = model.variable_labels_
    if clusters is not None:
        document["clusters"] = _records(clusters.sizes_.join(clusters.centers_))
    document["notes"] = model.notes_
    return json.dumps(document, allow_nan=False, default=str)


def _records(table: pd.DataFrame | pd.Series) -> list[dict[str, Any]]:
    frame = table.reset_index()
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
