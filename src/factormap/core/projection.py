"""Row coordinates: a sum of looked-up vectors plus a matrix product, for each row on its own."""

from dataclasses import dataclass, field, replace

import numpy as np

from factormap.core.batch import Array, Block, Key, Name, spans
from factormap.core.covariance import Margins
from factormap.core.indicators import Indicators


@dataclass
class Surprises:
    """What a projection had to make up for: gaps in numbers, and levels that it has never seen."""

    filled: dict[Name, int] = field(default_factory=dict)
    unknown: dict[Key, int] = field(default_factory=dict)

    def absorb(self, other: "Surprises") -> None:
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
            if block.names != self.numbers:
                at = [block.names.index(name) for name in self.numbers]
                block = replace(block, names=self.numbers, numbers=block.numbers[:, at])
            with np.errstate(invalid="ignore"):
                self._multiply(block, out, surprises)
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
