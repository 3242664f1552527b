"""Column names that a file repeats."""

from collections.abc import Sequence
from itertools import count

from factormap.core.batch import Name


def distinct(names: Sequence[str]) -> tuple[list[str], dict[Name, list[Name]]]:
    """The names with a second "Comment" as "Comment (2)", and what each repeated name became."""
    taken, renamed = set(names), []
    groups: dict[Name, list[Name]] = {}
    for name in names:
        group = groups.setdefault(name, [])
        if group:
            numbered = (f"{name} ({number})" for number in count(len(group) + 1))
            taken.add(own := next(new for new in numbered if new not in taken))
        else:
            own = name
        group.append(own)
        renamed.append(own)
    return renamed, {name: group for name, group in groups.items() if len(group) > 1}
