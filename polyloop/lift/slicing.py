"""The `Slice` of a loop that this build gives to threads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.lift.induction import inductions
from polyloop.lift.surroundings import Surroundings
from polyloop.tree.expr import (
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Symbol,
    Unary,
    Var,
    converted,
    negation,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.program import Function
from polyloop.tree.slices import Axis, Slice, dealing
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Jump,
    Loop,
    Opaque,
    Place,
    Scop,
    assigned,
    mentioned,
    statements,
)
from polyloop.tree.threads import Construct
from polyloop.tree.types import INT, LONG, Int

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
# Under these, all threads run the same statements, so each reads only what it seems to read.
_IN_STEP = {"parallel", "for", "simd", "barrier", "critical", "atomic"}
# With shorter chunks, the nests inside the loop gain more than slices do.
_LEAST_CHUNK = 16


def sliced(loop: Loop, around: Surroundings) -> tuple[Slice, Surroundings] | None:
    """With the function as it is around the slice. None if the loop or its pragma allow none."""
    function, starts = around.function, loop.origin.start
    construct = next((c for c in function.constructs if c.loops[:1] == (starts,)), None)
    if not (construct and construct.goes_with(loop.origin) and _allows_slices(construct, around)):
        return None
    found = list(_collapsed(loop, len(construct.loops)))
    axes = tuple(axis for axis in map(_axis, found) if axis)
    if len(axes) < len(construct.loops) or not _is_box(loop, axes, construct, around):
        return None
    declared = {stmt.symbol for stmt in statements([loop]) if isinstance(stmt, Declare)}
    outer = [symbol for symbol in mentioned([loop]) if symbol not in declared]
    copied = construct.said("private", "firstprivate", "reduction")
    own = frozenset(symbol for symbol in outer if symbol.name in copied)
    # One slice may hand a value on to the thread's next one.
    carried = [s for s in assigned([loop]) if s in around.liveness.before[loop]]
    unread = frozenset(
        s for s in outer if s not in carried and _ends_with(loop, s, construct, around)
    )
    body: Block = found[-1].body[1:-1]
    for inner, axis in reversed(list(zip(found, axes, strict=True))):
        body = (part := _part(inner, axis, body),)
    result = Slice(**vars(part), construct=construct, axes=axes, own=own | unread)
    code: Block = (result, *map(Declare, unread), *(Evaluate(Var(s)) for s in carried))
    function = replace(function, body=_replaced(function.body, loop, code))
    return result, replace(around, function=_blind_to(unread, loop, function))


def _blind_to(unread: frozenset[Symbol], loop: Loop, function: Function) -> Function:
    """Code that the tree does not show may still read all the loop's other variables."""
    text = range(loop.origin.start - loop.origin.lead, loop.origin.end)
    declared = {stmt.symbol for stmt in statements([loop]) if isinstance(stmt, Declare)}
    others = {s.name for s in assigned([loop]) if s not in unread and s not in declared}
    names = {symbol.name for symbol in unread} - others
    hidden = [(at, name) for at, name in function.hidden if name not in names]
    hidden += [(at, name) for at in function.unseen if at not in text for name in sorted(others)]
    return replace(function, hidden=tuple(hidden), unseen=())


def _allows_slices(construct: Construct, around: Surroundings) -> bool:
    kept = {"lastprivate", "linear", "ordered"}.intersection(c.name for c in construct.clauses)
    how = dealing(construct)
    return bool(
        construct.is_on
        and "for" in construct.words
        and construct.body.line
        and not (kept or construct.said("if")[:1] == ["simd"])
        and how
        and (how[0] != "static" or not 0 < how[1] < _LEAST_CHUNK)
        and around.needs_no_lanes(construct)
    )


def _collapsed(loop: Loop, depth: int) -> Iterator[Loop]:
    yield loop
    match loop.body:
        case (_, Loop() as inner, Place(), _) if depth > 1:
            yield from _collapsed(inner, depth - 1)


def _bare(expr: Expr) -> Expr:
    return _bare(expr.operand) if isinstance(expr, Cast) and expr.implicit else expr


def _axis(loop: Loop) -> Axis | None:
    """None unless the head has OpenMP's canonical form, with an integer for its counter."""
    match loop.init, loop.body:
        case (
            (Assign(Var(counter), start),) | (Declare(), Assign(Var(counter), start)),
            (If(Unary("!", Binary(op, left, right)), (Jump(),), ()), *inner, Assign(Var(stepped))),
        ) if stepped is counter and op in _MIRRORED and counter not in assigned(inner):
            pass
        case _:
            return None
    if _bare(left) != Var(counter):
        op, left, right = _MIRRORED[op], right, left
    kind, increment = counter.type, inductions(loop).get(counter)
    is_wide = isinstance(kind, Int) and kind.bits >= INT.bits and isinstance(right.type, Int)
    if _bare(left) != Var(counter) or not (is_wide and increment) or increment.terms[1:]:
        return None
    [(direction, amount)] = increment.terms
    if op == "!=" and not (isinstance(one := _bare(amount), Const) and one.value == 1):
        return None
    sign = direction if op == "!=" else 1 if "<" in op else -1
    step = converted(amount, LONG)
    step = step if sign == direction else Unary("-", step, LONG)
    skip, fewer = (Symbol(f"{counter.name}_{n}", kind, typical=0) for n in ("skip", "fewer"))
    return Axis(
        counter,
        start,
        right,
        op[0] != "!" and "=" in op,
        sign,
        step,
        len(loop.init) > 1,
        skip,
        fewer,
    )


def _is_box(loop: Loop, axes: tuple[Axis, ...], construct: Construct, around: Surroundings) -> bool:
    """Whether the heads mean the same wherever they are evaluated, and the body can be repeated."""
    heads = [expr for axis in axes for expr in (axis.start, axis.bound, axis.step)]
    read = {symbol for expr in heads for symbol in symbols(expr)}
    copied = construct.said("private", "reduction")
    calls = (part for expr in heads for part in walk(expr) if isinstance(part, Call))
    labels = (stmt.label.spelling for stmt in statements([loop]) if isinstance(stmt, Place))
    return (
        read.isdisjoint(assigned([loop]))
        and not any(symbol.name in copied for symbol in read)
        and all(call.pure for call in calls)
        and not any(around.is_reachable(axis.counter) for axis in axes)
        and not any(spelling.startswith("goto") for spelling in labels)
    )


def _ends_with(loop: Loop, symbol: Symbol, construct: Construct, around: Surroundings) -> bool:
    """Whether the variable is the thread's own, and nothing reads what the loop leaves in it."""
    if symbol not in assigned([loop]) or around.is_reachable(symbol):
        return False
    if symbol.name in construct.said("private"):
        return True
    function, start = around.function, loop.origin.start
    plain = {c.at: c for c in function.constructs if _IN_STEP.issuperset(c.words)}
    teams = [c for c in plain.values() if c.origin.start <= start < c.origin.end]
    is_private = any(
        symbol.name in team.said("private") or team.origin.start <= (symbol.at or -1) < start
        for team in teams
    )
    naming = (plain.get(at) for at, name in function.hidden if name == symbol.name)
    return (
        is_private
        and symbol not in around.liveness.behind[loop]
        and plain.keys() >= set(function.unseen)
        and all(
            c and not any(symbol.name in own.words for own in c.clauses if own.name != "private")
            for c in naming
        )
    )


def _part(loop: Loop, axis: Axis, body: Block) -> Loop:
    counter, origin, kind = axis.counter, loop.origin, axis.counter.type
    index = Var(Symbol(counter.name, kind))
    forward, back = "+-" if axis.sign > 0 else "-+"
    wide = axis.bound.type
    fewer = converted(Var(axis.fewer), wide)
    end = Binary(back, axis.bound, fewer, wide)
    op = ("<" if axis.sign > 0 else ">") + ("=" if axis.is_closed else "")
    test = Binary(op, converted(index, wide), end, INT)
    leave, advance = loop.body[0], loop.body[-1]
    assert isinstance(leave, If) and isinstance(advance, Assign)
    value = Binary(forward, index, Var(axis.skip), kind)
    bare = replace(origin, text=None)
    return replace(
        loop,
        init=(Declare(index.symbol, bare), Assign(index, axis.start, bare)),
        body=(
            replace(leave, condition=negation(test)),
            Declare(counter, bare),
            Assign(Var(counter), value, bare),
            *body,
            Assign(index, substitute(advance.value, {counter: index}), bare),
        ),
    )


def _replaced(block: Block, old: Loop, new: Block) -> Block:
    result: Block = ()
    for stmt in block:
        if isinstance(stmt, If):
            then, otherwise = (_replaced(arm, old, new) for arm in (stmt.then, stmt.otherwise))
            stmt = replace(stmt, then=then, otherwise=otherwise)
        elif isinstance(stmt, Loop | Opaque | Scop) and stmt is not old:
            stmt = replace(stmt, body=_replaced(stmt.body, old, new))
        result += new if stmt is old else (stmt,)
    return result
