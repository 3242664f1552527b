"""Multiple-response questions, each of whose items is a yes/no variable."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError, DoubtError, listing
from factormap.files.levels import fold
from factormap.sources.table import Chunk
from factormap.sources.values import Coded, as_levels, clipped, is_gap, natural_key, used_levels

ANSWERS = ["no", "yes"]
UNTICKED = re.compile(
    r"0|false|n|no|non|nein|nee|off|un(checked|ticked|selected)|(not|non|nicht) [\w ]+|no to:? .*"
)
TICKED = re.compile(r"1|true|x|y|yes|oui|ja|s[ií]|on|checked|ticked|selected|mentioned|quoted|✓|✔")
SEPARATORS = ";,|"
MOST_ITEMS = 1000
MOST_COMMAS = 20


@dataclass(frozen=True)
class Question:
    name: Name
    columns: list[Name]
    separator: str | None
    items: dict[Name, list[str] | None]
    """Each variable, and the mentions that tick it; None for a column that is ticked or not."""
    non_answers: list[str]

    @cached_property
    def known(self) -> set[str]:
        """The mentions that mean something."""
        return {*self.non_answers, *(m for own in self.items.values() for m in own or ())}

    def mentions(self, level: str) -> list[str]:
        """The items that a cell names, in a form that ignores their spelling."""
        parts = [] if is_gap(level) else self.parts(level)
        return [own for own in map(fold, parts) if own and own not in self.non_answers]

    def parts(self, cell: str) -> list[str]:
        """A cell's pieces. Those that make up a known item, as in "Other, say", stay together."""
        if self.separator is None:
            return [cell]
        pieces, found = cell.split(self.separator), []
        while pieces:
            runs = range(min(self._longest, len(pieces)), 1, -1)
            joined = ((n, self.separator.join(pieces[:n])) for n in runs)
            count, part = next((o for o in joined if fold(o[1]) in self.known), (1, pieces[0]))
            found.append(part)
            del pieces[:count]
        return found

    @cached_property
    def _longest(self) -> int:
        """The most pieces into which the separator would cut an item."""
        return 1 + max((own.count(self.separator or "") for own in self.known), default=0)

    def unknown(self, chunk: Chunk) -> list[str]:
        """The items of these rows that are none of its variables."""
        if None in self.items.values():
            return []
        sides = (as_levels(chunk.column(name), name) for name in self.columns)
        cells = {cell for coded in sides for cell in used_levels(coded) if not is_gap(cell)}
        parts = {part.strip() for cell in cells for part in self.parts(cell)}
        return sorted(part for part in parts if part and fold(part) not in self.known)

    def read(self, chunk: Chunk, variable: Name) -> Coded:
        """A row that has no item is a gap in all of them."""
        if self.name not in chunk.memo:  # its columns are read once for all the items
            sides = {name: as_levels(chunk.column(name), name) for name in self.columns}
            held = {
                name: (clipped(coded), [*map(self.mentions, coded.labels), []])
                for name, coded in sides.items()
            }
            # Of a row whose items are all new, or are coded otherwise, nothing can be read.
            ticks = None in self.items.values()
            readable = bool if ticks else lambda own: not self.known.isdisjoint(own)
            chunk.memo[self.name] = held, _any(held.values(), readable)
        (held, answered), wanted = chunk.memo[self.name], self.items[variable]
        if wanted is None:
            ticked = _any([held[variable]], lambda own: any(not UNTICKED.fullmatch(m) for m in own))
        else:
            ticked = _any(held.values(), lambda own: any(mention in own for mention in wanted))
        return Coded(np.where(answered, ticked.view(np.int8), np.int8(-1)), ANSWERS)


def _any(
    columns: Iterable[tuple[Array, list[list[str]]]], test: Callable[[list[str]], bool]
) -> Array:
    masks = [np.array([test(own) for own in cells])[codes] for codes, cells in columns]
    return np.asarray(np.logical_or.reduce(masks))


def question(
    name: Name,
    separator: str | None,
    levels: Mapping[Name, Collection[str]],
    non_answers: list[str],
    merge: dict[str, list[str]],
    order: list[str],
    codes: dict[str, str],
) -> Question | None:
    """From the `levels` of its columns. These are packed, ticked or blank, or one mention each.

    None if they are ordinary variables, such as 1 for yes and 2 for no.
    """
    gaps = {
        *non_answers,
        *(own for pair in codes.items() if {*pair} & {*non_answers} for own in pair),
    }
    found = Question(name, list(levels), separator, {}, sorted(map(fold, gaps)))
    cells = {cell for own in levels.values() for cell in own if not is_gap(cell)}
    if separator is None:
        ticks = [
            {m for level in own for m in found.mentions(level) if not UNTICKED.fullmatch(m)}
            for own in levels.values()
        ]
        if all(len(own) < 2 or all(map(TICKED.fullmatch, own)) for own in ticks):
            return replace(found, items=dict.fromkeys(levels))
        if len(set().union(*ticks)) < len(levels):  # too few for a mention in each column
            return None

    members = [old for olds in merge.values() for old in olds]
    listed = [*order, *members, *codes, *(_with_commas(cells) if separator == "," else ())]
    parts_of = replace(found, items={name: [*map(fold, listed)]}).parts
    parts = sorted({part for cell in cells for part in parts_of(cell)}, reverse=True)
    spelt = {fold(part): " ".join(part.split()) for part in parts}
    spelt |= {fold(item): item for item in order if item not in merge}  # these need not occur
    both = {fold(own): pair for pair in codes.items() for own in reversed(pair)}
    merged = {fold(old): new for new, olds in merge.items() for old in olds}
    items: dict[Name, list[str]] = defaultdict(list)
    for key in dict.fromkeys([*map(fold, order), *sorted(spelt, key=natural_key)]):
        if key and key in spelt and key not in found.non_answers:
            names = both.get(key) or (spelt[key],)  # its label, then its code
            keys = [fold(own) for own in names]
            shown = next((merged[own] for own in keys if own in merged), names[0])
            items[f"{name}: {shown}"] += keys
    if not 0 < len(items) <= MOST_ITEMS:
        raise DataError(
            f"The multiple-response question {name!r} has {len(items):,} items, and may have from "
            f"1 to {MOST_ITEMS:,}. Is it free text?"
        )
    return replace(found, items={**items})


def _with_commas(cells: Collection[str]) -> list[str]:
    """Items such as "Friends, family" or "Tea (4, 5 pm)", whose pieces never occur apart."""
    before, after, spelt = defaultdict(set), defaultdict(set), {}
    for cell in cells:
        for first, second in pairwise(["", *cell.split(","), ""]):
            after[first.strip()].add(second.strip())
            before[second.strip()].add(first.strip())
            spelt[second.strip()] = second
    capitals = not any(own[:1].islower() for own in after[""])
    found = {}
    for start in filter(None, after):
        item = last = start
        while len(after[last]) == 1 and (piece := min(after[last])) and before[piece] == {last}:
            if item.count("(") <= item.count(")") and not (capitals and piece[0].islower()):
                break
            item, last = f"{item},{spelt[piece]}", piece
            found[start] = item
            if item.count(",") == MOST_COMMAS:
                break
    return list(found.values())


def separator_of(levels: Collection[str]) -> str | None:
    """The mark by which some levels seem to be packed: a few items, in many combinations."""
    for mark in SEPARATORS:
        if not any(mark in level for level in levels):
            continue
        cells = [
            [fold(part) for part in level.split(mark)] for level in levels if not is_gap(level)
        ]
        uses = Counter(part for cell in cells for part in set(cell))
        if (
            uses.keys() == {cell[0] for cell in cells if len(cell) == 1}
            and len(cells) > len(uses) > 1
        ):
            return mark  # every part is an answer on its own
        places = {(part, i, len(cell) > 1) for cell in cells for i, part in enumerate(cell)}
        # In "male, young" or "(0, 1]", each part keeps its place.
        moving = sum(count > 1 for count in Counter(part for part, *_ in places).values())
        recurring = sum(count for count in uses.values() if count > 1) > 0.7 * uses.total()
        several = sum(len(cell) > 1 for cell in cells) > 1
        if several and len(uses) <= len(cells) and recurring and moving > max(1, len(uses) / 3):
            return mark
    return None


def check_unpacked(name: Name, levels: Collection[str]) -> None:
    if mark := separator_of(levels):
        raise doubtful_packing(name, mark)


def not_counted(name: Name) -> DataError:
    return DataError(
        f"A CA takes counts, or one answer from each record, but {name!r} comes from a "
        "multiple-response question. Use an MCA, or give the table of its counts."
    )


def doubtful_packing(name: Name, mark: str) -> DoubtError:
    return DoubtError(
        f"Column {name!r} seems to hold several answers in a cell, parted by {mark!r}.",
        f"If so, pass `codebook=fm.Codebook(multiple={{{name!r}: {mark!r}}})`; `factormap "
        "codebook` drafts that entry. If each cell is one answer, name it in `categorical`.",
        multiple={name: mark},
    )


def is_ticked(levels: Collection[str]) -> bool:
    """Whether a column holds one value, or else a blank."""
    return len(levels) == 2 and MISSING in levels


def ticked_sets(ticked: Collection[Name], names: list[Name]) -> dict[Name, list[Name]]:
    """Ticked columns as questions: neighbours, parted where the stem of their names changes."""
    found: dict[Name, list[Name]] = {}
    for run in (list(own) for is_run, own in groupby(names, ticked.__contains__) if is_run):
        uses = Counter(map(_stem, run))
        stems = {name: _stem(name) for name in run if uses[_stem(name)] > 1}
        for stem, own in groupby(run, stems.get):
            columns = list(own)
            span = f"{columns[0]} to {columns[-1]}"
            found[span if not stem or stem in (*found, *names) else stem] = columns
    return found


def _stem(name: Name) -> str:
    """The part of "q7_1", "Q7r2", "shops: Aldi" or "sport[tennis]" that names the question."""
    found = re.fullmatch(r"(.+?)(?: - |: | ?\[).+|(.+)[_.].+|(.*\d)[a-z]\d*|(\D+)\d+", str(name))
    return next(filter(None, found.groups())) if found else ""


def doubtful_ticks(columns: list[Name]) -> DataError:
    return DataError(
        f"The columns {listing(columns)} each hold one value or a blank, as the ticks of a "
        "multiple-response question do. If so, pass `codebook=fm.Codebook(multiple={'question': "
        "[columns]})`; `factormap codebook` drafts that entry. If not, name them in `ignore`."
    )
