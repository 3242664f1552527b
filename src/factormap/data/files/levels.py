"""Spellings of one level that differ only in case, spaces or Unicode form."""

from collections import Counter
from collections.abc import Collection, Iterable
from unicodedata import normalize

from factormap.core.batch import MOST_LEVELS
from factormap.data.kinds import FEW_LEVELS

MERGED = "Merged levels that differ only in case or spaces"


def fold(level: str) -> str:
    """What the spellings of one level have in common."""
    return " ".join(normalize("NFKC", level).split()).casefold()


def chosen_spellings(counts: Counter[str], declared: Collection[str]) -> dict[str, str] | None:
    """Each folded level's declared spelling, or else its commonest.

    None for identifiers, whose case may matter.
    """
    known = 0 < len(declared) == len(set(map(fold, declared)))
    if not known and len(counts) > min(MOST_LEVELS, max(FEW_LEVELS, counts.total() / 2)):
        return None
    ranked = sorted(counts, key=lambda level: (counts[level], level[:1].isupper(), level))
    return {fold(level): level for level in [*ranked, *declared]}


def respellings(levels: Iterable[str], chosen: dict[str, str]) -> dict[str, str]:
    """The levels that are not spelt as chosen, and what they become."""
    return {level: chosen[fold(level)] for level in levels if chosen[fold(level)] != level}


def described(respelt: dict[str, str]) -> str:
    return ", ".join([f"{level!r} into {chosen!r}" for level, chosen in respelt.items()][:5])
