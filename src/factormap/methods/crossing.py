"""CA's second form of input: one record per observation, with two categorical columns."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from factormap.core.batch import Array, Name
from factormap.data.arguments import names
from factormap.data.codebook import NO_CODEBOOK
from factormap.data.frames import LabelledSparseTable, LabelledTable
from factormap.data.inputs import as_table
from factormap.data.kinds import id_like
from factormap.data.plan import Plan
from factormap.data.recoding import Recoding
from factormap.data.settings import Settings
from factormap.data.spark import SparkTable
from factormap.data.table import Chunk, Table
from factormap.data.values import Type, clipped, label
from factormap.data.weights import Weights, as_declared, weight_columns
from factormap.engines import fitting, spark
from factormap.engines.crosstab import Crosstab, crosstab, ordered
from factormap.engines.local import each
from factormap.errors import DataError, Note, listing, plural, warn
from factormap.methods.base import Analysis
from factormap.methods.fitted import Fit
from factormap.results import tables

DENSE_CELLS = 2**22
CATEGORICAL = (Type.TEXT, Type.CATEGORY, Type.BOOLEAN)


@dataclass(eq=False, repr=False, kw_only=True)
class Records(Analysis):
    """Counts records into a contingency table, and passes a table of counts through."""

    cross: Any = None
    weights: Name | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Analyse a table of counts, or the counts of two categorical columns."""
        table = as_table(X)
        if (pair := crossed_columns(table, self._settings(), names(self.cross))) is None:
            return super().fit(table, y, sample_weight)
        counts = count(table, pair, self._settings(), sample_weight)
        for name, levels in zip(pair, counts.levels, strict=True):
            if len(levels) < 2:
                raise DataError(
                    f"A CA needs at least 2 levels of {name!r}, but the complete records with a "
                    f"weight have {listing(levels) if levels else 'none'}."
                )
        return self._fit_counts(counts)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows of counts, or records."""
        table, fitted = as_table(X), self.__sklearn_is_fitted__()
        known = self._fit.crossing if fitted else None
        pair = crossed_columns(table, self._settings(), names(known.names if known else self.cross))
        if pair is None or (fitted and known is None):
            return super().partial_fit(table if table.named else X, y, sample_weight)
        if table.rows == 0:
            return self
        added = count(table, pair, self._settings(), sample_weight)
        counts = added if known is None else known.merge(added)
        counts = ordered(counts, [table.declared_levels(name) or [] for name in pair])
        if not counts.counts.size:
            return self
        plan, moments = fitting.first_batch(as_counts(counts), self._counted(counts), None)
        self._fit = Fit(self._with_dropped(plan, counts), moments, crossing=counts)
        return self

    def _counted(self, counts: Crosstab) -> Settings:
        """The settings for the contingency table of the records."""
        chosen = self._settings().subset
        subset: list[Name] | None = None if chosen is None else [label(level) for level in chosen]
        return Settings(
            True,
            False,
            list(counts.levels[1]),
            counts=True,
            tallied=True,
            subset=subset,
            base=counts.size,
        )

    def _with_dropped(self, plan: Plan, counts: Crosstab) -> Plan:
        notes = [Note(f"Counted {counts.names[0]!r} (rows) against {counts.names[1]!r} (columns).")]
        if counts.incomplete:
            dropped = plural(counts.incomplete, "row")
            text = f"Dropped {dropped} with missing values in {listing(counts.names)}."
            notes.append(Note(text, warns=True))
        return replace(plan, notes=notes)

    def _fit_counts(self, counts: Crosstab) -> Self:
        observed = fitting.observe(as_counts(counts), self._counted(counts), None)
        fit = self._solved(observed._replace(plan=self._with_dropped(observed.plan, counts)))
        self._fit = replace(fit, crossing=counts)
        return self

    def _as_counts(self, X: Any, sample_weight: Any = None) -> Any:
        """Records as their contingency table; any other input as it is."""
        known = self._plan and self._fit.crossing
        if not known or not set(known.names) <= (table := as_table(X, reread=True)).types.keys():
            return X
        own = self._settings()
        settings = (
            own if self.weights in table.types else Settings(True, False, codebook=own.codebook)
        )
        counts = count(table, known.names, settings, sample_weight, known)
        return as_counts(counts, known.levels[1])

    def transform(self, X: Any) -> Any:
        """The coordinates of rows of counts. A record takes those of its row category."""
        known = self._plan and self._fit.crossing
        if not known or known.names[0] not in (table := as_table(X, reread=True)).types:
            return super().transform(X)
        points = self._rows.supplementary_cloud(as_counts(known)).coordinates
        placed = place_records(table, known.names[0], points)
        return table.like(placed) if self._rows.output == "default" else placed

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Analyse a table, and return the coordinates of its rows."""
        table = as_table(X, reread=True)
        self.fit(table, y, sample_weight)
        return self.transform(table) if self._fit.crossing else self._rows.coordinates(table, True)

    def rows(self, X: Any, sample_weight: Any = None) -> Any:
        """The cloud of the fitted rows; for records, of their row categories."""
        counts = self._as_counts(X, sample_weight)
        return super().rows(counts, sample_weight if counts is X else None)

    def with_supplementary(self, X: Any, columns: Any, sample_weight: Any = None) -> Self:
        """A new model with the same axes, and further columns beside the table of counts."""
        table, known = as_table(X, reread=True), self._plan and self._fit.crossing
        if known and set(known.names) <= table.types.keys():
            raise _no_supplementary()
        return super().with_supplementary(table, columns, sample_weight)

    def project(self, X: Any) -> Any:
        """The cloud of any rows of counts; for records, of their row categories."""
        return super().project(self._as_counts(X))


def crossed_columns(
    table: Table, settings: Settings, given: list[Name]
) -> tuple[Name, Name] | None:
    """The columns to cross: those `given`, or the only two active ones if both are categorical."""
    if given:
        if len(given) != 2:
            raise DataError(
                f"`cross` names two columns, the rows' and the columns'; got {listing(given)}."
            )
        replace(settings, active=given, subset=None).check(table.types)
        return given[0], given[1]
    if table.sparse or (settings.active is None and len(table.names) > 100):
        return None
    others = {*settings.supplementary, *settings.ignore, *table.saved_index}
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
    if settings.supplementary:
        raise _no_supplementary()
    replace(settings, subset=None).check(table.types)
    settings = as_declared(settings, table, sample_weight)
    weights = Weights.of(settings.weights, sample_weight, table)
    levels = dict(zip(names, known.levels, strict=True)) if known else {}
    recoding = Recoding(settings.codebook, {n: dict(table.codes.get(n, {})) for n in names}, levels)
    return table.on_trust(partial(crosstab, table, names, weights, recoding))


def _no_supplementary() -> DataError:
    return DataError(
        "A CA of two categorical columns takes no `supplementary`. Cross the tables first, with "
        "`pandas.crosstab`, and pass their columns side by side."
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


def place_records(table: Table, name: Name, points: pd.DataFrame) -> Any:
    """Each record at the point of its row category."""
    table.settle([name])
    function = partial(_look_up, name, points)
    if isinstance(table, SparkTable):
        return spark.extend(table, list(points.columns), function)
    values = np.vstack([np.empty((0, points.shape[1])), *each(table, [name], function)])
    if unplaced := int(np.isnan(values[:, 0]).sum()):
        warn(f"Column {name!r} is missing or has a new level in {unplaced:,} rows, which gave NaN.")
    return tables.on_axes(values, table.row_labels())


def _look_up(name: Name, points: pd.DataFrame, chunk: Chunk) -> Array:
    coded = Recoding(NO_CODEBOOK, {}, {name: dict.fromkeys(points.index)}).levels(chunk, name)
    return np.asarray(points.reindex([*coded.labels, None]).to_numpy()[clipped(coded)])
