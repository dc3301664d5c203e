"""One budget for a step on one nest.

Work is counted in isl's operations, so it runs out at the same point on any computer. The clock
only ends what that count cannot: a hang in Python, or in isl's arithmetic on huge numbers.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import islpy as isl

from polyloop import limits
from polyloop.errors import Unknown
from polyloop.processes import isolated

ISL_LOCK = threading.RLock()
"""isl has one count of operations and one set of options, so threads take turns, a step each."""


class _Clock(threading.local):
    """The processor time of this thread at which its budget ends."""

    deadline: float | None = None


_clock = _Clock()


class OverBudget(Unknown):
    cause = "its budget"

    def __init__(self, *_: object) -> None:
        super().__init__(f"the analysis went over {self.cause}; split the nest into smaller ones")


class TimedOut(OverBudget):
    cause = "its budget of time, so another computer might get further"


def tick() -> None:
    """Call this in every loop whose length depends on the input.

    Nothing can interrupt a call of isl, so its operations are limited from one tick to the next.
    """
    if _clock.deadline is not None:
        if time.thread_time() > _clock.deadline:
            raise TimedOut
        isl.DEFAULT_CONTEXT.reset_operations()


def forked(work: Callable[[], str]) -> str:
    """The text that isl computes, in a process that can be stopped when the time is up.

    In isl's scheduler the numbers can grow until a few thousand operations take hours.
    """
    if _clock.deadline is None:
        return work()
    tick()
    left = max(_clock.deadline - time.thread_time(), 1e-3)

    def timed() -> tuple[str, float]:
        with budget():
            return work(), time.process_time()

    if (found := isolated(timed, left)) is None:
        raise TimedOut
    _clock.deadline -= found[1]
    return found[0]


def _is_exhausted() -> bool:
    """isl's message does not always name the cause, but once past its limit it can do nothing."""
    try:
        isl.Set("{ [i] }")
    except isl.Error:
        return True
    return False


@contextmanager
def budget(steps: int = 1) -> Iterator[None]:
    """Turn running out of work or time, or any other failure of isl, into `Unknown`.

    It has the time of so many `steps`. Inside another budget, it has what is left of that.
    """
    with ISL_LOCK:
        outer, context = _clock.deadline, isl.DEFAULT_CONTEXT
        if outer is None:
            _clock.deadline = time.thread_time() + steps * limits.SECONDS
            context.reset_operations()
            context.set_max_operations(limits.ISL_OPERATIONS)
        try:
            yield
        except TypeError:
            # This is what islpy raises if the work runs out while it converts an argument.
            if _is_exhausted():
                raise OverBudget from None
            raise
        except isl.Error as error:
            if _is_exhausted():
                raise OverBudget from None
            raise Unknown(f"isl could not finish the analysis ({error})") from error
        finally:
            context.reset_operations()
            if outer is None:
                _clock.deadline = None
                context.set_max_operations(0)


@contextmanager
def apart() -> Iterator[None]:
    """For work with a bound of its own. Budgets inside take nothing from the outer one."""
    with ISL_LOCK:
        outer, context, start = _clock.deadline, isl.DEFAULT_CONTEXT, time.thread_time()
        _clock.deadline = None
        context.set_max_operations(0)
        try:
            yield
        finally:
            if outer is not None:
                _clock.deadline = outer + time.thread_time() - start
                context.reset_operations()
                context.set_max_operations(limits.ISL_OPERATIONS)
