"""Rare levels, merged with others so that they still shape the axes."""

from collections.abc import Iterable
from dataclasses import replace

from factormap.coding.codebook import Codebook
from factormap.coding.plan import Plan
from factormap.coding.recoding import Recoding
from factormap.core.batch import Name
from factormap.core.covariance import Margins
from factormap.errors import note
from factormap.sources.table import Table
from factormap.sources.values import NUMBER, is_gap


def pooled(plan: Plan, margins: Margins, table: Table) -> Plan:
    """The plan whose codebook merges each rare level with a neighbour, or with the other rare."""
    settings, book = plan.settings, plan.settings.codebook
    shares: dict[Name, dict[str, float]] = {
        n: {} for n in plan.active.categoricals if n not in plan.bins
    }
    for (name, level), share in zip(margins.keys, margins.centre.tolist(), strict=True):
        if (
            name in shares
            and level
            and not is_gap(level)
            and level not in settings.passive_of(name)
        ):
            shares[name][level] = share

    merge, pools = dict(book.merge), {}
    for name, own in shares.items():
        own = {level: own[level] for level in plan.ordered(name, own)}
        if found := pools_of(own, settings.min_share, is_scale(name, own, book, table)):
            earlier = dict(merge.get(name, {}))
            members = {
                " + ".join(pool): [m for level in pool for m in (level, *earlier.pop(level, []))]
                for pool in found
            }
            merge[name], pools[name] = earlier | members, ", ".join(map(repr, members))
    if not pools:
        return plan
    book = replace(book, merge=merge)
    recoding = Recoding(book, plan.codes)
    orders = {name: recoding.order(name, plan.ordered(name, shares[name])) or [] for name in pools}
    return replace(
        plan,
        settings=replace(settings, codebook=book),
        orders=plan.orders | orders,
        guesses=[],
        notes=[*plan.notes, note("Pooled, being rare", pools)],
    )


def is_scale(name: Name, levels: Iterable[str], book: Codebook, table: Table) -> bool:
    """Whether a variable's levels are in order."""
    if name in book.order or name in book.scores or all(map(NUMBER.fullmatch, levels)):
        return True
    return name in table.types and table.is_ordered(name)


def pools_of(shares: dict[str, float], least: float, scale: bool) -> list[list[str]]:
    """The levels to merge, so that few are left with less than the `least` share."""
    return (_with_neighbours if scale else _together)(shares, least * (1 - 1e-12))


def _with_neighbours(shares: dict[str, float], least: float) -> list[list[str]]:
    """The rarest first, each with its rarer neighbour, for as long as two levels are left."""
    pools, sizes = [[level] for level in shares], list(shares.values())
    while len(pools) > 2 and min(sizes) < least:
        i = sizes.index(min(sizes))
        i = min(i, min((j for j in (i - 1, i + 1) if 0 <= j < len(sizes)), key=sizes.__getitem__))
        pools[i : i + 2], sizes[i : i + 2] = [pools[i] + pools[i + 1]], [sizes[i] + sizes[i + 1]]
    return [pool for pool in pools if len(pool) > 1]


def _together(shares: dict[str, float], least: float) -> list[list[str]]:
    rare = [level for level, share in shares.items() if share < least]
    return [rare] if 1 < len(rare) < len(shares) else []
