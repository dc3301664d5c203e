"""Work in child processes, so that a crash in libclang, LLVM or isl is an error like any other.

Children are forked, so only results are pickled. Nothing else can stop a single call of isl.
"""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from polyloop.errors import PolyloopError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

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


class _Child:
    """A fork, in which `pid` is 0. It does not outlive a parent that was killed."""

    def __init__(self) -> None:
        sys.stdout.flush()
        reading, self._lifeline = os.pipe()
        self.pid = os.fork()
        os.close(reading if self.pid else self._lifeline)
        if not self.pid:
            threading.Thread(target=lambda: os.read(reading, 1) or os._exit(2), daemon=True).start()

    def wait(self) -> int:
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self._lifeline)
        return code


def each(
    job: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[tuple[int, Result | Crash]]:
    """The position and the result of each item, as they finish. No item is run twice.

    What a job raises is raised here.
    """
    from multiprocessing.connection import Pipe, wait

    waiting = list(range(len(items)))[::-1]
    children: dict[Any, _Child] = {}
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                if not (line := next((idle for idle in children if idle not in busy), None)):
                    line, theirs = Pipe()
                    if not (child := _Child()).pid:
                        _serve(lambda at: job(items[at]), theirs)
                    children[line] = child
                    theirs.close()
                busy[line] = waiting.pop()
                with suppress(OSError):  # A worker that has died is noticed below.
                    line.send(busy[line])
            ready: list[Any] = wait(list(busy))
            for line in ready:
                try:
                    result = line.recv()
                except (EOFError, OSError):
                    result = Crash(children.pop(line).wait())
                if isinstance(result, _Raised):
                    raise result.error
                yield busy.pop(line), result
    finally:
        for line, child in children.items():
            os.kill(child.pid, signal.SIGKILL)
            child.wait()
            line.close()


@dataclass(frozen=True)
class _Raised:
    error: Exception


def _serve(job: Callable[[int], object], line: Connection) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        while True:
            at = line.recv()
            try:
                result = job(at)
            except (PolyloopError, OSError) as error:
                result = _Raised(error)
            except Exception:
                result = _Raised(RuntimeError(traceback.format_exc()))
            sys.stdout.flush()
            line.send(result)
    finally:
        os._exit(1)


def in_order(
    job: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    """As `map`, on that many processes. A crash raises `PolyloopError`."""
    if min(workers, len(items)) < 2:
        yield from map(job, items)
        return
    early: dict[int, Result | Crash] = {}
    with closing(each(job, items, workers)) as finished:
        for at in range(len(items)):
            while at not in early:
                early.update([next(finished)])
            if isinstance(result := early.pop(at), Crash):
                raise PolyloopError(f"a task failed: {result}")
            yield result


def isolated(work: Callable[[], Result], seconds: float = 0) -> Result | None:
    """None if it crashes, as it does after that much processor time without `renew`."""

    def limited(_: None) -> Result:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
        return work()

    [(_, result)] = each(limited, [None], 1)
    return None if isinstance(result, Crash) else result


def renew() -> None:
    if seconds := signal.getitimer(signal.ITIMER_PROF)[1]:
        signal.setitimer(signal.ITIMER_PROF, seconds, seconds)


def continue_in_child(subject: str) -> None:
    """Fork, and return in the child. The parent ends as the child does, but reports a crash."""
    requests = [signal.Signals[name] for name in _REQUESTS]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, requests)
    if not (child := _Child()).pid:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt_once())
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return
    for request in requests:
        signal.signal(request, lambda number, _: os.kill(child.pid, number))
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    code = child.wait()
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
