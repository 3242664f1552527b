"""What a method may ask about the columns of its table, however the table is held."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from factormap.core import own_rows
from factormap.core.batch import Array, Key, Name
from factormap.core.design_effects import effect, link_effect
from factormap.core.kernels.products import transposed_times
from factormap.core.lanczos import Solver, leading, leading_if_plain
from factormap.core.moments import Moments, Sample
from factormap.core.solver import EPSILON, decompose, graded
from factormap.core.threads import one_blas_thread

SMALL_MATRIX = 500
"""Up to this many columns, every eigenvalue costs no more than the first few."""
MOST_DENSE = 3000
"""The largest covariance matrix of which every eigenvalue is taken."""


@dataclass(frozen=True)
class Margins:
    """Each column on its own. Variances have divisor Σw, with gaps filled by the mean."""

    sample: Sample
    keys: list[Key]
    shift: Array
    centre: Array
    """The mean minus the shift. Kept apart, the two hold more digits than their sum."""
    variance: Array
    tallies: Array
    effects: Array | None = None
    """With unequal survey weights, each column's row effect, and under it its link effect.

    A number's rows are those in which it is present, and its link effect is within them.
    """

    def with_effects(self, squared: Moments | None) -> Margins:
        """From the sums of some columns under the squared weights."""
        if squared is None or self.sample.even:
            return self
        at = np.array([self.position[key] for key in squared.keys], dtype=np.intp)
        numbers, (gappy, flags) = self.is_number[at], squared.flags
        shares = np.where(numbers, 1.0, self.centre[at])
        shares[gappy] -= shares[flags]
        held = np.where(numbers, squared.observed(), squared.sums) / squared.sample.weight
        centred = squared.moved((squared.shift - self.shift[at]) - self.centre[at])
        spread = effect(centred.squares / squared.sample.weight, self.variance[at])
        effects, rows = np.ones((2, len(self.keys))), effect(held, shares)
        effects[:, at] = rows, np.where(numbers, spread / rows, link_effect(shares, held))
        return replace(self, effects=effects)

    @property
    def row_effects(self) -> Array:
        return np.ones(len(self.keys)) if self.effects is None else np.asarray(self.effects[0])

    @property
    def link_effects(self) -> Array:
        return np.ones(len(self.keys)) if self.effects is None else np.asarray(self.effects[1])

    @property
    def mean(self) -> Array:
        return np.asarray(self.shift + self.centre)

    @cached_property
    def position(self) -> dict[Key, int]:
        return {key: j for j, key in enumerate(self.keys)}

    @cached_property
    def is_number(self) -> Array:
        return np.array([level is None for _, level in self.keys], dtype=bool)

    def label(self, column: int) -> tuple[str, str]:
        """What a column sorts by, where the axes need an order that no input can change."""
        name, level = self.keys[column]
        return str(name), level or ""

    def rounding(self, single: list[Name]) -> Array:
        """The variance that comes from storing each number, in float32 for those in `single`."""
        step = np.where(self.is_number, 4 * EPSILON, 0.0)
        step[[self.position[name, None] for name in single]] = np.finfo(np.float32).eps / 2
        return np.asarray((step * self.mean) ** 2 + step**2 * self.variance)

    def noise(self, single: list[Name]) -> Array:
        """The variance that storing and summing could give each column.

        An indicator's sums are not centred, and add the same weights over and over.
        """
        squares = 1e-13 * self.variance + 1e-14 * self.centre**2
        summing = np.where(self.is_number, squares, 1e-10 * np.abs(self.centre))
        return np.asarray(self.rounding(single) + summing)


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues, largest first, and the vectors of at least the axes that were asked for."""

    values: Array
    vectors: Array
    complete: bool = True
    """Whether `values` holds every non-null eigenvalue."""


class Covariance(ABC):
    """The covariances C of a table's columns. `columns` are positions of crossed columns."""

    margins: Margins

    @abstractmethod
    def block(self, columns: Array, targets: Array) -> Array:
        """C[columns, targets]."""

    @abstractmethod
    def times(self, columns: Array, coefficients: Array, targets: Array | None = None) -> Array:
        """C[targets, columns] @ coefficients: the covariances of columns with some combinations."""

    @abstractmethod
    def where_present(
        self, columns: Array, coefficients: Array, names: list[Name]
    ) -> Iterator[Array]:
        """For each of some numbers with gaps, the combinations' covariances on its own rows."""

    def spectrum(self, columns: Array, root: Array, noise: Array, count: int | None) -> Spectrum:
        """The eigenproblem of the `columns`, each multiplied by its `root`."""
        matrix, noise = self._square(columns), noise[columns] * root**2
        matrix *= root
        matrix *= root[:, None]
        return Spectrum(*decompose(matrix, noise, count))

    def _square(self, columns: Array) -> Array:
        return self.block(columns, columns)

    def _by_lanczos(self, columns: Array, root: Array, noise: Array, count: int) -> Spectrum:
        spectrum = self._iterated(leading, columns, root, noise, count)
        assert spectrum is not None
        return spectrum

    def _iterated(
        self, solver: Solver, columns: Array, root: Array, noise: Array, count: int
    ) -> Spectrum | None:
        unit = (self.margins.variance[columns] * root**2).max() or 1.0  # keeps squares in range
        scale = root[:, None] / np.sqrt(unit)

        def operator(block: Array) -> Array:
            return np.asarray(self._own_times(columns, block * scale) * scale)

        labels = [self.margins.label(j) for j in columns.tolist()]
        order = np.array(sorted(range(len(labels)), key=labels.__getitem__))
        with (
            one_blas_thread()
        ):  # its products are small, and on a busy machine threads lose tenfold
            found = solver(operator, order, noise[columns] * root**2 / unit, count)
        return found and Spectrum(found.values * unit, found.vectors, len(found.values) < count)

    def _own_times(self, columns: Array, coefficients: Array) -> Array:
        return self.times(columns, coefficients, columns)

    @abstractmethod
    def norms(self, columns: Array, root: Array, targets: Array) -> Array:
        """For each target, Σ (root · covariance)² over the `columns`."""

    def _norms_by_block(self, columns: Array, root: Array, targets: Array) -> Array:
        block = self.block(columns, targets)
        return np.asarray(root**2 @ np.square(block, out=block))

    def overlaps(self, groups: list[tuple[Array, Array]]) -> Array:
        """For each two groups of (columns, roots), the sum of their squared covariances."""
        return np.array(
            [[theirs**2 @ self.norms(*group, at) for at, theirs in groups] for group in groups]
        )


class MomentCovariance(Covariance):
    """Covariances read from the moments."""

    def __init__(self, moments: Moments) -> None:
        self.moments = moments
        weight, observed = moments.sample.weight, moments.observed()
        offset = np.divide(moments.sums, observed, np.zeros(len(observed)), where=observed > 0)
        self._centred = centred = moments.moved(-offset)
        self._means = centred.sums / weight
        variance = np.maximum(centred.squares / weight - self._means**2, 0.0)
        self.margins = Margins(
            moments.sample,
            moments.keys,
            moments.shift,
            offset + self._means,
            variance,
            moments.tallies,
        ).with_effects(moments.squared)

    def block(self, columns: Array, targets: Array) -> Array:
        block = self._centred.cross[columns].take(targets, axis=1)
        block /= self.margins.sample.weight
        block -= np.outer(self._means[columns], self._means[targets])
        return np.asarray(block)

    def times(self, columns: Array, coefficients: Array, targets: Array | None = None) -> Array:
        targets = np.arange(len(self._means)) if targets is None else targets
        cross = self._centred.cross
        if targets.max(initial=0) < len(cross):  # symmetric, and read faster along its rows
            cross = cross[:, : len(cross)].T
        products = transposed_times(cross, self._spread(columns, coefficients))[targets]
        means = self._means[targets, None] * (self._means[columns] @ coefficients)
        return np.asarray(products / self.margins.sample.weight - means)

    def spectrum(self, columns: Array, root: Array, noise: Array, count: int | None) -> Spectrum:
        """Of a large matrix only the first axes are taken: the moments can give the rest later."""
        if count is None or len(columns) <= max(SMALL_MATRIX, 40 * count):
            return super().spectrum(columns, root, noise, count)
        if len(columns) > MOST_DENSE:
            return self._by_lanczos(columns, root, noise, count)
        plain = None
        if not graded(self.margins.variance[columns] * root**2, noise[columns] * root**2):
            plain = self._iterated(leading_if_plain, columns, root, noise, count)
        return plain or super().spectrum(columns, root, noise, count)

    def eigenvalues(self, columns: Array, root: Array, noise: Array) -> Array | None:
        """All that are not null, unless the columns are too many."""
        if len(columns) > MOST_DENSE:
            return None
        return super().spectrum(columns, root, noise, 1).values

    def norms(self, columns: Array, root: Array, targets: Array) -> Array:
        totals, step = np.zeros(len(targets)), max(8, 2**16 // len(self._means))
        for start in range(0, len(columns), step):  # a slab at a time stays in cache
            slab = slice(start, start + step)
            totals += self._norms_by_block(columns[slab], root[slab], targets)
        return totals

    def where_present(
        self, columns: Array, coefficients: Array, names: list[Name]
    ) -> Iterator[Array]:
        margins, whole = self.margins, self._centred.require_absent(names)
        crossed, spread = len(whole.cross), self._spread(columns, coefficients)

        def products(moments: Moments) -> Array:
            sums = moments.sums[None, :crossed] @ spread
            squares = spread.T @ (moments.cross[:, :crossed] @ spread)
            return np.block([[np.array(moments.sample.weight), sums], [sums.T, squares]])

        totals = products(whole)
        for name in names:
            lacking = whole.absent[name].aligned(margins.keys[:crossed], crossed)
            by = (lacking.shift - margins.shift[:crossed]) - margins.centre[:crossed]
            yield own_rows.covariances(totals - products(lacking.moved(by)))

    def _spread(self, columns: Array, coefficients: Array) -> Array:
        spread = np.zeros((len(self._centred.cross), coefficients.shape[1]))
        spread[columns] = coefficients
        return spread
