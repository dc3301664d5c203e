"""The run-time guard: one test of all assumptions, which cannot overflow or fault."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

import islpy as isl

from polyloop.lower import scans
from polyloop.lower.arithmetic import LinearSum, Scope, as_type
from polyloop.lower.evaluate import Evaluator
from polyloop.lower.rows import Span, rows_test
from polyloop.nest import sets
from polyloop.nest.model import Nest, Region
from polyloop.tree.expr import (
    ONE,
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
from polyloop.tree.program import LIKELY, PAYS
from polyloop.tree.stmt import Assign, Block, Stmt
from polyloop.tree.types import INT, ULONG, Int, Pointer, scalar_bytes

# Where 64-bit parameters could overflow a bound, the guard confines them to this magnitude.
NARROW = 1 << 40
# The limits of types bound any hull, but far too widely: by numbers like this one.
_LOOSE = 1 << 24
_FEW_PAIRS = 3

Pairs = Sequence[tuple[Region, Region]]


@dataclass(frozen=True)
class Step:
    """Part of the guard. Its `variables` are computed, and then its `code` sets `safe`."""

    variables: Sequence[tuple[Symbol, Expr]]
    code: Block


@dataclass(frozen=True)
class Guard:
    """`tests` go first and in order. Each of the `steps` then runs if all is `safe` so far.

    `scope` holds the parameters, with the intervals that the tests establish.
    """

    tests: list[Expr]
    steps: list[Step]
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
    for parameter in (p for p in nest.parameters if not p.is_found):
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
            tests += _confine(parameter.value, value, scope)
    for where in assumptions.loads:
        require(where)
    for name, known in sets.known_values(nest).items():
        if name in assumptions.pinned:
            require(sets.fixing({name: known}))
    require(assumptions.holds)
    if gains := [evaluator.expression(test, scope) for test in nest.worthwhile]:
        tests.append(Call(PAYS, (conjunction(gains),), INT))

    safe, spans = Var(Symbol("safe", INT)), dict[Hashable, list[Span]]()
    late = [pair for pair in assumptions.apart if any(_is_scanned(nest, r) for r in pair)]
    if any(a.rows or b.rows for a, b in late):
        late = [(a, b) for a, b in assumptions.apart if a.rows or b.rows or (a, b) in late]

    def kept_apart(pairs: Pairs, context: isl.Set) -> list[Step]:
        addresses = _addresses(nest, pairs, spans, context, scope)
        listed = {r.key: r for a, b in pairs if a.rows or b.rows for r in (a, b)}
        code: list[Block] = (
            [(Assign(safe, _all_of(nest, own)),)] if (own := _apart(pairs, spans)) else []
        )
        code += [rows_test(nest, list(listed.values()), spans, scope, safe)] if listed else []
        return [Step(() if at else addresses, block) for at, block in enumerate(code)]

    steps = kept_apart([pair for pair in assumptions.apart if pair not in late], evaluator.context)
    # No store changes which cells of a table the source reads, now that those tests have passed.
    if assumptions.scanned:
        scan, context = _scan(nest, evaluator.context, scope, safe)
        steps += [scan, *kept_apart(late, context)]
    for margin in assumptions.margins:
        variables, code = scans.margin_of(nest, margin, scope)
        steps.append(Step(variables, code if steps else (*code, Assign(safe, ONE))))
    return Guard(tests, steps, safe, scope)


def _scan(nest: Nest, context: isl.Set, scope: Scope, safe: Var) -> tuple[Step, isl.Set]:
    """Finding the ends of the tables and testing them, and what then holds."""
    variables, code, tests = [], list[Stmt](), list[Expr]()
    for entry in nest.assumptions.scanned:
        found = scans.ends(nest, entry, scope)
        variables += found.variables
        code += found.code
        tests.append(scope.compare("<=", scope.names[entry.least], scope.names[entry.most]))
        context &= sets.variable(entry.least).le_set(sets.variable(entry.most)).params()
        context &= sets.without_counters(entry.where).params()
        for symbol, _ in found.variables:
            if scalar_bytes(symbol.type) > scalar_bytes(INT):
                tests += _confine(Var(symbol), scope.names[symbol.name], scope)
            context &= sets.between(sets.variable(symbol.name), *scope.ranges[Var(symbol)]).params()
    for where in nest.assumptions.limits:
        tests += filter(None, [Evaluator(context).test(where, scope)])
        context &= where
    return Step(variables, (*code, Assign(safe, _all_of(nest, tests)))), context


def _all_of(nest: Nest, tests: list[Expr]) -> Expr:
    """gcc guesses that each test fails half the time. Behind many, it takes the loops for cold,
    and builds them for size and without vectors.
    """
    has_many = len(nest.assumptions.apart) > _FEW_PAIRS or nest.assumptions.scanned
    return Call(LIKELY, (conjunction(tests),), INT) if has_many else conjunction(tests)


def _addresses(
    nest: Nest, pairs: Pairs, spans: dict[Hashable, list[Span]], context: isl.Set, scope: Scope
) -> list[tuple[Symbol, Expr]]:
    """The variables for those regions without rows that are not yet among the `spans`.

    What each table reaches is a span of its own, or each order of their ends would be a case.
    """
    addresses: list[tuple[Symbol, Expr]] = []
    for region in (region for pair in pairs for region in pair):
        if not region.rows and region.key not in spans:
            name, parts = sets.isl_name(root_name(region.root)), [region]
            if region.cells is not None and _is_scanned(nest, region):
                pieces = region.cells.get_basic_sets()
                parts = [replace(region, cells=isl.Set.from_basic_set(piece)) for piece in pieces]
            for part in parts:
                start, size = Symbol(f"{name}_at", ULONG), Symbol(f"{name}_bytes", ULONG)
                addresses += zip(
                    (start, size), _span(part, nest.types, context, scope), strict=True
                )
                spans.setdefault(region.key, []).append((Var(start), Var(size)))
    return addresses


def _is_scanned(nest: Nest, region: Region) -> bool:
    ends = {name for entry in nest.assumptions.scanned for name in (entry.least, entry.most)}
    return region.cells is not None and not ends.isdisjoint(sets.names(region.cells))


def _apart(pairs: Pairs, spans: Mapping[Hashable, list[Span]]) -> list[Expr]:
    """Modulo 2^64, two ranges are disjoint if neither starts inside the other."""
    flat = (product(spans[a.key], spans[b.key]) for a, b in pairs if not (a.rows or b.rows))
    return [
        Binary(">=", Binary("-", other, start, ULONG, True), size, INT)
        for pair in chain.from_iterable(flat)
        for (start, size), (other, _) in (pair, pair[::-1])
    ]


def _used(nest: Nest) -> set[str]:
    spaces: list[isl.Set | isl.Map] = [nest.assumptions.holds]
    for statement in nest.statements:
        spaces += [statement.domain, *(access.relation for access in statement.accesses)]
    spaces += [
        *(final.where for final in nest.boundary.finals),
        *(way.where for way in nest.boundary.exits),
    ]
    return {name for space in spaces for name in space.get_var_dict(sets.PARAM)}


def _confine(atom: Expr, value: LinearSum, scope: Scope) -> list[Expr]:
    low, high = scope.ranges[atom]
    tests = [scope.compare(">=", value, LinearSum((), -NARROW))] if low < -NARROW else []
    tests += [scope.compare("<=", value, LinearSum((), NARROW))] if high > NARROW else []
    scope.ranges[atom] = max(low, -NARROW), min(high, NARROW)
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
    sides = (c for c in hull.get_constraints() if c.involves_dims(sets.SET, 0, hull.dim(sets.SET)))
    is_tight = all(abs(side.get_constant_val().to_python()) < _LOOSE for side in sides)
    if cells.n_basic_set() > 1 and hull.is_bounded() and is_tight:
        # A few cells too many cost less than a formula for each case.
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
