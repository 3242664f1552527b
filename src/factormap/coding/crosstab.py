"""The contingency table of two categorical columns, counted on any engine."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from factormap.coding import multiple
from factormap.coding.kinds import id_like
from factormap.coding.planning import no_rows
from factormap.coding.recoding import Recoding
from factormap.coding.settings import Settings
from factormap.coding.weights import Weights, weight_columns
from factormap.core.batch import MISSING, MOST_LEVELS, Array, Name, too_many_levels
from factormap.errors import DataError, Note, listing, plural
from factormap.sources.folding import fold
from factormap.sources.frames import LabelledSparseTable, LabelledTable
from factormap.sources.table import Chunk, Table
from factormap.sources.values import Type, clipped, is_gap, label, natural_key, renamed

DENSE_CELLS = 2**22
CATEGORICAL = (Type.TEXT, Type.CATEGORY, Type.BOOLEAN)
RECORDS = Settings(True, False)


@dataclass(frozen=True)
class Crosstab:
    """The cells that are not empty. Tables merge by label."""

    names: tuple[Name, Name]
    """The variables whose levels are the rows and the columns."""
    levels: tuple[list[str], list[str]]
    cells: Array
    """2 × cells: the row and the column of each."""
    counts: Array
    incomplete: int
    """The records that lack either variable."""
    squares: Array
    """Each cell's Σw²."""
    whole: bool
    """Whether every weight is a whole number, and so a count."""
    reading: Settings = RECORDS
    """How the records were read."""

    @classmethod
    def of(
        cls, names: tuple[Name, Name], weights: Weights, recoding: Recoding, chunk: Chunk
    ) -> Crosstab:
        down, across = (
            renamed(recoding.levels(chunk, name), lambda level: MISSING if is_gap(level) else level)
            for name in names
        )
        given, levels = weights(chunk), (down.labels, across.labels)
        shape = len(down.labels) + 1, len(across.labels) + 1  # the last of each is for the gaps
        flat = clipped(down).astype(np.intp) * shape[1] + clipped(across).astype(np.intp)
        cells, records, *sums = _tallied(flat, [] if given is None else [given, given**2], shape)
        complete = (cells[0] < shape[0] - 1) & (cells[1] < shape[1] - 1)
        counts, squares = (own[complete] * 1.0 for own in sums or (records, records))
        incomplete, whole = int(records[~complete].sum()), given is None or not (given % 1).any()
        return cls(names, levels, cells[:, complete], counts, incomplete, squares, whole).checked()

    @property
    def size(self) -> float:
        """The N at which χ² has its usual mean under independence (Rao and Scott's first order)."""
        total = float(self.counts.sum())
        if self.whole:
            return total
        spreads = []
        for codes in self.cells:
            weights, squares = (np.bincount(codes, own) for own in (self.counts, self.squares))
            used = weights > 0
            spreads.append(
                squares[used] @ (total / weights[used] - 1) / max(int(used.sum()) - 1, 1)
            )
        return float(total**2 * self.squares.sum() / (np.prod(spreads) or np.nan))

    @property
    def settings(self) -> Settings:
        """Those of the contingency table."""
        subset = self.reading.subset and [label(level) for level in self.reading.subset]
        columns: list[Name] = [*self.levels[1]]
        return Settings(
            True,
            False,
            columns,
            counts=True,
            tallied=True,
            subset=subset,
            base=self.reading.base or self.size,
        )

    @property
    def notes(self) -> list[Note]:
        notes = [Note(f"Counted {self.names[0]!r} (rows) against {self.names[1]!r} (columns).")]
        if self.incomplete:
            dropped = plural(self.incomplete, "row")
            notes.append(
                Note(f"Dropped {dropped} with missing values in {listing(self.names)}.", True)
            )
        return notes

    def checked(self) -> Crosstab:
        for name, levels in zip(self.names, self.levels, strict=True):
            if len(levels) > MOST_LEVELS:
                raise too_many_levels(name, levels)
        return self

    def relabelled(self, rows: list[str], columns: list[str]) -> Crosstab:
        """Over these levels, which include all that have a count."""
        cells = np.empty_like(self.cells)
        for side, levels in enumerate([rows, columns]):
            position = {level: k for k, level in enumerate(levels)}
            recode = np.array([position.get(level, -1) for level in self.levels[side]], np.intp)
            cells[side] = recode[self.cells[side]]
        return replace(self, levels=(rows, columns), cells=cells)

    def merge(self, other: Crosstab) -> Crosstab:
        rows, columns = (
            list(dict.fromkeys(a + b)) for a, b in zip(self.levels, other.levels, strict=True)
        )
        a, b = self.relabelled(rows, columns).checked(), other.relabelled(rows, columns)
        down, across = np.hstack([a.cells, b.cells])
        both = [np.append(a.counts, b.counts), np.append(a.squares, b.squares)]
        shape = len(rows), len(columns)
        cells, _, counts, squares = _tallied(down * len(columns) + across, both, shape)
        incomplete, whole = a.incomplete + b.incomplete, a.whole & b.whole
        return Crosstab(self.names, a.levels, cells, counts, incomplete, squares, whole, a.reading)


def _tallied(flat: Array, values: list[Array], shape: tuple[int, int]) -> list[Array]:
    """From the flat positions of records: the cells that occur, their records and their sums."""
    if shape[0] * shape[1] <= 4 * len(flat):
        cells = np.arange(shape[0] * shape[1])
    else:
        cells, flat = np.unique(flat, return_inverse=True)
    records = np.bincount(flat, minlength=len(cells))
    seen, sums = records > 0, (np.bincount(flat, own, len(cells)) for own in values)
    at = np.array(np.divmod(cells[seen], max(shape[1], 1)))
    return [at, records[seen], *(own[seen] for own in sums)]


def _counted(
    table: Table, names: tuple[Name, Name], weights: Weights, recoding: Recoding
) -> Crosstab:
    """The levels that occur, in declared order or else sorted naturally."""
    table.settle([*names, *weights.names])
    found = fold(
        table,
        [*names, *weights.names],
        partial(Crosstab.of, names, weights, recoding),
        Crosstab.merge,
    )
    if found is None:
        raise no_rows()
    counted = found.counts > 0
    found = replace(
        found,
        cells=found.cells[:, counted],
        counts=found.counts[counted],
        squares=found.squares[counted],
    )
    return ordered(
        found, [recoding.order(name, table.declared_levels(name)) or [] for name in names]
    )


def ordered(found: Crosstab, declared: list[list[str]]) -> Crosstab:
    sides = []
    for levels, codes, order in zip(found.levels, found.cells, declared, strict=True):
        used = {levels[code] for code in set(codes.tolist())}
        first = [level for level in dict.fromkeys(order) if level in used]
        sides.append(first + sorted(used.difference(first), key=natural_key))
    return found.relabelled(*sides)


def crossed_columns(table: Table, settings: Settings) -> tuple[Name, Name] | None:
    """The columns to cross: those of `cross`, or the only two active ones if categorical."""
    if not settings.counts or settings.tallied:
        return None
    if given := settings.cross:
        if len(given) != 2:
            raise DataError(
                f"`cross` names two columns, the rows' and the columns'; got {listing(given)}."
            )
        replace(settings, active=given, subset=None).check(table.types)
        return given[0], given[1]
    if table.sparse or (settings.active is None and len(table.names) > 100):
        return None
    others = {
        *settings.supplementary,
        *settings.explanatory,
        *settings.given,
        *settings.ignore,
        *table.saved_index,
    }
    others |= {*settings.supplementary_rows.levels, *settings.ignore_rows.levels}
    others |= {settings.index, settings.weights, *weight_columns(table)}
    names = settings.active or [n for n in table.names if n not in others and not id_like(n)]
    if len(names) != 2:
        return None
    table.settle([name for name in names if table.types.get(name) not in CATEGORICAL])
    return (names[0], names[1]) if all(table.types.get(n) in CATEGORICAL for n in names) else None


def count(
    table: Table,
    names: tuple[Name, Name],
    settings: Settings,
    sample_weight: Any,
    known: Crosstab | None = None,
) -> Crosstab:
    if further := settings.supplementary + settings.explanatory + settings.given:
        raise no_further_columns(names, further)
    for name in settings.questions.keys() & names:
        raise multiple.not_counted(name)
    replace(settings, subset=None).check(table.types)
    chosen = settings.supplementary_rows, settings.ignore_rows
    crossed = [name for name in names if name in chosen[0].levels]
    if crossed or any(own.positions or own.labels for own in chosen):
        raise DataError(
            "A CA of records chooses them by {column: values}, and cannot make a level of "
            f"{listing(crossed or names)} supplementary. Cross the two columns into a table of "
            "counts, and give that."
        )
    weights = Weights.of(settings, sample_weight, table)
    sides = zip(names, known.levels, strict=True) if known else ()
    levels = {name: dict.fromkeys(own, 0.0) for name, own in sides}
    recoding = replace(Recoding.of(settings.codebook, table), known=levels)
    found = table.on_trust(partial(_counted, table, names, weights, recoding))
    for name, own in zip(names, found.levels, strict=True):
        if name not in (*settings.categorical, *settings.codebook.merge):
            multiple.check_unpacked(name, own)
    codes = {name: recoding.codes[name] for name in names if name in recoding.codes}
    book = settings.codebook.with_codes(codes)
    return replace(found, reading=replace(settings, codebook=book))


def no_further_columns(names: tuple[Name, Name], further: list[Name]) -> DataError:
    return DataError(
        f"This CA of two categorical columns counts {names[0]!r} against {names[1]!r}, so its rows "
        f"are levels, which have no value of {listing(further)}. Give a table of counts with the "
        "`supplementary`, `explanatory` and `given` columns beside it, or use an MCA."
    )


def as_counts(crossing: Crosstab, columns: list[str] | None = None) -> Table:
    """The contingency table; over some `columns` first, if they are given."""
    if columns is not None:
        crossing = crossing.relabelled(
            crossing.levels[0], list(dict.fromkeys(columns + crossing.levels[1]))
        )
    (rows, levels), cells = crossing.levels, tuple(crossing.cells)
    index, shape = pd.Index(rows, name=crossing.names[0]), (len(rows), len(levels))
    if len(rows) * len(levels) > DENSE_CELLS:
        return LabelledSparseTable(
            sparse.csr_array((crossing.counts, cells), shape), [*levels], index
        )
    matrix = np.zeros(shape)
    matrix[cells] = crossing.counts
    return LabelledTable(matrix, [*levels], index)
