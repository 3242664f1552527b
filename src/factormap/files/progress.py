"""A progress bar for a long pass over a file, on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

DELAY = 0.7
"""Seconds before the bar appears, so that short work stays quiet."""


@contextmanager
def progress(name: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the amount that is done."""
    start = time.monotonic()
    bar = task = None
    with ExitStack() as stack:

        def advance(done: int) -> None:
            nonlocal bar, task
            slow = time.monotonic() - start > DELAY
            if bar is None and slow and sys.stderr and sys.stderr.isatty():
                bar = stack.enter_context(_bar())
                task = bar.add_task(f"Reading {name!r}", total=total)
            if bar is not None:
                bar.update(task, completed=done)

        yield advance


def _bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
