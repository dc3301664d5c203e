"""A loop that OpenMP's threads share, as the part of it that one thread runs at a time.

    #pragma omp for               ->   for (i' = a; i' < b - fewer; i'++) {
    for (i = a; i < b; i++) S(i)           i = i' + skip; S(i) }

A slice is an ordinary nest, with its own guard and any schedule. It counts from the loop's start,
so that its strips and tiles begin with its first iteration.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from polyloop.tree.expr import Expr, Symbol
from polyloop.tree.stmt import For, Let, Loop, Original
from polyloop.tree.threads import Construct

TEAM_SIZE = "POLYLOOP_THREADS"
"""Called without arguments, gives the number of threads in the team."""


@dataclass(frozen=True)
class Axis:
    """A loop that runs from `start` to `bound`, by `sign` times `step`.

    It stops before the bound unless it `is_closed`. The slice starts `skip` later, and is `fewer`
    shorter; both count in the counter's units. The loop's head `declares` the counter, or not.
    """

    counter: Symbol
    start: Expr
    bound: Expr
    is_closed: bool
    sign: int
    step: Expr
    declares: bool
    skip: Symbol
    fewer: Symbol


@dataclass(frozen=True, eq=False)
class Slice(Loop):
    """It has an axis for each collapsed loop. The construct gives each thread its `own` copies."""

    construct: Construct = field(kw_only=True)
    axes: tuple[Axis, ...] = field(kw_only=True)
    own: frozenset[Symbol] = field(kw_only=True)


@dataclass(frozen=True)
class Team(Let):
    """Generated: a block under the lines of a pragma that starts threads."""

    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dealt(For):
    """Generated: a loop under the lines of a pragma that shares it out."""

    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class OriginalBody(Original):
    """Generated: the body of a slice's innermost axis, as the user wrote it at `origin`."""

    counters: tuple[Symbol, ...] = ()


def dealing(construct: Construct) -> tuple[str, int] | None:
    """The kind of its schedule and its chunk, or 0 for none. None unless both are plain to see."""
    match construct.said("schedule"):
        case [] | ["static" | "auto"]:
            return "static", 0
        case ["dynamic" | "guided"]:
            return "dynamic", 1
        case ["static" | "dynamic" | "guided" as kind, ",", size] if size.isdecimal():
            is_plain = size == str(int(size)) and int(size) < 1 << 20
            return (kind.replace("guided", "dynamic"), int(size)) if is_plain else None
    return None
