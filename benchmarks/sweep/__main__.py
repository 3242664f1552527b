"""Run the cases whose titles contain any of the arguments. `-v` shows every way and every peer."""

import sys
import warnings
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.harness import seconds
from benchmarks.sweep.cases import CASES

LONGEST = 20
"""A peer is not run where its last time, grown with the rows, would pass this many seconds."""

for module in ("fits", "rows", "after", "outside"):
    import_module(f"benchmarks.sweep.{module}")

verbose = "-v" in sys.argv
words = [word for word in sys.argv[1:] if word != "-v"] or [""]


def timed(call):
    with redirect_stdout(None):
        return seconds(call, budget=0.25, most=25)


def shown(time):
    return f"{float(f'{time * 1e3:.2g}'):g} ms" if time < 0.995 else f"{time:.1f} s"


def times_of(race, case, table, raced):
    """For each way in: our time, and the time that a peer needs to bring it into pandas."""
    times = {}
    for name, way in case.ways.items():
        if table.size <= way.most_cells:
            data = way.make(table)
            (call := partial(race.ours, data))()
            times[name] = timed(call), timed(partial(way.load, data)) if way.load and raced else 0.0
            if isinstance(data, Path):
                data.unlink()
    return times


def cells(case):
    expected, last = {}, case.sizes[0]
    for rows in case.sizes:
        table, race = case.build(rows)
        expected = {name: time * rows / last for name, time in expected.items()}
        # A peer that is far behind the others stays behind.
        limit = min(LONGEST, 5 * min(expected.values(), default=LONGEST))
        peers = {n: timed(call) for n, call in race.peers.items() if expected.get(n, 0) <= limit}
        expected, last = expected | peers, rows
        ours = times_of(race, case, table, bool(peers))
        if verbose:
            each = [
                f"{n} {shown(own)}" + f" ({shown(load)})" * bool(load)
                for n, (own, load) in ours.items()
            ]
            print(
                f"    {rows:,}: {', '.join(each)} |", *(f"{n} {shown(t)}" for n, t in peers.items())
            )
        span = dict.fromkeys(shown(pick(own for own, _ in ours.values())) for pick in (min, max))
        cell = " – ".join(span)
        if peers:
            peer = min(peers, key=peers.get)
            ratio, way = min(((peers[peer] + load) / own, n) for n, (own, load) in ours.items())
            cell += f"; **{ratio:,.{int(ratio < 10)}f}×** {peer}" + f" ({way})" * (len(ours) > 1)
        yield cell


warnings.simplefilter("ignore")
print("| Job | Rows | Small | Large | Ten times that |\n" + "|---" * 5 + "|")
for case in CASES:
    if any(word in case.title for word in words):
        sizes = ", ".join(
            f"{n // 10**6}M" if n >= 10**6 else f"{n // 1000}k" if n >= 1000 else str(n)
            for n in case.sizes
        )
        print(f"| {' | '.join([case.title, sizes, *cells(case)])} |", flush=True)
