"""How explanatory and given columns divide a model's inertia."""

import pandas as pd

from factormap.model.method import UnavailableError
from factormap.model.model import Model


def parts(model: Model) -> pd.DataFrame:
    """The total and each part, with its share. It is empty for a model without such columns."""
    inertia = model.inertia.rename_axis("part")
    table = pd.DataFrame({"inertia": inertia, "share": inertia / inertia["total"]})
    return table if model.solution.constraint else table.head(0)


def adjusted_r2(model: Model) -> float | None:
    """None without explanatory columns, or if they leave no degree of freedom."""
    try:
        return None if pd.isna(model.adjusted_r2) else float(model.adjusted_r2)
    except UnavailableError:
        return None


def analysed(model: Model) -> str:
    """The name of what the eigenvalues are shares of."""
    if (constraint := model.solution.constraint) is None:
        return "inertia"
    return "explained inertia" if constraint.fit else "residual inertia"
