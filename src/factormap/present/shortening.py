"""Long texts made short, without losing what tells them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, takewhile

LONGEST = 60
"""For a text that is neither a variable nor a level."""
SHORT = 32
"""A battery whose texts have no more characters than this keeps them whole."""
STEM, STEM_GOING_ON, STEM_AFTER_BREAK = 15, 10, 25
"""The fewest characters that make a stem. After a break, a shared start may be part of an item."""
MOST_WORDS = 120
WORD = re.compile(r"\s*(?:\w+(?:[-'’.,]\w+)*|\S)")
NUMBERING = re.compile(r"(?:[Qq]\d[\w.]*|[A-Za-z]{0,3}\d[\w.]*(?:[.:)]| -))[.:)]?\s+(?:[-–:]\s+)?")
ITEM = re.compile(r" [-–] [^-–]+$| \[[^\[\]]+\]$")
BREAKS = "-–—:?!.…[]|/：？"
LOOSE = " -–—:?.…,;|/：？"


def line(text: object) -> str:
    return " ".join(str(text).splitlines()).replace("\t", " ")


def cut(text: object, most: int) -> str:
    """The first words of a text, on one line, with any last item after a dash or in brackets."""
    if len(whole := line(text)) <= most:
        return whole
    if item := ITEM.search(whole, max(len(whole) - most + 12, most // 2)):
        return cut(whole[: item.start()], most - len(item[0])) + item[0]
    end = whole.rfind(" ", most // 2, most)
    return whole[: end if end > 0 else most - 1].rstrip(LOOSE) + "…"


def alike(keys: Iterable[Hashable]) -> Iterator[list[int]]:
    """The positions of each key that occurs more than once."""
    places = defaultdict(list)
    for i, key in enumerate(keys):
        places[key].append(i)
    return (own for own in places.values() if len(own) > 1)


def shortened(texts: Iterable[object], most: int) -> list[str]:
    """The first words of each text; and where those are the same, the first that differ."""
    whole = [line(text) for text in texts]
    found = [cut(text, most) for text in whole]
    for group in alike(found):
        shared = "".join(_start([whole[i] for i in group]))
        if len({whole[i] for i in group}) > 1:
            start = max(shared.rfind(" ") + 1, len(shared) - most // 4)
            head = cut(shared, most // 2).removesuffix("…")
            ends = shortened([whole[i][start:] for i in group], max(most - len(head) - 2, 20))
            for i, end in zip(group, ends, strict=True):
                found[i] = whole[i] if len(whole[i]) <= most else f"{head}… {end.split('… ')[-1]}"
    for group in alike(found):
        if len({whole[i] for i in group}) > 1:
            for i in group:
                found[i] = whole[i]
    return found


def items(texts: Sequence[str], least: int = STEM) -> list[str]:
    """Each text less the stem that it shares with the rest of its battery, if any of them is long.

    A text joins those that have the beginning or the end whose removal saves most. What is left
    may hold further batteries, as when a whole survey starts with "In the last twelve months".
    """
    found = list(texts)
    nested = least != STEM
    if not nested and max(map(len, texts), default=0) <= SHORT:
        return found
    bare = [text[own.end() :] if (own := NUMBERING.match(text)) else text for text in texts]
    words = [WORD.findall(text) for text in bare]
    ends = [_ends(own, least) for own in words]
    uses = Counter(end for own in dict(zip(bare, ends, strict=True)).values() for end in own)
    best = [
        max(shared, key=lambda end: (uses[end] - 1) * len(end[1]), default=i)
        for i, shared in enumerate([end for end in own if uses[end] > 1] for own in ends)
    ]
    for group in alike(best):
        left, at_break = _unframed([words[i] for i in group])
        long = max(len(texts[i]) for i in group) > SHORT
        if (long or (nested and at_break)) and len({bare[i] for i in group}) > 1:
            if left != [texts[i] for i in group]:
                left = items(left, STEM_AFTER_BREAK if at_break else STEM_GOING_ON)
            for i, item in zip(group, left, strict=True):
                found[i] = item or texts[i]
    return found


def _ends(words: list[str], least: int) -> list[tuple[bool, str]]:
    """The beginnings and the ends that could be a stem. None stops a few words past a break."""
    found = []
    for backwards, own in (False, words), (True, words[::-1]):
        size = 0
        for count, end in enumerate(accumulate(own[:MOST_WORDS]), 1):
            size = len(end) if _is_break(own[count - 1]) else size
            if len(end) >= (min(least, STEM) if size == len(end) else least) and (
                size in (0, len(end)) or 2 * size < len(end)
            ):
                found.append((backwards, end))
    return found


def _is_break(word: str) -> bool:
    return word.strip() in BREAKS


def _start(sides: list[str] | list[list[str]]) -> list[str]:
    """The letters or the words that all start with."""
    pairs = zip(min(sides), max(sides), strict=False)
    return [first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]


def _shared(sides: list[list[str]]) -> tuple[int, int]:
    """How many words all start with, and how many of those lead up to their last break."""
    words = _start(sides)
    return len(words), max((i for i, word in enumerate(words, 1) if _is_break(word)), default=0)


def _unframed(battery: list[list[str]]) -> tuple[list[str], bool]:
    """What is between the shared beginning and end, and whether a break sets it off."""
    (head, opening), (tail, closing) = _shared(battery), _shared([own[::-1] for own in battery])
    if at_break := 2 * opening >= head > 0 or (2 * closing >= tail and closing > 1):
        head, tail = opening, closing  # so that "The police" keeps its "The"
    found = []
    for own in battery:
        text = "".join(own[head : max(len(own) - tail, 0)]).strip(LOOSE.replace("-", ""))
        found.append(text.removeprefix("- ").removesuffix(" -"))
    return found, at_break
