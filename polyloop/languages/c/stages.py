"""Loops that pass an array on, joined across the declarations and allocations between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from polyloop.tree.errors import errors_in
from polyloop.tree.expr import Expr, Index, Member, Symbol, Var, holder, is_load, symbols
from polyloop.tree.join import Stages, is_plain
from polyloop.tree.program import Function, Interlude
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Jump,
    Loop,
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    assigned,
    impure_calls,
    mentioned,
    statements,
)
from polyloop.tree.types import ArrayOf, Record, arrays_in


def with_stages(block: Block, function: Function, source: bytes) -> Block:
    """The statements between two such loops come before both."""
    result: list[Stmt] = []
    for stmt in block:
        if isinstance(stmt, If):
            then, otherwise = (
                with_stages(arm, function, source) for arm in (stmt.then, stmt.otherwise)
            )
            stmt = replace(stmt, then=then, otherwise=otherwise)
        elif isinstance(stmt, Loop | Scop):
            earlier = [(at, s) for at, s in enumerate(result) if isinstance(s, Loop | Scop)]
            for at, first in earlier[-1:]:
                if _can_join(first, stmt, function, source):
                    del result[at]
                    stmt = _joined(first, stmt)
        result.append(stmt)
    return tuple(result)


def _own(region: Loop | Scop) -> Block:
    return region.body if isinstance(region, Scop) else (region,)


def _stretches(region: Loop | Scop) -> tuple[Origin, ...]:
    return region.stretches if isinstance(region, Stages) else (region.origin,)


def _joined(first: Loop | Scop, second: Loop | Scop) -> Stages:
    body, origin = (*_own(first), *_own(second)), replace(first.origin, end=second.origin.end)
    return Stages(body, origin, marked=False, stretches=(*_stretches(first), second.origin))


def _written(region: Loop | Scop) -> Iterator[Symbol | None]:
    """The arrays and pointers through which it stores, or None for one that has no name."""
    for stmt in statements([region]):
        if isinstance(stmt, Assign) and not isinstance(stmt.target, Var):
            root: Expr = stmt.target
            while isinstance(root, Index | Member) and not is_load(root.base):
                root = root.base
            yield root.symbol if isinstance(root, Var) else None


def _can_join(first: Loop | Scop, second: Loop | Scop, function: Function, source: bytes) -> bool:
    ends = _own(first)[-1].origin.start, second.origin.start
    interlude = next((own for own in function.interludes if (own.first, own.second) == ends), None)
    span = range(first.origin.start - first.origin.lead, second.origin.end)
    if not (interlude and is_plain(first) and is_plain(second)) or first.origin.lead:
        return False
    places = [c.origin.start for c in function.constructs] + [c.start for c in function.choices]
    places += (at for at, _ in function.unwritable)
    if any(at in span for at in places) or {*_written(first)}.isdisjoint(mentioned([second])):
        return False
    text = b" ".join(source[own.start : own.end] for own in _stretches(first))
    return _can_repeat(first, text) and _commutes(first, interlude, function, text)


def _can_repeat(region: Loop | Scop, text: bytes) -> bool:
    """Whether a copy of its text can run later. It must end, and leave its pins as they were."""
    code = list(statements([region]))
    inner = {
        s.label if isinstance(s, Place) else s.after for s in code if isinstance(s, Place | Loop)
    }
    leaves = any(
        isinstance(s, Return) or (isinstance(s, Jump) and s.target not in inner) for s in code
    )
    has_names = any(label.spelling.startswith("goto") for label in inner)
    extents = (a.extent for s in mentioned([region]) for a in arrays_in(s.type) if a.extent)
    resizes = not {s for extent in extents for s in symbols(extent)}.isdisjoint(assigned([region]))
    return not (leaves or has_names or resizes or b"#" in text or impure_calls([region]))


def _commutes(region: Loop | Scop, interlude: Interlude, function: Function, text: bytes) -> bool:
    own = {stmt.symbol for stmt in statements([region]) if isinstance(stmt, Declare)}
    holders = (holder(stmt.target) for stmt in statements([region]) if isinstance(stmt, Assign))
    changed = {s for s in holders if s and s not in own and not isinstance(s.type, ArrayOf)}
    pins = (pin for stretch in _stretches(region) for pin in function.pins_in(stretch))
    words = set(re.findall(r"[\w$]+", " ".join([text.decode(errors="replace"), *pins])))
    words |= {symbol.name for symbol in mentioned([region]) if symbol not in own}
    escaping = {symbol.name for symbol in function.escaping}
    confined = {symbol.name for symbol, _, _ in function.confined}
    if interlude.sets & (words | escaping) or interlude.shows & confined:
        return False
    if any(symbol.name in interlude.names for symbol in changed):
        return False
    if not (interlude.looks or interlude.names & escaping):
        return True
    # Then it must write nothing that anyone else can see.
    start = region.origin.start
    labels = (
        s for s in statements(function.body) if isinstance(s, Place) and s.origin.start < start
    )
    if any(stmt.label.spelling.startswith("goto") for stmt in labels):
        return False
    hidden = {name for _, name in function.hidden}
    unseen = {s for s, at, _ in function.confined if at >= start and s.name not in hidden}
    unseen = {s for s in unseen if s in function.fresh or isinstance(s.type, ArrayOf)}
    unseen |= {s for s in own if isinstance(s.type, ArrayOf | Record)}
    is_kept = all(s.storage in ("local", "parameter") and s.name not in escaping for s in changed)
    is_silent = not (interlude.leaves and errors_in((region,)))
    return is_kept and is_silent and unseen.issuperset(_written(region))
