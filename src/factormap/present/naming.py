"""What a variable or a category is called wherever people read. Tables keep the names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from factormap.coding.multiple import ANSWERS
from factormap.core.batch import MISSING, Key, Name
from factormap.model.model import Model
from factormap.present.shortening import alike, cut, items, line, shortened
from factormap.sources.values import unmarked

LONGEST_VARIABLE, LONGEST_LEVEL, BRIEF = 40, 40, 26
VAGUE = (MISSING, "yes", "no", "true", "false", "oui", "non")
VARIABLES = ("variable", "column")
"""What the levels of a table's index are called when they hold variables."""


class Naming:
    """The full and the short text of each point. A variable is the point that has no level."""

    def __init__(self, model: Model, titles: Mapping[Name, str] | None = None) -> None:
        """`titles` are those of a table, which may have further variables than the model."""
        self._model, self._items = model, model.plan.settings.items
        self._titles: dict[Any, str] = dict(titles or {}) | model.codebook.labels
        if model.crossing:  # its columns are the levels of a variable
            own = model.crossing.names[1]
            self._titles |= {name: self.full(own, str(name)) for name in model.plan.counts}

    def full(self, name: Name, level: str | None = None) -> str:
        """The wording of a variable or of one of its levels; without any, its name."""
        if not level:
            return self._titles.get(name) or str(name)
        return self._titles.get((name, unmarked(level))) or level

    def short(self, name: Name, level: str | None = None) -> str:
        """The same on a short line, which no other variable has, or no other of its levels."""
        if not level:
            return self._variables.get(name) or cut(self.full(name), LONGEST_VARIABLE)
        return self._levels.get((name, level)) or cut(self.full(name, level), LONGEST_LEVEL)

    def detail(self, name: Name, level: str | None = None) -> str:
        """The whole wording, and the names where they differ from it."""
        full, names = self.full(name), str(name)
        if level:
            full, names = f"{full}: {self.full(name, level)}", f"{names}: {level}"
        return line(full if full == names else f"{full} [{names}]")

    def points(self, keys: Iterable[Key]) -> list[str]:
        """Texts that stand alone, as on a map. No two are the same."""
        keys = list(keys)
        return _distinct([self._point(*key) for key in keys], [name for name, _ in keys])

    def levels(self, name: Name, levels: Iterable[str], most: int = LONGEST_LEVEL) -> list[str]:
        """The short texts of some levels, which the model need not have."""
        levels = list(levels)
        texts = shortened([self.full(name, own) if own else "" for own in levels], most)
        return _distinct(texts, levels)

    def rows(self, labels: Iterable[Any]) -> list[str]:
        """Rows go by their labels, unless they are the levels of a crossed variable."""
        crossing = self._model.crossing
        return [self.full(crossing.names[0], str(own)) if crossing else str(own) for own in labels]

    def _point(self, name: Name, level: str | None) -> str:
        """A level follows its variable where it says too little alone: "yes", "3", "(missing)"."""
        if not level or (name in self._items and self.full(name, level) == ANSWERS[1]):
            return self.short(name)
        text = self.short(name, level)
        if self._uses[text] <= 1 + (text == self.short(name)) and _telling(text):
            return text
        if "…" in text:  # beside its variable, the first few words are enough
            text = self._brief_levels.get((name, level), text)
        return f"{self.short(name)}: {text}"

    @cached_property
    def _variables(self) -> dict[Name, str]:
        names = self._model.plan.variables.names
        full = [line(self.full(name)) for name in names]
        own = [self._item(name) or text for name, text in zip(names, items(full), strict=True)]
        texts = shortened(own, LONGEST_VARIABLE)
        # An item that two batteries share says which it belongs to.
        shared = [i for group in alike(texts) for i in group if own[i] != full[i]]
        stems = {i: " ".join(full[i].replace(own[i], " ").split()).strip(" -–:[]") for i in shared}
        different = list(dict.fromkeys(stems.values()))
        brief = dict(zip(different, shortened(items(different), BRIEF), strict=True))
        for i, stem in stems.items():
            texts[i] += f" ({brief[stem]})"
        return dict(zip(names, _distinct(texts, names), strict=True))

    def _item(self, name: Name) -> str | None:
        """What an item of a packed question is called within its question."""
        if (question := self._items.get(name)) is None:
            return None
        text = line(self.full(name).removeprefix(f"{self.full(question.name)}: "))
        return text if text != line(self.full(name)) and _telling(text) else None

    @cached_property
    def _levels(self) -> dict[Key, str]:
        return self._every_level(LONGEST_LEVEL)

    @cached_property
    def _brief_levels(self) -> dict[Key, str]:
        return self._every_level(BRIEF)

    def _every_level(self, most: int) -> dict[Key, str]:
        listed = defaultdict[Name, dict[str, None]](dict)
        for name, level in self._model.solution.margins.keys:
            if level:
                listed[name][unmarked(level)] = None
        return {
            (name, level): text
            for name, levels in listed.items()
            for level, text in zip(levels, self.levels(name, levels, most), strict=True)
        }

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter([*self._levels.values(), *self._variables.values()])


def keys_of(index: pd.Index) -> list[Key]:
    """The points that the lines of a table are about. There are none if it is about others."""
    names = [index.get_level_values(own).tolist() for own in VARIABLES if own in index.names]
    if not names:
        return []
    levels = index.get_level_values("level") if "level" in index.names else [None] * len(index)
    return list(zip(names[0], levels, strict=True))


def _telling(text: str) -> bool:
    number = not text.replace("inf", "").strip("0123456789.,-–+<=>≤≥()[] ")
    return not number and text.casefold() not in VAGUE


def _distinct(texts: list[str], names: list[Any]) -> list[str]:
    """Texts that are the same take their names, and failing that a number."""
    while groups := list(alike(texts)):
        for group in groups:
            named = len({line(names[i]) for i in group}) == len(group)
            for number, i in enumerate(group, 1):
                texts[i] += f" [{line(names[i]) if named else number}]"
    return texts
