"""The rows' weights, and the rows that a fit sets aside."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from factormap.coding.selection import Selection
from factormap.coding.settings import NO_ROWS, Settings
from factormap.core.batch import Array, Name
from factormap.core.moments import Sample
from factormap.errors import DataError, Note, listing, plural
from factormap.sources.table import CASE_WEIGHT, Chunk, Table, aligned
from factormap.sources.values import as_numbers

ZERO_WEIGHT, EMPTY, INCOMPLETE, IGNORED = REASONS = "zero weight", "empty", "incomplete", "ignored"
"""Why a row is set aside."""


class TooFewRowsError(DataError):
    """Under casewise deletion, the cause may be a column without any value."""


@dataclass(frozen=True)
class Weights:
    """The rows' weights: a column, an array as long as the table, or neither."""

    column: Name | None = None
    values: Array | None = None
    supplementary: Selection = NO_ROWS
    ignored: Selection = NO_ROWS
    """Like the supplementary rows, these have no weight; but they have no place either."""

    @classmethod
    def of(cls, settings: Settings, given: Any, table: Table) -> Weights:
        column, unweighted = (
            settings.weights,
            cls(settings.weights, None, settings.supplementary_rows, settings.ignore_rows),
        )
        if given is None:
            return unweighted
        if table.distributed:
            raise DataError('On Spark, weights are a column: give its name in `weights="name"`.')
        given = aligned(given, table.row_labels(), "sample_weight")
        if column is not None:
            raise DataError(f"Both `weights={column!r}` and `sample_weight` are given. Keep one.")
        try:
            values = np.asarray(given, dtype=float)
        except (TypeError, ValueError) as error:
            raise DataError(f"`sample_weight` must hold numbers ({error}).") from error
        weights = replace(unweighted, values=values)
        weights.check_length(values.size if table.rows is None else table.rows)
        return weights

    def further(self) -> Weights:
        """For a later batch. Rows that were chosen by position lay in the first."""
        supplementary, ignored = (
            replace(own, positions=[]) for own in (self.supplementary, self.ignored)
        )
        return replace(self, supplementary=supplementary, ignored=ignored)

    @property
    def names(self) -> list[Name]:
        own = [] if self.column is None else [self.column]
        return own + self.supplementary.columns + self.ignored.columns

    def check_length(self, rows: int) -> None:
        if self.values is not None and self.values.shape != (rows,):
            raise DataError(
                f"`sample_weight` has shape {self.values.shape}, but needs one weight for each "
                "row of the table."
            )

    def __call__(self, chunk: Chunk) -> Array | None:
        if not (self.supplementary or self.ignored):
            return self._given(chunk, None)
        kept = ~(self.supplementary(chunk) | self.ignored(chunk))
        return kept * 1.0 if (weights := self._given(chunk, kept)) is None else weights

    def _given(self, chunk: Chunk, kept: Array | None) -> Array | None:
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
        weights = np.array(weights if kept is None else np.where(kept, weights, 0), dtype=float)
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


def row_notes(sample: Sample) -> list[Note]:
    left_out, notes = sample.left_out, []
    if count := left_out.get(ZERO_WEIGHT):
        notes.append(Note(f"Supplementary, having a weight of zero: {plural(count, 'row')}."))
    if count := left_out.get(IGNORED):
        notes.append(Note(f"Ignored {plural(count, 'row')}."))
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
