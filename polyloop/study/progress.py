"""Progress with the time left, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
LOG_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    shown: bool

    def track(self, stage: str, steps: Iterable[T], total: int) -> Iterable[T]:
        """A bar on a terminal, and a line now and then in a log."""
        if not (self.shown and total):
            return steps
        if sys.stderr.isatty():
            # Drawing is left to each step, so that it never disturbs a timing.
            console = Console(stderr=True)
            return track(steps, f"{stage:<10}", total, auto_refresh=False, console=console)
        return _logged(stage, steps, total)


def _logged(stage: str, steps: Iterable[T], total: int) -> Iterator[T]:
    start = last = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        now = time.monotonic()
        if done == total or now - last > LOG_SECONDS:
            last, left = now, (now - start) / done * (total - done)
            print(f"{stage}: {done}/{total}, {left:.0f} s left", file=sys.stderr)
