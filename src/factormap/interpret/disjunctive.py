"""The complete disjunctive table, for those who want to see it: no analysis builds it."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from factormap.coding import observing
from factormap.coding.coder import Coder
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights
from factormap.core.batch import Key
from factormap.inputs import as_table
from factormap.model import tables
from factormap.sources.local import each
from factormap.sources.table import Chunk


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
    plan, covariance, *_ = observing.observe(table, Settings(False, True), None)
    margins = covariance.margins
    seen = defaultdict(list)
    for name, level in margins.keys:
        seen[name].append(str(level))
    keys: list[Key] = [
        (name, level)
        for name in plan.active.categoricals
        for level in plan.ordered(name, set(seen[name]))
    ]
    coder = Coder.of(plan, Weights())
    indicators = np.zeros((len(keys), margins.sample.rows), np.int64)
    columns = dict(zip(keys, indicators, strict=True))

    def fill(chunk: Chunk) -> None:
        block, rows = (
            coder.block(chunk, plan.active),
            slice(chunk.offset, chunk.offset + len(chunk)),
        )
        for codes, (name, levels) in zip(block.codes, block.levels.items(), strict=True):
            for code, level in enumerate(levels):
                if (name, level) in columns:
                    columns[name, level][rows] = codes == code

    list(each(table, plan.active.names, fill))
    values = indicators.T / indicators.mean(axis=1) - 1 if transformed else indicators.T
    return pd.DataFrame(values, table.row_labels(), tables.category_index(keys), copy=False)
