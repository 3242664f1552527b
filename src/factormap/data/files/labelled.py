"""SPSS, Stata and SAS files: numbers with value labels, and codes that mean "no answer"."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from factormap.core.batch import Name
from factormap.data.files.options import Options, option
from factormap.data.files.progress import progress
from factormap.data.frames import PandasTable
from factormap.data.kinds import MOST_CODES
from factormap.data.table import Chunk, Expectations, Table
from factormap.data.values import Type, label
from factormap.errors import DataError, Note, listing, note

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


@dataclass(frozen=True)
class Codebook:
    """What a file says of one variable's codes."""

    labels: dict[Any, str]
    missing: list[dict[str, Any]]
    """SPSS's ranges of user-missing codes."""
    numeric: bool

    def is_non_answer(self, code: Any) -> bool:
        if self.numeric and isinstance(code, str):  # .a to .z in Stata and SAS
            return True
        return any(
            isinstance(code, str) == isinstance(bounds["lo"], str)
            and bounds["lo"] <= code <= bounds["hi"]
            for bounds in self.missing
        )

    def is_categorical(self, seen: set[Any]) -> bool:
        """Whether labels name the answers, or at least both ends of a short scale."""
        answers = sorted(code for code in seen if not self.is_non_answer(code))
        named = sorted(code for code in self.labels if not self.is_non_answer(code))
        if not self.numeric or not named:
            return not self.numeric
        covered = len(set(answers).intersection(named))
        if covered == len(answers) or (covered > 2 and covered > len(answers) / 2):
            return True
        short = len(answers) <= MOST_CODES and all(float(code).is_integer() for code in answers)
        return (
            short
            and covered > 1
            and named[0] <= answers[0] + 1
            and named[0] < answers[-1] <= named[-1]
        )

    def levels(self, seen: set[Any]) -> dict[Any, str]:
        """Each code's level, in code order, with non-answers last."""
        codes = sorted(
            seen | self.labels.keys(), key=lambda c: (self.is_non_answer(c), isinstance(c, str), c)
        )
        plain = {c: f".{c}" if self.numeric and isinstance(c, str) else label(c) for c in codes}
        names = {code: self.labels.get(code, "").strip() or plain[code] for code in codes}
        uses = Counter(names.values())
        return {c: name if uses[name] == 1 else f"{name} ({plain[c]})" for c, name in names.items()}


class LabelledTable(Table):
    def __init__(self, path: Path, options: Options) -> None:
        self._path, self._encoding = path, options.encoding
        declared = self._read(metadataonly=True)[1]
        self._step, self._declared_rows = (
            CELLS // max(1, declared.number_columns),
            declared.number_rows,
        )
        self._head, meta = self._read(row_limit=self._step)
        self._whole = len(self._head) < self._step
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
        self._seen: dict[Name, set[Any]] = {
            name: set() for name, book in self._books.items() if book.labels or book.missing
        }
        for frame in self._frames(list(self._seen)) if self._seen else []:
            for name, codes in self._seen.items():
                if len(codes) < MOST_CODES_SEEN or not self._books[name].numeric:
                    codes.update(
                        code for code in frame[name].dropna().unique().tolist() if code != ""
                    )
        self.expect(Expectations())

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
        for name, book in self._books.items():
            seen = self._seen.get(name)
            chosen = name in expected.categorical or name in expected.levels
            wanted = seen is not None and len(seen) < MOST_CODES_SEEN and chosen
            if seen is not None and (
                wanted or (name not in expected.numeric and book.is_categorical(seen))
            ):
                self._levels[name] = book.levels(seen)
                self.types[name] = Type.CATEGORY
            else:
                self.types[name] = Type.NUMBER if book.numeric else Type.TEXT
        self.non_answers = {
            name: found
            for name, levels in self._levels.items()
            if (
                found := [
                    level for code, level in levels.items() if self._books[name].is_non_answer(code)
                ]
            )
        }

    def declared_levels(self, name: Name) -> list[str] | None:
        return list(self._levels[name].values()) if name in self._levels else None

    def _converted(self, frame: pd.DataFrame, names: list[Name]) -> pd.DataFrame:
        columns = {}
        for name in names:
            values, book = frame[name], self._books.get(name)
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
            if name in names and name not in self._levels:
                book = self._books[name]
                named = {
                    code: f"{label(code)} {book.labels.get(code, '')}".strip()
                    for code in seen
                    if code in book.labels or book.is_non_answer(code)
                }
                for into, non_answer in (gaps, True), (kept, False):
                    if found := sorted(
                        text
                        for code, text in named.items()
                        if book.is_non_answer(code) == non_answer
                    ):
                        into[name] = listing(found)
                if book.is_categorical(seen):
                    kept.pop(name, None)
        lines = [
            ("Read as missing, being user-missing codes", gaps, False),
            ("Labelled codes that the file does not declare missing count as numbers", kept, True),
        ]
        return [note(*line) for line in lines if line[1]]

    def to_pandas(self) -> pd.DataFrame:
        frames = [self._converted(frame, self.names) for frame in self._frames(self.names)]
        return pd.concat(frames, ignore_index=True)
