"""Run the jobs whose names contain any of the arguments, each in a process of its own."""

import os
import subprocess
import sys
import warnings
from importlib import import_module

from benchmarks.harness import JOBS, added_megabytes, seconds

for module in (
    "methods",
    "constrained",
    "codebook",
    "files",
    "ward",
    "interpretation",
    "figures",
    "report",
    "spark",
    "targets",
):
    import_module(f"benchmarks.{module}")


def run(name):
    warnings.simplefilter("ignore")
    race = JOBS[name]()
    for call in [race.ours, *race.peers.values()] * race.rehearse:
        call()
    ours = seconds(race.ours)
    memory = added_megabytes(race.ours)
    peers = {peer: seconds(call) for peer, call in race.peers.items()}
    cells = [
        JOBS[name].__doc__,
        f"{ours:.3g} s",
        "" if memory is None else f"{memory:,.0f} MB",
        "; ".join(f"{peer} {time:.3g} s" for peer, time in peers.items()),
        "; ".join(
            f"{time / ours:,.{(time < 30 * ours) + (time < ours)}f}×" for time in peers.values()
        ),
        race.target,
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


if sys.argv[1:2] == ["--one"]:
    run(sys.argv[2])
else:
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores\n")
    print(
        "| Job | factormap | Added memory | Peer | Speed-up | Target |\n" + "|---" * 6 + "|",
        flush=True,
    )
    chosen = [name for name in JOBS if any(part in name for part in sys.argv[1:] or [""])]
    codes = [
        subprocess.call([sys.executable, "-m", "benchmarks", "--one", name]) for name in chosen
    ]
    sys.exit(any(codes))
