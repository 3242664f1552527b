"""Peers that run in R, in one process that times them itself."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.harness import FOLDER, Seconds

_held = [None]


@cache
def _process():
    command = ["R", "--no-echo", "--no-save"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes)


def _evaluate(code):
    """Run some code, and return the seconds that it took."""
    timed = f"t0 <- Sys.time(); invisible({{{code}}}); took <- difftime(Sys.time(), t0, units='s')"
    print(f"{timed}; cat('\\ntook', took, '\\n')", file=_process().stdin, flush=True)
    for line in _process().stdout:
        if line.startswith("took"):
            return Seconds(line.split()[1])
    _process.cache_clear()
    raise RuntimeError(f"R stopped at: {code}")


@cache
def _has(package):
    command = ["Rscript", "-e", f"library({package})"]
    return bool(shutil.which("R")) and not subprocess.run(command, capture_output=True).returncode


def in_r(table, setup="", **calls):
    """The calls of those packages that are installed, on the data frame `d`, after `setup`."""

    def peer(package, code):
        def call():
            if _held[0] is not call:  # neither reading nor the setup is timed
                path = Path(FOLDER.name) / "for-r.csv"
                pd.DataFrame(table).to_csv(path, index=False)
                read = f"read.csv('{path.as_posix()}', stringsAsFactors=TRUE, na.strings='')"
                _evaluate(f"suppressMessages(library({package})); d <- {read}; {setup}")
                _held[0] = call
            return _evaluate(code)

        return call

    return {package: peer(package, code) for package, code in calls.items() if _has(package)}
