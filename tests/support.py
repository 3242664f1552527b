"""Seeded tables, textbook formulas, and a comparison of whole models."""

import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import factormap as fm

CLOUDS = [
    "variables_",
    "supplementary_variables_",
    "categories_",
    "columns_",
    "supplementary_columns_",
    "groups_",
    "supplementary_groups_",
    "partial_axes_",
    "passive_categories_",
    "supplementary_categories_",
]


def measurements(rows=200, columns=5, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, columns)) @ random.normal(size=(columns, columns))
    return pd.DataFrame(values + 10, columns=[f"x{j}" for j in range(columns)])


def survey(rows=200, questions=4, seed=0):
    """Related questions with 2 to 5 levels, as text."""
    random = np.random.default_rng(seed)
    trait = random.normal(size=rows)
    columns = {}
    for q in range(questions):
        cuts = np.sort(random.uniform(-1.2, 1.2, 1 + q % 4)) + np.arange(1 + q % 4) / 4
        codes = np.searchsorted(cuts, trait + random.normal(size=rows))
        columns[f"q{q}"] = np.array(list("abcde"))[codes]
    return pd.DataFrame(columns)


def with_gaps(table, share=0.05, seed=0):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def weights(rows=200, seed=0):
    return np.random.default_rng(seed).uniform(0.2, 3, rows)


def dummies(table):
    return pd.concat({name: pd.get_dummies(table[name], dtype=float) for name in table}, axis=1)


@contextmanager
def quietly():
    with warnings.catch_warnings(action="ignore", category=fm.DataWarning):
        yield


def assert_close(found, expected, tolerance=1e-9):
    """Equal to a fraction of the largest expected value."""
    expected = np.asarray(expected, dtype=float)
    scale = np.nanmax(np.abs(expected), initial=0)
    assert np.shape(found) == expected.shape
    assert_allclose(np.asarray(found, dtype=float), expected, rtol=0, atol=tolerance * scale)


def assert_same_axes(found, expected, tolerance=1e-9):
    """Equal but for the direction of each axis."""
    found = np.asarray(found)
    expected = np.asarray(expected)[:, : found.shape[1]]
    assert_close(found * np.sign((found * expected).sum(axis=0)), expected, tolerance)


def assert_same_model(found, expected, tolerance=1e-9, but=()):
    """Every table is equal, signs included. Points are matched by label."""
    if "eigenvalues" not in but:
        assert_close(found.eigenvalues_, expected.eigenvalues_, tolerance)
    for name in CLOUDS:
        if not hasattr(expected, name):
            continue
        ours, theirs = getattr(found, name), getattr(expected, name)
        assert set(ours.coordinates.index) == set(theirs.coordinates.index)
        for table in set(theirs.tables) - set(but):
            wanted = getattr(theirs, table)
            assert_close(getattr(ours, table).reindex(wanted.index), wanted, tolerance)
    assert_close(found.eta2_.reindex(expected.eta2_.index), expected.eta2_, tolerance)
