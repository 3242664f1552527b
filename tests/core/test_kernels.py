"""Each kernel against the dense product that it stands for."""

import numpy as np
import pyarrow as pa
import pytest
from support import assert_close

from factormap.core.batch import Batch, Block
from factormap.core.burt import burt
from factormap.core.indicators import Indicators
from factormap.core.kernels import products
from factormap.core.moments import summarise
from factormap.sources.values import as_dictionary

SIZES = [[2] * 11, [5] * 7, [1, 3, 1, 1, 4], [40, 2, 3, 200], [300, 2, 5]]


def block(rows, sizes, numbers=0, seed=0, prefix="q"):
    random = np.random.default_rng(seed)
    codes = np.array([random.integers(size, size=rows) for size in sizes]).reshape(-1, rows)
    levels = {f"{prefix}{q}": [str(k) for k in range(size)] for q, size in enumerate(sizes)}
    dense = np.hstack(
        [np.empty((rows, 0)), *(np.eye(k)[c] for k, c in zip(sizes, codes, strict=True))]
    )
    names = [f"{prefix}x{j}" for j in range(numbers)]
    kind = np.uint16 if max(sizes, default=0) > 255 else np.uint8
    return Block(names, random.normal(3, 1, (rows, numbers)), levels, codes.astype(kind)), dense


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [1, 63, 64, 8193, 20_000])
@pytest.mark.parametrize("sizes", SIZES)
def test_burt_table(sizes, rows, weighted):
    (crossed, x), (others, y) = block(rows, sizes), block(rows, [3, 6], seed=1, prefix="s")
    weights = np.random.default_rng(2).uniform(0.1, 2, rows) if weighted else np.ones(rows)
    found, both = burt(Batch(crossed, others, weights if weighted else None)), np.hstack([x, y])
    assert_close(found.table, (x.T * weights) @ both, 1e-12)
    assert_close(found.totals, weights @ both, 1e-12)
    assert np.array_equal(found.tallies, both.sum(axis=0))


@pytest.mark.parametrize("count", [1, 5, 8, 19])
@pytest.mark.parametrize("sizes", SIZES)
def test_products_with_the_disjunctive_table(sizes, count):
    rows, random = 5000, np.random.default_rng(0)
    coded, x = block(rows, sizes)
    indicators = Indicators(coded)
    vectors, values = random.normal(size=(x.shape[1], count)), random.normal(size=(rows, count))
    out, sums = np.empty((rows, count)), indicators.new_sums(count)
    indicators.times(vectors, out)
    indicators.accumulate(sums, values)
    assert_close(out, x @ vectors, 1e-12)
    assert_close(indicators.by_level(sums), x.T @ values, 1e-12)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("rows", [300, 4500])
@pytest.mark.parametrize("numbers", [1, 7, 8, 20, 31, 50, 410])
def test_moments_of_a_mixed_batch(numbers, rows, order):
    (crossed, x), (others, y) = block(rows, [3, 4], numbers), block(rows, [5], 3, 1, "s")
    crossed = Block(
        crossed.names, np.asarray(crossed.numbers, order=order), crossed.levels, crossed.codes
    )
    weights = np.random.default_rng(2).uniform(0.1, 2, rows)
    moments = summarise(Batch(crossed, others, weights))
    table = np.hstack([crossed.numbers, x, others.numbers, y]) - moments.shift
    assert_close(moments.sums, weights @ table, 1e-12)
    assert_close(moments.squares, weights @ table**2, 1e-12)
    assert_close(moments.cross, (table.T * weights)[: numbers + 7] @ table, 1e-12)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("distinct", [1, 40, 250, 251])
def test_codes_of_strings(kind, distinct):
    # Strings of every length, and long ones that differ only in the middle.
    words = ["é" * (k // 2) + "x" * (k % 2) for k in range(25)] + [
        f"{'a' * 9}{k:03}{'z' * 12}" for k in range(226)
    ]
    strings = np.array([*words[:distinct], None], object)[
        np.random.default_rng(0).integers(distinct + 1, size=30_000)
    ]
    whole = pa.array(strings, kind)
    chunked = pa.chunked_array([whole[:7], whole[7:7], pa.array(strings[7:], kind)])
    assert as_dictionary(chunked[3:]).to_pylist() == strings[3:].tolist()


@pytest.mark.parametrize("count", [1, 8, 11, 17])
@pytest.mark.parametrize(
    "layout", [np.array, np.asfortranarray, lambda m: m[::-1, 3:], lambda m: m.T[:, ::2]]
)
def test_thin_products(layout, count):
    random = np.random.default_rng(0)
    matrix = layout(random.normal(size=(4133, 301)))
    left, right = (random.normal(size=(size, count)) for size in matrix.shape)
    origin, w = random.normal(size=count), random.random(len(matrix))
    assert_close(products.transposed_times(matrix, left), matrix.T @ left, 1e-13)
    assert_close(
        products.there_and_back(matrix, right, origin, w),
        (matrix.T * w) @ (matrix @ right - origin),
        1e-13,
    )
