"""What OpenMP's pragmas keep a rewrite from doing."""

from __future__ import annotations

from collections.abc import Iterable

from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function
from polyloop.tree.stmt import Loop, Scop


def why_fixed(region: Loop | Scop, function: Function) -> str | None:
    """As `Site.fixed`, by the source alone. New code must not part a pragma from its statement."""
    start, end = region.origin.start, region.origin.end
    for construct in sorted(function.constructs, key=lambda construct: construct.origin.start):
        if start in construct.loops:
            return f"is governed by {construct}"
        if start + isinstance(region, Loop) <= construct.origin.start < end:
            return f"holds a {construct}"
    return next((reason for at, reason in function.unwritable if start <= at < end), None)


def per_thread(used: Iterable[Symbol], function: Function) -> set[Symbol]:
    return {s for s in used if s.storage in ("global", "static") and s.name in function.per_thread}
