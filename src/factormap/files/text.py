"""A grid of text cells as a typed table.

How a column is spelt is known only once all of it has been seen, which costs a pass. A fit saves
that pass: it goes by the first rows, checks every chunk against them, and if one disagrees, has the
whole file looked at and starts again.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from factormap.core.batch import MOST_LEVELS, Name
from factormap.core.threads import in_order, in_threads, ranges
from factormap.errors import DataError, DoubtError, Note, listing, note, plural, suggestion
from factormap.files import cells
from factormap.files.grid import Grid
from factormap.files.levels import MERGED, chosen_spellings, described, fold, respellings
from factormap.files.options import option
from factormap.files.spelling import MARKS, RIVALS, Evidence, Spelling
from factormap.sources.arrow import ArrowTable, regrouped
from factormap.sources.table import Chunk, Expectations, MisjudgedError, Table
from factormap.sources.values import MANY_STRINGS, Type, Values, as_dictionary, decode, to_frame

SHORT_FILE = 16_384
"""A file of no more rows than this is kept, and so known whole."""
HEAD = 2048
"""The rows by which a longer file is judged."""
FEW_VALUES = 256
"""A column with no more distinct values than this is converted through its dictionary."""
ITEM = r"^(\d+\.([1-9]|[1-4]\d))?$"
"""An item's number, such as 2.9 or 2.10, or a gap. Measurements also end in .0, .05 or .75."""

REMARKS = {
    ",": "Read with decimal commas",
    "dmy": "Read as dates with the day first",
    "mdy": "Read as dates with the month first",
}


class TextTable(Table):
    def __init__(self, grid: Grid) -> None:
        self._grid, names = grid, grid.names
        super().__init__(list(names), [Type.EMPTY] * len(names))
        self.saved_index, self.titles = grid.layout.index, grid.layout.labels
        for name in set(grid.options.keep_na or ()) - set(names):
            raise DataError(f"`keep_na`: there is no column {name!r}. {suggestion(name, names)}")
        self.repeated, self.multiple = grid.layout.repeated, grid.layout.multiple
        self._expected = Expectations()
        self._twice: dict[Name, bool] = {}
        self._gaps: dict[Name, set[str]] = defaultdict(set)
        tables, kept, count = grid.tables(), [], 0
        while count <= SHORT_FILE and (table := next(tables, None)) is not None:
            kept.append(table)
            count += table.num_rows
        if not count:
            raise DataError(f"{grid.path.name} has a header, but no rows.")
        self._head = pa.concat_tables(kept)
        grid.check_totals(self._head[:SHORT_FILE])
        self.rows = count if count <= SHORT_FILE else None
        sample = self._head if self.rows else self._head[:HEAD]
        self._evidence = dict(zip(self.names, _evidence(sample), strict=True))
        self.guesses = self.rows is None
        self._settled = set(self.names if self.rows else [])
        self._decide()

    def expect(self, expected: Expectations) -> None:
        if expected != self._expected:
            self._expected = expected
            self._decide()

    def settle(self, names: Collection[Name]) -> bool:
        guessed = [name for name in self.names if name in names and name not in self._settled]
        if self.guessing or not guessed:
            return False

        def look(table: pa.Table) -> list[Evidence]:
            return [Evidence.of(table.column(name), self._evidence[name].fits) for name in guessed]

        found = [Evidence()] * len(guessed)
        for more in in_order(look, regrouped(self._grid.tables(), 2**17, guessed)):
            found = [known.merge(new) for known, new in zip(found, more, strict=True)]
        self._evidence |= dict(zip(guessed, found, strict=True))
        self._settled.update(guessed)
        self._gaps.clear()
        self._decide()
        if not self._dependent.isdisjoint(names):
            self.settle(self.names)
        return True

    def _decide(self) -> None:
        grid, expected = self._grid, self._expected
        habits = {habit for evidence in self._evidence.values() for habit in evidence.habits}
        self._spellings: dict[Name, Spelling] = {}
        self._levels: dict[Name, dict[str, str]] = {}
        self._dependent = {
            name
            for name, evidence in self._evidence.items()
            if len(self._settled) < len(self.names) and evidence.awaits_habit(grid.options, habits)
        }
        for name, evidence in self._evidence.items():
            spelling = Spelling.of(evidence, grid.options, habits, grid.usual_mark)
            if (
                spelling.reading == ","
                and grid.options.decimal is None
                and name not in expected.numeric
            ):
                spelling = replace(spelling, doubt=spelling.doubt or evidence.packed)
            interpreted = spelling.doubt or (evidence.odd and spelling.type is Type.NUMBER)
            labels = name in expected.categorical or name == expected.index
            as_text = name in expected.levels or (interpreted and labels)
            codes = not as_text and spelling.reading in MARKS and self._holds_codes(name, labels)
            if as_text or codes:
                spelling = Spelling("text")
            self._spellings[name] = spelling
            # Text that looks like numbers would be taken for them again.
            self.types[name] = Type.CATEGORY if codes and not labels else spelling.type
            if spelling.reading == "text" and name != expected.index:
                chosen = chosen_spellings(evidence.levels, expected.levels.get(name, []))
                if chosen is not None:
                    self._levels[name] = chosen | ({"na": ""} if "NA" in evidence.absent else {})

            if spelling.reading == "text" and "NA" in evidence.absent and self._may_keep_na(name):
                self._dependent |= {name} if len(self._settled) < len(self.names) else set()

    def _holds_codes(self, name: Name, labels: bool) -> bool:
        """Whether decimals that label rows, or look like items, tell 1.1 from 1.10."""
        head = self._head.column(name)
        if not labels:
            if name in self._expected.numeric or self._grid.options.decimal:
                return False
            first = (cell.as_py() for cell in islice(head, 8))
            if not all(re.match(ITEM, cell) or "NA" in cell for cell in first):
                return False
            spelt = cells.tidy(pc.unique(head)).drop_null()
            items = spelt.filter(pc.invert(cells.is_absent(spelt)))
            if (
                pc.match_substring_regex(items, ITEM).false_count
                or not pc.ends_with(items, ".1").true_count
            ):
                return False
        if name not in self._twice:
            parts = [pc.unique(table.column(name)) for table in self._tables()]
            text = cells.tidy(pc.unique(pa.chunked_array(parts))).drop_null()
            padded = text.filter(pc.match_substring_regex(text, r"[.,]\d*[1-9]0+$"))
            self._twice[name] = pc.is_in(pc.utf8_rtrim(padded, "0"), text).true_count > 0
        return self._twice[name]

    def _tables(self) -> Iterator[pa.Table]:
        yield self._head  # often all that the caller wants
        skipped = self._head.num_rows
        for table in [] if self.rows else self._grid.tables():
            yield table[min(skipped, table.num_rows) :]
            skipped = max(0, skipped - table.num_rows)

    def chunks(self, names: list[Name], rows: int) -> Iterator[Chunk]:
        if self.guesses:  # converting is half the work, which even a modest file should share out
            rows = min(rows, max(2**20 // max(len(names), 1), 8192))
        offset = 0
        for table in regrouped(self._tables(), rows, names):
            yield Chunk(_Converting(table, self, offset), slice(0, table.num_rows), offset)
            offset += table.num_rows

    def convert(self, name: Name, column: pa.ChunkedArray, offset: int) -> pa.Array:
        spelling, evidence = self._spellings[name], self._evidence[name]
        if spelling.type is Type.NUMBER and offset + len(column) <= len(evidence.numbers or ()):
            return evidence.numbers[offset : offset + len(column)]  # type: ignore[index]
        if name in self._dependent:
            raise MisjudgedError(f"How column {name!r} is read depends on the other columns.")
        if spelling.reading == "text" and name not in self._settled:
            self._check(name, self._stays_text(name, column))
        if spelling.doubt is not None:
            self._check(name, False)
            cell, remark, packed = spelling.doubt
            remedy = {"multiple": {name: ","}} if packed else {"ignore": [name]}
            raise DoubtError(f"{self._grid.place(str(name), cell)}: {cell!r} {remark}.", **remedy)
        few = len(evidence.tallies) <= FEW_VALUES
        if evidence.plain:  # a cast is faster, except on a long column of answer codes
            few = len(column) >= MANY_STRINGS and len(pc.unique(column[:256])) <= 64
        castable = spelling.reading in ("integer", ".") and not (few or evidence.odd)
        if castable and (plain := cells.plain_numbers(column, spelling.reading != ".")) is not None:
            return plain
        if not few and spelling.reading == "text" and name not in self._levels:
            return self._words(name, column.combine_chunks())
        coded = as_dictionary(column)
        indices, text = coded.indices, coded.dictionary
        if spelling.reading == "text":
            values = self._merged(name, self._words(name, text))
        else:
            values = self._read(name, cells.tidy(text))
        if few or spelling.reading == "text":
            return pa.DictionaryArray.from_arrays(indices, values, safe=False)
        return values.take(indices)

    def _words(self, name: Name, raw: pa.Array) -> pa.Array:
        """Tidy text, with a gap for an NA that stands for one."""
        text = cells.tidy(raw)
        if name in self._settled and "NA" not in self._evidence[name].absent:
            return text
        found = pc.equal(raw, cells.BARE_NA) if self._grid.quotes_text else pc.equal(text, "NA")
        if not found.true_count or self._keeps_na(name):
            return text
        self._gaps[name].add("NA")
        return cells.where(pc.invert(found), text)

    def _may_keep_na(self, name: Name) -> bool:
        """Whether only the file's other columns can tell what NA means in this one."""
        told = self._grid.quotes_text or self._grid.options.keep_na is not None
        known = name == self._expected.index or "NA" in self._expected.levels.get(name, [])
        return not (told or known) and self._evidence[name].names_places

    def _keeps_na(self, name: Name) -> bool:
        if (chosen := self._grid.options.keep_na) is not None or self._grid.quotes_text:
            return name in (chosen or ())
        if not self._may_keep_na(name):
            return name == self._expected.index or "NA" in self._expected.levels.get(name, [])
        self._check(name, False)
        if any("NA" in own.absent and not own.names_places for own in self._evidence.values()):
            raise DataError(
                f"{self._grid.place(str(name), 'NA')}: 'NA' may be a place, or a gap as it is in "
                f"other columns. Pass {option('keep_na', name)} or {option('keep_na', False)}."
            )
        return True

    def _stays_text(self, name: Name, column: pa.ChunkedArray) -> bool:
        """First rows may hold nothing but gaps, or too many levels for them to have recurred."""
        evidence, expected = self._evidence[name], self._expected
        if evidence.fits is None and name not in expected.levels:
            return not cells.is_absent(cells.tidy(pc.unique(column)).drop_null()).false_count
        if name in self._levels or name == expected.index or name in expected.levels:
            return True
        return len(evidence.levels) > 0.99 * evidence.levels.total()

    def _read(self, name: Name, text: pa.Array) -> pa.Array:
        reading, evidence = self._spellings[name].reading, self._evidence[name]
        gaps = cells.is_absent(text)
        self._gaps[name].update(text.filter(gaps).to_pylist())
        text = cells.where(pc.invert(gaps), text)
        if reading == "empty":
            self._check(name, text.null_count == len(text) and len(self._gaps[name]) < 2)
            return pa.nulls(len(text), pa.string())
        values = cells.READINGS[reading](text)
        if name not in self._settled:
            self._check(name, values.null_count == text.null_count)
            self._check(name, reading not in MARKS or cells.units(text) <= evidence.units)
            # Where two readings agreed on the first rows, either was taken.
            if RIVALS.get(reading) in (evidence.fits or ()) and evidence.clash is None:
                self._check(name, Evidence.of(pa.chunked_array([text])).clash is None)
        return values

    def _merged(self, name: Name, text: pa.Array) -> pa.Array:
        known = self._levels.get(name)
        if known is None or len(known) > MOST_LEVELS:
            return text
        spelt = text.to_pylist()
        merged = [level and known.setdefault(fold(level), level) for level in spelt]
        self._check(name, merged == spelt)  # which spelling is the commonest is not known yet
        return pa.array([new or old for new, old in zip(merged, spelt, strict=True)], pa.string())

    def _check(self, name: Name, as_foreseen: bool) -> None:
        """Give up a guess that a chunk has proved wrong."""
        if not as_foreseen and name not in self._settled:
            raise MisjudgedError(f"Column {name!r} is not spelt as its first rows are.")

    def notes(self, names: Collection[Name]) -> list[Note]:
        """Notes go into reports and saved models, so they quote no cell but a level or a gap."""
        read: dict[str, list[Name]] = defaultdict(list)
        found: dict[str, dict[Name, str]] = defaultdict(dict)
        for name in (name for name in self.names if name in names):
            reading, evidence = self._spellings[name].reading, self._evidence[name]
            if reading in REMARKS or (self.types[name] is Type.NUMBER and evidence.odd):
                read[REMARKS.get(reading, "Read as formatted numbers")].append(name)
            if self._gaps.get(name):
                found["Read as missing"][name] = listing(sorted(self._gaps[name]))
            chosen = self._levels.get(name)
            if chosen and (respelt := respellings(evidence.levels, chosen)):
                found[MERGED][name] = described(respelt)
        skipped = [
            Note(f"Skipped {plural(n, what)}.", True) for what, n in self._grid.dropped.items()
        ]
        return [*self._grid.notes, *skipped, *(note(*line) for line in (read | found).items())]

    def to_pandas(self) -> pd.DataFrame:
        def decoded(chunk: Chunk) -> pa.Table:
            return pa.table([decode(chunk.column(name)) for name in self.names], self.names)

        def whole() -> list[pa.Table]:
            self.settle(self.names)
            return list(in_order(decoded, self.chunks(self.names, 2**17)))

        tables = self.on_trust(whole, doubted=lambda error: isinstance(error, MisjudgedError))
        frame = to_frame(pa.concat_tables(tables, promote_options="permissive"))
        codes = [name for name, kind in self.types.items() if kind is Type.CATEGORY]
        return frame.astype(dict.fromkeys(codes, "category")) if codes else frame


def _evidence(sample: pa.Table) -> Iterator[Evidence]:
    columns = sample.columns
    shares = ranges(len(columns), 4 * len(columns) * sample.num_rows)  # text is slower than numbers
    return chain(*in_threads(lambda share: [*map(Evidence.of, columns[share])], shares))


class _Converting(ArrowTable):
    """Text cells that are converted when a worker asks for them."""

    def __init__(self, table: pa.Table, whole: TextTable, offset: int) -> None:
        super().__init__(table)
        self.types, self._whole, self._offset = whole.types, whole, offset

    def column(self, name: Name, rows: slice) -> Values:
        return self._whole.convert(name, super().column(name, rows), self._offset + rows.start)
