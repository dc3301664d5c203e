"""All that can be reached, step by step."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def closure(starts: Iterable[_T], step: Callable[[_T], Iterable[_T]]) -> set[_T]:
    """The least set that holds `starts`, and all that `step` gives for each of its members."""
    found, pending = set(), list(starts)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += step(item)
    return found
