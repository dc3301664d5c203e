"""What OpenMP's pragmas say about the statements that they govern.

A `Construct` is what a rewrite must respect, and may belong to any build. A `Pragma` is what the
threads of this build do, and is what races are judged by.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from polyloop.tree.expr import Expr, Symbol
from polyloop.tree.stmt import NOWHERE, Block, Origin, Scop

THREAD_NUMBER, TEAM_SIZE = QUERIES = "omp_get_thread_num", "omp_get_num_threads"
"""Calls that touch no memory, but whose results depend on the threads that run them."""

ONE_THREAD = "!defined(_OPENMP)"
"""The test of `#if` around new code that leaves out pragmas which its build ignores."""


@dataclass(frozen=True)
class Clause:
    """`words` stand in its brackets."""

    name: str
    words: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({' '.join(self.words)})" if self.words else self.name


@dataclass(frozen=True, eq=False)
class Construct:
    """`words` name it, as in `parallel for`. `origin` is its statement's, or else its own.

    `loops` has the offset of each loop whose iterations it runs at once. A `strict` construct
    must list each variable that is used in it. Its pragma stands `at` that offset. This build
    ignores it, unless it `is_on`, or at least runs it in lanes, as with `-fopenmp-simd`.
    """

    words: tuple[str, ...]
    origin: Origin
    loops: tuple[int, ...] = ()
    strict: bool = False
    clauses: tuple[Clause, ...] = ()
    at: int = 0
    is_on: bool = True
    has_lanes: bool = False
    body: Origin = NOWHERE
    """That of the innermost loop that it governs, if new code can repeat both it and the pragma."""
    condition: str = ""
    """The `#if` that holds just the pragma, if there is one."""

    def __str__(self) -> str:
        return f"`#pragma omp {' '.join(self.words)}`"

    def said(self, *clauses: str) -> list[str]:
        """The words in the brackets of these clauses."""
        return [word for own in self.clauses if own.name in clauses for word in own.words]

    def goes_with(self, region: Origin) -> bool:
        """Whether its pragma is part of the region's text."""
        return region.start - region.lead <= self.at < region.end

    @property
    def is_hint(self) -> bool:
        """Whether it only asks for lanes, and for no other order of a sum."""
        return self.words == ("simd",) and not self.said("reduction")


@dataclass(frozen=True)
class Copy:
    """A variable of which each thread or lane has its own copy, and the clause that says so.

    `step` is that of `linear`. `section` has the start and length in `reduction(+ : a[2:n])`.
    """

    symbol: Symbol
    clause: str
    step: Expr | None = None
    section: tuple[Expr, Expr] | None = None


ScheduleKind = Literal["static", "dynamic", "guided", "any"]


@dataclass(frozen=True, eq=False)
class Pragma:
    """`origin` runs from the pragma to the end of its statement. It governs `depth` loops.

    The team has at most `threads` threads, and only one unless `condition` holds. `flags` are the
    clauses without arguments, such as `nowait`, `read` and `simd`. `lock` is the name of a
    critical section, and `filter` the thread that runs a masked one.

    If it has an `obstacle`, nothing is known of it. With a `doubt`, it may allow fewer ways to run
    than its other fields tell. Both are sentences.
    """

    words: tuple[str, ...]
    origin: Origin
    depth: int = 0
    copies: tuple[Copy, ...] = ()
    schedule: ScheduleKind = "any"
    chunk: Expr | None = None
    safelen: int | None = None
    threads: Expr | None = None
    condition: Expr | None = None
    flags: frozenset[str] = frozenset()
    lock: str = ""
    filter: Expr | None = None
    obstacle: str = ""
    doubt: str = ""

    def __str__(self) -> str:
        return f"`#pragma omp {' '.join(self.words)}` (line {self.origin.line})"

    def holds(self, origin: Origin) -> bool:
        return self.origin.start <= origin.start < self.origin.end

    @property
    def shares_work(self) -> bool:
        """Whether the threads of a team divide its statement among them."""
        return not {"for", "single", "sections"}.isdisjoint(self.words)

    @property
    def needs_team(self) -> bool:
        """Whether it is for the threads of a team that something else has started."""
        is_for_team = self.words in (("barrier",), ("master",), ("masked",))
        return (self.shares_work or is_for_team) and "parallel" not in self.words

    @property
    def is_limited(self) -> bool:
        return bool(self.threads or self.condition)

    def orders(self, what: Literal["threads", "simd"]) -> bool:
        """Whether it is an `ordered` for threads, or for lanes."""
        return self.words == ("ordered",) and what in (self.flags or {"threads"})

    @property
    def ends_in_barrier(self) -> bool:
        waits = self.shares_work or self.words == ("barrier",)
        return waits and "nowait" not in self.flags and not self.obstacle


@dataclass(frozen=True, eq=False)
class Governed(Scop):
    """The statement under a pragma. That of a barrier is empty."""

    pragma: Pragma = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Iteration(Scop):
    """The body of the innermost loop that a pragma governs."""

    pragma: Pragma = field(kw_only=True)


@dataclass(frozen=True)
class Threaded:
    """A function's body with this build's pragmas in it, as `Governed` and `Iteration`.

    `per_thread` are the `threadprivate` variables. `obstacle` tells why the body may not be what
    the threads run.
    """

    body: Block
    per_thread: frozenset[Symbol] = frozenset()
    in_callees: Mapping[int, frozenset[Symbol]] = field(default_factory=dict)
    """By the offset of a call, the variables that the inlined function names."""
    obstacle: str = ""
