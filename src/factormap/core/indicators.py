"""Products with the disjunctive table X of some categorical variables, which is never built.

The variables are stored as codes. Neighbours with few levels are *packed* into one code, the
number of their combination of levels, so that one memory access serves two or three of them. A
product is taken over the combinations, and then summed out to the levels that each is made of.
"""

from functools import cached_property
from math import isqrt

import numpy as np

from factormap.core.batch import Array, Block
from factormap.core.kernels.machine import LANES, add_lanes, aligned_zeros, in_lanes, kernel


class Indicators:
    """The disjunctive table of a block, packed into codes of at most `capacity` values."""

    def __init__(self, block: Block, capacity: int | None = None) -> None:
        sizes = block.sizes
        if capacity is None:
            capacity = min(1024, len(block) // 16)
        bounds, combinations = [], [capacity + 1]
        for variable, size in enumerate(sizes.tolist()):
            if combinations[-1] * size > capacity:
                bounds.append(variable)
                combinations.append(1)
            combinations[-1] *= size
        self._source = block.codes
        self._sizes = sizes
        self.width = int(sizes.sum())
        self.bounds = np.array([*bounds, len(sizes)], dtype=np.intp)
        self.starts = np.cumsum([0, *combinations[1:]], dtype=np.intp)
        depth = int(np.diff(self.bounds).max(initial=0))
        # For each combination, the columns of X that it sets; `width` pads the shorter packs.
        self.members = np.full((self.starts[-1], depth), self.width, dtype=np.intp)
        _list_members(sizes, self.bounds, self.starts, self.members)

    @classmethod
    def for_crossing(cls, block: Block, widest: int) -> Indicators:
        """Pack so that a two-way histogram stays in cache, and has fewer cells than rows."""
        rows = len(block)
        return cls(block, min(160, isqrt(rows // 4), rows // (4 * widest)))

    @cached_property
    def codes(self) -> Array:
        codes = np.empty((len(self.bounds) - 1, self._source.shape[1]), np.uint16)
        _pack(self._source, self._sizes, self.bounds, codes)
        return codes

    def times(self, vectors: Array, out: Array) -> None:
        """Write X @ vectors to `out`."""
        table = self._by_combination(vectors)
        # Enough rows at a time that a pack's table is used many times once it is in cache.
        scratch = aligned_zeros(256 if len(table) < 4096 else 4096, LANES)
        _look_up(self.codes, self.starts, 0, table, scratch, out)

    def _by_combination(self, vectors: Array) -> Array:
        return in_lanes(np.vstack([vectors, np.zeros(vectors.shape[1])])[self.members].sum(axis=1))

    def there_and_back(self, vectors: Array, weights: Array) -> Array:
        """Xᵀ diag(weights) X @ vectors, with the rows' values never leaving the cache."""
        table = self._by_combination(vectors)
        scratch, buffer = aligned_zeros(4096, LANES), aligned_zeros(4096, table.shape[1])
        sums = self.new_sums(table.shape[1])
        for first in range(0, len(weights), len(buffer)):
            values = buffer[: len(weights) - first]
            _look_up(self.codes, self.starts, first, table, scratch, values)
            values *= weights[first : first + len(values), None]
            self.accumulate(sums, values, first)
        return self.by_level(sums)[:, : vectors.shape[1]]

    def new_sums(self, count: int) -> Array:
        return aligned_zeros(self.starts[-1], count)

    def accumulate(self, sums: Array, values: Array, first_row: int = 0) -> None:
        """Add rows of `values` to the `sums` of their combinations."""
        if sums.size:
            _scatter(self.codes, self.starts, first_row, np.ascontiguousarray(values), sums)

    def by_level(self, sums: Array) -> Array:
        """From accumulated sums, Xᵀ @ values."""
        totals = np.zeros((self.width + 1, sums.shape[1]))
        _sum_out(self.members, sums, totals)
        return totals[:-1]

    def totals(self, weights: Array | None) -> Array:
        """The weight of each level."""
        sums = self.new_sums(1)
        _tally(self.codes, self.starts, weights, sums)
        return self.by_level(sums)[:, 0]

    def cross(self, other: Indicators, weights: Array | None) -> Array:
        """Xᵀ diag(weights) Y, where Y is `other`."""
        out = np.zeros((self.width + 1, other.width + 1))
        if self.width and other.width:
            scratch = np.empty(np.diff(self.starts).max() * np.diff(other.starts).max())
            left = (self.codes, self.starts, self.members)
            right = (other.codes, other.starts, other.members)
            _cross(left, right, other is self, weights, scratch, out)
        return out[:-1, :-1]


@kernel
def _list_members(sizes: Array, bounds: Array, starts: Array, members: Array) -> None:
    first = 0
    for pack in range(len(bounds) - 1):
        stride = 1
        for variable in range(bounds[pack], bounds[pack + 1]):
            for code in range(starts[pack + 1] - starts[pack]):
                level = code // stride % sizes[variable]
                members[starts[pack] + code, variable - bounds[pack]] = first + level
            stride *= sizes[variable]
            first += sizes[variable]


@kernel
def _pack(source: Array, sizes: Array, bounds: Array, codes: Array) -> None:
    for pack in range(len(bounds) - 1):
        packed, first = codes[pack], source[bounds[pack]]
        for i in range(len(packed)):
            packed[i] = first[i]
        stride = sizes[bounds[pack]]
        for variable in range(bounds[pack] + 1, bounds[pack + 1]):
            added, factor = source[variable], np.uint16(stride)
            for i in range(len(packed)):
                packed[i] += factor * added[i]
            stride *= sizes[variable]


@kernel
def _look_up(
    codes: Array, starts: Array, first_row: int, table: Array, sums: Array, out: Array
) -> None:
    rows, count = out.shape
    width = table.shape[1]
    for first in range(0, rows, len(sums)):
        height = min(len(sums), rows - first)
        for lane in range(0, count, LANES):
            sums[:] = 0.0
            for pack in range(len(codes)):
                packed, start = codes[pack, first_row + first :], starts[pack] * width + lane
                for i in range(height):
                    add_lanes(sums, i * LANES, table, start + packed[i] * width, 1.0)
            for j in range(min(LANES, count - lane)):
                column = out[first:, lane + j]
                for i in range(height):
                    column[i] = sums[i, j]


@kernel
def _scatter(codes: Array, starts: Array, first_row: int, values: Array, sums: Array) -> None:
    rows, width = values.shape
    whole = width - width % LANES
    for pack in range(len(codes)):
        packed, own = codes[pack, first_row:], sums[starts[pack] :]
        for lane in range(0, whole, LANES):
            for i in range(rows):
                add_lanes(own, packed[i] * width + lane, values, i * width + lane, 1.0)
        for j in range(width - whole):
            into, column = own[:, whole + j], values[:, whole + j]
            for i in range(rows):
                into[packed[i]] += column[i]


@kernel
def _sum_out(members: Array, sums: Array, totals: Array) -> None:
    for code in range(len(members)):
        for member in members[code]:
            for j in range(sums.shape[1]):
                totals[member, j] += sums[code, j]


@kernel
def _tally(codes: Array, starts: Array, weights: Array | None, sums: Array) -> None:
    for pack in range(len(codes)):
        packed, own = codes[pack], sums[starts[pack] :]
        for i in range(len(packed)):
            own[packed[i], 0] += 1.0 if weights is None else weights[i]


@kernel
def _cross(
    left: tuple[Array, Array, Array],
    right: tuple[Array, Array, Array],
    symmetric: bool,
    weights: Array | None,
    scratch: Array,
    out: Array,
) -> None:
    for a in range(len(left[0])):
        rows, row_members = left[0][a], left[2][left[1][a] : left[1][a + 1]]
        for b in range(a if symmetric else 0, len(right[0])):
            columns, members = right[0][b], right[2][right[1][b] : right[1][b + 1]]
            width = np.uint64(len(members))
            scratch[: len(row_members) * len(members)] = 0.0
            for i in range(len(rows)):
                scratch[rows[i] * width + columns[i]] += 1.0 if weights is None else weights[i]
            _spread(scratch, row_members, members, symmetric and a != b, out)


@kernel
def _spread(histogram: Array, rows: Array, columns: Array, mirror: bool, out: Array) -> None:
    """Add a histogram of two packs to the cells of their levels, one side after the other."""
    width, first, last = len(columns), rows[0, 0], rows[-1, 0]
    for member in rows[-1]:
        if member < len(out) - 1:
            last = member
    half = np.zeros((last - first + 1, width))
    for code in range(len(rows)):
        line = histogram[code * width :]
        for member in rows[code]:
            if member <= last:
                into = half[member - first]
                for j in range(width):
                    into[j] += line[j]
    for level in range(first, last + 1):
        for code in range(width):
            for member in columns[code]:
                out[level, member] += half[level - first, code]
                if mirror:
                    out[member, level] += half[level - first, code]
