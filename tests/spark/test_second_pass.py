"""Numbers with gaps whose cross-products pass the budget are described by a second scan."""

import numpy as np
import pandas as pd
import pyarrow as pa
from support import assert_close, weights, with_gaps

import factormap as fm


def test_supplementary_numbers_with_gaps(classic):
    random = np.random.default_rng(0)
    numbers = with_gaps(pd.DataFrame(random.normal(size=(400, 60))).add_prefix("s"), 0.3)
    table = pd.DataFrame(random.normal(size=(400, 300))).add_prefix("x").join(numbers)
    table["w"] = weights(400)
    frame = classic.createDataFrame(pa.table(table).replace_schema_metadata()).repartition(3)
    model = fm.PCA(2, supplementary=list(numbers), weights="w").fit(frame)
    assert not model.as_model().moments.absent
    own = table.s0.notna()
    both = np.cov(table.s0[own], model.transform(table)[own].T, aweights=table.w[own])
    explained = both[0, 1:] @ np.linalg.solve(both[1:, 1:], both[0, 1:]) / both[0, 0]
    assert_close(model.supplementary_variables_.communalities.dim2["s0"], explained)
