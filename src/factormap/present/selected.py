"""The rows of a table that a model sets aside, and those that are passed beside it."""

from typing import Any

import numpy as np
import pandas as pd

from factormap.coding.selection import Selection
from factormap.coding.weights import Weights
from factormap.core.batch import Array
from factormap.model.model import Model
from factormap.model.placing import Placer
from factormap.sources.local import each
from factormap.sources.table import Table, aligned


def among(table: Table, selection: Selection) -> Array:
    """Which rows of a local table are selected. None is, if it lacks the columns that tell."""
    if not table.types.keys() >= set(selection.columns):
        selection = Selection()
    masks = each(table, selection.columns or table.names[:1], selection)
    return np.concatenate([np.empty(0, bool), *masks])


def for_every_row(values: Any, model: Model, table: Table) -> Any:
    """Values that skip the ignored rows, as those of `rows` do, with a filler in their places."""
    if not model.plan.settings.ignore_rows or table.distributed or np.ndim(values) != 1:
        return values
    kept, labels = ~among(table, model.plan.settings.ignore_rows), table.row_labels()
    if len(values) != kept.sum():
        return values
    own = pd.Series(aligned(values, None if labels is None else labels[kept], "color"))
    own = own.iloc[np.maximum(np.cumsum(kept) - 1, 0)]
    return own.set_axis(pd.RangeIndex(len(own)) if labels is None else labels)


def further(model: Model, data: Any) -> tuple[Table, Placer]:
    """The table of a `supplementary` argument, and what places every one of its rows."""
    table = model.rows.table(model.rows.counted(data)[0])
    return table, model.rows.placer(table, Weights(), True, True)
