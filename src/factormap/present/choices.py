"""Which of its points a map shows, and the words that tell a reader so."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import ceil
from typing import Any, NamedTuple

import pandas as pd

from factormap.arguments import check_count
from factormap.errors import DataError, plural, suggestion
from factormap.present.maps import ROLES

RULES = ("contributing", "all")


class Choice(NamedTuple):
    """Some of the points of a map, and the words that tell a reader which."""

    points: pd.DataFrame
    notes: list[str]
    spare: bool = False
    """Whether it has supplementary points that should give way rather than clutter the map."""


def is_list(select: Any) -> bool:
    """Whether a `select` argument names its points, rather than a rule or a count."""
    return select not in RULES if isinstance(select, str) else pd.api.types.is_list_like(select)


def matching(points: pd.DataFrame, wanted: Any, argument: str) -> list[int]:
    """The positions of the points named by variable, by (variable, level) or by label."""
    known = defaultdict[Any, list[int]](list)
    keys = points["key"].tolist()
    for texts in (  # a variable's name wins over a level's
        [name for name, _ in keys],
        points.get("question", []),
        keys,
        points["label"],
        [f"{name}: {level}" if level else name for name, level in keys],
        [level or name for name, level in keys],
    ):
        taken = set(known)
        for i, text in enumerate(texts):
            if text not in taken:
                known[text].append(i)

    def spelt(name: Any) -> Any:
        return tuple(map(str, name)) if isinstance(name, tuple | list) else str(name)

    single = isinstance(wanted, tuple) and spelt(wanted) in known
    listed = [wanted] if single or not pd.api.types.is_list_like(wanted) else wanted
    if hasattr(wanted, "keys") and not isinstance(wanted, pd.Series):
        raise DataError(f"`{argument}` takes a list, such as [(variable, level)]; got {wanted!r}.")
    found = []
    for name in map(spelt, listed):
        if name not in known:
            alike = [own for own in known if type(own) is type(name)]
            rules = RULES if argument == "select" and isinstance(wanted, str) else ()
            advice = suggestion(name, [*rules, *alike])
            raise DataError(f"`{argument}` names {name!r}, which is not on this map. {advice}")
        found += known[name]
    if not found:
        raise DataError(f"`{argument}` names no point.")
    return found


def choices(points: pd.DataFrame, select: Any, room: int) -> Iterator[Choice]:
    """What `select` allows of some weighed points, fullest first. Draw the first that can be named.

    More than `room` points are a crowd. Those marked `kept` are in every choice.
    """
    if is_list(select):
        chosen = _with_kept(points, points.index[matching(points, select, "select")])
        note = f"{len(chosen):,} chosen of {plural(len(points), 'point')}"
        yield Choice(chosen, [note] * (len(chosen) < len(points)))
        return
    if select == "all" or (select is None and len(points) <= room):
        yield Choice(points, [])
    if select == "all":
        return
    ranked = points.sort_values("priority", ascending=False, kind="stable")
    active, explanatory, supplementary = (
        ranked.index[ranked["role"] == role] for role in ("active", "explanatory", "supplementary")
    )
    others = explanatory.append(supplementary)
    above = ranked.index[ranked["contributing"]]

    def choice(main: pd.Index, more: int, spare: bool = False) -> Choice:
        chosen = _with_kept(points, main.append(others[:more]))
        notes = _told(points, chosen, main, set(main) == set(above))
        return Choice(chosen, notes, spare)

    if select is None:
        main = above if len(above) else active
    elif select == "contributing":
        main = above
        if not len(above) + len(others):
            raise DataError("No point of this map contributes more than the mean to the plane.")
    else:
        main = active[: check_count("select", select, 1)]
        if not len(active):
            yield choice(main, select)
            return
    # Beside active points, the others give way until they are a quarter of the map.
    fewest = min(len(others), max(ceil(len(main) / 3), 4)) if len(main) else 1
    most = min(len(others), max(room - len(main), fewest))
    for more in _falling(most, fewest):
        yield choice(main, more, more > fewest and len(main) > 0)
    if select is None and len(main) > 1:
        # A knot of them near the centre must not cost a contributing point its place.
        for more in _falling(fewest, min(fewest, 4))[1:]:
            yield choice(main, more)
        for count in _falling(min(len(main) - 1, 3 * room // 2), 1):
            yield choice(main[:count], min(fewest, ceil(count / 3)))


def _falling(most: int, fewest: int) -> list[int]:
    """Counts that fall by about a tenth at each step."""
    counts = [most]
    while counts[-1] > fewest:
        counts.append(max(int(0.9 * counts[-1]), fewest))
    return counts


def _with_kept(points: pd.DataFrame, chosen: pd.Index) -> pd.DataFrame:
    return points[points.index.isin(chosen) | points.get("kept", False)]


def _the(count: int) -> str:
    return "The" if count == 1 else f"The {count:,}"


def _told(points: pd.DataFrame, chosen: pd.DataFrame, main: pd.Index, above: bool) -> list[str]:
    had, has = (Counter(own["role"].tolist()) for own in (points, chosen))
    notes = []
    if has["active"] < had["active"]:
        count, whole = len(main), f"{had['active']:,} active points"
        rule = f"The {count:,} of {whole} that contribute above the mean"
        notes.append(rule if above else f"{_the(count)} most contributing of {whole}")
        notes[0] += ", and the trajectories" * (has["active"] > count)
    for role in ROLES[1:]:
        if has[role] < had[role]:
            whole = plural(had[role], f"{role} point")
            some = f"{_the(has[role])} most telling of {whole}"
            notes.append(some if has[role] else f"{whole} left out")
    return notes
