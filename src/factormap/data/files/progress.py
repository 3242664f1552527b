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
    shown: list[Any] = []
    with ExitStack() as stack:

        def advance(done: int) -> None:
            if (
                not shown
                and time.monotonic() - start > DELAY
                and sys.stderr
                and sys.stderr.isatty()
            ):
                bar = stack.enter_context(_bar())
                shown.extend([bar, bar.add_task(f"Reading {name!r}", total=total)])
            if shown:
                shown[0].update(shown[1], completed=done)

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
