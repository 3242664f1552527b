"""How many threads to use, and how to keep BLAS from multiplying them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from factormap.errors import DataError

_cores = cache(cpu_count)
_controller = cache(ThreadpoolController)


def thread_count() -> int:
    """The usable cores, unless the environment sets a limit (joblib's workers do)."""
    for variable in ("FACTORMAP_NUM_THREADS", "OMP_NUM_THREADS"):
        limit = os.environ.get(variable, "").partition(",")[0].strip()
        if limit.isdecimal() and int(limit) > 0:
            return int(limit)
        if limit and variable.startswith("FACTORMAP"):
            raise DataError(f"{variable} must be a positive whole number; it is {limit!r}.")
    return int(_cores())


class _BlasLimit:
    """BLAS's thread count is global, so concurrent calls share a limit that the last one lifts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limiter = _controller().limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limiter.restore_original_limits()

    def after_fork(self) -> None:
        """The threads that held the limit do not exist in a child process."""
        if self._users:
            self._limiter.restore_original_limits()
        self._lock, self._users = threading.Lock(), 0


one_blas_thread = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.after_fork)


def ranges(length: int, work: int) -> list[slice]:
    """A range for each thread, or a single one if there is little `work` (in cells)."""
    count = min(thread_count(), max(length, 1)) if work > 2**18 else 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], multiplies: bool = True
) -> Generator[Result]:
    """`function` of each item, on a pool of threads. Only a few items are held at a time."""
    items, threads = iter(items), thread_count()
    first = deque(islice(items, 2))
    alone = len(first) < 2 or threads == 1
    items = chain((first.popleft() for _ in range(len(first))), items)
    if alone:
        yield from map(function, items)
        return
    errors: Any = np.geterr()  # NumPy keeps these settings by thread

    def call(item: Item) -> Result:
        with np.errstate(**errors):
            return function(item)

    pending: deque[Future[Result]] = deque()
    # A pool for each call costs little, and leaves no thread behind for a fork to lose.
    with one_blas_thread() if multiplies else nullcontext(), ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(call, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    return list(in_order(function, items))
