"""Say on standard error what a long command is doing. A short one says nothing."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

T = TypeVar("T")
QUIET_SECONDS = 3.0
LOG_SECONDS = 10.0
_REDRAW_SECONDS = 0.2
_ERASE = "\r\x1b[K"


class _Line:
    """One line that changes on a terminal, and a new one now and then in a log."""

    def __init__(self) -> None:
        self._stream, self._start, self._is_drawn = sys.stderr, time.monotonic(), False
        self._due = QUIET_SECONDS

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def show(self, text: str) -> None:
        if self.seconds >= self._due:
            self._is_drawn = self._stream.isatty()
            self._due = self.seconds + (_REDRAW_SECONDS if self._is_drawn else LOG_SECONDS)
            width = shutil.get_terminal_size().columns - 1
            text = _ERASE + text[:width] if self._is_drawn else f"{text}\n"
            print(text, end="", file=self._stream, flush=True)

    def close(self) -> None:
        if self._is_drawn:
            print(_ERASE, end="", file=self._stream, flush=True)


def erase() -> None:
    """Makes room on a terminal for other output."""
    if sys.stderr.isatty():
        print(_ERASE, end="", file=sys.stderr, flush=True)


def tracked(shown: bool, stage: str, steps: Iterable[T], total: int) -> Iterator[T]:
    """The steps, with the time left. It is drawn between them, so that it disturbs no timing."""
    with closing(_Line()) as line:
        for done, step in enumerate(steps, 1):
            yield step
            if shown:
                left = line.seconds / done * (total - done)
                line.show(f"{stage}: {done}/{total}, {left:.0f} s left")


@contextmanager
def reporting(shown: bool, command: str = "verify") -> Iterator[Callable[[str], None]]:
    """Takes the latest state. A thread prints it, since one build may be what takes long."""
    state, done = [""], threading.Event()

    def report() -> None:
        with closing(_Line()) as line:
            while shown and not done.wait(min(QUIET_SECONDS, _REDRAW_SECONDS)):
                line.show(f"{command}: {state[0]} ({line.seconds:.0f} s)")

    thread = threading.Thread(target=report)
    thread.start()
    try:
        yield lambda text: state.__setitem__(0, text)
    finally:
        done.set()
        thread.join()
