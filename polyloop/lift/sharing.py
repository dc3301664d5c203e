"""What OpenMP's pragmas keep a rewrite from doing."""

from __future__ import annotations

from collections.abc import Iterable

from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function
from polyloop.tree.stmt import Loop, Scop


def binding(region: Loop | Scop, function: Function) -> str | None:
    """Why its own text must stay: new code would part a pragma from its statement."""
    start, end = region.origin.start, region.origin.end
    for construct in sorted(function.constructs, key=lambda construct: construct.origin.start):
        if start in construct.loops:
            return f"is governed by {construct}"
        if start + isinstance(region, Loop) <= construct.origin.start < end:
            return f"holds a {construct}"
    return None


def per_thread(used: Iterable[Symbol], function: Function) -> set[Symbol]:
    return {s for s in used if s.storage in ("global", "static") and s.name in function.per_thread}
