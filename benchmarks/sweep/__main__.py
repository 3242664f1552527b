"""Run the cases whose titles contain any of the arguments. `-v` shows every way and every peer."""

import sys
import warnings
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.harness import runs
from benchmarks.sweep.cases import CASES

LONGEST = 30
"""At the last size, a peer is not run if it would take more seconds than this."""
BEHIND = 5
"""A peer drops out once it is this many times slower than another."""


def best(call):
    with redirect_stdout(None):
        return min(runs(call, budget=0.25, most=25))


def shown(time):
    return f"{float(f'{time * 1e3:.2g}'):g} ms" if time < 0.995 else f"{time:.1f} s"


def short(rows):
    unit, letter = (10**6, "M") if rows >= 10**6 else (1000, "k") if rows >= 1000 else (1, "")
    return f"{rows // unit}{letter}"


def each_way(ways, table, call, raced):
    """Our times, and those that a peer needs to bring each way into pandas."""
    ours, loads = {}, {}
    for name, way in ways.items():
        if table.size <= way.most_cells:
            call(data := way.make(table))
            ours[name] = best(partial(call, data))
            loads[name] = best(partial(way.load, data)) if way.load and raced else 0.0
            if isinstance(data, Path):
                data.unlink()
    return ours, loads


def cell(ways, ours, loads, peer):
    """For the ways in memory, and then those that are read: the slowest, and the least speed-up."""
    parts = []
    for read in False, True:
        if names := [name for name in ours if ways[name].read == read]:
            parts.append(shown(max(ours[name] for name in names)))
            if peer is not None:
                ratio = min((peer + loads[name]) / ours[name] for name in names)
                parts[-1] += f" ({ratio:,.{int(ratio < 10)}f}×)"
    return "<br>".join(parts)


def line(case):
    cells, fastest, expected, last = [], {}, {}, case.sizes[0]
    for rows in case.sizes:
        table, race = case.build(rows)
        expected = {name: time * rows / last for name, time in expected.items()}
        limit = BEHIND * min(expected.values(), default=0)
        limit = min(limit, LONGEST) if rows == case.sizes[-1] else limit
        peers = {n: best(call) for n, call in race.peers.items() if expected.get(n, 0) <= limit}
        expected, last = expected | peers, rows
        fastest |= dict.fromkeys(sorted(peers, key=peers.get)[:1])
        ours, loads = each_way(case.ways, table, race.ours, bool(peers))
        cells.append(cell(case.ways, ours, loads, min(peers.values(), default=None)))
        if "-v" in sys.argv:
            times = ours | {f"loading {name}": time for name, time in loads.items() if time} | peers
            print(f"    {rows:,}:", ", ".join(f"{n} {shown(time)}" for n, time in times.items()))
    return [case.title, ", ".join(map(short, case.sizes)), *cells, ", ".join(fastest)]


for module in ("fits", "rows", "after", "outside"):
    import_module(f"benchmarks.sweep.{module}")
warnings.simplefilter("ignore")
words = [word for word in sys.argv[1:] if word != "-v"] or [""]
print("| Job | Rows | Small | Large | Largest | Fastest peer |\n" + "|---" * 6 + "|")
for case in CASES:
    if any(word in case.title for word in words):
        print(f"| {' | '.join(line(case))} |", flush=True)
