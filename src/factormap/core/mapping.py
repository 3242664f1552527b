"""Linear maps of a table's columns, and the covariances of what they give."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from factormap.core import solver
from factormap.core.batch import Array, Name
from factormap.core.covariance import Covariance, Spectrum
from factormap.core.moments import MOST_CROSSED
from factormap.core.rows import FEW
from factormap.errors import DataError


@dataclass(frozen=True)
class LinearMap:
    """From some columns X to W · `matrix`, plus X itself if it `keeps` them."""

    columns: Array
    """The positions of W."""
    matrix: Array
    keeps: bool

    def pulled_back(self, own: Array, coefficients: Array) -> tuple[Array, Array]:
        """A combination of the mapped columns, as one of the table's: positions, coefficients."""
        through = self.matrix @ coefficients
        if not self.keeps:
            return self.columns, through
        return np.append(own, self.columns), np.vstack([coefficients, through])


class MappedCovariance(Covariance):
    """The covariances of a table in which some columns are replaced by their images.

    Every call takes all of those as its `columns`. The margins stay those of the table.
    """

    def __init__(self, table: Covariance, mapping: LinearMap) -> None:
        self.margins, self._table, self._map = table.margins, table, mapping

    def block(self, columns: Array, targets: Array) -> Array:
        """The covariances of the images with columns of the table as it was."""
        block = self._map.matrix.T @ self._table.block(self._map.columns, targets)
        return np.asarray(block + self._table.block(columns, targets) if self._map.keeps else block)

    def times(self, columns: Array, coefficients: Array, targets: Array | None = None) -> Array:
        return self._table.times(*self._map.pulled_back(columns, coefficients), targets)

    def where_present(
        self, columns: Array, coefficients: Array, names: list[Name]
    ) -> Iterator[Array]:
        return self._table.where_present(*self._map.pulled_back(columns, coefficients), names)

    def norms(self, columns: Array, root: Array, targets: Array) -> Array:
        slabs = np.array_split(targets, -(-len(targets) * len(columns) // 2**21))
        return np.concatenate([self._norms_by_block(columns, root, slab) for slab in slabs])

    def _own_times(self, columns: Array, coefficients: Array) -> Array:
        products = self.times(columns, coefficients)
        found = self._map.matrix.T @ products[self._map.columns]
        return np.asarray(found + products[columns] if self._map.keeps else found)

    def _square(self, columns: Array) -> Array:
        square = self.block(columns, self._map.columns) @ self._map.matrix
        return np.asarray(square + self.block(columns, columns) if self._map.keeps else square)

    def spectrum(self, columns: Array, root: Array, noise: Array, count: int | None) -> Spectrum:
        through, matrix = self._map.columns, self._map.matrix
        if not self._map.keeps:
            return self._by_factor(root, noise[columns] * root**2)
        noise, rows = noise.copy(), self.margins.sample.rows
        noise[columns] += noise[through] @ matrix**2  # what is subtracted brings its own rounding
        left = self.margins.variance[columns] + (matrix * self._table.block(through, columns)).sum(
            0
        )
        if not (left > noise[columns]).any():
            return Spectrum(np.empty(0), np.empty((len(columns), 0)))
        if len(columns) <= (FEW if count else MOST_CROSSED):
            return super().spectrum(columns, root, noise, count)
        if count is None and rows > FEW:
            raise DataError(
                f"{len(columns):,} columns have too many axes to keep them all. Give a number in "
                "`n_components`."
            )
        return self._by_lanczos(columns, root, noise, count or rows)

    def _by_factor(self, root: Array, noise: Array) -> Spectrum:
        """With W's covariances as L Lᵀ, the images have the factor Mᵀ L, however many they are."""
        own = self._table.block(self._map.columns, self._map.columns)
        factor = (self._map.matrix * root).T @ solver.cholesky(own, solver.EPSILON * own.diagonal())
        if solver.graded(np.square(factor).sum(axis=1), noise):
            values, vectors = solver.of_factor(factor)
        else:
            vectors, roots, _ = np.linalg.svd(factor, full_matrices=False)
            values = roots**2
        real = values > noise @ vectors**2
        return Spectrum(values[real], vectors[:, real])
