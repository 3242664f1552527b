"""Explanatory and given columns give the local result on Spark."""

import pytest
from constrained import METHODS, QUESTIONS, ROLES, study
from frames import collected, distributed
from support import assert_close, assert_same_model

ARGUMENTS = {"index": "id", "weights": "w", **ROLES["both"]}
TABLE = study().assign(id=range(200))


@pytest.mark.parametrize("name", METHODS)
def test_every_method(classic, name):
    frame, expected = distributed(classic, TABLE), METHODS[name](**ARGUMENTS).fit(TABLE)
    model, local = METHODS[name](**ARGUMENTS).fit(frame), expected.rows(TABLE)
    assert_same_model(model, expected)
    assert_close(collected(model.transform(frame)).filter(like="dim"), local.coordinates)
    rows = collected(model.rows(frame))
    assert_close(rows.filter(like="fitted_"), local.fitted)
    assert_close(rows.filter(like="cos2_"), local.cos2)


def test_the_stage(classic):
    from factormap import spark as stages

    frame = distributed(classic, TABLE)
    placed = stages.MCA(active=QUESTIONS, **ARGUMENTS).fit(frame).transform(frame)
    expected = METHODS["MCA"](**ARGUMENTS).fit_transform(TABLE)
    assert_close(collected(placed).filter(like="dim"), expected)
