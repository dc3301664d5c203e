"""The code that hands a loop's slices to OpenMP's threads, around the new code for one slice.

    #pragma omp parallel CLAUSES
    {
      #pragma omp for schedule(static) nowait
      for (k = 0; k < total; k++) { end = k + 1; count++; }
      for each box in the iterations from end - count to end:
        if (guard) kernel(box); else the user's body, for each iteration of the box
    }

OpenMP itself tells each thread its iterations, so they are those that the source would give it.
Each thread tests the guard for itself, and all meet the same pragmas whatever comes of that.
"""

from __future__ import annotations

from dataclasses import replace

from polyloop.tree.expr import (
    ZERO,
    Binary,
    Call,
    Const,
    Expr,
    Select,
    Symbol,
    Var,
    Verbatim,
    conjunction,
    converted,
)
from polyloop.tree.slices import TEAM_SIZE, Axis, Dealt, OriginalBody, Slice, Team, dealing
from polyloop.tree.stmt import Assign, Block, For, If, Let, Original
from polyloop.tree.types import INT, LONG, ULONG, Int

_OF_A_TEAM = ("if", "num_threads", "proc_bind", "copyin")
_OF_DATA = ("private", "firstprivate", "reduction")
# Under a dynamic schedule each thread takes about so many slices, which evens out their work.
_SLICES_EACH = 8
_NONE, _ONE = Const(0, LONG), Const(1, LONG)

_Bindings = list[tuple[Symbol, Expr | None]]


def shared_out(region: Slice, code: Block, pins: tuple[str, ...]) -> Block:
    """`code` is for one slice. What decides between the new pragmas and the old is alike for all
    threads: the pins, and the bounds, which OpenMP requires to be so.
    """
    axes = region.axes
    trips = [_long(f"{axis.counter.name}_trips") for axis in axes]
    total = _long("total") if axes[1:] else trips[0]
    bindings: _Bindings = [(n.symbol, _trips(axis)) for n, axis in zip(trips, axes, strict=True)]
    bindings += [(total.symbol, _product(trips))] if axes[1:] else []
    first, end = _long("first"), _long("end")
    boxes = _boxes(region, code, trips, first, end)
    tests = [*map(Verbatim, pins), *(test for axis in axes for test in _is_regular(axis))]
    new = Let(tuple(bindings), _dealt(region, total, first, end, boxes))
    return (If(conjunction(tests), (new,), (Original(),)),)


def _long(name: str) -> Var:
    return Var(Symbol(name, LONG))


def _of(op: str, left: Expr, right: Expr) -> Expr:
    if right == _ONE and op in "*/":
        return left
    return Binary(op, left, right, INT if op in ("<", "==") else LONG)


def _product(factors: list[Var]) -> Expr:
    return _of("*", factors[0], _product(factors[1:])) if factors else _ONE


def _distance(axis: Axis) -> Expr:
    bound = converted(axis.bound, axis.counter.type)
    low, high = (converted(end, ULONG) for end in (axis.start, bound)[:: axis.sign])
    return Binary("-", high, low, ULONG, True)


def _step(axis: Axis) -> Expr:
    return _ONE if axis.step == converted(Const(1, axis.counter.type), LONG) else axis.step


def _trips(axis: Axis) -> Expr:
    distance = converted(_distance(axis), LONG)
    if _step(axis) == _ONE and not axis.is_closed:
        return distance
    span = distance if axis.is_closed else _of("-", distance, _ONE)
    return _of("+", _of("/", span, _step(axis)), _ONE)


def _is_regular(axis: Axis) -> list[Expr]:
    """The loop runs, counts as OpenMP and C both have it, and is not too long for its type."""
    kind, wide = axis.counter.type, axis.bound.type
    assert isinstance(kind, Int) and isinstance(wide, Int)
    bound, op = converted(axis.bound, kind), "<" if axis.sign > 0 else ">"
    tests: list[Expr] = [Binary(op + "=" if axis.is_closed else op, axis.start, bound, INT)]
    if wide != kind:
        tests.append(Binary("==", converted(bound, wide), axis.bound, INT))
    if kind.signed and not wide.signed:
        tests += [Binary(">=", end, Const(0, kind), INT) for end in (axis.start, bound)]
    if _step(axis) != _ONE:
        tests.append(_of("<", _NONE, axis.step))
    return [*tests, Binary("<", _distance(axis), Const(min(kind.high, LONG.high), ULONG), INT)]


def _boxes(region: Slice, code: Block, trips: list[Var], first: Var, end: Var) -> For:
    """Each turn takes the largest box of iterations that starts at `first`."""
    bindings: _Bindings = []
    counts, left = list[Var](), _of("-", end, first)
    for at, (axis, length) in enumerate(zip(region.axes, trips, strict=True)):
        name, stride = axis.counter.name, _product(trips[at + 1 :])
        index, count = _long(f"{name}_index"), _long(f"{name}_count")
        place, most = _of("/", first, stride), _of("/", left, stride)
        most = _of("min", most, _of("-", length, index)) if at else most
        if stride != _ONE:
            is_whole = _of("==", _of("%", first, stride), _NONE)
            most = Select(is_whole, _of("max", most, _ONE), _ONE, LONG)
        lengths = (axis.skip, index), (axis.fewer, _of("-", length, count))
        bindings += [(index.symbol, _of("%", place, length) if at else place), (count.symbol, most)]
        bindings += [(s, converted(_of("*", n, _step(axis)), s.type)) for s, n in lengths]
        counts.append(count)
    body = with_fallback(code, _as_written(region, counts))
    advance = Assign(first, _of("+", first, _product(counts)))
    return For(
        first.symbol, ZERO, _of("<", first, end), 0, (Let(tuple(bindings), (*body, advance)),)
    )


def _as_written(region: Slice, counts: list[Var]) -> Block:
    declared = tuple(axis.counter for axis in region.axes if axis.declares)
    body: Block = (OriginalBody(region.construct.body, declared),)
    for axis, count in reversed(list(zip(region.axes, counts, strict=True))):
        kind, op = axis.counter.type, "+" if axis.sign > 0 else "-"
        assert isinstance(kind, Int)
        turn, wraps = Var(Symbol(f"{axis.counter.name}_turn", kind)), not kind.signed
        gone: Expr = turn
        if _step(axis) != _ONE:
            gone = Binary("*", turn, converted(axis.step, kind), kind, wraps)
        start = Binary(op, axis.start, Var(axis.skip), kind, wraps)
        value = Binary(op, start, gone, kind, wraps)
        if axis.declares:
            body = (Let(((axis.counter, value),), body),)
        else:
            body = (Assign(Var(axis.counter), value), *body)
        test = Binary("<", turn, converted(count, kind), INT)
        body = (For(turn.symbol, Const(0, kind), test, 1, body),)
    return body


def with_fallback(block: Block, fallback: Block) -> Block:
    result: Block = ()
    for stmt in block:
        if isinstance(stmt, If):
            then, otherwise = (with_fallback(arm, fallback) for arm in (stmt.then, stmt.otherwise))
            stmt = replace(stmt, then=then, otherwise=otherwise)
        elif isinstance(stmt, Let):
            stmt = replace(stmt, body=with_fallback(stmt.body, fallback))
        result += fallback if isinstance(stmt, Original) else (stmt,)
    return result


def _dealt(region: Slice, total: Var, first: Var, end: Var, boxes: For) -> Block:
    """Code in which each thread runs `boxes` for its own iterations, under the user's clauses."""
    construct, turn, threads = region.construct, _long("turn"), _long("threads")

    def pragma(*words: object) -> tuple[str, ...]:
        text = " ".join(map(str, ("#pragma omp", *words)))
        return construct.condition or "#ifdef _OPENMP", text, "#endif"

    def loop(count: Expr, body: Block, *clauses: object) -> Dealt:
        lines = pragma("for", *clauses)
        return Dealt(turn.symbol, _NONE, _of("<", turn, count), 1, body, lines=lines)

    listed = construct.said("private")
    counters = [a.counter.name for a in region.axes if not (a.declares or a.counter.name in listed)]
    data = [str(clause) for clause in construct.clauses if clause.name in _OF_DATA]
    data += [f"private({', '.join(counters)})"] if counters else []
    starts_team = "parallel" in construct.words
    waits = not any(clause.name == "nowait" for clause in construct.clauses)
    own = ["nowait"] if starts_team else data if waits else [*data, "nowait"]
    team = threads.symbol, converted(Call(TEAM_SIZE, (), INT), LONG)
    how = dealing(construct)
    assert how
    if chunk := how[1]:
        width, size = _long("width"), Const(chunk, LONG)
        chunks = _of("/", total, _of("*", threads, Const(_SLICES_EACH * chunk, LONG)))
        is_fixed = how[0] == "static"
        even = (width.symbol, size if is_fixed else _of("*", _of("+", chunks, _ONE), size))
        last = _of("+", first, _of("min", width, _of("-", total, first)))
        work = Let(((first.symbol, _of("*", turn, width)), (end.symbol, last)), (boxes,))
        slices = _long("slices")
        count = slices.symbol, _of("+", _of("/", _of("-", total, _ONE), width), _ONE)
        shared = loop(slices, (work,), f"schedule({how[0]}, 1)", *own)
        code = Let((even, count) if is_fixed else (team, even, count), (shared,))
    else:
        taken = _long("taken")
        notes = Assign(end, _of("+", turn, _ONE)), Assign(taken, _of("+", taken, _ONE))
        work = Let(((first.symbol, _of("-", end, taken)),), (boxes,))
        if not starts_team:
            # One turn for each thread puts its slices under the clauses, and before the barrier.
            work = Let((team,), (loop(threads, (work,), "schedule(static, 1)", *own),))
        asking = loop(total, notes, "schedule(static) nowait")
        code = Let(((end.symbol, _NONE), (taken.symbol, _NONE)), (asking, work))
    clauses = (clause for clause in construct.clauses if clause.name in _OF_A_TEAM)
    return (Team((), (code,), lines=pragma("parallel", *clauses, *data)) if starts_team else code,)
