"""Row coordinates: a sum of looked-up vectors plus a matrix product, for each row on its own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from factormap.core.batch import MISSING, Array, Block, Key, Name, spans
from factormap.core.covariance import Margins
from factormap.core.imputation import Imputer
from factormap.core.indicators import Indicators
from factormap.core.mapping import LinearMap
from factormap.core.parts import FAR, shifted_sparse
from factormap.core.solver import EPSILON


@dataclass
class Surprises:
    """What a projection had to make up for: gaps in numbers, and levels that it has never seen."""

    filled: dict[Name, int] = field(default_factory=dict)
    unknown: dict[Key, int] = field(default_factory=dict)
    empty_rows: int = 0
    unfitted: dict[Key, None] = field(default_factory=dict)
    """The gaps and new levels of explanatory and given columns, which nothing can make up for."""

    def absorb(self, other: Surprises) -> None:
        self.empty_rows += other.empty_rows
        self.unfitted |= other.unfitted
        for name, count in other.filled.items():
            self.filled[name] = self.filled.get(name, 0) + count
        for key, count in other.unknown.items():
            self.unknown[key] = self.unknown.get(key, 0) + count


class Projection:
    """The map from a row x to (x − mean) @ coefficients, and to Σ metric · (x − mean)².

    Only `columns` take part. The indicator of any other level is left out, but its variable is
    still centred, which is what makes that level passive. A gap in a number takes the mean.
    """

    def __init__(self, margins: Margins, columns: Array, coefficients: Array, metric: Array):
        numeric = margins.is_number[columns]
        numbers, levels = columns[numeric], columns[~numeric]
        self.numbers = [margins.keys[j][0] for j in numbers.tolist()]
        self.categoricals = list(dict.fromkeys(margins.keys[j][0] for j in levels.tolist()))
        self.count: int = coefficients.shape[1]
        self._shift, self._centre = margins.shift[numbers], margins.centre[numbers]
        self._coefficients, self._metric = coefficients[numeric], metric[numeric]
        self._far = margins.mean[numbers] ** 2 > FAR * margins.variance[numbers]
        self._origin = self._centre @ self._coefficients

        # A level's vector ends with its share of the distance: (z − p)² = p² + z (1 − 2p).
        shares, weights = margins.centre[levels], metric[~numeric]
        self._vectors = np.zeros((len(levels) + 1, self.count + 1))
        self._vectors[:-1] = np.column_stack([coefficients[~numeric], weights * (1 - 2 * shares)])
        self._constant = np.append(-shares @ coefficients[~numeric], weights @ shares**2)
        self._rows = dict.fromkeys(
            (margins.keys[j] for j in np.flatnonzero(~margins.is_number)), -1
        )
        self._rows.update({margins.keys[j]: row for row, j in enumerate(levels.tolist())})

    def __call__(self, block: Block, out: Array) -> Surprises:
        """Write the coordinates to `out`; and the squared distances, if it has one more column."""
        surprises = Surprises()
        if block.levels and len(block):
            self._look_up(block, out, surprises)
        else:
            out[:] = 0.0
        if self.numbers:
            numbers = block if block.names == self.numbers else block.select(self.numbers)
            with np.errstate(invalid="ignore", over="ignore"):
                if sparse.issparse(numbers.numbers):
                    self._multiply_sparse(numbers.numbers, out)
                else:
                    self._multiply(numbers, out, surprises)
        return surprises

    def _look_up(self, block: Block, out: Array, surprises: Surprises) -> None:
        keys = block.indicators
        rows = [self._rows.get(key, -1) for key in keys]
        vectors = self._vectors[rows]
        vectors[: block.sizes[0]] += self._constant  # every row takes exactly one of these
        indicators = Indicators(block)
        indicators.times(vectors[:, : out.shape[1]], out)
        if unknown := [j for j, key in enumerate(keys) if key not in self._rows]:
            tallies = indicators.totals(None)
            surprises.unknown = {keys[j]: int(tallies[j]) for j in unknown if tallies[j]}

    def _multiply_sparse(self, numbers: Any, out: Array) -> None:
        mean = self._shift + self._centre
        if (far := self._far).any():
            numbers = shifted_sparse(numbers, self._shift * far)
            mean = np.where(far, self._centre, mean)
        out[:, : self.count] += numbers @ self._coefficients - mean @ self._coefficients
        if out.shape[1] > self.count:
            squares = numbers.astype(float).power(2) @ self._metric + mean**2 @ self._metric
            out[:, -1] += squares - 2 * (numbers @ (mean * self._metric))

    def _multiply(self, block: Block, out: Array, surprises: Surprises) -> None:
        gaps = None
        for rows in spans(len(block), len(block.names)):
            shifted = block.numbers[rows] - self._shift
            product = shifted @ self._coefficients
            if not np.isfinite(product).all():
                gaps = block.gaps() if gaps is None else gaps
                np.copyto(shifted, self._centre, where=gaps[rows])
                product = shifted @ self._coefficients
            product -= self._origin
            out[rows, : self.count] += product
            if out.shape[1] > self.count:
                shifted -= self._centre
                out[rows, -1] += np.square(shifted, out=shifted) @ self._metric
        if gaps is not None:
            counts = gaps.sum(axis=0)
            surprises.filled = {block.names[j]: int(counts[j]) for j in np.flatnonzero(counts)}


class ImputingProjection(Projection):
    """A projection that first completes each row with gaps."""

    def __init__(
        self, margins: Margins, columns: Array, coefficients: Array, metric: Array, imputer: Imputer
    ) -> None:
        super().__init__(margins, columns, coefficients, metric)
        position = {key: j for j, key in enumerate(imputer.keys)}
        self._at = np.array([position[margins.keys[j]] for j in columns.tolist()])
        self._means = (margins.shift[columns] - imputer.shift[self._at]) + margins.centre[columns]
        self._imputer, self._all_coefficients, self._all_metric = imputer, coefficients, metric

    def __call__(self, block: Block, out: Array) -> Surprises:
        surprises = super().__call__(block, out)
        surprises.unknown = {key: n for key, n in surprises.unknown.items() if key[1] != MISSING}
        if masks := block.missing():
            surprises.filled = {name: int(mask.sum()) for name, mask in masks.items()}
            incomplete = np.flatnonzero(np.logical_or.reduce(list(masks.values())))
            for span in spans(len(incomplete), len(self._at)):
                rows = incomplete[span]
                centred = self._imputer.complete(block.take(rows))[:, self._at] - self._means
                out[rows, : self.count] = centred @ self._all_coefficients
                if out.shape[1] > self.count:
                    out[rows, -1] = centred**2 @ self._all_metric
        return surprises


class ResidualProjection:
    """The projection of what a linear map leaves of each row: x + w M.

    The map moves a row only within the span U of M's rows. So the squared distance is that of x,
    with its part in U replaced by the moved one, and takes no more than some further coordinates.
    """

    def __init__(
        self,
        project: Callable[[Array], Projection],
        margins: Margins,
        mapping: LinearMap,
        coefficients: Array,
        root: Array,
    ) -> None:
        span = np.linalg.qr((mapping.matrix * root).T).Q * root[:, None]
        no_distance = np.zeros(len(mapping.columns))
        self._pairs = [
            (project(own), Projection(margins, mapping.columns, mapping.matrix @ own, no_distance))
            for own in (coefficients, np.hstack([coefficients, span]))
        ]
        own, shift = self._pairs[0]
        self.count = own.count
        self.numbers = own.numbers + shift.numbers
        self.categoricals = own.categoricals + shift.categoricals

    def __call__(self, block: Block, out: Array) -> Surprises:
        distances, count = out.shape[1] > self.count, self.count
        own, shift = self._pairs[distances]
        values, moves = (
            np.empty((len(block), own.count + distances)),
            np.empty((len(block), own.count)),
        )
        surprises: Surprises = own(block, values)
        shift(block, moves)
        out[:, :count] = values[:, :count] + moves[:, :count]
        if distances:
            before, moved = values[:, count:-1], moves[:, count:]
            left = values[:, -1] + np.einsum("ij,ij->i", 2 * before + moved, moved)
            # A row that is its own fit, as in a class of one, keeps only that sum's rounding.
            out[:, -1] = np.where(left > 64 * EPSILON * values[:, -1], left, 0.0)
        return surprises


type AnyProjection = Projection | ResidualProjection
