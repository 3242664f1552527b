"""Spellings of one level that differ only in case, spaces or Unicode form."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from unicodedata import normalize

from factormap.core.batch import MOST_LEVELS
from factormap.sources.values import FEW_LEVELS

MERGED = "Merged levels that differ only in case or spaces"
GENOTYPE = re.compile(r"((\w)[/|]?\2[ ;]?)+")
WORD = re.compile(r"[^\W\d]{3}")
SHORT_ANSWERS = {*"fhjmnotwy", "ja", "no", "ok", "si", "sì", "sí"}
"""Words and initials that are as short as codes."""
SLIPS = 0.1
"""The share of a short code's rows up to which another case is a slip of the hand."""


def fold(level: str) -> str:
    """What the spellings of one level have in common."""
    return " ".join(normalize("NFKC", level).split()).casefold()


def chosen_spellings(counts: Counter[str], declared: Collection[str]) -> dict[str, str] | None:
    """Each folded level's declared spelling, or else its commonest.

    It is "" where case tells levels apart. None for identifiers, whose case may matter.
    """
    known = 0 < len(declared) == len(set(map(fold, declared)))
    if not known and len(counts) > min(MOST_LEVELS, max(FEW_LEVELS, counts.total() / 2)):
        return None
    ranked = sorted(counts, key=lambda level: (counts[level], level[:1].isupper(), level))
    chosen = {fold(level): level for level in [*ranked, *declared]}
    if len(chosen) == len({*counts, *declared}):
        return chosen
    return chosen | dict.fromkeys(_told_by_case(counts, declared), "")


def _told_by_case(counts: Counter[str], declared: Collection[str]) -> list[str]:
    """The folded levels that are declared in two cases, or are codes: Aa and aa, Co and CO."""
    cases: dict[str, Counter[str]] = defaultdict(Counter)
    for level in {*counts, *declared}:
        cases[fold(level)][" ".join(level.split())] += counts[level]
    declarations = Counter(map(fold, set(declared)))
    mixed = {key: own for key, own in cases.items() if len(own) > 1}
    commonest = sum(max(own.values()) for own in mixed.values())
    common = commonest < (1 - SLIPS) * sum(own.total() for own in mixed.values())
    codes = common and not any(map(WORD.search, cases)) and not cases.keys() <= SHORT_ANSWERS
    return [
        key
        for key in mixed
        if declarations[key] > 1 or GENOTYPE.fullmatch(key) or (codes and not declarations[key])
    ]


def respellings(levels: Iterable[str], chosen: dict[str, str]) -> dict[str, str]:
    """The levels that are not spelt as chosen, and what they become."""
    return {level: new for level in levels if (new := chosen[fold(level)]) not in (level, "")}


def described(respelt: dict[str, str]) -> str:
    return ", ".join([f"{level!r} into {chosen!r}" for level, chosen in respelt.items()][:5])
