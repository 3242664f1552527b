"""Ward's hierarchy, on easy clouds and on those that defeat a kd-tree."""

import fastcluster
import numpy as np

import factormap as fm
from benchmarks.harness import Race, job


def _noise(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def _ward(points, target):
    peers = {"fastcluster": lambda: fastcluster.linkage_vector(points, "ward")}
    return Race(lambda: fm.ward(points), peers, target)


@job
def ward_small():
    """Ward, 10k × 5"""
    return _ward(_noise(10_000, 5), "0.1 s")


@job
def ward_large():
    """Ward, 100k × 5"""
    return _ward(_noise(100_000, 5), "20×")


@job
def ward_million():
    """Ward, 1M × 5"""
    points = _noise(10**6, 5)
    return Race(lambda: fm.ward(points), target="20 s, 1 GB")


@job
def ward_many_axes():
    """Ward, 10k × 50, where boxes exclude nothing"""
    return _ward(_noise(10_000, 50), "1×")


@job
def ward_grid():
    """Ward, a grid of 150 × 150, where every distance ties"""
    return _ward(np.indices((150, 150), float).reshape(2, -1).T, "1×")


@job
def ward_chain():
    """Ward, 20k points on a line with growing gaps, so that few pairs are reciprocal"""
    return _ward(np.arange(20_000.0)[:, None] ** 2, "1×")
