"""Time a call, and measure the memory that it adds."""

import gc
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

JOBS = {}
FOLDER = tempfile.TemporaryDirectory()


class Seconds(float):
    """Returned by a call that times itself, leaving out its start-up."""


@dataclass
class Race:
    """Our call and its peers' calls on the same input, and what ours must reach."""

    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    target: str = ""
    rehearse: bool = False
    """Run every call once before any is timed, so that all meet a warm JVM."""


def job(function):
    """Register a function that builds the input and returns a `Race`, titled by its docstring."""
    JOBS[function.__name__] = function
    return function


def runs(call, budget, most):
    """The times of as many runs as fit in the budget."""
    times = []
    while not times or (sum(times) < budget and len(times) <= most):
        if not times or times[-1] > 0.02:  # before a short call it would only empty the caches
            gc.collect()
        start = time.perf_counter()
        own = call()
        times.append(own if isinstance(own, Seconds) else time.perf_counter() - start)
        del own
    return times


def seconds(call):
    """The median time. A first run warms up, unless it is long."""
    times = runs(call, budget=4.0, most=15)
    times = sorted(times[1:] or times)
    return times[len(times) // 2]


def _status(name):
    line = next(x for x in Path("/proc/self/status").read_text().splitlines() if x.startswith(name))
    return int(line.split()[1]) / 1024


def added_megabytes(call):
    """How far a call raises the process's resident memory. None except on Linux."""
    if not Path("/proc/self/clear_refs").exists():
        call()
        return None
    import ctypes

    import pyarrow as pa

    # Memory that the allocators hold in reserve would otherwise hide what the call needs.
    gc.collect()
    pa.default_memory_pool().release_unused()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status("VmRSS")
    call()
    resident = _status("VmHWM") - before
    tracemalloc.start()  # sees the arrays that threads place in memory which they hold already
    call()
    traced = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return max(resident, traced)
