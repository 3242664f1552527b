"""The rows' weights, and the rows that a fit sets aside."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from factormap.coding.settings import Settings
from factormap.core.batch import MISSING, Array, Name
from factormap.core.moments import Sample
from factormap.errors import DataError, Note, listing, plural
from factormap.sources.table import CASE_WEIGHT, Chunk, Table, aligned
from factormap.sources.values import as_levels, as_numbers, clipped, unmarked

ZERO_WEIGHT, EMPTY, INCOMPLETE = REASONS = "zero weight", "empty", "incomplete"
"""Why a row is set aside."""


class TooFewRowsError(DataError):
    """Under casewise deletion, the cause may be a column without any value."""


@dataclass(frozen=True)
class Weights:
    """The rows' weights: a column, an array as long as the table, or neither."""

    column: Name | None = None
    values: Array | None = None
    zero: dict[Name, list[str]] = field(default_factory=dict)
    """Levels whose rows have no weight."""

    @classmethod
    def of(cls, column: Name | None, given: Any, table: Table) -> "Weights":
        if given is None:
            return cls(column)
        if isinstance(given, Weights):
            return replace(given, column=column) if given.column is None else given
        if table.distributed:
            raise DataError('On Spark, weights are a column: give its name in `weights="name"`.')
        given = aligned(given, table.row_labels(), "sample_weight")
        if column is not None:
            raise DataError(f"Both `weights={column!r}` and `sample_weight` are given. Keep one.")
        try:
            values = np.asarray(given, dtype=float)
        except (TypeError, ValueError) as error:
            raise DataError(f"`sample_weight` must hold numbers ({error}).") from error
        weights = cls(None, values)
        weights.check_length(values.size if table.rows is None else table.rows)
        return weights

    @property
    def names(self) -> list[Name]:
        return [*([] if self.column is None else [self.column]), *self.zero]

    def check_length(self, rows: int) -> None:
        if self.values is not None and self.values.shape != (rows,):
            raise DataError(
                f"`sample_weight` has shape {self.values.shape}, but needs one weight for each "
                "row of the table."
            )

    def __call__(self, chunk: Chunk) -> Array | None:
        weights = self._given(chunk)
        for name, levels in self.zero.items():
            coded = as_levels(chunk.column(name), name)
            kept = ~np.isin([*map(unmarked, coded.labels), MISSING], [*map(unmarked, levels)])
            weights = kept[clipped(coded)] * (1.0 if weights is None else weights)
        return weights

    def _given(self, chunk: Chunk) -> Array | None:
        source, weights = "`sample_weight`", None
        if self.values is not None:
            weights = self.values[chunk.offset :][: len(chunk)]
            if len(weights) < len(chunk):
                self.check_length(chunk.offset + len(chunk))
        if self.column is not None:
            source = f"The weight column {self.column!r}"
            column = as_numbers(chunk.column(self.column), self.column)
            weights = column if weights is None else column * weights
        if weights is None:
            return None
        weights = np.array(weights, dtype=float)
        if len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
            wrong = np.flatnonzero(~((weights >= 0) & (weights < np.inf)))
            raise DataError(
                f"{source} has negative, missing or infinite values "
                f"({listing(weights[wrong[:6]].tolist())}; first in row "
                f"{chunk.offset + wrong[0] + 1:,}). Correct them; a weight of zero makes a row "
                "supplementary."
            )
        if weights.max(initial=0) > 1e100:
            raise DataError(
                f"{source} reaches {weights.max():g}. Divide the weights by a constant."
            )
        return weights


def weight_columns(table: Table) -> list[Name]:
    """The column that a file declares as its weight, and the variable of which it is a copy."""
    if table.weight is not None:
        return [table.weight]
    text = (name for name in table.names if isinstance(name, str) and name.endswith(")"))
    copy = next((name for name in text if name.lower().endswith(CASE_WEIGHT)), None)
    return [] if copy is None else [copy, copy[: -len(CASE_WEIGHT)]]


def as_declared(settings: Settings, table: Table, sample_weight: Any) -> Settings:
    """With the file's own weights, unless others are given or its column has another role."""
    own = sample_weight is None or (
        isinstance(sample_weight, Weights) and sample_weight.values is None
    )
    columns = weight_columns(table) if settings.weights is None and own else []
    if columns and settings.named.isdisjoint(columns):
        return replace(settings, weights=columns[0])
    return settings


def row_notes(sample: Sample) -> list[Note]:
    left_out, notes = sample.left_out, []
    if count := left_out.get(ZERO_WEIGHT):
        notes.append(Note(f"Supplementary, having a weight of zero: {plural(count, 'row')}."))
    if count := left_out.get(EMPTY):
        notes.append(Note(f"Dropped {plural(count, 'empty row')}.", warns=True))
    if count := left_out.get(INCOMPLETE):
        prefix = f"{INCOMPLETE} "
        causes = ", ".join(
            f"{reason.removeprefix(prefix)} ({rows:,})"
            for reason, rows in sorted(left_out.items())
            if reason.startswith(prefix) and rows
        )
        notes.append(Note(f"Dropped {plural(count, 'row')} with missing values in {causes}.", True))
    return notes


def check_rows(sample: Sample) -> None:
    if (rows := sample.rows) < 2:
        reasons = "".join(f" {line.text}" for line in row_notes(sample))
        raise TooFewRowsError(
            f"An analysis needs at least 2 rows, but has {plural(rows, 'row')} "
            f"(n_samples={rows}).{reasons}"
        )
    if sample.weight < 1e-100:
        raise DataError(f"The weights sum to {sample.weight:g}. Multiply them by a constant.")
