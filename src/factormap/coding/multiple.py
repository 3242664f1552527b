"""Multiple-response questions, each of whose items is a yes/no variable."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError, DoubtError, listing
from factormap.files.levels import fold
from factormap.sources.table import Chunk
from factormap.sources.values import Coded, as_levels, clipped, is_gap, natural_key

ANSWERS = ["no", "yes"]
UNTICKED = re.compile(
    r"0|false|n|no|non|nein|nee|off|un(checked|ticked|selected)|(not|non|nicht) [\w ]+|no to:? .*"
)
TICKED = re.compile(r"1|true|x|y|yes|oui|ja|s[ií]|on|checked|ticked|selected|mentioned|quoted|✓|✔")
SEPARATORS = ";,|"
MOST_ITEMS = 1000


@dataclass(frozen=True)
class Question:
    name: Name
    columns: list[Name]
    separator: str | None
    items: dict[Name, list[str] | None]
    """Each variable, and the mentions that tick it; None for a column that is ticked or not."""
    non_answers: list[str]

    def mentions(self, level: str) -> list[str]:
        """The items that a cell names, in a form that ignores their spelling."""
        parts = [] if is_gap(level) else level.split(self.separator) if self.separator else [level]
        return [own for own in map(fold, parts) if own and own not in self.non_answers]

    def read(self, chunk: Chunk, variable: Name) -> Coded:
        """A row that has no item is a gap in all of them."""
        if self.name not in chunk.memo:  # its columns are read once for all the items
            sides = {name: as_levels(chunk.column(name), name) for name in self.columns}
            held = {
                name: (clipped(coded), [*map(self.mentions, coded.labels), []])
                for name, coded in sides.items()
            }
            chunk.memo[self.name] = held, _any(held.values(), bool)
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
    levels: dict[Name, Collection[str]],
    non_answers: list[str],
    merge: dict[str, list[str]],
    order: list[str],
) -> Question:
    """From the `levels` of its columns. These are packed, ticked or blank, or one mention each."""
    found = Question(name, list(levels), separator, {}, [fold(own) for own in non_answers])
    ticks = [
        {m for level in own for m in found.mentions(level) if not UNTICKED.fullmatch(m)}
        for own in levels.values()
    ]
    if separator is None and all(len(own) < 2 or all(map(TICKED.fullmatch, own)) for own in ticks):
        return replace(found, items=dict.fromkeys(levels))

    parts = (
        part
        for own in levels.values()
        for level in own
        if not is_gap(level)
        for part in (level.split(separator) if separator else [level])
    )
    spelt = {fold(part): " ".join(part.split()) for part in sorted(parts, reverse=True)}
    merged = {fold(old): new for new, olds in merge.items() for old in olds}
    items: dict[Name, list[str] | None] = {}
    spelt |= {fold(item): item for item in order if item not in merge}  # these need not occur
    keys = dict.fromkeys([*map(fold, order), *sorted(spelt, key=natural_key)])
    for key in (key for key in keys if key in spelt and key not in ("", *found.non_answers)):
        variable = f"{name}: {merged.get(key, spelt[key])}"
        items[variable] = [*(items.get(variable) or []), key]
    if not 0 < len(items) <= MOST_ITEMS:
        raise DataError(
            f"The multiple-response question {name!r} has {len(items):,} items, and may have from "
            f"1 to {MOST_ITEMS:,}. Is it free text?"
        )
    return replace(found, items=items)


def separator_of(levels: Collection[str]) -> str | None:
    """The mark by which some levels seem to be packed: a few items, in many combinations."""
    for mark in SEPARATORS:
        if sum(mark in level for level in levels) < 2:
            continue
        cells = [
            [fold(part) for part in level.split(mark)] for level in levels if not is_gap(level)
        ]
        uses = Counter(part for cell in cells for part in set(cell))
        places = {(part, i, len(cell) > 1) for cell in cells for i, part in enumerate(cell)}
        # In "male, young" or "(0, 1]", each part keeps its place.
        moving = sum(count > 1 for count in Counter(part for part, *_ in places).values())
        recurring = sum(count for count in uses.values() if count > 1) / uses.total()
        if len(uses) <= len(cells) and recurring > 0.7 and moving > max(1, len(uses) / 3):
            return mark
    return None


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
