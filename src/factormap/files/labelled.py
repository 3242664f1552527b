"""SPSS, Stata and SAS files: numbers with value labels, and codes that mean "no answer"."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial
from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from factormap.core.batch import MOST_LEVELS, Name
from factormap.errors import DataError, Note, note
from factormap.files.clocks import Clock, clock_of
from factormap.files.codes import Codes
from factormap.files.dictionary import check_transport, spss_weight
from factormap.files.formats import reading
from factormap.files.levels import MERGED, chosen_spellings, described, respellings
from factormap.files.options import Options, option
from factormap.files.progress import progress
from factormap.sources.frames import PandasTable
from factormap.sources.non_answers import means_no_answer
from factormap.sources.table import Chunk, Expectations, Table
from factormap.sources.values import Type, label

CELLS = 2**23
"""The cells that are read at a time."""
MOST_CODES_SEEN = 10_000


def _reader(path: Path) -> Callable[..., Any]:
    suffix = path.suffix.lower()
    if suffix == ".sas7bdat":
        catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        catalog = next((file for file in catalogs if file.exists()), None)
        return partial(_read_sas, catalog=catalog)
    if suffix in (".xpt", ".por"):
        return partial(pyreadstat.read_xport if suffix == ".xpt" else pyreadstat.read_por)
    return partial(
        pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav, user_missing=True
    )


def _read_sas(path: str, catalog: Path | None, **arguments: Any) -> tuple[Any, Any]:
    frame, meta = pyreadstat.read_sas7bdat(path, user_missing=True, **arguments)
    if catalog is not None:
        formats = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
        by_name = {name.upper(): labels for name, labels in formats.items()}
        meta.variable_value_labels = {
            name: by_name[used.upper()]
            for name, used in meta.variable_to_label.items()
            if used.upper() in by_name
        }
    return frame, meta


class LabelledFile(Table):
    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._encoding = path, options.encoding
        declared = self._read(metadataonly=True)[1]
        self._declared_rows, suffix = declared.number_rows, path.suffix.lower()
        if suffix == ".xpt":
            check_transport(path, declared)
        if suffix in (".sav", ".zsav"):
            self.weight = spss_weight(path, declared)
        step = CELLS // max(1, declared.number_columns)
        self._head, meta = self._read(row_limit=step)
        self._whole = len(self._head) < step
        super().__init__(meta.column_names, [Type.NUMBER] * meta.number_columns)
        self.rows = len(self._head) if self._whole else None
        self.titles = {name: text for name, text in meta.column_names_to_labels.items() if text}
        numbers = {name for name in self.names if meta.readstat_variable_types[name] != "string"}
        nominal = {name for name in numbers if meta.variable_measure.get(name) == "nominal"}
        if nominal == numbers:  # a program's default, which says nothing
            nominal.clear()
        self._books = {
            name: Codes(
                meta.variable_value_labels.get(name, {}),
                meta.missing_ranges.get(name, []),
                name in numbers,
                name in nominal and name != self.weight,
            )
            for name in self.names
        }
        clocks = ((name, clock_of(suffix, meta.original_variable_types[name])) for name in numbers)
        self._clocks: dict[Name, Clock] = {name: clock for name, clock in clocks if clock}
        self._counts = self._count_codes()
        ranges = {name: frozenset(self._counts[name]) for name in nominal}
        alike = Counter(ranges.values())
        for name, count in self._counts.items():
            book = self._books[name].completed(set(count))
            # A battery of items on one scale is nominal only by a program's default.
            battery = name in ranges and alike[ranges[name]] > 2 and len(count) > 3
            self._books[name] = replace(book, nominal=False) if battery else book
        self.multiple = {
            name.lstrip("$"): columns
            for name, own in meta.mr_sets.items()
            if (columns := self._unanswered_set(own))
        }
        self.titles |= {
            name.lstrip("$"): own["label"]
            for name, own in meta.mr_sets.items()
            if own["label"] and name.lstrip("$") in self.multiple
        }
        times = [name for name, clock in self._clocks.items() if clock.type is Type.TIME]
        for frame in self._frames(times) if times else []:
            for name in times:
                self._clocks[name] = self._clocks[name].holding(self._numbers(frame, name))
        self.expect(Expectations())

    def _unanswered_set(self, declared: Any) -> list[Name]:
        """The columns of a multiple-response set, unless they are yes/no variables already."""
        by_case = {str(name).lower(): name for name in self.names}
        columns = [
            by_case[own] for name in declared["variable_list"] if (own := name.lower()) in by_case
        ]
        ticks_only = any(self._head[name].nunique() < 2 for name in columns)
        return columns if ticks_only or not declared["is_dichotomy"] else []

    def _count_codes(self) -> dict[Name, Counter[Any]]:
        """The rows with each value, for text and for the numbers that have a codebook."""
        books = self._books
        counts = {
            name: Counter[Any]()
            for name in books
            if books[name].declared or books[name].nominal or not books[name].numeric
        }
        for frame in self._frames(list(counts)) if counts else []:
            for name, count in counts.items():
                most = MOST_CODES_SEEN if books[name].numeric else MOST_LEVELS + 1
                if len(count) < most or (books[name].declared and not books[name].numeric):
                    count.update(frame[name].value_counts(sort=False).to_dict())
                    del count[""]
        return counts

    def _read(self, **arguments: Any) -> tuple[pd.DataFrame, Any]:
        if self._encoding is not None:
            arguments["encoding"] = self._encoding
        read = partial(_reader(self._path), disable_datetime_conversion=True, **arguments)
        with reading(self._path):
            try:
                frame, meta = read(str(self._path))
            except (pyreadstat.ReadstatError, UnicodeError) as error:
                if not re.search("encod|byte sequence|decode", str(error)):
                    raise
                raise DataError(
                    f"Cannot read {self._path.name}: {error}. If its text is in another encoding "
                    f"than it declares, pass {option('encoding')}."
                ) from error
        return frame, meta

    def _frames(self, names: list[Name]) -> Iterator[pd.DataFrame]:
        yield self._head
        done, step = len(self._head), CELLS // max(1, len(names))
        with progress(self._path.name, self._declared_rows) as advance:
            while not self._whole and done != self._declared_rows:
                frame = self._read(
                    usecols=names or self.names[:1], row_offset=done, row_limit=step
                )[0]
                advance(done := done + len(frame))
                yield frame
                if len(frame) < step:
                    return

    def expect(self, expected: Expectations) -> None:
        self._levels: dict[Name, dict[Any, str]] = {}
        self._respelt: dict[Name, dict[str, str]] = {}
        self._seen: dict[Name, set[Any]] = {}
        for name, book in self._books.items():
            if name in self._clocks:
                self.types[name] = self._clocks[name].type
                continue
            respelt = {} if book.numeric else self._respellings(name, expected)
            if respelt:
                self._respelt[name] = respelt
            if book.declared or book.nominal:
                self._seen[name] = {respelt.get(code, code) for code in self._counts[name]}
            if self._is_categorical(name, expected):
                self.types[name] = Type.CATEGORY
                self._levels[name] = book.levels(self._seen[name])
            else:
                self.types[name] = Type.NUMBER if book.numeric else Type.TEXT

    @cached_property
    def codes(self) -> dict[Name, dict[str, float]]:  # type: ignore[override]
        books = {name: self._books[name] for name in self._seen if self._books[name].numeric}
        return {
            name: {
                level: float(code)
                for code, level in book.levels(self._seen[name]).items()
                if not isinstance(code, str)
            }
            for name, book in books.items()
            if book.is_categorical(self._seen[name])
        }

    @cached_property
    def non_answers(self) -> dict[Name, list[str]]:  # type: ignore[override]
        found = {}
        for name, seen in self._seen.items():
            book = self._books[name]
            if book.numeric and name not in self.codes and name not in self._clocks:
                codes = filter(book.is_non_answer, seen.union(book.declared))
                if numbers := sorted(c for c in codes if not isinstance(c, str) and isfinite(c)):
                    found[name] = [label(code) for code in numbers]
        return found

    def _respellings(self, name: Name, expected: Expectations) -> dict[str, str]:
        """A code that the file declares keeps its spelling, and draws the others to it."""
        counts, declared = self._counts[name], self._books[name].declared
        trimmed = Counter[str]()
        for code, count in counts.items():
            trimmed[code.strip()] += count
        chosen = chosen_spellings(trimmed, declared or expected.levels.get(name, []))
        if chosen is None or name == expected.index:
            return {}
        return respellings((code for code in counts if code not in declared), chosen)

    def _is_categorical(self, name: Name, expected: Expectations) -> bool:
        if (seen := self._seen.get(name)) is None or name == self.weight:
            return False
        wanted = name in expected.categorical or name in expected.levels
        if wanted and len(seen) < MOST_CODES_SEEN:
            return True
        return name not in expected.numeric and self._books[name].is_categorical(seen)

    def is_ordered(self, name: Name) -> bool:
        return name in self._levels and self._books[name].numeric and not self._books[name].nominal

    def declared_levels(self, name: Name) -> list[str] | None:
        return list(self._levels[name].values()) if name in self._levels else None

    def _numbers(self, frame: pd.DataFrame, name: Name) -> pd.Series:
        """With a gap for every non-answer, declared or only labelled."""
        book, values = self._books[name], pd.to_numeric(frame[name], errors="coerce")
        for bounds in book.missing:
            values = values.mask(values.between(bounds["lo"], bounds["hi"]))
        labelled = [code for code, text in book.labels.items() if means_no_answer(text)]
        return values.mask(values.isin(labelled)) if labelled else values

    def _converted(self, frame: pd.DataFrame, names: list[Name]) -> pd.DataFrame:
        columns = {}
        for name in names:
            values, book = frame[name], self._books[name]
            if respelt := self._respelt.get(name):
                values = values.mask(values.isin(respelt), values.map(respelt))
            if name in self._levels:
                levels = self._levels[name]
                codes = pd.Index(list(levels), dtype=object).get_indexer(values.astype(object))
                kind = pd.CategoricalDtype(list(levels.values()), book.are_steps(levels))
                values = pd.Series(pd.Categorical.from_codes(codes, dtype=kind))
            elif not book.numeric:
                values = values.mask(values == "")
            elif name in self._clocks:
                values = self._clocks[name].read(self._numbers(frame, name))
            elif name == self.weight:  # SPSS leaves out a case whose weight is not positive
                values = self._numbers(frame, name).clip(lower=0).fillna(0)
            else:
                values = self._numbers(frame, name)
            columns[name] = values.array
        return pd.DataFrame(columns, pd.RangeIndex(len(frame)), copy=False)

    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        names, offset = list(dict.fromkeys(names)), 0
        for frame in self._frames(names):
            yield from PandasTable(self._converted(frame, names)).chunks(names, rows, offset)
            offset += len(frame)

    def notes(self, names: Collection[Name]) -> list[Note]:
        gaps: dict[Name, str] = {}
        for name, seen in self._seen.items():
            if name not in names or name in self._levels:
                continue
            book = self._books[name]
            labelled = {
                code for code in seen & book.labels.keys() if means_no_answer(book.labels[code])
            }
            non_answers = labelled.union(filter(book.is_non_answer, seen))
            if non_answers:
                gaps[name] = book.listed(non_answers)
        merged = {name: described(found) for name, found in self._respelt.items() if name in names}
        lines = {MERGED: merged, "Read as missing, being codes for no answer": gaps}
        return [note(lead, items) for lead, items in lines.items() if items]

    def to_pandas(self) -> pd.DataFrame:
        frames = [self._converted(frame, self.names) for frame in self._frames(self.names)]
        return pd.concat(frames, ignore_index=True)
