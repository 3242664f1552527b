"""Covariances of a table too wide for its moments, taken from the rows as they are needed.

The eigenproblem goes by shape: the columns' covariance matrix when they are few, the rows' Gram
matrix when those are few, and Lanczos on an implicit operator when both are many.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import sparse

from factormap.core import own_rows, solver
from factormap.core.batch import MISSING, Array, Batch, Name
from factormap.core.covariance import Covariance, Margins, Spectrum
from factormap.core.moments import MOST_CROSSED, Sample, under_squared_weights
from factormap.core.parts import Dense, Levels, Part, Sparse
from factormap.core.threads import in_threads
from factormap.errors import DataError

FEW = 1500
"""Up to this many rows or columns, their matrix is cheaper than Lanczos."""
SLAB_CELLS = 2**21


class RowCovariance(Covariance):
    def __init__(self, sample: Sample, shares: Array, parts: list[Part]) -> None:
        self.shares, self.parts = shares, parts
        self._starts = np.cumsum([0, *(len(part.keys) for part in parts)])
        vectors = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("shift", "centre", "variance", "tallies")
        )
        self.margins = Margins(sample, [key for part in parts for key in part.keys], *vectors)

    @classmethod
    def of(cls, batch: Batch, survey: bool = False) -> RowCovariance:
        """`survey` asks for the design effects of the weights."""
        sample = Sample.of(batch)
        shares = (np.ones(len(batch)) if batch.weights is None else batch.weights) / sample.weight
        parts: list[Part | None] = []
        for block in batch.crossed, batch.others:
            if sparse.issparse(block.numbers):
                parts.append(Sparse([(name, None) for name in block.names], block.numbers, shares))
            elif block.names:
                parts += Dense.of(block, shares)
            if block.levels:
                parts.append(Levels(block.compacted(), shares))
        covariance = cls(sample, shares, [part for part in parts if part is not None])
        if survey:
            covariance.margins = covariance.margins.with_effects(under_squared_weights(batch))
        return covariance

    def _split(self, columns: Array) -> Iterator[tuple[Part, Array, Array]]:
        """Each part that holds some `columns`, with their places in that list and in the part."""
        owners = np.searchsorted(self._starts, columns, "right") - 1
        for owner in np.flatnonzero(np.bincount(owners)):
            at = np.flatnonzero(owners == owner)
            yield self.parts[owner], at, columns[at] - self._starts[owner]

    def combine(self, columns: Array, coefficients: Array) -> Array:
        """The rows' values on some combinations of the centred `columns`."""
        values = reduce(
            np.add,
            (
                part.times(part.spread(own, coefficients[at]))
                for part, at, own in self._split(columns)
            ),
        )
        values -= self.margins.centre[columns] @ coefficients
        return values

    def _transposed(self, columns: Array, values: Array) -> Array:
        """The centred `columns`, transposed, times `values`."""
        out = np.empty((len(columns), values.shape[1]))
        for part, at, own in self._split(columns):
            out[at] = part.transposed_times(values)[own]
        out -= np.outer(self.margins.centre[columns], np.ones(len(values)) @ values)
        return out

    def _own_times(self, columns: Array, coefficients: Array) -> Array:
        (part, _, own), *others = self._split(columns)
        if others:
            return super()._own_times(columns, coefficients)
        return part.there_and_back(part.spread(own, coefficients), self.shares)[own]

    def times(self, columns: Array, coefficients: Array, targets: Array | None = None) -> Array:
        values = self.combine(columns, coefficients)
        values *= self.shares[:, None]
        return self._transposed(np.arange(self._starts[-1]) if targets is None else targets, values)

    def block(self, columns: Array, targets: Array) -> Array:
        out, centre = np.empty((len(columns), len(targets))), self.margins.centre
        for other, to, theirs in self._split(targets):
            for part, at, own in self._split(columns):
                out[np.ix_(at, to)] = part.crossed_with(own, other, theirs, self.shares)
        out -= np.outer(centre[columns], centre[targets])
        return out

    def norms(self, columns: Array, root: Array, targets: Array) -> Array:
        """A slab of targets at a time."""
        if len(self.shares) <= min(FEW, len(columns), len(targets)):
            roots, height = np.sqrt(self.shares), len(self.shares)
            of_slab = partial(
                self._norms_by_gram, self._gram(columns, root) * np.outer(roots, roots)
            )
        else:
            of_slab, height = partial(self._norms_by_block, columns, root), len(columns)
        slabs = min(len(targets), -(-len(targets) * height // SLAB_CELLS))
        return np.concatenate(in_threads(of_slab, np.array_split(targets, slabs)))

    def _norms_by_gram(self, gram: Array, targets: Array) -> Array:
        """A column z has the norm zᵀ G z, where G weighs each of two rows by its whole share."""
        norms = np.empty(len(targets))
        for part, at, own in self._split(targets):
            z = part.take(own).T
            norms[at] = (z * (z @ gram)).sum(axis=1)
        return np.maximum(norms, 0.0)

    def overlaps(self, groups: list[tuple[Array, Array]]) -> Array:
        if len(self.shares) > min(FEW, sum(len(at) for at, _ in groups)):
            return super().overlaps(groups)
        grams = np.array([self._gram(*group).ravel() for group in groups])
        return np.asarray(grams @ grams.T)

    def where_present(
        self, columns: Array, coefficients: Array, names: list[Name]
    ) -> Iterator[Array]:
        values = self.combine(columns, coefficients)
        for name in names:
            ((part, _, own),) = self._split(np.array([self.margins.position[name, MISSING]]))
            shares = self.shares * (1 - part.take(own).toarray()[:, 0])
            yield own_rows.covariances(own_rows.products(values, shares))

    def spectrum(self, columns: Array, root: Array, noise: Array, count: int | None) -> Spectrum:
        rows, width = len(self.shares), len(columns)
        few = FEW if count is not None and count < 200 else MOST_CROSSED
        if width <= min(rows, few):
            return super().spectrum(columns, root, noise, count)
        if rows <= few:
            return self._by_gram(columns, root, noise[columns] * root**2, count)
        if count is None:
            raise DataError(
                f"A table of {rows:,} rows and {width:,} columns has too many axes to keep them "
                "all. Give a number in `n_components`."
            )
        return self._by_lanczos(columns, root, noise, count)

    def _gram(self, columns: Array, root: Array) -> Array:
        """The scalar products of the centred rows, each multiplied by the root of its share."""
        total: Any = 0.0
        for part, at, own in self._split(columns):
            total = total + part.gram(own, root[at])
        total -= self.shares @ total
        total -= (total @ self.shares)[:, None]
        return np.asarray(total * np.sqrt(np.outer(self.shares, self.shares)))

    def _by_gram(self, columns: Array, root: Array, noise: Array, count: int | None) -> Spectrum:
        roots, variances = np.sqrt(self.shares)[:, None], self.margins.variance[columns] * root**2
        # Rounding in the products, and in the centring that follows them, falls on every axis.
        squares = variances + (self.margins.centre[columns] * root) ** 2
        floor = np.full(len(roots), noise.max() + 64 * solver.EPSILON * squares.sum())
        values, vectors = solver.decompose(
            self._gram(columns, root), floor, count, by_columns=False
        )
        if not values.size:
            return Spectrum(values, np.empty((len(columns), 0)))
        lost = len(values) < len(roots) - 1 or values[-1] * solver.GRADED < values[0]
        if lost and solver.graded(variances, noise):
            factor = self._transposed(columns, np.diagflat(roots)) * root[:, None]
            values, vectors = solver.of_factor(factor)
            real = values > noise @ vectors**2
            return Spectrum(values[real], vectors[:, real])
        vectors = self._transposed(columns, vectors * roots) * root[:, None]
        return Spectrum(values, vectors / np.linalg.norm(vectors, axis=0))
