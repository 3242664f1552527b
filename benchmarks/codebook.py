"""What a codebook and an audit cost, beside the plain fit."""

from functools import partial

import factormap as fm
from benchmarks.harness import Race, job
from benchmarks.tables import survey


def _survey(dtype):
    """Of seven levels, two are to be merged and one is a non-answer."""
    table = survey(10**6, 30, 7)
    first, second, *_, last = table["q0"].cat.categories
    book = fm.Codebook(merge={"q0:q29": {"merged": [first, second]}}, non_answers=[last])
    table = table.astype(dtype)
    return table, book, {"the plain MCA": partial(fm.MCA().fit, table)}


@job
def codebook_fit():
    """MCA fit with merges and non-answers in every question, 1M × 30"""
    table, book, plain = _survey("category")
    return Race(partial(fm.MCA(codebook=book).fit, table), plain, "0.83×")


@job
def codebook_fit_text():
    """The same, pandas text"""
    table, book, plain = _survey(str)
    return Race(partial(fm.MCA(codebook=book).fit, table), plain, "0.83×")


@job
def codebook_audit():
    """Audit with that codebook, 1M × 30"""
    table, book, plain = _survey("category")
    return Race(partial(fm.audit, table, book), plain, "0.33×")
