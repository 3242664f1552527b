"""Threads, workers and forks get the same results, and BLAS is left as it was."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from estimators import FAMD
from joblib import Parallel, delayed
from support import assert_close
from threadpoolctl import threadpool_info

import factormap as fm
from factormap.coding import observing

TABLE = FAMD.table(60_000)  # large enough to be split between threads


def analyse(_=None):
    return fm.FAMD().fit_transform(TABLE).to_numpy()[:50]


def blas_threads():
    return [library["num_threads"] for library in threadpool_info()]


def test_threads():
    expected, before = analyse(), blas_threads()
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(analyse, range(12)):
            assert_close(found, expected)
    assert blas_threads() == before


def test_a_refusal_leaves_blas_as_it_was():
    before = blas_threads()
    with pytest.raises(fm.DataError) as held:
        fm.FAMD().fit(TABLE.assign(x0=np.r_[np.ones(59_999), np.inf]))
    assert held.value
    assert blas_threads() == before


def test_joblib_workers():
    jobs = (delayed(fm.FAMD().fit_transform)(TABLE) for _ in range(2))
    for found in Parallel(n_jobs=2)(jobs):
        assert_close(found[:50], analyse())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_a_fit():
    expected, context = analyse(), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(analyse()))
    child.start()
    assert_close(results.get(timeout=120), expected)
    child.join()


@pytest.mark.parametrize("limit", [1, 3])
def test_the_thread_count_can_be_set(limit, monkeypatch):
    expected, used, summarise = analyse(), set(), observing.summarise_for_fit
    meeting = threading.Barrier(limit, timeout=60)

    def counted(*arguments):
        used.add(threading.get_ident())
        meeting.wait()
        return summarise(*arguments)

    monkeypatch.setenv("FACTORMAP_NUM_THREADS", str(limit))
    monkeypatch.setattr(observing, "summarise_for_fit", counted)
    assert_close(analyse(), expected)
    assert len(used) == limit
