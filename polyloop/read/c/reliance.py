"""The macros and types on which a function's loops rely, and which another build could change."""

from __future__ import annotations

import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polyloop.read.c.expressions import Expressions
from polyloop.read.c.libclang import Node
from polyloop.tree.stmt import Block, Loop, Scop, blocks


class Reliance(NamedTuple):
    """By offset in the function: the macro `calls` to pin, and finished pins for `types`."""

    calls: list[tuple[int, str]]
    types: list[tuple[int, str]]


def relied_on(
    function: Node, body: Block, inlined: Sequence[tuple[int, Node]], expressions: Expressions
) -> Reliance:
    """`inlined` has the offset of each inlined call, with its callee."""
    macros, spans, found = expressions.macros, list(_outermost(body)), Reliance([], [])
    for start, end in spans:
        for use in macros.uses(function.file, start, end):
            calls = macros.to_pin(function.file, use.start, use.start + 1, start)
            found.calls.extend((use.start, call) for call in calls)
    for at, callee in inlined:
        calls = macros.to_pin(callee.file, callee.start, macros.end(callee), at)
        found.calls.extend((at, call) for call in calls)

    def is_in_loop(part: Node) -> bool:
        at = bisect_right(spans, (part.start, sys.maxsize))
        return bool(at) and part.start < spans[at - 1][1] and part.file == function.file

    names = [(p.start, p) for p in _names(function) if is_in_loop(p)] if spans else []
    names += [(at, part) for at, callee in inlined for part in _names(callee)]
    known: dict[Node, tuple[list[str], list[str]]] = {}
    for at, part in names:
        target = part.referenced
        if target and not target.is_system and target.kind != "ENUM_CONSTANT_DECL":
            if target not in known:
                known[target] = expressions.declarations.relied_on(target, at)
            found.calls.extend((at, call) for call in known[target][0])
            found.types.extend((at, pin) for pin in known[target][1])
    return found


def _names(function: Node) -> Iterator[Node]:
    return (part for part in function.descendants() if part.kind in ("DECL_REF_EXPR", "TYPE_REF"))


def _outermost(block: Block) -> Iterator[tuple[int, int]]:
    for stmt in block:
        if isinstance(stmt, Loop | Scop):
            yield stmt.origin.start, stmt.origin.end
        else:
            yield from (span for inner in blocks(stmt) for span in _outermost(inner))
