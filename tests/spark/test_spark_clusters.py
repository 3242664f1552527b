"""While the distinct rows fit among the micro-clusters, Spark gives the local clusters."""

import numpy as np
import pandas as pd
import pytest

import factormap as fm


@pytest.mark.parametrize("consolidate", [True, False])
def test_tied_answers(classic, consolidate):
    random = np.random.default_rng(3)
    answers = 3 + random.normal(size=(500, 1)) + 0.7 * random.normal(size=(500, 6))
    table = pd.DataFrame(answers.round().clip(1, 5)).add_prefix("q").reset_index(names="id")
    frame = classic.createDataFrame(table).repartition(3)
    found, expected = (
        fm.HCPC(fm.PCA(index="id"), consolidate=consolidate).fit(rows) for rows in (frame, table)
    )
    assert found.suggested_ == expected.suggested_
    for name in "labels_", "tree_labels_":
        labels = [row.cluster for row in getattr(found, name).sort("id").collect()]
        assert labels == getattr(expected, name).tolist()
