"""A case builds a pandas table of some rows, and a race whose own call takes any form of it."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from benchmarks.harness import Seconds
from benchmarks.sweep.ways import PANDAS, Way

TALL = (1000, 100_000, 10**6)
MIDDLING = (1000, 20_000, 200_000)
SHORT = (100, 2000, 20_000)

CASES = []


class Case(NamedTuple):
    title: str
    build: Callable
    ways: dict[str, Way]
    sizes: tuple[int, int, int]


def case(title, build, ways=PANDAS, sizes=TALL, **arguments):
    CASES.append(Case(title, partial(build, **arguments), ways, sizes))


def fits(table, **models):
    """Each peer's fit, on a copy of its own."""
    return {
        name.replace("_", "-"): partial(model.fit, table.copy()) for name, model in models.items()
    }


def later(prepare, use):
    """A peer whose preparation is not timed, and waits until the peer is run."""
    prepare = cache(prepare)

    def call():
        prepared, start = prepare(), time.perf_counter()
        use(prepared)
        return Seconds(time.perf_counter() - start)

    return call


def four_groups(table):
    return {f"g{g}": list(table.columns[5 * g : 5 * g + 5]) for g in range(4)}
