"""The guard's scans of the tables that subscripts come from. They read what the source would."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import islpy as isl

from polyloop.lower.arithmetic import Scope, as_type
from polyloop.lower.evaluate import Evaluator
from polyloop.lower.rows import for_each
from polyloop.nest import sets
from polyloop.nest.model import Affine, Entry, Margin, Nest
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Const,
    Expr,
    Select,
    Symbol,
    Var,
    conjunction,
    converted,
    rewrite,
)
from polyloop.tree.stmt import Assign, Block, For, If, Let, Stmt
from polyloop.tree.types import INT, LONG, ULONG, Int

# No table has more cells than memory has bytes.
_LONGEST = 1 << 47


class Found(NamedTuple):
    """The `code` sets the `variables`, which start with these values."""

    variables: list[tuple[Symbol, Expr]]
    code: Block


def ends(nest: Nest, entry: Entry, scope: Scope) -> Found:
    """Its least and its largest value, which join the scope. With no value, the least is larger."""
    kind = entry.load.type
    assert isinstance(kind, Int)
    kind = INT if INT.holds(kind) else kind
    least, most, value = (Var(Symbol(n, kind)) for n in (entry.least, entry.most, "entry"))
    for end in (least, most):
        scope.names[end.symbol.name] = scope.atom(end, (kind.low, kind.high))
    updates = (
        Assign(end, Select(Binary(op, value, end, INT), value, end, kind))
        for end, op in ((least, "<"), (most, ">"))
    )
    body = Assign(value, converted(entry.load, kind)), *updates
    code = Let(
        ((value.symbol, as_type(ZERO, kind)),),
        for_each(nest, entry.counters, entry.where, body, scope),
    )
    starts: list[tuple[Symbol, Expr]] = [
        (least.symbol, Const(kind.high, kind)),
        (most.symbol, Const(-kind.high if kind.signed else 0, kind)),
    ]
    return Found(starts, (code,))


def margin_of(nest: Nest, margin: Margin, scope: Scope) -> Found:
    """Each table's offset is that of its middle entry. The margin shrinks from the middle outwards
    until it meets an entry that differs, so a table of another kind costs hardly any time.
    """
    key, width, admitted = margin.counter.key, margin.width.value, sets.admitted(nest)
    assert isinstance(width, Var)
    scope.names[margin.width.name] = scope.atom(width, (0, _LONGEST))
    middle = sets.floor_divided(margin.first.add(margin.last), 2)
    depth = sets.shifted(sets.variable(margin.width.name), -1)
    runs = sets.without_counters(margin.where).params()
    evaluator = Evaluator(admitted & runs)
    variables: list[tuple[Symbol, Expr]] = [(width.symbol, Const(0, LONG))]
    code, tests = list[Stmt](), list[Expr]([Binary(">", width, Const(0, LONG), INT)])
    for entry, parameter in margin.offsets:
        offset = parameter.value
        assert isinstance(offset, Var) and isinstance(entry.load.type, Int)
        scope.names[parameter.name] = scope.atom(offset, (INT.low, INT.high))
        variables.append((offset.symbol, ZERO))
        there = converted(_at(entry.load, key, middle), ULONG)
        gap = Binary("-", there, Affine(middle, ULONG, wraps=True), ULONG, True)
        code.append(Assign(offset, evaluator.expression(converted(gap, INT), scope)))
        for at in (margin.first.add(depth), margin.last.sub(depth)):
            value = converted(_at(entry.load, key, at), LONG)
            tests.append(
                Binary("==", value, Affine(at.add(sets.variable(parameter.name)), LONG), INT)
            )
            if not LONG.holds(entry.load.type):
                tests.append(Binary(">=", value, Const(0, LONG), INT))
    half = Affine(sets.shifted(middle.sub(margin.first), 1), LONG)
    shrink = Assign(width, Binary("-", width, Const(1, LONG), LONG))
    code += [
        Assign(width, evaluator.expression(half, scope)),
        For(width.symbol, width, evaluator.expression(conjunction(tests), scope), 0, (shrink,)),
    ]
    test = Evaluator(admitted).test(runs, scope)
    return Found(variables, (If(test, tuple(code)),) if test else tuple(code))


def _at(expr: Expr, key: str, value: isl.PwAff) -> Expr:
    def rule(part: Expr) -> Expr | None:
        if isinstance(part, Affine):
            return replace(part, value=sets.value_at(part.value, key, value))
        return None

    return rewrite(expr, rule)
