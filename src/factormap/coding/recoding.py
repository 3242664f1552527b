"""A column's values as a model means them: by its codebook, its file's codes, and its levels."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from factormap.coding.codebook import Codebook
from factormap.core.batch import MISSING, Array, Name
from factormap.errors import DataError, listing
from factormap.files.levels import fold
from factormap.sources.non_answers import means_no_answer
from factormap.sources.table import Chunk, Table
from factormap.sources.values import (
    NUMBER,
    Coded,
    Type,
    as_levels,
    as_numbers,
    is_gap,
    label,
    non_answer,
    renamed,
    scored,
    unmarked,
    used_levels,
)

Codes = Mapping[Name, Mapping[str, float]]

WORDED = (Type.TEXT, Type.CATEGORY)
BOOLEANS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Recoding:
    book: Codebook
    codes: Codes
    known: Mapping[Name, Collection[str]] = field(default_factory=dict)
    """The levels of a fitted model, with which those of further rows are matched."""

    def touches(self, chunk: Chunk, names: list[Name]) -> bool:
        """Whether some of these numbers are not simply as they are stored."""
        if self.book.non_answers or self.book.scores:
            return True
        types = chunk.table.types
        return any(types.get(name) in WORDED for name in self.codes.keys() & set(names))

    def numbers(self, chunk: Chunk, name: Name) -> Array:
        if name in self.book.scores:
            return scored(
                self._marked(chunk, name),
                name,
                _spelt(self.book.scores[name], self.codes.get(name, {})),
            )
        listed = self.book.non_answers_of(name)
        if chunk.table.types[name] in WORDED and (listed or name in self.codes):
            codes = {
                level: code
                for level, code in self.codes.get(name, {}).items()
                if not means_no_answer(level)
            }
            coded = self._marked(chunk, name)
            return scored(renamed(coded, _Matcher(codes).nearest), name, codes)
        values = as_numbers(chunk.column(name), name)
        if listed:
            numbers = [float(own) for own in self._with_codes(name) if NUMBER.fullmatch(own)]
            if (gaps := np.isin(values, numbers)).any():
                return np.where(gaps, np.nan, values)
        return values

    def levels(self, chunk: Chunk, name: Name) -> Coded:
        coded, known = self._marked(chunk, name), self.known.get(name)
        if known is None or all(level in known for level in coded.labels):
            return coded
        return self._matched(coded, name, known)

    def _marked(self, chunk: Chunk, name: Name) -> Coded:
        coded = as_levels(chunk.column(name), name)
        if listed := self._with_codes(name):
            return renamed(coded, lambda level: non_answer(level) if level in listed else level)
        return coded

    def _with_codes(self, name: Name) -> set[str]:
        """The codebook's non-answers, which it may list by label or by code."""
        listed = set(self.book.non_answers_of(name))
        pairs = ({unmarked(level), label(code)} for level, code in self.codes.get(name, {}).items())
        return listed.union(*(pair for pair in pairs if pair & listed)) if listed else listed

    def _matched(self, coded: Coded, name: Name, known: Collection[str]) -> Coded:
        """Levels in another letter case or type, codes for labels, or labels for codes."""
        codes, nearest = self.codes.get(name, {}), _Matcher(known).nearest
        used = [level for level in used_levels(coded) if not is_gap(level)]
        by_code = {label(code): level for level, code in codes.items()}
        in_codes = all(_key(level) in by_code for level in used) and not set(used) <= set(known)

        def match(level: str) -> str:
            found = nearest(by_code.get(_key(level), level) if in_codes else level)
            as_code = label(codes[level]) if level in codes else found
            return as_code if found not in known and as_code in known else found

        answers = [level for level in known if not is_gap(level)]
        if used and answers and not any(match(level) in known for level in used):
            recoded = _are_numbers(used) != _are_numbers(answers)
            if recoded or (len(used) > 1 and len(coded.codes) >= 10):
                raise DataError(
                    f"Column {name!r} holds {listing(used)}, but the model was fitted on "
                    f"{listing(answers)}, so it knows none of these answers. Recode them as they "
                    "were, or leave the column blank to place the rows by their other answers."
                )
        return renamed(coded, match)


class _Matcher:
    """Finds the one level, if there is one, that is spelt like another but for its form."""

    def __init__(self, levels: Collection[str]) -> None:
        self._levels, keys = levels, {level: _key(level) for level in levels if level != MISSING}
        uses = Counter(keys.values())
        self._by_key = {key: level for level, key in keys.items() if uses[key] == 1}

    def nearest(self, level: str) -> str:
        return level if level in self._levels else self._by_key.get(_key(level), level)


def _key(level: str) -> str:
    text = fold(unmarked(level))
    return (
        label(float(text))
        if NUMBER.fullmatch(text) and len(text) < 16
        else BOOLEANS.get(text, text)
    )


def _are_numbers(levels: list[str]) -> bool:
    return all(map(NUMBER.fullmatch, levels))


def _spelt(scores: Mapping[str, float], codes: Mapping[str, float]) -> dict[str, float]:
    """Scores by label and by code, whichever they were given by."""
    found = dict(scores)
    for level, code in codes.items():
        if level in scores:
            found.setdefault(label(code), scores[level])
        elif label(code) in scores:
            found[level] = scores[label(code)]
    return found


def steps_of(table: Table, name: Name) -> dict[str, float]:
    """Scores for ordered levels that have no codes: 1, 2, 3, or as their numerals go."""
    levels = (table.declared_levels(name) or []) if table.is_ordered(name) else []
    steps = [level for level in levels if not (is_gap(level) or means_no_answer(level))]
    if _are_numbers(steps) or set(steps) <= table.codes.get(name, {}).keys():
        return {}
    offsets = {float(step) - k for k, step in enumerate(steps) if NUMBER.fullmatch(step)} or {1.0}
    return {step: k + min(offsets) for k, step in enumerate(steps)} if len(offsets) == 1 else {}
