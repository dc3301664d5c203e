"""The model of what OpenMP's threads run: a nest in which each team is a loop over its threads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from polyloop.nest.model import Counter, Nest, Statement
from polyloop.tree.expr import Expr, Symbol
from polyloop.tree.threads import Pragma


@dataclass(frozen=True, eq=False)
class Team:
    """`thread` counts its threads, of which there are as many as the parameter `size`.

    `allowed` runs at each size that the clauses allow, and is None if they allow none. If the team
    `is_callers`, the function is run by threads that its caller started.
    """

    pragma: Pragma
    thread: Counter
    size: str
    allowed: Statement | None
    barriers: tuple[Statement, ...]
    is_callers: bool


@dataclass(frozen=True, eq=False)
class SharedLoop:
    """Loops whose iterations go to threads or lanes. `top` runs once in each iteration.

    `chunk` is the size that the schedule names. If it `is_guess`, then it is only one of the
    sizes that there may be.
    """

    pragma: Pragma
    counters: tuple[Counter, ...]
    top: Statement
    chunk: int | None
    is_guess: bool


@dataclass(frozen=True, eq=False)
class Threads:
    """`statements` are those of `nest` that touch memory, without the marks that were added.

    `pragmas` has each construct, with a `section` for each part of `sections`. `copying` has the
    statements that stand for clauses, each with its pragma and clause. `entries` has a statement
    that runs whenever a thread meets the construct. `atomic` has the place that each guards.
    `given` are the variables that come from a caller which is one of the threads.

    `doubt` tells why no race is sure, and `gap` why finding none proves nothing.
    """

    nest: Nest
    statements: tuple[Statement, ...]
    teams: tuple[Team, ...]
    loops: tuple[SharedLoop, ...]
    pragmas: tuple[Pragma, ...]
    copying: Mapping[Statement, tuple[Pragma, str]]
    entries: Mapping[Pragma, Statement]
    atomic: Mapping[Pragma, Expr]
    given: frozenset[Symbol]
    counters: frozenset[Symbol]
    """Those of the shared loops, of which each lane has its own."""
    names_threads: bool
    """Whether the code asks for the number of its thread, or for the size of the team."""
    carries_values: bool
    """Whether a thread may keep an integer or pointer from one shared iteration to its next."""
    doubt: str
    gap: str
