"""The complete disjunctive table, for those who want to see it: no analysis builds it."""

from typing import Any

import numpy as np
import pandas as pd

from factormap.data.coder import Coder
from factormap.data.inputs import as_table
from factormap.data.settings import Settings
from factormap.data.table import Chunk
from factormap.data.weights import Weights
from factormap.engines import fitting
from factormap.engines.local import each
from factormap.results import tables
from factormap.results.roles import ordered_levels


def disjunctive(X: Any, transformed: bool = False) -> pd.DataFrame:
    """One indicator column for each category of a table.

    Columns are read as `MCA` reads them: measurements are cut into five classes, and missing
    answers have a column of their own.

    Parameters
    ----------
    X : table
    transformed : bool, default=False
        Return y/p − 1 in place of the indicators y, where p is a category's share of the rows.
    """
    table = as_table(X, reread=True)
    plan, covariance, *_ = fitting.observe(table, Settings(False, True), None)
    margins = covariance.margins
    keys = [
        (name, level)
        for name in plan.active.categoricals
        for level in ordered_levels(plan, name, [str(k[1]) for k in margins.keys if k[0] == name])
    ]
    position, coder = {key: j for j, key in enumerate(keys)}, Coder(plan, Weights())
    indicators = np.zeros((margins.sample.rows, len(keys)), dtype=np.int64)

    def fill(chunk: Chunk) -> None:
        block = coder.block(chunk, plan.active)
        rows = chunk.offset + np.arange(len(chunk))
        for codes, (name, levels) in zip(block.codes, block.levels.items(), strict=True):
            columns = np.array([position.get((name, level), 0) for level in levels])
            indicators[rows, columns[codes]] = 1

    list(each(table, plan.active.names, fill))
    values = indicators / indicators.mean(axis=0) - 1 if transformed else indicators
    return pd.DataFrame(values, table.row_labels(), tables.category_index(list(keys)), copy=False)
