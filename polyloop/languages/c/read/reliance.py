"""The declarations on which a function's loops rely, and which have something not understood."""

from __future__ import annotations

import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial

from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.stmt import Block, Loop, Scop, blocks


def obstacles(
    function: Cursor, body: Block, inlined: Sequence[tuple[int, Cursor]], unit: Unit
) -> Iterator[tuple[int, str]]:
    """By offset in the function. `inlined` has that of each inlined call, with its callee."""
    spans = list(_outermost(body))
    for start, end in spans:
        for mark in unit.attributes.inside(function.file, start, end):
            yield max(mark.at, start), f"has {mark.shown}, which is not modelled"

    def is_in_loop(part: Cursor) -> bool:
        at = bisect_right(spans, (part.start, sys.maxsize))
        return bool(at) and part.start < spans[at - 1][1] and part.file == function.file

    names = [(p.start, p) for p in _names(function) if is_in_loop(p)] if spans else []
    names += [(at, part) for at, callee in inlined for part in _names(callee)]
    marks = cache(partial(_marks, unit=unit))
    for at, part in names:
        if (target := part.referenced) and target.kind != "ENUM_CONSTANT_DECL":
            is_field = part.kind == "MEMBER_REF_EXPR"
            own = Cursor(target.cursor.semantic_parent) if is_field else target
            yield from ((at, reason) for reason in marks(own))


def _marks(declaration: Cursor, unit: Unit) -> list[str]:
    """Those of the declaration itself, and of the types that it is made from."""
    found, pending, seen = [], [declaration], {declaration}
    while pending:
        node = pending.pop()
        if node.kind == "FUNCTION_DECL" and node.is_system:
            continue
        if mark := unit.mark_on(node):
            found.append(f"uses `{node.name}`, which has {mark}")
        if node.is_system:
            continue
        value = node.initializer if node.kind == "VAR_DECL" else None
        for child in (part for c in node.children if c is not value for part in c.descendants()):
            target = child.referenced if child.kind == "TYPE_REF" else None
            if target and target not in seen:
                seen.add(target)
                pending.append(target)
    return found


def _names(function: Cursor) -> Iterator[Cursor]:
    kinds = ("DECL_REF_EXPR", "TYPE_REF", "MEMBER_REF_EXPR")
    return (part for part in function.descendants() if part.kind in kinds)


def _outermost(block: Block) -> Iterator[tuple[int, int]]:
    for stmt in block:
        if isinstance(stmt, Loop | Scop):
            yield stmt.origin.start, stmt.origin.end
        else:
            yield from (span for inner in blocks(stmt) for span in _outermost(inner))
