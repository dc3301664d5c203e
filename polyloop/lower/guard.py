"""The run-time guard: one test of all assumptions, which cannot overflow or fault."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import islpy as isl

from polyloop.lower.arithmetic import LinearSum, Scope, as_type
from polyloop.lower.evaluate import Evaluator
from polyloop.lower.rows import Span, rows_test
from polyloop.nest import sets
from polyloop.nest.model import Nest, Parameter, Region
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    SizeOf,
    Symbol,
    Var,
    Verbatim,
    conjunction,
    element,
    root_name,
)
from polyloop.tree.program import PAYS
from polyloop.tree.stmt import Block
from polyloop.tree.types import INT, ULONG, Int, Pointer

# Where 64-bit parameters could overflow a bound, the guard confines them to this magnitude.
NARROW = 1 << 40


@dataclass(frozen=True)
class Guard:
    """`tests` go first and in order. `addresses` are then computed, and `apart` compares them.
    `rows` runs last, and assigns its outcome to `safe`.

    `scope` holds the parameters, with the intervals that the tests establish.
    """

    tests: list[Expr]
    addresses: list[tuple[Symbol, Expr]]
    apart: list[Expr]
    rows: Block
    safe: Var
    scope: Scope


def build_guard(nest: Nest, narrow: bool) -> Guard:
    assumptions, scope = nest.assumptions, Scope()
    evaluator = Evaluator(nest.types)
    tests: list[Expr] = [Verbatim(pin) for pin in assumptions.pins]
    tests += assumptions.equalities

    def require(where: isl.Set) -> None:
        nonlocal evaluator
        if test := evaluator.test(where, scope):
            tests.append(test)
            evaluator = Evaluator(evaluator.context & where)

    used = _used(nest)
    for parameter in nest.parameters:
        kind = parameter.value.type
        assert isinstance(kind, Int)
        if parameter.safe is not None:
            require(parameter.safe)
        low, high = sets.value_range(
            sets.variable(parameter.name), sets.EVERYWHERE.intersect_params(nest.types)
        )
        value = scope.atom(parameter.value, (kind.low if low is None else low, high or kind.high))
        scope.names[parameter.name] = value
        if narrow and kind.bits > 32 and parameter.name in used:
            tests += _confine(parameter, value, scope)
    for where in assumptions.loads:
        require(where)
    for name, known in sets.known_values(nest).items():
        if name in assumptions.pinned:
            require(sets.fixing({name: known}))
    require(assumptions.holds)
    if gains := [evaluator.expression(test, scope) for test in nest.worthwhile]:
        tests.append(Call(PAYS, (conjunction(gains),), INT))

    spans: dict[Hashable, Span] = {}
    addresses: list[tuple[Symbol, Expr]] = []
    for region in (region for pair in assumptions.apart for region in pair):
        if not region.rows and region.key not in spans:
            name = sets.isl_name(root_name(region.root))
            start, size = Symbol(f"{name}_at", ULONG), Symbol(f"{name}_bytes", ULONG)
            span = _span(region, nest.types, evaluator.context, scope)
            addresses += zip((start, size), span, strict=True)
            spans[region.key] = Var(start), Var(size)
    # Modulo 2^64, two ranges are disjoint if neither starts inside the other.
    apart: list[Expr] = [
        Binary(
            ">=",
            Binary("-", spans[b.key][0], spans[a.key][0], ULONG, True),
            spans[a.key][1],
            INT,
        )
        for pair in assumptions.apart
        for a, b in (pair, pair[::-1])
        if not (a.rows or b.rows)
    ]
    listed = {r.key: r for a, b in assumptions.apart if a.rows or b.rows for r in (a, b)}
    safe = Var(Symbol("safe", INT))
    rows = rows_test(nest, list(listed.values()), spans, scope, safe) if listed else ()
    return Guard(tests, addresses, apart, rows, safe, scope)


def _used(nest: Nest) -> set[str]:
    spaces: list[isl.Set | isl.Map] = [nest.assumptions.holds]
    for statement in nest.statements:
        spaces += [statement.domain, *(access.relation for access in statement.accesses)]
    spaces += [
        *(final.where for final in nest.boundary.finals),
        *(way.where for way in nest.boundary.exits),
    ]
    return {name for space in spaces for name in space.get_var_dict(sets.PARAM)}


def _confine(parameter: Parameter, value: LinearSum, scope: Scope) -> list[Expr]:
    low, high = scope.ranges[parameter.value]
    tests = [scope.compare(">=", value, LinearSum((), -NARROW))] if low < -NARROW else []
    tests += [scope.compare("<=", value, LinearSum((), NARROW))] if high > NARROW else []
    scope.ranges[parameter.value] = max(low, -NARROW), min(high, NARROW)
    return tests


def _span(region: Region, types: isl.Set, context: isl.Set, scope: Scope) -> Span:
    """The first address and the size in bytes. Either is arbitrary if the nest touches nothing."""
    root = region.root
    if region.cells is None:
        return Cast(AddressOf(root, Pointer(root.type)), ULONG), SizeOf(root)
    cells = region.cells.intersect_params(context)
    if cells.is_empty():
        return Cast(root, ULONG), Const(0, ULONG)
    evaluator = Evaluator(cells.params())
    hull = cells.gist_params(types).remove_divs().simple_hull()
    if cells.n_basic_set() > 1 and hull.is_bounded():
        # A few cells too many cost less than a formula for each case. The limits of the types
        # would bound any hull, but far too widely.
        cells = isl.Set.from_basic_set(hull).intersect_params(
            cells.params().remove_divs().simple_hull()
        )

    def unsigned(value: isl.PwAff) -> Expr:
        return as_type(scope.expr(evaluator.value(value, scope)), ULONG)

    def times(first: Expr, second: Expr) -> Expr:
        return second if first == Const(1, ULONG) else Binary("*", first, second, ULONG, True)

    cell: Expr = SizeOf(element(root))
    start: Expr = Cast(root, ULONG)
    size = cell if region.products else None
    lengths = region.array.extents[1 : 1 + region.array.split]
    for at, factors in enumerate(region.products or [lengths]):
        row = cell
        for length in factors:
            assert length
            row = times(unsigned(length), row)
        low, high = sets.coalesced(cells.dim_min(at)), sets.coalesced(cells.dim_max(at))
        if (first := unsigned(low)) != Const(0, ULONG):
            start = Binary("+", start, times(first, row), ULONG, True)
        count = sets.coalesced(sets.shifted(high.sub(low), 0 if region.products else 1))
        part = times(unsigned(count), row)
        size = Binary("+", size, part, ULONG, True) if size else part
    assert size
    return start, size
