"""Work in child processes, so that a crash in libclang, LLVM or isl is an error like any other."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")


@dataclass(frozen=True)
class Crash:
    """How a process ended: its exit status, or minus the signal."""

    code: int

    def __str__(self) -> str:
        if self.code >= 0:
            return f"the process that handled it ended early, with status {self.code}"
        if -self.code == signal.SIGKILL:
            return "the process that handled it was killed, perhaps for lack of memory (SIGKILL)"
        name = next((known.name for known in signal.Signals if known == -self.code), -self.code)
        return f"the process that handled it crashed ({name}), probably in libclang, LLVM or isl"


def each(
    job: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[tuple[int, Result | Crash]]:
    """The position and the result of each item, as they finish. No item is run twice."""
    from multiprocessing import Pipe, Process
    from multiprocessing.connection import wait

    waiting = list(enumerate(items))[::-1]
    processes: dict[Any, BaseProcess] = {}
    busy: dict[Any, int] = {}
    idle: list[Any] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                if not idle:
                    ours, theirs = Pipe()
                    processes[ours] = Process(target=_serve, args=(job, theirs))
                    processes[ours].start()
                    theirs.close()
                    idle.append(ours)
                line = idle.pop()
                busy[line], item = waiting.pop()
                with suppress(OSError):  # A worker that has died is noticed below.
                    line.send(item)
            for line in wait(list(busy)):
                result = _received(line, processes[line])
                idle += [] if isinstance(result, Crash) else [line]
                yield busy.pop(line), result
    finally:
        for line, process in processes.items():
            process.terminate()
            process.join()
            line.close()


def _received(line: Any, process: BaseProcess) -> Any:
    try:
        return line.recv()
    except (EOFError, OSError):
        process.join()
        return Crash(process.exitcode or 0)


def _serve(job: Callable[[Any], Any], line: Connection) -> None:
    from multiprocessing import parent_process

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := parent_process():
        _end_after(parent.join)
    while True:
        line.send(job(line.recv()))


def _end_after(wait_for_parent: Callable[[], object]) -> None:
    """Do not outlive a parent that was killed."""

    def watch() -> None:
        wait_for_parent()
        os._exit(2)

    threading.Thread(target=watch, daemon=True).start()


def continue_in_child(subject: str) -> None:
    """Fork, and return in the child. The parent ends as the child does, but reports a crash."""
    requests = [signal.Signals[name] for name in _REQUESTS]
    sys.stdout.flush()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, requests)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os.close(writing)
        _end_after(lambda: os.read(reading, 1))
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt_once())
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return
    for request in requests:
        signal.signal(request, lambda number, _: os.kill(child, number))
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if -code in requests:
        signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    if code < 0:
        print(f"{subject}: {Crash(code)}", file=sys.stderr, flush=True)
    os._exit(2 if code < 0 else code)


def _interrupt_once() -> Callable[..., None]:
    """A terminal's interrupt comes twice: directly, and through the parent."""
    last = float("-inf")

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() > last + 1:
            last = time.monotonic()
            raise KeyboardInterrupt

    return interrupt
