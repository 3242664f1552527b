"""A table held as its rows, in parts that are dense, sparse or coded.

Each part multiplies, and multiplies transposed, without changing its storage. None is centred:
`centre` is subtracted from the products, so that zeros stay zeros.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from factormap.core.batch import MISSING, Array, Block, Key, Name, spans
from factormap.core.burt import burt_block
from factormap.core.indicators import Indicators
from factormap.core.kernels import products
from factormap.core.kernels.machine import (
    LANES,
    add_lanes,
    aligned_zeros,
    in_lanes,
    kernel,
    padded_width,
)
from factormap.core.numbers import Side, gram, overflow
from factormap.core.threads import in_threads, ranges

FAR = 1e3
"""A squared mean of this many variances is subtracted before any product."""
FEW_LEVELS = 16
"""Mean levels per variable up to which the rows' products are faster dense than sparse."""


class Part(ABC):
    """Columns, each minus its `shift`. `shares` are the rows' weights, summing to one."""

    keys: list[Key]
    shift: Array
    centre: Array
    variance: Array
    tallies: Array

    @abstractmethod
    def times(self, vectors: Array) -> Array:
        """X @ vectors."""

    @abstractmethod
    def transposed_times(self, values: Array) -> Array:
        """Xᵀ @ values."""

    @abstractmethod
    def take(self, columns: Array) -> Any:
        """Some columns, as a dense or a sparse matrix."""

    def spread(self, columns: Array, coefficients: Array) -> Array:
        """The coefficients of some columns, among zeros for the others."""
        vectors = np.zeros((len(self.keys), coefficients.shape[1]))
        vectors[columns] = coefficients
        return vectors

    def crossed_with(self, own: Array, other: Part, theirs: Array, shares: Array) -> Array:
        """Xᵀ diag(shares) Y, over some columns of this part and some of the `other`."""
        product = (other.take(theirs) * shares[:, None]).T @ self.take(own)
        return np.asarray(product.toarray() if sparse.issparse(product) else product).T

    def gram(self, columns: Array, root: Array) -> Array:
        """The scalar products of the rows, over some columns that are each multiplied by a root."""
        matrix = self.take(columns)
        if not sparse.issparse(matrix):
            return gram(matrix.T, root)
        return np.asarray(((matrix * root**2) @ matrix.T).toarray())

    def there_and_back(self, vectors: Array, shares: Array) -> Array:
        """Xᵀ diag(shares) (X − centre) @ vectors, which is the covariances times the vectors."""
        return self.transposed_times(
            (self.times(vectors) - self.centre @ vectors) * shares[:, None]
        )


class Dense(Part):
    def __init__(self, keys: list[Key], matrix: Array, shift: Array, tallies: Array, shares: Array):
        self.keys, self.matrix, self.shift, self.tallies = keys, matrix, shift, tallies
        self.centre, self.variance = _mean_and_variance(matrix, shares)

    @classmethod
    def of(cls, block: Block, shares: Array) -> tuple[Dense, Sparse | None]:
        """The numbers of a block with their gaps filled by the mean, and the flags of the gaps."""
        keys: list[Key] = [(name, None) for name in block.names]
        count, zeros = len(keys), np.zeros(len(keys))
        tallies = np.full(count, float(len(block)))
        with np.errstate(invalid="ignore", over="ignore"):
            part = cls(keys, block.numbers, zeros, tallies, shares)
            # The user's own array will do, unless centring it late would cost precision.
            near = (part.centre**2 <= FAR * part.variance) | (part.variance == 0)
            if block.numbers.dtype == float and near.all() and np.isfinite(part.variance).all():
                return part, None
            side = Side(block, shares)
            side.flag_gaps()
            matrix = block.numbers - side.shift
            for flag, j in enumerate(side.gappy):
                column, seen = matrix[:, j], ~side.gaps[:, flag]
                column[~seen] = np.average(column[seen], weights=shares[seen]) if seen.any() else 0
            part = cls(keys, matrix, side.shift, side.tallies()[:count], shares)
        if not np.isfinite(part.variance).all():
            raise overflow([block])
        flags: list[Key] = [(block.names[j], MISSING) for j in side.gappy]
        return part, Sparse(flags, sparse.csr_array(side.gaps), shares) if flags else None

    def times(self, vectors: Array) -> Array:
        return products.transposed_times(self.matrix.T, vectors)

    def transposed_times(self, values: Array) -> Array:
        return products.transposed_times(self.matrix, values)

    def there_and_back(self, vectors: Array, shares: Array) -> Array:
        return products.there_and_back(self.matrix, vectors, self.centre @ vectors, shares)

    def crossed_with(self, own: Array, other: Part, theirs: Array, shares: Array) -> Array:
        if other is self and np.array_equal(own, theirs):
            return gram(self.take(own), np.sqrt(shares))
        return super().crossed_with(own, other, theirs, shares)

    def take(self, columns: Array) -> Array:
        whole = len(columns) == len(self.keys) and (np.diff(columns) > 0).all()
        return self.matrix if whole else self.matrix[:, columns]


def _mean_and_variance(matrix: Array, shares: Array) -> tuple[Array, Array]:
    """One pass, about the mean of a few rows."""
    near = matrix[:: max(1, len(matrix) // 8)].mean(axis=0, dtype=float)
    by_rows = abs(matrix.strides[0]) >= abs(matrix.strides[1])
    step = max(1, 2**16 // matrix.shape[int(by_rows)])

    def sums(within: slice) -> Array:
        totals = np.zeros((2, matrix.shape[1]))
        for start in range(within.start, within.stop, step):
            piece = slice(start, min(start + step, within.stop))
            rows, columns = (piece, slice(None)) if by_rows else (slice(None), piece)
            shifted = matrix[rows, columns] - near[columns]
            totals[0, columns] += shares[rows] @ shifted
            totals[1, columns] += shares[rows] @ np.square(shifted, out=shifted)
        return totals

    offset, square = reduce(
        np.add, in_threads(sums, ranges(matrix.shape[1 - by_rows], matrix.size))
    )
    return near + offset, np.maximum(square - offset**2, 0.0)


class Sparse(Part):
    def __init__(self, keys: list[Key], matrix: Any, shares: Array) -> None:
        self.keys, self.shift = keys, np.zeros(len(keys))
        self._hold(sparse.csr_array(matrix, dtype=float), shares)
        numbers = np.array([level is None for _, level in keys])
        # Centring these late would cost precision. They have hardly any zeros to lose.
        if (far := numbers & (self.centre**2 > FAR * self.variance)).any():
            self.shift = self.centre * far
            self._hold(shifted_sparse(self.matrix, self.shift), shares)
        self.tallies[numbers] = len(shares)

    def _hold(self, matrix: Any, shares: Array) -> None:
        self.matrix, self._cells = matrix, (matrix.indptr, matrix.indices, matrix.data)
        self._ranges = ranges(len(shares), matrix.nnz)
        # The stored cells and the zeros are summed apart, so that nothing cancels.
        sums = np.zeros((len(self.keys), 4))
        _sparse_moments(self._cells, shares, sums)
        self.tallies, stored, self.centre, squares = np.ascontiguousarray(sums.T)
        zeros = np.where(self.tallies < len(shares), np.maximum(1 - stored, 0.0), 0.0)
        self.variance = squares + zeros * self.centre**2

    def times(self, vectors: Array) -> Array:
        source = in_lanes(vectors)
        out = aligned_zeros(self.matrix.shape[0], source.shape[1])
        in_threads(
            lambda r: _sparse_product(self._cells, r.start, r.stop, False, source, out),
            self._ranges,
        )
        return out[:, : vectors.shape[1]]

    def transposed_times(self, values: Array) -> Array:
        source = in_lanes(values)

        def product(rows: slice) -> Array:
            out = aligned_zeros(len(self.keys), source.shape[1])
            _sparse_product(self._cells, rows.start, rows.stop, True, source, out)
            return out[:, : values.shape[1]]

        return reduce(np.add, in_threads(product, self._ranges))

    def take(self, columns: Array) -> Any:
        return self.matrix[:, columns]


def shifted_sparse(matrix: Any, shift: Array) -> Any:
    """A sparse matrix, with a shift that is mostly zero taken from each of its rows."""
    ones = sparse.csr_array(np.ones((matrix.shape[0], 1)))
    return matrix - ones @ sparse.csr_array(shift[None])


class Levels(Part):
    """The indicators of a block's categorical variables, in which every level occurs."""

    def __init__(self, block: Block, shares: Array) -> None:
        self.block = replace(block, names=[], numbers=np.empty((len(block), 0)))
        self.keys = block.indicators
        self._slabs = [
            (rows, Indicators(self.block.take(rows), min(256, len(block) // 32)))
            for rows in ranges(len(block), block.codes.size)
        ]
        self.shift = np.zeros(len(self.keys))
        self.tallies = np.sum([slab.totals(None) for _, slab in self._slabs], axis=0)
        self.centre = np.sum([slab.totals(shares[rows]) for rows, slab in self._slabs], axis=0)
        self.variance = np.maximum(self.centre * (1 - self.centre), 0.0)

    def times(self, vectors: Array) -> Array:
        out = np.empty((len(self.block), vectors.shape[1]))
        in_threads(lambda slab: slab[1].times(vectors, out[slab[0]]), self._slabs)
        return out

    def transposed_times(self, values: Array) -> Array:
        def product(slab: tuple[slice, Indicators]) -> Array:
            own, indicators = values[slab[0]], slab[1]
            sums = indicators.new_sums(padded_width(own.shape[1]))
            for rows in spans(len(own), 4 * LANES):
                indicators.accumulate(sums, in_lanes(own[rows]), rows.start)
            return indicators.by_level(sums)[:, : own.shape[1]]

        return reduce(np.add, in_threads(product, self._slabs))

    def there_and_back(self, vectors: Array, shares: Array) -> Array:
        centred = vectors.copy()
        centred[: self.block.sizes[0]] -= self.centre @ vectors  # every row has one of these levels
        sums = in_threads(
            lambda slab: slab[1].there_and_back(centred, shares[slab[0]]), self._slabs
        )
        return reduce(np.add, sums)

    def narrowed(self, columns: Array) -> tuple[Block, Array]:
        """The variables of some columns, with their other levels merged into a last one.

        The array gives the position of each column among the levels of that block.
        """
        sizes = self.block.sizes
        starts = np.cumsum(sizes) - sizes
        chosen = np.zeros(len(self.keys), bool)
        chosen[columns] = True
        counts, ranks = np.add.reduceat(chosen, starts, dtype=np.intp), np.cumsum(chosen) - chosen
        variables = np.flatnonzero(counts)
        recode = np.where(chosen, ranks - np.repeat(ranks[starts], sizes), np.repeat(counts, sizes))
        codes = self.block.codes[variables]
        for own, q in zip(codes, variables, strict=True):
            if counts[q] < sizes[q]:
                own[:] = recode[starts[q] :][own]
        kept = np.minimum(counts + 1, sizes) * (counts > 0)
        levels: dict[Name, list[str]] = {q: [""] * kept[q] for q in variables.tolist()}
        positions = np.repeat(np.cumsum(kept) - kept, sizes) + recode
        return replace(self.block, levels=levels, codes=codes), positions[columns]

    def take(self, columns: Array) -> Any:
        block, at = self.narrowed(columns)
        cells = (block.codes.T + (np.cumsum(block.sizes) - block.sizes)).ravel()
        starts = np.arange(len(block) + 1) * len(block.levels)
        shape = len(block), block.width
        return sparse.csr_array((np.ones(len(cells)), cells, starts), shape)[:, at]

    def gram(self, columns: Array, root: Array) -> Array:
        block, at = self.narrowed(columns)
        if block.sizes.mean() > FEW_LEVELS:
            return super().gram(columns, root)
        levels = np.concatenate([np.arange(size, dtype=block.codes.dtype) for size in block.sizes])
        indicators = np.repeat(block.codes, block.sizes, axis=0) == levels[:, None]
        return gram(indicators[at].view(np.uint8), root)

    def crossed_with(self, own: Array, other: Part, theirs: Array, shares: Array) -> Array:
        if not isinstance(other, Levels):
            return super().crossed_with(own, other, theirs, shares)
        (targets, at), block = other.narrowed(theirs), self.block
        if len(targets.levels) <= 2:  # a few of a variable's many levels concern few of the rows
            wanted = np.zeros(targets.width, bool)
            wanted[at] = True
            each = zip(np.cumsum(targets.sizes) - targets.sizes, targets.codes, strict=True)
            rows = np.flatnonzero(np.any([wanted[start:][codes] for start, codes in each], axis=0))
            targets, block, shares = targets.take(rows), block.take(rows), shares[rows]
        even = shares.min() == shares.max()
        table = burt_block(targets, block, None if even else shares).take(at, 0).take(own, 1).T
        return np.asarray(table * shares[0] if even else table)


@kernel
def _sparse_moments(cells: tuple[Array, Array, Array], shares: Array, sums: Array) -> None:
    """Of each column's stored cells: the count, the share, the mean and the squares about it."""
    starts, columns, data = cells
    for i in range(len(shares)):
        for cell in range(starts[i], starts[i + 1]):
            own = sums[columns[cell]]
            own[0] += 1.0
            own[1] += shares[i]
            own[2] += shares[i] * data[cell]
    for i in range(len(shares)):
        for cell in range(starts[i], starts[i + 1]):
            own = sums[columns[cell]]
            own[3] += shares[i] * (data[cell] - own[2]) ** 2


@kernel
def _sparse_product(
    cells: tuple[Array, Array, Array],
    first: int,
    last: int,
    transposed: bool,
    source: Array,
    out: Array,
) -> None:
    starts, columns, data = cells
    width = source.shape[1]
    for i in range(first, last):
        own, values = columns[starts[i] : starts[i + 1]], data[starts[i] : starts[i + 1]]
        for lane in range(0, width, LANES):
            row = i * width + lane
            for cell in range(len(own)):
                column = own[cell] * width + lane
                if transposed:
                    add_lanes(out, column, source, row, values[cell])
                else:
                    add_lanes(out, row, source, column, values[cell])
