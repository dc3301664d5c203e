"""Say on standard error what a long command is doing. A short one says nothing."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 3.0
LOG_SECONDS = 10.0
_ERASE = "\r\x1b[K"


@contextmanager
def reporting(shown: bool, command: str = "verify") -> Iterator[Callable[[str], None]]:
    """Takes the latest state: one line that changes on a terminal, and now and then one in a log.

    A thread prints it, since a single build or input may be what takes long.
    """
    state, start, stream = [""], time.monotonic(), sys.stderr
    done = threading.Event()

    def report() -> None:
        is_terminal, pause, drawn = stream.isatty(), QUIET_SECONDS, False
        while not done.wait(pause):
            line = f"{command}: {state[0]} ({time.monotonic() - start:.0f} s)"
            if is_terminal:
                line, drawn = _ERASE + line[: shutil.get_terminal_size().columns - 1], True
            print(line, end="" if is_terminal else "\n", file=stream, flush=True)
            pause = 0.2 if is_terminal else LOG_SECONDS
        if drawn:
            print(_ERASE, end="", file=stream, flush=True)

    thread = threading.Thread(target=report)
    if shown:
        thread.start()
    try:
        yield lambda text: state.__setitem__(0, text)
    finally:
        done.set()
        if shown:
            thread.join()
