"""Seeded tables with a few real axes under their noise."""

import numpy as np
import pandas as pd
from scipy import sparse

ANSWERS = ["never", "rarely", "sometimes", "often", "always"]


def measurements(rows, columns, factors=8, seed=0):
    random = np.random.default_rng(seed)
    loadings = random.normal(size=(factors, columns)) / np.arange(1, factors + 1)[:, None]
    table = random.normal(size=(rows, columns))
    for start in range(0, rows, 4096):
        part = table[start : start + 4096]
        part += random.normal(size=(len(part), factors)) @ loadings
    return table


def survey(rows, questions, levels=5, seed=0):
    """pandas categoricals, cut from correlated measurements."""
    names = ANSWERS if levels == len(ANSWERS) else [f"answer {k}" for k in range(levels)]
    columns = {}
    for q, values in enumerate(measurements(rows, questions, seed=seed).T):
        cuts = np.quantile(values[:100_000], np.arange(1, levels) / levels)
        columns[f"q{q}"] = pd.Categorical.from_codes(np.searchsorted(cuts, values), names)
    return pd.DataFrame(columns)


def word_counts(rows, columns, cells, topics, seed=0):
    """Documents × words. Each topic draws its own share of words from a vocabulary of its own."""
    random = np.random.default_rng(seed)
    documents, words = random.integers(rows, size=cells), random.integers(columns, size=cells)
    topic = documents % topics
    own = random.random(cells) < 0.7 - 0.05 * topic
    words[own] = (words // topics * topics + topic)[own] % columns
    return sparse.csr_array((1.0 + random.poisson(1, cells), (documents, words)), (rows, columns))


def with_gaps(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.05)


def numbers(rows, columns):
    return pd.DataFrame(measurements(rows, columns)).add_prefix("x")


def mixed(rows, questions=10, columns=10):
    return survey(rows, questions).join(numbers(rows, columns))


def counts(rows, columns):
    means = np.exp(measurements(rows, columns) / 2)
    return pd.DataFrame(1 + np.random.default_rng(0).poisson(means)).add_prefix("x")


def weights(rows):
    return np.random.default_rng(0).uniform(0.2, 3, rows)
