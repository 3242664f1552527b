"""SPSS, Stata and SAS files: numbers with value labels, and codes that mean "no answer"."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from factormap.core.batch import MOST_LEVELS, Name
from factormap.data.files.codebook import Codebook
from factormap.data.files.levels import MERGED, chosen_spellings, described, respellings
from factormap.data.files.options import Options, option
from factormap.data.files.progress import progress
from factormap.data.frames import PandasTable
from factormap.data.table import Chunk, Expectations, Table
from factormap.data.values import Type
from factormap.errors import DataError, Note, note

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


class LabelledTable(Table):
    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._encoding = path, options.encoding
        declared = self._read(metadataonly=True)[1]
        self._declared_rows = declared.number_rows
        step = CELLS // max(1, declared.number_columns)
        self._head, meta = self._read(row_limit=step)
        self._whole = len(self._head) < step
        self._stored = self._stored_types()
        super().__init__(list(self._stored), list(self._stored.values()))
        self.rows = len(self._head) if self._whole else None
        self.titles = {name: text for name, text in meta.column_names_to_labels.items() if text}
        self._books = {
            name: Codebook(
                meta.variable_value_labels.get(name, {}),
                meta.missing_ranges.get(name, []),
                meta.readstat_variable_types[name] != "string",
            )
            for name in self.names
            if self._stored[name] not in (Type.DATE, Type.TIME)
        }
        self._counts = self._count_codes()
        self.expect(Expectations())

    def _count_codes(self) -> dict[Name, Counter[Any]]:
        """The rows with each value, for text and for the numbers that have a codebook."""
        books = self._books
        counts = {
            name: Counter[Any]()
            for name in books
            if books[name].declared or not books[name].numeric
        }
        for frame in self._frames(list(counts)) if counts else []:
            for name, count in counts.items():
                most = MOST_CODES_SEEN if books[name].numeric else MOST_LEVELS + 1
                if len(count) < most or (books[name].declared and not books[name].numeric):
                    count.update(frame[name].value_counts(sort=False).to_dict())
                    del count[""]
        return counts

    def _stored_types(self) -> dict[Name, Type]:
        """Only a value tells a date from a number, so an empty column is followed to its first."""
        types = dict(PandasTable(self._head).types)
        empty = self._head.columns[self._head.isna().all()].tolist()
        for frame in self._frames(list(empty)) if empty else []:
            filled = [name for name in empty if frame[name].notna().any()]
            types |= PandasTable(frame[filled]).types
            if not (empty := [name for name in empty if name not in filled]):
                break
        return types

    def _read(self, **arguments: Any) -> tuple[pd.DataFrame, Any]:
        if self._encoding is not None:
            arguments["encoding"] = self._encoding
        try:
            frame, meta = _reader(self._path)(str(self._path), **arguments)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise DataError(
                f"Cannot read {self._path.name}: {error}. If its text is in another encoding than "
                f"it declares, pass {option('encoding')}."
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
        non_answers = {}
        for name, book in self._books.items():
            respelt = {} if book.numeric else self._respellings(name, expected)
            if respelt:
                self._respelt[name] = respelt
            if book.declared:
                self._seen[name] = {respelt.get(code, code) for code in self._counts[name]}
            if self._is_categorical(name, expected):
                self.types[name] = Type.CATEGORY
                self._levels[name] = levels = book.levels(self._seen[name])
                non_answers[name] = [levels[code] for code in levels if book.is_non_answer(code)]
            else:
                self.types[name] = Type.NUMBER if book.numeric else Type.TEXT
        self.non_answers = {name: levels for name, levels in non_answers.items() if levels}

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
        if (seen := self._seen.get(name)) is None:
            return False
        wanted = name in expected.categorical or name in expected.levels
        if wanted and len(seen) < MOST_CODES_SEEN:
            return True
        return name not in expected.numeric and self._books[name].is_categorical(seen)

    def declared_levels(self, name: Name) -> list[str] | None:
        return list(self._levels[name].values()) if name in self._levels else None

    def _converted(self, frame: pd.DataFrame, names: list[Name]) -> pd.DataFrame:
        columns = {}
        for name in names:
            values, book = frame[name], self._books.get(name)
            if respelt := self._respelt.get(name):
                values = values.mask(values.isin(respelt), values.map(respelt))
            if name in self._levels:
                levels = self._levels[name]
                codes = pd.Index(list(levels), dtype=object).get_indexer(values.astype(object))
                values = pd.Series(pd.Categorical.from_codes(codes, list(levels.values())))
            elif book is not None and book.numeric:
                values = pd.to_numeric(values, errors="coerce")
                for bounds in book.missing:
                    values = values.mask(values.between(bounds["lo"], bounds["hi"]))
            elif book is not None:
                values = values.mask(values == "")
            elif self._stored[name] is Type.DATE:  # also in a chunk that has no date
                values = pd.to_datetime(values).dt.as_unit("us")
            columns[name] = values.array
        return pd.DataFrame(columns, pd.RangeIndex(len(frame)), copy=False)

    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        names, offset = list(dict.fromkeys(names)), 0
        for frame in self._frames(names):
            yield from PandasTable(self._converted(frame, names)).chunks(names, rows, offset)
            offset += len(frame)

    def notes(self, names: Collection[Name]) -> list[Note]:
        gaps: dict[Name, str] = {}
        kept: dict[Name, str] = {}
        for name, seen in self._seen.items():
            if name not in names or name in self._levels:
                continue
            book = self._books[name]
            non_answers = set(filter(book.is_non_answer, seen))
            if non_answers:
                gaps[name] = book.listed(non_answers)
            labelled = (seen - non_answers) & book.labels.keys()
            if labelled and not book.is_categorical(seen):
                kept[name] = book.listed(labelled)
        merged = {name: described(found) for name, found in self._respelt.items() if name in names}
        lines = [
            (MERGED, merged, False),
            ("Read as missing, being user-missing codes", gaps, False),
            ("Labelled codes that the file does not declare missing count as numbers", kept, True),
        ]
        return [note(lead, items, warns) for lead, items, warns in lines if items]

    def to_pandas(self) -> pd.DataFrame:
        frames = [self._converted(frame, self.names) for frame in self._frames(self.names)]
        return pd.concat(frames, ignore_index=True)
