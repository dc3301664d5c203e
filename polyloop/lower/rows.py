"""The guard's test that rows behind pointers overlap nothing: list all spans, and sort them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import islpy as isl

from polyloop.lower.arithmetic import Scope
from polyloop.lower.loops import Loops
from polyloop.nest import schedule, sets
from polyloop.nest.model import Affine, Counter, Nest, Region, Statement
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
    Member,
    SizeOf,
    Symbol,
    Var,
    element,
)
from polyloop.tree.program import ADD_SPAN, APART, SPAN
from polyloop.tree.stmt import Assign, Block, Evaluate, If, Let
from polyloop.tree.types import INT, LONG, ULONG, VOID, Pointer

Span = tuple[Expr, Expr]
"""A first address, and a size in bytes."""


def rows_test(
    nest: Nest,
    regions: Sequence[Region],
    flat: Mapping[Hashable, list[Span]],
    scope: Scope,
    safe: Var,
) -> Block:
    """Sets `safe`. `flat` has the spans of the regions without rows, by their keys."""
    count, spans = Var(Symbol("span_count", ULONG)), Var(Symbol("spans", Pointer(SPAN)))
    counted = Assign(count, Binary("+", count, Const(1, ULONG), ULONG, True))

    def listed(region: Region, span: Span) -> Block:
        arguments = spans, count, *span, Const(int(region.written), INT)
        return (Evaluate(Call(ADD_SPAN, arguments, VOID, pure=False)),)

    plain = [(region, span) for region in regions if not region.rows for span in flat[region.key]]
    counting: Block = ()
    listing = tuple(stmt for pair in plain for stmt in listed(*pair))
    for region in (region for region in regions if region.rows):
        counters, where, span = _each_row(region)
        counting += for_each(nest, counters, where, (counted,), scope)
        listing += for_each(nest, counters, where, listed(region, span), scope)
    room = Call("__builtin_calloc", (count, Const(SPAN.size, ULONG)), Pointer(VOID), pure=False)
    test = (
        Assign(count, Const(0, ULONG)),
        *listing,
        Assign(safe, Call(APART, (spans, count), INT, pure=False)),
        Evaluate(Call("__builtin_free", (spans,), VOID, pure=False)),
    )
    allocated = Let(
        ((spans.symbol, Cast(room, spans.type)),), (If(spans, test, (Assign(safe, ZERO),)),)
    )
    return (Let(((count.symbol, Const(len(plain), ULONG)),), (*counting, allocated)),)


def _each_row(region: Region) -> tuple[list[Counter], isl.Set, Span]:
    """Counters that choose a row, their values, and that row's span."""
    assert region.cells is not None
    counters = [Counter(f"row{at or ''}", f"@row{at}") for at in range(region.rows + 1)]
    where, column = sets.in_counters(region.cells, counters), counters.pop()
    low, high = (sets.coalesced(sets.extreme(where, column.key, end)) for end in (False, True))
    pointer = _subscripted(region.root, [Affine(sets.variable(c.key), LONG) for c in counters])

    def in_bytes(cells: Affine) -> Expr:
        return Binary("*", cells, SizeOf(element(region.root)), ULONG, True)

    start: Expr = Cast(pointer, ULONG)
    if sets.as_constant(low) != 0:
        start = Binary("+", start, in_bytes(Affine(low, ULONG, wraps=True)), ULONG, True)
    size = in_bytes(Affine(sets.coalesced(sets.shifted(high.sub(low), 1)), ULONG))
    return counters, where, (start, size)


def _subscripted(place: Expr, indices: Sequence[Expr]) -> Expr:
    """The place with these as its last subscripts."""
    match place:
        case Index(base) if indices:
            return replace(place, base=_subscripted(base, indices[:-1]), index=indices[-1])
        case Member(base) if indices:
            return replace(place, base=_subscripted(base, indices))
    return place


def for_each(
    nest: Nest, counters: Sequence[Counter], where: isl.Set, body: Block, scope: Scope
) -> Block:
    """Loops of the guard, which run the body for all values of the counters in `where`."""
    rising = tuple(Counter(counter.name, counter.key) for counter in counters)
    domain = sets.domain_of(where, "Each", rising)
    loops = tuple((counter, sets.dimension(domain, at)) for at, counter in enumerate(rising))
    statement = Statement("Each", rising, domain, (), loops, 0, body)
    alone = replace(nest, statements=(statement,), schedule=schedule.source_order([statement]))
    return Loops(alone, {}).block(scope)
