"""A column's values as a model means them: by its codebook, its file's codes, and its levels."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from factormap.coding.codebook import Codebook
from factormap.coding.multiple import Question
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
    clipped,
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
    questions: Mapping[Name, Question] = field(default_factory=dict)
    """By the variables that are their items."""
    known: Mapping[Name, Mapping[str, float]] = field(default_factory=dict)
    """The levels of a fitted model and their shares, with which further rows are matched."""
    declared: Mapping[Name, list[str]] = field(default_factory=dict)
    """The levels that the fitted table declared, whether its rows had them or not."""

    @classmethod
    def of(cls, book: Codebook, table: Table) -> Recoding:
        return cls(book, dict(table.codes) | book.codes)

    def touches(self, names: list[Name]) -> bool:
        """Whether some of these numbers are not simply as they are stored."""
        if self.book.non_answers or self.book.scores or self.questions:
            return True
        return not self.codes.keys().isdisjoint(names)

    def numbers(self, chunk: Chunk, name: Name) -> Array:
        if name in self.questions:
            codes = self.questions[name].read(chunk, name).codes
            return np.where(codes < 0, np.nan, codes)
        listed, worded = self._non_answers(name), chunk.table.types[name] in WORDED
        if name in self.book.scores or (worded and (listed or name in self.codes)):
            scores = self._scores(name)
            nearest = _Matcher({*scores, *listed}).nearest
            coded = renamed(
                as_levels(chunk.column(name), name),
                lambda own: own if is_gap(own) and unmarked(own) not in scores else nearest(own),
            )
            return scored(
                renamed(coded, lambda own: non_answer(own) if own in listed else own), name, scores
            )
        values = as_numbers(chunk.column(name), name)
        listed |= {
            label(code)
            for own, code in self.codes.get(name, {}).items()
            if is_gap(own) or means_no_answer(own)
        }
        if (
            listed
            and (gaps := np.isin(values, [float(o) for o in listed if NUMBER.fullmatch(o)])).any()
        ):
            return np.where(gaps, np.nan, values)
        return values

    def _scores(self, name: Name) -> dict[str, float]:
        if (given := self.book.scores.get(name)) is None:
            codes = self.codes.get(name, {}).items()
            given = {own: code for own, code in codes if not (is_gap(own) or means_no_answer(own))}
            merged = self.book.merge.get(name, {})
            return {old: given[new] for new in merged.keys() & given for old in merged[new]} | given
        spelt = {own: score for level, score in given.items() for own in self.sources(name, level)}
        return dict(spelt | given)

    def levels(self, chunk: Chunk, name: Name) -> Coded:
        if name in self.questions:
            return self.questions[name].read(chunk, name)
        coded, known = as_levels(chunk.column(name), name), self.known.get(name)
        rule = self.rule(name)
        if known is not None and not all(rule.get(level, level) in known for level in coded.labels):
            coded = self._matched(coded, name, {*known, *rule})
        return renamed(coded, lambda level: rule.get(level, level)) if rule else coded

    def rule(self, name: Name) -> dict[str, str]:
        """What the codebook's codes, merges and non-answers make of the levels that they change."""
        if not self.book:
            return {}
        codes, listed = self.book.codes.get(name, {}), self._non_answers(name)
        rule = {label(code): level for level, code in codes.items() if label(code) not in codes}
        rule |= {level: non_answer(rule.get(level, level)) for level in listed}
        for new, members in self.book.merge.get(name, {}).items():
            merged = non_answer(new) if new in listed else new
            for own in (own for level in members for own in self._both(name, level)):
                rule[own] = rule[non_answer(own)] = merged
        return rule

    def order(self, name: Name, declared: list[str] | None) -> list[str] | None:
        """The codebook's order, or else the `declared` one. A merged level goes by its first."""
        codes = self.book.codes.get(name, {})
        levels = [*self.book.order.get(name, ()), *(declared or sorted(codes, key=codes.get))]
        if not (levels and self.book):
            return declared
        rule = self.rule(name)
        found = dict.fromkeys(
            rule.get(own, own) for level in levels for own in (level, *self._both(name, level))
        )
        return sorted(found, key=is_gap)

    def _both(self, name: Name, level: str) -> set[str]:
        """A level by its label and by its code."""
        codes = {unmarked(own): label(code) for own, code in self.codes.get(name, {}).items()}
        if level in codes:
            return {level} if codes[level] in codes else {level, codes[level]}
        return {level, *(own for own, code in codes.items() if code == level)}

    def _non_answers(self, name: Name) -> set[str]:
        return {own for level in self.book.non_answers_of(name) for own in self._both(name, level)}

    def sources(self, name: Name, level: str) -> set[str]:
        """The values that stand for a level, which may be a merged one."""
        members = self.book.merge.get(name, {}).get(level, [])
        return {own for member in (level, *members) for own in self._both(name, member)}

    def spellings(self, name: Name, levels: Iterable[str]) -> set[str]:
        """All the names that the codebook may give to some levels, and those of merged ones."""
        found = set(map(unmarked, levels))
        if name in self.codes:
            found = {own for level in found for own in self._both(name, level)}
        return found | {
            new for new, own in self.book.merge.get(name, {}).items() if found & set(own)
        }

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

        matched = renamed(coded, match)
        if self._is_recoded(matched, name, {*known, *self.declared.get(name, ())}):
            answers = [level for level in self.known[name] if not is_gap(level)]
            new = [level for level in used if match(level) not in known]
            raise DataError(
                f"Column {name!r} holds {listing(new)}, but the model was fitted on "
                f"{listing(answers)}, so its answers seem to be coded otherwise. Recode them as "
                "they were, or leave the column blank to place the rows by their other answers."
            )
        return matched

    def _is_recoded(self, coded: Coded, name: Name, known: Collection[str]) -> bool:
        """Whether levels are not new, but the old ones under other names."""
        tallies = np.bincount(clipped(coded).astype(np.intp), minlength=len(coded.labels))
        counts = {
            own: int(n)
            for own, n in zip(coded.labels, tallies, strict=False)
            if n and not is_gap(own)
        }
        shares = {level: share for level, share in self.known[name].items() if not is_gap(level)}
        rows, new = sum(counts.values()), [level for level in counts if level not in known]
        if not (new and shares):
            return False
        if len(new) == len(counts):
            question = 1 < len(new) <= len(shares) <= 12 and rows >= 10  # not, say, other towns
            return question or _are_numbers(new) != _are_numbers([*shares])
        rule = self.rule(name)
        lost = sum(
            shares[own] for own in shares.keys() - {rule.get(level, level) for level in counts}
        )
        # Renamed levels keep about their share, and so do the others. A sorted table's do not.
        gained = sum(map(counts.__getitem__, new)) / rows
        alike = abs(gained - lost) < 0.2 and min(lost, gained) > 0.03 and lost < 0.85
        return rows >= 50 and lost * rows > 10 and alike


class _Matcher:
    """Finds the one level, if there is one, that is spelt like another but for its form."""

    def __init__(self, levels: Collection[str]) -> None:
        alike = defaultdict(list)
        for level in sorted(set(levels) - {MISSING}, key=is_gap):
            alike[_key(level)].append(level)
        self._levels = levels
        self._by_key = {k: own[0] for k, own in alike.items() if len({*map(unmarked, own)}) == 1}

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


def steps_of(table: Table, name: Name, book: Codebook) -> dict[str, float]:
    """Scores for ordered levels that have no codes: 1, 2, 3, or as their numerals go."""
    levels = (table.declared_levels(name) or []) if table.is_ordered(name) else []
    gaps = book.non_answers_of(name)
    levels = [level for level in book.order.get(name, levels) if level not in gaps]
    steps = [level for level in levels if not (is_gap(level) or means_no_answer(level))]
    if _are_numbers(steps) or set(steps) <= {*table.codes.get(name, ()), *book.codes.get(name, ())}:
        return {}
    offsets = {float(step) - k for k, step in enumerate(steps) if NUMBER.fullmatch(step)} or {1.0}
    return {step: k + min(offsets) for k, step in enumerate(steps)} if len(offsets) == 1 else {}
