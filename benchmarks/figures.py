"""Figures of large tables, from the fitted model to the bytes of a PNG."""

from io import BytesIO

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.tables import survey


def _saved(draw, target=""):
    return Race(lambda: draw().savefig(BytesIO(), format="png"), target=target)


@job
def figure_rows():
    """Map of 1M rows × 30 questions, as a density"""
    table = survey(10**6, 30)
    mca = fm.MCA().fit(table)
    return _saved(lambda: fm.plot.rows(mca, table), "2 s")


@job
def figure_rows_by_group():
    """The same, coloured by a question, with ellipses"""
    table = survey(10**6, 30)
    mca = fm.MCA().fit(table)
    return _saved(lambda: fm.plot.rows(mca, table, color="q0", ellipses=True), "2 s")


@job
def figure_contributing():
    """Map of 150 categories: the contributing ones, all named"""
    mca = fm.MCA().fit(survey(5000, 30))
    return _saved(lambda: fm.plot.categories(mca), "0.3 s")


@job
def figure_every_category():
    """The same, with `select="all"`"""
    mca = fm.MCA().fit(survey(5000, 30))
    return _saved(lambda: fm.plot.categories(mca, select="all"), "0.3 s")


@job
def figure_categories():
    """Map of 300 categories"""
    mca = fm.MCA().fit(survey(10_000, 60))
    return _saved(lambda: fm.plot.categories(mca))
