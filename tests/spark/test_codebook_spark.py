"""A codebook, chosen rows and the audit give on Spark what pandas recoding gives locally."""

import numpy as np
import pandas as pd
from frames import collected, distributed
from support import assert_close, survey

import factormap as fm

TABLE = survey(300)[["q0", "q2", "q3"]].assign(
    id=range(300),
    wave=np.resize([1, 1, 1, 2], 300),
    shops=np.resize(["Aldi", "Aldi;Lidl", "Lidl", "Spar;Lidl", "Spar", "Aldi;Spar", "Aldi"], 300),
)
TABLE.loc[::17, "q3"] = "Don't know"
BOOK = fm.Codebook(
    labels={("q3", "e"): "A great deal"},
    merge={"q2:q3": {"low": ["a", "b"]}},
    non_answers=["Don't know"],
    multiple={"shops": ";"},
)
ARGUMENTS = {"index": "id", "codebook": BOOK, "supplementary_rows": {"wave": 2}}


def test_fit_transform_and_saved_stages(classic, tmp_path):
    from pyspark.ml import Pipeline, PipelineModel

    from factormap import spark as stages

    recoded = TABLE[["q2", "q3"]].replace(["a", "b"], "low")
    recoded = TABLE[["q0"]].join([recoded, TABLE.shops.str.get_dummies(";")])
    expected = fm.MCA(passive=["Don't know"]).fit(recoded[TABLE.wave == 1])
    frame = distributed(classic, TABLE)
    assert_close(fm.MCA(**ARGUMENTS).fit(frame).eigenvalues_, expected.eigenvalues_)

    Pipeline(stages=[stages.MCA(**ARGUMENTS)]).save(str(tmp_path / "stage"))
    Pipeline.load(str(tmp_path / "stage")).fit(frame).save(str(tmp_path / "model"))
    placed = collected(PipelineModel.load(str(tmp_path / "model")).transform(frame))
    assert_close(placed.filter(like="dim").abs(), expected.transform(recoded).abs())


def test_the_audit(classic):
    found = fm.audit(distributed(classic, TABLE), index="id")
    assert {("q3", "Don't know"), ("shops", "")} <= {*zip(found.variable, found.level, strict=True)}
    pd.testing.assert_frame_equal(found, fm.audit(TABLE, index="id"))
