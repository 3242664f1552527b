"""Supplementary numbers with gaps, when the moments cannot keep the rows that lack them."""

import operator
from collections.abc import Iterator
from functools import partial

import numpy as np

from factormap.core import own_rows
from factormap.core.batch import Array, Name
from factormap.core.covariance import MomentCovariance
from factormap.core.moments import MOST_ABSENT, Moments
from factormap.core.projection import Projection
from factormap.data.coder import Coder
from factormap.data.table import Chunk, Table
from factormap.engines.folding import fold


class RereadCovariance(MomentCovariance):
    """The covariances of a table that can be read again, once its axes are known."""

    def __init__(self, moments: Moments, table: Table, coder: Coder) -> None:
        super().__init__(moments)
        self._table, self._coder = table, coder

    def where_present(
        self, columns: Array, coefficients: Array, names: list[Name]
    ) -> Iterator[Array]:
        if not self.moments.lost(names):
            yield from super().where_present(columns, coefficients, names)
            return
        projection = Projection(self.margins, columns, coefficients, np.zeros(len(columns)))
        step = max(1, MOST_ABSENT // (1 + projection.count) ** 2)  # one pass, unless axes abound
        for start in range(0, len(names), step):
            function = partial(_products, self._coder, projection, names[start : start + step])
            found = fold(self._table, self._coder.names, function, operator.add)
            assert found is not None
            yield from map(own_rows.covariances, found)


def _products(coder: Coder, projection: Projection, names: list[Name], chunk: Chunk) -> Array:
    batch = coder.batch(chunk)
    coordinates = np.empty((len(batch), projection.count))
    projection(batch.crossed, coordinates)
    weights = 1.0 if batch.weights is None else batch.weights
    return np.array([own_rows.products(coordinates, weights * ~batch.lacks(n)) for n in names])
